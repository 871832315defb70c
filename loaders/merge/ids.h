/* Turns the ids of a shard's dictionaries into those of the merged file, which gains each name
 * when it is first asked for. */
#ifndef TD_IDS_H
#define TD_IDS_H
#include "loaders/store/write/writer.h"

typedef enum td_id_kind {
    TD_ID_METRIC,
    TD_ID_TARGET,
    TD_ID_TAG,
    TD_ID_ITEM,
    TD_ID_FORM,
    TD_ID_TEXT,
    TD_ID_TYPE,
    TD_ID_LANE,
    TD_DICTIONARIES,
    /* These belong to a source, and are turned by the query that reads them. */
    TD_ID_SOURCE = TD_DICTIONARIES,
    TD_ID_EVENT,
    TD_ID_NONE,
} td_id_kind;

/* It starts out zeroed but for `shard` and `writer`. */
typedef struct td_ids {
    td_db *shard;
    td_writer *writer;
    struct td_id_pair *known[TD_DICTIONARIES];
    td_buffer packed;
} td_ids;

/* What the columns of that name hold, in any table. */
td_id_kind td_id_kind_of(td_text column);

int td_ids_turn(td_ids *ids, td_id_kind kind, int64_t theirs, int64_t *ours);
/* Adds the names that a query of the shard gives, in its order. It selects whole rows. */
int td_ids_adopt(td_ids *ids, td_id_kind kind, const char *sql, td_tuple arguments);
/* The id of `fields` in one of the writer's dictionaries. */
int td_ids_look_up(td_ids *ids, td_dictionary *dictionary, const td_field *fields, int64_t *id);
void td_ids_free(td_ids *ids);

#endif
