/* SQLite's explanation of a failure, mended where it misleads. */
#ifndef TD_DB_MESSAGE_H
#define TD_DB_MESSAGE_H

struct sqlite3;

/* Of the connection's last failure. `path` is the database at fault, or NULL for the main one. The
 * text is valid until the connection is used again. */
const char *td_db_message(struct sqlite3 *handle, const char *path);

#endif
