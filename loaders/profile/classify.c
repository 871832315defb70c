#include "loaders/profile/classify.h"

#include "loaders/base/number.h"
#include "loaders/profile/notes.h"

static const struct {
    td_text category;
    int64_t kind;
} by_category[] = {
    {TD_LITERAL("cpu_op"), TD_OP},
    {TD_LITERAL("cuda_runtime"), TD_API},
    {TD_LITERAL("kernel"), TD_KERNEL},
    {TD_LITERAL("python_function"), TD_PYTHON},
    {TD_LITERAL("gpu_memcpy"), TD_COPY},
    {TD_LITERAL("gpu_memset"), TD_COPY},
    {TD_LITERAL("cuda_driver"), TD_API},
    {TD_LITERAL("user_annotation"), TD_MARK},
    {TD_LITERAL("gpu_user_annotation"), TD_DERIVED},
    /* Kineto's names before 2022. */
    {TD_LITERAL("Operator"), TD_OP},
    {TD_LITERAL("Runtime"), TD_API},
    {TD_LITERAL("Kernel"), TD_KERNEL},
    {TD_LITERAL("Memcpy"), TD_COPY},
    {TD_LITERAL("Memset"), TD_COPY},
};

static bool read_number_after(td_text text, const char *prefix, int64_t *number) {
    return td_text_cut_prefix(&text, prefix) && td_parse_digits(td_text_trim(text), number);
}

/* MTIA has one category for all that its device does. */
static int64_t kind_of_mtia_event(td_text name) {
    if (td_text_starts_with(name, "dma_")) return TD_COPY;
    return td_text_starts_with(name, "event_") ? TD_OTHER : TD_KERNEL;
}

/* Each back end has its own categories of calls, such as xpu_runtime and privateuse1_driver. */
static int64_t kind_on_other_back_end(const td_event *event) {
    td_text category = event->category;
    if (td_text_is(category, "mtia_ccp_events")) return kind_of_mtia_event(event->name);
    bool is_call = td_text_ends_with(category, "_runtime") ||
                   td_text_ends_with(category, "_driver") || td_text_is(category, "hpu_op");
    return is_call ? TD_API : TD_OTHER;
}

static int64_t kind_of_category(const td_event *event) {
    if (!event->category.data) return TD_OP;
#pragma GCC unroll 16 /* so that it compares with constants */
    for (size_t i = 0; i < TD_COUNT(by_category); i++) {
        if (!td_text_equal(by_category[i].category, event->category)) continue;
        int64_t kind = by_category[i].kind;
        /* Kineto gives a kernel a type only if it is a collective. */
        return kind == TD_KERNEL && event->op_type.data ? TD_COMM : kind;
    }
    return kind_on_other_back_end(event);
}

static int64_t kind_of_device_task(const td_event *event) {
    static const char *const compute_cores[] = {"AI_CORE", "AI_VECTOR_CORE", "AI_CPU", "MIX_AIC",
                                                "MIX_AIV", "DSA_SQE",        NULL};
    if (td_text_is_among(event->core, compute_cores)) return TD_KERNEL;
    /* At profiler level 0 the core is the runtime's task type, and a task that is not an operator
     * has that type as its name. */
    if (td_text_starts_with(event->core, "KERNEL_") && !td_text_equal(event->name, event->core))
        return TD_KERNEL;
    return td_text_starts_with(event->name, "MEMCPY") ? TD_COPY : TD_OTHER;
}

static bool is_communication(const td_process *process) {
    return td_text_is(process->name, "HCCL") || td_text_is(process->name, "Communication");
}

static td_lane_role role_of(const td_lane *lane) {
    td_text process = lane->process->name;
    if (td_text_is(process, "Step Trace") || td_text_starts_with(lane->name, "Step Trace"))
        return TD_STEP_LANE;
    if (td_text_is(process, "Overlap Analysis") || td_text_is(process, "Scope Layer"))
        return TD_DERIVED_LANE;
    if (is_communication(lane->process))
        return td_text_starts_with(lane->name, "Plane") ? TD_PLANE_LANE : TD_COMM_LANE;
    if (td_text_is(process, "Ascend Hardware")) return TD_HARDWARE_LANE;
    return td_text_is(process, "CANN") ? TD_CANN_LANE : TD_PLAIN_LANE;
}

/* SGLang's merger turns the pid 500 into "[TP01] 500". */
static int64_t part_of(td_text pid) {
    if (!td_text_starts_with(pid, "[") || !td_text_has(pid, "] ")) return 0;
    return td_name_hash(td_text_take_first(&pid, ']'));
}

void td_classify_lanes(td_lanes *lanes) {
    for (td_lane *lane = td_map_first(&lanes->threads); lane; lane = td_map_next(lane)) {
        if (!lane->process) continue; /* it was one too many */
        lane->role = role_of(lane);
        lane->part = part_of(lane->process->id);
        lane->is_group =
            is_communication(lane->process) && td_text_has(lane->name, "Communication");
        lane->device = lane->process->device;
        read_number_after(lane->process->label, "NPU ", &lane->device);
        lane->plane = TD_NO_INT;
        read_number_after(lane->name, "Plane ", &lane->plane);
    }
}

static int64_t kind_of(const td_event *event, td_lane_role role) {
    if (role == TD_DERIVED_LANE || role == TD_STEP_LANE) return TD_DERIVED;
    if (role == TD_PLANE_LANE) return TD_COMM_TASK;
    if (role == TD_COMM_LANE) return TD_COMM;
    if (role == TD_HARDWARE_LANE || event->core.data) return kind_of_device_task(event);
    return role == TD_CANN_LANE ? TD_API : kind_of_category(event);
}

/* "hcom_allReduce__586_0_1" is of the type "hcom_allReduce_". */
static td_text collective_type(td_text name) {
    for (int i = 0; i < 3; i++)
        if (!td_text_is_digits(td_text_take_last(&name, '_'))) return TD_NO_TEXT;
    return name;
}

static void find_step_span(td_event *event, const td_lane *lane) {
    bool is_host = event->kind == TD_OP || (event->kind == TD_MARK && !event->domain.data);
    bool is_device = event->kind == TD_DERIVED && lane->role == TD_STEP_LANE;
    td_text name = event->name;
    td_text_cut_prefix(&name, "Python::PythonObserved::"); /* MindSpore's */
    if ((is_host && read_number_after(name, "ProfilerStep#", &event->step)) ||
        (is_device && read_number_after(name, "Iteration ", &event->step))) {
        event->kind = TD_STEP;
        event->name = name;
    }
}

void td_classify(td_event *event, const td_lane *lane) {
    if (event->rank != TD_NO_INT) return; /* an event that trenddb exported is already classified */
    if (event->kind == TD_UNCLASSIFIED) event->kind = kind_of(event, lane->role);
    find_step_span(event, lane);

    if (event->device == TD_NO_INT) event->device = lane->device;
    if (event->kind == TD_COMM_TASK && lane->plane != TD_NO_INT) event->plane = lane->plane;
    if (event->kind == TD_COMM && !event->op_type.data)
        event->op_type = collective_type(event->name);
    if (event->kind == TD_API && !event->op_type.data) {
        td_text api = event->name;
        td_text_take_first(&api, '@');
        event->op_type = api;
    }
}

/* msprof gives a group's planes the thread ids after that of the group. In 2023 they came before
 * it. */
static const td_lane *nearest_group(const td_lane *plane) {
    const td_lane *nearest = NULL;
    uint64_t least_distance = UINT64_MAX;
    int64_t own = 0;
    td_parse_digits(plane->id, &own);
    for (const td_lane *lane = plane->process->lanes; lane; lane = lane->next) {
        int64_t id = 0;
        if (!lane->is_group) continue;
        td_parse_digits(lane->id, &id);
        uint64_t distance = id <= own ? (uint64_t)(own - id) : (uint64_t)(id - own) + TD_INT_LIMIT;
        if (distance >= least_distance) continue;
        least_distance = distance;
        nearest = lane;
    }
    return nearest;
}

const td_lane *td_group_lane_of(td_lane *plane) {
    if (!plane->group) plane->group = nearest_group(plane);
    return plane->group;
}
