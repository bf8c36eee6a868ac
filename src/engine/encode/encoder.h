/* The state of one call to encode, and the steps that need no writer. */
#ifndef TC_ENGINE_ENCODE_ENCODER_H
#define TC_ENGINE_ENCODE_ENCODER_H

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "cpy/numbers.h"
#include "cpy/stdlib.h"
#include "cpy/str.h"
#include "engine/encode/classify.h"
#include "engine/options.h"
#include "io/fault.h"
#include "io/out.h"
#include "values/struct/struct.h"

/* What is written inline is recognised by these. type_hooks clears those that it replaces. */
typedef struct {
    PyTypeObject *str, *integer, *real, *none, *boolean, *dict, *list, *tuple, *bytes;
    PyTypeObject *struct_meta;
} tc_inline_types;

/* A call of one of type_hooks, whose result is being written. */
typedef struct tc_hook_call {
    const struct tc_hook_call *outer;
    PyObject *cls; /* that the hook is for; only ever compared */
    PyObject *object, *result;
    bool is_scalar; /* the object holds nothing that the hook has yet to see */
} tc_hook_call;

typedef struct {
    tc_out out;
    tc_inline_types inline_types;
    const tc_options *options;
    tc_fault fault;
    PyObject *type_hooks; /* NULL where none apply */
    const tc_hook_call *hook_call;
    int max_depth;
    bool sorts;           /* dicts and sets are put in order */
    bool sorts_fields;    /* and so are the fields of models */
    bool walks_plainly;   /* dicts do not take the direct walk */
    bool streams;         /* the target runs Python code, so nothing is written inline */
    bool in_decimal_hook; /* its result is being written */
} tc_encoder;

/* Below this depth, the stack that the walk takes fits in the margin of tc_stack_has_room. */
enum { TC_UNCHECKED_DEPTH = 16 };

/* What tc_write_special returns for an object that it leaves to the engine. */
extern TC_INTERNAL uint8_t tc_declined[1];

void tc_encoder_open_hooks(tc_encoder *e);

TC_INLINE uint8_t *tc_encoder_open(tc_encoder *e, const tc_options *options, tc_target *target) {
    e->inline_types = (tc_inline_types){
        &PyUnicode_Type, &PyLong_Type, &PyFloat_Type, Py_TYPE(Py_None), &PyBool_Type,
        &PyDict_Type,    &PyList_Type, &PyTuple_Type, &PyBytes_Type,    &tc_struct_meta};
    e->options = options;
    e->fault.steps = NULL;
    e->max_depth = TC_MAX_DEPTH;
    e->sorts = options->order || options->canonical;
    e->walks_plainly = e->sorts;
    e->sorts_fields = options->order == TC_ORDER_SORTED || options->canonical;
    e->in_decimal_hook = false;
    e->hook_call = NULL;
    if (tc_unlikely(e->type_hooks = options->type_hooks)) tc_encoder_open_hooks(e);
    if (tc_unlikely(e->streams = target && target->runs_python))
        e->inline_types = (tc_inline_types){0};
    return tc_out_open(&e->out, target);
}

/* Raises one of tercel's own errors, and returns NULL. */
#define tc_encoder_fail(e, type, ...) tc_fault_raise(&(e)->fault, type, -1, __VA_ARGS__)

bool tc_encoder_check_depth(tc_encoder *e, int depth);

/* Whether a container may open inside `depth` others. Raises if not. */
TC_INLINE bool tc_encoder_may_nest(tc_encoder *e, int depth) {
    return tc_likely(depth < TC_UNCHECKED_DEPTH) || tc_encoder_check_depth(e, depth);
}

TC_COLD void *tc_encoder_changed(tc_encoder *e, PyObject *container);

/* Calls a hook, which counts as a level of nesting. */
PyObject *tc_encoder_call(tc_encoder *e, PyObject *hook, PyObject *object, int depth);

/* Calls a format's own Python function on an object. Its ValueError or OverflowError says that the
 * format cannot hold the object. */
PyObject *tc_encoder_describe(tc_encoder *e, tc_callback *function, PyObject *object, int depth);

/* Returns 1 if one of type_hooks took the object, 0 if none did, or -1. After 1, the caller writes
 * call->result and then leaves. */
int tc_encoder_enter_hook(tc_encoder *e, tc_hook_call *call, PyObject *object, int depth);
void tc_encoder_leave_hook(tc_encoder *e, tc_hook_call *call);

/* For a str with a lone surrogate: what `errors` makes of it. */
TC_COLD PyObject *tc_encoder_mend_str(tc_encoder *e, PyObject *str);

/* What to write in place of an enum, a Decimal or an object of no known kind. */
PyObject *tc_encoder_replace(tc_encoder *e, PyObject *object, tc_kind kind, int depth);

/* The text of a datetime, date, time, timedelta or UUID. Needs TC_TIME_ROOM at p. */
uint8_t *tc_encoder_format(tc_encoder *e, uint8_t *p, PyObject *object, tc_kind kind);

/* The digits of any int. */
PyObject *tc_encoder_int_text(tc_encoder *e, PyObject *integer);

/* A key as a compact str, for formats whose keys are text. */
PyObject *tc_encoder_key_text(tc_encoder *e, PyObject *key, int depth);

/* A list of a dict's keys and values in turn, in the order that it or `order` asks for. */
PyObject *tc_encoder_pairs(tc_encoder *e, PyObject *dict);

/* Its steps. The last takes pairs whose keys are all strs, and steals them. */
PyObject *tc_pairs_from_storage(PyObject *dict);
PyObject *tc_pairs_from_items(PyObject *mapping);
PyObject *tc_pairs_flatten(PyObject *items);
PyObject *tc_pairs_sort(PyObject *pairs);

/* Whether a dict iterates in the order of its own storage. */
bool tc_dict_has_plain_order(PyObject *dict);

/* Sorts a list of groups of `stride` items by their `ranks`, one bytes object for each group.
 * Equal ranks are an error. */
int tc_encoder_sort_by_rank(tc_encoder *e, PyObject *list, Py_ssize_t stride, PyObject *ranks);

#endif
