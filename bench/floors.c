/* Encoding without the writing, and decoding without the parsing. floors.py builds and feeds this.
 */
#include "cpy/containers.h"
#include "cpy/numbers.h"
#include "cpy/str.h"

enum { CACHE_LINE = 64, LOOKAHEAD = 8 };

static uint64_t walk_container(PyObject *container);

/* Loads what any encoder must: a value's type, its number, and each cache line of its text. */
TC_INLINE uint64_t visit(PyObject *value) {
    PyTypeObject *type = Py_TYPE(value);
    if (type == &PyUnicode_Type) {
        const uint8_t *text = PyUnicode_DATA(value);
        size_t size = tc_str_length(value) * PyUnicode_KIND(value);
        uint64_t sum = text[size];
        for (size_t i = CACHE_LINE; i <= size; i += CACHE_LINE) sum += text[size - i];
        return sum + size;
    }
    if (type == &PyLong_Type) return *tc_int_digits(value);
    if (type == &PyFloat_Type) return tc_load_le64((uint8_t *)&((PyFloatObject *)value)->ob_fval);
    if (type == &PyDict_Type || type == &PyList_Type) return walk_container(value);
    return value == Py_True;
}

static uint64_t walk_container(PyObject *container) {
    uint64_t sum = 0;
    if (PyList_CheckExact(container)) {
        PyObject **items = ((PyListObject *)container)->ob_item;
        size_t count = (size_t)PyList_GET_SIZE(container);
        for (size_t i = 0; i < count; i++) {
            if (i + LOOKAHEAD < count) __builtin_prefetch(items[i + LOOKAHEAD]);
            sum += visit(items[i]);
        }
        return sum;
    }
    size_t count = (size_t)PyDict_GET_SIZE(container);
    const tc_dict_entry *entries = tc_dict_entries(container, count);
    if (entries) {
        for (size_t i = 0; i < count; i++) {
            if (i + LOOKAHEAD < count) __builtin_prefetch(entries[i + LOOKAHEAD].value);
            sum += tc_str_length(entries[i].key) + visit(entries[i].value);
        }
        return sum;
    }
    PyObject *key, *value;
    for (Py_ssize_t at = 0; PyDict_Next(container, &at, &key, &value);)
        sum += visit(key) + visit(value);
    return sum;
}

static PyObject *walk(TC_UNUSED PyObject *module, PyObject *value) {
    return tc_int_new((uint8_t)(visit(value) * UINT64_C(0x9e3779b97f4a7c15) >> 56));
}

/* A tape lists a document's values, each container after its content. */
typedef enum { SHARED, INT, FLOAT, ASCII, TEXT, LIST, MAP, RECORD, NESTED_RECORD } step_kind;

typedef struct {
    uint32_t kind, size;
    union {
        PyObject *shared;
        int64_t integer;
        double number;
        Py_UCS4 ceiling;
        const tc_dict_template *template;
    };
} tape_step;

typedef struct {
    PyObject *source; /* owns what the steps point to, and the characters of all strings in order */
    PyObject **stack;
    const uint8_t *characters;
    size_t count;
    tape_step steps[];
} tape;

static void free_template(PyObject *capsule) {
    tc_dict_template *template = PyCapsule_GetPointer(capsule, NULL);
    tc_dict_template_clear(template);
    PyMem_Free(template);
    Py_XDECREF(PyCapsule_GetContext(capsule));
}

static PyObject *make_template(TC_UNUSED PyObject *module, PyObject *dict) {
    tc_dict_template *template = PyMem_Calloc(1, sizeof *template);
    if (!template) return PyErr_NoMemory();
    PyObject *capsule = PyCapsule_New(template, NULL, free_template);
    if (!capsule) {
        PyMem_Free(template);
        return NULL;
    }
    PyCapsule_SetContext(capsule, Py_NewRef(dict));
    if (!tc_dict_template_init(template, dict)) Py_SETREF(capsule, Py_NewRef(Py_None));
    return capsule;
}

static void free_tape(PyObject *capsule) {
    tape *self = PyCapsule_GetPointer(capsule, NULL);
    Py_DECREF(self->source);
    PyMem_Free(self->stack);
    PyMem_Free(self);
}

static bool read_step(tape_step *step, PyObject *triple) {
    PyObject *value;
    if (!PyArg_ParseTuple(triple, "IIO", &step->kind, &step->size, &value)) return false;
    if (step->kind == SHARED) step->shared = value;
    if (step->kind == INT) step->integer = PyLong_AsLongLong(value);
    if (step->kind == FLOAT) step->number = PyFloat_AsDouble(value);
    if (step->kind == TEXT) step->ceiling = (Py_UCS4)PyLong_AsLong(value);
    if (step->kind >= RECORD) step->template = PyCapsule_GetPointer(value, NULL);
    return !PyErr_Occurred();
}

static PyObject *make_tape(TC_UNUSED PyObject *module, PyObject *args) {
    PyObject *steps, *characters;
    if (!PyArg_ParseTuple(args, "O!S", &PyTuple_Type, &steps, &characters)) return NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(steps);
    tape *self = PyMem_Malloc(sizeof *self + count * sizeof(tape_step));
    PyObject *capsule = self ? PyCapsule_New(self, NULL, free_tape) : PyErr_NoMemory();
    if (!capsule) {
        PyMem_Free(self);
        return NULL;
    }
    self->source = Py_NewRef(args);
    self->stack = PyMem_Malloc(count * sizeof *self->stack);
    self->characters = (const uint8_t *)PyBytes_AS_STRING(characters);
    self->count = count;
    bool ok = self->stack || PyErr_NoMemory();
    for (size_t i = 0; ok && i < count; i++)
        ok = read_step(&self->steps[i], PyTuple_GET_ITEM(steps, (Py_ssize_t)i));
    if (!ok) Py_CLEAR(capsule);
    return capsule;
}

/* From keys and values in turn, which it takes over on success. */
static PyObject *make_map(PyObject *const *items, size_t count) {
    PyObject *dict = _PyDict_NewPresized((Py_ssize_t)count / 2);
    for (size_t i = 0; dict && i < count; i += 2)
        if (PyDict_SetItem(dict, items[i], items[i + 1]) < 0) Py_CLEAR(dict);
    for (size_t i = 0; dict && i < count; i++) Py_DECREF(items[i]);
    return dict;
}

TC_INLINE PyObject *make_value(const tape_step *step, PyObject **top, const uint8_t **characters) {
    size_t size = step->size;
    switch ((step_kind)step->kind) {
    case SHARED: return Py_NewRef(step->shared);
    case INT: return tc_int_new(step->integer);
    case FLOAT: return tc_float_new(step->number);
    case ASCII: *characters += size; return tc_str_from_ascii(*characters - size, size);
    case TEXT: {
        PyObject *str = PyUnicode_New((Py_ssize_t)size, step->ceiling);
        if (!str) return NULL;
        size *= PyUnicode_KIND(str);
        memcpy(PyUnicode_DATA(str), *characters, size);
        *characters += size;
        return str;
    }
    case LIST: return tc_list_from_items(top - size, size);
    case MAP: return make_map(top - size, size);
    default:
        return tc_dict_from_template(step->template, top - size, size, step->kind == NESTED_RECORD);
    }
}

static PyObject *build(TC_UNUSED PyObject *module, PyObject *capsule) {
    const tape *self = PyCapsule_GetPointer(capsule, NULL);
    if (!self) return NULL;
    PyObject **top = self->stack, *value = NULL;
    const uint8_t *characters = self->characters;
    static tc_collector_hold hold;
    bool paused = tc_collector_take_hold(&hold);
    for (const tape_step *step = self->steps, *end = step + self->count; step < end; step++) {
        if (tc_unlikely(!(value = make_value(step, top, &characters)))) break;
        if (step->kind >= LIST) top -= step->size;
        *top++ = value;
    }
    tc_collector_release(&hold, paused);
    while (!value && top > self->stack) Py_DECREF(*--top);
    return value;
}

static PyMethodDef methods[] = {
    {"walk", walk, METH_O, NULL},
    {"build", build, METH_O, NULL},
    {"make_template", make_template, METH_O, NULL},
    {"make_tape", make_tape, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__floors(void) {
    static PyModuleDef module = {PyModuleDef_HEAD_INIT, .m_name = "_floors", .m_methods = methods};
    return tc_internals_init(true) < 0 ? NULL : PyModule_Create(&module);
}
