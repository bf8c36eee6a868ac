/* The drop-in for msgpack. Its plain classes and its errors are in tercel/compat/msgpack/. */
#ifndef TC_COMPAT_MSGPACK_MODULE_H
#define TC_COMPAT_MSGPACK_MODULE_H

#include "compat/msgpack/unpacking.h"
#include "engine/rules.h"
#include "simd/isa.h"

/* For the instruction set in use. */
extern TC_INTERNAL const tc_walk *tc_msgpack_chosen_walk;
extern TC_INTERNAL tc_unpack_function *tc_msgpack_chosen_unpack;

/* Gives the extension module one function, which makes the rest when the drop-in is imported. */
int tc_msgpack_init(PyObject *core, tc_isa isa);

extern PyTypeObject tc_packer_type, tc_unpacker_type;
PyObject *tc_packb(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names);
PyObject *tc_unpackb(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names);

#endif
