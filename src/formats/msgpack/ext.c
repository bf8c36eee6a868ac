#include "formats/msgpack/ext.h"

#include "tercel_docstrings.h"

/* Steals the data. */
static PyObject *make_ext(int code, PyObject *data) {
    tc_ext *ext = data ? PyObject_GC_New(tc_ext, &tc_ext_type) : NULL;
    if (!ext) {
        Py_XDECREF(data);
        return NULL;
    }
    ext->code = code;
    ext->data = data;
    if (PyObject_IS_GC(data)) PyObject_GC_Track(ext);
    return (PyObject *)ext;
}

PyObject *tc_ext_new(int code, tc_span data) {
    return make_ext(code,
                    PyBytes_FromStringAndSize((const char *)data.data, (Py_ssize_t)data.size));
}

static PyObject *decode_timestamp(tc_decoder *d, const uint8_t *at, tc_span data) {
    tc_timestamp time;
    if (!tc_timestamp_read(data, &time))
        return tc_decoder_fail(d, tc_errors.ValidationError, at, "Invalid MessagePack timestamp");
    uint64_t seconds = (uint64_t)time.seconds, nanoseconds = time.nanoseconds;
    if (nanoseconds >= 1000000000)
        return tc_decoder_fail(d, tc_errors.ValidationError, at,
                               "Invalid MessagePack timestamp: nanoseconds out of range");
    uint64_t micros = (nanoseconds + 500) / 1000;
    tc_instant instant = {(int64_t)(seconds + micros / 1000000), (int32_t)(micros % 1000000)};
    tc_moment moment;
    if (!tc_moment_from_unix(instant, &moment))
        return tc_decoder_fail(d, tc_errors.ValidationError, at, "Timestamp is out of range ");
    return tc_moment_new(tc_time_types.datetime, &moment);
}

PyObject *tc_ext_decode(tc_decoder *d, const uint8_t *at, int code, tc_span data) {
    if (code == TC_TIMESTAMP_CODE) return decode_timestamp(d, at, data);
    if (!d->options->format_hook) return tc_ext_new(code, data);
    tc_decoder_call_out(d);
    PyObject *number = tc_int_new(code), *view = number ? tc_decoder_view(d, data) : NULL;
    PyObject *result = view ? tc_decoder_call(d, at, d->options->format_hook, number, view) : NULL;
    Py_XDECREF(number);
    Py_XDECREF(view);
    return result;
}

static PyObject *ext_new(TC_UNUSED PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    if (kwargs && PyDict_GET_SIZE(kwargs))
        return PyErr_Format(PyExc_TypeError, "Ext takes no keyword arguments");
    if (PyTuple_GET_SIZE(args) != 2)
        return PyErr_Format(PyExc_TypeError, "Ext expected 2 arguments, got %zd",
                            PyTuple_GET_SIZE(args));
    PyObject *code = PyTuple_GET_ITEM(args, 0), *data = PyTuple_GET_ITEM(args, 1);
    int64_t number;
    if (!PyLong_Check(code) || PyBool_Check(code))
        return PyErr_Format(PyExc_TypeError, "code must be an int, got %.200s",
                            Py_TYPE(code)->tp_name);
    if (!tc_int_get(code, &number) || number < INT8_MIN || number > INT8_MAX)
        return PyErr_Format(PyExc_ValueError, "code must be an int between -128 and 127");
    if (!PyObject_CheckBuffer(data))
        return PyErr_Format(PyExc_TypeError,
                            "data must be a bytes, bytearray, or buffer-like object, got %.200s",
                            Py_TYPE(data)->tp_name);
    return make_ext((int)number, Py_NewRef(data));
}

static int ext_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((tc_ext *)self)->data);
    return 0;
}

static void ext_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    Py_DECREF(((tc_ext *)self)->data);
    PyObject_GC_Del(self);
}

static PyObject *ext_compare(PyObject *self, PyObject *other, int operation) {
    if (!Py_IS_TYPE(other, &tc_ext_type) || (operation != Py_EQ && operation != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    if (((tc_ext *)self)->code != ((tc_ext *)other)->code)
        return PyBool_FromLong(operation == Py_NE);
    return PyObject_RichCompare(((tc_ext *)self)->data, ((tc_ext *)other)->data, operation);
}

static PyObject *ext_repr(PyObject *self) {
    return PyUnicode_FromFormat("Ext(%d, %R)", ((tc_ext *)self)->code, ((tc_ext *)self)->data);
}

static PyObject *ext_reduce(PyObject *self, TC_UNUSED PyObject *unused) {
    PyObject *data = ((tc_ext *)self)->data;
    data = PyByteArray_Check(data) ? Py_NewRef(data) : PyBytes_FromObject(data);
    return Py_BuildValue("(O(iN))", &tc_ext_type, ((tc_ext *)self)->code, data);
}

static PyMethodDef ext_methods[] = {{"__reduce__", ext_reduce, METH_NOARGS, NULL},
                                    {NULL, NULL, 0, NULL}};

static PyMemberDef ext_members[] = {
    {"code", T_INT, offsetof(tc_ext, code), READONLY, "The type's number, from -128 to 127."},
    {"data", T_OBJECT_EX, offsetof(tc_ext, data), READONLY, "The content."},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject tc_ext_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.msgpack.Ext",
    .tp_doc = TC_DOC_msgpack_Ext,
    .tp_basicsize = sizeof(tc_ext),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = ext_new,
    .tp_traverse = ext_traverse,
    .tp_dealloc = ext_dealloc,
    .tp_richcompare = ext_compare,
    .tp_repr = ext_repr,
    .tp_methods = ext_methods,
    .tp_members = ext_members,
};
