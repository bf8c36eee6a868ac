/* What the files that implement Struct share. */
#ifndef TC_VALUES_STRUCT_PARTS_H
#define TC_VALUES_STRUCT_PARTS_H

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "values/struct/struct.h"

/* What field() returns. Absent defaults are TC_NODEFAULT, and an absent name is None.
 * Of `field`, only the aliases and the flags are set. */
typedef struct {
    PyObject_HEAD
    PyObject *default_value, *default_factory, *name;
    tc_field field;
} tc_field_spec;

/* How __struct_defaults__ shows a default_factory. */
typedef struct {
    PyObject_HEAD
    PyObject *factory;
} tc_factory;

extern TC_INTERNAL PyTypeObject tc_field_spec_type, tc_factory_type, tc_nodefault_type,
    tc_struct_mixin, tc_struct_config_type;
extern TC_INTERNAL PyMethodDef tc_struct_functions[];
extern TC_INTERNAL PyObject *tc_struct_base; /* tercel.Struct */

PyObject *tc_factory_new(PyObject *factory);

/* A field of a class that is being defined. It owns its objects, and `key.str` is all that is set
 * of the key. */
typedef struct {
    tc_field field;
    bool kw_only;
} tc_field_draft;

/* The fields of a class that is being defined, in the order of their first definition. */
typedef struct {
    tc_field_draft *items;
    size_t count, capacity;
    PyObject *indexes; /* {name: index} */
} tc_field_drafts;

/* Copies the aliases and the flags. */
void tc_field_copy_options(tc_field *to, const tc_field *from);

/* Those as a new dict, under the keywords of field(). */
PyObject *tc_field_options(const tc_field *field);

void tc_field_clear(tc_field *field);
void tc_drafts_clear(tc_field_drafts *drafts);
int tc_drafts_inherit(tc_field_drafts *drafts, const tc_struct_class *base);

/* Adds the fields that a class body annotates, and takes their defaults out of it. Appends the
 * names of those that need a slot to `slots`. */
int tc_drafts_declare(tc_field_drafts *drafts, PyObject *body, PyObject *rename, bool kw_only,
                      PyObject *slots);

/* Refuses fields that cannot go together. `tag_field` may be NULL. */
int tc_drafts_check(const tc_field_drafts *drafts, PyObject *tag_field);

/* Moves the fields into their class. */
int tc_drafts_install(tc_field_drafts *drafts, tc_struct_class *cls);

/* Defines a class. `keywords` may be NULL; `caller` is named if one of them is unknown. */
PyObject *tc_struct_define(PyTypeObject *meta, PyObject *name, PyObject *bases, PyObject *body,
                           PyObject *keywords, const char *caller);

/* The slots that each class is given. */
PyObject *tc_struct_call(PyObject *cls, PyObject *const *args, size_t nargsf, PyObject *kwnames);
void tc_struct_dealloc(PyObject *self);
/* tp_free for gc=False, where CPython's own tp_dealloc is kept: that then leaves the slots alone.
 */
void tc_struct_free_untracked(void *self);
int tc_struct_refuse_assignment(PyObject *self, PyObject *name, PyObject *value);

extern TC_INTERNAL tc_struct_validator *tc_struct_validate;

/* tc_struct_finish for an instance that the program, and not a decoder, has filled. */
TC_INLINE int tc_struct_finish_given(const tc_struct_class *cls, PyObject *object) {
    if (tc_likely(!cls->validate)) return tc_struct_finish(cls, object);
    tc_struct_track(cls, object);
    if (tc_struct_validate(object) < 0) return -1;
    return cls->post_init ? tc_struct_post_init(cls, object) : 0;
}

/* Assigns an attribute, frozen or not. */
int tc_struct_assign(PyObject *self, PyObject *name, PyObject *value);

/* A copy with the values for `kwnames`, which may be NULL. */
PyObject *tc_struct_replace(PyObject *self, PyObject *const *values, PyObject *kwnames);
PyObject *tc_struct_as_dict(PyObject *self);
PyObject *tc_struct_as_tuple(PyObject *self);

/* The index of the field with this name, or -1. It never raises. */
Py_ssize_t tc_struct_find(const tc_struct_class *cls, PyObject *name);

/* Raises a TypeError, and returns NULL, for a class that is not a finished Struct class. */
TC_COLD void *tc_struct_not_ready(PyTypeObject *type);

#endif
