#include "loaders/store/derive/bandwidth.h"

#include "loaders/store/derive/bandwidth.sql.h"

int td_derive_bandwidth(td_db *db, int64_t first_id) {
    return td_db_execute(db, derive_bandwidth_sql, TD_TUPLE(td_int(first_id)));
}
