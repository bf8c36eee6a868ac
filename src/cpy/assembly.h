/* Making Decimals and filling instances without a call. Each function may decline, which leaves the
 * work to the public API. */
#ifndef TC_CPY_ASSEMBLY_H
#define TC_CPY_ASSEMBLY_H

#include "cpy/instances.h"
#include "cpy/str.h"

/* The Decimal that a few digits spell, with or without a minus and a point. NULL with nothing
 * raised for other text. `type` is Decimal, whose layout tc_decimal_layout_holds has proved. */
PyObject *tc_decimal_assemble(PyTypeObject *type, tc_span text);

/* Gives a new instance the first `count` of its class's shared names, which it had before the
 * instance was made. Takes over the values on success. It needs tc_instances_known(). */
TC_INLINE bool tc_instance_fill(TC_UNUSED PyObject *object, TC_UNUSED PyObject *const *values,
                                TC_UNUSED size_t count) {
#if TC_READS_INSTANCES
    PyObject *dict = NULL;
    PyDictValues *own = tc_own_values(object, &dict);
    if (!own) return false;
    for (size_t i = 0; i < count; i++) {
        own->values[i] = values[i];
        _PyDictValues_AddToInsertionOrder(own, (Py_ssize_t)i);
    }
    return true;
#else
    return false;
#endif
}

#endif
