#include "values/raw.h"

#include "cpy/str.h"
#include "io/input.h"
#include "tercel_docstrings.h"

PyObject *tc_raw_new(PyObject *owner, const uint8_t *data, size_t size) {
    bool fixed = PyBytes_CheckExact(owner) || PyUnicode_CheckExact(owner);
    owner = fixed ? Py_NewRef(owner) : PyMemoryView_FromObject(owner);
    if (!owner) return NULL;
    if (!fixed && size > 0) {
        /* An exporter is free to give other memory the second time. */
        const Py_buffer *view = PyMemoryView_GET_BUFFER(owner);
        size_t offset = (uintptr_t)data - (uintptr_t)view->buf;
        if (offset > (size_t)view->len || size > (size_t)view->len - offset) {
            Py_SETREF(owner, PyBytes_FromStringAndSize((const char *)data, (Py_ssize_t)size));
            if (!owner) return NULL;
            data = (const uint8_t *)PyBytes_AS_STRING(owner);
        }
    }
    tc_raw *raw = PyObject_New(tc_raw, &tc_raw_type);
    if (!raw) {
        Py_DECREF(owner);
        return NULL;
    }
    raw->owner = owner;
    raw->data = size ? data : (const uint8_t *)"";
    raw->size = size;
    return (PyObject *)raw;
}

static PyObject *raw_from_buffer(PyObject *message) {
    tc_input input;
    if (!message || tc_input_open(&input, message) < 0) return NULL;
    PyObject *raw = tc_raw_new(input.owner, input.data, input.size);
    tc_input_close(&input);
    return raw;
}

static PyObject *raw_from_temporary(PyObject *message) {
    PyObject *raw = raw_from_buffer(message);
    Py_XDECREF(message);
    return raw;
}

static PyObject *raw_new(TC_UNUSED PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    Py_ssize_t count = PyTuple_GET_SIZE(args);
    if (kwargs && PyDict_GET_SIZE(kwargs))
        return PyErr_Format(PyExc_TypeError, "Raw takes no keyword arguments");
    if (count > 1)
        return PyErr_Format(PyExc_TypeError, "Raw expected at most 1 arguments, got %zd", count);
    if (count == 0) return raw_from_temporary(PyBytes_FromStringAndSize(NULL, 0));
    PyObject *message = PyTuple_GET_ITEM(args, 0);
    if (!PyUnicode_Check(message)) return raw_from_buffer(message);
    if (PyUnicode_CheckExact(message) && PyUnicode_IS_COMPACT_ASCII(message))
        return tc_raw_new(message, tc_str_ascii(message), tc_str_length(message));
    return raw_from_temporary(PyUnicode_AsUTF8String(message));
}

static void raw_dealloc(PyObject *self) {
    Py_DECREF(((tc_raw *)self)->owner);
    PyObject_Free(self);
}

static bool owns_just_its_bytes(const tc_raw *raw) {
    return !PyMemoryView_Check(raw->owner) && (size_t)PyObject_Size(raw->owner) == raw->size;
}

static PyObject *to_bytes(const tc_raw *raw) {
    return PyBytes_FromStringAndSize((const char *)raw->data, (Py_ssize_t)raw->size);
}

static PyObject *raw_copy(PyObject *self, TC_UNUSED PyObject *unused) {
    if (owns_just_its_bytes((tc_raw *)self)) return Py_NewRef(self);
    return raw_from_temporary(to_bytes((tc_raw *)self));
}

static PyObject *raw_reduce(PyObject *self, TC_UNUSED PyObject *unused) {
    tc_raw *raw = (tc_raw *)self;
    return Py_BuildValue("(O(N))", &tc_raw_type,
                         owns_just_its_bytes(raw) ? Py_NewRef(raw->owner) : to_bytes(raw));
}

static PyObject *raw_compare(PyObject *self, PyObject *other, int operation) {
    if (!Py_IS_TYPE(other, &tc_raw_type) || (operation != Py_EQ && operation != Py_NE))
        Py_RETURN_NOTIMPLEMENTED;
    const tc_raw *a = (tc_raw *)self, *b = (tc_raw *)other;
    bool equal = a->size == b->size && memcmp(a->data, b->data, a->size) == 0;
    return PyBool_FromLong(equal == (operation == Py_EQ));
}

static Py_ssize_t raw_length(PyObject *self) { return (Py_ssize_t)((tc_raw *)self)->size; }

static int raw_get_buffer(PyObject *self, Py_buffer *view, int flags) {
    return PyBuffer_FillInfo(view, self, (void *)((tc_raw *)self)->data, raw_length(self), 1,
                             flags);
}

static PyMethodDef raw_methods[] = {
    {"copy", raw_copy, METH_NOARGS, TC_DOC_Raw_copy},
    {"__reduce__", raw_reduce, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_raw_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.Raw",
    .tp_doc = TC_DOC_Raw,
    .tp_basicsize = sizeof(tc_raw),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = raw_new,
    .tp_dealloc = raw_dealloc,
    .tp_richcompare = raw_compare,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = raw_length},
    .tp_as_buffer = &(PyBufferProcs){.bf_getbuffer = raw_get_buffer},
    .tp_methods = raw_methods,
};
