/* Inserts the rows that a batch has for one table of facts. */
#ifndef TD_FACT_INSERT_H
#define TD_FACT_INSERT_H
#include "loaders/base/db.h"
#include "loaders/records/facts.h"

/* Their cells hold ranks and ids by now. Any ids of their own rise, from above the table's. */
int td_facts_insert(td_db *db, const td_fact_layout *layout, const td_facts *facts, int64_t source);

#endif
