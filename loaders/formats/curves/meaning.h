/* What a logged series is, whatever its writer calls it. */
#ifndef TD_MEANING_H
#define TD_MEANING_H
#include "loaders/base/text.h"

typedef enum td_meaning {
    TD_MEANS_NOTHING,
    TD_MEANS_LOSS,
    TD_MEANS_LR,
    TD_MEANS_GRAD_NORM,
    TD_MEANS_LOSS_SCALE,
    TD_MEANS_STEP_TIME,
    TD_MEANS_THROUGHPUT,
    TD_MEANS_STEP_TIME_MS,
    TD_MEANS_VALIDATION_LOSS,
    TD_MEANS_OTHER_LOSS,
    TD_MEANS_SKIPPED_STEPS,
    TD_MEANS_NAN_STEPS,
    TD_MEANINGS,
} td_meaning;

enum { TD_LONGEST_SERIES_NAME = 1000 };

/* The names of a table's step, the best first, and then NULL. */
extern const char *const td_step_names[];

td_meaning td_meaning_of(td_text name);
/* For the columns `meaning` and `quantity` of the view `curves`. Each may be NULL. */
const char *td_meaning_name(td_meaning meaning);
const char *td_meaning_quantity(td_meaning meaning);

#endif
