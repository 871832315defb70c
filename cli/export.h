/* What the commands that write files have in common. */
#ifndef TD_CLI_EXPORT_H
#define TD_CLI_EXPORT_H
#include "cli/session.h"

/* Calls `sql` as td_session_call does, and prints the files that it wrote. */
int td_write_files(td_session *session, const td_arguments *arguments, const char *sql,
                   const char *first, const char *second);

#endif
