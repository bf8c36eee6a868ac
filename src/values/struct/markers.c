/* What class bodies and defaults are written with: UNSET, NODEFAULT, Field and Factory. */
#include "tercel_docstrings.h"
#include "values/struct/parts.h"

static PyObject *singleton_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    bool unset = type == &tc_unset_type;
    if (PyTuple_GET_SIZE(args) || (kwargs && PyDict_GET_SIZE(kwargs)))
        return PyErr_Format(PyExc_TypeError, "%s takes no arguments",
                            unset ? "UnsetType" : "NoDefaultType");
    return Py_NewRef(unset ? TC_UNSET : TC_NODEFAULT);
}

static PyObject *singleton_name(PyObject *self) {
    return PyUnicode_FromString(self == TC_UNSET ? "UNSET" : "NODEFAULT");
}

static PyObject *singleton_reduce(PyObject *self, TC_UNUSED PyObject *unused) {
    return singleton_name(self);
}

static int always_false(TC_UNUSED PyObject *self) { return 0; }

static PyMethodDef singleton_methods[] = {
    {"__reduce__", singleton_reduce, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_unset_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.UnsetType",
    .tp_doc = TC_DOC_UnsetType,
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = singleton_new,
    .tp_repr = singleton_name,
    .tp_as_number = &(PyNumberMethods){.nb_bool = always_false},
    .tp_methods = singleton_methods,
};

PyTypeObject tc_nodefault_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.NoDefaultType",
    .tp_doc = TC_DOC_NoDefaultType,
    .tp_basicsize = sizeof(PyObject),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = singleton_new,
    .tp_repr = singleton_name,
    .tp_methods = singleton_methods,
};

/* tc_struct_init gives them their headers. */
PyObject tc_unset_object, tc_nodefault_object;

PyObject *tc_factory_new(PyObject *factory) {
    tc_factory *self = (tc_factory *)PyType_GenericAlloc(&tc_factory_type, 0);
    if (self) self->factory = Py_NewRef(factory);
    return (PyObject *)self;
}

static bool check_factory(PyObject *factory) {
    if (PyCallable_Check(factory)) return true;
    PyErr_SetString(PyExc_TypeError, "default_factory must be callable");
    return false;
}

static PyObject *factory_new(TC_UNUSED PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"", NULL};
    PyObject *factory;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O:Factory", names, &factory)) return NULL;
    return check_factory(factory) ? tc_factory_new(factory) : NULL;
}

/* Both types are immutable, so as with tuples, some other member of a cycle breaks it. */
static int factory_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((tc_factory *)self)->factory);
    return 0;
}

static void factory_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((tc_factory *)self)->factory);
    PyObject_GC_Del(self);
}

static PyObject *factory_repr(TC_UNUSED PyObject *self) {
    return PyUnicode_FromString("<factory>");
}

static PyMemberDef factory_members[] = {
    {"factory", T_OBJECT_EX, offsetof(tc_factory, factory), READONLY, NULL},
    {NULL, 0, 0, 0, NULL},
};

PyTypeObject tc_factory_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.Factory",
    .tp_doc = "Factory(factory, /)\n--\n\nA default that is made anew for each instance.",
    .tp_basicsize = sizeof(tc_factory),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = factory_new,
    .tp_traverse = factory_traverse,
    .tp_dealloc = factory_dealloc,
    .tp_repr = factory_repr,
    .tp_members = factory_members,
};

/* Stores a tuple of the names, or NULL if there are none. */
static int read_aliases(PyObject *given, PyObject **aliases) {
    PyObject *names = given && !PyUnicode_Check(given) ? PySequence_Tuple(given) : NULL;
    if (!given || PyErr_Occurred()) return given ? -1 : 0;
    bool valid = names != NULL;
    for (Py_ssize_t i = 0; valid && i < PyTuple_GET_SIZE(names); i++)
        valid = PyUnicode_CheckExact(PyTuple_GET_ITEM(names, i));
    if (!valid) PyErr_Format(PyExc_TypeError, "aliases must be a list of strs, got %.200R", given);
    if (valid && PyTuple_GET_SIZE(names) > 0) *aliases = Py_NewRef(names);
    Py_XDECREF(names);
    return valid ? 0 : -1;
}

/* A field that is extra or flattened has no key of its own. */
static int check_keyless(const tc_field_spec *spec) {
    const tc_field *field = &spec->field;
    const char *keyless = field->extra ? "extra" : field->flatten ? "flatten" : NULL;
    const char *other = spec->name != Py_None            ? "name"
                        : field->aliases                 ? "aliases"
                        : field->extra && field->flatten ? "flatten"
                                                         : NULL;
    if (keyless && other)
        PyErr_Format(PyExc_TypeError, "Cannot set both `%s` and `%s`", keyless, other);
    return keyless && other ? -1 : 0;
}

#define FLAG_KEYWORD(keyword, member) #keyword,
#define FLAG_FORMAT(keyword, member) "p"
#define FLAG_VARIABLE(keyword, member) int member = false;
#define FLAG_ADDRESS(keyword, member) , &(member)
#define FLAG_STORE(keyword, member) spec->field.member = member;
#define FLAG_ATTRIBUTE(keyword, member) \
    {#keyword, T_BOOL, offsetof(tc_field_spec, field.member), READONLY, NULL},

static PyObject *spec_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"default", "default_factory", "name", "aliases",
                            TC_EACH_FIELD_FLAG(FLAG_KEYWORD) NULL};
    PyObject *value = TC_NODEFAULT, *factory = TC_NODEFAULT, *name = Py_None, *aliases = NULL;
    TC_EACH_FIELD_FLAG(FLAG_VARIABLE)
    if (!PyArg_ParseTupleAndKeywords(
            args, kwargs, "|$OOOO" TC_EACH_FIELD_FLAG(FLAG_FORMAT) ":Field", names, &value,
            &factory, &name, &aliases TC_EACH_FIELD_FLAG(FLAG_ADDRESS)))
        return NULL;
    if (value != TC_NODEFAULT && factory != TC_NODEFAULT)
        return PyErr_Format(PyExc_TypeError, "Cannot set both `default` and `default_factory`");
    if (factory != TC_NODEFAULT && !check_factory(factory)) return NULL;
    if (name != Py_None && !PyUnicode_CheckExact(name))
        return PyErr_Format(PyExc_TypeError, "name must be a str or None");
    tc_field_spec *spec = (tc_field_spec *)PyType_GenericAlloc(type, 0);
    if (!spec) return NULL;
    spec->default_value = Py_NewRef(value);
    spec->default_factory = Py_NewRef(factory);
    spec->name = Py_NewRef(name);
    TC_EACH_FIELD_FLAG(FLAG_STORE)
    if (read_aliases(aliases, &spec->field.aliases) < 0 || check_keyless(spec) < 0) Py_CLEAR(spec);
    return (PyObject *)spec;
}

static int spec_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((tc_field_spec *)self)->default_value);
    Py_VISIT(((tc_field_spec *)self)->default_factory);
    return 0;
}

static void spec_dealloc(PyObject *self) {
    tc_field_spec *spec = (tc_field_spec *)self;
    PyObject_GC_UnTrack(self);
    Py_XDECREF(spec->default_value);
    Py_XDECREF(spec->default_factory);
    Py_XDECREF(spec->name);
    tc_field_clear(&spec->field);
    PyObject_GC_Del(self);
}

static PyMemberDef spec_members[] = {
    {"default", T_OBJECT_EX, offsetof(tc_field_spec, default_value), READONLY, NULL},
    {"default_factory", T_OBJECT_EX, offsetof(tc_field_spec, default_factory), READONLY, NULL},
    {"name", T_OBJECT_EX, offsetof(tc_field_spec, name), READONLY, NULL},
    TC_EACH_FIELD_FLAG(FLAG_ATTRIBUTE){NULL, 0, 0, 0, NULL},
};

PyTypeObject tc_field_spec_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.Field",
    .tp_doc = "The configuration of one field, as field() returns it.",
    .tp_basicsize = sizeof(tc_field_spec),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = spec_new,
    .tp_traverse = spec_traverse,
    .tp_dealloc = spec_dealloc,
    .tp_members = spec_members,
};
