#include "loaders/profile/communication.h"

#include "loaders/base/map.h"

/* Back ends that communicate on the host record a collective as a range called "gloo:all_reduce".
 * The ranges of device back ends, such as "nccl:all_reduce", only launch a kernel. */
static const char *const host_back_ends[] = {"gloo:", "mpi:"};

/* The first GLOB pattern that matches a kernel's whole name gives its kind. */
static const struct {
    const char *pattern;
    int64_t kind;
} kernel_rules[] = {
    /* On Ascend these drive a collective that has a record of its own. */
    {"*AicpuKernel", TD_COMM_TASK},
    {"*AivKernel", TD_COMM_TASK},
    /* NCCL, RCCL and MSCCL */
    {"nccl*", TD_COMM},
    {"*ncclKernel*", TD_COMM},
    {"*ncclDevKernel*", TD_COMM},
    {"*ncclSymk*", TD_COMM},
    {"*rccl_main_kernel*", TD_COMM},
    {"*rcclGenericKernel*", TD_COMM},
    {"*mscclKernel*", TD_COMM},
    {"*mscclpp::*", TD_COMM},
    /* oneCCL */
    {"*oneccl_*", TD_COMM},
    /* DeepEP. Its layout kernel only counts the rank's own tokens. */
    {"*deep_ep::*get_dispatch_layout*", TD_KERNEL},
    {"*deep_ep::*dispatch*", TD_COMM},
    {"*deep_ep::*combine*", TD_COMM},
    {"*deep_ep::*notify*", TD_COMM},
    {"*deep_ep::*barrier*", TD_COMM},
    /* vLLM, SGLang and AITER */
    {"*cross_device_reduce*", TD_COMM},
    {"*quickreduce::allreduce*", TD_COMM},
    /* PyTorch's symmetric memory */
    {"*multimem_all_reduce*", TD_COMM},
    {"*multimem_all_gather*", TD_COMM},
    {"*multimem_*reduce_kernel*", TD_COMM},
    {"*_shot_all_reduce*", TD_COMM},
    /* TensorRT-LLM and FlashInfer */
    {"*[sS]hotAllReduceKernel*", TD_COMM},
    {"*shot_allreduce_kernel*", TD_COMM},
    {"*allreduce_fusion_kernel*", TD_COMM},
    /* Transformer Engine's overlap of tensor-parallel communication */
    {"*userbuffers_fp16_sum_inplace*", TD_COMM},
};

bool td_is_host_collective(td_text name) {
    for (size_t i = 0; i < TD_COUNT(host_back_ends); i++)
        if (td_text_cut_prefix(&name, host_back_ends[i])) /* "gloo::" would be a namespace */
            return !td_text_starts_with(name, ":");
    return false;
}

/* A user's pattern may match any part of the name. */
static int match_own_patterns(td_communication *self, const char *name, int64_t *kind) {
    for (size_t i = 0; i < self->patterns->count; i++) {
        self->pattern.size = 0;
        td_buffer_add_char(&self->pattern, '*');
        td_buffer_add_string(&self->pattern, self->patterns->items[i]);
        td_buffer_add_char(&self->pattern, '*');
        if (!td_buffer_string(&self->pattern)) return SQLITE_NOMEM;
        if (sqlite3_strglob(self->pattern.data, name) == 0) *kind = TD_COMM;
    }
    return SQLITE_OK;
}

static int match_rules(td_communication *self, td_text name, int64_t *kind) {
    self->name.size = 0;
    td_buffer_add(&self->name, name);
    if (!td_buffer_string(&self->name)) return SQLITE_NOMEM;
    *kind = TD_KERNEL;
    for (size_t i = 0; i < TD_COUNT(kernel_rules); i++) {
        if (sqlite3_strglob(kernel_rules[i].pattern, self->name.data) != 0) continue;
        *kind = kernel_rules[i].kind;
        break;
    }
    return *kind == TD_KERNEL ? match_own_patterns(self, self->name.data, kind) : SQLITE_OK;
}

/* A run has few different kernels, so the rules are rarely gone through. */
static int kind_of_kernel(td_communication *self, td_text name, int64_t *kind) {
    uint64_t hash = td_hash(name);
    struct td_known_kernel *known = &self->known[hash % TD_COUNT(self->known)];
    bool is_known = known->hash == hash && known->kind != TD_OP;
    int rc = is_known ? SQLITE_OK : match_rules(self, name, &known->kind);
    known->hash = hash;
    *kind = known->kind;
    return rc;
}

/* A table lists the kernel that drives a collective as communication too. */
static bool is_kernel(const td_event *event) {
    if (event->kind == TD_COMM) return event->from == TD_FROM_TABLE;
    return event->kind == TD_KERNEL || (event->kind == TD_OTHER && event->task_id != TD_NO_INT);
}

int td_communication_classify(td_communication *self, td_event *event) {
    if ((event->kind == TD_MARK || event->kind == TD_OP) && td_is_host_collective(event->name))
        event->kind = TD_COMM;
    if (!is_kernel(event) || !event->name.data) return SQLITE_OK;
    int64_t kind = TD_KERNEL;
    int rc = kind_of_kernel(self, event->name, &kind);
    if (kind != TD_KERNEL) event->kind = kind;
    return rc;
}

void td_communication_free(td_communication *self) {
    td_buffer_free(&self->name);
    td_buffer_free(&self->pattern);
}
