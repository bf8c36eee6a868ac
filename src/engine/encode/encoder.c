#include "engine/encode/encoder.h"

#include "base/stack.h"
#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "cpy/peek.h"
#include "engine/encode/array_view.h"
#include "engine/encode/forms.h"
#include "text/base64.h"
#include "text/float_format.h"
#include "values/raw.h"

uint8_t tc_declined[1];

tc_encoder tc_usual_encoder;

void tc_encoder_apply_own(tc_encoder *e) {
    tc_encoder_settings settings = tc_own_settings(e->options, e->out.target);
    tc_encoder_apply(e, &settings);
}

int tc_encoding_init(void) {
    static const tc_options none = {.decimal_format = TC_DECIMAL_STRING};
    tc_usual_encoder.options = &none;
    tc_encoder_apply_own(&tc_usual_encoder);
    return tc_instances_init() < 0 || tc_peek_init() < 0 ? -1 : tc_forms_init();
}

PyObject *tc_encoder_close_text(tc_encoder *e, uint8_t *p) {
    /* Unless surrogates pass, only a Raw can have written what is not UTF-8. */
    bool passes = e->options->errors == TC_ERRORS_PASS;
    PyObject *text = tc_out_close_text(&e->out, p, passes ? "surrogatepass" : NULL);
    if (text || !p || !PyErr_ExceptionMatches(PyExc_UnicodeDecodeError)) return text;
    return tc_fault_wrap(&e->fault, tc_errors.EncodeValueError, -1);
}

tc_class_plan *tc_encoder_learn(tc_encoder *e, PyObject *object) {
    if (e->classes == &tc_empty_class_cache) {
        tc_class_cache *own = tc_class_cache_of(e->out.staging);
        if (!own) return NULL;
        e->classes = own;
    }
    return tc_class_cache_learn(e->classes, Py_TYPE(object), e->rules->choose_way);
}

static bool too_deep(tc_encoder *e) {
    tc_encoder_fail(e, tc_errors.EncodeRecursionError,
                    "maximum recursion depth exceeded while serializing an object");
    return false;
}

bool tc_encoder_check_depth(tc_encoder *e, int depth) {
    return (depth < e->max_depth && tc_stack_has_room(0)) || too_deep(e);
}

void *tc_encoder_changed(tc_encoder *e, PyObject *container) {
    return tc_encoder_fail(e, tc_errors.EncodeRuntimeError, "%s changed size during encoding",
                           Py_TYPE(container)->tp_name);
}

PyObject *tc_encoder_call(tc_encoder *e, PyObject *hook, PyObject *object, int depth) {
    if (tc_unlikely(!e->has_room || depth > TC_UNCHECKED_DEPTH)) {
        if (!tc_encoder_check_depth(e, depth - 1)) return NULL;
        e->has_room = true;
    }
    return PyObject_CallOneArg(hook, object);
}

static void *wrap_overflow(tc_encoder *e) {
    return PyErr_ExceptionMatches(PyExc_OverflowError)
               ? tc_fault_wrap(&e->fault, tc_errors.EncodeOverflowError, -1)
               : NULL;
}

PyObject *tc_encoder_describe(tc_encoder *e, tc_callback *function, PyObject *object, int depth) {
    PyObject *describe = tc_callback_get(function);
    PyObject *description = describe ? tc_encoder_call(e, describe, object, depth) : NULL;
    if (description || e->fault.steps) return description;
    return PyErr_ExceptionMatches(PyExc_ValueError)
               ? tc_fault_wrap(&e->fault, tc_errors.EncodeValueError, -1)
               : wrap_overflow(e);
}

PyObject *tc_encoder_describe_other(tc_encoder *e, tc_callback *function, PyObject *object,
                                    int depth) {
    tc_class_plan *plan = tc_encoder_plan(e, object);
    if (!plan) return NULL;
    if (plan->foreign_to == function) Py_RETURN_NONE;
    plan->users++;
    PyObject *description = tc_encoder_describe(e, function, object, depth);
    if (description == Py_None) plan->foreign_to = function;
    tc_class_plan_release(plan);
    return description;
}

PyObject *tc_encoder_mend_str(tc_encoder *e, PyObject *str) {
    tc_hold(str); /* it is borrowed, and looking up the error's handler may wait for a lock */
    PyObject *bytes = PyUnicode_AsEncodedString(str, "utf-8", tc_errors_names[e->options->errors]);
    tc_unhold(str);
    if (!bytes) return tc_fault_recast(&e->fault, tc_errors.EncodeUnicodeError, -1);
    Py_SETREF(bytes, PyUnicode_DecodeUTF8(PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes), NULL));
    return bytes;
}

/* By the table of adapted types. Only a row is remembered: a class may yet be registered as a
 * Mapping, which does not change it. */
static PyObject *adapt_by_table(tc_class_plan *plan, PyObject *object) {
    if (!plan->adapter) {
        PyObject *adapter = TC_CALL(adapted_encoder, "(O)", Py_TYPE(object));
        if (!adapter || adapter == Py_None) {
            Py_XDECREF(adapter);
            return NULL;
        }
        plan->adapter = adapter;
    }
    return PyObject_CallOneArg(plan->adapter, object);
}

/* tercel's own handling of an object of no known kind. NULL with no exception if it has none. */
static PyObject *adapt(tc_encoder *e, PyObject *object, tc_kind *kind) {
    tc_class_plan *plan = tc_encoder_plan(e, object);
    if (!plan || plan->kind != TC_KIND_OTHER) return NULL;
    switch (plan->base_kind) {
    case TC_KIND_NONE: Py_RETURN_NONE;
    case TC_KIND_STR: return tc_str_compact(object);
    case TC_KIND_INT: return PyLong_Type.tp_as_number->nb_int(object);
    case TC_KIND_FLOAT: return PyFloat_FromDouble(PyFloat_AS_DOUBLE(object));
    case TC_KIND_DECIMAL: return TC_CALL(decimal_class, "(O)", object);
    case TC_KIND_OTHER: break;
    default: *kind = plan->base_kind; return Py_NewRef(object);
    }
    /* An array of numbers is not a blob, though it has a buffer. */
    if (PyObject_CheckBuffer(object) &&
        !tc_type_lookup(Py_TYPE(object), TC_NAME(__array_interface__)))
        return PyMemoryView_FromObject(object);
    plan->users++;
    PyObject *plain = adapt_by_table(plan, object);
    tc_class_plan_release(plan);
    return plain;
}

typedef PyObject *own_handling(tc_encoder *e, PyObject *object, tc_kind *kind);

/* NULL with no exception set if nothing takes the object. */
TC_INLINE PyObject *ask_hook_first(tc_encoder *e, PyObject *object, tc_kind *kind, int depth,
                                   own_handling *otherwise) {
    *kind = TC_KIND_OTHER;
    if (!e->options->hook) return otherwise(e, object, kind);
    PyObject *result = tc_encoder_call(e, e->options->hook, object, depth);
    if (result || !PyErr_ExceptionMatches(PyExc_NotImplementedError)) return result;
    PyObject *refusal = PyErr_GetRaisedException();
    result = otherwise(e, object, kind);
    if (result || PyErr_Occurred())
        Py_DECREF(refusal);
    else
        PyErr_SetRaisedException(refusal);
    return result;
}

PyObject *tc_encoder_replace_other(tc_encoder *e, PyObject *object, tc_kind *kind, int depth) {
    PyObject *result = ask_hook_first(e, object, kind, depth, adapt);
    if (tc_likely(result) || PyErr_Occurred()) return result;
    return tc_encoder_fail(e, PyExc_TypeError, "Encoding objects of type %.200s is unsupported",
                           Py_TYPE(object)->tp_name);
}

PyObject *tc_encoder_apply_codec(tc_encoder *e, PyObject *object, int depth) {
    tc_form *form = tc_form_of_class(Py_TYPE(object));
    if (!form) return PyErr_Occurred() ? NULL : tc_formed_new(Py_NewRef(object), NULL);
    PyObject *result = tc_form_apply(e, object, form, depth);
    Py_DECREF(form);
    return result;
}

/* A signalling NaN has none, and neither has a finite value past the largest double. */
static PyObject *float_of_decimal(tc_encoder *e, PyObject *decimal) {
    PyObject *number = PyNumber_Float(decimal);
    if (!number && PyErr_ExceptionMatches(PyExc_ValueError))
        return tc_fault_recast(&e->fault, tc_errors.EncodeValueError, -1);
    if (!number || tc_is_finite(PyFloat_AS_DOUBLE(number))) return number;
    PyObject *was_finite = PyObject_CallMethod(decimal, "is_finite", NULL);
    if (was_finite != Py_False) Py_CLEAR(number);
    if (was_finite && !number)
        tc_encoder_fail(e, tc_errors.EncodeOverflowError, "%.200R is too large for a float",
                        decimal);
    Py_XDECREF(was_finite);
    return number;
}

PyObject *tc_encoder_replace(tc_encoder *e, PyObject *object, tc_kind kind, int depth) {
    if (kind == TC_KIND_ENUM)
        return tc_encoder_may_nest(e, depth - 1) ? PyObject_GetAttr(object, TC_NAME(_value_))
                                                 : NULL;
    if (e->in_decimal_hook)
        return tc_encoder_fail(e, PyExc_TypeError,
                               "callable returned a value containing a Decimal");
    if (e->options->decimal_hook)
        return tc_encoder_call(e, e->options->decimal_hook, object, depth);
    return e->options->decimal_format == TC_DECIMAL_NUMBER ? float_of_decimal(e, object)
                                                           : tc_decimal_text(object);
}

int tc_encoder_moment(tc_encoder *e, PyObject *object, tc_moment *moment) {
    bool is_datetime = Py_IS_TYPE(object, tc_time_types.datetime);
    if (is_datetime && tc_datetime_peek(object, moment)) return 0;
    if ((is_datetime ? tc_moment_get : tc_moment_get_precise)(object, moment) == 0) return 0;
    wrap_overflow(e);
    return -1;
}

int tc_encoder_length(tc_encoder *e, PyObject *timedelta, tc_instant *length, int *nanosecond) {
    if (tc_timedelta_get_precise(timedelta, length, nanosecond) == 0) return 0;
    wrap_overflow(e);
    return -1;
}

uint8_t *tc_encoder_format(tc_encoder *e, uint8_t *p, PyObject *object, tc_kind kind) {
    if (kind == TC_KIND_TIMEDELTA) {
        tc_instant length;
        int nanosecond;
        if (tc_encoder_length(e, object, &length, &nanosecond) < 0) return NULL;
        return tc_format_precise_duration(p, length, nanosecond);
    }
    if (kind == TC_KIND_UUID) {
        uint8_t bytes[16];
        if (tc_uuid_get(object, bytes) < 0) return NULL;
        return tc_format_uuid(p, bytes, e->options->uuid_format != TC_UUID_HEX);
    }
    tc_moment moment;
    if (tc_encoder_moment(e, object, &moment) < 0) return NULL;
    if (kind == TC_KIND_DATETIME) return tc_format_datetime(p, &moment);
    return kind == TC_KIND_DATE ? tc_format_date(p, &moment) : tc_format_time(p, &moment);
}

PyObject *tc_encoder_int_text(tc_encoder *e, PyObject *integer) {
    PyObject *text = PyLong_Type.tp_repr(integer);
    if (text || !PyErr_ExceptionMatches(PyExc_ValueError)) return text;
    return tc_fault_recast(&e->fault, tc_errors.EncodeValueError, -1);
}

static PyObject *float_key_text(double value) {
    if (!tc_is_finite(value))
        return PyUnicode_FromString(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
    uint8_t text[TC_NUMBER_ROOM];
    return tc_str_from_ascii(text, (size_t)(tc_format_double(text, value) - text));
}

static PyObject *bytes_key_text(PyObject *bytes) {
    size_t size = (size_t)PyBytes_GET_SIZE(bytes);
    PyObject *text = PyUnicode_New((Py_ssize_t)tc_base64_size(size), 0x7f);
    if (text) tc_base64_encode(tc_str_ascii(text), (const uint8_t *)PyBytes_AS_STRING(bytes), size);
    return text;
}

static PyObject *formatted_key_text(tc_encoder *e, PyObject *key, tc_kind kind) {
    uint8_t text[TC_TIME_ROOM];
    const uint8_t *end = tc_encoder_format(e, text, key, kind);
    return end ? tc_str_from_ascii(text, (size_t)(end - text)) : NULL;
}

static PyObject *adapt_key(tc_encoder *e, PyObject *key, tc_kind *kind) {
    if (PyBool_Check(key)) return PyUnicode_FromString(key == Py_True ? "true" : "false");
    return adapt(e, key, kind);
}

static PyObject *own_key_text(tc_encoder *e, PyObject *key, int depth);

/* Steals the replacement. It is NULL after an error, or if nothing took the key. */
static PyObject *replaced_key_text(tc_encoder *e, PyObject *replacement, int depth) {
    if (!replacement && !PyErr_Occurred())
        tc_encoder_fail(e, PyExc_TypeError,
                        "Only dicts with str-like or number-like keys are supported");
    if (replacement) Py_SETREF(replacement, own_key_text(e, replacement, depth + 1));
    return replacement;
}

static PyObject *key_text_by_kind(tc_encoder *e, PyObject *key, tc_kind kind, int depth) {
    PyObject *replacement = NULL;
    switch (kind) {
    case TC_KIND_STR: return tc_str_compact(key);
    case TC_KIND_INT: return tc_encoder_int_text(e, key);
    case TC_KIND_FLOAT: return float_key_text(PyFloat_AS_DOUBLE(key));
    case TC_KIND_DATETIME:
    case TC_KIND_DATE:
    case TC_KIND_TIME:
    case TC_KIND_TIMEDELTA:
    case TC_KIND_UUID: return formatted_key_text(e, key, kind);
    case TC_KIND_DECIMAL:
        if (!e->options->decimal_hook) return tc_decimal_text(key);
        /* fall through */
    case TC_KIND_ENUM: replacement = tc_encoder_replace(e, key, kind, depth); break;
    case TC_KIND_NUMPY: replacement = tc_array_key(e, key, depth); break;
    default:
        if (PyUnicode_Check(key)) return tc_str_compact(key);
        if (PyBytes_CheckExact(key)) return bytes_key_text(key);
        replacement = ask_hook_first(e, key, &kind, depth, adapt_key);
        if (replacement && kind != TC_KIND_OTHER)
            Py_SETREF(replacement, formatted_key_text(e, key, kind));
        else if (replacement && PyMemoryView_Check(replacement))
            Py_SETREF(replacement, PyBytes_FromObject(replacement));
    }
    bool was_in_hook = e->in_decimal_hook;
    e->in_decimal_hook |= kind == TC_KIND_DECIMAL;
    replacement = replaced_key_text(e, replacement, depth);
    e->in_decimal_hook = was_in_hook;
    return replacement;
}

static PyObject *own_key_text(tc_encoder *e, PyObject *key, int depth) {
    if (PyUnicode_CheckExact(key)) return tc_str_compact(key);
    bool is_formed = Py_IS_TYPE(key, &tc_formed_type);
    if (is_formed) key = ((tc_formed *)key)->value;
    tc_hook_call call;
    int taken = e->type_hooks ? tc_encoder_enter_hook(e, &call, key, depth) : 0;
    if (taken < 0) return NULL;
    if (taken) {
        PyObject *text = own_key_text(e, call.result, depth + 1);
        tc_encoder_leave_hook(e, &call);
        return text;
    }
    const tc_class_plan *plan = tc_encoder_plan(e, key);
    if (!plan) return NULL;
    if (plan->has_codec && !is_formed)
        return replaced_key_text(e, tc_encoder_apply_codec(e, key, depth), depth);
    return key_text_by_kind(e, key, plan->kind, depth);
}

const tc_rules tc_own_rules = {.key_text = own_key_text, .pairs = tc_encoder_own_pairs};
const tc_style tc_plain_style = {0};
