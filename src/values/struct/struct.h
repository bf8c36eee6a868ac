/* tercel.Struct: the layout of its classes, and how an instance is made.
 *
 * A decoder calls tc_struct_alloc, stores a new reference in each slot, gives those still NULL
 * their tc_field_default, and calls tc_struct_finish. Py_DECREF is right at any point in between.
 * Whoever runs Python code must hold the class: an instance's __class__ can be assigned.
 * The slots of an instance that other threads may know are read under its TC_LOCK. */
#ifndef TC_VALUES_STRUCT_STRUCT_H
#define TC_VALUES_STRUCT_STRUCT_H

#include "cpy/threads.h"

/* Borrowed for good. */
extern TC_INTERNAL PyObject tc_unset_object, tc_nodefault_object;
#define TC_UNSET (&tc_unset_object)
#define TC_NODEFAULT (&tc_nodefault_object)

enum { TC_SHORT_KEY = 32 };

/* A name as messages have it. */
typedef struct {
    PyObject *str;       /* exact, compact and interned */
    const uint8_t *utf8; /* owned by `str`, and followed by a NUL */
    size_t size;
    bool is_short;              /* ASCII that needs no escape, shorter than TC_SHORT_KEY */
    uint8_t text[TC_SHORT_KEY]; /* if so, a copy padded with zeros */
} tc_key;

/* For an exact str. The key holds a reference in `str`, also on failure. */
int tc_key_init(tc_key *key, PyObject *str);

/* The keywords of field() that are true or false, each with its member of tc_field. Parsing,
 * inheritance and __struct_field_options__ follow from this. */
#define TC_EACH_FIELD_FLAG(X)                                                      \
    X(exclude, excluded) /* decoded like any other, and never encoded */           \
    X(extra, extra)      /* its dict takes the unknown keys */                     \
    X(flatten, flatten)  /* its Struct's fields stand among those of its parent */ \
    X(secret, secret)    /* repr and errors do not show it */

#define TC_FIELD_FLAG_MEMBER(keyword, member) bool member;

typedef struct {
    size_t offset;             /* of the slot in an instance; it holds NULL once deleted */
    PyObject *name;            /* exact and interned */
    PyObject *default_value;   /* or NULL */
    PyObject *default_factory; /* or NULL; a field with neither is required */
    PyObject *aliases;         /* a tuple of exact strs, or NULL */
    TC_EACH_FIELD_FLAG(TC_FIELD_FLAG_MEMBER)
    tc_key key;
} tc_field;

/* The class keywords that are true or false, each with its default. */
#define TC_EACH_STRUCT_OPTION(X)    \
    X(frozen, false)                \
    X(eq, true)                     \
    X(order, false)                 \
    X(array_like, false)            \
    X(gc, true)                     \
    X(dict, false)                  \
    X(weakref, false)               \
    X(cache_hash, false)            \
    X(forbid_unknown_fields, false) \
    X(omit_defaults, false)         \
    X(omit_none, false)             \
    X(repr_omit_defaults, false)    \
    X(validate, false)

#define TC_STRUCT_OPTION_INDEX(name, initial) TC_STRUCT_##name,
#define TC_STRUCT_OPTION_FIELD(name, initial) bool name;
enum { TC_EACH_STRUCT_OPTION(TC_STRUCT_OPTION_INDEX) TC_STRUCT_OPTION_COUNT, TC_OPTION_UNSET = -1 };

typedef struct {
    PyHeapTypeObject heap;
    tc_field *fields; /* in the order of __struct_fields__ */
    size_t count;
    size_t positional;    /* the first so many may be given by position */
    size_t first_default; /* every field before this one is required; `count` if all are */
    Py_ssize_t extra;     /* the field whose dict takes unknown keys, or -1; its own key is not one
                             of the message's. Never with array_like or forbid_unknown_fields */
    PyObject *tag;        /* a str, an int that int64_t holds, or NULL */
    tc_key tag_key;       /* if there is a tag */
    PyObject *post_init;  /* or NULL */
    PyObject *plan;       /* for the decoders to keep what they compile: NULL in every new class,
                             and traversed, cleared and released with it */
    size_t hash_offset;   /* of the slot that caches the hash, or 0 */
    bool ready;           /* false while __init_subclass__ runs: nothing else here is set yet */
    TC_EACH_STRUCT_OPTION(TC_STRUCT_OPTION_FIELD)
    bool has_excluded;
    PyObject *names, *encode_names, *defaults, *match_args; /* the tuples that Python sees */

    /* What subclasses inherit: the class keywords as given, which may be NULL or TC_OPTION_UNSET.
     */
    PyObject *given_tag, *given_rename;
    int8_t given[TC_STRUCT_OPTION_COUNT];
} tc_struct_class;

extern TC_INTERNAL PyTypeObject tc_struct_meta, tc_unset_type;

/* Checks an instance against its class's annotations, for validate=True. Returns 0 or -1. */
typedef int tc_struct_validator(PyObject *object);

/* Adds the Struct machinery to tercel._core. */
int tc_struct_init(PyObject *module, tc_struct_validator *validator);

/* Whether `type`, which may be any object, is a finished Struct class. */
TC_INLINE bool tc_is_struct_class(PyObject *type) {
    PyTypeObject *meta = Py_TYPE(type);
    return (meta == &tc_struct_meta ||
            (meta != &PyType_Type && PyType_IsSubtype(meta, &tc_struct_meta))) &&
           ((tc_struct_class *)type)->ready;
}

TC_INLINE bool tc_is_struct(PyObject *object) {
    return tc_is_struct_class((PyObject *)Py_TYPE(object));
}

TC_INLINE tc_struct_class *tc_struct_class_of(PyObject *object) {
    return (tc_struct_class *)Py_TYPE(object);
}

TC_INLINE PyObject **tc_struct_slot(PyObject *object, const tc_field *field) {
    return (PyObject **)((char *)object + field->offset);
}

/* Raises the AttributeError for a deleted field, and returns NULL. */
TC_COLD void *tc_field_is_unset(const tc_field *field);

/* The field's value, borrowed. */
TC_INLINE PyObject *tc_struct_get(PyObject *object, const tc_field *field) {
    PyObject *value = *tc_struct_slot(object, field);
    return tc_likely(value) ? value : tc_field_is_unset(field);
}

/* An untracked instance whose slots are all NULL. */
TC_INLINE PyObject *tc_struct_alloc(tc_struct_class *cls) {
    PyTypeObject *type = (PyTypeObject *)cls;
    if (tc_unlikely(cls->dict)) {
        PyObject *object = PyType_GenericAlloc(type, 0);
        if (object) PyObject_GC_UnTrack(object);
        return object;
    }
    PyObject *object = cls->gc ? PyObject_GC_New(PyObject, type) : PyObject_New(PyObject, type);
    if (tc_likely(object)) memset(object + 1, 0, (size_t)type->tp_basicsize - sizeof *object);
    return object;
}

TC_INLINE bool tc_field_is_required(const tc_field *field) {
    return !field->default_value && !field->default_factory;
}

/* A new reference, for a field that is not required. A factory may run Python code. */
TC_INLINE PyObject *tc_field_default(const tc_field *field) {
    if (field->default_value) return Py_NewRef(field->default_value);
    if (field->default_factory == (PyObject *)&PyList_Type) return PyList_New(0);
    if (field->default_factory == (PyObject *)&PyDict_Type) return PyDict_New();
    return PyObject_CallNoArgs(field->default_factory);
}

/* What omit_defaults leaves out: the default itself, or an empty collection where that is it. */
TC_INLINE bool tc_field_has_default(const tc_field *field, PyObject *value) {
    if (value == field->default_value) return true;
    if ((PyObject *)Py_TYPE(value) != field->default_factory) return false;
    if (PyList_CheckExact(value)) return Py_SIZE(value) == 0;
    if (PyDict_CheckExact(value)) return PyDict_GET_SIZE(value) == 0;
    return PySet_CheckExact(value) && PySet_GET_SIZE(value) == 0;
}

/* Whether an object could ever be part of a cycle. */
TC_INLINE bool tc_may_be_tracked(PyObject *value) {
    return PyType_IS_GC(Py_TYPE(value)) &&
           (!PyTuple_CheckExact(value) || PyObject_GC_IsTracked(value));
}

/* Has the collector track an untracked instance, if it holds a container. A __dict__ counts as one,
 * since it can be filled without the instance's knowledge. */
TC_INLINE void tc_struct_track(const tc_struct_class *cls, PyObject *object) {
    if (!cls->gc) return;
    bool holds_one = cls->dict;
    for (size_t i = 0; !holds_one && i < cls->count; i++)
        holds_one = tc_may_be_tracked(*tc_struct_slot(object, &cls->fields[i]));
    if (holds_one) PyObject_GC_Track(object);
}

int tc_struct_post_init(const tc_struct_class *cls, PyObject *object);

/* For an instance whose slots are all set. On failure, __post_init__'s exception is raised, and
 * the caller still owns the instance. */
TC_INLINE int tc_struct_finish(const tc_struct_class *cls, PyObject *object) {
    tc_struct_track(cls, object);
    return tc_unlikely(cls->post_init) ? tc_struct_post_init(cls, object) : 0;
}

#endif
