#include "compat/msgpack/keywords.h"

const char *tc_handler_name(PyObject *handler) {
    if (!handler) return NULL;
    return PyBytes_Check(handler) ? PyBytes_AS_STRING(handler) : PyUnicode_DATA(handler);
}

static int store_handler(const tc_keyword *keyword, PyObject *value, PyObject **place) {
    *place = NULL;
    if (value == Py_None) return 0;
    if (!PyBytes_Check(value) && !(PyUnicode_Check(value) && PyUnicode_IS_ASCII(value))) {
        PyErr_Format(PyExc_TypeError, "%s must be the name of an error handler, not %.100R",
                     keyword->name, value);
        return -1;
    }
    if (strcmp(tc_handler_name(value), "strict") != 0) *place = value;
    return 0;
}

static int store(const tc_keyword *keyword, PyObject *value, void *values) {
    void *place = (char *)values + keyword->offset;
    switch (keyword->kind) {
    case TC_KEYWORD_OBJECT: *(PyObject **)place = value; return 0;
    case TC_KEYWORD_HANDLER: return store_handler(keyword, value, place);
    case TC_KEYWORD_HOOK:
        *(PyObject **)place = value == Py_None ? NULL : value;
        if (value == Py_None || PyCallable_Check(value)) return 0;
        PyErr_Format(PyExc_TypeError, "%s must be a callable.", keyword->name);
        return -1;
    case TC_KEYWORD_FLAG: {
        int truth = PyObject_IsTrue(value);
        *(bool *)place = truth > 0;
        return truth < 0 ? -1 : 0;
    }
    default:
        *(Py_ssize_t *)place = PyNumber_AsSsize_t(value, PyExc_OverflowError);
        return *(Py_ssize_t *)place == -1 && PyErr_Occurred() ? -1 : 0;
    }
}

/* `given` has a bit for each keyword that has had a value. */
static int store_named(const tc_signature *signature, PyObject *name, PyObject *value,
                       uint32_t *given, void *values) {
    bool is_ascii = PyUnicode_Check(name) && PyUnicode_IS_ASCII(name);
    for (size_t i = 0; is_ascii && i < signature->count; i++) {
        const tc_keyword *keyword = &signature->keywords[i];
        if ((size_t)PyUnicode_GET_LENGTH(name) != keyword->length ||
            memcmp(PyUnicode_DATA(name), keyword->name, keyword->length) != 0)
            continue;
        if (*given >> i & 1) {
            PyErr_Format(PyExc_TypeError, "%s() got multiple values for argument %R",
                         signature->function, name);
            return -1;
        }
        *given |= UINT32_C(1) << i;
        return store(keyword, value, values);
    }
    PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", signature->function,
                 name);
    return -1;
}

static int store_positional(const tc_signature *signature, PyObject *const *args, size_t count,
                            uint32_t *given, void *values) {
    if (count > signature->positional) {
        PyErr_Format(PyExc_TypeError, "%s() takes at most %zu positional argument%s (%zu given)",
                     signature->function, signature->positional,
                     signature->positional == 1 ? "" : "s", count);
        return -1;
    }
    *given = (UINT32_C(1) << count) - 1;
    for (size_t i = 0; i < count; i++)
        if (store(&signature->keywords[i], args[i], values) < 0) return -1;
    return 0;
}

static int check_required(const tc_signature *signature, uint32_t given) {
    for (size_t i = 0; i < signature->required; i++) {
        if (given >> i & 1) continue;
        PyErr_Format(PyExc_TypeError, "%s() missing required argument '%s'", signature->function,
                     signature->keywords[i].name);
        return -1;
    }
    return 0;
}

int tc_keywords_parse(const tc_signature *signature, PyObject *const *args, Py_ssize_t count,
                      PyObject *names, void *values) {
    uint32_t given;
    if (store_positional(signature, args, (size_t)count, &given, values) < 0) return -1;
    for (Py_ssize_t i = 0; names && i < PyTuple_GET_SIZE(names); i++)
        if (store_named(signature, PyTuple_GET_ITEM(names, i), args[count + i], &given, values) < 0)
            return -1;
    return check_required(signature, given);
}

int tc_keywords_parse_dict(const tc_signature *signature, PyObject *args, PyObject *kwargs,
                           void *values) {
    uint32_t given;
    PyObject *name, *value;
    if (store_positional(signature, PySequence_Fast_ITEMS(args), (size_t)PyTuple_GET_SIZE(args),
                         &given, values) < 0)
        return -1;
    for (Py_ssize_t position = 0; kwargs && PyDict_Next(kwargs, &position, &name, &value);)
        if (store_named(signature, name, value, &given, values) < 0) return -1;
    return check_required(signature, given);
}

PyObject *tc_only_argument(const char *method, const char *name, PyObject *const *args,
                           Py_ssize_t count, PyObject *names) {
    if (tc_likely(count == 1 && !names)) return args[0];
    const tc_keyword keyword = {name, strlen(name), TC_KEYWORD_OBJECT, 0};
    const tc_signature signature = {method, &keyword, 1, 1, 1};
    PyObject *value = NULL;
    return tc_keywords_parse(&signature, args, count, names, (void *)&value) < 0 ? NULL : value;
}
