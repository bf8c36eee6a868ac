#include "module/converting.h"

#include "cpy/callbacks.h"
#include "engine/decode/typed/objects.h"
#include "engine/decode/typed/steps.h"
#include "module/settings.h"
#include "tercel_docstrings.h"

static tc_settings settings;

/* 0 for a type that cannot be one of `builtin_types`. */
static int bit_of(PyTypeObject *type) {
    tc_kinds kind = tc_kind_of_class(type) & (TC_BINARY | TC_PARSED);
    return kind && tc_class_of_kind(kind) == type ? (int)kind : 0;
}

static int set_builtin_types(TC_UNUSED const tc_option *option, tc_options *options,
                             PyObject *value) {
    static const char complaint[] = "builtin_types must be an iterable of types";
    if (value == Py_None) return 0;
    PyObject *types = PySequence_Fast(value, complaint);
    if (types) Py_SETREF(types, PySequence_Tuple(types));
    for (Py_ssize_t i = 0; types && i < PyTuple_GET_SIZE(types); i++) {
        PyObject *type = PyTuple_GET_ITEM(types, i);
        int bit = PyType_Check(type) ? bit_of((PyTypeObject *)type) : 0;
        options->builtin_types |= bit;
        if (!PyType_Check(type))
            Py_SETREF(types, PyErr_Format(PyExc_TypeError, complaint));
        else if (!bit)
            Py_SETREF(types,
                      PyErr_Format(PyExc_TypeError, "Cannot treat %R as a builtin type", type));
    }
    int status = types ? 0 : -1;
    Py_XDECREF(types);
    return status;
}

static int set_object(TC_UNUSED const tc_option *option, tc_options *options, PyObject *value) {
    options->object = value;
    return 0;
}

static PyObject *convert(TC_UNUSED PyObject *module, PyObject *const *args, Py_ssize_t count,
                         PyObject *names) {
    static const char *const positional[] = {"obj", "type"};
    if (count > 2)
        return PyErr_Format(PyExc_TypeError,
                            "function takes at most 2 positional arguments (%zd given)", count);
    tc_options options = settings.defaults;
    if (names && tc_settings_parse(&settings, &options, args + count, names) < 0) return NULL;
    PyObject **given[] = {&options.object, &options.type}, *plan;
    for (int i = 0; i < 2; i++) {
        if ((i < count) == (*given[i] != NULL))
            return PyErr_Format(PyExc_TypeError,
                                i < count
                                    ? "argument for function given by name ('%s') and position (%d)"
                                    : "function missing required argument '%s' (pos %d)",
                                positional[i], i + 1);
        if (i < count) *given[i] = args[i];
    }
    if (tc_typed_plan(&options, &plan) < 0) return NULL;
    PyObject *result =
        plan ? tc_convert(&options, plan, options.object) : Py_NewRef(options.object);
    Py_XDECREF(plan);
    return result;
}

static PyObject *validate(TC_UNUSED PyObject *module, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"obj", "type", NULL};
    PyObject *object, *type = Py_Ellipsis;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|O:validate", names, &object, &type))
        return NULL;
    int status =
        type == Py_Ellipsis ? tc_validate_as_own_class(object) : tc_validate_object(object, type);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

int tc_validate_as_own_class(PyObject *object) {
    PyObject *cls = Py_NewRef(Py_TYPE(object));
    int status = tc_validate_object(object, cls);
    Py_DECREF(cls);
    return status;
}

int tc_bind_convert(PyObject *module) {
    static const tc_option object = {"obj", "...", set_object, 0, NULL, 0};
    static const tc_option builtin_types = {"builtin_types", "None", set_builtin_types, 0, NULL, 0};
    static const tc_option from_attributes = TC_FLAG_OPTION(from_attributes, "False");
    static const tc_option str_keys = TC_FLAG_OPTION(str_keys, "False");
    static const tc_option *const required[] = {&object, &tc_option_type, NULL};
    static const tc_option *const optional[] = {
        &tc_option_strict, &from_attributes,      &tc_option_dec_hook,   &builtin_types,
        &str_keys,         &tc_option_all_errors, &tc_option_type_hooks, NULL};
    static PyMethodDef functions[] = {
        {"convert", TC_METHOD(convert), METH_FASTCALL | METH_KEYWORDS, TC_DOC_convert},
        {"validate", TC_METHOD(validate), METH_VARARGS | METH_KEYWORDS, TC_DOC_validate},
        {NULL, NULL, 0, NULL},
    };
    if (settings.count == 0 && tc_settings_init(&settings, required, optional) < 0) return -1;
    settings.defaults.max_depth = TC_MAX_DEPTH;
    return PyModule_AddFunctions(module, functions);
}
