#include "formats/builtins/to_builtins.h"

#include "formats/builtins/writer.h"

#include "engine/encode/templates/encode.h"

static PyObject *tuple_of_types(PyObject *iterable) {
    static const char complaint[] = "builtin_types must be an iterable of types";
    PyObject *types = PySequence_Fast(iterable, complaint);
    if (types) Py_SETREF(types, PySequence_Tuple(types));
    for (Py_ssize_t i = 0; types && i < PyTuple_GET_SIZE(types); i++)
        if (!PyType_Check(PyTuple_GET_ITEM(types, i)))
            Py_SETREF(types, PyErr_Format(PyExc_TypeError, complaint));
    return types;
}

/* The engine is not told of `order`, but it still puts sets in order. */
static PyObject *build(tc_writer *w, const tc_options *options, PyObject *object) {
    tc_encoder_settings settings = tc_own_settings(options, NULL);
    settings.gathers_pairs = w->order != TC_ORDER_NONE;
    uint8_t *p = tc_encoder_open_with(&w->e, &settings);
    if (!p) return NULL;
    tc_internals_notice_tracer();
    tc_write_start(w, false);
    PyObject *result = encode_record(w, p, object, 0) ? w->values[--w->count] : NULL;
    tc_encoder_close(&w->e, NULL);
    forget_keys(&w->known);
    drop(w, w->count);
    if (w->values != w->small) PyMem_Free(w->values);
    if (!result) tc_fault_finish_encode(&w->e.fault);
    return result;
}

PyObject *tc_to_builtins(TC_UNUSED PyObject *module, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"obj",   "str_keys",   "builtin_types", "enc_hook",
                            "order", "type_hooks", "type",          NULL};
    PyObject *object, *types = Py_None, *hook = Py_None, *order = Py_None, *type_hooks = Py_None;
    PyObject *type = NULL;
    int str_keys = false;
    if (!kwargs && PyTuple_GET_SIZE(args) == 1)
        object = PyTuple_GET_ITEM(args, 0);
    else if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|$pOOOOO", names, &object, &str_keys,
                                          &types, &hook, &order, &type_hooks, &type))
        return NULL;
    tc_options options = {0}, ordering = {0};
    if (tc_option_enc_hook.set(&tc_option_enc_hook, &options, hook) < 0 ||
        tc_option_order.set(&tc_option_order, &ordering, order) < 0 ||
        tc_option_type_hooks.set(&tc_option_type_hooks, &options, type_hooks) < 0)
        return NULL;
    tc_writer w;
    w.order = ordering.order;
    w.str_keys = str_keys;
    w.builtin_types = NULL;
    if (types != Py_None && !(w.builtin_types = tuple_of_types(types))) return NULL;
    if (type) options.form = (PyObject *)tc_form_of_annotation(type);
    PyObject *result = type && PyErr_Occurred() ? NULL : build(&w, &options, object);
    Py_XDECREF(options.form);
    Py_XDECREF(w.builtin_types);
    return result;
}
