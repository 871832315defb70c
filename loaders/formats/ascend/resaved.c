#include "loaders/formats/ascend/resaved.h"

#include "loaders/base/buffer.h"

#include <stdlib.h>

enum {
    SHORTEST_ROUNDED = 15,   /* digits in nanoseconds; a spreadsheet writes shorter times in full */
    SPREADSHEET_DIGITS = 15, /* it writes zeros for the rest */
    /* Doubles near a Unix time in microseconds are 250 ns apart, and pandas may miss the nearest.
     */
    DOUBLE_ROUNDING_NS = 500,
};

static int count_digits(int64_t number) {
    int digits = 1;
    for (number = llabs(number); number >= 10; number /= 10)
        digits++;
    return digits;
}

/* The digits before any exponent. */
static int count_written_digits(td_text cell, bool *is_whole_number) {
    int digits = 0;
    for (size_t i = 0; i < cell.size && cell.data[i] != 'e' && cell.data[i] != 'E'; i++)
        digits += td_is_digit(cell.data[i]);
    *is_whole_number = (size_t)digits == cell.size;
    return digits;
}

int64_t td_rounding_of(td_text cell, int64_t time_ns) {
    int digits = count_digits(time_ns);
    bool is_whole_number;
    int written = count_written_digits(td_text_trim(cell), &is_whole_number);
    if (digits < SHORTEST_ROUNDED) return 0;
    if (is_whole_number && written > SPREADSHEET_DIGITS && written < digits && time_ns % 10000 == 0)
        written = SPREADSHEET_DIGITS;
    if (written >= digits) return 0;
    int64_t rounding = 1;
    for (int lost = written; lost < digits; lost++)
        rounding *= 10;
    return rounding > DOUBLE_ROUNDING_NS ? rounding : DOUBLE_ROUNDING_NS;
}

/* "Sum" is not among them, since it is an operator too. */
bool td_is_totals_label(td_text cell) {
    static const char *const labels[] = {"total", "totals", "grand total", "合计", "总计", "汇总"};
    if (cell.size == 0 || td_is_digit(cell.data[0])) return false;
    td_text_cut_suffix(&cell, ":");
    for (size_t i = 0; i < TD_COUNT(labels); i++)
        if (td_text_is_nocase(cell, labels[i])) return true;
    return false;
}
