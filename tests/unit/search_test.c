/* The search, with formats that are made up here: it must need no knowledge of the real ones. */
#include "loaders/base/path.h"
#include "loaders/load/search.h"
#include "tests/unit/support.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

static bool matches_nothing(const td_candidate *file) {
    (void)file;
    return false;
}

static int gather_ending(const char *ending, td_strings *paths, td_strings *chosen) {
    int rc = SQLITE_OK;
    for (size_t i = 0; rc == SQLITE_OK && i < paths->count; i++) {
        if (!td_text_ends_with(td_text_of(paths->items[i]), ending)) continue;
        rc = td_strings_add(chosen, paths->items[i]);
        paths->items[i] = NULL;
    }
    return rc;
}

/* A format that owns the folders called COLOR and gathers the files that end with .COLOR. */
#define FOLDER_FORMAT(color, ...)                                                                  \
    static bool owns_##color(td_text name, const td_folder *listing) {                             \
        (void)listing;                                                                             \
        return td_text_is(name, #color);                                                           \
    }                                                                                              \
    static int gather_##color(td_text folder, const td_folder *listing, td_strings *paths,         \
                              td_strings *chosen, td_arena *arena) {                               \
        (void)folder, (void)listing, (void)arena;                                                  \
        return gather_ending("." #color, paths, chosen);                                           \
    }                                                                                              \
    static const td_format color = {.name = #color,                                                \
                                    .matches = matches_nothing,                                    \
                                    .owns_folder = owns_##color,                                   \
                                    .gather = gather_##color,                                      \
                                    __VA_ARGS__}

static bool is_reserved(td_text path) {
    return td_text_ends_with(path, "/reserved.log");
}

static const char *const bulk[] = {"bulk", NULL};
FOLDER_FORMAT(red, .family = "color", .skipped_owned_folders = bulk);
FOLDER_FORMAT(blue, .family = "color", .reserves_name = is_reserved);

static bool is_log(td_text path) {
    return td_text_ends_with(path, ".log");
}

static bool has_loss(const td_candidate *file) {
    return file->head.data && td_text_has(file->head, "loss");
}

static const td_format by_content = {.name = "log",
                                     .family = "log",
                                     .matches = matches_nothing,
                                     .needs_head = is_log,
                                     .recognizes = has_loss};
static const td_format *const formats[] = {&red, &blue, &by_content, NULL};

/* An entry that ends with a slash is a folder. A file holds its own name. */
static bool make_entry(const char *root, const char *entry) {
    char path[256];
    (void)snprintf(path, sizeof path, "%s/%s", root, entry);
    if (td_text_ends_with(td_text_of(entry), "/")) return mkdir(path, 0700) == 0;
    FILE *file = fopen(path, "w");
    if (!file) return false;
    bool is_written = fputs(entry, file) >= 0;
    return fclose(file) == 0 && is_written;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void add_name(td_buffer *out, const char *path) {
    td_buffer_add_char(out, ' ');
    td_buffer_add(out, td_path_name(td_text_of(path), 0));
}

/* `expected` has "FORMAT: FILE ...; " for each job, and then "ignored: FILE ...". */
static void check_search(const char *const *entries, const char *wanted, const char *expected) {
    char root[] = "/tmp/trenddb-search-XXXXXX";
    REQUIRE(mkdtemp(root));
    for (const char *const *entry = entries; *entry; entry++)
        CHECK(make_entry(root, *entry), "making %s", *entry);

    td_error err;
    td_discovery found = {formats, &(td_options){.format = wanted}, .err = &err};
    td_buffer account = {0};
    CHECK_INT("result", td_search(&found, root, 0), SQLITE_OK);
    for (size_t i = 0; i < found.jobs.count; i++) {
        const td_job *job = &found.jobs.items[i];
        unit_printf(&account, "%s:", job->format->name);
        for (int file = job->is_folder ? 1 : 0; file < job->file_count; file++)
            add_name(&account, job->files[file].path);
        td_buffer_add_string(&account, "; ");
    }
    td_buffer_add_string(&account, "ignored:");
    for (size_t i = 0; i < found.ignored.count; i++)
        add_name(&account, found.ignored.items[i]);
    CHECK_TEXT("search", td_buffer_text(&account), expected);

    td_buffer_free(&account);
    td_discovery_free(&found);
    CHECK_INT("removal", nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS), 0);
}

TEST(each_format_owns_its_folders_and_skips_its_own_subfolders) {
    static const char *const entries[] = {
        "blue/", "blue/a.blue", "blue/b.red", "blue/bulk/",     "blue/bulk/c.blue",
        "red/",  "red/d.red",   "red/bulk/",  "red/bulk/e.red", NULL};
    check_search(entries, NULL, "blue: a.blue c.blue; red: d.red; ignored: b.red bulk");
    check_search(entries, "red", "red: b.red; red: d.red; ignored: c.blue a.blue bulk");
}

TEST(formats_share_a_folder_that_none_owns) {
    static const char *const entries[] = {"a.red", "b.blue", "c.red", "d.txt", NULL};
    check_search(entries, NULL, "red: a.red c.red; blue: b.blue; ignored: d.txt");
}

TEST(a_file_is_recognized_by_content_only_where_its_format_asks_for_the_head) {
    static const char *const entries[] = {"loss.log", "loss.txt", "other.log", NULL};
    check_search(entries, NULL, "log: loss.log; ignored: loss.txt other.log");
}

TEST(a_reserved_name_is_kept_from_other_formats) {
    static const char *const entries[] = {"loss/", "loss/a.log", "loss/reserved.log", NULL};
    check_search(entries, "log", "log: a.log; ignored: reserved.log");
}
