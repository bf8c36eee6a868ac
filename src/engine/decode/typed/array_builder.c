#include "engine/decode/typed/array_builder.h"

#include "cpy/callbacks.h"
#include "engine/encode/classify.h"
#include "text/float_format.h"

static const tc_node row_node = {.makes = TC_LIST}, bool_node = {.makes = TC_BOOL},
                     number_node = {.makes = TC_INT | TC_FLOAT};

static void set_element(tc_array_builder *b, tc_element element) {
    size_t spare = 64 - 8 * element.size;
    b->element = element;
    b->least = 0;
    b->most = -1;
    if (element.kind == TC_ELEMENT_INT) {
        b->most = INT64_MAX >> spare;
        b->least = -b->most - 1;
    } else if (element.kind == TC_ELEMENT_UNSIGNED) {
        b->most = (int64_t)(UINT64_MAX >> tc_max(spare, 1));
    }
}

void tc_builder_open(tc_array_builder *b, tc_decoder *d, const tc_detour *detour) {
    const tc_array_plan *plan = detour->array;
    b->d = d;
    b->detour = detour;
    b->next = b->data = b->small;
    b->limit = b->small + sizeof b->small - 8;
    b->infers = plan->element.kind == TC_ELEMENT_UNKNOWN;
    set_element(b, plan->element);
    b->dimensions = plan->dimensions;
    for (int i = 0; i < TC_MOST_DIMENSIONS; i++)
        b->shape[i] = i < plan->dimensions ? plan->shape[i] : TC_ANY_LENGTH;
}

bool tc_builder_grow(tc_array_builder *b) {
    size_t size = (size_t)(b->next - b->data), capacity = 2 * size + 8;
    bool is_small = b->data == b->small;
    uint8_t *data = PyMem_Realloc(is_small ? NULL : b->data, capacity);
    if (!data) return PyErr_NoMemory() != NULL;
    if (is_small) memcpy(data, b->small, size);
    b->data = data;
    b->next = data + size;
    b->limit = data + capacity - 8;
    return true;
}

/* Axes inside an empty row have no length of their own. */
static PyObject *shape_tuple(const size_t *shape, int dimensions) {
    PyObject *tuple = PyTuple_New(dimensions);
    for (int i = 0; tuple && i < dimensions; i++) {
        PyObject *length = PyLong_FromSize_t(shape[i] == TC_ANY_LENGTH ? 0 : shape[i]);
        if (length)
            PyTuple_SET_ITEM(tuple, i, length);
        else
            Py_CLEAR(tuple);
    }
    return tuple;
}

/* An array that owns a copy of `data`. */
static PyObject *new_array(tc_decoder *d, const size_t *shape, int dimensions, const char *dtype,
                           bool is_column_major, tc_span data) {
    tc_decoder_call_out(d);
    PyObject *lengths = shape_tuple(shape, dimensions);
    PyObject *array =
        lengths ? TC_CALL(numpy_empty, "(Oss)", lengths, dtype, is_column_major ? "F" : "C") : NULL;
    Py_XDECREF(lengths);
    if (!array) return tc_decoder_blame_value(d, NULL);
    Py_buffer buffer;
    if (PyObject_GetBuffer(array, &buffer, PyBUF_WRITABLE | PyBUF_ANY_CONTIGUOUS) < 0) {
        Py_DECREF(array);
        return NULL;
    }
    assert((size_t)buffer.len == data.size);
    if (data.size > 0) memcpy(buffer.buf, data.data, tc_min((size_t)buffer.len, data.size));
    PyBuffer_Release(&buffer);
    return array;
}

PyObject *tc_builder_close(tc_array_builder *b, bool is_whole) {
    char dtype[] = {b->element.kind ? (char)b->element.kind : 'f', (char)('0' + b->element.size),
                    0};
    tc_span data = {b->data, (size_t)(b->next - b->data)};
    PyObject *array =
        is_whole ? new_array(b->d, b->shape, b->dimensions, dtype, false, data) : NULL;
    if (b->data != b->small) PyMem_Free(b->data);
    return tc_typed_apply(b->d, b->detour, array);
}

static const tc_node *element_node(const tc_array_builder *b) {
    if (!b->infers || b->element.kind == TC_ELEMENT_UNKNOWN) return b->detour->members[0];
    return b->element.kind == TC_ELEMENT_BOOL ? &bool_node : &number_node;
}

bool tc_builder_begin_row(tc_array_builder *b, int axis) {
    if (axis == b->dimensions) return tc_typed_mismatch(b->d, element_node(b), "array") != NULL;
    return axis < TC_MOST_DIMENSIONS ||
           tc_typed_fail(b->d, "Expected an array of at most %d dimensions", TC_MOST_DIMENSIONS);
}

bool tc_builder_end_row(tc_array_builder *b, int axis, size_t length) {
    if (b->dimensions < 0) b->dimensions = axis + 1;
    if (b->shape[axis] == TC_ANY_LENGTH) b->shape[axis] = length;
    return b->shape[axis] == length ||
           tc_typed_fail(b->d, "Expected `array` of length %zu, got %zu", b->shape[axis], length);
}

const tc_node *tc_builder_scalar_node(tc_array_builder *b, int axis, bool is_number) {
    if (b->dimensions < 0 && (axis > 0 || is_number)) b->dimensions = axis;
    return axis == b->dimensions ? element_node(b) : &row_node;
}

static bool refuse_range(tc_array_builder *b) {
    int kind = b->element.kind;
    return tc_typed_fail(b->d, "Number out of range for `%s%zu`",
                         kind == TC_ELEMENT_FLOAT ? "float"
                         : kind == TC_ELEMENT_INT ? "int"
                                                  : "uint",
                         8 * b->element.size) != NULL;
}

/* The bits of the nearest float32 or float16, or of infinity. */
static uint64_t narrow(double value, size_t size) {
    uint8_t half[2];
    if (size == 4) return tc_float_bits((float)value);
    if (fabs(value) >= 65520) return value < 0 ? 0xfc00 : 0x7c00;
    PyFloat_Pack2(value, (char *)half, true);
    return tc_load_le16(half);
}

/* Text that rounds to a double half-way between two narrow floats need not be half-way itself. */
static bool break_tie(tc_array_builder *b, double *value, tc_span digits) {
    uint64_t bits = tc_double_bits(*value);
    size_t size = b->element.size;
    if (*value == 0 || !tc_is_finite(*value) ||
        narrow(tc_double_from_bits(bits - 1), size) == narrow(tc_double_from_bits(bits + 1), size))
        return true;
    tc_decoder_call_out(b->d);
    PyObject *moved = TC_CALL(toward_text, "(ds#)", *value, digits.data, (Py_ssize_t)digits.size);
    if (!moved) return false;
    *value = PyFloat_AsDouble(moved);
    Py_DECREF(moved);
    return true;
}

bool tc_builder_add_float(tc_array_builder *b, double value, tc_span digits) {
    size_t size = b->element.size;
    if (size == 8) return tc_builder_store(b, tc_double_bits(value), 8);
    bool may_tie = digits.size > 0 && (tc_double_bits(value) & 0xfffffff) == 0;
    if (tc_unlikely(may_tie) && !break_tie(b, &value, digits)) return false;
    uint64_t bits = narrow(value, size);
    bool is_infinite = size == 4 ? (bits & 0x7fffffff) == 0x7f800000 : (bits & 0x7fff) == 0x7c00;
    if (tc_unlikely(is_infinite) && tc_is_finite(value)) return refuse_range(b);
    return tc_builder_store(b, bits, size);
}

/* Where the values decide, ints are int64 until one needs uint64, and a float makes all float64. */
static void infer_floats(tc_array_builder *b) {
    for (uint8_t *p = b->data; b->element.kind != TC_ELEMENT_FLOAT && p < b->next; p += 8) {
        int64_t whole;
        memcpy(&whole, p, 8);
        double real = b->element.kind == TC_ELEMENT_INT ? (double)whole : (double)(uint64_t)whole;
        memcpy(p, &real, 8);
    }
    set_element(b, (tc_element){TC_ELEMENT_FLOAT, 8});
}

static void infer_unsigned(tc_array_builder *b) {
    for (const uint8_t *p = b->data; p < b->next; p += 8)
        if (p[TC_BIG_ENDIAN ? 0 : 7] & 0x80) return;
    set_element(b, (tc_element){TC_ELEMENT_UNSIGNED, 8});
}

static bool add_int(tc_array_builder *b, PyObject *integer) {
    int64_t value;
    uint64_t large;
    if (b->element.kind == TC_ELEMENT_UNKNOWN) set_element(b, (tc_element){TC_ELEMENT_INT, 8});
    if (b->element.kind == TC_ELEMENT_FLOAT) {
        double real = PyLong_AsDouble(integer);
        if (!PyErr_Occurred()) return tc_builder_add_float(b, real, (tc_span){NULL, 0});
        PyErr_Clear();
    } else if (tc_int_get(integer, &value)) {
        if (value >= b->least && value <= b->most)
            return tc_builder_store(b, (uint64_t)value, b->element.size);
    } else if (b->element.size == 8 && tc_int_get_unsigned(integer, &large)) {
        if (b->infers && b->element.kind == TC_ELEMENT_INT) infer_unsigned(b);
        if (b->element.kind == TC_ELEMENT_UNSIGNED) return tc_builder_store(b, large, 8);
    }
    return refuse_range(b);
}

int tc_builder_add_null(tc_array_builder *b, int axis) {
    if (b->d->options->strict || b->infers || b->element.kind != TC_ELEMENT_FLOAT ||
        tc_builder_scalar_node(b, axis, false) == &row_node)
        return 0;
    return tc_builder_add_float(b, (double)NAN, (tc_span){NULL, 0}) ? 1 : -1;
}

bool tc_builder_add_scalar(tc_array_builder *b, PyObject *scalar) {
    if (!scalar) return false;
    bool added;
    if (PyBool_Check(scalar)) {
        set_element(b, (tc_element){TC_ELEMENT_BOOL, 1});
        added = tc_builder_store(b, scalar == Py_True, 1);
    } else if (PyLong_Check(scalar)) {
        added = add_int(b, scalar);
    } else {
        if (b->infers) infer_floats(b);
        added = tc_builder_add_float(b, PyFloat_AS_DOUBLE(scalar), (tc_span){NULL, 0});
    }
    Py_DECREF(scalar);
    return added;
}

/* A list or a tuple, which Python code may change meanwhile. */
static bool add_sequence(tc_array_builder *b, PyObject *row, int axis, int depth) {
    TC_LOCK_SEQUENCE(row);
    if (!tc_builder_begin_row(b, axis) || !tc_decoder_may_nest(b->d, NULL, depth)) return false;
    Py_ssize_t i = 0;
    for (Py_ssize_t length = Py_SIZE(row); i < length && i < Py_SIZE(row); i++) {
        PyObject *item = Py_NewRef(PySequence_Fast_GET_ITEM(row, i));
        bool added =
            tc_builder_add_object(b, item, axis + 1, depth + 1) && tc_decoder_tick(b->d, 1);
        Py_DECREF(item);
        if (!added) {
            tc_fault_index(&b->d->fault, (size_t)i);
            return false;
        }
    }
    return tc_builder_end_row(b, axis, (size_t)i);
}

static bool add_plain_object(tc_array_builder *b, PyObject *object, int axis, int depth) {
    if (PyList_Check(object) || PyTuple_Check(object)) return add_sequence(b, object, axis, depth);
    int as_nan = object == Py_None ? tc_builder_add_null(b, axis) : 0;
    if (as_nan) return as_nan > 0;
    bool is_other;
    const tc_node *node =
        tc_builder_scalar_node(b, axis, PyLong_Check(object) || PyFloat_Check(object));
    PyObject *scalar = tc_typed_object(b->d, node, object, &is_other);
    return tc_builder_add_scalar(b, is_other ? tc_typed_refuse_object(b->d, node, object) : scalar);
}

bool tc_builder_add_object(tc_array_builder *b, PyObject *object, int axis, int depth) {
    if (axis == b->dimensions && PyFloat_CheckExact(object) && b->element.kind == TC_ELEMENT_FLOAT)
        return tc_builder_add_float(b, PyFloat_AS_DOUBLE(object), (tc_span){NULL, 0});
    if (axis == b->dimensions && PyLong_CheckExact(object) && b->most > 0)
        return add_int(b, object);
    if (PyList_CheckExact(object) || !tc_is_numpy(Py_TYPE(object)))
        return add_plain_object(b, object, axis, depth);
    tc_decoder_call_out(b->d);
    PyObject *plain = TC_CALL(numpy_unpack, "(O)", object);
    bool added = plain && add_plain_object(b, plain, axis, depth);
    Py_XDECREF(plain);
    return added;
}

PyObject *tc_array_from_object(tc_decoder *d, const tc_detour *detour, PyObject *object,
                               int depth) {
    tc_decoder_call_out(d);
    if (tc_class_is_base_of(TC_CALLBACK(ndarray_class), Py_TYPE(object))) {
        PyObject *fitted = TC_CALL(array_fit, "(OO)", detour->array->description, object);
        if (fitted != Py_None) return fitted;
        Py_DECREF(fitted);
    }
    tc_array_builder b;
    tc_builder_open(&b, d, detour);
    return tc_builder_close(&b, tc_builder_add_object(&b, object, 0, depth));
}

PyObject *tc_array_from_packed(tc_decoder *d, const tc_detour *detour,
                               const tc_packed_array *packed, int depth) {
    char dtype[] = {packed->is_big_endian ? '>' : '<', (char)packed->element.kind,
                    (char)('0' + packed->element.size), 0};
    PyObject *array = new_array(d, packed->shape, packed->dimensions, dtype,
                                packed->is_column_major, packed->data);
    if (array && (packed->is_column_major || packed->is_big_endian != TC_BIG_ENDIAN))
        Py_SETREF(array, TC_CALL(in_native_order, "(O)", array));
    if (array) Py_SETREF(array, tc_array_from_object(d, detour, array, depth));
    return array;
}
