/* trend_op_flops(op, shapes, more): the floating-point operations of one call, or NULL if its
 * shapes do not tell them. A multiplication and its addition are two. `shapes` are those of the
 * inputs, as in kernels.shapes. `more` has the same form: for a PyTorch operator the values of its
 * other arguments, and for an Ascend kernel the shapes of its outputs.
 *
 * trend_has_flops(op) tells whether there is a formula for `op`. */
#include "ext/glue/functions.h"

#include <math.h>

enum { MOST_LISTS = 20, MOST_NUMBERS = 8 };

/* The backward pass of a fused attention repeats one of the forward's two products, and adds four.
 */
static const double ATTENTION_BACKWARD = 2.5;

/* A shape, or the values of one argument. */
typedef struct list {
    double at[MOST_NUMBERS];
    size_t count;
} list;

typedef struct call {
    list shapes[MOST_LISTS], more[MOST_LISTS];
    int first;  /* the input that its formula begins with */
    int causal; /* the argument that says so */
} call;

static double product_from(list shape, size_t first) {
    double product = shape.count > first ? 1 : NAN;
    for (size_t i = first; i < shape.count; i++)
        product *= shape.at[i];
    return product;
}

static double elements(list shape) {
    return product_from(shape, 0);
}

static double from_end(list shape, size_t place) {
    return shape.count >= place ? shape.at[shape.count - place] : NAN;
}

/* An argument with one value has it in every dimension. */
static double value_at(list values, size_t dimension) {
    if (values.count == 0) return NAN;
    return values.at[dimension < values.count ? dimension : 0];
}

/* As in PyTorch's own count, the addition of a bias is left out. */
static double matrix_product(const call *self) {
    return 2 * elements(self->shapes[self->first]) * from_end(self->shapes[self->first + 1], 1);
}

/* Every position of `image` meets all the weights. Its second dimension is that of the channels. */
static double weights_at_positions(list image, double weights) {
    return 2 * value_at(image, 0) * product_from(image, 2) * weights;
}

static double convolution(const call *self) {
    enum { INPUT, WEIGHT, STRIDE = 3, PADDING, DILATION, IS_TRANSPOSED };
    list image = self->shapes[INPUT], weight = self->shapes[WEIGHT];
    if (image.count != weight.count) return NAN;
    for (size_t i = 2; i < image.count && value_at(self->more[IS_TRANSPOSED], 0) != 1; i++) {
        double reach = value_at(self->more[DILATION], i - 2) * (weight.at[i] - 1) + 1;
        double padded = image.at[i] + 2 * value_at(self->more[PADDING], i - 2);
        image.at[i] = floor((padded - reach) / value_at(self->more[STRIDE], i - 2)) + 1;
    }
    return weights_at_positions(image, elements(weight));
}

/* The gradients of the input and of the weight each cost as much as the forward call. */
static double convolution_backward(const call *self) {
    enum { OUTPUT, INPUT, WEIGHT, IS_TRANSPOSED = 7, WANTED = 10 };
    list image = self->shapes[value_at(self->more[IS_TRANSPOSED], 0) == 1 ? INPUT : OUTPUT];
    double gradients = value_at(self->more[WANTED], 0) + value_at(self->more[WANTED], 1);
    return gradients * weights_at_positions(image, elements(self->shapes[WEIGHT]));
}

/* The query, key and value are [batch, head, position, channel]. A causal mask halves the work. */
static double attention(const call *self) {
    const list *query = &self->shapes[self->first], *key = query + 1, *value = query + 2;
    double scores = elements(*query) / from_end(*query, 1) * from_end(*key, 2);
    double share = value_at(self->more[self->causal], 0) == 1 ? 0.5 : 1;
    return 2 * scores * (from_end(*query, 1) + from_end(*value, 1)) * share;
}

static double attention_backward(const call *self) {
    return ATTENTION_BACKWARD * attention(self);
}

/* The profile does not tell which operand is transposed, but the output leaves one choice. */
static double npu_matrix_product(const call *self) {
    list left = self->shapes[0], right = self->shapes[1], output = self->more[0];
    if (left.count <= 2 && right.count <= 2)
        return 2 * round(sqrt(elements(left) * elements(right) * elements(output)));
    double inner = from_end(left, 1) * from_end(left, 2) / from_end(output, 2);
    bool fits = inner == from_end(right, 1) || inner == from_end(right, 2);
    return fits ? 2 * elements(output) * inner : NAN;
}

/* An image is NCHW, or NC1HWC0 with some of its channels last. */
static double npu_convolution(list image, list weight) {
    enum { NCHW = 4 };
    if (image.count > NCHW) image.count = NCHW;
    return weights_at_positions(image, elements(weight));
}

static double npu_convolution_forward(const call *self) {
    return npu_convolution(self->more[0], self->shapes[1]);
}

static double npu_input_gradient(const call *self) {
    return npu_convolution(self->shapes[2], self->shapes[1]);
}

static double npu_weight_gradient(const call *self) {
    return npu_convolution(self->shapes[2], self->more[0]);
}

/* The layout is not recorded. The sequence is taken to be longer than the batch and the heads are
 * many. Packed sequences, whose statistics are [token, head, 8], do not tell their lengths. */
static double npu_attention(const call *self) {
    enum { STATISTICS_WIDTH = 8 };
    list query = self->shapes[0], key = self->shapes[1];
    for (size_t i = 0; i < MOST_LISTS; i++)
        if ((self->shapes[i].count == 3 && from_end(self->shapes[i], 1) == STATISTICS_WIDTH) ||
            (self->more[i].count == 3 && from_end(self->more[i], 1) == STATISTICS_WIDTH))
            return NAN;
    return 4 * elements(query) * fmax(from_end(key, 2), from_end(key, 3));
}

static double npu_attention_backward(const call *self) {
    return ATTENTION_BACKWARD * npu_attention(self);
}

/* Of operators that call each other, such as aten::linear and aten::addmm, only one is listed. */
static const struct formula {
    const char *op;
    double (*count)(const call *self);
    int first, causal;
} formulas[] = {
    {"aten::mm", matrix_product, .first = 0},
    {"aten::bmm", matrix_product, .first = 0},
    {"aten::_int_mm", matrix_product, .first = 0},
    {"aten::_scaled_mm", matrix_product, .first = 0},
    {"aten::addmm", matrix_product, .first = 1},
    {"aten::_addmm_activation", matrix_product, .first = 1},
    {"aten::baddbmm", matrix_product, .first = 1},
    {"aten::convolution", .count = convolution},
    {"aten::convolution_backward", .count = convolution_backward},
    {"aten::_scaled_dot_product_flash_attention", attention, .causal = 4},
    {"aten::_scaled_dot_product_flash_attention_for_cpu", attention, .causal = 4},
    {"aten::_scaled_dot_product_efficient_attention", attention, .causal = 6},
    {"aten::_scaled_dot_product_cudnn_attention", attention, .causal = 6},
    {"aten::_scaled_dot_product_flash_attention_backward", attention_backward, 1, 11},
    {"aten::_scaled_dot_product_flash_attention_for_cpu_backward", attention_backward, 1, 7},
    {"aten::_scaled_dot_product_efficient_attention_backward", attention_backward, 1, 11},
    {"aten::_scaled_dot_product_cudnn_attention_backward", attention_backward, 1, 14},
    {"MatMul", .count = npu_matrix_product},
    {"MatMulV2", .count = npu_matrix_product},
    {"MatMulV3", .count = npu_matrix_product},
    {"BatchMatMul", .count = npu_matrix_product},
    {"BatchMatMulV2", .count = npu_matrix_product},
    {"BatchMatMulV3", .count = npu_matrix_product},
    {"Conv2D", .count = npu_convolution_forward},
    {"Conv2DBackpropInput", .count = npu_input_gradient},
    {"Conv2DBackpropFilter", .count = npu_weight_gradient},
    {"FlashAttentionScore", .count = npu_attention},
    {"FlashAttentionScoreGrad", .count = npu_attention_backward},
};

static const struct formula *find_formula(td_text op) {
    for (size_t i = 0; i < TD_COUNT(formulas); i++)
        if (td_text_is(op, formulas[i].op)) return &formulas[i];
    return NULL;
}

/* Brackets, quotes and spaces are passed over. True is 1 and False is 0. */
static list parse_list(td_text text) {
    list parsed = {0};
    while (text.data) {
        td_text item = td_text_take_first(&text, ',');
        double number = td_text_has(item, "True") ? 1 : td_text_has(item, "False") ? 0 : NAN;
        for (size_t i = 0; i < item.size; i++)
            if (td_is_digit(item.data[i]))
                number = (isnan(number) ? 0 : 10 * number) + (item.data[i] - '0');
        if (isnan(number) || parsed.count == MOST_NUMBERS || td_text_has(item, "-"))
            return (list){0};
        parsed.at[parsed.count++] = number;
    }
    return parsed;
}

static int parse_lists(sqlite3_value *argument, list lists[MOST_LISTS]) {
    td_text text;
    int rc = td_argument_text(argument, &text);
    for (size_t i = 0; rc == SQLITE_OK && i < MOST_LISTS && text.data; i++)
        lists[i] = parse_list(td_text_take_first(&text, ';'));
    return rc;
}

static void sql_op_flops(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text op;
    call self = {0};
    int rc = td_argument_text(argv[0], &op);
    if (rc == SQLITE_OK) rc = parse_lists(argv[1], self.shapes);
    if (rc == SQLITE_OK) rc = parse_lists(argv[2], self.more);
    const struct formula *formula = rc == SQLITE_OK ? find_formula(op) : NULL;
    if (rc != SQLITE_OK) sqlite3_result_error_nomem(context);
    if (!formula) return;
    self.first = formula->first;
    self.causal = formula->causal;
    double flops = formula->count(&self);
    if (isfinite(flops)) sqlite3_result_double(context, flops);
}

static void sql_has_flops(sqlite3_context *context, int argc, sqlite3_value **argv) {
    (void)argc;
    td_text op;
    if (td_argument_text(argv[0], &op) == SQLITE_OK)
        sqlite3_result_int(context, find_formula(op) != NULL);
    else
        sqlite3_result_error_nomem(context);
}

int td_register_flops(sqlite3 *db, td_error *err) {
    static const td_scalar scalars[] = {
        {"trend_op_flops", 3, 3, TD_PURE, sql_op_flops},
        {"trend_has_flops", 1, 1, TD_PURE, sql_has_flops},
    };
    return td_register_scalars(db, scalars, TD_COUNT(scalars), err);
}
