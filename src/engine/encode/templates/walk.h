/* The walk: one loop that writes several levels of dicts, lists and tuples, with no call and no
 * reference counted. Part of engine/encode/templates/encode.h.
 *
 * Terms
 *   level     an open container, with its current value. `root` is the outermost of this call to
 *             walk(), and `top` the innermost.
 *   borrowed  read from its container with no reference taken.
 *   held      with a reference, and in the encoder's chain of tc_held. Levels up to `held` are.
 *   call out  to leave the loop for a value that may run Python code, or that lies too deep.
 *
 * Invariants
 *   1. Python code runs only while every open container and the current value are held. Without the
 *      GIL, a container is also read only under its own TC_LOCK, so each call has one level.
 *   2. Python code may change any container. So once it has run, a level's pointers are stale until
 *      find_again has renewed them, which fails if the size has changed. A level that is not held
 *      was opened after Python code last ran, and is therefore fresh.
 *   3. make_room comes before each item, so TC_OUT_SLACK bytes are free at the cursor.
 *   4. A type is recognised only through the encoder's inline types and ways. Clearing one sends
 * its values to the plain path: that is how type_hooks, streams, drop-ins and pauses take over.
 *   5. Raising may run Python code too, so an error's path is looked up again from what is held.
 *
 * States, which are labels. Sequences have `item` and `next_item` in the same way.
 *
 *   open_dict -> entry -- scalar --------------------------------> next_entry -> entry
 *       ^          |                                                 ^     |
 *       |          v                                                 |     v
 *       +------- nest -- empty, bytes, leaf -----------------> resume <-- closed -> return
 *                  |                                              ^        |  (at the root)
 *                  +---> call_out ----------------------> look_afresh <----+  (if it was held) */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_WALK_H
#define TC_ENGINE_ENCODE_TEMPLATES_WALK_H

#include "engine/encode/templates/floats.h"
#include "engine/encode/templates/leaves.h"

/* A container needs a call of its own for its lock, or if ending it may run Python code.
 * Otherwise this covers nearly all documents, and keeps a call's frame near half a kilobyte. */
#if TC_FREE_THREADED || defined(TC_WRITES_OBJECTS)
enum { MOST_LEVELS = 1 };
#else
enum { MOST_LEVELS = 8 };
#endif

/* The current value, if there still is one, and its key. Both are borrowed. */
static PyObject *current_in(const level *open, PyObject **key) {
    PyObject *container = open->link.object, *value = NULL;
    Py_ssize_t index = (Py_ssize_t)index_in(open, open->at, open->is_dict);
    if (open->is_dict)
        PyDict_Next(container, &index, key, &value);
    else if ((PyList_Check(container) || PyTuple_Check(container)) && index < Py_SIZE(container))
        value = PySequence_Fast_ITEMS(container)[index];
    return value;
}

/* Adds the levels from `failed` out to the error's path, and lets go of all but the root. */
TC_COLD static uint8_t *abandon_levels(tc_writer *w, const level *root, level *held, level *top,
                                       const level *failed) {
    PyObject *key;
    if (held > root) w->e.held = root[1].link.outer;
    /* Raising may have run Python code, so what is not held is looked up in what is. */
    for (; held < top; held++) {
        PyObject *inner = current_in(held, &key);
        held[1].link.object = Py_NewRef(inner ? inner : Py_None);
    }
    for (; top >= root; top--) {
        if (top <= failed && top->is_dict)
            tc_fault_step(&w->e.fault, TC_STEP_VALUE, current_in(top, &key) ? key : NULL);
        else if (top <= failed)
            tc_fault_index(&w->e.fault, index_in(top, top->at, false));
        if (top > root) Py_DECREF(top->link.object);
    }
    return NULL;
}

TC_INLINE level *hold_levels(tc_writer *w, level *held, const level *top) {
    for (; held < top; held++) {
        Py_INCREF(held[1].link.object);
        held[1].link.outer = w->e.held;
        w->e.held = &held[1].link;
    }
    return held;
}

/* A str's text runs into a second line. What was allocated after this container's items is likely
 * to be those of the containers that come next. */
TC_INLINE void load_first(PyObject *const *at, size_t count, size_t stride) {
    enum { NEXT_CONTAINERS = 512 }; /* the allocator's largest small block */
    tc_prefetch_two_lines(at, NEXT_CONTAINERS);
#pragma GCC unroll 1
    for (size_t i = 1; i < tc_min(count, OBJECTS_AHEAD); i++)
        tc_prefetch_two_lines(at[i * stride], 0);
}

TC_INLINE uint8_t *encode_empty(tc_writer *w, uint8_t *p, bool is_dict, bool terse) {
    tc_write_frame frame;
    p = is_dict ? tc_write_map_begin(as(w, terse), p, &frame, 0)
                : tc_write_seq_begin(as(w, terse), p, &frame, 0);
    if (tc_unlikely(!p)) return NULL;
    return is_dict ? tc_write_map_end(as(w, terse), p, frame, 0)
                   : tc_write_seq_end(as(w, terse), p, frame, 0);
}

/* Bytes are the last type that the walk asks for, so it leaves to this loop those that
 * follow the current item of a sequence. The last that it takes becomes the current one. */
TC_OUTLINE uint8_t *encode_more_bytes(tc_writer *w, uint8_t *p, level *open) {
    PyObject *const *at = open->at, *const *last = open->end - 1;
    while (tc_likely(p && at != last && PyBytes_CheckExact(at[1]) && p <= w->e.out.limit &&
                     !w->e.is_paused)) {
        PyObject *next = *++at;
        if (tc_unlikely(!(p = tc_write_item(w, p, later_index_in(open, at, false))))) break;
        const uint8_t *data = (const uint8_t *)PyBytes_AS_STRING(next);
        size_t size = (size_t)PyBytes_GET_SIZE(next);
        /* The copy for short ones is compiled without the tests for other sizes. */
        if (tc_likely(size - 1 < TC_VEC_SIZE))
            p = tc_write_bytes(w, p, data, size);
        else
            p = encode_bytes(w, p, next);
    }
    open->at = at;
    return p;
}

/* Each writes the current item of a held sequence, and the models of the same sort that follow it.
 * The last that it takes becomes the current one. The writer is terse, and sorts no fields. */
static uint8_t *encode_structs(tc_writer *w, uint8_t *p, level *open, int depth);
static uint8_t *encode_planned_models(tc_writer *w, uint8_t *p, level *open,
                                      const tc_class_slot *slot, int depth);

/* `value` is held and not empty, and `at` points at its first value. The labels are the states of
 * the walk: as branches of one loop they would be told apart at run time. */
TC_INLINE uint8_t *walk(tc_writer *w, uint8_t *p, PyObject *value, PyObject *const *at,
                        size_t count, bool is_dict, int depth, bool terse) {
    const tc_inline_types *types = &w->e.inline_types;
    level levels[1 + MOST_LEVELS], *top = levels, *const root = levels + 1, *held = root;
    const level *last = levels + tc_min(MOST_LEVELS, (size_t)(w->e.max_depth - depth));
    const tc_class_slot *slot;
    tc_way way;
    tc_write_frame frame;
    if (!is_dict) goto open_sequence;

open_dict:
    if (tc_unlikely(!(p = tc_write_map_begin(as(w, terse), p, &frame, count)))) goto failed_value;
    top++;
    top->link.object = value, top->end = at + 2 * count, top->count = count;
    top->frame = frame, top->is_dict = true;
    load_first(at, count, 2);
    if (tc_unlikely(!(p = make_room(w, p)))) goto failed_container;
    p = tc_write_entry(as(w, terse), p, 0);
entry:
    if (tc_unlikely(!p || !(p = encode_str_key(w, p, at[-1], terse)))) {
        tc_fault_step(&w->e.fault, TC_STEP_KEY, NULL);
        goto failed_container;
    }
    if (!encode_scalar(as(w, terse), &p, value = *at)) goto nest;
    if (tc_unlikely(!p)) goto failed_scalar;
next_entry:
    if (tc_unlikely(!(p = make_room(w, p)))) goto failed_container;
    if (tc_likely((at += 2) != top->end)) {
        size_t index = later_index_in(top, at, true);
        p = tc_write_entry(as(w, terse), p, index);
        goto entry;
    }
    p = tc_write_map_end(as(w, terse), p, top->frame, top->count);
    goto closed;

open_sequence:
    if (tc_unlikely(!(p = tc_write_seq_begin(as(w, terse), p, &frame, count)))) goto failed_value;
    top++;
    top->link.object = value, top->end = at + count, top->count = count;
    top->frame = frame, top->is_dict = false;
    if (count >= SHORTEST_FLOAT_RUN && starts_float_run(w, *at)) {
        int row_depth = depth + (int)(top - levels);
        if (row_depth < w->e.max_depth) {
            held = hold_levels(w, held, top);
            size_t done = 0;
            if (!(p = encode_float_runs(w, p, value, &done, row_depth))) goto failed_container;
            top->at = at + done - 1;
            goto look_afresh;
        }
    }
    load_first(at, count, 1);
    if (tc_unlikely(!(p = make_room(w, p)))) goto failed_container;
    p = tc_write_item(as(w, terse), p, 0);
item:
    if (tc_unlikely(!p)) goto failed_scalar;
    if (!encode_scalar(as(w, terse), &p, value = *at)) goto nest;
    if (tc_unlikely(!p)) goto failed_scalar;
next_item:
    if (tc_unlikely(!(p = make_room(w, p)))) goto failed_container;
    if (tc_likely(++at != top->end)) {
        size_t index = later_index_in(top, at, false);
        if (top->end - at > OBJECTS_AHEAD) __builtin_prefetch(at[OBJECTS_AHEAD]);
        p = tc_write_item(as(w, terse), p, index);
        goto item;
    }
    p = tc_write_seq_end(as(w, terse), p, top->frame, top->count);

closed:
    if (tc_unlikely(!p)) goto failed_container;
    if (tc_unlikely(top == held)) {
        if (top == root) return p;
        w->e.held = top->link.outer;
        Py_DECREF(top->link.object);
        held = --top;
        goto look_afresh;
    }
    at = (--top)->at;
resume:
    if (top->is_dict) goto next_entry;
    goto next_item;

nest:
    top->at = at;
    if (MOST_LEVELS > 1 && tc_likely(top < last)) {
        if (tc_often(Py_TYPE(value) == types->unsorted_dict)) {
        nest_dict:
            count = (size_t)PyDict_GET_SIZE(value);
            const tc_dict_entry *entries = tc_dict_entries(value, count);
            if (tc_unlikely(!entries)) {
                slot = NULL, way = TC_WAY_NONE;
                goto call_out;
            }
            if (tc_likely(count)) {
                at = &entries->value;
                goto open_dict;
            }
            if (tc_unlikely(!(p = encode_empty(w, p, true, terse)))) goto failed_value;
            goto resume;
        }
        bool is_list = Py_TYPE(value) == types->list;
        if (tc_likely(is_list || Py_TYPE(value) == types->tuple)) {
            at = is_list ? ((PyListObject *)value)->ob_item : ((PyTupleObject *)value)->ob_item;
        nest_sequence:
            if ((count = (size_t)Py_SIZE(value))) goto open_sequence;
            if (tc_unlikely(!(p = encode_empty(w, p, false, terse)))) goto failed_value;
            at = top->at;
            goto resume;
        }
    }
    if (Py_TYPE(value) == types->bytes) {
        p = encode_bytes(as(w, terse), p, value);
        if (p && !top->is_dict && at + 1 != top->end) p = encode_more_bytes(w, p, top);
        if (tc_unlikely(!p)) goto failed_value;
        at = top->at;
        goto resume;
    }
    way = tc_encoder_way(&w->e, slot = tc_encoder_slot(&w->e, Py_TYPE(value)));
    if (tc_way_is_leaf(way)) {
        uint8_t *end = encode_leaf(w, p, value, slot);
        if (tc_unlikely(end == tc_declined)) goto call_out;
        p = end;
        if (p && !top->is_dict && at + 1 != top->end && Py_TYPE(at[1]) == Py_TYPE(value))
            p = encode_more_leaves(w, p, top, slot);
        if (tc_unlikely(!p)) goto failed_value;
        at = top->at;
        goto resume;
    }
    if (MOST_LEVELS > 1 && TC_CONTAINER_WAYS >> way & 1 && top < last) {
        if (way == TC_WAY_SEQUENCE) {
            at = PySequence_Fast_ITEMS(value);
            goto nest_sequence;
        }
        if (!w->e.sorts && (way == TC_WAY_DICT || tc_ordered_dict_agrees(value))) goto nest_dict;
    }
call_out:
    held = hold_levels(w, held, top);
    int inner = depth + (int)(top - levels);
    bool may_run = terse && !top->is_dict && !w->e.sorts_fields;
    if (may_run && way == TC_WAY_STRUCT)
        p = encode_structs(w, p, top, inner);
    else if (may_run && TC_FIELD_WAYS >> way & 1)
        p = encode_planned_models(w, p, top, slot, inner);
    else
        p = encode_held(w, p, value, slot, way, inner);
    if (tc_unlikely(!p)) goto failed_value;
look_afresh:
    if (tc_likely(at = find_again(top))) goto resume;
    tc_encoder_changed(&w->e, top->link.object);
failed_container:
    return abandon_levels(w, root, held, top, top - 1);
failed_scalar:
    top->at = at;
failed_value:
    return abandon_levels(w, root, held, top, top);
}

TC_INLINE uint8_t *encode_container_as(tc_writer *w, uint8_t *p, PyObject *container, int depth,
                                       bool terse) {
    bool is_dict = PyDict_Check(container);
    TC_LOCK_SEQUENCE(container);
    size_t count = (size_t)(is_dict ? PyDict_GET_SIZE(container) : Py_SIZE(container));
    const tc_dict_entry *entries = is_dict ? tc_dict_entries(container, count) : NULL;
    if (tc_unlikely(is_dict && !entries)) return encode_any_dict(w, p, container, depth);
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
#ifdef TC_WRITES_OBJECTS
    tc_write_expect(w, container);
#endif
    if (tc_unlikely(count == 0)) return encode_empty(w, p, is_dict, terse);
    PyObject *const *first = is_dict ? &entries->value : PySequence_Fast_ITEMS(container);
    return walk(w, p, container, first, count, is_dict, depth, terse);
}

TC_OUTLINE uint8_t *encode_terse_container(tc_writer *w, uint8_t *p, PyObject *container,
                                           int depth) {
    return encode_container_as(w, p, container, depth, true);
}

TC_OUTLINE uint8_t *encode_styled_container(tc_writer *w, uint8_t *p, PyObject *container,
                                            int depth) {
    return encode_container_as(w, p, container, depth, false);
}

/* A held list or tuple, or a dict whose order is that of its storage. */
TC_INLINE uint8_t *encode_container(tc_writer *w, uint8_t *p, PyObject *container, int depth) {
    return tc_likely(tc_write_is_terse(w)) ? encode_terse_container(w, p, container, depth)
                                           : encode_styled_container(w, p, container, depth);
}

#endif
