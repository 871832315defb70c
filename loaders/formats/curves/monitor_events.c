#include "loaders/formats/curves/monitor_events.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/monitor/monitor_layout.h"
#include "loaders/formats/monitor/no_tensor.h"
#include "loaders/names/tags.h"

/* A step of a real model has far fewer. */
enum { MOST_STEP_BYTES = 32 << 20 };

/* The kinds in tags, each before those that it begins with, and the metrics of the CSV files. */
static const struct {
    const char *kind, *metric;
} kinds[] = {
    {"actv_grad_", "actv_grad"},
    {"actv_", "actv"},
    {"acc_grad_", "grad_unreduced"},
    {"pre_grad_", "grad_unreduced"},
    {"post_grad_", "grad_reduced"},
    {"exp_avg_sq_", "exp_avg_sq"},
    {"exp_avg_", "exp_avg"},
    {"param_origin_", "param_origin"},
    {"param_updated_", "param_updated"},
};

/* "<kind>_<statistic>" */
static bool parse_kind(td_text text, td_monitor_tag *tag) {
    for (size_t i = 0; i < TD_COUNT(kinds); i++) {
        if (!td_text_cut_prefix(&text, kinds[i].kind)) continue;
        tag->metric = td_text_of(kinds[i].metric);
        tag->statistic = td_statistic_find(text);
        return tag->statistic != TD_NO_STATISTIC;
    }
    return false;
}

/* "<name>[:<micro_step>]", where a word may stand before the number. */
static void parse_name(td_text text, const char *word, td_monitor_tag *tag) {
    tag->name = text;
    td_text last = td_text_take_last(&text, ':');
    if (text.data && td_numbered_name(last, word, &tag->micro_step)) tag->name = text;
}

/* "<name>[:<micro_step>][/rank<N>]/<kind>_<statistic>" */
static bool parse_monitor(td_text text, td_monitor_tag *tag) {
    if (!parse_kind(td_text_take_last(&text, '/'), tag) || !text.data) return false;
    td_text before_rank = text;
    if (td_numbered_name(td_text_take_last(&before_rank, '/'), "rank", &tag->rank) &&
        before_rank.data)
        text = before_rank;
    parse_name(text, "", tag);
    return true;
}

/* "<name>_<statistic>", from release 1.3.0. It is so plain that the folder must be a monitor's. */
static bool parse_parameter(td_text text, td_text path, td_monitor_tag *tag) {
    int64_t started;
    tag->metric = td_text_of("param");
    tag->statistic = td_statistic_find(td_text_take_last(&text, '_'));
    tag->name = text;
    return text.data && tag->statistic != TD_NO_STATISTIC &&
           td_monitor_folder_parse(td_path_name(path, 1), &tag->rank, &started);
}

/* "<name>[:micro<k>]/<statistic>" in rank<N>/<metric>/, from the converter of CSV files. */
static bool parse_converted(td_text text, td_text path, td_monitor_tag *tag) {
    tag->metric = td_path_name(path, 1);
    tag->statistic = td_statistic_find(td_text_take_last(&text, '/'));
    if (!text.data || tag->statistic == TD_NO_STATISTIC) return false;
    parse_name(text, "micro", tag);
    return td_numbered_name(td_path_name(path, 2), "rank", &tag->rank);
}

bool td_monitor_tag_parse(td_text tag, td_text path, td_monitor_tag *parsed) {
    *parsed = (td_monitor_tag){.rank = TD_NO_INT};
    td_text rest = tag;
    td_text stage = td_text_take_first(&rest, ':');
    if (!rest.data || tag.size > TD_LONGEST_SERIES_NAME || td_text_utf8_prefix(tag) < tag.size)
        return false;
    if (td_numbered_name(stage, "vp", &parsed->vpp_stage))
        return parse_converted(rest, path, parsed);
    return td_parse_digits(stage, &parsed->vpp_stage) &&
           (parse_monitor(rest, parsed) || parse_parameter(rest, path, parsed));
}

enum { RANK, METRIC, NAME, VPP_STAGE, MICRO_STEP, REPEAT, KEY_FIELDS };

static bool has_statistic(const td_values *values, td_statistic statistic) {
    return (values->numbers | values->nans) & TD_BIT(statistic);
}

/* The first tensor of this tag that lacks the statistic. Release 1.3.0 writes an activation and
 * then its gradient under one tag. */
static int find_tensor(td_monitor_step *step, td_monitor_tag tag, td_values **values) {
    for (int64_t repeat = 0;;) {
        td_tuple_pack(&step->key,
                      TD_TUPLE(td_int(tag.rank), td_txt(tag.metric), td_txt(tag.name),
                               td_int(tag.vpp_stage), td_int(tag.micro_step), td_int(repeat)));
        if (step->key.failed) return SQLITE_NOMEM;
        *values = td_map_put(&step->tensors, td_buffer_text(&step->key), sizeof **values);
        if (!*values) return SQLITE_NOMEM;
        if (!has_statistic(*values, tag.statistic)) return SQLITE_OK;
        if (td_text_is(tag.metric, "actv"))
            tag.metric = td_text_of("actv_grad");
        else if (repeat++ > 0)
            return SQLITE_FULL;
    }
}

int td_monitor_step_add(td_monitor_step *step, td_curve *curve, td_monitor_tag tag, double value) {
    if (!curve->task) return TD_CURVE_FOUND;
    bool is_over = curve->step != step->step || td_map_bytes(&step->tensors) > MOST_STEP_BYTES;
    int rc = is_over ? td_monitor_step_emit(step, curve) : SQLITE_OK;
    step->step = curve->step;
    if (tag.rank == TD_NO_INT) tag.rank = curve->rank;

    td_values *values = NULL;
    if (rc == SQLITE_OK) rc = find_tensor(step, tag, &values);
    if (rc == SQLITE_FULL) { /* the step is being written all over again */
        rc = td_monitor_step_emit(step, curve);
        if (rc == SQLITE_OK) rc = find_tensor(step, tag, &values);
    }
    if (rc == SQLITE_OK) td_values_set(values, tag.statistic, value);
    return rc;
}

static int emit_tensor(td_monitor_step *step, td_task *task, const td_values *values) {
    td_field key[KEY_FIELDS];
    td_tuple_unpack(td_map_key(values), key, KEY_FIELDS);
    td_row row = td_row_make(key[RANK].integer, step->step + task->job->step_offset,
                             (td_metric){key[METRIC].text, TD_KIND_MONITOR});
    row.item.name = key[NAME].text;
    row.target = (td_target){.name = row.item.name.size > 0 ? row.item.name : td_text_of("nan"),
                             .vpp_stage = key[VPP_STAGE].integer,
                             .micro_step = key[MICRO_STEP].integer};
    int rc = td_mapping_apply(&task->options->mapping, &step->renamer, &row.target.name);
    if (rc != SQLITE_OK) return rc;
    row.item.layer = td_layer_of(row.target.name);
    row.values = *values;
    td_row_judge(&row);
    row.has_nan = row.has_nan && !td_monitor_is_no_tensor(&row, false);
    if (td_options_select(task->options, row.item.name)) return td_task_add_row(task, &row);
    td_task_leave_out(task);
    return SQLITE_OK;
}

int td_monitor_step_emit(td_monitor_step *step, td_curve *curve) {
    int rc = SQLITE_OK;
    for (const td_values *values = td_map_first(&step->tensors); values && rc == SQLITE_OK;
         values = td_map_next(values))
        rc = emit_tensor(step, curve->task, values);
    td_map_free(&step->tensors);
    return rc;
}

void td_monitor_step_free(td_monitor_step *step) {
    td_map_free(&step->tensors);
    td_buffer_free(&step->key);
    td_renamer_free(&step->renamer);
}
