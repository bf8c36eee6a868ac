/* The encoder as a tc_json_walk, for the drop-ins of other libraries. Part of encode.c. */
#ifndef TC_FORMATS_JSON_WALK_H
#define TC_FORMATS_JSON_WALK_H

#include "engine/contracts/json_walk.h"
#include "engine/encode/templates/steering.h"

static uint8_t *walk_changing_sequence(tc_encoder *e, uint8_t *p, PyObject *sequence, int depth) {
    tc_writer *w = (tc_writer *)e;
    tc_write_frame frame;
    size_t i = 0;
    p = tc_write_seq_begin(w, p, &frame, 0);
    for (; p && i < (size_t)Py_SIZE(sequence); i++) {
        PyObject *item = PyList_Check(sequence) ? PyList_GetItemRef(sequence, (Py_ssize_t)i)
                                                : Py_NewRef(PyTuple_GET_ITEM(sequence, i));
        if (!item) {
            /* Another thread has just shortened the list. */
            PyErr_Clear();
            break;
        }
        if (!(p = make_room(w, p)) || !(p = tc_write_item(w, p, i)) ||
            !(p = tc_encode_value(w, p, item, depth + 1)))
            tc_fault_index(&e->fault, i);
        Py_DECREF(item);
    }
    return p && (p = make_room(w, p)) ? tc_write_seq_end(w, p, frame, i) : NULL;
}

static uint8_t *walk_blank_map(tc_encoder *e, uint8_t *p) {
    tc_writer *w = (tc_writer *)e;
    tc_write_frame frame;
    p = tc_write_entry(w, tc_write_map_begin(w, p, &frame, 1), 0);
    return p ? tc_write_map_end(w, p, frame, 1) : NULL;
}

static uint8_t *walk_array(tc_encoder *e, uint8_t *p, const tc_array_view *view,
                           const tc_notation *notation) {
    tc_writer *w = (tc_writer *)e;
    use_notation(w, notation);
    p = write_array(w, p, view, 0);
    use_notation(w, e->style->notation);
    return p;
}

const tc_json_walk TC_ISA_SYMBOL(tc_json_walk) = {TC_WALK, walk_changing_sequence, walk_blank_map,
                                                  walk_array};

#endif
