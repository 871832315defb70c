/* What the commands that take files into a database have in common. */
#ifndef TD_CLI_INTAKE_H
#define TD_CLI_INTAKE_H
#include "cli/arguments.h"

/* Moves the operands after the database and the first path to the option more_paths. */
bool td_add_more_paths(td_arguments *arguments);

/* Prints the warnings, and the JSON or a line like "Loaded 9 rows from 2 files, 1 unchanged."
 * `counts` names the members that count files: first those taken, and NULL after the last. */
int td_print_intake(const td_arguments *arguments, const cJSON *summary, const char *verb,
                    const char *const *counts);

#endif
