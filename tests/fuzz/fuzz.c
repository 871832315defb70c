#include "tests/fuzz/fuzz.h"

#include "ext/trenddb.h"
#include "loaders/base/path.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

/* This file is the host, so it calls the library itself. */
#undef sqlite3_auto_extension
#undef sqlite3_open

enum { LONGEST_NAME = 200, PATH_ROOM = 1024 };

static char scratch[PATH_ROOM - 2 * LONGEST_NAME];

void fuzz_fail(const char *file, int line, const char *condition) {
    (void)fprintf(stderr, "%s:%d: does not hold: %s\n", file, line, condition);
    abort();
}

void fuzz_require_refusal(int rc, const td_error *err) {
    REQUIRE(rc == TD_DAMAGED || rc == TD_CUT);
    REQUIRE(err->message[0] != '\0');
}

/* The length of the character at the start of `text`, or 0. */
static size_t character_size(td_text text) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned char lead = (unsigned char)text.data[0];
    if (lead < 0x80) return 1;
    size_t size = 0;
    while (lead << size & 0x80)
        size++;
    if (size < 2 || size > 4 || size > text.size) return 0;
    uint32_t code = lead & 0x7FU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((text.data[i] & 0xC0) != 0x80) return 0;
        code = code << 6 | (text.data[i] & 0x3F);
    }
    bool is_surrogate = code >= 0xD800 && code <= 0xDFFF;
    return code >= least[size] && code <= 0x10FFFF && !is_surrogate ? size : 0;
}

bool fuzz_is_utf8(td_text text) {
    for (size_t size; text.size > 0; text = (td_text){text.data + size, text.size - size})
        if ((size = character_size(text)) == 0) return false;
    return true;
}

/* False if the name is also that of a folder, or leads through a file. */
static bool write_file(char *path, td_text contents) {
    td_error ignored;
    FILE *file = fopen(path, "wb");
    if (!file) {
        char *slash = strrchr(path, '/');
        *slash = '\0';
        (void)td_path_make_folders(path, &ignored);
        *slash = '/';
        file = fopen(path, "wb");
    }
    if (!file) return false;
    REQUIRE(fwrite(contents.data, 1, contents.size, file) == contents.size);
    REQUIRE(fclose(file) == 0);
    return true;
}

const char *fuzz_file(const char *name, td_text contents) {
    static char path[PATH_ROOM];
    (void)snprintf(path, sizeof path, "%s/%s", scratch, name);
    (void)remove(path); /* some file systems flush a file that is rewritten */
    REQUIRE(write_file(path, contents));
    return path;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_tree(const char *path) {
    (void)nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static bool is_harmless(td_text name) {
    for (size_t i = 0; i < name.size; i++)
        if (name.data[i] <= ' ' || name.data[i] > '~') return false;
    return name.size > 0 && name.size <= LONGEST_NAME && !td_text_has(name, "..");
}

const char *fuzz_folder(td_text input) {
    static const td_text heading = TD_LITERAL("==> ");
    static char folder[PATH_ROOM - LONGEST_NAME - 2];
    (void)snprintf(folder, sizeof folder, "%s/folder", scratch);
    remove_tree(folder);
    for (const char *at = td_text_find(input, heading); at;) {
        td_text contents = td_text_between(at + heading.size, td_text_end(input));
        at = td_text_find(contents, heading);
        if (at) contents = td_text_between(contents.data, at);
        td_text name = td_text_take_first(&contents, '\n');
        if (!contents.data || !is_harmless(name)) continue;
        char path[PATH_ROOM];
        (void)snprintf(path, sizeof path, "%s/%.*s", folder, (int)name.size, name.data);
        (void)write_file(path, contents);
    }
    return folder;
}

sqlite3 *fuzz_connect(void) {
    sqlite3 *db = NULL;
    REQUIRE(sqlite3_open(":memory:", &db) == SQLITE_OK);
    return db;
}

static void remove_scratch(void) {
    remove_tree(scratch);
}

sqlite3 *fuzz_empty_database(void) {
    static sqlite3 *db;
    bool is_new = !db;
    if (is_new) db = fuzz_connect();
    const char *sql = is_new ? "SELECT trend_init(); BEGIN" : "ROLLBACK; BEGIN";
    REQUIRE(sqlite3_exec(db, sql, NULL, NULL, NULL) == SQLITE_OK);
    return db;
}

/* Opening a connection hands the extension its table of SQLite's functions. */
static void set_up(void) {
    REQUIRE(sqlite3_auto_extension((void (*)(void))sqlite3_trenddb_init) == SQLITE_OK);
    sqlite3 *db = fuzz_connect();
    REQUIRE(sqlite3_close(db) == SQLITE_OK);
    const char *parent = getenv("TMPDIR");
    (void)snprintf(scratch, sizeof scratch, "%s/trenddb-fuzz-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(scratch) && atexit(remove_scratch) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!scratch[0]) set_up();
    fuzz((td_text){(const char *)data, size});
    return 0;
}
