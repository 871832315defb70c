/* The command line: flags become the JSON options of a SQL function. */
#ifndef TD_CLI_ARGUMENTS_H
#define TD_CLI_ARGUMENTS_H
#include <cjson/cJSON.h>
#include <stdbool.h>

enum { TD_EXIT_DONE, TD_EXIT_FAILED, TD_EXIT_USAGE, TD_EXIT_REFUSED, TD_EXIT_FOUND };

typedef enum td_flag_kind {
    TD_SWITCH,
    TD_ON_OFF, /* a switch that may be followed by "=on" or "=off" */
    TD_WORD,
    TD_NUMBER,
    TD_TRUTH,          /* takes true or false */
    TD_WORDS,          /* may be repeated */
    TD_PAIR,           /* takes two words */
    TD_SWITCH_OR_YAML, /* may take a file, which must end in .yaml or .yml unless it follows "=" */
} td_flag_kind;

typedef struct td_flag {
    const char *name; /* without its dashes; it is also the name of the option */
    td_flag_kind kind;
    const char *value, *help; /* --help leaves out a flag that has none */
    const char *alias;        /* follows a single dash */
} td_flag;

typedef struct td_arguments {
    cJSON *options;
    cJSON *operands; /* an array of strings */
    bool wants_json;
} td_arguments;

typedef struct td_command {
    const char *name, *synopsis, *purpose;
    const td_flag *flags; /* ends with one that has no name */
    int least_operands, most_operands;
    int (*run)(td_arguments *arguments); /* returns the exit status */
} td_command;

extern const td_command td_load_command, td_info_command, td_diagnose_command, td_compare_command,
    td_report_command, td_merge_command, td_remove_command, td_export_command, td_data2db_command,
    td_msprof_command, td_sql_subcommand;

/* Parses the words after the command's name, which end with NULL, and runs it.
 * Returns the exit status. */
int td_command_run(const td_command *command, char **words);

const char *td_operand(const td_arguments *arguments, int index);
/* Moves a flag's word from the options to the end of the operands, or complains that it is missing.
 */
bool td_require_flag(td_arguments *arguments, const char *name);

/* Moves the operands after the database and the first path to the option more_paths. */
bool td_add_more_paths(td_arguments *arguments);

/* Prints "trenddb: <message>" to stderr and returns `status`. */
int td_complain(int status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int td_out_of_memory(void); /* complains, and returns TD_EXIT_FAILED */

#endif
