/* numpy arrays and scalars. Part of engine/encode/templates/encode.h.
 *
 * Elements are gathered in runs that take no notice of rows, so that short rows of floats too are
 * formatted several at a time. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_ARRAY_H
#define TC_ENGINE_ENCODE_TEMPLATES_ARRAY_H

#include "engine/encode/array_view.h"
#include "engine/encode/templates/floats.h"

_Static_assert((int)TC_ARRAY_RUN <= (int)FLOAT_RUN, "a writer prepares at most FLOAT_RUN values");

#ifndef TC_PRINTS_FLOATS
#define TC_PRINTS_FLOATS false
#endif

#ifndef TC_WRITES_PACKED_ARRAYS
/* Writes a whole array in the format's own way, or returns tc_declined. */
TC_INLINE uint8_t *tc_write_packed(TC_UNUSED tc_writer *w, TC_UNUSED uint8_t *p,
                                   TC_UNUSED const tc_array_view *view, TC_UNUSED int depth) {
    return tc_declined;
}
#endif

typedef struct {
    tc_array_cursor cursor;
    tc_array_run values;
    tc_write_run run;
    size_t next, count; /* in `values` */
} array_walk;

TC_COLD static uint8_t *write_large_unsigned(tc_writer *w, uint8_t *p, uint64_t value) {
    PyObject *integer = PyLong_FromUnsignedLongLong(value);
    p = integer ? tc_write_special(w, p, integer, TC_KIND_INT, 0) : NULL;
    Py_XDECREF(integer);
    return p;
}

TC_INLINE uint8_t *write_whole_element(tc_writer *w, uint8_t *p, int kind, uint64_t bits) {
    if (kind == TC_ELEMENT_BOOL) return tc_write_bool(w, p, bits != 0);
    if (kind == TC_ELEMENT_UNSIGNED && tc_unlikely(bits > INT64_MAX))
        return write_large_unsigned(w, p, bits);
    return tc_write_int(w, p, (int64_t)bits);
}

/* Like write_floats. */
TC_INLINE uint8_t *write_whole_elements(tc_writer *w, uint8_t *p, int kind, const uint64_t *values,
                                        size_t count, size_t index) {
    for (size_t i = 0; i < count; i++) {
        if (tc_unlikely(!(p = tc_out_reserve(&w->e.out, p, 0)) ||
                        !(p = tc_write_item(w, p, index + i)) ||
                        !(p = write_whole_element(w, p, kind, values[i])))) {
            tc_fault_index(&w->e.fault, index + i);
            return NULL;
        }
    }
    return p;
}

TC_OUTLINE void gather_elements(array_walk *walk) {
    walk->next = 0;
    walk->count = tc_array_gather(&walk->cursor, &walk->values);
    if (walk->cursor.view->element.kind == TC_ELEMENT_FLOAT)
        tc_write_run_prepare(&walk->run, walk->values.reals, walk->count);
}

TC_INLINE uint8_t *write_array_row(tc_writer *w, uint8_t *p, array_walk *walk, size_t length) {
    int kind = walk->cursor.view->element.kind;
    for (size_t index = 0, piece; p && index < length; index += piece) {
        if (walk->next == walk->count) {
            /* The array is held, and cannot be resized while its buffer is open. */
            if (tc_unlikely(w->e.is_paused) && tc_encoder_resume(&w->e) < 0) return NULL;
            gather_elements(walk);
        }
        size_t first = walk->next;
        piece = tc_min(length - index, walk->count - first);
        walk->next += piece;
        p = kind == TC_ELEMENT_FLOAT
                ? write_floats(w, p, &walk->run, walk->values.reals, first, piece, index)
                : write_whole_elements(w, p, kind, walk->values.bits + first, piece, index);
    }
    return p;
}

TC_OUTLINE uint8_t *write_array_axis(tc_writer *w, uint8_t *p, array_walk *walk, int axis,
                                     int depth) {
    const Py_buffer *buffer = &walk->cursor.view->buffer;
    size_t length = (size_t)buffer->shape[axis];
    tc_write_frame frame;
    if (!tc_encoder_may_nest(&w->e, depth) || !(p = tc_write_seq_begin(w, p, &frame, length)))
        return NULL;
    if (axis + 1 == buffer->ndim)
        p = write_array_row(w, p, walk, length);
    else
        for (size_t i = 0; p && i < length; i++)
            if (!(p = tc_out_reserve(&w->e.out, p, 0)) || !(p = tc_write_item(w, p, i)) ||
                !(p = write_array_axis(w, p, walk, axis + 1, depth + 1)))
                tc_fault_index(&w->e.fault, i);
    return p && (p = tc_out_reserve(&w->e.out, p, 0)) ? tc_write_seq_end(w, p, frame, length)
                                                      : NULL;
}

/* Not inlined, so that the walk is not on the stack while an array of objects recurses. */
TC_OUTLINE uint8_t *write_array(tc_writer *w, uint8_t *p, const tc_array_view *view, int depth) {
    uint8_t *end = tc_write_packed(w, p, view, depth);
    if (end != tc_declined) return end;
    array_walk walk;
    tc_array_start(&walk.cursor, view);
    walk.next = walk.count = 0;
    if (view->buffer.ndim > 0) return write_array_axis(w, p, &walk, 0, depth);
    tc_array_gather(&walk.cursor, &walk.values);
    return view->element.kind == TC_ELEMENT_FLOAT
               ? tc_write_float(w, p, walk.values.reals[0])
               : write_whole_element(w, p, view->element.kind, walk.values.bits[0]);
}

TC_OUTLINE uint8_t *encode_numpy(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_array_view view;
    PyObject *replacement = tc_array_open(&w->e, &view, object, TC_PRINTS_FLOATS, depth);
    if (replacement) {
        p = tc_encode_value(w, p, replacement, depth + 1);
        Py_DECREF(replacement);
        return p;
    }
    if (PyErr_Occurred()) return NULL;
    p = write_array(w, p, &view, depth);
    PyBuffer_Release(&view.buffer);
    return p;
}

#endif
