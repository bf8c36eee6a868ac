/* Typed decoding, as a template over a reader. This is the one walk for every format and for
 * convert. What differs between encoded input and objects is declared first, as source_ functions,
 * and is defined by wire.h or by typed/objects.c.
 *
 * Terms
 *   node     what one annotation allows: a set of kinds, at most one for each form of value
 *   plain    the kinds of a node that are taken as they come, with no check
 *   careful  a node whose value may be read twice, so its start is marked first; see detours.h
 *   slots    a model's room on the stack, one for each field and a few more; plan.h has the order
 *   depth    the number of containers around the value in hand; for a container's own function,
 *            around its values
 *
 * A value goes through typed_value, which has the usual cases inline, and otherwise through
 * typed_token, which has them all. A container's values wait on the decoder's stack until it ends,
 * so that it is made once, at its size. A model predicts that its keys come as they did last time.
 *
 * A function that makes a value ends in one of three states.
 *   done     it returns the value, and the cursor is past it
 *   failed   NULL with an error raised. The cursor is anywhere, and values stay on the stack until
 *            someone unwinds it. Each container on the way out adds its step to the path
 *   spoiled  NULL with nothing raised, only with `all_errors`: errors were set aside, and the
 * cursor is past the value. Its container holds the place with None, and is spoiled in turn
 *
 * Invariants
 *   - Functions that are not inlined find the cursor in d.at, or are given it, and leave it there.
 *   - The stack may move whenever something is pushed, so slots are counted back from d.top.
 *   - tc_decoder_call_out comes before anything that may run Python code. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_TYPED_H
#define TC_ENGINE_DECODE_TEMPLATES_TYPED_H

#include "engine/contracts/reader.h"
#include "engine/decode/census.h"
#include "engine/decode/typed/steps.h"

typedef struct {
    PyObject *dict;
    size_t index; /* of the next entry */
    tc_token key; /* of that entry, already read */
} dict_under_way;

/* The value as it comes, for `Any` and for hooks. */
static PyObject *source_untyped(tc_reader *r, tc_token token, int depth);

/* The value of a special token. */
static PyObject *source_special(tc_reader *r, const tc_node *node, tc_token token, int depth);

/* What typed_token makes of a special token, with the usual cases inline. */
TC_INLINE PyObject *source_usual_special(tc_reader *r, const tc_node *node, const tc_token *token,
                                         int depth);

/* The next value, for a node that makes only Raw. */
static PyObject *source_raw(tc_reader *r, const tc_node *node, int depth);

/* Moves past the next value, and tells whether it is well-formed. */
static bool source_skip(tc_reader *r, int depth);

/* May move past entry `index` of a map, whose ASCII key no field has, and past more such entries.
 * It starts at `entry`, and its key has been read. Returns the index of the first entry that it has
 * not passed, or SIZE_MAX for an error. */
static size_t source_skip_run(tc_reader *r, const tc_model *model, tc_cursor entry, size_t frame,
                              size_t index, int depth);

/* A dict's key, and the key of an entry that no field has. */
static PyObject *source_key(tc_reader *r, const tc_node *node, tc_token token, size_t *misses,
                            int depth);
static PyObject *source_field_name(tc_reader *r, tc_token token);

/* Starts a dict, and may read any number of its entries. 1 if there is another, 0 if the map has
 * ended, -1 for an error. */
static int source_start_dict(tc_reader *r, const tc_node *node, size_t frame,
                             dict_under_way *so_far, int depth);

/* Adds an entry to a dict. Steals neither. */
static int source_insert(tc_reader *r, tc_token key_token, PyObject *dict, PyObject *key,
                         PyObject *value);

/* The index that the tag in a map stands for. If the tag is the first entry, it may leave the
 * cursor after that and set *tag_was_first; otherwise the cursor may be anywhere. */
static PyObject *source_find_tag(tc_reader *r, const tc_tagged *tagged, size_t frame,
                                 bool *tag_was_first, int depth);

/* The form of a value, or -1 for an error. TC_FORM_COUNT if only its object can tell. */
static int source_form(tc_reader *r, tc_token token);

/* The next value, borrowed, if it is an object already; or else NULL. */
TC_INLINE PyObject *source_object(tc_reader *r);

/* Where the next value starts in the input, or NULL if there is no input. */
TC_INLINE tc_cursor source_start(tc_reader *r);

/* How many items or entries a container has, or SIZE_MAX if only its end will tell. */
TC_INLINE size_t source_count(tc_reader *r, size_t frame);

static PyObject *typed_list(tc_reader *r, tc_cursor p, const tc_node *node, size_t frame,
                            int depth);
static PyObject *typed_fields(tc_reader *r, tc_cursor p, const tc_model *model, size_t frame,
                              const tc_case *known, int depth);
static PyObject *typed_positions(tc_reader *r, tc_cursor p, const tc_model *model, size_t frame,
                                 size_t index, int depth);
static PyObject *typed_token(tc_reader *r, const tc_node *node, tc_token token, int depth);
static PyObject *typed_careful(tc_reader *r, const tc_node *node, int depth);

TC_OUTLINE tc_token next_token(tc_reader *r) {
    tc_cursor p = r->d.at;
    tc_token token = tc_read_next(r, &p);
    r->d.at = p;
    return token;
}

TC_OUTLINE tc_token next_key(tc_reader *r) {
    tc_cursor p = r->d.at;
    tc_token token = tc_read_key(r, &p);
    r->d.at = p;
    return token;
}

/* The next value, with the usual cases inlined. */
TC_INLINE PyObject *typed_value(tc_reader *r, tc_cursor *p, const tc_node *node, int depth) {
    PyObject *value;
    if (tc_unlikely(node->careful)) {
        r->d.at = *p;
        value = typed_careful(r, node, depth);
        *p = r->d.at;
        return value;
    }
    tc_token token = tc_read_next(r, p);
    switch (token.kind) {
    case TC_TOKEN_NULL:
        if (tc_likely(node->plain & TC_NONE)) return Py_NewRef(Py_None);
        break;
    case TC_TOKEN_FALSE:
        if (tc_likely(node->plain & TC_BOOL)) return Py_NewRef(Py_False);
        break;
    case TC_TOKEN_TRUE:
        if (tc_likely(node->plain & TC_BOOL)) return Py_NewRef(Py_True);
        break;
    case TC_TOKEN_INT:
        if (tc_likely(node->plain & TC_INT)) return tc_int_new(token.integer);
        if ((value = tc_small_choice(node, token.integer))) return Py_NewRef(value);
        value = tc_typed_int(&r->d, node, token.integer);
        goto placed;
    case TC_TOKEN_FLOAT:
        if (tc_likely(node->plain & TC_FLOAT) || tc_float_is_within(node, token.real))
            return tc_float_new(token.real);
        break;
    case TC_TOKEN_ASCII:
        if (tc_likely(node->plain & TC_STR))
            return tc_str_from_ascii(token.span.data, token.span.size);
        /* fall through */
    case TC_TOKEN_UTF8:
        if (node->plain & TC_STR) return tc_decoder_utf8(&r->d, token.span);
        value = tc_typed_text(&r->d, node, token.span);
        goto placed;
    case TC_TOKEN_SEQ:
        if (!(node->makes & (TC_ITEMS | TC_ARRAY_MODEL)) || tc_unlikely(depth >= r->d.checked_from))
            break;
        value = node->makes & TC_ITEMS
                    ? typed_list(r, *p, node, token.frame, depth + 1)
                    : typed_positions(r, *p, node->array_model, token.frame, 0, depth + 1);
        goto moved;
    case TC_TOKEN_MAP:
        if (!(node->makes & TC_MAP_MODEL) || tc_unlikely(depth >= r->d.checked_from)) break;
        value = typed_fields(r, *p, node->map_model, token.frame, NULL, depth + 1);
        goto moved;
    case TC_TOKEN_SPECIAL:
        r->d.at = *p;
        value = source_usual_special(r, node, &token, depth);
        goto moved;
    default: break;
    }
    r->d.at = *p;
    value = typed_token(r, node, token, depth);
moved:
    *p = r->d.at;
placed:
    if (tc_unlikely(!value)) tc_typed_place(&r->d, token.start);
    return value;
}

TC_OUTLINE PyObject *typed_next(tc_reader *r, const tc_node *node, int depth) {
    tc_cursor p = r->d.at;
    PyObject *value = typed_value(r, &p, node, depth);
    r->d.at = p;
    return value;
}

/* What holds the place of a value whose errors have been set aside. NULL if decoding is to stop. */
TC_INLINE PyObject *placeholder(bool goes_on) { return goes_on ? Py_NewRef(Py_None) : NULL; }

TC_OUTLINE PyObject *typed_list(tc_reader *r, tc_cursor p, const tc_node *node, size_t frame,
                                int depth) {
    const tc_constraints *constraints = node->array_constraints;
    if (tc_unlikely(constraints) && source_count(r, frame) != SIZE_MAX &&
        !tc_constraints_length(constraints, &r->d.fault, "array", source_count(r, frame)))
        return NULL;
    size_t count = 0;
    int more;
    for (; (more = tc_read_seq_next(r, &p, frame, count)) > 0; count++) {
        PyObject *item = typed_value(r, &p, node->item, depth);
        if (tc_unlikely(!item) &&
            !(item = placeholder(!tc_typed_refuse_surplus(&r->d, node, count + 1, depth) &&
                                 tc_typed_recover_item(&r->d, count, depth))))
            return NULL;
        if (tc_unlikely(!tc_decoder_push(&r->d, item))) return NULL;
    }
    r->d.at = p;
    if (tc_unlikely(constraints) && tc_typed_refuse_surplus(&r->d, node, count, depth)) return NULL;
    PyObject *result = tc_likely(more == 0) ? tc_typed_items(&r->d, node, count, depth) : NULL;
    if (tc_unlikely(constraints) && result && source_count(r, frame) == SIZE_MAX &&
        !tc_constraints_length(constraints, &r->d.fault, "array", (size_t)PyObject_Size(result)))
        Py_CLEAR(result);
    return result;
}

/* A model from an array, from item `index`: a tag that has been read counts as the first. */
TC_OUTLINE PyObject *typed_positions(tc_reader *r, tc_cursor p, const tc_model *model, size_t frame,
                                     size_t index, int depth) {
    size_t lead = model->tag != NULL, most = lead + model->count, length = source_count(r, frame);
    bool is_tuple = model->kind != TC_MODEL_STRUCT;
    if (length != SIZE_MAX && (length < lead + model->least || (is_tuple && length > most)))
        return tc_typed_refuse_length(&r->d, model, length);
    if (!tc_typed_reserve(&r->d, model->slots)) return NULL;
    int more;
    for (; (more = tc_read_seq_next(r, &p, frame, index)) > 0 && index < most; index++) {
        const tc_model_field *field = &model->fields[index < lead ? model->count : index - lead];
        PyObject *value = typed_value(r, &p, field->node, depth);
        if (tc_unlikely(!value) &&
            !(value = placeholder(tc_typed_conceal(&r->d, field, depth) &&
                                  tc_typed_recover_item(&r->d, index, depth))))
            return NULL;
        r->d.top[field->slot] = value;
    }
    r->d.at = p;
    while (tc_unlikely(more > 0) &&
           (!model->forbids_unknown || index < most + model->ignored_count))
        more = source_skip(r, depth) ? tc_read_seq_next(r, &r->d.at, frame, ++index) : -1;
    if (tc_unlikely(more > 0)) {
        /* A comma need not be followed by an item. */
        bool is_malformed = TC_READS_TEXT && next_token(r).kind == TC_TOKEN_ERROR;
        return is_malformed ? NULL : tc_typed_refuse_length(&r->d, model, length);
    }
    if (tc_unlikely(more < 0)) return NULL;
    if (tc_unlikely(index < lead + model->least))
        return tc_typed_refuse_length(&r->d, model, index);
    return tc_model_finish(&r->d, model, depth, false);
}

/* Reads a key of a dict. Errors inside it are not gathered one by one. */
TC_INLINE PyObject *typed_dict_key(tc_reader *r, const tc_node *node, tc_token token,
                                   size_t *misses, int depth) {
    tc_decoder *d = &r->d;
    bool gathering = d->typed.gathering;
    d->typed.gathering = false;
    PyObject *key = token.kind == TC_TOKEN_ERROR ? NULL : source_key(r, node, token, misses, depth);
    d->typed.gathering = gathering;
    if (tc_likely(key && tc_typed_may_hash(d, key, depth))) return key;
    Py_XDECREF(key);
    tc_typed_place(d, token.start);
    /* The cursor is past the key only if that is a single token. */
    if (token.kind != TC_TOKEN_SEQ && token.kind != TC_TOKEN_MAP &&
        (token.kind != TC_TOKEN_SPECIAL || source_object(r)))
        tc_typed_gather(d, depth);
    return placeholder(tc_typed_recover(d, TC_STEP_KEY, NULL, depth));
}

/* Reads the value of a key that no field has. */
TC_OUTLINE bool typed_unknown(tc_reader *r, const tc_model *model, tc_token token, int depth) {
    tc_decoder *d = &r->d;
    bool is_kept = model->extra || d->options->duplicate_keys == TC_DUPLICATES_ERROR;
    if (token.kind == TC_TOKEN_ASCII && !is_kept && !model->forbids_unknown)
        return tc_read_key_end(r, &d->at) && source_skip(r, depth);
    size_t misses = 0;
    PyObject *name = source_field_name(r, token), *value = NULL;
    PyObject *key = name && model->extra
                        ? typed_dict_key(r, model->extra->node->key, token, &misses, depth)
                        : Py_XNewRef(name);
    if (!name) {
        tc_fault_step(&d->fault, TC_STEP_KEY, NULL);
    } else if (!key || !tc_read_key_end(r, &d->at)) {
        Py_CLEAR(key);
    } else if (model->extra) {
        value = typed_next(r, model->extra->node->value, depth);
        if (!value) value = placeholder(tc_typed_recover_field(d, model->extra, name, depth));
    } else if (model->forbids_unknown) {
        tc_typed_refuse_unknown(d, name);
        tc_typed_place(d, token.start);
        value = placeholder(tc_typed_gather(d, depth - 1) &&
                            d->typed.error_count < TC_MOST_ERRORS && source_skip(r, depth));
    } else {
        value = placeholder(source_skip(r, depth));
    }
    bool done =
        value && (!is_kept || tc_model_store_unknown(d, model, key, Py_NewRef(value), token.start));
    Py_XDECREF(name);
    Py_XDECREF(key);
    Py_XDECREF(value);
    return done;
}

/* Reads the key of entry *index, which was not predicted, and stores its field. For an unknown key
 * it stores NULL and reads the value too, and perhaps further entries: *index is then the last. */
TC_OUTLINE bool typed_surprise(tc_reader *r, tc_cursor entry, const tc_model *model, size_t frame,
                               size_t *index, tc_model_field **field, int depth) {
    tc_cursor p = entry;
    tc_token token = tc_read_key(r, &p);
    r->d.at = p;
    if (tc_unlikely(token.kind == TC_TOKEN_ERROR)) return false;
    bool is_name = token.kind == TC_TOKEN_ASCII || token.kind == TC_TOKEN_UTF8;
    *field = is_name ? tc_lookup_find(&model->keys, token.span)->value : NULL;
    if (*field) return tc_read_key_end(r, &r->d.at);
    size_t next = token.kind == TC_TOKEN_ASCII
                      ? source_skip_run(r, model, entry, frame, *index, depth)
                      : *index;
    if (next == *index) return typed_unknown(r, model, token, depth);
    *index = next - 1;
    return next != SIZE_MAX;
}

/* Steals the value. */
TC_INLINE bool store_field(tc_decoder *d, const tc_model *model, const tc_model_field *field,
                           PyObject *value, tc_cursor p) {
    PyObject **slot = d->top + field->slot;
    if (tc_unlikely(*slot || model->kind == TC_MODEL_TYPEDDICT))
        return tc_model_store(d, model, field, value, p);
    *slot = value;
    return true;
}

/* A model from a map. If a case is `known`, its tag was the first entry, and has been read. */
TC_OUTLINE PyObject *typed_fields(tc_reader *r, tc_cursor p, const tc_model *model, size_t frame,
                                  const tc_case *known, int depth) {
    if (tc_unlikely(!tc_typed_reserve(&r->d, model->slots))) return NULL;
    tc_model_field **prediction = (tc_model_field **)&model->first;
    size_t index = 0;
    if (known) {
        index = 1;
        prediction = (tc_model_field **)&known->field->next;
        if (!store_field(&r->d, model, known->field, Py_NewRef(known->value), p)) return NULL;
    }
    int more;
    for (; (more = tc_read_map_next(r, &p, frame, index)) > 0; index++) {
        tc_model_field *field = tc_load_hint(prediction);
        if (tc_unlikely(!field || !tc_read_key_is(r, &p, field->text, field->size))) {
            tc_model_field *found;
            size_t last = index;
            if (!typed_surprise(r, p, model, frame, &last, &found, depth)) return NULL;
            index = last;
            p = r->d.at;
            if (!(field = found)) continue;
            if (field->predictable) tc_store_hint(prediction, field);
        }
        prediction = &field->next;
        PyObject *value = typed_value(r, &p, field->node, depth);
        if (tc_unlikely(!value) &&
            !(value = placeholder(tc_typed_recover_field(&r->d, field, field->key, depth))))
            return NULL;
        if (!store_field(&r->d, model, field, value, p)) return NULL;
    }
    r->d.at = p;
    return tc_likely(more == 0) ? tc_model_finish(&r->d, model, depth, false) : NULL;
}

/* Steals what a tag's node has made. */
TC_INLINE const tc_case *case_at(const tc_tagged *tagged, PyObject *index) {
    int64_t number = 0;
    bool is_null = index == Py_None;
    if (!is_null) tc_int_get(index, &number);
    Py_DECREF(index);
    return is_null ? tagged->null_case : &tagged->cases[number];
}

TC_OUTLINE PyObject *typed_tagged_map(tc_reader *r, const tc_tagged *tagged, size_t frame,
                                      int depth) {
    tc_read_position start = tc_read_mark(r, r->d.at);
    bool tag_was_first = false;
    PyObject *index = source_find_tag(r, tagged, frame, &tag_was_first, depth);
    if (!index) return NULL;
    const tc_case *found = case_at(tagged, index);
    if (tc_likely(tag_was_first && found->value))
        return typed_fields(r, r->d.at, found->model, frame, found, depth);
    return typed_fields(r, tc_read_rewind(r, start), found->model, frame, NULL, depth);
}

TC_OUTLINE PyObject *typed_tagged_array(tc_reader *r, const tc_tagged *tagged, size_t frame,
                                        int depth) {
    int more = tc_read_seq_next(r, &r->d.at, frame, 0);
    if (more == 0)
        return tc_typed_refuse(&r->d, "union_tag_not_found",
                               "Expected `array` of at least length 1, got 0");
    PyObject *index = more > 0 ? typed_token(r, tagged->node, next_token(r), depth) : NULL;
    if (more > 0 && !index) tc_fault_index(&r->d.fault, 0);
    return index ? typed_positions(r, r->d.at, case_at(tagged, index)->model, frame, 1, depth)
                 : NULL;
}

/* Moves to entry `so_far->index`, and reads its key. */
TC_INLINE int next_entry(tc_reader *r, size_t frame, dict_under_way *so_far) {
    int more = tc_read_map_next(r, &r->d.at, frame, so_far->index);
    if (more > 0) so_far->key = next_key(r);
    return more;
}

/* A source_start_dict that reads no entry. */
TC_INLINE int start_empty_dict(tc_reader *r, size_t frame, dict_under_way *so_far) {
    return (so_far->dict = PyDict_New()) ? next_entry(r, frame, so_far) : -1;
}

TC_OUTLINE PyObject *typed_dict(tc_reader *r, const tc_node *node, size_t frame, int depth) {
    tc_decoder *d = &r->d;
    size_t length = source_count(r, frame), misses = 0;
    if (node->map_constraints && length != SIZE_MAX &&
        !tc_constraints_length(node->map_constraints, &d->fault, "object", length))
        return NULL;
    dict_under_way so_far;
    so_far.dict = NULL;
    so_far.index = 0;
    int more = source_start_dict(r, node, frame, &so_far, depth);
    PyObject *dict = so_far.dict;
    tc_census census = {0};
    while (more > 0) {
        PyObject *key = typed_dict_key(r, node->key, so_far.key, &misses, depth), *value = NULL;
        if (key && tc_read_key_end(r, &d->at) && !(value = typed_next(r, node->value, depth)))
            value = placeholder(tc_typed_recover(d, TC_STEP_VALUE, key, depth));
        bool added =
            value &&
            (tc_typed_spoiled(d, depth) ||
             (source_insert(r, so_far.key, dict, key, value) == 0 &&
              tc_census_note(d, &census, dict, PyDict_GET_SIZE(dict), key, so_far.key.start))) &&
            tc_decoder_tick(d, 1);
        Py_XDECREF(key);
        Py_XDECREF(value);
        so_far.index++;
        more = added ? next_entry(r, frame, &so_far) : -1;
    }
    tc_census_clear(&census);
    if (more == 0 && !tc_typed_spoiled(d, depth))
        return tc_typed_entries(d, node, dict, length != SIZE_MAX);
    Py_XDECREF(dict);
    return NULL;
}

TC_INLINE PyObject *typed_array(tc_reader *r, const tc_node *node, tc_token token, int depth) {
    if (!(node->makes & TC_ARRAYS)) return tc_typed_mismatch(&r->d, node, "array");
    if (!tc_decoder_may_nest(&r->d, token.start, depth++)) return NULL;
    if (node->makes & TC_ITEMS) return typed_list(r, r->d.at, node, token.frame, depth);
    if (node->array_tagged) return typed_tagged_array(r, node->array_tagged, token.frame, depth);
    return typed_positions(r, r->d.at, node->array_model, token.frame, 0, depth);
}

TC_INLINE PyObject *typed_map(tc_reader *r, const tc_node *node, tc_token token, int depth) {
    if (!(node->makes & TC_MAPS)) return tc_typed_mismatch(&r->d, node, "object");
    if (!tc_decoder_may_nest(&r->d, token.start, depth++)) return NULL;
    if (node->makes & TC_ENTRIES) return typed_dict(r, node, token.frame, depth);
    if (node->map_tagged) return typed_tagged_map(r, node->map_tagged, token.frame, depth);
    return typed_fields(r, r->d.at, node->map_model, token.frame, NULL, depth);
}

/* The value that starts with a token already read, for any node, leaving its detours aside. */
TC_OUTLINE PyObject *typed_token(tc_reader *r, const tc_node *node, tc_token token, int depth) {
    tc_decoder *d = &r->d;
    if (node->makes & TC_ANY) {
        PyObject *value = source_untyped(r, token, depth);
        return value && node->frozen && d->typed.dialect->freezes_keys
                   ? tc_decoder_freeze(d, token.start, value, depth, TC_FREEZER)
                   : value;
    }
    if (token.kind == TC_TOKEN_SPECIAL) token = tc_read_unwrap(r, token);
    switch (token.kind) {
    case TC_TOKEN_NULL: return tc_typed_null(d, node);
    case TC_TOKEN_FALSE:
    case TC_TOKEN_TRUE: return tc_typed_bool(d, node, token.kind == TC_TOKEN_TRUE);
    case TC_TOKEN_INT: return tc_typed_int(d, node, token.integer);
    case TC_TOKEN_FLOAT:
        return tc_typed_float(d, node, token.real, TC_READS_TEXT ? token.span : (tc_span){NULL, 0});
    case TC_TOKEN_ASCII:
    case TC_TOKEN_UTF8: return tc_typed_text(d, node, token.span);
    case TC_TOKEN_BYTES: return tc_typed_bytes(d, node, token.span);
    case TC_TOKEN_SEQ: return typed_array(r, node, token, depth);
    case TC_TOKEN_MAP: return typed_map(r, node, token, depth);
    case TC_TOKEN_SPECIAL: return source_special(r, node, token, depth);
    default: return NULL;
    }
}

#include "engine/decode/templates/detours.h"

#endif
