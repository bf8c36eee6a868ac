#include "engine/encode/entries.h"

void *tc_encoder_unset_field(tc_encoder *e, const tc_field *field) {
    tc_field_is_unset(field);
    tc_fault_adopt(&e->fault, -1);
    return NULL;
}

/* Makes room for `more` entries, which count as declared. */
static int reserve(tc_entries *gathered, size_t more) {
    gathered->declared += more;
    if (tc_likely(gathered->declared <= gathered->capacity)) return 0;
    size_t capacity = tc_max(gathered->declared, 2 * gathered->capacity);
    tc_entry *entries = PyMem_New(tc_entry, capacity);
    if (!entries) {
        PyErr_NoMemory();
        return -1;
    }
    memcpy(entries, gathered->entries, gathered->count * sizeof *entries);
    if (gathered->entries != gathered->small) PyMem_Free(gathered->entries);
    gathered->entries = entries;
    gathered->capacity = capacity;
    return 0;
}

TC_INLINE void add(tc_entries *gathered, PyObject *key, PyObject *value, tc_entry_role role) {
    gathered->entries[gathered->count++] =
        (tc_entry){Py_NewRef(key), Py_NewRef(value), role, false};
}

TC_COLD static int fail_in(tc_encoder *e, const tc_entries *gathered, size_t index, PyObject *key) {
    if (gathered->is_array)
        tc_fault_index(&e->fault, index);
    else
        tc_fault_step(&e->fault, TC_STEP_FIELD, key);
    return -1;
}

TC_INLINE int apply_form(tc_encoder *e, tc_entries *gathered, size_t index, tc_form *form,
                         int depth) {
    if (!form) return 0;
    tc_entry *entry = &gathered->entries[index];
    PyObject *result = tc_form_apply(e, entry->value, form, depth + 1);
    if (!result && entry->is_secret) tc_fault_redact(&e->fault);
    if (!result) return fail_in(e, gathered, index, entry->key);
    Py_SETREF(entry->value, result);
    return 0;
}

/* A model, as what it is written. */
typedef struct {
    PyObject *object;
    PyTypeObject *cls; /* held: the object's, or the base that `type=` names */
    tc_kind kind;
    tc_form *form;      /* held: for that class, or NULL */
    tc_form *of_a_base; /* with a generic base's arguments, for the fields that it has; or NULL */
} model;

static int open_model(tc_encoder *e, model *m, PyObject *object, tc_form *given) {
    *m = (model){.object = object, .cls = Py_TYPE(object)};
    if (given && given->is_exact) m->cls = (PyTypeObject *)given->cls;
    Py_INCREF(m->cls);
    if (given && given->cls == (PyObject *)m->cls) m->form = (tc_form *)Py_NewRef(given);
    if (m->form && tc_is_struct_class((PyObject *)m->cls)) {
        m->kind = TC_KIND_STRUCT;
        return 0;
    }
    const tc_class_plan *plan = tc_encoder_plan(e, object);
    if (!plan) return -1;
    m->kind = Py_IS_TYPE(object, m->cls) ? plan->kind : tc_kind_of_instances(m->cls);
    if (m->form) return 0;
    m->of_a_base = given;
    if (!plan->has_form || plan->has_codec) return 0;
    m->form = tc_form_of_class(m->cls);
    return !m->form && PyErr_Occurred() ? -1 : 0;
}

static void close_model(model *m) {
    Py_DECREF(m->cls);
    Py_XDECREF(m->form);
}

/* None for a field without a form, and NULL for a name that the form does not have. */
static PyObject *part_named(const tc_form *form, PyObject *name) {
    return form && form->kind == TC_FORM_MODEL ? PyDict_GetItem(form->detail, name) : NULL;
}

static int gather_computed(tc_encoder *e, tc_entries *gathered, const model *m, bool omits_none,
                           int depth) {
    if (!m->form || m->form->kind != TC_FORM_MODEL) return 0;
    PyObject *computed = m->form->computed;
    if (reserve(gathered, (size_t)PyTuple_GET_SIZE(computed)) < 0) return -1;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(computed); i++) {
        PyObject **field = PySequence_Fast_ITEMS(PyTuple_GET_ITEM(computed, i));
        PyObject *value = PyObject_GetAttr(m->object, field[0]);
        if (!value) {
            tc_form_blame(e);
            return fail_in(e, gathered, gathered->count, field[1]);
        }
        bool is_omitted =
            !gathered->is_array && (value == TC_UNSET || (omits_none && value == Py_None));
        if (!is_omitted) add(gathered, field[1], value, TC_ENTRY_FIELD);
        Py_DECREF(value);
        if (!is_omitted &&
            apply_form(e, gathered, gathered->count - 1, tc_form_or_null(field[2]), depth) < 0)
            return -1;
    }
    return 0;
}

static bool is_declared_key(const tc_struct_class *cls, PyObject *key) {
    if (!PyUnicode_Check(key)) return false;
    for (size_t i = 0; i < cls->count; i++) {
        const tc_field *field = &cls->fields[i];
        if (!field->extra && !field->flatten && PyUnicode_Compare(field->key.str, key) == 0)
            return true;
    }
    return cls->tag && PyUnicode_Compare(cls->tag_key.str, key) == 0;
}

TC_INLINE tc_form *form_of_field(const model *m, const tc_field *field, size_t index) {
    PyObject *inherited = tc_unlikely(m->of_a_base) ? part_named(m->of_a_base, field->name) : NULL;
    if (inherited) return tc_form_or_null(inherited);
    return m->form ? tc_form_part(m->form, index) : NULL;
}

/* The extra field's keys and values in turn. */
static PyObject *extra_pairs(tc_encoder *e, const model *m, int depth) {
    const tc_struct_class *cls = (tc_struct_class *)m->cls;
    const tc_field *field = &cls->fields[cls->extra];
    PyObject *dict = *tc_struct_slot(m->object, field);
    if (field->excluded || dict == Py_None || dict == TC_UNSET) return PyList_New(0);
    if (!dict) return tc_encoder_unset_field(e, field);
    if (!tc_is_any_dict(dict))
        return tc_encoder_fail(e, PyExc_TypeError, "Extra field %R must be a dict, got %.200s",
                               field->name, Py_TYPE(dict)->tp_name);
    tc_form *form = form_of_field(m, field, (size_t)cls->extra);
    if (form && form->kind == TC_FORM_OPTIONAL) form = tc_form_part(form, 0);
    tc_formed formed = {.value = Py_NewRef(dict), .form = form};
    bool has_form = form && (form->kind == TC_FORM_MAP || form->kind == TC_FORM_KEYED);
    PyObject *pairs = has_form ? tc_formed_pairs(e, &formed, depth) : tc_encoder_own_pairs(e, dict);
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

/* For the entries from `first` on, which a secret field has given with that status. */
static void keep_secret(tc_encoder *e, tc_entries *gathered, size_t first, int status) {
    for (size_t i = first; i < gathered->count; i++) gathered->entries[i].is_secret = true;
    if (status < 0) tc_fault_redact(&e->fault);
}

static int gather_extra(tc_encoder *e, tc_entries *gathered, const model *m, int depth) {
    const tc_struct_class *cls = (tc_struct_class *)m->cls;
    size_t first = gathered->count;
    PyObject *pairs = extra_pairs(e, m, depth);
    int status = pairs ? reserve(gathered, (size_t)PyList_GET_SIZE(pairs) / 2) : -1;
    for (Py_ssize_t i = 0; status == 0 && i < PyList_GET_SIZE(pairs); i += 2)
        add(gathered, PyList_GET_ITEM(pairs, i), PyList_GET_ITEM(pairs, i + 1), TC_ENTRY_EXTRA);
    if (cls->fields[cls->extra].secret) keep_secret(e, gathered, first, status);
    Py_XDECREF(pairs);
    return status;
}

static int gather_struct(tc_encoder *e, tc_entries *gathered, const model *m, int depth);

/* Python has checked the keys of the declared classes, but not those of a subclass. */
static int gather_flattened(tc_encoder *e, tc_entries *gathered, const tc_field *field,
                            PyObject *value, tc_form *form, int depth) {
    if (value == Py_None) return 0;
    if (form && form->kind != TC_FORM_MODEL) form = NULL;
    PyTypeObject *declared = form ? (PyTypeObject *)form->cls : NULL;
    if (!tc_is_struct(value) || tc_struct_class_of(value)->array_like ||
        (declared && !PyObject_TypeCheck(value, declared))) {
        tc_encoder_fail(e, tc_errors.EncodeTypeError,
                        "Flattened field %R must be a `%.200s`, got `%.200s`", field->name,
                        declared ? declared->tp_name : "Struct", Py_TYPE(value)->tp_name);
        return -1;
    }
    if (!tc_encoder_may_nest(e, depth + 1)) return -1;
    model part;
    Py_INCREF(value);
    int status = open_model(e, &part, value, form);
    gathered->may_clash |= part.cls != declared || ((tc_struct_class *)part.cls)->extra >= 0;
    if (status == 0) status = gather_struct(e, gathered, &part, depth + 1);
    close_model(&part);
    Py_DECREF(value);
    return status;
}

static int gather_struct(tc_encoder *e, tc_entries *gathered, const model *m, int depth) {
    TC_LOCK(m->object);
    const tc_struct_class *cls = (tc_struct_class *)m->cls;
    if (reserve(gathered, (cls->tag != NULL) + cls->count) < 0) return -1;
    if (cls->tag) add(gathered, cls->tag_key.str, cls->tag, TC_ENTRY_TAG);
    bool omits = tc_struct_omits(cls);
    for (size_t i = 0; i < cls->count; i++) {
        const tc_field *field = &cls->fields[i];
        PyObject *value = *tc_struct_slot(m->object, field);
        bool is_omitted = omits ? tc_field_is_omitted(cls, field, value) : value == TC_UNSET;
        if (field->extra || (is_omitted && !cls->array_like)) continue;
        if (!value) {
            tc_encoder_unset_field(e, field);
            return -1;
        }
        tc_form *form = form_of_field(m, field, i);
        if (field->flatten) {
            size_t first = gathered->count;
            int status = gather_flattened(e, gathered, field, value, form, depth);
            if (field->secret) keep_secret(e, gathered, first, status);
            if (status < 0) return -1;
            continue;
        }
        add(gathered, field->key.str, value, TC_ENTRY_FIELD);
        gathered->entries[gathered->count - 1].is_secret = field->secret;
        if (apply_form(e, gathered, gathered->count - 1, form, depth) < 0) return -1;
    }
    if (m->form && gather_computed(e, gathered, m, cls->omit_none, depth) < 0) return -1;
    gathered->may_clash |= cls->extra >= 0 && m->form;
    return cls->extra >= 0 ? gather_extra(e, gathered, m, depth) : 0;
}

/* The keys of an extra field cannot clash with each other. */
static int refuse_clashes(tc_encoder *e, const tc_entries *gathered, const model *m) {
    const tc_entry *first = gathered->entries, *end = first + gathered->count;
    for (const tc_entry *field = first; field < end; field++) {
        for (const tc_entry *other = first; field->role != TC_ENTRY_EXTRA && other < end; other++) {
            if (other == field || !PyUnicode_Check(other->key) ||
                PyUnicode_Compare(field->key, other->key) != 0)
                continue;
            tc_encoder_fail(e,
                            other->role == TC_ENTRY_EXTRA ? tc_errors.EncodeValueError
                                                          : tc_errors.EncodeTypeError,
                            "`%.200s` would have the key %R twice", m->cls->tp_name, field->key);
            return -1;
        }
    }
    return 0;
}

static int is_in_own_dict(PyObject *object, PyObject *name) {
    if (Py_TYPE(object)->tp_dictoffset == 0) return false;
    PyObject *dict = PyObject_GenericGetDict(object, NULL);
    int found = dict ? PyDict_Contains(dict, name) : -1;
    Py_XDECREF(dict);
    return found;
}

/* For a name under which the class has `shared`. */
TC_INLINE int get_shadowed_field(PyObject *object, PyObject *name, PyObject *field,
                                 PyObject *shared, PyObject **value) {
    size_t offset = tc_slot_offset(Py_TYPE(object), shared);
    if (offset) {
        TC_LOCK(object);
        return (*value = Py_XNewRef(*(PyObject **)((char *)object + offset))) != NULL;
    }
    bool binds = Py_TYPE(shared)->tp_descr_get;
    int found = binds && !Py_TYPE(shared)->tp_descr_set ? is_in_own_dict(object, name) : true;
    if (found > 0) found = PyObject_GetOptionalAttr(object, name, value);
    if (found <= 0 || binds || *value != shared) return found;
    /* A field with `init=False` may have its default in the class alone. */
    if ((found = tc_is_stored_field(field)) == 0) found = is_in_own_dict(object, name);
    if (found <= 0) Py_DECREF(*value);
    return found;
}

/* As PyObject_GetOptionalAttr, except that a plain class attribute is not the value of a ClassVar
 * or an InitVar. It avoids asking for __dict__, which would create one. */
TC_INLINE int get_dataclass_field(PyObject *object, PyObject *name, PyObject *field,
                                  PyObject **value) {
    PyTypeObject *type = Py_TYPE(object);
    PyObject *shared =
        type->tp_getattro == PyObject_GenericGetAttr ? tc_type_lookup_held(type, name) : NULL;
    if (!shared) return PyObject_GetOptionalAttr(object, name, value);
    int found = get_shadowed_field(object, name, field, shared, value);
    tc_unhold(shared);
    return found;
}

TC_INLINE int gather_fields(tc_entries *gathered, PyObject *object, PyObject *fields) {
    TC_LOCK(fields);
    PyObject *name, *field;
    int found = reserve(gathered, (size_t)PyDict_GET_SIZE(fields));
    for (Py_ssize_t at = 0; found >= 0 && gathered->count < gathered->declared &&
                            PyDict_Next(fields, &at, &name, &field);) {
        if (tc_unlikely(!PyUnicode_CheckExact(name))) continue;
        PyObject *value;
        Py_INCREF(name);
        Py_INCREF(field);
        found = get_dataclass_field(object, name, field, &value);
        Py_DECREF(field);
        if (tc_likely(found > 0 && value != TC_UNSET)) {
            gathered->entries[gathered->count++] = (tc_entry){name, value, TC_ENTRY_FIELD, false};
            continue;
        }
        if (found > 0) Py_DECREF(value);
        Py_DECREF(name);
    }
    return found < 0 ? -1 : 0;
}

static int gather_dataclass(tc_entries *gathered, PyObject *object, PyTypeObject *cls) {
    PyObject *fields = tc_type_lookup_held(cls, TC_NAME(__dataclass_fields__));
    if (!TC_FREE_THREADED) Py_XINCREF(fields);
    /* Some database drivers make one class for all rows, each of which has its own fields. */
    if (fields && (!PyDict_Check(fields) || PyDict_GET_SIZE(fields) == 0)) {
        Py_SETREF(fields, PyObject_GetAttr(object, TC_NAME(__dataclass_fields__)));
        if (!fields) return -1;
    }
    int status = -1;
    if (fields && PyDict_Check(fields))
        status = gather_fields(gathered, object, fields);
    else
        PyErr_Format(PyExc_RuntimeError, "%R.__dataclass_fields__ is not a dict", object);
    Py_XDECREF(fields);
    return status;
}

TC_INLINE void add_if_public(tc_entries *gathered, PyObject *name, PyObject *value) {
    if (value && value != TC_UNSET && PyUnicode_CheckExact(name) && tc_is_public_name(name))
        add(gathered, name, value, TC_ENTRY_FIELD);
}

/* Whatever the instance holds under a public name: its __dict__, and then its slots. */
TC_INLINE int gather_public(tc_entries *gathered, PyObject *object, PyObject *dict) {
    TC_LOCK_BOTH(object, dict ? dict : object);
    PyObject *name, *value, *names;
    Py_ssize_t most = dict ? PyDict_GET_SIZE(dict) : 0;
    for (PyTypeObject *type = Py_TYPE(object); type; type = type->tp_base)
        if ((names = tc_slot_names(type))) most += PyTuple_GET_SIZE(names);
    int status = reserve(gathered, (size_t)most);
    for (Py_ssize_t at = 0; status == 0 && dict && PyDict_Next(dict, &at, &name, &value);)
        add_if_public(gathered, name, value);
    for (PyTypeObject *type = Py_TYPE(object); status == 0 && type; type = type->tp_base) {
        if (!(names = tc_slot_names(type))) continue;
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

static void sort_entries(tc_encoder *e, tc_entries *gathered) {
    size_t count = gathered->count;
    if (count > TC_FEW_KEYS) {
        qsort(gathered->entries, count, sizeof(tc_entry), compare_keys);
        return;
    }
    uint8_t order[TC_FEW_KEYS];
    tc_entry unsorted[TC_FEW_KEYS];
    memcpy(unsorted, gathered->entries, count * sizeof *unsorted);
    tc_encoder_sort_keys(e, &unsorted->key, sizeof *unsorted / sizeof(PyObject *), count, order);
    for (size_t i = 0; i < count; i++) gathered->entries[i] = unsorted[order[i]];
}

/* Applies the forms to a dataclass's or an attrs instance's entries, and drops those that the class
 * of `type=` does not declare. */
static int apply_by_name(tc_encoder *e, tc_entries *gathered, const model *m, int depth) {
    for (size_t i = 0; i < gathered->count;) {
        tc_entry entry = gathered->entries[i];
        PyObject *part = part_named(m->of_a_base, entry.key);
        if (!part) part = part_named(m->form, entry.key);
        if (part || !m->form || !m->form->is_exact || Py_IS_TYPE(m->object, m->cls)) {
            if (apply_form(e, gathered, i++, tc_form_or_null(part), depth) < 0) return -1;
            continue;
        }
        gathered->count--;
        memmove(gathered->entries + i, gathered->entries + i + 1,
                (gathered->count - i) * sizeof entry);
        gathered->declared--;
        Py_DECREF(entry.key);
        Py_DECREF(entry.value);
    }
    return gather_computed(e, gathered, m, false, depth);
}

static int gather_model(tc_encoder *e, tc_entries *gathered, const model *m, int depth) {
    if (m->kind != TC_KIND_STRUCT) {
        int status = m->kind == TC_KIND_DATACLASS ? gather_dataclass(gathered, m->object, m->cls)
                                                  : gather_attrs(gathered, m->object);
        return status == 0 && (m->form || m->of_a_base) ? apply_by_name(e, gathered, m, depth)
                                                        : status;
    }
    gathered->is_array = ((tc_struct_class *)m->cls)->array_like;
    if (gather_struct(e, gathered, m, depth) < 0) return -1;
    gathered->declared = gathered->count;
    return gathered->may_clash ? refuse_clashes(e, gathered, m) : 0;
}

int tc_entries_gather(tc_encoder *e, tc_entries *gathered, PyObject *object, tc_form *given,
                      int depth) {
    gathered->entries = gathered->small;
    gathered->capacity = TC_FEW_ENTRIES;
    gathered->count = gathered->declared = 0;
    gathered->is_array = gathered->may_clash = false;
    model m;
    int status = open_model(e, &m, object, given);
    if (status == 0) status = gather_model(e, gathered, &m, depth);
    close_model(&m);
    if (status < 0 || tc_likely(!e->sorts_fields) || gathered->is_array) return status;
    gathered->declared = gathered->count;
    if (e->options->order) sort_entries(e, gathered);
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
        entries[i] =
            (tc_entry){Py_NewRef(pair[0]), Py_NewRef(entry->value), entry->role, entry->is_secret};
    }
    tc_entries_clear(gathered);
    gathered->entries = entries;
    return 0;
}
