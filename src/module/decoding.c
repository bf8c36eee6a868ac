/* decode() and Decoder, for any format. */
#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "engine/decode/typed/steps.h"
#include "module/binding.h"
#include "module/stream.h"
#include "tercel_docstrings.h"

static int set_at(TC_UNUSED const tc_option *option, tc_options *options, PyObject *value) {
    options->at = value == Py_None ? NULL : value;
    return 0;
}

static const tc_option at_option = {"at", "None", set_at, 0, NULL, 0};

/* Makes what the options' `type` and `at` stand for. The caller releases *plan and the path, also
 * after a failure. */
static int prepare(tc_options *options, PyObject **plan) {
    if (tc_unlikely(options->at)) {
        if (!(options->path = TC_CALL(parse_single_path, "(O)", options->at))) return -1;
        if (!PyTuple_Check(options->path) || PyTuple_GET_SIZE(options->path) == 0)
            Py_CLEAR(options->path);
    }
    return options->type ? tc_typed_plan(options, plan) : 0;
}

TC_COLD static PyObject *refuse_positional(PyObject *const *args, Py_ssize_t count) {
    if (count != 2) return tc_expect_arguments(count, 1, 1), NULL;
    const char *name = PyType_Check(args[1]) ? ((PyTypeObject *)args[1])->tp_name : "...";
    return PyErr_Format(PyExc_TypeError,
                        "Extra positional arguments provided: the type is a keyword, as in "
                        "`decode(data, type=%.200s)`",
                        name);
}

static PyObject *decode(PyObject *module, PyObject *const *args, Py_ssize_t count,
                        PyObject *names) {
    const tc_binding *binding = PyModule_GetState(module);
    if (tc_unlikely(count != 1)) return refuse_positional(args, count);
    if (tc_likely(!names))
        return binding->decode(&binding->decoding.defaults, NULL, args[0], NULL, false);
    tc_options options;
    PyObject *plan = NULL;
    if (tc_settings_parse(&binding->decoding, &options, args + 1, names) < 0) return NULL;
    PyObject *result =
        prepare(&options, &plan) < 0 ? NULL : binding->decode(&options, plan, args[0], NULL, false);
    Py_XDECREF(plan);
    Py_XDECREF(options.path);
    return result;
}

/* A new dict of the keyword arguments, with the type if that is given by position. */
static PyObject *all_by_name(PyObject *args, PyObject *kwargs) {
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    if (count > 1)
        return PyErr_Format(PyExc_TypeError,
                            "function takes at most 1 positional argument (%zd given)", count);
    if (count && kwargs && tc_dict_find_name(kwargs, "type"))
        return PyErr_Format(PyExc_TypeError,
                            "argument for function given by name ('type') and position (1)");
    PyObject *all = kwargs ? PyDict_Copy(kwargs) : PyDict_New();
    if (all && count && PyDict_SetItemString(all, "type", PyTuple_GET_ITEM(args, 0)) < 0)
        Py_CLEAR(all);
    return all;
}

static PyObject *decoder_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    const tc_binding *binding = PyType_GetModuleState(type);
    kwargs = all_by_name(args, kwargs);
    tc_coder *self = kwargs ? tc_coder_new(type, &binding->decoding, kwargs) : NULL;
    Py_XDECREF(kwargs);
    if (self && prepare(&self->options, &self->plan) < 0) Py_CLEAR(self);
    if (self) self->decode = binding->decode;
    return (PyObject *)self;
}

/* The collector can see a Decoder before it has its plan. */
static bool is_usable(const tc_coder *self, Py_ssize_t count) {
    if (!self->decode) PyErr_SetString(PyExc_RuntimeError, "The Decoder is still being made");
    return self->decode && tc_expect_arguments(count, 1, 1);
}

static PyObject *decoder_decode(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    if (tc_unlikely(count != 1 || !self->decode) && !is_usable(self, count)) return NULL;
    return self->decode(&self->options, self->plan, args[0], NULL, false);
}

static PyObject *decoder_decode_lines(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    return is_usable(self, count) ? self->decode(&self->options, self->plan, args[0], NULL, true)
                                  : NULL;
}

static PyObject *decoder_stream(tc_coder *self, PyObject *args) {
    const tc_binding *binding = PyType_GetModuleState(Py_TYPE(self));
    PyObject *path, *on_error;
    Py_ssize_t max_size;
    if (!is_usable(self, 1) || !PyArg_ParseTuple(args, "OnO", &path, &max_size, &on_error))
        return NULL;
    return tc_stream_new(self, binding->splitter, binding->format->title, path, (size_t)max_size,
                         on_error);
}

static PyObject *decoder_feeder(tc_coder *self, PyObject *args, PyObject *kwargs) {
    const tc_binding *binding = PyType_GetModuleState(Py_TYPE(self));
    return TC_CALL(make_feeder, "(OiOO)", self, binding->splitter->is_text, args,
                   kwargs ? kwargs : Py_None);
}

/* A format without lines starts at the second. */
static PyMethodDef decoder_methods[] = {
    {"decode_lines", TC_METHOD(decoder_decode_lines), METH_FASTCALL,
     TC_DOC_json_Decoder_decode_lines},
    {"decode", TC_METHOD(decoder_decode), METH_FASTCALL, TC_DOC_BaseDecoder_decode},
    {"feeder", TC_METHOD(decoder_feeder), METH_VARARGS | METH_KEYWORDS, TC_DOC_BaseDecoder_feeder},
    {"_stream", TC_METHOD(decoder_stream), METH_VARARGS, NULL},
    {"__class_getitem__", Py_GenericAlias, METH_O | METH_CLASS, NULL},
    {"__reduce__", tc_coder_reduce, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

int tc_bind_decoding(PyObject *module, tc_binding *binding) {
    tc_settings *settings = &binding->decoding;
    if (tc_settings_init(settings, tc_common_decode_options, binding->format->decode_options) < 0 ||
        tc_settings_add(settings, &at_option) < 0)
        return -1;
    binding->decode_function[0] = (PyMethodDef){
        "decode", TC_METHOD(decode), METH_FASTCALL | METH_KEYWORDS, binding->docstrings->decode};
    if (PyModule_AddFunctions(module, binding->decode_function) < 0) return -1;
    return tc_coder_add_class(module, "Decoder", settings, binding->docstrings->Decoder,
                              decoder_new, decoder_methods + !binding->format->has_lines);
}
