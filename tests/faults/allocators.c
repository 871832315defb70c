#include "tests/faults/allocators.h"

#include <cjson/cJSON.h>
#include <dirent.h>
#include <errno.h>
#include <sqlite3.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

static _Thread_local bool is_caller;
static allocator chosen = ALLOCATORS;
static long first_refused, last_refused;
static atomic_long requests, blocks_held;
static sqlite3_mem_methods sqlite_own;

void allocators_refuse(allocator which, long first, long last) {
    chosen = which;
    first_refused = first;
    last_refused = last;
    requests = 0;
}

long allocators_relent(void) {
    chosen = ALLOCATORS;
    return requests;
}

long allocators_blocks_held(void) {
    return blocks_held;
}

static bool refuses(allocator in_caller, allocator in_workers) {
    if (chosen != (is_caller ? in_caller : in_workers)) return false;
    long number = requests++;
    if (number < first_refused || number > last_refused) return false;
    errno = ENOMEM;
    return true;
}

static bool libc_refuses(void) {
    return refuses(LIBC_IN_CALLER, LIBC_IN_WORKERS);
}

static bool sqlite_refuses(void) {
    return refuses(SQLITE_IN_CALLER, SQLITE_IN_WORKERS);
}

static void *held(void *block) {
    blocks_held += block != NULL;
    return block;
}

/* rules.mk lists the same functions for the linker, which chose these names. */
// NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses)
#define WRAP(type, name, ...)                                                                      \
    type __real_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__);                                                               \
    type __wrap_##name(__VA_ARGS__)

WRAP(void *, malloc, size_t size) {
    return libc_refuses() ? NULL : held(__real_malloc(size));
}

WRAP(void *, calloc, size_t count, size_t size) {
    return libc_refuses() ? NULL : held(__real_calloc(count, size));
}

WRAP(void *, realloc, void *block, size_t size) {
    if (!block) return __wrap_malloc(size);
    return libc_refuses() ? NULL : __real_realloc(block, size);
}

WRAP(char *, strdup, const char *string) {
    return libc_refuses() ? NULL : held(__real_strdup(string));
}

WRAP(char *, realpath, const char *path, char *room) {
    if (room) return __real_realpath(path, room);
    return libc_refuses() ? NULL : held(__real_realpath(path, NULL));
}

WRAP(void, free, void *block) {
    blocks_held -= block != NULL;
    __real_free(block);
}

/* What these hold shows as an open descriptor. */
WRAP(DIR *, opendir, const char *path) {
    return libc_refuses() ? NULL : __real_opendir(path);
}

WRAP(FILE *, fopen64, const char *path, const char *mode) {
    return libc_refuses() ? NULL : __real_fopen64(path, mode);
}
// NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses)

static void *sqlite_allocate(int size) {
    return sqlite_refuses() ? NULL : held(sqlite_own.xMalloc(size));
}

static void *sqlite_resize(void *block, int size) {
    return sqlite_refuses() ? NULL : sqlite_own.xRealloc(block, size);
}

static void sqlite_release(void *block) {
    blocks_held--;
    sqlite_own.xFree(block);
}

bool allocators_install(void) {
    is_caller = true;
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
    if (sqlite3_config(SQLITE_CONFIG_GETMALLOC, &sqlite_own) != SQLITE_OK) return false;
    sqlite3_mem_methods methods = sqlite_own;
    methods.xMalloc = sqlite_allocate;
    methods.xRealloc = sqlite_resize;
    methods.xFree = sqlite_release;
    return sqlite3_config(SQLITE_CONFIG_MALLOC, &methods) == SQLITE_OK;
}
