#include "cpy/internals.h"

#include "cpy/bytes.h"
#include "cpy/collector.h"
#include "cpy/containers.h"
#include "cpy/numbers.h"
#include "cpy/str.h"

bool tc_internals_checked, tc_internals_untraced;

/* Steals both. */
static bool are_twins(PyObject *ours, PyObject *theirs) {
    PyObject *sizes[2] = {NULL, NULL};
    bool same = ours && theirs && PyObject_RichCompareBool(ours, theirs, Py_EQ) == 1 &&
                (sizes[0] = PyObject_CallMethod(ours, "__sizeof__", NULL)) &&
                (sizes[1] = PyObject_CallMethod(theirs, "__sizeof__", NULL)) &&
                PyObject_RichCompareBool(sizes[0], sizes[1], Py_EQ) == 1;
    Py_XDECREF(sizes[0]);
    Py_XDECREF(sizes[1]);
    Py_XDECREF(ours);
    Py_XDECREF(theirs);
    return same;
}

static bool int_layout_holds(int64_t value) {
    PyObject *theirs = PyLong_FromLongLong(value);
    int64_t read = 0;
    bool readable = theirs && tc_int_get(theirs, &read) && read == value;
    return are_twins(tc_int_new(value), theirs) && readable;
}

static bool dict_layout_holds(void) {
    PyObject *theirs = Py_BuildValue("{sOsO}", "one", Py_True, "two", Py_False), *ours = NULL;
    if (!theirs) return false;
    const tc_dict_entry *entries = tc_dict_entries(theirs, 2);
    tc_dict_template template = {0};
    if (entries && entries[0].value == Py_True && entries[1].value == Py_False &&
        tc_dict_template_init(&template, theirs)) {
        PyObject *values[2] = {Py_NewRef(Py_True), Py_NewRef(Py_False)};
        ours = tc_dict_from_template(&template, values, 2, false);
        tc_dict_template_clear(&template);
    }
    return are_twins(ours, theirs);
}

/* The table is as full as can be, so that some keys collide. */
static bool dict_index_holds(void) {
    enum { COUNT = 21 };
    PyObject *pairs[2 * COUNT], *theirs = PyDict_New();
    for (size_t i = 0; theirs && i < COUNT; i++) {
        /* These are never freed, so they need no releasing after a failure. */
        pairs[2 * i] = PyUnicode_FromOrdinal('a' + (int)i);
        pairs[2 * i + 1] = Py_NewRef(Py_None);
        if (!pairs[2 * i] || PyDict_SetItem(theirs, pairs[2 * i], Py_None) < 0) Py_CLEAR(theirs);
    }
    /* Comparing looks up the first one's keys in the second. */
    return theirs && are_twins(theirs, tc_dict_from_pairs(pairs, COUNT));
}

int tc_internals_init(bool wanted) {
    if (tc_small_ints_init() < 0 || tc_str_init() < 0) return -1;
    if (!wanted || !TC_KNOWN_LAYOUTS) return 0;
    tc_internals_checked = tc_internals_untraced = true;
    tc_internals_checked =
        int_layout_holds(-70000) && int_layout_holds(INT64_C(1) << 40) &&
        int_layout_holds(INT64_MIN) && are_twins(tc_float_new(0.1), PyFloat_FromDouble(0.1)) &&
        are_twins(tc_str_from_ascii((const uint8_t *)"text", 4), PyUnicode_FromString("text")) &&
        are_twins(tc_bytes_new((const uint8_t *)"text", 4), PyBytes_FromString("text")) &&
        dict_layout_holds() && dict_index_holds();
    tc_internals_notice_tracer();
    return PyErr_Occurred() ? -1 : tc_collector_init();
}
