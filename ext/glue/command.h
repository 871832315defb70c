/* The shape of a SQL function behind a command. It takes names (paths and their like), then perhaps
 * options, then perhaps a td_progress, and returns JSON. It may write and open files. */
#ifndef TD_COMMAND_H
#define TD_COMMAND_H
#include "loaders/base/db.h"
#include "loaders/base/progress.h"

enum { TD_MOST_NAMES = 2 };

typedef struct td_call {
    td_db db;
    const char *names[TD_MOST_NAMES];
    td_text options;             /* or TD_NO_TEXT */
    const td_progress *progress; /* or NULL */
    td_buffer result;
} td_call;

/* What may follow the names. The value is the number of those arguments. */
typedef enum td_extras { TD_WITH_OPTIONS = 1, TD_WITH_PROGRESS } td_extras;

typedef struct td_sql_command {
    const char *function;
    const char *names[TD_MOST_NAMES]; /* of the arguments that it requires */
    td_extras extras;
    int (*run)(td_call *call);
} td_sql_command;

/* Makes the result the text that `sql` selects. */
int td_answer_with_query(td_call *call, const char *sql, td_tuple arguments);

/* `commands` must outlive the connection. */
int td_register_sql_commands(sqlite3 *db, const td_sql_command *commands, size_t count,
                             td_error *err);

#endif
