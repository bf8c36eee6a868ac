/* When a long call should let signal handlers run. */
#ifndef TC_CPY_SIGNALS_H
#define TC_CPY_SIGNALS_H

#include "cpy/python.h"

TC_INLINE int64_t tc_monotonic_ns(void) {
#if PY_VERSION_HEX < 0x030d0000
    return _PyTime_GetMonotonicClock();
#else
    PyTime_t now;
    PyTime_MonotonicRaw(&now);
    return now;
#endif
}

/* Whether it is time to call PyErr_CheckSignals. *deadline starts as 0 and belongs to one call.
 *
 * From 3.12 that function also runs a collection that is due, so calling it every few microseconds
 * would have the collector go over a growing result again and again. */
TC_INLINE bool tc_signals_due(int64_t *deadline) {
    enum { INTERVAL_NS = 25 * 1000 * 1000 };
    int64_t now = tc_monotonic_ns();
    if (now < *deadline) return false;
    *deadline = now + INTERVAL_NS;
    return true;
}

#endif
