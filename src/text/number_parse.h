/* Numbers in the grammar of RFC 8259. */
#ifndef TC_TEXT_NUMBER_PARSE_H
#define TC_TEXT_NUMBER_PARSE_H

#include <float.h>

#include "text/digits.h"
#include "text/tables.h"

typedef enum {
    TC_NUMBER_INT,        /* `integer` */
    TC_NUMBER_FLOAT,      /* `real`, correctly rounded */
    TC_NUMBER_BIG_INT,    /* well-formed, and outside int64_t */
    TC_NUMBER_HARD_FLOAT, /* well-formed, and only arbitrary precision can round it */
    TC_NUMBER_INVALID     /* `end` is the offending byte */
} tc_number_kind;

typedef struct {
    tc_number_kind kind;
    const uint8_t *end;
    union {
        int64_t integer;
        double real;
    };
} tc_number;

/* Any number at p < end, a byte at a time. */
tc_number tc_parse_number_plain(const uint8_t *p, const uint8_t *end);

/* The same, with a short cut for the natural numbers that small messages are full of. */
tc_number tc_parse_number_near_end(const uint8_t *start, const uint8_t *end);

TC_INLINE bool tc_is_digit(uint8_t byte) { return (uint8_t)(byte - '0') < 10; }

/* The bits of the double nearest to significand * 10^exponent, after Eisel and Lemire. False for
 * a tie or nearly one, and outside the normal range. `exponent` must be in the table. */
TC_INLINE bool tc_round_to_double(uint64_t significand, int exponent, uint64_t *bits) {
    if (significand == 0) {
        *bits = 0;
        return true;
    }
    size_t zeros = tc_leading_zeros(significand);
    tc_u128 power = tc_power_of_ten(exponent);
    tc_u128 product = tc_multiply(power.high, significand << zeros);
    /* The product is short by less than one unit of `high`, which matters only beside a tie. */
    if (tc_unlikely(((product.high + 1) & 0x1ff) <= 1)) {
        product = tc_multiply_wide(power, significand << zeros);
        uint64_t half = UINT64_C(0x200) << (product.high >> 63);
        uint64_t dropped = product.high & (2 * half - 1);
        if ((dropped == half && product.low == 0) ||
            (dropped == half - 1 && product.low >= UINT64_MAX - 1))
            return false;
    }
    uint64_t top = product.high >> 63;
    uint64_t rounded = ((product.high >> (9 + top)) + 1) >> 1;
    int biased = tc_log2_of_power_of_ten(exponent) + 1086 - (int)zeros + (int)top;
    /* Adding lets the hidden bit, and a carry out of the rounding, raise the exponent. */
    *bits = ((uint64_t)(biased - 1) << 52) + rounded;
    return biased >= 1 && biased < 2046;
}

/* Eight digit values, the first in the lowest byte, as a number. */
TC_INLINE uint64_t tc_join_eight_digits(uint64_t digits) {
    digits = (digits * (10 << 8 | 1) >> 8) & UINT64_C(0x00ff00ff00ff00ff);
    digits = (digits * (100 << 16 | 1) >> 16) & UINT64_C(0x0000ffff0000ffff);
    return digits * (UINT64_C(10000) << 32 | 1) >> 32;
}

extern TC_INTERNAL const uint64_t tc_small_powers_of_ten[20];

/* The value of 1 to 8 digits. Reads 8 bytes. */
TC_INLINE uint64_t tc_parse_few_digits(const uint8_t *p, size_t count) {
    return tc_join_eight_digits((tc_load_le64(p) & TC_EACH_BYTE(0x0f)) << (64 - 8 * count));
}

#if defined(TC_VEC_X86) && defined(TC_VEC_LOOKUP)
#define TC_PARSES_IN_VECTORS

/* The value of the digits that `order` picks from the sixteen bytes at p. */
TC_INLINE uint64_t tc_join_picked_digits(const uint8_t *p, __m128i order) {
    __m128i v = _mm_shuffle_epi8(_mm_and_si128(tc_load128(p), tc_load128(tc_splats[0x0f])), order);
    v = _mm_madd_epi16(_mm_maddubs_epi16(v, _mm_set1_epi16(1 << 8 | 10)),
                       _mm_set1_epi32(1 << 16 | 100));
    uint64_t halves = (uint64_t)_mm_cvtsi128_si64(
        _mm_madd_epi16(_mm_packus_epi32(v, v), _mm_set1_epi32(1 << 16 | 10000)));
    return (halves & UINT32_MAX) * TC_1E8 + (halves >> 32);
}
#endif

/* The value of 1 to 16 digits. Reads 16 bytes. */
TC_INLINE uint64_t tc_parse_digits(const uint8_t *p, size_t count) {
#ifdef TC_PARSES_IN_VECTORS
    return tc_join_picked_digits(p, tc_load128(tc_sliding_window + count));
#else
    if (count <= 8) return tc_parse_few_digits(p, count);
    return tc_parse_few_digits(p, count - 8) * TC_1E8 + tc_parse_few_digits(p + count - 8, 8);
#endif
}

/* The value of `count` digits and, after a point, `places` more; at most 15 in all. */
TC_INLINE uint64_t tc_parse_around_point(const uint8_t *p, size_t count, size_t places) {
#ifdef TC_PARSES_IN_VECTORS
    __m128i order = tc_load128(tc_sliding_window + count + places);
    return tc_join_picked_digits(
        p, _mm_sub_epi8(order, _mm_cmpgt_epi8(order, tc_load128(tc_splats[count - 1]))));
#else
    return tc_parse_digits(p, count) * tc_small_powers_of_ten[places] +
           tc_parse_digits(p + count + 1, places);
#endif
}

/* The value of 1 to 24 digits, which may wrap. Reads 24 bytes. */
TC_INLINE uint64_t tc_parse_many_digits(const uint8_t *p, size_t count) {
    if (count <= 16) return tc_parse_digits(p, count);
    return tc_parse_few_digits(p, count - 16) * TC_1E16 + tc_parse_digits(p + count - 16, 16);
}

/* A mask of the bytes that are not digits among the 32 at p. All higher bits are set. */
TC_INLINE uint64_t tc_non_digits(const uint8_t *p) {
#ifdef TC_PARSES_IN_VECTORS
    __m256i v = _mm256_add_epi8(_mm256_loadu_si256((const __m256i *)p),
                                _mm256_loadu_si256((const __m256i *)tc_splats[0x7f - '9']));
    return ~(uint64_t)(uint32_t)_mm256_movemask_epi8(
        _mm256_cmpgt_epi8(v, _mm256_loadu_si256((const __m256i *)tc_splats[0x7f - 10])));
#else
    uint64_t digits = 0;
    for (size_t i = 0; i < 32; i += TC_VEC_SIZE) {
        tc_vec v = tc_vec_load(p + i);
        digits |= (tc_hits_mask(tc_vec_below(v, '9' + 1)) ^ tc_hits_mask(tc_vec_below(v, '0')))
                  << i;
    }
    return ~digits;
#endif
}

/* Any number at start < end. For one of ordinary length with no exponent, a single look finds where
 * it ends, so that reading on does not wait for its value. */
TC_INLINE tc_number tc_parse_number(const uint8_t *start, const uint8_t *end) {
    enum { WIDEST_READ = 1 + 18 + 1 + 24 };
    if (tc_unlikely(end - start < WIDEST_READ)) return tc_parse_number_near_end(start, end);
    uint64_t negative = *start == '-', bits;
    uint64_t stops = tc_non_digits(start) ^ negative;
    const uint8_t *first = start + negative, *p = start + tc_trailing_zeros(stops);
    size_t count = (size_t)(p - first);
    if (tc_unlikely(count - 1 >= 18 || ((*first == '0') & (count > 1))))
        return tc_parse_number_plain(start, end);
    if (*p != '.') {
        if (tc_unlikely((*p | 0x20) == 'e')) return tc_parse_number_plain(start, end);
        uint64_t value = tc_parse_many_digits(first, count);
        return (tc_number){TC_NUMBER_INT, p,
                           .integer = (int64_t)((value ^ (0 - negative)) + negative)};
    }
    const uint8_t *fraction = p + 1;
    p = start + tc_trailing_zeros(stops & (stops - 1));
    size_t places = (size_t)(p - fraction);
    if (tc_unlikely(places == 0 || (*p | 0x20) == 'e')) return tc_parse_number_plain(start, end);
    /* Both operands are exact, so the quotient is correctly rounded (Clinger). */
    if (FLT_EVAL_METHOD == 0 && count + places <= 15) {
        bits = tc_double_bits((double)(int64_t)tc_parse_around_point(first, count, places) /
                              (double)(int64_t)tc_small_powers_of_ten[places]);
        return (tc_number){TC_NUMBER_FLOAT, p, .real = tc_double_from_bits(bits | negative << 63)};
    }
    uint64_t value = tc_parse_many_digits(first, count);
    if (tc_unlikely(count + places - (value == 0) > 19 ||
                    !tc_round_to_double(value * tc_small_powers_of_ten[places] +
                                            tc_parse_many_digits(fraction, places),
                                        -(int)places, &bits)))
        return tc_parse_number_plain(start, end);
    return (tc_number){TC_NUMBER_FLOAT, p, .real = tc_double_from_bits(bits | negative << 63)};
}

#endif
