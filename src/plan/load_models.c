/* Loads models, and the unions of them that a tag or a literal field tells apart. */
#include "cpy/callbacks.h"
#include "plan/loader.h"

static const tc_node ignored_node = {.makes = TC_IGNORED, .careful = true};

/* Unions */

static tc_tagged *new_tagged(tc_loader *l, size_t capacity) {
    tc_tagged *tagged = tc_plan_allocate(l->plan, 1, sizeof *tagged);
    return tagged && (tagged->cases = tc_plan_allocate(l->plan, capacity, sizeof(tc_case))) ? tagged
                                                                                            : NULL;
}

/* The part of the union's node that takes the values of one class. */
static bool index_cases_of(tc_loader *l, tc_tagged *tagged, tc_node *node, PyTypeObject *type) {
    PyObject *members = tc_plan_keep(l->plan, PyDict_New()), *otherwise = NULL;
    for (size_t i = 0; members && i < tagged->count; i++) {
        PyObject *tag = tagged->cases[i].tag;
        if (tag != (PyObject *)type && !Py_IS_TYPE(tag, type)) continue;
        PyObject *index = tc_plan_keep(l->plan, PyLong_FromSize_t(i));
        if (tag == (PyObject *)type) otherwise = index;
        if (!index || (index != otherwise && PyDict_SetItem(members, tag, index) < 0)) return false;
    }
    if (!members || (PyDict_GET_SIZE(members) == 0 && !otherwise)) return members != NULL;
    tc_choice *choice = tc_load_choice(l, node, type, members);
    if (choice) choice->otherwise = otherwise;
    return choice != NULL;
}

/* Makes the node that turns a tag into the index of its case, and enters the tag's keys. */
static bool index_cases(tc_loader *l, tc_tagged *tagged) {
    tc_node *node = tc_plan_allocate(l->plan, 1, sizeof *node);
    if (!node) return false;
    *node = (tc_node){.is_tag = true, .strict = ~(tc_kinds)0};
    tagged->node = node;
    tagged->field = tagged->cases[0].field;
    size_t key_count = 1;
    for (const tc_case *each = tagged->cases; each < tagged->cases + tagged->count; each++) {
        if (each->tag == Py_None) {
            node->makes |= TC_NONE;
            tagged->null_case = each;
        }
        if (each->field->aliases) key_count += (size_t)PyTuple_GET_SIZE(each->field->aliases);
    }
    if (tc_plan_lookup_init(l->plan, &tagged->keys, key_count) < 0 ||
        !tc_plan_lookup_add(l->plan, &tagged->keys, tagged->field->key, tagged))
        return false;
    for (const tc_case *each = tagged->cases; each < tagged->cases + tagged->count; each++)
        for (Py_ssize_t i = 0; each->field->aliases && i < PyTuple_GET_SIZE(each->field->aliases);
             i++)
            if (!tc_plan_lookup_add(l->plan, &tagged->keys,
                                    PyTuple_GET_ITEM(each->field->aliases, i), tagged))
                return false;
    return index_cases_of(l, tagged, node, &PyUnicode_Type) &&
           index_cases_of(l, tagged, node, &PyLong_Type) &&
           index_cases_of(l, tagged, node, &PyBool_Type);
}

static tc_case case_of_struct(const tc_model *model) {
    return (tc_case){model, &model->fields[model->count], model->tag, Py_None};
}

static tc_tagged *tagged_alone(tc_loader *l, const tc_model *model) {
    tc_tagged *tagged = new_tagged(l, 1);
    if (!tagged) return NULL;
    tagged->cases[tagged->count++] = case_of_struct(model);
    return index_cases(l, tagged) ? tagged : NULL;
}

tc_node *tc_requiring_tag(tc_loader *l, tc_node *node) {
    if (!node->map_model || !node->map_model->tag) return node;
    tc_node *copy = tc_plan_allocate(l->plan, 1, sizeof *copy);
    if (!copy) return NULL;
    *copy = *node;
    copy->makes ^= TC_MAP_MODEL | TC_MAP_TAGGED;
    copy->map_model = NULL;
    return (copy->map_tagged = tagged_alone(l, node->map_model)) ? copy : NULL;
}

void tc_settle_cases(tc_tagged *tagged) {
    for (size_t i = 0; tagged && i < tagged->count; i++) {
        tc_case *each = &tagged->cases[i];
        const tc_node *node = each->field->node;
        const tc_choice *choice = PyUnicode_CheckExact(each->tag) ? node->str_choice
                                  : PyLong_CheckExact(each->tag)  ? node->int_choice
                                                                  : NULL;
        if (!each->value && choice && !node->detours)
            each->value = PyDict_GetItem(choice->members, each->tag);
    }
}

/* Keys */

static bool enter_key(tc_loader *l, tc_model *model, tc_model_field *field) {
    const tc_lookup_entry *entry = tc_plan_lookup_add(l->plan, &model->keys, field->key, field);
    if (!entry) return false;
    tc_span text = entry->text;
    field->next = NULL;
    memset(field->text, 0, sizeof field->text);
    field->size = text.size;
    field->predictable = text.size <= TC_LONGEST_PREDICTED_KEY;
    for (size_t i = 0; field->predictable && i < text.size; i++) {
        field->text[i] = text.data[i];
        field->predictable = text.data[i] >= ' ' && text.data[i] != '"' && text.data[i] != '\\';
    }
    return true;
}

/* Enters the field under its key, and predicts it to follow the one entered before. */
static bool enter_in_order(tc_loader *l, tc_model *model, tc_model_field *field,
                           tc_model_field ***prediction) {
    if (!enter_key(l, model, field)) return false;
    if (field->predictable) **prediction = field;
    *prediction = &field->next;
    return true;
}

/* A field like this one, for another key or another model. */
static tc_model_field *copy_field(tc_loader *l, const tc_model_field *field, PyObject *key,
                                  ptrdiff_t slot) {
    tc_model_field *copy = tc_plan_allocate(l->plan, 1, sizeof *copy);
    if (!copy) return NULL;
    *copy = *field;
    copy->key = key;
    copy->slot = slot;
    return copy;
}

/* Enters the keys of `owner`, which is the model or one of its parts, whose slots start at `first`,
 * counted as a field's are. */
static bool enter_keys(tc_loader *l, tc_model *model, const tc_model *owner, ptrdiff_t first,
                       bool secret, tc_model_field ***prediction) {
    for (size_t i = 0; i < owner->count; i++) {
        tc_model_field *field = &owner->fields[i];
        if (field->part) {
            if (!enter_keys(l, model, field->part, first + (ptrdiff_t)field->part_start,
                            secret || field->secret, prediction))
                return false;
            continue;
        }
        bool is_extra = field == owner->extra;
        if (owner != model && !(field = copy_field(l, field, field->key, first + (ptrdiff_t)i)))
            return false;
        field->secret |= secret;
        if (is_extra)
            model->extra = field;
        else if (!enter_in_order(l, model, field, prediction))
            return false;
        for (Py_ssize_t k = 0; field->aliases && k < PyTuple_GET_SIZE(field->aliases); k++) {
            tc_model_field *alias =
                copy_field(l, field, PyTuple_GET_ITEM(field->aliases, k), field->slot);
            if (!alias || !enter_key(l, model, alias)) return false;
        }
    }
    for (size_t i = 0; i < owner->ignored_count; i++) {
        tc_model_field *field = copy_field(
            l, &(tc_model_field){.node = &ignored_node}, PyTuple_GET_ITEM(owner->ignored, i),
            first + (ptrdiff_t)(owner->slots - owner->ignored_count + i));
        if (!field || !enter_in_order(l, model, field, prediction)) return false;
    }
    return true;
}

/* Models */

static tc_model *model_for(tc_loader *l, PyObject *description, tc_model_kind kind, int depth);

static bool load_part(tc_loader *l, tc_model_field *field, PyObject *description, int depth) {
    PyObject *part;
    if (!tc_load_optional(l, description, "part", &part)) return false;
    if (!part) return true;
    if (!(field->part = model_for(l, part, TC_MODEL_STRUCT, depth + 1))) return false;
    /* It has no slots while its own fields are being loaded. */
    return field->part->slots > 0 || tc_refuse_endless_union();
}

static bool load_field(tc_loader *l, tc_model_field *field, PyObject *description, int depth) {
    PyObject *missing = tc_callback_get(TC_CALLBACK(missing_default));
    if (!missing || !(field->node = tc_load_child(l, description, "node", false)) ||
        !tc_load_attribute(l, description, "name", &field->name) ||
        !tc_load_attribute(l, description, "key", &field->key) ||
        !tc_load_attribute(l, description, "default", &field->default_value) ||
        !tc_load_optional(l, description, "factory", &field->factory) ||
        !(field->aliases = tc_load_tuple(l, description, "aliases")) ||
        !tc_load_flag(description, "required", &field->required) ||
        !tc_load_flag(description, "secret", &field->secret) ||
        !tc_load_flag(description, "takes_unset", &field->takes_unset) ||
        !tc_load_flag(description, "init_only", &field->init_only) ||
        !load_part(l, field, description, depth))
        return false;
    if (field->default_value == missing) field->default_value = NULL;
    if (PyObject_RichCompareBool(field->name, field->key, Py_EQ) == 1) field->key = field->name;
    field->required &= !field->default_value && !field->factory;
    l->plan->has_secrets |= field->secret;
    return true;
}

static bool allocate_fields(tc_loader *l, tc_model *model, size_t count) {
    model->count = count;
    /* One for the tag, and one that a vector load may reach into. */
    return (model->fields = tc_plan_allocate(l->plan, count + 2, sizeof *model->fields)) != NULL;
}

/* Lays the slots out as plan.h describes, and counts the keys. */
static void lay_out(tc_model *model) {
    size_t slots =
        model->count + TC_ORDER_SLOTS + (model->kind == TC_MODEL_TYPEDDICT ? model->count : 0);
    model->key_count = model->count + 1 + model->ignored_count;
    model->is_intricate = model->ignored_count > 0;
    for (tc_model_field *field = model->fields; field < model->fields + model->count; field++) {
        if (field->required) model->least = (size_t)(field - model->fields) + 1;
        if (field->aliases) model->key_count += (size_t)PyTuple_GET_SIZE(field->aliases);
        model->init_only_count += field->init_only;
        if (!field->part) continue;
        field->part_start = slots;
        slots += field->part->slots;
        model->key_count += field->part->key_count;
        model->is_intricate = true;
    }
    model->slots = slots + model->ignored_count;
    for (size_t i = 0; i <= model->count; i++)
        model->fields[i].slot = (ptrdiff_t)i - (ptrdiff_t)model->slots;
}

/* A TypedDict keeps its extra items among its own, so their field is none of its `fields`. */
static bool load_extra_items(tc_loader *l, tc_model *model, PyObject *description) {
    PyObject *items;
    if (!tc_load_flag(description, "closed", &model->forbids_unknown) ||
        !tc_load_optional(l, description, "extra_items", &items))
        return false;
    if (!items) return true;
    tc_model_field *field = tc_plan_allocate(l->plan, 1, sizeof *field);
    model->extra = field;
    return field && (field->node = tc_load_node(l, items, false));
}

static bool load_template(tc_loader *l, tc_model *model) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < model->count; i++)
        if (PyDict_SetItem(dict, model->fields[i].name, Py_None) < 0) Py_CLEAR(dict);
    if (!dict) return false;
    tc_dict_template own = {0};
    if ((size_t)PyDict_GET_SIZE(dict) == model->count && tc_dict_template_init(&own, dict) &&
        (model->template.table = tc_plan_allocate(l->plan, 1, own.size))) {
        model->template.size = own.size;
        memcpy(model->template.table, own.table, own.size);
    }
    tc_dict_template_clear(&own);
    Py_DECREF(dict);
    return !PyErr_Occurred();
}

static bool load_fields(tc_loader *l, tc_model *model, PyObject *description, int depth) {
    PyObject *fields = tc_load_tuple(l, description, "fields");
    if (!fields || !allocate_fields(l, model, (size_t)PyTuple_GET_SIZE(fields)) ||
        !(model->ignored = tc_load_tuple(l, description, "ignored")))
        return false;
    model->ignored_count = (size_t)PyTuple_GET_SIZE(model->ignored);
    for (size_t i = 0; i < model->count; i++)
        if (!load_field(l, &model->fields[i], PyTuple_GET_ITEM(fields, i), depth)) return false;
    lay_out(model);
    if ((model->kind == TC_MODEL_STRUCT && l->describe_struct(model) < 0) ||
        (model->kind == TC_MODEL_TYPEDDICT &&
         !(load_extra_items(l, model, description) && load_template(l, model))) ||
        tc_plan_lookup_init(l->plan, &model->keys, model->key_count) < 0)
        return false;
    tc_model_field **prediction = &model->first, *tag = &model->fields[model->count];
    if (model->tag) {
        tag->name = tag->key = model->tag_key;
        const tc_tagged *alone =
            tc_plan_keep(l->plan, Py_NewRef(model->tag)) ? tagged_alone(l, model) : NULL;
        if (!alone || !enter_in_order(l, model, tag, &prediction)) return false;
        tag->node = alone->node;
    }
    if (!enter_keys(l, model, model, -(ptrdiff_t)model->slots, false, &prediction)) return false;
    model->is_intricate |= model->extra && model->kind == TC_MODEL_STRUCT;
    return true;
}

static tc_model *model_for(tc_loader *l, PyObject *description, tc_model_kind kind, int depth) {
    bool is_new;
    if (depth > TC_DEEPEST_UNION && !tc_refuse_endless_union()) return NULL;
    tc_model *model = tc_load_block(l, l->models, description, sizeof *model, &is_new);
    if (!model || !is_new) return model;
    model->kind = kind;
    model->from_array = model->forbids_unknown = kind == TC_MODEL_NAMEDTUPLE;
    if (!tc_load_attribute(l, description, "cls", &model->cls) ||
        !tc_load_optional(l, description, "pre_init", &model->pre_init) ||
        !tc_load_optional(l, description, "post_init", &model->post_init))
        return NULL;
    if (kind != TC_MODEL_TYPEDDICT &&
        (!PyType_Check(model->cls) ||
         (kind == TC_MODEL_NAMEDTUPLE &&
          !PyType_IsSubtype((PyTypeObject *)model->cls, &PyTuple_Type))))
        return (void *)PyErr_Format(PyExc_TypeError, "Type %R is not supported", model->cls);
    return load_fields(l, model, description, depth) ? model : NULL;
}

/* The kind of model with this name, or -1. */
static int model_kind(PyObject *name) {
    static const char *const names[] = {[TC_MODEL_STRUCT] = "struct",
                                        [TC_MODEL_DATACLASS] = "dataclass",
                                        [TC_MODEL_TYPEDDICT] = "typeddict",
                                        [TC_MODEL_NAMEDTUPLE] = "namedtuple"};
    for (int i = 0; PyUnicode_Check(name) && i < (int)TC_COUNT_OF(names); i++)
        if (PyUnicode_CompareWithASCIIString(name, names[i]) == 0) return i;
    return -1;
}

/* A second tagged Struct turns the node's model into a tagged union. */
static bool add_model(tc_loader *l, tc_node *node, tc_model *model) {
    if (!model) return false;
    tc_model **single = model->from_array ? &node->array_model : &node->map_model;
    tc_tagged **place = model->from_array ? &node->array_tagged : &node->map_tagged;
    if (!*single || *single == model || !model->tag || !(*single)->tag) {
        if (!*single) *single = model;
        return true;
    }
    size_t count = *place ? (*place)->count : 1;
    /* The array doubles whenever it is full. */
    if ((count & (count - 1)) == 0) {
        tc_tagged *larger = new_tagged(l, 2 * count);
        if (!larger) return false;
        larger->cases[0] = case_of_struct(*single);
        if (*place) memcpy(larger->cases, (*place)->cases, count * sizeof(tc_case));
        *place = larger;
    }
    (*place)->cases[count] = case_of_struct(model);
    (*place)->count = count + 1;
    return true;
}

int tc_load_model(tc_loader *l, tc_node *node, PyObject *description, PyObject *kind) {
    int index = model_kind(kind);
    return index < 0 ? 0 : add_model(l, node, model_for(l, description, index, 0)) ? 1 : -1;
}

bool tc_load_fixed_tuple(tc_loader *l, tc_node *node, PyObject *description) {
    tc_model *model = tc_plan_allocate(l->plan, 1, sizeof *model);
    PyObject *items = model ? tc_load_tuple(l, description, "items") : NULL;
    if (!items) return false;
    *model = (tc_model){.kind = TC_MODEL_TUPLE, .from_array = true, .forbids_unknown = true};
    if (!allocate_fields(l, model, (size_t)PyTuple_GET_SIZE(items))) return false;
    for (size_t i = 0; i < model->count; i++) {
        model->fields[i].required = true;
        if (!(model->fields[i].node = tc_load_node(l, PyTuple_GET_ITEM(items, i), node->frozen)))
            return false;
    }
    lay_out(model);
    return add_model(l, node, model);
}

/* `pair` is a value or a class, and a model. */
static bool add_case(tc_loader *l, tc_tagged *tagged, PyObject *pair, PyObject *key) {
    PyObject *tag, *description, *kind;
    Py_ssize_t size;
    const char *utf8 = PyUnicode_AsUTF8AndSize(key, &size);
    if (!utf8 || !PyArg_ParseTuple(pair, "OO", &tag, &description) ||
        !tc_load_attribute(l, description, "kind", &kind))
        return false;
    const tc_model *model =
        model_kind(kind) < 0 ? NULL : model_for(l, description, model_kind(kind), 0);
    const tc_model_field *field =
        model && !model->from_array
            ? tc_lookup_find(&model->keys, (tc_span){(const uint8_t *)utf8, (size_t)size})->value
            : NULL;
    if (!field && !PyErr_Occurred())
        PyErr_Format(PyExc_TypeError, "A member of the union lacks the field %R", key);
    tagged->cases[tagged->count++] = (tc_case){model, field, tag, NULL};
    return field != NULL;
}

bool tc_load_discriminated(tc_loader *l, tc_node *node, PyObject *description) {
    PyObject *key, *otherwise, *cases = tc_load_tuple(l, description, "cases");
    if (!cases || !tc_load_attribute(l, description, "key", &key) ||
        !tc_load_optional(l, description, "otherwise", &otherwise) ||
        !(node->map_tagged = new_tagged(l, (size_t)PyTuple_GET_SIZE(cases) + 1)))
        return false;
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(cases); i++)
        if (!add_case(l, node->map_tagged, PyTuple_GET_ITEM(cases, i), key)) return false;
    return !otherwise || add_case(l, node->map_tagged, otherwise, key);
}

bool tc_settle_models(tc_loader *l, tc_node *node) {
    if (node->array_tagged) node->array_model = NULL;
    if (node->map_tagged) node->map_model = NULL;
    node->makes |= (node->array_tagged ? TC_ARRAY_TAGGED : 0) |
                   (node->array_model ? TC_ARRAY_MODEL : 0) |
                   (node->map_tagged ? TC_MAP_TAGGED : 0) | (node->map_model ? TC_MAP_MODEL : 0);
    return (!node->array_tagged || index_cases(l, node->array_tagged)) &&
           (!node->map_tagged || index_cases(l, node->map_tagged));
}
