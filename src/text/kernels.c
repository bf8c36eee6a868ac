#include "text/kernels.h"

#include "text/utf8.h"

/* Every function that a header names with TC_KERNEL, without its `tc_`. */
#define EACH_KERNEL(X)     \
    X(utf8_decode)         \
    X(utf8_encode)         \
    X(utf8_encode_escaped) \
    X(utf8_encoded_size)   \
    X(utf8_measure)

#define DECLARE_COPY(isa, name) extern __typeof__(*tc_##name##_chosen) tc_##name##_##isa;
#define DEFINE_POINTER(name)        \
    TC_EACH_ISA(DECLARE_COPY, name) \
    __typeof__(tc_##name##_chosen) tc_##name##_chosen = FIRST(TC_EACH_ISA(COPY, name));
#define COPY(isa, name) tc_##name##_##isa,
#define FIRST(...) FIRST_OF(__VA_ARGS__)
#define FIRST_OF(first, ...) first
EACH_KERNEL(DEFINE_POINTER)

#define POINT(name) \
    tc_##name##_chosen = (__typeof__(tc_##name##_chosen)[]){TC_EACH_ISA(COPY, name)}[isa];
void tc_kernels_use(tc_isa isa) { EACH_KERNEL(POINT) }
