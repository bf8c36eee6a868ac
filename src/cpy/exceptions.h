/* Making and changing exceptions without a call through their class. */
#ifndef TC_CPY_EXCEPTIONS_H
#define TC_CPY_EXCEPTIONS_H

#include "cpy/python.h"

#if PY_VERSION_HEX < 0x030c0000
TC_INLINE PyObject *PyException_GetArgs(PyObject *error) {
    return Py_NewRef(((PyBaseExceptionObject *)error)->args);
}

TC_INLINE void PyException_SetArgs(PyObject *error, PyObject *arguments) {
    Py_XSETREF(((PyBaseExceptionObject *)error)->args, Py_NewRef(arguments));
}
#endif

/* The same as `cls(message)`. BaseException's `__init__` only repeats what `__new__` has done. */
TC_INLINE PyObject *tc_exception_new(PyObject *cls, PyObject *message) {
    PyTypeObject *type = (PyTypeObject *)cls;
    if (type->tp_init != ((PyTypeObject *)PyExc_BaseException)->tp_init)
        return PyObject_CallOneArg(cls, message);
    PyObject *arguments = PyTuple_Pack(1, message);
    PyObject *error = arguments ? type->tp_new(type, arguments, NULL) : NULL;
    Py_XDECREF(arguments);
    return error;
}

#endif
