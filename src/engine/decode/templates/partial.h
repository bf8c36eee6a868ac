/* Decoding input that may stop anywhere, as a template: include a reader.h that defines
 * TC_READS_CUT_INPUT first.
 *
 * A value is *open* if the input ends inside it. The reader finds the open values beforehand: one
 * container at each depth, and at most one scalar. Every other value is decoded as usual, so only
 * the open containers go through the loops here, which call no validator and check no constraint.
 *
 * A function that decodes a value returns it, or NULL as in typed.h, or LEFT_OUT. A NULL `node`
 * stands for no type. After an open value the cursor is at the end. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_PARTIAL_H
#define TC_ENGINE_DECODE_TEMPLATES_PARTIAL_H

#include "engine/decode/cut.h"
#include "engine/decode/templates/path.h"
#include "values/struct/struct.h"

/* For an open value that has no meaning yet. It is no reference. */
#define LEFT_OUT TC_NODEFAULT

static PyObject *open_value(tc_reader *r, const tc_node *node, int depth);

TC_INLINE bool is_open(tc_reader *r, int depth) {
    const tc_cut *cut = r->d.cut;
    tc_cursor start = r->d.at = source_start(r);
    return start >= cut->scalar || (depth < cut->depth && start == cut->containers[depth]);
}

/* tc_decoder_forgive_cut, which also drops what the failed reading has left on the stack. */
static bool forgive_cut(tc_decoder *d, size_t height) {
    if (!tc_decoder_forgive_cut(d)) return false;
    tc_decoder_unwind(d, height);
    return true;
}

/* Checks the open value at `start`, which may be as far as it goes. */
static PyObject *leave_out(tc_reader *r, tc_cursor start, int depth) {
    size_t height = tc_decoder_height(&r->d);
    r->d.at = start;
    if (start == r->d.end || (start == r->d.cut->scalar && r->d.cut->is_text)) {
        r->d.at = r->d.end;
        return LEFT_OUT;
    }
    return source_skip(r, depth) || forgive_cut(&r->d, height) ? LEFT_OUT : NULL;
}

/* The next value, open or not. */
static PyObject *any_value(tc_reader *r, const tc_node *node, int depth) {
    tc_decoder *d = &r->d;
    if (!is_open(r, depth)) return decode_whole(r, node, depth);
    tc_cursor start = d->at;
    size_t height = tc_decoder_height(d);
    PyObject *value = open_value(r, node, depth);
    if (value || !node) return value;
    tc_typed_place(d, start);
    if (PyErr_Occurred() && !tc_typed_gather(d, depth)) return NULL;
    tc_decoder_unwind(d, height);
    d->at = d->end;
    return NULL;
}

/* As tc_read_seq_next and tc_read_map_next, with the end of the input as the container's. */
TC_INLINE int next_in_open(tc_reader *r, bool is_map, size_t index) {
    if (tc_read_done(r, &r->d.at)) return 0;
    int more =
        is_map ? tc_read_map_next(r, &r->d.at, 0, index) : tc_read_seq_next(r, &r->d.at, 0, index);
    return more > 0 && tc_read_done(r, &r->d.at) ? 0 : more;
}

/* Moves to entry `index`, and past its key if a value begins after that. The cursor is then as
 * before tc_read_key_end. Returns as next_in_open does. */
static int next_open_key(tc_reader *r, size_t index, tc_token *key) {
    tc_decoder *d = &r->d;
    int more = next_in_open(r, true, index);
    if (more <= 0) return more;
    if (d->at == d->cut->scalar && d->cut->is_text) {
        d->at = d->end;
        return 0;
    }
    if ((*key = next_key(r)).kind == TC_TOKEN_ERROR) return -1;
    tc_cursor p = d->at;
    if (!tc_read_done(r, &p) && !tc_read_key_end(r, &p)) return -1;
    if (!tc_read_done(r, &p)) return 1;
    d->at = p;
    return skip_token(r, *key, false, 0) ? 0 : -1;
}

/* Pushes an item. With `all_errors`, a bad one is replaced. */
static bool push_item(tc_decoder *d, PyObject *item, size_t index, int depth) {
    if (!item) item = placeholder(tc_typed_recover_item(d, index, depth));
    return item && tc_decoder_push(d, item);
}

static PyObject *open_list(tc_reader *r, const tc_node *node, int depth) {
    size_t count = 0;
    int more;
    for (; (more = next_in_open(r, false, count)) > 0; count++) {
        PyObject *item = any_value(r, node ? node->item : NULL, depth);
        if (item == LEFT_OUT) break;
        if (!push_item(&r->d, item, count, depth)) return NULL;
    }
    if (more < 0) return NULL;
    if (node) return tc_typed_items(&r->d, node, count, depth);
    PyObject *list = tc_list_from_items(r->d.top - count, count);
    if (list) r->d.top -= count;
    return list;
}

/* Reads the entry whose key is `token` into the dict. */
static bool read_entry(tc_reader *r, const tc_node *node, PyObject *dict, tc_census *census,
                       tc_token token, size_t *misses, int depth) {
    tc_decoder *d = &r->d;
    PyObject *key = node ? typed_dict_key(r, node->key, token, misses, depth)
                         : decode_text_key(r, token, misses);
    if (!key || !tc_read_key_end(r, &d->at)) return Py_XDECREF(key), false;
    PyObject *value = any_value(r, node ? node->value : NULL, depth);
    if (!value) value = placeholder(tc_typed_recover(d, TC_STEP_VALUE, key, depth));
    bool done =
        value && (value == LEFT_OUT || (node && tc_typed_spoiled(d, depth)) ||
                  (tc_decoder_insert(d, token.start, dict, key, value) == 0 &&
                   tc_census_note(d, census, dict, PyDict_GET_SIZE(dict), key, token.start)));
    Py_DECREF(key);
    if (value != LEFT_OUT) Py_XDECREF(value);
    return done && tc_decoder_tick(d, 1);
}

static PyObject *open_dict(tc_reader *r, const tc_node *node, int depth) {
    PyObject *dict = PyDict_New();
    tc_census census = {0};
    tc_token key;
    int more = dict ? 1 : -1;
    for (size_t index = 0, misses = 0; more > 0 && (more = next_open_key(r, index, &key)) > 0;
         index++)
        if (!read_entry(r, node, dict, &census, key, &misses, depth)) more = -1;
    tc_census_clear(&census);
    if (more < 0 || (node && tc_typed_spoiled(&r->d, depth))) Py_CLEAR(dict);
    return dict && node ? tc_typed_entries(&r->d, node, dict, true) : dict;
}

/* Puts UNSET in the slots of the required fields that have not come, also in flattened parts. */
static void mark_unset(const tc_model *model, PyObject **slots) {
    for (size_t i = 0; i < model->count; i++) {
        const tc_model_field *field = &model->fields[i];
        bool is_due = field->required;
        for (size_t j = 0; field->part && j < field->part->slots; j++)
            is_due |= slots[field->part_start + j] != NULL;
        if (is_due && field->part)
            mark_unset(field->part, slots + field->part_start);
        else if (is_due && !slots[i])
            slots[i] = Py_NewRef(TC_UNSET);
    }
}

static PyObject *finish_open_model(tc_decoder *d, const tc_model *model, int depth) {
    mark_unset(model, d->top - model->slots);
    d->typed.model_is_open = true;
    PyObject *result = tc_model_finish(d, model, depth, false);
    d->typed.model_is_open = false;
    return result;
}

/* A model from an array, from item `index`: a tag that has been read counts as the first. */
static PyObject *open_positions(tc_reader *r, const tc_model *model, size_t index, int depth) {
    tc_decoder *d = &r->d;
    size_t lead = model->tag != NULL, most = lead + model->count;
    if (!tc_typed_reserve(d, model->slots)) return NULL;
    int more;
    for (; (more = next_in_open(r, false, index)) > 0 && index < most; index++) {
        const tc_model_field *field = &model->fields[index < lead ? model->count : index - lead];
        PyObject *value = any_value(r, field->node, depth);
        if (value == LEFT_OUT) break;
        if (!value && !(value = placeholder(tc_typed_conceal(d, field, depth) &&
                                            tc_typed_recover_item(d, index, depth))))
            return NULL;
        d->top[field->slot] = value;
    }
    for (; more > 0 && index >= most; more = next_in_open(r, false, ++index)) {
        if (!leave_out(r, d->at, depth)) return NULL;
        if (model->forbids_unknown && index >= most + model->ignored_count)
            return tc_typed_refuse_length(d, model, SIZE_MAX);
    }
    if (more < 0) return NULL;
    if (model->kind != TC_MODEL_TUPLE || tc_typed_spoiled(d, depth))
        return finish_open_model(d, model, depth);
    /* A plain tuple has no fields to hold UNSET, so it is closed like any array. */
    size_t count = tc_min(index, most);
    PyObject *tuple = tc_tuple_from_items(d->top - model->slots, count);
    if (tuple) d->top -= model->slots;
    return tuple;
}

/* Reads the open value of a key that only the model's `extra` field takes. */
static bool read_open_extra(tc_reader *r, const tc_model *model, tc_token token, int depth) {
    tc_decoder *d = &r->d;
    size_t misses = 0;
    PyObject *key = typed_dict_key(r, model->extra->node->key, token, &misses, depth);
    if (!key || !tc_read_key_end(r, &d->at)) return Py_XDECREF(key), false;
    PyObject *value = any_value(r, model->extra->node->value, depth);
    if (!value) value = placeholder(tc_typed_recover_field(d, model->extra, key, depth));
    bool done =
        value && (value == LEFT_OUT || tc_model_store_unknown(d, model, key, value, token.start));
    Py_DECREF(key);
    return done;
}

static bool read_unknown(tc_reader *r, const tc_model *model, tc_token token, int depth) {
    tc_decoder *d = &r->d;
    size_t height = tc_decoder_height(d);
    tc_cursor after_key = d->at;
    if (!tc_read_key_end(r, &d->at)) return false;
    bool is_open_extra = model->extra && is_open(r, depth);
    d->at = after_key;
    if (is_open_extra) return read_open_extra(r, model, token, depth);
    return typed_unknown(r, model, token, depth) || forgive_cut(d, height);
}

static PyObject *open_fields(tc_reader *r, const tc_model *model, int depth) {
    tc_decoder *d = &r->d;
    if (!tc_typed_reserve(d, model->slots)) return NULL;
    tc_token key;
    int more;
    for (size_t index = 0; (more = next_open_key(r, index, &key)) > 0; index++) {
        const tc_model_field *field = tc_lookup_find(&model->keys, key.span)->value;
        if (!(field ? tc_read_key_end(r, &d->at) : read_unknown(r, model, key, depth))) return NULL;
        if (!field) continue;
        PyObject *value = any_value(r, field->node, depth);
        if (value == LEFT_OUT) break;
        if (!value) value = placeholder(tc_typed_recover_field(d, field, field->key, depth));
        if (!value || !store_field(d, model, field, value, key.start)) return NULL;
    }
    return more < 0 ? NULL : finish_open_model(d, model, depth);
}

/* The member of a tagged union, whose container starts at `start`, once its tag has come. */
static PyObject *open_tagged(tc_reader *r, const tc_tagged *tagged, tc_token token, int depth) {
    tc_decoder *d = &r->d;
    bool is_map = token.kind == TC_TOKEN_MAP, tag_was_first;
    size_t height = tc_decoder_height(d);
    tc_cursor inside = d->at, end = d->end;
    /* A number that could go on is no tag yet. */
    if (d->cut->is_number) d->end = d->cut->scalar;
    PyObject *index = is_map ? source_find_tag(r, tagged, 0, &tag_was_first, depth)
                             : typed_token(r, tagged->node, next_token(r), depth);
    d->end = end;
    if (!index && forgive_cut(d, height)) return leave_out(r, token.start, depth - 1);
    if (!index && !is_map) tc_fault_index(&d->fault, 0);
    if (!index) return NULL;
    const tc_model *model = case_at(tagged, index)->model;
    if (!is_map) return open_positions(r, model, 1, depth);
    d->at = inside;
    return open_fields(r, model, depth);
}

/* An open container, for a node that has no detour for it. */
static PyObject *open_container(tc_reader *r, const tc_node *node, int depth) {
    tc_token token = next_token(r);
    bool is_map = token.kind == TC_TOKEN_MAP;
    if (token.kind == TC_TOKEN_ERROR) return NULL;
    if (node && !(node->makes & (is_map ? TC_MAPS : TC_ARRAYS)))
        return tc_typed_mismatch(&r->d, node, is_map ? "object" : "array");
    if (!tc_decoder_may_nest(&r->d, token.start, depth++)) return NULL;
    if (!node || node->makes & (is_map ? TC_ENTRIES : TC_ITEMS))
        return is_map ? open_dict(r, node, depth) : open_list(r, node, depth);
    const tc_tagged *tagged = is_map ? node->map_tagged : node->array_tagged;
    if (tagged) return open_tagged(r, tagged, token, depth);
    return is_map ? open_fields(r, node->map_model, depth)
                  : open_positions(r, node->array_model, 0, depth);
}

/* The value as the detour's member has it, or LEFT_OUT if it does not fit. For a `Before`, without
 * which it need not fit, and for an adapted container, which is then made of it. */
static PyObject *try_open_member(tc_reader *r, const tc_detour *detour, int depth) {
    tc_decoder *d = &r->d;
    checkpoint start = checkpoint_here(r);
    bool gathering = d->typed.gathering;
    d->typed.gathering = false;
    PyObject *value = open_value(r, detour->members[0], depth);
    d->typed.gathering = gathering;
    if (value != LEFT_OUT && detour->kind == TC_DETOUR_CUSTOM)
        value = tc_typed_apply(d, detour, value);
    if (value || !PyErr_ExceptionMatches(tc_errors.ValidationError)) return value;
    tc_fault_dismiss(&d->fault);
    go_back(r, &start);
    return leave_out(r, d->at, depth);
}

/* Whether the class is one such as deque or OrderedDict, and no hook is to be asked about it. */
static bool is_adapted_container(const tc_decoder *d, const tc_detour *custom, int form) {
    if (d->options->hook || custom->count == 0 || custom->array) return false;
    if (form == TC_FORM_ARRAY) return (custom->members[0]->makes & TC_ITEMS) != 0;
    return form == TC_FORM_MAP && PyType_Check(custom->cls) &&
           PyType_HasFeature((PyTypeObject *)custom->cls, Py_TPFLAGS_MAPPING);
}

/* The one member of an untagged union that a value of this form could be, or else NULL. */
static const tc_node *only_candidate(const tc_decoder *d, const tc_detour *untagged, int form) {
    const tc_node *found = NULL;
    for (size_t i = 0; i < untagged->count; i++) {
        if (!might_fit(d, untagged->members[i], form)) continue;
        if (found) return NULL;
        found = untagged->members[i];
    }
    return found;
}

static PyObject *open_detour(tc_reader *r, const tc_detour *detour, int form, int depth) {
    const tc_node *member = NULL;
    if (detour->kind == TC_DETOUR_BEFORE ||
        (detour->kind == TC_DETOUR_CUSTOM && is_adapted_container(&r->d, detour, form)))
        return try_open_member(r, detour, depth);
    if (detour->kind == TC_DETOUR_AFTER || detour->kind == TC_DETOUR_CHECK)
        member = detour->members[0];
    if (detour->kind == TC_DETOUR_UNTAGGED) member = only_candidate(&r->d, detour, form);
    return member ? open_value(r, member, depth) : leave_out(r, r->d.at, depth);
}

/* A number or a word that reaches the end. A whole word cannot go on, and a message that is one
 * number is whole as it is. */
static PyObject *open_word(tc_reader *r, const tc_node *node, int depth) {
    tc_cursor start = r->d.at;
    if (start == r->d.end) return LEFT_OUT;
    if (next_token(r).kind == TC_TOKEN_ERROR)
        return tc_decoder_forgive_cut(&r->d) ? LEFT_OUT : NULL;
    if (r->d.at == r->d.end && r->d.cut->is_number && depth > 0) return LEFT_OUT;
    r->d.at = start;
    return decode_whole(r, node, depth);
}

/* The open value at the cursor. */
static PyObject *open_value(tc_reader *r, const tc_node *node, int depth) {
    tc_decoder *d = &r->d;
    tc_cursor start = d->at;
    bool is_scalar = start >= d->cut->scalar;
    if (is_scalar && !(d->cut->is_text && start == d->cut->scalar))
        return open_word(r, node, depth);
    int form = is_scalar ? TC_FORM_STR : source_form(r, next_token(r));
    if (form < 0) return NULL;
    d->at = start;
    if (node && node->routes) {
        const tc_detour *detour =
            node->wrapper && !node->makes ? node->wrapper : node->routes[form];
        if (detour) return open_detour(r, detour, form, depth);
    }
    if (node && node->makes & TC_ANY) node = NULL;
    if (node && (is_scalar ? !(node->makes & TC_STR) : node->makes & (TC_RAW | TC_IGNORED)))
        return leave_out(r, start, depth);
    if (!is_scalar) return open_container(r, node, depth);
    d->cut->text_was_read = true;
    PyObject *text = tc_read_cut_text(r, start);
    d->at = d->end;
    return text;
}

/* A path_end_decoder. */
static PyObject *decode_open_path_end(tc_reader *r, const tc_node *root, int depth) {
    PyObject *value = any_value(r, root, depth);
    return value == LEFT_OUT ? tc_decoder_truncated(&r->d) : value;
}

/* Ends decoding that has given `result`, which it steals: text that nothing has read is checked. */
static PyObject *check_unread_text(tc_reader *r, PyObject *result) {
    const tc_cut *cut = r->d.cut;
    if (!cut->is_text || cut->text_was_read) return result;
    bool was_too_short = !result && tc_decoder_forgive_cut(&r->d);
    if (!result && !was_too_short) return NULL;
    tc_cursor resume = r->d.at;
    PyObject *text = tc_read_cut_text(r, cut->scalar);
    r->d.at = resume;
    if (!text) Py_CLEAR(result);
    if (text && was_too_short) tc_decoder_truncated(&r->d);
    Py_XDECREF(text);
    return result;
}

#endif
