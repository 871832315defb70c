#include "cli/compare_msprobe.h"

#include "cli/print.h"

#include <sqlite3.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define DEFAULT_OUTPUT "output/" /* msprobe's */
#define FOR_INFERENCE                                                                              \
    "is for msprobe's comparisons of inference models, whose dumps trenddb does not read; use "    \
    "msprobe compare, or trend_tensor_diff in SQL for two .npy or .pt files"
#define FOR_VERL                                                                                   \
    "is not supported; to pair a training run's modules with an inference engine's, use -cm FILE " \
    "or -dm FILE"

static const char *const inference_modes[] = {"torchair", "offline_data", "offline_model", "atb"};

static const struct refusal {
    const char *flag, *advice;
} refusals[] = {
    {"consistent-check", FOR_VERL},
    {"backend", FOR_VERL},
    {"fusion-rule-file", FOR_INFERENCE},
    {"quant-fusion-rule-file", FOR_INFERENCE},
    {"close-fusion-rule-file", FOR_INFERENCE},
    {"input-data", FOR_INFERENCE},
    {"input-shape", FOR_INFERENCE},
    {"output-size", FOR_INFERENCE},
    {"dym-shape-range", FOR_INFERENCE},
    {"onnx-fusion-switch", FOR_INFERENCE},
};

static const struct synonym {
    const char *theirs, *ours, *suffix;
} synonyms[] = {
    {"rank", "ranks", ""},
    {"step", "steps", ""},
    {"output-path", "output", "/"}, /* it is always a folder */
};

static int refuse_unsupported(const cJSON *options) {
    const char *mode = td_string_in(options, "mode");
    for (size_t i = 0; i < COUNT(inference_modes); i++)
        if (strcmp(mode, inference_modes[i]) == 0)
            return td_complain(TD_EXIT_USAGE, "--mode %s " FOR_INFERENCE, mode);
    for (size_t i = 0; i < COUNT(refusals); i++)
        if (cJSON_HasObjectItem(options, refusals[i].flag))
            return td_complain(TD_EXIT_USAGE, "--%s %s", refusals[i].flag, refusals[i].advice);
    return TD_EXIT_DONE;
}

static int rename_flag(cJSON *options, const struct synonym *synonym) {
    if (!cJSON_HasObjectItem(options, synonym->theirs)) return TD_EXIT_DONE;
    if (cJSON_HasObjectItem(options, synonym->ours))
        return td_complain(TD_EXIT_USAGE, "give --%s or --%s, not both", synonym->theirs,
                           synonym->ours);
    const char *given = td_string_in(options, synonym->theirs);
    char *word = sqlite3_mprintf("%s%s", given, *given ? synonym->suffix : "");
    bool is_added = word && cJSON_AddStringToObject(options, synonym->ours, word);
    sqlite3_free(word);
    cJSON_DeleteItemFromObject(options, synonym->theirs);
    return is_added ? TD_EXIT_DONE : td_out_of_memory();
}

static int check_output(cJSON *options) {
    /* msprobe's -o may stand alone, and ours would take the next flag for its path. */
    if (*td_string_in(options, "output") == '-')
        return td_complain(TD_EXIT_USAGE, "--output needs PATH; msprobe's default is -o output");
    if (!cJSON_HasObjectItem(options, "xlsx") || cJSON_HasObjectItem(options, "output"))
        return TD_EXIT_DONE;
    return cJSON_AddStringToObject(options, "output", DEFAULT_OUTPUT) ? TD_EXIT_DONE
                                                                      : td_out_of_memory();
}

int td_translate_msprobe_flags(cJSON *options) {
    int status = refuse_unsupported(options);
    for (size_t i = 0; status == TD_EXIT_DONE && i < COUNT(synonyms); i++)
        status = rename_flag(options, &synonyms[i]);
    if (status != TD_EXIT_DONE) return status;
    if (cJSON_HasObjectItem(options, "is-print-compare-log"))
        td_complain(TD_EXIT_DONE, "no line is logged for each tensor; -o writes a row for each");
    cJSON_DeleteItemFromObject(options, "is-print-compare-log");
    cJSON_DeleteItemFromObject(options, "diff-analyze"); /* the first divergence is always sought */
    return check_output(options);
}
