/* The profiles: all steps together, and then the inside of one. */
#include "ext/report/sections.h"

#include "sql/report/flame.sql.h"
#include "sql/report/gaps.sql.h"
#include "sql/report/kernels_by_rank.sql.h"
#include "sql/report/link_matrix.sql.h"
#include "sql/report/memory_curve.sql.h"
#include "sql/report/memory_peak.sql.h"
#include "sql/report/profile_plan.sql.h"
#include "sql/report/step_parts.sql.h"
#include "sql/report/step_time.sql.h"
#include "sql/report/strips.sql.h"
#include "sql/report/time_map.sql.h"
#include "sql/report/top_work.sql.h"

static const td_dataset datasets[] = {
    {.name = "plan", .sql = "SELECT {rank} AS rank, {step} AS step;\n"},
    {.name = "time_map", .sql = time_map_sql},
    {.name = "strips", .sql = strips_sql},
    {.name = "gaps", .sql = gaps_sql},
    {.name = "flame", .sql = flame_sql},
    {.name = "kernels_by_rank", .sql = kernels_by_rank_sql},
    {.name = "links", .sql = link_matrix_sql},
    {.name = "memory", .sql = memory_curve_sql},
    {.name = "memory_peak", .sql = memory_peak_sql},
};
static const char *const top_metrics[] = {"kernel_time", "op_time", "comm_time"};

/* The first finding about time tells which rank and step to look into. */
static void set_suspect(td_page_data *data, const td_findings *findings) {
    static const char *const pictures[] = {"waiting", "idling", NULL};
    td_finding suspect = td_first_finding(findings, pictures);
    td_page_set_int(data, "rank", suspect.rank);
    td_page_set_int(data, "step", suspect.step);
}

int td_report_step_time(td_page_data *data, const char *name, const char *condition) {
    td_page_set_filled(data, "averaged", condition);
    td_page_set_filled(data, "step_parts", step_parts_sql);
    return td_page_add_query(data, name, step_time_sql);
}

int td_report_profile(td_page_data *data, const td_findings *findings) {
    set_suspect(data, findings);
    int rc = td_page_plan(data, profile_plan_sql);
    if (rc != SQLITE_ROW) return td_done(rc);

    td_page_open(data, "profile", '{');
    rc = td_report_step_time(data, "step_time", "step >= {first_step} AND {chosen}");
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(datasets); i++)
        rc = td_page_add_dataset(data, datasets[i]);
    for (size_t i = 0; rc == SQLITE_OK && i < TD_COUNT(top_metrics); i++) {
        td_page_set(data, "metric", "%Q", top_metrics[i]);
        rc = td_page_add_query(data, top_metrics[i], top_work_sql);
    }
    td_page_close(data, '}');
    return rc;
}
