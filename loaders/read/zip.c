#include "loaders/read/zip.h"

#include <stdlib.h>

/* The size of each record, and the places of its fields. */
enum { END_SIZE = 22, END_DIRECTORY_SIZE = 12, END_DIRECTORY_START = 16, END_COMMENT_SIZE = 20 };
enum { LOCATOR_SIZE = 20, LOCATOR_END_START = 8 };
enum { END64_SIZE = 56, END64_DIRECTORY_SIZE = 40, END64_DIRECTORY_START = 48 };
enum { LOCAL_SIZE = 30, LOCAL_NAME_SIZE = 26, LOCAL_EXTRA_SIZE = 28 };
enum {
    ENTRY_SIZE = 46,
    ENTRY_FLAGS = 8,
    ENTRY_METHOD = 10,
    ENTRY_PACKED_SIZE = 20,
    ENTRY_PLAIN_SIZE = 24,
    ENTRY_NAME_SIZE = 28,
    ENTRY_EXTRA_SIZE = 30,
    ENTRY_COMMENT_SIZE = 32,
    ENTRY_LOCAL_START = 42,
};

enum { ENCRYPTED = 1, ZIP64_FIELD = 1, LONGEST_COMMENT = 0xffff, LARGEST_DIRECTORY = 1 << 20 };

static bool is_record(const char *bytes, const char *signature) {
    return memcmp(bytes, signature, 4) == 0;
}

static size_t size_at(const char *bytes) {
    return (size_t)td_little_endian(bytes, 2);
}

static int read_end64(td_zip *zip, const char *locator, td_error *err) {
    char end[END64_SIZE];
    td_extent extent = {td_little_endian(locator + LOCATOR_END_START, 8), sizeof end};
    int rc = td_binary_read(zip->file, extent, end, err);
    if (rc != SQLITE_OK) return rc;
    if (!is_record(end, "PK\6\6"))
        return td_fail_at(err, TD_DAMAGED, extent.start, "the ZIP64 end record is damaged");
    zip->extent.start = td_little_endian(end + END64_DIRECTORY_START, 8);
    zip->extent.size = td_little_endian(end + END64_DIRECTORY_SIZE, 8);
    return SQLITE_OK;
}

/* Only a comment, whose size it gives, may follow the end record. */
static int read_end(td_zip *zip, const char *tail, int64_t tail_size, td_error *err) {
    for (int64_t at = tail_size - END_SIZE; at >= 0; at--) {
        const char *end = tail + at;
        if (!is_record(end, "PK\5\6") ||
            td_little_endian(end + END_COMMENT_SIZE, 2) != tail_size - END_SIZE - at)
            continue;
        if (at >= LOCATOR_SIZE && is_record(end - LOCATOR_SIZE, "PK\6\7"))
            return read_end64(zip, end - LOCATOR_SIZE, err);
        zip->extent.start = td_little_endian(end + END_DIRECTORY_START, 4);
        zip->extent.size = td_little_endian(end + END_DIRECTORY_SIZE, 4);
        return SQLITE_OK;
    }
    return td_fail_at(err, TD_DAMAGED, zip->file->size,
                      "the file ends early: its ZIP directory is missing");
}

static int find_directory(td_zip *zip, td_error *err) {
    int64_t size = LOCATOR_SIZE + END_SIZE + LONGEST_COMMENT;
    if (size > zip->file->size) size = zip->file->size;
    char *tail = NULL;
    int rc = td_binary_fetch(zip->file, (td_extent){zip->file->size - size, size}, &tail, err);
    if (rc == SQLITE_OK) rc = read_end(zip, tail, size, err);
    free(tail);
    return rc;
}

int td_zip_open(td_zip *zip, const td_binary *file, td_error *err) {
    *zip = (td_zip){.file = file};
    int rc = find_directory(zip, err);
    if (rc != SQLITE_OK) return rc;
    if (zip->extent.size > LARGEST_DIRECTORY)
        return td_fail(err, TD_DAMAGED, "its ZIP directory is too large for a single tensor");
    return td_binary_fetch(file, zip->extent, &zip->directory, err);
}

/* The numbers that were too large for their places in an entry. Empty if it has none. */
static td_text wide_numbers(const char *entry) {
    const char *field = entry + ENTRY_SIZE + size_at(entry + ENTRY_NAME_SIZE);
    const char *end = field + size_at(entry + ENTRY_EXTRA_SIZE);
    while (end - field >= 4 && size_at(field + 2) <= (size_t)(end - field - 4)) {
        td_text contents = {field + 4, size_at(field + 2)};
        if (size_at(field) == ZIP64_FIELD) return contents;
        field = td_text_end(contents);
    }
    return TD_NO_TEXT;
}

static int64_t take_number(const char *place, td_text *wide) {
    int64_t number = td_little_endian(place, 4);
    if (number != UINT32_MAX || wide->size < 8) return number;
    number = td_little_endian(wide->data, 8);
    *wide = td_text_between(wide->data + 8, td_text_end(*wide));
    return number;
}

/* The bytes follow the local header, whose extra field is not that of the directory's entry. */
static int locate(const td_zip *zip, const char *entry, td_extent *member, td_error *err) {
    td_text name = {entry + ENTRY_SIZE, size_at(entry + ENTRY_NAME_SIZE)};
    td_text wide = wide_numbers(entry);
    int64_t size = take_number(entry + ENTRY_PLAIN_SIZE, &wide);
    int64_t packed_size = take_number(entry + ENTRY_PACKED_SIZE, &wide);
    int64_t start = take_number(entry + ENTRY_LOCAL_START, &wide);
    if (size_at(entry + ENTRY_METHOD) != 0 || entry[ENTRY_FLAGS] & ENCRYPTED || size != packed_size)
        return td_fail(err, TD_DAMAGED, "its member %.*s is compressed or encrypted",
                       TD_QUOTE(name));

    char local[LOCAL_SIZE];
    int rc = td_binary_read(zip->file, (td_extent){start, sizeof local}, local, err);
    if (rc != SQLITE_OK) return rc;
    if (!is_record(local, "PK\3\4"))
        return td_fail_at(err, TD_DAMAGED, start, "the header of its member %.*s is damaged",
                          TD_QUOTE(name));
    size_t skipped = size_at(local + LOCAL_NAME_SIZE) + size_at(local + LOCAL_EXTRA_SIZE);
    *member = (td_extent){start + LOCAL_SIZE + (int64_t)skipped, size};
    return td_binary_check(zip->file, *member, err);
}

/* 0 unless a whole entry lies in the `room` bytes. */
static size_t entry_size(const char *entry, size_t room) {
    if (room < ENTRY_SIZE || !is_record(entry, "PK\1\2")) return 0;
    size_t size = ENTRY_SIZE + size_at(entry + ENTRY_NAME_SIZE) +
                  size_at(entry + ENTRY_EXTRA_SIZE) + size_at(entry + ENTRY_COMMENT_SIZE);
    return size <= room ? size : 0;
}

int td_zip_find(const td_zip *zip, const char *folder, td_text name, td_extent *member,
                td_error *err) {
    for (int64_t at = 0; at < zip->extent.size;) {
        const char *entry = zip->directory + at;
        size_t size = entry_size(entry, (size_t)(zip->extent.size - at));
        if (size == 0)
            return td_fail_at(err, TD_DAMAGED, zip->extent.start + at,
                              "its ZIP directory is damaged");
        td_text path = {entry + ENTRY_SIZE, size_at(entry + ENTRY_NAME_SIZE)};
        td_text_take_first(&path, '/');
        if (path.data && td_text_cut_prefix(&path, folder) && td_text_equal(path, name))
            return locate(zip, entry, member, err);
        at += (int64_t)size;
    }
    return td_fail(err, SQLITE_NOTFOUND, "the archive has no member %s%.*s", folder,
                   TD_QUOTE(name));
}

void td_zip_close(td_zip *zip) {
    free(zip->directory);
    zip->directory = NULL;
}
