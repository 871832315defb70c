/* Translates the ids of a shard's dictionaries into those of the merged file, which gains each name
 * when it is first asked for. */
#ifndef TD_IDS_H
#define TD_IDS_H
#include "loaders/store/write/writer.h"

/* It starts out zeroed but for its first three fields. */
typedef struct td_ids {
    td_db *shard;
    int64_t format; /* the shard's */
    td_writer *writer;
    struct td_id_pair *known[TD_TABLE_COUNT];
    td_buffer packed;
} td_ids;

/* `table` is one that the writer has a dictionary for, here and below. */
int td_ids_translate(td_ids *ids, td_table_id table, int64_t theirs, int64_t *ours);
/* Adds the names that a query of the shard gives, in its order. It selects whole rows. */
int td_ids_import(td_ids *ids, td_table_id table, const char *sql, td_tuple arguments);
/* The id of `fields` in one of the writer's dictionaries. */
int td_ids_look_up(td_ids *ids, td_dictionary *dictionary, const td_field *fields, int64_t *id);
void td_ids_free(td_ids *ids);

#endif
