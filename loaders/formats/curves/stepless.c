#include "loaders/formats/curves/stepless.h"

#include "loaders/base/number.h"

enum {
    MOST_WAITING_BYTES = 4 << 20,
    ADJACENT_BYTES = 4, /* the line ends between a line and the bar that is drawn after it */
};

static bool is_training(td_text fields) {
    return td_text_has(fields, "'loss':");
}

static bool is_trainers(td_text fields) {
    return is_training(fields) || td_text_has(fields, "'eval_") ||
           td_text_has(fields, "'train_runtime':");
}

static int add_fields(td_curve *curve, td_log_line line) {
    td_text name;
    double value;
    int rc = is_training(line.fields) ? td_curve_note_process(curve, 0) : SQLITE_OK;
    while (rc == SQLITE_OK && td_log_next_field(&line, &name, &value))
        rc = td_curve_add(curve, td_curve_value_of(name, value));
    return rc;
}

/* The training lines get the steps `interval` apart that follow `step`. Any other line has the step
 * of the one before it. */
static int release(td_stepless *waiting, td_curve *curve, int64_t step, int64_t interval) {
    int rc = SQLITE_OK;
    for (td_text rest = td_buffer_text(&waiting->lines); rc == SQLITE_OK && rest.size > 0;) {
        td_log_line line = {waiting->dialect, .fields = td_text_take_first(&rest, '\n')};
        if (is_training(line.fields) && step + interval < TD_INT_LIMIT) step += interval;
        curve->step = step;
        rc = add_fields(curve, line);
    }
    waiting->lines.size = 0;
    waiting->training_lines = 0;
    return rc;
}

int td_stepless_guess(td_stepless *waiting, td_curve *curve) {
    int64_t interval = curve->progress.logging_interval;
    const char *guess = interval > 0 ? "are taken to go on at the same interval"
                                     : "are numbered from 1; trainer_state.json has the real ones";
    int rc = td_curve_warn(curve, TD_WARN_UNSURE_PLACE, waiting->first_offset,
                           "no progress bar tells the steps of the lines from here on, so they %s",
                           guess);
    if (rc != SQLITE_OK) return rc;
    return release(waiting, curve, curve->progress.last_step, interval > 0 ? interval : 1);
}

/* Some frameworks that build on the Trainer add the step. */
static bool find_own_step(td_log_line line, int64_t *step) {
    static const char *const names[] = {"step", "global_step", "global_step/max_steps", NULL};
    td_text name;
    double value;
    while (td_log_next_field(&line, &name, &value)) {
        if (!td_text_is_among(name, names) || !(value >= 0 && value < TD_INT_LIMIT)) continue;
        *step = (int64_t)value;
        return true;
    }
    return false;
}

int td_stepless_add(td_stepless *waiting, td_curve *curve, td_log_line line, td_range place) {
    if (!is_trainers(line.fields)) return SQLITE_OK;
    if (!curve->task || find_own_step(line, &curve->step)) return add_fields(curve, line);
    if (!td_stepless_waits(waiting)) waiting->first_offset = place.first;
    waiting->end_offset = place.last;
    waiting->dialect = line.dialect;
    waiting->training_lines += is_training(line.fields);
    td_buffer_add(&waiting->lines, line.fields);
    td_buffer_add_char(&waiting->lines, '\n');
    if (waiting->lines.failed) return SQLITE_NOMEM;
    return waiting->lines.size > MOST_WAITING_BYTES ? td_stepless_guess(waiting, curve) : SQLITE_OK;
}

/* Evaluations and downloads have bars too. The training's is known by its total, once it has been
 * seen right after a line, and it has no title. */
static bool is_training_bar(const td_stepless *waiting, const td_curve *curve,
                            const td_log_line *bar, int64_t offset) {
    if (bar->total == curve->progress.bar_total) return true;
    if (bar->step == 0) return false;
    bool has_title = !td_text_is_digits(td_text_trim(bar->before));
    return offset - waiting->end_offset <= ADJACENT_BYTES ||
           (curve->progress.bar_total == 0 && !has_title && waiting->training_lines == 1);
}

int td_stepless_see_bar(td_stepless *waiting, td_curve *curve, const td_log_line *bar,
                        int64_t offset) {
    td_curve_progress *progress = &curve->progress;
    if (!td_stepless_waits(waiting) || !is_training_bar(waiting, curve, bar, offset))
        return SQLITE_OK;
    progress->bar_total = bar->total;
    int64_t lines = waiting->training_lines;
    int64_t from = bar->step > progress->last_step ? progress->last_step : 0;
    if (lines == 1 && from > 0) progress->logging_interval = bar->step - from;
    if (lines <= 1) return release(waiting, curve, bar->step, 0);

    /* The standard output was buffered, and the bars were not. */
    int rc = td_curve_warn(curve, TD_WARN_UNSURE_PLACE, waiting->first_offset,
                           "several lines come before one progress bar, so their steps are taken "
                           "to be evenly spaced; trainer_state.json has the real ones");
    int64_t interval = (bar->step - from) / lines;
    progress->logging_interval = interval > 0 ? interval : 1;
    return rc == SQLITE_OK ? release(waiting, curve, from, progress->logging_interval) : rc;
}
