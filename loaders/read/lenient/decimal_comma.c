#include "loaders/read/lenient/decimal_comma.h"

#include "loaders/base/number.h"

static bool may_part_thousands(td_text whole, td_text rest) {
    return whole.size <= 3 && whole.data[0] != '0' && rest.size == 3 && td_text_is_digits(rest);
}

/* Whether `number` is digits, `mark`, digits and perhaps an exponent. If so, notes that use. */
static bool note_use(struct td_mark_use *use, const td_csv *csv, td_text number, char mark) {
    double value;
    td_text rest = number;
    td_text whole = td_text_take_first(&rest, mark);
    if (rest.size == 0 || !td_text_is_digits(whole) || !td_is_digit(rest.data[0]) ||
        td_text_has(rest, ".") || !td_parse_double(rest, &value))
        return false;
    if (!may_part_thousands(whole, rest)) {
        use->is_decimal = true;
    } else if (!use->doubt[0]) {
        memcpy(use->doubt, number.data, number.size);
        use->line = csv->line;
        use->offset = csv->offset;
    }
    return true;
}

bool td_decimal_mend(td_decimal_marks *marks, td_csv *csv, td_text cell) {
    if (!td_text_cut_prefix(&cell, "-")) td_text_cut_prefix(&cell, "+");
    if (note_use(&marks->point, csv, cell, '.') || !note_use(&marks->comma, csv, cell, ','))
        return false;
    csv->input.data[td_text_find(cell, td_text_of(",")) - csv->input.data] = '.';
    return true;
}

static int reject(const struct td_mark_use *use, const td_csv *csv) {
    return td_fail_at(csv->err, TD_DAMAGED, use->offset,
                      "line %lld: \"%s\" is ambiguous, as its mark may part thousands or decimals; "
                      "save the file with decimal points and no thousands separators",
                      (long long)use->line, use->doubt);
}

static bool is_used(const struct td_mark_use *use) {
    return use->is_decimal || use->doubt[0];
}

static bool is_in_doubt(const struct td_mark_use *use) {
    return !use->is_decimal && use->doubt[0];
}

/* Semicolons part the cells where the comma is the decimal mark, so they speak for it. */
int td_decimal_judge(const td_decimal_marks *marks, const td_csv *csv) {
    if (is_in_doubt(&marks->comma) && (is_used(&marks->point) || csv->separator != ';'))
        return reject(&marks->comma, csv);
    if (is_in_doubt(&marks->point) && is_used(&marks->comma)) return reject(&marks->point, csv);
    return SQLITE_OK;
}
