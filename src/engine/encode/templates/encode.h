/* The walk over Python objects, as a template: include a format's writer.h first.
 *
 * Scalars are written from borrowed references. Anything else may run Python code, so it is held
 * while it is written, and its container is looked at afresh afterwards. The same rule makes it
 * safe without the GIL, given that a container's items are only ever read under its own TC_LOCK. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_ENCODE_H
#define TC_ENGINE_ENCODE_TEMPLATES_ENCODE_H

#include "cpy/containers.h"
#include "engine/contracts/format.h"
#include "engine/contracts/writer.h"
#include "engine/encode/templates/array.h"
#include "engine/encode/templates/floats.h"
#include "engine/rules.h"
#include "io/input.h"
#include "values/raw.h"

TC_INLINE uint8_t *encode_container(tc_writer *w, uint8_t *p, PyObject *container, int depth);
static uint8_t *encode_struct(tc_writer *w, uint8_t *p, PyObject *object, int depth);
static uint8_t *encode_other(tc_writer *w, uint8_t *p, PyObject *object, int depth);

TC_INLINE uint8_t *make_room(tc_writer *w, uint8_t *p) { return tc_out_reserve(&w->e.out, p, 0); }

/* Writes a scalar, or returns false. */
TC_INLINE bool encode_scalar(tc_writer *w, uint8_t **p, PyObject *object) {
    const tc_inline_types *types = &w->e.inline_types;
    PyTypeObject *type = Py_TYPE(object);
    int64_t integer;
    if (tc_often(type == types->str))
        *p = tc_write_str(w, *p, object);
    else if (tc_often(type == types->integer) && tc_likely(tc_int_get(object, &integer)))
        *p = tc_write_int(w, *p, integer);
    else if (tc_often(type == types->real))
        *p = tc_write_float(w, *p, PyFloat_AS_DOUBLE(object));
    else if (tc_often(type == types->none))
        *p = tc_write_null(w, *p);
    else if (tc_often(type == types->boolean))
        *p = tc_write_bool(w, *p, object == Py_True);
    else
        return false;
    return true;
}

/* An exact dict. */
TC_INLINE uint8_t *encode_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth);

TC_INLINE uint8_t *encode_bytes(tc_writer *w, uint8_t *p, PyObject *bytes) {
    return tc_write_bytes(w, p, (const uint8_t *)PyBytes_AS_STRING(bytes),
                          (size_t)PyBytes_GET_SIZE(bytes));
}

/* What is neither a scalar nor bytes. Python code may run. */
TC_INLINE uint8_t *encode_held(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    const tc_inline_types *types = &w->e.inline_types;
    PyTypeObject *type = Py_TYPE(object);
    Py_INCREF(object);
    if (Py_TYPE(type) == types->struct_meta)
        p = encode_struct(w, p, object, depth);
    else if (type == types->dict)
        p = encode_dict(w, p, object, depth);
    else if (type == types->list)
        p = encode_container(w, p, object, depth);
    else
        p = encode_other(w, p, object, depth);
    Py_DECREF(object);
    return p;
}

TC_INLINE uint8_t *encode_inline(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    if (encode_scalar(w, &p, object)) return p;
    return Py_TYPE(object) == w->e.inline_types.bytes ? encode_bytes(w, p, object)
                                                      : encode_held(w, p, object, depth);
}

TC_OUTLINE uint8_t *tc_encode_value(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    p = make_room(w, p);
    return tc_likely(p) ? encode_inline(w, p, object, depth) : NULL;
}

TC_OUTLINE uint8_t *write_key(tc_writer *w, uint8_t *p, PyObject *str) {
    return tc_write_key_str(w, p, str);
}

/* A key that is an exact str is a name, which type_hooks do not see. */
static uint8_t *encode_key(tc_writer *w, uint8_t *p, PyObject *key, int depth) {
    if (PyUnicode_CheckExact(key)) return tc_write_key_str(w, p, key);
    if (!TC_KEYS_ARE_TEXT && Py_IS_TYPE(key, &tc_raw_type) && w->e.options->canonical)
        return tc_encode_kind(w, p, key, TC_KIND_RAW, depth);
    /* As a key, a subclass of str is text without asking enc_hook. */
    if (!TC_KEYS_ARE_TEXT &&
        (!PyUnicode_Check(key) || w->e.type_hooks || tc_kind_of(key) != TC_KIND_OTHER))
        return tc_encode_value(w, p, key, depth);
    PyObject *text = tc_encoder_key_text(&w->e, key, depth);
    if (!text) return NULL;
    p = tc_write_key_str(w, p, text);
    Py_DECREF(text);
    return p;
}

/* One entry of a map, with any key. */
static uint8_t *encode_entry(tc_writer *w, uint8_t *p, size_t index, PyObject *key, PyObject *value,
                             int depth) {
    Py_INCREF(key);
    Py_INCREF(value);
    if (!(p = make_room(w, p)) || !(p = tc_write_entry(w, p, index)) ||
        !(p = encode_key(w, p, key, depth)))
        tc_fault_step(&w->e.fault, TC_STEP_KEY, NULL);
    else if (!(p = tc_write_key_end(w, p)) || !(p = tc_encode_value(w, p, value, depth)))
        tc_fault_step(&w->e.fault, TC_STEP_VALUE, key);
    Py_DECREF(key);
    Py_DECREF(value);
    return p;
}

/* The encoding of a key or a value on its own. */
static PyObject *encode_apart(tc_writer *w, PyObject *object, bool is_key, int depth) {
    tc_writer apart = *w;
    apart.e.streams = false;
    uint8_t *p = tc_out_open(&apart.e.out, NULL);
    if (!p) return NULL;
    p = is_key ? encode_key(&apart, p, object, depth) : tc_encode_value(&apart, p, object, depth);
    PyObject *bytes = tc_out_close(&apart.e.out, p);
    w->e.fault = apart.e.fault;
    return bytes;
}

/* Puts every `stride`th item of a private list, with those after it, in canonical order. Each is
 * replaced with its text or its encoding, so that no hook sees it twice. */
static int sort_canonically(tc_writer *w, PyObject *list, Py_ssize_t stride, int depth) {
    PyObject *ranks = PyList_New(0);
    int status = ranks ? 0 : -1;
    for (Py_ssize_t i = 0; status == 0 && i < PyList_GET_SIZE(list); i += stride) {
        PyObject *key = PyList_GET_ITEM(list, i);
        key = TC_KEYS_ARE_TEXT ? tc_encoder_key_text(&w->e, key, depth)
                               : encode_apart(w, key, stride > 1, depth);
        if (TC_KEYS_ARE_TEXT && key && !PyUnicode_IS_ASCII(key))
            Py_SETREF(key, tc_encoder_mend_str(&w->e, key));
        PyObject *rank = key ? tc_write_rank(key) : NULL;
        if (!TC_KEYS_ARE_TEXT && key)
            Py_SETREF(key, tc_raw_new(key, (const uint8_t *)PyBytes_AS_STRING(key),
                                      (size_t)PyBytes_GET_SIZE(key)));
        status = key && rank && PyList_Append(ranks, rank) == 0
                     ? PyList_SetItem(list, i, Py_NewRef(key))
                     : -1;
        Py_XDECREF(rank);
        Py_XDECREF(key);
        if (status < 0) tc_fault_step(&w->e.fault, TC_STEP_KEY, NULL);
    }
    if (status == 0) status = tc_encoder_sort_by_rank(&w->e, list, stride, ranks);
    Py_XDECREF(ranks);
    return status;
}

/* A private list of keys and values in turn, which it steals. */
static uint8_t *encode_pairs(tc_writer *w, uint8_t *p, PyObject *pairs, int depth) {
    if (!pairs) return NULL;
    size_t count = (size_t)PyList_GET_SIZE(pairs) / 2;
    tc_write_frame frame;
    bool ready = !w->e.options->canonical || sort_canonically(w, pairs, 2, depth + 1) == 0;
    p = ready ? tc_write_map_begin(w, p, &frame, count) : NULL;
    for (size_t i = 0; p && i < count; i++) {
        PyObject **pair = PySequence_Fast_ITEMS(pairs) + 2 * i;
        p = encode_entry(w, p, i, pair[0], pair[1], depth + 1);
    }
    Py_DECREF(pairs);
    return p && (p = make_room(w, p)) ? tc_write_map_end(w, p, frame, count) : NULL;
}

/* Any dict, through the public API. */
TC_OUTLINE uint8_t *encode_any_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth) {
    TC_LOCK(dict);
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
    if (w->e.sorts || !tc_dict_has_plain_order(dict))
        return encode_pairs(w, p, tc_encoder_pairs(&w->e, dict), depth);
    size_t count = (size_t)PyDict_GET_SIZE(dict);
    tc_write_frame frame;
    p = tc_write_map_begin(w, p, &frame, count);
    Py_ssize_t position = 0;
    for (size_t i = 0; p && i < count; i++) {
        PyObject *key, *value;
        if (!PyDict_Next(dict, &position, &key, &value)) return tc_encoder_changed(&w->e, dict);
        p = encode_entry(w, p, i, key, value, depth + 1);
        if (p && (size_t)PyDict_GET_SIZE(dict) != count) return tc_encoder_changed(&w->e, dict);
    }
    return p && (p = make_room(w, p)) ? tc_write_map_end(w, p, frame, count) : NULL;
}

#include "engine/encode/templates/walk.h"

TC_INLINE uint8_t *encode_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth) {
    return tc_unlikely(w->e.walks_plainly) ? encode_any_dict(w, p, dict, depth)
                                           : encode_container(w, p, dict, depth);
}

#include "engine/encode/templates/models.h"

static uint8_t *encode_set(tc_writer *w, uint8_t *p, PyObject *set, int depth) {
    PyObject *items = tc_encoder_may_nest(&w->e, depth) ? PySequence_List(set) : NULL;
    if (!items) return NULL;
    PyObject *type_hooks = w->e.type_hooks;
    int status = 0;
    if (w->e.options->canonical && !TC_KEYS_ARE_TEXT) {
        status = sort_canonically(w, items, 1, depth + 1);
        w->e.type_hooks = NULL; /* they have seen the items */
    } else if (w->e.sorts) {
        status = PyList_Sort(items);
    }
    p = status == 0 ? encode_container(w, p, items, depth) : NULL;
    w->e.type_hooks = type_hooks;
    Py_DECREF(items);
    return p;
}

static uint8_t *encode_buffer(tc_writer *w, uint8_t *p, PyObject *object) {
    tc_input blob;
    if (tc_input_open(&blob, object) < 0) return NULL;
    p = tc_write_bytes(w, p, blob.data, blob.size);
    tc_input_close(&blob);
    return p;
}

TC_OUTLINE uint8_t *encode_as_text(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind) {
    uint8_t text[TC_TIME_ROOM] = {0};
    if (kind == TC_KIND_UUID && w->e.options->uuid_format == TC_UUID_BYTES)
        return tc_uuid_get(object, text) < 0 ? NULL : tc_write_bytes(w, p, text, 16);
    const uint8_t *end = tc_encoder_format(&w->e, text, object, kind);
    return end ? tc_write_ascii(w, p, text, (size_t)(end - text)) : NULL;
}

static uint8_t *encode_replacement(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                   int depth) {
    PyObject *replacement = tc_encoder_replace(&w->e, object, kind, depth);
    if (!replacement) return NULL;
    bool was_in_hook = w->e.in_decimal_hook;
    w->e.in_decimal_hook |= kind == TC_KIND_DECIMAL;
    p = tc_encode_value(w, p, replacement, depth + 1);
    w->e.in_decimal_hook = was_in_hook;
    Py_DECREF(replacement);
    return p;
}

static uint8_t *tc_encode_kind(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                               int depth) {
    int64_t integer = 0;
    switch (kind) {
    case TC_KIND_NONE: return tc_write_null(w, p);
    case TC_KIND_BOOL: return tc_write_bool(w, p, object == Py_True);
    case TC_KIND_INT: tc_int_get(object, &integer); return tc_write_int(w, p, integer);
    case TC_KIND_FLOAT: return tc_write_float(w, p, PyFloat_AS_DOUBLE(object));
    case TC_KIND_STR: return tc_write_str(w, p, object);
    case TC_KIND_BYTES: return encode_buffer(w, p, object);
    case TC_KIND_SEQUENCE: return encode_container(w, p, object, depth);
    case TC_KIND_SET: return encode_set(w, p, object, depth);
    case TC_KIND_DICT: return encode_any_dict(w, p, object, depth);
    case TC_KIND_STRUCT: return encode_struct(w, p, object, depth);
    case TC_KIND_DATACLASS:
    case TC_KIND_ATTRS: return encode_model(w, p, object, kind, depth);
    case TC_KIND_RAW: return tc_write_raw(w, p, ((tc_raw *)object)->data, ((tc_raw *)object)->size);
    case TC_KIND_DATETIME:
    case TC_KIND_DATE:
    case TC_KIND_TIME:
    case TC_KIND_TIMEDELTA:
    case TC_KIND_UUID: return encode_as_text(w, p, object, kind);
    case TC_KIND_NUMPY: return encode_numpy(w, p, object, depth);
    default: return encode_replacement(w, p, object, kind, depth);
    }
}

TC_INLINE uint8_t *encode_by_kind(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                  int depth) {
    bool hook_decides = kind == TC_KIND_DECIMAL && w->e.options->decimal_hook;
    uint8_t *end = hook_decides ? tc_declined : tc_write_special(w, p, object, kind, depth);
    return end != tc_declined ? end : tc_encode_kind(w, p, object, kind, depth);
}

TC_OUTLINE uint8_t *encode_with_type_hooks(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_hook_call call;
    int taken = tc_encoder_enter_hook(&w->e, &call, object, depth);
    if (taken < 0) return NULL;
    if (taken) {
        p = tc_encode_value(w, p, call.result, depth + 1);
        tc_encoder_leave_hook(&w->e, &call);
        return p;
    }
    /* The parts in which a format writes a number are not the caller's data. */
    tc_kind kind = tc_kind_of(object);
    PyObject *type_hooks = w->e.type_hooks;
    if (kind == TC_KIND_INT || (kind == TC_KIND_DECIMAL && !w->e.options->decimal_hook))
        w->e.type_hooks = NULL;
    p = encode_by_kind(w, p, object, kind, depth);
    w->e.type_hooks = type_hooks;
    return p;
}

/* The object is held, and whoever holds it expects Python code to run, so a stream may be drained.
 */
TC_OUTLINE uint8_t *encode_streaming(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_out *out = &w->e.out;
    if (p - out->base >= TC_STAGING_SIZE / 2 && !(p = tc_out_drain(out, p))) return NULL;
    tc_kind kind = PyDict_CheckExact(object) ? TC_KIND_DICT : tc_kind_of(object);
    PyObject *outer = out->target->leaf;
    out->target->leaf = tc_kind_is_walked(kind) ? NULL : object;
    if (w->e.type_hooks)
        p = encode_with_type_hooks(w, p, object, depth);
    else
        p = PyDict_CheckExact(object) ? encode_dict(w, p, object, depth)
                                      : encode_by_kind(w, p, object, kind, depth);
    out->target->leaf = outer;
    return p;
}

TC_OUTLINE uint8_t *encode_other(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    if (TC_KEYS_ARE_TEXT && w->e.options->compat)
        return w->e.options->compat->write(&w->e, p, object, depth);
    if (tc_unlikely(w->e.streams)) return encode_streaming(w, p, object, depth);
    if (tc_unlikely(w->e.type_hooks)) return encode_with_type_hooks(w, p, object, depth);
    return encode_by_kind(w, p, object, tc_kind_of(object), depth);
}

/* What an iterable gives, as messages or as the items of an open array. */
static uint8_t *encode_each(tc_writer *w, uint8_t *p, PyObject *items, bool as_messages) {
    PyObject *iterator = PyObject_GetIter(items), *item;
    if (!iterator) return NULL;
    for (size_t i = 0; p && (item = PyIter_Next(iterator)); i++) {
        if (!as_messages && (p = make_room(w, p))) p = tc_write_item(w, p, i);
        if (p) p = tc_encode_value(w, p, item, !as_messages);
        if (p && as_messages) p = tc_write_finish(w, p, true);
        if (!p) tc_fault_index(&w->e.fault, i);
        Py_DECREF(item);
    }
    Py_DECREF(iterator);
    return PyErr_Occurred() ? NULL : p;
}

TC_OUTLINE uint8_t *encode_many(tc_writer *w, uint8_t *p, PyObject *items, Py_ssize_t many) {
    if (many == TC_MANY_MESSAGES) return encode_each(w, p, items, true);
    tc_write_frame frame;
    if (!(p = tc_write_seq_begin(w, p, &frame, (size_t)many)) ||
        !(p = encode_each(w, p, items, false)) || !(p = make_room(w, p)) ||
        !(p = tc_write_seq_end(w, p, frame, (size_t)many)))
        return NULL;
    return tc_write_finish(w, p, false);
}

/* The caller holds the object, and the buffer is empty. */
TC_INLINE uint8_t *encode_message(tc_writer *w, uint8_t *p, PyObject *object) {
    const tc_inline_types *types = &w->e.inline_types;
    if (Py_TYPE(object) == types->dict) return encode_dict(w, p, object, 0);
    if (Py_TYPE(object) == types->list) return encode_container(w, p, object, 0);
    return tc_encode_value(w, p, object, 0);
}

/* A tc_encode_function. */
TC_INLINE PyObject *tc_encode(const tc_options *options, PyObject *object, tc_target *target,
                              Py_ssize_t many) {
    tc_writer w;
    uint8_t *p = tc_encoder_open(&w.e, options, target);
    if (tc_unlikely(!p)) return NULL;
    tc_write_start(&w, many == TC_MANY_MESSAGES);
    if (many != TC_ONE_MESSAGE)
        p = encode_many(&w, p, object, many);
    else if (tc_likely(p = encode_message(&w, p, object)))
        p = tc_write_finish(&w, p, false);
    PyObject *result = tc_out_close(&w.e.out, p);
    if (tc_unlikely(!result)) tc_fault_finish_encode(&w.e.fault);
    return result;
}

#define TC_DEFINE_ENCODER(format)                                                              \
    PyObject *TC_ISA_SYMBOL(tc_##format##_encode)(const tc_options *options, PyObject *object, \
                                                  tc_target *target, Py_ssize_t many) {        \
        return tc_encode(options, object, target, many);                                       \
    }

#endif
