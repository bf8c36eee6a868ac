/* convert: typed decoding of objects. */
#ifndef TC_ENGINE_DECODE_TYPED_OBJECTS_H
#define TC_ENGINE_DECODE_TYPED_OBJECTS_H

#include "engine/options.h"

PyObject *tc_convert(const tc_options *options, PyObject *plan, PyObject *object);

#endif
