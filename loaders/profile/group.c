#include "loaders/profile/group.h"

td_text td_group_hash(td_text name, td_buffer *room) {
    if (!name.data || td_text_is_digits(name)) return name;
    uint32_t high = 0;
    uint32_t low = 0;
    for (size_t i = 0; i < name.size; i++) {
        high = 29 * high + (unsigned char)name.data[i];
        low = 131 * low + (unsigned char)name.data[i];
    }
    char digits[24];
    sqlite3_snprintf(sizeof digits, digits, "%llu", (unsigned long long)high << 32 | low);
    room->size = 0;
    td_buffer_add_string(room, digits);
    return td_buffer_text(room);
}

td_text td_group_of_lane(td_text thread, td_buffer *room) {
    if (!td_text_cut_prefix(&thread, "Group ") || !td_text_cut_suffix(&thread, " Communication"))
        return TD_NO_TEXT;
    return td_group_hash(thread, room);
}
