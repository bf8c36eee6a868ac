/* encode() and Encoder, for any format. */
#include "engine/encode/forms.h"
#include "module/binding.h"
#include "module/targets.h"
#include "tercel_docstrings.h"

/* The caller owns options->form. */
static int make_form(tc_options *options) {
    if (tc_likely(!options->type)) return 0;
    options->form = (PyObject *)tc_form_of_annotation(options->type);
    return !options->form && PyErr_Occurred() ? -1 : 0;
}

TC_INLINE PyObject *encode_to(tc_target *target, PyObject *module, PyObject *const *args,
                              Py_ssize_t count, PyObject *names) {
    const tc_binding *binding = PyModule_GetState(module);
    if (tc_unlikely(count != 1) && !tc_expect_arguments(count, 1, 1)) return NULL;
    if (tc_likely(!names))
        return binding->encode(&binding->encoding.defaults, args[0], target, TC_ONE_MESSAGE);
    tc_options options;
    if (tc_settings_parse(&binding->encoding, &options, args + 1, names) < 0 ||
        make_form(&options) < 0)
        return NULL;
    PyObject *result = binding->encode(&options, args[0], target, TC_ONE_MESSAGE);
    Py_XDECREF(options.form);
    return result;
}

static PyObject *encode(PyObject *module, PyObject *const *args, Py_ssize_t count,
                        PyObject *names) {
    return encode_to(NULL, module, args, count, names);
}

static PyObject *encode_str(PyObject *module, PyObject *const *args, Py_ssize_t count,
                            PyObject *names) {
    return encode_to(&tc_text_result, module, args, count, names);
}

static PyObject *encoder_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    const tc_binding *binding = PyType_GetModuleState(type);
    if (PyTuple_GET_SIZE(args))
        return PyErr_Format(PyExc_TypeError, "function takes no positional arguments");
    tc_coder *self = tc_coder_new(type, &binding->encoding, kwargs);
    if (!self) return NULL;
    self->encode = binding->encode;
    if (make_form(&self->options) < 0)
        Py_CLEAR(self);
    else
        self->plan = self->options.form;
    return (PyObject *)self;
}

static PyObject *encoder_encode(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    if (tc_unlikely(count != 1) && !tc_expect_arguments(count, 1, 1)) return NULL;
    return self->encode(&self->options, args[0], NULL, TC_ONE_MESSAGE);
}

static PyObject *encoder_encode_str(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    if (tc_unlikely(count != 1) && !tc_expect_arguments(count, 1, 1)) return NULL;
    return self->encode(&self->options, args[0], &tc_text_result, TC_ONE_MESSAGE);
}

/* Iterating over a table gives its columns or their names. Returns -1, with an error, for one. */
static int refuse_table(PyObject *items) {
    static const char *const marks[] = {"__arrow_c_stream__", "__dataframe__", "iloc"};
    if (PyList_CheckExact(items) || PyTuple_CheckExact(items)) return 0;
    bool has_columns = false, has_mark = false;
    PyObject *bases = Py_TYPE(items)->tp_mro;
    for (Py_ssize_t i = 0; bases && i < PyTuple_GET_SIZE(bases); i++) {
        PyObject *members = ((PyTypeObject *)PyTuple_GET_ITEM(bases, i))->tp_dict;
        if (!members) continue;
        has_columns |= tc_dict_find_name(members, "columns") != NULL;
        for (size_t j = 0; j < TC_COUNT_OF(marks); j++)
            has_mark |= tc_dict_find_name(members, marks[j]) != NULL;
    }
    if (!has_columns || !has_mark) return 0;
    PyErr_Format(PyExc_TypeError,
                 "encode_lines would write the columns of a `%.200s`, not its rows. Use "
                 "`json.dump_iter(table, target)`, or pass the rows themselves",
                 Py_TYPE(items)->tp_name);
    return -1;
}

static PyObject *encoder_encode_lines(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    return tc_expect_arguments(count, 1, 1) && refuse_table(args[0]) == 0
               ? self->encode(&self->options, args[0], NULL, TC_MANY_MESSAGES)
               : NULL;
}

static PyObject *encoder_encode_into(tc_coder *self, PyObject *const *args, Py_ssize_t count,
                                     PyObject *names) {
    Py_ssize_t named = names ? PyTuple_GET_SIZE(names) : 0, offset = 0;
    if (named > 1 ||
        (named && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "offset")))
        return PyErr_Format(PyExc_TypeError, "Extra keyword arguments provided");
    if (!tc_expect_arguments(count, 2, 3 - named)) return NULL;
    if (count + named == 3) {
        if (!PyIndex_Check(args[2])) return PyErr_Format(PyExc_TypeError, "an integer is required");
        offset = PyNumber_AsSsize_t(args[2], PyExc_OverflowError);
        if (offset == -1 && PyErr_Occurred()) return NULL;
    }
    return tc_encode_into(self->encode, &self->options, args[0], args[1], offset);
}

static PyObject *encoder_encode_into_view(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    if (!tc_expect_arguments(count, 2, 2)) return NULL;
    return tc_encode_into_view(self->encode, &self->options, args[0], args[1]);
}

static PyObject *encoder_stream(tc_coder *self, PyObject *args) {
    PyObject *object, *store;
    Py_ssize_t count = TC_ONE_MESSAGE;
    if (!PyArg_ParseTuple(args, "OO|n", &object, &store, &count)) return NULL;
    return tc_encode_to_stream(self->encode, &self->options, object,
                               count < 0 ? TC_ONE_MESSAGE : count, store);
}

/* Only a format of text has the first so many. */
enum { TEXT_METHODS = 2 };

static PyMethodDef encoder_methods[] = {
    {"encode_str", TC_METHOD(encoder_encode_str), METH_FASTCALL, TC_DOC_json_Encoder_encode_str},
    {"encode_lines", TC_METHOD(encoder_encode_lines), METH_FASTCALL,
     TC_DOC_json_Encoder_encode_lines},
    {"encode", TC_METHOD(encoder_encode), METH_FASTCALL, TC_DOC_BaseEncoder_encode},
    {"encode_into", TC_METHOD(encoder_encode_into), METH_FASTCALL | METH_KEYWORDS,
     TC_DOC_BaseEncoder_encode_into},
    {"_stream", TC_METHOD(encoder_stream), METH_VARARGS, NULL},
    {"encode_into_view", TC_METHOD(encoder_encode_into_view), METH_FASTCALL,
     TC_DOC_BaseEncoder_encode_into_view},
    {"__reduce__", tc_coder_reduce, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMethodDef text_functions[] = {
    {"encode_str", TC_METHOD(encode_str), METH_FASTCALL | METH_KEYWORDS, TC_DOC_json_encode_str},
    {NULL, NULL, 0, NULL},
};

int tc_bind_encoding(PyObject *module, tc_binding *binding) {
    static bool is_set_up;
    if (!is_set_up && tc_encoding_init() < 0) return -1;
    is_set_up = true;
    bool is_text = binding->format->has_lines;
    tc_settings *settings = &binding->encoding;
    if (tc_settings_init(settings, tc_common_encode_options, binding->format->encode_options) < 0)
        return -1;
    binding->encode_function[0] = (PyMethodDef){
        "encode", TC_METHOD(encode), METH_FASTCALL | METH_KEYWORDS, binding->docstrings->encode};
    if (PyModule_AddFunctions(module, binding->encode_function) < 0) return -1;
    if (is_text && PyModule_AddFunctions(module, text_functions) < 0) return -1;
    return tc_coder_add_class(module, "Encoder", settings, binding->docstrings->Encoder,
                              encoder_new, encoder_methods + (is_text ? 0 : TEXT_METHODS));
}
