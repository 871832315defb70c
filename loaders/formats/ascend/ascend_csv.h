/* The CSV files of Ascend's profilers. Each is described by a table of its columns, and is known by
 * its header, since its name and its columns' names vary between writers. */
#ifndef TD_ASCEND_CSV_H
#define TD_ASCEND_CSV_H
#include "loaders/profile/profile.h"

td_profile_reader td_ascend_read_csv;
/* Whether the first line of a file is the header of a CSV that td_ascend_read_csv knows. */
bool td_ascend_is_csv_header(td_text head);

#endif
