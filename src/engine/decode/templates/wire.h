/* What typed decoding does with encoded input, as a template: include a format's reader.h first.
 * Its main business is skipping, and the finding of tags that come late. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_WIRE_H
#define TC_ENGINE_DECODE_TEMPLATES_WIRE_H

#include "engine/decode/templates/typed.h"
#include "engine/decode/templates/untyped.h"
#include "text/number_parse.h"
#include "text/spaces.h"
#include "values/raw.h"

/* A container that was skipped on the way to a tag. It may hold other unions, whose own search then
 * jumps over what this one has checked; without that, nested late tags take quadratic time. */
typedef struct {
    tc_cursor start;
    tc_read_position end;
} extent;

/* Anything shorter is as quick to skip again. */
enum { SHORTEST_EXTENT = 128 };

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

TC_INLINE bool source_is_plain_special(const tc_node *node, tc_token token) {
    return node->plain & TC_DATETIME && tc_read_is_datetime(token);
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

/* Whether `errors` accepts the text. */
TC_OUTLINE bool skip_utf8(tc_decoder *d, tc_span text) {
    if (d->options->errors != TC_ERRORS_STRICT || tc_utf8_measure(text.data, text.size).ceiling)
        return true;
    PyObject *changed_meanwhile = tc_decoder_mend_text(d, text);
    Py_XDECREF(changed_meanwhile);
    return changed_meanwhile != NULL;
}

static bool skip_container(tc_reader *r, tc_cursor p, size_t frame, bool is_map, bool remembers,
                           int depth);

TC_INLINE bool skip_rest(tc_reader *r, tc_cursor *p, tc_token token, bool remembers, int depth) {
    bool skipped;
    switch (token.kind) {
    case TC_TOKEN_ERROR: return false;
    case TC_TOKEN_UTF8: return skip_utf8(&r->d, token.span);
    case TC_TOKEN_SEQ:
    case TC_TOKEN_MAP:
        skipped =
            tc_decoder_may_nest(&r->d, token.start, depth) &&
            skip_container(r, *p, token.frame, token.kind == TC_TOKEN_MAP, remembers, depth + 1);
        break;
    case TC_TOKEN_SPECIAL:
        r->d.at = *p;
        skipped = tc_read_skip_special(r, token, depth);
        break;
    default: return true;
    }
    *p = r->d.at;
    return skipped;
}

TC_OUTLINE bool skip_token(tc_reader *r, tc_token token, bool remembers, int depth) {
    tc_cursor p = r->d.at;
    bool skipped = skip_rest(r, &p, token, remembers, depth);
    r->d.at = p;
    return skipped;
}

/* The extents are in the order of their starts. */
TC_OUTLINE const extent *find_extent(const tc_typed_state *state, tc_cursor start) {
    const extent *extents = state->extents;
    for (size_t low = 0, high = state->extent_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (extents[middle].start == start) return &extents[middle];
        if (extents[middle].start < start)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Skips the value of an entry on the way to a tag. */
TC_OUTLINE bool skip_remembering(tc_reader *r, int depth) {
    tc_typed_state *state = &r->d.typed;
    tc_token token = next_token(r);
    if (token.kind != TC_TOKEN_SEQ && token.kind != TC_TOKEN_MAP)
        return skip_token(r, token, false, depth);
    size_t index = state->extent_count;
    if (index > 0 && token.start <= ((extent *)state->extents)[index - 1].start) {
        const extent *known = find_extent(state, token.start);
        if (known) r->d.at = tc_read_rewind(r, known->end);
        return known || skip_token(r, token, false, depth);
    }
    if (index == state->extent_capacity) {
        void *larger = PyMem_Realloc(state->extents, (2 * index + 16) * sizeof(extent));
        if (!larger) return PyErr_NoMemory() != NULL;
        state->extents = larger;
        state->extent_capacity = 2 * index + 16;
    }
    ((extent *)state->extents)[state->extent_count++].start = token.start;
    bool skipped = skip_token(r, token, true, depth);
    ((extent *)state->extents)[index].end = tc_read_mark(r, r->d.at);
    if (!skipped || r->d.at - token.start < SHORTEST_EXTENT) state->extent_count = index;
    return skipped;
}

TC_OUTLINE bool skip_container(tc_reader *r, tc_cursor p, size_t frame, bool is_map, bool remembers,
                               int depth) {
    int more;
    for (size_t index = 0; (more = is_map ? tc_read_map_next(r, &p, frame, index)
                                          : tc_read_seq_next(r, &p, frame, index)) > 0;
         index++) {
        if (!tc_decoder_tick(&r->d, 1)) return false;
        if (is_map) {
            tc_token key = tc_read_key(r, &p);
            if (tc_unlikely(key.kind != TC_TOKEN_ASCII)) {
                r->d.at = p;
                if (!skip_token(r, key, false, depth)) return false;
                p = r->d.at;
            }
            if (!tc_read_key_end(r, &p)) return false;
        }
        if (is_map && remembers) {
            r->d.at = p;
            if (!skip_remembering(r, depth)) return false;
            p = r->d.at;
        } else if (!skip_rest(r, &p, tc_read_next(r, &p), remembers, depth)) {
            return false;
        }
    }
    r->d.at = p;
    return more == 0;
}

/* Only decoding the keys shows duplicates. It is done without the format's hook. */
TC_COLD static bool skip_by_decoding(tc_reader *r, tc_token token, int depth) {
    const tc_options *given = r->d.options;
    tc_options unhooked = *given;
    unhooked.format_hook = NULL;
    r->d.options = &unhooked;
    PyObject *value = decode_token(r, token, depth);
    r->d.options = given;
    Py_XDECREF(value);
    return value != NULL;
}

static bool source_skip(tc_reader *r, int depth) {
    if (!tc_decoder_tick(&r->d, 1)) return false;
    r->d.skipping = true;
    tc_token token = next_token(r);
    bool may_have_keys = token.kind == TC_TOKEN_SEQ || token.kind == TC_TOKEN_MAP ||
                         (token.kind == TC_TOKEN_SPECIAL && TC_MAPS_AS_KEYS);
    bool skipped = tc_unlikely(r->d.options->duplicate_keys == TC_DUPLICATES_ERROR) && may_have_keys
                       ? skip_by_decoding(r, token, depth)
                       : skip_token(r, token, false, depth);
    r->d.skipping = false;
    return skipped;
}

static size_t source_skip_unknown(TC_UNUSED tc_reader *r, TC_UNUSED const tc_model *model,
                                  TC_UNUSED size_t frame, size_t index, TC_UNUSED int depth) {
    return index;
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

/* Keys that are plain strs go through the shape cache, as in decode_dict. */
static int source_start_dict(tc_reader *r, const tc_node *node, size_t frame,
                             dict_under_way *so_far, int depth) {
    if (!(node->key->plain & TC_STR) || node->key->careful)
        return start_empty_dict(r, frame, so_far);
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
        if (!PyErr_Occurred()) tc_typed_fail(d, "Expected `str`");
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

static PyObject *source_find_tag(tc_reader *r, const tc_tagged *tagged, size_t frame,
                                 bool *tag_was_first, int depth) {
    tc_decoder *d = &r->d;
    const tc_model_field *tag = tagged->field;
    size_t index = 0;
    for (int found = 0; found == 0; index++) {
        int more = tc_read_map_next(r, &d->at, frame, index);
        if (more == 0) return tc_typed_refuse_missing_tag(d, tagged);
        if (more < 0) return NULL;
        found = tag->predictable && tc_read_key_is(r, &d->at, tag->text, tag->size)
                    ? 1
                    : pass_entry(r, tagged, depth);
        if (found < 0) return NULL;
    }
    PyObject *choice = typed_next(r, tagged->node, depth);
    if (!choice) tc_fault_step(&d->fault, TC_STEP_FIELD, tag->key);
    *tag_was_first = index == 1;
    return choice;
}

#endif
