#include "plan/array.h"

#include "cpy/callbacks.h"

static bool load_shape(tc_array_plan *array, PyObject *shape) {
    array->dimensions = -1;
    if (shape == Py_None) return true;
    if (!PyTuple_Check(shape) || PyTuple_GET_SIZE(shape) > TC_MOST_DIMENSIONS) {
        PyErr_Format(PyExc_TypeError, "An array has at most %d dimensions", TC_MOST_DIMENSIONS);
        return false;
    }
    array->dimensions = (int)PyTuple_GET_SIZE(shape);
    for (int i = 0; i < array->dimensions; i++) {
        PyObject *length = PyTuple_GET_ITEM(shape, i);
        array->shape[i] = length == Py_None ? TC_ANY_LENGTH : PyLong_AsSize_t(length);
        if (PyErr_Occurred()) return false;
    }
    return true;
}

const tc_array_plan *tc_array_plan_load(tc_plan *plan, PyObject *description) {
    tc_array_plan *array = tc_plan_allocate(plan, 1, sizeof *array);
    PyObject *layout = array ? TC_CALL(array_layout, "(O)", description) : NULL, *shape;
    int kind, size;
    bool loaded =
        layout && PyArg_ParseTuple(layout, "CiO", &kind, &size, &shape) && load_shape(array, shape);
    Py_XDECREF(layout);
    if (!loaded) return NULL;
    array->element = (tc_element){kind, (size_t)size};
    array->description = description;
    return array;
}
