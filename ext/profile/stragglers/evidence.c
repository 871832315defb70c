#include "ext/profile/stragglers/evidence.h"

#include "ext/profile/activity.h"
#include "ext/profile/stragglers/queries.sql.h"

#include <stdarg.h>

enum {
    MOST_LOOKUPS = 8, /* each reads all totals, so only the costliest stragglers get one */
    MOST_PEERS = 16,  /* that a late rank's events are compared with */
};

/* An event is named only if it ran longer by this share of the rank's excess. */
static const double least_kernel_share = 0.25, least_host_share = 0.5;

typedef struct writer {
    td_db *db;
    td_stragglers *found;
    td_straggler *straggler;
    td_buffer text;
    bool may_look_up;
} writer;

/* The type of event that best explains a late rank. */
typedef struct explanation {
    td_buffer name;
    int merit; /* 0 while there is none */
    double longer, total;
} explanation;

static double in_ms(double ns) {
    return ns / 1e6;
}

static void say(writer *self, const char *format, ...) TD_PRINTF(2, 3);
static void say(writer *self, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *words = sqlite3_vmprintf(format, arguments);
    va_end(arguments);
    if (words) td_buffer_add_string(&self->text, words);
    self->text.failed = self->text.failed || !words;
    sqlite3_free(words);
}

static void add_to_array(td_buffer *json, int64_t value) {
    if (json->size > 1) td_buffer_add_char(json, ',');
    td_buffer_add_int(json, value);
}

/* The ranks of its stage that were not late themselves; without any, those of the whole job. */
static void list_peers(const td_job_model *job, int rank, td_buffer *json) {
    int stage = job->ranks[rank].stage;
    bool is_alone = job->stages[stage].ranks == 1;
    td_buffer_add_char(json, '[');
    for (int i = 0, count = 0; i < job->rank_count && count < MOST_PEERS; i++) {
        const td_job_rank *other = &job->ranks[i];
        if (i == rank || other->pattern == TD_SLOW_WORKER || !(is_alone || other->stage == stage))
            continue;
        add_to_array(json, other->number);
        count++;
    }
    td_buffer_add_char(json, ']');
}

static void list_late_steps(const td_job_model *job, int rank, td_buffer *json) {
    td_buffer_add_char(json, '[');
    for (size_t i = 0; i < job->rank_step_count; i++) {
        const td_rank_step *each = &job->rank_steps[i];
        if (each->rank != rank || !each->is_late) continue;
        add_to_array(json, each->step);
        if (each->longest_idle > 0) add_to_array(json, each->longest_idle_step);
    }
    td_buffer_add_char(json, ']');
}

/* A known activity says more than the name of a call, and a wait for the device least of them: the
 * host may have waited there for a device that was busy. */
enum { NO_MERIT, PLAIN_EVENT, SYNCHRONISATION, KNOWN_ACTIVITY };

static int merit_of(const writer *self, td_text name, td_text kind, double longer) {
    const td_straggler *straggler = self->straggler;
    bool has_device = self->found->job.has_device, is_host = td_straggler_is_host(straggler);
    bool is_on_device = td_text_is(kind, "kernel") || td_text_is(kind, "copy");
    bool computes = has_device ? is_on_device : td_text_starts_with(name, "aten::");
    double excess = is_host ? straggler->excess.idle : straggler->excess.compute;
    /* Without a device, a data loader's own operators look like any other compute. */
    td_activity activity = is_host || !has_device ? td_activity_of(name.data) : TD_OTHER_ACTIVITY;
    if (activity != TD_OTHER_ACTIVITY && longer >= least_host_share * excess)
        return activity == TD_SYNCHRONISATION ? SYNCHRONISATION : KNOWN_ACTIVITY;
    if (computes == is_host) return NO_MERIT;
    return longer >= (is_host ? least_host_share : least_kernel_share) * excess ? PLAIN_EVENT
                                                                                : NO_MERIT;
}

/* Host calls nest, and the innermost says most. Of kernels it is the one that lost most time. */
static int consider(const writer *self, sqlite3_stmt *row, explanation *best) {
    enum { NAME, KIND, LONGER, TOTAL };
    td_text name, kind;
    int rc = td_column_text(row, NAME, &name);
    if (rc == SQLITE_OK) rc = td_column_text(row, KIND, &kind);
    if (rc != SQLITE_OK) return rc;
    double longer = sqlite3_column_double(row, LONGER), total = sqlite3_column_double(row, TOTAL);
    int merit = merit_of(self, name, kind, longer);
    bool is_better =
        td_straggler_is_host(self->straggler) ? total < best->total : longer > best->longer;
    if (merit == NO_MERIT || merit < best->merit || (merit == best->merit && !is_better))
        return SQLITE_OK;
    *best = (explanation){best->name, merit, longer, total};
    best->name.size = 0;
    td_buffer_add_string(&best->name, merit == PLAIN_EVENT
                                          ? name.data
                                          : td_activity_name(td_activity_of(name.data)));
    return td_buffer_status(&best->name);
}

static int find_explanation(const writer *self, explanation *best) {
    const td_job_model *job = &self->found->job;
    int rank = self->straggler->rank;
    td_buffer peers = {0}, steps = {0};
    list_peers(job, rank, &peers);
    list_late_steps(job, rank, &steps);
    sqlite3_stmt *row = NULL;
    int rc = SQLITE_NOMEM;
    if (!peers.failed && !steps.failed)
        rc = td_db_query(self->db, list_longer_events_sql,
                         TD_TUPLE(td_int(job->ranks[rank].number), td_txt(td_buffer_text(&peers)),
                                  td_txt(td_buffer_text(&steps))),
                         &row);
    while (rc == SQLITE_ROW) {
        rc = consider(self, row, best);
        if (rc == SQLITE_OK) rc = td_db_next(self->db, row);
    }
    if (row) td_db_stop(row);
    td_buffer_free(&peers);
    td_buffer_free(&steps);
    return td_done(rc);
}

static int set_activity(writer *self, td_text activity) {
    self->straggler->activity = td_arena_copy(&self->found->texts, activity);
    return self->straggler->activity ? SQLITE_OK : SQLITE_NOMEM;
}

static int explain_late_rank(writer *self) {
    const td_straggler *late = self->straggler;
    bool has_device = self->found->job.has_device, is_host = td_straggler_is_host(late);
    double excess = is_host ? late->excess.idle : late->excess.compute;
    double usual = is_host ? late->usual.idle : late->usual.compute;
    if (is_host)
        say(self, has_device ? "its device stood idle for" : "it ran no operator for");
    else
        say(self, has_device ? "its kernels ran for" : "its operators ran for");
    say(self, " %.3f ms in %d of %d steps, where %.3f ms is usual", in_ms(usual + excess),
        late->late_steps, late->steps, in_ms(usual));
    if (!self->may_look_up) return SQLITE_OK;

    explanation best = {0};
    int rc = find_explanation(self, &best);
    if (rc == SQLITE_OK && best.merit != NO_MERIT)
        rc = set_activity(self, td_buffer_text(&best.name));
    if (late->activity)
        say(self, "; %s took %.3f ms longer than on its peers", late->activity, in_ms(best.longer));
    else if (is_host)
        say(self,
            "; no recorded call explains that, as with garbage collection or a stalled process");
    td_buffer_free(&best.name);
    return rc;
}

static int name_slowest_link(writer *self) {
    sqlite3_stmt *row = NULL;
    td_text words;
    td_field rank = td_int(self->found->job.ranks[self->straggler->rank].number);
    int rc = td_db_query(self->db, find_slowest_link_sql, TD_TUPLE(rank), &row);
    if (rc != SQLITE_ROW) return td_done(rc);
    rc = td_column_text(row, 0, &words);
    if (rc == SQLITE_OK) td_buffer_add(&self->text, words);
    td_db_stop(row);
    return rc;
}

static int explain_link(writer *self) {
    const td_job_model *job = &self->found->job;
    const td_link *link = self->straggler->link;
    const int *ends = link->ends.ranks;
    if (link->ends.group == TD_NONE) {
        say(self, "its transfers took %.3f ms, where %.3f ms is usual", in_ms(link->time),
            in_ms(link->usual_time));
        return self->may_look_up ? name_slowest_link(self) : SQLITE_OK;
    }
    td_text group = self->may_look_up ? td_job_group_name(job, link->ends.group) : TD_NO_TEXT;
    if (ends[0] != TD_NONE)
        say(self, "%d transfers between ranks %lld and %lld", link->transfers,
            (long long)job->ranks[ends[0]].number, (long long)job->ranks[ends[1]].number);
    else if (group.data)
        say(self, "%d collectives of group %.*s", link->transfers, TD_QUOTE(group));
    else
        say(self, "%d collectives of one group", link->transfers);
    say(self, " took %.3f ms after all had come, where the like take %.3f ms elsewhere",
        in_ms(link->time), in_ms(link->usual_time));
    if (self->straggler->links > 1) say(self, "; %d of its links are slow", self->straggler->links);
    return group.data ? set_activity(self, group) : SQLITE_OK;
}

static int explain(writer *self) {
    const td_job_model *job = &self->found->job;
    const td_straggler *straggler = self->straggler;
    if (straggler->pattern == TD_SLOW_LINK) return explain_link(self);
    if (straggler->pattern == TD_HEAVY_STAGE) {
        int stage = job->ranks[straggler->rank].stage;
        say(self, "stage %d computes for %.3f ms in a step, %.2f times the usual %.3f ms", stage,
            in_ms(job->stages[stage].compute),
            job->stages[stage].compute / job->usual_stage_compute, in_ms(job->usual_stage_compute));
    } else if (straggler->pattern == TD_UNEVEN_WORK) {
        say(self,
            "the compute of peers differs by %.0f%% in a typical step, and the slowest changes",
            100 * job->compute_spread);
    } else {
        return explain_late_rank(self);
    }
    return SQLITE_OK;
}

int td_explain_stragglers(td_db *db, td_stragglers *found) {
    writer self = {.db = db, .found = found};
    int rc = SQLITE_OK, lookups = 0;
    for (size_t i = 0; rc == SQLITE_OK && i < found->count; i++) {
        self.straggler = &found->items[i];
        self.may_look_up = self.straggler->pattern != TD_HEAVY_STAGE && lookups++ < MOST_LOOKUPS;
        self.text.size = 0;
        rc = explain(&self);
        if (rc == SQLITE_OK) rc = td_buffer_status(&self.text);
        if (rc != SQLITE_OK) break;
        self.straggler->evidence = td_arena_copy(&found->texts, td_buffer_text(&self.text));
        if (!self.straggler->evidence) rc = SQLITE_NOMEM;
    }
    td_buffer_free(&self.text);
    return rc;
}
