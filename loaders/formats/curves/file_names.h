/* What the path of a file of curves tells. */
#ifndef TD_CURVE_FILE_NAMES_H
#define TD_CURVE_FILE_NAMES_H
#include "loaders/records/options.h"

/* Whether the file's name fits one of some GLOB patterns. NULL follows the last. */
bool td_name_fits_any(td_text path, const char *const *patterns);
#define TD_NAME_FITS(path, ...) td_name_fits_any(path, (const char *const[]){__VA_ARGS__, NULL})

/* Whether a table with a step is taken for curves because of its file's name alone. */
bool td_is_named_for_curves(td_text path);

/* "val", "eval" or the like if the file or its folder is called so, as in val.csv, eval_log.jsonl
 * or test/metrics.csv; else TD_NO_TEXT. */
td_text td_evaluation_of(td_text path);

/* The rank in the name of the file or of its folder, or else the option as_rank. */
int64_t td_curve_rank_of(td_text path, const td_options *options);

#endif
