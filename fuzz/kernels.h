/* What the two halves of the kernels' fuzzer share. */
#ifndef TC_FUZZ_KERNELS_H
#define TC_FUZZ_KERNELS_H

#include <stdio.h>
#include <stdlib.h>

#include "simd/vec.h"

#define REQUIRE(condition) \
    ((condition)           \
         ? (void)0         \
         : ((void)fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition), abort()))

/* A block of exactly this size, so that a kernel is caught if it goes past what its contract
 * allows: by ASan, or in replay.c by a page that cannot be touched. */
#ifdef TC_REPLAYING
uint8_t *exactly(size_t size);
void release(void *block);
#else
static inline uint8_t *exactly(size_t size) {
    uint8_t *block = malloc(size);
    REQUIRE(block);
    return block;
}

static inline void release(void *block) { free(block); }
#endif

static inline bool is_text(const uint8_t *start, const uint8_t *end, const void *text,
                           size_t size) {
    return (size_t)(end - start) == size && memcmp(start, text, size) == 0;
}

/* Checks one instruction set's kernels against references that all the sets share. */
typedef void vector_check(const uint8_t *data, size_t size);

#endif
