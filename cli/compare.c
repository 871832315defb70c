/* trenddb compare */
#include "cli/compare_kinds.h"
#include "cli/compare_msprobe.h"
#include "cli/print.h"
#include "cli/session.h"

#include <string.h>

static const struct printer {
    const char *kind;
    void (*print)(const cJSON *result);
} printers[] = {
    {"checkpoints", td_print_checkpoint_comparison},
    {"dumps", td_print_dump_comparison},
    {"profiles", td_print_profile_comparison},
    {"runs", td_print_run_comparison},
};

static const td_flag flags[] = {
    {"target-path", TD_WORD, "PATH", .help = "instead of TARGET", .alias = "tp"},
    {"golden-path", TD_WORD, "PATH", .help = "instead of GOLDEN", .alias = "gp"},
    {"output", TD_WORD, "PATH", .help = "write msprobe's CSV to this file, or into this folder",
     .alias = "o"},
    {"xlsx", TD_SWITCH, .help = "write Excel workbooks instead, by default into output/"},
    {"save", TD_SWITCH, .help = "keep every row in the table `comparison` of TARGET"},
    {"ranks", TD_WORD, "0-7,16", .help = "only these ranks of the target"},
    {"steps", TD_WORD, "10-20", .help = "only these steps of the target"},
    {"pair-ranks", TD_WORD, "0:4,1:5", .help = "compare these ranks of target and golden instead"},
    {"pair-steps", TD_WORD, "0-9:100", .help = "compare these steps of target and golden instead"},
    {"mode", TD_WORD, "M", .help = "auto, statistics, checksum or tensor", .alias = "m"},
    {"tolerance", TD_WORD, "T", .help = "the relative error allowed: 1e-3, or bfloat16=0.1,..."},
    {"pairing", TD_WORD, "P", .help = "auto, exact, fuzzy or aligned"},
    {"fuzzy-match", TD_SWITCH, .help = "the same as --pairing fuzzy", .alias = "fm"},
    {"api-mapping", TD_SWITCH_OR_YAML, "[FILE]", .help = "pair MindSpore's APIs with PyTorch's",
     .alias = "am"},
    {"cell-mapping", TD_SWITCH_OR_YAML, "[FILE]", .help = "pair cells with modules", .alias = "cm"},
    {"data-mapping", TD_WORD, "FILE", .help = "pair items by their full names", .alias = "dm"},
    {"layer-mapping", TD_SWITCH_OR_YAML, "[FILE]", .help = "pair calls by their place in the model",
     .alias = "lm"},
    {"threads", TD_NUMBER, "N", .help = "how many threads read"},
    /* The rest are msprobe's; see compare_msprobe.c. */
    {"output-path", TD_WORD, "DIR", .help = "the same as --output DIR/"},
    {"rank", TD_WORD, "0,1", .help = "the same as --ranks"},
    {"step", TD_WORD, "0,1", .help = "the same as --steps"},
    {"diff-analyze", TD_SWITCH, .help = "find the first divergence; always on", .alias = "da"},
    {"is-print-compare-log", TD_SWITCH, .alias = "tensor_log"},
    {"consistent-check", .kind = TD_SWITCH},
    {"backend", TD_WORD, .value = "NAME"},
    {"fusion-rule-file", TD_WORD, "FILE", .alias = "fr"},
    {"quant-fusion-rule-file", TD_WORD, "FILE", .alias = "qfr"},
    {"close-fusion-rule-file", TD_WORD, "FILE", .alias = "cfr"},
    {"input-data", TD_WORD, .value = "FILES"},
    {"input-shape", TD_WORD, .value = "SHAPES"},
    {"output-size", TD_WORD, .value = "SIZES"},
    {"dym-shape-range", TD_WORD, .value = "RANGES"},
    {"onnx-fusion-switch", TD_WORD, "True|False", .alias = "ofs"},
    {0},
};

static bool take_paths(td_arguments *arguments) {
    int operands = cJSON_GetArraySize(arguments->operands);
    bool has_target = cJSON_HasObjectItem(arguments->options, "target-path");
    bool has_golden = cJSON_HasObjectItem(arguments->options, "golden-path");
    if (operands == 0 && has_target && has_golden)
        return td_require_flag(arguments, "target-path") &&
               td_require_flag(arguments, "golden-path");
    if (operands == 2 && !has_target && !has_golden) return true;
    td_complain(TD_EXIT_USAGE, "usage: trenddb compare TARGET GOLDEN, or -tp TARGET -gp GOLDEN");
    return false;
}

/* Prints the warnings of the loads and of the comparison. Returns whether a file went unread. */
static bool print_warnings(const cJSON *result) {
    bool has_unread = cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(result, "warnings")) > 0;
    const cJSON *load = NULL;
    cJSON_ArrayForEach (load, cJSON_GetObjectItemCaseSensitive(result, "loads")) {
        td_print_warnings(stderr, load);
        has_unread |= td_number_in(load, "refused") > 0;
    }
    td_print_warnings(stderr, result);
    return has_unread;
}

static void print_comparison(const cJSON *result) {
    for (size_t i = 0; i < sizeof printers / sizeof *printers; i++)
        if (strcmp(printers[i].kind, td_string_in(result, "kind")) == 0) printers[i].print(result);
}

static int print_result(const td_arguments *arguments, const cJSON *result) {
    bool has_unread = print_warnings(result);
    if (arguments->wants_json && td_print_json(result) != TD_EXIT_DONE) return TD_EXIT_FAILED;
    if (!arguments->wants_json) print_comparison(result);
    const char *failure = td_string_in(result, "failure");
    if (*failure) return td_complain(TD_EXIT_FAILED, "%s", failure);
    return has_unread ? TD_EXIT_REFUSED : TD_EXIT_DONE;
}

static int run(td_arguments *arguments) {
    if (!take_paths(arguments)) return TD_EXIT_USAGE;
    int status = td_translate_msprobe_flags(arguments->options);
    if (status != TD_EXIT_DONE) return status;
    td_session session;
    cJSON *result = NULL;
    status = td_session_open(&session, NULL, TD_NO_FILE);
    if (status == TD_EXIT_DONE)
        status = td_session_call(&session, "SELECT trend_compare_paths(?1, ?2, ?3, ?4)",
                                 td_operand(arguments, 0), td_operand(arguments, 1),
                                 arguments->options, &result);
    td_session_close(&session);
    if (result) status = print_result(arguments, result);
    cJSON_Delete(result);
    return status;
}

const td_command td_compare_command = {
    .name = "compare",
    .synopsis = "TARGET GOLDEN",
    .purpose = "Tells where two dumps, checkpoints, logs, monitors, profiles or databases differ.",
    .flags = flags,
    .most_operands = 2,
    .run = run,
};
