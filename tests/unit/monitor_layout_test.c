#include "loaders/formats/format_list.h"
#include "loaders/formats/monitor/monitor_layout.h"
#include "tests/unit/support.h"

TEST(file_name_gives_the_metric_and_the_first_step) {
    static const struct {
        const char *file, *metric;
        int64_t first_step;
        bool is_v2, is_part;
    } cases[] = {
        {"actv_0-0.csv", "actv", 0, false, false},
        {"grad_reduced_10-19.csv", "grad_reduced", 10, false, false},
        {"exp_avg_sq_100-199.csv.gz", "exp_avg_sq", 100, false, false},
        {"actv_grad_5-5_part_2.csv", "actv_grad", 5, false, true},
        {"weight_grad_step10-19.csv", "weight_grad", 10, true, false},
        {"cc_step0-0.csv.gz", "cc", 0, true, false},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        const char *file = cases[i].file;
        td_monitor_name name = {0};
        CHECK_INT(file, td_monitor_name_parse(td_text_of(file), &name), true);
        CHECK_TEXT(file, name.metric, cases[i].metric);
        CHECK_INT(file, name.first_step, cases[i].first_step);
        CHECK_INT(file, name.is_v2, cases[i].is_v2);
        CHECK_INT(file, name.is_part, cases[i].is_part);
    }
}

TEST(other_file_names_are_not_a_monitors) {
    static const char *const files[] = {
        "",           ".csv",        "stack_info.csv", "0-9.csv",         "_0-9.csv",
        "actv_0.csv", "actv_0-.csv", "actv_-9.csv",    "actv_0-9-1.csv",  "actv_0-9.json",
        "actv_0-9",   "_part_1.csv", "._actv_0-9.csv", "actv_part_1.csv", "module_step.csv"};
    for (size_t i = 0; i < TD_COUNT(files); i++) {
        td_monitor_name name;
        CHECK_INT(files[i], td_monitor_name_parse(td_text_of(files[i]), &name), false);
    }
}

TEST(folder_name_gives_the_rank_and_perhaps_a_time) {
    enum { NO_FOLDER = -1 };
    static const struct {
        const char *folder;
        int64_t rank;
        bool has_time;
    } cases[] = {
        {"Dec25_15-45-25-rank1-b42e70c9", 1, true},
        {"Jan01_00-00-00-rank12345-00000000", 12345, true},
        {"my-run-rank7-x", 7, false},
        {"Dec25_15-45-rank2-b42e70c9", 2, false},
        {"Dec32_15-45-25-rank3-b42e70c9", 3, false},
        {"Dec25_15-45-25-1-rank4-b42e70c9", 4, false},
        {"Dec25_15-45-25-rank1", NO_FOLDER, false},
        {"Dec25_15-45-25-rank-b42e70c9", NO_FOLDER, false},
        {"rank1-b42e70c9", NO_FOLDER, false},
        {"", NO_FOLDER, false},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_text folder = td_text_of(cases[i].folder);
        int64_t rank = NO_FOLDER;
        int64_t started = TD_NO_INT;
        CHECK_INT(folder.data, td_monitor_folder_parse(folder, &rank, &started),
                  cases[i].rank != NO_FOLDER);
        CHECK_INT(folder.data, rank, cases[i].rank);
        CHECK_INT(folder.data, started != TD_NO_INT, cases[i].has_time);
    }
}

static int64_t start_of(const char *time) {
    int64_t rank;
    int64_t started = 0;
    td_buffer folder = {0};
    unit_printf(&folder, "%s-rank0-b42e70c9", time);
    CU_ASSERT(td_monitor_folder_parse(td_buffer_text(&folder), &rank, &started));
    td_buffer_free(&folder);
    return started;
}

TEST(later_start_is_told_across_days_months_and_new_year) {
    static const char *const earlier_and_later[][2] = {
        {"Dec25_15-45-25", "Dec25_15-45-26"}, {"Mar09_23-59-59", "Mar10_00-00-00"},
        {"Jan31_23-59-59", "Feb01_00-00-00"}, {"Dec31_23-59-59", "Jan01_00-00-00"},
        {"Nov15_12-00-00", "Apr15_12-00-00"}, {"Jul04_12-00-00", "Aug03_12-00-00"},
    };
    for (size_t i = 0; i < TD_COUNT(earlier_and_later); i++) {
        const char *label = earlier_and_later[i][1];
        int64_t first = start_of(earlier_and_later[i][0]);
        int64_t second = start_of(label);
        CHECK_INT(label, td_started_later(second, first), true);
        CHECK_INT(label, td_started_later(first, second), false);
        CHECK_INT(label, td_started_later(second, second), false);
    }
}

TEST(file_is_taken_for_a_monitors_by_its_name_folder_or_header) {
    static const struct {
        const char *path, *head, *format;
    } cases[] = {
        {"/run/actv_0-9.csv", NULL, "monitor-v1"},
        {"/run/moe_router_logit_hook_0-9.csv", NULL, "monitor-v1"},
        {"/run/Dec25_15-45-25-rank1-b42e70c9/newer_0-9.csv", NULL, "monitor-v1"},
        {"/run/renamed.csv", "vpp_stage,name,step,norm\n", "monitor-v1"},
        {"/run/module_step0-9.csv", NULL, "monitor-v2"},
        {"/run/rank_1/newer_step0-9.csv", NULL, "monitor-v2"},
        {"/run/renamed.csv", "vpp_stage,step,module_name,scope,min\r\n", "monitor-v2"},
        {"/run/sales_2023-2024.csv", NULL, NULL},
        {"/run/loss_step0-9.csv", NULL, NULL},
        {"/run/Dec25_15-45-25-rank1-b42e70c9/stack_info.csv", NULL, NULL},
        {"/run/renamed.csv", "title\nVPP_Stage;name\n", "monitor-v1"},
        {"/run/notes.csv", "the vpp_stage is 0\n", NULL},
    };
    for (size_t i = 0; i < TD_COUNT(cases); i++) {
        td_candidate file = {.path = td_text_of(cases[i].path), .head = td_text_of(cases[i].head)};
        const td_format *format = td_format_detect(td_formats, &file, NULL);
        CHECK_TEXT(cases[i].path, td_text_of(format ? format->name : NULL), cases[i].format);
    }
}

TEST(rank_comes_from_the_folder_or_else_from_the_option) {
    static const td_options options = {.as_rank = 9};
    static const struct {
        const char *folder;
        int64_t rank;
    } cases[] = {{"/run/Dec25_15-45-25-rank1-b42e70c9", 1},
                 {"/run/rank_2", 2},
                 {"/run/rank3", 3},
                 {"/rank_4/copy", 9},
                 {"/run/rank_5x", 9}};
    td_buffer path = {0};
    for (size_t i = 0; i < TD_COUNT(cases); i++, path.size = 0) {
        td_job job = {0};
        unit_printf(&path, "%s/actv_10-19_part_1.csv", cases[i].folder);
        CU_ASSERT_EQUAL(td_monitor_locate(td_buffer_text(&path), &options, &job), SQLITE_OK);
        CHECK_INT(cases[i].folder, job.rank, cases[i].rank);
        CHECK_TEXT("origin", job.origin, cases[i].folder);
        CU_ASSERT(job.first_step == 10 && job.shares_steps);
    }
    td_buffer_free(&path);
}
