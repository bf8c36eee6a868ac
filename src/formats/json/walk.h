/* The encoder as a tc_walk, for the drop-ins of other libraries. Part of encode.c. */
#ifndef TC_FORMATS_JSON_WALK_H
#define TC_FORMATS_JSON_WALK_H

#include "engine/encode/templates/encode.h"
#include "engine/rules.h"

static void use_notation(tc_writer *w, const tc_notation *notation) {
    w->notation = notation;
    w->checks_floats = notation->least > 1e-5 || notation->limit < 0x1p52;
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
    if (!PyUnicode_Check(object))
        return tc_encode_kind(w, p, object, PyLong_Check(object) ? TC_KIND_INT : TC_KIND_FLOAT, 0);
    PyObject *str = tc_str_compact(object);
    p = str ? tc_encode_kind(w, p, str, TC_KIND_STR, 0) : NULL;
    Py_XDECREF(str);
    return p;
}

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

static uint8_t *walk_pairs(tc_encoder *e, uint8_t *p, PyObject *pairs, int depth) {
    if (pairs && !tc_encoder_may_nest(e, depth)) Py_CLEAR(pairs);
    return encode_pairs((tc_writer *)e, p, pairs, depth);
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
    use_notation(w, e->options->compat->notation);
    return p;
}

/* The inline path lets DEL through, since looking for it once here costs less than in each str. */
static PyObject *str_of_ascii(const uint8_t *text, size_t size) {
    PyObject *str = tc_str_from_ascii(text, size);
    if (str && tc_unlikely(memchr(text, 0x7f, size)))
        Py_SETREF(str, PyObject_CallMethod(str, "replace", "ss", "\x7f", "\\u007f"));
    return str;
}

static PyObject *str_of_message(const tc_options *options, const uint8_t *text, size_t size) {
    if (options->ensure_ascii) return str_of_ascii(text, size);
    PyObject *str = tc_str_from_utf8(text, size);
    if (str || PyErr_Occurred()) return str;
    return PyUnicode_DecodeUTF8((const char *)text, (Py_ssize_t)size,
                                tc_errors_names[options->errors]);
}

static PyObject *walk_run(const tc_compat_call *call, PyObject *object) {
    tc_writer w;
    uint8_t *p = tc_encoder_open(&w.e, &call->options, NULL);
    if (tc_unlikely(!p)) return NULL;
    tc_write_start(&w, false);
    w.escapes_del = false;
    w.indented |= call->space_after_comma;
    w.space_after_colon = call->space_after_colon;
    use_notation(&w, call->options.compat->notation);
    w.e.max_depth = call->options.max_depth;
    w.e.sorts |= call->gathers_pairs;
    tc_inline_types *types = &w.e.inline_types;
    types->bytes = types->struct_meta = NULL;
    if (call->sees_ints) types->integer = NULL;
    if (call->sees_floats) types->real = NULL;
    if (call->sees_containers) types->dict = types->list = types->tuple = NULL;

    p = encode_message(&w, p, object);
    if (p && call->ends_line && (p = make_room(&w, p))) p = put_byte(p, '\n');
    Py_XDECREF(w.e.fault.steps);
    if (!p || !call->gives_str) return tc_out_close(&w.e.out, p);
    PyObject *str = str_of_message(&call->options, w.e.out.base, (size_t)(p - w.e.out.base));
    tc_out_expect_again(&w.e.out, p);
    tc_out_close(&w.e.out, NULL);
    return str;
}

const tc_walk TC_ISA_SYMBOL(tc_json_walk) = {
    walk_run,   walk_value,     walk_builtin, walk_changing_sequence,
    walk_pairs, walk_blank_map, walk_array};

#endif
