/* convert, which is typed decoding of objects, and validate. */
#ifndef TC_ENGINE_DECODE_TYPED_OBJECTS_H
#define TC_ENGINE_DECODE_TYPED_OBJECTS_H

#include "engine/options.h"

PyObject *tc_convert(const tc_options *options, PyObject *plan, PyObject *object);

/* Returns 0 if the object is a valid `type`; else -1, with up to TC_MOST_ERRORS errors. */
int tc_validate_object(PyObject *object, PyObject *type);

#endif
