/* Shows the JSON that the SQL functions return. Write errors are caught once, in main. */
#ifndef TD_CLI_PRINT_H
#define TD_CLI_PRINT_H
#include "cli/arguments.h"
#include "cli/terminal.h"

/* A member of an object: 0 or "" if it has none. */
long long td_number_in(const cJSON *object, const char *name);
const char *td_string_in(const cJSON *object, const char *name);
const char *td_plural(long long count);

/* On one line. Returns an exit status. */
int td_print_json(const cJSON *result);
/* An array of like objects, in columns under their names, after a blank line; nothing if empty. */
void td_print_table(const cJSON *rows);
/* A line for each of the member "files" of `result`. */
void td_print_files(const cJSON *result);
/* The first of the member "warnings" of `result`. */
void td_print_warnings(FILE *stream, const cJSON *result);

/* Prints the warnings of a load or merge, and then its JSON or a line like "Loaded 9 rows from 2
 * files, 1 unchanged." `counts` names the members that count files, and ends with NULL. */
int td_print_load_summary(const td_arguments *arguments, const cJSON *summary, const char *verb,
                          const char *const *counts);

#endif
