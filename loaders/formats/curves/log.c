/* A trainer's text log. Most of its lines are of no interest, and are never looked at one by one.
 * A line of more than 1 MB is no trainer's. */
#include "loaders/formats/curves/marks.h"
#include "loaders/formats/curves/readers.h"
#include "loaders/formats/curves/stepless.h"

enum {
    LONGEST_LINE = TD_LONGEST_TEXT,
    MOST_IN_LINE =
        64, /* of those that processes printed at once; each costs a search of the rest */
};

typedef struct log_file {
    td_curve *curve;
    td_input input;
    td_marks marks, marks_with_bars;
    td_stepless waiting;
    td_buffer clean, name;
    bool has_unfinished_line; /* some of the values are from a last line that has no end */
} log_file;

static int add_field(log_file *file, const td_dialect *dialect, td_text name, double number) {
    td_curve_value value = td_curve_value_of(name, number);
    if (dialect->prefix) {
        file->name.size = 0;
        td_buffer_add_string(&file->name, dialect->prefix);
        td_buffer_add(&file->name, name);
        if (file->name.failed) return SQLITE_NOMEM;
        value.name = td_buffer_text(&file->name);
    }
    bool is_time = dialect->milliseconds && td_text_is(name, dialect->milliseconds);
    bool is_no_loss =
        dialect->prints_zero_for_no_loss && number == 0 && td_text_ends_with(name, "loss");
    value.has_meaning = is_time || is_no_loss;
    value.meaning = is_time ? TD_MEANS_STEP_TIME_MS : TD_MEANS_NOTHING;
    return td_curve_add(file->curve, value);
}

static int begin_training_line(td_curve *curve, const td_log_line *line) {
    if (!curve->started.data) {
        curve->started = td_log_time(line);
        if (!td_arena_keep(&curve->arena, &curve->started)) return SQLITE_NOMEM;
    }
    return td_curve_note_process(curve, td_log_process(line));
}

static int add_fields(log_file *file, td_log_line line) {
    td_curve *curve = file->curve;
    td_text name;
    double number;
    if (!td_log_next_field(&line, &name, &number)) return SQLITE_OK;
    curve->step = line.step == TD_NO_INT ? curve->progress.last_step : line.step;
    int rc = line.dialect->kind == TD_TRAINING_LINE ? begin_training_line(curve, &line) : SQLITE_OK;
    for (bool has_field = true; rc == SQLITE_OK && has_field;) {
        rc = add_field(file, line.dialect, name, number);
        has_field = td_log_next_field(&line, &name, &number);
    }
    return rc;
}

static int read_match(log_file *file, const td_log_line *line, td_range place) {
    switch (line->dialect->kind) {
    case TD_START_LINE:
        return td_curve_note_start(file->curve, TD_NO_INT);
    case TD_STEPLESS_LINE:
        return td_stepless_add(&file->waiting, file->curve, *line, place);
    case TD_PROGRESS_BAR:
        return td_stepless_see_bar(&file->waiting, file->curve, line, place.first);
    default:
        return add_fields(file, *line);
    }
}

/* A line without an end may be cut short. That is normal for a progress bar. */
static int read_line(log_file *file, td_text written, bool has_end) {
    td_range place = {td_input_offset(&file->input, written.data),
                      td_input_offset(&file->input, td_text_end(written))};
    td_text text = td_log_clean(written, &file->clean);
    td_log_line line;
    int rc = td_buffer_status(&file->clean);
    for (int i = 0; rc == SQLITE_OK && i < MOST_IN_LINE && td_log_match(text, &line); i++) {
        if (!has_end && line.dialect->kind != TD_PROGRESS_BAR) {
            if (td_curve_is_followed(file->curve)) break;
            file->has_unfinished_line = true;
            line.file_end = td_text_end(text);
        }
        rc = read_match(file, &line, place);
        text = line.after;
    }
    return rc;
}

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static const char *find_line_start(const char *first, const char *within) {
    while (within > first && !is_line_end(within[-1]))
        within--;
    return within;
}

static const char *find_line_end(td_text text) {
    const char *end = text.data;
    while (end < td_text_end(text) && !is_line_end(*end))
        end++;
    return end;
}

static int read_lines(log_file *file, td_text lines) {
    for (;;) {
        bool needs_bar = td_stepless_waits(&file->waiting);
        const char *mark = td_marks_find(needs_bar ? &file->marks_with_bars : &file->marks, lines);
        if (!mark) return SQLITE_OK;
        const char *end = find_line_end(td_text_between(mark, td_text_end(lines)));
        td_text line = td_text_between(find_line_start(lines.data, mark), end);
        int rc =
            line.size > LONGEST_LINE ? SQLITE_OK : read_line(file, line, end < td_text_end(lines));
        if (rc != SQLITE_OK) return rc;
        lines = td_text_between(end, td_text_end(lines));
    }
}

static int read_windows(log_file *file) {
    td_input *input = &file->input;
    td_curve *curve = file->curve;
    for (;;) {
        const char *last_line = find_line_start(input->at, input->end);
        bool takes_all = input->is_last || input->end - last_line > LONGEST_LINE;
        td_text lines = td_text_between(input->at, takes_all ? input->end : last_line);
        int rc = read_lines(file, lines);
        curve->resume_from = td_input_offset(input, last_line);
        if (rc != SQLITE_OK || input->is_last || td_curve_gives_up(curve, curve->resume_from))
            return rc;
        input->at += lines.size;
        rc = td_input_more(input, curve->err);
        if (rc != SQLITE_OK) return rc;
    }
}

/* What was guessed or may be cut short cannot be built on, so the next load starts afresh. */
static int finish(log_file *file) {
    td_curve *curve = file->curve;
    int rc = SQLITE_OK;
    if (file->has_unfinished_line)
        rc = td_curve_warn(curve, TD_WARN_NO_LINE_END, curve->resume_from,
                           "the last line has no end; a number that ends the file may be cut "
                           "short, and is left out");
    if (file->has_unfinished_line || td_stepless_waits(&file->waiting))
        curve->resume_from = TD_NO_OFFSET;
    if (rc == SQLITE_OK && td_stepless_waits(&file->waiting))
        rc = td_stepless_guess(&file->waiting, curve);
    return rc == SQLITE_OK ? td_input_check_end(&file->input, curve->err) : rc;
}

int td_read_log(td_curve *curve) {
    log_file file = {.curve = curve};
    td_marks_init(&file.marks, false);
    td_marks_init(&file.marks_with_bars, true);
    int rc = td_input_open(&file.input, curve->path, curve->meter, curve->err);
    if (rc == SQLITE_OK) rc = td_curve_skip_loaded(curve, &file.input);
    if (rc == SQLITE_OK) rc = read_windows(&file);
    if (rc == SQLITE_OK) rc = finish(&file);
    td_buffer_free(&file.waiting.lines);
    td_buffer_free(&file.clean);
    td_buffer_free(&file.name);
    td_input_close(&file.input);
    return rc;
}
