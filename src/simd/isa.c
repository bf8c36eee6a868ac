#include "simd/isa.h"

#define ISA_NAME(name, unused) #name,
const char *const tc_isa_names[TC_ISA_COUNT] = {TC_EACH_ISA(ISA_NAME, )};

/* A processor that reaches one level has all that the lower ones need. */
enum { LEVEL_portable = 1, LEVEL_neon = 1, LEVEL_sse2 = 1, LEVEL_avx2, LEVEL_avx512 };

#ifdef TC_X86_KERNELS
#include <cpuid.h>

static bool has_all(unsigned features, unsigned wanted) { return (features & wanted) == wanted; }

/* The kinds of register that the operating system saves when it switches threads. */
static unsigned saved_registers(void) {
    unsigned low = 0, high = 0;
    __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
    return low;
}

/* Checks the features that meson.build turns on for each set. It asks the processor, since
 * __builtin_cpu_supports needs a runtime library that not every toolchain links or starts. */
static int find_level(void) {
    enum { XMM_AND_YMM = 0x06, MASKS_AND_ZMM = 0xe0 };
    unsigned a = 0, b = 0, c = 0, d = 0;
    if (!__get_cpuid(0x80000001, &a, &b, &c, &d) || !has_all(c, bit_LZCNT) ||
        !__get_cpuid(1, &a, &b, &c, &d) || !has_all(c, bit_OSXSAVE | bit_AVX | bit_POPCNT) ||
        !has_all(saved_registers(), XMM_AND_YMM) || !__get_cpuid_count(7, 0, &a, &b, &c, &d) ||
        !has_all(b, bit_AVX2 | bit_BMI | bit_BMI2))
        return LEVEL_sse2;
    if (!has_all(saved_registers(), MASKS_AND_ZMM) ||
        !has_all(b, bit_AVX512F | bit_AVX512BW | bit_AVX512CD | bit_AVX512DQ | bit_AVX512IFMA |
                        bit_AVX512VL) ||
        !has_all(c, bit_AVX512VBMI | bit_AVX512VBMI2))
        return LEVEL_avx2;
    return LEVEL_avx512;
}
#else
/* Every AArch64 processor has NEON. */
static int find_level(void) { return LEVEL_neon; }
#endif

#define ISA_LEVEL(name, unused) LEVEL_##name,
bool tc_isa_runs(tc_isa isa) {
    static const int needed[TC_ISA_COUNT] = {TC_EACH_ISA(ISA_LEVEL, )};
    /* Asking is slow in a virtual machine. The first call is at import, on one thread. */
    static int level;
    if (!level) level = find_level();
    return level >= needed[isa];
}

tc_isa tc_isa_best(void) {
    tc_isa isa = TC_ISA_COUNT - 1;
    while (isa > 0 && !tc_isa_runs(isa)) isa--;
    return isa;
}

bool tc_isa_choose(const char *name, tc_isa *chosen) {
    if (!name || !*name) return tc_isa_runs(*chosen = tc_isa_best());
    if (strcmp(name, "portable") == 0) return tc_isa_runs(*chosen = 0);
    for (*chosen = 0; *chosen < TC_ISA_COUNT; ++*chosen)
        if (strcmp(name, tc_isa_names[*chosen]) == 0) return tc_isa_runs(*chosen);
    return false;
}
