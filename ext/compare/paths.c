#include "ext/compare/paths.h"

#include "ext/compare/kind.h"
#include "loaders/read/json/json_write.h"

/* In order of preference, for sides that hold several. */
static const td_comparison_kind *const kinds[] = {
    &td_checkpoint_comparison,
    &td_dump_comparison,
    &td_run_comparison,
    &td_profile_comparison,
};

/* Chooses the first kind that both sides hold. Failing that, it chooses the first that one side
 * holds, or else that of dumps, and that kind's own error then says what is missing. */
static int choose_kind(td_path_database sides[TD_SIDES], const td_comparison_kind **chosen) {
    int most_holders = 0;
    *chosen = &td_dump_comparison;
    for (size_t i = 0; i < TD_COUNT(kinds) && most_holders < TD_SIDES; i++) {
        bool in_target = false, in_golden = false;
        int rc = kinds[i]->is_held_by(&sides[TD_TARGET], &in_target);
        if (rc == SQLITE_OK) rc = kinds[i]->is_held_by(&sides[TD_GOLDEN], &in_golden);
        if (rc != SQLITE_OK) return rc;
        if (in_target + in_golden <= most_holders) continue;
        most_holders = in_target + in_golden;
        *chosen = kinds[i];
    }
    return SQLITE_OK;
}

/* A failed call has no result to list warnings in, and a refused file may be why it failed. */
static void mention_refused_file(const td_path_database *side, td_error *err) {
    const td_summary *load = &side->load_summary;
    if (load->has_data && load->refused > 0)
        td_error_set(err, TD_NO_OFFSET, "%s; refused: %s", err->message, td_summary_gravest(load));
}

int td_compare_paths(td_call *call) {
    td_path_database sides[TD_SIDES] = {0};
    const td_comparison_kind *kind = NULL;
    int rc = SQLITE_OK;
    for (int i = 0; rc == SQLITE_OK && i < TD_SIDES; i++)
        rc = td_path_database_open(&sides[i], call->names[i], &call->db);
    if (rc == SQLITE_OK) rc = choose_kind(sides, &kind);
    if (rc == SQLITE_OK) {
        td_json_write_string_member(&call->result, "kind", kind->name);
        rc = kind->compare(call, sides);
    }
    for (int i = 0; i < TD_SIDES; i++) {
        if (rc == SQLITE_ERROR) mention_refused_file(&sides[i], call->db.err);
        td_path_database_close(&sides[i]);
    }
    return rc;
}
