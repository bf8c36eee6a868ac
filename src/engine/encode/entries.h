/* Models: Structs, dataclasses and attrs instances, as the entries that they are written with. */
#ifndef TC_ENGINE_ENCODE_ENTRIES_H
#define TC_ENGINE_ENCODE_ENTRIES_H

#include "engine/encode/forms.h"
#include "values/struct/struct.h"

typedef enum {
    TC_ENTRY_FIELD, /* its key is an exact str */
    TC_ENTRY_TAG,   /* and its value is a Struct's tag */
    TC_ENTRY_EXTRA, /* from the dict of a field with extra=True, with any key */
} tc_entry_role;

typedef struct {
    PyObject *key, *value; /* owned */
    tc_entry_role role;
    bool is_secret;
} tc_entry;

enum { TC_FEW_ENTRIES = 16 };

typedef struct {
    tc_entry *entries;
    size_t count, capacity;
    size_t declared; /* how many there would be if none were left out */
    bool is_array;   /* of an array_like Struct, whose keys are not written */
    bool may_clash;  /* two may have one key, for all that the classes say */
    tc_entry small[TC_FEW_ENTRIES];
} tc_entries;

/* The entries in the order that `order` asks for. tc_entries_clear must follow, even on failure.
 * `given` is the form that an annotation gives the model, or NULL. Forms are applied to the values.
 */
int tc_entries_gather(tc_encoder *e, tc_entries *gathered, PyObject *object, tc_form *given,
                      int depth);

TC_INLINE void tc_entries_clear(tc_entries *gathered) {
    for (size_t i = 0; i < gathered->count; i++) {
        Py_DECREF(gathered->entries[i].key);
        Py_DECREF(gathered->entries[i].value);
    }
    if (gathered->entries != gathered->small) PyMem_Free(gathered->entries);
}

/* A list of each key and its index in turn. */
PyObject *tc_entries_keys(const tc_entries *gathered);

/* Gives the model the keys and the order of such a list. */
int tc_entries_reorder(tc_entries *gathered, PyObject *keys);

/* Whether a class leaves out more than UNSET. */
TC_INLINE bool tc_struct_omits(const tc_struct_class *cls) {
    return cls->omit_defaults | cls->omit_none | cls->has_excluded;
}

/* `value` is NULL for a deleted field, which is an error unless the field is excluded. */
TC_INLINE bool tc_field_is_omitted(const tc_struct_class *cls, const tc_field *field,
                                   PyObject *value) {
    return value == TC_UNSET || field->excluded || (cls->omit_none && value == Py_None) ||
           (cls->omit_defaults && value && tc_field_has_default(field, value));
}

/* Raises the error for a deleted field, and returns NULL. */
TC_COLD void *tc_encoder_unset_field(tc_encoder *e, const tc_field *field);

#endif
