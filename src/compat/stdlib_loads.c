/* json.loads, in two passes so that no hook runs twice.
 *
 * The first runs no hook, so whatever it cannot read is left to the standard library. It keeps each
 * number that a hook is to see as bytes, which JSON cannot give otherwise. The second calls the
 * hooks in the order of the text. */
#include "base/stack.h"
#include "compat/drop_ins.h"
#include "engine/decode/decoder.h"
#include "text/number_parse.h"

/* The arguments after the text. Each is a callable or None. */
enum { OBJECT_HOOK, OBJECT_PAIRS_HOOK, PARSE_FLOAT, PARSE_CONSTANT, HOOK_COUNT };

static PyObject *deferred(const uint8_t *text, size_t size) {
    return PyBytes_FromStringAndSize((const char *)text, (Py_ssize_t)size);
}

static PyObject *named_number(tc_decoder *d, const uint8_t *at) {
    static const char *const names[] = {"NaN", "Infinity", "-Infinity"};
    tc_callback *const values[] = {TC_CALLBACK(json_nan), TC_CALLBACK(json_infinity),
                                   TC_CALLBACK(json_minus_infinity)};
    for (size_t i = 0; i < TC_COUNT_OF(names); i++) {
        size_t size = strlen(names[i]);
        if ((size_t)(d->end - at) < size || memcmp(at, names[i], size) != 0) continue;
        d->at = at + size;
        tc_decoder_call_out(d);
        return d->options->hook ? deferred(at, size) : Py_XNewRef(tc_callback_get(values[i]));
    }
    return tc_decoder_malformed(d, at, "invalid number");
}

static PyObject *number(tc_decoder *d, tc_span text, int kind) {
    if (kind == TC_NUMBER_INVALID) return named_number(d, text.data);
    if (kind == TC_NUMBER_BIG_INT) return tc_decoder_big_int(d, text.data, text);
    PyObject *digits = deferred(text.data, text.size);
    if (digits && !d->options->format_hook) Py_SETREF(digits, PyFloat_FromString(digits));
    return digits;
}

static PyObject *apply(PyObject *const *hooks, PyObject *value);

static bool needs_hooks(PyObject *value) {
    return PyDict_CheckExact(value) || PyList_CheckExact(value) || PyBytes_CheckExact(value);
}

static PyObject *apply_to_list(PyObject *const *hooks, PyObject *list) {
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(list); i++) {
        if (!needs_hooks(PyList_GET_ITEM(list, i))) continue;
        PyObject *item = apply(hooks, Py_NewRef(PyList_GET_ITEM(list, i)));
        if (!item || PyList_SetItem(list, i, item) < 0) return NULL;
    }
    return Py_NewRef(list);
}

static PyObject *apply_to_dict(PyObject *const *hooks, PyObject *dict) {
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value);) {
        if (!needs_hooks(value)) continue;
        Py_INCREF(key);
        PyObject *result = apply(hooks, Py_NewRef(value));
        int status = !result ? -1 : result == value ? 0 : PyDict_SetItem(dict, key, result);
        Py_XDECREF(result);
        Py_DECREF(key);
        if (status < 0) return NULL;
    }
    if (hooks[OBJECT_PAIRS_HOOK] == Py_None)
        return hooks[OBJECT_HOOK] == Py_None ? Py_NewRef(dict)
                                             : PyObject_CallOneArg(hooks[OBJECT_HOOK], dict);
    PyObject *items = PyDict_Items(dict);
    if (items) Py_SETREF(items, PyObject_CallOneArg(hooks[OBJECT_PAIRS_HOOK], items));
    return items;
}

static PyObject *apply_to_number(PyObject *const *hooks, PyObject *bytes) {
    const uint8_t *digits = (const uint8_t *)PyBytes_AS_STRING(bytes);
    size_t size = (size_t)PyBytes_GET_SIZE(bytes);
    PyObject *hook = hooks[tc_is_digit(digits[size - 1]) ? PARSE_FLOAT : PARSE_CONSTANT];
    PyObject *text = tc_str_from_ascii(digits, size);
    if (text) Py_SETREF(text, PyObject_CallOneArg(hook, text));
    return text;
}

/* Steals the value. */
static PyObject *apply(PyObject *const *hooks, PyObject *value) {
    if (!needs_hooks(value)) return value;
    Py_SETREF(value, !tc_stack_has_room(0)
                         ? PyErr_Format(PyExc_RecursionError, "maximum recursion depth exceeded")
                     : PyDict_CheckExact(value) ? apply_to_dict(hooks, value)
                     : PyList_CheckExact(value) ? apply_to_list(hooks, value)
                                                : apply_to_number(hooks, value));
    return value;
}

/* stdlib_loads(text, *hooks) gives the value, or Ellipsis if it has run no hook and leaves the text
 * to the standard library. With hooks, it gives the value in a tuple, as they may return Ellipsis.
 */
PyObject *tc_stdlib_loads(TC_UNUSED PyObject *self, PyObject *const *args, Py_ssize_t count) {
    if (count != 1 && count != 1 + HOOK_COUNT) {
        PyErr_BadArgument();
        return NULL;
    }
    tc_options options = {.read_number = number,
                          .errors = TC_ERRORS_PASS,
                          .max_depth = TC_MAX_DEPTH,
                          .allow_nan = true};
    PyObject *const *hooks = args + 1;
    if (count > 1) {
        /* Hooks see the values that a repeated key would replace. */
        options.duplicate_keys = TC_DUPLICATES_ERROR;
        if (hooks[PARSE_FLOAT] != Py_None) options.format_hook = hooks[PARSE_FLOAT];
        if (hooks[PARSE_CONSTANT] != Py_None) options.hook = hooks[PARSE_CONSTANT];
    }
    PyObject *value = tc_compat_decode(&options, NULL, args[0], NULL, false);
    if (!value && PyErr_ExceptionMatches(tc_errors.DecodeError)) {
        PyErr_Clear();
        return Py_NewRef(Py_Ellipsis);
    }
    if (value && count > 1 && (value = apply(hooks, value)))
        Py_SETREF(value, PyTuple_Pack(1, value));
    return value;
}
