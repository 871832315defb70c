#include "loaders/formats/format_list.h"

/* To add a format, define a td_format in its folder and give it a row here. Where two would take
 * the same file or folder, the earlier one does. */
#define FORMATS(ROW)                                                                               \
    ROW(td_ascend_format)                                                                          \
    ROW(td_trend_db_format)                                                                        \
    ROW(td_marks_format)                                                                           \
    ROW(td_trace_format)                                                                           \
    ROW(td_flight_recorder_format)                                                                 \
    ROW(td_mindspore_format)                                                                       \
    ROW(td_single_save_format)                                                                     \
    ROW(td_dump_format)                                                                            \
    ROW(td_debug_format)                                                                           \
    ROW(td_dump_log_format)                                                                        \
    ROW(td_graph_format)                                                                           \
    ROW(td_api_check_format)                                                                       \
    ROW(td_api_check_details_format)                                                               \
    ROW(td_free_benchmark_format)                                                                  \
    ROW(td_monitor_v2_format)                                                                      \
    ROW(td_monitor_v1_format)                                                                      \
    ROW(td_monitor_events_format)                                                                  \
    ROW(td_event_file_format)                                                                      \
    ROW(td_trainer_state_format)                                                                   \
    ROW(td_json_lines_format)                                                                      \
    ROW(td_curve_table_format)                                                                     \
    ROW(td_log_format)

#define DECLARE(format) extern const td_format format;
FORMATS(DECLARE)

#define ADDRESS(format) &(format),
const td_format *const td_formats[] = {FORMATS(ADDRESS) NULL};
