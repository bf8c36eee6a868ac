#include "values/buffer.h"

#include "base/pages.h"
#include "tercel_docstrings.h"

static int check_resizable(const tc_buffer *buffer) {
    if (buffer->exports == 0) return 0;
    PyErr_SetString(PyExc_BufferError, "Existing exports of data: object cannot be re-sized");
    return -1;
}

static void release(tc_buffer *buffer) {
    if (buffer->capacity >= TC_PAGES_FROM)
        tc_pages_unmap(buffer->data, buffer->capacity);
    else
        PyMem_Free(buffer->data);
}

static int reserve(tc_buffer *buffer, size_t size) {
    if (size <= buffer->capacity) return 0;
    size_t capacity = tc_max(size, 2 * buffer->capacity);
    uint8_t *data = NULL;
    if (buffer->capacity >= TC_PAGES_FROM) {
        data = tc_pages_remap(buffer->data, buffer->capacity, capacity, buffer->touched);
    } else if (size <= PY_SSIZE_T_MAX) {
        data = capacity >= TC_PAGES_FROM ? tc_pages_map(capacity) : PyMem_Calloc(capacity, 1);
        if (data && buffer->data) {
            memcpy(data, buffer->data, buffer->touched);
            release(buffer);
        }
    }
    if (!data) {
        PyErr_NoMemory();
        return -1;
    }
    buffer->data = data;
    buffer->capacity = capacity;
    return 0;
}

/* Makes the buffer `size` long, of which what is new up to `zeros_until` is zeroed. */
static int extend(tc_buffer *buffer, size_t size, size_t zeros_until) {
    if (check_resizable(buffer) < 0 || reserve(buffer, size) < 0) return -1;
    size_t stale_end = tc_min(buffer->touched, zeros_until);
    if (stale_end > buffer->size) {
        if (buffer->capacity >= TC_PAGES_FROM)
            tc_pages_zero(buffer->data + buffer->size, stale_end - buffer->size);
        else
            memset(buffer->data + buffer->size, 0, stale_end - buffer->size);
    }
    buffer->size = size;
    return 0;
}

int tc_buffer_resize(tc_buffer *buffer, size_t size) {
    if (size > buffer->size) return extend(buffer, size, size);
    if (size < buffer->size && check_resizable(buffer) < 0) return -1;
    buffer->size = size;
    return 0;
}

int tc_buffer_store(tc_buffer *buffer, size_t offset, const uint8_t *data, size_t size) {
    size_t end = offset + size;
    if (end > buffer->size && extend(buffer, end, offset) < 0) return -1;
    if (size == 0) return 0;
    if (end > buffer->touched) {
        /* Advice for only a part would split the mapping, which then cannot be remapped. */
        if (size >= buffer->capacity / 4) tc_pages_prefer_huge(buffer->data, buffer->capacity);
        buffer->touched = end;
    }
    memmove(buffer->data + offset, data, size);
    return 0;
}

static int resize_to(PyObject *self, PyObject *argument) {
    Py_ssize_t size = PyNumber_AsSsize_t(argument, PyExc_OverflowError);
    TC_LOCK(self);
    if (size >= 0) return tc_buffer_resize((tc_buffer *)self, (size_t)size);
    if (!PyErr_Occurred()) PyErr_Format(PyExc_ValueError, "size must be >= 0, got %zd", size);
    return -1;
}

static PyObject *buffer_call(PyObject *type, PyObject *const *args, size_t flags, PyObject *names) {
    Py_ssize_t named = names ? PyTuple_GET_SIZE(names) : 0,
               count = PyVectorcall_NARGS(flags) + named;
    if (count > 1 ||
        (named && PyUnicode_CompareWithASCIIString(PyTuple_GET_ITEM(names, 0), "size")))
        return PyErr_Format(PyExc_TypeError, "Buffer takes one optional argument, `size`");
    PyObject *self = PyType_GenericAlloc((PyTypeObject *)type, 0);
    if (self && count && resize_to(self, args[0]) < 0) Py_CLEAR(self);
    return self;
}

static PyObject *buffer_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    return PyVectorcall_Call((PyObject *)type, args, kwargs);
}

static void buffer_dealloc(PyObject *self) {
    release((tc_buffer *)self);
    PyObject_Free(self);
}

static PyObject *buffer_resize(PyObject *self, PyObject *size) {
    return resize_to(self, size) < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *buffer_clear(PyObject *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    return tc_buffer_resize((tc_buffer *)self, 0) < 0 ? NULL : Py_NewRef(Py_None);
}

static Py_ssize_t buffer_length(PyObject *self) {
    return (Py_ssize_t)tc_load_hint(&((tc_buffer *)self)->size);
}

static PyObject *buffer_repr(PyObject *self) {
    return PyUnicode_FromFormat("<tercel.Buffer of %zd bytes>", buffer_length(self));
}

static int buffer_export(PyObject *self, Py_buffer *view, int flags) {
    static uint8_t nothing[1];
    TC_LOCK(self);
    tc_buffer *buffer = (tc_buffer *)self;
    if (PyBuffer_FillInfo(view, self, buffer->data ? buffer->data : nothing, buffer_length(self), 0,
                          flags) < 0)
        return -1;
    buffer->touched = tc_max(buffer->touched, buffer->size);
    buffer->exports++;
    return 0;
}

static void buffer_release(PyObject *self, TC_UNUSED Py_buffer *view) {
    TC_LOCK(self);
    ((tc_buffer *)self)->exports--;
}

static PyMethodDef buffer_methods[] = {
    {"resize", buffer_resize, METH_O, TC_DOC_Buffer_resize},
    {"clear", buffer_clear, METH_NOARGS, TC_DOC_Buffer_clear},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_buffer_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.Buffer",
    .tp_doc = TC_DOC_Buffer,
    .tp_basicsize = sizeof(tc_buffer),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = buffer_new,
    .tp_vectorcall = buffer_call,
    .tp_dealloc = buffer_dealloc,
    .tp_repr = buffer_repr,
    .tp_as_sequence = &(PySequenceMethods){.sq_length = buffer_length},
    .tp_as_buffer =
        &(PyBufferProcs){.bf_getbuffer = buffer_export, .bf_releasebuffer = buffer_release},
    .tp_methods = buffer_methods,
};
