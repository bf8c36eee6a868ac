/* 128-bit operations and constants that every x86 instruction set uses. */
#ifndef TC_SIMD_X86_H
#define TC_SIMD_X86_H

/* The whole header takes longer to parse than most units take to compile. */
#ifdef __SSSE3__
#include <immintrin.h>
#else
#include <emmintrin.h>
#endif

#include "base/bits.h"

#define TC_VEC_X86

/* Row b is 64 bytes of b. Being opaque to the compiler, a row becomes a memory operand; a constant
 * that it can see is rebuilt in three instructions after every call. */
extern TC_INTERNAL const uint8_t tc_splats[256][64];

/* 0 to 15 from index 16, amid bytes that a shuffle turns into zeros. */
extern TC_INTERNAL const uint8_t tc_sliding_window[64];

/* 35 bytes of ones, then zeros: a word's mask is the top bit of its last byte. */
extern TC_INTERNAL const uint8_t tc_word_masks[64];

TC_INLINE __m128i tc_load128(const void *p) { return _mm_loadu_si128((const __m128i *)p); }
TC_INLINE void tc_store128(void *p, __m128i v) { _mm_storeu_si128((__m128i *)p, v); }

/* Drops the first n <= 32 bytes, and shifts in zeros. */
TC_INLINE __m128i tc_drop_bytes128(__m128i v, size_t n) {
#ifdef __SSSE3__
    return _mm_shuffle_epi8(v, tc_load128(tc_sliding_window + 16 + n));
#else
    /* A count that is negative or past 63 shifts everything out. */
    int bits = (int)n * 8;
    __m128i high = _mm_srli_si128(v, 8);
    __m128i carried = _mm_or_si128(_mm_sll_epi64(high, _mm_cvtsi32_si128(64 - bits)),
                                   _mm_srl_epi64(high, _mm_cvtsi32_si128(bits - 64)));
    return _mm_or_si128(_mm_srl_epi64(v, _mm_cvtsi32_si128(bits)), carried);
#endif
}

#endif
