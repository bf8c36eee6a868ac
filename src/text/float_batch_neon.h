/* text/float_batch.h for NEON, which takes four values at a time. Part of that file. */
#ifndef TC_TEXT_FLOAT_BATCH_NEON_H
#define TC_TEXT_FLOAT_BATCH_NEON_H

#include "text/float_format.h"

/* What the scalar routine finds for two values, with their sixteen digits in two groups. `leading`
 * may be one too small, and `rest` is then too large by 10^8. */
typedef struct {
    uint64x2_t everyday, needs_last, last, places, leading, rest;
} tc_scaled_floats;

/* NEON cannot multiply 64-bit integers, so this is in doubles. The product is rounded, but a fused
 * multiplication gives what is left of it after its whole part: a multiple of 2^-49 that is smaller
 * than 1. That is exact, as is all that is made of it, in any rounding mode. */
TC_INLINE tc_scaled_floats tc_scale_two_floats(uint64x2_t bits, uint32_t first, uint32_t second) {
    uint64x2_t scales[2] = {
        vreinterpretq_u64_u8(tc_vec_load((const uint8_t *)&tc_everyday_scales[first])),
        vreinterpretq_u64_u8(tc_vec_load((const uint8_t *)&tc_everyday_scales[second]))};
    float64x2_t unit = vcvtq_n_f64_u64(vzip1q_u64(scales[0], scales[1]), 64);
    float64x2_t significand =
        vbslq_f64(vdupq_n_u64(TC_HIDDEN_BIT - 1), vreinterpretq_f64_u64(bits), vdupq_n_f64(0x1p52));
    float64x2_t whole = vrndmq_f64(vmulq_f64(significand, unit));
    float64x2_t fraction = vfmaq_f64(vnegq_f64(whole), significand, unit);
    float64x2_t upper_end = vfmaq_f64(fraction, unit, vdupq_n_f64(0.5));
    float64x2_t carry = vrndmq_f64(upper_end);
    whole = vaddq_f64(whole, carry);
    /* The factor is too small by more than any rounding could add. */
    float64x2_t leading = vrndmq_f64(vmulq_f64(whole, vdupq_n_f64(0.99999999999999e-8)));

    const uint64_t least = tc_double_bits(TC_LEAST_EVERYDAY),
                   limit = tc_double_bits(TC_EVERYDAY_LIMIT);
    uint64x2_t size = vbicq_u64(bits, vdupq_n_u64(TC_SIGN_BIT));
    return (tc_scaled_floats){
        .everyday = vcltq_u64(vsubq_u64(size, vdupq_n_u64(least)), vdupq_n_u64(limit - least)),
        .needs_last = vcgeq_f64(vsubq_f64(upper_end, carry), unit),
        /* This conversion takes a half to the even digit. */
        .last = vcvtnq_u64_f64(vmulq_f64(vsubq_f64(fraction, carry), vdupq_n_f64(10))),
        .places = vzip2q_u64(scales[0], scales[1]),
        .leading = vcvtq_u64_f64(leading),
        .rest = vcvtq_u64_f64(vfmsq_f64(whole, leading, vdupq_n_f64(1e8))),
    };
}

TC_INLINE uint32x4_t tc_low_halves(uint64x2_t a, uint64x2_t b) {
    return vuzp1q_u32(vreinterpretq_u32_u64(a), vreinterpretq_u32_u64(b));
}

/* Stores the sixteen digits of four values. Returns how many each has up to its last that is not 0.
 */
TC_INLINE uint32x4_t tc_store_digits(uint8_t (*text)[16], uint32x4_t leading, uint32x4_t rest) {
    tc_vec pairs[2] = {tc_digit_pairs(vzip1q_u32(leading, rest)),
                       tc_digit_pairs(vzip2q_u32(leading, rest))};
    tc_vec counts[4];
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        tc_vec digits = tc_split_pairs(i % 2 ? vmovl_high_u8(pairs[i / 2])
                                             : vmovl_u8(vget_low_u8(pairs[i / 2])));
        tc_vec_store(text[i], vorrq_u8(digits, tc_vec_splat('0')));
        counts[i] =
            vandq_u8(vtstq_u8(digits, digits), vaddq_u8(tc_lane_numbers(), tc_vec_splat(1)));
    }
    tc_vec most = vpmaxq_u8(vpmaxq_u8(counts[0], counts[1]), vpmaxq_u8(counts[2], counts[3]));
    most = vpmaxq_u8(most, most);
    return vmovl_u16(vget_low_u16(vmovl_u8(vget_low_u8(vpmaxq_u8(most, most)))));
}

/* A comparison gives -1 for true, so subtracting it counts. */
TC_INLINE void tc_prepare_four_floats(tc_float_batch *batch, size_t first, const double *values) {
    const uint32x4_t one = vdupq_n_u32(1), group = vdupq_n_u32(TC_1E8);
    uint64x2_t bits[2] = {vreinterpretq_u64_f64(vld1q_f64(values)),
                          vreinterpretq_u64_f64(vld1q_f64(values + 2))};
    uint32x4_t tops = vuzp2q_u32(vreinterpretq_u32_u64(bits[0]), vreinterpretq_u32_u64(bits[1]));
    /* Any value gets a scale, which means nothing outside the everyday range. */
    uint32x4_t scales = vminq_u32(
        vsubq_u32(vshrq_n_u32(vshlq_n_u32(tops, 1), 21), vdupq_n_u32(1023 + TC_LOWEST_EVERYDAY)),
        vdupq_n_u32(TC_EVERYDAY_COUNT - 1));
    tc_scaled_floats a =
        tc_scale_two_floats(bits[0], vgetq_lane_u32(scales, 0), vgetq_lane_u32(scales, 1));
    tc_scaled_floats b =
        tc_scale_two_floats(bits[1], vgetq_lane_u32(scales, 2), vgetq_lane_u32(scales, 3));

    uint32x4_t rest = tc_low_halves(a.rest, b.rest), carries = vcgeq_u32(rest, group);
    uint32x4_t leading = vsubq_u32(tc_low_halves(a.leading, b.leading), carries);
    uint32x4_t count =
        tc_store_digits(batch->digits + first, leading, vsubq_u32(rest, vandq_u32(carries, group)));
    uint32x4_t needs_last = tc_low_halves(a.needs_last, b.needs_last);
    count = vbslq_u32(needs_last, vdupq_n_u32(17), count);

    /* The text has the digits, at least one of them after the point, and zeros before them if the
     * point comes first. A leading zero is skipped unless the point follows it. */
    uint32x4_t places = tc_low_halves(a.places, b.places), negative = vshrq_n_u32(tops, 31);
    uint32x4_t skips = vandq_u32(vcltq_u32(places, vdupq_n_u32(15)),
                                 vcltq_u32(leading, vdupq_n_u32(TC_1E15 / TC_1E8)));
    uint32x4_t size = vaddq_u32(vmaxq_u32(count, vqsubq_u32(vdupq_n_u32(17), places)),
                                vqsubq_u32(places, vdupq_n_u32(15)));
    size = vandq_u32(tc_low_halves(a.everyday, b.everyday),
                     vaddq_u32(vaddq_u32(size, one), vaddq_u32(negative, skips)));
    uint32x4_t layout = vsliq_n_u32(vsliq_n_u32(negative, skips, 1), places, 2);
    uint32x4_t characters = vorrq_u32(vandq_u32(needs_last, tc_low_halves(a.last, b.last)),
                                      vdupq_n_u32('0' | '0' << 8 | '.' << 16 | '-' << 24));
    uint32x4_t numbers = vsliq_n_u32(layout, size, 16);
    uint8_t *parts = (uint8_t *)&batch->parts[first];
    tc_vec_store(parts, vreinterpretq_u8_u32(vzip1q_u32(characters, numbers)));
    tc_vec_store(parts + 16, vreinterpretq_u8_u32(vzip2q_u32(characters, numbers)));
}

/* What tc_format_everyday_double gives for value `index`. */
TC_INLINE uint8_t *tc_float_batch_format(uint8_t *p, const tc_float_batch *batch, size_t index) {
    const tc_float_parts *parts = &batch->parts[index];
    size_t size = parts->size;
    if (tc_unlikely(size == 0)) return NULL;
    const uint8_t *layout = tc_float_layouts[parts->layout];
    uint8x16x2_t source = {{tc_vec_load(batch->digits[index]),
                            vcombine_u8(vld1_u8((const uint8_t *)parts), vdup_n_u8(0))}};
    tc_vec head = vqtbl2q_u8(source, tc_vec_load(layout));
    tc_vec tail = vqtbl2q_u8(source, tc_vec_load(layout + 16));
    tc_vec_store(p, head);
    tc_vec_store(p + 16, tail);
    return p + size;
}

#endif
