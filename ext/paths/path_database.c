#include "ext/paths/path_database.h"

#include "loaders/base/path.h"
#include "loaders/formats/format_list.h"
#include "loaders/load/discover.h"
#include "loaders/load/load.h"
#include "loaders/read/database.h"
#include "loaders/read/json/json_write.h"

#include <sys/stat.h>
#include <unistd.h>

enum {
    SMALL_LOAD_BYTES = 32 << 20, /* of input; such a load takes up to about 110 MB of memory */
    GZIP_RATIO = 20,             /* about how much a dump shrinks */
};

/* The file is read through SQLite. Closing a descriptor of our own would drop any locks that the
 * host holds on it. */
static bool has_sqlite_header(sqlite3 *handle) {
    char head[sizeof TD_SQLITE_MAGIC];
    sqlite3_file *file = NULL;
    if (sqlite3_file_control(handle, "main", SQLITE_FCNTL_FILE_POINTER, &file) != SQLITE_OK)
        return false;
    return file->pMethods && file->pMethods->xRead(file, head, sizeof head, 0) == SQLITE_OK &&
           memcmp(head, TD_SQLITE_MAGIC, sizeof head) == 0;
}

static int read_schema(td_db *db, void *unused) {
    (void)unused;
    return td_db_script(db, "SELECT 1 FROM main.sqlite_schema LIMIT 1");
}

int td_path_database_open(td_path_database *self, const char *path, td_db *host) {
    struct stat status;
    self->host = host;
    self->path = path;
    if (stat(path, &status) != 0) return td_fail_errno(host->err, SQLITE_ERROR, path);
    if (!S_ISREG(status.st_mode)) return SQLITE_OK;

    int rc = td_connection_open(&self->connection, path, host->err);
    self->is_database = rc == SQLITE_OK && has_sqlite_header(self->connection.db.handle);
    if (!self->is_database) {
        td_connection_close(&self->connection);
        return rc == SQLITE_CANTOPEN ? SQLITE_OK : rc; /* the load will say what is wrong */
    }
    /* SQLite's message about a damaged database does not name the file. */
    rc = td_path_database_run(self, read_schema, NULL);
    if (rc == SQLITE_OK || rc == SQLITE_NOMEM) return rc;
    return td_fail(host->err, rc, "%s: %s", path, host->err->message);
}

void td_path_database_close(td_path_database *self) {
    td_connection_close(&self->connection);
    if (self->scratch) (void)unlink(self->scratch); /* a file that stays does no harm */
    sqlite3_free(self->scratch);
    td_summary_free(&self->load_summary);
}

int td_path_database_run(td_path_database *self, int (*work)(td_db *db, void *context),
                         void *context) {
    td_connection_task task = {&self->connection, work, context};
    return td_connection_run(&task, 1, self->host, NULL);
}

int td_path_database_attach(const td_path_database *self, td_db *db, const char *schema) {
    const char *file = self->is_database ? self->path : self->scratch;
    return td_db_execute(db, "ATTACH ?1 AS ?2", TD_TUPLE(td_str(file), td_str(schema)));
}

static int find_row(td_db *db, void *query) {
    int64_t found = 0;
    int rc = td_db_select_int(db, query, TD_EMPTY_TUPLE, &found);
    return rc == SQLITE_OK && found != 1 ? SQLITE_NOTFOUND : rc;
}

/* Fails if the path has no file to load. `*bytes` is an estimate of their unpacked size. */
static int find_files(const td_path_database *self, const td_options *options, int64_t *bytes) {
    td_discovery discovery = {.formats = td_formats, .options = options, .err = self->host->err};
    int rc = td_discover(&discovery, self->path);
    bool has_gzip = false;
    for (size_t i = 0; i < discovery.jobs.count; i++) {
        td_text path = td_text_of(td_job_path(&discovery.jobs.items[i]));
        has_gzip |= td_path_unpacked(path).size < path.size;
    }
    *bytes = td_jobs_bytes(&discovery.jobs) * (has_gzip ? GZIP_RATIO : 1);
    td_discovery_free(&discovery);
    return rc;
}

/* The search is not told the format, since it would then take any file that is named for one. */
static int find_format(const td_path_database *self, const char *format) {
    const td_options defaults = {0};
    td_discovery discovery = {.formats = td_formats, .options = &defaults, .err = self->host->err};
    int rc = td_discover(&discovery, self->path);
    bool is_found = false;
    for (size_t i = 0; i < discovery.jobs.count; i++)
        is_found |= td_format_is_wanted(discovery.jobs.items[i].format, format);
    td_discovery_free(&discovery);
    return rc == SQLITE_OK && !is_found ? SQLITE_NOTFOUND : rc;
}

int td_path_database_holds(td_path_database *self, const char *query, const char *format,
                           bool *holds) {
    int rc = self->is_database ? td_path_database_run(self, find_row, (void *)query)
                               : find_format(self, format);
    *holds = rc == SQLITE_OK;
    /* A fault of the path itself is reported later, by whatever reads it. */
    return rc == SQLITE_NOMEM || rc == SQLITE_INTERRUPT ? rc : SQLITE_OK;
}

static int make_scratch(td_path_database *self) {
    td_error *err = self->host->err;
    char *path = NULL;
    int descriptor;
    int rc = td_path_make_temporary(&path, &descriptor, err);
    if (rc != SQLITE_OK) {
        sqlite3_free(path);
        return rc == SQLITE_NOMEM ? rc : td_fail(err, rc, "cannot make a file: %s", err->message);
    }
    self->scratch = path;
    (void)close(descriptor); /* nothing was written */
    return td_connection_open(&self->connection, path, err);
}

static int load(td_db *db, void *context) {
    td_path_database *self = context;
    int rc = td_db_script(db, "PRAGMA synchronous = OFF");
    if (rc != SQLITE_OK) return rc;
    return td_load(db, self->path, self->load_options, &self->connection.progress,
                   &self->load_summary, NULL);
}

/* A load is bound by its one writer, so two at once take little longer than one. But each may fill
 * its caches, and two full sets would pass the limit on memory. So only small loads run together.
 */
static int may_load_together(const td_path_database *paths, size_t count, const td_options *options,
                             bool *may) {
    *may = count > 1;
    for (const td_path_database *self = paths; *may && self < paths + count; self++) {
        int64_t bytes = 0;
        int rc = self->is_database ? SQLITE_OK : find_files(self, options, &bytes);
        if (rc == SQLITE_NOMEM) return rc; /* the load will report any other failure */
        *may = bytes <= SMALL_LOAD_BYTES;
    }
    return SQLITE_OK;
}

int td_path_databases_load(td_path_database *paths, size_t count, const td_options *options,
                           const td_progress *progress) {
    td_connection_task tasks[TD_MOST_CONNECTION_TASKS];
    size_t task_count = 0;
    bool together = false;
    int rc = may_load_together(paths, count, options, &together);
    for (td_path_database *self = paths; rc == SQLITE_OK && self < paths + count; self++) {
        if (self->is_database) continue;
        rc = make_scratch(self);
        self->load_options = options;
        tasks[task_count++] = (td_connection_task){&self->connection, load, self};
    }
    size_t at_once = together ? task_count : 1;
    for (size_t first = 0; rc == SQLITE_OK && first < task_count; first += at_once)
        rc = td_connection_run(&tasks[first], at_once, paths->host, progress);
    return rc;
}

void td_path_databases_write_loads(const td_path_database *paths, size_t count, td_buffer *json) {
    const char *opening = "{";
    td_json_write_key(json, td_text_of("loads"));
    td_buffer_add_char(json, '[');
    for (const td_path_database *self = paths; self < paths + count; self++) {
        if (!self->scratch) continue;
        td_buffer_add_string(json, opening);
        td_json_write_string_member(json, "path", self->path);
        td_summary_write(&self->load_summary, json);
        opening = ",{";
    }
    td_buffer_add_char(json, ']');
}
