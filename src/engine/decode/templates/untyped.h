/* Untyped decoding, as a template: include a format's reader.h first.
 *
 * A container's values gather on the decoder's stack, so nothing is allocated for a length that the
 * input merely declares. After an error they stay there until someone unwinds it. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_UNTYPED_H
#define TC_ENGINE_DECODE_TEMPLATES_UNTYPED_H

#include "engine/contracts/reader.h"
#include "engine/decode/census.h"

/* `first` points at the prediction for the first key of a map at this place in the document. */
static PyObject *decode_list(tc_reader *r, tc_cursor p, size_t frame, tc_shape **first, int depth);
static PyObject *decode_dict(tc_reader *r, tc_cursor p, size_t frame, tc_shape **first, int depth);

/* Sets *nested unless the result is a plain scalar. */
TC_INLINE PyObject *build_any(tc_reader *r, tc_cursor *p, tc_token token, tc_shape **first,
                              int depth, bool *nested) {
    PyObject *value;
    switch (token.kind) {
    case TC_TOKEN_NULL: return Py_NewRef(Py_None);
    case TC_TOKEN_FALSE: return Py_NewRef(Py_False);
    case TC_TOKEN_TRUE: return Py_NewRef(Py_True);
    case TC_TOKEN_INT: return tc_int_new(token.integer);
    case TC_TOKEN_ASCII: return tc_str_from_ascii(token.span.data, token.span.size);
    case TC_TOKEN_UTF8: return tc_decoder_utf8(&r->d, token.span);
    case TC_TOKEN_BYTES:
        return PyBytes_FromStringAndSize((const char *)token.span.data,
                                         (Py_ssize_t)token.span.size);
    case TC_TOKEN_SEQ:
        if (!tc_decoder_may_nest(&r->d, token.start, depth)) return NULL;
        value = decode_list(r, *p, token.frame, first, depth + 1);
        break;
    case TC_TOKEN_MAP:
        if (!tc_decoder_may_nest(&r->d, token.start, depth)) return NULL;
        value = decode_dict(r, *p, token.frame, first, depth + 1);
        break;
    case TC_TOKEN_FLOAT:
        if (!TC_READS_TEXT || tc_likely(!r->d.options->format_hook))
            return tc_float_new(token.real);
        /* fall through */
    case TC_TOKEN_SPECIAL:
        r->d.at = *p;
        value = tc_read_special(r, tc_token_by_fields(token), depth);
        break;
    default: return NULL;
    }
    *p = r->d.at;
    *nested = true;
    return value;
}

TC_OUTLINE PyObject *decode_from(tc_reader *r, tc_shape **first, int depth) {
    tc_cursor p = r->d.at;
    bool nested;
    PyObject *value = build_any(r, &p, tc_read_next(r, &p), first, depth, &nested);
    r->d.at = p;
    return value;
}

/* The next value. A reader whose special values hold others declares this, and calls it. */
TC_UNUSED static PyObject *tc_decode_value(tc_reader *r, int depth) {
    return decode_from(r, &r->d.workspace->first, depth);
}

/* The untyped value that starts with a token already read. */
TC_OUTLINE PyObject *decode_token(tc_reader *r, tc_token token, int depth) {
    tc_cursor p = r->d.at;
    bool nested;
    PyObject *value = build_any(r, &p, token, &r->d.workspace->first, depth, &nested);
    r->d.at = p;
    return value;
}

TC_OUTLINE PyObject *decode_list(tc_reader *r, tc_cursor p, size_t frame, tc_shape **first,
                                 int depth) {
    size_t count = 0;
    int more;
    for (bool nested; (more = tc_read_seq_next(r, &p, frame, count)) > 0; count++) {
        PyObject *item = build_any(r, &p, tc_read_next(r, &p), first, depth, &nested);
        if (tc_unlikely(!item || !tc_decoder_push(&r->d, item))) {
            tc_fault_index(&r->d.fault, count);
            return NULL;
        }
    }
    r->d.at = p;
    PyObject *list = tc_likely(more == 0) ? tc_list_from_items(r->d.top - count, count) : NULL;
    if (tc_likely(list)) r->d.top -= count;
    return tc_decoder_finished(&r->d, list, count);
}

TC_INLINE bool is_text(tc_token token) {
    return token.kind == TC_TOKEN_ASCII || token.kind == TC_TOKEN_UTF8;
}

/* A text key, through the key cache. Counts a miss in *misses. */
TC_INLINE PyObject *decode_text_key(tc_reader *r, tc_token token, size_t *misses) {
    tc_shape_cache *cache = &r->d.workspace->cache;
    /* A map that goes on missing has keys of its own, which would only push others out. */
    bool cached = token.span.size <= TC_LONGEST_KEY && *misses < TC_LONGEST_SHAPE;
    uint64_t hash = cached ? tc_key_hash(token.span) : 0;
    PyObject *key = cached ? tc_key_find(cache, token.span, hash) : NULL;
    if (key) return Py_NewRef(key);
    key = token.kind == TC_TOKEN_ASCII ? tc_str_from_ascii(token.span.data, token.span.size)
                                       : tc_str_from_utf8(token.span.data, token.span.size);
    if (!key) return PyErr_Occurred() ? NULL : tc_decoder_mend_text(&r->d, token.span);
    if (cached) tc_key_store(cache, token.span, hash, key);
    *misses += cached;
    return key;
}

/* The key that starts with a token already read. */
static PyObject *decode_key(tc_reader *r, tc_token token, size_t *misses, int depth) {
    if (is_text(token)) return decode_text_key(r, token, misses);
    PyObject *key = decode_token(r, token, depth);
    return key ? tc_decoder_freeze(&r->d, token.start, key, depth, TC_FREEZER) : NULL;
}

/* The rest of a map, an entry at a time, from the key `token` of entry `index`. Steals the dict. */
TC_OUTLINE PyObject *decode_dict_rest(tc_reader *r, PyObject *dict, tc_token token, size_t frame,
                                      size_t index, int depth) {
    tc_shape *first = NULL;
    size_t misses = 0;
    tc_census census = {0};
    int more = dict ? 1 : -1;
    while (more > 0) {
        PyObject *key = decode_key(r, token, &misses, depth), *value = NULL;
        if (!key)
            tc_fault_step(&r->d.fault, TC_STEP_KEY, NULL);
        else if (tc_read_key_end(r, &r->d.at) && !(value = decode_from(r, &first, depth)))
            tc_fault_step(&r->d.fault, TC_STEP_VALUE, key);
        bool added =
            value && tc_decoder_insert(&r->d, token.start, dict, key, value) == 0 &&
            tc_census_note(&r->d, &census, dict, PyDict_GET_SIZE(dict), key, token.start) &&
            tc_decoder_tick(&r->d, 1);
        more = added ? tc_read_map_next(r, &r->d.at, frame, ++index) : -1;
        Py_XDECREF(key);
        Py_XDECREF(value);
        if (more > 0) token = tc_read_key(r, &r->d.at);
    }
    tc_census_clear(&census);
    if (more < 0) Py_CLEAR(dict);
    return dict;
}

/* The same, with `count` keys and values on the stack so far. For as long as the keys are text, it
 * gathers more, so that the dict's table is made once. */
TC_OUTLINE PyObject *decode_pairs(tc_reader *r, tc_token token, size_t frame, size_t count,
                                  int depth) {
    tc_decoder *d = &r->d;
    tc_cursor p = d->at;
    tc_shape *first = NULL;
    /* Making the table of any more would keep a signal waiting. */
    size_t most = d->options->duplicate_keys == TC_DUPLICATES_LAST ? 1 << 20 : 0, misses = 0;
    int more = 1;
    while (tc_likely(is_text(token) && count < most)) {
        PyObject *key = decode_text_key(r, token, &misses);
        if (tc_unlikely(!key || !tc_decoder_push(d, key))) {
            token.kind = TC_TOKEN_ERROR;
            break;
        }
        if (tc_unlikely(!tc_read_key_end(r, &p))) return NULL;
        bool nested;
        PyObject *value = build_any(r, &p, tc_read_next(r, &p), &first, depth, &nested);
        if (tc_unlikely(!value || !tc_decoder_push(d, value))) {
            tc_fault_step(&d->fault, TC_STEP_VALUE, key);
            return NULL;
        }
        if (tc_unlikely((more = tc_read_map_next(r, &p, frame, ++count)) <= 0)) break;
        token = tc_read_key(r, &p);
    }
    if (token.kind == TC_TOKEN_ERROR) tc_fault_step(&d->fault, TC_STEP_KEY, NULL);
    if (token.kind == TC_TOKEN_ERROR || more < 0) return NULL;
    d->at = p;
    PyObject *dict = tc_dict_from_pairs(d->top - 2 * count, count);
    if (tc_likely(dict)) d->top -= 2 * count;
    dict = tc_decoder_finished(d, dict, count);
    return more ? decode_dict_rest(r, dict, tc_token_by_fields(token), frame, count, depth) : dict;
}

/* Puts a shape's keys before their values, which are on top of the stack. */
static bool pair_up(tc_decoder *d, const tc_shape *shape, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!tc_decoder_push(d, NULL)) return false;
    PyObject **pairs = d->top - 2 * count;
    for (size_t i = count; i-- > 0; shape = shape->parent) {
        pairs[2 * i + 1] = pairs[i];
        pairs[2 * i] = Py_NewRef(shape->key);
    }
    return true;
}

/* Reads a key that was not predicted, and returns the shape that it leads to. If there is none,
 * decodes the rest of the map into *dict, which is NULL after an error. */
TC_OUTLINE tc_shape *decode_surprise(tc_reader *r, tc_cursor p, tc_shape *shape, size_t frame,
                                     int depth, PyObject **dict) {
    tc_token token = tc_read_key(r, &p);
    tc_shape *next =
        is_text(token) ? tc_shape_extend(&r->d.workspace->cache, shape, token.span) : NULL;
    r->d.at = p;
    *dict = NULL;
    if (next) return tc_read_key_end(r, &r->d.at) ? next : NULL;
    if (token.kind == TC_TOKEN_ERROR) return NULL;
    size_t count = shape ? shape->length : 0;
    if (pair_up(&r->d, shape, count)) *dict = decode_pairs(r, token, frame, count, depth);
    return NULL;
}

TC_OUTLINE PyObject *decode_dict(tc_reader *r, tc_cursor p, size_t frame, tc_shape **first,
                                 int depth) {
    tc_shape *shape = NULL, **prediction = first;
    size_t count = 0;
    bool nested = false;
    int more;
    for (; (more = tc_read_map_next(r, &p, frame, count)) > 0; count++) {
        tc_shape *next = *prediction;
        if (tc_unlikely(!next || !tc_read_key_is(r, &p, next->text, next->size))) {
            PyObject *dict;
            next = decode_surprise(r, p, shape, frame, depth, &dict);
            if (!next) return dict;
            *prediction = next;
            p = r->d.at;
        }
        shape = next;
        prediction = &shape->next;
        PyObject *value = build_any(r, &p, tc_read_next(r, &p), &shape->inner, depth, &nested);
        if (tc_unlikely(!value || !tc_decoder_push(&r->d, value))) {
            tc_fault_step(&r->d.fault, TC_STEP_VALUE, shape->key);
            return NULL;
        }
    }
    if (tc_unlikely(more < 0)) return NULL;
    r->d.at = p;
    PyObject **values = r->d.top - count;
    PyObject *dict = tc_likely(shape && shape->template.table)
                         ? tc_dict_from_template(&shape->template, values, count, nested)
                         : tc_shape_finish(&r->d.workspace->cache, shape, values);
    if (tc_likely(dict)) r->d.top = values;
    return tc_decoder_finished(&r->d, dict, count);
}

#endif
