/* What typed decoding does with encoded input, as a template: include a format's reader.h first.
 * Skipping is in skip.h. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_WIRE_H
#define TC_ENGINE_DECODE_TEMPLATES_WIRE_H

#include "engine/decode/nested_tags.h"
#include "engine/decode/templates/skip.h"
#include "engine/decode/templates/typed.h"
#include "engine/decode/templates/untyped.h"
#include "text/number_parse.h"
#include "text/spaces.h"
#include "values/raw.h"

TC_INLINE PyObject *source_object(TC_UNUSED tc_reader *r) { return NULL; }

TC_INLINE size_t source_count(TC_UNUSED tc_reader *r, size_t frame) {
    return tc_reader_dialect.has_counts ? frame : SIZE_MAX;
}

TC_INLINE tc_cursor source_start(tc_reader *r) {
    return TC_READS_TEXT ? tc_skip_spaces(r->d.at, r->d.end) : r->d.at;
}

static PyObject *source_untyped(tc_reader *r, tc_token token, int depth) {
    return decode_token(r, token, depth);
}

TC_INLINE PyObject *source_usual_special(tc_reader *r, const tc_node *node, const tc_token *token,
                                         int depth) {
    return node->plain & TC_DATETIME && tc_read_is_datetime(*token)
               ? tc_read_special(r, *token, depth)
               : typed_token(r, node, *token, depth);
}

static PyObject *source_special(tc_reader *r, const tc_node *node, tc_token token, int depth) {
    if (TC_READS_TEXT)
        return tc_typed_digits(&r->d, node, token.span, token.code == TC_NUMBER_BIG_INT);
    PyObject *object = tc_read_native(r, token, node->makes, depth);
    if (!object) return NULL;
    bool is_other;
    PyObject *value = tc_typed_object(&r->d, node, object, &is_other);
    if (is_other) value = tc_typed_convert_plainly(&r->d, node, object, depth);
    Py_DECREF(object);
    return value;
}

static int source_form(tc_reader *r, tc_token token) {
    static const int8_t forms[] = {
        [TC_TOKEN_ERROR] = -1,
        [TC_TOKEN_NULL] = TC_FORM_NULL,
        [TC_TOKEN_FALSE] = TC_FORM_BOOL,
        [TC_TOKEN_TRUE] = TC_FORM_BOOL,
        [TC_TOKEN_INT] = TC_FORM_INT,
        [TC_TOKEN_FLOAT] = TC_FORM_FLOAT,
        [TC_TOKEN_ASCII] = TC_FORM_STR,
        [TC_TOKEN_UTF8] = TC_FORM_STR,
        [TC_TOKEN_BYTES] = TC_FORM_BYTES,
        [TC_TOKEN_SEQ] = TC_FORM_ARRAY,
        [TC_TOKEN_MAP] = TC_FORM_MAP,
        [TC_TOKEN_SPECIAL] = TC_FORM_COUNT,
    };
    token = tc_read_unwrap(r, token);
    if (TC_READS_TEXT && token.kind == TC_TOKEN_SPECIAL)
        return token.code == TC_NUMBER_BIG_INT ? TC_FORM_INT : TC_FORM_FLOAT;
    return tc_read_may_be_packed(token) ? TC_FORM_ARRAY : forms[token.kind];
}

static PyObject *source_raw(tc_reader *r, TC_UNUSED const tc_node *node, int depth) {
    tc_read_position position = tc_read_mark(r, r->d.at);
    if (tc_reader_dialect.raw_is_map) {
        int form = source_form(r, next_token(r));
        if (form != TC_FORM_MAP)
            return form < 0 ? NULL : tc_typed_fail(&r->d, "Expected `object`: only one can be Raw");
        r->d.at = tc_read_rewind(r, position);
    }
    tc_cursor start = source_start(r);
    if (!source_skip(r, depth)) return NULL;
    size_t size = (size_t)(r->d.at - start);
    uint8_t last =
        tc_reader_dialect.missing_end ? tc_reader_dialect.missing_end(start, r->d.at) : 0;
    if (!last) return tc_raw_new(r->d.input.owner, start, size);
    PyObject *whole = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size + 1);
    if (!whole) return NULL;
    uint8_t *bytes = memcpy(PyBytes_AS_STRING(whole), start, size);
    bytes[size] = last;
    Py_SETREF(whole, tc_raw_new(whole, bytes, size + 1));
    return whole;
}

static PyObject *source_field_name(tc_reader *r, tc_token token) {
    static const tc_node str = {.makes = TC_STR};
    if (token.kind == TC_TOKEN_NULL) return tc_typed_mismatch(&r->d, &str, "null");
    return is_text(token) ? tc_decoder_utf8(&r->d, token.span) : typed_token(r, &str, token, 0);
}

static PyObject *source_key(tc_reader *r, const tc_node *node, tc_token token, size_t *misses,
                            int depth) {
    if (is_text(token) && node->plain & TC_STR && !node->routes)
        return decode_text_key(r, token, misses);
    r->d.typed.in_text_key = tc_reader_dialect.has_text_keys;
    PyObject *key;
    if (node->routes) {
        key = decode_token(r, token, depth);
        if (key) Py_SETREF(key, tc_typed_convert(&r->d, node, key, depth));
    } else {
        key = typed_token(r, node, token, depth);
    }
    r->d.typed.in_text_key = false;
    return key;
}

/* Whether a key is an int that is short, or its digits where keys can only be text. */
TC_INLINE bool is_short_int(const tc_token *key, int64_t *value) {
    *value = key->integer;
    if (!tc_reader_dialect.has_text_keys) return key->kind == TC_TOKEN_INT;
    if (key->kind != TC_TOKEN_ASCII || key->span.size - 1 >= 18 ||
        (*key->span.data == '0' && key->span.size > 1))
        return false;
    *value = 0;
    for (size_t i = 0; i < key->span.size; i++) {
        if (!tc_is_digit(key->span.data[i])) return false;
        *value = 10 * *value + (key->span.data[i] - '0');
    }
    return true;
}

/* A source_start_dict for int keys. It reads no more entries than may share a hash. */
TC_OUTLINE int start_int_dict(tc_reader *r, const tc_node *node, size_t frame,
                              dict_under_way *so_far, int depth) {
    tc_decoder *d = &r->d;
    if (!(so_far->dict = PyDict_New())) return -1;
    int more;
    for (; (more = tc_read_map_next(r, &d->at, frame, so_far->index)) > 0; so_far->index++) {
        tc_read_position entry = tc_read_mark(r, d->at);
        tc_cursor p = d->at;
        tc_token token = tc_read_key(r, &p);
        int64_t number;
        if (token.kind == TC_TOKEN_ERROR) {
            so_far->key = tc_token_error(token.start);
            return 1;
        }
        if (so_far->index == TC_MOST_KEYS_PER_HASH || !is_short_int(&token, &number)) {
            d->at = tc_read_rewind(r, entry);
            so_far->key = next_key(r);
            return 1;
        }
        PyObject *key = tc_int_new(number), *value = NULL;
        if (key && tc_read_key_end(r, &p) && !(value = typed_value(r, &p, node->value, depth)))
            tc_fault_step(&d->fault, TC_STEP_VALUE, key);
        d->at = p;
        bool added = value && tc_decoder_insert(d, token.start, so_far->dict, key, value) == 0;
        Py_XDECREF(key);
        Py_XDECREF(value);
        if (!added || !tc_decoder_tick(d, 1)) return -1;
    }
    return more;
}

/* Keys that are plain strs go through the shape cache, as in decode_dict. */
static int source_start_dict(tc_reader *r, const tc_node *node, size_t frame,
                             dict_under_way *so_far, int depth) {
    if (node->key->careful || !(node->key->plain & TC_STR))
        return !node->key->careful && node->key->plain & TC_INT && node->key->makes == TC_INT
                   ? start_int_dict(r, node, frame, so_far, depth)
                   : start_empty_dict(r, frame, so_far);
    tc_decoder *d = &r->d;
    tc_shape *shape = NULL, **prediction = &d->workspace->first;
    bool nested = false;
    int more;
    for (; (more = tc_read_map_next(r, &d->at, frame, so_far->index)) > 0; so_far->index++) {
        tc_shape *next = *prediction;
        if (!next || !tc_read_key_is(r, &d->at, next->text, next->size)) {
            so_far->key = next_key(r);
            next = is_text(so_far->key)
                       ? tc_shape_extend(&d->workspace->cache, shape, so_far->key.span)
                       : NULL;
            if (!next) break;
            if (!tc_read_key_end(r, &d->at)) return -1;
            *prediction = next;
        }
        shape = next;
        prediction = &shape->next;
        PyObject *value = typed_next(r, node->value, depth);
        if (!value || !tc_decoder_push(d, value)) {
            tc_fault_step(&d->fault, TC_STEP_VALUE, shape->key);
            return -1;
        }
        nested |= PyType_IS_GC(Py_TYPE(value));
    }
    if (more < 0 || (more > 0 && so_far->key.kind == TC_TOKEN_ERROR)) return -1;
    PyObject **values = d->top - so_far->index;
    so_far->dict = more > 0 ? tc_shape_insert_all(shape, values)
                   : shape && shape->template.table
                       ? tc_dict_from_template(&shape->template, values, so_far->index, nested)
                       : tc_shape_finish(&d->workspace->cache, shape, values);
    if (!so_far->dict) return -1;
    d->top = values;
    /* The text of the key in hand may be in the scratch, which a handler leaves alone. */
    return tc_decoder_tick(d, so_far->index + 1) ? more : -1;
}

static int source_insert(tc_reader *r, tc_token key_token, PyObject *dict, PyObject *key,
                         PyObject *value) {
    return tc_decoder_insert(&r->d, key_token.start, dict, key, value);
}

/* Reads an entry's key and, unless that is the tag's, its value. 1 for the tag, -1 for an error. */
TC_OUTLINE int pass_entry(tc_reader *r, const tc_tagged *tagged, int depth) {
    tc_decoder *d = &r->d;
    if (!tc_decoder_tick(d, 1)) return -1;
    tc_token key = next_key(r);
    if (key.kind == TC_TOKEN_ERROR) return -1;
    if (!is_text(key)) {
        Py_XDECREF(source_field_name(r, key));
        if (!PyErr_Occurred()) tc_typed_refuse(d, "invalid_key", "Expected `str`");
        tc_fault_step(&d->fault, TC_STEP_KEY, NULL);
        return -1;
    }
    bool is_tag = tc_lookup_find(&tagged->keys, key.span)->value != NULL;
    if (!tc_read_key_end(r, &d->at)) return -1;
    if (is_tag) return 1;
    d->skipping = true;
    bool skipped = skip_remembering(r, depth);
    d->skipping = false;
    return skipped ? 0 : -1;
}

/* A scan notes no extents, so it may go deep only where no other union will search again. */
TC_OUTLINE size_t scan_to_tag(tc_reader *r, const tc_tagged *tagged, size_t frame, size_t index,
                              int depth) {
    const tc_wanted_keys tag = tc_want_keys(&tagged->keys);
    const tc_scan others = {true, tc_tags_may_nest(tagged) ? 1 : TC_SCAN_LEVELS, SIZE_MAX, &tag};
    return scan_ahead(r, r->d.at, frame, index, others, depth);
}

static PyObject *source_find_tag(tc_reader *r, const tc_tagged *tagged, size_t frame,
                                 bool *tag_was_first, int depth) {
    tc_decoder *d = &r->d;
    const tc_model_field *tag = tagged->field;
    size_t index = 0;
    for (int found = 0; found == 0; index++) {
        int more = tc_read_map_next(r, &d->at, frame, index);
        if (more == 0) return tc_typed_refuse_missing_tag(d, tagged);
        if (more < 0) return NULL;
        found = tag->predictable && tc_read_key_is(r, &d->at, tag->text, tag->size);
        if (found) continue;
        size_t passed = scan_to_tag(r, tagged, frame, index, depth);
        if (passed) index += passed - 1;
        found = !passed ? pass_entry(r, tagged, depth) : tc_decoder_tick(d, 1) ? 0 : -1;
        if (found < 0) return NULL;
    }
    PyObject *choice = typed_next(r, tagged->node, depth);
    if (!choice) tc_fault_step(&d->fault, TC_STEP_FIELD, tag->key);
    *tag_was_first = index == 1;
    return choice;
}

#endif
