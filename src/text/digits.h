/* Integers as decimal digits. */
#ifndef TC_TEXT_DIGITS_H
#define TC_TEXT_DIGITS_H

#include "simd/vec.h"
#include "text/tables.h"

#define TC_1E8 UINT64_C(100000000)
#define TC_1E9 UINT64_C(1000000000)
#define TC_1E15 UINT64_C(1000000000000000)
#define TC_1E16 UINT64_C(10000000000000000)

/* The room that formatting any number needs, which is more than the text that results. */
enum { TC_NUMBER_ROOM = 48 };

/* value < 10^8 as two groups of four digits, the leading one in the low half. */
TC_INLINE uint64_t tc_split_by_10000(uint64_t value) {
    uint64_t leading = value * 109951163 >> 40;
    return (value << 32) - leading * ((UINT64_C(10000) << 32) - 1);
}

/* The digits of value < 10^8, one to a byte, the first in the lowest. */
TC_INLINE uint64_t tc_eight_digits(uint64_t value) {
    uint64_t fours = tc_split_by_10000(value);
    uint64_t hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
    uint64_t twos = (fours << 16) - hundreds * ((100 << 16) - 1);
    uint64_t tens = (twos * 103 >> 10) & UINT64_C(0x000f000f000f000f);
    return (twos << 8) - tens * ((10 << 8) - 1);
}

/* tc_digits holds the sixteen digits of a value below 10^16, with its leading zeros.
 * tc_digits_store writes 16 bytes that start with the digits after the first `skipped` (<= 16).
 * tc_digits_nonzero has bit i set if digit i is not 0. */
#ifdef TC_VEC_X86
typedef __m128i tc_digits;

/* Opaque to the compiler, which would otherwise turn each multiplication into many shifts. */
extern TC_INTERNAL const uint16_t tc_digit_factors[5][8];

TC_INLINE tc_digits tc_sixteen_digits(uint64_t value) {
    const __m128i *factors = (const __m128i *)tc_digit_factors;
    uint64_t leading = value / TC_1E8;
    __m128i fours = _mm_set_epi64x((long long)tc_split_by_10000(value - leading * TC_1E8),
                                   (long long)tc_split_by_10000(leading));
    __m128i hundreds = _mm_srli_epi16(_mm_mulhi_epu16(fours, factors[0]), 3);
    __m128i rest = _mm_sub_epi16(fours, _mm_mullo_epi16(hundreds, factors[1]));
    __m128i twos = _mm_or_si128(hundreds, _mm_slli_epi32(rest, 16));
    __m128i tens = _mm_mulhi_epu16(twos, factors[2]);
    __m128i digits = _mm_sub_epi16(_mm_slli_epi16(twos, 8), _mm_mullo_epi16(tens, factors[3]));
    return _mm_or_si128(digits, factors[4]);
}

TC_INLINE void tc_digits_store(uint8_t *p, tc_digits digits, size_t skipped) {
    bool whole = __builtin_constant_p(skipped) && skipped == 0;
    tc_store128(p, whole ? digits : tc_drop_bytes128(digits, skipped));
}

TC_INLINE uint64_t tc_digits_nonzero(tc_digits digits) {
    return (uint32_t)_mm_movemask_epi8(_mm_cmpgt_epi8(digits, tc_load128(tc_digit_factors[4])));
}
#elif defined(TC_ISA_NEON)
typedef tc_vec tc_digits;

/* Splits each value below 10^8 into four bytes below 100, the last digits first. Adding a multiple
 * of a quotient takes it out of the lower half of a lane and puts it in the upper. */
TC_INLINE tc_vec tc_digit_pairs(uint32x4_t values) {
    /* These multiplications keep the product's top half, doubled: 2^40 / 10^4, and 2^19 / 100. */
    int32x4_t eights = vreinterpretq_s32_u32(values);
    int32x4_t leading = vshrq_n_s32(vqdmulhq_n_s32(eights, 109951163), 9);
    int16x8_t fours = vreinterpretq_s16_s32(vmlaq_n_s32(eights, leading, (1 << 16) - 10000));
    int16x8_t hundreds = vshrq_n_s16(vqdmulhq_n_s16(fours, 5243), 4);
    return vreinterpretq_u8_u16(
        vmlaq_n_u16(vreinterpretq_u16_s16(fours), vreinterpretq_u16_s16(hundreds), (1 << 8) - 100));
}

/* The digits of two values in the order of reading, from their pairs. */
TC_INLINE tc_vec tc_split_pairs(uint16x8_t pairs) {
    int16x8_t tens = vqdmulhq_n_s16(vreinterpretq_s16_u16(pairs), 3277); /* 2^15 / 10 */
    return vrev64q_u8(
        vreinterpretq_u8_u16(vmlaq_n_u16(pairs, vreinterpretq_u16_s16(tens), (1 << 8) - 10)));
}

TC_INLINE tc_digits tc_sixteen_digits(uint64_t value) {
    uint64x2_t halves = vdupq_n_u64(value / TC_1E8 | value % TC_1E8 << 32);
    tc_vec pairs = tc_digit_pairs(vreinterpretq_u32_u64(halves));
    return vorrq_u8(tc_split_pairs(vmovl_u8(vget_low_u8(pairs))), tc_vec_splat('0'));
}

TC_INLINE void tc_digits_store(uint8_t *p, tc_digits digits, size_t skipped) {
    bool whole = __builtin_constant_p(skipped) && skipped == 0;
    tc_vec_store(p, whole ? digits : tc_drop_bytes(digits, skipped));
}

TC_INLINE uint64_t tc_digits_nonzero(tc_digits digits) {
    return tc_hits_mask(vcgtq_u8(digits, tc_vec_splat('0')));
}
#else
typedef struct {
    uint8_t text[32];
} tc_digits;

TC_INLINE tc_digits tc_sixteen_digits(uint64_t value) {
    tc_digits digits = {{0}};
    tc_store_le64(digits.text, tc_eight_digits(value / TC_1E8) | TC_EACH_BYTE('0'));
    tc_store_le64(digits.text + 8, tc_eight_digits(value % TC_1E8) | TC_EACH_BYTE('0'));
    return digits;
}

TC_INLINE void tc_digits_store(uint8_t *p, tc_digits digits, size_t skipped) {
    memcpy(p, digits.text + skipped, 16);
}

TC_INLINE uint64_t tc_digits_nonzero(tc_digits digits) {
    uint64_t first = tc_hits_mask(tc_vec_is(tc_vec_load(digits.text), '0'));
    uint64_t second = tc_hits_mask(tc_vec_is(tc_vec_load(digits.text + 8), '0'));
    return (first | second << 8) ^ 0xffff;
}
#endif

/* These two take value < 1000, and write 4 bytes. */
TC_INLINE uint8_t *tc_format_leading(uint8_t *p, size_t value) {
    size_t zeros = tc_digit_triples[value][3];
    memcpy(p, (const uint8_t *)tc_digit_triples + 4 * value + zeros, 4);
    return p + 3 - zeros;
}

TC_INLINE uint8_t *tc_format_triple(uint8_t *p, size_t value) {
    memcpy(p, tc_digit_triples[value], 4);
    return p + 3;
}

/* value < 10^9. */
TC_INLINE uint8_t *tc_format_short(uint8_t *p, uint64_t value) {
    if (value < 1000) return tc_format_leading(p, value);
    /* Spelled out, since gcc divides in a branch that it takes to be rare. */
    uint32_t thousands = (uint32_t)(value * 274877907 >> 38),
             millions = (uint32_t)(value * 1125899907 >> 50);
    if (value < 1000000)
        p = tc_format_leading(p, thousands);
    else
        p = tc_format_triple(tc_format_leading(p, millions), thousands - millions * 1000);
    return tc_format_triple(p, (uint32_t)value - thousands * 1000);
}

/* These need TC_NUMBER_ROOM at p, and return the end of the text. */
TC_INLINE uint8_t *tc_format_unsigned(uint8_t *p, uint64_t value) {
    if (value < TC_1E9) return tc_format_short(p, value);
    if (value < TC_1E16) {
        tc_digits digits = tc_sixteen_digits(value);
        size_t zeros = tc_trailing_zeros(tc_digits_nonzero(digits));
        tc_digits_store(p, digits, zeros);
        return p + 16 - zeros;
    }
    p = tc_format_short(p, value / TC_1E16);
    tc_digits_store(p, tc_sixteen_digits(value % TC_1E16), 0);
    return p + 16;
}

TC_INLINE uint8_t *tc_format_signed(uint8_t *p, int64_t value) {
    *p = '-';
    return tc_format_unsigned(p + (value < 0), value < 0 ? 0 - (uint64_t)value : (uint64_t)value);
}

/* Exactly `count` <= 8 digits of value < 10^count. Needs 8 bytes at p. */
TC_INLINE uint8_t *tc_format_padded(uint8_t *p, uint64_t value, size_t count) {
    tc_store_le64(p, (tc_eight_digits(value) | TC_EACH_BYTE('0')) >> (64 - 8 * count));
    return p + count;
}

#endif
