#include "loaders/load/unread.h"

#include "loaders/base/path.h"

#include <unistd.h>

static const char *const archives[] = {".zip", ".tar", ".tar.xz", ".tar.bz2", ".tgz", ".txz",
                                       ".7z",  ".rar", ".xz",     ".bz2",     ".lz4", NULL};
static const char *const workbooks[] = {".xlsx", ".xls", ".ods", NULL};
static const char *const texts[] = {".csv", ".tsv", ".json", NULL};

static bool cut_ending(td_text *path, const char *const *endings) {
    for (; *endings; endings++) {
        size_t size = strlen(*endings);
        if (path->size < size ||
            !td_text_is_nocase((td_text){td_text_end(*path) - size, size}, *endings))
            continue;
        path->size -= size;
        return true;
    }
    return false;
}

/* Also with something after it, as in dump.json.bak. */
static bool has_text_ending(td_text name) {
    for (; name.data; td_text_take_last(&name, '.'))
        if (cut_ending(&name, texts) ||
            (td_text_cut_suffix(&name, "~") && cut_ending(&name, texts)))
            return true;
    return false;
}

/* Whether a format knows the name, and so has left the file out for a reason: it is a copy, an
 * older export, or not what the option `format` asks for. */
static bool is_known_name(td_format_list formats, td_text path) {
    for (td_format_list format = formats; *format; format++)
        if ((*format)->reserves_name && (*format)->reserves_name(path)) return true;
    return td_format_detect(formats, &(td_candidate){.path = path}, NULL) != NULL;
}

static const td_format *find_by_head(const td_discovery *discovery, const td_candidate *file) {
    for (td_format_list next = discovery->formats; *next; next++) {
        const td_format *format = *next;
        if (format->is_addition) continue; /* it has judged the file by its contents already */
        bool judges_heads = format->needs_head && format->needs_head(file->path);
        if (td_format_is_wanted(format, discovery->options->format) &&
            (judges_heads ? format->recognizes : format->matches)(file))
            return format;
    }
    return NULL;
}

static int explain_text(const td_discovery *discovery, const char *path, td_error *why) {
    td_input input = {0};
    int rc = td_search_open_head(&input, path);
    td_candidate file = {td_path_unpacked(td_text_of(path)), .head = td_input_window(&input)};
    const td_format *format = rc == SQLITE_OK && input.data ? find_by_head(discovery, &file) : NULL;
    if (format)
        td_error_set(
            why, TD_NO_OFFSET,
            "it is not loaded: it looks like the format %s, but its name or folder does not; "
            "give it its original name",
            format->name);
    td_input_close(&input);
    return rc;
}

/* `stem` is the path without its ending. Nothing is missing if the plain file lies beside it. */
static int explain_container(const td_discovery *discovery, td_text stem, bool is_workbook,
                             td_error *why) {
    char *plain = sqlite3_mprintf("%.*s%s", (int)stem.size, stem.data, is_workbook ? ".csv" : "");
    if (!plain) return SQLITE_NOMEM;
    bool is_missing = access(plain, F_OK) != 0;
    if (is_missing && !is_workbook)
        td_error_set(why, TD_NO_OFFSET, "%s",
                     "it is not loaded: only gzip and zstd are read, so unpack it first");
    else if (is_missing && is_known_name(discovery->formats, td_text_of(plain)))
        td_error_set(why, TD_NO_OFFSET, "%s",
                     "it is not loaded: it is a workbook, so save it as CSV");
    sqlite3_free(plain);
    return SQLITE_OK;
}

int td_unread_explain(const td_discovery *discovery, const char *path, td_error *why) {
    td_text plain = td_path_unpacked(td_text_of(path));
    td_text name = td_path_name(plain, 0);
    why->message[0] = '\0';
    /* PyTorch's examples call a checkpoint NAME.pth.tar. */
    if (td_text_starts_with(name, ".") || td_text_ends_with(name, ".pth.tar")) return SQLITE_OK;
    if (cut_ending(&plain, archives)) return explain_container(discovery, plain, false, why);
    if (cut_ending(&plain, workbooks)) return explain_container(discovery, plain, true, why);
    if (!has_text_ending(name) || is_known_name(discovery->formats, plain)) return SQLITE_OK;
    return explain_text(discovery, path, why);
}
