#include "engine/encode/array_view.h"

#include "text/float_format.h"

static bool parse_format(tc_array_view *view) {
    const char *format = view->buffer.format;
    size_t size = (size_t)view->buffer.itemsize;
    view->swapped = *format == (TC_BIG_ENDIAN ? '<' : '>');
    if (*format && strchr("<>=@^", *format)) format++;
    if (!format[0] || format[1] || size > 8) return false;
    view->element = (tc_element){strchr("efd", *format)     ? TC_ELEMENT_FLOAT
                                 : strchr("bhilq", *format) ? TC_ELEMENT_INT
                                 : strchr("BHILQ", *format) ? TC_ELEMENT_UNSIGNED
                                 : *format == '?'           ? TC_ELEMENT_BOOL
                                                            : TC_ELEMENT_UNKNOWN,
                                 size};
    return view->element.kind != TC_ELEMENT_UNKNOWN;
}

bool tc_array_open_numbers(tc_array_view *view, PyObject *object) {
    bool is_array = Py_TYPE(object) == tc_class_if_loaded(TC_CALLBACK(ndarray_class));
    if (!is_array && !tc_class_is_base_of(TC_CALLBACK(numpy_scalar_class), Py_TYPE(object)))
        return false;
    if (PyObject_GetBuffer(object, &view->buffer, PyBUF_RECORDS_RO) < 0) {
        /* numpy has no format for some dtypes. */
        if (PyErr_ExceptionMatches(PyExc_ValueError) || PyErr_ExceptionMatches(PyExc_TypeError) ||
            PyErr_ExceptionMatches(PyExc_BufferError))
            PyErr_Clear();
        return false;
    }
    /* A scalar that is no number, such as a datetime64, offers a row of its bytes. */
    if (view->buffer.ndim <= (is_array ? TC_MOST_DIMENSIONS : 0) && parse_format(view)) return true;
    PyBuffer_Release(&view->buffer);
    return false;
}

/* `view` is NULL if the result must be an object. */
static PyObject *replace(tc_encoder *e, tc_array_view *view, PyObject *object, bool shortens,
                         int depth) {
    tc_callback *describe =
        shortens ? TC_CALLBACK(as_printed_objects) : TC_CALLBACK(as_exact_objects);
    if ((view && tc_array_open_numbers(view, object)) || PyErr_Occurred()) return NULL;
    PyObject *plain = tc_encoder_describe(e, describe, object, depth);
    /* What is left of a subclass is not for the hook to see again. */
    if (plain && view && Py_TYPE(plain) == tc_class_if_loaded(TC_CALLBACK(ndarray_class)) &&
        (tc_array_open_numbers(view, plain) || PyErr_Occurred()))
        Py_CLEAR(plain);
    if (!plain && !e->fault.steps && PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_TypeError))
        tc_fault_adopt(&e->fault, -1);
    return plain;
}

static PyObject *ask_hook_and_replace(tc_encoder *e, tc_array_view *view, PyObject *object,
                                      bool shortens, int depth) {
    if (!e->options->hook) return replace(e, view, object, shortens, depth);
    PyObject *result = tc_encoder_call(e, e->options->hook, object, depth);
    if (result || !PyErr_ExceptionMatches(PyExc_NotImplementedError)) return result;
    PyObject *refusal = PyErr_GetRaisedException();
    result = replace(e, view, object, shortens, depth);
    if (PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_TypeError)) {
        /* As for any object that nothing takes, the error is the hook's. */
        tc_fault_dismiss(&e->fault);
        PyErr_SetRaisedException(refusal);
    } else {
        Py_DECREF(refusal);
    }
    return result;
}

PyObject *tc_array_open(tc_encoder *e, tc_array_view *view, PyObject *object, bool shortens,
                        int depth) {
    view->shortens = shortens;
    return ask_hook_and_replace(e, view, object, shortens, depth);
}

PyObject *tc_array_key(tc_encoder *e, PyObject *object, int depth) {
    return ask_hook_and_replace(e, NULL, object, true, depth);
}

void tc_array_start(tc_array_cursor *cursor, const tc_array_view *view) {
    const Py_buffer *buffer = &view->buffer;
    bool is_flat = buffer->ndim == 0 || PyBuffer_IsContiguous(buffer, 'C');
    int outer = is_flat ? 0 : buffer->ndim - 1;
    cursor->view = view;
    cursor->left = (size_t)buffer->len / view->element.size;
    cursor->left_in_row = cursor->row_length =
        is_flat ? cursor->left : (size_t)buffer->shape[outer];
    cursor->stride = is_flat ? buffer->itemsize : buffer->strides[outer];
    cursor->offset = cursor->row_offset = 0;
    cursor->outer_dimensions = outer;
    for (int i = 0; i < outer; i++) cursor->outer_index[i] = 0;
}

static void next_row(tc_array_cursor *cursor) {
    const Py_buffer *buffer = &cursor->view->buffer;
    for (int i = cursor->outer_dimensions; i-- > 0;) {
        cursor->row_offset += buffer->strides[i];
        if (++cursor->outer_index[i] < buffer->shape[i]) break;
        cursor->row_offset -= buffer->strides[i] * buffer->shape[i];
        cursor->outer_index[i] = 0;
    }
    cursor->offset = cursor->row_offset;
    cursor->left_in_row = cursor->row_length;
}

TC_INLINE uint64_t load_element(const uint8_t *p, size_t size) {
    if (TC_BIG_ENDIAN || size == 1) return tc_load_be(p, size);
    return size == 2 ? tc_load_le16(p) : size == 4 ? tc_load_le32(p) : tc_load_le64(p);
}

TC_INLINE void load_elements(tc_array_cursor *cursor, uint64_t *bits, size_t count, size_t size) {
    const uint8_t *data = cursor->view->buffer.buf;
    ptrdiff_t stride = cursor->stride;
    while (count > 0) {
        if (cursor->left_in_row == 0) next_row(cursor);
        size_t piece = tc_min(count, cursor->left_in_row);
        const uint8_t *first = data + cursor->offset;
        if (stride == (ptrdiff_t)size)
            for (size_t i = 0; i < piece; i++) bits[i] = load_element(first + i * size, size);
        else
            for (size_t i = 0; i < piece; i++)
                bits[i] = load_element(first + (ptrdiff_t)i * stride, size);
        cursor->offset += (ptrdiff_t)piece * stride;
        cursor->left_in_row -= piece;
        bits += piece;
        count -= piece;
    }
}

static void widen_floats(tc_array_run *run, size_t count, size_t size, bool shortens) {
    if (size == 4) {
        for (size_t i = 0; i < count; i++)
            run->reals[i] = tc_float_from_bits((uint32_t)run->bits[i]);
        if (shortens) tc_shorten_floats(run->reals, count, 24, -149);
    } else {
        for (size_t i = 0; i < count; i++) run->reals[i] = tc_double_from_half(run->bits[i]);
        if (shortens) tc_shorten_floats(run->reals, count, 11, -24);
    }
}

size_t tc_array_gather(tc_array_cursor *cursor, tc_array_run *run) {
    const tc_array_view *view = cursor->view;
    size_t count = tc_min(cursor->left, TC_ARRAY_RUN), size = view->element.size;
    size_t spare = 64 - 8 * size;
    uint64_t *bits = run->bits;
    cursor->left -= count;
    switch (size) {
    case 1: load_elements(cursor, bits, count, 1); break;
    case 2: load_elements(cursor, bits, count, 2); break;
    case 4: load_elements(cursor, bits, count, 4); break;
    default: load_elements(cursor, bits, count, 8);
    }
    if (view->swapped)
        for (size_t i = 0; i < count; i++) bits[i] = __builtin_bswap64(bits[i]) >> spare;
    if (size == 8) return count;
    if (view->element.kind == TC_ELEMENT_FLOAT) widen_floats(run, count, size, view->shortens);
    if (view->element.kind == TC_ELEMENT_INT) {
        uint64_t sign = TC_SIGN_BIT >> spare;
        for (size_t i = 0; i < count; i++) bits[i] = (bits[i] ^ sign) - sign;
    }
    return count;
}
