#include "loaders/formats/curves/file_names.h"

#include "loaders/base/number.h"
#include "loaders/base/path.h"
#include "loaders/formats/monitor/monitor_layout.h"

bool td_name_fits_any(td_text path, const char *const *patterns) {
    char name[256];
    td_text own = td_path_name(td_path_unpacked(path), 0);
    sqlite3_snprintf(sizeof name, name, "%.*s", (int)own.size, own.data);
    for (; *patterns; patterns++)
        if (sqlite3_strglob(*patterns, name) == 0) return true;
    return false;
}

bool td_is_named_for_curves(td_text path) {
    return TD_NAME_FITS(path, "metrics*", "curves*", "wandb_export*", "run-*-tag-*");
}

static const char *const evaluations[] = {"validation", "valid", "val", "eval", "test", NULL};

/* Its other words must say no more than that it is a log: test_lr3.csv is a run. */
static td_text find_evaluation_in(td_text name) {
    static const char *const neutral[] = {"metrics", "curves", "log", "loss", "history",
                                          "results", "csv",    "tsv", "json", "jsonl",
                                          "ndjson",  "txt",    NULL};
    td_text found = TD_NO_TEXT;
    for (const char *at = name.data; at < td_text_end(name); at++) {
        const char *start = at;
        while (at < td_text_end(name) && !strchr("_-.", *at))
            at++;
        td_text word = td_text_between(start, at);
        int64_t rank;
        if (td_text_is_among(word, evaluations))
            found = word;
        else if (!td_text_is_among(word, neutral) && !td_numbered_name(word, "rank", &rank))
            return TD_NO_TEXT;
    }
    return found;
}

td_text td_evaluation_of(td_text path) {
    td_text folder = td_path_name(path, 1);
    if (td_text_is_among(folder, evaluations)) return folder;
    return find_evaluation_in(td_path_name(td_path_unpacked(path), 0));
}

/* The number after "rank", or MindSpore's "worker_", as in rank3, rank_3.log or log.rank-3.txt. */
static bool find_rank_in(td_text name, const char *word, int64_t *rank) {
    const char *at = td_text_find(name, td_text_of(word));
    if (!at) return false;
    bool is_in_word = at > name.data && !strchr("_-.", at[-1]);
    bool is_lora_rank = td_text_has(td_text_between(name.data, at), "lora");
    td_text rest = td_text_between(at + strlen(word), td_text_end(name));
    if (!td_text_cut_prefix(&rest, "_")) td_text_cut_prefix(&rest, "-");
    td_text digits = {rest.data, 0};
    while (digits.size < rest.size && td_is_digit(rest.data[digits.size]))
        digits.size++;
    return !is_in_word && !is_lora_rank && td_parse_digits(digits, rank);
}

int64_t td_curve_rank_of(td_text path, const td_options *options) {
    int64_t rank;
    int64_t started;
    td_text name = td_path_name(path, 0);
    td_text folder = td_path_name(path, 1);
    bool is_told =
        (!td_text_has(name, "tfevents") &&
         (find_rank_in(name, "rank", &rank) ||
          (td_text_starts_with(name, "worker_") && find_rank_in(name, "worker", &rank)))) ||
        td_monitor_folder_parse(folder, &rank, &started) ||
        td_numbered_name(folder, "rank", &rank) || td_numbered_name(folder, "rank_", &rank) ||
        td_numbered_name(td_path_name(path, 2), "rank", &rank);
    return is_told ? rank : options->as_rank;
}
