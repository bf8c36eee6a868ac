/* What typed decoding does with objects. */
#include "engine/decode/typed/objects.h"
#include "cpy/callbacks.h"
#include "cpy/names.h"

#include "engine/decode/typed/object_reader.h"

#include "engine/decode/templates/typed.h"

static const tc_dialect dialect = {.null_name = "null", .has_base64 = true};

/* Whoever asks for the object may run its code. */
TC_INLINE PyObject *source_object(tc_reader *r) {
    tc_decoder_call_out(&r->d);
    return object_at(r->d.at);
}

TC_INLINE tc_cursor source_start(TC_UNUSED tc_reader *r) { return NULL; }
TC_INLINE size_t source_count(TC_UNUSED tc_reader *r, size_t frame) {
    return frame_at(frame)->count;
}

TC_INLINE bool is_plain(const tc_node *node, PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    return node->plain & (type == &PyUnicode_Type          ? TC_STR
                          : type == &PyLong_Type           ? TC_INT
                          : type == &PyFloat_Type          ? TC_FLOAT
                          : type == &PyBool_Type           ? TC_BOOL
                          : object == Py_None              ? TC_NONE
                          : type == tc_time_types.datetime ? TC_DATETIME
                                                           : 0);
}

static PyObject *source_untyped(tc_reader *r, tc_token token, int depth) {
    return tc_read_special(r, token, depth);
}

static PyObject *source_raw(tc_reader *r, const tc_node *node, int depth) {
    return source_special(r, node, next_token(r), depth);
}

static bool source_skip(tc_reader *r, TC_UNUSED int depth) { return tc_decoder_tick(&r->d, 1); }

static size_t source_skip_run(TC_UNUSED tc_reader *r, TC_UNUSED const tc_model *model,
                              TC_UNUSED tc_cursor entry, TC_UNUSED size_t frame, size_t index,
                              TC_UNUSED int depth) {
    return index;
}

static PyObject *source_field_name(tc_reader *r, tc_token token) {
    if (!PyUnicode_CheckExact(object_of(token))) tc_decoder_call_out(&r->d);
    if (PyUnicode_Check(object_of(token))) return Py_NewRef(object_of(token));
    return tc_typed_refuse(&r->d, "invalid_key", "Expected `str`");
}

static PyObject *source_key(tc_reader *r, const tc_node *node, tc_token token,
                            TC_UNUSED size_t *misses, int depth) {
    PyObject *key = object_of(token);
    if (PyUnicode_CheckExact(key) && node->plain & TC_STR && !node->routes) return Py_NewRef(key);
    bool outer = r->d.typed.in_text_key;
    r->d.typed.in_text_key = r->d.options->str_keys || r->d.typed.dialect->has_text_keys;
    key = tc_typed_convert(&r->d, node, key, depth);
    r->d.typed.in_text_key = outer;
    return key;
}

static bool has_plain_keys(const tc_node *key_node, PyObject *dict) {
    if (key_node->plain & TC_STR && tc_dict_entries(dict, (size_t)PyDict_GET_SIZE(dict)))
        return true;
    PyObject *key;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, NULL);)
        if (!is_plain(key_node, key)) return false;
    return true;
}

/* Where the keys stay as they are, this copies the dict and replaces the values that change. It
 * reads the copy, so that a hook which changes the original leaves nothing in it unchecked. */
static int source_start_dict(tc_reader *r, const tc_node *node, size_t frame,
                             dict_under_way *so_far, int depth) {
    PyObject *original = frame_at(frame)->container;
    if (node->key->careful || !has_plain_keys(node->key, original))
        return start_empty_dict(r, frame, so_far);
    if (!(so_far->dict = PyDict_Copy(original))) return -1;
    /* Without the GIL, copying may have let another thread at the original. */
    if (TC_FREE_THREADED && !has_plain_keys(node->key, so_far->dict)) {
        Py_CLEAR(so_far->dict);
        return start_empty_dict(r, frame, so_far);
    }
    tc_frame copy = {.container = so_far->dict, .count = (size_t)PyDict_GET_SIZE(so_far->dict)};
    bool done = true;
    for (tc_cursor p; done && tc_read_map_next(r, &p, (size_t)&copy, so_far->index);
         so_far->index++) {
        tc_read_key_end(r, &p);
        PyObject *value = typed_value(r, &p, node->value, depth);
        if (!value) tc_fault_step(&r->d.fault, TC_STEP_VALUE, copy.key);
        done = value &&
               (value == copy.value || PyDict_SetItem(so_far->dict, copy.key, value) == 0) &&
               tc_decoder_tick(&r->d, 1);
        Py_XDECREF(value);
    }
    Py_XDECREF(copy.key);
    Py_XDECREF(copy.value);
    return done ? 0 : -1;
}

static int source_insert(tc_reader *r, TC_UNUSED tc_token key_token, PyObject *dict, PyObject *key,
                         PyObject *value) {
    if (PyDict_SetItem(dict, key, value) == 0) return 0;
    if (PyErr_ExceptionMatches(PyExc_TypeError)) tc_fault_unhashable(&r->d.fault, key);
    tc_fault_step(&r->d.fault, TC_STEP_KEY, NULL);
    return -1;
}

/* Steals the tag's value, which is NULL if there is none. */
static PyObject *index_of_tag(tc_reader *r, const tc_tagged *tagged, PyObject *tag, int depth) {
    if (!tag) return PyErr_Occurred() ? NULL : tc_typed_refuse_missing_tag(&r->d, tagged);
    if (PyUnicode_CheckExact(tag) && tagged->node->makes & TC_STR_CHOICE) {
        Py_SETREF(tag, tc_typed_str(&r->d, tagged->node, tag));
        if (!tag) tc_fault_step(&r->d.fault, TC_STEP_FIELD, tagged->field->key);
        return tag;
    }
    tc_decoder_call_out(&r->d);
    if (!PyType_CheckExact(Py_TYPE(tag)) &&
        tc_class_is_base_of(TC_CALLBACK(enum_class), Py_TYPE(tag)))
        Py_SETREF(tag, PyObject_GetAttr(tag, TC_NAME(_value_)));
    if (!tag) return NULL;
    Py_SETREF(tag, tc_typed_convert(&r->d, tagged->node, tag, depth));
    if (!tag) tc_fault_step(&r->d.fault, TC_STEP_FIELD, tagged->field->key);
    return tag;
}

static PyObject *source_find_tag(tc_reader *r, const tc_tagged *tagged, size_t frame,
                                 TC_UNUSED bool *tag_was_first, int depth) {
    PyObject *dict = frame_at(frame)->container;
    /* Keys of other classes have their own __eq__. */
    if (!tc_dict_entries(dict, frame_at(frame)->count)) tc_decoder_call_out(&r->d);
    PyObject *tag = PyDict_GetItemWithError(dict, tagged->field->key);
    for (size_t i = 0; !tag && i < tagged->count; i++) {
        PyObject *aliases = tagged->cases[i].field->aliases;
        for (Py_ssize_t k = 0;
             !tag && aliases && !PyErr_Occurred() && k < PyTuple_GET_SIZE(aliases); k++)
            tag = PyDict_GetItemWithError(dict, PyTuple_GET_ITEM(aliases, k));
    }
    return index_of_tag(r, tagged, Py_XNewRef(tag), depth);
}

static int source_form(TC_UNUSED tc_reader *r, tc_token token) {
    PyObject *object = object_of(token);
    if (object == Py_None) return TC_FORM_NULL;
    if (PyLong_Check(object)) return PyBool_Check(object) ? TC_FORM_BOOL : TC_FORM_INT;
    if (PyUnicode_Check(object)) return TC_FORM_STR;
    if (PyList_Check(object) || PyTuple_Check(object) || PyAnySet_Check(object))
        return TC_FORM_ARRAY;
    if (tc_is_any_dict(object)) return TC_FORM_MAP;
    if (PyFloat_CheckExact(object)) return TC_FORM_FLOAT;
    return PyBytes_Check(object) || PyByteArray_Check(object) || PyMemoryView_Check(object)
               ? TC_FORM_BYTES
               : TC_FORM_OTHER;
}

TC_OUTLINE PyObject *read_container(tc_reader *r, const tc_node *node, PyObject *container,
                                    int depth) {
    TC_LOCK_SEQUENCE(container);
    bool is_map = PyDict_Check(container);
    tc_frame frame = {.container = container,
                      .count = (size_t)(is_map ? PyDict_GET_SIZE(container) : Py_SIZE(container))};
    tc_token token = {.frame = (size_t)&frame};
    PyObject *result =
        is_map ? typed_map(r, node, token, depth) : typed_array(r, node, token, depth);
    Py_XDECREF(frame.key);
    Py_XDECREF(frame.value);
    return result;
}

/* Steals a list, a tuple or a dict, which may be NULL. */
static PyObject *from_container(tc_reader *r, const tc_node *node, PyObject *container, int depth) {
    if (container) Py_SETREF(container, read_container(r, node, container, depth));
    return container;
}

/* Whether the raised error says that the object has no such field, and not that getting it failed.
 */
static int means_missing(PyObject *object, bool by_key) {
    if (PyErr_ExceptionMatches(PyExc_AttributeError) || PyErr_ExceptionMatches(PyExc_KeyError))
        return true;
    if (!by_key ||
        !(PyErr_ExceptionMatches(PyExc_TypeError) || PyErr_ExceptionMatches(PyExc_IndexError)))
        return false;
    /* That is how a name is refused by what has only positions, such as a network, and by a row
     * that is also a sequence, such as sqlite3's. */
    PyObject *error = PyErr_GetRaisedException(),
             *sequence = tc_callback_get(TC_CALLBACK(sequence_class));
    int is_sequence = !sequence ? -1
                      : !tc_type_lookup(Py_TYPE(object), TC_NAME(keys))
                          ? 1
                          : PyObject_IsInstance(object, sequence);
    if (is_sequence < 0)
        Py_DECREF(error);
    else
        PyErr_SetRaisedException(error);
    return is_sequence > 0;
}

/* A field of an object that is no dict. NULL with nothing raised if it has none. */
static PyObject *get_field(const tc_decoder *d, PyObject *object, PyObject *name) {
    /* A field named `items` or `keys` must not find a mapping's method. */
    bool by_key_only =
        !d->options->from_attributes && PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_MAPPING);
    for (int by_key = by_key_only; by_key <= PyMapping_Check(object); by_key++) {
        PyObject *value = NULL;
        if (by_key)
            value = PyObject_GetItem(object, name);
        else if (PyObject_GetOptionalAttr(object, name, &value) == 0)
            continue;
        if (value || !means_missing(object, by_key)) return value;
        PyErr_Clear();
    }
    return NULL;
}

/* The same under any of a field's aliases, of which it stores the one that it finds. */
static PyObject *get_by_alias(const tc_decoder *d, PyObject *object, const tc_model_field *field,
                              PyObject **name) {
    for (Py_ssize_t i = 0;
         field->aliases && !PyErr_Occurred() && i < PyTuple_GET_SIZE(field->aliases); i++) {
        PyObject *value = get_field(d, object, PyTuple_GET_ITEM(field->aliases, i));
        if (!value) continue;
        *name = PyTuple_GET_ITEM(field->aliases, i);
        return value;
    }
    return NULL;
}

/* An object's attributes or items may go by the fields' names or by their keys. The first renamed
 * field that is found settles which. */
typedef enum { UNSETTLED, BY_NAME, BY_KEY } spelling;

/* Fills the slots of a model, or of one of its parts, which start at `first`. A flattened field may
 * be an attribute of its own, or its fields may be. */
static bool read_attributes(tc_decoder *d, const tc_model *model, ptrdiff_t first, bool secret,
                            PyObject *object, spelling *spelled, int depth) {
    for (size_t i = model->tag ? 0 : 1; i <= model->count; i++) {
        size_t index = i ? i - 1 : model->count;
        const tc_model_field *field = &model->fields[index];
        PyObject *name = *spelled == BY_KEY ? field->key : field->name;
        PyObject *value =
            field->part && !d->options->from_attributes ? NULL : get_field(d, object, name);
        if (*spelled == UNSETTLED && field->name != field->key && !field->part) {
            if (!value && !PyErr_Occurred()) value = get_field(d, object, name = field->key);
            if (value) *spelled = name == field->key ? BY_KEY : BY_NAME;
        }
        if (!value) value = get_by_alias(d, object, field, &name);
        if (!value &&
            (PyErr_Occurred() ||
             (field->part && !read_attributes(d, field->part, first + (ptrdiff_t)field->part_start,
                                              secret || field->secret, object, spelled, depth))))
            return false;
        /* The first error is then that this field is missing. */
        if (!value && field->required && !field->part && !d->typed.gathering &&
            first == -(ptrdiff_t)model->slots)
            break;
        if (!value) continue;
        Py_SETREF(value, tc_typed_convert(d, field->node, value, depth));
        if (!value && !(value = placeholder(tc_typed_recover_field(
                            d, &(tc_model_field){.secret = secret || field->secret}, name, depth))))
            return false;
        d->top[first + (ptrdiff_t)index] = value;
    }
    return true;
}

TC_OUTLINE PyObject *from_attributes(tc_reader *r, const tc_model *model, PyObject *object,
                                     int depth) {
    tc_decoder *d = &r->d;
    spelling spelled = UNSETTLED;
    if (!tc_typed_reserve(d, model->slots) ||
        !read_attributes(d, model, -(ptrdiff_t)model->slots, false, object, &spelled, depth))
        return NULL;
    return tc_model_finish(d, model, depth, spelled != BY_KEY);
}

/* Text is a sequence too, but not of items. */
static bool is_sequence(PyObject *object) {
    return PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_SEQUENCE) &&
           !tc_class_is_base_of(TC_CALLBACK(user_string_class), Py_TYPE(object));
}

static bool is_instance(const tc_model *model, const tc_tagged *tagged, PyObject *object) {
    for (size_t i = 0; tagged && i < tagged->count; i++)
        if (is_instance(tagged->cases[i].model, NULL, object)) return true;
    return model && model->kind != TC_MODEL_TYPEDDICT && model->cls == (PyObject *)Py_TYPE(object);
}

/* What is neither a scalar nor a built-in container. */
static PyObject *from_other(tc_reader *r, const tc_node *node, PyObject *object, int depth) {
    bool is_mapping = PyMapping_Check(object), by_attribute = r->d.options->from_attributes;
    const tc_model *model = node->map_model;
    const tc_tagged *tagged = node->map_tagged;
    if (is_mapping && node->makes & TC_ENTRIES) {
        PyObject *keys;
        int has_keys = PyObject_GetOptionalAttr(object, TC_NAME(keys), &keys);
        Py_XDECREF(keys);
        if (has_keys)
            return has_keys < 0 ? NULL
                                : from_container(r, node, tc_typed_copy_entries(object), depth);
    }
    if (model && model->kind == TC_MODEL_TYPEDDICT) model = NULL;
    bool wants_attributes =
        by_attribute && (model || tagged || node->array_tagged ||
                         (node->array_model && node->array_model->kind == TC_MODEL_STRUCT));
    if (node->makes & TC_ARRAYS && !wants_attributes && is_sequence(object))
        return from_container(r, node, PySequence_List(object), depth);
    /* Attributes have no order, so an array_like Struct will do, and comes before a dataclass. */
    if (by_attribute && !tagged &&
        (node->array_tagged || (node->array_model && node->array_model->kind == TC_MODEL_STRUCT))) {
        model = node->array_model;
        tagged = node->array_tagged;
    }
    if (!(model || tagged) || !(is_mapping || by_attribute))
        return tc_typed_refuse_object(&r->d, node, object);
    if (!tc_decoder_may_nest(&r->d, NULL, depth++)) return NULL;
    if (tagged) {
        PyObject *key = tagged->field->key, *tag = get_field(&r->d, object, key);
        if (!tag && !PyErr_Occurred() && tagged->field->name != key)
            tag = get_field(&r->d, object, tagged->field->name);
        if (!tag) tag = get_by_alias(&r->d, object, tagged->field, &key);
        PyObject *index = index_of_tag(r, tagged, tag, depth);
        if (!index) return NULL;
        model = case_at(tagged, index)->model;
    }
    if (model->extra && PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_MAPPING))
        return from_container(r, node, tc_typed_copy_entries(object), depth - 1);
    return from_attributes(r, model, object, depth);
}

/* A Before, or a union, has read as a datetime or a UUID what the node wants as the format's own
 * class. NULL with nothing raised if that is not so. */
TC_COLD static PyObject *as_native(const tc_decoder *d, const tc_node *node, PyObject *object) {
    tc_kinds kind = tc_kind_of_class(Py_TYPE(object)) & (TC_DATETIME | TC_UUID);
    if (!kind || kind & (node->makes | node->epoch_kind) || d->typed.dialect == &dialect)
        return NULL;
    PyObject *value = TC_CALL(as_native, "(sOO)", d->title, object, node->natives);
    if (value == Py_None) Py_CLEAR(value);
    return value;
}

TC_OUTLINE PyObject *from_object(tc_reader *r, const tc_node *node, PyObject *object, int depth) {
    if (PyDict_CheckExact(object) || PyList_CheckExact(object))
        return read_container(r, node, object, depth);
    if (PyUnicode_CheckExact(object)) return tc_typed_str(&r->d, node, object);
    bool is_other;
    tc_decoder_call_out(&r->d);
    if (is_instance(node->map_model, node->map_tagged, object) ||
        is_instance(node->array_model, node->array_tagged, object))
        return Py_NewRef(object);
    if (PyList_Check(object) || PyTuple_Check(object))
        return from_container(r, node, Py_NewRef(object), depth);
    if (tc_is_any_dict(object) && node->makes & TC_MAPS)
        return from_container(r, node, tc_typed_copy_entries(object), depth);
    if (PyAnySet_Check(object) && node->makes & TC_ITEMS)
        return from_container(r, node, PySequence_List(object), depth);
    if (tc_is_any_dict(object) || PyAnySet_Check(object))
        return tc_typed_refuse_object(&r->d, node, object);
    PyObject *value;
    if (tc_unlikely(node->natives) &&
        ((value = as_native(&r->d, node, object)) || PyErr_Occurred()))
        return value;
    value = tc_typed_object(&r->d, node, object, &is_other);
    if (!is_other) return value;
    /* A Before has been given it, and has passed it on. */
    const tc_dialect *format = r->d.typed.dialect;
    if (format->decimal_class && node->makes & (TC_DECIMAL | TC_FLOAT) &&
        tc_class_is_base_of(format->decimal_class, Py_TYPE(object))) {
        value = tc_callback_call(format->to_decimal, "(O)", object);
        if (value) Py_SETREF(value, tc_typed_object(&r->d, node, value, &is_other));
        return value;
    }
    return from_other(r, node, object, depth);
}

/* A message may refer to one container many times, at every level, so each is converted once. */
TC_OUTLINE PyObject *from_shared(tc_reader *r, const tc_node *node, PyObject *object, int depth) {
    PyObject *known = tc_typed_recall(&r->d, node, object);
    if (known || PyErr_Occurred()) return known ? Py_NewRef(PyTuple_GET_ITEM(known, 0)) : NULL;
    PyObject *value = from_object(r, node, object, depth);
    if (value && !tc_typed_remember(&r->d, node, object, PyTuple_Pack(2, value, object)))
        Py_CLEAR(value);
    return value;
}

static PyObject *source_special(tc_reader *r, const tc_node *node, tc_token token, int depth) {
    PyObject *object = object_of(token);
    PyTypeObject *type = Py_TYPE(object);
    if (is_plain(node, object)) return Py_NewRef(object);
    if (node->is_tag && r->d.typed.dialect == &dialect &&
        !(node->makes & (PyUnicode_Check(object) ? TC_STR_CHOICE
                         : type == &PyLong_Type  ? TC_INT_CHOICE
                         : type == &PyBool_Type  ? TC_BOOL_CHOICE
                         : object == Py_None     ? TC_NONE
                                                 : 0)))
        return tc_typed_mismatch(&r->d, node, type->tp_name);
    if (r->d.typed.dialect->has_references && (type == &PyList_Type || type == &PyDict_Type))
        return from_shared(r, node, object, depth);
    return from_object(r, node, object, depth);
}

/* Whether a list may be taken whole: the node wants its items, all as they are, and there is room
 * for them on the stack. */
TC_INLINE bool has_plain_items(const tc_decoder *d, const tc_node *node, PyObject *list) {
    const tc_model *model = node->array_model;
    size_t count = (size_t)PyList_GET_SIZE(list);
    if ((size_t)(d->stack_end - d->top) < count ||
        (model ? model->kind == TC_MODEL_STRUCT || model->count != count
               : !(node->makes & TC_ITEMS) || node->array_constraints))
        return false;
    for (size_t i = 0; i < count; i++) {
        const tc_node *item = model ? model->fields[i].node : node->item;
        if (item->careful || !is_plain(item, PyList_GET_ITEM(list, (Py_ssize_t)i))) return false;
    }
    return true;
}

TC_OUTLINE PyObject *from_list(tc_reader *r, const tc_node *node, PyObject *list, int depth) {
    tc_decoder *d = &r->d;
    if (TC_FREE_THREADED || !has_plain_items(d, node, list))
        return read_container(r, node, list, depth);
    size_t count = (size_t)PyList_GET_SIZE(list);
    for (size_t i = 0; i < count; i++) *d->top++ = Py_NewRef(PyList_GET_ITEM(list, (Py_ssize_t)i));
    if (!node->array_model) return tc_typed_items(d, node, count, depth + 1);
    PyObject *tuple = tc_model_tuple(node->array_model, d->top - count);
    if (tuple) d->top -= count;
    return tc_decoder_finished(d, tuple, count);
}

/* Apart, so that the usual cases put no token in memory. */
TC_OUTLINE PyObject *unusual_object(tc_reader *r, const tc_node *node, PyObject *object,
                                    int depth) {
    tc_cursor p = cursor_at(object);
    return typed_token(r, node, tc_read_next(r, &p), depth);
}

TC_INLINE PyObject *source_usual_special(tc_reader *r, const tc_node *node, const tc_token *token,
                                         int depth) {
    PyObject *object = (PyObject *)(uintptr_t)token->code, *member;
    PyTypeObject *type = Py_TYPE(object);
    int64_t number;
    if (tc_likely(is_plain(node, object))) return Py_NewRef(object);
    if (type == &PyUnicode_Type) {
        if (PyUnicode_IS_COMPACT_ASCII(object) &&
            (member =
                 tc_named_choice(node, (tc_span){tc_str_ascii(object), tc_str_length(object)})))
            return Py_NewRef(member);
        if (node->makes & (TC_STR | TC_PARSED)) return tc_typed_str(&r->d, node, object);
    } else if (type == &PyDict_Type || type == &PyList_Type) {
        if (node->makes & (TC_MAPS | TC_ARRAYS) && !r->d.typed.dialect->has_references)
            return type == &PyList_Type && depth < r->d.checked_from
                       ? from_list(r, node, object, depth)
                       : read_container(r, node, object, depth);
    } else if (type == &PyLong_Type && tc_int_get(object, &number)) {
        if (tc_int_is_within(node, number)) return Py_NewRef(object);
        if ((member = tc_small_choice(node, number))) return Py_NewRef(member);
    } else if (type == &PyFloat_Type && tc_float_is_within(node, PyFloat_AS_DOUBLE(object))) {
        return Py_NewRef(object);
    }
    return unusual_object(r, node, object, depth);
}

PyObject *tc_typed_convert(tc_decoder *d, const tc_node *node, PyObject *object, int depth) {
    tc_cursor resume = d->at;
    tc_decoder_call_out(d);
    d->at = cursor_at(object);
    PyObject *value = typed_next((tc_reader *)d, node, depth);
    d->at = resume;
    return value;
}

PyObject *tc_typed_convert_plainly(tc_decoder *d, const tc_node *node, PyObject *object,
                                   int depth) {
    tc_cursor resume = d->at, p = cursor_at(object);
    tc_decoder_call_out(d);
    PyObject *value = source_special((tc_reader *)d, node, tc_read_next((tc_reader *)d, &p), depth);
    d->at = resume;
    return value;
}

/* Converts the object, or else only validates it and gives None. */
static PyObject *run(const tc_options *options, const tc_plan *plan, PyObject *object,
                     bool converts) {
    tc_reader r;
    r.d.input.data = (const uint8_t *)"";
    r.d.input.size = 0;
    if (tc_decoder_open(&r.d, options, "The object") < 0) return NULL;
    tc_typed_open(&r.d, &dialect);
    enum { WORTH_A_HOLD = 16 };
    if (converts && PyList_CheckExact(object) && PyList_GET_SIZE(object) >= WORTH_A_HOLD)
        tc_decoder_hold_collector(&r.d);
    r.d.at = cursor_at(object);
    PyObject *result = converts ? typed_next(&r, plan->root, 0)
                                : placeholder(tc_validate(&r.d, plan->root, object, 0));
    result = tc_typed_close(&r.d, result, NULL);
    tc_decoder_close(&r.d);
    if (!result) tc_fault_finish_decode(&r.d.fault, NULL, 0);
    return result;
}

PyObject *tc_convert(const tc_options *options, PyObject *plan, PyObject *object) {
    return run(options, (tc_plan *)plan, object, true);
}

int tc_validate_object(PyObject *object, PyObject *type) {
    tc_options options = {.type = type, .strict = true, .max_depth = TC_MAX_DEPTH};
    PyObject *plan;
    if (tc_typed_plan(&options, &plan) < 0) return -1;
    if (!plan) return 0;
    /* Only now, since the plan for decoding with this option would be another. */
    options.all_errors = true;
    PyObject *result = run(&options, (tc_plan *)plan, object, false);
    Py_DECREF(plan);
    Py_XDECREF(result);
    return result ? 0 : -1;
}
