/* The wording of validation errors, and the gathering of them for `all_errors`. */
#include "engine/decode/typed/steps.h"

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "values/raw.h"

void *tc_typed_fail(tc_decoder *d, const char *format, ...) {
    tc_decoder_call_out(d);
    va_list arguments;
    va_start(arguments, format);
    tc_fault_raise_v(&d->fault, tc_errors.ValidationError, -1, format, arguments);
    va_end(arguments);
    return NULL;
}

void tc_typed_place(tc_decoder *d, const uint8_t *at) {
    if (!at) return;
    Py_ssize_t position = at - d->input.data;
    if (d->fault.steps && d->fault.position < 0) d->fault.position = position;
    for (size_t i = d->typed.error_count; i > 0 && d->typed.errors[i - 1].fault.position < 0; i--)
        d->typed.errors[i - 1].fault.position = position;
}

/* What the node makes, itself or through the members of its detours. */
static uint32_t all_made(const tc_node *node) {
    uint32_t makes = node->makes;
    for (const tc_detour *detour = node->detours; detour; detour = detour->next)
        for (size_t i = 0; i < detour->count; i++) makes |= all_made(detour->members[i]);
    return makes;
}

/* Such as "int | null". */
static PyObject *describe(const tc_node *node) {
    static const struct {
        uint32_t bits;
        const char *label;
    } labels[] = {
        {TC_BOOL | TC_BOOL_CHOICE, "bool"},
        {TC_INT | TC_INT_CHOICE, "int"},
        {TC_FLOAT, "float"},
        {TC_STR | TC_STR_CHOICE, "str"},
        {TC_BINARY, "bytes"},
        {TC_DATETIME, "datetime"},
        {TC_DATE, "date"},
        {TC_TIME, "time"},
        {TC_TIMEDELTA, "duration"},
        {TC_UUID, "uuid"},
        {TC_DECIMAL, "decimal"},
        {TC_NATIVE, NULL},
        {TC_MAPS, "object"},
        {TC_ARRAYS, "array"},
        {TC_NONE, "null"},
        {TC_RAW, "raw"},
    };
    uint32_t makes = all_made(node);
    PyObject *text = PyUnicode_New(0, 0), *label;
    for (size_t i = 0; text && i < TC_COUNT_OF(labels); i++) {
        if (labels[i].label && makes & labels[i].bits)
            Py_SETREF(text, PyUnicode_FromFormat("%U | %s", text, labels[i].label));
        for (Py_ssize_t position = 0; text && !labels[i].label && node->natives &&
                                      PyDict_Next(node->natives, &position, NULL, &label);)
            Py_SETREF(text, PyUnicode_FromFormat("%U | %S", text, label));
    }
    if (text) Py_SETREF(text, PyUnicode_Substring(text, 3, PY_SSIZE_T_MAX));
    return text;
}

void *tc_typed_mismatch(tc_decoder *d, const tc_node *node, const char *got) {
    PyObject *expected = describe(node);
    bool is_terse = node->is_tag && d->typed.dialect->is_text;
    if (expected)
        tc_typed_fail(d, is_terse ? "Expected `%U`" : "Expected `%U`, got `%s`", expected, got);
    Py_XDECREF(expected);
    return NULL;
}

static const char *name_of(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    if (PyList_Check(object) || PyTuple_Check(object)) return "array";
    if (tc_is_any_dict(object)) return "object";
    if (PyAnySet_Check(object)) return "set";
    if (type == tc_time_types.datetime) return "datetime";
    if (type == tc_time_types.date) return "date";
    if (type == tc_time_types.time) return "time";
    if (type == tc_time_types.timedelta) return "duration";
    if (type == &tc_raw_type) return "raw";
    if (type == tc_class_if_loaded(TC_CALLBACK(decimal_class))) return "decimal";
    if (tc_class_is_base_of(TC_CALLBACK(uuid_class), type)) return "uuid";
    /* A format's own class may say what messages call it. */
    PyObject *label =
        PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) ? NULL : tc_type_lookup(type, TC_NAME(_label));
    return label && PyUnicode_CheckExact(label) && tc_str_is_ascii(label)
               ? (const char *)tc_str_ascii(label)
               : type->tp_name;
}

void *tc_typed_refuse_object(tc_decoder *d, const tc_node *node, PyObject *object) {
    return tc_typed_mismatch(d, node, name_of(object));
}

void *tc_typed_refuse_choice(tc_decoder *d, const tc_node *node, const tc_choice *choice,
                             PyObject *value) {
    /* As in msgspec, only convert escapes a tag. */
    bool is_verbatim = PyUnicode_Check(value) && !d->options->object;
    const char *wording = !node->is_tag ? "Invalid enum value %R"
                          : is_verbatim ? "Invalid value '%U'"
                                        : "Invalid value %R";
    tc_typed_fail(d, wording, value);
    if (!PyErr_ExceptionMatches(tc_errors.ValidationError) &&
        PyErr_ExceptionMatches(PyExc_ValueError)) {
        PyErr_Clear();
        tc_typed_fail(d, "Integer value out of range");
    }
    tc_fault_list_choices(&d->fault, choice->members);
    return NULL;
}

void *tc_typed_refuse_length(tc_decoder *d, const tc_model *model, size_t length) {
    size_t lead = model->tag != NULL, least = model->least + lead, most = model->count;
    bool is_struct = model->kind == TC_MODEL_STRUCT, is_short = length < least;
    /* As in msgspec, a tag counts towards the least length and not towards the greatest. */
    char got[32] = "";
    if (length != SIZE_MAX && (is_struct || !d->typed.dialect->is_text))
        PyOS_snprintf(got, sizeof got, ", got %zu", is_short ? length : length - lead);
    if (is_struct)
        return tc_typed_fail(d, "Expected `array` of at %s length %zu%s",
                             is_short ? "least" : "most", is_short ? least : most, got);
    if (least == most) return tc_typed_fail(d, "Expected `array` of length %zu%s", most, got);
    return tc_typed_fail(d, "Expected `array` of length %zu to %zu%s", least, most, got);
}

void *tc_typed_refuse_untagged(tc_decoder *d, PyObject *reasons) {
    tc_typed_fail(d, "Value fits no member of the union");
    if (reasons) tc_fault_list_reasons(&d->fault, reasons);
    return NULL;
}

PyObject *tc_typed_dismiss(tc_decoder *d) {
    if (!PyErr_ExceptionMatches(tc_errors.ValidationError)) return NULL;
    PyObject *steps = d->fault.steps ? d->fault.steps : Py_NewRef(Py_None);
    d->fault.steps = NULL;
    return Py_BuildValue("(NN)", PyErr_GetRaisedException(), steps);
}

bool tc_typed_gather(tc_decoder *d, int depth) {
    tc_typed_state *state = &d->typed;
    if (!state->gathering || state->error_count == TC_MOST_ERRORS ||
        !PyErr_ExceptionMatches(tc_errors.ValidationError))
        return false;
    if (!state->errors && !(state->errors = PyMem_New(tc_gathered_error, TC_MOST_ERRORS)))
        return false;
    tc_gathered_error *entry = &state->errors[state->error_count++];
    *entry = (tc_gathered_error){PyErr_GetRaisedException(), d->fault, depth};
    if (!d->fault.steps) entry->fault.position = 0;
    d->fault.steps = NULL;
    return true;
}

bool tc_typed_recover(tc_decoder *d, tc_step step, PyObject *label, int depth) {
    if (PyErr_Occurred()) {
        tc_fault_step(&d->fault, step, label);
        return false;
    }
    for (size_t i = d->typed.error_count; i > 0; i--) {
        tc_gathered_error *entry = &d->typed.errors[i - 1];
        if (entry->depth < depth) break;
        entry->depth = depth - 1;
        tc_fault_step(&entry->fault, step, label);
        if (PyErr_Occurred()) return false;
    }
    return d->typed.error_count < TC_MOST_ERRORS;
}

bool tc_typed_recover_item(tc_decoder *d, size_t index, int depth) {
    if (PyErr_Occurred()) {
        tc_fault_index(&d->fault, index);
        return false;
    }
    PyObject *label = PyLong_FromSize_t(index);
    bool goes_on = label && tc_typed_recover(d, TC_STEP_INDEX, label, depth);
    Py_XDECREF(label);
    return goes_on;
}

/* Raises the first of the gathered errors, with the others in it. */
static void raise_gathered(tc_decoder *d, const uint8_t *text) {
    tc_held_error held[TC_MOST_ERRORS];
    for (size_t i = 0; i < d->typed.error_count; i++)
        held[i] = (tc_held_error){d->typed.errors[i].error, &d->typed.errors[i].fault};
    if (d->typed.error_count > 0)
        tc_fault_raise_all(held, d->typed.error_count, text, d->input.size);
}

PyObject *tc_typed_conclude(tc_decoder *d, PyObject *result, const uint8_t *text) {
    tc_typed_state *state = &d->typed;
    tc_decoder_call_out(d);
    if (state->errors) Py_CLEAR(result);
    if (state->errors && !PyErr_Occurred()) raise_gathered(d, text);
    for (size_t i = 0; state->errors && i < state->error_count; i++) {
        Py_DECREF(state->errors[i].error);
        Py_XDECREF(state->errors[i].fault.steps);
    }
    PyMem_Free(state->errors);
    PyMem_Free(state->extents);
    Py_XDECREF(state->memo);
    return result;
}
