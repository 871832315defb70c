/* Says what was measured of each straggler, and what a late rank was doing. */
#ifndef TD_STRAGGLERS_EVIDENCE_H
#define TD_STRAGGLERS_EVIDENCE_H
#include "ext/profile/stragglers/stragglers.h"

/* Sets every `evidence`, and `activity` where one is known. */
int td_explain_stragglers(td_db *db, td_stragglers *found);

#endif
