#include "engine/decode/decoder.h"

#include "base/stack.h"
#include "cpy/names.h"
#include "cpy/signals.h"

enum {
    FIRST_STACK_CAPACITY = TC_STEPS_PER_LOOK,
    /* The C stack that CPython may take for each level when it hashes or compares a key. */
    STACK_PER_KEY_LEVEL = 2048,
};

tc_pool tc_workspace_pool;

tc_workspace *tc_workspace_new(void) {
    /* The shapes are set up one by one, so most of their pages are never touched. */
    char *allocation = PyMem_RawMalloc(sizeof(tc_workspace) + _Alignof(tc_workspace));
    PyObject **stack = PyMem_New(PyObject *, FIRST_STACK_CAPACITY);
    if (!allocation || !stack) {
        PyMem_RawFree(allocation);
        PyMem_Free(stack);
        return (tc_workspace *)PyErr_NoMemory();
    }
    tc_workspace *workspace =
        (void *)(allocation + (0 - (uintptr_t)allocation) % _Alignof(tc_workspace));
    memset(workspace, 0, offsetof(tc_workspace, cache.shapes));
    workspace->allocation = allocation;
    workspace->stack = stack;
    workspace->stack_capacity = FIRST_STACK_CAPACITY;
    return workspace;
}

void tc_workspace_tidy(tc_workspace *workspace) {
    if (tc_shapes_renew(&workspace->cache)) workspace->first = NULL;
    if (workspace->scratch_capacity > TC_KEPT_WORKSPACE / 2) {
        PyMem_Free(workspace->scratch);
        workspace->scratch = NULL;
        workspace->scratch_capacity = 0;
    }
    size_t kept = TC_KEPT_WORKSPACE / 2 / sizeof(PyObject *);
    PyObject **smaller = workspace->stack_capacity > kept
                             ? PyMem_Realloc(workspace->stack, kept * sizeof *smaller)
                             : NULL;
    if (smaller) {
        workspace->stack = smaller;
        workspace->stack_capacity = kept;
    }
}

void tc_workspace_free(tc_workspace *workspace) {
    tc_shape_cache_clear(&workspace->cache);
    PyMem_Free(workspace->stack);
    PyMem_Free(workspace->scratch);
    PyMem_RawFree(workspace->allocation);
}

void tc_decoder_unwind(tc_decoder *d, size_t bottom) {
    tc_decoder_call_out(d);
    while (tc_decoder_height(d) > bottom) Py_XDECREF(*--d->top);
}

static bool run_signal_handlers(tc_decoder *d) {
    if (!tc_signals_due(&d->signal_deadline)) return true;
    bool was_held = d->holds_collector;
    tc_decoder_call_out(d);
    if (tc_collector_check_signals() < 0) return false;
    if (was_held) tc_decoder_hold_collector(d);
    return true;
}

bool tc_decoder_look_for_signals(tc_decoder *d) {
    d->steps_left = TC_STEPS_PER_LOOK;
    if (d->stack_end - d->top > TC_STEPS_PER_LOOK) d->stack_end = d->top + TC_STEPS_PER_LOOK;
    return run_signal_handlers(d);
}

PyObject *tc_decoder_look_holding(tc_decoder *d, PyObject *container) {
    if (container && !tc_decoder_look_for_signals(d)) Py_CLEAR(container);
    return container;
}

static bool extend_stack(tc_decoder *d) {
    tc_workspace *workspace = d->workspace;
    size_t used = tc_decoder_height(d);
    size_t wanted = (size_t)(d->stack_end - workspace->stack) + TC_STEPS_PER_LOOK;
    if (wanted > workspace->stack_capacity) {
        size_t capacity = 2 * workspace->stack_capacity;
        PyObject **stack = PyMem_Realloc(workspace->stack, capacity * sizeof *stack);
        if (!stack) return PyErr_NoMemory() != NULL;
        workspace->stack = stack;
        workspace->stack_capacity = capacity;
    }
    d->top = workspace->stack + used;
    d->stack_end = workspace->stack + wanted;
    return true;
}

bool tc_decoder_grow_stack(tc_decoder *d, PyObject *value) {
    if (run_signal_handlers(d) && extend_stack(d)) return true;
    tc_decoder_call_out(d);
    Py_XDECREF(value);
    return false;
}

uint8_t *tc_decoder_scratch(tc_decoder *d, size_t size) {
    tc_workspace *workspace = d->workspace;
    if (size < workspace->scratch_capacity) return workspace->scratch;
    size = tc_max(size + 1024, 2 * workspace->scratch_capacity);
    uint8_t *scratch = PyMem_Realloc(workspace->scratch, size);
    if (!scratch) return (uint8_t *)PyErr_NoMemory();
    workspace->scratch_capacity = size;
    return workspace->scratch = scratch;
}

void *tc_decoder_fail(tc_decoder *d, PyObject *type, const uint8_t *at, const char *format, ...) {
    tc_decoder_call_out(d);
    va_list arguments;
    va_start(arguments, format);
    tc_fault_raise_v(&d->fault, type, at ? at - d->input.data : -1, format, arguments);
    va_end(arguments);
    return NULL;
}

void *tc_decoder_truncated(tc_decoder *d) {
    return tc_decoder_fail(d, tc_errors.TruncatedError, d->input.data + d->input.size,
                           "Input data was truncated");
}

void *tc_decoder_malformed_as(tc_decoder *d, const uint8_t *at, const uint8_t *named,
                              const char *problem) {
    bool cut_off = at == d->input.data + d->input.size;
    return tc_decoder_fail(d, cut_off ? tc_errors.TruncatedError : tc_errors.DecodeError, at,
                           "%s is malformed: %s (byte %zd)", d->title, problem,
                           named - d->input.data);
}

void *tc_decoder_malformed(tc_decoder *d, const uint8_t *at, const char *problem) {
    return tc_decoder_malformed_as(d, at, at, problem);
}

bool tc_decoder_forgive_cut(tc_decoder *d) {
    /* A hook's TruncatedError is about other input. */
    if (!d->options->partial || !d->fault.steps ||
        !PyErr_ExceptionMatches(tc_errors.TruncatedError))
        return false;
    tc_fault_dismiss(&d->fault);
    d->at = d->end;
    return true;
}

static bool too_deep(tc_decoder *d, const uint8_t *at) {
    tc_decoder_fail(d, tc_errors.DecodeRecursionError, at,
                    "maximum recursion depth exceeded while deserializing an object");
    return false;
}

bool tc_decoder_check_depth(tc_decoder *d, const uint8_t *at, int depth) {
    if (depth >= d->deepest) d->deepest = depth + 1;
    return (depth < d->options->max_depth && tc_stack_has_room(0)) || too_deep(d, at);
}

PyObject *tc_decoder_call(tc_decoder *d, const uint8_t *at, PyObject *hook, PyObject *first,
                          PyObject *second) {
    PyObject *arguments[3] = {NULL, first, second};
    tc_decoder_call_out(d);
    if (!tc_stack_has_room(0) && !too_deep(d, at)) return NULL;
    return PyObject_Vectorcall(hook, arguments + 1,
                               (second ? 2 : 1) | PY_VECTORCALL_ARGUMENTS_OFFSET, NULL);
}

void *tc_decoder_blame_value(tc_decoder *d, const uint8_t *at) {
    bool about_value =
        PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_ValueError);
    if (d->fault.steps || !about_value || PyErr_ExceptionMatches(tc_errors.DecodeError))
        return NULL;
    return tc_fault_wrap(&d->fault, tc_errors.ValidationError, at ? at - d->input.data : -1);
}

static bool in_input(const tc_decoder *d, const uint8_t *p) {
    return (uintptr_t)p - (uintptr_t)d->input.data <= d->input.size;
}

/* How much of the text is UTF-8. Replaces any exception that is raised, and gives -1 with none
 * for lack of memory. */
static Py_ssize_t valid_prefix(const uint8_t *text, size_t size) {
    enum { BLOCK = 4096 };
    Py_ssize_t done = 0;
    while ((size_t)done < size) {
        Py_ssize_t step = 0, block = (Py_ssize_t)tc_min(size - (size_t)done, BLOCK);
        PyObject *part =
            PyUnicode_DecodeUTF8Stateful((const char *)text + done, block, NULL, &step);
        if (!part) {
            PyObject *error = PyErr_GetRaisedException();
            if (PyErr_GivenExceptionMatches(error, PyExc_UnicodeDecodeError))
                PyUnicodeDecodeError_GetStart(error, &step);
            else
                done = -1;
            Py_DECREF(error);
        }
        Py_XDECREF(part);
        done += step;
        if (!part || step == 0) break;
    }
    return done;
}

PyObject *tc_decoder_mend_text(tc_decoder *d, tc_span text) {
    const char *errors = tc_errors_names[d->options->errors];
    PyObject *str = PyUnicode_DecodeUTF8((const char *)text.data, (Py_ssize_t)text.size, errors);
    if (str || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return str;
    tc_decoder_call_out(d);
    PyObject *error = PyErr_GetRaisedException();
    if (!in_input(d, text.data))
        text = (tc_span){d->scratch_origin, (size_t)(d->end - d->scratch_origin)};
    Py_ssize_t valid = valid_prefix(text.data, text.size);
    PyErr_SetRaisedException(error);
    if (valid < 0) return PyErr_NoMemory();
    return tc_fault_recast(&d->fault, tc_errors.DecodeStringError,
                           text.data + valid - d->input.data);
}

PyObject *tc_decoder_view(tc_decoder *d, tc_span bytes) {
    bool copied = !in_input(d, bytes.data);
    /* Any other owner's __buffer__ may be Python code. */
    if (!PyBytes_CheckExact(d->input.owner)) tc_decoder_call_out(d);
    PyObject *owner =
        copied ? PyBytes_FromStringAndSize((const char *)bytes.data, (Py_ssize_t)bytes.size)
               : Py_NewRef(d->input.owner);
    PyObject *view = owner ? PyMemoryView_FromObject(owner) : NULL;
    Py_XDECREF(owner);
    if (!view || copied) return view;
    const Py_buffer *buffer = PyMemoryView_GET_BUFFER(view);
    Py_ssize_t start = (Py_ssize_t)((uintptr_t)bytes.data - (uintptr_t)buffer->buf);
    if (buffer->ndim != 1 || strcmp(buffer->format, "B") != 0)
        Py_SETREF(view, PyObject_CallMethod(view, "cast", "s", "B"));

    if (view) Py_SETREF(view, PySequence_GetSlice(view, start, start + (Py_ssize_t)bytes.size));
    return view;
}

/* A copy that ends with NUL, to be freed with PyMem_Free. */
static char *terminated(tc_span text) {
    char *copy = PyMem_Malloc(text.size + 1);
    if (!copy) return (char *)PyErr_NoMemory();
    memcpy(copy, text.data, text.size);
    copy[text.size] = 0;
    return copy;
}

PyObject *tc_decoder_big_int(tc_decoder *d, const uint8_t *at, tc_span text) {
    /* The time is quadratic in the digits, so each counts as a step. */
    char *digits = tc_decoder_tick(d, text.size) ? terminated(text) : NULL;
    /* From 3.12 CPython converts thousands of digits in Python code. */
    if (text.size > 4000) tc_decoder_call_out(d);
    PyObject *integer = digits ? PyLong_FromString(digits, NULL, 10) : NULL;
    PyMem_Free(digits);
    if (integer || !PyErr_ExceptionMatches(PyExc_ValueError)) return integer;
    PyErr_Clear();
    return tc_decoder_fail(d, tc_errors.ValidationError, at, "Integer value out of range");
}

bool tc_decoder_hard_float(tc_decoder *d, const uint8_t *at, tc_span text, double *value) {
    char *digits = terminated(text);
    if (!digits) return false;
    *value = PyOS_string_to_double(digits, NULL, NULL);
    PyMem_Free(digits);
    if (PyErr_Occurred() ? !PyErr_ExceptionMatches(PyExc_ValueError) : isfinite(*value))
        return !PyErr_Occurred();
    PyErr_Clear();
    tc_decoder_fail(d, tc_errors.ValidationError, at, "Number out of range");
    tc_fault_explain(&d->fault, "finite_number", NULL);
    return false;
}

PyObject *tc_decoder_freeze_items(tc_decoder *d, const uint8_t *at, PyObject *items, int depth,
                                  tc_freezer *freeze) {
    for (Py_ssize_t i = 0; items && i < PyList_GET_SIZE(items); i++) {
        PyObject *frozen = freeze(d, at, PyList_GET_ITEM(items, i), depth + 1);
        if (!frozen || PyList_SetItem(items, i, frozen) < 0) Py_CLEAR(items);
    }
    if (items) Py_SETREF(items, PyList_AsTuple(items));
    return items;
}

PyObject *tc_freeze_builtin(tc_decoder *d, const uint8_t *at, PyObject *key, int depth) {
    if (PySet_CheckExact(key)) return PyFrozenSet_New(key);
    if (!PyList_CheckExact(key)) return Py_NewRef(key);
    if (!tc_decoder_check_depth(d, at, depth)) return NULL;
    return tc_decoder_freeze_items(d, at, PyList_GetSlice(key, 0, PY_SSIZE_T_MAX), depth,
                                   tc_freeze_builtin);
}

bool tc_decoder_may_hash(tc_decoder *d, const uint8_t *at, int depth) {
    size_t levels = d->deepest > depth ? (size_t)(d->deepest - depth) : 0;
    return tc_stack_has_room(levels * STACK_PER_KEY_LEVEL) || too_deep(d, at);
}

PyObject *tc_decoder_freeze(tc_decoder *d, const uint8_t *at, PyObject *key, int depth,
                            tc_freezer *freeze) {
    if (PyLong_CheckExact(key) || PyUnicode_CheckExact(key) || PyBytes_CheckExact(key)) return key;
    tc_decoder_call_out(d);
    if (PyObject_IS_GC(key) && !tc_decoder_may_hash(d, at, depth))
        Py_CLEAR(key);
    else
        Py_SETREF(key, freeze(d, at, key, depth));
    return key;
}

bool tc_decoder_refuse_duplicate(tc_decoder *d, const uint8_t *at, PyObject *key) {
    if (PyUnicode_Check(key))
        tc_decoder_fail(d, tc_errors.DecodeError, at, "Duplicate key %.200R (byte %zd)", key,
                        at - d->input.data);
    else
        tc_decoder_fail(d, tc_errors.DecodeError, at, "Duplicate key (byte %zd)",
                        at - d->input.data);
    return false;
}

int tc_decoder_insert(tc_decoder *d, const uint8_t *at, PyObject *dict, PyObject *key,
                      PyObject *value) {
    Py_ssize_t before = PyDict_GET_SIZE(dict);
    if (tc_unlikely(PyDict_SetItem(dict, key, value) < 0)) {
        bool is_deep = PyErr_ExceptionMatches(PyExc_RecursionError);
        if (!is_deep && !PyErr_ExceptionMatches(PyExc_TypeError)) return -1;
        /* A key's own __hash__ or __eq__ may have raised it, so it stays as the cause. */
        PyObject *cause = PyErr_GetRaisedException();
        if (is_deep)
            too_deep(d, at);
        else
            tc_decoder_malformed_as(d, at, d->at, "map keys must be hashable");
        PyObject *error = PyErr_GetRaisedException();
        PyException_SetCause(error, cause);
        PyErr_SetRaisedException(error);
        return -1;
    }
    if (tc_likely(PyDict_GET_SIZE(dict) > before ||
                  d->options->duplicate_keys == TC_DUPLICATES_LAST))
        return 0;
    tc_decoder_refuse_duplicate(d, at, key);
    return -1;
}
