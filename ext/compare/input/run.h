/* One side of a comparison: an attached database that holds dumps. */
#ifndef TD_RUN_H
#define TD_RUN_H
#include "ext/compare/input/leaf.h"
#include "loaders/base/db.h"

typedef struct td_rank_step {
    int64_t rank, step;
} td_rank_step;

typedef struct td_run {
    td_db db; /* the caller's connection, on which `main` stands for this run */
    const char *schema;
    td_rank_step *dumps; /* sorted by rank and step */
    size_t dump_count, dump_capacity;
    bool is_mindspore, has_files, has_checksums, has_stacks;
    bool floats_lack_checksums; /* the recorder gives integers theirs even beside statistics */
    bool is_statistics_task;    /* by its task; it may still have files, for a few chosen ops */
    int64_t folder_source;      /* the source whose tensor files are in `folder` */
    td_buffer folder;
} td_run;

/* Call td_run_close whatever the result. */
int td_run_open(td_run *run, td_db *db, const char *schema);
void td_run_close(td_run *run);
bool td_run_has(const td_run *run, td_rank_step rank_step);

/* Before 3.41, SQLite tells of an interrupt only by failing a statement. */
static inline int td_run_check_interrupt(td_run *run) {
    return td_db_execute(&run->db, "SELECT 1", TD_EMPTY_TUPLE);
}

/* Replaces the contents of `text` with the first value of a query, if it has one. */
int td_run_select(td_run *run, const char *sql, td_tuple arguments, td_buffer *text);
/* The path of the file of a tensor, in `arena`. */
int td_run_locate(td_run *run, const td_op *op, const td_leaf *leaf, td_arena *arena,
                  const char **path);

#endif
