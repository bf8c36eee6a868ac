/* The values that may have to be read twice: custom types, hooks, validators, codecs, untagged
 * unions, and everything under `all_errors`. Part of typed.h. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_DETOURS_H
#define TC_ENGINE_DECODE_TEMPLATES_DETOURS_H

#include "engine/decode/templates/array.h"
#include "engine/decode/typed/steps.h"

/* The start of a value, and how the stack stood there. */
typedef struct {
    tc_read_position position;
    size_t height;
} checkpoint;

TC_INLINE checkpoint checkpoint_here(tc_reader *r) {
    return (checkpoint){tc_read_mark(r, r->d.at), tc_decoder_height(&r->d)};
}

TC_INLINE void go_back(tc_reader *r, const checkpoint *start) {
    if (tc_decoder_height(&r->d) > start->height) tc_decoder_unwind(&r->d, start->height);
    r->d.at = tc_read_rewind(r, start->position);
}

TC_OUTLINE PyObject *typed_custom(tc_reader *r, const tc_detour *custom, tc_token token,
                                  const checkpoint *start, int depth) {
    PyObject *object = source_object(r);
    bool declined = !r->d.options->hook && custom->count > 0;
    if (!declined) {
        PyObject *value = source_untyped(r, token, depth);
        if (value) value = tc_typed_custom(&r->d, custom, value, &declined);
        if (!declined) return value;
    }
    go_back(r, start);
    if (custom->array) return typed_ndarray(r, custom, depth);
    int is_ready = object ? tc_validate_adapted(&r->d, custom, object, depth) : 0;
    if (is_ready) return is_ready > 0 ? Py_NewRef(object) : NULL;
    return tc_typed_run_validator(&r->d, custom, typed_next(r, custom->members[0], depth), depth);
}

/* Whether a value of this form could be one of this node's. */
TC_INLINE bool might_fit(const tc_decoder *d, const tc_node *node, int form) {
    bool is_container = form == TC_FORM_ARRAY || form == TC_FORM_MAP;
    return node->forms >> form & 1 || form == TC_FORM_OTHER ||
           (!is_container && (!d->options->strict || d->typed.in_text_key || node->coerces));
}

/* Whether convert has been given what the codec would make, and not what it would read: 1, 0 or -1.
 */
TC_INLINE int is_decoded_already(tc_reader *r, const tc_detour *coded, PyObject *object) {
    if (!r->d.options->object || r->d.typed.in_text_key) return 0;
    const tc_node *wire = coded->members[0];
    int form = source_form(r, next_token(r));
    bool fits_wire = form == TC_FORM_OTHER
                         ? tc_node_all_kinds(wire) & tc_kind_of_class(Py_TYPE(object))
                         : wire->forms >> form & 1u;
    if (fits_wire && !PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_HEAPTYPE)) return 0;
    const tc_detour *route;
    int is_target = tc_validate_route(coded->target, object, &route);
    /* A subclass of what the wire takes is decoded only if the target names that very class. */
    return is_target > 0 && fits_wire ? route && route->kind == TC_DETOUR_CUSTOM : is_target;
}

/* The next value, through a validator or a codec. */
TC_OUTLINE PyObject *typed_wrapped(tc_reader *r, const tc_detour *detour, int depth) {
    tc_decoder *d = &r->d;
    PyObject *value, *object = source_object(r);
    if (detour->kind == TC_DETOUR_BEFORE) {
        value = tc_typed_run_validator(d, detour, source_untyped(r, next_token(r), depth), depth);
        return tc_typed_convert_result(d, detour->members[0], value, depth);
    }
    int is_ready = object && detour->target ? is_decoded_already(r, detour, object) : 0;
    if (is_ready < 0) return NULL;
    value = is_ready ? Py_NewRef(object)
                     : tc_typed_run_validator(d, detour, typed_next(r, detour->members[0], depth),
                                              depth);
    if (value && (is_ready || detour->is_constrained) &&
        !tc_validate(d, detour->target, value, depth))
        Py_CLEAR(value);
    return value;
}

/* What a verdict holds. The object is held to keep its address from being another's. The value is
 * None if the member did not fit. */
enum { VERDICT_OBJECT, VERDICT_VALUE, VERDICT_AFTERMATH };

/* How things stood once the value was built. */
typedef struct {
    tc_read_position end;
    size_t exposures;
} aftermath;

/* Tries a member inside another trial, and remembers the outcome. Otherwise a recursive union would
 * try every member at every level, in exponential time, and build what fits once for each level
 * around it. NULL with no exception means that it does not fit. */
TC_INLINE PyObject *try_once(tc_reader *r, const tc_node *member, int form, int depth) {
    tc_decoder *d = &r->d;
    /* A model is the same in every union that has it. */
    const void *model = form == TC_FORM_ARRAY ? member->array_model : member->map_model;
    const void *subject = model ? model : member;
    tc_cursor place = d->at;
    aftermath after;
    PyObject *object = source_object(r), *verdict = tc_typed_recall(d, subject, place);
    if (verdict) {
        PyObject *value = PyTuple_GET_ITEM(verdict, VERDICT_VALUE);
        if (value == Py_None) return NULL;
        memcpy(&after, PyBytes_AS_STRING(PyTuple_GET_ITEM(verdict, VERDICT_AFTERMATH)),
               sizeof after);
        if (Py_REFCNT(value) > 1 || after.exposures != d->typed.exposures)
            return typed_next(r, member, depth);
        /* The trial that it was built for has failed, and no Python code has seen it since. */
        d->at = tc_read_rewind(r, after.end);
        return Py_NewRef(value);
    }
    PyObject *value = PyErr_Occurred() ? NULL : typed_next(r, member, depth);
    if (!value && !PyErr_ExceptionMatches(tc_errors.ValidationError)) return NULL;
    if (!value) tc_fault_dismiss(&d->fault);
    if (value == Py_None) return value;
    after = (aftermath){tc_read_mark(r, d->at), d->typed.exposures};
    if (!tc_typed_remember(d, subject, place,
                           Py_BuildValue("(OOy#)", object ? object : Py_None,
                                         value ? value : Py_None, &after,
                                         (Py_ssize_t)sizeof after)))
        Py_CLEAR(value);
    return value;
}

/* The value of the first member that fits. */
TC_INLINE PyObject *try_members(tc_reader *r, const tc_detour *untagged, const checkpoint *start,
                                int form, int depth) {
    tc_decoder *d = &r->d;
    bool gathering = d->typed.gathering, may_recur = d->typed.trials > 0 && form >= TC_FORM_ARRAY;
    PyObject *value = NULL, *reasons = NULL;
    size_t i = 0;
    d->typed.gathering = false;
    d->typed.trials++;
    for (; i < untagged->count; i++) {
        const tc_node *member = untagged->members[i];
        if (!might_fit(d, member, form)) continue;
        value = may_recur ? try_once(r, member, form, depth) : typed_next(r, member, depth);
        if (value) break;
        if (PyErr_Occurred()) {
            PyObject *reason = tc_typed_dismiss(d);
            bool noted = reason && (reasons || (reasons = PyList_New(0))) &&
                         PyList_Append(reasons, reason) == 0;
            Py_XDECREF(reason);
            if (!noted) break;
        }
        go_back(r, start);
    }
    d->typed.trials--;
    d->typed.gathering = gathering;
    if (i == untagged->count) tc_typed_refuse_untagged(d, d->typed.trials ? NULL : reasons);
    Py_XDECREF(reasons);
    return value;
}

TC_OUTLINE PyObject *typed_untagged(tc_reader *r, const tc_node *node, const tc_detour *untagged,
                                    const checkpoint *start, int form, int depth) {
    size_t candidates = 0, index = 0;
    for (size_t i = untagged->count; i-- > 0;) {
        if (!might_fit(&r->d, untagged->members[i], form)) continue;
        candidates++;
        index = i;
    }
    if (candidates == 0) return typed_token(r, node, next_token(r), depth);
    if (candidates == 1) return typed_next(r, untagged->members[index], depth);
    return try_members(r, untagged, start, form, depth);
}

TC_INLINE PyObject *typed_detour(tc_reader *r, const tc_node *node, const checkpoint *start,
                                 int depth) {
    if (node->wrapper && !node->makes) return typed_wrapped(r, node->wrapper, depth);
    tc_token token = next_token(r);
    tc_cursor after_token = r->d.at;
    int form = source_form(r, token);
    if (form < 0) return NULL;
    /* Finding the form may have looked inside the token. */
    if (r->d.at != after_token) {
        go_back(r, start);
        token = next_token(r);
    }
    if (form == TC_FORM_COUNT && !node->wrapper) {
        PyObject *object = source_untyped(r, token, depth);
        if (object) Py_SETREF(object, tc_typed_convert(&r->d, node, object, depth));
        return object;
    }
    const tc_detour *detour = form == TC_FORM_COUNT ? node->wrapper : node->routes[form], *by_class;
    if (form == TC_FORM_OTHER && source_object(r) && detour && tc_detour_wraps(detour)) {
        /* An object's class tells more than its form does. */
        int is_known = tc_validate_route(node, source_object(r), &by_class);
        if (is_known < 0) return NULL;
        if (is_known) detour = by_class;
    }
    if (!detour || (detour->kind > TC_DETOUR_BEFORE && form < TC_FORM_OTHER && !source_object(r) &&
                    !might_fit(&r->d, detour->members[0], form)))
        return typed_token(r, node, token, depth);
    if (detour->kind == TC_DETOUR_CUSTOM) return typed_custom(r, detour, token, start, depth);
    if (detour->kind == TC_DETOUR_HOOKED)
        return tc_typed_apply(&r->d, detour, source_untyped(r, token, depth));
    go_back(r, start);
    if (tc_detour_wraps(detour)) return typed_wrapped(r, detour, depth);
    return typed_untagged(r, node, detour, start, form, depth);
}

TC_OUTLINE PyObject *typed_careful(tc_reader *r, const tc_node *node, int depth) {
    tc_decoder *d = &r->d;
    checkpoint start = checkpoint_here(r);
    PyObject *value = node->routes                ? typed_detour(r, node, &start, depth)
                      : node->makes == TC_RAW     ? source_raw(r, node, depth)
                      : node->makes == TC_IGNORED ? placeholder(source_skip(r, depth))
                                                  : typed_token(r, node, next_token(r), depth);
    if (value) return value;
    bool is_raised = PyErr_Occurred() != NULL;
    if (is_raised && !PyErr_ExceptionMatches(tc_errors.ValidationError)) return NULL;
    tc_read_position end = tc_read_mark(r, d->at);
    go_back(r, &start);
    tc_typed_place(d, source_start(r));
    if (!is_raised)
        d->at = tc_read_rewind(r, end);
    else if (tc_typed_gather(d, depth) && d->typed.error_count < TC_MOST_ERRORS)
        source_skip(r, depth);
    return NULL;
}

#endif
