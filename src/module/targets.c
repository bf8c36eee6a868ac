#include "module/targets.h"

#include "base/pages.h"
#include "base/stack.h"
#include "cpy/bytes.h"
#include "io/fault.h"
#include "values/buffer.h"

typedef struct {
    tc_target target;
    PyObject *buffer; /* a hook may resize it between two stores */
    size_t start;
    bool written;
} growing_target;

static int store_in_bytearray(tc_target *target, size_t offset, const uint8_t *data, size_t size) {
    growing_target *self = (growing_target *)target;
    size_t old_size = (size_t)PyByteArray_GET_SIZE(self->buffer), at = self->start + offset;
    if (at + size > old_size && tc_bytearray_resize(self->buffer, at + size) < 0) return -1;
    char *bytes = PyByteArray_AS_STRING(self->buffer);
    if (at + size > old_size && size >= (at + size) / 4) tc_pages_prefer_huge(bytes, at + size);
    if (at > old_size) memset(bytes + old_size, 0, at - old_size);
    memmove(bytes + at, data, size);
    self->written = true;
    return 0;
}

static int store_in_buffer(tc_target *target, size_t offset, const uint8_t *data, size_t size) {
    growing_target *self = (growing_target *)target;
    if (tc_buffer_store((tc_buffer *)self->buffer, self->start + offset, data, size) < 0) return -1;
    self->written = true;
    return 0;
}

static size_t size_of(PyObject *buffer) {
    return PyByteArray_Check(buffer) ? (size_t)PyByteArray_GET_SIZE(buffer)
                                     : ((tc_buffer *)buffer)->size;
}

static int cut(PyObject *buffer, size_t size) {
    if (size >= size_of(buffer)) return 0;
    return PyByteArray_Check(buffer) ? tc_bytearray_resize(buffer, size)
                                     : tc_buffer_resize((tc_buffer *)buffer, size);
}

/* A tc_encode_function for a message that is finished already. */
static PyObject *copy_message(TC_UNUSED const tc_options *options, PyObject *message,
                              tc_target *target, TC_UNUSED Py_ssize_t many) {
    size_t size = (size_t)PyBytes_GET_SIZE(message);
    if (target->store(target, 0, (const uint8_t *)PyBytes_AS_STRING(message), size) < 0)
        return NULL;
    return PyLong_FromSize_t(size);
}

TC_INLINE PyObject *write_into(tc_encode_function *encode, const tc_options *options,
                               PyObject *object, PyObject *buffer, Py_ssize_t offset) {
    TC_LOCK(buffer);
    size_t old_size = size_of(buffer);
    growing_target target = {
        {.store = PyByteArray_Check(buffer) ? store_in_bytearray : store_in_buffer},
        buffer,
        offset < 0 ? old_size : (size_t)offset,
        false};
    PyObject *length = encode(options, object, &target.target, TC_ONE_MESSAGE);
    if (length) {
        int status = cut(buffer, target.start + PyLong_AsSize_t(length));
        Py_DECREF(length);
        return status < 0 ? NULL : Py_NewRef(Py_None);
    }
    if (target.written) {
        /* Leave no part of a message behind. */
        PyObject *error = PyErr_GetRaisedException();
        if (cut(buffer, tc_min(target.start, old_size)) < 0) PyErr_Clear();
        PyErr_SetRaisedException(error);
    }
    return NULL;
}

PyObject *tc_encode_into(tc_encode_function *encode, const tc_options *options, PyObject *object,
                         PyObject *buffer, Py_ssize_t offset) {
    if (!PyByteArray_Check(buffer) && !Py_IS_TYPE(buffer, &tc_buffer_type))
        return PyErr_Format(PyExc_TypeError, "buffer must be a `bytearray` or a `tercel.Buffer`");
    if (offset < -1) return PyErr_Format(PyExc_ValueError, "offset must be >= -1");
    if (offset > PY_SSIZE_T_MAX / 4) return PyErr_NoMemory();
    if (!TC_FREE_THREADED) return write_into(encode, options, object, buffer, offset);
    /* Waiting for the buffer's lock during the walk would give up those of the containers. */
    PyObject *message = encode(options, object, NULL, TC_ONE_MESSAGE);
    if (message) Py_SETREF(message, write_into(copy_message, options, message, buffer, offset));
    return message;
}

typedef struct {
    tc_target target;
    Py_buffer view;
} fixed_target;

static int store_in_view(tc_target *target, size_t offset, const uint8_t *data, size_t size) {
    const Py_buffer *view = &((fixed_target *)target)->view;
    if (offset + size > (size_t)view->len) {
        PyErr_Format(tc_errors.EncodeError, "The message does not fit in a view of %zd bytes",
                     view->len);
        return -1;
    }
    if (size > 0) memmove((char *)view->buf + offset, data, size);
    return 0;
}

PyObject *tc_encode_into_view(tc_encode_function *encode, const tc_options *options,
                              PyObject *object, PyObject *view) {
    fixed_target target = {.target = {.store = store_in_view}};
    if (PyObject_GetBuffer(view, &target.view, PyBUF_FULL_RO) < 0) return NULL;
    PyObject *length = target.view.readonly || !PyBuffer_IsContiguous(&target.view, 'C')
                           ? PyErr_Format(PyExc_TypeError, "view must be writable and contiguous")
                           : encode(options, object, &target.target, TC_ONE_MESSAGE);
    PyBuffer_Release(&target.view);
    return length;
}

typedef struct {
    tc_target target;
    PyObject *store;
} stream_target;

/* A view of the bytes if they are all of the object being written; else NULL. It may raise. */
static PyObject *view_of_blob(PyObject *blob, const uint8_t *data, size_t size) {
    PyObject *view = blob && size >= TC_LARGE_BLOB && PyObject_CheckBuffer(blob)
                         ? PyMemoryView_FromObject(blob)
                         : NULL;
    const Py_buffer *buffer = view ? PyMemoryView_GET_BUFFER(view) : NULL;
    bool same = buffer && buffer->buf == data && (size_t)buffer->len == size;
    if (view) Py_SETREF(view, same ? PyObject_CallMethod(view, "cast", "s", "B") : NULL);
    /* Not every buffer can be viewed as plain bytes. */
    if (PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_BufferError) ||
        PyErr_ExceptionMatches(PyExc_ValueError))
        PyErr_Clear();
    return view;
}

/* Steals the piece. */
static int hand_over(stream_target *self, size_t offset, PyObject *piece) {
    PyObject *result =
        piece ? PyObject_CallFunction(self->store, "nO", (Py_ssize_t)offset, piece) : NULL;
    Py_XDECREF(piece);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

/* The receiver may keep what it is given, so memory that nothing owns is copied. */
static int store_in_stream(tc_target *target, size_t offset, const uint8_t *data, size_t size) {
    stream_target *self = (stream_target *)target;
    if (!tc_stack_has_room(0)) {
        PyErr_SetString(tc_errors.EncodeRecursionError,
                        "maximum recursion depth exceeded while writing");
        return -1;
    }
    PyObject *view = view_of_blob(target->leaf, data, size);
    if (view || PyErr_Occurred()) return hand_over(self, offset, view);
    for (size_t done = 0, piece; (piece = tc_min(size - done, TC_STAGING_SIZE)) > 0; done += piece)
        if (hand_over(self, offset + done,
                      PyBytes_FromStringAndSize((const char *)data + done, (Py_ssize_t)piece)) < 0)
            return -1;
    return 0;
}

PyObject *tc_encode_to_stream(tc_encode_function *encode, const tc_options *options,
                              PyObject *object, Py_ssize_t many, PyObject *store) {
    stream_target target = {{.store = store_in_stream, .runs_python = true}, store};
    return encode(options, object, &target.target, many);
}
