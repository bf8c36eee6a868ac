/* Gathers the fields of a new Struct class from its bases and its body. */
#include "values/struct/parts.h"

int tc_key_init(tc_key *key, PyObject *str) {
    *key = (tc_key){.str = Py_NewRef(str)};
    Py_ssize_t size;
    const char *utf8 = PyUnicode_AsUTF8AndSize(str, &size);
    if (!utf8) return -1;
    if (!PyUnicode_IS_COMPACT(str)) {
        PyObject *compact = PyUnicode_FromStringAndSize(utf8, size);
        if (!compact) return -1;
        Py_SETREF(key->str, compact);
    }
    PyUnicode_InternInPlace(&key->str);
    if (!(key->utf8 = (const uint8_t *)PyUnicode_AsUTF8(key->str))) return -1;
    key->size = (size_t)size;
    key->is_short = key->size < TC_SHORT_KEY;
    for (size_t i = 0; key->is_short && i < key->size; i++) {
        uint8_t byte = key->text[i] = key->utf8[i];
        key->is_short = byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
    }
    return 0;
}

void tc_field_copy_options(tc_field *to, const tc_field *from) {
#define COPY(keyword, member) to->member = from->member;
    TC_EACH_FIELD_FLAG(COPY)
    Py_XSETREF(to->aliases, Py_XNewRef(from->aliases));
}

PyObject *tc_field_options(const tc_field *field) {
#define FORMAT(keyword, member) "sO"
#define ENTRY(keyword, member) , #keyword, field->member ? Py_True : Py_False
    return Py_BuildValue("{sN" TC_EACH_FIELD_FLAG(FORMAT) "}", "aliases",
                         field->aliases ? Py_NewRef(field->aliases)
                                        : PyTuple_New(0) TC_EACH_FIELD_FLAG(ENTRY));
}

void tc_field_clear(tc_field *field) {
    Py_CLEAR(field->aliases);
    Py_CLEAR(field->name);
    Py_CLEAR(field->key.str);
    Py_CLEAR(field->default_value);
    Py_CLEAR(field->default_factory);
}

void tc_drafts_clear(tc_field_drafts *drafts) {
    for (size_t i = 0; i < drafts->count; i++) tc_field_clear(&drafts->items[i].field);
    PyMem_Free(drafts->items);
    Py_XDECREF(drafts->indexes);
}

/* NULL with no exception set if there is none. */
static tc_field_draft *find_draft(const tc_field_drafts *drafts, PyObject *name) {
    PyObject *index = drafts->indexes ? PyDict_GetItemWithError(drafts->indexes, name) : NULL;
    return index ? &drafts->items[PyLong_AsSize_t(index)] : NULL;
}

/* The draft of that name, made if it is new, and without a default. */
static tc_field_draft *open_draft(tc_field_drafts *drafts, PyObject *name) {
    tc_field_draft *draft = find_draft(drafts, name);
    if (draft) {
        Py_CLEAR(draft->field.default_value);
        Py_CLEAR(draft->field.default_factory);
        return draft;
    }
    if (!drafts->indexes && !(drafts->indexes = PyDict_New())) return NULL;
    if (!drafts->items || drafts->count == drafts->capacity) {
        size_t capacity = 2 * drafts->capacity + 8;
        tc_field_draft *items = PyMem_Realloc(drafts->items, capacity * sizeof *items);
        if (!items) return (void *)PyErr_NoMemory();
        drafts->items = items;
        drafts->capacity = capacity;
    }
    draft = &drafts->items[drafts->count];
    *draft = (tc_field_draft){.field.name = Py_NewRef(name)};
    PyUnicode_InternInPlace(&draft->field.name);
    draft->field.key.str = Py_NewRef(draft->field.name);
    PyObject *index = PyLong_FromSize_t(drafts->count++);
    if (!index || PyDict_SetItem(drafts->indexes, name, index) < 0) draft = NULL;
    Py_XDECREF(index);
    return draft;
}

int tc_drafts_inherit(tc_field_drafts *drafts, const tc_struct_class *base) {
    for (size_t i = 0; i < base->count; i++) {
        const tc_field *field = &base->fields[i];
        tc_field_draft *draft = open_draft(drafts, field->name);
        if (!draft) return -1;
        draft->field.offset = field->offset;
        draft->field.default_value = Py_XNewRef(field->default_value);
        draft->field.default_factory = Py_XNewRef(field->default_factory);
        tc_field_copy_options(&draft->field, field);
        if (field->key.str != field->name)
            Py_SETREF(draft->field.key.str, Py_NewRef(field->key.str));
        draft->kw_only = i >= base->positional;
    }
    return 0;
}

static int is_class_variable(PyObject *annotation, PyObject *body) {
    if (PyType_Check(annotation) || Py_IS_TYPE(annotation, &Py_GenericAliasType)) return false;
    PyObject *function = tc_callback_get(TC_CALLBACK(is_class_variable));
    PyObject *answer =
        function ? PyObject_CallFunctionObjArgs(function, annotation, body, NULL) : NULL;
    Py_XDECREF(answer);
    return answer ? answer == Py_True : -1;
}

static int set_default(tc_field *field, PyObject *value) {
    if (value == TC_NODEFAULT) return 0;
    if (Py_IS_TYPE(value, &tc_factory_type)) {
        field->default_factory = Py_NewRef(((tc_factory *)value)->factory);
        return 0;
    }
    if (PyList_CheckExact(value) || PyDict_CheckExact(value) || PySet_CheckExact(value) ||
        PyByteArray_CheckExact(value)) {
        if (PyObject_Size(value) == 0) {
            field->default_factory = Py_NewRef(Py_TYPE(value));
            return 0;
        }
        PyErr_Format(PyExc_TypeError,
                     "Using a non-empty mutable collection (%R) as a default value is unsafe. "
                     "Instead configure a `default_factory` for this field.",
                     value);
        return -1;
    }
    if (tc_is_struct(value) && !tc_struct_class_of(value)->frozen) {
        PyErr_Format(PyExc_TypeError,
                     "Using a mutable struct object (%R) as a default value is unsafe. Either "
                     "configure a `default_factory` for this field, or set `frozen=True` on `%s`",
                     value, Py_TYPE(value)->tp_name);
        return -1;
    }
    field->default_value = Py_NewRef(value);
    if (!PyType_HasFeature(Py_TYPE(value), Py_TPFLAGS_HEAPTYPE)) return 0;
    PyObject *checked = TC_CALL(warn_of_default, "(OO)", field->name, value);
    Py_XDECREF(checked);
    return checked ? 0 : -1;
}

static int apply_spec(tc_field_draft *draft, const tc_field_spec *spec) {
    tc_field_copy_options(&draft->field, &spec->field);
    if (spec->name != Py_None) Py_SETREF(draft->field.key.str, Py_NewRef(spec->name));
    PyObject *factory = spec->default_factory;
    /* What these two make is immutable, so one serves all instances. */
    if (factory == (PyObject *)&PyTuple_Type || factory == (PyObject *)&PyFrozenSet_Type)
        return (draft->field.default_value = PyObject_CallNoArgs(factory)) ? 0 : -1;
    if (factory != TC_NODEFAULT) draft->field.default_factory = Py_NewRef(factory);
    return set_default(&draft->field, spec->default_value);
}

static int apply_rename(tc_field *field, PyObject *rename) {
    PyObject *function = tc_callback_get(TC_CALLBACK(renamed));
    PyObject *key =
        function ? PyObject_CallFunctionObjArgs(function, field->name, rename, NULL) : NULL;
    if (!key) return -1;
    Py_SETREF(field->key.str, key);
    return 0;
}

/* A redefined field keeps its name in messages, and its other options, unless it is told
 * otherwise. */
static int declare(tc_field_draft *draft, PyObject *body, PyObject *rename) {
    PyObject *value = Py_XNewRef(PyDict_GetItemWithError(body, draft->field.name));
    if (value ? PyDict_DelItem(body, draft->field.name) < 0 : PyErr_Occurred() != NULL) {
        Py_XDECREF(value);
        return -1;
    }
    tc_field_spec *spec =
        value && Py_IS_TYPE(value, &tc_field_spec_type) ? (tc_field_spec *)value : NULL;
    int status =
        rename && (!spec || spec->name == Py_None) ? apply_rename(&draft->field, rename) : 0;
    if (status == 0 && value)
        status = spec ? apply_spec(draft, spec) : set_default(&draft->field, value);
    if (status == 0 && draft->field.extra && tc_field_is_required(&draft->field))
        draft->field.default_factory = Py_NewRef(&PyDict_Type);
    Py_XDECREF(value);
    return status;
}

/* A private dict. */
static PyObject *annotations_of(PyObject *body) {
    PyObject *annotations = Py_XNewRef(PyDict_GetItemWithError(body, TC_NAME(__annotations__)));
    if (!annotations && !PyErr_Occurred())
        annotations = PY_VERSION_HEX >= 0x030e0000 && tc_struct_base
                          ? TC_CALL(deferred_annotations, "(O)", body)
                          : PyDict_New();
    if (annotations)
        Py_SETREF(annotations,
                  PyDict_Check(annotations)
                      ? PyDict_Copy(annotations)
                      : PyErr_Format(PyExc_TypeError, "__annotations__ must be a dict"));
    return annotations;
}

static int check_name(PyObject *name) {
    if (!PyUnicode_CheckExact(name)) {
        PyErr_SetString(PyExc_TypeError, "__annotations__ keys must be strings");
        return -1;
    }
    PyObject *reserved[] = {TC_NAME(__dict__), TC_NAME(__weakref__),
                            TC_NAME(__tercel_cached_hash__)};
    for (size_t i = 0; i < TC_COUNT_OF(reserved); i++) {
        if (PyUnicode_Compare(name, reserved[i]) == 0) {
            PyErr_Format(PyExc_TypeError, "Cannot have a struct field named %R", name);
            return -1;
        }
    }
    return 0;
}

int tc_drafts_declare(tc_field_drafts *drafts, PyObject *body, PyObject *rename, bool kw_only,
                      PyObject *slots) {
    PyObject *annotations = annotations_of(body), *name, *annotation;
    int status = annotations ? 0 : -1;
    for (Py_ssize_t at = 0; status >= 0 && PyDict_Next(annotations, &at, &name, &annotation);) {
        if ((status = check_name(name)) || (status = is_class_variable(annotation, body))) continue;
        tc_field_draft *draft = open_draft(drafts, name);
        if (draft) draft->kw_only = kw_only;
        status = draft && (draft->field.offset || PyList_Append(slots, name) == 0)
                     ? declare(draft, body, rename)
                     : -1;
    }
    Py_XDECREF(annotations);
    return status < 0 ? -1 : 0;
}

static int check_defaults(const tc_field_drafts *drafts) {
    bool optional_seen = false;
    for (size_t i = 0; i < drafts->count; i++) {
        const tc_field *field = &drafts->items[i].field;
        if (drafts->items[i].kw_only) continue;
        if (optional_seen && tc_field_is_required(field)) {
            PyErr_Format(PyExc_TypeError,
                         "Required field '%U' cannot follow optional fields. Either reorder the "
                         "struct fields, or set `kw_only=True` in the struct definition.",
                         field->name);
            return -1;
        }
        optional_seen = !tc_field_is_required(field);
    }
    return 0;
}

static int check_key(PyObject *key) {
    for (Py_ssize_t i = 0; i < PyUnicode_GET_LENGTH(key); i++) {
        Py_UCS4 point = PyUnicode_READ_CHAR(key, i);
        if (point < ' ' || point == '"' || point == '\\') {
            PyErr_Format(PyExc_ValueError,
                         "Renamed field names must not contain '\\', '\"', or control characters "
                         "('\\u0000' to '\\u001F') - '%U' is invalid",
                         key);
            return -1;
        }
    }
    return 0;
}

static int check_renaming(const tc_field_drafts *drafts) {
    bool renamed = false;
    for (size_t i = 0; i < drafts->count; i++)
        renamed |= drafts->items[i].field.key.str != drafts->items[i].field.name;
    if (!renamed) return 0;
    PyObject *keys = PySet_New(NULL);
    int status = keys ? 0 : -1;
    for (size_t i = 0; status == 0 && i < drafts->count; i++)
        status = PySet_Add(keys, drafts->items[i].field.key.str);
    if (status == 0 && (size_t)PySet_GET_SIZE(keys) < drafts->count) {
        PyErr_SetString(PyExc_ValueError,
                        "Multiple fields rename to the same name, field names must be unique");
        status = -1;
    }
    Py_XDECREF(keys);
    for (size_t i = 0; status == 0 && i < drafts->count; i++)
        status = check_key(drafts->items[i].field.key.str);
    return status;
}

/* Adds a name that messages may use to those `taken`. */
static int claim_key(PyObject *taken, PyObject *key) {
    int found = PySet_Contains(taken, key);
    if (found > 0) PyErr_Format(PyExc_TypeError, "The alias %R is already a name in messages", key);
    return found ? -1 : PySet_Add(taken, key);
}

static int check_aliases(const tc_field_drafts *drafts, PyObject *tag_field) {
    const tc_field_draft *end = drafts->items + drafts->count, *aliased = drafts->items;
    while (aliased < end && !aliased->field.aliases) aliased++;
    if (aliased == end) return 0;
    PyObject *taken = PySet_New(NULL);
    int status = !taken ? -1 : tag_field ? PySet_Add(taken, tag_field) : 0;
    for (const tc_field_draft *draft = drafts->items; status == 0 && draft < end; draft++)
        if (!draft->field.extra && !draft->field.flatten)
            status = PySet_Add(taken, draft->field.key.str);
    for (; status == 0 && aliased < end; aliased++) {
        PyObject *aliases = aliased->field.aliases;
        for (Py_ssize_t i = 0; status == 0 && aliases && i < PyTuple_GET_SIZE(aliases); i++)
            status = claim_key(taken, PyTuple_GET_ITEM(aliases, i));
    }
    Py_XDECREF(taken);
    return status;
}

int tc_drafts_check(const tc_field_drafts *drafts, PyObject *tag_field) {
    if (check_defaults(drafts) < 0 || check_renaming(drafts) < 0 ||
        (drafts->count > 0 && check_aliases(drafts, tag_field) < 0))
        return -1;
    for (size_t i = 0; tag_field && i < drafts->count; i++) {
        if (PyUnicode_Compare(drafts->items[i].field.key.str, tag_field) == 0) {
            PyErr_Format(PyExc_ValueError,
                         "`tag_field='%U' conflicts with an existing field of that name",
                         tag_field);
            return -1;
        }
    }
    return 0;
}

static int find_new_slots(tc_field_drafts *drafts, tc_struct_class *cls) {
    const PyMemberDef *members = ((PyTypeObject *)cls)->tp_members;
    for (Py_ssize_t i = 0; i < Py_SIZE(cls); i++) {
        PyObject *name = PyUnicode_FromString(members[i].name);
        if (!name) return -1;
        tc_field_draft *draft = find_draft(drafts, name);
        if (draft)
            draft->field.offset = (size_t)members[i].offset;
        else if (PyUnicode_Compare(name, TC_NAME(__tercel_cached_hash__)) == 0)
            cls->hash_offset = (size_t)members[i].offset;
        Py_DECREF(name);
    }
    return 0;
}

static int move_field(tc_field_draft *draft, tc_struct_class *cls) {
    if (!draft->field.offset) {
        PyErr_Format(PyExc_RuntimeError, "Failed to get offset for %R", draft->field.name);
        return -1;
    }
    if (draft->field.extra) cls->extra = (Py_ssize_t)cls->count;
    cls->has_excluded |= draft->field.excluded;
    if (cls->first_default == cls->count && tc_field_is_required(&draft->field))
        cls->first_default++;
    tc_field *field = &cls->fields[cls->count++];
    *field = draft->field;
    draft->field = (tc_field){.key.str = field->key.str};
    return tc_key_init(&field->key, draft->field.key.str);
}

static int make_tuples(tc_struct_class *cls) {
    Py_ssize_t count = (Py_ssize_t)cls->count, first = (Py_ssize_t)cls->first_default;
    if (!(cls->names = PyTuple_New(count)) || !(cls->encode_names = PyTuple_New(count)) ||
        !(cls->defaults = PyTuple_New(count - first)))
        return -1;
    for (Py_ssize_t i = 0; i < count; i++) {
        const tc_field *field = &cls->fields[i];
        PyTuple_SET_ITEM(cls->names, i, Py_NewRef(field->name));
        PyTuple_SET_ITEM(cls->encode_names, i, Py_NewRef(field->key.str));
    }
    for (Py_ssize_t i = first; i < count; i++) {
        const tc_field *field = &cls->fields[i];
        PyObject *shown =
            field->default_factory
                ? tc_factory_new(field->default_factory)
                : Py_NewRef(field->default_value ? field->default_value : TC_NODEFAULT);
        if (!shown) {
            Py_CLEAR(cls->defaults);
            return -1;
        }
        PyTuple_SET_ITEM(cls->defaults, i - first, shown);
    }
    cls->match_args = PyTuple_GetSlice(cls->names, 0, (Py_ssize_t)cls->positional);
    return cls->match_args ? 0 : -1;
}

int tc_drafts_install(tc_field_drafts *drafts, tc_struct_class *cls) {
    if (find_new_slots(drafts, cls) < 0) return -1;
    if (!(cls->fields = PyMem_New(tc_field, drafts->count))) {
        PyErr_NoMemory();
        return -1;
    }
    cls->extra = -1;
    for (int kw_only = 0; kw_only <= 1; kw_only++) {
        cls->positional = cls->count;
        for (size_t i = 0; i < drafts->count; i++)
            if (drafts->items[i].kw_only == kw_only && move_field(&drafts->items[i], cls) < 0)
                return -1;
    }
    return make_tuples(cls);
}
