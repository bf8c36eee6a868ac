/* Writes RFC 8746's typed arrays, always row-major and little-endian, so that equal arrays give
 * equal bytes. Part of writer.h. */
#ifndef TC_FORMATS_CBOR_PACKED_WRITER_H
#define TC_FORMATS_CBOR_PACKED_WRITER_H

#include "engine/encode/array_view.h"

#define TC_WRITES_PACKED_ARRAYS

TC_INLINE uint64_t typed_array_tag(tc_element element) {
    uint64_t tag = TC_TAG_TYPED_ARRAY + tc_trailing_zeros(element.size);
    if (element.size > 1) tag += TC_TYPED_LITTLE_ENDIAN;
    if (element.kind == TC_ELEMENT_FLOAT) return tag + TC_TYPED_FLOAT - 1;
    return element.kind == TC_ELEMENT_INT ? tag + TC_TYPED_SIGNED : tag;
}

TC_OUTLINE uint8_t *write_packed_bytes(tc_writer *w, uint8_t *p, const tc_array_view *view) {
    const Py_buffer *buffer = &view->buffer;
    p = put_head(p, TC_CBOR_BYTES, (size_t)buffer->len);
    if (view->swapped == TC_BIG_ENDIAN && PyBuffer_IsContiguous(buffer, 'C'))
        return tc_out_blob(&w->e.out, p, buffer->buf, (size_t)buffer->len);
    /* As unsigned ints, elements keep their bits. */
    tc_array_view plain = *view;
    plain.element.kind = TC_ELEMENT_UNSIGNED;
    tc_array_cursor cursor;
    tc_array_run run;
    tc_array_start(&cursor, &plain);
    for (size_t count; (count = tc_array_gather(&cursor, &run)) > 0;) {
        if (!(p = tc_out_reserve(&w->e.out, p, sizeof run))) return NULL;
        for (size_t i = 0; i < count; i++, p += view->element.size) tc_store_le64(p, run.bits[i]);
    }
    return p;
}

/* The RFC has no typed array of bools, and no shape with a length of 0. */
TC_INLINE uint8_t *tc_write_packed(tc_writer *w, uint8_t *p, const tc_array_view *view, int depth) {
    const Py_buffer *buffer = &view->buffer;
    bool is_shaped = buffer->ndim > 1;
    if (!w->e.options->typed_arrays || buffer->ndim == 0 || view->element.kind == TC_ELEMENT_BOOL ||
        (is_shaped && buffer->len == 0))
        return tc_declined;
    if (!tc_encoder_may_nest(&w->e, is_shaped ? depth + 2 : depth)) return NULL;
    if (is_shaped) {
        if (!(p = tc_out_reserve(&w->e.out, p, 9 * (size_t)buffer->ndim))) return NULL;
        p = put_head(put_head(p, TC_CBOR_TAG, TC_TAG_ROW_MAJOR), TC_CBOR_ARRAY, 2);
        p = put_head(p, TC_CBOR_ARRAY, (size_t)buffer->ndim);
        for (int i = 0; i < buffer->ndim; i++)
            p = put_head(p, TC_CBOR_UNSIGNED, (size_t)buffer->shape[i]);
    }
    return write_packed_bytes(w, put_head(p, TC_CBOR_TAG, typed_array_tag(view->element)), view);
}

#endif
