#include "plan/plan.h"

static int traverse(PyObject *self, visitproc visit, void *arg) {
    const tc_plan *plan = (tc_plan *)self;
    for (size_t i = 0; i < plan->count; i++) Py_VISIT(plan->table[i].object);
    return 0;
}

static int clear(PyObject *self) {
    tc_plan *plan = (tc_plan *)self;
    plan->root = NULL;
    while (plan->count > 0) {
        tc_possession last = plan->table[--plan->count];
        PyMem_Free(last.block);
        Py_XDECREF(last.object);
    }
    return 0;
}

static void dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    clear(self);
    PyMem_Free(((tc_plan *)self)->table);
    PyObject_GC_Del(self);
}

static PyTypeObject plan_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.Plan",
    .tp_basicsize = sizeof(tc_plan),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_traverse = traverse,
    .tp_clear = clear,
    .tp_dealloc = dealloc,
};

tc_plan *tc_plan_new(void) {
    return PyType_Ready(&plan_type) < 0 ? NULL : (tc_plan *)PyType_GenericAlloc(&plan_type, 0);
}

/* Takes it over, even on failure. */
static bool possess(tc_plan *plan, tc_possession possession) {
    if (plan->count == plan->capacity) {
        size_t capacity = 2 * plan->capacity + 8;
        tc_possession *table = PyMem_Realloc(plan->table, capacity * sizeof *table);
        if (!table) {
            PyMem_Free(possession.block);
            Py_XDECREF(possession.object);
            return PyErr_NoMemory() != NULL;
        }
        plan->table = table;
        plan->capacity = capacity;
    }
    plan->table[plan->count++] = possession;
    return true;
}

PyObject *tc_plan_keep(tc_plan *plan, PyObject *object) {
    return object && possess(plan, (tc_possession){.object = object}) ? object : NULL;
}

void *tc_plan_allocate(tc_plan *plan, size_t count, size_t size) {
    void *block = PyMem_Calloc(count, size);
    if (!block) return PyErr_NoMemory();
    return possess(plan, (tc_possession){.block = block}) ? block : NULL;
}

int tc_plan_lookup_init(tc_plan *plan, tc_lookup *lookup, size_t count) {
    for (lookup->mask = 1; lookup->mask < 2 * count;) lookup->mask = 2 * lookup->mask + 1;
    lookup->entries = tc_plan_allocate(plan, lookup->mask + 1, sizeof *lookup->entries);
    return lookup->entries ? 0 : -1;
}

const tc_lookup_entry *tc_plan_lookup_add(tc_plan *plan, tc_lookup *lookup, PyObject *str,
                                          void *value) {
    Py_ssize_t size;
    const char *utf8 =
        tc_plan_keep(plan, Py_NewRef(str)) ? PyUnicode_AsUTF8AndSize(str, &size) : NULL;
    if (!utf8) return NULL;
    tc_span text = {(const uint8_t *)utf8, (size_t)size};
    tc_lookup_entry *entry = tc_lookup_find(lookup, text);
    *entry = tc_lookup_key(text);
    entry->value = value;
    lookup->sizes |= tc_size_bit(text.size);
    return entry;
}
