#include "loaders/store/sources/summary.h"

#include "loaders/base/tuple.h"
#include "loaders/read/json/json_write.h"

enum { MOST_OF_A_KIND = 100 };

typedef struct listed_warning {
    const char *path;
    td_warning_kind kind;
    td_warning warning;
} listed_warning;

void td_summary_count(td_summary *summary, td_table_id table, int64_t rows) {
    int flags = td_tables[table].flags;
    if (flags & TD_COUNT_EVENTS) summary->events += rows;
    if (flags & TD_COUNT_CHECKS) summary->checks += rows;
    if (flags & TD_COUNT_RECORDS) summary->records += rows;
}

static listed_warning *find_or_list(td_summary *summary, const char *path, td_warning_kind kind) {
    td_buffer key = {0};
    td_tuple_pack(&key, TD_TUPLE(td_int(kind), td_str(path)));
    listed_warning *listed =
        key.failed ? NULL : td_map_put(&summary->warnings, td_buffer_text(&key), sizeof *listed);
    td_buffer_free(&key);
    return listed;
}

int td_summary_warn(td_summary *summary, const char *path, td_warning_kind kind,
                    const td_warning *warning) {
    if (kind == TD_WARN_REFUSED) summary->refused++;
    if (summary->listed[kind] == MOST_OF_A_KIND) {
        summary->unlisted++;
        return SQLITE_OK;
    }
    listed_warning *listed = find_or_list(summary, path, kind);
    if (!listed) return SQLITE_NOMEM;
    listed->warning.count += warning->count;
    if (listed->path) return SQLITE_OK;

    summary->listed[kind]++;
    listed->kind = kind;
    listed->warning.offset = warning->offset;
    listed->path = td_arena_copy(&summary->warnings.arena, td_text_of(path));
    listed->warning.message = td_arena_copy(&summary->warnings.arena, td_text_of(warning->message));
    return listed->path && listed->warning.message ? SQLITE_OK : SQLITE_NOMEM;
}

int td_summary_note(td_summary *summary, const char *path, td_warning_kind kind,
                    const char *cause) {
    td_error note;
    td_error_set(&note, TD_NO_OFFSET, "%s: %s", path, cause);
    return td_summary_warn(summary, path, kind, &(td_warning){1, TD_NO_OFFSET, note.message});
}

const char *td_summary_gravest(const td_summary *summary) {
    const listed_warning *gravest = NULL;
    for (const listed_warning *listed = td_map_first(&summary->warnings); listed;
         listed = td_map_next(listed))
        if (listed->kind != TD_WARN_UNREAD && (!gravest || listed->kind < gravest->kind))
            gravest = listed;
    return gravest ? gravest->warning.message : NULL;
}

void td_summary_write_warnings(const td_summary *summary, td_buffer *json) {
    td_json_write_key(json, td_text_of("warnings"));
    td_buffer_add_char(json, '[');
    for (const listed_warning *listed = td_map_first(&summary->warnings); listed;
         listed = td_map_next(listed)) {
        td_buffer_add_char(json, '{');
        td_json_write_string_member(json, "path", listed->path);
        td_json_write_string_member(json, "kind", td_warning_name(listed->kind));
        if (listed->warning.offset != TD_NO_OFFSET)
            td_json_write_int_member(json, "byte_offset", listed->warning.offset);
        td_json_write_int_member(json, "count", listed->warning.count);
        td_json_write_string_member(json, "message", listed->warning.message);
        td_buffer_add_string(json, td_map_next(listed) ? "}," : "}");
    }
    td_buffer_add_char(json, ']');
    if (summary->unlisted > 0) td_json_write_int_member(json, "more_warnings", summary->unlisted);
}

void td_summary_write_counts(const td_summary *summary, td_buffer *json) {
    td_json_write_int_member(json, "rows", summary->rows);
    td_json_write_int_member(json, "events", summary->events);
    if (summary->checks > 0) td_json_write_int_member(json, "checks", summary->checks);
    if (summary->records > 0) td_json_write_int_member(json, "records", summary->records);
}

void td_summary_write(const td_summary *summary, td_buffer *json) {
    td_summary_write_counts(summary, json);
    td_json_write_int_member(json, "loaded", summary->loaded);
    td_json_write_int_member(json, "unchanged", summary->unchanged);
    td_json_write_int_member(json, "refused", summary->refused);
    td_json_write_int_member(json, "ignored", summary->ignored);
    td_summary_write_warnings(summary, json);
    td_json_end_object(json);
}

void td_summary_free(td_summary *summary) {
    td_map_free(&summary->warnings);
}
