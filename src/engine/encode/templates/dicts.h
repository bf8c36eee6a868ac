/* Keys, and the dicts that the walk does not take: those with gaps, with other keys than strs or
 * with an order to be put in. Part of engine/encode/templates/encode.h. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_DICTS_H
#define TC_ENGINE_ENCODE_TEMPLATES_DICTS_H

#include "engine/encode/templates/leaves.h"
#include "values/raw.h"

TC_OUTLINE uint8_t *write_key(tc_writer *w, uint8_t *p, PyObject *str) {
    return tc_write_key_str(w, p, str);
}

/* Whether a key other than an exact str can be written as the value that it is. Where keys are
 * text, that value must be text too. */
TC_INLINE bool key_is_leaf(tc_way way) {
    const tc_ways texts = TC_WAY(STR) | TC_WAY(DATETIME) | TC_WAY(DATE) | TC_WAY(TIME) |
                          TC_WAY(TIMEDELTA) | TC_WAY(UUID) | TC_WAY(DECIMAL);
    return TC_KEYS_ARE_TEXT ? texts >> way & 1 : tc_way_is_leaf(way);
}

TC_INLINE uint8_t *write_int_key(tc_writer *w, uint8_t *p, TC_UNUSED PyObject *key, int64_t value) {
#ifdef TC_WRITES_OBJECTS
    if (PyLong_CheckExact(key)) return tc_write_object(w, p, key);
#endif
    if (!TC_KEYS_ARE_TEXT) return tc_write_int(w, p, value);
    /* A writer whose keys are as its strs makes nothing of the size. */
    return tc_write_ascii_end(w, tc_format_signed(tc_write_ascii_begin(w, p, 0), value), 0);
}

/* Writes an int or a leaf as a key, or returns tc_declined. */
TC_INLINE uint8_t *encode_borrowed_key(tc_writer *w, uint8_t *p, PyObject *key) {
    if ((TC_KEYS_ARE_TEXT && !TC_KEYS_ARE_AS_STRS) || !(w->e.inline_types.ways & TC_WAY(KEYS)))
        return tc_declined;
    int64_t integer;
    if (PyLong_CheckExact(key))
        return tc_int_get(key, &integer) ? write_int_key(w, p, key, integer) : tc_declined;
    const tc_class_slot *slot = tc_encoder_slot(&w->e, Py_TYPE(key));
    tc_way way = tc_encoder_way(&w->e, slot);
    if (key_is_leaf(way)) return encode_leaf(w, p, key, slot);
    if ((way == TC_WAY_INT || way == TC_WAY_INT_ENUM) && tc_int_get(key, &integer))
        return write_int_key(w, p, key, integer);
    PyObject *value = way == TC_WAY_ENUM ? tc_early_attribute(key, TC_NAME(_value_)) : NULL;
    return value && PyUnicode_CheckExact(value) ? write_key(w, p, value) : tc_declined;
}

/* A held key. An exact str is a name, which type_hooks do not see. */
static uint8_t *encode_key(tc_writer *w, uint8_t *p, PyObject *key, int depth) {
    if (PyUnicode_CheckExact(key)) return write_key(w, p, key);
    uint8_t *end = encode_borrowed_key(w, p, key);
    if (end != tc_declined) return end;
    if (!TC_KEYS_ARE_TEXT && Py_IS_TYPE(key, &tc_raw_type) && w->e.options->canonical)
        return tc_encode_kind(w, p, key, TC_KIND_RAW, depth);
    const tc_class_plan *plan = tc_encoder_plan(&w->e, key);
    if (!plan) return NULL;
    /* As a key, a subclass of str is text without asking enc_hook. */
    bool is_text = plan->base_kind == TC_KIND_STR && !plan->has_codec && !w->e.type_hooks;
    if (!TC_KEYS_ARE_TEXT && !is_text) return tc_encode_value(w, p, key, depth);
    PyObject *text = tc_encoder_key_text(&w->e, key, depth);
    if (!text) return NULL;
    p = write_key(w, p, text);
    Py_DECREF(text);
    return p;
}

/* One entry of a map, with any key. Both may be borrowed. */
TC_INLINE uint8_t *encode_entry_as(tc_writer *w, uint8_t *p, size_t index, tc_dict_entry entry,
                                   int depth, bool terse) {
    int64_t integer = 0;
    bool is_str = PyUnicode_CheckExact(entry.key);
    bool is_int = !is_str && (!TC_KEYS_ARE_TEXT || TC_KEYS_ARE_AS_STRS) &&
                  w->e.inline_types.ways & TC_WAY(KEYS) && PyLong_CheckExact(entry.key) &&
                  tc_int_get(entry.key, &integer);
    /* An error's path needs the key, and any other key may run Python code before its value. */
    PyObject *held_value = is_str || is_int ? NULL : Py_NewRef(entry.value);
    Py_INCREF(entry.key);
    if (tc_likely((p = make_room(w, p)) && (p = tc_write_entry(as(w, terse), p, index))))
        p = is_str   ? tc_write_key_str(as(w, terse), p, entry.key)
            : is_int ? write_int_key(w, p, entry.key, integer)
                     : encode_key(w, p, entry.key, depth);
    if (tc_unlikely(!p))
        tc_fault_step(&w->e.fault, TC_STEP_KEY, NULL);
    else if (tc_unlikely(!(p = tc_write_key_end(as(w, terse), p)) ||
                         !(p = encode_value_as(w, p, entry.value, depth, terse))))
        tc_fault_step(&w->e.fault, TC_STEP_VALUE, entry.key);
    Py_DECREF(entry.key);
    Py_XDECREF(held_value);
    return p;
}

TC_OUTLINE uint8_t *encode_entry(tc_writer *w, uint8_t *p, size_t index, PyObject *key,
                                 PyObject *value, int depth) {
    return encode_entry_as(w, p, index, (tc_dict_entry){key, value}, depth, false);
}

/* The encoding of a key or a value on its own. */
static PyObject *encode_apart(tc_writer *w, PyObject *object, bool is_key, int depth) {
    /* The copy shares the cache, so it must not make one in its own staging block. */
    if (!tc_encoder_plan(&w->e, object)) return NULL;
    tc_writer apart = *w;
    apart.e.streams = false;
    uint8_t *p = tc_out_open(&apart.e.out, NULL);
    if (!p) return NULL;
    apart.e.out.on_milestone = tc_encoder_pause;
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

/* A dict that is written as its storage has it, whatever that is like. */
TC_INLINE uint8_t *encode_stored_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth,
                                      bool terse) {
    size_t count = (size_t)PyDict_GET_SIZE(dict);
    tc_write_frame frame;
    p = tc_write_map_begin(w, p, &frame, count);
    Py_ssize_t position = 0;
    for (size_t i = 0; p && i < count; i++) {
        tc_dict_entry entry;
        if (!tc_dict_next(dict, &position, &entry)) return tc_encoder_changed(&w->e, dict);
        p = terse ? encode_entry_as(w, p, i, entry, depth + 1, true)
                  : encode_entry(w, p, i, entry.key, entry.value, depth + 1);
        if (p && (size_t)PyDict_GET_SIZE(dict) != count) return tc_encoder_changed(&w->e, dict);
    }
    return p && (p = make_room(w, p)) ? tc_write_map_end(w, p, frame, count) : NULL;
}

/* Holds all from `first` on, before Python code first runs. */
TC_INLINE void hold_entries(const tc_dict_entry *entries, size_t first, size_t count) {
    for (size_t i = first; i < count; i++) {
        Py_INCREF(entries[i].key);
        Py_INCREF(entries[i].value);
    }
}

/* Writes a small dict of exact strs in their order, or returns tc_declined. */
TC_OUTLINE uint8_t *encode_small_sorted_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth) {
    size_t count = (size_t)PyDict_GET_SIZE(dict), held = count, i;
    const tc_dict_entry *stored = count <= TC_FEW_KEYS ? tc_dict_entries(dict, count) : NULL;
    if (!stored || count == 0) return tc_declined;
    /* For ASCII, every canonical order of text is that of the characters. */
    for (i = 0; w->e.options->canonical && i < count; i++)
        if (!TC_KEYS_ARE_TEXT || !tc_str_is_ascii(stored[i].key)) return tc_declined;
    uint8_t order[TC_FEW_KEYS];
    tc_dict_entry entries[TC_FEW_KEYS];
    tc_encoder_sort_keys(&w->e, &stored->key, 2, count, order);
    for (i = 0; i < count; i++) entries[i] = stored[order[i]];
    tc_write_frame frame;
    if (tc_unlikely(!(p = tc_write_map_begin(w, p, &frame, count)))) return NULL;
    for (i = 0; tc_likely(p) && i < count; i++) {
        PyObject *key = Py_NewRef(entries[i].key), *value = entries[i].value;
        const tc_class_slot *slot;
        tc_way way;
        if (tc_unlikely(!(p = make_room(w, p)) || !(p = tc_write_entry(w, p, i)) ||
                        !(p = encode_str_key(w, p, key, false)))) {
            tc_fault_step(&w->e.fault, TC_STEP_KEY, NULL);
        } else {
            if (!encode_borrowed(w, &p, value, &slot, &way)) {
                if (held == count) hold_entries(entries, held = i, count);
                p = encode_held(w, p, value, slot, way, depth + 1);
            }
            if (tc_unlikely(!p)) tc_fault_step(&w->e.fault, TC_STEP_VALUE, key);
        }
        Py_DECREF(key);
    }
    for (i = held; i < count; i++) {
        Py_DECREF(entries[i].key);
        Py_DECREF(entries[i].value);
    }
    return p && (p = make_room(w, p)) ? tc_write_map_end(w, p, frame, count) : NULL;
}

/* Any held dict. */
TC_OUTLINE uint8_t *encode_any_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth) {
    tc_encoder *e = &w->e;
    if (!tc_encoder_may_nest(e, depth)) return NULL;
    bool is_plain = tc_dict_has_plain_order(dict),
         sorts_keys = e->options->order || e->options->canonical;
    /* The second sort of a call is worth a cache in which to remember orders. */
    if (e->has_sorted && e->classes == &tc_empty_class_cache && !tc_encoder_learn(e, dict))
        return NULL;
    TC_LOCK(dict);
    if (!e->sorts && is_plain)
        return tc_write_is_terse(w) ? encode_stored_dict(w, p, dict, depth, true)
                                    : encode_stored_dict(w, p, dict, depth, false);
    uint8_t *end =
        sorts_keys && is_plain ? encode_small_sorted_dict(w, p, dict, depth) : tc_declined;
    return end != tc_declined ? end : encode_pairs(w, p, e->rules->pairs(e, dict), depth);
}

#endif
