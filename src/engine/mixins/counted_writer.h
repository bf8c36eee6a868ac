/* The part of a writer that is the same wherever a container is its count and then its content,
 * and any value may be a key. Include it after engine/contracts/writer.h. */
#ifndef TC_ENGINE_MIXINS_COUNTED_WRITER_H
#define TC_ENGINE_MIXINS_COUNTED_WRITER_H

#include "engine/mixins/sized_text.h"

TC_INLINE void tc_write_start(TC_UNUSED tc_writer *w, TC_UNUSED bool lines) {}
TC_INLINE uint8_t *tc_write_finish(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED bool lines) {
    return p;
}

TC_INLINE uint8_t *tc_write_raw(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    return tc_out_blob(&w->e.out, p, data, size);
}

TC_INLINE uint8_t *tc_write_str(tc_writer *w, uint8_t *p, PyObject *str) {
    return write_sized_text(w, p, str, false);
}
TC_INLINE uint8_t *tc_write_key_str(tc_writer *w, uint8_t *p, PyObject *key) {
    return tc_write_str(w, p, key);
}

TC_INLINE uint8_t *tc_write_key_field(tc_writer *w, uint8_t *p, const tc_key *key) {
    size_t size = key->size % TC_SHORT_KEY; /* tells the compiler that it is short */
    p = put_text_header(w, p, size, true);
    memcpy(p, key->text, TC_SHORT_KEY);
    return p + size;
}

TC_INLINE uint8_t *tc_write_ascii_begin(tc_writer *w, uint8_t *p, size_t size) {
    tc_assume(size <= TC_WIDEST_VEC);
    return put_text_header(w, p, size, false);
}

TC_INLINE uint8_t *tc_write_ascii_end(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t size) {
    return p;
}

TC_INLINE uint8_t *tc_write_item(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t index) {
    return p;
}
TC_INLINE uint8_t *tc_write_entry(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t index) {
    return p;
}
TC_INLINE uint8_t *tc_write_key_end(TC_UNUSED tc_writer *w, uint8_t *p) { return p; }

TC_INLINE uint8_t *tc_write_seq_end(TC_UNUSED tc_writer *w, uint8_t *p,
                                    TC_UNUSED tc_write_frame frame, TC_UNUSED size_t count) {
    return p;
}

TC_INLINE uint8_t *tc_write_map_end(tc_writer *w, uint8_t *p, tc_write_frame frame, size_t count) {
    return tc_write_seq_end(w, p, frame, count);
}

TC_INLINE PyObject *tc_write_rank(PyObject *key) { return Py_NewRef(key); }

/* A leading byte, and the low `size` (0 to 8) bytes of `value` in network order. Writes 9 bytes. */
TC_INLINE uint8_t *put_coded(uint8_t *p, unsigned code, uint64_t value, size_t size) {
    *p = (uint8_t)code;
    if (size > 0) tc_store_be64(p + 1, value << (64 - 8 * size));
    return p + 1 + size;
}

/* 0, 1, 2 or 3, for a value that takes 1, 2, 4 or 8 bytes. */
TC_INLINE unsigned size_class(uint64_t value) {
    return (value > UINT8_MAX) + (value > UINT16_MAX) + (value > UINT32_MAX);
}

#endif
