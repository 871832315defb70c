/* The trenddb command. It only parses flags, calls the SQL functions and prints their results. */
#include "cli/arguments.h"
#include "ext/trenddb.h"

#include <stdio.h>
#include <string.h>

static const td_command *const commands[] = {
    &td_load_command,    &td_info_command,   &td_diagnose_command, &td_compare_command,
    &td_report_command,  &td_merge_command,  &td_remove_command,   &td_export_command,
    &td_data2db_command, &td_msprof_command, &td_sql_subcommand,   NULL,
};

static int print_usage(FILE *stream, int status) {
    fputs("trenddb loads the dumps, monitors, logs and profiles of a run into one SQLite file.\n\n",
          stream);
    for (const td_command *const *command = commands; *command; command++)
        fprintf(stream, "  trenddb %s %s\n      %s\n", (*command)->name, (*command)->synopsis,
                (*command)->purpose);
    fputs("\n`trenddb COMMAND --help` lists a command's flags; `trenddb --version` gives the "
          "version.\n",
          stream);
    return status;
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) return print_usage(stderr, TD_EXIT_USAGE);
    const char *name = argv[1];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return print_usage(stdout, TD_EXIT_DONE);
    if (strcmp(name, "--version") == 0) {
        puts("trenddb " TD_VERSION);
        return TD_EXIT_DONE;
    }
    for (const td_command *const *command = commands; *command; command++)
        if (strcmp(name, (*command)->name) == 0) return td_command_run(*command, argv + 2);
    return td_complain(TD_EXIT_USAGE, "unknown command \"%s\"; see trenddb --help", name);
}

int main(int argc, char **argv) {
    /* Counting memory takes a lock in every allocation. If this fails, it is only slower. */
    (void)sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout)) return status;
    return td_complain(TD_EXIT_FAILED, "cannot write to standard output");
}
