/* The kernels that shared units call, whichever instruction set is in use. */
#ifndef TC_TEXT_KERNELS_H
#define TC_TEXT_KERNELS_H

#include "simd/isa.h"

/* Until this is called they are the plainest set's. No other thread may be using them. */
void tc_kernels_use(tc_isa isa);

#endif
