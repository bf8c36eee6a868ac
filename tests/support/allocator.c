/* A module for the tests that wraps CPython's allocators, to count their blocks and to make them
 * fail. support/allocator.py uses it. It serves one thread.
 *
 * Only what tercel's C code allocates is made to fail, itself or through CPython's API. Python code
 * is spared, since the interpreter may hang or crash there when it is refused memory. The C stack
 * tells which of the two is asking. */
#include <Python.h>

#include <stdbool.h>

#ifdef _WIN32
#include <windows.h>
#else
#include <dlfcn.h>
#include <unwind.h>
#endif

static const PyMemAllocatorDomain domains[] = {PYMEM_DOMAIN_RAW, PYMEM_DOMAIN_MEM,
                                               PYMEM_DOMAIN_OBJ};
static PyMemAllocatorEx originals[3];
static Py_ssize_t live_blocks;
static int depth; /* one allocator may hand a request on to another */
static void *core_base;

static struct {
    bool is_on, persists;
    Py_ssize_t seen, from, first_refused;
} shortage;

/* It shows on the stack wherever Python code runs. */
static PyObject *evaluate(PyThreadState *thread, struct _PyInterpreterFrame *frame, int throws) {
    /* CPython would make this object after the call, and lose the call's exception if it failed. */
    PyEval_GetFrame();
    PyObject *volatile result = _PyEval_EvalFrameDefault(thread, frame, throws);
    return result;
}

#ifdef _WIN32
static void *library_of(uintptr_t address) {
    void *base;
    return RtlPcToFileHeader((void *)address, &base);
}

static bool core_is_asking(void) {
    void *frames[256];
    size_t count = RtlCaptureStackBackTrace(0, 256, frames, NULL);
    for (size_t i = 0; i < count; i++) {
        DWORD64 base;
        const RUNTIME_FUNCTION *function = RtlLookupFunctionEntry((DWORD64)frames[i], &base, NULL);
        if (!function || base + function->BeginAddress == (uintptr_t)evaluate) return false;
        if (base == (uintptr_t)core_base) return true;
    }
    return false;
}
#else
static void *library_of(uintptr_t address) {
    static struct {
        uintptr_t address;
        void *base;
    } known[4099];
    size_t i = address % (sizeof known / sizeof *known);
    Dl_info info;
    if (known[i].address != address) {
        known[i].address = address;
        known[i].base = dladdr((void *)address, &info) ? info.dli_fbase : NULL;
    }
    return known[i].base;
}

static _Unwind_Reason_Code look_at_frame(struct _Unwind_Context *frame, void *is_core) {
    if (_Unwind_GetRegionStart(frame) == (uintptr_t)evaluate) return _URC_END_OF_STACK;
    *(bool *)is_core = library_of(_Unwind_GetIP(frame)) == core_base;
    return *(bool *)is_core ? _URC_END_OF_STACK : _URC_NO_REASON;
}

static bool core_is_asking(void) {
    bool is_core = false;
    _Unwind_Backtrace(look_at_frame, &is_core);
    return is_core;
}
#endif

static bool refuses(void) {
    if (!shortage.is_on || depth > 1 || shortage.seen++ < shortage.from) return false;
    if (!core_is_asking()) return false;
    if (shortage.first_refused < 0) shortage.first_refused = shortage.seen - 1;
    shortage.is_on = shortage.persists;
    return true;
}

static void *counted(void *block, bool is_new) {
    live_blocks += --depth == 0 && block && is_new;
    return block;
}

static void *wrapped_malloc(void *context, size_t size) {
    const PyMemAllocatorEx *original = context;
    depth++;
    return counted(refuses() ? NULL : original->malloc(original->ctx, size), true);
}

static void *wrapped_calloc(void *context, size_t count, size_t size) {
    const PyMemAllocatorEx *original = context;
    depth++;
    return counted(refuses() ? NULL : original->calloc(original->ctx, count, size), true);
}

static void *wrapped_realloc(void *context, void *block, size_t size) {
    const PyMemAllocatorEx *original = context;
    depth++;
    return counted(refuses() ? NULL : original->realloc(original->ctx, block, size), !block);
}

static void wrapped_free(void *context, void *block) {
    const PyMemAllocatorEx *original = context;
    depth++;
    original->free(original->ctx, block);
    live_blocks -= --depth == 0 && block;
}

/* install(function): takes any C function of tercel's, to know the library by. */
static PyObject *install(PyObject *Py_UNUSED(module), PyObject *function) {
    PyCFunction code = PyCFunction_GetFunction(function);
    if (!code) return NULL;
    core_base = library_of((uintptr_t)code);
    for (size_t i = 0; i < 3; i++) {
        PyMem_GetAllocator(domains[i], &originals[i]);
        PyMem_SetAllocator(domains[i],
                           &(PyMemAllocatorEx){&originals[i], wrapped_malloc, wrapped_calloc,
                                               wrapped_realloc, wrapped_free});
    }
    Py_RETURN_NONE;
}

/* starve(call, number, persists): refuses the first of tercel's allocations from that number on, or
 * all of them. Returns the number of the first that was refused, or -1, and what the call returned.
 */
static PyObject *starve(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *call;
    int persists;
    if (!PyArg_ParseTuple(args, "Onp", &call, &shortage.from, &persists)) return NULL;
    PyInterpreterState *interpreter = PyInterpreterState_Get();
    _PyInterpreterState_SetEvalFrameFunc(interpreter, evaluate);
    shortage.seen = 0;
    shortage.first_refused = -1;
    shortage.persists = persists;
    shortage.is_on = true;
    PyObject *result = PyObject_CallNoArgs(call);
    shortage.is_on = false;
    _PyInterpreterState_SetEvalFrameFunc(interpreter, _PyEval_EvalFrameDefault);
    return result ? Py_BuildValue("(nN)", shortage.first_refused, result) : NULL;
}

/* blocks(): how many more have been allocated than freed. */
static PyObject *blocks(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(unused)) {
    return PyLong_FromSsize_t(live_blocks);
}

static PyMethodDef functions[] = {
    {"install", install, METH_O, NULL},
    {"starve", starve, METH_VARARGS, NULL},
    {"blocks", blocks, METH_NOARGS, NULL},
    {NULL, NULL, 0, NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "_allocator",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__allocator(void) { return PyModuleDef_Init(&definition); }
