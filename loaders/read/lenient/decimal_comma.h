/* Decimal commas in the cells of a CSV. In a number such as 1,234 or 1.234 the mark may also
 * separate thousands, so the other numbers of the file must settle what it means. */
#ifndef TD_DECIMAL_COMMA_H
#define TD_DECIMAL_COMMA_H
#include "loaders/base/error.h"
#include "loaders/base/text.h"

/* Where a record begins in its file. */
typedef struct td_record_place {
    int64_t line, offset;
} td_record_place;

/* How one file has used the two marks so far. It starts out zeroed. */
typedef struct td_decimal_marks {
    struct td_mark_use {
        bool is_decimal;                  /* in a number where it cannot separate thousands */
        char ambiguous[sizeof "999,999"]; /* the first number where it might */
        td_record_place place;            /* of that number */
    } point, comma;
} td_decimal_marks;

/* Notes which mark a cell uses. Returns its comma if it is a number with a decimal comma, else
 * NULL. */
const char *td_decimal_find_comma(td_decimal_marks *marks, td_text cell, td_record_place place);
/* At the end of the file: TD_DAMAGED if a number remains ambiguous. `separator` is the cells'. */
int td_decimal_check_marks(const td_decimal_marks *marks, char separator, td_error *err);
/* False for a column of shapes, where 32,128 is two lengths. */
bool td_decimal_suits_column(td_text name);

#endif
