/* Keeps the cycle collector from going over what a decoder has just built.
 *
 * A collection of the young generation would find all of a fresh result reachable, and move it to
 * the next generation. Where the generations' layout has been proved at import, releasing a hold
 * makes that move itself, in constant time. Nothing else changes: the counts stay, so the
 * collection still comes, and still examines every older young object. The twin is to do nothing.
 *
 * A hold must be released before Python code runs, which could make garbage. Missing that would put
 * the garbage off until the next generation's collection, and would corrupt nothing. */
#ifndef TC_CPY_COLLECTOR_H
#define TC_CPY_COLLECTOR_H

#include "cpy/internals.h"

#if TC_KNOWN_LAYOUTS && !defined(Py_GIL_DISABLED)
#define TC_KNOWN_COLLECTOR 1
#else
#define TC_KNOWN_COLLECTOR 0
#endif

/* What precedes each object that the collector may track. The low bits of `previous` are flags. */
typedef struct {
    uintptr_t next, previous;
} tc_gc_link;

/* It must not be on the C stack, which a greenlet could move. */
typedef struct {
    tc_gc_link older; /* the head of the ring of those objects that were young already */
} tc_collector_hold;

/* Finds the generations, if the internals are on and they behave as expected. */
int tc_collector_init(void);

/* Returns whether it has turned the collector off, as it does on 3.11. From 3.12 the collector
 * waits for the interpreter loop anyway. The release is given that result. */
bool tc_collector_take_hold(tc_collector_hold *hold);
void tc_collector_release(tc_collector_hold *hold, bool was_paused);

/* PyErr_CheckSignals, outside a hold. From 3.12 that also runs a collection that is due; where it
 * can, this leaves that until the call has ended. A handler finds the collector working. */
int tc_collector_check_signals(void);

/* The young generation's count of allocations during a hold, or else NULL. */
extern TC_INTERNAL int *tc_held_young_count;

/* Whether tc_container_new may be used. Outside a hold CPython's free lists are as quick. */
TC_INLINE bool tc_containers_are_direct(void) {
    return TC_KNOWN_COLLECTOR && tc_held_young_count && tc_internals_make();
}

/* An untracked list or dict, of which only the header is set. If it makes a collection due, the
 * release of the hold asks for that. */
TC_INLINE void *tc_container_new(PyTypeObject *type, size_t size) {
    tc_gc_link *link = PyObject_Malloc(sizeof *link + size);
    if (tc_unlikely(!link)) return PyErr_NoMemory();
    *link = (tc_gc_link){0, 0};
    ++*tc_held_young_count;
    return tc_object_init((PyObject *)(link + 1), type);
}

#endif
