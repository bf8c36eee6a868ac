/* Whether text is UTF-8, for what is skipped and so needs no measuring. */
#ifndef TC_TEXT_UTF8_CHECK_H
#define TC_TEXT_UTF8_CHECK_H

#include "text/utf8.h"

#if defined(TC_VEC_X86) && defined(TC_VEC_LOOKUP)
/* After Keiser and Lemire, "Validating UTF-8 In Less Than One Instruction Per Byte": each fault of
 * a pair of bytes has a bit, which is set where three tables agree on it. They are indexed by the
 * two halves of the first byte and by the high half of the second. */
TC_INLINE __m256i tc_utf8_faults(__m256i before, __m256i bytes) {
    enum {
        CUT = 1,         /* a lead, and no continuation */
        STRAY = 2,       /* ASCII, and a continuation */
        LONG2 = 4,       /* C0 or C1, and a continuation */
        LONG3 = 8,       /* E0, and 80 to 9F */
        SURROGATE = 16,  /* ED, and A0 to BF */
        BAD4_LOW = 32,   /* F0 or from F5, and 80 to 8F */
        BAD4_HIGH = 64,  /* from F4, and 90 to BF */
        CONTINUED = 128, /* two continuations, which only a longer sequence may have */
        ANY = CUT | STRAY | CONTINUED,
        TOO_HIGH = ANY | BAD4_LOW | BAD4_HIGH,
        FOLLOWS = STRAY | LONG2 | CONTINUED,
    };
    /* clang-format off */
    static const uint8_t tables[3][16] = {
        {STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY, STRAY,
         CONTINUED, CONTINUED, CONTINUED, CONTINUED,
         CUT | LONG2, CUT, CUT | LONG3 | SURROGATE, CUT | BAD4_LOW | BAD4_HIGH},
        {ANY | LONG2 | LONG3 | BAD4_LOW, ANY | LONG2, ANY, ANY, ANY | BAD4_HIGH,
         TOO_HIGH, TOO_HIGH, TOO_HIGH, TOO_HIGH, TOO_HIGH, TOO_HIGH, TOO_HIGH, TOO_HIGH,
         TOO_HIGH | SURROGATE, TOO_HIGH, TOO_HIGH},
        {CUT, CUT, CUT, CUT, CUT, CUT, CUT, CUT,
         FOLLOWS | LONG3 | BAD4_LOW, FOLLOWS | LONG3 | BAD4_HIGH,
         FOLLOWS | SURROGATE | BAD4_HIGH, FOLLOWS | SURROGATE | BAD4_HIGH,
         CUT, CUT, CUT, CUT},
    };
    /* clang-format on */
    __m256i joint = _mm256_permute2x128_si256(before, bytes, 0x21);
    __m256i first = _mm256_alignr_epi8(bytes, joint, 15), faults = _mm256_set1_epi8(-1);
    const __m256i halves[3] = {_mm256_srli_epi16(first, 4), first, _mm256_srli_epi16(bytes, 4)};
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        faults = _mm256_and_si256(
            faults, _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(tc_load128(tables[i])),
                                        _mm256_and_si256(halves[i], _mm256_set1_epi8(15))));
    /* The top bit is left where a lead of three bytes is two back, or one of four is three back. */
    __m256i owed = _mm256_or_si256(
        _mm256_subs_epu8(_mm256_alignr_epi8(bytes, joint, 14), _mm256_set1_epi8(0xe0 - 0x80)),
        _mm256_subs_epu8(_mm256_alignr_epi8(bytes, joint, 13), _mm256_set1_epi8(0xf0 - 0x80)));
    return _mm256_xor_si256(faults, _mm256_and_si256(owed, _mm256_set1_epi8(-128)));
}

/* The text lies in memory that may be read up to `end`. */
TC_OUTLINE bool tc_utf8_is_valid(const uint8_t *text, size_t size, const uint8_t *end) {
    if (tc_unlikely((size_t)(end - text) < size + 32)) return tc_utf8_measure(text, size).ceiling;
    __m256i before = _mm256_setzero_si256(), faults = before;
    for (; size >= 32; size -= 32, text += 32) {
        __m256i bytes = _mm256_loadu_si256((const __m256i *)text);
        if (_mm256_movemask_epi8(_mm256_or_si256(before, bytes)))
            faults = _mm256_or_si256(faults, tc_utf8_faults(before, bytes));
        before = bytes;
    }
    /* The last vector ends with at least one zero, which shows a sequence that is cut off. */
    __m256i lanes = _mm256_setr_epi64x(0x0706050403020100, 0x0f0e0d0c0b0a0908, 0x1716151413121110,
                                       0x1f1e1d1c1b1a1918);
    __m256i kept = _mm256_cmpgt_epi8(_mm256_loadu_si256((const __m256i *)tc_splats[size]), lanes);
    __m256i last = _mm256_and_si256(_mm256_loadu_si256((const __m256i *)text), kept);
    faults = _mm256_or_si256(faults, tc_utf8_faults(before, last));
    return _mm256_testz_si256(faults, faults);
}
#else
TC_INLINE bool tc_utf8_is_valid(const uint8_t *text, size_t size, TC_UNUSED const uint8_t *end) {
    return tc_utf8_measure(text, size).ceiling != 0;
}
#endif

#endif
