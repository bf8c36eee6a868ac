#include "cpy/str.h"

PyASCIIObject tc_ascii_header;

int tc_str_init(void) {
    PyObject *sample = PyUnicode_FromString("sample");
    if (!sample) return -1;
    memcpy(&tc_ascii_header, sample, sizeof tc_ascii_header);
    Py_DECREF(sample);
    return 0;
}

PyObject *tc_str_compact(PyObject *str) {
    if (PyUnicode_CheckExact(str) && PyUnicode_IS_COMPACT(str)) return Py_NewRef(str);
    /* On 3.11 this also readies a str that was made through the legacy API. */
    Py_ssize_t length = PyUnicode_GetLength(str);
    if (length < 0) return NULL;
    return PyUnicode_FromKindAndData((int)PyUnicode_KIND(str), PyUnicode_DATA(str), length);
}
