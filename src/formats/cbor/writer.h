/* Writes CBOR, with the shortest integers and lengths. */
#ifndef TC_FORMATS_CBOR_WRITER_H
#define TC_FORMATS_CBOR_WRITER_H

#include <float.h>

#include "cpy/callbacks.h"
#include "engine/encode/encoder.h"
#include "formats/cbor/wire.h"

typedef struct {
    tc_encoder e;
} tc_writer;

typedef char tc_write_frame; /* nothing to remember */

enum { TC_KEYS_ARE_TEXT = false, TC_COUNTS_COME_FIRST = true };

#include "engine/mixins/counted_writer.h"

TC_INLINE uint8_t *put_head(uint8_t *p, unsigned major, uint64_t argument) {
    if (argument < TC_CBOR_FOLLOWS) return put_coded(p, major | (unsigned)argument, 0, 0);
    unsigned class = size_class(argument);
    return put_coded(p, major | (TC_CBOR_FOLLOWS + class), argument, (size_t)1 << class);
}

TC_INLINE uint8_t *put_text_header(TC_UNUSED tc_writer *w, uint8_t *p, size_t size,
                                   TC_UNUSED bool is_key) {
    return put_head(p, TC_CBOR_TEXT, size);
}

TC_INLINE uint8_t *tc_write_null(TC_UNUSED tc_writer *w, uint8_t *p) {
    return put_coded(p, TC_CBOR_NULL, 0, 0);
}

TC_INLINE uint8_t *tc_write_bool(TC_UNUSED tc_writer *w, uint8_t *p, bool value) {
    return put_coded(p, TC_CBOR_FALSE + value, 0, 0);
}

TC_INLINE uint8_t *tc_write_int(TC_UNUSED tc_writer *w, uint8_t *p, int64_t value) {
    uint64_t sign = (uint64_t)(value >> 63);
    return put_head(p, sign & TC_CBOR_NEGATIVE, (uint64_t)value ^ sign);
}

TC_OUTLINE uint8_t *put_shortest_float(uint8_t *p, double value) {
    if (isnan(value)) return put_coded(p, TC_CBOR_FLOAT16, 0x7e00, 2);
    double size = fabs(value);
    if (!isinf(value) && (size > FLT_MAX || (double)(float)value != value))
        return put_coded(p, TC_CBOR_FLOAT64, tc_double_bits(value), 8);
    uint32_t bits = tc_float_bits((float)value), sign = bits >> 31 << 15;
    if (isinf(value)) return put_coded(p, TC_CBOR_FLOAT16, sign | 0x7c00, 2);
    if (size < 0x1p-14) {
        uint32_t units = (uint32_t)(size * 0x1p24);
        if (units == size * 0x1p24) return put_coded(p, TC_CBOR_FLOAT16, sign | units, 2);
    } else if (size < 0x1p16 && (bits & 0x1fff) == 0) {
        return put_coded(p, TC_CBOR_FLOAT16, sign | ((bits >> 13 & 0x3ffff) - (112 << 10)), 2);
    }
    return put_coded(p, TC_CBOR_FLOAT32, bits, 4);
}

TC_INLINE uint8_t *tc_write_float(tc_writer *w, uint8_t *p, double value) {
    if (tc_unlikely(w->e.sorts) && w->e.options->canonical) return put_shortest_float(p, value);
    return put_coded(p, TC_CBOR_FLOAT64, tc_double_bits(value), 8);
}

TC_INLINE uint8_t *tc_write_bytes(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    return tc_out_blob(&w->e.out, put_head(p, TC_CBOR_BYTES, size), data, size);
}

TC_INLINE uint8_t *tc_write_seq_begin(TC_UNUSED tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count) {
    *frame = 0;
    return put_head(p, TC_CBOR_ARRAY, count);
}

TC_INLINE uint8_t *tc_write_map_begin(TC_UNUSED tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count) {
    *frame = 0;
    return put_head(p, TC_CBOR_MAP, count);
}

TC_INLINE uint8_t *tc_write_model_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                        size_t count, TC_UNUSED size_t declared) {
    return tc_write_map_begin(w, p, frame, count);
}

#include "formats/cbor/packed_writer.h"

/* The text holds an offset to the minute, so any finer one is written as the same time in UTC. */
TC_COLD TC_UNUSED static uint8_t *write_in_utc(tc_writer *w, uint8_t *p, tc_moment moment) {
    tc_moment utc;
    if (!tc_moment_from_unix(tc_moment_to_unix(&moment), &utc))
        return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError,
                               "CBOR cannot hold this datetime of the year %d", moment.year);
    utc.nanosecond = moment.nanosecond;
    return tc_write_moment_text(w, p, &utc, TC_KIND_DATETIME);
}

TC_INLINE uint8_t *tc_write_moment(tc_writer *w, uint8_t *p, const tc_moment *moment,
                                   tc_kind kind) {
    if (kind == TC_KIND_DATE) p = put_head(p, TC_CBOR_TAG, TC_TAG_DATE);
    if (kind == TC_KIND_DATETIME && moment->aware) {
        p = put_head(p, TC_CBOR_TAG, TC_TAG_DATETIME);
        if (tc_unlikely(moment->offset % (60 * TC_MICROS_PER_SECOND)))
            return write_in_utc(w, p, *moment);
    }
    return tc_write_moment_text(w, p, moment, kind);
}

/* tercel.cbor._tags.describe gives a head's major type and argument, and then a tag's content. */
TC_OUTLINE uint8_t *write_described(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    int depth) {
    PyObject *description =
                 (kind == TC_KIND_OTHER ? tc_encoder_describe_other : tc_encoder_describe)(
                     &w->e, TC_CALLBACK(cbor_describe), object, depth),
             *content = NULL;
    unsigned major;
    unsigned long long argument;
    if (!description) return NULL;
    if (description == Py_None)
        p = tc_declined;
    else if (!PyTuple_Check(description))
        p = tc_encode_value(w, p, description, depth);
    else if (!PyArg_ParseTuple(description, "IK|O", &major, &argument, &content))
        p = NULL;
    else if (!content)
        p = put_head(p, major, argument);
    else if (PyLong_Check(object) || tc_encoder_may_nest(&w->e, depth))
        p = tc_encode_value(w, put_head(p, major, argument), content, depth + 1);
    else
        p = NULL;
    Py_DECREF(description);
    return p;
}

TC_INLINE uint8_t *tc_write_special(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    int depth) {
    int64_t small;
    uint8_t uuid[16];
    switch (kind) {
    case TC_KIND_SET:
        return tc_encode_kind(w, put_head(p, TC_CBOR_TAG, TC_TAG_SET), object, kind, depth);
    case TC_KIND_UUID:
        if (w->e.options->uuid_format != TC_UUID_NATIVE) return tc_declined;
        return tc_uuid_get(object, uuid) < 0
                   ? NULL
                   : tc_write_bytes(w, put_head(p, TC_CBOR_TAG, TC_TAG_UUID), uuid, 16);
    case TC_KIND_INT:
        return tc_int_get(object, &small) ? tc_declined
                                          : write_described(w, p, object, kind, depth);
    case TC_KIND_DECIMAL:
        return w->e.options->decimal_format == TC_DECIMAL_NATIVE
                   ? write_described(w, p, object, kind, depth)
                   : tc_declined;
    case TC_KIND_OTHER: return write_described(w, p, object, kind, depth);
    default: return tc_declined;
    }
}

#endif
