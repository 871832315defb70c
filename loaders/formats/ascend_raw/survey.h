/* Looks over raw collections without decoding them: which files a load would read, and whether
 * they hold everything that an export would. */
#ifndef TD_RAW_SURVEY_H
#define TD_RAW_SURVEY_H
#include "loaders/base/arena.h"
#include "loaders/base/settings.h"

/* What some collections hold. It starts out zeroed but for `arena`, which keeps the paths. */
typedef struct td_raw_survey {
    td_arena *arena;
    td_strings files; /* all that a load would read, and the data folders; free the items */
    unsigned streams; /* a bit for each that has a slice */
    bool has_unread;  /* a chip or data that only the vendor's tools can read */
} td_raw_survey;

int td_raw_survey_add(td_raw_survey *survey, td_text collection);
/* Whether the slices can be decoded to everything that an export would hold. */
bool td_raw_suffices(const td_raw_survey *survey);

#endif
