/* Encoding, as a template: include a format's writer.h first. This file chooses how each object is
 * written, and has the plain path. walk.h has the terms and the invariants.
 *
 *   a builtin scalar            encode_scalar, inline
 *   a dict, a list, a tuple     walk.h; or dicts.h, for a dict that the walk cannot take
 *   a class that has a way      leaves.h, models.h, or the walk as for its base
 *   anything else               the plain path: a drop-in's rules, or else type_hooks, the class's
 *                               codec, the writer's tc_write_special, and last the kind */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_ENCODE_H
#define TC_ENGINE_ENCODE_TEMPLATES_ENCODE_H

#include "engine/contracts/format.h"
#include "engine/contracts/writer.h"
#include "engine/encode/forms.h"
#include "engine/encode/templates/array.h"
#include "engine/encode/templates/floats.h"
#include "engine/encode/templates/level.h"
#include "io/input.h"
#include "values/raw.h"

TC_INLINE uint8_t *encode_container(tc_writer *w, uint8_t *p, PyObject *container, int depth);
static uint8_t *encode_struct(tc_writer *w, uint8_t *p, PyObject *object, int depth);
TC_INLINE uint8_t *encode_fields(tc_writer *w, uint8_t *p, PyObject *object, tc_class_plan *plan,
                                 int depth);
static uint8_t *encode_other(tc_writer *w, uint8_t *p, PyObject *object, int depth);
static uint8_t *encode_plainly(tc_writer *w, uint8_t *p, PyObject *object, int depth);

TC_INLINE uint8_t *make_room(tc_writer *w, uint8_t *p) { return tc_out_reserve(&w->e.out, p, 0); }

/* Writes a scalar, or returns false. */
TC_INLINE bool encode_scalar(tc_writer *w, uint8_t **p, PyObject *object) {
    const tc_inline_types *types = &w->e.inline_types;
    PyTypeObject *type = Py_TYPE(object);
#ifdef TC_WRITES_OBJECTS
    if (type == types->integer || type == types->real) {
        *p = tc_write_object(w, *p, object);
        return true;
    }
#endif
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

#include "engine/encode/templates/leaves.h"

/* A dict whose order is that of its storage. */
TC_INLINE uint8_t *encode_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth);

TC_INLINE uint8_t *encode_bytes(tc_writer *w, uint8_t *p, PyObject *bytes) {
    return tc_write_bytes(w, p, (const uint8_t *)PyBytes_AS_STRING(bytes),
                          (size_t)PyBytes_GET_SIZE(bytes));
}

TC_OUTLINE uint8_t *encode_any_bytes(tc_writer *w, uint8_t *p, PyObject *bytes) {
    return encode_bytes(w, p, bytes);
}

/* What is no scalar, bytes or leaf, given its slot and its way. Python code may run. */
TC_INLINE uint8_t *encode_held(tc_writer *w, uint8_t *p, PyObject *object,
                               const tc_class_slot *slot, tc_way way, int depth) {
    const tc_inline_types *types = &w->e.inline_types;
    tc_held held = {w->e.held, Py_NewRef(object)};
    w->e.held = &held;
    if (way == TC_WAY_STRUCT)
        p = encode_struct(w, p, object, depth);
    else if (way == TC_WAY_SLOTS || way == TC_WAY_ATTRIBUTES)
        p = encode_fields(w, p, object, slot->plan, depth);
    else if (Py_TYPE(object) == types->dict)
        p = encode_dict(w, p, object, depth);
    else if (Py_TYPE(object) == types->list)
        p = encode_container(w, p, object, depth);
    else
        p = encode_other(w, p, object, depth);
    w->e.held = held.outer;
    Py_DECREF(object);
    return p;
}

/* Writes a scalar, bytes or a leaf from a borrowed reference. For anything else it returns false,
 * with what encode_held takes. */
TC_INLINE bool encode_borrowed(tc_writer *w, uint8_t **p, PyObject *object,
                               const tc_class_slot **slot, tc_way *way) {
    if (encode_scalar(w, p, object)) return true;
    if (tc_unlikely(Py_TYPE(object) == w->e.inline_types.bytes)) {
        *p = encode_any_bytes(w, *p, object);
        return true;
    }
    *way = tc_encoder_way(&w->e, *slot = tc_encoder_slot(&w->e, Py_TYPE(object)));
    uint8_t *end = tc_way_is_leaf(*way) ? encode_leaf(w, *p, object, *slot) : tc_declined;
    if (end == tc_declined) return false;
    *p = end;
    return true;
}

TC_INLINE uint8_t *encode_inline(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    const tc_class_slot *slot;
    tc_way way;
    return encode_borrowed(w, &p, object, &slot, &way)
               ? p
               : encode_held(w, p, object, slot, way, depth);
}

TC_OUTLINE uint8_t *tc_encode_value(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    p = make_room(w, p);
    return tc_likely(p) ? encode_inline(w, p, object, depth) : NULL;
}

/* In the terse copy of a loop the value's code is inline, and the other copy calls it. */
TC_INLINE uint8_t *encode_value_as(tc_writer *w, uint8_t *p, PyObject *object, int depth,
                                   bool terse) {
    return terse ? encode_inline(as(w, terse), p, object, depth)
                 : tc_encode_value(w, p, object, depth);
}

/* Steals the replacement, which may be NULL after an error. */
TC_INLINE uint8_t *encode_instead(tc_writer *w, uint8_t *p, PyObject *replacement, int depth) {
    if (!replacement) return NULL;
    p = tc_encode_value(w, p, replacement, depth);
    Py_DECREF(replacement);
    return p;
}

#include "engine/encode/templates/dicts.h"
#include "engine/encode/templates/walk.h"

TC_INLINE uint8_t *encode_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth) {
    return tc_unlikely(w->e.sorts) ? encode_any_dict(w, p, dict, depth)
                                   : encode_container(w, p, dict, depth);
}

#include "engine/encode/templates/models.h"

static uint8_t *encode_set(tc_writer *w, uint8_t *p, PyObject *set, int depth) {
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
    /* A set with a form comes as a private list. */
    PyObject *items = PyAnySet_Check(set) ? tc_set_items(set) : Py_NewRef(set);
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

TC_OUTLINE uint8_t *encode_value_type(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind) {
    uint8_t bytes[16];
    tc_instant length;
    tc_moment moment;
    if (kind == TC_KIND_UUID)
        return tc_uuid_get(object, bytes) < 0
                   ? NULL
                   : write_uuid(
                         w, p,
                         (tc_u128){.high = tc_load_be64(bytes), .low = tc_load_be64(bytes + 8)});
    if (kind == TC_KIND_TIMEDELTA)
        return tc_encoder_length(&w->e, object, &length, &moment.nanosecond) < 0
                   ? NULL
                   : write_duration(w, p, length, moment.nanosecond);
    return tc_encoder_moment(&w->e, object, &moment) < 0 ? NULL
                                                         : tc_write_moment(w, p, &moment, kind);
}

TC_INLINE uint8_t *encode_by_kind(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                  int depth) {
    bool hook_decides = kind == TC_KIND_DECIMAL && w->e.options->decimal_hook;
    uint8_t *end = hook_decides ? tc_declined : tc_write_special(w, p, object, kind, depth);
    return end != tc_declined ? end : tc_encode_kind(w, p, object, kind, depth);
}

TC_OUTLINE uint8_t *encode_as(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind, int depth) {
    return encode_by_kind(w, p, object, kind, depth);
}

TC_INLINE uint8_t *encode_unknown(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_kind kind;
    PyObject *replacement = tc_encoder_replace_other(&w->e, object, &kind, depth);
    if (tc_likely(kind == TC_KIND_OTHER)) return encode_instead(w, p, replacement, depth + 1);
    Py_DECREF(replacement);
    return encode_as(w, p, object, kind, depth);
}

static uint8_t *encode_inside_form(tc_writer *w, uint8_t *p, const tc_formed *formed, int depth) {
    PyObject *value = formed->value;
    if (!formed->form) return encode_as(w, p, value, tc_kind_of(value), depth);
    if (formed->form->kind == TC_FORM_MODEL)
        return encode_formed_model(w, p, value, formed->form, depth);
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
    if (tc_is_any_dict(value))
        return encode_pairs(w, p, tc_formed_pairs(&w->e, formed, depth), depth);
    tc_form *item = formed->form->kind == TC_FORM_ITEMS ? tc_form_part(formed->form, 0) : NULL;
    if (item && item->kind == TC_FORM_MODEL && !item->is_leaf && PyList_CheckExact(value) &&
        may_skip_objects(w))
        return encode_list_of_models(w, p, value, item, depth);
    PyObject *items = tc_formed_items(&w->e, formed, depth);
    if (!items) return NULL;
    p = encode_as(w, p, items, PyAnySet_Check(value) ? TC_KIND_SET : TC_KIND_SEQUENCE, depth);
    Py_DECREF(items);
    return p;
}

/* Each turn of a cycle has a new tc_formed, so it is the value that joins the chain. */
TC_OUTLINE uint8_t *encode_formed(tc_writer *w, uint8_t *p, const tc_formed *formed, int depth) {
    tc_held held = {w->e.held, formed->value};
    w->e.held = &held;
    p = encode_inside_form(w, p, formed, depth);
    w->e.held = held.outer;
    return p;
}

static uint8_t *encode_any_struct(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    const tc_class_plan *plan = tc_encoder_plan(&w->e, object);
    if (!plan) return NULL;
    if (!plan->has_form) return encode_struct(w, p, object, depth);
    tc_form *form = plan->has_codec ? NULL : tc_form_of_class(Py_TYPE(object));
    if (!form) return PyErr_Occurred() ? NULL : encode_model(w, p, object, NULL, depth);
    p = encode_formed_model(w, p, object, form, depth);
    Py_DECREF(form);
    return p;
}

static uint8_t *encode_replacement(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                   int depth) {
    PyObject *replacement = tc_encoder_replace(&w->e, object, kind, depth);
    bool was_in_hook = w->e.in_decimal_hook;
    w->e.in_decimal_hook |= kind == TC_KIND_DECIMAL;
    p = encode_instead(w, p, replacement, depth + 1);
    w->e.in_decimal_hook = was_in_hook;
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
    case TC_KIND_STRUCT: return encode_any_struct(w, p, object, depth);
    case TC_KIND_DATACLASS:
    case TC_KIND_ATTRS: return encode_model(w, p, object, NULL, depth);
    case TC_KIND_RAW: return tc_write_raw(w, p, ((tc_raw *)object)->data, ((tc_raw *)object)->size);
    case TC_KIND_DATETIME:
    case TC_KIND_DATE:
    case TC_KIND_TIME:
    case TC_KIND_TIMEDELTA:
    case TC_KIND_UUID: return encode_value_type(w, p, object, kind);
    case TC_KIND_NUMPY: return encode_numpy(w, p, object, depth);
    case TC_KIND_FORMED: return encode_formed(w, p, (tc_formed *)object, depth);
    case TC_KIND_OTHER: return encode_unknown(w, p, object, depth);
    default: return encode_replacement(w, p, object, kind, depth);
    }
}

TC_INLINE uint8_t *encode_by_plan(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    const tc_class_plan *plan = tc_encoder_plan(&w->e, object);
    if (tc_unlikely(!plan)) return NULL;
    if (tc_unlikely(plan->has_codec))
        return encode_instead(w, p, tc_encoder_apply_codec(&w->e, object, depth), depth + 1);
    if (PyDict_CheckExact(object)) return encode_dict(w, p, object, depth);
    return encode_as(w, p, object, plan->kind, depth);
}

TC_OUTLINE uint8_t *encode_with_type_hooks(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_hook_call call;
    /* The hooks have been offered the value inside a tc_formed. */
    bool is_formed = Py_IS_TYPE(object, &tc_formed_type);
    int taken = is_formed ? 0 : tc_encoder_enter_hook(&w->e, &call, object, depth);
    if (taken < 0) return NULL;
    if (taken) {
        p = tc_encode_value(w, p, call.result, depth + 1);
        tc_encoder_leave_hook(&w->e, &call);
        return p;
    }
    /* The parts in which a format writes a number are not the caller's data. */
    const tc_class_plan *plan = tc_encoder_plan(&w->e, object);
    if (!plan) return NULL;
    PyObject *type_hooks = w->e.type_hooks;
    if (plan->kind == TC_KIND_INT || (plan->kind == TC_KIND_DECIMAL && !w->e.options->decimal_hook))
        w->e.type_hooks = NULL;
    p = encode_by_plan(w, p, object, depth);
    w->e.type_hooks = type_hooks;
    return p;
}

/* The object is held, and whoever holds it expects Python code to run, so a stream may be drained.
 */
TC_OUTLINE uint8_t *encode_streaming(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_out *out = &w->e.out;
    if (p - out->base >= TC_STAGING_SIZE / 2 && !(p = tc_out_drain(out, p))) return NULL;
    const tc_class_plan *plan = tc_encoder_plan(&w->e, object);
    if (!plan) return NULL;
    PyObject *outer = out->target->leaf;
    out->target->leaf = tc_kind_is_walked(plan->kind) || plan->has_codec ? NULL : object;
    p = w->e.type_hooks ? encode_with_type_hooks(w, p, object, depth)
                        : encode_by_plan(w, p, object, depth);
    out->target->leaf = outer;
    return p;
}

TC_OUTLINE uint8_t *encode_plainly(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    if (w->e.rules->write) return w->e.rules->write(&w->e, p, object, depth);
    if (tc_unlikely(w->e.streams)) return encode_streaming(w, p, object, depth);
    if (tc_unlikely(w->e.type_hooks)) return encode_with_type_hooks(w, p, object, depth);
    return encode_by_plan(w, p, object, depth);
}

/* For a held object that was not recognised only because of a pause, or because its class's plan
 * was not at hand. It leaves the chain, which it is about to join again. */
TC_OUTLINE uint8_t *encode_again(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    const tc_held *own = w->e.held;
    w->e.held = own->outer;
    p = tc_encode_value(w, p, object, depth);
    w->e.held = own;
    return p;
}

TC_OUTLINE uint8_t *encode_other(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_encoder *e = &w->e;
    if (tc_unlikely(e->is_paused))
        return tc_encoder_resume(e) < 0 ? NULL : encode_again(w, p, object, depth);
    const tc_class_slot *slot = tc_encoder_slot(e, Py_TYPE(object));
    if (tc_unlikely(!slot || !slot->plan) && e->inline_types.ways) {
        if (!tc_encoder_learn(e, object)) return NULL;
        if (tc_encoder_way(e, slot = tc_encoder_slot(e, Py_TYPE(object))))
            return encode_again(w, p, object, depth);
    }
    tc_way way = tc_encoder_way(e, slot);
    if (way == TC_WAY_SEQUENCE) return encode_container(w, p, object, depth);
    if (way == TC_WAY_DICT || (way == TC_WAY_ORDERED_DICT && tc_ordered_dict_agrees(object)))
        return encode_dict(w, p, object, depth);
    if (e->rules->write || way == TC_WAY_NONE) return encode_plainly(w, p, object, depth);
    /* That a way is allowed rules out the first steps of the plain path. */
    if (way == TC_WAY_DATETIME) return encode_value_type(w, p, object, TC_KIND_DATETIME);
    if (way != TC_WAY_UNKNOWN) return encode_as(w, p, object, slot->plan->kind, depth);
    uint8_t *end = tc_write_special(w, p, object, TC_KIND_OTHER, depth);
    return end != tc_declined ? end : encode_unknown(w, p, object, depth);
}

/* A message, or a record in the array that a stream makes of them. The caller holds it. */
TC_INLINE uint8_t *encode_record(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    tc_form *form = (tc_form *)w->e.options->form;
    if (tc_likely(!form)) return tc_encode_value(w, p, object, depth);
    return encode_instead(w, p, tc_form_apply(&w->e, object, form, depth), depth);
}

/* What an iterable gives, as messages or as the items of an open array. */
static uint8_t *encode_each(tc_writer *w, uint8_t *p, PyObject *items, bool as_messages) {
    PyObject *iterator = PyObject_GetIter(items), *item;
    if (!iterator) return NULL;
    for (size_t i = 0; p && (item = PyIter_Next(iterator)); i++) {
        if (!as_messages && (p = make_room(w, p))) p = tc_write_item(w, p, i);
        if (p) p = encode_record(w, p, item, !as_messages);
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
    bool is_dict = Py_TYPE(object) == types->dict;
    if (w->e.options->form || (!is_dict && Py_TYPE(object) != types->list))
        return encode_record(w, p, object, 0);
    tc_held held = {NULL, object};
    w->e.held = &held;
    p = is_dict ? encode_dict(w, p, object, 0) : encode_container(w, p, object, 0);
    w->e.held = NULL;
    return p;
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
    PyObject *result = tc_encoder_close(&w.e, p);
    if (tc_unlikely(!result)) tc_fault_finish_encode(&w.e.fault);
    return result;
}

#define TC_DEFINE_ENCODER(format)                                                              \
    PyObject *TC_ISA_SYMBOL(tc_##format##_encode)(const tc_options *options, PyObject *object, \
                                                  tc_target *target, Py_ssize_t many) {        \
        return tc_encode(options, object, target, many);                                       \
    }

#endif
