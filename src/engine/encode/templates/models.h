/* The part of engine/encode/templates/encode.h that writes Structs, dataclasses and attrs
 * instances.
 *
 * Most Structs are written straight from their slots, and most other models from where their plans
 * say that the values are. The rest, and all that have a form, are gathered first. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_MODELS_H
#define TC_ENGINE_ENCODE_TEMPLATES_MODELS_H

#include "engine/encode/entries.h"

/* A tag is the class's and not the caller's data, so type_hooks do not see it. */
TC_OUTLINE uint8_t *write_tag(tc_writer *w, uint8_t *p, PyObject *tag) {
    int64_t number = 0;
    if (PyUnicode_CheckExact(tag)) return tc_write_str(w, p, tag);
    tc_int_get(tag, &number);
    return tc_write_int(w, p, number);
}

TC_INLINE uint8_t *write_field_key(tc_writer *w, uint8_t *p, size_t index, const tc_key *key,
                                   bool terse) {
    if (tc_unlikely(!(p = make_room(w, p)))) return NULL;
#ifdef TC_WRITES_TERSE_FIELDS
    if (terse && tc_likely(key->is_short)) return tc_write_terse_field(w, p, index, key);
#endif
    if (tc_unlikely(!(p = tc_write_entry(as(w, terse), p, index)))) return NULL;
    p = tc_likely(key->is_short) ? tc_write_key_field(w, p, key) : write_key(w, p, key->str);
    return tc_likely(p) ? tc_write_key_end(as(w, terse), p) : NULL;
}

TC_INLINE uint8_t *encode_gathered(tc_writer *w, uint8_t *p, size_t index, const tc_entry *entry,
                                   int depth) {
    if (tc_unlikely(entry->role == TC_ENTRY_EXTRA)) {
        p = encode_entry(w, p, index, entry->key, entry->value, depth);
        if (!p && entry->is_secret) tc_fault_redact(&w->e.fault);
        return p;
    }
    if (tc_unlikely(!(p = make_room(w, p)) || !(p = tc_write_entry(w, p, index)))) return NULL;
    if (tc_likely(!w->e.sorts_fields))
        p = encode_str_key(w, p, entry->key, false);
    else if ((p = encode_key(w, p, entry->key, depth)))
        p = tc_write_key_end(w, p);
    if (tc_unlikely(!p)) return NULL;
    p = tc_unlikely(entry->role == TC_ENTRY_TAG) ? write_tag(w, p, entry->value)
                                                 : encode_inline(w, p, entry->value, depth);
    if (tc_likely(p)) return p;
    if (entry->is_secret) tc_fault_redact(&w->e.fault);
    tc_fault_step(&w->e.fault, PyUnicode_Check(entry->key) ? TC_STEP_FIELD : TC_STEP_VALUE,
                  entry->key);
    return NULL;
}

TC_OUTLINE int sort_entries_canonically(tc_writer *w, tc_entries *gathered, int depth) {
    PyObject *keys = tc_entries_keys(gathered);
    int status =
        keys && sort_canonically(w, keys, 2, depth) == 0 ? tc_entries_reorder(gathered, keys) : -1;
    Py_XDECREF(keys);
    return status;
}

/* Clears the entries. */
TC_OUTLINE uint8_t *encode_gathered_array(tc_writer *w, uint8_t *p, tc_entries *gathered,
                                          int depth) {
    tc_write_frame frame;
    p = tc_write_seq_begin(w, p, &frame, gathered->count);
    for (size_t i = 0; p && i < gathered->count; i++) {
        const tc_entry *entry = &gathered->entries[i];
        if ((p = make_room(w, p)) && (p = tc_write_item(w, p, i)))
            p = entry->role == TC_ENTRY_TAG ? write_tag(w, p, entry->value)
                                            : tc_encode_value(w, p, entry->value, depth + 1);
        if (!p && entry->is_secret) tc_fault_redact(&w->e.fault);
        if (!p) tc_fault_index(&w->e.fault, i);
    }
    tc_entries_clear(gathered);
    return p && (p = make_room(w, p)) ? tc_write_seq_end(w, p, frame, gathered->count) : NULL;
}

/* Any model. `form` is the one that an annotation gives it, or NULL. */
TC_OUTLINE uint8_t *encode_model(tc_writer *w, uint8_t *p, PyObject *object, tc_form *form,
                                 int depth) {
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
    tc_entries gathered;
    tc_write_frame frame;
    bool ready = tc_entries_gather(&w->e, &gathered, object, form, depth) == 0;
    if (tc_unlikely(ready && gathered.is_array))
        return encode_gathered_array(w, p, &gathered, depth);
    if (tc_unlikely(ready && w->e.options->canonical))
        ready = sort_entries_canonically(w, &gathered, depth + 1) == 0;
    p = ready ? tc_write_model_begin(w, p, &frame, gathered.count, gathered.declared) : NULL;
    for (size_t i = 0; p && i < gathered.count; i++)
        p = encode_gathered(w, p, i, &gathered.entries[i], depth + 1);
    tc_entries_clear(&gathered);
    return p && (p = make_room(w, p)) ? tc_write_map_end(w, p, frame, gathered.count) : NULL;
}

TC_OUTLINE uint8_t *encode_struct_as_array(tc_writer *w, uint8_t *p, PyObject *object,
                                           const tc_struct_class *cls, int depth) {
    size_t index = cls->tag != NULL, count = index + cls->count;
    tc_write_frame frame;
    if (!tc_encoder_may_nest(&w->e, depth) || !(p = tc_write_seq_begin(w, p, &frame, count)))
        return NULL;
    if (cls->tag && (!(p = make_room(w, p)) || !(p = tc_write_item(w, p, 0)) ||
                     !(p = write_tag(w, p, cls->tag))))
        return NULL;
    for (const tc_field *field = cls->fields; index < count; field++, index++) {
        PyObject *value = *tc_struct_slot(object, field);
        if (tc_unlikely(!value)) return tc_encoder_unset_field(&w->e, field);
        if (tc_unlikely(!(p = make_room(w, p)) || !(p = tc_write_item(w, p, index)) ||
                        !(p = encode_inline(w, p, value, depth + 1)))) {
            if (field->secret) tc_fault_redact(&w->e.fault);
            tc_fault_index(&w->e.fault, index);
            return NULL;
        }
    }
    return tc_likely(p = make_room(w, p)) ? tc_write_seq_end(w, p, frame, count) : NULL;
}

TC_INLINE size_t count_omitted(PyObject *object, const tc_struct_class *cls) {
    const tc_field *field = cls->fields, *end = field + cls->count;
    size_t omitted = 0;
    if (tc_struct_omits(cls)) {
        for (; field < end; field++)
            omitted += tc_field_is_omitted(cls, field, *tc_struct_slot(object, field));
    } else {
        for (; field < end; field++) omitted += *tc_struct_slot(object, field) == TC_UNSET;
    }
    return omitted;
}

/* `terse` also says that the class leaves out nothing but UNSET. */
TC_INLINE uint8_t *encode_struct_as_map(tc_writer *w, uint8_t *p, PyObject *object,
                                        const tc_struct_class *cls, int depth, bool terse) {
    size_t index = cls->tag != NULL, declared = index + cls->count;
    size_t count = TC_COUNTS_COME_FIRST ? declared - count_omitted(object, cls) : declared;
    tc_write_frame frame;
    if (!tc_encoder_may_nest(&w->e, depth) ||
        !(p = tc_write_model_begin(as(w, terse), p, &frame, count, declared)))
        return NULL;
    if (cls->tag &&
        (!(p = write_field_key(w, p, 0, &cls->tag_key, terse)) || !(p = write_tag(w, p, cls->tag))))
        return NULL;
    bool omits = !terse && tc_struct_omits(cls);
    for (const tc_field *field = cls->fields, *end = field + cls->count; field < end; field++) {
        PyObject *value = *tc_struct_slot(object, field);
        if (tc_unlikely(omits) ? tc_field_is_omitted(cls, field, value) : value == TC_UNSET)
            continue;
        if (tc_unlikely(!value)) return tc_encoder_unset_field(&w->e, field);
        if (tc_unlikely(!(p = write_field_key(w, p, index++, &field->key, terse)) ||
                        !(p = encode_inline(as(w, terse), p, value, depth + 1)))) {
            if (field->secret) tc_fault_redact(&w->e.fault);
            tc_fault_step(&w->e.fault, TC_STEP_FIELD, field->key.str);
            return NULL;
        }
    }
    if (TC_COUNTS_COME_FIRST && tc_unlikely(index != count))
        return tc_encoder_changed(&w->e, object);
    return tc_likely(p = make_room(w, p)) ? tc_write_map_end(as(w, terse), p, frame, index) : NULL;
}

TC_OUTLINE uint8_t *encode_unusual_struct(tc_writer *w, uint8_t *p, PyObject *object,
                                          const tc_struct_class *cls, int depth) {
    if (!cls->ready) return tc_encode_kind(w, p, object, TC_KIND_OTHER, depth);
    if (cls->array_like) return encode_struct_as_array(w, p, object, cls, depth);
    if (w->e.sorts_fields || cls->extra >= 0) return encode_model(w, p, object, NULL, depth);
    return encode_struct_as_map(w, p, object, cls, depth, false);
}

/* A held Struct whose class has no form. `is_terse` says that the writer is, and sorts no fields.
 */
TC_INLINE uint8_t *encode_struct_as(tc_writer *w, uint8_t *p, PyObject *object, int depth,
                                    bool is_terse) {
    TC_LOCK(object);
    const tc_struct_class *cls = tc_struct_class_of(object);
    bool kept = tc_out_keeps_class(&w->e.out, (PyObject *)cls);
    if (!kept) Py_INCREF(cls);
    if (tc_likely(is_terse && cls->ready && cls->extra < 0 &&
                  !(cls->array_like | tc_struct_omits(cls))))
        p = encode_struct_as_map(w, p, object, cls, depth, true);
    else
        p = encode_unusual_struct(w, p, object, cls, depth);
    if (!kept) Py_DECREF(cls);
    return p;
}

TC_OUTLINE uint8_t *encode_struct(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    return encode_struct_as(w, p, object, depth, tc_write_is_terse(w) && !w->e.sorts_fields);
}

static uint8_t *encode_formed_model(tc_writer *w, uint8_t *p, PyObject *object, tc_form *form,
                                    int depth);

/* Whether nothing needs to see each object that a form makes: no hook, stream or pause. */
TC_INLINE bool may_skip_objects(const tc_writer *w) { return w->e.inline_types.ways; }

/* A borrowed value, with a held form that has been narrowed. */
TC_OUTLINE uint8_t *encode_with_form(tc_writer *w, uint8_t *p, PyObject *value, tc_form *form,
                                     int depth) {
    int64_t count;
    if (may_skip_objects(w) && form->kind == TC_FORM_EPOCH &&
        tc_form_peek_epoch(form, value, &count))
        return tc_write_int(w, p, count);
    if (!may_skip_objects(w) || !tc_form_is_model_of(form, value))
        return encode_instead(w, p, tc_form_apply(&w->e, value, form, depth), depth);
    tc_held held = {w->e.held, Py_NewRef(value)};
    w->e.held = &held;
    p = encode_formed_model(w, p, value, form, depth);
    w->e.held = held.outer;
    Py_DECREF(value);
    return p;
}

/* A list whose items all have the form of a model. It is written as it was at the start. */
TC_OUTLINE uint8_t *encode_list_of_models(tc_writer *w, uint8_t *p, PyObject *list, tc_form *form,
                                          int depth) {
    PyObject *items = PyList_AsTuple(list);
    if (!items) return NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(items);
    tc_write_frame frame;
    p = tc_write_seq_begin(w, p, &frame, count);
    for (size_t i = 0; p && i < count; i++) {
        if ((p = make_room(w, p)) && (p = tc_write_item(w, p, i)))
            p = encode_with_form(w, p, PyTuple_GET_ITEM(items, (Py_ssize_t)i), form, depth + 1);
        if (tc_unlikely(!p)) tc_fault_index(&w->e.fault, i);
    }
    Py_DECREF(items);
    return p && (p = make_room(w, p)) ? tc_write_seq_end(w, p, frame, count) : NULL;
}

/* Whether a Struct with a form can be written from its slots: it has nothing but fields, and each
 * flattened part is of just its declared class, whose keys Python has checked. */
static bool is_only_fields(PyObject *object, const tc_form *form) {
    const tc_struct_class *cls = (tc_struct_class *)form->cls;
    if (!tc_form_is_model_of(form, object) || !tc_is_struct_class(form->cls) || cls->array_like ||
        cls->extra >= 0 || PyTuple_GET_SIZE(form->computed) > 0)
        return false;
    for (size_t i = 0; i < cls->count; i++) {
        PyObject *part = *tc_struct_slot(object, &cls->fields[i]);
        __builtin_prefetch(part);
        if (tc_likely(!cls->fields[i].flatten)) continue;
        const tc_form *inner = tc_form_part(form, i);
        if (part != Py_None && (!part || !inner || !is_only_fields(part, inner))) return false;
    }
    return true;
}

/* Writes the fields of such a held Struct into an open map, which has *count entries so far. */
TC_OUTLINE uint8_t *write_formed_fields(tc_writer *w, uint8_t *p, PyObject *object,
                                        const tc_form *form, size_t *count, int depth) {
    const tc_struct_class *cls = (tc_struct_class *)form->cls;
    if (cls->tag && (!(p = write_field_key(w, p, (*count)++, &cls->tag_key, true)) ||
                     !(p = write_tag(w, p, cls->tag))))
        return NULL;
    bool omits = tc_struct_omits(cls);
    for (size_t i = 0, end = cls->count; i < end; i++) {
        const tc_field *field = &cls->fields[i];
        PyObject *value = *tc_struct_slot(object, field);
        if (tc_unlikely(omits) ? tc_field_is_omitted(cls, field, value) : value == TC_UNSET)
            continue;
        if (tc_unlikely(!value)) return tc_encoder_unset_field(&w->e, field);
        tc_form *inner = tc_form_part(form, i);
        if (tc_unlikely(field->flatten)) {
            if (value == Py_None) continue;
            /* Python code may have put another object there. */
            if (!inner || !is_only_fields(value, inner)) return tc_encoder_changed(&w->e, object);
            Py_INCREF(value);
            p = write_formed_fields(w, p, value, inner, count, depth);
            Py_DECREF(value);
        } else if (tc_likely(p = write_field_key(w, p, (*count)++, &field->key, true))) {
            p = (inner = tc_form_narrow(inner, value))
                    ? encode_with_form(w, p, value, inner, depth)
                    : encode_inline(as(w, true), p, value, depth);
        }
        if (tc_likely(p)) continue;
        if (field->secret) tc_fault_redact(&w->e.fault);
        if (!field->flatten) tc_fault_step(&w->e.fault, TC_STEP_FIELD, field->key.str);
        return NULL;
    }
    return p;
}

/* Any held model, with a held form. Without the GIL, a part could not be looked at unlocked. */
TC_OUTLINE uint8_t *encode_formed_model(tc_writer *w, uint8_t *p, PyObject *object, tc_form *form,
                                        int depth) {
    if (TC_COUNTS_COME_FIRST || TC_FREE_THREADED || !tc_write_is_terse(w) || w->e.sorts_fields ||
        !is_only_fields(object, form))
        return encode_model(w, p, object, form, depth);
    tc_write_frame frame;
    size_t count = 0, most = (size_t)PyTuple_GET_SIZE(form->parts);
    if (!tc_encoder_may_nest(&w->e, depth) ||
        !(p = tc_write_model_begin(w, p, &frame, most, most)) ||
        !(p = write_formed_fields(w, p, object, form, &count, depth + 1)) || !(p = make_room(w, p)))
        return NULL;
    return tc_write_map_end(w, p, frame, count);
}

/* The values of an instance that has a dict of its own, if that has just the fields, in order. */
TC_OUTLINE bool read_own_dict(PyObject *dict, const tc_class_plan *plan, PyObject **values) {
    const tc_dict_entry *entries = dict ? tc_dict_entries(dict, plan->count) : NULL;
    if (!entries || (plan->is_whole && plan->count != plan->declared)) return false;
    for (size_t i = 0; i < plan->count; i++)
        if (entries[i].key != plan->fields[i].key.str || (values[i] = entries[i].value) == TC_UNSET)
            return false;
    return true;
}

/* Borrows the value of each field. False if one is to be left out, or is not where the plan says;
 * the plan may then be gone. */
TC_INLINE bool read_fields(tc_writer *w, PyObject *object, const tc_class_plan *plan,
                           PyObject **values) {
    const char *base = (const char *)object;
    if (plan->way == TC_WAY_ATTRIBUTES) {
        PyObject *dict, *const *shared = tc_instance_values(object, &dict);
        if (tc_unlikely(!shared)) return read_own_dict(dict, plan, values);
        if (tc_unlikely(tc_shared_names_of(Py_TYPE(object)).count != plan->shared_count)) {
            tc_class_cache_forget(w->e.classes, plan);
            return false;
        }
        if (tc_unlikely(!plan->is_shared) ||
            (plan->is_whole && !tc_values_are_in_order(shared, plan->shared_count)))
            return false;
        base = (const char *)shared;
    }
    const tc_planned_field *fields = plan->fields;
    for (size_t i = 0, count = plan->count; i < count; i++) {
        PyObject *value = values[i] = *(PyObject *const *)(base + fields[i].offset);
        if (tc_unlikely(!value || value == TC_UNSET)) return false;
        __builtin_prefetch(value);
    }
    return true;
}

TC_INLINE uint8_t *encode_fields_as(tc_writer *w, uint8_t *p, PyObject *object, tc_class_plan *plan,
                                    int depth, bool terse) {
    PyObject *values[TC_MOST_PLANNED_FIELDS];
    /* Taking the lock may wait, but no other thread can reach this call's plans. */
    TC_LOCK(object);
    if (tc_unlikely(!read_fields(w, object, plan, values)))
        return encode_plainly(w, p, object, depth);
    size_t count = plan->count, held = count;
    tc_write_frame frame;
    if (!tc_encoder_may_nest(&w->e, depth) ||
        !(p = tc_write_model_begin(as(w, terse), p, &frame, count, plan->declared)))
        return NULL;
    plan->users++;
    const tc_planned_field *field = plan->fields;
    for (size_t i = 0; i < count; i++, field++) {
        const tc_class_slot *slot;
        tc_way way;
        if (tc_likely(p = write_field_key(w, p, i, &field->key, terse)) &&
            !encode_borrowed(as(w, terse), &p, values[i], &slot, &way)) {
            /* What is written is the instance as it was, whatever Python code does to it. */
            if (held == count)
                for (size_t later = held = i; later < count; later++) Py_INCREF(values[later]);
            p = encode_held(w, p, values[i], slot, way, depth + 1);
        }
        if (tc_likely(p)) continue;
        tc_fault_step(&w->e.fault, TC_STEP_FIELD, field->key.str);
        break;
    }
    for (; held < count; held++) Py_DECREF(values[held]);
    tc_class_plan_release(plan);
    return tc_likely(p && (p = make_room(w, p))) ? tc_write_map_end(as(w, terse), p, frame, count)
                                                 : NULL;
}

TC_OUTLINE uint8_t *encode_terse_fields(tc_writer *w, uint8_t *p, PyObject *object,
                                        tc_class_plan *plan, int depth) {
    return encode_fields_as(w, p, object, plan, depth, true);
}

TC_OUTLINE uint8_t *encode_styled_fields(tc_writer *w, uint8_t *p, PyObject *object,
                                         tc_class_plan *plan, int depth) {
    return encode_fields_as(w, p, object, plan, depth, false);
}

/* A held model whose plan has its fields. */
TC_INLINE uint8_t *encode_fields(tc_writer *w, uint8_t *p, PyObject *object, tc_class_plan *plan,
                                 int depth) {
    return tc_likely(tc_write_is_terse(w)) ? encode_terse_fields(w, p, object, plan, depth)
                                           : encode_styled_fields(w, p, object, plan, depth);
}

/* `is_struct` is a constant. */
TC_INLINE uint8_t *encode_models_as(tc_writer *w, uint8_t *p, level *open,
                                    const tc_class_slot *slot, int depth, bool is_struct) {
    tc_held held = {w->e.held, NULL};
    w->e.held = &held;
    for (PyObject *const *at = open->at;;) {
        PyObject *object = held.object = Py_NewRef(*at);
        p = is_struct ? encode_struct_as(w, p, object, depth, true)
                      : encode_fields_as(w, p, object, slot->plan, depth, true);
        Py_DECREF(object);
        if (tc_unlikely(!p || !(at = find_again(open)))) break;
        open->at = at;
        if (tc_unlikely(at + 1 == open->end || p > w->e.out.limit)) break;
        tc_way way = tc_encoder_way(&w->e, slot = tc_encoder_slot(&w->e, Py_TYPE(at[1])));
        if (tc_unlikely(is_struct ? way != TC_WAY_STRUCT : !(TC_FIELD_WAYS >> way & 1))) break;
        open->at = ++at;
        if (open->end - at > OBJECTS_AHEAD) tc_prefetch_two_lines(at[OBJECTS_AHEAD], 0);
        if (tc_unlikely(!(p = tc_write_item(as(w, true), p, later_index_in(open, at, false)))))
            break;
    }
    w->e.held = held.outer;
    return p;
}

TC_OUTLINE uint8_t *encode_structs(tc_writer *w, uint8_t *p, level *open, int depth) {
    return encode_models_as(w, p, open, NULL, depth, true);
}

TC_OUTLINE uint8_t *encode_planned_models(tc_writer *w, uint8_t *p, level *open,
                                          const tc_class_slot *slot, int depth) {
    return encode_models_as(w, p, open, slot, depth, false);
}

#endif
