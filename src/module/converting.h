/* tercel.convert and tercel.validate. */
#ifndef TC_MODULE_CONVERTING_H
#define TC_MODULE_CONVERTING_H

#include "cpy/python.h"

int tc_bind_convert(PyObject *module);

/* A tc_struct_validator. */
int tc_validate_as_own_class(PyObject *object);

#endif
