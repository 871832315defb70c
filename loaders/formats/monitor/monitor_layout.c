#include "loaders/formats/monitor/monitor_layout.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/read/lenient/header.h"

enum { MONTHS = 12, DAYS = 31 };

static bool parse_steps(td_text text, td_monitor_name *name) {
    return td_parse_digits(td_text_take_first(&text, '-'), &name->first_step) &&
           td_parse_digits(text, &name->last_step);
}

static bool is_word(td_text text) {
    for (size_t i = 0; i < text.size; i++) {
        char c = text.data[i];
        if (!(c >= 'a' && c <= 'z') && (i == 0 || (c != '_' && !td_is_digit(c)))) return false;
    }
    return text.size > 0;
}

bool td_monitor_name_parse(td_text file_name, td_monitor_name *name) {
    file_name = td_path_unpacked(file_name);
    if (!td_text_is_nocase(td_text_take_last(&file_name, '.'), "csv") || !file_name.data)
        return false;
    td_text steps = td_text_take_last(&file_name, '_');
    name->is_part = td_text_is_digits(steps) && td_text_cut_suffix(&file_name, "_part");
    if (name->is_part) steps = td_text_take_last(&file_name, '_');
    name->is_v2 = td_text_cut_prefix(&steps, "step");
    name->metric = file_name;
    return is_word(file_name) && parse_steps(steps, name);
}

static int64_t parse_time(td_text text) {
    static const char *const months[MONTHS] = {"Jan", "Feb", "Mar", "Apr", "May", "Jun",
                                               "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"};
    static const struct {
        char ends_with;
        int64_t units;
    } fields[] = {{'_', DAYS}, {'-', 24}, {'-', 60}, {'-', 60}};

    int64_t time = 0;
    while (time < MONTHS && !td_text_cut_prefix(&text, months[time]))
        time++;
    if (time == MONTHS) return TD_NO_INT;
    for (size_t i = 0; i < TD_COUNT(fields); i++) {
        int64_t value;
        if (!td_parse_digits(td_text_take_first(&text, fields[i].ends_with), &value) ||
            value > fields[i].units)
            return TD_NO_INT;
        time = time * fields[i].units + value;
    }
    return text.data ? TD_NO_INT : time;
}

bool td_monitor_folder_parse(td_text folder_name, int64_t *rank, int64_t *started) {
    td_text rest = folder_name;
    td_text_take_first(&rest, '-');
    while (rest.data) {
        td_text part = td_text_take_first(&rest, '-');
        if (!rest.data || !td_numbered_name(part, "rank", rank)) continue;
        *started = parse_time(td_text_between(folder_name.data, part.data - 1));
        return true;
    }
    return false;
}

/* Inside a monitor's own folder any metric is taken, for the sake of newer releases. */
bool td_monitor_v1_matches(const td_candidate *file) {
    static const char *const metrics[] = {"actv",
                                          "actv_grad",
                                          "grad_unreduced",
                                          "grad_reduced",
                                          "exp_avg",
                                          "exp_avg_sq",
                                          "param_origin",
                                          "param_updated",
                                          "other",
                                          "linear_hook",
                                          "attention_hook",
                                          "moe_router_weight_hook",
                                          "moe_router_logit_hook",
                                          NULL};
    td_monitor_name name;
    int64_t rank;
    int64_t started;
    if (!td_monitor_name_parse(td_path_name(file->path, 0), &name) || name.is_v2)
        return td_header_has(file->head, "vpp_stage");
    return td_text_is_among(name.metric, metrics) || file->head.data ||
           td_monitor_folder_parse(td_path_name(file->path, 1), &rank, &started);
}

bool td_monitor_v2_matches(const td_candidate *file) {
    static const char *const monitors[] = {"module", "weight_grad", "optimizer",
                                           "param",  "cc",          NULL};
    td_monitor_name name;
    int64_t rank;
    if (!td_monitor_name_parse(td_path_name(file->path, 0), &name) || !name.is_v2)
        return td_header_has(file->head, "module_name,scope");
    return td_text_is_among(name.metric, monitors) || file->head.data ||
           td_numbered_name(td_path_name(file->path, 1), "rank_", &rank);
}

int td_monitor_locate(td_text path, const td_options *options, td_job *job) {
    td_monitor_name name;
    if (td_monitor_name_parse(td_path_name(path, 0), &name)) {
        job->first_step = name.first_step;
        job->shares_steps = name.is_part;
    }
    td_text folder = td_path_name(path, 1);
    job->origin = td_path_folder(path);
    job->rank = options->as_rank;
    if (!td_monitor_folder_parse(folder, &job->rank, &job->started) &&
        !td_numbered_name(folder, "rank_", &job->rank))
        td_numbered_name(folder, "rank", &job->rank);
    return SQLITE_OK;
}
