#include "loaders/read/zip.h"

#include "loaders/base/buffer.h"

#include <stdlib.h>
#include <zip.h>
#include <zlib.h>

enum { NO_CRC = 0, BLOCK_SIZE = 128 << 10 };

struct td_zip {
    zip_t *archive;
    td_buffer path; /* of the member that is looked for */

    /* libzip reads the file through `serve`. */
    const td_binary *file;
    int64_t position, bytes_read;
    zip_error_t error;
    int read_rc; /* the failure of a read, which `err` explains */
    td_error *err;
};

static zip_int64_t serve_read(td_zip *zip, void *into, zip_uint64_t room) {
    zip_uint64_t left = (zip_uint64_t)(zip->file->size - zip->position);
    td_extent extent = {zip->position, (int64_t)(room < left ? room : left)};
    zip->bytes_read += extent.size;
    if (!zip->archive && zip->bytes_read > TD_ZIP_DIRECTORY_MB << 20)
        zip->read_rc = td_fail(zip->err, TD_DAMAGED, "its ZIP directory is larger than %d MB",
                               TD_ZIP_DIRECTORY_MB);
    if (zip->read_rc == SQLITE_OK) zip->read_rc = td_binary_read(zip->file, extent, into, zip->err);
    if (zip->read_rc != SQLITE_OK) {
        zip_error_set(&zip->error, ZIP_ER_READ, 0);
        return -1;
    }
    zip->position += extent.size;
    return extent.size;
}

static zip_int64_t serve_seek(td_zip *zip, void *arguments, zip_uint64_t size) {
    zip_int64_t position = zip_source_seek_compute_offset(
        (zip_uint64_t)zip->position, (zip_uint64_t)zip->file->size, arguments, size, &zip->error);
    if (position < 0) return -1;
    zip->position = position;
    return 0;
}

/* A zip_source_callback. */
static zip_int64_t serve(void *context, void *data, zip_uint64_t size, zip_source_cmd_t command) {
    td_zip *zip = context;
    zip_stat_t *status = data;
    switch (command) {
    case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_SEEKABLE;
    case ZIP_SOURCE_READ:
        return serve_read(zip, data, size);
    case ZIP_SOURCE_SEEK:
        return serve_seek(zip, data, size);
    case ZIP_SOURCE_TELL:
        return zip->position;
    case ZIP_SOURCE_STAT:
        status->size = (zip_uint64_t)zip->file->size;
        status->valid |= ZIP_STAT_SIZE;
        return sizeof *status;
    case ZIP_SOURCE_ERROR:
        return zip_error_to_data(&zip->error, data, size);
    default: /* the caller opens and closes the file */
        return 0;
    }
}

static int fail_with(const td_zip *zip, zip_error_t *error) {
    int code = zip_error_code_zip(error);
    if (zip->read_rc != SQLITE_OK) return zip->read_rc;
    if (code == ZIP_ER_MEMORY) return SQLITE_NOMEM;
    if (code == ZIP_ER_NOZIP)
        return td_fail_at(zip->err, TD_DAMAGED, zip->file->size,
                          "the file ends early: its ZIP directory is missing");
    return td_fail(zip->err, TD_DAMAGED, "its ZIP archive is damaged (%s)",
                   zip_error_strerror(error));
}

int td_zip_open(td_zip **zip, const td_binary *file, td_error *err) {
    td_zip *self = *zip = malloc(sizeof *self);
    if (!self) return SQLITE_NOMEM;
    *self = (td_zip){.file = file, .err = err};
    zip_error_t error;
    zip_error_init(&error);
    zip_error_init(&self->error);
    zip_source_t *source = zip_source_function_create(serve, self, &error);
    if (source) self->archive = zip_open_from_source(source, ZIP_RDONLY, &error);
    int rc = self->archive ? SQLITE_OK : fail_with(self, &error);
    if (!self->archive) zip_source_free(source);
    zip_error_fini(&error);
    return rc;
}

/* libzip has no call that tells where a member begins, but it goes there to read the first byte. */
static int find_start(td_zip *zip, const zip_stat_t *status, int64_t *start) {
    char first;
    zip_file_t *member = zip_fopen_index(zip->archive, status->index, ZIP_FL_COMPRESSED);
    if (!member) return fail_with(zip, zip_get_error(zip->archive));
    zip_int64_t count = status->size > 0 ? zip_fread(member, &first, sizeof first) : 0;
    int rc = count < 0 ? fail_with(zip, zip_file_get_error(member)) : SQLITE_OK;
    *start = zip->position - count;
    (void)zip_fclose(member); /* it would repeat the failure of the read */
    return rc;
}

/* The top folder is that of the first member. NULL if memory is out. */
static const char *make_path(td_zip *zip, const char *folder, td_text name) {
    td_text first = td_text_of(zip_get_name(zip->archive, 0, 0));
    zip->path.size = 0;
    td_buffer_add(&zip->path, td_text_take_first(&first, '/'));
    td_buffer_add_char(&zip->path, '/');
    td_buffer_add_string(&zip->path, folder);
    td_buffer_add(&zip->path, name);
    return td_buffer_string(&zip->path);
}

int td_zip_find(td_zip *zip, const char *folder, td_text name, td_zip_member *member,
                td_error *err) {
    zip->err = err;
    const char *path = make_path(zip, folder, name);
    if (!path) return SQLITE_NOMEM;
    zip_int64_t index = zip_name_locate(zip->archive, path, 0);
    if (index < 0)
        return td_fail(err, SQLITE_NOTFOUND, "the archive has no member %s%.*s", folder,
                       TD_QUOTE(name));
    zip_stat_t status;
    if (zip_stat_index(zip->archive, (zip_uint64_t)index, 0, &status) != 0)
        return fail_with(zip, zip_get_error(zip->archive));
    if (status.comp_method != ZIP_CM_STORE || status.encryption_method != ZIP_EM_NONE ||
        status.comp_size != status.size)
        return td_fail(err, TD_DAMAGED, "its member %s is compressed or encrypted", path);

    *member = (td_zip_member){.extent.size = (int64_t)status.size, .crc = status.crc};
    int rc = find_start(zip, &status, &member->extent.start);
    return rc == SQLITE_OK ? td_binary_check(zip->file, member->extent, err) : rc;
}

void td_zip_close(td_zip *zip) {
    if (!zip) return;
    if (zip->archive) zip_discard(zip->archive);
    zip_error_fini(&zip->error);
    td_buffer_free(&zip->path);
    free(zip);
}

static int compare_crc(td_zip_member member, uLong found, td_error *err) {
    if (member.crc == NO_CRC || member.crc == found) return SQLITE_OK;
    return td_fail_at(err, TD_DAMAGED, member.extent.start,
                      "the file is damaged: the next %lld bytes do not match their CRC-32",
                      (long long)member.extent.size);
}

int td_zip_check(const td_binary *file, td_zip_member member, td_error *err) {
    if (member.crc == NO_CRC) return SQLITE_OK;
    unsigned char *bytes = malloc(BLOCK_SIZE);
    if (!bytes) return SQLITE_NOMEM;
    uLong crc = 0;
    int rc = SQLITE_OK;
    for (int64_t done = 0; rc == SQLITE_OK && done < member.extent.size; done += BLOCK_SIZE) {
        int64_t left = member.extent.size - done;
        td_extent block = {member.extent.start + done, left < BLOCK_SIZE ? left : BLOCK_SIZE};
        rc = td_binary_read(file, block, bytes, err);
        if (rc == SQLITE_OK) crc = crc32_z(crc, bytes, (size_t)block.size);
    }
    free(bytes);
    return rc == SQLITE_OK ? compare_crc(member, crc, err) : rc;
}

int td_zip_fetch(const td_binary *file, td_zip_member member, char **bytes, td_error *err) {
    int rc = td_binary_fetch(file, member.extent, bytes, err);
    if (rc != SQLITE_OK) return rc;
    uLong crc = crc32_z(0, (const unsigned char *)*bytes, (size_t)member.extent.size);
    return compare_crc(member, crc, err);
}
