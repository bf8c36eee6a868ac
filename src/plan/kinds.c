#include "plan/kinds.h"

#include "cpy/callbacks.h"
#include "cpy/stdlib.h"

#define ROW(constant, ...) {__VA_ARGS__},
const tc_kind_row tc_kind_rows[TC_ROW_COUNT] = {TC_EACH_KIND(ROW)};

tc_kinds tc_kind_named(PyObject *name) {
    for (int i = 0; i < TC_ROW_COUNT; i++)
        if (tc_kind_rows[i].name &&
            PyUnicode_CompareWithASCIIString(name, tc_kind_rows[i].name) == 0)
            return (tc_kinds)1 << i;
    return 0;
}

uint16_t tc_forms_of(tc_kinds kinds) {
    uint16_t forms = 0;
    for (; kinds; kinds &= kinds - 1) forms |= tc_row_of(kinds)->forms;
    return forms;
}

PyTypeObject *tc_class_of_kind(tc_kinds kind) {
    switch (tc_trailing_zeros(kind)) {
    case TC_ROW_NONE: return Py_TYPE(Py_None);
    case TC_ROW_BOOL: return &PyBool_Type;
    case TC_ROW_INT: return &PyLong_Type;
    case TC_ROW_FLOAT: return &PyFloat_Type;
    case TC_ROW_STR: return &PyUnicode_Type;
    case TC_ROW_BYTES: return &PyBytes_Type;
    case TC_ROW_BYTEARRAY: return &PyByteArray_Type;
    case TC_ROW_MEMORYVIEW: return &PyMemoryView_Type;
    case TC_ROW_DATETIME: return tc_time_types.datetime;
    case TC_ROW_DATE: return tc_time_types.date;
    case TC_ROW_TIME: return tc_time_types.time;
    case TC_ROW_TIMEDELTA: return tc_time_types.timedelta;
    case TC_ROW_UUID: return tc_class_if_loaded(TC_CALLBACK(uuid_class));
    case TC_ROW_DECIMAL: return tc_class_if_loaded(TC_CALLBACK(decimal_class));
    case TC_ROW_DICT: return &PyDict_Type;
#if PY_VERSION_HEX >= 0x030f0000
    case TC_ROW_FROZENDICT: return &PyFrozenDict_Type;
#endif
    case TC_ROW_LIST: return &PyList_Type;
    case TC_ROW_SET: return &PySet_Type;
    case TC_ROW_FROZENSET: return &PyFrozenSet_Type;
    case TC_ROW_TUPLE: return &PyTuple_Type;
    default: return NULL;
    }
}

tc_kinds tc_kind_of_class(PyTypeObject *type) {
    if (type == &PyUnicode_Type) return TC_STR;
    if (type == &PyList_Type) return TC_LIST;
    if (type == &PyDict_Type) return TC_DICT;
    if (type == Py_TYPE(Py_None)) return TC_NONE;
    if (type == tc_time_types.datetime) return TC_DATETIME;
    if (type == tc_time_types.date) return TC_DATE;
    if ((PyObject *)type == TC_CALLBACK(uuid_class)->object) return TC_UUID;
    if ((PyObject *)type == TC_CALLBACK(decimal_class)->object) return TC_DECIMAL;
    /* The table has bool before int, and datetime before date, of which they are subclasses. */
    for (int i = 0; i < TC_ROW_COUNT; i++) {
        PyTypeObject *base = tc_class_of_kind((tc_kinds)1 << i);
        if (base &&
            (type == base || (type->tp_base != &PyBaseObject_Type && PyType_IsSubtype(type, base))))
            return (tc_kinds)1 << i;
    }
    return 0;
}

PyObject *tc_kinds_list(TC_UNUSED PyObject *module, TC_UNUSED PyObject *unused) {
    PyObject *rows = PyDict_New();
    for (int i = 0; rows && i < TC_ROW_COUNT; i++) {
        if (!tc_kind_rows[i].name) continue;
        PyObject *cls = (PyObject *)tc_class_of_kind((tc_kinds)1 << i);
        PyObject *row = Py_BuildValue("(zO)", tc_kind_rows[i].label, cls ? cls : Py_None);
        if (!row || PyDict_SetItemString(rows, tc_kind_rows[i].name, row) < 0) Py_CLEAR(rows);
        Py_XDECREF(row);
    }
    return rows;
}
