/* The objects of forms.h, and where forms come from. */
#include "engine/encode/forms.h"

static int form_traverse(tc_form *self, visitproc visit, void *arg) {
    Py_VISIT(self->cls);
    Py_VISIT(self->detail);
    Py_VISIT(self->parts);
    Py_VISIT(self->computed);
    Py_VISIT(self->basis);
    return 0;
}

static int form_clear(tc_form *self) {
    self->kind = TC_FORM_UNFILLED;
    Py_CLEAR(self->cls);
    Py_CLEAR(self->detail);
    Py_CLEAR(self->parts);
    Py_CLEAR(self->computed);
    Py_CLEAR(self->basis);
    return 0;
}

static void form_dealloc(tc_form *self) {
    PyObject_GC_UnTrack(self);
    form_clear(self);
    PyObject_GC_Del(self);
}

static bool are_computed_fields(PyObject *computed) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(computed); i++) {
        PyObject *field = PyTuple_GET_ITEM(computed, i);
        if (!PyTuple_CheckExact(field) || PyTuple_GET_SIZE(field) != 3 ||
            !PyUnicode_Check(PyTuple_GET_ITEM(field, 0)) ||
            !PyUnicode_CheckExact(PyTuple_GET_ITEM(field, 1)))
            return false;
    }
    return true;
}

static bool suits(tc_form_kind kind, PyObject *cls, PyObject *detail, int64_t *unit) {
    switch (kind) {
    case TC_FORM_UNFILLED: return false;
    case TC_FORM_CODEC: return cls == Py_None || PyType_Check(cls);
    case TC_FORM_EPOCH: return PyLong_Check(detail) && tc_int_get(detail, unit) && *unit > 0;
    case TC_FORM_UNION: return PyTuple_Check(cls);
    case TC_FORM_KEYED: return PyDict_CheckExact(detail);
    case TC_FORM_MODEL: return PyDict_CheckExact(detail) && PyType_Check(cls);
    default: return true;
    }
}

/* fill(kind, cls, detail, parts, computed, is_exact, is_leaf). Forms are made first and filled
 * afterwards, since they may form cycles. */
static PyObject *form_fill(tc_form *self, PyObject *args) {
    const char *name;
    PyObject *cls, *detail, *parts, *computed;
    int is_exact, is_leaf;
    if (!PyArg_ParseTuple(args, "sOOO!O!pp", &name, &cls, &detail, &PyTuple_Type, &parts,
                          &PyTuple_Type, &computed, &is_exact, &is_leaf))
        return NULL;
    tc_form_kind kind = TC_FORM_UNFILLED;
#define MATCH(constant, text) \
    if (strcmp(name, #text) == 0) kind = TC_FORM_##constant;
    TC_EACH_FORM_KIND(MATCH)
    if (self->parts || !suits(kind, cls, detail, &self->unit) || !are_computed_fields(computed))
        return PyErr_Format(PyExc_TypeError, "invalid form of the kind '%s'", name);
    self->cls = Py_NewRef(cls);
    self->detail = Py_NewRef(detail);
    self->parts = Py_NewRef(parts);
    self->computed = Py_NewRef(computed);
    self->is_exact = is_exact;
    self->is_leaf = is_leaf;
    self->kind = kind;
    Py_RETURN_NONE;
}

/* A class that is pickled by value takes None along, and gets a new form where it arrives. */
static PyObject *form_reduce(TC_UNUSED PyObject *self, TC_UNUSED PyObject *unused) {
    return Py_BuildValue("(O())", Py_TYPE(Py_None));
}

static PyMethodDef form_methods[] = {
    {"fill", TC_METHOD(form_fill), METH_VARARGS, NULL},
    {"__reduce__", form_reduce, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef form_members[] = {
    {"cls", T_OBJECT, offsetof(tc_form, cls), READONLY, NULL},
    {"basis", T_OBJECT, offsetof(tc_form, basis), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject tc_form_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.Form",
    .tp_basicsize = sizeof(tc_form),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = PyType_GenericNew,
    .tp_dealloc = (destructor)form_dealloc,
    .tp_traverse = (traverseproc)form_traverse,
    .tp_clear = (inquiry)form_clear,
    .tp_methods = form_methods,
    .tp_members = form_members,
};

PyObject *tc_formed_new(PyObject *value, tc_form *form) {
    tc_formed *formed = PyObject_New(tc_formed, &tc_formed_type);
    if (!formed) {
        Py_DECREF(value);
        return NULL;
    }
    formed->value = value;
    formed->form = (tc_form *)Py_XNewRef(form);
    return (PyObject *)formed;
}

static void formed_dealloc(tc_formed *self) {
    Py_DECREF(self->value);
    Py_XDECREF(self->form);
    PyObject_Free(self);
}

/* For sorting the items of a set. */
static PyObject *formed_compare(PyObject *self, PyObject *other, int operation) {
    if (Py_IS_TYPE(other, &tc_formed_type)) other = ((tc_formed *)other)->value;
    return PyObject_RichCompare(((tc_formed *)self)->value, other, operation);
}

PyTypeObject tc_formed_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.Formed",
    .tp_basicsize = sizeof(tc_formed),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_dealloc = (destructor)formed_dealloc,
    .tp_richcompare = formed_compare,
};

/* Steals the result of a call, which is a form, None or NULL. */
static tc_form *as_form(PyObject *result) {
    if (tc_form_or_null(result)) return (tc_form *)result;
    Py_XDECREF(result);
    return NULL;
}

tc_form *tc_form_make_for_class(PyTypeObject *type) {
    return as_form(TC_CALL(form_of_class, "(OO)", type, &tc_form_type));
}

tc_form *tc_form_of_class(PyTypeObject *type) {
    PyObject *kept = tc_type_lookup_held(type, TC_NAME(__tercel_form__));
    tc_form *form = tc_form_or_null(kept);
    form = form && form->cls == (PyObject *)type ? (tc_form *)Py_NewRef(form) : NULL;
    tc_unhold(kept);
    return tc_likely(form) ? form : tc_form_make_for_class(type);
}

/* The forms of the annotations that `type=` has been given, or None. It holds their classes, so a
 * full collection empties it. */
static PyObject *recent;

static PyObject *on_collection(TC_UNUSED PyObject *self, PyObject *args) {
    enum { OLDEST_GENERATION = 2 };
    PyObject *phase, *details;
    if (!PyArg_ParseTuple(args, "UO!", &phase, &PyDict_Type, &details)) return NULL;
    PyObject *generation = tc_dict_find_name(details, "generation");
    int64_t number;
    if (generation && PyLong_Check(generation) && tc_int_get(generation, &number) &&
        number == OLDEST_GENERATION)
        PyDict_Clear(recent);
    Py_RETURN_NONE;
}

static int remember(PyObject *annotation, PyObject *form) {
    enum { MOST_RECENT = 1024 };
    static PyMethodDef definition = {"release_tercel_forms", on_collection, METH_VARARGS, NULL};
    static atomic_bool is_registered;
    if (!atomic_exchange(&is_registered, true)) {
        PyObject *list = tc_callback_get(TC_CALLBACK(collector_callbacks));
        PyObject *function = list ? PyCFunction_New(&definition, NULL) : NULL;
        is_registered = function && PyList_Append(list, function) == 0;
        Py_XDECREF(function);
        if (PyErr_Occurred()) return -1;
    }
    if (PyDict_GET_SIZE(recent) >= MOST_RECENT) PyDict_Clear(recent);
    return PyDict_SetItem(recent, annotation, form);
}

static PyObject *recall(PyObject *annotation) {
    TC_LOCK(recent);
    return Py_XNewRef(PyDict_GetItemWithError(recent, annotation));
}

tc_form *tc_form_of_annotation(PyObject *annotation) {
    PyObject *form = recall(annotation);
    if (tc_likely(form)) return as_form(form);
    /* An annotation's metadata need not be hashable. */
    bool is_hashable = !PyErr_Occurred();
    if (!is_hashable && !PyErr_ExceptionMatches(PyExc_TypeError)) return NULL;
    PyErr_Clear();
    form = TC_CALL(form_of_type, "(OO)", annotation, &tc_form_type);
    if (form && is_hashable && remember(annotation, form) < 0) Py_CLEAR(form);
    return as_form(form);
}

int tc_forms_init(void) {
    if (PyType_Ready(&tc_form_type) < 0 || PyType_Ready(&tc_formed_type) < 0) return -1;
    return (recent = PyDict_New()) ? 0 : -1;
}
