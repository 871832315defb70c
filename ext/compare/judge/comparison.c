#include "ext/compare/judge/comparison.h"

#include "ext/compare/judge/metrics.h"
#include "ext/compare/judge/msprobe_verdict.h"
#include "ext/compare/tensor/workers.h"

#include <stdlib.h>

enum { BATCH_MATCHES = 512 };

static int choose_mode(td_comparison *self) {
    const td_run *target = &self->target, *golden = &self->golden;
    bool have_files = target->has_files && golden->has_files;
    bool have_checksums = target->has_checksums && golden->has_checksums;
    td_mode *mode = &self->options.mode;
    if (*mode == TD_TENSOR_MODE && !have_files)
        return td_fail(target->db.err, SQLITE_ERROR,
                       "the mode tensor needs tensor files in both runs");
    if (*mode == TD_CHECKSUM_MODE && !have_checksums)
        return td_fail(target->db.err, SQLITE_ERROR,
                       "the mode checksum needs checksums in both runs");
    self->checksums = *mode == TD_STATISTICS_MODE ? TD_NO_CHECKSUMS : TD_ALL_CHECKSUMS;
    if (*mode != TD_BEST_MODE) return SQLITE_OK;
    bool lack_some = target->floats_lack_checksums || golden->floats_lack_checksums;
    if (lack_some) self->checksums = TD_INTEGER_CHECKSUMS;
    *mode = have_checksums && !lack_some ? TD_CHECKSUM_MODE : TD_STATISTICS_MODE;
    if (have_files && !target->is_statistics_task && !golden->is_statistics_task)
        *mode = TD_TENSOR_MODE;
    return SQLITE_OK;
}

int td_comparison_init(td_comparison *self, td_text options, bool may_write, td_error *err) {
    *self = (td_comparison){.judge.tolerances = &self->options.tolerance};
    return td_compare_options_parse(&self->options, options, may_write, err);
}

int td_comparison_open(td_comparison *self, td_db *db, const char *const schemas[2]) {
    int rc = td_run_open(&self->target, db, schemas[0]);
    if (rc == SQLITE_OK) rc = td_run_open(&self->golden, db, schemas[1]);
    if (rc == SQLITE_OK)
        rc = td_schedule_make(&self->schedule, &self->target, &self->golden, &self->options);
    return rc == SQLITE_OK ? choose_mode(self) : rc;
}

static void clear_batch(td_comparison *self) {
    td_tensor_pairs_clear(self->files, self->file_count);
    td_arena_free(&self->arena);
    self->batch_size = self->next_in_batch = self->file_count = 0;
}

void td_comparison_close(td_comparison *self) {
    clear_batch(self);
    free(self->batch);
    td_judge_free(&self->judge);
    td_lockstep_close(&self->lockstep);
    free(self->schedule.pairs);
    td_run_close(&self->target);
    td_run_close(&self->golden);
    td_compare_options_free(&self->options);
}

int td_comparison_next_dump_pair(td_comparison *self, td_dump_pair *dump_pair) {
    clear_batch(self);
    td_lockstep_close(&self->lockstep);
    if (self->next_pair == self->schedule.count) return SQLITE_DONE;
    const td_dump_pair *next = &self->schedule.pairs[self->next_pair++];
    bool is_new_step = next == self->schedule.pairs || next[-1].target.step != next->target.step;
    *dump_pair = *next;
    int rc = td_judge_begin(&self->judge, is_new_step);
    return rc == SQLITE_OK ? SQLITE_ROW : rc;
}

static int add_files(td_comparison *self, td_match *match) {
    if (!td_is_matched(match) || !match->target->file.data || !match->golden->file.data)
        return SQLITE_OK;
    td_tensor_pair *pair = &self->files[self->file_count++];
    *pair = (td_tensor_pair){0};
    match->files = pair;
    int rc =
        td_run_locate(&self->target, match->op, match->target, &self->arena, &pair->target.path);
    if (rc != SQLITE_OK) return rc;
    return td_run_locate(&self->golden, match->golden_op, match->golden, &self->arena,
                         &pair->golden.path);
}

static int measure_files(td_comparison *self, size_t most) {
    self->files = td_arena_alloc(&self->arena, most * sizeof *self->files);
    int rc = self->files ? SQLITE_OK : SQLITE_NOMEM;
    for (size_t i = 0; i < self->batch_size; i++)
        TD_EACH_MATCH (match, &self->batch[i])
            if (rc == SQLITE_OK) rc = add_files(self, match);
    if (rc != SQLITE_OK) return rc;
    return td_tensor_pairs_measure(self->files, self->file_count, (int)self->options.threads,
                                   &self->target.db);
}

static int fill_batch(td_comparison *self) {
    size_t matches = 0;
    clear_batch(self);
    int rc = td_run_check_interrupt(&self->target);
    while (rc == SQLITE_OK && matches < BATCH_MATCHES) {
        if (!TD_RESERVE(self->batch, self->batch_capacity, self->batch_size + 1))
            return SQLITE_NOMEM;
        rc = td_lockstep_next(&self->lockstep, &self->arena, &self->batch[self->batch_size]);
        if (rc != SQLITE_ROW) break;
        matches += self->batch[self->batch_size++].count;
        rc = SQLITE_OK;
    }
    rc = td_done(rc);
    return rc == SQLITE_OK && matches > 0 && self->options.mode == TD_TENSOR_MODE
               ? measure_files(self, matches)
               : rc;
}

int td_comparison_next_op(td_comparison *self, const td_op_matches **call) {
    int rc = SQLITE_OK;
    if (!self->lockstep.target.run)
        rc = td_lockstep_open(&self->lockstep, &self->target, &self->golden,
                              self->schedule.pairs[self->next_pair - 1], &self->options);
    if (rc == SQLITE_OK && self->next_in_batch == self->batch_size) rc = fill_batch(self);
    if (rc != SQLITE_OK) return rc;
    if (self->batch_size == 0) return SQLITE_DONE;

    *call = &self->batch[self->next_in_batch++];
    TD_EACH_MATCH (match, *call)
        td_measure(match, self->checksums);
    td_judge_op(&self->judge, *call);
    td_msprobe_judge(*call, self->options.mode);
    return SQLITE_ROW;
}
