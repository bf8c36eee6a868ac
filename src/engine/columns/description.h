/* What the loaders of tercel._tables' descriptions share. */
#ifndef TC_ENGINE_COLUMNS_DESCRIPTION_H
#define TC_ENGINE_COLUMNS_DESCRIPTION_H

#include "cpy/str.h"

/* The place of a name in a list that ends with NULL, or -1. */
TC_INLINE int tc_index_of_name(const char *const *names, const char *name) {
    for (int i = 0; names[i]; i++)
        if (strcmp(names[i], name) == 0) return i;
    return -1;
}

TC_INLINE int tc_refuse_description(void) {
    PyErr_SetString(PyExc_ValueError, "A column's description does not fit its content");
    return -1;
}

/* Raises if there is no memory. PyMem_Free releases it. */
TC_INLINE void *tc_zeroed(size_t count, size_t size) {
    void *memory = PyMem_Calloc(count, size);
    return memory ? memory : PyErr_NoMemory();
}

TC_INLINE tc_span tc_span_of_bytes(PyObject *bytes) {
    return (tc_span){(const uint8_t *)PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)};
}

#endif
