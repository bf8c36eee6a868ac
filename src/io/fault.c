#include "io/fault.h"

#include "cpy/callbacks.h"

tc_error_table tc_errors;

int tc_errors_init(void) {
    PyObject *module = tc_callback_get(TC_CALLBACK(error_module));
    if (!module) return -1;
#define IMPORT(name) \
    if (!(tc_errors.name = PyObject_GetAttrString(module, #name))) return -1;
    TC_EACH_ERROR(IMPORT)
    return 0;
}

/* Raises `error` again, unless handling it has raised something else. */
static void restore(PyObject *error) {
    if (PyErr_Occurred())
        Py_XDECREF(error);
    else if (error)
        PyErr_SetRaisedException(error);
}

/* Calls a function of tercel._errors. Steals `details`, which is NULL after a failure. */
static bool call(const char *function, PyObject *error, PyObject *details) {
    PyObject *module = tc_callback_get(TC_CALLBACK(error_module));
    PyObject *outcome = PyObject_CallMethod(module, function, "(ON)", error, details);
    Py_XDECREF(outcome);
    return outcome != NULL;
}

static void amend(tc_fault *fault, const char *function, PyObject *details) {
    if (!fault->steps) return;
    PyObject *error = PyErr_GetRaisedException();
    if (!call(function, error, Py_NewRef(details))) Py_CLEAR(fault->steps);
    restore(error);
}

void tc_fault_adopt(tc_fault *fault, Py_ssize_t position) {
    Py_CLEAR(fault->steps);
    /* Before 3.12, fetching an error makes its instance, which may itself fail. */
    PyObject *error = PyErr_GetRaisedException();
    if (!PyErr_GivenExceptionMatches(error, PyExc_MemoryError)) fault->steps = PyList_New(0);
    fault->position = position;
    restore(error);
}

void *tc_fault_raise_v(tc_fault *fault, PyObject *type, Py_ssize_t position, const char *format,
                       va_list arguments) {
    PyErr_FormatV(type, format, arguments);
    tc_fault_adopt(fault, position);
    return NULL;
}

void *tc_fault_raise(tc_fault *fault, PyObject *type, Py_ssize_t position, const char *format,
                     ...) {
    va_list arguments;
    va_start(arguments, format);
    tc_fault_raise_v(fault, type, position, format, arguments);
    va_end(arguments);
    return NULL;
}

void *tc_fault_recast(tc_fault *fault, PyObject *type, Py_ssize_t position) {
    if (PyErr_ExceptionMatches(PyExc_MemoryError)) return NULL;
    PyObject *error = PyErr_GetRaisedException();
    PyObject *arguments = PyObject_GetAttrString(error, "args");
    Py_DECREF(error);
    if (!arguments) return NULL;
    PyErr_SetObject(type, arguments);
    Py_DECREF(arguments);
    tc_fault_adopt(fault, position);
    return NULL;
}

void *tc_fault_wrap(tc_fault *fault, PyObject *type, Py_ssize_t position) {
    PyObject *cause = PyErr_GetRaisedException();
    PyObject *text = PyObject_Str(cause), *error = text ? PyObject_CallOneArg(type, text) : NULL;
    Py_XDECREF(text);
    if (!error) {
        Py_DECREF(cause);
        return NULL;
    }
    PyException_SetContext(error, Py_NewRef(cause));
    PyException_SetCause(error, cause);
    bool is_invalid = PyErr_GivenExceptionMatches(cause, tc_errors.Invalid) &&
                      PyErr_GivenExceptionMatches(error, tc_errors.ValidationError);
    PyErr_SetRaisedException(error);
    tc_fault_adopt(fault, position);
    if (is_invalid) amend(fault, "take_over", fault->steps);
    return NULL;
}

void tc_fault_explain(tc_fault *fault, const char *code, PyObject *context) {
    if (fault->steps) {
        PyObject *error = PyErr_GetRaisedException();
        call("explain", error, Py_BuildValue("(sO)", code, context ? context : Py_None));
        restore(error);
    }
    Py_XDECREF(context);
}

void tc_fault_explain_one(tc_fault *fault, const char *code, const char *key, PyObject *value) {
    if (!fault->steps) return;
    PyObject *error = PyErr_GetRaisedException();
    call("explain", error, Py_BuildValue("(s{sO})", code, key, value));
    restore(error);
}

void tc_fault_list_choices(tc_fault *fault, PyObject *members) {
    amend(fault, "list_choices", members);
}

void tc_fault_list_reasons(tc_fault *fault, PyObject *reasons) {
    amend(fault, "list_reasons", reasons);
}

bool tc_fault_redact_held(tc_fault *fault, PyObject *error) {
    return call("redact", error, Py_NewRef(fault->steps ? fault->steps : Py_None));
}

void tc_fault_redact(tc_fault *fault) {
    if (!PyErr_ExceptionMatches(tc_errors.DecodeError)) return;
    PyObject *error = PyErr_GetRaisedException();
    if (!tc_fault_redact_held(fault, error)) Py_CLEAR(fault->steps);
    restore(error);
}

void tc_fault_withhold_input(void) {
    if (!PyErr_ExceptionMatches(tc_errors.DecodeError)) return;
    PyObject *error = PyErr_GetRaisedException();
    call("withhold_input", error, Py_NewRef(Py_None));
    restore(error);
}

/* Steals the label. */
static void add_step(tc_fault *fault, tc_step step, PyObject *label, PyObject *error) {
    PyObject *pair = Py_BuildValue("(iN)", step, label);
    if (!pair || PyList_Append(fault->steps, pair) < 0) Py_CLEAR(fault->steps);
    Py_XDECREF(pair);
    restore(error);
}

void tc_fault_step(tc_fault *fault, tc_step step, PyObject *label) {
    if (!fault->steps) return;
    label = Py_NewRef(label ? label : Py_None);
    add_step(fault, step, label, PyErr_GetRaisedException());
}

void tc_fault_index(tc_fault *fault, size_t index) {
    if (!fault->steps) return;
    PyObject *error = PyErr_GetRaisedException();
    add_step(fault, TC_STEP_INDEX, PyLong_FromSize_t(index), error);
}

void tc_fault_dismiss(tc_fault *fault) {
    PyErr_Clear();
    Py_CLEAR(fault->steps);
}

/* An error without its place is better than the RecursionError of describing it. */
static void finish(tc_fault *fault, PyObject *error, PyObject *outcome) {
    Py_XDECREF(outcome);
    if (PyErr_ExceptionMatches(PyExc_RecursionError)) PyErr_Clear();
    Py_CLEAR(fault->steps);
    restore(error);
}

void tc_fault_finish_encode(tc_fault *fault) {
    if (!fault->steps) return;
    PyObject *error = PyErr_GetRaisedException();
    finish(fault, error, TC_CALL(locate_in_object, "(OO)", error, fault->steps));
}

void tc_fault_finish_decode(tc_fault *fault, const uint8_t *text, size_t size) {
    enum { EXCERPT_REACH = 40 };
    if (PyErr_ExceptionMatches(PyExc_MemoryError)) Py_CLEAR(fault->steps);
    if (!fault->steps) return;
    PyObject *error = PyErr_GetRaisedException(), *place;
    if (text && fault->position >= 0) {
        size_t at = tc_min((size_t)fault->position, size), line_start = 0;
        Py_ssize_t line = 1, column = 1;
        for (const uint8_t *found; (found = memchr(text + line_start, '\n', at - line_start));
             line++)
            line_start = (size_t)(found - text) + 1;
        for (size_t i = line_start; i < at; i++) column += (text[i] & 0xc0) != 0x80;
        Py_ssize_t before = (Py_ssize_t)tc_min(at - line_start, EXCERPT_REACH);
        Py_ssize_t after = (Py_ssize_t)tc_min(size - at, EXCERPT_REACH);
        place =
            Py_BuildValue("(nny#y#)", line, column, text + at - before, before, text + at, after);
    } else {
        place = Py_NewRef(Py_None);
    }
    finish(fault, error,
           TC_CALL(locate_in_input, "(OOnN)", error, fault->steps, fault->position, place));
}

void tc_fault_raise_all(const tc_held_error *held, size_t count, const uint8_t *text, size_t size) {
    PyObject *others = PyList_New(0);
    for (size_t i = 0; others && i < count; i++) {
        PyErr_SetRaisedException(Py_NewRef(held[i].error));
        tc_fault_finish_decode(held[i].fault, text, size);
        if (!PyErr_ExceptionMatches(tc_errors.ValidationError)) {
            Py_DECREF(others);
            return;
        }
        PyErr_Clear();
        if (i > 0 && PyList_Append(others, held[i].error) < 0) Py_CLEAR(others);
    }
    if (others && call("attach_others", held->error, others))
        PyErr_SetRaisedException(Py_NewRef(held->error));
}
