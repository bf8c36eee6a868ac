/* Makes collections and models out of decoded values. */
#include "engine/decode/typed/models.h"

#include "cpy/callbacks.h"
#include "engine/decode/census.h"
#include "values/struct/struct.h"

static int describe_struct(tc_model *model) {
    tc_struct_class *cls = (tc_struct_class *)model->cls;
    if (!tc_is_struct_class(model->cls) || cls->count != model->count) {
        PyErr_Format(PyExc_TypeError, "Type %R is not fully defined", model->cls);
        return -1;
    }
    model->from_array = cls->array_like;
    model->forbids_unknown = cls->forbid_unknown_fields;
    model->extra = cls->extra < 0 ? NULL : &model->fields[cls->extra];
    model->tag = cls->tag;
    model->tag_key = cls->tag_key.str;
    return 0;
}

int tc_typed_plan(const tc_options *options, PyObject **plan) {
    tc_plan *found =
        tc_plan_for(options->type, options->type_hooks, options->all_errors, describe_struct);
    if (!found) return -1;
    if (found->root->makes == TC_ANY) Py_CLEAR(found);
    *plan = (PyObject *)found;
    return 0;
}

bool tc_typed_make_room(tc_decoder *d, size_t count) {
    while ((size_t)(d->stack_end - d->top) < count)
        if (!tc_decoder_grow_stack(d, NULL)) return false;
    return true;
}

/* Gives up the `count` values of a container that has had errors set aside. */
TC_COLD static PyObject *discard(tc_decoder *d, size_t count) {
    tc_decoder_unwind(d, tc_decoder_height(d) - count);
    return NULL;
}

TC_COLD static void blame_member(tc_decoder *d, PyObject *member, size_t index) {
    if (PyErr_ExceptionMatches(PyExc_TypeError)) {
        tc_fault_unhashable(&d->fault, member);
        tc_fault_explain(&d->fault, "set_item_not_hashable", NULL);
    } else if (!d->fault.steps && PyErr_ExceptionMatches(PyExc_RecursionError)) {
        tc_fault_recast(&d->fault, tc_errors.DecodeRecursionError, -1);
    }
    tc_fault_index(&d->fault, index);
}

TC_OUTLINE PyObject *make_set(tc_decoder *d, const tc_node *node, size_t count, int depth) {
    PyObject *set = node->makes & TC_SET ? PySet_New(NULL) : PyFrozenSet_New(NULL);
    if (tc_unlikely(!set)) return NULL;
    tc_census census = {0};
    for (size_t i = 0; i < count; i++) {
        PyObject *item = (d->top - count)[i];
        if (tc_likely(tc_typed_may_hash(d, item, depth) &&
                      tc_census_add_member(d, &census, set, item, NULL)))
            continue;
        blame_member(d, item, i);
        Py_CLEAR(set);
        break;
    }
    tc_census_clear(&census);
    for (size_t i = 0; set && i < count; i++) Py_DECREF(*--d->top);
    return set;
}

PyObject *tc_typed_items(tc_decoder *d, const tc_node *node, size_t count, int depth) {
    if (tc_typed_spoiled(d, depth)) return discard(d, count);
    if (!(node->makes & (TC_LIST | TC_TUPLE))) return make_set(d, node, count, depth);
    PyObject *result = node->makes & TC_LIST ? tc_list_from_items(d->top - count, count)
                                             : tc_tuple_from_items(d->top - count, count);
    if (result) d->top -= count;
    return tc_decoder_finished(d, result, count);
}

PyObject *tc_typed_entries(tc_decoder *d, const tc_node *node, PyObject *dict, bool counted) {
    if (node->map_constraints && !counted &&
        !tc_constraints_length(node->map_constraints, &d->fault, "object",
                               (size_t)PyDict_GET_SIZE(dict)))
        Py_CLEAR(dict);
    if (!dict || !(node->makes & TC_FROZENDICT)) return dict;
    tc_decoder_call_out(d);
    return TC_CALL(frozendict_class, "(N)", dict);
}

PyObject *tc_typed_copy_entries(PyObject *mapping) {
    PyObject *dict = PyDict_New();
    if (dict && PyDict_Update(dict, mapping) < 0) Py_CLEAR(dict);
    return dict;
}

bool tc_model_store(tc_decoder *d, const tc_model *model, const tc_model_field *field,
                    PyObject *value, const uint8_t *at) {
    PyObject **slot = d->top + field->slot;
    if (*slot) {
        tc_decoder_call_out(d);
        Py_SETREF(*slot, value);
        return d->options->duplicate_keys == TC_DUPLICATES_LAST
                   ? tc_decoder_tick(d, 1)
                   : tc_decoder_refuse_duplicate(d, at, field->key);
    }
    *slot = value;
    /* A TypedDict's keys keep their order. None is noted while they come as they were declared.
     * From then on, the slot that it has no tag for counts them. */
    PyObject **counter = tc_model_slot(d, model, TC_TAG_SLOT), **order = counter + TC_ORDER_SLOTS;
    if (!*counter && (field == model->fields || slot[-1])) return true;
    int64_t seen = 0;
    if (*counter)
        tc_int_get(*counter, &seen);
    else
        for (; (d->top - model->slots)[seen]; seen++)
            if (!(order[seen] = tc_int_new(seen))) return false;
    Py_XSETREF(*counter, tc_int_new(seen + 1));
    return *counter && (order[seen] = tc_int_new(field - model->fields)) != NULL;
}

bool tc_model_store_unknown(tc_decoder *d, const tc_model *model, PyObject *key, PyObject *value,
                            const uint8_t *at) {
    PyObject **dict = tc_model_slot(d, model, TC_UNKNOWN_SLOT);
    bool stored =
        (*dict || (*dict = PyDict_New())) && tc_decoder_insert(d, at, *dict, key, value) == 0;
    Py_DECREF(value);
    return stored && tc_decoder_tick(d, 1);
}

/* Checks that no required field is absent, unless errors are being gathered: then it notes all. */
TC_COLD static bool check_presence(tc_decoder *d, const tc_model *model, int depth, bool by_name) {
    for (size_t i = 0; i < model->count; i++) {
        const tc_model_field *field = &model->fields[i];
        if (!field->required || field->part || d->top[field->slot]) continue;
        tc_typed_refuse_missing(d, by_name ? field->name : field->key);
        if (!tc_typed_gather(d, depth - 1) || d->typed.error_count == TC_MOST_ERRORS) return false;
    }
    return true;
}

static bool is_builtin_class(PyObject *object) {
    return PyType_CheckExact(object) &&
           !PyType_HasFeature((PyTypeObject *)object, Py_TPFLAGS_HEAPTYPE);
}

/* Gives the absent fields their defaults. False, with nothing raised, if a required one is absent.
 */
TC_OUTLINE bool fill_defaults(tc_decoder *d, const tc_model *model, size_t first) {
    PyObject **values = d->top - model->slots;
    for (size_t i = first; i < model->least; i++)
        if (!values[i] && model->fields[i].required) return false;
    for (size_t i = first; i < model->count; i++) {
        if (values[i]) continue;
        tc_field own = {.default_value = model->fields[i].default_value,
                        .default_factory = model->fields[i].factory};
        const tc_field *field =
            model->kind == TC_MODEL_STRUCT ? &((tc_struct_class *)model->cls)->fields[i] : &own;
        if (tc_field_is_required(field)) {
            if (model->kind == TC_MODEL_DATACLASS) continue;
            PyErr_Format(PyExc_TypeError, "Field %R has no default", model->fields[i].name);
            return false;
        }
        if (field->default_factory && !is_builtin_class(field->default_factory))
            tc_decoder_call_out(d);
        if (!(values[i] = tc_field_default(field))) return false;
    }
    return true;
}

TC_INLINE PyObject *make_struct(tc_decoder *d, const tc_model *model) {
    tc_struct_class *cls = (tc_struct_class *)model->cls;
    PyObject *object = tc_struct_alloc(cls), **values = d->top - model->slots;
    if (tc_unlikely(!object)) return NULL;
    for (size_t i = 0; i < model->count; i++) *tc_struct_slot(object, &cls->fields[i]) = values[i];
    tc_model_release_slots(d, model);
    if (tc_unlikely(cls->post_init)) {
        if (d->typed.model_is_open) return tc_struct_track(cls, object), object;
        tc_model_expose(d);
    }
    return tc_model_initialized(d, object, tc_struct_finish(cls, object) == 0);
}

/* How many of a TypedDict's keys have come, if that was in the order of their declaration. */
TC_INLINE size_t count_in_order(const tc_decoder *d, const tc_model *model) {
    PyObject **values = d->top - model->slots;
    PyObject *absent = d->typed.model_is_open ? TC_UNSET : NULL;
    size_t count = 0;
    while (count < model->count && values[count] && values[count] != absent) count++;
    return count;
}

TC_OUTLINE PyObject *make_typeddict(tc_decoder *d, const tc_model *model) {
    PyObject **values = d->top - model->slots, **order = tc_model_slot(d, model, TC_ORDER_SLOTS);
    size_t in_order = *tc_model_slot(d, model, TC_TAG_SLOT) ? 0 : count_in_order(d, model);
    if (in_order == model->count && model->template.table && !model->extra) {
        bool nested = false;
        for (size_t i = 0; i < model->count; i++) nested |= PyType_IS_GC(Py_TYPE(values[i]));
        PyObject *dict = tc_dict_from_template(&model->template, values, model->count, nested);
        if (dict) tc_model_release_slots(d, model);
        return dict;
    }
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < model->count && (i < in_order || order[i]); i++) {
        int64_t index = (int64_t)i;
        if (order[i]) tc_int_get(order[i], &index);
        if (PyDict_SetItem(dict, model->fields[index].name, values[index]) < 0) Py_CLEAR(dict);
    }
    PyObject *others = model->extra ? *tc_model_slot(d, model, TC_UNKNOWN_SLOT) : NULL;
    if (dict && others && PyDict_Update(dict, others) < 0) Py_CLEAR(dict);
    for (size_t i = 0; dict && i < model->slots; i++) Py_XDECREF(*--d->top);
    return dict;
}

TC_INLINE PyObject *make_tuple(tc_decoder *d, const tc_model *model) {
    PyObject *tuple = tc_model_tuple(model, d->top - model->slots);
    if (tuple) tc_model_release_slots(d, model);
    return tuple;
}

/* Moves the unknown keys into the field that is for them. */
static bool take_extra(tc_decoder *d, const tc_model *model) {
    PyObject **unknown = tc_model_slot(d, model, TC_UNKNOWN_SLOT);
    if (!*unknown) return true;
    Py_XSETREF(d->top[model->extra->slot],
               tc_typed_entries(d, model->extra->node, *unknown, d->typed.model_is_open));
    *unknown = NULL;
    return d->top[model->extra->slot] != NULL;
}

/* Makes a flattened field's Struct, unless the field has a default and none of its keys came. */
static bool finish_part(tc_decoder *d, const tc_model *model, const tc_model_field *field,
                        int depth, bool by_name) {
    size_t size = field->part->slots, first = 0;
    PyObject **lodged = d->top - model->slots + field->part_start;
    while (first < size && !lodged[first]) first++;
    if (d->top[field->slot] || (first == size && !field->required)) return true;
    if (!tc_typed_reserve(d, size)) return false;
    lodged = d->top - size - model->slots + field->part_start;
    memcpy(d->top - size, lodged, size * sizeof *lodged);
    memset(lodged, 0, size * sizeof *lodged);
    PyObject *value = tc_model_finish(d, field->part, depth, by_name);
    if (value) d->top[field->slot] = value;
    /* What its __post_init__ raises is about this model's object, and may quote a secret. */
    if (!value && PyErr_Occurred()) tc_typed_conceal(d, field, depth);
    return value || tc_typed_read_through(d);
}

/* Leaves only the slots that every model has. */
TC_OUTLINE bool finish_intricate(tc_decoder *d, const tc_model *model, int depth, bool by_name) {
    if (model->extra && !take_extra(d, model)) return false;
    for (const tc_model_field *field = model->fields; field < model->fields + model->count; field++)
        if (field->part && !finish_part(d, model, field, depth, by_name)) return false;
    for (PyObject **slot = d->top - model->ignored_count; slot < d->top; slot++) Py_CLEAR(*slot);
    return true;
}

TC_INLINE PyObject *finish(tc_decoder *d, const tc_model *model, int depth, bool by_name) {
    if (tc_unlikely(model->is_intricate) && !finish_intricate(d, model, depth, by_name))
        return NULL;
    PyObject **values = d->top - model->slots;
    size_t present = 0;
    while (present < model->count && values[present]) present++;
    if (tc_unlikely(d->typed.gathering ||
                    (present < model->count && model->kind == TC_MODEL_TYPEDDICT))) {
        if (!check_presence(d, model, depth, by_name)) return NULL;
        if (tc_typed_spoiled(d, depth)) return discard(d, model->slots);
    }
    if (tc_unlikely(model->kind == TC_MODEL_TYPEDDICT)) return make_typeddict(d, model);
    if (present < model->count && !fill_defaults(d, model, present)) {
        if (!PyErr_Occurred()) check_presence(d, model, depth, by_name);
        return NULL;
    }
    if (tc_likely(model->kind == TC_MODEL_STRUCT)) return make_struct(d, model);
    return model->kind == TC_MODEL_DATACLASS ? tc_model_make_dataclass(d, model)
                                             : make_tuple(d, model);
}

PyObject *tc_model_finish(tc_decoder *d, const tc_model *model, int depth, bool by_name) {
    return tc_decoder_finished(d, finish(d, model, depth, by_name), model->count);
}
