/* All text that comes from files, paths or arguments is printed here. A terminal would obey its
 * control characters (C0, DEL and C1), so each is shown as '?', as is a byte that is not UTF-8. */
#ifndef TD_CLI_TERMINAL_H
#define TD_CLI_TERMINAL_H
#include "loaders/base/text.h"

#include <stdio.h>

void td_print_text(FILE *stream, const char *text);
/* To stdout, with its line feeds. */
void td_print_lines(td_text text);
/* To stdout. A control character becomes an escape instead, so that the JSON keeps its meaning. */
void td_print_json_text(const char *json);

#endif
