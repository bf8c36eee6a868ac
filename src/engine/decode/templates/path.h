/* Decoding only the value that the option `at` names, as a template: include a format's reader.h
 * first. tercel/_io/paths.py describes the steps, and words the error for one that is missing.
 *
 * All else is skipped, and so checked. A step's `level` is also the depth of its container. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_PATH_H
#define TC_ENGINE_DECODE_TEMPLATES_PATH_H

#include "engine/decode/path.h"
#include "engine/decode/templates/wire.h"

/* Decodes the next value, which is the one at the end of the path. `root` is NULL if untyped. */
typedef PyObject *path_end_decoder(tc_reader *r, const tc_node *root, int depth);

TC_INLINE PyObject *decode_whole(tc_reader *r, const tc_node *root, int depth) {
    return root ? typed_next(r, root, depth) : decode_from(r, &r->d.workspace->first, depth);
}

/* Moves to the value of the first entry with this key, and sets *index to that entry's. 1 if there
 * is one, 0 if the map has ended, -1 for an error. */
TC_OUTLINE int find_key(tc_reader *r, size_t frame, tc_span name, size_t *index, int depth) {
    const tc_wanted_keys wanted = tc_want_key(name);
    int more;
    while ((more = tc_read_map_next(r, &r->d.at, frame, *index)) > 0) {
        tc_cursor entry = r->d.at;
        tc_token key = next_key(r);
        bool found = is_text(key) && tc_is_wanted(&wanted, key.span);
        if (!skip_token(r, key, false, depth)) return -1;
        if (found) return tc_read_key_end(r, &r->d.at) ? 1 : -1;
        if (is_text(key))
            *index = skip_unwanted(r, entry, frame, *index, &wanted, depth);
        else
            *index =
                tc_read_key_end(r, &r->d.at) && source_skip(r, depth) ? *index + 1 : SKIP_FAILED;
        if (*index == SKIP_FAILED) return -1;
    }
    return more;
}

/* The same for an item. If the array ends first, *index is its length. */
TC_OUTLINE int find_item(tc_reader *r, size_t frame, size_t wanted, size_t *index, int depth) {
    int more;
    while ((more = tc_read_seq_next(r, &r->d.at, frame, *index)) > 0 && *index < wanted) {
        const tc_scan before = {false, TC_SCAN_LEVELS, wanted - *index, NULL};
        size_t passed = scan_ahead(r, r->d.at, frame, *index, before, depth);
        if (!(passed ? tc_decoder_tick(&r->d, 1) : source_skip(r, depth))) return -1;
        *index += passed ? passed : 1;
    }
    return more;
}

/* A list of the first keys of a map that has been found well-formed. */
TC_COLD static PyObject *first_keys(tc_reader *r, size_t frame, int depth) {
    PyObject *keys = PyList_New(0);
    for (size_t index = 0, misses = 0; keys && index < TC_KEYS_GATHERED; index++) {
        int more = tc_read_map_next(r, &r->d.at, frame, index);
        if (more == 0) break;
        PyObject *key = more > 0 ? decode_key(r, next_key(r), &misses, depth) : NULL;
        if (!key || PyList_Append(keys, key) < 0 || !tc_read_key_end(r, &r->d.at) ||
            !source_skip(r, depth))
            Py_CLEAR(keys);
        Py_XDECREF(key);
    }
    return keys;
}

TC_COLD static PyObject *kind_of_token(tc_token token) {
    static const char *const names[] = {
        [TC_TOKEN_NULL] = "null",  [TC_TOKEN_FALSE] = "bool",  [TC_TOKEN_TRUE] = "bool",
        [TC_TOKEN_INT] = "int",    [TC_TOKEN_FLOAT] = "float", [TC_TOKEN_ASCII] = "str",
        [TC_TOKEN_UTF8] = "str",   [TC_TOKEN_BYTES] = "bytes", [TC_TOKEN_SEQ] = "array",
        [TC_TOKEN_MAP] = "object",
    };
    return PyUnicode_FromString(names[token.kind]);
}

TC_OUTLINE PyObject *decode_at(tc_reader *r, const tc_node *root, int level,
                               path_end_decoder *decode_end) {
    tc_decoder *d = &r->d;
    if (level == PyTuple_GET_SIZE(d->options->path)) return decode_end(r, root, level);
    tc_path_step step;
    if (!tc_path_step_at(d, level, &step)) return NULL;
    tc_token token = tc_read_unwrap(r, next_token(r));
    if (token.kind == TC_TOKEN_ERROR) return NULL;
    if (token.kind == TC_TOKEN_SPECIAL)
        return tc_path_follow_object(d, root, decode_token(r, token, level), token.start, level);
    bool is_map = token.kind == TC_TOKEN_MAP;
    if (is_map ? !step.name : token.kind != TC_TOKEN_SEQ || step.index == SIZE_MAX)
        return tc_path_refuse(d, token.start, level, kind_of_token(token));
    if (!tc_decoder_may_nest(d, token.start, level)) return NULL;

    tc_read_position inside = tc_read_mark(r, d->at);
    size_t index = 0;
    int found = is_map ? find_key(r, token.frame, step.text, &index, level + 1)
                       : find_item(r, token.frame, step.index, &index, level + 1);
    if (found < 0) return NULL;
    if (found == 0) {
        d->at = tc_read_rewind(r, inside);
        return tc_path_refuse(d, token.start, level,
                              is_map ? first_keys(r, token.frame, level + 1)
                                     : PyLong_FromSize_t(index));
    }
    PyObject *value = decode_at(r, root, level + 1, decode_end);
    if (!value && !tc_path_recover(d, &step, is_map, level + 1)) return NULL;
    d->skipping = true;
    if (!skip_entries(r, d->at, token.frame, index + 1, is_map, false, level + 1) &&
        !tc_decoder_forgive_cut(d))
        Py_CLEAR(value);
    d->skipping = false;
    return value;
}

/* The value of the next message that the path names; without a path, all of it. */
TC_INLINE PyObject *decode_selected(tc_reader *r, const tc_node *root,
                                    path_end_decoder *decode_end) {
    tc_decoder *d = &r->d;
    if (!d->options->path) return decode_end(r, root, 0);
    /* Following a path passes keys without comparing them with each other. */
    if (d->options->duplicate_keys == TC_DUPLICATES_ERROR) {
        checkpoint start = checkpoint_here(r);
        if (!source_skip(r, 0) && !tc_decoder_forgive_cut(d)) return NULL;
        go_back(r, &start);
    }
    return decode_at(r, root, 0, decode_end);
}

#endif
