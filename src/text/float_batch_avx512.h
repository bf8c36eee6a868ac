/* text/float_batch.h for AVX-512, which takes eight values at a time. Part of that file. */
#ifndef TC_TEXT_FLOAT_BATCH_AVX512_H
#define TC_TEXT_FLOAT_BATCH_AVX512_H

#include "text/float_format.h"

TC_INLINE tc_vec tc_each64(uint64_t value) { return _mm512_set1_epi64((long long)value); }

/* tc_eight_digits in each lane. */
TC_INLINE tc_vec tc_eight_digits_each(tc_vec values) {
    tc_vec factors[4];
    for (int i = 0; i < 4; i++)
        factors[i] = _mm512_broadcast_i32x4(tc_load128(tc_digit_factors[i]));
    tc_vec leading = _mm512_srli_epi64(_mm512_mul_epu32(values, tc_each64(109951163)), 40);
    tc_vec rest = _mm512_sub_epi64(values, _mm512_mul_epu32(leading, tc_each64(10000)));
    tc_vec fours = _mm512_or_si512(leading, _mm512_slli_epi64(rest, 32));
    tc_vec hundreds = _mm512_srli_epi16(_mm512_mulhi_epu16(fours, factors[0]), 3);
    rest = _mm512_sub_epi16(fours, _mm512_mullo_epi16(hundreds, factors[1]));
    tc_vec twos = _mm512_or_si512(hundreds, _mm512_slli_epi32(rest, 16));
    tc_vec tens = _mm512_mulhi_epu16(twos, factors[2]);
    return _mm512_sub_epi16(_mm512_slli_epi16(twos, 8), _mm512_mullo_epi16(tens, factors[3]));
}

/* The scalar routine's arithmetic, with fractions of 52 bits in place of 64. */
TC_INLINE void tc_prepare_eight_floats(tc_float_batch *batch, size_t first, tc_vec bits) {
    const tc_vec zero = _mm512_setzero_si512(), one = tc_each64(1);
    tc_vec size = _mm512_andnot_si512(tc_each64(TC_SIGN_BIT), bits),
           least = tc_each64(tc_double_bits(1e-5));
    __mmask8 everyday = _mm512_cmplt_epu64_mask(
        _mm512_sub_epi64(size, least), tc_each64(tc_double_bits(0x1p52) - tc_double_bits(1e-5)));
    tc_vec exponent = _mm512_sub_epi64(_mm512_srli_epi64(size, 52), tc_each64(1023));
    tc_vec places = _mm512_srli_epi64(
        _mm512_mul_epu32(_mm512_sub_epi64(tc_each64(52), exponent), tc_each64(315653)), 20);
    const uint8_t *fives = (const uint8_t *)tc_powers_of_five;
    tc_vec five = _mm512_permutex2var_epi64(tc_vec_load(fives), places, tc_vec_load(fives + 64));
    five = _mm512_mask_permutexvar_epi64(five, _mm512_test_epi64_mask(places, tc_each64(16)),
                                         places, tc_vec_load(fives + 128));
    tc_vec unit = _mm512_sllv_epi64(five, _mm512_add_epi64(exponent, places));

    /* The multiplications take the 52 stored bits; the hidden one adds `unit` to the upper half. */
    tc_vec fraction = _mm512_madd52lo_epu64(zero, bits, unit);
    tc_vec upper_end = _mm512_add_epi64(fraction, _mm512_srli_epi64(unit, 1));
    tc_vec whole =
        _mm512_add_epi64(_mm512_madd52hi_epu64(unit, bits, unit), _mm512_srli_epi64(upper_end, 52));
    __mmask8 needs_last =
        _mm512_cmpge_epu64_mask(_mm512_and_si512(upper_end, tc_each64(TC_HIDDEN_BIT - 1)), unit);
    tc_vec tenths =
        _mm512_add_epi64(_mm512_slli_epi64(fraction, 3), _mm512_slli_epi64(fraction, 1));
    tc_vec half = _mm512_add_epi64(_mm512_and_si512(_mm512_srli_epi64(tenths, 52), one),
                                   tc_each64(TC_HIDDEN_BIT / 2 - 1));
    tc_vec last = _mm512_maskz_srli_epi64(needs_last, _mm512_add_epi64(tenths, half), 52);

    /* whole / 10^8, as (whole / 2^8) * ceil(2^70 / 5^8) / 2^70 */
    tc_vec leading = _mm512_srli_epi64(
        _mm512_madd52hi_epu64(zero, _mm512_srli_epi64(whole, 8), tc_each64(3022314549036573)), 18);
    tc_vec high = tc_eight_digits_each(leading);
    tc_vec low =
        tc_eight_digits_each(_mm512_sub_epi64(whole, _mm512_mul_epu32(leading, tc_each64(TC_1E8))));
    tc_vec trailing = _mm512_lzcnt_epi64(low);
    trailing = _mm512_mask_add_epi64(trailing, _mm512_testn_epi64_mask(low, low), trailing,
                                     _mm512_lzcnt_epi64(high));
    tc_vec count = _mm512_mask_sub_epi64(tc_each64(17), _knot_mask8(needs_last), tc_each64(16),
                                         _mm512_srli_epi64(trailing, 3));

    tc_vec negative = _mm512_srli_epi64(bits, 63), point = _mm512_sub_epi64(tc_each64(16), places);
    __mmask8 skips = _mm512_mask_cmplt_epu64_mask(_mm512_cmpgt_epi64_mask(point, one), whole,
                                                  tc_each64(TC_1E15));
    tc_vec skipped = _mm512_maskz_mov_epi64(skips, one);
    tc_vec length = _mm512_max_epi64(count, _mm512_add_epi64(point, one));
    length = _mm512_add_epi64(length, _mm512_max_epi64(_mm512_sub_epi64(tc_each64(2), point), one));
    length = _mm512_maskz_add_epi64(everyday, length, _mm512_sub_epi64(negative, skipped));
    tc_vec layout = _mm512_or_si512(_mm512_slli_epi64(places, 2),
                                    _mm512_or_si512(_mm512_slli_epi64(skipped, 1), negative));
    tc_vec parts = _mm512_or_si512(last, tc_each64('0' | '0' << 8 | '.' << 16 | '-' << 24));
    parts = _mm512_or_si512(parts, _mm512_maskz_slli_epi64(everyday, layout, 32));
    tc_vec_store((uint8_t *)&batch->parts[first],
                 _mm512_or_si512(parts, _mm512_slli_epi64(length, 48)));

    high = _mm512_or_si512(high, tc_vec_splat('0'));
    low = _mm512_or_si512(low, tc_vec_splat('0'));
    tc_vec_store(batch->digits[first],
                 _mm512_permutex2var_epi64(high, _mm512_setr_epi64(0, 8, 1, 9, 2, 10, 3, 11), low));
    tc_vec_store(
        batch->digits[first + 4],
        _mm512_permutex2var_epi64(high, _mm512_setr_epi64(4, 12, 5, 13, 6, 14, 7, 15), low));
}

/* `count` <= TC_FLOAT_BATCH. */
TC_INLINE void tc_float_batch_prepare(tc_float_batch *batch, const double *values, size_t count) {
    for (size_t i = 0; i < count; i += 8)
        tc_prepare_eight_floats(
            batch, i, _mm512_maskz_loadu_epi64((__mmask8)tc_first_lanes(count - i), values + i));
}

/* What tc_format_everyday_double gives for value `index`. */
TC_INLINE uint8_t *tc_float_batch_format(uint8_t *p, const tc_float_batch *batch, size_t index) {
    const tc_float_parts *parts = &batch->parts[index];
    if (tc_unlikely(parts->size == 0)) return NULL;
    __m256i source =
        _mm256_set_m128i(_mm_loadl_epi64((const __m128i *)parts), tc_load128(batch->digits[index]));
    __m256i layout = _mm256_loadu_si256((const __m256i *)tc_float_layouts[parts->layout]);
    _mm256_storeu_si256((__m256i *)p, _mm256_permutexvar_epi8(layout, source));
    return p + parts->size;
}

#endif
