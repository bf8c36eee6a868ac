/* MessagePack's extension types: tercel.msgpack.Ext, and the timestamp. */
#ifndef TC_FORMATS_MSGPACK_EXT_H
#define TC_FORMATS_MSGPACK_EXT_H

#include "engine/decode/decoder.h"

enum { TC_TIMESTAMP_CODE = -1 };

typedef struct {
    PyObject_HEAD
    PyObject *data; /* any buffer */
    int code;
} tc_ext;

extern TC_INTERNAL PyTypeObject tc_ext_type;

PyObject *tc_ext_new(int code, tc_span data);

/* The object for an extension that starts at `at`: a datetime, ext_hook's result, or an Ext. */
PyObject *tc_ext_decode(tc_decoder *d, const uint8_t *at, int code, tc_span data);

#endif
