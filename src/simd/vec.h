/* The vector vocabulary. Each instruction set's header defines:
 *
 *   tc_vec, TC_VEC_SIZE          a vector of bytes
 *   tc_hits                      the lanes where a comparison held
 *   tc_vec_load, tc_vec_store    a whole vector, unaligned
 *   tc_vec_load_tail(p, n)       n <= TC_VEC_SIZE bytes, then zeros. It may read the
 *                                TC_LOOKBEHIND bytes before p + n, but nothing from there on
 *   tc_vec_splat(byte)
 *   tc_vec_equal(a, b)
 *   tc_vec_below(v, byte)        unsigned; byte is not 0
 *   tc_vec_outside(v, byte)      below byte (<= 0x80), or not ASCII
 *   tc_vec_high(v)               a mask of the bytes that are not ASCII
 *   tc_hits_or, tc_hits_mask     a mask has bit i for lane i
 *   tc_vec_narrow(p, width)      TC_VEC_SIZE code points of 2 or 4 bytes, saturated to bytes
 *   tc_vec_store_wide(p, v, width)   the reverse
 *
 * One with masked loads and stores defines TC_VEC_MASKED, tc_vec_load_partial and tc_copy_short.
 * One with a byte shuffle defines TC_VEC_LOOKUP and tc_vec_lookup(table, v), which indexes by each
 * byte's low four bits and gives 0 for a byte that is not ASCII.
 */
#ifndef TC_SIMD_VEC_H
#define TC_SIMD_VEC_H

#include "base/bits.h"
#include "simd/isa.h"

enum { TC_LOOKBEHIND = 16, TC_WIDEST_VEC = 64 };

#if defined(TC_ISA_AVX512)
#include "simd/avx512.h"
#elif defined(TC_ISA_AVX2)
#include "simd/avx2.h"
#elif defined(TC_ISA_SSE2)
#include "simd/sse2.h"
#elif defined(TC_ISA_NEON)
#include "simd/neon.h"
#else
#include "simd/portable.h"
#endif

#ifndef TC_VEC_MASKED
/* The first n <= TC_VEC_SIZE lanes. */
TC_INLINE uint64_t tc_first_lanes(size_t n) { return (UINT64_C(1) << n) - 1; }

/* Copies n <= TC_VEC_SIZE bytes, and touches no others. */
TC_INLINE void tc_copy_short(uint8_t *to, const uint8_t *from, size_t n) {
    if (TC_VEC_SIZE > 16 && n >= 16) {
        memcpy(to, from, 16);
        memcpy(to + n - 16, from + n - 16, 16);
    } else if (n >= 8) {
        memcpy(to, from, 8);
        memcpy(to + n - 8, from + n - 8, 8);
    } else if (n >= 4) {
        memcpy(to, from, 4);
        memcpy(to + n - 4, from + n - 4, 4);
    } else if (n > 0) {
        to[0] = from[0];
        to[n / 2] = from[n / 2];
        to[n - 1] = from[n - 1];
    }
}

/* n < TC_VEC_SIZE bytes, then zeros. It reads no others. */
TC_OUTLINE tc_vec tc_vec_load_partial(const uint8_t *p, size_t n) {
    if (n >= TC_LOOKBEHIND) return tc_vec_load_tail(p, n);
    uint64_t low = 0, high = 0;
    if (n > 8) {
        low = tc_load_le64(p);
        high = tc_load_le64(p + n - 8) >> (128 - 8 * n);
    } else if (n >= 4) {
        low = tc_load_le32(p) | (uint64_t)tc_load_le32(p + n - 4) << (8 * n - 32);
    } else if (n > 0) {
        low = p[0] | (uint64_t)p[n / 2] << (8 * (n / 2)) | (uint64_t)p[n - 1] << (8 * n - 8);
    }
    return tc_vec_from_words(low, high);
}
#endif

#ifndef TC_ISA_AVX2
/* As tc_vec_load_tail, for a p that is aligned to four. What follows the n bytes is unspecified. */
TC_INLINE tc_vec tc_vec_load_words(const uint8_t *p, size_t n) { return tc_vec_load_tail(p, n); }
#endif

#ifndef TC_ISA_NEON
/* NEON has its own, since a mask costs it several instructions. */
TC_INLINE bool tc_vec_is_ascii(tc_vec v) { return !tc_vec_high(v); }
#endif

/* The bytes from p, with zeros in place of those at `end` and after. */
TC_INLINE tc_vec tc_vec_load_until(const uint8_t *p, const uint8_t *end) {
    if (tc_likely(end - p >= TC_VEC_SIZE)) return tc_vec_load(p);
    return tc_vec_load_partial(p, (size_t)(end - p));
}

/* Copies n <= TC_WIDEST_VEC bytes as tc_vec_load_words reads them, and may write that many. */
TC_INLINE uint8_t *tc_copy_padded(uint8_t *to, const uint8_t *from, size_t n) {
    for (; TC_VEC_SIZE < TC_WIDEST_VEC && n > TC_VEC_SIZE; n -= TC_VEC_SIZE) {
        tc_vec_store(to, tc_vec_load(from));
        to += TC_VEC_SIZE;
        from += TC_VEC_SIZE;
    }
    tc_vec_store(to, tc_vec_load_words(from, n));
    return to + n;
}

TC_INLINE tc_hits tc_vec_is(tc_vec v, uint8_t byte) { return tc_vec_equal(v, tc_vec_splat(byte)); }

#endif
