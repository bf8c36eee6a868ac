#include "io/fault.h"

#include "base/stack.h"
#include "cpy/callbacks.h"
#include "cpy/exceptions.h"
#include "cpy/names.h"
#include "io/facts.h"

tc_error_table tc_errors;

int tc_errors_init(void) {
    PyObject *module = tc_callback_get(TC_CALLBACK(error_module));
    if (!module) return -1;
#define IMPORT(name) \
    if (!(tc_errors.name = PyObject_GetAttrString(module, #name))) return -1;
    TC_EACH_ERROR(IMPORT)
    return tc_facts_init();
}

static tc_facts *facts_of(const tc_fault *fault) { return (tc_facts *)fault->steps; }

static bool is_a(PyObject *error, PyObject *type) {
    return PyObject_TypeCheck(error, (PyTypeObject *)type);
}

/* Raises `error` again, unless handling it has raised something else. */
static void restore(PyObject *error) {
    if (PyErr_Occurred())
        Py_DECREF(error);
    else
        PyErr_SetRaisedException(error);
}

/* Releases what a call has returned, and says whether it succeeded. */
static bool succeeded(PyObject *outcome) {
    Py_XDECREF(outcome);
    return outcome != NULL;
}

/* Whether the raised exception says nothing about the data, and so must go on as it is. */
static bool is_interruption(void) {
    return PyErr_ExceptionMatches(PyExc_MemoryError) || !PyErr_ExceptionMatches(PyExc_Exception);
}

void tc_fault_adopt(tc_fault *fault, Py_ssize_t position) {
    Py_CLEAR(fault->steps);
    /* Before 3.12, fetching an error makes its instance, which may itself fail. */
    PyObject *error = PyErr_GetRaisedException();
    if (!is_a(error, PyExc_MemoryError)) fault->steps = tc_facts_new();
    fault->position = position;
    restore(error);
}

void *tc_fault_raise_v(tc_fault *fault, PyObject *type, Py_ssize_t position, const char *format,
                       va_list arguments) {
    Py_CLEAR(fault->steps);
    if (tc_unlikely(PyErr_Occurred())) {
        if (is_interruption()) return NULL;
        PyErr_Clear();
    }
    fault->position = position;
    PyObject *message = tc_message_format(format, arguments);
    PyObject *error = message ? tc_exception_new(type, message) : NULL;
    if (error && (fault->steps = tc_facts_new())) {
        facts_of(fault)->has_fixed_message = !strchr(format, '%');
        PyErr_SetObject(type, error);
    }
    Py_XDECREF(error);
    Py_XDECREF(message);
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
    if (is_interruption()) return NULL;
    PyObject *error = PyErr_GetRaisedException(), *arguments = PyException_GetArgs(error);
    if (is_a(error, PyExc_MemoryError))
        PyErr_NoMemory();
    else
        PyErr_SetObject(type, arguments);
    Py_DECREF(error);
    Py_DECREF(arguments);
    tc_fault_adopt(fault, position);
    return NULL;
}

/* Gives an error the code, the path and the context of the tercel.Invalid that caused it. */
static bool take_over(tc_facts *facts, PyObject *error, PyObject *invalid) {
    PyObject *code = PyObject_GetAttrString(invalid, "code"), *path = NULL;
    if (code && PyObject_SetAttrString(error, "code", code) == 0)
        path = PyObject_GetAttrString(invalid, "path");
    Py_XDECREF(code);
    if (path) Py_SETREF(path, PySequence_Tuple(path));
    for (Py_ssize_t i = path ? PyTuple_GET_SIZE(path) : 0; path && i > 0; i--) {
        PyObject *label = PyTuple_GET_ITEM(path, i - 1);
        tc_step kind = PyLong_CheckExact(label) ? TC_STEP_INDEX
                       : PyUnicode_Check(label) ? TC_STEP_FIELD
                                                : TC_STEP_VALUE;
        if (!tc_facts_add_step(facts, kind, 0, label)) Py_CLEAR(path);
    }
    facts->given_steps = facts->step_count;
    PyObject *context = succeeded(path) ? PyObject_GetAttrString(invalid, "context") : NULL;
    if (context && PyDict_Check(context)) facts->context = Py_NewRef(context);
    return succeeded(context);
}

static PyObject *message_of(PyObject *cause) {
    PyObject *text = PyObject_Str(cause);
    if (!text || PyUnicode_GET_LENGTH(text) <= TC_SHOWN_CAUSE) return text;
    tc_message message;
    tc_message_open(&message);
    tc_message_add_str(&message, text, TC_SHOWN_CAUSE);
    Py_DECREF(text);
    return tc_message_close(&message);
}

void *tc_fault_wrap(tc_fault *fault, PyObject *type, Py_ssize_t position) {
    if (is_interruption()) return NULL;
    Py_CLEAR(fault->steps);
    fault->position = position;
    PyObject *cause = PyErr_GetRaisedException(), *error = message_of(cause);
    if (error) Py_SETREF(error, tc_exception_new(type, error));
    if (error) fault->steps = tc_facts_new();
    if (fault->steps && is_a(cause, tc_errors.Invalid) && is_a(error, tc_errors.ValidationError) &&
        !take_over(facts_of(fault), error, cause))
        Py_CLEAR(fault->steps);
    if (fault->steps) {
        PyException_SetContext(error, Py_NewRef(cause));
        PyException_SetCause(error, Py_NewRef(cause));
        PyErr_SetRaisedException(Py_NewRef(error));
    }
    Py_XDECREF(error);
    Py_DECREF(cause);
    return NULL;
}

void tc_fault_unhashable(tc_fault *fault, PyObject *value) {
    PyErr_Format(PyExc_TypeError, "Expected a hashable value, got `%s`", Py_TYPE(value)->tp_name);
    tc_fault_wrap(fault, tc_errors.ValidationTypeError, -1);
}

void tc_fault_explain(tc_fault *fault, const char *code, PyObject *context) {
    tc_fault_explain_one(fault, code, NULL, context);
    Py_XDECREF(context);
}

void tc_fault_explain_one(tc_fault *fault, const char *code, const char *key, PyObject *value) {
    tc_facts *facts = facts_of(fault);
    if (!facts) return;
    facts->code = code;
    facts->context_key = value ? key : NULL;
    Py_XSETREF(facts->context, Py_XNewRef(value));
}

void tc_fault_list_choices(tc_fault *fault, PyObject *members) {
    if (fault->steps) Py_XSETREF(facts_of(fault)->choices, Py_XNewRef(members));
}

void tc_fault_list_reasons(tc_fault *fault, PyObject *reasons) {
    if (fault->steps) Py_XSETREF(facts_of(fault)->reasons, Py_XNewRef(reasons));
}

bool tc_fault_redact_held(tc_fault *fault, PyObject *error) {
    tc_facts *facts = facts_of(fault);
    if (facts) tc_facts_conceal(facts);
    /* This spares an error of nesting a call for which there may be no stack. */
    if (facts && facts->has_fixed_message && !is_a(error, tc_errors.ValidationError)) return true;
    return succeeded(TC_CALL(redact, "(OO)", error, fault->steps ? fault->steps : Py_None));
}

void tc_fault_redact(tc_fault *fault) {
    if (is_interruption() || (!fault->steps && !PyErr_ExceptionMatches(tc_errors.DecodeError)))
        return;
    PyObject *error = PyErr_GetRaisedException();
    if (!tc_fault_redact_held(fault, error)) Py_CLEAR(fault->steps);
    restore(error);
}

void tc_fault_withhold_input(void) {
    if (!PyErr_ExceptionMatches(tc_errors.DecodeError)) return;
    PyObject *error = PyErr_GetRaisedException();
    Py_XDECREF(TC_CALL(withhold_input, "(O)", error));
    restore(error);
}

void tc_fault_step(tc_fault *fault, tc_step step, PyObject *label) {
    if (fault->steps && !tc_facts_add_step(facts_of(fault), step, 0, label ? label : Py_None))
        Py_CLEAR(fault->steps);
}

void tc_fault_index(tc_fault *fault, size_t index) {
    if (fault->steps && !tc_facts_add_step(facts_of(fault), TC_STEP_INDEX, index, NULL))
        Py_CLEAR(fault->steps);
}

void tc_fault_dismiss(tc_fault *fault) {
    PyErr_Clear();
    Py_CLEAR(fault->steps);
}

/* Calls a function that adds to the wording of an error. An error without that is better than the
 * RecursionError of calling it, or of importing its module. */
static bool reword(tc_callback *function, PyObject *error, PyObject *facts) {
    enum { STACK_FOR_AN_IMPORT = 32 * 1024 };
    if (!function->object && !tc_stack_has_room(STACK_FOR_AN_IMPORT)) return true;
    if (succeeded(tc_callback_call(function, "(OO)", error, facts))) return true;
    if (!PyErr_ExceptionMatches(PyExc_RecursionError)) return false;
    PyErr_Clear();
    return true;
}

void tc_fault_finish_encode(tc_fault *fault) {
    if (is_interruption()) Py_CLEAR(fault->steps);
    if (!fault->steps) return;
    PyObject *error = PyErr_GetRaisedException();
    reword(TC_CALLBACK(locate_in_object), error, fault->steps);
    Py_CLEAR(fault->steps);
    restore(error);
}

static bool add_path_to_message(PyObject *error, const tc_facts *facts) {
    PyObject *arguments = PyException_GetArgs(error);
    tc_message message;
    tc_message_open(&message);
    if (PyTuple_GET_SIZE(arguments) == 1 && PyUnicode_Check(PyTuple_GET_ITEM(arguments, 0)))
        tc_message_add_str(&message, PyTuple_GET_ITEM(arguments, 0), PY_SSIZE_T_MAX);
    tc_facts_spell_path(facts, &message);
    Py_SETREF(arguments, tc_message_close(&message));
    if (arguments) Py_SETREF(arguments, PyTuple_Pack(1, arguments));
    if (arguments) PyException_SetArgs(error, arguments);
    return succeeded(arguments);
}

/* Hands the fault's facts over to its error, which is not raised. */
static bool attach_facts(tc_fault *fault, PyObject *error, tc_text_cursor *cursor,
                         const uint8_t *text, size_t size) {
    tc_facts *facts = facts_of(fault);
    facts->position = fault->position;
    if (text && facts->position >= 0) tc_facts_locate(facts, cursor, text, size);
    bool is_done = PyObject_GenericSetAttr(error, TC_NAME(_facts), fault->steps) == 0;
    if (is_done && facts->step_count > 0 && is_a(error, tc_errors.ValidationError))
        is_done = add_path_to_message(error, facts);
    else if (is_done && is_a(error, PyExc_UnicodeError))
        is_done = reword(TC_CALLBACK(locate_in_input), error, fault->steps);
    Py_CLEAR(fault->steps);
    return is_done;
}

void tc_fault_finish_decode(tc_fault *fault, const uint8_t *text, size_t size) {
    if (!fault->steps) return;
    PyObject *error = PyErr_GetRaisedException();
    tc_text_cursor cursor = {0};
    if (is_a(error, tc_errors.DecodeError)) attach_facts(fault, error, &cursor, text, size);
    Py_CLEAR(fault->steps);
    restore(error);
}

/* The unfinished error that comes first in the input, or NULL. Errors are not found in that order:
 * a missing field is placed at the start of its object. */
static const tc_held_error *earliest(const tc_held_error *held, size_t count) {
    const tc_held_error *found = NULL;
    for (const tc_held_error *each = held; each < held + count; each++)
        if (each->fault->steps && (!found || each->fault->position < found->fault->position))
            found = each;
    return found;
}

void tc_fault_raise_all(const tc_held_error *held, size_t count, const uint8_t *text, size_t size) {
    tc_text_cursor cursor = {0};
    for (const tc_held_error *next; (next = earliest(held, count));)
        if (!attach_facts(next->fault, next->error, &cursor, text, size)) return;
    PyObject *others = PyTuple_New((Py_ssize_t)count - 1);
    if (!others) return;
    for (size_t i = 1; i < count; i++)
        PyTuple_SET_ITEM(others, (Py_ssize_t)i - 1, Py_NewRef(held[i].error));
    if (count == 1 || PyObject_GenericSetAttr(held->error, TC_NAME(_others), others) == 0)
        PyErr_SetRaisedException(Py_NewRef(held->error));
    Py_DECREF(others);
}
