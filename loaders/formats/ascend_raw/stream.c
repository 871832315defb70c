#include "loaders/formats/ascend_raw/stream.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"

#include <stdio.h>
#include <stdlib.h>

enum { WINDOW_BYTES = 128 << 10, LONGEST_LINE = WINDOW_BYTES / 2, RECORDS_TO_ALIGN_BY = 8 };

/* The slices are not read through td_input, which would take some bytes for gzip's or a BOM. */
typedef struct reader {
    td_raw *raw;
    const td_raw_layout *layout;
    td_raw_visitor *visit;
    void *context;
    td_raw_record record;

    uint8_t *window;
    size_t kept;    /* bytes at its start: the beginning of a record */
    int64_t offset; /* in the slice, of what follows them */
    bool is_after_gap;
} reader;

static const td_file *file_of(const reader *self) {
    const td_task *task = self->raw->profile->task;
    return &task->job->files[task->file];
}

static void note_gap(reader *self) {
    self->raw->gaps++;
    self->kept = 0;
    self->is_after_gap = true;
}

static bool has_magic(const td_raw_layout *layout, const uint8_t *record) {
    return td_u16(record + layout->magic_at) == layout->magic;
}

static int count_magics(const td_raw_layout *layout, const uint8_t *bytes, size_t at, size_t size) {
    int count = 0;
    for (int i = 0; i < RECORDS_TO_ALIGN_BY && at + layout->magic_at + 2 <= size; i++) {
        count += has_magic(layout, bytes + at);
        at += layout->size;
    }
    return count;
}

/* The offset of the first record in the window, once `size` bytes of a new slice are read. A record
 * may span two slices, so lost bytes can leave the rest of the stream misaligned. */
static size_t find_first_record(reader *self, size_t size) {
    const td_raw_layout *layout = self->layout;
    size_t fresh = self->kept;
    if (layout->size == 0) return 0;
    if (!layout->magic) {
        self->is_after_gap &= file_of(self)->bytes % (int64_t)layout->size != 0;
        return 0;
    }
    size_t expected = fresh > 0 ? layout->size : 0;
    size_t best = expected;
    int most = count_magics(layout, self->window, best, fresh + size);
    for (size_t at = fresh; at < fresh + layout->size; at++) {
        int count = count_magics(layout, self->window, at, fresh + size);
        if (count <= most || (count == 1 && !self->is_after_gap && size >= 2 * layout->size))
            continue;
        most = count;
        best = at;
    }
    if (best != expected && !self->is_after_gap) {
        td_raw_warn(self->raw, TD_WARN_CUT, 0, "%s", "the slice before it ends early");
        self->raw->gaps++;
    }
    self->is_after_gap = false;
    return best == expected ? 0 : best;
}

static void hand_over(reader *self, size_t at, size_t size) {
    self->record.bytes = self->window + at;
    self->record.size = size;
    self->visit(self->context, &self->record);
    td_raw_release(self->raw);
}

/* Each visits the whole records from `at` to `end`, and returns where the rest begins. */
static size_t cut_records(reader *self, size_t at, size_t end) {
    const td_raw_layout *layout = self->layout;
    if (self->is_after_gap) return end; /* nothing shows where its records start */
    for (; self->raw->rc == SQLITE_OK && at + layout->size <= end; at += layout->size) {
        int64_t offset = self->offset + (int64_t)at - (int64_t)self->kept;
        if (!layout->magic || has_magic(layout, self->window + at))
            hand_over(self, at, layout->size);
        else
            td_raw_warn(self->raw, TD_WARN_SKIPPED, offset < 0 ? 0 : offset,
                        "a record lacks the mark 0x%X, and is skipped", layout->magic);
    }
    return at;
}

static size_t cut_lines(reader *self, size_t at, size_t end) {
    const uint8_t *line_end;
    while (self->raw->rc == SQLITE_OK && (line_end = memchr(self->window + at, '\n', end - at))) {
        size_t size = (size_t)(line_end - self->window) - at;
        hand_over(self, at, size);
        at += size + 1;
    }
    if (end - at < LONGEST_LINE) return at;
    td_raw_warn(self->raw, TD_WARN_SKIPPED, self->offset, "a line is longer than %d KB",
                LONGEST_LINE >> 10);
    return end;
}

static void read_bytes(reader *self, FILE *file) {
    td_raw *raw = self->raw;
    size_t size;
    while (td_raw_is_running(raw) && !feof(file) && !ferror(file) &&
           (size = fread(self->window + self->kept, 1, WINDOW_BYTES - self->kept, file)) > 0) {
        size_t end = self->kept + size;
        size_t at = self->offset == 0 ? find_first_record(self, size) : 0;
        at = self->layout->size ? cut_records(self, at, end) : cut_lines(self, at, end);
        memmove(self->window, self->window + at, end - at);
        self->kept = end - at;
        self->offset += (int64_t)size;
        raw->profile->task->meter->bytes_read += (int64_t)size;
    }
}

/* `expected_size` is the size that its done file gives, or 0. */
static void read_slice(reader *self, int64_t expected_size) {
    td_raw *raw = self->raw;
    td_task *task = raw->profile->task;
    FILE *file = fopen(file_of(self)->path, "rbe");
    self->offset = 0;
    if (file) read_bytes(self, file);
    if (raw->rc == SQLITE_OK && (!file || ferror(file))) {
        int rc = td_fail_errno(task->err, TD_UNREADABLE, "cannot be read");
        raw->rc = td_task_settle(task, task->file, rc);
        note_gap(self);
    } else if (self->offset < expected_size) {
        td_raw_warn(raw, TD_WARN_CUT, self->offset, "the slice ends early: it had %lld bytes",
                    (long long)expected_size);
        note_gap(self);
    } else if (self->is_after_gap && self->layout->size && self->offset > 0) {
        td_raw_warn(raw, TD_WARN_CUT, 0, "%s", "after a gap, the start of its records is unknown");
    }
    if (file) (void)fclose(file); /* nothing was written */
}

/* The size in a done file, which begins with "filesize:<bytes>"; or 0 if it does not. */
static int64_t read_done_file(const reader *self) {
    char line[64];
    int64_t size = 0;
    FILE *file = fopen(file_of(self)->path, "rbe");
    if (!file) return size;
    if (fgets(line, sizeof line, file))
        td_numbered_name((td_text){line, strcspn(line, "\r\n")}, "filesize:", &size);
    (void)fclose(file); /* nothing was written */
    return size;
}

static void note_missing(reader *self, int64_t number) {
    td_raw_warn(self->raw, TD_WARN_CUT, TD_NO_OFFSET, "slice %lld of %s is missing",
                (long long)number, self->layout->stem);
    note_gap(self);
}

static void read_slices(reader *self, const td_raw_slice *slice, const td_raw_slice *end) {
    td_task *task = self->raw->profile->task;
    int64_t expected = 0;
    int64_t expected_size = 0;
    for (; slice < end && self->raw->rc == SQLITE_OK; slice++) {
        task->file = slice->file;
        if (slice->number > expected) note_missing(self, expected);
        bool has_slice =
            !slice->is_done_file || (slice + 1 < end && slice[1].number == slice->number);
        expected = slice->number + 1;
        if (!has_slice) note_missing(self, slice->number);
        if (!slice->is_done_file) read_slice(self, expected_size);
        expected_size = slice->is_done_file && has_slice ? read_done_file(self) : 0;
    }
    if (self->kept > 0) {
        td_raw_warn(self->raw, TD_WARN_CUT, self->offset, "%s", "the slice ends within a record");
        note_gap(self);
    }
    task->file = TD_MAIN_FILE;
}

static bool is_of_same_stream(const td_raw_slice *a, const td_raw_slice *b) {
    return a->device == b->device && a->stream == b->stream && a->is_static == b->is_static;
}

void td_raw_read(td_raw *raw, int64_t device, td_raw_stream stream, td_raw_visitor *visit,
                 void *context) {
    uint8_t *window = malloc(WINDOW_BYTES);
    if (!window) td_raw_check(raw, SQLITE_NOMEM);
    const td_raw_slice *last = raw->slices + raw->slice_count;
    for (const td_raw_slice *first = raw->slices, *end = first; window && first < last;
         first = end) {
        while (end < last && is_of_same_stream(first, end))
            end++;
        if (first->device != device || first->stream != stream) continue;
        td_raw_record record = {.stream = stream, .is_static = first->is_static};
        reader self = {raw, &td_raw_layouts[stream], visit, context, record, .window = window};
        read_slices(&self, first, end);
    }
    free(window);
}

bool td_raw_has(const td_raw *raw, int64_t device, td_raw_stream stream) {
    for (const td_raw_slice *slice = raw->slices; slice < raw->slices + raw->slice_count; slice++)
        if (slice->device == device && slice->stream == stream && !slice->is_done_file) return true;
    return false;
}
