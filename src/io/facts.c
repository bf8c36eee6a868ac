#include "io/facts.h"

static PyTypeObject facts_type;

PyObject *tc_facts_new(void) {
    tc_facts *facts = PyObject_GC_New(tc_facts, &facts_type);
    if (!facts) return NULL;
    facts->steps = facts->first_steps;
    facts->step_count = facts->given_steps = 0;
    facts->step_capacity = TC_COUNT_OF(facts->first_steps);
    facts->code = "value_error";
    facts->context_key = NULL;
    facts->context = facts->choices = facts->reasons = NULL;
    facts->position = -1;
    facts->line = facts->column = 0;
    facts->has_fixed_message = false;
    facts->before = facts->after = 0;
    PyObject_GC_Track(facts);
    return (PyObject *)facts;
}

static void free_steps(tc_facts *facts) {
    if (facts->steps != facts->first_steps) PyMem_Free(facts->steps);
}

bool tc_facts_add_step(tc_facts *facts, tc_step kind, size_t index, PyObject *label) {
    if (tc_unlikely(facts->step_count == facts->step_capacity)) {
        tc_path_step *steps = PyMem_New(tc_path_step, 4 * facts->step_capacity);
        if (!steps) return PyErr_NoMemory() != NULL;
        memcpy(steps, facts->steps, facts->step_count * sizeof *steps);
        free_steps(facts);
        facts->steps = steps;
        facts->step_capacity *= 4;
    }
    facts->steps[facts->step_count++] = (tc_path_step){kind, index, Py_XNewRef(label)};
    return true;
}

void tc_facts_conceal(tc_facts *facts) {
    tc_path_step *steps = facts->steps;
    size_t dropped = facts->step_count;
    while (dropped > facts->given_steps &&
           (steps[dropped - 1].kind == TC_STEP_INDEX || steps[dropped - 1].kind == TC_STEP_FIELD))
        dropped--;
    for (size_t i = 0; i < dropped; i++) Py_CLEAR(steps[i].label);
    facts->step_count -= dropped;
    facts->given_steps = 0;
    memmove(steps, steps + dropped, facts->step_count * sizeof *steps);
    Py_CLEAR(facts->reasons);
}

static void advance_by_bytes(tc_text_cursor *cursor, const uint8_t *text, size_t until) {
    for (; cursor->at < until; cursor->at++) {
        cursor->characters += (text[cursor->at] & 0xc0) != 0x80;
        if (text[cursor->at] == '\n')
            *cursor = (tc_text_cursor){cursor->at, cursor->at + 1, cursor->breaks + 1, 0};
    }
}

/* Takes eight bytes at a time where they have no line break. */
static tc_text_cursor advance(tc_text_cursor cursor, const uint8_t *text, size_t until) {
    const uint64_t ones = UINT64_MAX / 255, tops = ones << 7;
    for (uint64_t word; until - cursor.at >= sizeof word;) {
        memcpy(&word, text + cursor.at, sizeof word);
        uint64_t zero_at_break = word ^ ones * '\n';
        if ((zero_at_break - ones) & ~zero_at_break & tops) {
            advance_by_bytes(&cursor, text, cursor.at + sizeof word);
        } else {
            uint64_t starts = (~word | word << 1) & tops;
            cursor.characters += (Py_ssize_t)((starts >> 7) * ones >> 56);
            cursor.at += sizeof word;
        }
    }
    advance_by_bytes(&cursor, text, until);
    return cursor;
}

void tc_facts_locate(tc_facts *facts, tc_text_cursor *cursor, const uint8_t *text, size_t size) {
    size_t at = tc_min((size_t)facts->position, size);
    *cursor = advance(*cursor, text, at);
    facts->line = cursor->breaks + 1;
    facts->column = cursor->characters + 1;
    facts->before = (uint8_t)tc_min(at - cursor->line_start, TC_EXCERPT_REACH);
    facts->after = (uint8_t)tc_min(size - at, TC_EXCERPT_REACH);
    memcpy(facts->excerpt, text + at - facts->before, (size_t)facts->before + facts->after);
}

static void spell_step(const tc_path_step *step, tc_message *message) {
    if (step->kind == TC_STEP_INDEX) {
        tc_message_add(message, "[");
        if (step->label)
            tc_message_add_repr(message, step->label, TC_SHOWN_VALUE);
        else
            tc_message_add_number(message, step->index);
        tc_message_add(message, "]");
    } else if (step->kind == TC_STEP_FIELD && PyUnicode_Check(step->label)) {
        tc_message_add(message, ".");
        tc_message_add_str(message, step->label, TC_SHOWN_VALUE);
    } else {
        tc_message_add(message, "[...]");
    }
}

void tc_facts_spell_path(const tc_facts *facts, tc_message *message) {
    size_t last = facts->step_count;
    while (last > 0 && facts->steps[last - 1].kind != TC_STEP_KEY) last--;
    tc_message_add(message, last > 0 ? " - at `key` in `$" : " - at `$");
    for (size_t i = facts->step_count; i > last; i--) spell_step(&facts->steps[i - 1], message);
    tc_message_add(message, "`");
}

static PyObject *get_steps(tc_facts *self, TC_UNUSED void *closure) {
    PyObject *steps = PyList_New(0);
    for (size_t i = 0; steps && i < self->step_count; i++) {
        const tc_path_step *step = &self->steps[i];
        PyObject *pair =
            Py_BuildValue("(iN)", step->kind,
                          step->label ? Py_NewRef(step->label) : PyLong_FromSize_t(step->index));
        if (!pair || PyList_Append(steps, pair) < 0) Py_CLEAR(steps);
        Py_XDECREF(pair);
    }
    return steps;
}

/* A new dict, since copies of an error share their facts, and errors may share a context. */
static PyObject *get_context(tc_facts *self, TC_UNUSED void *closure) {
    if (self->context_key) return Py_BuildValue("{sO}", self->context_key, self->context);
    return self->context ? PyDict_Copy(self->context) : PyDict_New();
}

static PyObject *get_text(tc_facts *self, TC_UNUSED void *closure) {
    return Py_BuildValue("(y#y#)", self->excerpt, (Py_ssize_t)self->before,
                         self->excerpt + self->before, (Py_ssize_t)self->after);
}

static int traverse(tc_facts *self, visitproc visit, void *arg) {
    for (size_t i = 0; i < self->step_count; i++) Py_VISIT(self->steps[i].label);
    Py_VISIT(self->context);
    Py_VISIT(self->choices);
    Py_VISIT(self->reasons);
    return 0;
}

static void dealloc(tc_facts *self) {
    PyObject_GC_UnTrack(self);
    for (size_t i = 0; i < self->step_count; i++) Py_XDECREF(self->steps[i].label);
    free_steps(self);
    Py_XDECREF(self->context);
    Py_XDECREF(self->choices);
    Py_XDECREF(self->reasons);
    PyObject_GC_Del(self);
}

/* `Facts` in tercel._errors.lazy describes these. */
#define MEMBER(name, type) {#name, type, offsetof(tc_facts, name), READONLY, NULL}
static PyMemberDef members[] = {
    MEMBER(position, T_PYSSIZET),      MEMBER(line, T_PYSSIZET),
    MEMBER(column, T_PYSSIZET),        MEMBER(code, T_STRING),
    MEMBER(choices, T_OBJECT),         MEMBER(reasons, T_OBJECT),
    MEMBER(has_fixed_message, T_BOOL), {NULL, 0, 0, 0, NULL},
};

static PyGetSetDef getters[] = {
    {"steps", (getter)get_steps, NULL, NULL, NULL},
    {"context", (getter)get_context, NULL, NULL, NULL},
    {"text", (getter)get_text, NULL, NULL, NULL},
    {NULL, NULL, NULL, NULL, NULL},
};

static PyTypeObject facts_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core._Facts",
    .tp_basicsize = sizeof(tc_facts),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_dealloc = (destructor)dealloc,
    .tp_traverse = (traverseproc)traverse,
    .tp_members = members,
    .tp_getset = getters,
};

int tc_facts_init(void) { return PyType_Ready(&facts_type); }
