/* Inserts the rows that a batch has for one table of facts. */
#ifndef TD_INSERT_FACTS_H
#define TD_INSERT_FACTS_H
#include "loaders/base/db.h"
#include "loaders/records/facts.h"

/* Their ranks and ids must be filled in. If they are events, their ids must rise, and be higher
 * than any in the table. */
int td_facts_insert(td_db *db, const td_table_spec *spec, const td_facts *facts, int64_t source);

#endif
