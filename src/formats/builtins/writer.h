/* Writes plain Python objects, for to_builtins. The cursor never moves: values are pushed on a
 * stack, from which each container takes its own when it ends. */
#ifndef TC_FORMATS_BUILTINS_WRITER_H
#define TC_FORMATS_BUILTINS_WRITER_H

#include "cpy/containers.h"
#include "cpy/signals.h"
#include "engine/encode/encoder.h"
#include "formats/builtins/dicts.h"
#include "text/base64.h"

/* No bytes are written, so a milestone is counted in values, each taken for eight bytes. */
enum { SMALL_STACK = 64, VALUES_PER_MILESTONE = TC_MILESTONE / 8 };

typedef struct {
    tc_encoder e;
    PyObject **values; /* owned */
    size_t count, capacity;
    size_t limit;            /* the count at which to grow the stack, or pass a milestone */
    size_t taken;            /* by containers, since the last milestone */
    PyObject *builtin_types; /* a tuple of classes that are left as they are, or NULL */
    int order;               /* applied here, since it is the converted keys that are sorted */
    bool str_keys;
    bool tuple_is_next;
    size_t keys_open; /* within a key, every sequence is a tuple */
    PyObject *small[SMALL_STACK];
    known_keys known;
} tc_writer;

typedef bool tc_write_frame; /* whether a sequence is a tuple, or a map is sorted */

enum { TC_KEYS_ARE_TEXT = false, TC_COUNTS_COME_FIRST = false };
#define TC_PRINTS_FLOATS true

#define TC_WRITES_OBJECTS

#include "engine/contracts/writer.h"

TC_COLD static bool grow_stack(tc_writer *w) {
    if (w->count >= VALUES_PER_MILESTONE) tc_encoder_pause(&w->e.out);
    w->limit = tc_min(w->capacity, w->count + VALUES_PER_MILESTONE);
    if (w->count < w->capacity) return true;
    bool small = w->values == w->small;
    PyObject **values = PyMem_Realloc(small ? NULL : w->values, 2 * w->capacity * sizeof *values);
    if (!values) return PyErr_NoMemory();
    if (small) memcpy(values, w->small, sizeof w->small);
    w->values = values;
    w->capacity *= 2;
    w->limit = tc_min(w->capacity, w->count + VALUES_PER_MILESTONE);
    return true;
}

/* Steals `value`, which may be NULL. */
TC_INLINE uint8_t *push(tc_writer *w, uint8_t *p, PyObject *value) {
    if (tc_unlikely(!value || (w->count == w->limit && !grow_stack(w)))) {
        Py_XDECREF(value);
        return NULL;
    }
    w->values[w->count++] = value;
    return p;
}

TC_INLINE void drop(tc_writer *w, size_t count) {
    for (; count > 0; count--) {
        PyObject *value = w->values[--w->count];
        Py_DECREF(value);
    }
}

/* A container has taken its values off the stack. */
TC_INLINE void count_taken(tc_writer *w, size_t count) {
    if (tc_likely((w->taken += count + 1) < VALUES_PER_MILESTONE)) return;
    w->taken = 0;
    tc_encoder_pause(&w->e.out);
}

TC_INLINE void tc_write_start(tc_writer *w, TC_UNUSED bool lines) {
    w->values = w->small;
    w->limit = w->capacity = SMALL_STACK;
    w->count = w->taken = w->keys_open = 0;
    w->tuple_is_next = false;
    w->known.in_use = 0;
    /* tc_write_special must see whatever could be among `builtin_types`. */
    tc_inline_types *types = &w->e.inline_types;
    types->bytes = NULL;
    if (w->builtin_types)
        types->ways &= TC_CONTAINER_WAYS | TC_FIELD_WAYS | TC_WAY(STRUCT) | TC_WAY(UNKNOWN);
}

TC_INLINE uint8_t *tc_write_finish(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED bool lines) {
    return p;
}

TC_INLINE uint8_t *tc_write_null(tc_writer *w, uint8_t *p) {
    return push(w, p, Py_NewRef(Py_None));
}
TC_INLINE uint8_t *tc_write_bool(tc_writer *w, uint8_t *p, bool value) {
    return push(w, p, Py_NewRef(value ? Py_True : Py_False));
}
TC_INLINE uint8_t *tc_write_int(tc_writer *w, uint8_t *p, int64_t value) {
    return push(w, p, tc_int_new(value));
}
TC_INLINE uint8_t *tc_write_float(tc_writer *w, uint8_t *p, double value) {
    return push(w, p, tc_float_new(value));
}
TC_INLINE uint8_t *tc_write_str(tc_writer *w, uint8_t *p, PyObject *str) {
    return push(w, p, Py_NewRef(str));
}
TC_INLINE uint8_t *tc_write_object(tc_writer *w, uint8_t *p, PyObject *object) {
    return push(w, p, Py_NewRef(object));
}

TC_INLINE void tc_write_expect(tc_writer *w, PyObject *container) {
    w->tuple_is_next = PyTuple_Check(container);
}

/* The text is put together at the cursor, which then goes back. */
TC_INLINE uint8_t *tc_write_ascii_begin(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t size) {
    return p;
}

TC_INLINE uint8_t *tc_write_ascii_end(tc_writer *w, uint8_t *p, size_t size) {
    return push(w, p - size, tc_str_from_ascii(p - size, size));
}

/* Straight into the str: copying the text would stall on its many small stores. */
TC_INLINE uint8_t *tc_write_moment(tc_writer *w, uint8_t *p, const tc_moment *moment,
                                   tc_kind kind) {
    PyObject *text = tc_str_new_ascii(tc_moment_size(moment, kind));
    if (tc_likely(text)) *tc_put_moment(tc_str_ascii(text), moment, kind) = 0;
    return push(w, p, text);
}

TC_INLINE uint8_t *tc_write_bytes(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    PyObject *text = PyUnicode_New((Py_ssize_t)tc_base64_size(size), 0x7f);
    if (text) tc_base64_encode(tc_str_ascii(text), data, size);
    return push(w, p, text);
}

/* tc_write_special takes every Raw first, since it has no plain form. */
TC_INLINE uint8_t *tc_write_raw(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    return tc_write_bytes(w, p, data, size);
}

TC_INLINE bool is_builtin_type(const tc_writer *w, const void *type) {
    for (Py_ssize_t i = 0; w->builtin_types && i < PyTuple_GET_SIZE(w->builtin_types); i++)
        if (PyTuple_GET_ITEM(w->builtin_types, i) == type) return true;
    return false;
}

TC_INLINE bool is_left_alone(const tc_writer *w, PyObject *object, tc_kind kind) {
    return is_builtin_type(w, kind == TC_KIND_UUID ? TC_CALLBACK(uuid_class)->object
                                                   : (PyObject *)Py_TYPE(object));
}

TC_INLINE PyTypeObject *time_type_of(tc_kind kind) {
    return kind == TC_KIND_DATETIME    ? tc_time_types.datetime
           : kind == TC_KIND_DATE      ? tc_time_types.date
           : kind == TC_KIND_TIME      ? tc_time_types.time
           : kind == TC_KIND_TIMEDELTA ? tc_time_types.timedelta
                                       : NULL;
}

TC_INLINE uint8_t *tc_write_special(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    int depth) {
    switch (kind) {
    case TC_KIND_INT:
    case TC_KIND_FLOAT: return push(w, p, Py_NewRef(object));
    case TC_KIND_ENUM: return push(w, p, tc_encoder_replace(&w->e, object, kind, depth));
    case TC_KIND_FORMED:
    case TC_KIND_SEQUENCE:
    case TC_KIND_SET:
    case TC_KIND_DICT:
    case TC_KIND_STRUCT:
    case TC_KIND_DATACLASS:
    case TC_KIND_ATTRS: return tc_declined;
    default: break;
    }
    bool must_be_str = w->str_keys && w->keys_open && kind != TC_KIND_OTHER;
    if (!must_be_str && is_left_alone(w, object, kind)) return push(w, p, Py_NewRef(object));
    if (!must_be_str && is_builtin_type(w, time_type_of(kind)))
        return push(w, p, tc_time_value_as_base(object));
    if (kind == TC_KIND_OTHER && w->keys_open && PyUnicode_Check(object))
        return push(w, p, tc_str_compact(object));
    return kind == TC_KIND_RAW ? tc_encode_kind(w, p, object, TC_KIND_OTHER, depth) : tc_declined;
}

TC_INLINE uint8_t *tc_write_seq_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      TC_UNUSED size_t count) {
    *frame = w->tuple_is_next || w->keys_open;
    w->tuple_is_next = false;
    return p;
}

TC_INLINE uint8_t *tc_write_item(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t index) {
    return p;
}

TC_INLINE uint8_t *tc_write_seq_end(tc_writer *w, uint8_t *p, tc_write_frame frame, size_t count) {
    PyObject **items = w->values + w->count - count;
    PyObject *sequence =
        frame ? tc_tuple_from_items(items, count) : tc_list_from_items(items, count);
    if (sequence) w->count -= count;
    count_taken(w, count);
    return push(w, p, sequence);
}

TC_INLINE uint8_t *tc_write_map_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      TC_UNUSED size_t count) {
    *frame = w->order != TC_ORDER_NONE;
    return p;
}

TC_INLINE uint8_t *tc_write_model_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                        TC_UNUSED size_t count, TC_UNUSED size_t declared) {
    *frame = w->order == TC_ORDER_SORTED;
    return p;
}

TC_INLINE uint8_t *tc_write_entry(tc_writer *w, uint8_t *p, TC_UNUSED size_t index) {
    w->keys_open++;
    return p;
}

TC_INLINE uint8_t *tc_write_key_str(tc_writer *w, uint8_t *p, PyObject *key) {
    return tc_write_str(w, p, key);
}
TC_INLINE uint8_t *tc_write_key_field(tc_writer *w, uint8_t *p, const tc_key *key) {
    return tc_write_str(w, p, key->str);
}

TC_OUTLINE uint8_t *turn_key_into_str(tc_writer *w, uint8_t *p) {
    PyObject *key = w->values[w->count - 1];
    if (!PyLong_CheckExact(key) && !PyFloat_CheckExact(key) && !PyBool_Check(key))
        return tc_encoder_fail(&w->e, PyExc_TypeError,
                               "Only dicts with str-like or number-like keys are supported");
    PyObject *text = PyBool_Check(key) ? PyUnicode_FromString(key == Py_True ? "true" : "false")
                                       : PyObject_Str(key);
    drop(w, 1);
    return push(w, p, text);
}

TC_INLINE uint8_t *tc_write_key_end(tc_writer *w, uint8_t *p) {
    w->keys_open--;
    return w->str_keys && !PyUnicode_CheckExact(w->values[w->count - 1]) ? turn_key_into_str(w, p)
                                                                         : p;
}

/* Steals the dict. */
TC_OUTLINE PyObject *sort_by_key(PyObject *dict) {
    PyObject *keys = PyDict_Keys(dict);
    PyObject *sorted = keys && PyList_Sort(keys) == 0 ? PyDict_New() : NULL;
    for (Py_ssize_t i = 0; sorted && i < PyList_GET_SIZE(keys); i++) {
        PyObject *key = PyList_GET_ITEM(keys, i), *value = PyObject_GetItem(dict, key);
        if (!value || PyDict_SetItem(sorted, key, value) < 0) Py_CLEAR(sorted);
        Py_XDECREF(value);
    }
    Py_XDECREF(keys);
    Py_DECREF(dict);
    return sorted;
}

TC_OUTLINE PyObject *pop_dict(tc_writer *w, size_t count) {
    PyObject *dict, **first = w->values + w->count - 2 * count;
    count_taken(w, 2 * count);
    key_set *known = find_key_set(&w->known, first, count);
    if (known && known->template.table) {
        if (tc_likely(dict = dict_like(known, first))) w->count -= 2 * count;
        return dict;
    }
    dict = count && !PyUnicode_CheckExact(first[0]) ? tc_dict_with_room(count) : PyDict_New();
    for (size_t i = 0; dict && i < count; i++) {
        PyObject *key = first[2 * i];
        /* Filling a large dict takes longer than walking it. All is owned here. */
        bool is_milestone = (i + 1) % VALUES_PER_MILESTONE == 0;
        if ((is_milestone && tc_signals_due(&w->e.signal_deadline) && PyErr_CheckSignals() < 0) ||
            PyDict_SetItem(dict, key, first[2 * i + 1]) < 0) {
            Py_CLEAR(dict);
        } else if (tc_unlikely((size_t)PyDict_GET_SIZE(dict) <= i)) {
            Py_CLEAR(dict);
            tc_encoder_fail(&w->e, tc_errors.EncodeValueError,
                            "Two keys both become %R, so one entry would be lost", key);
        }
    }
    if (known && dict) tc_dict_template_init(&known->template, dict);
    drop(w, 2 * count);
    return dict;
}

/* Sorts the pairs on the stack if their keys are a few exact strs. */
TC_OUTLINE bool sort_pairs(tc_writer *w, size_t count) {
    tc_dict_entry unsorted[TC_FEW_KEYS], *pairs = (tc_dict_entry *)(w->values + w->count) - count;
    uint8_t order[TC_FEW_KEYS];
    if (count > TC_FEW_KEYS) return false;
    for (size_t i = 0; i < count; i++)
        if (!PyUnicode_CheckExact((unsorted[i] = pairs[i]).key)) return false;
    tc_encoder_sort_keys(&w->e, &pairs->key, 2, count, order);
    for (size_t i = 0; i < count; i++) pairs[i] = unsorted[order[i]];
    return true;
}

TC_INLINE uint8_t *tc_write_map_end(tc_writer *w, uint8_t *p, tc_write_frame frame, size_t count) {
    bool is_unsorted = frame && !sort_pairs(w, count);
    PyObject *dict = pop_dict(w, count);
    return push(w, p, dict && is_unsorted ? sort_by_key(dict) : dict);
}

TC_INLINE PyObject *tc_write_rank(PyObject *key) { return Py_NewRef(key); }

#endif
