/* An interpreter that has tercel's core built in, and hands libFuzzer's inputs to start.py. */
#include <sanitizer/allocator_interface.h>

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

/* Bytes, counted from the last call of peak_memory. Releases are looked up, which is slow, so they
 * are counted only while `is_exact`; otherwise the peak is all that was ever allocated. */
static ptrdiff_t allocated, most_allocated;
static bool is_exact;

static void count_allocation(TC_UNUSED const volatile void *block, size_t size) {
    allocated += (ptrdiff_t)size;
    if (allocated > most_allocated) most_allocated = allocated;
}

static void count_release(const volatile void *block) {
    if (is_exact && __sanitizer_get_ownership(block))
        allocated -= (ptrdiff_t)__sanitizer_get_allocated_size(block);
}

/* peak_memory(exact) says by how much the heap has grown, at most, since its last call, and how to
 * count until its next. */
static PyObject *peak_memory(TC_UNUSED PyObject *self, PyObject *exact) {
    ptrdiff_t peak = most_allocated;
    allocated = most_allocated = 0;
    is_exact = exact == Py_True;
    return PyLong_FromSsize_t(peak);
}

static void require(PyObject *result) {
    if (result) return;
    PyErr_Print();
    abort();
}

int LLVMFuzzerInitialize(TC_UNUSED int *argc, TC_UNUSED char ***argv) {
    static PyMethodDef definitions[] = {{"switch", switch_variant, METH_VARARGS, NULL},
                                        {"peak_memory", peak_memory, METH_O, NULL}};
    __sanitizer_install_malloc_and_free_hooks(count_allocation, count_release);
    PyImport_AppendInittab("tercel._core", PyInit__core);
    Py_InitializeEx(0);
    PyObject *start = PyImport_ImportModule("start");
    require(start);
    check = PyObject_CallMethod(start, "start", "NN", PyCFunction_New(&definitions[0], NULL),
                                PyCFunction_New(&definitions[1], NULL));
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
