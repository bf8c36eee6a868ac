/* Defines a Struct class: reads its keywords, inherits the rest, and sets the new type up. */
#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "values/struct/parts.h"

#define OPTION_ROW(name, initial) {#name, initial, offsetof(tc_struct_class, name)},
static const struct {
    const char *name;
    bool initial;
    size_t offset;
} options[] = {TC_EACH_STRUCT_OPTION(OPTION_ROW)};

typedef struct {
    int8_t given[TC_STRUCT_OPTION_COUNT];
    bool kw_only;
    PyObject *given_tag, *tag_field, *rename; /* borrowed from the keywords or a base, or NULL */
    /* What the bases provide. */
    bool base_dict, base_weakref, plain_base_dict;
    size_t hash_offset;
    /* Owned. */
    PyObject *body, *slots, *tag;
    tc_field_drafts fields;
} definition;

static bool option(const definition *d, int index) {
    return d->given[index] == TC_OPTION_UNSET ? options[index].initial : d->given[index];
}

static int refuse(PyObject *type, const char *message) {
    PyErr_SetString(type, message);
    return -1;
}

static int inherit_from_plain_class(definition *d, PyTypeObject *base) {
    if (base == &PyBaseObject_Type) return 0;
    d->plain_base_dict |= base->tp_dictoffset != 0;
    PyObject *members = PyObject_GetAttr((PyObject *)base, TC_NAME(__dict__));
    PyObject *forbidden[] = {TC_NAME(__init__), TC_NAME(__new__)};
    int found = members ? 0 : -1;
    for (size_t i = 0; found == 0 && i < TC_COUNT_OF(forbidden); i++)
        if ((found = PySequence_Contains(members, forbidden[i])) > 0)
            PyErr_Format(PyExc_TypeError, "Struct base classes cannot define %U", forbidden[i]);
    Py_XDECREF(members);
    return found ? -1 : 0;
}

/* The bases are taken last to first, so that an earlier one wins. */
static int inherit(definition *d, PyObject *bases) {
    for (Py_ssize_t i = PyTuple_GET_SIZE(bases) - 1; i >= 0; i--) {
        PyTypeObject *type = (PyTypeObject *)PyTuple_GET_ITEM(bases, i);
        if (!PyType_Check(type)) return refuse(PyExc_TypeError, "All base classes must be types");
        d->base_dict |= type->tp_dictoffset != 0;
        d->base_weakref |= type->tp_weaklistoffset != 0;
        if (!PyObject_TypeCheck(type, &tc_struct_meta)) {
            if (inherit_from_plain_class(d, type) < 0) return -1;
            continue;
        }
        const tc_struct_class *base = (tc_struct_class *)type;
        if (!base->ready) {
            tc_struct_not_ready(type);
            return -1;
        }
        for (size_t k = 0; k < TC_STRUCT_OPTION_COUNT; k++)
            if (base->given[k] != TC_OPTION_UNSET) d->given[k] = base->given[k];
        if (base->given_tag) d->given_tag = base->given_tag;
        if (base->tag) d->tag_field = base->tag_key.str;
        if (base->given_rename) d->rename = base->given_rename;
        if (base->hash_offset) d->hash_offset = base->hash_offset;
        if (tc_drafts_inherit(&d->fields, base) < 0) return -1;
    }
    /* These follow from the slots that the bases have. */
    d->given[TC_STRUCT_dict] = d->given[TC_STRUCT_weakref] = d->given[TC_STRUCT_cache_hash] =
        TC_OPTION_UNSET;
    return 0;
}

static bool is_named(PyObject *keyword, const char *name) {
    return PyUnicode_Check(keyword) && PyUnicode_CompareWithASCIIString(keyword, name) == 0;
}

static int read_keyword(definition *d, PyObject *keyword, PyObject *value, const char *caller) {
    for (size_t i = 0; i < TC_STRUCT_OPTION_COUNT; i++)
        if (is_named(keyword, options[i].name)) return d->given[i] = (int8_t)PyObject_IsTrue(value);
    if (is_named(keyword, "kw_only")) {
        int truth = PyObject_IsTrue(value);
        d->kw_only = truth > 0;
        return truth;
    }
    if (is_named(keyword, "tag")) {
        if (value != Py_None) d->given_tag = value;
    } else if (is_named(keyword, "tag_field")) {
        if (value != Py_None) d->tag_field = value;
    } else if (is_named(keyword, "rename")) {
        d->rename = value == Py_None ? NULL : value;
    } else if (is_named(keyword, "extra")) {
        return refuse(PyExc_TypeError,
                      "A Struct has no keyword `extra`: `forbid_unknown_fields=True` refuses "
                      "unknown fields, and a dict with `field(extra=True)` keeps them");
    } else {
        /* In the words of this version of Python. */
        if (PY_VERSION_HEX >= 0x030d0000)
            PyErr_Format(PyExc_TypeError, "%s() got an unexpected keyword argument %R", caller,
                         keyword);
        else
            PyErr_Format(PyExc_TypeError, "%R is an invalid keyword argument for %s()", keyword,
                         caller);
        return -1;
    }
    return 0;
}

static int read_keywords(definition *d, PyObject *keywords, const char *caller) {
    PyObject *keyword, *value;
    for (Py_ssize_t at = 0; keywords && PyDict_Next(keywords, &at, &keyword, &value);)
        if (read_keyword(d, keyword, value, caller) < 0) return -1;
    return 0;
}

static int check_body(PyObject *body) {
    PyObject *forbidden[] = {TC_NAME(__init__), TC_NAME(__new__), TC_NAME(__slots__)};
    for (size_t i = 0; i < TC_COUNT_OF(forbidden); i++) {
        int found = PyDict_Contains(body, forbidden[i]);
        if (found > 0) PyErr_Format(PyExc_TypeError, "Struct types cannot define %U", forbidden[i]);
        if (found) return -1;
    }
    return 0;
}

/* For an option that takes a slot, which a subclass cannot give up. */
static int add_slot(definition *d, int index, bool inherited, PyObject *slot) {
    if (!inherited) return option(d, index) ? PyList_Append(d->slots, slot) : 0;
    if (d->given[index] == false) {
        PyErr_Format(PyExc_ValueError, "Cannot set `%s=False` if base class already has `%s=True`",
                     options[index].name, options[index].name);
        return -1;
    }
    d->given[index] = true;
    return 0;
}

static int check_options(const definition *d) {
    if (!option(d, TC_STRUCT_eq) && option(d, TC_STRUCT_order))
        return refuse(PyExc_ValueError, "Cannot set eq=False and order=True");
    if (option(d, TC_STRUCT_cache_hash) && !d->hash_offset && !option(d, TC_STRUCT_frozen))
        return refuse(PyExc_ValueError, "Cannot set cache_hash=True without frozen=True");
    if (option(d, TC_STRUCT_gc)) return 0;
    if (d->plain_base_dict)
        return refuse(PyExc_ValueError,
                      "Cannot set gc=False when inheriting from non-struct types with a __dict__");
    if (d->base_dict || option(d, TC_STRUCT_dict))
        return refuse(PyExc_ValueError, "Cannot set gc=False and dict=True");
    if (d->base_weakref || option(d, TC_STRUCT_weakref))
        return refuse(PyExc_ValueError, "Cannot set gc=False and weakref=True at the same time, "
                                        "due to possible memory corruption");
    return 0;
}

static int check_special_fields(const definition *d) {
    size_t extra = 0, excluded = 0;
    bool needs_keys = false;
    for (size_t i = 0; i < d->fields.count; i++) {
        const tc_field *field = &d->fields.items[i].field;
        extra += field->extra;
        excluded += field->excluded;
        needs_keys |= field->flatten || field->aliases;
    }
    if (needs_keys && option(d, TC_STRUCT_array_like))
        return refuse(PyExc_TypeError, "Cannot set array_like=True with a field that has aliases "
                                       "or flatten=True, since an array has no names");
    if (extra > 1) return refuse(PyExc_ValueError, "Only one field can have extra=True");
    if (extra && option(d, TC_STRUCT_forbid_unknown_fields))
        return refuse(PyExc_ValueError,
                      "Cannot set forbid_unknown_fields=True with a field that has extra=True");
    if ((extra || excluded) && option(d, TC_STRUCT_array_like))
        return refuse(PyExc_ValueError, "Cannot set array_like=True with a field that has "
                                        "extra=True or exclude=True");
    return 0;
}

/* The qualified name, less any function that the class is defined in. */
static PyObject *name_for_tag(PyObject *name, PyObject *body) {
    PyObject *qualified = tc_dict_find_name(body, "__qualname__");
    if (!qualified || !PyUnicode_Check(qualified)) qualified = name;
    PyObject *parts = PyObject_CallMethod((PyObject *)&PyUnicode_Type, "rpartition", "Os",
                                          qualified, "<locals>.");
    if (parts) Py_SETREF(parts, PyUnicode_FromObject(PyTuple_GET_ITEM(parts, 2)));
    return parts;
}

static int resolve_tag(definition *d, PyObject *name) {
    PyObject *given = d->given_tag;
    if (given == Py_False || (!given && !d->tag_field)) {
        d->given_tag = d->tag_field = NULL;
        return 0;
    }
    bool computed = given && PyCallable_Check(given);
    d->tag =
        computed || !given || given == Py_True ? name_for_tag(name, d->body) : Py_NewRef(given);
    if (d->tag && computed) Py_SETREF(d->tag, PyObject_CallOneArg(given, d->tag));
    if (!d->tag) return -1;
    int overflow = 0;
    if (PyLong_CheckExact(d->tag))
        PyLong_AsLongLongAndOverflow(d->tag, &overflow);
    else if (!PyUnicode_CheckExact(d->tag))
        return refuse(PyExc_TypeError, "`tag` must be a `str` or an `int`");
    if (overflow)
        return refuse(PyExc_ValueError, "Integer `tag` values must be within [-2**63, 2**63 - 1]");
    if (!d->tag_field) d->tag_field = TC_NAME(type);
    return PyUnicode_CheckExact(d->tag_field)
               ? 0
               : refuse(PyExc_TypeError, "`tag_field` must be a `str`");
}

static int prepare(definition *d, PyObject *name, PyObject *body) {
    if (check_body(body) < 0 || !(d->body = PyDict_Copy(body)) || !(d->slots = PyList_New(0)) ||
        check_options(d) < 0 ||
        tc_drafts_declare(&d->fields, d->body, d->rename, d->kw_only, d->slots) < 0 ||
        add_slot(d, TC_STRUCT_weakref, d->base_weakref, TC_NAME(__weakref__)) < 0 ||
        add_slot(d, TC_STRUCT_dict, d->base_dict, TC_NAME(__dict__)) < 0 ||
        add_slot(d, TC_STRUCT_cache_hash, d->hash_offset, TC_NAME(__tercel_cached_hash__)) < 0 ||
        resolve_tag(d, name) < 0 || tc_drafts_check(&d->fields, d->tag_field) < 0 ||
        check_special_fields(d) < 0 || PyList_Sort(d->slots) < 0)
        return -1;
    PyObject *slots = PyList_AsTuple(d->slots);
    int status = slots ? PyDict_SetItem(d->body, TC_NAME(__slots__), slots) : -1;
    Py_XDECREF(slots);
    return status;
}

/* Instances are made without any base's __new__, so they can hold nothing but slots. */
static int check_layout(PyTypeObject *type) {
    for (PyTypeObject *base = type->tp_base; base; base = base->tp_base) {
        if (base->tp_dealloc != type->tp_dealloc && base->tp_dealloc != tc_struct_dealloc &&
            (size_t)base->tp_basicsize != sizeof(PyObject)) {
            PyErr_Format(PyExc_TypeError, "Struct types cannot inherit from %s", base->tp_name);
            return -1;
        }
    }
    return 0;
}

static int set_memory_slots(PyTypeObject *type, bool gc, bool has_only_slots) {
    if (check_layout(type) < 0) return -1;
    /* Without the GIL, only CPython's own function can release the class without contention. */
    if (!TC_FREE_THREADED && has_only_slots) type->tp_dealloc = tc_struct_dealloc;
    type->tp_flags =
        gc ? type->tp_flags | Py_TPFLAGS_HAVE_GC : type->tp_flags & ~Py_TPFLAGS_HAVE_GC;
    type->tp_free = gc                 ? PyObject_GC_Del
                    : TC_FREE_THREADED ? tc_struct_free_untracked
                                       : PyObject_Free;
    return 0;
}

/* type.__new__ makes every class one that the collector knows, and then runs __set_name__ and
 * __init_subclass__, which could give it an instance. So a class with gc=False has one of these
 * first in its body: its __set_name__ turns the collector off before any other is called. */
static PyObject *leave_collector(TC_UNUSED PyObject *self, PyObject *args);

static PyTypeObject first_member_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core._FirstMember",
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_methods = (PyMethodDef[]){{"__set_name__", leave_collector, METH_VARARGS, NULL},
                                  {NULL, NULL, 0, NULL}},
};

static PyObject *leave_collector(PyObject *self, PyObject *args) {
    PyTypeObject *type;
    PyObject *name;
    if (!PyArg_ParseTuple(args, "O!U", &tc_struct_meta, &type, &name)) return NULL;
    if (((tc_struct_class *)type)->ready || PyDict_GetItem(type->tp_dict, name) != self)
        return PyErr_Format(PyExc_TypeError, "%s is not being defined", type->tp_name);
    if (PyDict_DelItem(type->tp_dict, name) < 0) return NULL;
    PyType_Modified(type);
    return set_memory_slots(type, false, true) < 0 ? NULL : Py_NewRef(Py_None);
}

static int put_first_member(definition *d) {
    PyObject *member =
        PyType_Ready(&first_member_type) < 0 ? NULL : PyType_GenericAlloc(&first_member_type, 0);
    PyObject *body = Py_BuildValue("{sN}", "__tercel_first_member__", member);
    int status = body ? PyDict_Update(body, d->body) : -1;
    if (body) Py_SETREF(d->body, body);
    return status;
}

/* ABCMeta.__new__ is not reached when StructMeta comes before it in a metaclass's bases. */
static int set_up_abstract_class(PyObject *cls) {
    if (Py_IS_TYPE(cls, &tc_struct_meta) ||
        !tc_class_is_base_of(TC_CALLBACK(abc_meta), Py_TYPE(cls)))
        return 0;
    PyObject *result = TC_CALL(abc_init, "(O)", cls);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

static int complete(definition *d, tc_struct_class *cls) {
    PyTypeObject *type = (PyTypeObject *)cls;
    for (int i = 0; i < TC_STRUCT_OPTION_COUNT; i++) {
        cls->given[i] = d->given[i];
        *(bool *)((char *)cls + options[i].offset) = option(d, i);
    }
    cls->given_tag = Py_XNewRef(d->given_tag);
    cls->given_rename = Py_XNewRef(d->rename);
    cls->hash_offset = d->hash_offset;
    cls->tag = Py_XNewRef(d->tag);
    if ((cls->gc && set_memory_slots(type, true, !cls->dict && !cls->weakref) < 0) ||
        (d->tag && tc_key_init(&cls->tag_key, d->tag_field) < 0) ||
        tc_drafts_install(&d->fields, cls) < 0 || set_up_abstract_class((PyObject *)cls) < 0)
        return -1;
    if (tc_type_lookup(type, TC_NAME(__post_init__)) &&
        !(cls->post_init = PyObject_GetAttr((PyObject *)cls, TC_NAME(__post_init__))))
        return -1;
    type->tp_vectorcall = tc_struct_call;
    if (cls->frozen) type->tp_setattro = tc_struct_refuse_assignment;
    PyType_Modified(type);
    cls->ready = true;
    return 0;
}

/* The most derived of the metaclasses. type.__new__ reports a conflict among them. */
static PyTypeObject *winning_metaclass(PyTypeObject *meta, PyObject *bases) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(bases); i++) {
        PyTypeObject *candidate = Py_TYPE(PyTuple_GET_ITEM(bases, i));
        if (PyType_IsSubtype(candidate, meta)) meta = candidate;
    }
    return meta;
}

static PyObject *new_type(newfunc make, PyTypeObject *meta, PyObject *name, PyObject *bases,
                          PyObject *body, PyObject *keywords) {
    PyObject *args = PyTuple_Pack(3, name, bases, body);
    PyObject *type = args ? make(meta, args, keywords) : NULL;
    Py_XDECREF(args);
    return type;
}

PyObject *tc_struct_define(PyTypeObject *meta, PyObject *name, PyObject *bases, PyObject *body,
                           PyObject *keywords, const char *caller) {
    PyTypeObject *winner = winning_metaclass(meta, bases);
    if (winner != meta) return new_type(winner->tp_new, winner, name, bases, body, keywords);
    definition d = {0};
    memset(d.given, TC_OPTION_UNSET, sizeof d.given);
    PyObject *cls = NULL;
    if (inherit(&d, bases) == 0 && read_keywords(&d, keywords, caller) == 0 &&
        prepare(&d, name, body) == 0 && (option(&d, TC_STRUCT_gc) || put_first_member(&d) == 0))
        cls = new_type(PyType_Type.tp_new, meta, name, bases, d.body, NULL);
    if (cls && complete(&d, (tc_struct_class *)cls) < 0) Py_CLEAR(cls);
    tc_drafts_clear(&d.fields);
    Py_XDECREF(d.body);
    Py_XDECREF(d.slots);
    Py_XDECREF(d.tag);
    return cls;
}
