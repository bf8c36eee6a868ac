/* What an object is, as far as serialization cares. */
#ifndef TC_ENGINE_ENCODE_CLASSIFY_H
#define TC_ENGINE_ENCODE_CLASSIFY_H

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "cpy/stdlib.h"

typedef enum {
    TC_KIND_NONE,
    TC_KIND_BOOL,
    TC_KIND_INT,
    TC_KIND_FLOAT,
    TC_KIND_STR,
    TC_KIND_BYTES,
    TC_KIND_SEQUENCE, /* a list or a tuple */
    TC_KIND_SET,
    TC_KIND_DICT,
    TC_KIND_STRUCT,
    TC_KIND_DATACLASS,
    TC_KIND_ATTRS,
    TC_KIND_DATETIME,
    TC_KIND_DATE,
    TC_KIND_TIME,
    TC_KIND_TIMEDELTA,
    TC_KIND_UUID,
    TC_KIND_DECIMAL,
    TC_KIND_ENUM,
    TC_KIND_RAW,
    TC_KIND_NUMPY, /* an array or a scalar, but not a str */
    TC_KIND_OTHER, /* for the format's own classes, then enc_hook, then tc_adapt */
} tc_kind;

tc_kind tc_kind_of_uncommon(PyObject *object);

/* Whether it is a class of numpy's arrays or scalars. It never raises. */
bool tc_is_numpy(PyTypeObject *type);

/* Whether the walk goes through such an object's own storage. */
TC_INLINE bool tc_kind_is_walked(tc_kind kind) {
    return kind == TC_KIND_SEQUENCE || kind == TC_KIND_SET || kind == TC_KIND_DICT ||
           kind == TC_KIND_STRUCT || kind == TC_KIND_DATACLASS || kind == TC_KIND_ATTRS;
}

/* It never raises. */
TC_INLINE tc_kind tc_kind_of(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    if (type == tc_time_types.datetime) return TC_KIND_DATETIME;
    if ((PyObject *)type == TC_CALLBACK(uuid_class)->object) return TC_KIND_UUID;
    if (type == &PyTuple_Type || type == &PyList_Type) return TC_KIND_SEQUENCE;
    if (type == &PyLong_Type) return TC_KIND_INT;
    if (type == &PyFloat_Type) return TC_KIND_FLOAT;
    if ((PyObject *)type == TC_CALLBACK(ndarray_class)->object) return TC_KIND_NUMPY;
    return tc_kind_of_uncommon(object);
}

/* For an object of no other kind: a supported object to encode in its place. NULL with no
 * exception set if there is none. */
PyObject *tc_adapt(PyObject *object);

#endif
