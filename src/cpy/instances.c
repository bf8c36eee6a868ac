#include "cpy/instances.h"

#include "cpy/names.h"

bool tc_instances_checked;

uint32_t tc_class_version_assign(PyTypeObject *type) {
#if PY_VERSION_HEX < 0x030c0000
    /* Any lookup assigns one. */
    tc_type_lookup(type, TC_NAME(__dict__));
    bool has_one = PyType_HasFeature(type, Py_TPFLAGS_VALID_VERSION_TAG);
#else
    bool has_one = PyUnstable_Type_AssignVersionTag(type);
#endif
    return has_one ? tc_class_version(type) : 0;
}

PyObject *tc_set_items(PyObject *object) {
    if (!tc_instances_known() || Py_TYPE(object)->tp_iter != PySet_Type.tp_iter)
        return PySequence_List(object);
    const PySetObject *set = (PySetObject *)object;
    Py_ssize_t count = set->used;
    PyObject *list = PyList_New(count);
    if (!list) return NULL;
    /* Before 3.12, making the list may have run a collection, and so any code. */
    if (tc_unlikely(set->used != count)) {
        Py_DECREF(list);
        return PySequence_List(object);
    }
    PyObject **items = ((PyListObject *)list)->ob_item;
    const setentry *entry = set->table;
    /* Most entries are empty, at random, so each is stored and only some are counted. */
    for (Py_ssize_t i = 0; i < count; entry++) {
        items[i] = entry->key;
        i += (entry->key != NULL) & (entry->hash != -1);
    }
    for (Py_ssize_t i = 0; i < count; i++) Py_INCREF(items[i]);
    return list;
}

/* Steals the dict. */
static bool iterates_as_public(PyObject *dict) {
    tc_dict_entry ours = {NULL, NULL}, theirs;
    Py_ssize_t position = 0;
    bool same = dict != NULL;
    for (Py_ssize_t at = 0; same && PyDict_Next(dict, &at, &theirs.key, &theirs.value);)
        same = tc_dict_next(dict, &position, &ours) && ours.key == theirs.key &&
               ours.value == theirs.value;
    same = same && !tc_dict_next(dict, &position, &ours);
    Py_XDECREF(dict);
    return same;
}

/* An instance with True under `first` and then False under `second`. */
static PyObject *sample_instance(PyObject *cls, PyObject *first, PyObject *second) {
    PyObject *object = PyObject_CallNoArgs(cls);
    if (object && (PyObject_SetAttr(object, first, Py_True) < 0 ||
                   PyObject_SetAttr(object, second, Py_False) < 0))
        Py_CLEAR(object);
    return object;
}

static bool attributes_hold(PyObject *one, PyObject *two) {
    PyObject *cls = PyObject_CallFunction((PyObject *)&PyType_Type, "s(){}", "Sample"), *dict;
    PyObject *forward = cls ? sample_instance(cls, one, two) : NULL;
    PyObject *backward = forward ? sample_instance(cls, two, one) : NULL;
    bool holds = backward != NULL;
    /* The second time, each has been asked for its __dict__. */
    for (int i = 0; holds && i < 2; i++) {
        tc_shared_names names = tc_shared_names_of((PyTypeObject *)cls);
        PyObject *const *ahead = tc_instance_values(forward, &dict);
        PyObject *const *behind = tc_instance_values(backward, &dict);
        holds = names.count == 2 && names.entries[1].key == two && ahead && behind &&
                ahead[0] == Py_True && behind[0] == Py_False && tc_values_are_in_order(ahead, 2) &&
                !tc_values_are_in_order(behind, 2) &&
                tc_early_attribute(backward, two) == Py_True &&
                iterates_as_public(PyObject_GenericGetDict(forward, NULL)) &&
                iterates_as_public(PyObject_GenericGetDict(backward, NULL));
    }
    Py_XDECREF(backward);
    Py_XDECREF(forward);
    Py_XDECREF(cls);
    return holds;
}

static bool ordered_dict_holds(PyObject *one, PyObject *two) {
    enum { WORDS_AFTER_STORAGE = 8 };
    if (PyODict_Type.tp_basicsize != sizeof(PyDictObject) + WORDS_AFTER_STORAGE * sizeof(void *))
        return false;
    PyObject *dict = PyODict_New(), *moved = NULL;
    bool holds = dict && PyODict_SetItem(dict, one, Py_True) == 0 &&
                 PyODict_SetItem(dict, two, Py_False) == 0 && tc_ordered_dict_agrees(dict) &&
                 (moved = PyObject_CallMethod(dict, "move_to_end", "O", one)) &&
                 !tc_ordered_dict_agrees(dict);
    Py_XDECREF(moved);
    Py_XDECREF(dict);
    return holds;
}

static bool set_holds(void) {
    PyObject *numbers = Py_BuildValue("(iii)", 0, 3, 5);
    PyObject *set = numbers ? PySet_New(numbers) : NULL, *ours = NULL, *theirs = NULL;
    bool holds = set && PySet_Discard(set, PyTuple_GET_ITEM(numbers, 1)) == 1 &&
                 (ours = tc_set_items(set)) && (theirs = PySequence_List(set)) &&
                 PyObject_RichCompareBool(ours, theirs, Py_EQ) == 1;
    Py_XDECREF(theirs);
    Py_XDECREF(ours);
    Py_XDECREF(set);
    Py_XDECREF(numbers);
    return holds;
}

int tc_instances_init(void) {
    if (!TC_READS_INSTANCES || !tc_internals()) return 0;
    PyObject *one = TC_NAME(keys), *two = TC_NAME(items);
    tc_instances_checked = true;
    tc_instances_checked = attributes_hold(one, two) && ordered_dict_holds(one, two) &&
                           iterates_as_public(Py_BuildValue("{iOiO}", 1, one, 2, two)) &&
                           set_holds();
    return PyErr_Occurred() ? -1 : 0;
}
