#include "loaders/read/tensor/element.h"

#include "loaders/base/error.h"

#include <math.h>

/* A float of few bits, taken to have no infinity or NaN. */
static inline float small_float(uint32_t bits, int exponent_bits, int fraction_bits, int bias) {
    uint32_t sign = bits >> (exponent_bits + fraction_bits);
    uint32_t exponent = bits >> fraction_bits & ((1U << exponent_bits) - 1);
    uint32_t is_normal = exponent != 0;
    uint32_t significand = (bits & ((1U << fraction_bits) - 1)) | is_normal << fraction_bits;
    uint32_t unit_exponent = exponent + !is_normal + (uint32_t)(127 - bias - fraction_bits);
    uint32_t unit_bits = sign << 31 | unit_exponent << 23;
    float unit;
    memcpy(&unit, &unit_bits, sizeof unit);
    return (float)(int32_t)significand * unit;
}

static inline float from_bfloat16(uint32_t bits) {
    float number;
    bits <<= 16;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline float from_float16(uint32_t bits) {
    enum { MAGNITUDE = 0x7fff, INFINITE = 0x7c00 };
    float number = small_float(bits, 5, 10, 15);
    if ((bits & MAGNITUDE) < INFINITE) return number;
    return (bits & MAGNITUDE) == INFINITE ? copysignf(INFINITY, number) : NAN;
}

/* Defines a decoder from an expression of `x`, the stored number. */
#define DECODER(name, type, number)                                                                \
    static void name(const char *restrict bytes, double *restrict numbers) {                       \
        for (size_t i = 0; i < TD_RUN; i++) {                                                      \
            type x;                                                                                \
            memcpy(&x, bytes + i * sizeof x, sizeof x);                                            \
            numbers[i] = (double)(number);                                                         \
        }                                                                                          \
    }

DECODER(decode_float64, double, x)
DECODER(decode_float32, float, x)
DECODER(decode_float16, uint16_t, from_float16(x))
DECODER(decode_bfloat16, uint16_t, from_bfloat16(x))
DECODER(decode_e5m2, uint8_t, from_float16((uint32_t)x << 8))
DECODER(decode_e4m3fn, uint8_t, (x & 0x7f) == 0x7f ? NAN : small_float(x, 4, 3, 7))
DECODER(decode_e4m3fnuz, uint8_t, x == 0x80 ? NAN : small_float(x, 4, 3, 8))
DECODER(decode_e5m2fnuz, uint8_t, x == 0x80 ? NAN : small_float(x, 5, 2, 16))
DECODER(decode_e8m0fnu, uint8_t, x == 0xff ? NAN : ldexp(1, x - 127))
DECODER(decode_int8, int8_t, x)
DECODER(decode_int16, int16_t, x)
DECODER(decode_int32, int32_t, x)
DECODER(decode_int64, int64_t, x)
DECODER(decode_uint8, uint8_t, x)
DECODER(decode_uint16, uint16_t, x)
DECODER(decode_uint32, uint32_t, x)
DECODER(decode_uint64, uint64_t, x)
DECODER(decode_bool, uint8_t, x != 0)

static const td_element elements[] = {
    {"float32", "f4", "FloatStorage", "F32", 1, 4, false, decode_float32},
    {"bfloat16", "E2", "BFloat16Storage", "BF16", 1, 2, false, decode_bfloat16},
    {"float16", "f2", "HalfStorage", "F16", 1, 2, false, decode_float16},
    {"float64", "f8", "DoubleStorage", "F64", 1, 8, false, decode_float64},
    {"float8_e4m3fn", NULL, NULL, "F8_E4M3", 1, 1, false, decode_e4m3fn},
    {"float8_e5m2", NULL, NULL, "F8_E5M2", 1, 1, false, decode_e5m2},
    {"float8_e4m3fnuz", NULL, NULL, "F8_E4M3FNUZ", 1, 1, false, decode_e4m3fnuz},
    {"float8_e5m2fnuz", NULL, NULL, "F8_E5M2FNUZ", 1, 1, false, decode_e5m2fnuz},
    {"float8_e8m0fnu", NULL, NULL, "F8_E8M0", 1, 1, false, decode_e8m0fnu},
    {"int8", "i1", "CharStorage", "I8", 1, 1, true, decode_int8},
    {"int16", "i2", "ShortStorage", "I16", 1, 2, true, decode_int16},
    {"int32", "i4", "IntStorage", "I32", 1, 4, true, decode_int32},
    {"int64", "i8", "LongStorage", "I64", 1, 8, true, decode_int64},
    {"uint8", "u1", "ByteStorage", "U8", 1, 1, true, decode_uint8},
    {"uint16", "u2", NULL, "U16", 1, 2, true, decode_uint16},
    {"uint32", "u4", NULL, "U32", 1, 4, true, decode_uint32},
    {"uint64", "u8", NULL, "U64", 1, 8, true, decode_uint64},
    {"bool", "b1", "BoolStorage", "BOOL", 1, 1, true, decode_bool},
    {"complex32", NULL, NULL, NULL, 2, 2, false, decode_float16},
    {"complex64", "c8", "ComplexFloatStorage", "C64", 2, 4, false, decode_float32},
    {"complex128", "c16", "ComplexDoubleStorage", NULL, 2, 8, false, decode_float64},
};

const td_element *td_element_named(td_text name) {
    for (const td_element *each = elements; each < elements + TD_COUNT(elements); each++)
        if (td_text_is(name, each->name)) return each;
    return NULL;
}

const td_element *td_element_of_numpy(td_text kind_and_size) {
    for (const td_element *each = elements; each < elements + TD_COUNT(elements); each++)
        if (each->numpy && td_text_is(kind_and_size, each->numpy)) return each;
    return NULL;
}

const td_element *td_element_of_storage(td_text storage) {
    for (const td_element *each = elements; each < elements + TD_COUNT(elements); each++)
        if (each->storage && td_text_is(storage, each->storage)) return each;
    return NULL;
}

const td_element *td_element_of_safetensors(td_text dtype) {
    for (const td_element *each = elements; each < elements + TD_COUNT(elements); each++)
        if (each->safetensors && td_text_is(dtype, each->safetensors)) return each;
    return NULL;
}
