/* The vocabulary of simd/vec.h for NEON, on little-endian AArch64. */
#ifndef TC_SIMD_NEON_H
#define TC_SIMD_NEON_H

#include <arm_neon.h>

#include "base/bits.h"

#define TC_VEC_SIZE 16
#define TC_VEC_LOOKUP

typedef uint8x16_t tc_vec;
typedef uint8x16_t tc_hits;

TC_INLINE tc_vec tc_vec_load(const uint8_t *p) { return vld1q_u8(p); }
TC_INLINE void tc_vec_store(uint8_t *p, tc_vec v) { vst1q_u8(p, v); }
TC_INLINE tc_vec tc_vec_splat(uint8_t byte) { return vdupq_n_u8(byte); }

TC_INLINE tc_vec tc_vec_from_words(uint64_t low, uint64_t high) {
    return vcombine_u8(vcreate_u8(low), vcreate_u8(high));
}

/* 0 to 15. */
TC_INLINE tc_vec tc_lane_numbers(void) {
    return tc_vec_from_words(UINT64_C(0x0706050403020100), UINT64_C(0x0f0e0d0c0b0a0908));
}

/* Each lane's own bit, in the byte that would be the mask of its half. */
TC_INLINE tc_vec tc_lane_bits(void) {
    return vreinterpretq_u8_u64(vdupq_n_u64(UINT64_C(0x8040201008040201)));
}

TC_INLINE tc_hits tc_lanes_before(size_t count) {
    return vcltq_u8(tc_lane_numbers(), tc_vec_splat((uint8_t)count));
}

/* Drops the first n <= 16 bytes, and shifts in zeros: an index past the table gives zero. */
TC_INLINE tc_vec tc_drop_bytes(tc_vec v, size_t n) {
    return vqtbl1q_u8(v, vaddq_u8(tc_lane_numbers(), tc_vec_splat((uint8_t)n)));
}

TC_INLINE tc_vec tc_vec_load_tail(const uint8_t *p, size_t n) {
    return tc_drop_bytes(tc_vec_load(p + n - 16), 16 - n);
}

TC_INLINE tc_vec tc_vec_lookup(const uint8_t table[16], tc_vec v) {
    return vqtbl1q_u8(tc_vec_load(table), vandq_u8(v, tc_vec_splat(0x8f)));
}

TC_INLINE tc_hits tc_vec_equal(tc_vec a, tc_vec b) { return vceqq_u8(a, b); }
TC_INLINE tc_hits tc_vec_below(tc_vec v, uint8_t byte) { return vcltq_u8(v, tc_vec_splat(byte)); }

TC_INLINE tc_hits tc_vec_outside(tc_vec v, uint8_t byte) {
    return vcleq_s8(vreinterpretq_s8_u8(v), vdupq_n_s8((int8_t)(byte - 1)));
}

TC_INLINE tc_hits tc_hits_or(tc_hits a, tc_hits b) { return vorrq_u8(a, b); }

/* Each lane keeps its own bit of a byte, and three pairwise sums gather them. */
TC_INLINE uint64_t tc_hits_mask(tc_hits hits) {
    tc_vec bits = vandq_u8(hits, tc_lane_bits());
    bits = vpaddq_u8(bits, bits);
    bits = vpaddq_u8(bits, bits);
    return vgetq_lane_u16(vreinterpretq_u16_u8(vpaddq_u8(bits, bits)), 0);
}

TC_INLINE uint64_t tc_vec_high(tc_vec v) { return tc_hits_mask(vcltzq_s8(vreinterpretq_s8_u8(v))); }
TC_INLINE bool tc_vec_is_ascii(tc_vec v) { return vmaxvq_u8(v) < 0x80; }

/* Eight code points, saturated to bytes. */
TC_INLINE uint8x8_t tc_narrow_half(const uint8_t *p, int width) {
    if (width == 2) return vqmovn_u16(vreinterpretq_u16_u8(tc_vec_load(p)));
    return vqmovn_u16(vcombine_u16(vqmovn_u32(vreinterpretq_u32_u8(tc_vec_load(p))),
                                   vqmovn_u32(vreinterpretq_u32_u8(tc_vec_load(p + 16)))));
}

TC_INLINE tc_vec tc_vec_narrow(const void *p, int width) {
    const uint8_t *second = (const uint8_t *)p + (size_t)width * 8;
    return vcombine_u8(tc_narrow_half(p, width), tc_narrow_half(second, width));
}

TC_INLINE void tc_vec_store_wide(void *points, tc_vec v, int width) {
    uint8_t *p = points;
    uint16x8_t halves[2] = {vmovl_u8(vget_low_u8(v)), vmovl_high_u8(v)};
    for (int i = 0; i < 2; i++, p += (size_t)width * 8) {
        if (width == 2) {
            tc_vec_store(p, vreinterpretq_u8_u16(halves[i]));
        } else {
            tc_vec_store(p, vreinterpretq_u8_u32(vmovl_u16(vget_low_u16(halves[i]))));
            tc_vec_store(p + 16, vreinterpretq_u8_u32(vmovl_high_u16(halves[i])));
        }
    }
}

#endif
