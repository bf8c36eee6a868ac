/* The encoder as a tc_walk, for a format that has a drop-in: include it after encode.h, and give
 * the drop-in a tc_walk that is initialised with TC_WALK. See engine/rules.h. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_STEERING_H
#define TC_ENGINE_ENCODE_TEMPLATES_STEERING_H

#include "engine/encode/templates/encode.h"

static PyObject *walk_run(const tc_encoder_settings *settings, PyObject *object,
                          bool *interrupted) {
    tc_writer w;
    uint8_t *p = tc_encoder_open_with(&w.e, settings);
    if (tc_unlikely(!p)) return NULL;
    tc_write_start(&w, false);
    if (tc_likely((p = encode_message(&w, p, object)) && (p = make_room(&w, p))))
        p = tc_write_finish(&w, p, settings->ends_line);
    PyObject *result = tc_encoder_close(&w.e, p);
    Py_XDECREF(w.e.fault.steps);
    *interrupted = w.e.was_interrupted;
    return result;
}

static uint8_t *walk_value(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    return tc_encode_value((tc_writer *)e, p, object, depth);
}

static uint8_t *walk_builtin(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    tc_writer *w = (tc_writer *)e;
    if (tc_is_any_dict(object))
        return PyDict_CheckExact(object) ? encode_dict(w, p, object, depth)
                                         : encode_any_dict(w, p, object, depth);
    if (PyList_Check(object) || PyTuple_Check(object)) return encode_container(w, p, object, depth);
    if (PyUnicode_Check(object)) return write_copy_of_str(w, p, object);
    return tc_encode_kind(w, p, object, PyLong_Check(object) ? TC_KIND_INT : TC_KIND_FLOAT, 0);
}

static uint8_t *walk_pairs(tc_encoder *e, uint8_t *p, PyObject *pairs, int depth) {
    if (pairs && !tc_encoder_may_nest(e, depth)) Py_CLEAR(pairs);
    return encode_pairs((tc_writer *)e, p, pairs, depth);
}

#define TC_WALK {walk_run, walk_value, walk_builtin, walk_pairs}

#endif
