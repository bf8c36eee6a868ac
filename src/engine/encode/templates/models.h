/* The part of engine/encode/templates/encode.h that writes Structs, dataclasses and attrs
 * instances.
 *
 * Most Structs are written straight from their slots. Other models are gathered first. */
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

TC_INLINE uint8_t *write_field_key(tc_writer *w, uint8_t *p, size_t index, const tc_key *key) {
    if (tc_unlikely(!(p = make_room(w, p)) || !(p = tc_write_entry(w, p, index)))) return NULL;
    p = tc_likely(key->is_short) ? tc_write_key_field(w, p, key) : write_key(w, p, key->str);
    return tc_likely(p) ? tc_write_key_end(w, p) : NULL;
}

TC_INLINE uint8_t *encode_gathered(tc_writer *w, uint8_t *p, size_t index, const tc_entry *entry,
                                   int depth) {
    if (tc_unlikely(entry->role == TC_ENTRY_EXTRA))
        return encode_entry(w, p, index, entry->key, entry->value, depth);
    if (tc_unlikely(!(p = make_room(w, p)) || !(p = tc_write_entry(w, p, index)))) return NULL;
    if (tc_likely(!w->e.sorts_fields))
        p = encode_str_key(w, p, entry->key, false);
    else if ((p = encode_key(w, p, entry->key, depth)))
        p = tc_write_key_end(w, p);
    if (tc_unlikely(!p)) return NULL;
    p = tc_unlikely(entry->role == TC_ENTRY_TAG) ? write_tag(w, p, entry->value)
                                                 : encode_inline(w, p, entry->value, depth);
    if (tc_unlikely(!p))
        tc_fault_step(&w->e.fault, PyUnicode_Check(entry->key) ? TC_STEP_FIELD : TC_STEP_VALUE,
                      entry->key);
    return p;
}

TC_OUTLINE int sort_entries_canonically(tc_writer *w, tc_entries *gathered, int depth) {
    PyObject *keys = tc_entries_keys(gathered);
    int status =
        keys && sort_canonically(w, keys, 2, depth) == 0 ? tc_entries_reorder(gathered, keys) : -1;
    Py_XDECREF(keys);
    return status;
}

TC_OUTLINE uint8_t *encode_model(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                 int depth) {
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
    tc_entries gathered;
    tc_write_frame frame;
    bool ready =
        tc_entries_gather(&w->e, &gathered, object, kind) == 0 &&
        (!w->e.options->canonical || sort_entries_canonically(w, &gathered, depth + 1) == 0);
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

TC_INLINE uint8_t *encode_struct_as_map(tc_writer *w, uint8_t *p, PyObject *object,
                                        const tc_struct_class *cls, int depth) {
    size_t index = cls->tag != NULL, declared = index + cls->count;
    size_t count = TC_COUNTS_COME_FIRST ? declared - count_omitted(object, cls) : declared;
    tc_write_frame frame;
    if (!tc_encoder_may_nest(&w->e, depth) ||
        !(p = tc_write_model_begin(w, p, &frame, count, declared)))
        return NULL;
    if (cls->tag &&
        (!(p = write_field_key(w, p, 0, &cls->tag_key)) || !(p = write_tag(w, p, cls->tag))))
        return NULL;
    bool omits = tc_struct_omits(cls);
    for (const tc_field *field = cls->fields, *end = field + cls->count; field < end; field++) {
        PyObject *value = *tc_struct_slot(object, field);
        if (tc_unlikely(omits) ? tc_field_is_omitted(cls, field, value) : value == TC_UNSET)
            continue;
        if (tc_unlikely(!value)) return tc_encoder_unset_field(&w->e, field);
        if (tc_unlikely(!(p = write_field_key(w, p, index++, &field->key)) ||
                        !(p = encode_inline(w, p, value, depth + 1)))) {
            tc_fault_step(&w->e.fault, TC_STEP_FIELD, field->key.str);
            return NULL;
        }
    }
    if (TC_COUNTS_COME_FIRST && tc_unlikely(index != count))
        return tc_encoder_changed(&w->e, object);
    return tc_likely(p = make_room(w, p)) ? tc_write_map_end(w, p, frame, index) : NULL;
}

TC_OUTLINE uint8_t *encode_struct(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    TC_LOCK(object);
    const tc_struct_class *cls = tc_struct_class_of(object);
    if (tc_unlikely(!cls->ready)) return encode_other(w, p, object, depth);
    bool kept = tc_out_keeps_class(&w->e.out, (PyObject *)cls);
    if (!kept) Py_INCREF(cls);
    if (tc_unlikely(cls->array_like))
        p = encode_struct_as_array(w, p, object, cls, depth);
    else if (tc_unlikely(w->e.sorts_fields || cls->extra >= 0))
        p = encode_model(w, p, object, TC_KIND_STRUCT, depth);
    else
        p = encode_struct_as_map(w, p, object, cls, depth);
    if (!kept) Py_DECREF(cls);
    return p;
}

#endif
