/* Ends a write to the summary tables, by counting again what subtraction could not tell. */
#ifndef TD_RECOUNT_H
#define TD_RECOUNT_H
#include "loaders/store/rollup/rollup.h"

/* Call it when trend_data and rank_steps are complete, and before any name is swept away. */
int td_rollup_finish(td_rollup *rollup);
/* Fills the tables afresh, by one scan of trend_data. */
int td_rollup_rebuild(td_db *db);

#endif
