#include "loaders/formats/trace/trace_args.h"

#include "loaders/base/number.h"
#include "loaders/profile/communication.h"

#define INT_ARG(key, field)                                                                        \
    { TD_LITERAL(key), TD_INT_FIELD(key, field) }
#define TEXT_ARG(key, field)                                                                       \
    { TD_LITERAL(key), TD_TEXT_FIELD(key, field) }

static const struct {
    td_text key;
    td_event_field field;
} known_args[] = {
    /* Kineto */
    INT_ARG("device", device),
    INT_ARG("stream", stream),
    TEXT_ARG("Collective name", op_type),
    TEXT_ARG("Process Group Name", group),
    /* Ascend's device tasks */
    INT_ARG("connection_id", link),
    TEXT_ARG("Task Type", core),
    INT_ARG("Physic Stream Id", stream),
    INT_ARG("Stream Id", stream),
    INT_ARG("Task Id", task_id),
    /* its communication tasks */
    INT_ARG("stream id", stream),
    INT_ARG("task id", task_id),
    INT_ARG("src rank", src),
    INT_ARG("dst rank", dst),
    INT_ARG("size(Byte)", bytes),
    TEXT_ARG("transport type", transport),
    TEXT_ARG("link type", link_type),
    TEXT_ARG("rdma type", rdma_type),
    TEXT_ARG("rdma_type", rdma_type),
};

/* Kineto names a dtype as PyTorch's ScalarType does, but as C++ does among an operator's inputs. */
static const struct {
    const char *scalar_type, *cpp_type;
    int64_t bytes;
} element_sizes[] = {
    {"Float", "float", 4},
    {"BFloat16", "c10::BFloat16", 2},
    {"Half", "c10::Half", 2},
    {"Double", "double", 8},
    {"Long", "long int", 8},
    {"Long", "long", 8},
    {"Int", "int", 4},
    {"Short", "short int", 2},
    {"Short", "short", 2},
    {"Char", "signed char", 1},
    {"Byte", "unsigned char", 1},
    {"Bool", "bool", 1},
    {"Float8_e4m3fn", "c10::Float8_e4m3fn", 1},
    {"Float8_e5m2", "c10::Float8_e5m2", 1},
    {"ComplexFloat", "c10::complex<float>", 8},
    {"ComplexDouble", "c10::complex<double>", 16},
};

static int64_t bytes_of(const td_json_value *dtype, int64_t elements) {
    td_text name = td_json_text(dtype);
    if (elements < 0 || elements >= TD_INT_LIMIT) return TD_NO_INT;
    for (size_t i = 0; i < TD_COUNT(element_sizes); i++)
        if (td_text_is(name, element_sizes[i].scalar_type) ||
            td_text_is(name, element_sizes[i].cpp_type))
            return elements * element_sizes[i].bytes;
    return TD_NO_INT;
}

static int64_t elements_of(const td_json_value *shape) {
    int64_t elements = 1;
    if (!td_json_is(shape, TD_JSON_ARRAY)) return TD_NO_INT;
    TD_JSON_EACH (size, shape)
        if (td_json_int(size) < 0 || __builtin_mul_overflow(elements, td_json_int(size), &elements))
            return TD_NO_INT;
    return elements;
}

/* The size of an operator's inputs, which a collective has in one dtype. */
static int64_t input_bytes(const td_json_value *args) {
    const td_json_value *shapes = td_json_member(args, "Input Dims");
    const td_json_value *dtypes = td_json_member(args, "Input type");
    if (!td_json_is(shapes, TD_JSON_ARRAY) || !td_json_is(dtypes, TD_JSON_ARRAY)) return TD_NO_INT;
    int64_t total = 0;
    TD_JSON_EACH (shape, shapes) {
        int64_t elements = elements_of(shape);
        if (elements < 0 || __builtin_add_overflow(total, elements, &total)) return TD_NO_INT;
    }
    TD_JSON_EACH (dtype, dtypes)
        return bytes_of(dtype, total);
    return TD_NO_INT;
}

/* Unrolled, it compares with constants, and only with those of the key's size. */
static const td_event_field *field_of(td_text key) {
#pragma GCC unroll 32
    for (size_t i = 0; i < TD_COUNT(known_args); i++)
        if (td_text_equal(known_args[i].key, key)) return &known_args[i].field;
    return NULL;
}

void td_trace_read_args(const td_json_value *args, td_event *event) {
    if (!td_json_is(args, TD_JSON_OBJECT)) return;
    if (td_is_host_collective(event->name)) event->bytes = input_bytes(args);
    TD_JSON_EACH (arg, args) {
        const td_event_field *field = field_of(arg->key);
        if (field && field->is_text) {
            *td_event_text(event, field) = td_json_text(arg);
        } else if (field) {
            *td_event_int(event, field) = td_known_id(td_json_int(arg));
        } else if (td_text_is(arg->key, "correlation")) {
            int64_t id = td_json_int(arg);
            event->link = id == 0 ? TD_NO_INT : td_known_id(id); /* 0 stands for none */
        } else if (td_text_is(arg->key, "task type")) {
            event->kind = TD_COMM_TASK;
        } else if (td_text_is(arg->key, "event_type")) {
            td_text domain = td_json_text(td_json_member(args, "domain"));
            event->kind = TD_MARK;
            event->domain = domain.data ? domain : td_text_of("default");
        } else if (td_text_is(arg->key, "level") && !event->category.data &&
                   arg->type == TD_JSON_STRING) {
            event->category = td_json_text(arg);
        } else if (td_text_is(arg->key, "In msg nelems")) {
            event->bytes = bytes_of(td_json_member(args, "dtype"), td_json_int(arg));
        }
    }
}

bool td_trace_read_own_fields(const td_json_value *fields, td_event *event) {
    TD_JSON_EACH (member, fields) {
        const td_event_field *field = td_event_field_find(member->key);
        if (td_text_is(member->key, "kind"))
            event->kind = td_event_kind_find(td_json_text(member));
        else if (field && field->is_text)
            *td_event_text(event, field) = td_json_text(member);
        else if (field)
            *td_event_int(event, field) = td_json_int(member);
    }
    return event->kind != TD_NO_INT && event->rank >= 0 && event->step >= TD_NO_STEP;
}
