#include "engine/encode/entries.h"

#include "cpy/containers.h"

void *tc_encoder_unset_field(tc_encoder *e, const tc_field *field) {
    tc_field_is_unset(field);
    tc_fault_adopt(&e->fault, -1);
    return NULL;
}

/* Called once, before any entry is added. */
static int reserve(tc_entries *gathered, size_t most) {
    gathered->declared = most;
    if (most <= TC_FEW_ENTRIES || (gathered->entries = PyMem_New(tc_entry, most))) return 0;
    PyErr_NoMemory();
    return -1;
}

TC_INLINE void add(tc_entries *gathered, PyObject *key, PyObject *value, tc_entry_role role) {
    gathered->entries[gathered->count++] = (tc_entry){Py_NewRef(key), Py_NewRef(value), role};
}

static bool is_declared_key(const tc_struct_class *cls, PyObject *key) {
    if (!PyUnicode_Check(key)) return false;
    for (size_t i = 0; i < cls->count; i++)
        if ((Py_ssize_t)i != cls->extra && PyUnicode_Compare(cls->fields[i].key.str, key) == 0)
            return true;
    return cls->tag && PyUnicode_Compare(cls->tag_key.str, key) == 0;
}

/* The extra field's keys and values in turn. */
static PyObject *extra_pairs(tc_encoder *e, const tc_struct_class *cls, PyObject *object) {
    const tc_field *field = &cls->fields[cls->extra];
    PyObject *dict = *tc_struct_slot(object, field);
    if (field->excluded || dict == Py_None || dict == TC_UNSET) return PyList_New(0);
    if (!dict) return tc_encoder_unset_field(e, field);
    if (!tc_is_any_dict(dict))
        return tc_encoder_fail(e, PyExc_TypeError, "Extra field %R must be a dict, got %.200s",
                               field->name, Py_TYPE(dict)->tp_name);
    Py_INCREF(dict);
    PyObject *pairs = tc_encoder_pairs(e, dict);
    Py_DECREF(dict);
    for (Py_ssize_t i = 0; pairs && i < PyList_GET_SIZE(pairs); i += 2) {
        PyObject *key = PyList_GET_ITEM(pairs, i);
        if (is_declared_key(cls, key)) {
            tc_encoder_fail(e, tc_errors.EncodeValueError,
                            "Extra field %R holds the key %R, which `%s` declares", field->name,
                            key, ((PyTypeObject *)cls)->tp_name);
            Py_CLEAR(pairs);
        }
    }
    return pairs;
}

static int gather_struct(tc_encoder *e, tc_entries *gathered, PyObject *object,
                         const tc_struct_class *cls) {
    PyObject *extra = NULL;
    if (cls->extra >= 0 && !(extra = extra_pairs(e, cls, object))) return -1;
    Py_ssize_t extra_size = extra ? PyList_GET_SIZE(extra) : 0;
    int status = reserve(gathered, (cls->tag != NULL) + cls->count + (size_t)extra_size / 2);
    if (status == 0 && cls->tag) add(gathered, cls->tag_key.str, cls->tag, TC_ENTRY_TAG);
    for (size_t i = 0; status == 0 && i < cls->count; i++) {
        const tc_field *field = &cls->fields[i];
        PyObject *value = *tc_struct_slot(object, field);
        if ((Py_ssize_t)i == cls->extra || tc_field_is_omitted(cls, field, value)) continue;
        if (value) {
            add(gathered, field->key.str, value, TC_ENTRY_FIELD);
        } else {
            tc_encoder_unset_field(e, field);
            status = -1;
        }
    }
    for (Py_ssize_t i = 0; status == 0 && i < extra_size; i += 2)
        add(gathered, PyList_GET_ITEM(extra, i), PyList_GET_ITEM(extra, i + 1), TC_ENTRY_EXTRA);
    Py_XDECREF(extra);
    gathered->declared = gathered->count;
    return status;
}

static int is_in_own_dict(PyObject *object, PyObject *name) {
    if (Py_TYPE(object)->tp_dictoffset == 0) return false;
    PyObject *dict = PyObject_GenericGetDict(object, NULL);
    int found = dict ? PyDict_Contains(dict, name) : -1;
    Py_XDECREF(dict);
    return found;
}

/* For a name under which the class has `shared`. */
TC_INLINE int get_shadowed_field(PyObject *object, PyObject *name, PyObject *shared,
                                 PyObject **value) {
    size_t offset = tc_slot_offset(Py_TYPE(object), shared);
    if (offset) {
        TC_LOCK(object);
        return (*value = Py_XNewRef(*(PyObject **)((char *)object + offset))) != NULL;
    }
    bool binds = Py_TYPE(shared)->tp_descr_get;
    int found = binds && !Py_TYPE(shared)->tp_descr_set ? is_in_own_dict(object, name) : true;
    if (found > 0) found = PyObject_GetOptionalAttr(object, name, value);
    if (found > 0 && !binds && *value == shared && (found = is_in_own_dict(object, name)) <= 0)
        Py_DECREF(*value);
    return found;
}

/* As PyObject_GetOptionalAttr, except that a plain class attribute is not a field's value: that
 * leaves out ClassVars and InitVars. It avoids asking for __dict__, which would create one. */
TC_INLINE int get_dataclass_field(PyObject *object, PyObject *name, PyObject **value) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject *shared =
        type->tp_getattro == PyObject_GenericGetAttr ? tc_type_lookup_held(type, name) : NULL;
    if (!shared) return PyObject_GetOptionalAttr(object, name, value);
    int found = get_shadowed_field(object, name, shared, value);
    tc_unhold(shared);
    return found;
}

TC_INLINE int gather_fields(tc_entries *gathered, PyObject *object, PyObject *fields) {
    TC_LOCK(fields);
    PyObject *name;
    int found = reserve(gathered, (size_t)PyDict_GET_SIZE(fields));
    for (Py_ssize_t at = 0; found >= 0 && gathered->count < gathered->declared &&
                            PyDict_Next(fields, &at, &name, NULL);) {
        if (tc_unlikely(!PyUnicode_CheckExact(name))) continue;
        PyObject *value;
        Py_INCREF(name);
        found = get_dataclass_field(object, name, &value);
        if (tc_likely(found > 0 && value != TC_UNSET)) {
            gathered->entries[gathered->count++] = (tc_entry){name, value, TC_ENTRY_FIELD};
            continue;
        }
        if (found > 0) Py_DECREF(value);
        Py_DECREF(name);
    }
    return found < 0 ? -1 : 0;
}

static int gather_dataclass(tc_entries *gathered, PyObject *object) {
    PyObject *fields = tc_type_lookup_held(Py_TYPE(object), TC_NAME(__dataclass_fields__));
    if (!TC_FREE_THREADED) Py_XINCREF(fields);
    int status = -1;
    if (fields && PyDict_Check(fields))
        status = gather_fields(gathered, object, fields);
    else
        PyErr_Format(PyExc_RuntimeError, "%R.__dataclass_fields__ is not a dict", object);
    Py_XDECREF(fields);
    return status;
}

TC_INLINE void add_if_public(tc_entries *gathered, PyObject *name, PyObject *value) {
    if (value && value != TC_UNSET && PyUnicode_CheckExact(name) &&
        (PyUnicode_GET_LENGTH(name) == 0 || PyUnicode_READ_CHAR(name, 0) != '_'))
        add(gathered, name, value, TC_ENTRY_FIELD);
}

/* The names of the slots that a class statement added, in the order of its members. */
TC_INLINE PyObject *slot_names(PyTypeObject *type) {
    return PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) ? ((PyHeapTypeObject *)type)->ht_slots
                                                        : NULL;
}

/* Whatever the instance holds under a public name: its __dict__, and then its slots. */
TC_INLINE int gather_public(tc_entries *gathered, PyObject *object, PyObject *dict) {
    TC_LOCK_BOTH(object, dict ? dict : object);
    PyObject *name, *value, *names;
    Py_ssize_t most = dict ? PyDict_GET_SIZE(dict) : 0;
    for (PyTypeObject *type = Py_TYPE(object); type; type = type->tp_base)
        if ((names = slot_names(type))) most += PyTuple_GET_SIZE(names);
    int status = reserve(gathered, (size_t)most);
    for (Py_ssize_t at = 0; status == 0 && dict && PyDict_Next(dict, &at, &name, &value);)
        add_if_public(gathered, name, value);
    for (PyTypeObject *type = Py_TYPE(object); status == 0 && type; type = type->tp_base) {
        if (!(names = slot_names(type))) continue;
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++)
            add_if_public(gathered, PyTuple_GET_ITEM(names, i),
                          *(PyObject **)((char *)object + type->tp_members[i].offset));
    }
    return status;
}

static int gather_attrs(tc_entries *gathered, PyObject *object) {
    PyObject *dict = NULL;
    if (Py_TYPE(object)->tp_dictoffset && !(dict = PyObject_GenericGetDict(object, NULL)))
        return -1;
    int status = gather_public(gathered, object, dict);
    Py_XDECREF(dict);
    return status;
}

static int compare_keys(const void *a, const void *b) {
    return PyUnicode_Compare(((const tc_entry *)a)->key, ((const tc_entry *)b)->key);
}

int tc_entries_gather(tc_encoder *e, tc_entries *gathered, PyObject *object, tc_kind kind) {
    gathered->entries = gathered->small;
    gathered->count = 0;
    int status = kind == TC_KIND_DATACLASS ? gather_dataclass(gathered, object)
                 : kind == TC_KIND_ATTRS
                     ? gather_attrs(gathered, object)
                     : gather_struct(e, gathered, object, tc_struct_class_of(object));
    if (status < 0 || tc_likely(!e->sorts_fields)) return status;
    gathered->declared = gathered->count;
    if (e->options->order)
        qsort(gathered->entries, gathered->count, sizeof(tc_entry), compare_keys);
    return 0;
}

PyObject *tc_entries_keys(const tc_entries *gathered) {
    PyObject *keys = PyList_New(0);
    for (size_t i = 0; keys && i < gathered->count; i++) {
        PyObject *index = PyLong_FromSize_t(i);
        if (!index || PyList_Append(keys, gathered->entries[i].key) < 0 ||
            PyList_Append(keys, index) < 0)
            Py_CLEAR(keys);
        Py_XDECREF(index);
    }
    return keys;
}

int tc_entries_reorder(tc_entries *gathered, PyObject *keys) {
    tc_entry *entries = PyMem_New(tc_entry, gathered->count);
    if (!entries) {
        PyErr_NoMemory();
        return -1;
    }
    for (size_t i = 0; i < gathered->count; i++) {
        PyObject **pair = PySequence_Fast_ITEMS(keys) + 2 * i;
        const tc_entry *entry = &gathered->entries[PyLong_AsSize_t(pair[1])];
        entries[i] = (tc_entry){Py_NewRef(pair[0]), Py_NewRef(entry->value), entry->role};
    }
    tc_entries_clear(gathered);
    gathered->entries = entries;
    return 0;
}
