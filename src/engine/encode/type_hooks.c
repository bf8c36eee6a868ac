/* Which of an encoder's type_hooks takes an object. */
#include "engine/encode/encoder.h"

/* Whether the hook for `cls` is barred from `object`, which came of that hook's own work. */
static bool is_spent(const tc_hook_call *call, PyObject *cls, PyObject *object) {
    /* While hooks hand one value from each to the next, `link` is what the next call out gave. */
    for (PyObject *link = object; call; call = call->outer) {
        bool chained = call->result == link;
        if (call->cls == cls && (chained || call->is_scalar || call->object == object)) return true;
        link = chained ? call->object : NULL;
    }
    return false;
}

/* The nearest class in the type's MRO that has a hook, borrowed. The hook is for tc_unhold. */
static PyObject *find_hook(const tc_encoder *e, PyTypeObject *type, PyObject **hook) {
    TC_LOCK(e->options->is_private ? NULL : e->type_hooks);
    *hook = NULL;
    /* By identity: hashing a class could run its metaclass's code. */
    PyObject *nearest = NULL, *cls, *function;
    Py_ssize_t least = PyTuple_GET_SIZE(type->tp_mro);
    for (Py_ssize_t position = 0; PyDict_Next(e->type_hooks, &position, &cls, &function);) {
        for (Py_ssize_t i = 0; i < least; i++) {
            if (PyTuple_GET_ITEM(type->tp_mro, i) == cls) {
                nearest = cls;
                *hook = function;
                least = i;
            }
        }
    }
    tc_hold(*hook);
    return nearest;
}

void tc_encoder_open_hooks(tc_encoder *e) {
    tc_inline_types *types = &e->inline_types;
    PyTypeObject **each[] = {&types->str,  &types->integer, &types->real,
                             &types->none, &types->boolean, &types->dict,
                             &types->list, &types->tuple,   &types->bytes};
    PyObject *hook;
    for (size_t i = 0; i < TC_COUNT_OF(each); i++) {
        if (find_hook(e, *each[i], &hook)) *each[i] = NULL;
        tc_unhold(hook);
    }
    if (!types->dict) types->unsorted_dict = NULL;
    types->ways = 0;
}

bool tc_encoder_has_hook(const tc_encoder *e, PyObject *object) {
    PyObject *hook, *cls = find_hook(e, Py_TYPE(object), &hook);
    tc_unhold(hook);
    return cls && !is_spent(e->hook_call, cls, object);
}

static bool is_scalar(tc_kind kind) {
    return kind <= TC_KIND_BYTES || (kind >= TC_KIND_DATETIME && kind <= TC_KIND_DECIMAL);
}

int tc_encoder_enter_hook(tc_encoder *e, tc_hook_call *call, PyObject *object, int depth) {
    PyObject *hook, *cls = find_hook(e, Py_TYPE(object), &hook);
    if (!cls || is_spent(e->hook_call, cls, object)) {
        tc_unhold(hook);
        return 0;
    }
    *call = (tc_hook_call){.outer = e->hook_call, .cls = cls, .object = object};
    if (!TC_FREE_THREADED) Py_INCREF(hook);
    call->is_scalar = is_scalar(tc_kind_of(object));
    call->result = tc_encoder_call(e, hook, object, depth);
    Py_DECREF(hook);
    if (!call->result) return -1;
    e->hook_call = call;
    return 1;
}

void tc_encoder_leave_hook(tc_encoder *e, tc_hook_call *call) {
    e->hook_call = call->outer;
    Py_DECREF(call->result);
}
