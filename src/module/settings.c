#include "module/settings.h"

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "cpy/threads.h"

static PyObject *get_option(PyObject *self, void *closure) {
    const tc_option *option = closure;
    PyObject *value = tc_dict_find_name(((tc_coder *)self)->given, option->name);
    if (!value) return tc_option_initial(option);
    if (option->set == tc_option_set_flag)
        return PyBool_FromLong(*(int *)((char *)&((tc_coder *)self)->options + option->offset));
    return PyDict_CheckExact(value) ? PyDict_Copy(value) : Py_NewRef(value);
}

int tc_settings_add(tc_settings *settings, const tc_option *option) {
    if (settings->count == TC_MOST_OPTIONS) {
        PyErr_SetString(PyExc_SystemError, "TC_MOST_OPTIONS is too small");
        return -1;
    }
    size_t i = settings->count++;
    settings->options[i] = option;
    settings->attributes[i] = (PyGetSetDef){option->name, get_option, NULL, NULL, (void *)option};
    settings->names[i] = PyUnicode_InternFromString(option->name);
    if (!settings->names[i]) return -1;
    if (option->initial[0] == '.') return 0;
    PyObject *initial = tc_option_initial(option);
    int status = initial ? option->set(option, &settings->defaults, initial) : -1;
    Py_XDECREF(initial);
    return status;
}

int tc_settings_init(tc_settings *settings, const tc_option *const *common,
                     const tc_option *const *own) {
    *settings = (tc_settings){.defaults = {.indent_size = -1}};
    for (; *common; common++)
        if (tc_settings_add(settings, *common) < 0) return -1;
    for (; *own; own++)
        if (tc_settings_add(settings, *own) < 0) return -1;
    return 0;
}

static int set_option(const tc_settings *settings, tc_options *options, PyObject *name,
                      PyObject *value) {
    size_t i = 0;
    while (i < settings->count && settings->names[i] != name) i++;
    if (i == settings->count && PyUnicode_Check(name))
        for (i = 0; i < settings->count && PyUnicode_Compare(settings->names[i], name) != 0;) i++;
    if (i < settings->count) return settings->options[i]->set(settings->options[i], options, value);
    PyErr_Format(
        PyExc_TypeError,
        "Extra keyword arguments provided: %R is an invalid keyword argument for this function",
        name);
    return -1;
}

int tc_settings_parse(const tc_settings *settings, tc_options *options, PyObject *const *values,
                      PyObject *names) {
    *options = settings->defaults;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++)
        if (set_option(settings, options, PyTuple_GET_ITEM(names, i), values[i]) < 0) return -1;
    return tc_options_check(options);
}

bool tc_expect_arguments(Py_ssize_t given, Py_ssize_t least, Py_ssize_t most) {
    if (given < least)
        PyErr_Format(PyExc_TypeError, "Missing %zd required arguments", least - given);
    if (given > most) PyErr_SetString(PyExc_TypeError, "Extra positional arguments provided");
    return least <= given && given <= most;
}

static int configure(tc_coder *self, const tc_settings *settings, PyObject *kwargs) {
    PyObject *name, *value;
    self->options = settings->defaults;
    self->options.is_private = true;
    for (Py_ssize_t position = 0; kwargs && PyDict_Next(kwargs, &position, &name, &value);) {
        /* A copy, so that the caller cannot change the coder afterwards. */
        value = PyDict_Check(value) ? PyDict_Copy(value) : Py_NewRef(value);
        int status = value ? PyDict_SetItem(self->given, name, value) : -1;
        Py_XDECREF(value);
        if (status < 0 || set_option(settings, &self->options, name, value) < 0) return -1;
    }
    return tc_options_check(&self->options);
}

tc_coder *tc_coder_new(PyTypeObject *type, const tc_settings *settings, PyObject *kwargs) {
    tc_coder *self = (tc_coder *)type->tp_alloc(type, 0);
    if (self && (!(self->given = PyDict_New()) || configure(self, settings, kwargs) < 0))
        Py_CLEAR(self);
    if (self) tc_share((PyObject *)self);
    return self;
}

PyObject *tc_coder_reduce(PyObject *self, TC_UNUSED PyObject *unused) {
    PyObject *create = tc_callback_get(TC_CALLBACK(new_with_keywords));
    if (!create) return NULL;
    return Py_BuildValue("(O(O()N))", create, Py_TYPE(self),
                         PyDict_Copy(((tc_coder *)self)->given));
}

/* There is no tp_clear: the dict and the plan have their own, and the options borrow from them. */
static int traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(Py_TYPE(self));
    Py_VISIT(((tc_coder *)self)->given);
    Py_VISIT(((tc_coder *)self)->plan);
    return 0;
}

static void dealloc(PyObject *self) {
    PyTypeObject *type = Py_TYPE(self);
    PyObject_GC_UnTrack(self);
    Py_XDECREF(((tc_coder *)self)->given);
    Py_XDECREF(((tc_coder *)self)->plan);
    Py_XDECREF(((tc_coder *)self)->options.path);
    type->tp_free(self);
    Py_DECREF(type);
}

static PyObject *show_type(PyObject *self) {
    PyObject *type = get_option(self, (void *)&tc_option_type);
    int status = type ? Py_ReprEnter(self) : -1;
    PyObject *text = status < 0   ? NULL
                     : status > 0 ? PyUnicode_FromString("...")
                                  : PyUnicode_FromFormat("%s(%R)", Py_TYPE(self)->tp_name, type);
    if (status == 0) Py_ReprLeave(self);
    Py_XDECREF(type);
    return text;
}

int tc_coder_add_class(PyObject *module, const char *name, tc_settings *settings, const char *doc,
                       newfunc create, PyMethodDef *methods) {
    char full_name[64];
    PyOS_snprintf(full_name, sizeof full_name, "%s.%s", PyModule_GetName(module), name);
    PyType_Slot slots[] = {
        {Py_tp_doc, (void *)doc},
        {Py_tp_new, create},
        {Py_tp_methods, methods},
        {Py_tp_traverse, traverse},
        {Py_tp_dealloc, dealloc},
        {Py_tp_getset, settings->attributes},
        {settings->options[0] == &tc_option_type ? Py_tp_repr : 0, show_type},
        {0, NULL},
    };
    PyType_Spec spec = {full_name, sizeof(tc_coder), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_IMMUTABLETYPE, slots};
    PyObject *type = PyType_FromModuleAndSpec(module, &spec, NULL);
    int status = type ? PyModule_AddObjectRef(module, name, type) : -1;
    Py_XDECREF(type);
    return status;
}
