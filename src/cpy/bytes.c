#include "cpy/bytes.h"

#include "cpy/internals.h"

int tc_bytes_trim(PyObject **bytes, size_t size) {
    /* Trimming every result would keep malloc's threshold for mmap just under the next request,
     * which would then fault in all its pages again. */
    if (!tc_internals() || (size_t)PyBytes_GET_SIZE(*bytes) - size > size / 8)
        return tc_bytes_resize(bytes, size);
    Py_SET_SIZE((PyVarObject *)*bytes, (Py_ssize_t)size);
    PyBytes_AS_STRING(*bytes)[size] = 0;
    return 0;
}

PyObject *tc_bytearray_new(const void *data, size_t size) {
    PyObject *array = PyByteArray_FromStringAndSize(NULL, 0);
    if (array && PyByteArray_Resize(array, (Py_ssize_t)size) < 0) Py_CLEAR(array);
    if (array && data && size) memcpy(PyByteArray_AS_STRING(array), data, size);
    return array;
}

int tc_bytearray_resize(PyObject *bytearray, size_t size) {
    PyByteArrayObject *array = (PyByteArrayObject *)bytearray;
    if (!tc_internals() || array->ob_exports > 0 || size == 0)
        return PyByteArray_Resize(bytearray, (Py_ssize_t)size);
    size_t capacity =
        array->ob_alloc ? (size_t)(array->ob_alloc - (array->ob_start - array->ob_bytes)) : 0;
    if (size >= capacity) {
        size_t wanted = tc_min(tc_max(size + 1, 2 * capacity), PY_SSIZE_T_MAX);
        if (PyByteArray_Resize(bytearray, (Py_ssize_t)wanted) < 0) return -1;
    }
    Py_SET_SIZE((PyVarObject *)array, (Py_ssize_t)size);
    array->ob_start[size] = 0;
    return 0;
}
