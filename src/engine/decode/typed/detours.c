/* The hooks of typed decoding, and what one call remembers in order not to repeat itself. */
#include "engine/decode/typed/steps.h"

#include "cpy/callbacks.h"

static PyObject *memo_key(const void *subject, const void *place) {
    const void *both[] = {subject, place};
    return PyBytes_FromStringAndSize((const char *)both, sizeof both);
}

PyObject *tc_typed_recall(tc_decoder *d, const void *subject, const void *place) {
    PyObject *key = d->typed.memo ? memo_key(subject, place) : NULL;
    PyObject *note = key ? PyDict_GetItemWithError(d->typed.memo, key) : NULL;
    Py_XDECREF(key);
    return note;
}

bool tc_typed_remember(tc_decoder *d, const void *subject, const void *place, PyObject *note) {
    if (note && !d->typed.memo) d->typed.memo = PyDict_New();
    PyObject *key = note && d->typed.memo ? memo_key(subject, place) : NULL;
    bool stored = key && PyDict_SetItem(d->typed.memo, key, note) == 0;
    Py_XDECREF(key);
    Py_XDECREF(note);
    return stored;
}

PyObject *tc_typed_custom(tc_decoder *d, const tc_detour *custom, PyObject *value, bool *declined) {
    *declined = false;
    tc_decoder_call_out(d);
    if (d->options->hook)
        Py_SETREF(value, tc_decoder_call(d, NULL, d->options->hook, custom->annotation, value));
    if (!value) {
        *declined = custom->count > 0 && PyErr_ExceptionMatches(PyExc_NotImplementedError);
        if (!*declined) return tc_decoder_blame_value(d, NULL);
        PyErr_Clear();
        return NULL;
    }
    int fits = PyObject_IsInstance(value, custom->cls);
    if (fits == 0 && PyType_Check(custom->cls))
        tc_typed_refuse(d, "is_instance_of", "Expected `%s`, got `%s`",
                        ((PyTypeObject *)custom->cls)->tp_name, Py_TYPE(value)->tp_name);
    else if (fits == 0)
        tc_typed_refuse(d, "is_instance_of", "Expected `%R`, got `%s`", custom->cls,
                        Py_TYPE(value)->tp_name);
    if (fits <= 0) Py_CLEAR(value);
    return value;
}

static PyObject *call_on(tc_decoder *d, PyObject *function, PyObject *value) {
    d->typed.exposures++;
    Py_SETREF(value, tc_decoder_call(d, NULL, function, value, NULL));
    return value;
}

PyObject *tc_typed_apply(tc_decoder *d, const tc_detour *detour, PyObject *value) {
    if (!value || !detour->function) return value;
    value = call_on(d, detour->function, value);
    return value ? value : tc_decoder_blame_value(d, NULL);
}

/* Raises the errors of a decoder that a validator has called as this one's own, or gathers them. */
TC_COLD static void *adopt_nested(tc_decoder *d, int depth) {
    PyObject *refusals = TC_CALL(as_invalid, "(N)", PyErr_GetRaisedException());
    for (Py_ssize_t i = 0; refusals && i < PyList_GET_SIZE(refusals); i++) {
        PyErr_SetRaisedException(Py_NewRef(PyList_GET_ITEM(refusals, i)));
        tc_decoder_blame_value(d, NULL);
        if (!tc_typed_gather(d, depth) || d->typed.error_count == TC_MOST_ERRORS) break;
    }
    Py_XDECREF(refusals);
    return NULL;
}

PyObject *tc_typed_run_validator(tc_decoder *d, const tc_detour *detour, PyObject *value,
                                 int depth) {
    if (!value || !detour->function) return value;
    if (tc_likely(value = call_on(d, detour->function, value))) return value;
    bool is_nested = !d->fault.steps && PyErr_ExceptionMatches(tc_errors.DecodeError) &&
                     !PyErr_ExceptionMatches(PyExc_RecursionError);
    return is_nested ? adopt_nested(d, depth) : tc_decoder_blame_value(d, NULL);
}

PyObject *tc_typed_convert_result(tc_decoder *d, const tc_node *node, PyObject *object, int depth) {
    if (!object) return NULL;
    /* A function may return one container for many values, which must not share their results. */
    const tc_dialect *given = d->typed.dialect;
    tc_dialect plain = *given;
    plain.has_references = false;
    d->typed.dialect = given->has_references ? &plain : given;
    Py_SETREF(object, tc_typed_convert(d, node, object, depth));
    d->typed.dialect = given;
    return object;
}
