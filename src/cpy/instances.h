/* Reading the attributes of instances, and the entries of any dict or set, without a call.
 *
 * Whatever these give is borrowed, and holds until Python code runs. Each may decline, which leaves
 * the object to the public API. */
#ifndef TC_CPY_INSTANCES_H
#define TC_CPY_INSTANCES_H

#include "cpy/containers.h"

/* Without the GIL, attributes are stored with no lock that a reader could take. */
#define TC_READS_INSTANCES (TC_KNOWN_LAYOUTS && !TC_FREE_THREADED)

extern TC_INTERNAL bool tc_instances_checked;

/* Whether this file's layouts have been proved. Only tc_dict_next and tc_set_items ask by
 * themselves. */
TC_INLINE bool tc_instances_known(void) {
    return TC_READS_INSTANCES && tc_likely(tc_instances_checked);
}

int tc_instances_init(void);

/* A number that no other class has, and that changes with the class or any of its bases. It is 0
 * until tc_class_version_assign is called, and stays so for a class that has changed very often. */
TC_INLINE uint32_t tc_class_version(PyTypeObject *type) {
    return tc_load_hint(&type->tp_version_tag);
}

uint32_t tc_class_version_assign(PyTypeObject *type);

/* The instances of a class share one table of names, which only grows. Each instance has an array
 * of values in the same order, with NULL for what it lacks, or else a dict with keys of its own. */
typedef struct {
    const tc_dict_entry *entries; /* only their keys are set */
    size_t count;
} tc_shared_names;

#if TC_READS_INSTANCES
/* The place of the value that was stored `nth`, and how many are stored. */
#if PY_VERSION_HEX < 0x030d0000
TC_INLINE size_t tc_nth_stored(const PyDictValues *values, size_t nth) {
    return *((const uint8_t *)values - 3 - nth);
}
TC_INLINE size_t tc_count_stored(const PyDictValues *values) {
    return *((const uint8_t *)values - 2);
}
#else
TC_INLINE size_t tc_nth_stored(const PyDictValues *values, size_t nth) {
    return get_insertion_order_array((PyDictValues *)values)[nth];
}
TC_INLINE size_t tc_count_stored(const PyDictValues *values) { return values->size; }
#endif

TC_INLINE PyDictKeysObject *tc_shared_table(PyTypeObject *type) {
    return type->tp_flags & Py_TPFLAGS_HEAPTYPE ? ((PyHeapTypeObject *)type)->ht_cached_keys : NULL;
}

TC_INLINE tc_shared_names tc_shared_names_of(PyTypeObject *type) {
    PyDictKeysObject *keys = tc_shared_table(type);
    if (!keys) return (tc_shared_names){NULL, 0};
    return (tc_shared_names){(const tc_dict_entry *)DK_UNICODE_ENTRIES(keys),
                             (size_t)keys->dk_nentries};
}

/* The values that an instance keeps without a dict, or else NULL and its dict, if it has one. */
TC_INLINE PyDictValues *tc_own_values(PyObject *object, PyObject **dict) {
    PyTypeObject *type = Py_TYPE(object);
#if PY_VERSION_HEX >= 0x030d0000
    PyDictValues *values = (PyDictValues *)((char *)object + type->tp_basicsize);
    if (tc_likely(type->tp_flags & Py_TPFLAGS_INLINE_VALUES && values->valid)) return values;
#endif
    if (tc_unlikely(!(type->tp_flags & Py_TPFLAGS_MANAGED_DICT))) {
        PyObject **place = _PyObject_GetDictPtr(object);
        *dict = place ? *place : NULL;
        return NULL;
    }
    *dict = ((PyObject **)object)[-3];
#if PY_VERSION_HEX < 0x030c0000
    return ((PyDictValues **)object)[-4];
#elif PY_VERSION_HEX < 0x030d0000
    return (uintptr_t)*dict & 1 ? (PyDictValues *)((char *)*dict + 1) : NULL;
#else
    return NULL;
#endif
}

/* An instance's values in the order of its class's shared names, or else NULL and its dict, if it
 * has one. */
TC_INLINE PyObject *const *tc_instance_values(PyObject *object, PyObject **dict) {
    *dict = NULL;
    PyDictValues *values = tc_own_values(object, dict);
    if (tc_likely(values)) return values->values;
    PyDictObject *own = (PyDictObject *)*dict;
    bool shares = own && own->ma_keys == tc_shared_table(Py_TYPE(object));
    return shares ? own->ma_values->values : NULL;
}

/* Whether such values are just the first `count`, and were stored in that order. */
TC_INLINE bool tc_values_are_in_order(PyObject *const *first, size_t count) {
    const PyDictValues *values =
        (const void *)((const char *)first - offsetof(PyDictValues, values));
    if (tc_count_stored(values) != count) return false;
    size_t strays = 0;
    for (size_t i = 0; i < count; i++) strays |= tc_nth_stored(values, i) ^ i;
    return !strays;
}

/* The instance's own attribute with an interned name, if that is among its first few. */
TC_INLINE PyObject *tc_early_attribute(PyObject *object, PyObject *name) {
    enum { FEW = 4 };
    PyObject *dict;
    PyObject *const *values = tc_instance_values(object, &dict);
    if (!values && (!dict || ((PyDictObject *)dict)->ma_values)) return NULL;
    PyDictKeysObject *keys =
        values ? tc_shared_table(Py_TYPE(object)) : ((PyDictObject *)dict)->ma_keys;
    if (keys->dk_kind == DICT_KEYS_GENERAL) return NULL;
    const PyDictUnicodeEntry *entries = DK_UNICODE_ENTRIES(keys);
    for (Py_ssize_t i = 0; i < FEW && i < keys->dk_nentries; i++)
        if (tc_likely(entries[i].me_key == name)) return values ? values[i] : entries[i].me_value;
    return NULL;
}
#else
TC_INLINE tc_shared_names tc_shared_names_of(TC_UNUSED PyTypeObject *type) {
    return (tc_shared_names){NULL, 0};
}

TC_INLINE PyObject *const *tc_instance_values(TC_UNUSED PyObject *object, PyObject **dict) {
    *dict = NULL;
    return NULL;
}

TC_INLINE bool tc_values_are_in_order(TC_UNUSED PyObject *const *first, TC_UNUSED size_t count) {
    return false;
}

TC_INLINE PyObject *tc_early_attribute(TC_UNUSED PyObject *object, TC_UNUSED PyObject *name) {
    return NULL;
}
#endif

/* PyDict_Next. */
TC_INLINE bool tc_dict_next(PyObject *object, Py_ssize_t *position, tc_dict_entry *entry) {
#if TC_READS_INSTANCES
    if (tc_instances_known()) {
        const PyDictObject *dict = (PyDictObject *)object;
        PyDictKeysObject *keys = dict->ma_keys;
        if (dict->ma_values) {
            if (*position >= dict->ma_used) return false;
            size_t place = tc_nth_stored(dict->ma_values, (size_t)(*position)++);
            PyObject *const *values = dict->ma_values->values;
            *entry = (tc_dict_entry){DK_UNICODE_ENTRIES(keys)[place].me_key, values[place]};
            return true;
        }
        while (*position < keys->dk_nentries) {
            Py_ssize_t i = (*position)++;
            if (keys->dk_kind == DICT_KEYS_GENERAL)
                *entry = (tc_dict_entry){DK_ENTRIES(keys)[i].me_key, DK_ENTRIES(keys)[i].me_value};
            else
                *entry = ((const tc_dict_entry *)DK_UNICODE_ENTRIES(keys))[i];
            if (tc_likely(entry->value)) return true;
        }
        return false;
    }
#endif
    return PyDict_Next(object, position, &entry->key, &entry->value);
}

/* The start of an OrderedDict, whose order is a list beside its storage. */
typedef struct tc_order_node {
    PyObject *key;
    Py_hash_t hash;
    struct tc_order_node *next;
} tc_order_node;

typedef struct {
    PyDictObject storage;
    tc_order_node *first;
} tc_ordered_dict;

/* Whether an OrderedDict's order is that of its storage, which tc_dict_entries can read. */
TC_INLINE bool tc_ordered_dict_agrees(PyObject *dict) {
    size_t count = (size_t)PyDict_GET_SIZE(dict);
    const tc_dict_entry *entries = tc_dict_entries(dict, count);
    if (!entries) return false;
    const tc_order_node *node = ((tc_ordered_dict *)dict)->first;
    for (size_t i = 0; i < count; i++, node = node->next)
        if (!node || node->key != entries[i].key) return false;
    return !node;
}

/* An empty dict with room for `count` keys that are not all strs. */
TC_INLINE PyObject *tc_dict_with_room(TC_UNUSED size_t count) {
#if TC_KNOWN_LAYOUTS
    if (tc_internals()) return _PyDict_NewPresized((Py_ssize_t)count);
#endif
    return PyDict_New();
}

/* PySequence_List, for a set or a frozenset. */
PyObject *tc_set_items(PyObject *set);

#endif
