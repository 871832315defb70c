#include "tests/unit/unit.h"

#include "ext/trenddb.h"

#include <CUnit/Basic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* This file is the host, so it calls the library itself. */
#undef sqlite3_auto_extension
#undef sqlite3_open
#undef sqlite3_close

static char scratch_path[] = "/tmp/trenddb-unit-XXXXXX";

static void give_up(const char *what) {
    fprintf(stderr, "unit tests: cannot %s\n", what);
    exit(EXIT_FAILURE);
}

void unit_register(const char *file, const char *name, void (*test)(void)) {
    if (!CU_registry_initialized() && CU_initialize_registry() != CUE_SUCCESS) give_up("start");
    CU_pSuite suite = CU_get_suite(file);
    if (!suite) suite = CU_add_suite(file, NULL, NULL);
    if (!suite || !CU_add_test(suite, name, test)) give_up("register a test");
}

uint64_t unit_random(uint64_t *state) {
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*state ^ *state >> 32) * 0x9E3779B97F4A7C15U;
    return mixed ^ mixed >> 29;
}

const char *unit_file(td_text contents) {
    FILE *file = fopen(scratch_path, "wb");
    if (!file || fwrite(contents.data, 1, contents.size, file) != contents.size || fclose(file))
        give_up("write the scratch file");
    return scratch_path;
}

int main(void) {
    /* Opening a connection hands the extension its table of SQLite's functions. */
    sqlite3 *db = NULL;
    if (sqlite3_auto_extension((void (*)(void))sqlite3_trenddb_init) != SQLITE_OK ||
        sqlite3_open(":memory:", &db) != SQLITE_OK || sqlite3_close(db) != SQLITE_OK)
        give_up("load the extension");
    int scratch = mkstemp(scratch_path);
    if (scratch < 0 || close(scratch) != 0) give_up("make a scratch file");

    CU_basic_set_mode(CU_BRM_NORMAL);
    bool passed = CU_basic_run_tests() == CUE_SUCCESS && CU_get_number_of_failures() == 0;
    CU_cleanup_registry();
    unlink(scratch_path);
    return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
