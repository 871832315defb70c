/* The lines that trainers print, as data. dialects.c lists them. */
#ifndef TD_DIALECTS_H
#define TD_DIALECTS_H
#include <stdbool.h>
#include <stddef.h>

typedef enum td_line_kind {
    TD_TRAINING_LINE,
    TD_EVALUATION_LINE, /* without a step, it has that of the latest training line */
    TD_START_LINE,      /* the trainer starts; it has no fields */
    TD_STEPLESS_LINE,   /* the next progress bar tells its step */
    TD_PROGRESS_BAR,    /* it has no fields */
} td_line_kind;

/* A line is searched for `head`, after its colours are taken out. Its fields follow, each a name,
 * a colon and a number. In `head`:
 *     a space  is any number of spaces, or none
 *     #        is the step
 *     @        is the epoch, from 1, in which the step counts anew
 *     $        is the number of steps in all, or in an epoch
 *     ~        is any other number
 *     *        is any text, up to the first place where the rest fits. A head has one at most */
typedef struct td_dialect {
    td_line_kind kind;
    const char *mark; /* 2 to 16 characters of the line, which are found fast; share them */
    const char *head;
    const char *separator;    /* between fields; NULL for spaces, where no name has one */
    const char *needs;        /* a text that the fields must contain, or NULL */
    const char *until;        /* a text that ends the fields before the line ends, or NULL */
    const char *prefix;       /* for their names, or NULL */
    const char *milliseconds; /* a field that is the step's time, though its name does not say so */
    bool prints_zero_for_no_loss;
} td_dialect;

/* Where two fit a line, the earlier one does. */
extern const td_dialect td_dialects[];
extern const size_t td_dialect_count;

#endif
