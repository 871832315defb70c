#include "loaders/formats/curves/meaning.h"

#include "loaders/base/error.h"

const char *const td_step_names[] = {"step",
                                     "global_step",
                                     "trainer/global_step",
                                     "train/global_step",
                                     "_step",
                                     "iteration",
                                     "iter",
                                     "current_steps",
                                     NULL};

/* GLOB patterns on a plain name: see make_plain. The first that matches decides. */
static const struct {
    const char *pattern;
    td_meaning meaning;
} spellings[] = {
    {"*_vs_samples", TD_MEANS_NOTHING},
    {"*_vs_tokens", TD_MEANS_NOTHING},
    {"*__m[ai][xn]", TD_MEANS_NOTHING}, /* the band of a W&B chart */
    {"*_ppl*", TD_MEANS_NOTHING},
    {"*momentum", TD_MEANS_NOTHING},
    {"*weight_decay", TD_MEANS_NOTHING},

    {"val*loss*", TD_MEANS_VALIDATION_LOSS},
    {"eval*loss*", TD_MEANS_VALIDATION_LOSS},
    {"test*loss*", TD_MEANS_VALIDATION_LOSS},
    {"*loss_val", TD_MEANS_VALIDATION_LOSS},
    {"*loss_valid*", TD_MEANS_VALIDATION_LOSS},
    {"*loss_eval", TD_MEANS_VALIDATION_LOSS},
    {"*loss_test", TD_MEANS_VALIDATION_LOSS},

    {"loss", TD_MEANS_LOSS},
    {"lm_loss", TD_MEANS_LOSS},
    {"loss_step", TD_MEANS_LOSS},
    {"loss_train", TD_MEANS_LOSS},
    {"total_loss", TD_MEANS_LOSS},
    {"loss_metrics_global_avg_loss", TD_MEANS_LOSS},
    {"lm_loss_training_lm_loss", TD_MEANS_LOSS},

    {"lr", TD_MEANS_LR},
    {"lr_*", TD_MEANS_LR},
    {"learning_rate", TD_MEANS_LR},
    {"learning_rate_learning_rate", TD_MEANS_LR},

    {"grad_norm", TD_MEANS_GRAD_NORM},
    {"gradient_norm", TD_MEANS_GRAD_NORM},
    {"global_norm", TD_MEANS_GRAD_NORM},
    {"total_grad_norm", TD_MEANS_GRAD_NORM},
    {"grad_2_0_norm_total", TD_MEANS_GRAD_NORM},
    {"grad_norm_grad_norm", TD_MEANS_GRAD_NORM},

    {"loss_scale", TD_MEANS_LOSS_SCALE},
    {"loss_scale_loss_scale", TD_MEANS_LOSS_SCALE},

    {"step_time", TD_MEANS_STEP_TIME},
    {"step_time_s", TD_MEANS_STEP_TIME},
    {"iteration_time", TD_MEANS_STEP_TIME},
    {"iteration_time_iteration_time", TD_MEANS_STEP_TIME},
    {"elapsed_time_per_iteration_(s)", TD_MEANS_STEP_TIME},
    {"time_metrics_end_to_end(s)", TD_MEANS_STEP_TIME},
    {"timing_s_step", TD_MEANS_STEP_TIME},
    {"step_timing_in_s", TD_MEANS_STEP_TIME},

    {"step_time_ms", TD_MEANS_STEP_TIME_MS},
    {"elapsed_time_per_iteration_(ms)", TD_MEANS_STEP_TIME_MS},
    {"per_step_time", TD_MEANS_STEP_TIME_MS},

    {"throughput", TD_MEANS_THROUGHPUT},
    {"throughput(tps)", TD_MEANS_THROUGHPUT},
    {"throughput_per_[gn]pu*", TD_MEANS_THROUGHPUT},
    {"tps", TD_MEANS_THROUGHPUT},
    {"tokens_per_sec*", TD_MEANS_THROUGHPUT},
    {"samples_per_sec*", TD_MEANS_THROUGHPUT},

    {"number_of_skipped_iterations", TD_MEANS_SKIPPED_STEPS},
    {"overflow_cond", TD_MEANS_SKIPPED_STEPS},
    {"number_of_nan_iterations", TD_MEANS_NAN_STEPS},

    {"*loss", TD_MEANS_OTHER_LOSS},
    {"*loss_step", TD_MEANS_OTHER_LOSS},
    {"loss_*", TD_MEANS_OTHER_LOSS},
};

/* What writers put before a name, and which says nothing of it. */
static const char *const qualifiers[] = {"metrics_", "data_",  "reduced_",   "train_", "training_",
                                         "actor_",   "optim_", "optimizer_", "perf_",  "charts_"};

/* In lower case, with underscores between its words, and without qualifiers. */
static const char *make_plain(td_text name, char room[static TD_LONGEST_SERIES_NAME + 1]) {
    for (size_t i = 0; i < name.size; i++) {
        char c = name.data[i];
        if (c >= 'A' && c <= 'Z') c = (char)(c - 'A' + 'a');
        if (strchr(" -/.|", c)) c = '_';
        room[i] = c;
    }
    room[name.size] = '\0';
    td_text plain = {room, name.size};
    for (size_t before = 0; before != plain.size;) {
        before = plain.size;
        for (size_t i = 0; i < TD_COUNT(qualifiers); i++)
            td_text_cut_prefix(&plain, qualifiers[i]);
    }
    return plain.data;
}

td_meaning td_meaning_of(td_text name) {
    static const td_text after_run = TD_LITERAL(" - "); /* W&B exports "<run> - <name>" */
    for (const char *mark; (mark = td_text_find(name, after_run));)
        name = td_text_between(mark + after_run.size, td_text_end(name));
    if (name.size > TD_LONGEST_SERIES_NAME) return TD_MEANS_NOTHING;

    char room[TD_LONGEST_SERIES_NAME + 1];
    const char *plain = make_plain(name, room);
    for (size_t i = 0; i < TD_COUNT(spellings); i++)
        if (sqlite3_strglob(spellings[i].pattern, plain) == 0) return spellings[i].meaning;
    return TD_MEANS_NOTHING;
}

const char *td_meaning_name(td_meaning meaning) {
    static const char *const names[TD_MEANINGS] = {
        [TD_MEANS_LOSS] = "loss",
        [TD_MEANS_LR] = "lr",
        [TD_MEANS_GRAD_NORM] = "grad_norm",
        [TD_MEANS_LOSS_SCALE] = "loss_scale",
        [TD_MEANS_STEP_TIME] = "step_time",
        [TD_MEANS_THROUGHPUT] = "throughput",
        [TD_MEANS_STEP_TIME_MS] = "step_time_ms",
        [TD_MEANS_VALIDATION_LOSS] = "validation_loss",
        [TD_MEANS_OTHER_LOSS] = "other_loss",
        [TD_MEANS_SKIPPED_STEPS] = "skipped_steps",
        [TD_MEANS_NAN_STEPS] = "nan_steps",
    };
    return names[meaning];
}

const char *td_meaning_quantity(td_meaning meaning) {
    return meaning <= TD_MEANS_THROUGHPUT ? td_meaning_name(meaning) : NULL;
}
