#include "ext/functions.h"

int td_register_tensors(sqlite3 *db, td_error *err) {
    return td_register_scalars(db, NULL, 0, err);
}
