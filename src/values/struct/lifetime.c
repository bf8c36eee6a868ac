/* Making, changing and freeing Struct instances. */
#include "values/struct/parts.h"

void *tc_field_is_unset(const tc_field *field) {
    return PyErr_Format(PyExc_AttributeError, "Struct field %R is unset", field->name);
}

int tc_struct_post_init(const tc_struct_class *cls, PyObject *object) {
    PyObject *result = PyObject_CallOneArg(cls->post_init, object);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

Py_ssize_t tc_struct_find(const tc_struct_class *cls, PyObject *name) {
    for (size_t i = 0; i < cls->count; i++)
        if (cls->fields[i].name == name) return (Py_ssize_t)i;
    for (size_t i = 0; PyUnicode_Check(name) && i < cls->count; i++)
        if (PyUnicode_Compare(cls->fields[i].name, name) == 0) return (Py_ssize_t)i;
    return -1;
}

TC_COLD static PyObject *refuse_abstract(PyObject *cls) {
    return TC_CALL(refuse_abstract, "(O)", cls);
}

/* `next` is the field that the first keyword is likely to name. */
TC_INLINE int set_keywords(const tc_struct_class *cls, PyObject *self, PyObject *const *values,
                           PyObject *kwnames, size_t next) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(kwnames); i++, next++) {
        PyObject *name = PyTuple_GET_ITEM(kwnames, i);
        if (tc_unlikely(next >= cls->count || cls->fields[next].name != name)) {
            Py_ssize_t found = tc_struct_find(cls, name);
            if (found < 0) {
                PyErr_Format(PyExc_TypeError, "Unexpected keyword argument '%S'", name);
                return -1;
            }
            next = (size_t)found;
        }
        PyObject **slot = tc_struct_slot(self, &cls->fields[next]);
        if (tc_unlikely(*slot)) {
            PyErr_Format(PyExc_TypeError, "Argument '%S' given by name and position", name);
            return -1;
        }
        *slot = Py_NewRef(values[i]);
    }
    return 0;
}

TC_INLINE int set_defaults(const tc_struct_class *cls, PyObject *self, size_t first) {
    for (const tc_field *field = cls->fields + first; field < cls->fields + cls->count; field++) {
        PyObject **slot = tc_struct_slot(self, field);
        if (*slot) continue;
        if (tc_unlikely(tc_field_is_required(field))) {
            PyErr_Format(PyExc_TypeError, "Missing required argument '%U'", field->name);
            return -1;
        }
        if (tc_unlikely(!(*slot = tc_field_default(field)))) return -1;
    }
    return 0;
}

PyObject *tc_struct_call(PyObject *type, PyObject *const *args, size_t nargsf, PyObject *kwnames) {
    tc_struct_class *cls = (tc_struct_class *)type;
    size_t given = (size_t)PyVectorcall_NARGS(nargsf);
    if (tc_unlikely(PyType_HasFeature((PyTypeObject *)type, Py_TPFLAGS_IS_ABSTRACT)))
        return refuse_abstract(type);
    if (tc_unlikely(given > cls->positional))
        return PyErr_Format(PyExc_TypeError, "Extra positional arguments provided");
    PyObject *self = tc_struct_alloc(cls);
    if (tc_unlikely(!self)) return NULL;
    const tc_field *fields = cls->fields;
    for (size_t i = 0; i < given; i++) *tc_struct_slot(self, &fields[i]) = Py_NewRef(args[i]);
    size_t named = kwnames ? (size_t)PyTuple_GET_SIZE(kwnames) : 0;
    if (tc_unlikely((named && set_keywords(cls, self, args + given, kwnames, given) < 0) ||
                    (given + named < cls->count && set_defaults(cls, self, given) < 0) ||
                    tc_struct_finish_given(cls, self) < 0))
        Py_CLEAR(self);
    return self;
}

int tc_struct_assign(PyObject *self, PyObject *name, PyObject *value) {
    if (PyObject_GenericSetAttr(self, name, value) < 0) return -1;
    if (value && tc_may_be_tracked(value) && PyType_IS_GC(Py_TYPE(self)) &&
        !PyObject_GC_IsTracked(self)) {
        TC_LOCK(self);
        if (!TC_FREE_THREADED || !PyObject_GC_IsTracked(self)) PyObject_GC_Track(self);
    }
    return 0;
}

int tc_struct_refuse_assignment(PyObject *self, TC_UNUSED PyObject *name,
                                TC_UNUSED PyObject *value) {
    PyErr_Format(PyExc_AttributeError, "immutable type: '%s'", Py_TYPE(self)->tp_name);
    return -1;
}

/* Releases that may nest are put off past this depth, so that a long chain of Structs is freed
 * without a deep C stack. CPython's own trashcan would not serve classes with gc=False. */
enum { DEEPEST_RELEASE = 40 };

static _Thread_local struct {
    int depth;
    PyObject **waiting;
    size_t count, capacity;
} releases;

TC_COLD static bool put_off(PyObject *value) {
    if (releases.count == releases.capacity) {
        size_t capacity = 2 * releases.capacity + 16;
        PyObject **waiting = PyMem_RawRealloc(releases.waiting, capacity * sizeof *waiting);
        if (!waiting) return false;
        releases.waiting = waiting;
        releases.capacity = capacity;
    }
    releases.waiting[releases.count++] = value;
    return true;
}

TC_COLD static void release_waiting(void) {
    while (releases.count > 0) {
        PyObject *value = releases.waiting[--releases.count];
        Py_DECREF(value);
    }
    PyMem_RawFree(releases.waiting);
    releases.waiting = NULL;
    releases.capacity = 0;
}

TC_OUTLINE void release_nested(PyObject *value) {
    if (tc_unlikely(releases.depth >= DEEPEST_RELEASE) && put_off(value)) return;
    releases.depth++;
    Py_DECREF(value);
    if (tc_unlikely(releases.count > 0) && releases.depth == 1) release_waiting();
    releases.depth--;
}

/* Lists, tuples and dicts bound the depth themselves. */
TC_INLINE bool may_nest_unguarded(const PyTypeObject *type) {
    return type->tp_flags & (Py_TPFLAGS_HEAPTYPE | Py_TPFLAGS_HAVE_GC) &&
           !(type->tp_flags &
             (Py_TPFLAGS_LIST_SUBCLASS | Py_TPFLAGS_TUPLE_SUBCLASS | Py_TPFLAGS_DICT_SUBCLASS));
}

/* Returns false if __del__ brought the instance back to life. */
TC_COLD static bool finalize(PyObject *self) {
    if (PyType_IS_GC(Py_TYPE(self)) && !PyObject_GC_IsTracked(self)) PyObject_GC_Track(self);
    return PyObject_CallFinalizerFromDealloc(self) == 0;
}

/* All that follows the header is references. A subclass that adds a __dict__ or weak references
 * has cleared those before it comes here. */
TC_INLINE void release_slots(PyObject *self, const PyTypeObject *type) {
    PyObject **end = (PyObject **)((char *)self + type->tp_basicsize);
    for (PyObject **slot = (PyObject **)(self + 1); slot < end; slot++) {
        PyObject *value = *slot;
        if (tc_unlikely(!value)) continue;
        if (Py_REFCNT(value) == 1 && may_nest_unguarded(Py_TYPE(value)))
            release_nested(value);
        else
            Py_DECREF(value);
    }
}

void tc_struct_dealloc(PyObject *self) {
    if (tc_unlikely(Py_TYPE(self)->tp_finalize) && !finalize(self)) return;
    PyTypeObject *type = Py_TYPE(self);
    if (PyType_IS_GC(type)) PyObject_GC_UnTrack(self);
    release_slots(self, type);
    type->tp_free(self);
    Py_DECREF(type);
}

void tc_struct_free_untracked(void *self) {
    release_slots(self, Py_TYPE((PyObject *)self));
    PyObject_Free(self);
}
