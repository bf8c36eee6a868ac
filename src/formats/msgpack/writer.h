/* Writes MessagePack. */
#ifndef TC_FORMATS_MSGPACK_WRITER_H
#define TC_FORMATS_MSGPACK_WRITER_H

#include "engine/encode/encoder.h"
#include "formats/msgpack/ext.h"

typedef struct {
    tc_encoder e;
} tc_writer;

typedef char tc_write_frame; /* nothing to remember */

enum { TC_KEYS_ARE_TEXT = false, TC_COUNTS_COME_FIRST = true };

#include "engine/mixins/counted_writer.h"

/* `code` is that of the shortest form, whose size has class `least`; longer ones follow it. */
TC_INLINE uint8_t *put_size(tc_writer *w, uint8_t *p, unsigned code, unsigned least, size_t size,
                            const char *what) {
    if (tc_likely(size <= UINT8_MAX) && least == 0) return put_coded(p, code, size, 1);
    if (tc_likely(size <= UINT16_MAX)) return put_coded(p, code + 1 - least, size, 2);
    if (tc_likely((uint64_t)size <= UINT32_MAX)) return put_coded(p, code + 2 - least, size, 4);
    return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError,
                           "Can't encode %s longer than 2**32 - 1", what);
}

TC_INLINE uint8_t *put_text_header(tc_writer *w, uint8_t *p, size_t size, TC_UNUSED bool is_key) {
    if (size < 32) return put_coded(p, 0xa0 | (unsigned)size, 0, 0);
    return put_size(w, p, 0xd9, 0, size, "strings");
}

TC_INLINE uint8_t *tc_write_null(TC_UNUSED tc_writer *w, uint8_t *p) {
    return put_coded(p, 0xc0, 0, 0);
}

TC_INLINE uint8_t *tc_write_bool(TC_UNUSED tc_writer *w, uint8_t *p, bool value) {
    return put_coded(p, 0xc2 + value, 0, 0);
}

TC_INLINE uint8_t *tc_write_int(TC_UNUSED tc_writer *w, uint8_t *p, int64_t value) {
    if (value >= -32 && value < 128) return put_coded(p, (uint8_t)value, 0, 0);
    unsigned class = size_class(tc_likely(value > 0) ? (uint64_t)value : ~(uint64_t)value << 1);
    return put_coded(p, (value > 0 ? 0xcc : 0xd0) + class, (uint64_t)value, (size_t)1 << class);
}

TC_INLINE uint8_t *tc_write_float(TC_UNUSED tc_writer *w, uint8_t *p, double value) {
    return put_coded(p, 0xcb, tc_double_bits(value), 8);
}

TC_INLINE uint8_t *tc_write_bytes(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    p = put_size(w, p, 0xc4, 0, size, "bytes-like objects");
    return tc_likely(p) ? tc_out_blob(&w->e.out, p, data, size) : NULL;
}

TC_INLINE uint8_t *tc_write_seq_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count) {
    *frame = 0;
    return count < 16 ? put_coded(p, 0x90 | (unsigned)count, 0, 0)
                      : put_size(w, p, 0xdc, 1, count, "arrays");
}

TC_INLINE uint8_t *tc_write_map_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count) {
    *frame = 0;
    return count < 16 ? put_coded(p, 0x80 | (unsigned)count, 0, 0)
                      : put_size(w, p, 0xde, 1, count, "maps");
}

/* The header is as wide as a full model's, which gives the same bytes as msgspec. */
TC_INLINE uint8_t *tc_write_model_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                        size_t count, size_t declared) {
    if (tc_likely(declared < 16)) return tc_write_map_begin(w, p, frame, count);
    *frame = 0;
    return put_size(w, p, 0xde, 1, count, "maps");
}

TC_INLINE uint8_t *put_ext_header(tc_writer *w, uint8_t *p, int code, size_t size) {
    if (size >= 1 && size <= 16 && (size & (size - 1)) == 0)
        p = put_coded(p, 0xd4 + (unsigned)tc_trailing_zeros(size), 0, 0);
    else
        p = put_size(w, p, 0xc7, 0, size, "Ext objects with data");
    return p ? put_coded(p, (uint8_t)code, 0, 0) : NULL;
}

TC_OUTLINE uint8_t *write_ext(tc_writer *w, uint8_t *p, const tc_ext *ext) {
    tc_input data;
    if (tc_input_open(&data, ext->data) < 0) return NULL;
    p = put_ext_header(w, p, ext->code, data.size);
    if (p) p = tc_out_blob(&w->e.out, p, data.data, data.size);
    tc_input_close(&data);
    return p;
}

TC_INLINE uint8_t *put_timestamp(tc_writer *w, uint8_t *p, uint64_t seconds, uint64_t nanoseconds) {
    size_t size = seconds >> 34 ? 12 : nanoseconds || seconds >> 32 ? 8 : 4;
    p = put_ext_header(w, p, TC_TIMESTAMP_CODE, size);
    if (size == 8) {
        tc_store_be64(p, nanoseconds << 34 | seconds);
    } else {
        tc_store_be32(p, (uint32_t)(size == 4 ? seconds : nanoseconds));
        tc_store_be64(p + 4, seconds);
    }
    return p + size;
}

/* A naive datetime names no instant, and is text. */
TC_INLINE uint8_t *tc_write_moment(tc_writer *w, uint8_t *p, const tc_moment *moment,
                                   tc_kind kind) {
    if (kind != TC_KIND_DATETIME || !moment->aware) return tc_write_moment_text(w, p, moment, kind);
    tc_instant instant = tc_moment_to_unix(moment);
    /* An offset can carry it to where it could not be read back. */
    if (tc_unlikely(instant.seconds < TC_EARLIEST_SECOND || instant.seconds > TC_LATEST_SECOND))
        return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError, "date value out of range");
    return put_timestamp(w, p, (uint64_t)instant.seconds,
                         (uint64_t)instant.microsecond * 1000 + (uint64_t)moment->nanosecond);
}

TC_INLINE uint8_t *tc_write_special(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    TC_UNUSED int depth) {
    int64_t small;
    uint64_t large;
    if (kind == TC_KIND_INT && !tc_int_get(object, &small)) {
        if (tc_int_get_unsigned(object, &large)) return put_coded(p, 0xcf, large, 8);
        return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError,
                               "can't serialize ints < -2**63 or > 2**64 - 1");
    }
    return kind == TC_KIND_OTHER && Py_IS_TYPE(object, &tc_ext_type)
               ? write_ext(w, p, (tc_ext *)object)
               : tc_declined;
}

#endif
