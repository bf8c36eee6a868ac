/* StructMeta, the class of Struct classes, and what it tells about them. */
#include "tercel_docstrings.h"
#include "values/struct/parts.h"

PyObject *tc_struct_base;
tc_struct_validator *tc_struct_validate;

void *tc_struct_not_ready(PyTypeObject *type) {
    return PyErr_Format(PyExc_TypeError, "%s is not a fully defined Struct class", type->tp_name);
}

static PyObject *meta_new(PyTypeObject *meta, PyObject *args, PyObject *keywords) {
    static char *names[] = {"name", "bases", "dict", NULL};
    PyObject *name, *bases, *body;
    if (!PyArg_ParseTupleAndKeywords(args, NULL, "UO!O!:StructMeta.__new__", names, &name,
                                     &PyTuple_Type, &bases, &PyDict_Type, &body))
        return NULL;
    return tc_struct_define(meta, name, bases, body, keywords, "StructMeta.__new__");
}

static PyObject *meta_call(PyObject *cls, PyObject *args, PyObject *kwargs) {
    return tc_is_struct_class(cls) ? PyVectorcall_Call(cls, args, kwargs)
                                   : tc_struct_not_ready((PyTypeObject *)cls);
}

/* What a class owns that can be part of a cycle. The names outlive these, until it is freed. */
#define EACH_OWNED(cls, action)                   \
    for (size_t i = 0; i < (cls)->count; i++) {   \
        action((cls)->fields[i].default_value);   \
        action((cls)->fields[i].default_factory); \
    }                                             \
    action((cls)->defaults);                      \
    action((cls)->post_init);                     \
    action((cls)->plan);                          \
    action((cls)->given_tag);                     \
    action((cls)->given_rename)

static int meta_traverse(PyObject *self, visitproc visit, void *arg) {
    EACH_OWNED((tc_struct_class *)self, Py_VISIT);
    return PyType_Type.tp_traverse(self, visit, arg);
}

static void clear_owned(tc_struct_class *cls) { EACH_OWNED(cls, Py_CLEAR); }

static int meta_clear(PyObject *self) {
    clear_owned((tc_struct_class *)self);
    return PyType_Type.tp_clear(self);
}

static void meta_dealloc(PyObject *self) {
    tc_struct_class *cls = (tc_struct_class *)self;
    PyObject_GC_UnTrack(self);
    clear_owned(cls);
    for (; cls->count > 0; cls->count--) tc_field_clear(&cls->fields[cls->count - 1]);
    PyMem_Free(cls->fields);
    Py_XDECREF(cls->tag);
    Py_XDECREF(cls->tag_key.str);
    Py_XDECREF(cls->names);
    Py_XDECREF(cls->encode_names);
    Py_XDECREF(cls->match_args);
    /* type's own function expects to find it tracked. */
    PyObject_GC_Track(self);
    PyType_Type.tp_dealloc(self);
}

typedef struct {
    PyObject_HEAD
    tc_struct_class *cls;
} config;

static PyObject *get_config(PyObject *cls, TC_UNUSED void *closure) {
    config *self = (config *)PyType_GenericAlloc(&tc_struct_config_type, 0);
    if (self) self->cls = (tc_struct_class *)Py_NewRef(cls);
    return (PyObject *)self;
}

static PyObject *get_signature(PyObject *cls, TC_UNUSED void *closure) {
    return TC_CALL(struct_signature, "(O)", cls);
}

static PyObject *get_extra(PyObject *self, TC_UNUSED void *closure) {
    const tc_struct_class *cls = (tc_struct_class *)self;
    return Py_NewRef(cls->ready && cls->extra >= 0 ? cls->fields[cls->extra].name : Py_None);
}

static PyObject *get_excluded(PyObject *self, TC_UNUSED void *closure) {
    const tc_struct_class *cls = (tc_struct_class *)self;
    PyObject *names = PyList_New(0);
    for (size_t i = 0; names && i < cls->count; i++)
        if (cls->fields[i].excluded && PyList_Append(names, cls->fields[i].name) < 0)
            Py_CLEAR(names);
    if (names) Py_SETREF(names, PyList_AsTuple(names));
    return names;
}

static PyObject *get_field_options(PyObject *self, TC_UNUSED void *closure) {
    const tc_struct_class *cls = (tc_struct_class *)self;
    PyObject *all = PyTuple_New((Py_ssize_t)cls->count);
    for (size_t i = 0; all && i < cls->count; i++) {
        PyObject *options = tc_field_options(&cls->fields[i]);
        if (!options || PyTuple_SetItem(all, (Py_ssize_t)i, options) < 0) Py_CLEAR(all);
    }
    return all;
}

/* A method and not a getter, so that a class's own hook goes before it. */
static PyObject *get_pydantic_schema(TC_UNUSED PyObject *cls, PyObject *arguments) {
    PyObject *source, *handler;
    if (!PyArg_UnpackTuple(arguments, "__get_pydantic_core_schema__", 2, 2, &source, &handler))
        return NULL;
    return TC_CALL(pydantic_schema, "(OO)", source, handler);
}

static PyMethodDef meta_methods[] = {
    {"__get_pydantic_core_schema__", get_pydantic_schema, METH_VARARGS,
     "__get_pydantic_core_schema__($self, source, handler, /)\n--\n\n"
     "Lets pydantic take the class as a type."},
    {NULL, NULL, 0, NULL},
};

static PyMemberDef meta_members[] = {
    {"__struct_fields__", T_OBJECT_EX, offsetof(tc_struct_class, names), READONLY, NULL},
    {"__struct_encode_fields__", T_OBJECT_EX, offsetof(tc_struct_class, encode_names), READONLY,
     NULL},
    {"__struct_defaults__", T_OBJECT_EX, offsetof(tc_struct_class, defaults), READONLY, NULL},
    {"__match_args__", T_OBJECT_EX, offsetof(tc_struct_class, match_args), READONLY, NULL},
    {"__struct_rename__", T_OBJECT, offsetof(tc_struct_class, given_rename), READONLY, NULL},
    {"_tercel_plan", T_OBJECT_EX, offsetof(tc_struct_class, plan), 0, NULL},
    {NULL, 0, 0, 0, NULL},
};

static PyGetSetDef meta_getters[] = {
    {"__struct_config__", get_config, NULL, NULL, NULL},
    {"__struct_extra__", get_extra, NULL, NULL, NULL},
    {"__struct_excluded__", get_excluded, NULL, NULL, NULL},
    {"__struct_field_options__", get_field_options, NULL, NULL, NULL},
    {"__signature__", get_signature, NULL, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

PyTypeObject tc_struct_meta = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.StructMeta",
    .tp_doc = TC_DOC_StructMeta,
    .tp_basicsize = sizeof(tc_struct_class),
    .tp_flags =
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_HAVE_VECTORCALL,
    .tp_new = meta_new,
    .tp_call = meta_call,
    .tp_vectorcall_offset = offsetof(PyTypeObject, tp_vectorcall),
    .tp_traverse = meta_traverse,
    .tp_clear = meta_clear,
    .tp_dealloc = meta_dealloc,
    .tp_methods = meta_methods,
    .tp_members = meta_members,
    .tp_getset = meta_getters,
};

static int config_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((config *)self)->cls);
    return 0;
}

static void config_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((config *)self)->cls);
    PyObject_GC_Del(self);
}

#define FLAG_GETTER(name, initial)                                            \
    static PyObject *config_##name(PyObject *self, TC_UNUSED void *closure) { \
        return PyBool_FromLong(((config *)self)->cls->name);                  \
    }
TC_EACH_STRUCT_OPTION(FLAG_GETTER)

static PyObject *config_tag(PyObject *self, TC_UNUSED void *closure) {
    PyObject *tag = ((config *)self)->cls->tag;
    return Py_NewRef(tag ? tag : Py_None);
}

static PyObject *config_tag_field(PyObject *self, TC_UNUSED void *closure) {
    PyObject *name = ((config *)self)->cls->tag_key.str;
    return Py_NewRef(name ? name : Py_None);
}

#define FLAG_ROW(name, initial) {#name, config_##name, NULL, NULL, NULL},
static PyGetSetDef config_getters[] = {
    {"tag", config_tag, NULL, NULL, NULL},
    {"tag_field", config_tag_field, NULL, NULL, NULL},
    TC_EACH_STRUCT_OPTION(FLAG_ROW){NULL, NULL, NULL, NULL, NULL},
};

PyTypeObject tc_struct_config_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.structs.StructConfig",
    .tp_doc = TC_DOC_StructConfig,
    .tp_basicsize = sizeof(config),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_traverse = config_traverse,
    .tp_dealloc = config_dealloc,
    .tp_getset = config_getters,
};

static int set_up_once(void) {
    tc_struct_meta.tp_base = &PyType_Type;
    if (PyType_Ready(&tc_struct_meta) < 0 || PyType_Ready(&tc_struct_mixin) < 0 ||
        PyType_Ready(&tc_unset_type) < 0 || PyType_Ready(&tc_nodefault_type) < 0)
        return -1;
    PyObject_Init(TC_UNSET, &tc_unset_type);
    PyObject_Init(TC_NODEFAULT, &tc_nodefault_type);
    tc_share_for_good(TC_UNSET);
    tc_share_for_good(TC_NODEFAULT);
    tc_struct_base =
        PyObject_CallFunction((PyObject *)&tc_struct_meta, "s(O){ssss}", "Struct", &tc_struct_mixin,
                              "__module__", "tercel", "__doc__", TC_DOC_Struct);
    return tc_struct_base ? 0 : -1;
}

int tc_struct_init(PyObject *module, tc_struct_validator *validator) {
    PyTypeObject *types[] = {&tc_struct_meta,     &tc_struct_config_type, &tc_unset_type,
                             &tc_field_spec_type, &tc_factory_type,       &tc_nodefault_type};
    tc_struct_validate = validator;
    if (!tc_struct_base && set_up_once() < 0) return -1;
    for (size_t i = 0; i < TC_COUNT_OF(types); i++)
        if (PyModule_AddType(module, types[i]) < 0) return -1;
    if (PyModule_AddObjectRef(module, "Struct", tc_struct_base) < 0 ||
        PyModule_AddObjectRef(module, "UNSET", TC_UNSET) < 0 ||
        PyModule_AddObjectRef(module, "NODEFAULT", TC_NODEFAULT) < 0)
        return -1;
    return PyModule_AddFunctions(module, tc_struct_functions);
}
