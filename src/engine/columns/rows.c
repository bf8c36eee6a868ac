/* Makes a view of arrays from a tercel._tables.outflow.View, whose fields are read by position. */
#include "engine/columns/rows.h"

#include "engine/columns/description.h"

static const char *const holdings[] = {
    "null",   "bool",           "int",        "unsigned", "float", "str",       "bytes", "digits",
    "count",  "naive_datetime", "datetime",   "date",     "time",  "timedelta", "list",  "map",
    "fields", "positions",      "dictionary", NULL};
static const char *const spannings[] = {"offsets", "views", "fixed", NULL};

/* Points at a buffer, which must have `size` bytes. One that is None may stand for none. */
static bool point_at(const tc_array *array, size_t index, size_t size, const uint8_t **pointer) {
    *pointer = index < array->buffer_count ? array->buffers[index].buf : NULL;
    return size == 0 || (*pointer && (size_t)array->buffers[index].len >= size);
}

static bool has_enough(tc_array *array) {
    size_t rows = array->length ? array->offset + array->length : 0, bits = (rows + 7) / 8, size;
    bool is_list = array->holds == TC_HOLDS_LIST || array->holds == TC_HOLDS_MAP;
    bool varies = is_list || (array->holds >= TC_HOLDS_STR && array->holds <= TC_HOLDS_DIGITS);
    if (__builtin_mul_overflow(rows + (rows && varies && array->spans == TC_SPANS_OFFSETS),
                               array->width, &size) ||
        (!point_at(array, 0, bits, &array->valid) && array->valid))
        return false;
    if (array->holds == TC_HOLDS_BOOL) size = bits;
    if (is_list && array->spans == TC_SPANS_FIXED) size = 0;
    bool has_extra = (is_list && array->spans == TC_SPANS_VIEWS) ||
                     (array->holds == TC_HOLDS_DATETIME && array->buffer_count > 2);
    if (!point_at(array, 1, size, &array->values) ||
        (has_extra && !point_at(array, 2, size, &array->extra)))
        return false;
    if (array->holds == TC_HOLDS_MAP)
        return array->child_count == 2 && array->children[0].length == array->children[1].length;
    if (is_list || array->holds == TC_HOLDS_DICTIONARY) return array->child_count == 1;
    for (size_t i = 0; i < array->child_count; i++)
        if (array->children[i].length < array->length) return false;
    return true;
}

static int load_buffers(tc_array *array, PyObject *buffers) {
    size_t count = (size_t)PyTuple_GET_SIZE(buffers);
    if (!(array->buffers = tc_zeroed(count, sizeof(Py_buffer)))) return -1;
    for (; array->buffer_count < count; array->buffer_count++) {
        PyObject *buffer = PyTuple_GET_ITEM(buffers, array->buffer_count);
        if (buffer != Py_None &&
            PyObject_GetBuffer(buffer, &array->buffers[array->buffer_count], PyBUF_SIMPLE) < 0)
            return -1;
    }
    return 0;
}

static int load_children(tc_array *array, PyObject *children) {
    size_t count = (size_t)PyTuple_GET_SIZE(children);
    if (!(array->children = tc_zeroed(count, sizeof(tc_array)))) return -1;
    array->child_count = count;
    if (Py_EnterRecursiveCall(" while writing a table")) return -1;
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++) {
        status = tc_array_load(&array->children[i], PyTuple_GET_ITEM(children, i));
        array->has_omissions |= array->children[i].omits_null;
    }
    Py_LeaveRecursiveCall();
    return status;
}

int tc_array_load(tc_array *array, PyObject *description) {
    const char *holds, *spans;
    Py_ssize_t width, offset, length, key_size;
    long long unit, factor;
    int omits_null;
    PyObject *buffers, *children, *key;
    if (!PyTuple_Check(description)) return tc_refuse_description();
    if (!PyArg_ParseTuple(description, "snnnO!O!sLLUp", &holds, &width, &offset, &length,
                          &PyTuple_Type, &buffers, &PyTuple_Type, &children, &spans, &unit, &factor,
                          &key, &omits_null))
        return -1;
    int holds_index = tc_index_of_name(holdings, holds),
        spans_index = tc_index_of_name(spannings, spans);
    if (holds_index < 0 || spans_index < 0 || (width | offset | length) < 0 || unit < 1)
        return tc_refuse_description();
    *array = (tc_array){.holds = (tc_holds)holds_index,
                        .spans = (tc_spans)spans_index,
                        .width = (size_t)width,
                        .offset = (size_t)offset,
                        .length = (size_t)length,
                        .unit = unit,
                        .factor = factor,
                        .omits_null = omits_null};
    if (tc_key_init(&array->key, key) < 0 ||
        !(array->key_text.data = (const uint8_t *)PyUnicode_AsUTF8AndSize(key, &key_size)) ||
        load_buffers(array, buffers) < 0 || load_children(array, children) < 0)
        return -1;
    array->key_text.size = (size_t)key_size;
    return has_enough(array) ? 0 : tc_refuse_description();
}

void tc_array_release(tc_array *array) {
    for (size_t i = 0; i < array->child_count; i++) tc_array_release(&array->children[i]);
    for (size_t i = 0; i < array->buffer_count; i++) PyBuffer_Release(&array->buffers[i]);
    Py_XDECREF(array->key.str);
    PyMem_Free(array->children);
    PyMem_Free(array->buffers);
}
