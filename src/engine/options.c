#include "engine/options.h"

#include "cpy/callbacks.h"
#include "cpy/threads.h"

enum { WIDEST_INDENT = 1024 };

static int *int_field(const tc_option *option, tc_options *options) {
    return (int *)((char *)options + option->offset);
}

static PyObject **object_field(const tc_option *option, tc_options *options) {
    return (PyObject **)((char *)options + option->offset);
}

int tc_option_set_hook(const tc_option *option, tc_options *options, PyObject *value) {
    if (value != Py_None && !PyCallable_Check(value)) {
        PyErr_Format(PyExc_TypeError, "%s must be callable", option->name);
        return -1;
    }
    *object_field(option, options) = value == Py_None ? NULL : value;
    return 0;
}

int tc_option_set_flag(const tc_option *option, tc_options *options, PyObject *value) {
    int truth = PyObject_IsTrue(value);
    *int_field(option, options) = truth;
    return truth < 0 ? -1 : 0;
}

static int set_type_hooks(TC_UNUSED const tc_option *option, tc_options *options, PyObject *value) {
    options->type_hooks = NULL;
    if (value == Py_None) return 0;
    bool valid = PyDict_Check(value);
    TC_LOCK(value);
    PyObject *cls, *hook;
    for (Py_ssize_t position = 0; valid && PyDict_Next(value, &position, &cls, &hook);)
        valid = PyType_Check(cls) && PyCallable_Check(hook);
    if (!valid) {
        PyErr_SetString(PyExc_TypeError, "type_hooks must be a dict of classes to callables");
        return -1;
    }
    if (PyDict_GET_SIZE(value) > 0) options->type_hooks = value;
    return 0;
}

static int set_type(TC_UNUSED const tc_option *option, tc_options *options, PyObject *value) {
    options->type = value;
    return 0;
}

static bool choose(const tc_option *option, tc_options *options, PyObject *value) {
    for (int i = 0; i < option->choice_count; i++) {
        const char *name = option->choices[i];
        if (name ? PyUnicode_Check(value) && PyUnicode_CompareWithASCIIString(value, name) == 0
                 : value == Py_None) {
            *int_field(option, options) = i;
            return true;
        }
    }
    return false;
}

/* `other` is one more thing that the option takes, or NULL. */
static int refuse_choice(const tc_option *option, PyObject *value, const char *other) {
    char list[128];
    int count = option->choice_count + (other != NULL), size = 0;
    for (int i = 0; i < count; i++) {
        const char *joint = i == 0 ? "" : i < count - 1 ? ", " : count > 2 ? ", or " : " or ";
        bool named = i < option->choice_count;
        size += PyOS_snprintf(list + size, sizeof list - (size_t)size, named ? "%s'%s'" : "%s%s",
                              joint, named ? option->choices[i] : other);
    }
    PyErr_Format(PyExc_ValueError, "`%s` must be %s, got %R", option->name, list, value);
    return -1;
}

static int set_choice(const tc_option *option, tc_options *options, PyObject *value) {
    return choose(option, options, value) ? 0 : refuse_choice(option, value, NULL);
}

static int set_order(const tc_option *option, tc_options *options, PyObject *value) {
    if (choose(option, options, value)) return 0;
    PyErr_Format(PyExc_ValueError,
                 "`order` must be one of `{None, 'deterministic', 'sorted'}`, got %R", value);
    return -1;
}

static int set_decimal_format(const tc_option *option, tc_options *options, PyObject *value) {
    if (choose(option, options, value)) return 0;
    if (!PyCallable_Check(value)) return refuse_choice(option, value, "a callable");
    options->decimal_hook = value;
    return 0;
}

static int set_count(const tc_option *option, tc_options *options, PyObject *value, int most) {
    Py_ssize_t count = PyNumber_AsSsize_t(value, NULL);
    if (count == -1 && PyErr_Occurred()) return -1;
    if (count < 0 || count > most) {
        PyErr_Format(PyExc_ValueError, "`%s` must be from 0 to %d, got %R", option->name, most,
                     value);
        return -1;
    }
    *int_field(option, options) = (int)count;
    return 0;
}

static int set_max_depth(const tc_option *option, tc_options *options, PyObject *value) {
    return set_count(option, options, value, TC_MAX_DEPTH);
}

static int set_indent(const tc_option *option, tc_options *options, PyObject *value) {
    options->indent_size = -1;
    if (value == Py_None) return 0;
    if (!PyUnicode_Check(value)) return set_count(option, options, value, WIDEST_INDENT);
    Py_ssize_t size = PyUnicode_GetLength(value);
    if (size < 0) return -1;
    const char *text = PyUnicode_DATA(value);
    if (!PyUnicode_IS_ASCII(value) || size > WIDEST_INDENT ||
        strspn(text, " \t\r\n") != (size_t)size) {
        PyErr_Format(PyExc_ValueError,
                     "`indent` must be at most %d characters of whitespace, got %R", WIDEST_INDENT,
                     value);
        return -1;
    }
    options->indent_size = (int)size;
    options->indent_text = text;
    return 0;
}

#define CHOICE(field, initial, setter, names, count) \
    {#field, initial, setter, offsetof(tc_options, field), names, count}

/* The last is no choice of the caller's: it is for the drop-in of the standard library's json. */
const char *const tc_errors_names[] = {"strict", "replace", "ignore", "surrogatepass"};
static const char *const order_names[] = {NULL, "deterministic", "sorted"};
static const char *const decimal_names[] = {"string", "number", "native"};
static const char *const uuid_names[] = {"canonical", "hex", "bytes", "native"};
static const char *const nan_names[] = {"null", "literal", "error"};
static const char *const duplicates_names[] = {"last", "error"};

const tc_option tc_option_decimal_format =
    CHOICE(decimal_format, "'string'", set_decimal_format, decimal_names, 2);
const tc_option tc_option_native_decimal_format =
    CHOICE(decimal_format, "'native'", set_decimal_format, decimal_names, 3);
const tc_option tc_option_text_uuid_format =
    CHOICE(uuid_format, "'canonical'", set_choice, uuid_names, 2);
const tc_option tc_option_binary_uuid_format =
    CHOICE(uuid_format, "'canonical'", set_choice, uuid_names, 3);
const tc_option tc_option_native_uuid_format =
    CHOICE(uuid_format, "'native'", set_choice, uuid_names, 4);
const tc_option tc_option_canonical = TC_FLAG_OPTION(canonical, "False");
const tc_option tc_option_indent = {"indent", "None", set_indent, offsetof(tc_options, indent_size),
                                    NULL,     0};
const tc_option tc_option_nan = CHOICE(nan, "'null'", set_choice, nan_names, 3);
const tc_option tc_option_type_hooks = {"type_hooks", "None", set_type_hooks, 0, NULL, 0};

const tc_option tc_option_enc_hook = TC_HOOK_OPTION("enc_hook", hook);
const tc_option tc_option_order = CHOICE(order, "None", set_order, order_names, 3);
const tc_option tc_option_type = {"type", "...", set_type, 0, NULL, 0};
const tc_option tc_option_strict = TC_FLAG_OPTION(strict, "True");
const tc_option tc_option_dec_hook = TC_HOOK_OPTION("dec_hook", hook);
const tc_option tc_option_all_errors = TC_FLAG_OPTION(all_errors, "False");
static const tc_option errors = CHOICE(errors, "'strict'", set_choice, tc_errors_names, 3);
static const tc_option duplicate_keys =
    CHOICE(duplicate_keys, "'last'", set_choice, duplicates_names, 2);
static const tc_option max_depth = {
    "max_depth", "1024", set_max_depth, offsetof(tc_options, max_depth), NULL, 0};

const tc_option *const tc_common_encode_options[] = {
    &tc_option_enc_hook, &tc_option_order, &errors, &tc_option_type_hooks, &tc_option_type, NULL};
const tc_option *const tc_common_decode_options[] = {
    &tc_option_type, &tc_option_strict,     &tc_option_dec_hook,   &errors, &duplicate_keys,
    &max_depth,      &tc_option_all_errors, &tc_option_type_hooks, NULL};

PyObject *tc_option_initial(const tc_option *option) {
    const char *source = option->initial;
    switch (source[0]) {
    case '.': return Py_XNewRef(tc_callback_get(TC_CALLBACK(any_type)));
    case 'N': Py_RETURN_NONE;
    case 'T': Py_RETURN_TRUE;
    case 'F': Py_RETURN_FALSE;
    case '\'': return PyUnicode_FromStringAndSize(source + 1, (Py_ssize_t)strlen(source) - 2);
    default: return PyLong_FromString(source, NULL, 10);
    }
}

int tc_options_check(const tc_options *options) {
    if (!options->canonical) return 0;
    const char *other = options->indent_size >= 0 ? "indent"
                        : options->order          ? "order"
                        : options->ensure_ascii   ? "ensure_ascii"
                                                  : NULL;
    if (!other) return 0;
    PyErr_Format(PyExc_ValueError, "`canonical=True` fixes the output, so it cannot go with `%s`",
                 other);
    return -1;
}
