/* Where each rank stood in each process group when its flight recorder was dumped. Only the oldest
 * open operation of each is kept, so memory does not grow with the length of the rings. */
#ifndef TD_SNAPSHOT_H
#define TD_SNAPSHOT_H
#include "loaders/base/db.h"

/* Lists are linked through their items, and all of it lives as long as the snapshot. */
typedef struct td_hang_rank td_hang_rank;
typedef struct td_hang_group td_hang_group;

/* A rank or a group, in the graph of who waits for whom. */
typedef struct td_wait_node {
    struct td_wait_edge *waiters;
    struct td_wait_edge *awaited; /* one of the things that it waits for */
    td_hang_rank *rank;           /* one of these two is set */
    td_hang_group *group;
    struct td_wait_node *next_to_visit;
    bool is_explained, is_visited;
} td_wait_node;

/* An entry of a dump. */
typedef struct td_hang_entry {
    td_hang_rank *rank; /* NULL if there is none */
    td_hang_group *group;
    int64_t record;
} td_hang_entry;

/* A rank in a group. Sequence numbers are 0 where there is none. */
typedef struct td_member {
    td_hang_rank *rank;
    td_hang_group *group;
    struct td_member *next;
    int64_t last_seq, last_record; /* of the newest collective that it entered */
    int64_t open_seq, open_record; /* of the oldest that it has not finished */
    int64_t finished_seq;          /* of the newest that it finished and that needs every member */
    int64_t pg_id;
    bool has_finished_any;
    bool may_have_failed; /* the newest is its last entry of all, and gloo retired it */
} td_member;

struct td_hang_group {
    td_wait_node node;
    td_text name, description;
    td_member *members;
    int64_t size;
    td_hang_rank **by_position; /* NULL if no dump lists the members */
    int64_t positions;
    int64_t last_seq, finished_seq; /* the greatest among its members */
    const td_member *waiter;        /* the one whose open collective is the newest */
    int64_t absent;                 /* the members that have not entered that */
};

struct td_hang_rank {
    td_wait_node node;
    int64_t number;
    bool has_dump, is_left_out;
    int64_t entries, last_record;
    td_hang_entry oldest_open;
    const td_member *oldest_open_member; /* NULL if that is a send or a receive */
    bool is_outdated;                    /* others finished what its dump does not have yet */
    bool waits_for_unknown;              /* in a group of which no other member is known */

    const char *cause; /* NULL unless it is to blame */
    td_hang_entry expected, own;
};

/* The sends of a rank to one peer in one group, or its receives from it. */
typedef struct td_channel {
    td_hang_rank *rank, *peer;
    td_hang_group *group;
    bool is_send;
    int64_t count, open_count, open_record;
} td_channel;

/* It starts out zeroed. */
typedef struct td_snapshot {
    td_map ranks, groups, members, channels;
} td_snapshot;

int td_snapshot_read(td_snapshot *self, td_db *db);
/* The peer's side of `channel`, or NULL if its dump has none of it. */
const td_channel *td_snapshot_other_end(const td_snapshot *self, const td_channel *channel);
void td_snapshot_free(td_snapshot *self);

/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them. */
#define TD_MAP_EACH(type, item, map)                                                               \
    for (type *item = td_map_first(map); item; item = td_map_next(item))
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
