/* A file of curves while it is read. Its reader hands over named values, and this sorts them into
 * launches and series, and emits the rows. The same reader also serves to probe whether a file
 * holds curves at all: it then has no task, and stops at the first value. */
#ifndef TD_CURVE_H
#define TD_CURVE_H
#include "loaders/formats/curves/meaning.h"
#include "loaders/records/task.h"

/* What a probe returns at the first value. */
enum { TD_CURVE_FOUND = SQLITE_NOTICE };

/* What a reader must still know when it goes on with a file that has grown. It starts out zeroed,
 * and holds integers only. */
typedef struct td_curve_progress {
    int64_t values, series;              /* so many have been emitted */
    int64_t last_step;                   /* of the latest training record, as written */
    int64_t bar_total, logging_interval; /* Hugging Face's */
    int64_t line;                        /* of a table */
} td_curve_progress;

typedef struct td_curve {
    const char *path;
    td_task *task; /* NULL in a probe */
    td_meter *meter;
    td_error *err;
    bool is_unasked; /* it is probed because it lies in a folder, and was not named */

    /* The reader sets these before it adds a value. */
    int64_t rank, step;
    td_text started;     /* see curve_launches; valid until the file is closed */
    int64_t resume_from; /* the offset to go on from when the file has grown, or TD_NO_OFFSET */
    int64_t reread_step; /* the step whose rows come again from there, or TD_NO_INT */

    /* Where only the path tells two series apart, a reader sets one of these, and the names become
     * <part>|<name>. */
    td_text sub_folder; /* of a run */
    td_text evaluation; /* see td_evaluation_of; a name that begins with "train" stays as it is */
    td_buffer name;

    bool can_resume;
    td_curve_progress progress;
    td_map tracks;
    td_arena arena; /* for what lives as long as the file is read */
} td_curve;

typedef int td_curve_reader(td_curve *curve);

/* Runs `read` on the task's file. */
int td_curve_load(td_task *task, int64_t rank, td_curve_reader *read);
/* TD_CURVE_FOUND if `read` finds a value in the file; otherwise its result. */
int td_curve_probe(const char *path, bool is_unasked, td_curve_reader *read);
/* Whether a probe has read enough to give up at `offset`. */
bool td_curve_gives_up(const td_curve *curve, int64_t offset);

/* Moves `input` to where an earlier load stopped, if this one goes on from there. */
int td_curve_skip_loaded(td_curve *curve, td_input *input);
/* Whether the file is still being written, so that an unfinished last line is left for later. */
bool td_curve_is_followed(const td_curve *curve);

/* Tells that a process of a log, by any number that stands for it, has trained the current step.
 * If it had been further, a new launch begins. */
int td_curve_note_process(td_curve *curve, int64_t process);
/* The same for a series, in a file that has one writer. */
int td_curve_note_series(td_curve *curve, td_text name);
/* The file says that the trainer starts. `voids_from` is a step, or TD_NO_INT. */
int td_curve_note_start(td_curve *curve, int64_t voids_from);

typedef struct td_curve_value {
    td_text name;
    double value;
    int64_t samples;    /* given in place of the step, or TD_NO_INT */
    bool has_meaning;   /* the reader knows better than the name tells, */
    td_meaning meaning; /* and says so here */
} td_curve_value;

static inline td_curve_value td_curve_value_of(td_text name, double value) {
    return (td_curve_value){.name = name, .value = value, .samples = TD_NO_INT};
}

/* Adds a value at the current rank and step. */
int td_curve_add(td_curve *curve, td_curve_value value);
/* Whether the current rank has had a value of this name. */
bool td_curve_has(const td_curve *curve, const char *name);

/* As td_task_warn. A probe does not warn. */
#define td_curve_warn(curve, ...)                                                                  \
    ((curve)->task ? td_task_warn((curve)->task, __VA_ARGS__) : SQLITE_OK)

#endif
