#include "loaders/formats/curves/curve.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/records/resume.h"

#include <stdlib.h>

enum {
    MOST_TRACKS = 200000,
    /* Thousands of ranks print their settings and NCCL's before the first step. */
    PROBE_BYTES = 16 << 20,
};

typedef enum track_kind { RANK_TRACK, PROCESS_TRACK, SERIES_TRACK } track_kind;

typedef struct track_key {
    int64_t kind, rank, id;
} track_key;

/* What is known of a rank, of a process that prints, or of a series. It holds integers only. */
typedef struct track {
    int64_t launch;                /* the one that the next three are from; 0 if it is new */
    int64_t first_step, last_step; /* TD_NO_INT while a rank's launch has none */
    int64_t row;                   /* a series' number, or for a rank 1; 0 until it is emitted */
    int64_t meaning;
} track;

static track_key key_of(const td_curve *curve, track_kind kind, int64_t id) {
    return (track_key){kind, curve->rank, id};
}

static int find_track(td_curve *curve, track_key key, track **found) {
    *found = td_map_put(&curve->tracks, TD_KEY(key), sizeof **found);
    if (!*found) return SQLITE_NOMEM;
    if (curve->tracks.count <= MOST_TRACKS) return SQLITE_OK;
    return td_fail(curve->err, TD_DAMAGED, "it has more than %d series", MOST_TRACKS);
}

static void begin_launch(track *entry, int64_t launch) {
    *entry = (track){launch, TD_NO_INT, TD_NO_INT, .meaning = entry->meaning};
}

static int find_rank(td_curve *curve, track **rank) {
    int rc = find_track(curve, key_of(curve, RANK_TRACK, 0), rank);
    if (rc == SQLITE_OK && (*rank)->launch == 0) begin_launch(*rank, 1);
    return rc;
}

static int64_t series_id(td_text name) {
    return (int64_t)(td_hash(name) >> 1);
}

bool td_curve_has(const td_curve *curve, const char *name) {
    track_key key = key_of(curve, SERIES_TRACK, series_id(td_text_of(name)));
    return td_map_find(&curve->tracks, TD_KEY(key)) != NULL;
}

/* Puts the part of the path before a name, if there is one. It is valid until the next call. */
static int qualify(td_curve *curve, td_text *name) {
    td_text part = curve->sub_folder;
    if (!part.data && !td_text_starts_with(*name, "train")) part = curve->evaluation;
    if (!part.data || name->size == 0) return SQLITE_OK;
    curve->name.size = 0;
    td_buffer_add(&curve->name, part);
    td_buffer_add_char(&curve->name, '|');
    td_buffer_add(&curve->name, *name);
    *name = td_buffer_text(&curve->name);
    return td_buffer_status(&curve->name);
}

/* Launches */

static int64_t shifted(const td_curve *curve, int64_t step) {
    return step == TD_NO_INT ? step : step + curve->task->job->step_offset;
}

static int emit_launch(td_curve *curve, track *rank, int64_t voids_from) {
    td_text path = td_path_unpacked(td_text_of(curve->path));
    td_buffer started = {0};
    td_buffer order = {0};
    td_path_write_sortable(curve->started, &started);
    td_path_write_sortable(path, &order);
    td_tuple launch = TD_TUPLE(td_int(rank->launch),
                               td_txt(curve->started.data ? td_buffer_text(&started) : TD_NO_TEXT),
                               td_txt(td_buffer_text(&order)), td_txt(td_path_folder(path)),
                               td_int(shifted(curve, voids_from)));
    int rc = started.failed || order.failed
                 ? SQLITE_NOMEM
                 : td_task_add_fact(curve->task, TD_TABLE_CURVE_LAUNCHES, curve->rank,
                                    shifted(curve, curve->step), launch);
    td_buffer_free(&started);
    td_buffer_free(&order);
    rank->row = 1;
    return rc;
}

int td_curve_note_start(td_curve *curve, int64_t voids_from) {
    track *rank;
    if (!curve->task) return SQLITE_OK;
    int rc = find_rank(curve, &rank);
    if (rc != SQLITE_OK) return rc;
    if (rank->row || rank->last_step != TD_NO_INT) begin_launch(rank, rank->launch + 1);
    bool is_chosen = td_ranges_contain(curve->task->job->ranks, curve->rank);
    return voids_from != TD_NO_INT && is_chosen ? emit_launch(curve, rank, voids_from) : SQLITE_OK;
}

/* The first track to go back begins the launch, and the others follow it there. A process that has
 * never printed is either an echo of the others, or belongs to a launch of another size. */
static int note_step(td_curve *curve, track_kind kind, int64_t id) {
    track *rank;
    track *own;
    int rc = find_rank(curve, &rank);
    if (rc == SQLITE_OK) rc = find_track(curve, key_of(curve, kind, id), &own);
    if (rc != SQLITE_OK) return rc;

    bool has_gone_back = own->launch == rank->launch && curve->step < own->last_step;
    bool is_stranger = kind == PROCESS_TRACK && own->launch == 0 && curve->step < rank->last_step &&
                       curve->step != rank->first_step;
    if (has_gone_back || is_stranger) begin_launch(rank, rank->launch + 1);
    if (own->launch == 0) own->meaning = TD_MEANINGS;
    if (own->launch != rank->launch) begin_launch(own, rank->launch);
    if (rank->first_step == TD_NO_INT) rank->first_step = curve->step;
    own->last_step = rank->last_step = curve->step;
    return SQLITE_OK;
}

int td_curve_note_process(td_curve *curve, int64_t process) {
    curve->progress.last_step = curve->step;
    return note_step(curve, PROCESS_TRACK, process);
}

int td_curve_note_series(td_curve *curve, td_text name) {
    int rc = qualify(curve, &name);
    return rc == SQLITE_OK ? note_step(curve, SERIES_TRACK, series_id(name)) : rc;
}

/* Series and values */

/* Hugging Face closes a run with means over all of it, under names that others use for a step's. */
static td_meaning judge_name(const td_curve *curve, td_text name) {
    bool is_summary = td_text_ends_with(name, "train_samples_per_second") ||
                      td_text_ends_with(name, "train/train_loss") ||
                      (td_text_is(name, "train_loss") && td_curve_has(curve, "loss"));
    return is_summary ? TD_MEANS_NOTHING : td_meaning_of(name);
}

static bool is_good_name(td_text name) {
    return name.size > 0 && name.size <= TD_LONGEST_SERIES_NAME &&
           td_text_utf8_prefix(name) == name.size && !memchr(name.data, '\0', name.size);
}

static int emit_series(td_curve *curve, track *rank, track *series, td_text name) {
    td_meaning meaning = (td_meaning)series->meaning;
    int rc = rank->row ? SQLITE_OK : emit_launch(curve, rank, TD_NO_INT);
    if (rc != SQLITE_OK) return rc;
    series->row = ++curve->progress.series;
    return td_task_add_fact(
        curve->task, TD_TABLE_CURVE_SERIES, curve->rank, shifted(curve, curve->step),
        TD_TUPLE(td_int(series->row), td_int(rank->launch), td_txt(name),
                 td_str(td_meaning_quantity(meaning)), td_str(td_meaning_name(meaning))));
}

/* A name that the reader gives a meaning is a series apart from that name without one. */
static int find_series(td_curve *curve, const td_curve_value *value, track **series) {
    int64_t id = series_id(value->name) ^ (value->has_meaning ? 1 + (int64_t)value->meaning : 0);
    track *rank;
    int rc = find_rank(curve, &rank);
    if (rc == SQLITE_OK) rc = find_track(curve, key_of(curve, SERIES_TRACK, id), series);
    if (rc != SQLITE_OK) return rc;

    track *own = *series;
    if (own->launch == 0 || own->meaning == TD_MEANINGS)
        own->meaning = value->has_meaning ? value->meaning : judge_name(curve, value->name);
    if (own->launch != rank->launch) begin_launch(own, rank->launch);
    if (own->row) return SQLITE_OK;
    if (is_good_name(value->name)) return emit_series(curve, rank, own, value->name);
    return td_task_warn(curve->task, TD_WARN_SKIPPED, TD_NO_OFFSET,
                        "a value of step %lld is left out: its name is empty, is not UTF-8, or has "
                        "more than %d bytes",
                        (long long)curve->step, TD_LONGEST_SERIES_NAME);
}

static int add_point(td_curve *curve, const td_curve_value *value, td_meaning *meaning) {
    track *series;
    int rc = find_series(curve, value, &series);
    if (rc != SQLITE_OK || !series->row) return rc;
    *meaning = (td_meaning)series->meaning;
    bool is_nan = isnan(value->value);
    curve->progress.values++;
    return td_task_add_fact(curve->task, TD_TABLE_CURVE_POINTS, curve->rank,
                            shifted(curve, curve->step),
                            TD_TUPLE(td_int(curve->progress.values), td_int(series->row),
                                     is_nan ? td_int(TD_NO_INT) : td_real(value->value),
                                     td_int(is_nan), td_int(value->samples)));
}

static bool is_chosen(const td_curve *curve, td_text name) {
    return td_job_keeps(curve->task->job, curve->rank, shifted(curve, curve->step)) &&
           td_options_select(curve->task->options, name);
}

int td_curve_add(td_curve *curve, td_curve_value value) {
    if (!curve->task) return TD_CURVE_FOUND;
    int rc = qualify(curve, &value.name);
    if (rc != SQLITE_OK) return rc;
    if (!is_chosen(curve, value.name)) {
        td_task_leave_out(curve->task);
        return SQLITE_OK;
    }
    td_meaning meaning = TD_MEANS_NOTHING;
    rc = add_point(curve, &value, &meaning);
    if (rc != SQLITE_OK || meaning != TD_MEANS_STEP_TIME_MS) return rc;

    /* A value stays as it was written, and the quantity step_time is in seconds. */
    td_curve_value seconds = td_curve_value_of(td_text_of("step_time"), value.value / 1000);
    return add_point(curve, &seconds, &meaning);
}

/* Going on with a file that has grown. The state is a list of integers: the progress, and then the
 * key and contents of each track. */

static void write_integers(td_buffer *state, td_text object) {
    for (size_t at = 0; at < object.size; at += sizeof(int64_t)) {
        int64_t integer;
        memcpy(&integer, object.data + at, sizeof integer);
        td_buffer_add_int(state, integer);
        td_buffer_add_char(state, ' ');
    }
}

static bool read_integers(const char **state, void *object, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(int64_t)) {
        char *end;
        int64_t integer = strtoll(*state, &end, 10);
        if (end == *state) return false;
        memcpy((char *)object + at, &integer, sizeof integer);
        *state = end;
    }
    return true;
}

static int save_state(td_curve *curve) {
    td_buffer state = {0};
    write_integers(&state, TD_KEY(curve->progress));
    for (const track *each = td_map_first(&curve->tracks); each; each = td_map_next(each)) {
        write_integers(&state, td_map_key(each));
        write_integers(&state, TD_KEY(*each));
    }
    int rc = state.failed
                 ? SQLITE_NOMEM
                 : td_resume_save(curve->task, curve->resume_from,
                                  shifted(curve, curve->reread_step), td_buffer_text(&state));
    td_buffer_free(&state);
    return rc;
}

static int restore_state(td_curve *curve, const char *state) {
    track_key key;
    track saved;
    read_integers(&state, &curve->progress, sizeof curve->progress);
    while (read_integers(&state, &key, sizeof key) && read_integers(&state, &saved, sizeof saved)) {
        track *restored;
        int rc = find_track(curve, key, &restored);
        if (rc != SQLITE_OK) return rc;
        *restored = saved;
        if (saved.meaning < 0 || saved.meaning > TD_MEANINGS) restored->meaning = TD_MEANS_NOTHING;
    }
    return SQLITE_OK;
}

int td_curve_skip_loaded(td_curve *curve, td_input *input) {
    curve->can_resume = td_resume_is_possible(input);
    return curve->task ? td_resume_skip(curve->task->job, input, curve->err) : SQLITE_OK;
}

bool td_curve_is_followed(const td_curve *curve) {
    return curve->task && curve->task->options->follow;
}

/* A whole file */

static void close_curve(td_curve *curve) {
    td_map_free(&curve->tracks);
    td_buffer_free(&curve->name);
    td_arena_free(&curve->arena);
}

int td_curve_load(td_task *task, int64_t rank, td_curve_reader *read) {
    const char *state = task->job->resume_state;
    td_curve curve = {.path = td_job_path(task->job),
                      .task = task,
                      .meter = task->meter,
                      .err = task->err,
                      .rank = rank,
                      .resume_from = TD_NO_OFFSET,
                      .reread_step = TD_NO_INT};
    int rc = state ? restore_state(&curve, state) : SQLITE_OK;
    if (rc == SQLITE_OK) rc = read(&curve);
    if (rc == TD_CUT) rc = td_task_note(task, TD_MAIN_FILE, TD_WARN_CUT);
    bool can_resume = curve.can_resume && curve.resume_from != TD_NO_OFFSET;
    if (rc == SQLITE_OK && can_resume && (state || task->records > 0)) rc = save_state(&curve);
    close_curve(&curve);
    return rc;
}

int td_curve_probe(const char *path, bool is_unasked, td_curve_reader *read) {
    td_error ignored;
    td_curve curve = {.path = path, .err = &ignored, .is_unasked = is_unasked};
    int rc = read(&curve);
    close_curve(&curve);
    return rc;
}

bool td_curve_gives_up(const td_curve *curve, int64_t offset) {
    return curve->is_unasked && offset > PROBE_BYTES;
}
