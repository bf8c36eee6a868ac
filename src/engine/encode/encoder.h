/* The state of one call to encode, and the steps that need no writer. */
#ifndef TC_ENGINE_ENCODE_ENCODER_H
#define TC_ENGINE_ENCODE_ENCODER_H

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "cpy/numbers.h"
#include "cpy/stdlib.h"
#include "cpy/str.h"
#include "engine/rules.h"
#include "io/fault.h"
#include "io/out.h"
#include "values/struct/struct.h"

/* What is written inline is recognised by these. Whatever is cleared takes the plain path. */
typedef struct {
    PyTypeObject *str, *integer, *real, *none, *boolean, *dict, *list, *tuple, *bytes;
    PyTypeObject *unsorted_dict; /* `dict`, unless dicts are put in order */
    tc_ways ways;
} tc_inline_types;

/* An object that is being written and is held, with the next one out. */
typedef struct tc_held {
    const struct tc_held *outer;
    PyObject *object;
} tc_held;

/* A call of one of type_hooks, whose result is being written. */
typedef struct tc_hook_call {
    const struct tc_hook_call *outer;
    PyObject *cls; /* that the hook is for; only ever compared */
    PyObject *object, *result;
    bool is_scalar; /* the object holds nothing that the hook has yet to see */
} tc_hook_call;

struct tc_encoder {
    tc_out out;
    const tc_options *options;
    tc_class_cache *classes;
    tc_fault fault;

    /* The settings alone decide how these start, up to `paused_types`. */
    tc_inline_types inline_types;
    const tc_rules *rules;
    const tc_style *style;
    uint64_t family; /* of the rules' plans */
    const tc_held *held;
    PyObject *type_hooks; /* NULL where none apply */
    const tc_hook_call *hook_call;
    int max_depth;
    bool sorts;           /* dicts and sets are put in order */
    bool sorts_fields;    /* and so are the fields of models */
    bool streams;         /* the target runs Python code, so nothing is written inline */
    bool in_decimal_hook; /* its result is being written */
    bool has_room;        /* the stack was checked, and has room down to TC_UNCHECKED_DEPTH */
    bool has_sorted;

    /* See pauses.c. */
    bool is_paused, was_interrupted;
    size_t longest_chain;
    int64_t signal_deadline;
    tc_inline_types paused_types;
};

/* Below this depth, the stack that the walk takes fits in the margin of tc_stack_has_room. */
enum { TC_UNCHECKED_DEPTH = 16 };

/* What tc_write_special returns for an object that it leaves to the engine. */
extern TC_INTERNAL uint8_t tc_declined[1];

int tc_encoding_init(void);

void tc_encoder_open_hooks(tc_encoder *e);
void tc_encoder_pause(tc_out *out);

/* For a paused encoder, where Python code may run. */
TC_COLD int tc_encoder_resume(tc_encoder *e);

TC_INLINE uint8_t *tc_encoder_open_output(tc_encoder *e, const tc_options *options,
                                          tc_target *target) {
    uint8_t *p = tc_out_open(&e->out, target);
    if (tc_unlikely(!p)) return NULL;
    e->out.on_milestone = tc_encoder_pause;
    e->options = options;
    e->classes = e->out.staging->memo ? e->out.staging->memo : &tc_empty_class_cache;
    e->fault.steps = NULL;
    return p;
}

/* The output must be open. */
TC_INLINE void tc_encoder_apply(tc_encoder *e, const tc_encoder_settings *settings) {
    const tc_options *options = settings->options;
    e->rules = settings->rules;
    e->style = settings->style;
    e->family = e->rules == &tc_own_rules ? 0 : tc_family(e->rules->choose_way);
    e->held = NULL;
    e->hook_call = NULL;
    e->max_depth = settings->max_depth;
    e->in_decimal_hook = e->has_room = e->has_sorted = e->is_paused = e->was_interrupted = false;
    e->longest_chain = 0;
    e->signal_deadline = 0;
    e->sorts = options->order || options->canonical || settings->gathers_pairs;
    e->sorts_fields = options->order == TC_ORDER_SORTED || options->canonical;
#define UNLESS_WITHHELD(name, type) (settings->withheld & TC_BUILTIN_##name ? NULL : &(type))
    e->inline_types = (tc_inline_types){
        .str = UNLESS_WITHHELD(STR, PyUnicode_Type),
        .integer = UNLESS_WITHHELD(INT, PyLong_Type),
        .real = UNLESS_WITHHELD(FLOAT, PyFloat_Type),
        .none = Py_TYPE(Py_None),
        .boolean = &PyBool_Type,
        .dict = UNLESS_WITHHELD(DICT, PyDict_Type),
        .list = UNLESS_WITHHELD(LIST, PyList_Type),
        .tuple = UNLESS_WITHHELD(TUPLE, PyTuple_Type),
        .bytes = UNLESS_WITHHELD(BYTES, PyBytes_Type),
        .unsorted_dict = e->sorts ? NULL : UNLESS_WITHHELD(DICT, PyDict_Type),
        .ways = settings->ways,
    };
#undef UNLESS_WITHHELD
    if (tc_unlikely(e->type_hooks = options->type_hooks)) tc_encoder_open_hooks(e);
    if (tc_unlikely(e->streams = e->out.target && e->out.target->runs_python))
        e->inline_types = (tc_inline_types){0};
}

/* Returns the first cursor. tc_encoder_close must follow unless that is NULL. */
TC_INLINE uint8_t *tc_encoder_open_with(tc_encoder *e, const tc_encoder_settings *settings) {
    uint8_t *p = tc_encoder_open_output(e, settings->options, settings->target);
    if (tc_likely(p)) tc_encoder_apply(e, settings);
    return p;
}

/* tercel's own settings for some options. tc_encoder_open names each option that bears on them. */
TC_INLINE tc_encoder_settings tc_own_settings(const tc_options *options, tc_target *target) {
    tc_ways ways = TC_ALL_WAYS;
    /* enc_hook is asked about subclasses first. */
    if (options->hook) ways &= ~TC_SUBCLASS_WAYS;
    if (options->decimal_format != TC_DECIMAL_STRING || options->decimal_hook)
        ways &= ~TC_WAY(DECIMAL);
    if (options->order == TC_ORDER_SORTED || options->canonical) ways &= ~TC_FIELD_WAYS;
    return (tc_encoder_settings){.options = options,
                                 .rules = &tc_own_rules,
                                 .style = &tc_plain_style,
                                 .target = target,
                                 .ways = ways,
                                 .max_depth = TC_MAX_DEPTH};
}

/* What tercel's own settings make of an encoder without options, which most calls copy. */
extern TC_INTERNAL tc_encoder tc_usual_encoder;

void tc_encoder_apply_own(tc_encoder *e);

TC_INLINE uint8_t *tc_encoder_open(tc_encoder *e, const tc_options *options, tc_target *target) {
    enum { FIRST = offsetof(tc_encoder, inline_types), END = offsetof(tc_encoder, paused_types) };
    uint8_t *p = tc_encoder_open_output(e, options, target);
    if (tc_unlikely(!p)) return NULL;
    uintptr_t unusual = (uintptr_t)e->out.target | (uintptr_t)options->hook |
                        (uintptr_t)options->decimal_hook | (uintptr_t)options->type_hooks |
                        (unsigned)(options->order | options->canonical);
    if (tc_unlikely(unusual)) {
        tc_encoder_apply_own(e);
        return p;
    }
    uint8_t *to = (uint8_t *)e + FIRST;
    const uint8_t *from = (const uint8_t *)&tc_usual_encoder + FIRST;
    /* gcc's memcpy would move 16 bytes at a time. */
#pragma GCC unroll 8
    for (size_t done = 0; done < END - FIRST; done += TC_VEC_SIZE) {
        size_t at = tc_min(done, END - FIRST - TC_VEC_SIZE);
        tc_vec_store(to + at, tc_vec_load(from + at));
    }
    if (options->decimal_format != TC_DECIMAL_STRING) e->inline_types.ways &= ~TC_WAY(DECIMAL);
    return p;
}

TC_COLD PyObject *tc_encoder_close_text(tc_encoder *e, uint8_t *p);

/* Returns what tc_out_close does, or the str that the settings asked for. */
TC_INLINE PyObject *tc_encoder_close(tc_encoder *e, uint8_t *p) {
    if (tc_unlikely(e->classes->unversioned || e->classes->orders_in_use))
        tc_class_cache_tidy(e->classes);
    return tc_unlikely(e->out.is_text) ? tc_encoder_close_text(e, p) : tc_out_close(&e->out, p);
}

/* The slot of a class whose plan is at hand, or NULL. */
TC_INLINE const tc_class_slot *tc_encoder_slot(const tc_encoder *e, PyTypeObject *type) {
    uint64_t key = tc_class_version(type) + e->family;
    const tc_class_slot *slot = &e->classes->slots[key % TC_CLASS_SLOTS];
    return tc_likely(slot->key == key) ? slot : NULL;
}

/* The way that may be taken for such a slot, which may be NULL. */
TC_INLINE tc_way tc_encoder_way(const tc_encoder *e, const tc_class_slot *slot) {
    return slot && e->inline_types.ways >> slot->way & 1 ? slot->way : TC_WAY_NONE;
}

tc_class_plan *tc_encoder_learn(tc_encoder *e, PyObject *object);

/* The plan of a held object's class, as tc_class_cache_learn gives it. */
TC_INLINE tc_class_plan *tc_encoder_plan(tc_encoder *e, PyObject *object) {
    const tc_class_slot *slot = tc_encoder_slot(e, Py_TYPE(object));
    return tc_likely(slot && slot->plan) ? slot->plan : tc_encoder_learn(e, object);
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

/* The same for an object of TC_KIND_OTHER. None says that its class is not the format's, which is
 * remembered. */
PyObject *tc_encoder_describe_other(tc_encoder *e, tc_callback *function, PyObject *object,
                                    int depth);

bool tc_encoder_has_hook(const tc_encoder *e, PyObject *object);

/* Returns 1 if one of type_hooks took the object, 0 if none did, or -1. After 1, the caller writes
 * call->result and then leaves. */
int tc_encoder_enter_hook(tc_encoder *e, tc_hook_call *call, PyObject *object, int depth);
void tc_encoder_leave_hook(tc_encoder *e, tc_hook_call *call);

/* For a str with a lone surrogate: what `errors` makes of it. */
TC_COLD PyObject *tc_encoder_mend_str(tc_encoder *e, PyObject *str);

/* What to write in place of an enum or a Decimal. */
PyObject *tc_encoder_replace(tc_encoder *e, PyObject *object, tc_kind kind, int depth);

/* The same for an object of no known kind, which enc_hook sees first. A subclass of a date, a time
 * or a timedelta is returned itself, and *kind is then that to write it as; else TC_KIND_OTHER. */
PyObject *tc_encoder_replace_other(tc_encoder *e, PyObject *object, tc_kind *kind, int depth);

/* What to write for an object whose plan has `has_codec`. */
PyObject *tc_encoder_apply_codec(tc_encoder *e, PyObject *object, int depth);

/* The value of a datetime, a date or a time, and of a timedelta. They may run Python code. */
int tc_encoder_moment(tc_encoder *e, PyObject *object, tc_moment *moment);
int tc_encoder_length(tc_encoder *e, PyObject *timedelta, tc_instant *length, int *nanosecond);

/* The text of a datetime, date, time, timedelta or UUID. Needs TC_TIME_ROOM at p. */
uint8_t *tc_encoder_format(tc_encoder *e, uint8_t *p, PyObject *object, tc_kind kind);

/* The digits of any int. */
PyObject *tc_encoder_int_text(tc_encoder *e, PyObject *integer);

/* A key as a compact str, for formats whose keys are text. */
TC_INLINE PyObject *tc_encoder_key_text(tc_encoder *e, PyObject *key, int depth) {
    return e->rules->key_text(e, key, depth);
}

/* *Pairs* are a private list of keys and values in turn. These make them: in the order that the
 * dict and the options ask for, in the dict's own, in that of its storage, by calling items(), and
 * from a list of tuples. */
PyObject *tc_encoder_own_pairs(tc_encoder *e, PyObject *dict);
PyObject *tc_pairs_of(PyObject *dict);
PyObject *tc_pairs_from_storage(PyObject *dict);
PyObject *tc_pairs_from_items(PyObject *mapping);
PyObject *tc_pairs_flatten(PyObject *items);

/* These two steal the pairs. The first takes NULL too, and sorts them if `order` asks for it. For
 * the second, all keys must be strs. */
PyObject *tc_encoder_order_pairs(tc_encoder *e, PyObject *pairs);
PyObject *tc_pairs_sort(PyObject *pairs);

/* Fills `order` with the indexes of up to TC_FEW_KEYS strs, which lie `stride` pointers apart, from
 * the least to the greatest. It runs no Python code, and never fails. */
void tc_encoder_sort_keys(tc_encoder *e, PyObject *const *keys, size_t stride, size_t count,
                          uint8_t *order);

/* Whether a dict iterates in the order of its own storage. */
bool tc_dict_has_plain_order(PyObject *dict);

/* Sorts a list of groups of `stride` items by their `ranks`, one bytes object for each group.
 * Equal ranks are an error. */
int tc_encoder_sort_by_rank(tc_encoder *e, PyObject *list, Py_ssize_t stride, PyObject *ranks);

#endif
