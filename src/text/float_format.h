/* The shortest decimal that reads back as the same double. */
#ifndef TC_TEXT_FLOAT_FORMAT_H
#define TC_TEXT_FLOAT_FORMAT_H

#include "text/digits.h"
#include "text/tables.h"

#define TC_SIGN_BIT (UINT64_C(1) << 63)
#define TC_HIDDEN_BIT (UINT64_C(1) << 52)
#define TC_INFINITY_BITS (UINT64_C(0x7ff) << 52)

/* The sizes that tc_format_everyday_double takes. */
#define TC_LEAST_EVERYDAY 1e-5
#define TC_EVERYDAY_LIMIT 0x1p52

TC_INLINE bool tc_is_finite(double value) {
    return (tc_double_bits(value) & TC_INFINITY_BITS) != TC_INFINITY_BITS;
}

/* Any finite double in the plain style, as in 1.0, 0.00001, 1e-6 and 1e16. Each of these
 * functions needs TC_NUMBER_ROOM at p. */
uint8_t *tc_format_double(uint8_t *p, double value);

/* The same text, from one exact multiplication, for a size from 1e-5 to 2^52; else NULL.
 *
 * The value is scaled so that its rounding interval is narrower than 1 and at least 0.1 wide. If
 * the interval holds an integer, that is the answer; otherwise one more digit is. In this range
 * neither end of the interval is ever an integer, and a power of two is one itself. */
TC_INLINE uint8_t *tc_format_everyday_double(uint8_t *p, double value) {
    const uint64_t least = tc_double_bits(TC_LEAST_EVERYDAY),
                   limit = tc_double_bits(TC_EVERYDAY_LIMIT);
    uint64_t bits = tc_double_bits(value), size = bits & ~TC_SIGN_BIT;
    if (tc_unlikely(size - least >= limit - least)) return NULL;
    tc_scale scale = tc_everyday_scales[(size >> 52) - (1023 + TC_LOWEST_EVERYDAY)];
    tc_u128 scaled = tc_multiply((bits & (TC_HIDDEN_BIT - 1)) | TC_HIDDEN_BIT, scale.unit);
    uint64_t upper_end = scaled.low + scale.unit / 2;
    uint64_t whole = scaled.high + (upper_end < scaled.low);
    /* The fraction's low bits are zeros. A half goes to the even digit. */
    uint64_t tenths = (scaled.low >> 4) * 10;
    uint64_t last = (tenths + (UINT64_C(1) << 59) - 1 + (tenths >> 60 & 1)) >> 60;
    /* A mask in place of a branch, which real data would mispredict half of the time. */
    uint64_t needs_last = 0 - (uint64_t)(upper_end >= scale.unit);

    tc_digits digits = tc_sixteen_digits(whole);
    size_t count = 64 - tc_leading_zeros(tc_digits_nonzero(digits) | (needs_last & 0x10000));
    *p = '-';
    p += bits >> 63;
    if (scale.places >= 16) {
        memcpy(p, "0.00000", 8);
        p += scale.places - 14;
        tc_digits_store(p, digits, 0);
        p[16] = (uint8_t)('0' + (last & needs_last));
        return p + count;
    }
    /* There may be a leading zero, which stays if the point follows it. */
    size_t point = 16 - scale.places, skipped = (whole < TC_1E15) & (point > 1);
    tc_digits_store(p, digits, skipped);
    p -= skipped;
    tc_digits_store(p + point + 1, digits, point);
    p[point] = '.';
    p[17] = (uint8_t)('0' + (last & needs_last));
    return p + tc_max(count, point + 1) + 1;
}

/* A finite double as RFC 8785 writes it: 1, 0.000001, 1e-7, 1e+21. */
uint8_t *tc_format_double_ecmascript(uint8_t *p, double value);

/* Like the plain style, but with a sign on every exponent. */
typedef struct {
    double least, limit; /* the sizes that need no exponent; from 1e-6 to 1e16 at the widest */
    bool pads_exponent;  /* to two digits */
} tc_notation;

TC_INLINE bool tc_is_positional(const tc_notation *notation, double value) {
    double size = __builtin_fabs(value);
    return size >= notation->least && size < notation->limit;
}

uint8_t *tc_format_double_in(uint8_t *p, double value, const tc_notation *notation);

/* Takes values of a type no wider than float32, with `precision` bits and a least positive value of
 * 2^least_exponent. Makes each the double that prints as its shortest digits in that type. */
void tc_shorten_floats(double *values, size_t count, int precision, int least_exponent);

#endif
