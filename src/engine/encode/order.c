/* The order in which a dict's entries are written. */
#include "engine/rules.h"

typedef struct {
    PyObject *rank, *first, *second;
} group;

bool tc_dict_has_plain_order(PyObject *dict) {
    getiterfunc iterate = Py_TYPE(dict)->tp_iter;
    return iterate == PyDict_Type.tp_iter;
}

static int compare_strs(const void *a, const void *b) {
    return PyUnicode_Compare(((const group *)a)->rank, ((const group *)b)->rank);
}

static int compare_bytes(const void *a, const void *b) {
    PyObject *left = ((const group *)a)->rank, *right = ((const group *)b)->rank;
    size_t left_size = (size_t)PyBytes_GET_SIZE(left), right_size = (size_t)PyBytes_GET_SIZE(right);
    int order =
        memcmp(PyBytes_AS_STRING(left), PyBytes_AS_STRING(right), tc_min(left_size, right_size));
    return order ? order : (left_size > right_size) - (left_size < right_size);
}

/* Without `ranks`, each group's first item is a str and is its rank. Returns the index of a group
 * whose rank equals the one before, 0 if there is none, or -1. */
static Py_ssize_t sort_groups(PyObject *list, Py_ssize_t stride, PyObject *ranks) {
    Py_ssize_t count = PyList_GET_SIZE(list) / stride, repeated = 0;
    PyObject **items = ((PyListObject *)list)->ob_item;
    group *groups = PyMem_New(group, (size_t)count);
    if (!groups) {
        PyErr_NoMemory();
        return -1;
    }
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject **at = items + i * stride;
        groups[i] = (group){ranks ? PyList_GET_ITEM(ranks, i) : at[0], at[0], at[stride - 1]};
    }
    qsort(groups, (size_t)count, sizeof *groups, ranks ? compare_bytes : compare_strs);
    for (Py_ssize_t i = 0; i < count; i++) {
        items[i * stride] = groups[i].first;
        items[i * stride + stride - 1] = groups[i].second;
        if (ranks && i > 0 && compare_bytes(&groups[i - 1], &groups[i]) == 0) repeated = i;
    }
    PyMem_Free(groups);
    return repeated;
}

int tc_encoder_sort_by_rank(tc_encoder *e, PyObject *list, Py_ssize_t stride, PyObject *ranks) {
    Py_ssize_t repeated = sort_groups(list, stride, ranks);
    if (repeated > 0)
        tc_encoder_fail(e, tc_errors.EncodeValueError,
                        "Two keys have the same encoding, which the canonical form forbids");
    return repeated ? -1 : 0;
}

PyObject *tc_pairs_sort(PyObject *pairs) {
    if (sort_groups(pairs, 2, NULL) < 0) Py_CLEAR(pairs);
    return pairs;
}

PyObject *tc_pairs_from_storage(PyObject *dict) {
    TC_LOCK(dict);
    PyObject *pairs = PyList_New(0), *key, *value;
    for (Py_ssize_t position = 0; pairs && PyDict_Next(dict, &position, &key, &value);)
        if (PyList_Append(pairs, key) < 0 || PyList_Append(pairs, value) < 0) Py_CLEAR(pairs);
    return pairs;
}

/* The list may be one that the mapping keeps. */
PyObject *tc_pairs_flatten(PyObject *items) {
    TC_LOCK(items);
    PyObject *pairs = PyList_New(0);
    for (Py_ssize_t i = 0; pairs && i < PyList_GET_SIZE(items); i++) {
        PyObject *item = PyList_GET_ITEM(items, i);
        if (!PyTuple_Check(item) || PyTuple_GET_SIZE(item) != 2) {
            PyErr_SetString(PyExc_TypeError, "items() must return pairs");
            Py_CLEAR(pairs);
        } else if (PyList_Append(pairs, PyTuple_GET_ITEM(item, 0)) < 0 ||
                   PyList_Append(pairs, PyTuple_GET_ITEM(item, 1)) < 0) {
            Py_CLEAR(pairs);
        }
    }
    return pairs;
}

PyObject *tc_pairs_from_items(PyObject *mapping) {
    PyObject *items = PyMapping_Items(mapping);
    if (items) Py_SETREF(items, tc_pairs_flatten(items));
    return items;
}

PyObject *tc_encoder_pairs(tc_encoder *e, PyObject *dict) {
    if (e->options->compat) return e->options->compat->pairs(e, dict);
    PyObject *pairs =
        tc_dict_has_plain_order(dict) ? tc_pairs_from_storage(dict) : tc_pairs_from_items(dict);
    if (!pairs || !e->options->order) return pairs;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(pairs); i += 2) {
        if (!PyUnicode_Check(PyList_GET_ITEM(pairs, i))) {
            Py_DECREF(pairs);
            return tc_encoder_fail(
                e, PyExc_TypeError,
                "Only dicts with str keys are supported when `order` is not `None`");
        }
    }
    return tc_pairs_sort(pairs);
}
