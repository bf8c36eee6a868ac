#include "engine/decode/path.h"

#include "cpy/callbacks.h"

bool tc_path_step_at(const tc_decoder *d, int level, tc_path_step *step) {
    PyObject *name = PyTuple_GET_ITEM(d->options->path, level), *index = name;
    if (PyTuple_Check(name) && !PyArg_UnpackTuple(name, "step", 2, 2, &name, &index)) return false;
    *step = (tc_path_step){.index = PyLong_Check(index) ? PyLong_AsSize_t(index) : SIZE_MAX};
    if (!PyUnicode_Check(name)) return !PyErr_Occurred();
    Py_ssize_t size;
    step->name = name;
    step->text.data = (const uint8_t *)PyUnicode_AsUTF8AndSize(name, &size);
    step->text.size = (size_t)size;
    return step->text.data != NULL;
}

void *tc_path_refuse(tc_decoder *d, const uint8_t *at, int level, PyObject *found) {
    if (!found) return NULL;
    tc_decoder_call_out(d);
    bool is_absent = !PyUnicode_Check(found);
    PyObject *message =
        TC_CALL(describe_missing_step, "(ON)", PyTuple_GET_ITEM(d->options->path, level), found);
    if (!message) return NULL;
    tc_decoder_fail(d, tc_errors.ValidationError, at, "%S", message);
    Py_DECREF(message);
    if (is_absent) tc_fault_explain(&d->fault, "missing", NULL);
    return NULL;
}

bool tc_path_recover(tc_decoder *d, const tc_path_step *step, bool is_key, int depth) {
    if (!PyErr_Occurred())
        return is_key ? tc_typed_recover(d, TC_STEP_FIELD, step->name, depth)
                      : tc_typed_recover_item(d, step->index, depth);
    if (is_key)
        tc_fault_step(&d->fault, TC_STEP_FIELD, step->name);
    else
        tc_fault_index(&d->fault, step->index);
    return false;
}

/* What is there in place of a step, for tc_path_refuse. */
static PyObject *found_in(PyObject *object, const tc_path_step *step) {
    if (PyList_Check(object))
        return step->index == SIZE_MAX ? PyUnicode_FromString("array")
                                       : PyLong_FromSsize_t(PyList_GET_SIZE(object));
    if (PyDict_Check(object))
        return step->name ? PyDict_Keys(object) : PyUnicode_FromString("object");
    return object == Py_None ? PyUnicode_FromString("null") : PyType_GetName(Py_TYPE(object));
}

static PyObject *follow(tc_decoder *d, const tc_node *root, PyObject *object, const uint8_t *at,
                        int level) {
    if (level == PyTuple_GET_SIZE(d->options->path))
        return root ? tc_typed_convert(d, root, object, level) : Py_NewRef(object);
    tc_path_step step;
    if (!tc_path_step_at(d, level, &step)) return NULL;
    bool is_key = PyDict_Check(object) && step.name;
    PyObject *inner = NULL;
    if (is_key)
        inner = Py_XNewRef(PyDict_GetItemWithError(object, step.name));
    else if (PyList_Check(object) && step.index < (size_t)PyList_GET_SIZE(object))
        inner = PyList_GetItemRef(object, (Py_ssize_t)step.index);
    if (!inner)
        return PyErr_Occurred() ? NULL : tc_path_refuse(d, at, level, found_in(object, &step));
    Py_SETREF(inner,
              tc_decoder_may_nest(d, at, level) ? follow(d, root, inner, at, level + 1) : NULL);
    if (!inner) tc_path_recover(d, &step, is_key, level + 1);
    return inner;
}

PyObject *tc_path_follow_object(tc_decoder *d, const tc_node *root, PyObject *object,
                                const uint8_t *at, int level) {
    if (!object) return NULL;
    tc_decoder_call_out(d);
    Py_SETREF(object, follow(d, root, object, at, level));
    if (!object && root) tc_typed_place(d, at);
    return object;
}
