/* Decimal commas in the cells of a CSV. A number such as 1,234 or 1.234 may also be a thousand and
 * more, so the other numbers of its file must settle what the mark means. */
#ifndef TD_DECIMAL_COMMA_H
#define TD_DECIMAL_COMMA_H
#include "loaders/read/csv/csv.h"

/* How one file has used the two marks so far. It starts out zeroed. */
typedef struct td_decimal_marks {
    struct td_mark_use {
        bool is_decimal;              /* in a number where it cannot part thousands */
        char doubt[sizeof "999,999"]; /* the first number where it might */
        int64_t line, offset;         /* of that */
    } point, comma;
} td_decimal_marks;

/* Takes note of a cell of the current record. If it is a number with a decimal comma, turns that
 * into a point and returns true. */
bool td_decimal_mend(td_decimal_marks *marks, td_csv *csv, td_text cell);
/* At the end of the file: TD_DAMAGED if a number remains ambiguous. */
int td_decimal_judge(const td_decimal_marks *marks, const td_csv *csv);

#endif
