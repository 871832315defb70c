#include "ext/hangs/snapshot.h"

#include "ext/hangs/queries.sql.h"
#include "loaders/base/number.h"

/* The columns of hang_entries_sql. */
enum { RANK, RECORD, GROUP, PG_ID, SEQ, P2P_SEQ, OP, PEER, IS_FINISHED, IS_GLOO };

typedef struct entry {
    td_hang_entry at;
    int64_t seq, p2p_seq;
    bool is_finished;
} entry;

static td_hang_rank *put_rank(td_snapshot *self, int64_t number) {
    td_hang_rank *rank = td_map_put(&self->ranks, TD_KEY(number), sizeof *rank);
    if (!rank) return NULL;
    rank->number = number;
    rank->node.rank = rank;
    return rank;
}

static td_hang_group *put_group(td_snapshot *self, td_text name) {
    td_hang_group *group = td_map_put(&self->groups, name, sizeof *group);
    if (!group) return NULL;
    group->name = td_map_key(group);
    group->node.group = group;
    return group;
}

static td_member *put_member(td_snapshot *self, td_hang_group *group, td_hang_rank *rank) {
    const void *key[] = {group, rank};
    td_member *member = td_map_put(&self->members, TD_KEY(key), sizeof *member);
    if (!member || member->rank) return member;
    *member = (td_member){.rank = rank, .group = group, .next = group->members};
    group->members = member;
    group->size++;
    return member;
}

static int read_ranks(td_snapshot *self, td_db *db) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, hang_ranks_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        td_hang_rank *rank = put_rank(self, td_column_int(row, 0));
        if (!rank) return SQLITE_NOMEM;
        rank->has_dump = true;
    }
    return td_done(rc);
}

/* `list` reads "[0, 4, 8]". A rank takes two characters or more. */
static int add_members(td_snapshot *self, td_hang_group *group, td_text list) {
    td_text_cut_prefix(&list, "[");
    td_text_cut_suffix(&list, "]");
    if (list.size == 0) return SQLITE_OK;
    group->by_position = td_arena_alloc(&self->groups.arena, (list.size / 2 + 1) * sizeof(void *));
    if (!group->by_position) return SQLITE_NOMEM;
    group->positions = 0;
    int64_t number;
    while (list.data && td_parse_digits(td_text_trim(td_text_take_first(&list, ',')), &number)) {
        td_hang_rank *rank = put_rank(self, number);
        if (!rank || !put_member(self, group, rank)) return SQLITE_NOMEM;
        group->by_position[group->positions++] = rank;
    }
    return SQLITE_OK;
}

static int read_groups(td_snapshot *self, td_db *db) {
    sqlite3_stmt *row = NULL;
    int rc = td_db_query(db, hang_groups_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        td_text texts[3];
        for (int i = 0; i < (int)TD_COUNT(texts); i++)
            if (td_column_text(row, i, &texts[i]) != SQLITE_OK) return SQLITE_NOMEM;
        td_hang_group *group = put_group(self, texts[0]);
        if (!group || !td_arena_keep(&self->groups.arena, &texts[1])) return SQLITE_NOMEM;
        group->description = texts[1];
        rc = add_members(self, group, texts[2]);
        if (rc != SQLITE_OK) return rc;
    }
    return td_done(rc);
}

/* The default group has every rank. Ranks count from 0, so one below a known rank exists too; a
 * long gap, though, means that only some of the dumps were collected. */
static int complete_default_group(td_snapshot *self) {
    td_hang_group *world = td_map_find(&self->groups, td_text_of("0"));
    if (!world || world->by_position) return SQLITE_OK;
    int64_t highest = 0;
    TD_MAP_EACH (td_hang_rank, rank, &self->ranks)
        if (rank->number > highest) highest = rank->number;
    if (highest < 2 * (int64_t)self->ranks.count)
        for (int64_t number = 0; number < highest; number++)
            if (!put_rank(self, number)) return SQLITE_NOMEM;
    TD_MAP_EACH (td_hang_rank, rank, &self->ranks)
        if (!put_member(self, world, rank)) return SQLITE_NOMEM;
    return SQLITE_OK;
}

/* Some members can finish a collective with a root before the others have entered it. */
static bool needs_every_member(td_text op) {
    static const char *const rooted[] = {"broadcast", "reduce",      "gather",         "scatter",
                                         "coalesced", "_reduce_oop", "_broadcast_oop", NULL};
    return !td_text_is_among(op, rooted);
}

static int add_collective(td_snapshot *self, const entry *each, td_text op, sqlite3_stmt *row) {
    td_hang_rank *rank = each->at.rank;
    td_member *member = put_member(self, each->at.group, rank);
    if (!member) return SQLITE_NOMEM;
    bool may_have_failed =
        each->is_finished && rank->entries == 1 && td_column_int(row, IS_GLOO) > 0;
    if (each->seq > member->last_seq) {
        member->last_seq = each->seq;
        member->last_record = each->at.record;
        member->pg_id = td_column_int(row, PG_ID);
        member->may_have_failed = may_have_failed;
    }
    member->has_finished_any |= each->is_finished;
    if (!each->is_finished) {
        if (each->seq != member->open_seq) member->open_record = each->at.record;
        member->open_seq = each->seq;
        rank->oldest_open = each->at;
        rank->oldest_open_member = member;
    } else if (!may_have_failed && each->seq > member->finished_seq && needs_every_member(op)) {
        member->finished_seq = each->seq;
    }
    return SQLITE_OK;
}

typedef struct channel_key {
    const void *group, *rank, *peer;
    uintptr_t is_send;
} channel_key;

static int add_transfer(td_snapshot *self, const entry *each, td_text op, int64_t position) {
    td_hang_group *group = each->at.group;
    td_hang_rank *rank = each->at.rank;
    if (position < 0 || position >= group->positions) return SQLITE_OK;
    channel_key key = {group, rank, group->by_position[position], td_text_is(op, "send")};
    td_channel *channel = td_map_put(&self->channels, TD_KEY(key), sizeof *channel);
    if (!channel) return SQLITE_NOMEM;
    if (channel->count++ == 0)
        *channel = (td_channel){rank, group->by_position[position], group, key.is_send, .count = 1};
    if (each->is_finished) return SQLITE_OK;
    channel->open_count++;
    channel->open_record = each->at.record;
    rank->oldest_open = each->at;
    rank->oldest_open_member = NULL;
    return SQLITE_OK;
}

const td_channel *td_snapshot_other_end(const td_snapshot *self, const td_channel *channel) {
    channel_key key = {channel->group, channel->peer, channel->rank, !channel->is_send};
    return td_map_find(&self->channels, TD_KEY(key));
}

/* Operations that are launched together share their numbers, and only the last entry of such a
 * batch is ever marked as finished. */
static bool is_same_batch(const entry *a, const entry *b) {
    return a->at.rank == b->at.rank && a->at.group == b->at.group && a->seq == b->seq &&
           a->p2p_seq == b->p2p_seq;
}

/* `newer` is the entry before in the query, and becomes this one. */
static int add_entry(td_snapshot *self, sqlite3_stmt *row, entry *newer) {
    td_text name, op;
    if (td_column_text(row, GROUP, &name) != SQLITE_OK || td_column_text(row, OP, &op) != SQLITE_OK)
        return SQLITE_NOMEM;
    entry each = {{put_rank(self, td_column_int(row, RANK)), put_group(self, name),
                   td_column_int(row, RECORD)},
                  td_column_int(row, SEQ),
                  td_column_int(row, P2P_SEQ),
                  td_column_int(row, IS_FINISHED) > 0};
    if (!each.at.rank || !each.at.group) return SQLITE_NOMEM;
    if (each.at.rank->entries++ == 0) each.at.rank->last_record = each.at.record;
    if (is_same_batch(&each, newer)) each.is_finished |= newer->is_finished;
    *newer = each;
    /* This entry only ends a batch. The ones before it tell whether that was a collective. */
    if (td_text_is(op, "coalesced")) return SQLITE_OK;
    if (td_text_is(op, "send") || td_text_is(op, "recv"))
        return add_transfer(self, &each, op, td_column_int(row, PEER));
    return add_collective(self, &each, op, row);
}

static int read_entries(td_snapshot *self, td_db *db) {
    sqlite3_stmt *row = NULL;
    entry newer = {0};
    int rc = td_db_query(db, hang_entries_sql, TD_EMPTY_TUPLE, &row);
    for (; rc == SQLITE_ROW; rc = td_db_next(db, row)) {
        rc = add_entry(self, row, &newer);
        if (rc != SQLITE_OK) return rc;
    }
    return td_done(rc);
}

int td_snapshot_read(td_snapshot *self, td_db *db) {
    int rc = read_ranks(self, db);
    if (rc != SQLITE_OK || self->ranks.count == 0) return rc;
    rc = read_groups(self, db);
    if (rc == SQLITE_OK) rc = read_entries(self, db);
    if (rc == SQLITE_OK) rc = complete_default_group(self);
    int64_t filtered = 0;
    if (rc == SQLITE_OK) rc = td_db_select_int(db, hang_filtered_sql, TD_EMPTY_TUPLE, &filtered);
    TD_MAP_EACH (td_hang_rank, rank, &self->ranks)
        rank->is_left_out = filtered > 0 && !rank->has_dump;
    return rc;
}

void td_snapshot_free(td_snapshot *self) {
    td_map_free(&self->ranks);
    td_map_free(&self->groups);
    td_map_free(&self->members);
    td_map_free(&self->channels);
}
