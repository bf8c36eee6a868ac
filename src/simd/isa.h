/* The instruction sets of this build, and the choice between them. */
#ifndef TC_SIMD_ISA_H
#define TC_SIMD_ISA_H

#include "base/compiler.h"

/* Calls X(name, argument) for each set, slowest first. The build defines it from its options. */
#ifndef TC_EACH_ISA
#define TC_EACH_ISA(X, argument) X(portable, argument)
#endif

#define TC_ISA_ENUMERATOR(name, prefix) prefix##name,
typedef enum { TC_EACH_ISA(TC_ISA_ENUMERATOR, tc_isa_) TC_ISA_COUNT } tc_isa;

/* The set that this unit is compiled for. */
#ifndef TC_ISA
#define TC_ISA portable
#endif
#define TC_ISA_SYMBOL(name) TC_JOIN(name, TC_ISA)

/* Names a kernel: a function that is compiled for every set. A unit that is too calls its own set's
 * copy. A shared unit, which serves several sets, calls the chosen copy through a pointer that
 * text/kernels.c defines. Declare a kernel as `extern`, which then fits both. */
#ifdef TC_SHARED_UNIT
#define TC_KERNEL(name) (*name##_chosen)
#else
#define TC_KERNEL(name) TC_ISA_SYMBOL(name)
#endif

extern const char *const tc_isa_names[TC_ISA_COUNT];

/* Whether this processor runs the set. If so, it runs all those before it too. */
bool tc_isa_runs(tc_isa isa);

/* The fastest set that this processor runs, or the first if it runs none. */
tc_isa tc_isa_best(void);

/* Finds the set that a user has named: the best for no name, and for "portable" the plainest that
 * is built. Returns false if that set is not built, or this processor does not run it. */
bool tc_isa_choose(const char *name, tc_isa *chosen);

#endif
