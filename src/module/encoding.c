/* encode() and Encoder, for any format. */
#include "module/binding.h"
#include "module/targets.h"

static PyObject *encode(PyObject *module, PyObject *const *args, Py_ssize_t count,
                        PyObject *names) {
    const tc_binding *binding = PyModule_GetState(module);
    if (tc_unlikely(count != 1) && !tc_expect_arguments(count, 1, 1)) return NULL;
    if (tc_likely(!names))
        return binding->encode(&binding->encoding.defaults, args[0], NULL, TC_ONE_MESSAGE);
    tc_options options;
    if (tc_settings_parse(&binding->encoding, &options, args + 1, names) < 0) return NULL;
    return binding->encode(&options, args[0], NULL, TC_ONE_MESSAGE);
}

static PyObject *encoder_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    const tc_binding *binding = PyType_GetModuleState(type);
    if (PyTuple_GET_SIZE(args))
        return PyErr_Format(PyExc_TypeError, "function takes no positional arguments");
    tc_coder *self = tc_coder_new(type, &binding->encoding, kwargs);
    if (self) self->encode = binding->encode;
    return (PyObject *)self;
}

static PyObject *encoder_encode(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    if (tc_unlikely(count != 1) && !tc_expect_arguments(count, 1, 1)) return NULL;
    return self->encode(&self->options, args[0], NULL, TC_ONE_MESSAGE);
}

static PyObject *encoder_encode_lines(tc_coder *self, PyObject *const *args, Py_ssize_t count) {
    return tc_expect_arguments(count, 1, 1)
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

/* A format without lines starts at the second. */
static PyMethodDef encoder_methods[] = {
    {"encode_lines", TC_METHOD(encoder_encode_lines), METH_FASTCALL,
     "encode_lines($self, items, /)\n--\n\nEncode each item on a line of its own."},
    {"encode", TC_METHOD(encoder_encode), METH_FASTCALL,
     "encode($self, obj, /)\n--\n\nEncode an object as bytes."},
    {"encode_into", TC_METHOD(encoder_encode_into), METH_FASTCALL | METH_KEYWORDS,
     "encode_into($self, obj, buffer, /, offset=0)\n--\n\n"
     "Encode into a bytearray or Buffer, which then ends where the message ends.\n\n"
     "`offset=-1` appends. A gap before `offset` is filled with zeros."},
    {"_stream", TC_METHOD(encoder_stream), METH_VARARGS, NULL},
    {"encode_into_view", TC_METHOD(encoder_encode_into_view), METH_FASTCALL,
     "encode_into_view($self, obj, view, /)\n--\n\n"
     "Encode into writable memory of a fixed size, and return the message's length."},
    {"__reduce__", tc_coder_reduce, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

int tc_bind_encoding(PyObject *module, tc_binding *binding) {
    tc_settings *settings = &binding->encoding;
    if (tc_settings_init(settings, tc_common_encode_options, binding->format->encode_options) < 0)
        return -1;
    const char *doc = tc_settings_doc(settings, "encode(obj, /, *", "Encode an object as bytes.");
    binding->encode_function[0] =
        (PyMethodDef){"encode", TC_METHOD(encode), METH_FASTCALL | METH_KEYWORDS, doc};
    if (!doc || PyModule_AddFunctions(module, binding->encode_function) < 0) return -1;
    doc = tc_settings_doc(settings, "Encoder(*",
                          "Encodes with fixed options. Threads may share one.");
    return tc_coder_add_class(module, "Encoder", settings, doc, encoder_new,
                              encoder_methods + !binding->format->has_lines);
}
