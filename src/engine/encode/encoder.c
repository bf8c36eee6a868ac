#include "engine/encode/encoder.h"

#include "base/stack.h"
#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "engine/rules.h"
#include "text/base64.h"
#include "text/float_format.h"

uint8_t tc_declined[1];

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
    if (!tc_encoder_check_depth(e, depth - 1)) return NULL;
    return PyObject_CallOneArg(hook, object);
}

PyObject *tc_encoder_describe(tc_encoder *e, tc_callback *function, PyObject *object, int depth) {
    PyObject *describe = tc_callback_get(function);
    PyObject *description = describe ? tc_encoder_call(e, describe, object, depth) : NULL;
    if (description || e->fault.steps) return description;
    if (PyErr_ExceptionMatches(PyExc_OverflowError))
        return tc_fault_wrap(&e->fault, tc_errors.EncodeOverflowError, -1);
    return PyErr_ExceptionMatches(PyExc_ValueError)
               ? tc_fault_wrap(&e->fault, tc_errors.EncodeValueError, -1)
               : NULL;
}

PyObject *tc_encoder_mend_str(tc_encoder *e, PyObject *str) {
    tc_hold(str); /* it is borrowed, and looking up the error's handler may wait for a lock */
    PyObject *bytes = PyUnicode_AsEncodedString(str, "utf-8", tc_errors_names[e->options->errors]);
    tc_unhold(str);
    if (!bytes) return tc_fault_recast(&e->fault, tc_errors.EncodeUnicodeError, -1);
    Py_SETREF(bytes, PyUnicode_DecodeUTF8(PyBytes_AS_STRING(bytes), PyBytes_GET_SIZE(bytes), NULL));
    return bytes;
}

/* NULL with no exception set if nothing takes the object. */
static PyObject *replace_other(tc_encoder *e, PyObject *object, int depth) {
    if (!e->options->hook) return tc_adapt(object);
    PyObject *result = tc_encoder_call(e, e->options->hook, object, depth);
    if (result || !PyErr_ExceptionMatches(PyExc_NotImplementedError)) return result;
    PyObject *refusal = PyErr_GetRaisedException();
    result = tc_adapt(object);
    if (result || PyErr_Occurred())
        Py_DECREF(refusal);
    else
        PyErr_SetRaisedException(refusal);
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
    if (kind == TC_KIND_DECIMAL) {
        if (e->in_decimal_hook)
            return tc_encoder_fail(e, PyExc_TypeError,
                                   "callable returned a value containing a Decimal");
        if (e->options->decimal_hook)
            return tc_encoder_call(e, e->options->decimal_hook, object, depth);
        return e->options->decimal_format == TC_DECIMAL_NUMBER ? float_of_decimal(e, object)
                                                               : PyObject_Str(object);
    }
    PyObject *result = replace_other(e, object, depth);
    if (result || PyErr_Occurred()) return result;
    return tc_encoder_fail(e, PyExc_TypeError, "Encoding objects of type %.200s is unsupported",
                           Py_TYPE(object)->tp_name);
}

uint8_t *tc_encoder_format(tc_encoder *e, uint8_t *p, PyObject *object, tc_kind kind) {
    if (kind == TC_KIND_TIMEDELTA) return tc_format_duration(p, tc_timedelta_get(object));
    if (kind == TC_KIND_UUID) {
        uint8_t bytes[16];
        if (tc_uuid_get(object, bytes) < 0) return NULL;
        return tc_format_uuid(p, bytes, e->options->uuid_format != TC_UUID_HEX);
    }
    tc_moment moment;
    if (tc_moment_get(object, &moment) < 0) return NULL;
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

PyObject *tc_encoder_key_text(tc_encoder *e, PyObject *key, int depth) {
    if (e->options->compat) return e->options->compat->key_text(e, key);
    tc_hook_call call;
    int taken = e->type_hooks && !PyUnicode_CheckExact(key)
                    ? tc_encoder_enter_hook(e, &call, key, depth)
                    : 0;
    if (taken < 0) return NULL;
    if (taken) {
        PyObject *text = tc_encoder_key_text(e, call.result, depth + 1);
        tc_encoder_leave_hook(e, &call);
        return text;
    }
    tc_kind kind = tc_kind_of(key);
    PyObject *replacement = NULL;
    switch (kind) {
    case TC_KIND_STR: return tc_str_compact(key);
    case TC_KIND_INT: return tc_encoder_int_text(e, key);
    case TC_KIND_FLOAT: return float_key_text(PyFloat_AS_DOUBLE(key));
    case TC_KIND_DATETIME:
    case TC_KIND_DATE:
    case TC_KIND_TIME:
    case TC_KIND_TIMEDELTA:
    case TC_KIND_UUID: {
        uint8_t text[TC_TIME_ROOM];
        const uint8_t *end = tc_encoder_format(e, text, key, kind);
        return end ? tc_str_from_ascii(text, (size_t)(end - text)) : NULL;
    }
    case TC_KIND_DECIMAL:
        if (!e->options->decimal_hook) return PyObject_Str(key);
        /* fall through */
    case TC_KIND_ENUM: replacement = tc_encoder_replace(e, key, kind, depth); break;
    case TC_KIND_NUMPY: replacement = tc_array_key(e, key, depth); break;
    default:
        if (PyUnicode_Check(key)) return tc_str_compact(key);
        if (PyBytes_CheckExact(key)) return bytes_key_text(key);
        if (kind == TC_KIND_OTHER || e->options->hook) replacement = replace_other(e, key, depth);
        if (replacement && PyMemoryView_Check(replacement))
            Py_SETREF(replacement, PyBytes_FromObject(replacement));
    }
    if (!replacement) {
        if (PyErr_Occurred()) return NULL;
        return tc_encoder_fail(e, PyExc_TypeError,
                               "Only dicts with str-like or number-like keys are supported");
    }
    bool was_in_hook = e->in_decimal_hook;
    e->in_decimal_hook |= kind == TC_KIND_DECIMAL;
    Py_SETREF(replacement, tc_encoder_key_text(e, replacement, depth + 1));
    e->in_decimal_hook = was_in_hook;
    return replacement;
}
