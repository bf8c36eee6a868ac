#include "compat/drop_ins.h"

#include "tercel_docstrings.h"

#define DECLARE_WALK(isa, unused) extern const tc_json_walk tc_json_walk_##isa;
TC_EACH_ISA(DECLARE_WALK, )
extern const tc_format tc_json_format;

const tc_json_walk *tc_compat_walk;
tc_decode_function *tc_compat_decode;

PyObject *tc_compat_float_text(double value, const tc_notation *notation,
                               const char *const names[3]) {
    if (!tc_is_finite(value))
        return PyUnicode_FromString(names[isnan(value) ? 0 : 1 + (value < 0)]);
    uint8_t text[TC_NUMBER_ROOM];
    return tc_str_from_ascii(text, (size_t)(tc_format_double_in(text, value, notation) - text));
}

PyObject *tc_compat_name_keys(tc_encoder *e, PyObject *pairs) {
    for (Py_ssize_t i = 0; pairs && i < PyList_GET_SIZE(pairs); i += 2) {
        if (PyUnicode_CheckExact(PyList_GET_ITEM(pairs, i))) continue;
        PyObject *text = tc_encoder_key_text(e, PyList_GET_ITEM(pairs, i), 0);
        if (!text || PyList_SetItem(pairs, i, text) < 0) Py_CLEAR(pairs);
    }
    return pairs;
}

static PyObject *fragment_new(PyTypeObject *type, PyObject *args, PyObject *kwargs) {
    if (PyTuple_GET_SIZE(args) != 1 || (kwargs && PyDict_GET_SIZE(kwargs)))
        return PyErr_Format(PyExc_TypeError,
                            "orjson.Fragment() takes exactly 1 positional argument");
    PyObject *text = PyTuple_GET_ITEM(args, 0);
    tc_fragment *self = PyObject_New(tc_fragment, type);
    if (self)
        self->text =
            PyBytes_CheckExact(text) || PyUnicode_CheckExact(text) ? Py_NewRef(text) : NULL;
    return (PyObject *)self;
}

static void fragment_dealloc(PyObject *self) {
    Py_XDECREF(((tc_fragment *)self)->text);
    PyObject_Free(self);
}

PyTypeObject tc_fragment_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.compat.orjson.Fragment",
    .tp_doc = TC_DOC_Fragment,
    .tp_basicsize = sizeof(tc_fragment),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = fragment_new,
    .tp_dealloc = fragment_dealloc,
};

/* As a function of the public module, so that it pickles by that name. */
static int add_orjson_function(PyObject *module, const char *name, PyMethodDef *definition) {
    PyObject *owner = PyUnicode_FromString("tercel.compat.orjson");
    PyObject *function = owner ? PyCFunction_NewEx(definition, NULL, owner) : NULL;
    int status = function ? PyModule_AddObjectRef(module, name, function) : -1;
    Py_XDECREF(function);
    Py_XDECREF(owner);
    return status;
}

int tc_compat_init(PyObject *module, tc_isa isa) {
    static const tc_json_walk *const walks[] = {TC_EACH_ISA(TC_UNIT, tc_json_walk)};
    static PyMethodDef dumps = {"dumps", TC_METHOD(tc_orjson_dumps), METH_FASTCALL | METH_KEYWORDS,
                                TC_DOC_orjson_dumps};
    static PyMethodDef loads = {"loads", tc_orjson_loads, METH_O, TC_DOC_orjson_loads};
    static PyMethodDef for_json[] = {
        {"stdlib_dumps", TC_METHOD(tc_stdlib_dumps), METH_FASTCALL, NULL},
        {"stdlib_loads", TC_METHOD(tc_stdlib_loads), METH_FASTCALL, NULL},
        {NULL, NULL, 0, NULL},
    };
    tc_compat_walk = walks[isa];
    tc_compat_decode = tc_json_format.decode[isa];
    if (add_orjson_function(module, "orjson_dumps", &dumps) < 0 ||
        add_orjson_function(module, "orjson_loads", &loads) < 0 ||
        PyModule_AddFunctions(module, for_json) < 0 || tc_orjson_add_options(module) < 0)
        return -1;
    return PyModule_AddType(module, &tc_fragment_type);
}
