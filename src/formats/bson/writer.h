/* Writes BSON. An element's type comes before its key, and a document's size before its content, so
 * both are filled in afterwards. */
#ifndef TC_FORMATS_BSON_WRITER_H
#define TC_FORMATS_BSON_WRITER_H

#include "cpy/callbacks.h"
#include "engine/encode/encoder.h"
#include "formats/bson/wire.h"
#include "text/digits.h"

typedef struct {
    tc_encoder e;
    size_t type_offset; /* of the element whose value is next, or NO_ELEMENT */
} tc_writer;

typedef size_t tc_write_frame; /* the offset of the size */

enum { TC_KEYS_ARE_TEXT = true, TC_COUNTS_COME_FIRST = false };

#include "engine/mixins/sized_text.h"

/* Only a document may come next. */
#define NO_ELEMENT SIZE_MAX

TC_INLINE void tc_write_start(tc_writer *w, TC_UNUSED bool lines) {
    w->type_offset = NO_ELEMENT;
    /* Int64 and Code are such subclasses. */
    w->e.inline_types.ways &= ~(TC_WAY(STR) | TC_WAY(INT));
}

TC_INLINE uint8_t *tc_write_finish(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED bool lines) {
    return p;
}

TC_INLINE bool set_type(tc_writer *w, uint8_t type) {
    if (tc_likely(w->type_offset != NO_ELEMENT))
        return tc_out_patch(&w->e.out, w->type_offset, &type, 1) == 0;
    if (type == TC_BSON_DOCUMENT) return true;
    tc_encoder_fail(&w->e, tc_errors.EncodeTypeError,
                    "A BSON document must be a mapping or a Struct");
    return false;
}

/* An element whose value is the low `size` bytes of `bits`. */
TC_INLINE uint8_t *put_scalar(tc_writer *w, uint8_t *p, uint8_t type, uint64_t bits, size_t size) {
    if (tc_unlikely(!set_type(w, type))) return NULL;
    tc_store_le64(p, bits);
    return p + size;
}

TC_COLD TC_UNUSED static uint8_t *refuse_size(tc_writer *w) {
    return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError,
                           "A BSON document cannot be longer than 2**31 - 1 bytes");
}

TC_INLINE uint8_t *put_size(tc_writer *w, uint8_t *p, size_t size) {
    if (tc_unlikely(size > INT32_MAX)) return refuse_size(w);
    tc_store_le32(p, (uint32_t)size);
    return p + 4;
}

TC_INLINE uint8_t *put_zero(uint8_t *p) {
    if (tc_unlikely(!p)) return NULL;
    *p = 0;
    return p + 1;
}

TC_INLINE uint8_t *put_text_header(tc_writer *w, uint8_t *p, size_t size, bool is_key) {
    return is_key ? p : put_size(w, p, size + 1);
}

TC_INLINE uint8_t *tc_write_null(tc_writer *w, uint8_t *p) {
    return put_scalar(w, p, TC_BSON_NULL, 0, 0);
}
TC_INLINE uint8_t *tc_write_bool(tc_writer *w, uint8_t *p, bool value) {
    return put_scalar(w, p, TC_BSON_BOOL, value, 1);
}

TC_INLINE uint8_t *tc_write_int(tc_writer *w, uint8_t *p, int64_t value) {
    bool narrow = value == (int32_t)value;
    return put_scalar(w, p, narrow ? TC_BSON_INT32 : TC_BSON_INT64, (uint64_t)value,
                      narrow ? 4 : 8);
}

TC_INLINE uint8_t *tc_write_float(tc_writer *w, uint8_t *p, double value) {
    return put_scalar(w, p, TC_BSON_DOUBLE, tc_double_bits(value), 8);
}

TC_INLINE uint8_t *put_binary(tc_writer *w, uint8_t *p, uint8_t subtype, const uint8_t *data,
                              size_t size) {
    if (tc_unlikely(!set_type(w, TC_BSON_BINARY) || !(p = put_size(w, p, size)))) return NULL;
    *p = subtype;
    return tc_out_blob(&w->e.out, p + 1, data, size);
}

TC_INLINE uint8_t *tc_write_bytes(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    return put_binary(w, p, TC_BINARY_GENERIC, data, size);
}

/* Other values do not tell their type, so a Raw is a document. */
TC_INLINE uint8_t *tc_write_raw(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    if (size < 5 || tc_load_le32(data) != size || data[size - 1] != 0)
        return tc_encoder_fail(&w->e, tc_errors.EncodeValueError,
                               "In BSON, a Raw must be one whole document");
    return set_type(w, TC_BSON_DOCUMENT) ? tc_out_blob(&w->e.out, p, data, size) : NULL;
}

TC_INLINE uint8_t *tc_write_str(tc_writer *w, uint8_t *p, PyObject *str) {
    return tc_likely(set_type(w, TC_BSON_STRING)) ? put_zero(write_sized_text(w, p, str, false))
                                                  : NULL;
}

TC_INLINE uint8_t *tc_write_ascii_begin(tc_writer *w, uint8_t *p, size_t size) {
    return set_type(w, TC_BSON_STRING) ? put_text_header(w, p, size, false) : NULL;
}

TC_INLINE uint8_t *tc_write_ascii_end(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t size) {
    return put_zero(p);
}

TC_INLINE uint8_t *open_sized(tc_writer *w, uint8_t *p, tc_write_frame *frame, uint8_t type) {
    *frame = tc_out_offset(&w->e.out, p);
    return put_scalar(w, p, type, 0, 4);
}

TC_INLINE uint8_t *close_sized(tc_writer *w, uint8_t *p, tc_write_frame frame) {
    uint8_t size[4];
    if (tc_unlikely(!p || !put_size(w, size, tc_out_offset(&w->e.out, p) - frame))) return NULL;
    return tc_out_patch(&w->e.out, frame, size, sizeof size) < 0 ? NULL : p;
}

TC_INLINE uint8_t *tc_write_map_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      TC_UNUSED size_t count) {
    return open_sized(w, p, frame, TC_BSON_DOCUMENT);
}

TC_INLINE uint8_t *tc_write_model_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                        size_t count, TC_UNUSED size_t declared) {
    return tc_write_map_begin(w, p, frame, count);
}

TC_INLINE uint8_t *tc_write_entry(tc_writer *w, uint8_t *p, TC_UNUSED size_t index) {
    w->type_offset = tc_out_offset(&w->e.out, p);
    return put_zero(p);
}

TC_OUTLINE uint8_t *write_any_key(tc_writer *w, uint8_t *p, PyObject *key) {
    if (PyUnicode_FindChar(key, 0, 0, PY_SSIZE_T_MAX, 1) < 0)
        return write_any_sized_text(w, p, key, true);
    return tc_encoder_fail(&w->e, tc_errors.EncodeValueError,
                           "A BSON key cannot hold a NUL character: %.200R", key);
}

TC_INLINE uint8_t *tc_write_key_str(tc_writer *w, uint8_t *p, PyObject *key) {
    size_t size = tc_str_length(key);
    if (tc_likely(PyUnicode_IS_COMPACT_ASCII(key) && size <= TC_VEC_SIZE)) {
        tc_vec v = tc_vec_load_tail(tc_str_ascii(key), size);
        tc_vec_store(p, v);
        if (tc_likely(!(tc_hits_mask(tc_vec_is(v, 0)) & tc_first_lanes(size)))) return p + size;
    }
    return write_any_key(w, p, key);
}

TC_INLINE uint8_t *tc_write_key_field(TC_UNUSED tc_writer *w, uint8_t *p, const tc_key *key) {
    memcpy(p, key->text, TC_SHORT_KEY);
    return p + key->size;
}

TC_INLINE uint8_t *tc_write_key_end(TC_UNUSED tc_writer *w, uint8_t *p) { return put_zero(p); }

TC_INLINE uint8_t *tc_write_map_end(tc_writer *w, uint8_t *p, tc_write_frame frame,
                                    TC_UNUSED size_t count) {
    return close_sized(w, put_zero(p), frame);
}

TC_INLINE uint8_t *tc_write_seq_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      TC_UNUSED size_t count) {
    return open_sized(w, p, frame, TC_BSON_ARRAY);
}

TC_INLINE uint8_t *tc_write_item(tc_writer *w, uint8_t *p, size_t index) {
    return put_zero(tc_format_unsigned(tc_write_entry(w, p, index), index));
}

TC_INLINE uint8_t *tc_write_seq_end(tc_writer *w, uint8_t *p, tc_write_frame frame, size_t count) {
    return tc_write_map_end(w, p, frame, count);
}

TC_INLINE PyObject *tc_write_rank(PyObject *key) { return PyUnicode_AsUTF8String(key); }

TC_INLINE uint8_t *tc_write_moment(tc_writer *w, uint8_t *p, const tc_moment *moment,
                                   tc_kind kind) {
    if (kind != TC_KIND_DATETIME) return tc_write_moment_text(w, p, moment, kind);
    tc_instant instant = tc_moment_to_unix(moment);
    return put_scalar(w, p, TC_BSON_DATETIME,
                      (uint64_t)(instant.seconds * 1000 + instant.microsecond / 1000), 8);
}

/* A piece of a value: bytes as they are, a str as a string, and anything else as a document. */
TC_OUTLINE uint8_t *write_piece(tc_writer *w, uint8_t *p, uint8_t type, PyObject *piece,
                                int depth) {
    if (PyBytes_Check(piece))
        return tc_out_blob(&w->e.out, p, PyBytes_AS_STRING(piece), (size_t)PyBytes_GET_SIZE(piece));
    if (!(p = tc_out_reserve(&w->e.out, p, 0))) return NULL;
    if (PyUnicode_Check(piece)) return put_zero(write_any_sized_text(w, p, piece, false));
    w->type_offset = NO_ELEMENT;
    return tc_encode_value(w, p, piece, depth + (type != TC_BSON_DOCUMENT));
}

/* tercel.bson._wire.describe gives an element's type, and then the pieces of its value. */
TC_OUTLINE uint8_t *write_described(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    int depth) {
    PyObject *description =
        (kind == TC_KIND_OTHER ? tc_encoder_describe_other : tc_encoder_describe)(
            &w->e, TC_CALLBACK(bson_describe), object, depth);
    if (!description) return NULL;
    if (PyTuple_Check(description)) {
        uint8_t type = (uint8_t)PyLong_AsLong(PyTuple_GET_ITEM(description, 0));
        tc_write_frame frame = 0;
        p = type == TC_BSON_CODE_WITH_SCOPE ? open_sized(w, p, &frame, type)
                                            : put_scalar(w, p, type, 0, 0);
        for (Py_ssize_t i = 1; p && i < PyTuple_GET_SIZE(description); i++)
            p = write_piece(w, p, type, PyTuple_GET_ITEM(description, i), depth);
        if (type == TC_BSON_CODE_WITH_SCOPE) p = close_sized(w, p, frame);
    } else {
        p = tc_declined;
    }
    Py_DECREF(description);
    return p;
}

TC_INLINE uint8_t *tc_write_special(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    int depth) {
    int64_t small;
    uint8_t uuid[16];
    switch (kind) {
    case TC_KIND_UUID:
        if (w->e.options->uuid_format != TC_UUID_NATIVE) return tc_declined;
        return tc_uuid_get(object, uuid) < 0 ? NULL
                                             : put_binary(w, p, TC_BINARY_UUID, uuid, sizeof uuid);
    case TC_KIND_INT:
        if (tc_int_get(object, &small)) return tc_declined;
        return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError,
                               "can't serialize ints < -2**63 or > 2**63 - 1");
    case TC_KIND_DECIMAL:
        return w->e.options->decimal_format == TC_DECIMAL_NATIVE
                   ? write_described(w, p, object, kind, depth)
                   : tc_declined;
    case TC_KIND_OTHER: return write_described(w, p, object, kind, depth);
    default: return tc_declined;
    }
}

#endif
