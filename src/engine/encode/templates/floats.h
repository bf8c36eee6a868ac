/* Sequences of floats, and of short rows of floats such as coordinates. Part of
 * engine/encode/templates/encode.h.
 *
 * The values are gathered before any is written. The loads then overlap, which matters for objects
 * that are not in the cache, and a writer may format the values several at a time. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_FLOATS_H
#define TC_ENGINE_ENCODE_TEMPLATES_FLOATS_H

#include "engine/contracts/writer.h"

enum { FLOAT_RUN = 64, SHORTEST_FLOAT_RUN = 8, WIDEST_ROW = 8 };

#ifndef TC_WRITES_FLOAT_RUNS
typedef char tc_write_run;
TC_INLINE void tc_write_run_prepare(TC_UNUSED tc_write_run *run, TC_UNUSED const double *values,
                                    TC_UNUSED size_t count) {}

TC_INLINE uint8_t *tc_write_run_float(tc_writer *w, uint8_t *p, TC_UNUSED const tc_write_run *run,
                                      const double *values, size_t index) {
    return tc_write_float(w, p, values[index]);
}
#endif

/* How many items an exact list or tuple has, if it is short enough for a row; else 0. */
TC_INLINE size_t row_width(const tc_writer *w, PyObject *item) {
    PyTypeObject *type = Py_TYPE(item);
    /* Rows are read without their locks. */
    bool plain =
        (!TC_FREE_THREADED && type == w->e.inline_types.list) || type == w->e.inline_types.tuple;
    return plain && Py_SIZE(item) <= WIDEST_ROW ? (size_t)Py_SIZE(item) : 0;
}

TC_INLINE bool starts_float_run(const tc_writer *w, PyObject *item) {
#ifdef TC_WRITES_OBJECTS
    /* It keeps the floats that it is given. */
    if (item) return false;
#endif
    return Py_TYPE(row_width(w, item) ? PySequence_Fast_ITEMS(item)[0] : item) ==
           w->e.inline_types.real;
}

TC_INLINE size_t gather_floats(const tc_writer *w, PyObject *const *items, size_t count,
                               double *values) {
    size_t i = 0;
    for (; i < count && Py_TYPE(items[i]) == w->e.inline_types.real; i++)
        values[i] = PyFloat_AS_DOUBLE(items[i]);
    return i;
}

/* Takes rows like the first, and returns how many. */
TC_INLINE size_t gather_rows(const tc_writer *w, PyObject *const *rows, size_t count, size_t width,
                             double *values) {
    PyTypeObject *type = Py_TYPE(rows[0]);
    size_t i = 0;
    for (; i < count; i++) {
        if (Py_TYPE(rows[i]) != type || (size_t)Py_SIZE(rows[i]) != width) break;
        PyObject **items = type == &PyList_Type ? ((PyListObject *)rows[i])->ob_item
                                                : ((PyTupleObject *)rows[i])->ob_item;
        if (gather_floats(w, items, width, values + i * width) < width) break;
    }
    return i;
}

/* Writes values `first` to `first + count` as the items from `index` on. */
TC_INLINE uint8_t *write_floats(tc_writer *w, uint8_t *p, const tc_write_run *run,
                                const double *values, size_t first, size_t count, size_t index) {
    for (size_t i = 0; i < count; i++) {
        if (tc_unlikely(!(p = tc_out_reserve(&w->e.out, p, 0)) ||
                        !(p = tc_write_item(w, p, index + i)) ||
                        !(p = tc_write_run_float(w, p, run, values, first + i)))) {
            tc_fault_index(&w->e.fault, index + i);
            return NULL;
        }
    }
    return p;
}

/* Writes a run of rows `width` wide, or of bare floats if that is 0, from item *index on. Advances
 * *index, unless that item is not all floats. */
TC_INLINE uint8_t *encode_run_of(tc_writer *w, uint8_t *p, PyObject *const *items, size_t count,
                                 size_t *index, size_t width) {
    double values[FLOAT_RUN];
    tc_write_run run;
    size_t first = *index;
    count = tc_min(count - first, FLOAT_RUN / (width ? width : 1));
    count = width ? gather_rows(w, items + first, count, width, values)
                  : gather_floats(w, items + first, count, values);
    *index += count;
    tc_write_run_prepare(&run, values, width ? count * width : count);
    if (width == 0) return write_floats(w, p, &run, values, 0, count, first);
    for (size_t i = 0; i < count; i++) {
        tc_write_frame frame;
        if (tc_unlikely(!(p = tc_out_reserve(&w->e.out, p, 0)) ||
                        !(p = tc_write_item(w, p, first + i)) ||
                        !(p = tc_write_seq_begin(w, p, &frame, width)) ||
                        !(p = write_floats(w, p, &run, values, i * width, width, 0)) ||
                        !(p = tc_write_seq_end(w, p, frame, width)))) {
            tc_fault_index(&w->e.fault, first + i);
            return NULL;
        }
    }
    return p;
}

/* Not inlined, so that its arrays are not on the stack while the walk recurses. */
TC_OUTLINE uint8_t *encode_run(tc_writer *w, uint8_t *p, PyObject *const *items, size_t count,
                               size_t *index) {
    size_t width = row_width(w, items[*index]);
    if (width == 0) return encode_run_of(w, p, items, count, index, 0);
    return width == 2 ? encode_run_of(w, p, items, count, index, 2)
                      : encode_run_of(w, p, items, count, index, width);
}

/* Writes items from the start for as long as most come in runs, and sets *done to how many. */
TC_OUTLINE uint8_t *encode_float_runs(tc_writer *w, uint8_t *p, PyObject *sequence, size_t *done,
                                      int depth) {
    enum { ITEMS_PER_STRAY = 8 };
    size_t count = (size_t)Py_SIZE(sequence), strays = 0;
    while (*done < count && strays <= 1 + *done / ITEMS_PER_STRAY) {
        size_t i = *done;
        if (!(p = encode_run(w, p, PySequence_Fast_ITEMS(sequence), count, done))) return NULL;
        if (*done > i) continue;
        if (!(p = tc_out_reserve(&w->e.out, p, 0)) || !(p = tc_write_item(w, p, i)) ||
            !(p = tc_encode_value(w, p, PySequence_Fast_ITEMS(sequence)[i], depth))) {
            tc_fault_index(&w->e.fault, i);
            return NULL;
        }
        if ((size_t)Py_SIZE(sequence) != count) return tc_encoder_changed(&w->e, sequence);
        ++*done;
        strays++;
    }
    return p;
}

#endif
