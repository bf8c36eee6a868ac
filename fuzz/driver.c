/* An interpreter that has tercel's core built in, and hands libFuzzer's inputs to harness.py. */
#include "cpy/internals.h"
#include "engine/decode/decoder.h"
#include "module/binding.h"
#include "text/kernels.h"

PyMODINIT_FUNC PyInit__core(void);

static PyObject *check;

/* The caches hold tables that only one of the twins makes. */
static void forget_caches(void) {
    for (tc_workspace *workspace; (workspace = tc_pool_take(&tc_workspace_pool));)
        tc_workspace_free(workspace);
}

/* switch(formats, isa, internals) does what TERCEL_SIMD and TERCEL_INTERNALS do at import. Encoders
 * and Decoders that exist already keep their kernels. */
static PyObject *switch_variant(TC_UNUSED PyObject *self, PyObject *args) {
    PyObject *formats, *module;
    int isa, internals;
    if (!PyArg_ParseTuple(args, "O!ip", &PyDict_Type, &formats, &isa, &internals)) return NULL;
    for (Py_ssize_t position = 0; PyDict_Next(formats, &position, NULL, &module);) {
        tc_binding *binding = PyModule_GetState(module);
        binding->encode = binding->format->encode[isa];
        binding->decode = binding->format->decode[isa];
        binding->splitter = binding->format->splitter[isa];
    }
    tc_kernels_use(isa);
    if (tc_internals_checked != internals) forget_caches();
    tc_internals_checked = internals;
    Py_RETURN_NONE;
}

static void require(PyObject *result) {
    if (result) return;
    PyErr_Print();
    abort();
}

int LLVMFuzzerInitialize(TC_UNUSED int *argc, TC_UNUSED char ***argv) {
    static PyMethodDef definition = {"switch", switch_variant, METH_VARARGS, NULL};
    PyImport_AppendInittab("tercel._core", PyInit__core);
    Py_InitializeEx(0);
    PyObject *start = PyImport_ImportModule("start");
    require(start);
    check = PyObject_CallMethod(start, "start", "N", PyCFunction_New(&definition, NULL));
    require(check);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    PyObject *input = PyBytes_FromStringAndSize((const char *)data, (Py_ssize_t)size);
    require(input);
    Py_SETREF(input, PyObject_CallOneArg(check, input));
    require(input);
    Py_DECREF(input);
    return 0;
}
