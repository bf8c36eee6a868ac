/* Bytes that are added at one end and taken from the other. All zeros is an empty queue. */
#ifndef TC_COMPAT_MSGPACK_QUEUE_H
#define TC_COMPAT_MSGPACK_QUEUE_H

#include "cpy/python.h"

typedef struct {
    const uint8_t *data; /* in `storage`, or in `lender` if there is one */
    size_t size;
    PyObject *lender; /* bytes that were added to an empty queue, and so need no copy */
    uint8_t *storage;
    size_t capacity;
} tc_queue;

/* `owner` is the object that has the bytes. No Python code runs. */
int tc_queue_add(tc_queue *queue, PyObject *owner, const void *data, size_t size);
void tc_queue_clear(tc_queue *queue);

TC_INLINE int tc_queue_add_bytes(tc_queue *queue, PyObject *bytes) {
    return tc_queue_add(queue, bytes, PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes));
}

/* Never NULL. */
TC_INLINE const uint8_t *tc_queue_front(const tc_queue *queue) {
    return queue->size ? queue->data : (const uint8_t *)"";
}

/* A copy of the first `size` bytes. */
TC_INLINE PyObject *tc_queue_copy(const tc_queue *queue, size_t size) {
    return PyBytes_FromStringAndSize((const char *)tc_queue_front(queue), (Py_ssize_t)size);
}

TC_INLINE void tc_queue_drop(tc_queue *queue, size_t size) {
    if (size == 0) return;
    queue->data += size;
    queue->size -= size;
    if (queue->size == 0) Py_CLEAR(queue->lender);
}

#endif
