/* Walking and making dicts, lists and tuples. */
#ifndef TC_CPY_CONTAINERS_H
#define TC_CPY_CONTAINERS_H

#include "cpy/collector.h"

#if TC_KNOWN_LAYOUTS
#define Py_BUILD_CORE
#undef _PyGC_FINALIZED
#include <internal/pycore_dict.h>
#undef Py_BUILD_CORE
/* Without the GIL it includes mimalloc's header, which under clang-cl defines this keyword away. */
#undef _Atomic
#endif

typedef struct {
    PyObject *key, *value;
} tc_dict_entry;

/* The `count` entries of a dict whose keys are all exact strs and that has no gaps, or else NULL.
 * They hold until Python code runs or the dict's lock is given up. With none, the pointer may be
 * misaligned. */
TC_INLINE const tc_dict_entry *tc_dict_entries(TC_UNUSED PyObject *object, TC_UNUSED size_t count) {
#if TC_KNOWN_LAYOUTS
    _Static_assert(sizeof(PyDictUnicodeEntry) == sizeof(tc_dict_entry) &&
                       offsetof(PyDictUnicodeEntry, me_key) == 0,
                   "a dict's entry has changed");
    if (tc_internals()) {
        PyDictObject *dict = (PyDictObject *)object;
        PyDictKeysObject *keys = dict->ma_keys;
        if (tc_likely(keys->dk_kind == DICT_KEYS_UNICODE && (size_t)keys->dk_nentries == count &&
                      (size_t)dict->ma_used == count))
            return (const tc_dict_entry *)DK_UNICODE_ENTRIES(keys);
    }
#endif
    return NULL;
}

/* A copy of a dict's table of keys, from which dicts with those keys are made without hashing.
 * It borrows the keys. */
typedef struct {
    void *table;
    size_t size;
} tc_dict_template;

/* False, with no exception, if this dict cannot serve or there is no memory. */
bool tc_dict_template_init(tc_dict_template *template, PyObject *dict);
void tc_dict_template_clear(tc_dict_template *template);

/* Takes over the values on success. `nested` tells that one of them may be a container. */
PyObject *tc_dict_from_template(const tc_dict_template *template, PyObject *const *values,
                                size_t count, bool nested);

/* From `count` exact strs, each with its value after it. The last value of a key stands. Takes over
 * all of them on success. */
PyObject *tc_dict_from_pairs(PyObject *const *pairs, size_t count);

TC_INLINE PyListObject *tc_empty_list(void) {
    if (!tc_containers_are_direct()) return (PyListObject *)PyList_New(0);
    PyListObject *list = tc_container_new(&PyList_Type, sizeof *list);
    if (tc_unlikely(!list)) return NULL;
    memset((PyObject *)list + 1, 0, sizeof *list - sizeof(PyObject));
    PyObject_GC_Track(list);
    return list;
}

/* These two take over the items on success. */
TC_INLINE PyObject *tc_list_from_items(PyObject *const *items, size_t count) {
    /* Without the GIL, the array has a header of its own. */
    bool direct = !TC_FREE_THREADED && tc_internals();
    PyListObject *list = direct ? tc_empty_list() : (PyListObject *)PyList_New((Py_ssize_t)count);
    if (tc_unlikely(!list)) return NULL;
    if (direct && count > 0) {
        /* PyList_New would zero the array first. */
        list->ob_item = PyMem_Malloc(count * sizeof *items);
        if (tc_unlikely(!list->ob_item)) {
            Py_DECREF(list);
            return PyErr_NoMemory();
        }
        list->allocated = (Py_ssize_t)count;
        Py_SET_SIZE(list, (Py_ssize_t)count);
    }
    if (count > 4) {
        memcpy(list->ob_item, items, count * sizeof *items);
    } else if (count > 0) {
        size_t last = count - 1;
        list->ob_item[0] = items[0];
        list->ob_item[last / 2] = items[last / 2];
        list->ob_item[count / 2] = items[count / 2];
        list->ob_item[last] = items[last];
    }
    return (PyObject *)list;
}

TC_INLINE PyObject *tc_tuple_from_items(PyObject *const *items, size_t count) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; tuple && i < count; i++) PyTuple_SET_ITEM(tuple, (Py_ssize_t)i, items[i]);
    return tuple;
}

/* The same for a subclass of tuple, whose constructor is not run. */
TC_INLINE PyObject *tc_tuple_subclass_from_items(PyTypeObject *type, PyObject *const *items,
                                                 size_t count) {
    /* As a named tuple's, its instances have nothing but their items, so nothing needs zeroing. */
    bool is_bare = tc_containers_are_direct() && type->tp_alloc == PyType_GenericAlloc &&
                   type->tp_basicsize == PyTuple_Type.tp_basicsize && !type->tp_dictoffset &&
                   !type->tp_weaklistoffset && PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE);
    PyObject *tuple = is_bare
                          ? (PyObject *)PyObject_GC_NewVar(PyTupleObject, type, (Py_ssize_t)count)
                          : type->tp_alloc(type, (Py_ssize_t)count);
    if (tc_unlikely(!tuple)) return NULL;
#if PY_VERSION_HEX >= 0x030e0000
    ((PyTupleObject *)tuple)->ob_hash = -1;
#endif
    for (size_t i = 0; i < count; i++) ((PyTupleObject *)tuple)->ob_item[i] = items[i];
    if (is_bare) PyObject_GC_Track(tuple);
    return tuple;
}

#endif
