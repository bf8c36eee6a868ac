/* Python.h, with what newer versions added filled in for the older ones. */
#ifndef TC_CPY_PYTHON_H
#define TC_CPY_PYTHON_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <structmember.h>

#include "base/bits.h"

/* For tables of methods, whose functions have several signatures. */
#define TC_METHOD(function) ((PyCFunction)(void (*)(void))(function))

#if PY_VERSION_HEX < 0x030c0000
TC_INLINE PyObject *PyErr_GetRaisedException(void) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback) PyException_SetTraceback(error, traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return error;
}

TC_INLINE void PyErr_SetRaisedException(PyObject *error) {
    PyErr_Restore(Py_NewRef(Py_TYPE(error)), error, PyException_GetTraceback(error));
}
#endif

#if PY_VERSION_HEX < 0x030d0000
#define PyObject_GetOptionalAttr _PyObject_LookupAttr

TC_INLINE PyObject *PyList_GetItemRef(PyObject *list, Py_ssize_t index) {
    return Py_XNewRef(PyList_GetItem(list, index));
}
#endif

/* A dict or, from 3.15, a frozendict. */
TC_INLINE bool tc_is_any_dict(PyObject *object) {
#if PY_VERSION_HEX >= 0x030f0000
    return PyAnyDict_Check(object);
#else
    return PyDict_Check(object);
#endif
}

TC_INLINE bool tc_is_exact_frozendict(TC_UNUSED PyObject *object) {
#if PY_VERSION_HEX >= 0x030f0000
    return PyFrozenDict_CheckExact(object);
#else
    return false;
#endif
}

/* What the class or its bases hold under `name`, borrowed, without running descriptors. */
TC_INLINE PyObject *tc_type_lookup(PyTypeObject *type, PyObject *name) {
    return _PyType_Lookup(type, name);
}

/* Where instances keep the attribute that `descriptor` stands for, if that is one of __slots__ and
 * applies to `type`; or else 0. */
TC_INLINE size_t tc_slot_offset(PyTypeObject *type, PyObject *descriptor) {
    if (!descriptor || !Py_IS_TYPE(descriptor, &PyMemberDescr_Type)) return 0;
    const PyMemberDef *member = ((PyMemberDescrObject *)descriptor)->d_member;
    PyTypeObject *owner = PyDescr_TYPE(descriptor);
    bool applies = member->type == T_OBJECT_EX && (owner == type || PyType_IsSubtype(type, owner));
    return applies ? (size_t)member->offset : 0;
}

#endif
