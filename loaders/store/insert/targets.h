/* The ids of metrics and targets. A target gets its tags when a metric first has it. */
#ifndef TD_TARGETS_H
#define TD_TARGETS_H
#include "loaders/names/tags.h"
#include "loaders/records/batch.h"
#include "loaders/store/insert/dictionary.h"

typedef struct td_targets {
    td_db *db;
    td_tag_rule dump_rule;
    td_dictionary metrics, targets, tags;
    td_tags parsed;
    struct td_tagging *taggings; /* rows of tag_target_mapping that wait to be inserted */
    size_t tagging_count, tagging_capacity;
    td_buffer packed_target, packed;
} td_targets;

td_targets td_targets_make(td_db *db, td_tag_rule dump_rule);
int td_targets_metric_id(td_targets *targets, td_text name, int64_t *id);
int td_targets_id(td_targets *targets, const td_target *target, td_metric metric, int64_t *id);
/* The same for a row's symbols: sets the id of `target` unless it has one. Its tags may wait for
 * td_targets_flush. */
int td_targets_resolve(td_targets *targets, td_symbol *target, const td_symbol *metric);
int td_targets_flush(td_targets *targets);
void td_targets_forget(td_targets *targets); /* frees all; they stay usable */

#endif
