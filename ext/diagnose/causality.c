#include "ext/diagnose/causality.h"

#include "ext/diagnose/queries.sql.h"
#include "ext/scalars/ops.h"
#include "loaders/names/dtype.h"

static const struct {
    const char *metric;
    td_stage stage;
} stages[] = {
    {"param_origin", TD_WEIGHTS},
    {"actv", TD_ACTIVATIONS},
    {"actv_grad", TD_ACTIVATION_GRADIENTS},
    {"grad_unreduced", TD_OWN_GRADIENTS},
    {"grad_reduced", TD_REDUCED_GRADIENTS},
    {"other", TD_REDUCED_GRADIENTS},
    {"exp_avg", TD_MOMENTS},
    {"exp_avg_sq", TD_MOMENTS},
    {"exp_avg_other", TD_MOMENTS},
    {"param_updated", TD_UPDATED_WEIGHTS},
};

td_stage td_stage_of(td_text metric) {
    for (size_t i = 0; i < TD_COUNT(stages); i++)
        if (td_text_is(metric, stages[i].metric)) return stages[i].stage;
    return td_text_ends_with(metric, "_hook") ? TD_ACTIVATIONS : TD_ANY_STAGE;
}

static bool is_signal(td_text dtype_name, td_text op, td_text name) {
    const td_dtype *dtype = td_dtype_find(dtype_name);
    if (dtype && strcmp(dtype->family, "float") != 0 && strcmp(dtype->family, "complex") != 0)
        return false;
    if (!op.data) return true;
    /* Views and fills only repeat what was computed before them, or an unwritten buffer. */
    td_op_class class = td_op_classify(op);
    return (class == TD_COMPUTES || class == TD_COMMUNICATES) && !td_op_overwrites(op, name);
}

static int read_site(sqlite3_stmt *row, td_arena *arena, td_site *site) {
    enum { METRIC, TARGET, NAME, LAYER, DTYPE, OP, VPP_STAGE, MICRO_STEP, SEQ, POSITION };
    td_text texts[VPP_STAGE];
    for (int i = 0; i < VPP_STAGE; i++) {
        if (td_column_text(row, i, &texts[i]) != SQLITE_OK) return SQLITE_NOMEM;
        if (i <= LAYER && !td_arena_keep(arena, &texts[i])) return SQLITE_NOMEM;
    }
    *site = (td_site){
        .metric = texts[METRIC],
        .target = texts[TARGET],
        .name = texts[NAME],
        .layer = texts[LAYER],
        .vpp_stage = td_column_int(row, VPP_STAGE),
        .micro_step = td_column_int(row, MICRO_STEP),
        .stage = td_stage_of(texts[METRIC]),
        .seq = td_column_int(row, SEQ),
        .position = td_column_int(row, POSITION),
        .is_signal = is_signal(texts[DTYPE], texts[OP], texts[NAME]),
    };
    return SQLITE_OK;
}

#define ROW_KEY(key)                                                                               \
    TD_TUPLE(td_int((key).rank), td_int((key).step), td_int((key).target_id),                      \
             td_int((key).metric_id))

int td_site_find(td_db *db, td_row_key key, td_arena *arena, td_site *site) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, site_sql, ROW_KEY(key), &row);
    if (rc == SQLITE_DONE)
        return td_fail(db->err, SQLITE_ERROR, "a row of trend_data has no target or no metric");
    if (rc != SQLITE_ROW) return rc;
    rc = read_site(row, arena, site);
    td_db_stop(row);
    return rc;
}

/* A monitor's rows have the same site in every rank and step, given the same name and form. */
int td_site_recall(td_db *db, td_row_key key, td_map *known, td_site *site) {
    enum { ITEM_ID, FORM_ID };
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, monitored_row_sql, ROW_KEY(key), &row);
    if (rc != SQLITE_ROW)
        return rc == SQLITE_DONE ? td_site_find(db, key, &known->arena, site) : rc;
    const int64_t ids[] = {key.target_id, key.metric_id, sqlite3_column_int64(row, ITEM_ID),
                           sqlite3_column_int64(row, FORM_ID)};
    td_db_stop(row);
    td_site *kept = td_map_put(known, TD_KEY(ids), sizeof *kept);
    if (!kept) return SQLITE_NOMEM;
    rc = kept->metric.data ? SQLITE_OK : td_site_find(db, key, &known->arena, kept);
    *site = *kept;
    return rc;
}

int td_site_compare(const td_site *a, const td_site *b) {
    /* A micro-batch goes forward and backward before the next. */
    bool are_passes = td_stage_is_pass(a->stage) && td_stage_is_pass(b->stage);
    if (are_passes && a->micro_step != b->micro_step)
        return TD_COMPARE(a->micro_step, b->micro_step);
    if (a->stage != b->stage) return TD_COMPARE(a->stage, b->stage);
    if (a->seq != b->seq) return TD_COMPARE(a->seq, b->seq);
    return are_passes || a->stage == TD_ANY_STAGE ? TD_COMPARE(a->position, b->position) : 0;
}
