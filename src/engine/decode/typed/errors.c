/* The wording of validation errors, and the gathering of them for `all_errors`. */
#include "engine/decode/typed/steps.h"

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "values/raw.h"

static void *raise_v(tc_decoder *d, const char *format, va_list arguments) {
    tc_decoder_call_out(d);
    return tc_fault_raise_v(&d->fault, tc_errors.ValidationError, -1, format, arguments);
}

void *tc_typed_fail(tc_decoder *d, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    raise_v(d, format, arguments);
    va_end(arguments);
    return NULL;
}

void *tc_typed_refuse(tc_decoder *d, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    raise_v(d, format, arguments);
    va_end(arguments);
    tc_fault_explain(&d->fault, code, NULL);
    return NULL;
}

void *tc_typed_unparsable(tc_decoder *d, tc_kinds kind, const char *message) {
    return tc_typed_refuse(d, tc_row_of(kind)->parsing_code, "%s", message);
}

static void *refuse_field(tc_decoder *d, const char *code, const char *format, PyObject *key) {
    tc_typed_fail(d, format, key);
    tc_fault_explain_one(&d->fault, code, "field", key);
    return NULL;
}

void *tc_typed_refuse_missing(tc_decoder *d, PyObject *key) {
    return refuse_field(d, "missing", "Object missing required field `%U`", key);
}

void *tc_typed_refuse_missing_tag(tc_decoder *d, const tc_tagged *tagged) {
    tc_typed_fail(d, "Object missing required field `%U`", tagged->field->key);
    tc_fault_explain_one(&d->fault, "union_tag_not_found", "discriminator", tagged->field->key);
    return NULL;
}

void *tc_typed_refuse_unknown(tc_decoder *d, PyObject *key) {
    return refuse_field(d, "extra_forbidden",
                        PyUnicode_Check(key) ? "Object contains unknown field `%U`"
                                             : "Object contains unknown field `%S`",
                        key);
}

void tc_typed_place(tc_decoder *d, const uint8_t *at) {
    if (!at) return;
    Py_ssize_t position = at - d->input.data;
    if (d->fault.steps && d->fault.position < 0) d->fault.position = position;
    for (size_t i = d->typed.error_count; i > 0 && d->typed.errors[i - 1].fault.position < 0; i--)
        d->typed.errors[i - 1].fault.position = position;
}

/* What a node would have taken, such as "int | null". It is cut short if it does not fit. */
typedef struct {
    char text[256];
    size_t size;
    const char *last;
} expectation;

static void expect(expectation *e, const char *name) {
    if (!name || (e->last && strcmp(e->last, name) == 0)) return;
    const char *pieces[] = {e->last ? " | " : "", name};
    for (int i = 0; i < 2; i++)
        for (const char *c = pieces[i]; *c && e->size + 1 < sizeof e->text; c++)
            e->text[e->size++] = *c;
    e->text[e->size] = 0;
    e->last = name;
}

static void expect_labels(expectation *e, const tc_node *node) {
    for (tc_kinds rest = tc_node_all_kinds(node); rest; rest &= rest - 1) {
        expect(e, tc_row_of(rest)->label);
        PyObject *label;
        for (Py_ssize_t position = 0; tc_row_of(rest) == tc_row_of(TC_NATIVE) && node->natives &&
                                      PyDict_Next(node->natives, &position, NULL, &label);)
            if (tc_str_is_ascii(label)) expect(e, (const char *)tc_str_ascii(label));
    }
}

static void expect_class(expectation *e, PyObject *cls) {
    if (cls) expect(e, PyType_Check(cls) ? ((PyTypeObject *)cls)->tp_name : Py_TYPE(cls)->tp_name);
}

static void expect_model(expectation *e, const tc_model *model) {
    if (model) expect_class(e, model->cls ? model->cls : (PyObject *)&PyTuple_Type);
}

static void expect_classes(expectation *e, const tc_node *node) {
    const tc_choice *choices[] = {node->bool_choice, node->int_choice, node->str_choice};
    const tc_tagged *unions[] = {node->map_tagged, node->array_tagged};
    for (const tc_detour *detour = node->detours; detour; detour = detour->next) {
        expect_class(e, detour->cls);
        for (size_t i = 0; !detour->cls && i < detour->count; i++)
            expect_classes(e, detour->target ? detour->target : detour->members[i]);
    }
    for (size_t i = 0; i < TC_COUNT_OF(choices); i++) {
        PyObject *result;
        if (choices[i] && PyDict_Next(choices[i]->members, &(Py_ssize_t){0}, NULL, &result))
            expect_class(e, (PyObject *)Py_TYPE(result));
    }
    expect_model(e, node->map_model);
    expect_model(e, node->array_model);
    for (size_t i = 0; i < TC_COUNT_OF(unions); i++)
        for (size_t k = 0; unions[i] && k < unions[i]->count; k++)
            expect_model(e, unions[i]->cases[k].model);
    PyObject *cls;
    for (Py_ssize_t position = 0;
         node->natives && PyDict_Next(node->natives, &position, &cls, NULL);)
        expect_class(e, cls);
    for (tc_kinds rest = node->makes | node->epoch_kind; rest; rest &= rest - 1)
        expect(e, tc_row_of(rest) == tc_row_of(TC_NONE) ? "None" : tc_row_of(rest)->name);
}

static const char *choice_code(const tc_node *node, const tc_choice *choice) {
    return node->is_tag ? "union_tag_invalid" : choice->cls ? "enum" : "literal_error";
}

/* The code for a value of the wrong kind. In a union it is that of the first member but None. */
static const char *mismatch_code(const tc_node *node, bool was_parsed) {
    tc_kinds kinds = node->makes & ~TC_NONE;
    if (!kinds && node->detours)
        return node->detours->count ? mismatch_code(node->detours->members[0], was_parsed)
                                    : "is_instance_of";
    const tc_kind_row *row = tc_row_of(kinds ? kinds : TC_NONE);
    if (row == tc_row_of(TC_INT_CHOICE)) return choice_code(node, node->int_choice);
    if (row == tc_row_of(TC_STR_CHOICE)) return choice_code(node, node->str_choice);
    if (row == tc_row_of(TC_MAP_MODEL) && node->map_model &&
        node->map_model->kind != TC_MODEL_STRUCT)
        return node->map_model->kind == TC_MODEL_DATACLASS ? "dataclass_type" : "dict_type";
    return was_parsed && row->parsing_code ? row->parsing_code : row->code;
}

void *tc_typed_mismatch(tc_decoder *d, const tc_node *node, const char *got) {
    expectation expected = {.size = 0};
    expect_labels(&expected, node);
    bool is_terse = node->is_tag && d->typed.dialect->is_text;
    tc_kinds lax = tc_typed_lax(d, node);
    const char *code =
        lax & TC_INT && strcmp(got, "float") == 0
            ? "int_from_float"
            : mismatch_code(node, (lax || d->typed.in_text_key) && strcmp(got, "str") == 0);
    return tc_typed_refuse(d, code, is_terse ? "Expected `%s`" : "Expected `%s`, got `%s`",
                           expected.text, got);
}

void *tc_typed_refuse_class(tc_decoder *d, const tc_node *node, PyObject *object) {
    expectation expected = {.size = 0};
    expect_classes(&expected, node);
    while (node->wrapper)
        node = node->wrapper->target ? node->wrapper->target : node->wrapper->members[0];
    const char *code = node->epoch_kind                      ? tc_row_of(node->epoch_kind)->code
                       : node->detours && node->detours->cls ? "is_instance_of"
                                                             : mismatch_code(node, false);
    return tc_typed_refuse(d, code, "Expected `%s`, got `%s`", expected.text,
                           object == Py_None ? "None" : Py_TYPE(object)->tp_name);
}

static const char *name_of(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    tc_kinds kind = type == &tc_raw_type ? TC_RAW : tc_kind_of_class(type);
    if (kind & (TC_SET | TC_FROZENSET)) return "set";
    if (kind & (TC_ARRAYS | TC_MAPS | TC_PARSED | TC_RAW)) return tc_row_of(kind)->label;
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
    tc_fault_explain(&d->fault, choice_code(node, choice), NULL);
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
        tc_typed_fail(d, "Expected `array` of at %s length %zu%s", is_short ? "least" : "most",
                      is_short ? least : most, got);
    else if (least == most)
        tc_typed_fail(d, "Expected `array` of length %zu%s", most, got);
    else
        tc_typed_fail(d, "Expected `array` of length %zu to %zu%s", least, most, got);
    /* What is missing is the item after the last. */
    PyObject *number = tc_int_new((int64_t)(is_short ? length : lead + most));
    if (number)
        tc_fault_explain_one(&d->fault, is_short ? "missing" : "too_long",
                             is_short ? "field" : "max_length", number);
    Py_XDECREF(number);
    return NULL;
}

void *tc_typed_refuse_untagged(tc_decoder *d, PyObject *reasons) {
    tc_typed_refuse(d, "union_no_match", "Value fits no member of the union");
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
    if (!state->gathering || state->error_count == TC_MOST_ERRORS || !PyErr_Occurred() ||
        !PyErr_ExceptionMatches(tc_errors.ValidationError))
        return false;
    if (!state->errors && !(state->errors = PyMem_New(tc_gathered_error, TC_MOST_ERRORS))) {
        Py_CLEAR(d->fault.steps);
        return PyErr_NoMemory() != NULL;
    }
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

/* Forgets the errors that have been set aside for values at `depth` or deeper. */
static void drop_gathered(tc_typed_state *state, int depth) {
    while (state->error_count > 0 && state->errors[state->error_count - 1].depth >= depth) {
        tc_gathered_error *entry = &state->errors[--state->error_count];
        Py_DECREF(entry->error);
        Py_XDECREF(entry->fault.steps);
    }
    if (state->error_count > 0) return;
    PyMem_Free(state->errors);
    state->errors = NULL;
}

bool tc_typed_refuse_surplus(tc_decoder *d, const tc_node *node, size_t count, int depth) {
    const tc_constraints *constraints = node->array_constraints;
    if (!constraints || count <= constraints->longest || !(node->makes & (TC_LIST | TC_TUPLE)) ||
        !tc_typed_spoiled(d, depth) || PyErr_Occurred())
        return false;
    tc_decoder_call_out(d);
    drop_gathered(&d->typed, depth - 1);
    return !tc_constraints_length(constraints, &d->fault, "array", count);
}

bool tc_typed_conceal(tc_decoder *d, const tc_model_field *field, int depth) {
    if (!field->secret) return true;
    tc_decoder_call_out(d);
    if (PyErr_Occurred()) {
        tc_fault_redact(&d->fault);
        return true;
    }
    for (size_t i = d->typed.error_count; i > 0 && d->typed.errors[i - 1].depth >= depth; i--)
        if (!tc_fault_redact_held(&d->typed.errors[i - 1].fault, d->typed.errors[i - 1].error))
            return false;
    return true;
}

bool tc_typed_recover_field(tc_decoder *d, const tc_model_field *field, PyObject *label,
                            int depth) {
    return tc_typed_conceal(d, field, depth) && tc_typed_recover(d, TC_STEP_FIELD, label, depth);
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
    drop_gathered(state, INT_MIN);
    PyMem_Free(state->extents);
    Py_XDECREF(state->memo);
    return result;
}
