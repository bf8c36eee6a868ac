/* defstruct, and the functions of tercel.structs. */
#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "tercel_docstrings.h"
#include "values/struct/parts.h"

/* Whether there are `wanted` arguments, of which the first is a Struct. Raises if not. */
static bool check_arguments(PyObject *const *args, Py_ssize_t count, Py_ssize_t wanted) {
    if (count > wanted)
        PyErr_SetString(PyExc_TypeError, "Extra positional arguments provided");
    else if (count < wanted)
        PyErr_Format(PyExc_TypeError, "Missing %zd required arguments", wanted - count);
    else if (!tc_is_struct(args[0]))
        PyErr_SetString(PyExc_TypeError, "`struct` must be a `tercel.Struct`");
    else
        return true;
    return false;
}

static PyObject *replace(TC_UNUSED PyObject *module, PyObject *const *args, Py_ssize_t count,
                         PyObject *kwnames) {
    return check_arguments(args, count, 1) ? tc_struct_replace(args[0], args + 1, kwnames) : NULL;
}

static PyObject *asdict(TC_UNUSED PyObject *module, PyObject *const *args, Py_ssize_t count) {
    return check_arguments(args, count, 1) ? tc_struct_as_dict(args[0]) : NULL;
}

static PyObject *astuple(TC_UNUSED PyObject *module, PyObject *const *args, Py_ssize_t count) {
    return check_arguments(args, count, 1) ? tc_struct_as_tuple(args[0]) : NULL;
}

static PyObject *force_setattr(TC_UNUSED PyObject *module, PyObject *const *args,
                               Py_ssize_t count) {
    if (!check_arguments(args, count, 3) || tc_struct_assign(args[0], args[1], args[2]) < 0)
        return NULL;
    Py_RETURN_NONE;
}

static int add_field(PyObject *body, PyObject *annotations, PyObject *item) {
    if (PyUnicode_Check(item)) {
        PyObject *type = tc_callback_get(TC_CALLBACK(any_type));
        return type ? PyDict_SetItem(annotations, item, type) : -1;
    }
    Py_ssize_t size = PyTuple_Check(item) ? PyTuple_GET_SIZE(item) : 0;
    if (size < 2 || size > 3 || !PyUnicode_Check(PyTuple_GET_ITEM(item, 0))) {
        PyErr_SetString(PyExc_TypeError, "items in `fields` must be one of `str`, "
                                         "`tuple[str, type]`, or `tuple[str, type, Any]`");
        return -1;
    }
    PyObject *name = PyTuple_GET_ITEM(item, 0);
    if (size == 3 && PyDict_SetItem(body, name, PyTuple_GET_ITEM(item, 2)) < 0) return -1;
    return PyDict_SetItem(annotations, name, PyTuple_GET_ITEM(item, 1));
}

static PyObject *make_body(PyObject *fields, PyObject *module, PyObject *namespace) {
    if (module != Py_None && !PyUnicode_Check(module))
        return PyErr_Format(PyExc_TypeError, "module must be a str or None");
    if (namespace != Py_None && !PyDict_Check(namespace))
        return PyErr_Format(PyExc_TypeError, "namespace must be a dict or None");
    PyObject *items = PySequence_Fast(fields, "`fields` must be an iterable");
    if (items) Py_SETREF(items, PySequence_Tuple(items));
    PyObject *annotations = items ? PyDict_New() : NULL;
    PyObject *body = !annotations           ? NULL
                     : namespace == Py_None ? PyDict_New()
                                            : PyDict_Copy(namespace);
    if (body && module != Py_None && PyDict_SetItemString(body, "__module__", module) < 0)
        Py_CLEAR(body);
    for (Py_ssize_t i = 0; body && i < PyTuple_GET_SIZE(items); i++)
        if (add_field(body, annotations, PyTuple_GET_ITEM(items, i)) < 0) Py_CLEAR(body);
    if (body && PyDict_SetItem(body, TC_NAME(__annotations__), annotations) < 0) Py_CLEAR(body);
    Py_XDECREF(annotations);
    Py_XDECREF(items);
    return body;
}

/* `own` has the keywords that defstruct takes itself, and `options` those for the class. */
static PyObject *define(PyObject *args, PyObject *own, PyObject *options, char **names) {
    PyObject *name, *fields, *bases = Py_None, *module = Py_None, *namespace = Py_None;
    if (!PyArg_ParseTupleAndKeywords(args, own, "UO|$OOO:defstruct", names, &name, &fields, &bases,
                                     &module, &namespace))
        return NULL;
    if (bases != Py_None && !PyTuple_Check(bases))
        return PyErr_Format(PyExc_TypeError, "bases must be a tuple or None");
    bases = bases == Py_None ? PyTuple_Pack(1, tc_struct_base) : Py_NewRef(bases);
    PyObject *body = bases ? make_body(fields, module, namespace) : NULL;
    PyObject *cls =
        body ? tc_struct_define(&tc_struct_meta, name, bases, body, options, "defstruct") : NULL;
    Py_XDECREF(body);
    Py_XDECREF(bases);
    return cls;
}

static PyObject *defstruct(TC_UNUSED PyObject *module, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"name", "fields", "bases", "module", "namespace", NULL};
    if (!kwargs) return define(args, NULL, NULL, names);
    PyObject *own = PyDict_New(), *options = own ? PyDict_Copy(kwargs) : NULL;
    for (char **name = names; options && *name; name++) {
        PyObject *value = tc_dict_find_name(options, *name);
        if (value && (PyDict_SetItemString(own, *name, value) < 0 ||
                      PyDict_DelItemString(options, *name) < 0))
            Py_CLEAR(options);
    }
    PyObject *cls = options ? define(args, own, options, names) : NULL;
    Py_XDECREF(options);
    Py_XDECREF(own);
    return cls;
}

PyMethodDef tc_struct_functions[] = {
    {"defstruct", TC_METHOD(defstruct), METH_VARARGS | METH_KEYWORDS, TC_DOC_defstruct},
    {"replace", TC_METHOD(replace), METH_FASTCALL | METH_KEYWORDS, TC_DOC_replace},
    {"asdict", TC_METHOD(asdict), METH_FASTCALL, TC_DOC_asdict},
    {"astuple", TC_METHOD(astuple), METH_FASTCALL, TC_DOC_astuple},
    {"force_setattr", TC_METHOD(force_setattr), METH_FASTCALL, TC_DOC_force_setattr},
    {NULL, NULL, 0, NULL},
};
