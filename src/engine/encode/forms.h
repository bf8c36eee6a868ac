/* Forms: what annotations say about how values are written. tercel/_types/encoding.py makes them.
 *
 * Applying a form to a value runs its codecs and epochs, and gives an ordinary object, which the
 * walk writes as it would any other. If the form goes on inside the value, the result is a
 * tc_formed instead, which pairs the two until the walk reaches it. So forms need nothing of a
 * format.
 *
 * A class whose instances always need a form keeps it as __tercel_form__. */
#ifndef TC_ENGINE_ENCODE_FORMS_H
#define TC_ENGINE_ENCODE_FORMS_H

#include "engine/encode/encoder.h"

/* X(name in C, name in Python) */
#define TC_EACH_FORM_KIND(X)                                                                      \
    X(CODEC, codec)       /* `detail` gives a value of the one part; `cls` if it is a class's */  \
    X(EPOCH, epoch)       /* `detail` is the unit, in nanoseconds */                              \
    X(OPTIONAL, optional) /* None, or the one part */                                             \
    X(UNION, union)       /* `cls` has each part's class; for another, `detail` gives an index */ \
    X(ITEMS, items)       /* a collection of the one part */                                      \
    X(TUPLE, tuple)       /* a part for each item */                                              \
    X(MAP, map)           /* the parts are the key and the value */                               \
    X(KEYED, keyed) /* `detail` has the parts by key; other keys have the one part, if any */     \
    X(MODEL, model) /* `detail` has the parts by name, and a Struct's are in order too */

#define TC_FORM_ENUMERATOR(name, text) TC_FORM_##name,
typedef enum { TC_FORM_UNFILLED, TC_EACH_FORM_KIND(TC_FORM_ENUMERATOR) } tc_form_kind;

/* It never changes once it is filled. Wherever it has a form, None stands for none. */
typedef struct {
    PyObject ob_base;
    tc_form_kind kind;
    bool is_exact; /* it comes of `type=`: a value must fit, and a model has only cls's fields */
    bool is_leaf;  /* no part has a form */
    int64_t unit;
    PyObject *cls, *detail, *parts;
    PyObject *computed; /* a model's, as (name, key, form) */
    PyObject *basis;    /* Python's, to tell whether a class's form still holds */
} tc_form;

typedef struct {
    PyObject ob_base;
    PyObject *value;
    tc_form *form; /* NULL to write the value as if its class had no codec */
} tc_formed;

extern TC_INTERNAL PyTypeObject tc_form_type, tc_formed_type;

int tc_forms_init(void);

TC_INLINE tc_form *tc_form_or_null(PyObject *form) {
    return form && Py_IS_TYPE(form, &tc_form_type) ? (tc_form *)form : NULL;
}

TC_INLINE tc_form *tc_form_part(const tc_form *form, size_t index) {
    return index < (size_t)PyTuple_GET_SIZE(form->parts)
               ? tc_form_or_null(PyTuple_GET_ITEM(form->parts, (Py_ssize_t)index))
               : NULL;
}

/* The member of a union whose class is exactly the value's, or -1. */
TC_INLINE Py_ssize_t tc_form_member_index(const tc_form *form, PyObject *value) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(form->cls); i++)
        if (PyTuple_GET_ITEM(form->cls, i) == (PyObject *)Py_TYPE(value)) return i;
    return -1;
}

TC_INLINE bool tc_form_is_model_of(const tc_form *form, PyObject *value) {
    return form->kind == TC_FORM_MODEL && form->cls == (PyObject *)Py_TYPE(value);
}

/* What is left of a form, which may be NULL, after the steps that a value's class alone settles. */
TC_INLINE tc_form *tc_form_narrow(tc_form *form, PyObject *value) {
    if (form && form->kind == TC_FORM_OPTIONAL)
        form = value == Py_None ? NULL : tc_form_part(form, 0);
    Py_ssize_t member =
        form && form->kind == TC_FORM_UNION ? tc_form_member_index(form, value) : -1;
    if (member >= 0) form = tc_form_part(form, (size_t)member);
    return form && form->is_leaf && tc_form_is_model_of(form, value) ? NULL : form;
}

/* What an epoch makes of an ordinary datetime, without an object. False for any other value. */
bool tc_form_peek_epoch(const tc_form *form, PyObject *value, int64_t *count);

/* These three return a new reference, or NULL for no form or after an error. */
tc_form *tc_form_make_for_class(PyTypeObject *type);
/* For a class whose plan has `has_form`. */
tc_form *tc_form_of_class(PyTypeObject *type);
tc_form *tc_form_of_annotation(PyObject *annotation);

/* What to write for a value, as a new reference. `form` may be NULL. */
PyObject *tc_form_apply(tc_encoder *e, PyObject *value, tc_form *form, int depth);

/* Steals the value. */
PyObject *tc_formed_new(PyObject *value, tc_form *form);

/* A private list or tuple of what to write for the items of a sequence or a set. */
PyObject *tc_formed_items(tc_encoder *e, const tc_formed *formed, int depth);

/* The same for a dict, as its keys and values in turn, in the order that they are to have. */
PyObject *tc_formed_pairs(tc_encoder *e, const tc_formed *formed, int depth);

/* Gives the path of the value to the exception of a codec or a computed field. Returns NULL. */
TC_COLD void *tc_form_blame(tc_encoder *e);

#endif
