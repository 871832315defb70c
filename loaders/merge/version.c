#include "loaders/merge/version.h"

#include "loaders/merge/version.sql.h"
#include "loaders/store/sources/sources.h"

int td_version_read(td_db *db, int64_t source_id, td_version *version) {
    enum { OWN_RANKS, BYTES, MODIFIED, PLACING, NAMING, KEY_FILTER, RANKS, STEPS, SELECTION };
    enum { HAS_RECORDS = SELECTION + 1, IS_PROFILE, IS_REFUSED, IS_FILTERED, READ_IN_FORMAT };
    sqlite3_stmt *row = NULL;
    *version = (td_version){.id = TD_NO_INT};
    if (source_id == TD_NO_INT) return SQLITE_OK;
    int rc = td_db_query(db, read_version_sql, TD_TUPLE(td_int(source_id)), &row);
    if (rc != SQLITE_ROW) return td_done(rc);

    *version = (td_version){
        .id = source_id,
        .bytes = td_column_int(row, BYTES),
        .modified_ns = td_column_int(row, MODIFIED),
        .placing = td_column_int(row, PLACING),
        .naming = td_column_int(row, NAMING),
        .key_filter = td_column_int(row, KEY_FILTER),
        .read_in_format = td_column_int(row, READ_IN_FORMAT),
        .has_records = sqlite3_column_int(row, HAS_RECORDS),
        .is_profile = sqlite3_column_int(row, IS_PROFILE),
        .is_refused = sqlite3_column_int(row, IS_REFUSED),
        .is_filtered = sqlite3_column_int(row, IS_FILTERED),
    };
    rc = td_column_selection(db, row, RANKS, &version->taken);
    if (rc == SQLITE_OK) rc = td_column_ranges(db, row, OWN_RANKS, &version->own_ranks);
    td_db_stop(row);
    return rc;
}

void td_version_free(td_version *version) {
    td_selection_free(&version->taken);
    td_ranges_free(&version->own_ranks);
}

bool td_version_same_file(const td_version *a, const td_version *b) {
    return a->bytes == b->bytes && a->modified_ns == b->modified_ns;
}

bool td_version_covers(const td_version *outer, const td_version *inner) {
    return td_selection_covers(&outer->taken, &inner->taken);
}

bool td_version_selects(const td_version *version, int64_t rank, int64_t step) {
    return td_selection_contains(&version->taken, rank, step);
}

bool td_version_shares_rank(const td_version *a, const td_version *b) {
    for (size_t i = 0; i < a->own_ranks.count; i++) {
        td_range range = a->own_ranks.items[i];
        for (size_t j = 0; j < b->own_ranks.count; j++)
            if (range.first <= b->own_ranks.items[j].last &&
                b->own_ranks.items[j].first <= range.last)
                return true;
    }
    return false;
}

static bool is_of_one_rank(const td_version *version) {
    const td_ranges *own = &version->own_ranks;
    return own->count == 1 && own->items->first == own->items->last;
}

/* They are one file if it is the choice of ranks, steps or as_rank that made them differ. */
bool td_version_is_other_file(const td_version *a, const td_version *b) {
    if (a->own_ranks.count == 0 || b->own_ranks.count == 0) return false;
    if (td_version_same_file(a, b))
        return a->placing == b->placing && (td_version_covers(a, b) || td_version_covers(b, a));
    return (is_of_one_rank(a) && is_of_one_rank(b)) ||
           td_ranges_cover(&a->taken.bounds.ranks, &b->own_ranks) ||
           td_ranges_cover(&b->taken.bounds.ranks, &a->own_ranks);
}

int td_version_overlap(td_db *db, int64_t source_id, const td_version *version,
                       td_overlap *overlap) {
    sqlite3_stmt *row = NULL;
    *overlap = (td_overlap){0};
    int rc = td_db_query(db, list_coverage_keys_sql, TD_TUPLE(td_int(source_id)), &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        if (td_version_selects(version, td_column_int(row, 0), td_column_int(row, 1)))
            overlap->inside++;
        else
            overlap->outside++;
    }
    return td_done(rc);
}
