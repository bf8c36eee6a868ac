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
    TC_KIND_NUMPY,  /* an array or a scalar, but not a str */
    TC_KIND_FORMED, /* a value with its form; see encode/forms.h */
    TC_KIND_OTHER,  /* for the format's own classes, then enc_hook, then its base or its adapter */
} tc_kind;

/* These never raise. An encoder asks a class's plan, which has their answers. */
tc_kind tc_kind_of_instances(PyTypeObject *type);

TC_INLINE tc_kind tc_kind_of(PyObject *object) { return tc_kind_of_instances(Py_TYPE(object)); }

/* For TC_KIND_OTHER: the scalar kind that it is a subclass of, or stands for; else that again. */
tc_kind tc_base_kind_of(PyTypeObject *type);

/* Whether it is a class of numpy's arrays or scalars. It never raises. */
bool tc_is_numpy(PyTypeObject *type);

TC_INLINE bool tc_kind_is_model(tc_kind kind) {
    return kind == TC_KIND_STRUCT || kind == TC_KIND_DATACLASS || kind == TC_KIND_ATTRS;
}

/* Whether the walk goes through such an object's own storage. */
TC_INLINE bool tc_kind_is_walked(tc_kind kind) {
    return kind == TC_KIND_SEQUENCE || kind == TC_KIND_SET || kind == TC_KIND_DICT ||
           kind == TC_KIND_FORMED || tc_kind_is_model(kind);
}

#endif
