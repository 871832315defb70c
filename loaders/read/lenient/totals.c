#include "loaders/read/lenient/totals.h"

#include "loaders/base/tuple.h"

enum { LONGEST_LABEL = sizeof "grand total:" - 1 };

static bool is_label(td_text cell) {
    static const char *const labels[] = {"total",   "totals", "grand total", "subtotal", "sum",
                                         "average", "summe",  "gesamt",      "合计",     "总计",
                                         "汇总",    "小计",   "平均值"};
    if (cell.size > LONGEST_LABEL) return false;
    td_text_cut_suffix(&cell, ":");
    for (size_t i = 0; i < TD_COUNT(labels); i++)
        if (td_text_is_nocase(cell, labels[i])) return true;
    return false;
}

bool td_is_totals_row(td_text name, const td_text *cells, size_t count) {
    if (name.size > 0 && !is_label(name)) return false;
    bool has_label = false;
    bool has_gap = false;
    for (size_t i = 0; i < count; i++) {
        td_text cell = td_text_trim(cells[i]);
        has_label |= is_label(cell);
        has_gap |= cell.size == 0;
    }
    /* A parameter may be called "total" or "sum", but its row is complete. */
    bool may_be_identifier = name.size > 0 && name.data[0] >= 'a' && name.data[0] <= 'z';
    return has_label && (has_gap || !may_be_identifier);
}
