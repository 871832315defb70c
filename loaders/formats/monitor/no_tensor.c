#include "loaders/formats/monitor/no_tensor.h"

bool td_monitor_is_no_tensor(const td_row *row, bool has_shapes) {
    if (row->values.numbers || row->form.shape.data) return false;
    if (row->values.nans & TD_BIT(TD_NANS)) return true;
    if (has_shapes) return !td_text_is(row->metric.name, "other");
    td_text name = row->item.name;
    td_text last = td_text_take_last(&name, '.');
    bool is_input = td_text_cut_prefix(&last, "input") && (last.size == 0 || last.data[0] == '_');
    return is_input && td_text_is(row->metric.name, "actv_grad");
}
