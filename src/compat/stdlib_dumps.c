/* What json.dumps makes of each object.
 *
 * Until the caller's own code has run, whatever goes wrong or is unusual is left to the standard
 * library, which starts again. With a `default` that may be impossible, so such a call is careful:
 * it watches for cycles, and raises the standard library's errors itself. */
#include "compat/drop_ins.h"

/* The arguments of stdlib_dumps. From SPACE_AFTER_COMMA on they are True or False. */
enum {
    OBJECT,
    DEFAULT,
    INDENT,
    SPACE_AFTER_COMMA,
    SPACE_AFTER_COLON,
    ENSURE_ASCII,
    ALLOW_NAN,
    CHECK_CIRCULAR,
    SORT_KEYS,
    SKIP_KEYS,
    ARGUMENT_COUNT,
};

typedef struct open_object {
    const struct open_object *outer;
    const PyObject *object;
} open_object;

typedef struct {
    tc_options options; /* its hook is `default` */
    bool checks_circular, skips_keys;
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
    if (tc_is_finite(PyFloat_AS_DOUBLE(number)) || e->options->nan == TC_NAN_LITERAL) return true;
    bool names_it = PY_VERSION_HEX >= 0x030c0000 || is_done_in_python(e);
    PyErr_Format(PyExc_ValueError,
                 names_it ? "Out of range float values are not JSON compliant: %R"
                          : "Out of range float values are not JSON compliant",
                 number);
    return false;
}

static PyObject *key_text(tc_encoder *e, PyObject *key, TC_UNUSED int depth) {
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

static bool lists_items_as(PyTypeObject *type, PyTypeObject *base) {
    return tc_type_lookup(type, TC_NAME(items)) == tc_type_lookup(base, TC_NAME(items));
}

static PyObject *pairs_of(tc_encoder *e, PyObject *dict) {
    bool is_plain = lists_items_as(Py_TYPE(dict), &PyDict_Type) || tc_is_exact_frozendict(dict);
    if (!is_plain && !lists_items_as(Py_TYPE(dict), &PyODict_Type) && !commit(e)) return NULL;
    PyObject *pairs = is_plain ? tc_pairs_from_storage(dict) : tc_pairs_from_items(dict);
    if (pairs && e->options->order) pairs = sorted(pairs);
    return pairs && call_of(e)->skips_keys ? without_other_keys(pairs) : pairs;
}

static uint8_t *write_sequence(tc_encoder *e, uint8_t *p, PyObject *sequence, int depth) {
    const tc_walk *walk = &tc_compat_walk->walk;
    getiterfunc iterate = Py_TYPE(sequence)->tp_iter;
    if (iterate == PyTuple_Type.tp_iter && PyTuple_Check(sequence))
        return walk->builtin(e, p, sequence, depth);
    if (!tc_encoder_may_nest(e, depth)) return NULL;
    if (iterate == PyList_Type.tp_iter && PyList_Check(sequence))
        return tc_compat_walk->changing_sequence(e, p, sequence, depth);
    PyObject *items = commit(e) ? PySequence_List(sequence) : NULL;
    p = items ? walk->builtin(e, p, items, depth) : NULL;
    Py_XDECREF(items);
    return p;
}

static uint8_t *write_opened(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    const tc_walk *walk = &tc_compat_walk->walk;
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
        return tc_compat_walk->walk.builtin(e, p, object, depth);
    if (!PyDict_CheckExact(object) && !PyList_CheckExact(object) && PyFloat_Check(object))
        return may_write_float(e, object) ? tc_compat_walk->walk.builtin(e, p, object, depth)
                                          : NULL;
    open_object opened = {call->innermost, object};
    bool watches = e->options->hook && call->checks_circular;
    for (const open_object *outer = opened.outer; watches && outer; outer = outer->outer)
        if (outer->object == object)
            return (uint8_t *)PyErr_Format(PyExc_ValueError, "Circular reference detected");
    call->innermost = &opened;
    p = write_opened(e, p, object, depth);
    call->innermost = opened.outer;
    return p;
}

/* The ways that give what write_object would. */
int tc_compat_choose_subclass_way(tc_class_plan *plan, PyTypeObject *type) {
    if (plan->kind <= TC_KIND_STR) return 0;
    if (type->tp_flags & Py_TPFLAGS_UNICODE_SUBCLASS)
        plan->way = TC_WAY_STR;
    else if (type->tp_flags & Py_TPFLAGS_LONG_SUBCLASS)
        plan->way = TC_WAY_INT;
    else if (type->tp_flags & Py_TPFLAGS_TUPLE_SUBCLASS && type->tp_iter == PyTuple_Type.tp_iter)
        plan->way = TC_WAY_SEQUENCE;
    else if (type->tp_flags & Py_TPFLAGS_DICT_SUBCLASS && lists_items_as(type, &PyDict_Type))
        plan->way = TC_WAY_DICT;
    else
        tc_choose_ordered_dict_way(plan, type);
    return 0;
}

/* The inline path lets DEL through, since looking for it once here costs less than in each str. */
static PyObject *with_del_escaped(PyObject *text) {
    if (tc_unlikely(PyUnicode_FindChar(text, 0x7f, 0, PY_SSIZE_T_MAX, 1) >= 0))
        Py_SETREF(text, PyObject_CallMethod(text, "replace", "ss", "\x7f", "\\u007f"));
    return text;
}

/* Whether the error is one that the object has caused, and that the standard library will word. */
static bool is_refusal(void) {
    PyObject *const classes[] = {PyExc_TypeError, PyExc_ValueError, PyExc_NotImplementedError,
                                 tc_errors.EncodeError};
    for (size_t i = 0; i < TC_COUNT_OF(classes); i++)
        if (PyErr_ExceptionMatches(classes[i])) return true;
    return false;
}

/* Gives the text, or None to leave it to the standard library. With the object alone, the rest are
 * the defaults of json.dumps. `default` may be None, and `indent` is None or ASCII bytes. */
PyObject *tc_stdlib_dumps(TC_UNUSED PyObject *self, PyObject *const *args, Py_ssize_t count) {
    static const tc_rules rules = {tc_compat_choose_subclass_way, write_object, key_text, pairs_of};
    enum { WIDEST_INDENT = 1024 };
    bool has_all = count == ARGUMENT_COUNT, indents = has_all && args[INDENT] != Py_None;
    if ((count != 1 && !has_all) || (indents && (!PyBytes_Check(args[INDENT]) ||
                                                 PyBytes_GET_SIZE(args[INDENT]) > WIDEST_INDENT))) {
        PyErr_BadArgument();
        return NULL;
    }
    bool is[ARGUMENT_COUNT];
    for (int i = SPACE_AFTER_COMMA; i < ARGUMENT_COUNT; i++)
        is[i] = has_all ? args[i] == Py_True : i < SORT_KEYS;
    bool careful = has_all && args[DEFAULT] != Py_None;
    const char *indent = indents ? PyBytes_AS_STRING(args[INDENT]) : "";
    stdlib_call call = {
        .options = {.hook = careful ? args[DEFAULT] : NULL,
                    .indent_text = indent[strspn(indent, " ")] ? indent : NULL,
                    .indent_size = indents ? (int)PyBytes_GET_SIZE(args[INDENT]) : -1,
                    .errors = TC_ERRORS_PASS,
                    .order = is[SORT_KEYS] ? TC_ORDER_DETERMINISTIC : TC_ORDER_NONE,
                    .nan = is[ALLOW_NAN] ? TC_NAN_LITERAL : TC_NAN_ERROR,
                    .ensure_ascii = is[ENSURE_ASCII]},
        .checks_circular = is[CHECK_CIRCULAR],
        .skips_keys = is[SKIP_KEYS]};
    tc_style style = {.notation = &repr_floats,
                      .space_after_comma = is[SPACE_AFTER_COMMA],
                      .sets_colon = true,
                      .space_after_colon = is[SPACE_AFTER_COLON],
                      .leaves_del = true};
    unsigned watched = TC_BUILTIN_DICT | TC_BUILTIN_LIST | TC_BUILTIN_TUPLE |
                       (is[ALLOW_NAN] ? 0 : TC_BUILTIN_FLOAT);
    tc_encoder_settings settings = {.options = &call.options,
                                    .rules = &rules,
                                    .style = &style,
                                    .target = &tc_text_result,
                                    .withheld = TC_BUILTIN_BYTES | (careful ? watched : 0),
                                    .ways =
                                        careful ? TC_ALL_WAYS & ~TC_CONTAINER_WAYS : TC_ALL_WAYS,
                                    .max_depth = TC_MAX_DEPTH,
                                    .gathers_pairs = is[SKIP_KEYS]};
    bool interrupted = false;
    PyObject *text = tc_compat_walk->walk.run(&settings, args[OBJECT], &interrupted);
    if (tc_likely(text)) return is[ENSURE_ASCII] ? with_del_escaped(text) : text;
    if (call.ran_callers_code || interrupted || !is_refusal()) return NULL;
    PyErr_Clear();
    Py_RETURN_NONE;
}
