/* starve SQLITE_TRIALS OTHER_TRIALS DATABASE SETUP STATEMENT [OUTPUT]
 *
 * Runs STATEMENT again and again, on a connection that SETUP has prepared, while each allocation
 * fails in turn: alone, and with all that follow. Each time it must give the result that it gives
 * undisturbed, or else report the lack of memory and leave DATABASE and OUTPUT byte for byte as
 * they were. Nothing may leak. It prints what it tried, and leaves the files as a success does.
 *
 * The numbers thin the trials to about so many for each allocator, unless they are 0. The first is
 * for SQLite's on the calling thread, which is asked tens of thousands of times. */
#define SQLITE_CORE /* this is the host, which calls the library itself */
#include "ext/trenddb.h"
#include "loaders/base/buffer.h"
#include "tests/faults/allocators.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { DATABASE, OUTPUT, FILES, MOST_COMPLAINTS = 12, LOW_DESCRIPTORS = 32 };

typedef struct state {
    td_buffer files[FILES]; /* empty if there is no such file */
    uint64_t rows;          /* a digest */
} state;

typedef struct experiment {
    long sqlite_trials, other_trials;
    const char *paths[FILES];
    const char *setup, *statement;
    sqlite3 *db;
    bool owns_transaction; /* the setup has begun one */
    state before, after;
    int complaints;
} experiment;

static const char *const allocator_names[ALLOCATORS] = {"libc in caller", "libc in workers",
                                                        "sqlite in caller", "sqlite in workers"};

static void require(bool holds, const char *what) {
    if (holds) return;
    (void)fprintf(stderr, "starve: cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static void read_file(const char *path, td_buffer *contents) {
    char block[1 << 16];
    FILE *file = path ? fopen(path, "rb") : NULL;
    for (size_t size; file && (size = fread(block, 1, sizeof block, file)) > 0;)
        td_buffer_add_bytes(contents, block, size);
    require(!contents->failed && (!file || fclose(file) == 0), "read a file");
}

static void write_file(const char *path, const td_buffer *contents) {
    if (path) (void)remove(path);
    if (contents->size == 0) return;
    FILE *file = fopen(path, "wb");
    require(file && fwrite(contents->data, contents->size, 1, file) == 1 && fclose(file) == 0,
            "write a file");
}

static void remember(const experiment *self, state *into) {
    enum { COMMITS_AT = 24, COMMITS_AGAIN_AT = 92, HEADER_SIZE = 100 };
    for (int file = 0; file < FILES; file++)
        read_file(self->paths[file], &into->files[file]);
    if (into->files[DATABASE].size < HEADER_SIZE) return;
    /* The header also counts a commit whose changes had all been undone. */
    memset(into->files[DATABASE].data + COMMITS_AT, 0, 4);
    memset(into->files[DATABASE].data + COMMITS_AGAIN_AT, 0, 4);
}

static void forget(state *known) {
    for (int file = 0; file < FILES; file++)
        td_buffer_free(&known->files[file]);
}

static bool files_are(const experiment *self, const state *expected) {
    state found = {0};
    bool are_same = true;
    remember(self, &found);
    for (int file = 0; file < FILES; file++)
        are_same &= td_text_equal(td_buffer_text(&found.files[file]),
                                  td_buffer_text(&expected->files[file]));
    forget(&found);
    return are_same;
}

static void connect_afresh(experiment *self) {
    for (int file = 0; file < FILES; file++)
        write_file(self->paths[file], &self->before.files[file]);
    require(sqlite3_open(self->paths[DATABASE], &self->db) == SQLITE_OK, "open the database");
    require(sqlite3_exec(self->db, self->setup, NULL, NULL, NULL) == SQLITE_OK, "run the setup");
    self->owns_transaction = !sqlite3_get_autocommit(self->db);
}

/* As a careless host would, whatever the result. */
static void commit_own_transaction(const experiment *self) {
    if (!self->owns_transaction || sqlite3_get_autocommit(self->db)) return;
    require(sqlite3_exec(self->db, "COMMIT", NULL, NULL, NULL) == SQLITE_OK, "commit");
}

static void disconnect(experiment *self) {
    require(sqlite3_close(self->db) == SQLITE_OK, "close the database: a statement was left");
}

static uint64_t digest(uint64_t sum, const void *bytes, size_t size) {
    for (const unsigned char *byte = bytes; size-- > 0; byte++)
        sum = (sum ^ *byte) * 0x100000001B3;
    return sum + 1;
}

/* It asks for no conversion, which would be an allocation of the host's. */
static uint64_t digest_row(uint64_t sum, sqlite3_stmt *row) {
    for (int column = 0; column < sqlite3_column_count(row); column++) {
        if (sqlite3_column_type(row, column) == SQLITE_TEXT) {
            const void *text = sqlite3_column_blob(row, column);
            sum = digest(sum, text, (size_t)sqlite3_column_bytes(row, column));
        } else {
            double number = sqlite3_column_double(row, column);
            sum = digest(sum + (uint64_t)sqlite3_column_type(row, column), &number, sizeof number);
        }
    }
    return sum;
}

static int run(const experiment *self, uint64_t *rows) {
    sqlite3_stmt *row = NULL;
    int rc = sqlite3_prepare_v2(self->db, self->statement, -1, &row, NULL);
    for (*rows = 0; row && (rc = sqlite3_step(row)) == SQLITE_ROW;)
        *rows = digest_row(*rows, row);
    (void)sqlite3_finalize(row);
    return rc;
}

/* What is wrong with the outcome of a run, or NULL. */
static const char *judge(const experiment *self, int rc, uint64_t rows) {
    if (!sqlite3_get_autocommit(self->db)) return "a transaction stays open";
    if (rc == SQLITE_DONE && rows != self->after.rows) return "it gives other rows";
    if (rc == SQLITE_DONE) return files_are(self, &self->after) ? NULL : "it writes other bytes";
    if (!files_are(self, &self->before)) return "it fails, yet the files have changed";
    bool is_about_memory =
        rc == SQLITE_NOMEM || sqlite3_extended_errcode(self->db) == SQLITE_IOERR_NOMEM;
    return is_about_memory ? NULL : sqlite3_errmsg(self->db);
}

static long resources_held(void) {
    long count = allocators_blocks_held();
    for (int descriptor = 0; descriptor < LOW_DESCRIPTORS; descriptor++)
        count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

static void complain(experiment *self, allocator which, long first, long last, const char *fault) {
    (void)fprintf(stderr, "%s, allocation %ld%s: %s\n", allocator_names[which], first,
                  last > first ? " onwards" : "", fault);
    require(++self->complaints < MOST_COMPLAINTS, "go on");
}

/* Returns whether the run asked for more after the first refusal. */
static bool try_refusing(experiment *self, allocator which, long first, long last) {
    uint64_t rows;
    long held = resources_held();
    connect_afresh(self);
    allocators_refuse(which, first, last);
    int rc = run(self, &rows);
    bool went_on = allocators_relent() > first + 1;
    commit_own_transaction(self);
    const char *fault = judge(self, rc, rows);
    if (fault) complain(self, which, first, last, fault);
    disconnect(self);
    if (resources_held() != held) complain(self, which, first, last, "it leaks");
    return went_on;
}

static long count_allocations(experiment *self, allocator which) {
    connect_afresh(self);
    allocators_refuse(which, LONG_MAX, LONG_MAX);
    int rc = run(self, &self->after.rows);
    long count = allocators_relent();
    if (rc != SQLITE_DONE) (void)fprintf(stderr, "%s\n", sqlite3_errmsg(self->db));
    require(rc == SQLITE_DONE, "run the statement even undisturbed");
    commit_own_transaction(self);
    disconnect(self);
    return count;
}

static void sweep(experiment *self, allocator which) {
    enum { LAST_ONES = 16 }; /* around the commit */
    long count = count_allocations(self, which);
    long trials = which == SQLITE_IN_CALLER ? self->sqlite_trials : self->other_trials;
    long stride = trials > 0 ? 1 + count / trials : 1;
    long tried = 0;
    for (long number = 0; number < count; number++) {
        if (number % stride != 0 && number < count - LAST_ONES) continue;
        if (try_refusing(self, which, number, number)) try_refusing(self, which, number, LONG_MAX);
        tried++;
    }
    printf("%s: %ld of %ld\n", allocator_names[which], tried, count);
}

int main(int argc, char **argv) {
    require(argc == 6 || argc == 7, "run with these arguments; see starve.c");
    experiment self = {
        .sqlite_trials = strtol(argv[1], NULL, 10),
        .other_trials = strtol(argv[2], NULL, 10),
        .paths = {argv[3], argv[6]},
        .setup = argv[4],
        .statement = argv[5],
    };
    require(allocators_install(), "replace SQLite's allocator");
    require(sqlite3_auto_extension((void (*)(void))sqlite3_trenddb_init) == SQLITE_OK, "load");

    remember(&self, &self.before);
    count_allocations(&self, LIBC_IN_CALLER);
    remember(&self, &self.after);
    for (allocator which = 0; which < ALLOCATORS; which++)
        sweep(&self, which);
    count_allocations(&self, LIBC_IN_CALLER);
    forget(&self.before);
    forget(&self.after);
    return self.complaints ? EXIT_FAILURE : EXIT_SUCCESS;
}
