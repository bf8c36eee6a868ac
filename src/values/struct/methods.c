/* The methods of Struct instances. Each holds the class and the values that it is using while
 * Python code runs, since that code may assign either. */
#include "cpy/numbers.h"
#include "values/struct/parts.h"

/* A new reference. The base that holds these methods can be mixed into any class. */
TC_INLINE tc_struct_class *hold_class(PyObject *self) {
    if (tc_unlikely(!tc_is_struct(self))) return tc_struct_not_ready(Py_TYPE(self));
    return (tc_struct_class *)Py_NewRef(Py_TYPE(self));
}

PyObject *tc_struct_as_tuple(PyObject *self) {
    TC_LOCK(self);
    tc_struct_class *cls = hold_class(self);
    if (!cls) return NULL;
    PyObject *tuple = PyTuple_New((Py_ssize_t)cls->count);
    for (size_t i = 0; tuple && i < cls->count; i++) {
        PyObject *value = tc_struct_get(self, &cls->fields[i]);
        if (value)
            PyTuple_SET_ITEM(tuple, (Py_ssize_t)i, Py_NewRef(value));
        else
            Py_CLEAR(tuple);
    }
    Py_DECREF(cls);
    return tuple;
}

PyObject *tc_struct_as_dict(PyObject *self) {
    TC_LOCK(self);
    tc_struct_class *cls = hold_class(self);
    if (!cls) return NULL;
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < cls->count; i++) {
        PyObject *value = tc_struct_get(self, &cls->fields[i]);
        if (!value || PyDict_SetItem(dict, cls->fields[i].name, value) < 0) Py_CLEAR(dict);
    }
    Py_DECREF(cls);
    return dict;
}

/* Fills the slots of `copy` that are still empty. */
static int copy_fields(const tc_struct_class *cls, PyObject *self, PyObject *copy) {
    TC_LOCK(self);
    for (size_t i = 0; i < cls->count; i++) {
        PyObject **slot = tc_struct_slot(copy, &cls->fields[i]);
        if (!*slot && !(*slot = Py_XNewRef(tc_struct_get(self, &cls->fields[i])))) return -1;
    }
    return 0;
}

static PyObject *struct_copy(PyObject *self, TC_UNUSED PyObject *unused) {
    tc_struct_class *cls = hold_class(self);
    if (!cls) return NULL;
    PyObject *copy = tc_struct_alloc(cls);
    if (copy && copy_fields(cls, self, copy) < 0) Py_CLEAR(copy);
    if (copy) tc_struct_track(cls, copy);
    Py_DECREF(cls);
    return copy;
}

PyObject *tc_struct_replace(PyObject *self, PyObject *const *values, PyObject *kwnames) {
    tc_struct_class *cls = hold_class(self);
    if (!cls) return NULL;
    PyObject *copy = tc_struct_alloc(cls);
    for (Py_ssize_t i = 0; copy && kwnames && i < PyTuple_GET_SIZE(kwnames); i++) {
        PyObject *name = PyTuple_GET_ITEM(kwnames, i);
        Py_ssize_t index = tc_struct_find(cls, name);
        if (index >= 0) {
            Py_XSETREF(*tc_struct_slot(copy, &cls->fields[index]), Py_NewRef(values[i]));
        } else {
            PyErr_Format(PyExc_TypeError, "`%s` has no field '%S'", Py_TYPE(copy)->tp_name, name);
            Py_CLEAR(copy);
        }
    }
    if (copy && (copy_fields(cls, self, copy) < 0 || tc_struct_finish_given(cls, copy) < 0))
        Py_CLEAR(copy);
    Py_DECREF(cls);
    return copy;
}

static PyObject *struct_replace(PyObject *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *kwnames) {
    if (count) return PyErr_Format(PyExc_TypeError, "Extra positional arguments provided");
    return tc_struct_replace(self, args, kwnames);
}

static PyObject *struct_reduce(PyObject *self, TC_UNUSED PyObject *unused) {
    tc_struct_class *cls = hold_class(self);
    if (!cls) return NULL;
    PyObject *result = NULL, *function;
    if (cls->positional == cls->count)
        result = Py_BuildValue("(ON)", cls, tc_struct_as_tuple(self));
    else if ((function = tc_callback_get(TC_CALLBACK(rebuild_struct))))
        result = Py_BuildValue("(O(ON))", function, cls, tc_struct_as_dict(self));
    Py_DECREF(cls);
    return result;
}

static bool is_shown(const tc_struct_class *cls, const tc_field *field, PyObject *value) {
    return !cls->repr_omit_defaults || !tc_field_has_default(field, value);
}

/* A new reference to what a repr shows for a field. */
static PyObject *shown_value(const tc_field *field, PyObject *value) {
    return field->secret ? PyUnicode_FromString("***") : Py_NewRef(value);
}

static PyObject *shown_text(const tc_field *field, PyObject *value) {
    PyObject *shown = shown_value(field, value);
    if (shown) Py_SETREF(shown, PyObject_Repr(shown));
    return shown;
}

/* The names and values to show, as a list of pairs. */
static PyObject *struct_rich_repr(PyObject *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    tc_struct_class *cls = hold_class(self);
    if (!cls) return NULL;
    PyObject *pairs = PyList_New(0);
    for (size_t i = 0; pairs && i < cls->count; i++) {
        const tc_field *field = &cls->fields[i];
        PyObject *value = Py_XNewRef(tc_struct_get(self, field));
        if (!value || is_shown(cls, field, value)) {
            PyObject *pair =
                value ? Py_BuildValue("(ON)", field->name, shown_value(field, value)) : NULL;
            if (!pair || PyList_Append(pairs, pair) < 0) Py_CLEAR(pairs);
            Py_XDECREF(pair);
        }
        Py_XDECREF(value);
    }
    Py_DECREF(cls);
    return pairs;
}

/* Writes `text` and then `after` into a new str that has room, and returns the next index. */
TC_INLINE Py_ssize_t put_text(PyObject *into, Py_ssize_t at, PyObject *text, const char *after) {
    Py_ssize_t length = PyUnicode_GET_LENGTH(text);
    if (PyUnicode_KIND(into) == PyUnicode_1BYTE_KIND)
        memcpy(PyUnicode_1BYTE_DATA(into) + at, PyUnicode_DATA(text), (size_t)length);
    else
        PyUnicode_CopyCharacters(into, at, text, 0, length);
    for (at += length; *after; after++, at++)
        PyUnicode_WRITE(PyUnicode_KIND(into), PyUnicode_DATA(into), at, (Py_UCS4)*after);
    return at;
}

/* `texts` has each field's repr, or None for one that is not shown. */
static PyObject *lay_out(const tc_struct_class *cls, PyObject *texts) {
    PyObject *name = cls->heap.ht_name;
    Py_ssize_t length = PyUnicode_GET_LENGTH(name) + 2, at = 0, shown = 0;
    Py_UCS4 widest = PyUnicode_MAX_CHAR_VALUE(name);
    for (size_t i = 0; i < cls->count; i++) {
        PyObject *text = PyTuple_GET_ITEM(texts, i), *label = cls->fields[i].name;
        if (text == Py_None) continue;
        length += (shown++ ? 3 : 1) + PyUnicode_GET_LENGTH(label) + PyUnicode_GET_LENGTH(text);
        widest =
            Py_MAX(widest, Py_MAX(PyUnicode_MAX_CHAR_VALUE(label), PyUnicode_MAX_CHAR_VALUE(text)));
    }
    PyObject *result = PyUnicode_New(length, widest);
    if (!result) return NULL;
    at = put_text(result, at, name, "(");
    for (size_t i = 0; i < cls->count; i++) {
        PyObject *text = PyTuple_GET_ITEM(texts, i);
        if (text == Py_None) continue;
        at = put_text(result, at, cls->fields[i].name, "=");
        at = put_text(result, at, text, --shown ? ", " : "");
    }
    PyUnicode_WRITE(PyUnicode_KIND(result), PyUnicode_DATA(result), at, ')');
    return result;
}

static PyObject *describe(const tc_struct_class *cls, PyObject *self) {
    TC_LOCK(self);
    PyObject *texts = PyTuple_New((Py_ssize_t)cls->count);
    for (size_t i = 0; texts && i < cls->count; i++) {
        PyObject *text = Py_XNewRef(tc_struct_get(self, &cls->fields[i]));
        if (text)
            Py_SETREF(text, is_shown(cls, &cls->fields[i], text) ? shown_text(&cls->fields[i], text)
                                                                 : Py_NewRef(Py_None));
        if (text)
            PyTuple_SET_ITEM(texts, (Py_ssize_t)i, text);
        else
            Py_CLEAR(texts);
    }
    if (texts) Py_SETREF(texts, lay_out(cls, texts));
    return texts;
}

static PyObject *struct_repr(PyObject *self) {
    int inside = Py_ReprEnter(self);
    if (inside) return inside < 0 ? NULL : PyUnicode_FromString("...");
    tc_struct_class *cls = hold_class(self);
    PyObject *text = cls ? describe(cls, self) : NULL;
    Py_XDECREF(cls);
    Py_ReprLeave(self);
    return text;
}

enum { UNDECIDED = 2 };

/* Equality of the commonest values, for which no Python code runs. */
TC_INLINE int scalars_equal(PyObject *a, PyObject *b) {
    PyTypeObject *type = Py_TYPE(a);
    int64_t left, right;
    if (type != Py_TYPE(b)) return UNDECIDED;
    if (type == &PyLong_Type && tc_int_get(a, &left) && tc_int_get(b, &right)) return left == right;
    if (type == &PyFloat_Type) return PyFloat_AS_DOUBLE(a) == PyFloat_AS_DOUBLE(b);
    if (type != &PyUnicode_Type || !PyUnicode_IS_COMPACT(a) || !PyUnicode_IS_COMPACT(b))
        return UNDECIDED;
    size_t length = (size_t)PyUnicode_GET_LENGTH(a), width = PyUnicode_KIND(a);
    return length == (size_t)PyUnicode_GET_LENGTH(b) && width == PyUnicode_KIND(b) &&
           memcmp(PyUnicode_DATA(a), PyUnicode_DATA(b), length * width) == 0;
}

/* The result of `operation` if these two values decide it, or else NULL with *equal set. */
TC_OUTLINE PyObject *compare_values(PyObject *a, PyObject *b, int operation, bool *equal) {
    Py_INCREF(a);
    Py_INCREF(b);
    int same = PyObject_RichCompareBool(a, b, Py_EQ);
    PyObject *result = NULL;
    if (same == 0)
        result = operation == Py_EQ || operation == Py_NE ? PyBool_FromLong(operation == Py_NE)
                                                          : PyObject_RichCompare(a, b, operation);
    *equal = same > 0;
    Py_DECREF(a);
    Py_DECREF(b);
    return result;
}

TC_INLINE PyObject *compare_fields(const tc_struct_class *cls, PyObject *self, PyObject *other,
                                   int operation) {
    const tc_field *end = cls->fields + (self == other ? 0 : cls->count);
    for (const tc_field *field = cls->fields; field < end; field++) {
        PyObject *a = *tc_struct_slot(self, field), *b = *tc_struct_slot(other, field);
        if (tc_unlikely(!a || !b)) return tc_field_is_unset(field);
        if (a == b) continue;
        int verdict = scalars_equal(a, b);
        if (verdict == true) continue;
        if (verdict == false && (operation == Py_EQ || operation == Py_NE))
            return Py_NewRef(operation == Py_NE ? Py_True : Py_False);
        bool equal = false;
        PyObject *result = verdict == false ? Py_TYPE(a)->tp_richcompare(a, b, operation)
                                            : compare_values(a, b, operation, &equal);
        if (!equal) return result;
    }
    return Py_NewRef(operation == Py_EQ || operation == Py_LE || operation == Py_GE ? Py_True
                                                                                    : Py_False);
}

static PyObject *struct_compare(PyObject *self, PyObject *other, int operation) {
    TC_LOCK_BOTH(self, other);
    if (Py_TYPE(self) != Py_TYPE(other) || tc_unlikely(!tc_is_struct(self)))
        Py_RETURN_NOTIMPLEMENTED;
    tc_struct_class *cls = tc_struct_class_of(self);
    if (!(operation == Py_EQ || operation == Py_NE ? cls->eq : cls->order))
        Py_RETURN_NOTIMPLEMENTED;
    /* A class may define __eq__ alone, and then != must be its opposite. */
    if (operation == Py_NE && tc_unlikely(Py_TYPE(self)->tp_richcompare != struct_compare))
        return PyBaseObject_Type.tp_richcompare(self, other, operation);
    Py_INCREF(cls);
    PyObject *result = compare_fields(cls, self, other, operation);
    Py_DECREF(cls);
    return result;
}

/* One round of xxHash, with which CPython combines the hashes of a tuple's items. */
TC_INLINE uint64_t mix(uint64_t state, Py_hash_t hash) {
    state += (uint64_t)hash * UINT64_C(14029467366897019727);
    return (state << 31 | state >> 33) * UINT64_C(11400714785074694791);
}

TC_INLINE Py_hash_t hash_value(PyObject *value) {
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyUnicode_Type || type == &PyLong_Type || type == &PyFloat_Type)
        return type->tp_hash(value);
    if (Py_EnterRecursiveCall(" while hashing a Struct")) return -1;
    Py_INCREF(value);
    Py_hash_t hash = PyObject_Hash(value);
    Py_DECREF(value);
    Py_LeaveRecursiveCall();
    return hash;
}

/* On 64-bit machines, this is hash((cls, *values)). */
static Py_hash_t hash_fields(tc_struct_class *cls, PyObject *self) {
    const uint64_t seed = UINT64_C(2870177450012600261);
    uint64_t state = mix(seed, PyBaseObject_Type.tp_hash((PyObject *)cls));
    for (size_t i = 0; i < cls->count; i++) {
        PyObject *value = tc_struct_get(self, &cls->fields[i]);
        Py_hash_t hash = value ? hash_value(value) : -1;
        if (hash == -1) return -1;
        state = mix(state, hash);
    }
    Py_hash_t hash = (Py_hash_t)(state + ((cls->count + 1) ^ seed ^ 3527539));
    return hash == -1 ? 1546275796 : hash;
}

static Py_hash_t struct_hash(PyObject *self) {
    TC_LOCK(self);
    if (!tc_is_struct(self) || !tc_struct_class_of(self)->eq)
        return PyBaseObject_Type.tp_hash(self);
    tc_struct_class *cls = tc_struct_class_of(self);
    if (!cls->frozen) return PyObject_HashNotImplemented(self);
    PyObject **cache = cls->hash_offset ? (PyObject **)((char *)self + cls->hash_offset) : NULL;
    if (cache && *cache) return PyLong_AsSsize_t(*cache);
    Py_INCREF(cls);
    Py_hash_t hash = hash_fields(cls, self);
    Py_DECREF(cls);
    if (hash != -1 && cache && !*cache && !(*cache = PyLong_FromSsize_t(hash))) return -1;
    return hash;
}

/* The metaclass's attributes do not show on instances by themselves. */
static PyObject *get_from_class(PyObject *self, void *name) {
    if (!tc_is_struct(self)) return PyErr_Format(PyExc_AttributeError, "%s", (const char *)name);
    return PyObject_GetAttrString((PyObject *)Py_TYPE(self), name);
}

#define FROM_CLASS(name) {name, get_from_class, NULL, NULL, name}
static PyGetSetDef struct_getters[] = {
    FROM_CLASS("__struct_fields__"),   FROM_CLASS("__struct_encode_fields__"),
    FROM_CLASS("__struct_defaults__"), FROM_CLASS("__struct_config__"),
    {NULL, NULL, NULL, NULL, NULL},
};

static PyMethodDef struct_methods[] = {
    {"__copy__", struct_copy, METH_NOARGS, "__copy__($self, /)\n--\n\nReturn a shallow copy."},
    {"__replace__", TC_METHOD(struct_replace), METH_FASTCALL | METH_KEYWORDS,
     "__replace__($self, /, **changes)\n--\n\nReturn a copy with some fields changed."},
    {"__reduce__", struct_reduce, METH_NOARGS, "__reduce__($self, /)\n--\n\nSupport pickling."},
    {"__rich_repr__", struct_rich_repr, METH_NOARGS,
     "__rich_repr__($self, /)\n--\n\nReturn the fields for rich to print."},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_struct_mixin = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core._StructMixin",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
    .tp_setattro = tc_struct_assign,
    .tp_repr = struct_repr,
    .tp_richcompare = struct_compare,
    .tp_hash = struct_hash,
    .tp_methods = struct_methods,
    .tp_getset = struct_getters,
};
