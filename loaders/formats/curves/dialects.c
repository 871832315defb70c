#include "loaders/formats/curves/dialects.h"

#include "loaders/base/error.h"

const td_dialect td_dialects[] = {
    /* Megatron-LM and its forks, such as MindSpeed. Another rank's report of its memory may follow
     * without a line end. */
    {TD_TRAINING_LINE, "iteration ", "iteration #/ $ |", .separator = "|", .until = "[Rank "},
    {TD_EVALUATION_LINE, "iteration ", "loss at iteration # on test set*|", .separator = "|",
     .prefix = "test/"},
    {TD_EVALUATION_LINE, "iteration ", "validation loss at iteration #*|", .separator = "|",
     .prefix = "validation/"},
    {TD_EVALUATION_LINE, "of training", "loss at the end of training for test*|", .separator = "|",
     .prefix = "test/"},
    {TD_EVALUATION_LINE, "of training", "loss at the end of training*|", .separator = "|",
     .prefix = "validation/"},
    {TD_START_LINE, "of training", .head = "[before the start of training step]"},

    /* MindFormers. Only the last stage of a pipeline knows the loss. */
    {TD_TRAINING_LINE, "step:", "Epoch:[ @/ ~], step:[ #/ $],", .separator = ",",
     .milliseconds = "time", .prints_zero_for_no_loss = true},

    /* verl */
    {TD_TRAINING_LINE, "step:", "step:# - ", .separator = " - ", .needs = "/"},

    /* torchtitan */
    {TD_EVALUATION_LINE, "step:", "validate step: # ", .needs = "loss:", .prefix = "validation/"},
    {TD_TRAINING_LINE, "step:", "step: # ", .needs = "loss:"},

    /* Hugging Face's Trainer, and tqdm */
    {TD_STEPLESS_LINE, "{'", "{", .separator = ", '", .needs = "'epoch':", .until = "}"},
    {TD_PROGRESS_BAR, "%|", .head = "%|*| #/$ ["},
};

const size_t td_dialect_count = TD_COUNT(td_dialects);
