/* A rank waits for a group or a peer, and a group for its members that are absent. With groups as
 * nodes, a collective has as many edges as members, and not their square. */
#include "ext/hangs/blame.h"

#include "ext/hangs/queries.sql.h"

/* Dumps are not taken at one instant, so a rank may seem a collective or two behind. */
enum { MOST_HEALTHY_LAG = 2 };

typedef struct td_wait_edge {
    td_wait_node *from, *to;
    td_hang_entry entry; /* the operation that cannot finish */
    struct td_wait_edge *next;
} td_wait_edge;

static int add_edge(td_snapshot *self, td_wait_node *from, td_wait_node *to, td_hang_entry entry) {
    td_wait_edge *edge = td_arena_alloc(&self->ranks.arena, sizeof *edge);
    if (!edge) return SQLITE_NOMEM;
    *edge = (td_wait_edge){from, to, entry, to->waiters};
    to->waiters = edge;
    if (!from->awaited || entry.record < from->awaited->entry.record) from->awaited = edge;
    return SQLITE_OK;
}

/* Marks the node, and all that wait for it. */
static void explain(td_wait_node *start) {
    if (start->is_explained) return;
    start->is_explained = true;
    td_wait_node *last = start;
    for (const td_wait_node *node = start; node; node = node->next_to_visit)
        for (const td_wait_edge *edge = node->waiters; edge; edge = edge->next) {
            if (edge->from->is_explained) continue;
            edge->from->is_explained = true;
            last = last->next_to_visit = edge->from;
        }
}

static void blame(td_hang_rank *rank, const char *cause, td_hang_entry expected,
                  td_hang_entry own) {
    if (rank->cause) return;
    rank->cause = cause;
    rank->expected = expected;
    rank->own = own;
}

static td_hang_entry open_entry(const td_member *member) {
    return (td_hang_entry){member->rank, member->group, member->open_record};
}

/* Groups */

static void summarize(td_hang_group *group) {
    for (td_member *member = group->members; member; member = member->next) {
        /* A dump may hold only what is open. */
        if (!member->has_finished_any && member->open_seq > 0)
            member->finished_seq = member->open_seq - 1;
        if (member->last_seq > group->last_seq) group->last_seq = member->last_seq;
        if (member->finished_seq > group->finished_seq) group->finished_seq = member->finished_seq;
    }
    for (td_member *member = group->members; member; member = member->next) {
        if (member->last_seq > 0 && member->last_seq < group->finished_seq)
            member->rank->is_outdated = true;
        member->may_have_failed &= member->open_seq == 0 && member->last_seq == group->last_seq;
        if (member->may_have_failed) {
            member->open_seq = member->last_seq;
            member->open_record = member->last_record;
        }
        if (member->open_seq <= group->finished_seq) continue;
        const td_member *waiter = group->waiter;
        if (!waiter || member->open_seq > waiter->open_seq ||
            (member->open_seq == waiter->open_seq && !member->may_have_failed))
            group->waiter = member;
    }
}

/* Whether others have finished the oldest thing that the rank has open, so that it waits for none
 * of them. After an error on a device, its operations stay open for ever. */
static bool is_stalled(const td_hang_rank *rank) {
    const td_member *member = rank->oldest_open_member;
    return member && member->open_seq <= member->group->finished_seq;
}

static int check_absence(td_db *db, const td_member *member, bool *is_absent) {
    const td_member *waiter = member->group->waiter;
    const td_hang_rank *rank = member->rank;
    *is_absent = member->last_seq < waiter->open_seq && !rank->is_left_out && !rank->is_outdated;
    if (waiter->may_have_failed) *is_absent &= rank->has_dump;
    if (!*is_absent || member->last_seq > 0 || !rank->has_dump) return SQLITE_OK;
    /* Its entries of this group are gone, but its counter may show that it got that far. */
    int64_t enqueued;
    int rc = td_db_select_int(db, hang_enqueued_sql,
                              TD_TUPLE(td_int(rank->number), td_int(waiter->pg_id)), &enqueued);
    if (rc == SQLITE_OK)
        *is_absent = enqueued < waiter->open_seq || enqueued > member->group->last_seq;
    return rc;
}

static int link_group(td_snapshot *self, td_db *db, td_hang_group *group) {
    int rc = SQLITE_OK;
    int64_t entered_by_all = INT64_MAX;
    for (td_member *member = group->members; rc == SQLITE_OK && member; member = member->next) {
        bool is_absent = false;
        rc = check_absence(db, member, &is_absent);
        if (rc != SQLITE_OK || !is_absent) continue;
        group->absent++;
        if (member->last_seq < entered_by_all) entered_by_all = member->last_seq;
        rc = add_edge(self, &group->node, &member->rank->node, open_entry(group->waiter));
    }
    for (td_member *member = group->members; rc == SQLITE_OK && member; member = member->next) {
        td_hang_rank *rank = member->rank;
        if (member->open_seq > entered_by_all && !is_stalled(rank))
            rc = add_edge(self, &rank->node, &group->node, open_entry(member));
        if (group->size == 1 && !group->by_position && !member->may_have_failed)
            rank->waits_for_unknown = true;
    }
    return rc;
}

/* A host that is as far as any, with a device that is well behind. */
static void blame_stalled(const td_hang_group *group) {
    for (const td_member *member = group->members; member; member = member->next)
        if (member->rank->oldest_open_member == member && member->last_seq == group->last_seq &&
            member->open_seq + MOST_HEALTHY_LAG <= group->finished_seq)
            blame(member->rank, "stalled", open_entry(group->waiter), open_entry(member));
}

/* Calls that differ */

/* The members that made the same call. */
typedef struct faction {
    int64_t size;
    td_hang_entry example;
    size_t op_size; /* its key begins with the operation's name and a space */
} faction;

typedef struct vote {
    faction *faction;
    td_hang_entry entry;
    struct vote *next;
} vote;

static int add_vote(td_db *db, const td_member *member, int64_t seq, td_map *factions,
                    vote **votes) {
    sqlite3_stmt *row = NULL;
    int64_t newest = member->open_seq == seq ? member->open_record : member->last_record;
    int rc = td_db_query(db, hang_call_sql,
                         TD_TUPLE(td_int(member->rank->number), td_txt(member->group->name),
                                  td_int(seq), td_int(newest)),
                         &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    td_text call;
    td_hang_entry entry = {member->rank, member->group, td_column_int(row, 0)};
    rc = td_column_text(row, 1, &call);
    faction *same = rc == SQLITE_OK ? td_map_put(factions, call, sizeof *same) : NULL;
    if (same) *same = (faction){same->size + 1, entry, td_text_take_first(&call, ' ').size + 1};
    td_db_stop(row);
    vote *added = same ? td_arena_alloc(&factions->arena, sizeof *added) : NULL;
    if (!added) return SQLITE_NOMEM;
    *added = (vote){same, entry, *votes};
    *votes = added;
    return SQLITE_OK;
}

static bool have_same_op(const faction *a, const faction *b) {
    return td_text_equal((td_text){td_map_key(a).data, a->op_size},
                         (td_text){td_map_key(b).data, b->op_size});
}

/* The largest faction is right. If two are as large, nothing tells which, and all are named. */
static void blame_minority(const td_map *factions, const vote *votes) {
    const faction *first = NULL, *second = NULL;
    TD_MAP_EACH (const faction, each, factions) {
        if (!first || each->size > first->size) {
            second = first;
            first = each;
        } else if (!second || each->size > second->size) {
            second = each;
        }
    }
    for (const vote *each = votes; second && each; each = each->next) {
        if (each->faction == first && first->size > second->size) continue;
        const faction *other = each->faction == first ? second : first;
        blame(each->entry.rank, have_same_op(each->faction, other) ? "other sizes" : "other op",
              other->example, each->entry);
    }
}

/* Compares the calls of the group's oldest collective that some member has open. */
static int compare_calls(td_db *db, const td_hang_group *group) {
    int64_t seq = INT64_MAX;
    for (const td_member *member = group->members; member; member = member->next)
        if (member->open_seq > 0 && member->open_seq < seq) seq = member->open_seq;
    td_map factions = {0};
    vote *votes = NULL;
    int rc = SQLITE_OK;
    for (const td_member *member = group->members; rc == SQLITE_OK && member; member = member->next)
        if (member->last_seq >= seq) rc = add_vote(db, member, seq, &factions, &votes);
    if (rc == SQLITE_OK) blame_minority(&factions, votes);
    td_map_free(&factions);
    return rc;
}

/* Sends and receives */

static bool has_all_entries(const td_hang_rank *rank) {
    return rank->entries == rank->last_record + 1;
}

static bool is_answered(const td_snapshot *self, const td_channel *channel) {
    const td_channel *other = td_snapshot_other_end(self, channel);
    if (!other) return false;
    if (other->open_count > 0) return true;
    return has_all_entries(channel->rank) && has_all_entries(channel->peer) &&
           other->count > channel->count - channel->open_count;
}

static int link_channel(td_snapshot *self, const td_channel *channel) {
    td_hang_rank *peer = channel->peer;
    if (channel->open_count == 0 || is_stalled(channel->rank) || peer->is_left_out ||
        peer->is_outdated || is_answered(self, channel))
        return SQLITE_OK;
    return add_edge(self, &channel->rank->node, &peer->node,
                    (td_hang_entry){channel->rank, channel->group, channel->open_record});
}

/* The graph */

/* Prefers a collective, which tells more than a send or a receive. */
static td_hang_entry missed_by(const td_hang_rank *rank) {
    const td_wait_edge *best = rank->node.waiters;
    for (const td_wait_edge *edge = best; edge; edge = edge->next)
        if (edge->from->group && (!best->from->group || edge->entry.record < best->entry.record))
            best = edge;
    return best->entry;
}

static td_hang_entry last_entry(td_hang_rank *rank) {
    return (td_hang_entry){rank->entries > 0 ? rank : NULL, NULL, rank->last_record};
}

/* Returns whether any rank is blamed by now. */
static bool blame_idle_ranks(td_snapshot *self) {
    bool has_blamed = false;
    TD_MAP_EACH (td_hang_rank, rank, &self->ranks) {
        bool is_idle = !rank->node.awaited && (!rank->oldest_open.rank || is_stalled(rank));
        if (is_idle && rank->node.waiters)
            blame(rank, rank->has_dump ? "absent" : "no dump", missed_by(rank), last_entry(rank));
        has_blamed |= rank->cause != NULL;
    }
    return has_blamed;
}

static bool has_fewer_absent(const td_hang_group *a, const td_hang_group *b) {
    return a->absent * b->size < b->absent * a->size;
}

/* Names the ranks that a circle's best attended collective lacks, or all of a circle of sends and
 * receives. */
static void blame_circle(const td_wait_node *start) {
    const td_hang_group *fullest = NULL;
    const td_wait_node *node = start;
    do {
        if (node->group && (!fullest || has_fewer_absent(node->group, fullest)))
            fullest = node->group;
        node = node->awaited->to;
    } while (node != start);
    for (const td_member *each = fullest ? fullest->members : NULL; each; each = each->next)
        if (each->last_seq < fullest->waiter->open_seq && each->rank->node.awaited)
            blame(each->rank, "deadlock", open_entry(fullest->waiter),
                  each->rank->node.awaited->entry);
    while (!fullest) {
        const td_wait_edge *edge = node->awaited;
        blame(edge->to->rank, "deadlock", edge->entry, edge->to->awaited->entry);
        node = edge->to;
        if (node == start) break;
    }
}

/* What waits for nothing is either blamed or busy, and explains those that wait for it. Every
 * other path ends in a circle. */
static void blame_deadlocks(td_snapshot *self) {
    TD_MAP_EACH (td_hang_rank, rank, &self->ranks) {
        const td_wait_edge *awaited = rank->node.awaited;
        const td_member *oldest = rank->oldest_open_member;
        bool is_busy = awaited && oldest && oldest->open_record < awaited->entry.record;
        if (!awaited || is_busy || rank->cause) explain(&rank->node);
    }
    TD_MAP_EACH (td_hang_rank, rank, &self->ranks) {
        if (rank->node.is_explained) continue;
        td_wait_node *node = &rank->node;
        for (; !node->is_visited; node = node->awaited->to)
            node->is_visited = true;
        blame_circle(node);
        explain(node);
    }
}

int td_hangs_blame(td_snapshot *self, td_db *db) {
    int rc = SQLITE_OK;
    TD_MAP_EACH (td_hang_group, group, &self->groups)
        summarize(group);
    TD_MAP_EACH (td_hang_group, group, &self->groups) {
        if (rc != SQLITE_OK || !group->waiter) continue;
        rc = compare_calls(db, group);
        if (rc == SQLITE_OK) rc = link_group(self, db, group);
        blame_stalled(group);
    }
    TD_MAP_EACH (const td_channel, channel, &self->channels)
        if (rc == SQLITE_OK) rc = link_channel(self, channel);
    if (rc != SQLITE_OK) return rc;

    /* A rank that waits for unknown others is taken to wait for those who are blamed, if any are.
     */
    if (!blame_idle_ranks(self))
        TD_MAP_EACH (td_hang_rank, rank, &self->ranks)
            if (rank->waits_for_unknown && rank->node.waiters)
                blame(rank, "deadlock", missed_by(rank), rank->oldest_open);
    blame_deadlocks(self);
    return SQLITE_OK;
}
