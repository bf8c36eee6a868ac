/* The steps of typed decoding that need no reader.
 *
 * Their errors have no position in the input; tc_typed_place gives them one. */
#ifndef TC_ENGINE_DECODE_TYPED_STEPS_H
#define TC_ENGINE_DECODE_TYPED_STEPS_H

#include "engine/decode/decoder.h"
#include "plan/constraints.h"

/* Stores the plan for the options' type, or NULL if that takes anything as it comes. */
int tc_typed_plan(const tc_options *options, PyObject **plan);

TC_INLINE void tc_typed_open(tc_decoder *d, const tc_dialect *dialect) {
    d->typed = (tc_typed_state){.dialect = dialect, .gathering = d->options->all_errors};
}

/* Takes the outcome of the whole call, and raises the errors that were gathered, if any. `text` is
 * as for tc_fault_finish_decode. */
TC_COLD PyObject *tc_typed_conclude(tc_decoder *d, PyObject *result, const uint8_t *text);

TC_INLINE PyObject *tc_typed_close(tc_decoder *d, PyObject *result, const uint8_t *text) {
    bool untidy = d->typed.errors || d->typed.memo || d->typed.extents;
    return tc_unlikely(untidy) ? tc_typed_conclude(d, result, text) : result;
}

/* Scalars: each makes what the node asks for, or raises. */

PyObject *tc_typed_null(tc_decoder *d, const tc_node *node);
PyObject *tc_typed_bool(tc_decoder *d, const tc_node *node, bool value);
PyObject *tc_typed_int(tc_decoder *d, const tc_node *node, int64_t value);

/* Whether a float is wanted, and lies strictly between the bounds that are its only constraints. */
TC_INLINE bool tc_float_is_within(const tc_node *node, double value) {
    const tc_constraints *c = node->float_constraints;
    return c && node->makes & TC_FLOAT && isfinite(value) && !(value <= c->low) &&
           !(value >= c->high) && isnan(c->step);
}

/* The same for an int, which may also equal a bound. */
TC_INLINE bool tc_int_is_within(const tc_node *node, int64_t value) {
    const tc_constraints *c = node->int_constraints;
    return c && c->least <= value && value <= c->most && !c->divisor;
}

/* The member that a small int stands for, borrowed, or NULL. */
TC_INLINE PyObject *tc_small_choice(const tc_node *node, int64_t value) {
    const tc_choice *choice = node->int_choice;
    bool is_small = choice && !(node->makes & TC_INT) && (uint64_t)value < choice->small_count;
    return is_small ? choice->small[value] : NULL;
}

/* The same for text, where the node takes nothing else. */
TC_INLINE PyObject *tc_named_choice(const tc_node *node, tc_span text) {
    if (node->makes != TC_STR_CHOICE) return NULL;
    return tc_lookup_find(&node->str_choice->texts, text)->value;
}

/* `digits` is the number as text has it, or empty. */
PyObject *tc_typed_float(tc_decoder *d, const tc_node *node, double value, tc_span digits);

/* A well-formed number that takes arbitrary precision. */
PyObject *tc_typed_digits(tc_decoder *d, const tc_node *node, tc_span digits, bool is_int);

/* The text need not be valid UTF-8. */
PyObject *tc_typed_text(tc_decoder *d, const tc_node *node, tc_span text);
PyObject *tc_typed_str(tc_decoder *d, const tc_node *node, PyObject *str);
PyObject *tc_typed_bytes(tc_decoder *d, const tc_node *node, tc_span bytes);

/* A datetime or a timedelta from seconds, and from the count that a node with TC_EPOCH wants. The
 * last steals an int of any size. */
PyObject *tc_typed_seconds(tc_decoder *d, const tc_node *node, double seconds);
PyObject *tc_typed_count(tc_decoder *d, const tc_node *node, int64_t count);
PyObject *tc_typed_big_count(tc_decoder *d, const tc_node *node, PyObject *count);

/* The kinds that the node may make out of other kinds of value, as strict=False has it. */
TC_INLINE tc_kinds tc_typed_lax(const tc_decoder *d, const tc_node *node) {
    return d->options->strict ? node->lax : node->makes & ~node->strict;
}

/* For any object. If it is of no kind of scalar, sets *is_other and neither makes nor raises. */
PyObject *tc_typed_object(tc_decoder *d, const tc_node *node, PyObject *object, bool *is_other);

/* Decodes an object, scalar or not, as convert does. The second leaves the node's own detours
 * aside. The reader of objects defines both. */
PyObject *tc_typed_convert(tc_decoder *d, const tc_node *node, PyObject *object, int depth);
PyObject *tc_typed_convert_plainly(tc_decoder *d, const tc_node *node, PyObject *object, int depth);

/* Objects that exist already; see validate.c. */

/* False if it has raised an error, or gathered some. */
bool tc_validate(tc_decoder *d, const tc_node *node, PyObject *object, int depth);

/* Whether the node has a use for the object's class: 1, 0 or -1. Stores the detour that has, or
 * NULL if the node itself does. */
int tc_validate_route(const tc_node *node, PyObject *object, const tc_detour **route);

/* Whether the object is already what the detour of an adapted type would make: 1, 0 or -1. */
int tc_validate_adapted(tc_decoder *d, const tc_detour *custom, PyObject *object, int depth);

/* Whether the object is a member of an enum that the choice, which may be NULL, allows. */
bool tc_choice_has_member(const tc_choice *choice, PyObject *object);

/* Checks the constraints of a scalar that is to be of `kind`. */
bool tc_typed_check_scalar(tc_decoder *d, const tc_node *node, tc_kinds kind, PyObject *object);

/* A dict of a mapping's entries, in its own order. */
PyObject *tc_typed_copy_entries(PyObject *mapping);

/* Containers, whose values are on the stack. On success these take them off it. */

PyObject *tc_typed_items(tc_decoder *d, const tc_node *node, size_t count, int depth);

/* Steals the dict. `counted` tells that its length has been checked. */
PyObject *tc_typed_entries(tc_decoder *d, const tc_node *node, PyObject *dict, bool counted);

/* Whether there is stack enough to hash a value that was decoded at this depth. Raises if not. */
TC_INLINE bool tc_typed_may_hash(tc_decoder *d, PyObject *value, int depth) {
    if (tc_likely(!(Py_TYPE(value)->tp_flags & (Py_TPFLAGS_HEAPTYPE | Py_TPFLAGS_HAVE_GC))))
        return true;
    tc_decoder_call_out(d);
    return tc_decoder_may_hash(d, NULL, depth);
}

TC_COLD bool tc_typed_make_room(tc_decoder *d, size_t count);

/* Pushes `count` empty slots. */
TC_INLINE bool tc_typed_reserve(tc_decoder *d, size_t count) {
    enum { STRIDE = 8 };
    if (tc_unlikely((size_t)(d->stack_end - d->top) < count + STRIDE) &&
        !tc_typed_make_room(d, count + STRIDE))
        return false;
    for (size_t i = 0; i < count; i += STRIDE) {
        memset(d->top + i, 0, STRIDE * sizeof *d->top);
        /* Keeps the compiler from making one call to memset of this, which is slower. */
        __asm__("" : "+r"(i));
    }
    d->top += count;
    return true;
}

/* One of the slots that follow the fields' own. */
TC_INLINE PyObject **tc_model_slot(const tc_decoder *d, const tc_model *model, size_t which) {
    return d->top - model->slots + model->count + which;
}

/* A tuple or a named tuple, which takes over the values on success. */
TC_INLINE PyObject *tc_model_tuple(const tc_model *model, PyObject *const *values) {
    return model->cls
               ? tc_tuple_subclass_from_items((PyTypeObject *)model->cls, values, model->count)
               : tc_tuple_from_items(values, model->count);
}

/* Stores a value, which it steals, whose slot is taken or whose order matters. `at` is its key. */
bool tc_model_store(tc_decoder *d, const tc_model *model, const tc_model_field *field,
                    PyObject *value, const uint8_t *at);

/* Keeps an entry that no field has. Steals the value. */
bool tc_model_store_unknown(tc_decoder *d, const tc_model *model, PyObject *key, PyObject *value,
                            const uint8_t *at);

/* `depth` is that of its fields. Messages call the fields by their names if `by_name`. */
PyObject *tc_model_finish(tc_decoder *d, const tc_model *model, int depth, bool by_name);

/* Errors. These raise a ValidationError and return NULL. */

TC_COLD void *tc_typed_fail(tc_decoder *d, const char *format, ...);
TC_COLD void *tc_typed_refuse(tc_decoder *d, const char *code, const char *format, ...);

/* For text or a number that does not spell a value of `kind`. */
TC_COLD void *tc_typed_unparsable(tc_decoder *d, tc_kinds kind, const char *message);
TC_COLD void *tc_typed_refuse_missing(tc_decoder *d, PyObject *key);
TC_COLD void *tc_typed_refuse_missing_tag(tc_decoder *d, const tc_tagged *tagged);
TC_COLD void *tc_typed_refuse_unknown(tc_decoder *d, PyObject *key);

/* For validate, whose messages name Python's classes. */
TC_COLD void *tc_typed_refuse_class(tc_decoder *d, const tc_node *node, PyObject *object);
TC_COLD void *tc_typed_mismatch(tc_decoder *d, const tc_node *node, const char *got);
TC_COLD void *tc_typed_refuse_object(tc_decoder *d, const tc_node *node, PyObject *object);
TC_COLD void *tc_typed_refuse_choice(tc_decoder *d, const tc_node *node, const tc_choice *choice,
                                     PyObject *value);

/* For an array that is to be a model. `length` counts a tag too, and is SIZE_MAX if it is only
 * known to be too great. */
TC_COLD void *tc_typed_refuse_length(tc_decoder *d, const tc_model *model, size_t length);

/* `reasons` is a list of what tc_typed_dismiss has returned, or NULL. */
TC_COLD void *tc_typed_refuse_untagged(tc_decoder *d, PyObject *reasons);

/* Clears a ValidationError, and returns it with its steps. Any other error stays, giving NULL. */
TC_COLD PyObject *tc_typed_dismiss(tc_decoder *d);

/* Gives the raised error a position, unless it has one. */
TC_COLD void tc_typed_place(tc_decoder *d, const uint8_t *at);

/* With `all_errors`, a ValidationError is set aside and decoding goes on. A value that has one
 * inside it is read to its end, and gives NULL with nothing raised. */

/* Sets the raised error aside, as that of a value at `depth`. False if it is to stay raised. */
TC_COLD bool tc_typed_gather(tc_decoder *d, int depth);

/* After a container's value at `depth` has given NULL: adds the step to the paths of its errors,
 * and tells whether to go on. */
TC_COLD bool tc_typed_recover(tc_decoder *d, tc_step step, PyObject *label, int depth);
TC_COLD bool tc_typed_recover_item(tc_decoder *d, size_t index, int depth);

/* The same for a field, whose value is first taken out of the errors if it is a secret. The second
 * does only that. */
TC_COLD bool tc_typed_recover_field(tc_decoder *d, const tc_model_field *field, PyObject *label,
                                    int depth);
TC_COLD bool tc_typed_conceal(tc_decoder *d, const tc_model_field *field, int depth);

/* If a list or a tuple has `count` items so far, which is too many, and errors in them have been
 * set aside: raises the error for its length in place of those, and returns true. A format that
 * counts items ahead gives the same. */
bool tc_typed_refuse_surplus(tc_decoder *d, const tc_node *node, size_t count, int depth);

/* Whether the container whose values are at `depth` has had an error set aside. */
TC_INLINE bool tc_typed_spoiled(const tc_decoder *d, int depth) {
    return tc_unlikely(d->typed.errors) &&
           d->typed.errors[d->typed.error_count - 1].depth >= depth - 1;
}

/* Whether a message that has given NULL was read to its end. */
TC_INLINE bool tc_typed_read_through(const tc_decoder *d) {
    return !PyErr_Occurred() && d->typed.error_count < TC_MOST_ERRORS;
}

/* What this call has noted about a node or a detour and a place, borrowed. NULL if there is
 * nothing, or with an error. */
PyObject *tc_typed_recall(tc_decoder *d, const void *subject, const void *place);

/* Steals the note. */
bool tc_typed_remember(tc_decoder *d, const void *subject, const void *place, PyObject *note);

/* For a custom type: asks dec_hook, if there is one, and checks the class. Steals the value. Sets
 * *declined, and raises nothing, if tercel's own handling is to apply. */
PyObject *tc_typed_custom(tc_decoder *d, const tc_detour *custom, PyObject *value, bool *declined);

/* Calls a detour's function on a value, which it steals and which may be NULL. */
PyObject *tc_typed_apply(tc_decoder *d, const tc_detour *detour, PyObject *value);

/* The same for a validator or a codec. Unlike a hook's, a DecodeError from one gets a path too. */
PyObject *tc_typed_run_validator(tc_decoder *d, const tc_detour *detour, PyObject *value,
                                 int depth);

/* Decodes what a Before has returned, which it steals and which may be NULL. */
PyObject *tc_typed_convert_result(tc_decoder *d, const tc_node *node, PyObject *object, int depth);

#endif
