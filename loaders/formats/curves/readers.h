/* The readers of the files that hold curves. */
#ifndef TD_CURVE_READERS_H
#define TD_CURVE_READERS_H
#include "loaders/formats/curves/curve.h"

td_curve_reader td_read_event_file;
td_curve_reader td_read_log;
td_curve_reader td_read_curve_table;
td_curve_reader td_read_json_lines;
td_curve_reader td_read_trainer_state;

#endif
