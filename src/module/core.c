/* The extension module, tercel._core. */
#include "compat/drop_ins.h"
#include "compat/msgpack/module.h"
#include "cpy/callbacks.h"
#include "cpy/internals.h"
#include "cpy/names.h"
#include "cpy/stdlib.h"
#include "formats/builtins/to_builtins.h"
#include "io/fault.h"
#include "module/binding.h"
#include "module/converting.h"
#include "module/stream.h"
#include "module/tables.h"
#include "plan/plan.h"
#include "tercel_config.h"
#include "tercel_docstrings.h"
#include "text/kernels.h"
#include "values/buffer.h"
#include "values/raw.h"
#include "values/struct/struct.h"

#define DECLARE_FORMAT(name) extern const tc_format tc_##name##_format;
#define FORMAT_ADDRESS(name) &tc_##name##_format,
TC_EACH_FORMAT(DECLARE_FORMAT)
static const tc_format *const formats[] = {TC_EACH_FORMAT(FORMAT_ADDRESS)};

#define DOCSTRINGS(name) {TC_EACH_FORMAT_MEMBER(DOCSTRING, name)},
#define DOCSTRING(member, name) .member = TC_DOC_##name##_##member,
static const tc_docstrings docstrings[] = {TC_EACH_FORMAT(DOCSTRINGS)};

static tc_isa isa_in_use;

static int choose_isa(void) {
    const char *wanted = getenv("TERCEL_SIMD");
    if (tc_isa_choose(wanted, &isa_in_use)) {
        tc_kernels_use(isa_in_use);
        return 0;
    }
    if (!tc_isa_runs(0))
        PyErr_Format(PyExc_ImportError, "This build of tercel needs %s, which this processor lacks",
                     tc_isa_names[0]);
    else
        PyErr_Format(PyExc_ImportError,
                     "TERCEL_SIMD=%s is not an instruction set of this build that this processor "
                     "runs; the best is %s",
                     wanted, tc_isa_names[tc_isa_best()]);
    return -1;
}

static PyObject *build_info(TC_UNUSED PyObject *module, TC_UNUSED PyObject *unused) {
    PyObject *available = PyTuple_New((Py_ssize_t)tc_isa_best() + 1);
    for (Py_ssize_t i = 0; available && i < PyTuple_GET_SIZE(available); i++) {
        PyObject *name = PyUnicode_FromString(tc_isa_names[i]);
        if (!name || PyTuple_SetItem(available, i, name) < 0) Py_CLEAR(available);
    }
    return Py_BuildValue("{sssssNsNss}", "version", TC_VERSION, "simd", tc_isa_names[isa_in_use],
                         "simd_available", available, "internals", PyBool_FromLong(tc_internals()),
                         "compiler", TC_COMPILER);
}

static int add_flag(PyObject *module, const char *name, bool value) {
    return PyModule_AddObjectRef(module, name, value ? Py_True : Py_False);
}

/* For the stream functions, which Python makes for each format. */
static PyObject *docstring_of(PyObject *module, PyObject *name) {
    const tc_binding *binding = PyModule_GetState(module);
#define RETURN_IF_NAMED(member, unused)                                                \
    if (PyUnicode_Check(name) && PyUnicode_CompareWithASCIIString(name, #member) == 0) \
        return PyUnicode_FromString(binding->docstrings->member);
    TC_EACH_FORMAT_MEMBER(RETURN_IF_NAMED, )
    return PyErr_Format(PyExc_KeyError, "%R", name);
}

static PyMethodDef format_functions[] = {{"_docstring", docstring_of, METH_O, NULL},
                                         {NULL, NULL, 0, NULL}};

/* A module named tercel.<format>, whose content the public module of that name takes over. */
static int add_format(PyObject *modules, size_t index) {
    static PyModuleDef definitions[TC_COUNT_OF(formats)];
    static char names[TC_COUNT_OF(formats)][32];
    const tc_format *format = formats[index];
    PyOS_snprintf(names[index], sizeof names[index], "tercel.%s", format->name);
    definitions[index] = (PyModuleDef){PyModuleDef_HEAD_INIT, .m_name = names[index],
                                       .m_size = sizeof(tc_binding), .m_methods = format_functions};
    PyObject *module = PyModule_Create(&definitions[index]);
    if (!module) return -1;
    tc_binding *binding = PyModule_GetState(module);
    binding->format = format;
    binding->docstrings = &docstrings[index];
    binding->encode = format->encode[isa_in_use];
    binding->decode = format->decode[isa_in_use];
    binding->splitter = format->splitter[isa_in_use];
    /* The module is never released: its functions and classes point into its state. */
    if (add_flag(module, "is_text", binding->splitter->is_text) < 0 ||
        add_flag(module, "counts_first", format->counts_first) < 0 ||
        add_flag(module, "patches", format->patches) < 0 || tc_bind_encoding(module, binding) < 0 ||
        tc_bind_decoding(module, binding) < 0 || (format->populate && format->populate(module) < 0))
        return -1;
    return PyDict_SetItemString(modules, format->name, module);
}

/* What the whole process shares. Returns the formats' modules by name, borrowed. */
static PyObject *set_up_once(void) {
    static PyObject *format_modules;
    if (format_modules) return format_modules;
    const char *internals = getenv("TERCEL_INTERNALS");
    if (choose_isa() < 0 || tc_names_init() < 0 || tc_errors_init() < 0 || tc_stdlib_init() < 0 ||
        tc_internals_init(!internals || strcmp(internals, "0") != 0) < 0 ||
        (TC_FREE_THREADED && tc_plans_init() < 0))
        return NULL;
    PyObject *modules = PyDict_New();
    for (size_t i = 0; modules && i < TC_COUNT_OF(formats); i++)
        if (add_format(modules, i) < 0) Py_CLEAR(modules);
    return format_modules = modules;
}

static int exec_module(PyObject *module) {
    if (PyInterpreterState_Get() != PyInterpreterState_Main()) {
        PyErr_SetString(PyExc_ImportError, "tercel does not support subinterpreters");
        return -1;
    }
    PyObject *format_modules = set_up_once();
    if (!format_modules || PyModule_AddObjectRef(module, "formats", format_modules) < 0 ||
        PyModule_AddStringConstant(module, "__version__", TC_VERSION) < 0 ||
        PyModule_AddType(module, &tc_stream_type) < 0 ||
        PyModule_AddType(module, &tc_raw_type) < 0 || PyModule_AddType(module, &tc_buffer_type) < 0)
        return -1;
    return tc_bind_convert(module) < 0 || tc_bind_tables(module, isa_in_use) < 0 ||
                   tc_compat_init(module, isa_in_use) < 0 || tc_msgpack_init(module, isa_in_use) < 0
               ? -1
               : tc_struct_init(module, tc_validate_as_own_class);
}

static PyMethodDef functions[] = {
    {"build_info", build_info, METH_NOARGS, TC_DOC_build_info},
    {"_callbacks", tc_callbacks_list, METH_NOARGS, NULL},
    {"_kinds", tc_kinds_list, METH_NOARGS, NULL},
    {"to_builtins", TC_METHOD(tc_to_builtins), METH_VARARGS | METH_KEYWORDS, TC_DOC_to_builtins},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef_Slot slots[] = {
    {Py_mod_exec, exec_module},
#if TC_FREE_THREADED
    {Py_mod_gil, Py_MOD_GIL_NOT_USED},
#endif
    {0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "tercel._core",
                                 .m_methods = functions, .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void) { return PyModuleDef_Init(&definition); }
