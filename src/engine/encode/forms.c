/* Applying forms to values. */
#include "engine/encode/forms.h"

#include "cpy/peek.h"
#include "values/raw.h"

void *tc_form_blame(tc_encoder *e) {
    if (!e->fault.steps && PyErr_ExceptionMatches(PyExc_Exception)) tc_fault_adopt(&e->fault, -1);
    return NULL;
}

TC_COLD static PyObject *refuse(tc_encoder *e, PyObject *value, const char *expected) {
    return tc_encoder_fail(e, tc_errors.EncodeTypeError, "Expected %s, got `%.200s`", expected,
                           Py_TYPE(value)->tp_name);
}

TC_COLD static PyObject *refuse_class(tc_encoder *e, PyObject *value, PyObject *cls) {
    return tc_encoder_fail(e, tc_errors.EncodeTypeError, "Expected `%.200s`, got `%.200s`",
                           ((PyTypeObject *)cls)->tp_name, Py_TYPE(value)->tp_name);
}

/* A count of units, as seconds * per_second + rest. */
typedef struct {
    int64_t seconds, per_second, rest;
} split_count;

TC_INLINE split_count split(tc_instant instant, int nanosecond, int64_t unit) {
    /* The part below a second is never negative, so dividing it floors. */
    uint32_t nanos = (uint32_t)(instant.microsecond * 1000 + nanosecond);
    return (split_count){instant.seconds, (uint32_t)TC_1E9 / (uint32_t)unit,
                         nanos / (uint32_t)unit};
}

TC_INLINE bool join(split_count parts, int64_t *count) {
    return !__builtin_mul_overflow(parts.seconds, parts.per_second, count) &&
           !__builtin_add_overflow(*count, parts.rest, count);
}

/* The same for a count that int64_t does not hold. */
TC_COLD static PyObject *join_large(split_count parts) {
    long long per_second = parts.per_second, rest = parts.rest;
    PyObject *count = PyLong_FromLongLong(parts.seconds);
    if (count) Py_SETREF(count, PyObject_CallMethod(count, "__mul__", "L", per_second));
    if (count) Py_SETREF(count, PyObject_CallMethod(count, "__add__", "L", rest));
    return count;
}

bool tc_form_peek_epoch(const tc_form *form, PyObject *value, int64_t *count) {
    tc_moment moment;
    return Py_IS_TYPE(value, tc_time_types.datetime) && tc_datetime_peek(value, &moment) &&
           moment.aware && join(split(tc_moment_to_unix(&moment), 0, form->unit), count);
}

/* Any other value than a datetime or a timedelta stays as it is. */
static PyObject *count_since_epoch(tc_encoder *e, PyObject *value, int64_t unit) {
    tc_class_plan *plan = tc_encoder_plan(e, value);
    if (!plan) return NULL;
    tc_instant instant;
    tc_moment moment;
    if (plan->base_kind == TC_KIND_TIMEDELTA) {
        if (tc_encoder_length(e, value, &instant, &moment.nanosecond) < 0) return NULL;
    } else if (plan->base_kind == TC_KIND_DATETIME) {
        if (tc_encoder_moment(e, value, &moment) < 0) return NULL;
        if (!moment.aware)
            return tc_encoder_fail(
                e, tc_errors.EncodeValueError,
                "A naive datetime has no count since the epoch: give it a tzinfo");
        instant = tc_moment_to_unix(&moment);
    } else {
        return Py_NewRef(value);
    }
    split_count parts = split(instant, moment.nanosecond, unit);
    int64_t count;
    return join(parts, &count) ? tc_int_new(count) : join_large(parts);
}

/* Replaces *form with the member that the value belongs to. */
static bool choose_member(tc_encoder *e, PyObject *value, tc_form **form, int depth) {
    tc_form *whole = *form;
    int64_t index = tc_form_member_index(whole, value);
    if (index < 0) {
        PyObject *chosen = tc_encoder_call(e, whole->detail, value, depth);
        if (!chosen) return false;
        bool is_found = PyLong_Check(chosen) && tc_int_get(chosen, &index);
        Py_DECREF(chosen);
        if (!is_found && whole->is_exact) return refuse(e, value, "a member of the union");
        if (!is_found) index = -1;
    }
    *form = tc_form_part(whole, (size_t)index);
    return true;
}

static bool takes_dicts(const tc_form *form) {
    return form->kind == TC_FORM_MAP || form->kind == TC_FORM_KEYED;
}

static bool fits_container(const tc_form *form, PyObject *value) {
    if (takes_dicts(form)) return tc_is_any_dict(value);
    return PyList_Check(value) || PyTuple_Check(value) || PyAnySet_Check(value);
}

/* The steps below return the next value, and leave in *form what is still to be applied to it. */

static PyObject *pair_up(PyObject *value, tc_form **form) {
    tc_form *inside = *form;
    *form = NULL;
    return tc_formed_new(Py_NewRef(value), inside);
}

static PyObject *step_into_container(tc_encoder *e, PyObject *value, tc_form **form, int depth) {
    if (fits_container(*form, value)) return pair_up(value, form);
    tc_class_plan *plan = tc_encoder_plan(e, value);
    if (!plan) return NULL;
    /* A deque or another mapping, say, is first made a plain one. */
    tc_kind kind;
    if (plan->base_kind == TC_KIND_OTHER && !plan->has_codec)
        return tc_encoder_may_nest(e, depth) ? tc_encoder_replace_other(e, value, &kind, depth)
                                             : NULL;
    if ((*form)->is_exact) return refuse(e, value, takes_dicts(*form) ? "a mapping" : "a sequence");
    *form = NULL;
    return Py_NewRef(value);
}

static PyObject *step_to_instance(tc_encoder *e, PyObject *value, tc_form **form, int depth) {
    tc_form *own = *form;
    PyTypeObject *cls = own->cls == Py_None ? NULL : (PyTypeObject *)own->cls;
    bool fits = !cls || PyObject_TypeCheck(value, cls);
    if (!fits && own->is_exact) return refuse_class(e, value, own->cls);
    if (!fits || (own->kind == TC_FORM_MODEL && own->is_leaf && Py_IS_TYPE(value, cls))) {
        *form = NULL;
        return Py_NewRef(value);
    }
    if (own->kind == TC_FORM_MODEL) return pair_up(value, form);
    PyObject *result = tc_encoder_call(e, own->detail, value, depth);
    if (!result) return tc_form_blame(e);
    *form = tc_form_part(own, 0);
    /* A subclass of str, say, may well be its own wire value. */
    return cls && !*form && PyObject_TypeCheck(result, cls) ? tc_formed_new(result, NULL) : result;
}

static PyObject *step(tc_encoder *e, PyObject *value, tc_form **form, int depth) {
    tc_form *own = *form;
    switch (own->kind) {
    case TC_FORM_CODEC:
    case TC_FORM_MODEL: return step_to_instance(e, value, form, depth);
    case TC_FORM_EPOCH: *form = NULL; return count_since_epoch(e, value, own->unit);
    case TC_FORM_UNION: return choose_member(e, value, form, depth) ? Py_NewRef(value) : NULL;
    case TC_FORM_OPTIONAL:
        *form = value == Py_None ? NULL : tc_form_part(own, 0);
        return Py_NewRef(value);
    case TC_FORM_UNFILLED: *form = NULL; return Py_NewRef(value);
    default: return step_into_container(e, value, form, depth);
    }
}

/* A Raw is a message already, and type_hooks go before any annotation. */
static bool is_exempt(tc_encoder *e, PyObject *value) {
    return Py_IS_TYPE(value, &tc_raw_type) || (e->type_hooks && tc_encoder_has_hook(e, value));
}

PyObject *tc_form_apply(tc_encoder *e, PyObject *value, tc_form *form, int depth) {
    Py_INCREF(value);
    /* Each step counts as a level, so that codecs that lead to each other come to an end. */
    for (; value && form && !is_exempt(e, value); depth++)
        Py_SETREF(value, step(e, value, &form, depth));
    return value;
}

/* Replaces the object in a private list or tuple. */
static bool apply_in_place(tc_encoder *e, PyObject **place, tc_form *form, int depth) {
    PyObject *result = form ? tc_form_apply(e, *place, form, depth) : NULL;
    if (result) Py_SETREF(*place, result);
    return result || !form;
}

static PyObject *copy_items(PyObject *value) {
    if (PyList_Check(value)) return PyList_GetSlice(value, 0, PY_SSIZE_T_MAX);
    if (!PyTuple_Check(value)) return tc_set_items(value);
    PyObject *copy = PyTuple_New(PyTuple_GET_SIZE(value));
    for (Py_ssize_t i = 0; copy && i < PyTuple_GET_SIZE(value); i++)
        PyTuple_SET_ITEM(copy, i, Py_NewRef(PyTuple_GET_ITEM(value, i)));
    return copy;
}

PyObject *tc_formed_items(tc_encoder *e, const tc_formed *formed, int depth) {
    const tc_form *form = formed->form;
    PyObject *items = copy_items(formed->value);
    for (Py_ssize_t i = 0; items && i < Py_SIZE(items); i++) {
        tc_form *part = tc_form_part(form, form->kind == TC_FORM_TUPLE ? (size_t)i : 0);
        if (apply_in_place(e, PySequence_Fast_ITEMS(items) + i, part, depth + 1)) continue;
        tc_fault_index(&e->fault, (size_t)i);
        Py_CLEAR(items);
    }
    return items;
}

/* Returns whether the pair stays: 1, 0 or -1. */
static int apply_to_pair(tc_encoder *e, PyObject **pair, const tc_form *form, int depth) {
    tc_form *key_form = NULL, *value_form = tc_form_part(form, form->kind == TC_FORM_MAP);
    if (form->kind == TC_FORM_MAP) {
        key_form = tc_form_part(form, 0);
    } else {
        PyObject *declared = PyDict_GetItemWithError(form->detail, pair[0]);
        if (!declared && PyErr_Occurred()) return -1;
        if (!declared && PyTuple_GET_SIZE(form->parts) == 0) return 0;
        if (declared) value_form = tc_form_or_null(declared);
    }
    if (!apply_in_place(e, pair + 1, value_form, depth)) {
        tc_fault_step(&e->fault, TC_STEP_VALUE, pair[0]);
        return -1;
    }
    if (apply_in_place(e, pair, key_form, depth)) return 1;
    tc_fault_step(&e->fault, TC_STEP_KEY, NULL);
    return -1;
}

PyObject *tc_formed_pairs(tc_encoder *e, const tc_formed *formed, int depth) {
    PyObject *pairs = tc_pairs_of(formed->value);
    if (!pairs) return NULL;
    PyObject **items = PySequence_Fast_ITEMS(pairs);
    Py_ssize_t kept = 0, size = PyList_GET_SIZE(pairs);
    int status = 0;
    for (Py_ssize_t i = 0; status >= 0 && i < size; i += 2) {
        status = apply_to_pair(e, items + i, formed->form, depth + 1);
        for (int j = 0; status > 0 && j < 2; j++, kept++) {
            PyObject *dropped = items[kept];
            items[kept] = items[i + j];
            items[i + j] = dropped;
        }
    }
    if (status < 0 || PyList_SetSlice(pairs, kept, size, NULL) < 0) Py_CLEAR(pairs);
    return tc_encoder_order_pairs(e, pairs);
}
