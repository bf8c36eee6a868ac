/* Whether CPython's private layouts may be used. Each use has a twin on the public API. */
#ifndef TC_CPY_INTERNALS_H
#define TC_CPY_INTERNALS_H

#include "cpy/threads.h"

#ifdef Py_GIL_DISABLED
#define TC_KNOWN_VERSION (PY_MINOR_VERSION == 14)
#else
#define TC_KNOWN_VERSION (PY_VERSION_HEX < 0x03100000)
#endif

#if TC_KNOWN_VERSION && !defined(Py_TRACE_REFS) && PYLONG_BITS_IN_DIGIT == 30
#define TC_KNOWN_LAYOUTS 1
#else
#define TC_KNOWN_LAYOUTS 0
#endif

extern TC_INTERNAL bool tc_internals_checked;

TC_INLINE bool tc_internals(void) { return TC_KNOWN_LAYOUTS && tc_likely(tc_internals_checked); }

/* Turns the internals on if they are `wanted` and behave as this folder expects. */
int tc_internals_init(bool wanted);

extern TC_INTERNAL bool tc_internals_untraced;

#if TC_KNOWN_LAYOUTS && !TC_FREE_THREADED && PY_VERSION_HEX >= 0x030d0000
/* Whether objects may be made without CPython's constructors. Those tell a PyRefTracer of each. */
TC_INLINE bool tc_internals_make(void) { return tc_likely(tc_internals_untraced); }

/* Asking for the tracer is a call, so it is done once before making any number of objects. */
TC_INLINE void tc_internals_notice_tracer(void) {
    void *data;
    tc_internals_untraced = !PyRefTracer_GetTracer(&data) && tc_internals();
}
#else
TC_INLINE bool tc_internals_make(void) { return tc_internals(); }
TC_INLINE void tc_internals_notice_tracer(void) {}
#endif

/* Sets the header of an object of a static type. */
TC_INLINE void *tc_object_init(PyObject *object, PyTypeObject *type) {
#if defined(Py_REF_DEBUG) || !TC_KNOWN_LAYOUTS || TC_FREE_THREADED
    return PyObject_Init(object, type);
#else
    memset(object, 0, sizeof *object);
    object->ob_refcnt = 1;
    object->ob_type = type;
    return object;
#endif
}

/* An object of a static type that the collector does not track; only its header is set. */
TC_INLINE void *tc_object_new(PyTypeObject *type, size_t size) {
    bool is_direct = tc_internals_make();
    PyObject *object = PyObject_Malloc(size);
    if (tc_unlikely(!object)) return PyErr_NoMemory();
    return is_direct ? tc_object_init(object, type) : PyObject_Init(object, type);
}

#endif
