#include "compat/msgpack/queue.h"

/* Moves the content to the start of a storage that has room for `size` in all. Half as much again
 * is left free, so that the bytes moved stay in proportion to those added. */
static int gather(tc_queue *queue, size_t size) {
    size_t wanted = size + size / 2, capacity = queue->capacity;
    uint8_t *storage = queue->storage;
    if (wanted > capacity) storage = PyMem_Malloc(capacity = tc_max(wanted, 256));
    if (!storage) {
        PyErr_NoMemory();
        return -1;
    }
    memmove(storage, tc_queue_front(queue), queue->size);
    if (storage != queue->storage) PyMem_Free(queue->storage);
    Py_CLEAR(queue->lender);
    queue->data = queue->storage = storage;
    queue->capacity = capacity;
    return 0;
}

int tc_queue_add(tc_queue *queue, PyObject *owner, const void *data, size_t size) {
    if (size == 0) return 0;
    if (queue->size == 0 && PyBytes_CheckExact(owner)) {
        queue->lender = Py_NewRef(owner);
        queue->data = data;
        queue->size = size;
        return 0;
    }
    bool fits = queue->size > 0 && !queue->lender &&
                size <= queue->capacity - (size_t)(queue->data - queue->storage) - queue->size;
    if (!fits && gather(queue, queue->size + size) < 0) return -1;
    memcpy(queue->storage + (queue->data - queue->storage) + queue->size, data, size);
    queue->size += size;
    return 0;
}

void tc_queue_clear(tc_queue *queue) {
    Py_XDECREF(queue->lender);
    PyMem_Free(queue->storage);
    *queue = (tc_queue){0};
}
