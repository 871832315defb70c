#include "loaders/read/lenient/decimal_comma.h"

#include "loaders/base/number.h"

static bool may_separate_thousands(td_text whole, td_text rest) {
    return whole.size <= 3 && whole.data[0] != '0' && rest.size == 3 && td_text_is_digits(rest);
}

/* Whether `number` is digits, `mark`, digits and perhaps an exponent. If so, notes that use. */
static bool note_use(struct td_mark_use *use, td_text number, char mark, td_record_place place) {
    double value;
    td_text rest = number;
    td_text whole = td_text_take_first(&rest, mark);
    if (rest.size == 0 || !td_text_is_digits(whole) || !td_is_digit(rest.data[0]) ||
        td_text_has(rest, ".") || !td_parse_double(rest, &value))
        return false;
    if (!may_separate_thousands(whole, rest)) {
        use->is_decimal = true;
    } else if (!use->ambiguous[0]) {
        memcpy(use->ambiguous, number.data, number.size);
        use->place = place;
    }
    return true;
}

const char *td_decimal_find_comma(td_decimal_marks *marks, td_text cell, td_record_place place) {
    if (!td_text_cut_prefix(&cell, "-")) td_text_cut_prefix(&cell, "+");
    if (note_use(&marks->point, cell, '.', place) || !note_use(&marks->comma, cell, ',', place))
        return NULL;
    return td_text_find(cell, td_text_of(","));
}

static int reject(const struct td_mark_use *use, td_error *err) {
    return td_fail_at(err, TD_DAMAGED, use->place.offset,
                      "line %lld: \"%s\" is ambiguous, as its mark may part thousands or decimals; "
                      "save the file with decimal points and no thousands separators",
                      (long long)use->place.line, use->ambiguous);
}

static bool is_used(const struct td_mark_use *use) {
    return use->is_decimal || use->ambiguous[0];
}

static bool is_ambiguous(const struct td_mark_use *use) {
    return !use->is_decimal && use->ambiguous[0];
}

/* Spreadsheets put semicolons between cells where the comma is the decimal mark. */
int td_decimal_check_marks(const td_decimal_marks *marks, char separator, td_error *err) {
    if (is_ambiguous(&marks->comma) && (is_used(&marks->point) || separator != ';'))
        return reject(&marks->comma, err);
    if (is_ambiguous(&marks->point) && is_used(&marks->comma)) return reject(&marks->point, err);
    return SQLITE_OK;
}

bool td_decimal_suits_column(td_text name) {
    td_text word = td_text_take_last(&name, ' ');
    word = td_text_take_last(&word, '_');
    return !td_text_is_nocase(word, "shape") && !td_text_is_nocase(word, "shapes");
}
