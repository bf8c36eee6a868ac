/* orjson.loads. tercel/compat/_orjson_errors.py words its errors. */
#include "compat/drop_ins.h"
#include "engine/decode/decoder.h"
#include "text/number_parse.h"

/* An integer beyond 64 bits becomes a float. */
static PyObject *number(tc_decoder *d, tc_span text, int kind) {
    uint64_t whole = 0;
    bool fits = kind == TC_NUMBER_BIG_INT && *text.data != '-';
    for (size_t i = 0; fits && i < text.size; i++)
        fits = !__builtin_mul_overflow(whole, 10, &whole) &&
               !__builtin_add_overflow(whole, text.data[i] - '0', &whole);
    if (fits) return PyLong_FromUnsignedLongLong(whole);
    double value;
    return tc_decoder_hard_float(d, text.data, text, &value) ? tc_float_new(value) : NULL;
}

/* A memoryview that is scattered or released is not. Only MemoryError is left raised. */
static bool is_accepted(PyObject *source) {
    if (PyBytes_CheckExact(source) || PyUnicode_CheckExact(source) ||
        PyByteArray_CheckExact(source))
        return true;
    Py_buffer view;
    if (!PyMemoryView_Check(source)) return false;
    if (PyObject_GetBuffer(source, &view, PyBUF_C_CONTIGUOUS) < 0) {
        if (!PyErr_ExceptionMatches(PyExc_MemoryError)) PyErr_Clear();
        return false;
    }
    PyBuffer_Release(&view);
    return true;
}

PyObject *tc_orjson_loads(TC_UNUSED PyObject *self, PyObject *source) {
    static const tc_options options = {.read_number = number, .max_depth = TC_MAX_DEPTH};
    bool accepted = is_accepted(source);
    if (!accepted && PyErr_Occurred()) return NULL;
    PyObject *result = accepted ? tc_compat_decode(&options, NULL, source, NULL, false) : NULL;
    if (tc_likely(result) || (accepted && !PyErr_ExceptionMatches(tc_errors.DecodeError)))
        return result;
    PyObject *fault = accepted ? PyErr_GetRaisedException() : Py_NewRef(Py_None);
    PyObject *error = TC_CALL(orjson_restate, "(OO)", source, fault);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    Py_DECREF(fault);
    return NULL;
}
