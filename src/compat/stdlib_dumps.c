/* What json.dumps makes of each object.
 *
 * Until the caller's own code has run, whatever goes wrong or is unusual is left to the standard
 * library, which starts again. With a `default` that may be impossible, so such a call is careful:
 * it watches for cycles, and raises the standard library's errors itself. */
#include "compat/drop_ins.h"

/* As in tercel/compat/json.py. */
enum {
    ENSURE_ASCII = 1 << 0,
    ALLOW_NAN = 1 << 1,
    CHECK_CIRCULAR = 1 << 2,
    SORT_KEYS = 1 << 3,
    SKIP_KEYS = 1 << 4,
    SPACE_AFTER_COMMA = 1 << 5,
    SPACE_AFTER_COLON = 1 << 6,
};

typedef struct open_object {
    const struct open_object *outer;
    const PyObject *object;
} open_object;

typedef struct {
    tc_compat_call call; /* its hook is `default` */
    int flags;
    bool ran_callers_code;
    const open_object *innermost;
} stdlib_call;

static const tc_notation repr_floats = {1e-4, 1e16, true};

static stdlib_call *call_of(const tc_encoder *e) { return (stdlib_call *)e->options; }

/* Whether this call may run the caller's code, which it then does. Raises if not. */
static bool commit(tc_encoder *e) {
    if (!e->options->hook) PyErr_SetNone(PyExc_NotImplementedError);
    return call_of(e)->ran_callers_code = e->options->hook != NULL;
}

/* The standard library has two encoders, whose messages differ. */
static bool is_done_in_python(const tc_encoder *e) {
    return PY_VERSION_HEX < 0x030d0000 && e->options->indent_size >= 0;
}

static bool may_write_float(const tc_encoder *e, PyObject *number) {
    if (tc_is_finite(PyFloat_AS_DOUBLE(number)) || call_of(e)->flags & ALLOW_NAN) return true;
    bool names_it = PY_VERSION_HEX >= 0x030c0000 || is_done_in_python(e);
    PyErr_Format(PyExc_ValueError,
                 names_it ? "Out of range float values are not JSON compliant: %R"
                          : "Out of range float values are not JSON compliant",
                 number);
    return false;
}

static PyObject *key_text(tc_encoder *e, PyObject *key) {
    static const char *const not_finite[] = {"NaN", "Infinity", "-Infinity"};
    if (PyUnicode_Check(key)) return tc_str_compact(key);
    if (key == Py_None) return PyUnicode_FromString("null");
    if (PyBool_Check(key)) return PyUnicode_FromString(key == Py_True ? "true" : "false");
    if (PyLong_Check(key)) return PyLong_Type.tp_repr(key);
    if (PyFloat_Check(key))
        return may_write_float(e, key)
                   ? tc_compat_float_text(PyFloat_AS_DOUBLE(key), &repr_floats, not_finite)
                   : NULL;
    PyObject *name = is_done_in_python(e) ? PyType_GetName(Py_TYPE(key))
                                          : PyUnicode_FromString(Py_TYPE(key)->tp_name);
    if (name)
        PyErr_Format(PyExc_TypeError, "keys must be str, int, float, bool or None, not %U", name);
    Py_XDECREF(name);
    return NULL;
}

/* Steals the list. */
static PyObject *without_other_keys(PyObject *pairs) {
    PyObject *kept = PyList_New(0);
    for (Py_ssize_t i = 0; kept && i < PyList_GET_SIZE(pairs); i += 2) {
        PyObject *key = PyList_GET_ITEM(pairs, i);
        if ((PyUnicode_Check(key) || PyLong_Check(key) || PyFloat_Check(key) || key == Py_None) &&
            (PyList_Append(kept, key) < 0 ||
             PyList_Append(kept, PyList_GET_ITEM(pairs, i + 1)) < 0))
            Py_CLEAR(kept);
    }
    Py_DECREF(pairs);
    return kept;
}

/* Steals the list. Strs alone are sorted as they are; otherwise the items are, as tuples. */
static PyObject *sorted(PyObject *pairs) {
    Py_ssize_t count = PyList_GET_SIZE(pairs) / 2, strs = 0;
    while (strs < count && PyUnicode_CheckExact(PyList_GET_ITEM(pairs, 2 * strs))) strs++;
    if (strs == count) return tc_pairs_sort(pairs);
    PyObject *items = PyList_New(0);
    for (Py_ssize_t i = 0; items && i < count; i++) {
        PyObject *item =
            PyTuple_Pack(2, PyList_GET_ITEM(pairs, 2 * i), PyList_GET_ITEM(pairs, 2 * i + 1));
        if (!item || PyList_Append(items, item) < 0) Py_CLEAR(items);
        Py_XDECREF(item);
    }
    Py_SETREF(pairs, items && PyList_Sort(items) == 0 ? tc_pairs_flatten(items) : NULL);
    Py_XDECREF(items);
    return pairs;
}

static bool lists_items_as(PyObject *dict, PyTypeObject *base) {
    return tc_type_lookup(Py_TYPE(dict), TC_NAME(items)) == tc_type_lookup(base, TC_NAME(items));
}

static PyObject *pairs_of(tc_encoder *e, PyObject *dict) {
    int flags = call_of(e)->flags;
    bool is_plain = lists_items_as(dict, &PyDict_Type) || tc_is_exact_frozendict(dict);
    if (!is_plain && !lists_items_as(dict, &PyODict_Type) && !commit(e)) return NULL;
    PyObject *pairs = is_plain ? tc_pairs_from_storage(dict) : tc_pairs_from_items(dict);
    if (pairs && flags & SORT_KEYS) pairs = sorted(pairs);
    return pairs && flags & SKIP_KEYS ? without_other_keys(pairs) : pairs;
}

static uint8_t *write_sequence(tc_encoder *e, uint8_t *p, PyObject *sequence, int depth) {
    const tc_walk *walk = tc_compat_walk;
    getiterfunc iterate = Py_TYPE(sequence)->tp_iter;
    if (iterate == PyTuple_Type.tp_iter && PyTuple_Check(sequence))
        return walk->builtin(e, p, sequence, depth);
    if (!tc_encoder_may_nest(e, depth)) return NULL;
    if (iterate == PyList_Type.tp_iter && PyList_Check(sequence))
        return walk->changing_sequence(e, p, sequence, depth);
    PyObject *items = commit(e) ? PySequence_List(sequence) : NULL;
    p = items ? walk->builtin(e, p, items, depth) : NULL;
    Py_XDECREF(items);
    return p;
}

static uint8_t *write_opened(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    const tc_walk *walk = tc_compat_walk;
    if (PyDict_CheckExact(object)) return walk->builtin(e, p, object, depth);
    if (PyList_Check(object) || PyTuple_Check(object)) return write_sequence(e, p, object, depth);
    if (tc_is_any_dict(object))
        return walk->pairs(e, p, PyDict_GET_SIZE(object) ? pairs_of(e, object) : PyList_New(0),
                           depth);
    PyObject *value = commit(e) ? tc_encoder_call(e, e->options->hook, object, depth) : NULL;
    p = value ? walk->value(e, p, value, depth + 1) : NULL;
    Py_XDECREF(value);
    return p;
}

static uint8_t *write_object(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    stdlib_call *call = call_of(e);
    int64_t value;
    if (PyLong_Check(object) && !tc_int_get(object, &value)) {
        PyObject *digits = PyLong_Type.tp_repr(object);
        p = digits ? tc_out_blob(&e->out, p, PyUnicode_DATA(digits), tc_str_length(digits)) : NULL;
        Py_XDECREF(digits);
        return p;
    }
    if (PyUnicode_Check(object) || PyLong_Check(object))
        return tc_compat_walk->builtin(e, p, object, depth);
    if (!PyDict_CheckExact(object) && !PyList_CheckExact(object) && PyFloat_Check(object))
        return may_write_float(e, object) ? tc_compat_walk->builtin(e, p, object, depth) : NULL;
    open_object opened = {call->innermost, object};
    bool watches = e->options->hook && call->flags & CHECK_CIRCULAR;
    for (const open_object *outer = opened.outer; watches && outer; outer = outer->outer)
        if (outer->object == object)
            return (uint8_t *)PyErr_Format(PyExc_ValueError, "Circular reference detected");
    call->innermost = &opened;
    p = write_opened(e, p, object, depth);
    call->innermost = opened.outer;
    return p;
}

/* stdlib_dumps(obj, flags, default, indent) gives the text, or None to leave it to the standard
 * library. `default` may be None, and `indent` is None or ASCII bytes. */
PyObject *tc_stdlib_dumps(TC_UNUSED PyObject *self, PyObject *const *args, Py_ssize_t count) {
    static const tc_compat rules = {write_object, key_text, pairs_of, &repr_floats};
    int64_t flags;
    if (count != 4 || !PyLong_Check(args[1]) || !tc_int_get(args[1], &flags) ||
        (args[3] != Py_None && (!PyBytes_Check(args[3]) || PyBytes_GET_SIZE(args[3]) > 1024))) {
        PyErr_BadArgument();
        return NULL;
    }
    bool careful = args[2] != Py_None, indents = args[3] != Py_None;
    const char *indent = indents ? PyBytes_AS_STRING(args[3]) : "";
    stdlib_call call = {
        .call = {.options = {.hook = careful ? args[2] : NULL,
                             .compat = &rules,
                             .indent_text = indent[strspn(indent, " ")] ? indent : NULL,
                             .indent_size = indents ? (int)PyBytes_GET_SIZE(args[3]) : -1,
                             .errors = TC_ERRORS_PASS,
                             .order = flags & SORT_KEYS ? TC_ORDER_SORTED : TC_ORDER_NONE,
                             .nan = flags & ALLOW_NAN ? TC_NAN_LITERAL : TC_NAN_ERROR,
                             .max_depth = TC_MAX_DEPTH,
                             .ensure_ascii = (flags & ENSURE_ASCII) != 0},
                 .sees_floats = careful && !(flags & ALLOW_NAN),
                 .sees_containers = careful,
                 .gathers_pairs = flags & SKIP_KEYS,
                 .space_after_comma = flags & SPACE_AFTER_COMMA,
                 .space_after_colon = flags & SPACE_AFTER_COLON,
                 .gives_str = true},
        .flags = (int)flags};
    PyObject *text = tc_compat_walk->run(&call.call, args[0]);
    if (text || call.ran_callers_code || !PyErr_ExceptionMatches(PyExc_Exception)) return text;
    PyErr_Clear();
    Py_RETURN_NONE;
}
