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

typedef struct {
    int64_t seconds;
    uint32_t nanoseconds; /* not yet checked */
} tc_timestamp;

/* False if no timestamp has this size. */
TC_INLINE bool tc_timestamp_read(tc_span data, tc_timestamp *time) {
    if (data.size == 4) {
        *time = (tc_timestamp){tc_load_be32(data.data), 0};
    } else if (data.size == 8) {
        uint64_t word = tc_load_be64(data.data);
        *time = (tc_timestamp){(int64_t)(word & ((UINT64_C(1) << 34) - 1)), (uint32_t)(word >> 34)};
    } else if (data.size == 12) {
        *time = (tc_timestamp){(int64_t)tc_load_be64(data.data + 4), tc_load_be32(data.data)};
    } else {
        return false;
    }
    return true;
}

#endif
