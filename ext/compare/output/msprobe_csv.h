/* Writes a comparison in msprobe's columns, as CSV or as a workbook, to the file or the folder of
 * the option `output`. */
#ifndef TD_MSPROBE_CSV_H
#define TD_MSPROBE_CSV_H
#include "ext/compare/judge/comparison.h"
#include "ext/compare/output/workbook.h"
#include "ext/export/text_file.h"

/* It starts out zeroed but for `comparison`. */
typedef struct td_msprobe_csv {
    td_comparison *comparison;
    td_buffer written; /* the files, as the elements of a JSON array */
    td_text_file file;
    td_workbook workbook; /* with the option xlsx, it takes the lines and writes `file` */
    char *path;           /* NULL unless `file` is open */
    int64_t rows;
    bool is_folder, has_rank_and_step;
    td_buffer cell;
    td_map stacks; /* the id of a stack to its cell */
} td_msprobe_csv;

int td_msprobe_csv_add(td_msprobe_csv *csv, const td_op_matches *call);
/* Puts the last file in its place, if there is one. */
int td_msprobe_csv_finish(td_msprobe_csv *csv);
void td_msprobe_csv_free(td_msprobe_csv *csv);

#endif
