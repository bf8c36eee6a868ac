/* text/float_batch.h for AVX2, which takes four values at a time. Part of that file. */
#ifndef TC_TEXT_FLOAT_BATCH_AVX2_H
#define TC_TEXT_FLOAT_BATCH_AVX2_H

#include "text/float_format.h"

TC_INLINE tc_vec tc_each64(uint64_t value) { return _mm256_set1_epi64x((long long)value); }

/* tc_eight_digits in each lane. */
TC_INLINE tc_vec tc_eight_digits_each(tc_vec values) {
    tc_vec factors[4];
    for (int i = 0; i < 4; i++)
        factors[i] = _mm256_broadcastsi128_si256(tc_load128(tc_digit_factors[i]));
    /* The factor is 2^40 / 10^4, rounded up. */
    tc_vec leading = _mm256_srli_epi64(_mm256_mul_epu32(values, tc_each64(109951163)), 40);
    tc_vec rest = _mm256_sub_epi64(values, _mm256_mul_epu32(leading, tc_each64(10000)));
    tc_vec fours = _mm256_or_si256(leading, _mm256_slli_epi64(rest, 32));
    tc_vec hundreds = _mm256_srli_epi16(_mm256_mulhi_epu16(fours, factors[0]), 3);
    rest = _mm256_sub_epi16(fours, _mm256_mullo_epi16(hundreds, factors[1]));
    tc_vec twos = _mm256_or_si256(hundreds, _mm256_slli_epi32(rest, 16));
    tc_vec tens = _mm256_mulhi_epu16(twos, factors[2]);
    return _mm256_sub_epi16(_mm256_slli_epi16(twos, 8), _mm256_mullo_epi16(tens, factors[3]));
}

/* How many of each lane's eight digits there are up to the last that is not 0. */
TC_INLINE tc_vec tc_significant_digits(tc_vec digits) {
    digits = _mm256_or_si256(digits, _mm256_srli_epi64(digits, 8));
    digits = _mm256_or_si256(digits, _mm256_srli_epi64(digits, 16));
    digits = _mm256_or_si256(digits, _mm256_srli_epi64(digits, 32));
    return _mm256_sad_epu8(_mm256_min_epu8(digits, tc_vec_splat(1)), _mm256_setzero_si256());
}

/* The scale of any value, which means nothing outside the everyday range. */
TC_INLINE __m128i tc_scale_of(const double *value) {
    size_t index = (tc_double_bits(*value) >> 52 & 0x7ff) - (1023 + TC_LOWEST_EVERYDAY);
    return tc_load128(&tc_everyday_scales[tc_min(index, TC_EVERYDAY_COUNT - 1)]);
}

/* The scalar routine's arithmetic, with fractions of 52 bits in place of 64. A comparison gives -1
 * for true, so subtracting it counts. */
TC_INLINE void tc_prepare_four_floats(tc_float_batch *batch, size_t first, const double *values) {
    const tc_vec zero = _mm256_setzero_si256(), one = tc_each64(1);
    const tc_vec low_26 = tc_each64((1 << 26) - 1), low_52 = tc_each64(TC_HIDDEN_BIT - 1);
    tc_vec bits = tc_vec_load((const uint8_t *)values);
    tc_vec size = _mm256_andnot_si256(tc_each64(TC_SIGN_BIT), bits);
    tc_vec everyday =
        _mm256_andnot_si256(_mm256_cmpgt_epi64(tc_each64(tc_double_bits(TC_LEAST_EVERYDAY)), size),
                            _mm256_cmpgt_epi64(tc_each64(tc_double_bits(TC_EVERYDAY_LIMIT)), size));
    tc_vec evens = _mm256_set_m128i(tc_scale_of(values + 2), tc_scale_of(values));
    tc_vec odds = _mm256_set_m128i(tc_scale_of(values + 3), tc_scale_of(values + 1));
    tc_vec unit = _mm256_srli_epi64(_mm256_unpacklo_epi64(evens, odds), 64 - 52);
    tc_vec places = _mm256_unpackhi_epi64(evens, odds);

    /* significand * unit, from halves of 26 bits */
    tc_vec significand = _mm256_or_si256(_mm256_and_si256(bits, low_52), tc_each64(TC_HIDDEN_BIT));
    tc_vec s0 = _mm256_and_si256(bits, low_26), s1 = _mm256_srli_epi64(significand, 26);
    tc_vec u0 = _mm256_and_si256(unit, low_26), u1 = _mm256_srli_epi64(unit, 26);
    tc_vec middle = _mm256_add_epi64(_mm256_mul_epu32(s1, u0), _mm256_mul_epu32(s0, u1));
    tc_vec lowest = _mm256_add_epi64(_mm256_mul_epu32(s0, u0),
                                     _mm256_slli_epi64(_mm256_and_si256(middle, low_26), 26));
    tc_vec upper_end = _mm256_add_epi64(lowest, _mm256_srli_epi64(unit, 1));
    tc_vec whole =
        _mm256_add_epi64(_mm256_add_epi64(_mm256_mul_epu32(s1, u1), _mm256_srli_epi64(middle, 26)),
                         _mm256_srli_epi64(upper_end, 52));
    tc_vec is_enough = _mm256_cmpgt_epi64(unit, _mm256_and_si256(upper_end, low_52));
    tc_vec fraction = _mm256_and_si256(lowest, low_52);
    tc_vec tenths =
        _mm256_add_epi64(_mm256_slli_epi64(fraction, 3), _mm256_slli_epi64(fraction, 1));
    tc_vec half = _mm256_add_epi64(_mm256_and_si256(_mm256_srli_epi64(tenths, 52), one),
                                   tc_each64(TC_HIDDEN_BIT / 2 - 1));
    tc_vec last =
        _mm256_andnot_si256(is_enough, _mm256_srli_epi64(_mm256_add_epi64(tenths, half), 52));

    /* whole / 10^8, as (whole / 2^22) * (2^58 / 10^8) / 2^36, which is at most one too small */
    tc_vec leading = _mm256_srli_epi64(
        _mm256_mul_epu32(_mm256_srli_epi64(whole, 22), tc_each64((UINT64_C(1) << 58) / TC_1E8)),
        36);
    tc_vec rest = _mm256_sub_epi64(whole, _mm256_mul_epu32(leading, tc_each64(TC_1E8)));
    tc_vec carries = _mm256_cmpgt_epi64(rest, tc_each64(TC_1E8 - 1));
    tc_vec high = tc_eight_digits_each(_mm256_sub_epi64(leading, carries));
    tc_vec low =
        tc_eight_digits_each(_mm256_sub_epi64(rest, _mm256_and_si256(carries, tc_each64(TC_1E8))));
    tc_vec ends_early = _mm256_cmpeq_epi64(low, zero);
    tc_vec count =
        _mm256_add_epi64(tc_significant_digits(_mm256_blendv_epi8(low, high, ends_early)),
                         _mm256_andnot_si256(ends_early, tc_each64(8)));
    count = _mm256_blendv_epi8(tc_each64(17), count, is_enough);

    /* These are small, so the maximum of their halves is that of the whole. */
    tc_vec negative = _mm256_srli_epi64(bits, 63), point = _mm256_sub_epi64(tc_each64(16), places);
    tc_vec skips = _mm256_and_si256(_mm256_cmpgt_epi64(point, one),
                                    _mm256_cmpgt_epi64(tc_each64(TC_1E15), whole));
    tc_vec length = _mm256_max_epi32(count, _mm256_add_epi64(point, one));
    length = _mm256_add_epi64(length, _mm256_max_epi32(_mm256_sub_epi64(tc_each64(2), point), one));
    length =
        _mm256_and_si256(everyday, _mm256_add_epi64(length, _mm256_add_epi64(negative, skips)));
    tc_vec layout =
        _mm256_or_si256(_mm256_slli_epi64(places, 2),
                        _mm256_or_si256(_mm256_and_si256(skips, tc_each64(2)), negative));
    const uint64_t characters = '0' | '0' << 8 | '0' << 16 | '.' << 24 | (uint64_t)'-' << 32;
    tc_vec parts = _mm256_or_si256(_mm256_slli_epi64(last, 8), tc_each64(characters));
    parts = _mm256_or_si256(parts, _mm256_slli_epi64(layout, 40));
    tc_vec_store((uint8_t *)&batch->parts[first],
                 _mm256_or_si256(parts, _mm256_slli_epi64(length, 48)));

    evens = _mm256_unpacklo_epi64(high, low);
    odds = _mm256_unpackhi_epi64(high, low);
    tc_vec_store(batch->digits[first], _mm256_permute2x128_si256(evens, odds, 0x20));
    tc_vec_store(batch->digits[first + 2], _mm256_permute2x128_si256(evens, odds, 0x31));
}

/* What tc_format_everyday_double gives for value `index`. A shuffle reaches only sixteen bytes, and
 * gives 0 for an index from 128 up, so one picks the digits and another the rest. */
TC_INLINE uint8_t *tc_float_batch_format(uint8_t *p, const tc_float_batch *batch, size_t index) {
    const tc_float_parts *parts = &batch->parts[index];
    size_t size = parts->size;
    if (tc_unlikely(size == 0)) return NULL;
    tc_vec layout = tc_vec_load(tc_float_layouts[parts->layout]);
    tc_vec digits =
        tc_vec_lookup(batch->digits[index], _mm256_add_epi8(layout, tc_vec_splat(128 - 16)));
    tc_vec others =
        _mm256_shuffle_epi8(_mm256_broadcastq_epi64(_mm_loadl_epi64((const void *)parts)),
                            _mm256_subs_epu8(layout, tc_vec_splat(15)));
    tc_vec_store(p, _mm256_or_si256(digits, others));
    return p + size;
}

#endif
