/* What is given to decode, as bytes. */
#ifndef TC_ENGINE_DECODE_SOURCE_H
#define TC_ENGINE_DECODE_SOURCE_H

#include "cpy/bytes.h"
#include "cpy/str.h"
#include "engine/options.h"
#include "io/fault.h"
#include "io/input.h"

/* `done` is the UTF-8 of what comes before the first surrogate. */
TC_COLD TC_UNUSED static void tc_source_refuse_surrogate(PyObject *str, const uint8_t *done,
                                                         size_t size) {
    tc_fault fault = {NULL, 0};
    Py_XDECREF(PyUnicode_AsUTF8String(str));
    tc_fault_recast(&fault, tc_errors.DecodeSurrogateError, (Py_ssize_t)size);
    tc_fault_finish_decode(&fault, done, size);
}

/* The UTF-8 of a compact str, as bytes. */
TC_OUTLINE PyObject *tc_source_encode(PyObject *str, int errors) {
    tc_points points = tc_str_points(str);
    PyObject *bytes =
        PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(tc_utf8_encoded_size(points) + TC_WIDEST_VEC));
    if (!bytes) return NULL;
    uint8_t *start = (uint8_t *)PyBytes_AS_STRING(bytes), *p = tc_utf8_encode(start, &points);
    while (points.at < points.end) {
        if (errors == TC_ERRORS_STRICT) {
            tc_source_refuse_surrogate(str, start, (size_t)(p - start));
            Py_DECREF(bytes);
            return NULL;
        }
        if (errors != TC_ERRORS_IGNORE)
            p = tc_utf8_put(p, errors == TC_ERRORS_PASS ? tc_point_at(points.at, points.width)
                                                        : 0xfffd);
        points.at += points.width;
        p = tc_utf8_encode(p, &points);
    }
    tc_bytes_trim(&bytes, (size_t)(p - start));
    return bytes;
}

TC_OUTLINE int tc_source_open_str(tc_input *input, PyObject *source, int errors) {
    PyObject *str = tc_str_compact(source);
    if (!str) return -1;
    tc_span ready = tc_str_ready_utf8(str);
    if (PyUnicode_IS_ASCII(str) || ready.data) {
        *input = (tc_input){.data = ready.data, .size = ready.size, .owner = str};
        return 0;
    }
    PyObject *bytes = tc_source_encode(str, errors);
    int status = bytes ? tc_input_open(input, bytes) : -1;
    Py_XDECREF(bytes);
    Py_DECREF(str);
    return status;
}

TC_INLINE int tc_source_open(tc_input *input, PyObject *source, bool takes_str, int errors) {
    if (takes_str && PyUnicode_Check(source)) return tc_source_open_str(input, source, errors);
    return tc_input_open(input, source);
}

#endif
