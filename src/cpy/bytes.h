/* Making and resizing bytes and bytearrays. */
#ifndef TC_CPY_BYTES_H
#define TC_CPY_BYTES_H

#include "cpy/internals.h"
#include "simd/vec.h"

/* PyBytes_FromStringAndSize, without its calls. */
TC_INLINE PyObject *tc_bytes_new(const uint8_t *data, size_t size) {
    tc_internals_notice_tracer();
    if (tc_unlikely(size < 2) || !tc_internals_make())
        return PyBytes_FromStringAndSize((const char *)data, (Py_ssize_t)size);
    const size_t header = offsetof(PyBytesObject, ob_sval);
    uint8_t *bytes = tc_object_new(&PyBytes_Type, header + size + 1);
    if (tc_unlikely(!bytes)) return NULL;
    ((PyVarObject *)bytes)->ob_size = (Py_ssize_t)size;
    /* The hash, whose field is deprecated by name. */
    memset(bytes + sizeof(PyVarObject), 0xff, header - sizeof(PyVarObject));
    bytes[header + size] = 0;
    if (size <= TC_VEC_SIZE)
        tc_copy_short(bytes + header, data, size);
    else
        memcpy(bytes + header, data, size);
    return (PyObject *)bytes;
}

/* For a bytes object that nobody else has seen. On failure it is freed and *bytes is NULL. */
TC_INLINE int tc_bytes_resize(PyObject **bytes, size_t size) {
    return _PyBytes_Resize(bytes, (Py_ssize_t)size);
}

/* Shortens such an object, giving back the rest if that is more than an eighth of it. */
int tc_bytes_trim(PyObject **bytes, size_t size);

/* PyByteArray_FromStringAndSize, which reads a field that it has not set if memory runs out.
 * `data` may be NULL. */
PyObject *tc_bytearray_new(const void *data, size_t size);

/* Capacity grows geometrically and is kept. New bytes are not initialised. */
int tc_bytearray_resize(PyObject *bytearray, size_t size);

#endif
