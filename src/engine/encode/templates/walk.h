/* The part of engine/encode/templates/encode.h that writes dicts, lists and tuples.
 *
 * One loop writes several levels of them, with no call and no reference counted. Only before
 * anything that may run Python code are the open containers held, and each is then looked at afresh
 * when the walk returns to it. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_WALK_H
#define TC_ENGINE_ENCODE_TEMPLATES_WALK_H

#include "engine/encode/templates/floats.h"

/* A container needs a call of its own for its lock, or if ending it may run Python code. */
#if TC_FREE_THREADED || defined(TC_WRITES_OBJECTS)
enum { MOST_LEVELS = 1 };
#else
enum { MOST_LEVELS = 8 };
#endif

/* An open container. In a dict, each value has its key before it. */
typedef struct {
    PyObject *container;
    PyObject *const *at, *const *end; /* the value that is being written, and one past the last */
    size_t count;
    tc_write_frame frame;
    bool is_dict;
} level;

/* The pointers may be stale. */
TC_INLINE size_t index_in(const level *open, PyObject *const *at, bool is_dict) {
    return open->count - ((uintptr_t)open->end - (uintptr_t)at) / (sizeof *at << is_dict);
}

TC_INLINE size_t later_index_in(const level *open, PyObject *const *at, bool is_dict) {
    size_t index = index_in(open, at, is_dict);
    tc_assume(index > 0);
    return index;
}

/* Where the current value is now, or NULL if the container has another size. */
TC_INLINE PyObject *const *find_again(level *open) {
    uintptr_t left = (uintptr_t)open->end - (uintptr_t)open->at;
    if (open->is_dict) {
        const tc_dict_entry *entries = tc_dict_entries(open->container, open->count);
        if (tc_unlikely(!entries)) return NULL;
        open->end = &entries->value + 2 * open->count;
    } else {
        if (tc_unlikely((size_t)Py_SIZE(open->container) != open->count)) return NULL;
        open->end = PySequence_Fast_ITEMS(open->container) + open->count;
    }
    return (PyObject *const *)((const char *)open->end - left);
}

/* The current value, if there still is one, and its key. Both are borrowed. */
static PyObject *current_in(const level *open, PyObject **key) {
    PyObject *container = open->container, *value = NULL;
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
    /* Raising may have run Python code, so what is not held is looked up in what is. */
    for (; held < top; held++) {
        PyObject *inner = current_in(held, &key);
        held[1].container = Py_NewRef(inner ? inner : Py_None);
    }
    for (; top >= root; top--) {
        if (top <= failed && top->is_dict)
            tc_fault_step(&w->e.fault, TC_STEP_VALUE, current_in(top, &key) ? key : NULL);
        else if (top <= failed)
            tc_fault_index(&w->e.fault, index_in(top, top->at, false));
        if (top > root) Py_DECREF(top->container);
    }
    return NULL;
}

/* A writer that has styles gets one copy of the loop for the terse one, and one for the rest. */
#ifndef TC_WRITES_STYLES
TC_INLINE bool tc_write_is_terse(TC_UNUSED const tc_writer *w) { return true; }
TC_INLINE void tc_write_assume_terse(TC_UNUSED const tc_writer *w) {}
#endif

TC_INLINE tc_writer *as(tc_writer *w, bool terse) {
    if (terse) tc_write_assume_terse(w);
    return w;
}

/* An exact str as a key, with what ends it. */
TC_INLINE uint8_t *encode_str_key(tc_writer *w, uint8_t *p, PyObject *key, bool terse) {
    p = tc_write_key_str(as(w, terse), p, key);
    return tc_likely(p) ? tc_write_key_end(as(w, terse), p) : NULL;
}

/* The objects are often not in the cache, so their loads are started early. */
enum { OBJECTS_AHEAD = 16 };

/* A str's text runs into a second line. What was allocated after this container's items is likely
 * to be those of the containers that come next. */
TC_INLINE void load_first(PyObject *const *at, size_t count, size_t stride) {
    tc_prefetch_two_lines(at, 512);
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
    while (tc_likely(p && at != last && PyBytes_CheckExact(at[1]) && p <= w->e.out.limit)) {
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

/* `value` is held and not empty, and `at` points at its first value. The labels are the states of
 * the walk: as branches of one loop they would be told apart at run time. */
TC_INLINE uint8_t *walk(tc_writer *w, uint8_t *p, PyObject *value, PyObject *const *at,
                        size_t count, bool is_dict, int depth, bool terse) {
    const tc_inline_types *types = &w->e.inline_types;
    level levels[1 + MOST_LEVELS], *top = levels, *const root = levels + 1, *held = root;
    const level *last =
        levels + tc_min(w->e.walks_plainly ? 1 : MOST_LEVELS, (size_t)(w->e.max_depth - depth));
    tc_write_frame frame;
    if (!is_dict) goto open_sequence;

open_dict:
    if (tc_unlikely(!(p = tc_write_map_begin(as(w, terse), p, &frame, count)))) goto failed_value;
    top++;
    top->container = value, top->end = at + 2 * count, top->count = count;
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
    top->container = value, top->end = at + count, top->count = count;
    top->frame = frame, top->is_dict = false;
    if (count >= SHORTEST_FLOAT_RUN && starts_float_run(w, *at)) {
        int inner = depth + (int)(top - levels);
        if (inner < w->e.max_depth) {
            for (; held < top; held++) Py_INCREF(held[1].container);
            size_t done = 0;
            if (!(p = encode_float_runs(w, p, value, &done, inner))) goto failed_container;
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
        Py_DECREF(top->container);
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
        if (tc_often(Py_TYPE(value) == types->dict)) {
            count = (size_t)PyDict_GET_SIZE(value);
            const tc_dict_entry *entries = tc_dict_entries(value, count);
            if (tc_unlikely(!entries)) goto call_out;
            if (tc_likely(count)) {
                at = &entries->value;
                goto open_dict;
            }
            if (tc_unlikely(!(p = encode_empty(w, p, true, terse)))) goto failed_value;
            goto resume;
        }
        bool is_list = Py_TYPE(value) == types->list;
        if (tc_likely(is_list || Py_TYPE(value) == types->tuple)) {
            if ((count = (size_t)Py_SIZE(value))) {
                at = is_list ? ((PyListObject *)value)->ob_item : ((PyTupleObject *)value)->ob_item;
                goto open_sequence;
            }
            if (tc_unlikely(!(p = encode_empty(w, p, false, terse)))) goto failed_value;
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
call_out:
    for (; held < top; held++) Py_INCREF(held[1].container);
    if (tc_unlikely(!(p = encode_held(w, p, value, depth + (int)(top - levels)))))
        goto failed_value;
look_afresh:
    if (tc_likely(at = find_again(top))) goto resume;
    tc_encoder_changed(&w->e, top->container);
failed_container:
    return abandon_levels(w, root, held, top, top - 1);
failed_scalar:
    top->at = at;
failed_value:
    return abandon_levels(w, root, held, top, top);
}

TC_INLINE uint8_t *encode_container_as(tc_writer *w, uint8_t *p, PyObject *container, int depth,
                                       bool terse) {
    bool is_dict = PyDict_CheckExact(container);
    TC_LOCK_SEQUENCE(container);
    size_t count = (size_t)(is_dict ? PyDict_GET_SIZE(container) : Py_SIZE(container));
    const tc_dict_entry *entries = is_dict ? tc_dict_entries(container, count) : NULL;
    if (tc_unlikely(is_dict && !entries)) return encode_any_dict(w, p, container, depth);
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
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

/* A held list or tuple, or an exact dict whose entries keep their order. */
TC_INLINE uint8_t *encode_container(tc_writer *w, uint8_t *p, PyObject *container, int depth) {
    return tc_likely(tc_write_is_terse(w)) ? encode_terse_container(w, p, container, depth)
                                           : encode_styled_container(w, p, container, depth);
}

#endif
