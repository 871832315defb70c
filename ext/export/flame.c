/* Folded stacks, which flamegraph.pl and speedscope read: a line for each path of calls, with the
 * nanoseconds that its last call took itself, on the host or on the device. */
#include "ext/export/exporter.h"
#include "ext/export/text_file.h"
#include "ext/profile/calls.h"

#include <stdlib.h>

/* Its key is its caller's address and then its name. */
typedef struct frame {
    struct frame *caller;
    int64_t ns;
} frame;

typedef struct flame {
    td_scope scope;
    const char *by;
    td_map frames;
    td_buffer key;
    td_text *path; /* the names of one stack */
    size_t path_capacity;
    td_text_file file;
} flame;

static td_text name_of(const frame *known) {
    td_text key = td_map_key(known);
    return td_text_between(key.data + sizeof(frame *), td_text_end(key));
}

/* The steps share one frame, so that their calls add up. */
static int add_frame(flame *self, td_host_call *call) {
    frame *caller = call->depth > 0 ? td_caller_of(call)->note : NULL;
    const td_event_type *type = call->event.type;
    self->key.size = 0;
    td_buffer_add_bytes(&self->key, &caller, sizeof(frame *));
    td_buffer_add_string(&self->key, type->kind == TD_STEP ? "ProfilerStep" : type->name);
    if (self->key.failed) return SQLITE_NOMEM;
    frame *added = td_map_put(&self->frames, td_buffer_text(&self->key), sizeof *added);
    if (!added) return SQLITE_NOMEM;
    added->caller = caller;
    call->note = added;
    return SQLITE_OK;
}

static int add_time(flame *self, td_host_call *call, int64_t ns) {
    td_host_call *first = call; /* the outermost that has no frame yet */
    while (first->depth > 0 && !td_caller_of(first)->note)
        first = td_caller_of(first);
    for (; first <= call; first++) {
        int rc = first->note ? SQLITE_OK : add_frame(self, first);
        if (rc != SQLITE_OK) return rc;
    }
    ((frame *)call->note)->ns += ns;
    return SQLITE_OK;
}

static int fold(flame *self, td_db *db, bool by_device) {
    td_calls calls = td_calls_make(db, &self->scope);
    td_host_call *call = NULL;
    int rc;
    while ((rc = td_calls_next(&calls, &call)) == SQLITE_ROW) {
        int64_t ns = by_device ? call->self_device_ns : td_self_ns(call);
        rc = ns == 0 || ns == TD_NO_INT ? SQLITE_OK : add_time(self, call, ns);
        if (rc != SQLITE_OK) break;
    }
    td_calls_free(&calls);
    return td_done(rc);
}

/* The format has no escapes. */
static void write_name(td_buffer *out, td_text name) {
    for (size_t i = 0; i < name.size; i++) {
        unsigned char c = (unsigned char)name.data[i];
        td_buffer_add_char(out, (char)(c == ';' ? ',' : c < ' ' ? ' ' : c));
    }
}

static int write_line(flame *self, const frame *last) {
    size_t depth = 0;
    for (const frame *each = last; each; each = each->caller) {
        if (!TD_RESERVE(self->path, self->path_capacity, depth + 1)) return SQLITE_NOMEM;
        self->path[depth++] = name_of(each);
    }
    td_buffer *out = &self->file.text;
    while (depth-- > 0) {
        write_name(out, self->path[depth]);
        td_buffer_add_char(out, depth > 0 ? ';' : ' ');
    }
    td_buffer_add_int(out, last->ns);
    td_buffer_add_char(out, '\n');
    return td_text_file_drain(&self->file);
}

static int write_stacks(flame *self, td_db *db, const char *path, td_buffer *files) {
    bool by_device = strcmp(self->by, "device") == 0;
    if (!by_device && strcmp(self->by, "host") != 0)
        return td_fail(db->err, TD_MISUSE, "option by: must be host or device");
    int rc = td_require_profile(db);
    if (rc == SQLITE_OK) rc = td_text_file_open(&self->file, db, path);
    if (rc == SQLITE_OK) rc = fold(self, db, by_device);
    int64_t lines = 0;
    for (frame *each = td_map_first(&self->frames); each; each = td_map_next(each)) {
        if (rc != SQLITE_OK || each->ns <= 0) continue;
        rc = write_line(self, each);
        lines++;
    }
    if (rc != SQLITE_OK) return rc;
    if (lines > 0) return td_text_file_commit(&self->file, lines, files);
    return td_fail(db->err, SQLITE_ERROR, "no host call of the chosen ranks and steps has %s time",
                   self->by);
}

int td_export_flame(td_db *db, const char *path, td_text options, td_buffer *files) {
    static const td_setting settings[] = {
        TD_SCOPE_SETTING(offsetof(flame, scope), ranks, td_read_ranges),
        TD_SCOPE_SETTING(offsetof(flame, scope), steps, td_read_ranges),
        {TD_SETTING(flame, by, td_read_string)},
    };
    flame self = {.by = "host"};
    cJSON *document = NULL;
    int rc = td_settings_read(options, settings, TD_COUNT(settings), &self, &document, db->err);
    if (rc == SQLITE_OK) rc = write_stacks(&self, db, path, files);
    td_text_file_close(&self.file);
    td_map_free(&self.frames);
    td_buffer_free(&self.key);
    free(self.path);
    td_scope_free(&self.scope);
    cJSON_Delete(document);
    return rc;
}
