/* The state of one call to decode, and the steps that need no reader. */
#ifndef TC_ENGINE_DECODE_DECODER_H
#define TC_ENGINE_DECODE_DECODER_H

#include "cpy/callbacks.h"
#include "cpy/numbers.h"
#include "cpy/stdlib.h"
#include "engine/decode/shapes.h"
#include "engine/options.h"
#include "io/fault.h"
#include "io/input.h"
#include "io/pool.h"

/* What one call has to itself, and leaves for the next. */
typedef struct {
    void *allocation;
    PyObject **stack; /* the values of open containers */
    size_t stack_capacity;
    uint8_t *scratch; /* text that is not in the input as it is */
    size_t scratch_capacity;
    tc_shape *first; /* the first key of the last outermost map */
    tc_collector_hold hold;
    tc_shape_cache cache;
} tc_workspace;

/* How a reader's formats differ, as far as typed decoding goes. */
typedef struct {
    const char *null_name; /* what messages call a null that was not wanted */
    bool is_text;
    bool has_base64;     /* bytes may come as text */
    bool has_text_keys;  /* every key is text, whatever it stands for */
    bool has_counts;     /* a container's frame is its length, or SIZE_MAX if that is unknown */
    bool freezes_keys;   /* untyped arrays in keys and in members of sets become tuples */
    bool has_references; /* one container may stand in many places of a message */
    bool raw_is_map;     /* no other value can stand alone */
    /* The byte that a value from inside a container needs in order to stand alone, or 0. May be
     * NULL. */
    uint8_t (*missing_end)(const uint8_t *start, const uint8_t *end);
    /* The format's own class for decimals, and what makes a Decimal of one. Both may be NULL. */
    tc_callback *decimal_class, *to_decimal;
} tc_dialect;

enum { TC_MOST_ERRORS = 100 };

typedef struct {
    PyObject *error;
    tc_fault fault;
    int depth; /* how many steps its path still lacks */
} tc_gathered_error;

/* Set only while there is a plan. See engine/decode/typed/steps.h. */
typedef struct {
    const tc_dialect *dialect;
    bool gathering, in_text_key;
    bool model_is_open; /* the input ends in the model being finished, so nothing may check it */
    int trials;         /* of untagged unions, that are under way */
    size_t exposures;   /* how often Python code was handed a finished value, which it may change */
    tc_gathered_error *errors;
    size_t error_count;
    PyObject *memo;
    void *extents;
    size_t extent_count, extent_capacity;
} tc_typed_state;

typedef struct tc_decoder {
    /* Functions that are not inlined leave the cursor in `at`. */
    const uint8_t *at, *end;
    /* Pushing at `stack_end` takes the cold path, which also looks for signals. It is therefore
     * kept near `top`, and may move down in tc_decoder_tick. */
    PyObject **top, **stack_end;
    ptrdiff_t steps_left;    /* until the next look at the clock */
    int64_t signal_deadline; /* see tc_signals_due */
    int checked_from;        /* the depth from which limits are looked at */
    int deepest;             /* the greatest depth at which they were */
    tc_workspace *workspace;
    const tc_options *options;
    const uint8_t *scratch_origin; /* where the text in the scratch starts in the input */
    const uint8_t *scan_from;      /* a scanner has given up on what lies before this */
    struct tc_cut *cut;            /* set only while decoding with `partial` */
    const char *title;             /* starts the message for malformed input */
    tc_fault fault;
    bool holds_collector;  /* see cpy/collector.h */
    bool collector_paused; /* by that hold, so that no Python code may run */
    int note;      /* the splitter's, if the input is a value from inside a container; else 0 */
    bool skipping; /* msgspec words some faults differently then */
    tc_input input;
    tc_typed_state typed;
} tc_decoder;

enum { TC_UNCHECKED_LEVELS = 16, TC_KEPT_WORKSPACE = 1 << 20 };

/* A step is the work of about one value. The stack always has room for this many. */
enum { TC_STEPS_PER_LOOK = 1024 };

extern TC_INTERNAL tc_pool tc_workspace_pool;

TC_COLD tc_workspace *tc_workspace_new(void);
TC_COLD void tc_workspace_tidy(tc_workspace *workspace);
TC_COLD void tc_workspace_free(tc_workspace *workspace);

TC_INLINE void tc_decoder_hold_collector(tc_decoder *d) {
    d->holds_collector = true;
    d->collector_paused = tc_collector_take_hold(&d->workspace->hold);
}

/* `input` must be open. tc_decoder_close must follow success. */
TC_INLINE int tc_decoder_open(tc_decoder *d, const tc_options *options, const char *title) {
    tc_workspace *workspace = tc_pool_take(&tc_workspace_pool);
    if (tc_unlikely(!workspace) && !(workspace = tc_workspace_new())) return -1;
    d->at = d->scan_from = d->input.data;
    d->end = d->input.data + d->input.size;
    d->top = workspace->stack;
    d->stack_end = workspace->stack + TC_STEPS_PER_LOOK;
    d->steps_left = TC_STEPS_PER_LOOK;
    d->signal_deadline = 0;
    d->checked_from =
        options->max_depth < TC_UNCHECKED_LEVELS ? options->max_depth : TC_UNCHECKED_LEVELS;
    d->deepest = d->checked_from;
    d->workspace = workspace;
    d->options = options;
    d->title = title;
    d->fault.steps = NULL;
    d->skipping = false;
    tc_internals_notice_tracer();
    d->holds_collector = d->collector_paused = false;
    if (d->input.size > 1024) tc_decoder_hold_collector(d);
    return 0;
}

/* Must come before anything that may run Python code. The collector then stays on. */
TC_INLINE void tc_decoder_call_out(tc_decoder *d) {
    if (!d->holds_collector) return;
    tc_collector_release(&d->workspace->hold, d->collector_paused);
    d->holds_collector = d->collector_paused = false;
}

/* Releases the values on the stack, which may be NULL, from index `bottom` up. */
void tc_decoder_unwind(tc_decoder *d, size_t bottom);

TC_INLINE void tc_decoder_close(tc_decoder *d) {
    tc_workspace *workspace = d->workspace;
    tc_decoder_call_out(d);
    if (tc_unlikely(d->top != workspace->stack)) tc_decoder_unwind(d, 0);
    if (tc_unlikely(workspace->cache.refusals ||
                    workspace->stack_capacity * sizeof(PyObject *) + workspace->scratch_capacity >
                        TC_KEPT_WORKSPACE))
        tc_workspace_tidy(workspace);
    if (tc_unlikely(!tc_pool_give(&tc_workspace_pool, workspace))) tc_workspace_free(workspace);
}

TC_COLD bool tc_decoder_look_for_signals(tc_decoder *d);

/* Counts steps of work, and now and then runs signal handlers, which are Python code. False if one
 * has raised. A loop that pushes each value need only count them once, after popping them. */
TC_INLINE bool tc_decoder_tick(tc_decoder *d, size_t steps) {
    return tc_likely((d->steps_left -= (ptrdiff_t)steps) >= 0) || tc_decoder_look_for_signals(d);
}

TC_COLD PyObject *tc_decoder_look_holding(tc_decoder *d, PyObject *container);

/* The same for a container of `count` values that has just been made, which may be NULL. Returns
 * it, or else releases it. */
TC_INLINE PyObject *tc_decoder_finished(tc_decoder *d, PyObject *container, size_t count) {
    if (tc_likely((d->steps_left += ~(ptrdiff_t)count) >= 0)) return container;
    return tc_decoder_look_holding(d, container);
}

/* Moves `stack_end` up. On failure it releases the value, which may be NULL. */
TC_COLD bool tc_decoder_grow_stack(tc_decoder *d, PyObject *value);

/* Steals the value. */
TC_INLINE bool tc_decoder_push(tc_decoder *d, PyObject *value) {
    if (tc_unlikely(d->top == d->stack_end) && !tc_decoder_grow_stack(d, value)) return false;
    *d->top++ = value;
    return true;
}

TC_INLINE size_t tc_decoder_height(const tc_decoder *d) {
    return (size_t)(d->top - d->workspace->stack);
}

/* Makes the scratch at least `size` long, keeping its content. */
uint8_t *tc_decoder_scratch(tc_decoder *d, size_t size);

bool tc_decoder_check_depth(tc_decoder *d, const uint8_t *at, int depth);

/* Whether a container may open inside `depth` others. Raises if not. */
TC_INLINE bool tc_decoder_may_nest(tc_decoder *d, const uint8_t *at, int depth) {
    return tc_likely(depth < d->checked_from) || tc_decoder_check_depth(d, at, depth);
}

/* These raise tercel's own errors and return NULL. */
TC_COLD void *tc_decoder_fail(tc_decoder *d, PyObject *type, const uint8_t *at, const char *format,
                              ...);
TC_COLD void *tc_decoder_truncated(tc_decoder *d);
TC_COLD void *tc_decoder_malformed(tc_decoder *d, const uint8_t *at, const char *problem);

/* Where the message is to name another byte than the offending one, as msgspec's does. */
TC_COLD void *tc_decoder_malformed_as(tc_decoder *d, const uint8_t *at, const uint8_t *named,
                                      const char *problem);

/* With `partial`, drops the raised error if that only says that the input has ended. Tells whether
 * it has. */
TC_COLD bool tc_decoder_forgive_cut(tc_decoder *d);

/* Calls a hook with one argument, or two. */
PyObject *tc_decoder_call(tc_decoder *d, const uint8_t *at, PyObject *hook, PyObject *first,
                          PyObject *second);

/* Turns the TypeError or ValueError that a hook has raised into a ValidationError. */
TC_COLD void *tc_decoder_blame_value(tc_decoder *d, const uint8_t *at);

/* For text that is not UTF-8: what `errors` makes of it. */
TC_COLD PyObject *tc_decoder_mend_text(tc_decoder *d, tc_span text);

TC_INLINE PyObject *tc_decoder_utf8(tc_decoder *d, tc_span text) {
    PyObject *str = tc_str_from_utf8(text.data, text.size);
    return tc_likely(str) || PyErr_Occurred() ? str : tc_decoder_mend_text(d, text);
}

/* Bytes of the input, without a copy. */
PyObject *tc_decoder_view(tc_decoder *d, tc_span bytes);

/* The int or the float that decimal text stands for, at any length. */
PyObject *tc_decoder_big_int(tc_decoder *d, const uint8_t *at, tc_span text);
bool tc_decoder_hard_float(tc_decoder *d, const uint8_t *at, tc_span text, double *value);

/* Returns a new reference to a hashable equal of a decoded value, or to the value if it has none.
 */
typedef PyObject *tc_freezer(tc_decoder *d, const uint8_t *at, PyObject *key, int depth);

/* Lists become tuples, and sets frozensets. A format with more containers has its own freezer. */
tc_freezer tc_freeze_builtin;

/* A tuple of the frozen items of a private list, which it steals and which may be NULL. */
PyObject *tc_decoder_freeze_items(tc_decoder *d, const uint8_t *at, PyObject *items, int depth,
                                  tc_freezer *freeze);

/* Freezes a key or a set's member, which it steals, if there is stack enough to hash it. */
PyObject *tc_decoder_freeze(tc_decoder *d, const uint8_t *at, PyObject *key, int depth,
                            tc_freezer *freeze);

/* Whether there is stack enough to hash and compare a key decoded at this depth. Raises if not. */
bool tc_decoder_may_hash(tc_decoder *d, const uint8_t *at, int depth);

/* Raises, and returns false. */
TC_COLD bool tc_decoder_refuse_duplicate(tc_decoder *d, const uint8_t *at, PyObject *key);

/* Adds an entry, as `duplicate_keys` says. Steals neither. */
int tc_decoder_insert(tc_decoder *d, const uint8_t *at, PyObject *dict, PyObject *key,
                      PyObject *value);

#endif
