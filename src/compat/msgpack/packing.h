/* msgpack's rules for encoding, on the MessagePack engine. See engine/rules.h. */
#ifndef TC_COMPAT_MSGPACK_PACKING_H
#define TC_COMPAT_MSGPACK_PACKING_H

#include "cpy/python.h"

/* The caller holds the objects, which are NULL where none was given. */
typedef struct {
    PyObject *hook; /* `default` */
    PyObject *unicode_errors;
    bool use_single_float, use_bin_type, strict_types, datetime;
} tc_pack_options;

/* Each returns bytes. */
PyObject *tc_pack(const tc_pack_options *options, PyObject *object);
PyObject *tc_pack_header(bool is_map, long long count);
PyObject *tc_pack_ext(PyObject *code, PyObject *data);

#endif
