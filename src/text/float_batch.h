/* tc_format_everyday_double for many values at once. Defines TC_FLOAT_BATCHES where that pays. */
#ifndef TC_TEXT_FLOAT_BATCH_H
#define TC_TEXT_FLOAT_BATCH_H

#include "text/float_format.h"

enum { TC_FLOAT_BATCH = 64 };

#if defined(TC_ISA_AVX512) || defined(TC_ISA_AVX2) || defined(TC_ISA_NEON)
#define TC_FLOAT_BATCHES

/* tc_float_layouts picks the four from `last_digit` by their place after the sixteen digits. */
typedef struct {
#ifdef TC_ISA_AVX2
    uint8_t digit_base; /* what turns any of those digits into its character */
    uint8_t last_digit, zero, point, minus;
    uint8_t layout;
#else
    uint8_t last_digit, zero, point, minus;
    uint16_t layout;
#endif
    uint16_t size; /* 0 for a value that is not in the everyday range */
} tc_float_parts;

typedef struct {
    uint8_t digits[TC_FLOAT_BATCH][16];
    tc_float_parts parts[TC_FLOAT_BATCH];
} tc_float_batch;

#ifdef TC_ISA_AVX512
#include "text/float_batch_avx512.h"
#else
#ifdef TC_ISA_AVX2
#include "text/float_batch_avx2.h"
#else
#include "text/float_batch_neon.h"
#endif

/* `count` <= TC_FLOAT_BATCH. */
TC_INLINE void tc_float_batch_prepare(tc_float_batch *batch, const double *values, size_t count) {
    double rest[4] = {0};
    for (size_t i = 0; i < count % 4; i++) rest[i] = values[count / 4 * 4 + i];
    for (size_t i = 0; i < count; i += 4)
        tc_prepare_four_floats(batch, i, i + 4 <= count ? values + i : rest);
}
#endif
#endif

#endif
