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

static PyObject *build(tc_writer *w, tc_options *options, PyObject *object) {
    w->order = options->order;
    options->order = TC_ORDER_NONE;
    uint8_t *p = tc_encoder_open(&w->e, options, NULL);
    if (!p) return NULL;
    /* The engine still puts sets in order. */
    w->e.sorts = w->order != TC_ORDER_NONE;
    tc_write_start(w, false);
    PyObject *result = tc_encode_value(w, p, object, 0) ? w->values[--w->count] : NULL;
    tc_out_close(&w->e.out, NULL);
    drop(w, w->count);
    if (w->values != w->small) PyMem_Free(w->values);
    if (!result) tc_fault_finish_encode(&w->e.fault);
    return result;
}

PyObject *tc_to_builtins(TC_UNUSED PyObject *module, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"obj",        "str_keys", "builtin_types", "enc_hook", "order",
                            "type_hooks", NULL};
    PyObject *object, *types = Py_None, *hook = Py_None, *order = Py_None, *type_hooks = Py_None;
    int str_keys = false;
    if (!kwargs && PyTuple_GET_SIZE(args) == 1)
        object = PyTuple_GET_ITEM(args, 0);
    else if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|$pOOOO", names, &object, &str_keys,
                                          &types, &hook, &order, &type_hooks))
        return NULL;
    tc_options options = {0};
    if (tc_option_enc_hook.set(&tc_option_enc_hook, &options, hook) < 0 ||
        tc_option_order.set(&tc_option_order, &options, order) < 0 ||
        tc_option_type_hooks.set(&tc_option_type_hooks, &options, type_hooks) < 0)
        return NULL;
    tc_writer w;
    w.str_keys = str_keys;
    w.builtin_types = NULL;
    if (types != Py_None && !(w.builtin_types = tuple_of_types(types))) return NULL;
    PyObject *result = build(&w, &options, object);
    Py_XDECREF(w.builtin_types);
    return result;
}
