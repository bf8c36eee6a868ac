/* Whether text is UTF-8, for what is skipped and so needs no measuring. */
#ifndef TC_TEXT_UTF8_CHECK_H
#define TC_TEXT_UTF8_CHECK_H

#include "text/utf8.h"

#ifdef TC_VEC_LOOKUP
/* After Keiser and Lemire, "Validating UTF-8 In Less Than One Instruction Per Byte": each fault of
 * a pair of bytes has a bit, which is set where three tables agree on it. They are indexed by the
 * two halves of the first byte and by the high half of the second. */
TC_INLINE const uint8_t *tc_utf8_fault_table(int index) {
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
    return tables[index];
}
#endif

#if defined(TC_VEC_X86) && defined(TC_VEC_LOOKUP)
TC_INLINE __m256i tc_utf8_faults(__m256i before, __m256i bytes) {
    __m256i joint = _mm256_permute2x128_si256(before, bytes, 0x21);
    __m256i first = _mm256_alignr_epi8(bytes, joint, 15), faults = _mm256_set1_epi8(-1);
    const __m256i halves[3] = {_mm256_srli_epi16(first, 4), first, _mm256_srli_epi16(bytes, 4)};
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        faults = _mm256_and_si256(
            faults,
            _mm256_shuffle_epi8(_mm256_broadcastsi128_si256(tc_load128(tc_utf8_fault_table(i))),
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
#elif defined(TC_ISA_NEON)
TC_INLINE tc_vec tc_utf8_faults(tc_vec before, tc_vec bytes) {
    tc_vec first = vextq_u8(before, bytes, 15), faults = tc_vec_splat(0xff);
    const tc_vec halves[3] = {vshrq_n_u8(first, 4), vandq_u8(first, tc_vec_splat(15)),
                              vshrq_n_u8(bytes, 4)};
#pragma GCC unroll 3
    for (int i = 0; i < 3; i++)
        faults = vandq_u8(faults, vqtbl1q_u8(tc_vec_load(tc_utf8_fault_table(i)), halves[i]));
    /* Where a lead of three bytes is two back, or one of four is three back. */
    tc_hits owed = tc_hits_or(vcgeq_u8(vextq_u8(before, bytes, 14), tc_vec_splat(0xe0)),
                              vcgeq_u8(vextq_u8(before, bytes, 13), tc_vec_splat(0xf0)));
    return veorq_u8(faults, vandq_u8(owed, tc_vec_splat(0x80)));
}

TC_INLINE tc_hits tc_utf8_continuations(tc_vec bytes) {
    return vcltq_s8(vreinterpretq_s8_u8(bytes), vdupq_n_s8(0xc0 - 0x100));
}

typedef struct {
    tc_vec before, faults, highest;
    size_t count;
} tc_utf8_survey;

TC_INLINE void tc_utf8_survey_add(tc_utf8_survey *survey, tc_vec bytes) {
    if (!tc_vec_is_ascii(vorrq_u8(survey->before, bytes))) {
        survey->faults = vorrq_u8(survey->faults, tc_utf8_faults(survey->before, bytes));
        survey->highest = vmaxq_u8(survey->highest, bytes);
        survey->count -= vaddvq_u8(vshrq_n_u8(tc_utf8_continuations(bytes), 7));
    }
    survey->before = bytes;
}

/* tc_utf8_measure. `last` has the bytes after the whole vectors, and then at least one zero, which
 * shows a sequence that is cut off. */
TC_INLINE tc_utf8_extent tc_utf8_measure_with(const uint8_t *text, size_t size, tc_vec last) {
    tc_utf8_survey survey = {tc_vec_splat(0), tc_vec_splat(0), tc_vec_splat(0), size};
    for (const uint8_t *stop = text + (size - size % TC_VEC_SIZE); text < stop; text += TC_VEC_SIZE)
        tc_utf8_survey_add(&survey, tc_vec_load(text));
    tc_utf8_survey_add(&survey, last);
    if (vmaxvq_u8(survey.faults)) return (tc_utf8_extent){0, 0};
    uint8_t lead = vmaxvq_u8(survey.highest);
    if (lead >= 0xc4) return (tc_utf8_extent){survey.count, lead >= 0xf0 ? 0x10ffff : 0xffff};
    return (tc_utf8_extent){survey.count, lead >= 0x80 ? 0xff : 0x7f};
}

/* The text lies in memory that may be read up to `end`. */
TC_OUTLINE bool tc_utf8_is_valid(const uint8_t *text, size_t size, const uint8_t *end) {
    size_t rest = size % TC_VEC_SIZE;
    if (tc_unlikely((size_t)(end - text) < size + TC_VEC_SIZE))
        return tc_utf8_measure(text, size).ceiling;
    tc_vec last = vandq_u8(tc_vec_load(text + (size - rest)), tc_lanes_before(rest));
    return tc_utf8_measure_with(text, size, last).ceiling;
}
#else
TC_INLINE bool tc_utf8_is_valid(const uint8_t *text, size_t size, TC_UNUSED const uint8_t *end) {
    return tc_utf8_measure(text, size).ceiling != 0;
}
#endif

#endif
