/* trend_hangs, which the finding `hang` reads. */
#ifndef TD_HANG_TABLE_H
#define TD_HANG_TABLE_H
#include "loaders/base/error.h"

int td_register_hangs(sqlite3 *db, td_error *err);

#endif
