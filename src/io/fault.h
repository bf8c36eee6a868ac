/* Errors, and the path to them, which is gathered while the walk unwinds. tercel._errors has the
 * classes, and words the notes when someone reads them. */
#ifndef TC_IO_FAULT_H
#define TC_IO_FAULT_H

#include "cpy/python.h"

#define TC_EACH_ERROR(X)    \
    X(EncodeError)          \
    X(EncodeTypeError)      \
    X(EncodeValueError)     \
    X(EncodeOverflowError)  \
    X(EncodeRecursionError) \
    X(EncodeRuntimeError)   \
    X(EncodeUnicodeError)   \
    X(DecodeError)          \
    X(DecodeRecursionError) \
    X(DecodeStringError)    \
    X(DecodeUnicodeError)   \
    X(DecodeSurrogateError) \
    X(Invalid)              \
    X(TruncatedError)       \
    X(ValidationError)      \
    X(ValidationTypeError)

#define TC_ERROR_FIELD(name) PyObject *name;
typedef struct {
    TC_EACH_ERROR(TC_ERROR_FIELD)
} tc_error_table;

extern TC_INTERNAL tc_error_table tc_errors;

int tc_errors_init(void);

/* These match the constants in tercel._errors.wording. */
typedef enum {
    TC_STEP_INDEX, /* into an array */
    TC_STEP_VALUE, /* to the value of a dict's key */
    TC_STEP_FIELD, /* to a named field */
    TC_STEP_KEY,   /* the error is in a key itself */
} tc_step;

typedef struct {
    /* Set while one of tercel's own errors is raised, and not for a hook's, which passes untouched.
     * It holds the steps so far and the other facts (facts.h), and only fault.c looks inside. */
    PyObject *steps;
    Py_ssize_t position; /* in the input; -1 where there is none */
} tc_fault;

/* Makes the exception that is raised now one of tercel's own. */
TC_COLD void tc_fault_adopt(tc_fault *fault, Py_ssize_t position);

/* None of these replaces a MemoryError or a KeyboardInterrupt that is raised already. */

/* Raises an instance of `type` and returns NULL. The format is tc_message_format's. */
TC_COLD void *tc_fault_raise(tc_fault *fault, PyObject *type, Py_ssize_t position,
                             const char *format, ...);
TC_COLD void *tc_fault_raise_v(tc_fault *fault, PyObject *type, Py_ssize_t position,
                               const char *format, va_list arguments);

/* Replaces the exception that is raised now with a `type` that has the same arguments. */
TC_COLD void *tc_fault_recast(tc_fault *fault, PyObject *type, Py_ssize_t position);

/* Replaces it with a `type` that has its message, and has it as the cause. A ValidationError takes
 * over the code and the path of a tercel.Invalid. */
TC_COLD void *tc_fault_wrap(tc_fault *fault, PyObject *type, Py_ssize_t position);

/* Replaces the TypeError that hashing `value` has raised. */
TC_COLD void tc_fault_unhashable(tc_fault *fault, PyObject *value);

/* Gives the ValidationError just raised its `code`, a static string, and its `context`, a dict that
 * this steals, or NULL for an empty one. Without this the code is "value_error". */
TC_COLD void tc_fault_explain(tc_fault *fault, const char *code, PyObject *context);

/* The same for the context {key: value}, which is built only if it is read. `key` is static, and
 * `value` is borrowed. */
TC_COLD void tc_fault_explain_one(tc_fault *fault, const char *code, const char *key,
                                  PyObject *value);

/* What the notes of the ValidationError just raised will list. Both arguments are borrowed.
 * `members` is a dict whose keys are the allowed values. `reasons` is a list that says why each
 * member of a union did not fit, as pairs of an error and its fault's `steps` or None. */
TC_COLD void tc_fault_list_choices(tc_fault *fault, PyObject *members);
TC_COLD void tc_fault_list_reasons(tc_fault *fault, PyObject *reasons);

/* Takes every trace of the value out of the raised error, if that is tercel's own or a DecodeError.
 * For unwinding through a secret field, in either direction, before its own step is added. */
TC_COLD void tc_fault_redact(tc_fault *fault);

/* The same for an error that is held and not raised. False if this has raised another. */
TC_COLD bool tc_fault_redact_held(tc_fault *fault, PyObject *error);

/* Makes the raised error, if it is a DecodeError, and those in its `errors` quote no input in
 * `excerpt` or `args`. For a type with a secret anywhere. It may come before or after finishing. */
TC_COLD void tc_fault_withhold_input(void);

/* These add the next step outwards. They also serve an error that is held and not raised; the
 * caller then looks for a MemoryError. The label is borrowed, and may be NULL. */
TC_COLD void tc_fault_step(tc_fault *fault, tc_step step, PyObject *label);
TC_COLD void tc_fault_index(tc_fault *fault, size_t index);

/* Drops the exception that is raised now, and its path. */
TC_COLD void tc_fault_dismiss(tc_fault *fault);

/* These put the place into the raised exception, and clear the fault. `text` is the input of a
 * format that has lines, or NULL. */
TC_COLD void tc_fault_finish_encode(tc_fault *fault);
TC_COLD void tc_fault_finish_decode(tc_fault *fault, const uint8_t *text, size_t size);

typedef struct {
    PyObject *error; /* borrowed */
    tc_fault *fault;
} tc_held_error;

/* Finishes one or more ValidationErrors in one pass over the text, and raises the first with the
 * others in it. */
TC_COLD void tc_fault_raise_all(const tc_held_error *held, size_t count, const uint8_t *text,
                                size_t size);

#endif
