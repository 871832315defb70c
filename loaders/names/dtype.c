#include "loaders/names/dtype.h"

#include "loaders/base/error.h"

#define DTYPE(name, family, mindspore)                                                             \
    { name, family, "torch." name, mindspore }

static const td_dtype dtypes[] = {
    DTYPE("float32", "float", "Float32"),
    DTYPE("bfloat16", "float", "BFloat16"),
    DTYPE("float16", "float", "Float16"),
    DTYPE("float64", "float", "Float64"),
    DTYPE("float8_e4m3fn", "float", "Float8E4M3FN"),
    DTYPE("float8_e5m2", "float", "Float8E5M2"),
    DTYPE("float8_e4m3fnuz", "float", NULL),
    DTYPE("float8_e5m2fnuz", "float", NULL),
    DTYPE("float8_e8m0fnu", "float", NULL),
    DTYPE("float4_e2m1fn_x2", "float", NULL),
    {"hifloat8", "float", "torch_npu.HiFloat8Tensor", "HiFloat8"},
    DTYPE("int4", "int", "Int4"),
    DTYPE("int8", "int", "Int8"),
    DTYPE("int16", "int", "Int16"),
    DTYPE("int32", "int", "Int32"),
    DTYPE("int64", "int", "Int64"),
    DTYPE("uint4", "uint", NULL),
    DTYPE("uint8", "uint", "UInt8"),
    DTYPE("uint16", "uint", "UInt16"),
    DTYPE("uint32", "uint", "UInt32"),
    DTYPE("uint64", "uint", "UInt64"),
    DTYPE("bool", "bool", "Bool"),
    DTYPE("complex32", "complex", NULL),
    DTYPE("complex64", "complex", "Complex64"),
    DTYPE("complex128", "complex", "Complex128"),
};

/* A bare "float" or "int" is left out, because its width differs between frameworks. */
static const struct {
    const char *spelling, *name;
} aliases[] = {
    {"torch.half", "float16"},
    {"torch.float", "float32"},
    {"torch.double", "float64"},
    {"torch.short", "int16"},
    {"torch.int", "int32"},
    {"torch.long", "int64"},
    {"torch.chalf", "complex32"},
    {"torch.cfloat", "complex64"},
    {"torch.cdouble", "complex128"},
    {"torch_npu.hifloat8", "hifloat8"},
    {"bool_", "bool"},
};

const td_dtype *td_dtype_find(td_text spelling) {
    if (!td_text_cut_prefix(&spelling, "mindspore.")) td_text_cut_prefix(&spelling, "numpy.");
    for (const td_dtype *dtype = dtypes; dtype < dtypes + TD_COUNT(dtypes); dtype++) {
        if (td_text_is_nocase(spelling, dtype->name) || td_text_is_nocase(spelling, dtype->torch))
            return dtype;
        if (dtype->mindspore && td_text_is_nocase(spelling, dtype->mindspore)) return dtype;
    }
    for (size_t i = 0; i < TD_COUNT(aliases); i++)
        if (td_text_is(spelling, aliases[i].spelling))
            return td_dtype_find(td_text_of(aliases[i].name));
    return NULL;
}
