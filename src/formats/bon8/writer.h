/* Writes BON8, always in its shortest form. */
#ifndef TC_FORMATS_BON8_WRITER_H
#define TC_FORMATS_BON8_WRITER_H

#include <float.h>

#include "engine/encode/encoder.h"
#include "formats/bon8/wire.h"

typedef struct {
    tc_encoder e;
    bool in_text; /* text came last, and what comes next decides whether it needs an end */
} tc_writer;

typedef char tc_write_frame; /* nothing to remember */

enum { TC_KEYS_ARE_TEXT = true, TC_COUNTS_COME_FIRST = true };

#include "engine/mixins/sized_text.h"

TC_INLINE void tc_write_start(tc_writer *w, TC_UNUSED bool lines) {
    w->in_text = false;
    /* Checking for NFC calls into Python. */
    if (!w->e.options->canonical) return;
    w->e.inline_types.str = NULL;
    w->e.inline_types.ways = 0;
}

/* Ends any open text, for new text to follow. */
TC_INLINE uint8_t *begin_text(tc_writer *w, uint8_t *p) {
    *p = BON8_END_TEXT;
    p += w->in_text;
    w->in_text = true;
    return p;
}

TC_INLINE uint8_t *tc_write_finish(tc_writer *w, uint8_t *p, TC_UNUSED bool lines) {
    return begin_text(w, p);
}

/* A byte, and the low `size` (0 to 8) bytes of `bits`. */
TC_INLINE uint8_t *put_code(tc_writer *w, uint8_t *p, uint64_t code, uint64_t bits, size_t size) {
    w->in_text = false;
    *p = (uint8_t)code;
    if (size > 0) tc_store_be64(p + 1, bits << (64 - 8 * size));
    return p + 1 + size;
}

TC_INLINE uint8_t *tc_write_null(tc_writer *w, uint8_t *p) {
    return put_code(w, p, BON8_NULL, 0, 0);
}
TC_INLINE uint8_t *tc_write_bool(tc_writer *w, uint8_t *p, bool value) {
    return put_code(w, p, BON8_FALSE + value, 0, 0);
}

TC_INLINE uint8_t *tc_write_int(tc_writer *w, uint8_t *p, int64_t value) {
    if (value > packed_ints[0].first_negative && value < packed_ints[0].first_positive)
        return put_code(
            w, p, (uint64_t)(value >= 0 ? BON8_ZERO + value : BON8_MINUS_ONE - 1 - value), 0, 0);
#pragma GCC unroll 3
    for (size_t i = 0; i < 3; i++) {
        if (value <= packed_ints[i + 1].first_negative ||
            value >= packed_ints[i + 1].first_positive)
            continue;
        uint64_t n = (uint64_t)(value > 0 ? value - packed_ints[i].first_positive
                                          : packed_ints[i].first_negative - value);
        if (value > 0)
            return put_code(w, p, packed_ints[i].first_lead + (n >> (8 * i + 7)),
                            n & ~(UINT64_C(0x80) << 8 * i), i + 1);
        return put_code(w, p, packed_ints[i].first_lead + (n >> (8 * i + 6)),
                        n | UINT64_C(0xc0) << 8 * i, i + 1);
    }
    return value == (int32_t)value ? put_code(w, p, BON8_INT32, (uint64_t)value, 4)
                                   : put_code(w, p, BON8_INT64, (uint64_t)value, 8);
}

TC_INLINE uint8_t *tc_write_float(tc_writer *w, uint8_t *p, double value) {
    uint64_t bits = tc_double_bits(value);
    if (tc_unlikely(isnan(value))) return put_code(w, p, BON8_FLOAT32, 0x7f800001, 4);
    if (tc_likely(bits << 35) || (isfinite(value) && fabs(value) > FLT_MAX) ||
        (double)(float)value != value)
        return put_code(w, p, BON8_FLOAT64, bits, 8);
    if (bits == 0 || fabs(value) == 1)
        return put_code(w, p, (uint64_t)(BON8_FLOAT_ZERO + (int64_t)value), 0, 0);
    return put_code(w, p, BON8_FLOAT32, tc_float_bits((float)value), 4);
}

TC_INLINE uint8_t *put_text_header(tc_writer *w, uint8_t *p, size_t size, TC_UNUSED bool is_key) {
    return tc_unlikely(size == 0) ? put_code(w, p, BON8_END_TEXT, 0, 0) : p;
}

TC_OUTLINE bool is_in_nfc(tc_writer *w, PyObject *str) {
    PyObject *mended = tc_encoder_mend_str(&w->e, str);
    PyObject *answer = mended ? TC_CALL(is_normalized, "(sN)", "NFC", mended) : NULL;
    if (answer == Py_False)
        tc_encoder_fail(&w->e, tc_errors.EncodeValueError,
                        "Canonical BON8 needs text in NFC, which %.200A is not", str);
    Py_XDECREF(answer);
    return answer == Py_True;
}

TC_INLINE uint8_t *tc_write_key_str(tc_writer *w, uint8_t *p, PyObject *key) {
    if (!PyUnicode_IS_COMPACT_ASCII(key) && w->e.options->canonical && !is_in_nfc(w, key))
        return NULL;
    return write_sized_text(w, p, key, false);
}

TC_INLINE uint8_t *tc_write_str(tc_writer *w, uint8_t *p, PyObject *str) {
    return tc_write_key_str(w, begin_text(w, p), str);
}

TC_INLINE uint8_t *tc_write_ascii_begin(tc_writer *w, uint8_t *p, size_t size) {
    return put_text_header(w, begin_text(w, p), size, false);
}

TC_INLINE uint8_t *tc_write_ascii_end(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t size) {
    return p;
}

TC_INLINE uint8_t *tc_write_moment(tc_writer *w, uint8_t *p, const tc_moment *moment,
                                   tc_kind kind) {
    return tc_write_moment_text(w, p, moment, kind);
}

TC_INLINE uint8_t *tc_write_bytes(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    return tc_out_base64(&w->e.out, put_text_header(w, begin_text(w, p), size, false), data, size);
}

/* A whole message has ended its own last text. */
TC_INLINE uint8_t *tc_write_raw(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    if (size == 0 || *data == BON8_END_TEXT || starts_character(data, data + size))
        p = begin_text(w, p);
    w->in_text = false;
    return tc_out_blob(&w->e.out, p, data, size);
}

TC_INLINE uint8_t *tc_write_special(tc_writer *w, TC_UNUSED uint8_t *p, PyObject *object,
                                    tc_kind kind, TC_UNUSED int depth) {
    int64_t value;
    if (kind != TC_KIND_INT || tc_int_get(object, &value)) return tc_declined;
    return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError,
                           "can't serialize ints < -2**63 or > 2**63 - 1");
}

TC_INLINE uint8_t *tc_write_seq_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count) {
    *frame = 0;
    return put_code(w, p, BON8_ARRAY + tc_min(count, BON8_UNCOUNTED), 0, 0);
}

TC_INLINE uint8_t *tc_write_item(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t index) {
    return p;
}

TC_INLINE uint8_t *tc_write_seq_end(tc_writer *w, uint8_t *p, TC_UNUSED tc_write_frame frame,
                                    size_t count) {
    return count < BON8_UNCOUNTED ? p : put_code(w, p, BON8_END_CONTAINER, 0, 0);
}

TC_INLINE uint8_t *tc_write_map_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count) {
    *frame = 0;
    return put_code(w, p, BON8_OBJECT + tc_min(count, BON8_UNCOUNTED), 0, 0);
}

TC_INLINE uint8_t *tc_write_model_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                        size_t count, TC_UNUSED size_t declared) {
    return tc_write_map_begin(w, p, frame, count);
}

TC_INLINE uint8_t *tc_write_entry(tc_writer *w, uint8_t *p, TC_UNUSED size_t index) {
    return begin_text(w, p);
}

TC_INLINE uint8_t *tc_write_key_field(tc_writer *w, uint8_t *p, const tc_key *key) {
    memcpy(p, key->text, TC_SHORT_KEY);
    return put_text_header(w, p, key->size, true) + key->size;
}

TC_INLINE uint8_t *tc_write_key_end(TC_UNUSED tc_writer *w, uint8_t *p) { return p; }

TC_INLINE uint8_t *tc_write_map_end(tc_writer *w, uint8_t *p, tc_write_frame frame, size_t count) {
    return tc_write_seq_end(w, p, frame, count);
}

TC_INLINE PyObject *tc_write_rank(PyObject *key) { return PyUnicode_AsUTF8String(key); }

#endif
