/* tercel.to_builtins. */
#ifndef TC_FORMATS_BUILTINS_TO_BUILTINS_H
#define TC_FORMATS_BUILTINS_TO_BUILTINS_H

#include "cpy/python.h"

PyObject *tc_to_builtins(PyObject *module, PyObject *args, PyObject *kwargs);

#endif
