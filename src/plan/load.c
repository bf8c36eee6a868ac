/* Loads the graph of tercel/_types/nodes.py into a plan. Nodes wait in a queue, so that neither
 * depth nor cycles need recursion. */
#include "plan/plan.h"

#include "cpy/callbacks.h"
#include "cpy/numbers.h"
#include "plan/array.h"
#include "plan/constraints.h"

enum { DEEPEST_UNION = 200 };

typedef struct {
    tc_plan *plan;
    tc_struct_describer *describe_struct;
    bool all_errors;
    PyObject *queue; /* of (description, the address of its node) */
    /* From descriptions to addresses. A frozen node is not the same as an ordinary one. */
    PyObject *nodes[2], *models;
} loader;

/* Stores the attribute, which the plan keeps, or NULL for None. */
static bool optional(loader *l, PyObject *description, const char *name, PyObject **out) {
    PyObject *value = PyObject_GetAttrString(description, name);
    *out = NULL;
    if (value != Py_None) return (*out = tc_plan_keep(l->plan, value)) != NULL;
    Py_DECREF(value);
    return true;
}

static bool kept(loader *l, PyObject *description, const char *name, PyObject **out) {
    return (*out = tc_plan_keep(l->plan, PyObject_GetAttrString(description, name))) != NULL;
}

/* A new reference to an attribute that is a sequence, as a tuple. */
static PyObject *tuple_of(PyObject *description, const char *name) {
    PyObject *items = PyObject_GetAttrString(description, name);
    if (items) Py_SETREF(items, PySequence_Tuple(items));
    return items;
}

/* The block that `known` has for a description. A new one is zeroed, and sets *is_new. */
static void *block_for(loader *l, PyObject *known, PyObject *description, size_t size,
                       bool *is_new) {
    PyObject *address = PyDict_GetItemWithError(known, description);
    *is_new = !address;
    if (address || PyErr_Occurred()) return address ? PyLong_AsVoidPtr(address) : NULL;
    void *block = tc_plan_allocate(l->plan, 1, size);
    address = block ? PyLong_FromVoidPtr(block) : NULL;
    int status = address ? PyDict_SetItem(known, description, address) : -1;
    Py_XDECREF(address);
    return status < 0 ? NULL : block;
}

/* The node for a description. It may not be filled in yet. */
static tc_node *node_for(loader *l, PyObject *description, bool frozen) {
    bool is_new;
    tc_node *node = block_for(l, l->nodes[frozen], description, sizeof *node, &is_new);
    if (!node || !is_new) return node;
    node->frozen = frozen;
    PyObject *task = Py_BuildValue("(ON)", description, PyLong_FromVoidPtr(node));
    int status = task ? PyList_Append(l->queue, task) : -1;
    Py_XDECREF(task);
    return status < 0 ? NULL : node;
}

static tc_node *child(loader *l, PyObject *description, const char *name, bool frozen) {
    PyObject *inner = PyObject_GetAttrString(description, name);
    tc_node *node = inner ? node_for(l, inner, frozen) : NULL;
    Py_XDECREF(inner);
    return node;
}

/* A dict that nothing else can change. */
static PyObject *own_dict(loader *l, PyObject *description, const char *name) {
    PyObject *dict = PyObject_GetAttrString(description, name);
    if (dict) Py_SETREF(dict, PyDict_Copy(dict));
    return tc_plan_keep(l->plan, dict);
}

static bool index_small_ints(loader *l, tc_choice *choice) {
    choice->small_count = tc_min(4 * (size_t)PyDict_GET_SIZE(choice->members) + 16, 1024);
    choice->small = tc_plan_allocate(l->plan, choice->small_count, sizeof *choice->small);
    PyObject *key, *result;
    int64_t value;
    for (Py_ssize_t position = 0;
         choice->small && PyDict_Next(choice->members, &position, &key, &result);)
        if (PyLong_Check(key) && tc_int_get(key, &value) && (uint64_t)value < choice->small_count &&
            !(choice->small[value] = tc_plan_keep(l->plan, Py_NewRef(result))))
            return false;
    return choice->small != NULL;
}

/* `members` is kept already. */
static bool add_choice(loader *l, tc_node *node, PyObject *members, PyObject *cls) {
    tc_choice *choice = tc_plan_allocate(l->plan, 1, sizeof *choice);
    PyObject *key, *result;
    Py_ssize_t position = 0;
    if (!choice || !PyDict_Next(members, &position, &key, &result)) return choice != NULL;
    *choice = (tc_choice){.members = members, .cls = cls};
    if (!PyUnicode_Check(key)) {
        node->makes |= PyBool_Check(key) ? TC_BOOL_CHOICE : TC_INT_CHOICE;
        *(PyBool_Check(key) ? &node->bool_choice : &node->int_choice) = choice;
        return PyBool_Check(key) || index_small_ints(l, choice);
    }
    node->makes |= TC_STR_CHOICE;
    node->str_choice = choice;
    if (tc_plan_lookup_init(l->plan, &choice->texts, (size_t)PyDict_GET_SIZE(members)) < 0)
        return false;
    for (position = 0; PyDict_Next(members, &position, &key, &result);)
        if (!tc_plan_keep(l->plan, Py_NewRef(result)) ||
            !tc_plan_lookup_add(l->plan, &choice->texts, key, result))
            return false;
    return true;
}

static bool load_choice(loader *l, tc_node *node, PyObject *description) {
    PyObject *cls, *members = own_dict(l, description, "members");
    if (!members || !optional(l, description, "cls", &cls)) return false;
    /* A union may have several literals of one type. */
    PyObject *key;
    Py_ssize_t position = 0;
    if (!PyDict_Next(members, &position, &key, NULL)) return true;
    const tc_choice *earlier = PyUnicode_Check(key) ? node->str_choice
                               : PyBool_Check(key)  ? node->bool_choice
                                                    : node->int_choice;
    return (!earlier || PyDict_Update(members, earlier->members) == 0) &&
           add_choice(l, node, members, cls);
}

/* A node that turns each model's tag into its index. */
static tc_node *tag_node(loader *l, tc_model *const *models, size_t count) {
    tc_node *node = tc_plan_allocate(l->plan, 1, sizeof *node);
    PyObject *members = node ? tc_plan_keep(l->plan, PyDict_New()) : NULL;
    if (!members) return NULL;
    for (size_t i = 0; i < count; i++) {
        PyObject *index = PyLong_FromSize_t(i);
        int status = index ? PyDict_SetItem(members, models[i]->tag, index) : -1;
        Py_XDECREF(index);
        if (status < 0) return NULL;
    }
    node->is_tag = true;
    return add_choice(l, node, members, NULL) ? node : NULL;
}

static bool size_model(loader *l, tc_model *model, size_t count) {
    model->count = model->least = count;
    model->slots = count + TC_ORDER_SLOTS + (model->kind == TC_MODEL_TYPEDDICT ? count : 0);
    /* One for the tag, and one that a vector load may reach into. */
    model->fields = tc_plan_allocate(l->plan, count + 2, sizeof *model->fields);
    for (size_t i = 0; model->fields && i <= count; i++)
        model->fields[i].slot = (ptrdiff_t)i - (ptrdiff_t)model->slots;
    return model->fields != NULL;
}

/* Enters the field under its key, and predicts it to follow the one entered before. */
static bool add_key(loader *l, tc_model *model, tc_model_field *field,
                    tc_model_field ***prediction) {
    const tc_lookup_entry *entry = tc_plan_lookup_add(l->plan, &model->keys, field->key, field);
    if (!entry) return false;
    tc_span text = entry->text;
    field->size = text.size;
    field->predictable = text.size <= TC_LONGEST_PREDICTED_KEY;
    for (size_t i = 0; field->predictable && i < text.size; i++) {
        field->text[i] = text.data[i];
        field->predictable = text.data[i] >= ' ' && text.data[i] != '"' && text.data[i] != '\\';
    }
    if (field->predictable) **prediction = field;
    *prediction = &field->next;
    return true;
}

static bool load_field(loader *l, tc_model_field *field, PyObject *description) {
    PyObject *required;
    if (!(field->node = child(l, description, "node", false)) ||
        !kept(l, description, "name", &field->name) || !kept(l, description, "key", &field->key) ||
        !kept(l, description, "required", &required) ||
        !kept(l, description, "default", &field->default_value) ||
        !optional(l, description, "factory", &field->factory) ||
        !tc_callback_get(TC_CALLBACK(missing_default)))
        return false;
    if (field->default_value == tc_callback_get(TC_CALLBACK(missing_default)))
        field->default_value = NULL;
    if (PyObject_RichCompareBool(field->name, field->key, Py_EQ) == 1) field->key = field->name;
    field->required = required == Py_True && !field->default_value && !field->factory;
    return true;
}

static bool load_fields(loader *l, tc_model *model, PyObject *fields) {
    if (!size_model(l, model, (size_t)PyTuple_GET_SIZE(fields))) return false;
    model->least = 0;
    for (size_t i = 0; i < model->count; i++) {
        if (!load_field(l, &model->fields[i], PyTuple_GET_ITEM(fields, (Py_ssize_t)i)))
            return false;
        if (model->fields[i].required) model->least = i + 1;
    }
    if ((model->kind == TC_MODEL_STRUCT && l->describe_struct(model) < 0) ||
        tc_plan_lookup_init(l->plan, &model->keys, model->count + 1) < 0)
        return false;
    tc_model_field **prediction = &model->first, *tag = &model->fields[model->count];
    if (model->tag) {
        tag->name = tag->key = model->tag_key;
        if (!tc_plan_keep(l->plan, Py_NewRef(model->tag)) ||
            !(tag->node = tag_node(l, &model, 1)) || !add_key(l, model, tag, &prediction))
            return false;
    }
    for (tc_model_field *field = model->fields; field < tag; field++)
        if (field != model->extra && !add_key(l, model, field, &prediction)) return false;
    return true;
}

static tc_model *model_for(loader *l, PyObject *description, tc_model_kind kind) {
    bool is_new;
    tc_model *model = block_for(l, l->models, description, sizeof *model, &is_new);
    if (!model || !is_new) return model;
    model->kind = kind;
    model->from_array = model->forbids_unknown = kind == TC_MODEL_NAMEDTUPLE;
    if (!kept(l, description, "cls", &model->cls) ||
        !optional(l, description, "pre_init", &model->pre_init) ||
        !optional(l, description, "post_init", &model->post_init))
        return NULL;
    if (kind != TC_MODEL_TYPEDDICT &&
        (!PyType_Check(model->cls) ||
         (kind == TC_MODEL_NAMEDTUPLE &&
          !PyType_IsSubtype((PyTypeObject *)model->cls, &PyTuple_Type))))
        return (void *)PyErr_Format(PyExc_TypeError, "Type %R is not supported", model->cls);
    PyObject *fields = tuple_of(description, "fields");
    bool loaded = fields && load_fields(l, model, fields);
    Py_XDECREF(fields);
    return loaded ? model : NULL;
}

static tc_model *fixed_tuple(loader *l, PyObject *description, bool frozen) {
    tc_model *model = tc_plan_allocate(l->plan, 1, sizeof *model);
    PyObject *items = model ? tuple_of(description, "items") : NULL;
    if (!items) return NULL;
    *model = (tc_model){.kind = TC_MODEL_TUPLE, .from_array = true, .forbids_unknown = true};
    bool loaded = size_model(l, model, (size_t)PyTuple_GET_SIZE(items));
    for (size_t i = 0; loaded && i < model->count; i++) {
        model->fields[i].node = node_for(l, PyTuple_GET_ITEM(items, (Py_ssize_t)i), frozen);
        loaded = model->fields[i].node != NULL;
    }
    Py_DECREF(items);
    return loaded ? model : NULL;
}

/* A second tagged Struct turns the node's model into a tagged union. */
static bool add_model(loader *l, tc_node *node, tc_model *model) {
    if (!model) return false;
    tc_model **single = model->from_array ? &node->array_model : &node->map_model;
    tc_tagged **tagged = model->from_array ? &node->array_tagged : &node->map_tagged;
    if (!*single || *single == model || !model->tag || !(*single)->tag) {
        if (!*single) *single = model;
        return true;
    }
    if (!*tagged && !(*tagged = tc_plan_allocate(l->plan, 1, sizeof **tagged))) return false;
    size_t count = tc_max((*tagged)->count, 1);
    if ((count & (count - 1)) == 0) {
        tc_model **models = tc_plan_allocate(l->plan, 2 * count, sizeof *models);
        if (!models) return false;
        (*tagged)->models =
            memcpy(models, count > 1 ? (*tagged)->models : single, count * sizeof *models);
    }
    (*tagged)->models[count] = model;
    (*tagged)->count = count + 1;
    (*tagged)->field = &model->fields[model->count];
    return true;
}

static bool add_native(loader *l, tc_node *node, PyObject *description) {
    PyObject *cls, *label;
    node->makes |= TC_NATIVE;
    return (node->natives || (node->natives = tc_plan_keep(l->plan, PyDict_New()))) &&
           kept(l, description, "cls", &cls) && kept(l, description, "label", &label) &&
           PyDict_SetItem(node->natives, cls, label) == 0;
}

/* Steals `members`, a tuple of descriptions, in which a None is left out. */
static tc_detour *add_detour(loader *l, tc_node *node, PyObject *members) {
    if (!members) return NULL;
    size_t count = (size_t)PyTuple_GET_SIZE(members);
    tc_detour *detour = tc_plan_allocate(l->plan, 1, sizeof *detour + count * sizeof(tc_node *));
    if (detour) detour->members = (tc_node **)(detour + 1);
    for (size_t i = 0; detour && i < count; i++) {
        PyObject *member = PyTuple_GET_ITEM(members, (Py_ssize_t)i);
        if (member != Py_None &&
            !(detour->members[detour->count++] = node_for(l, member, node->frozen)))
            detour = NULL;
    }
    Py_DECREF(members);
    tc_detour **last = &node->detours;
    while (*last) last = &(*last)->next;
    return *last = detour;
}

static PyObject *just(PyObject *description, const char *name) {
    return Py_BuildValue("(N)", PyObject_GetAttrString(description, name));
}

static bool is(PyObject *kind, const char *name) {
    return PyUnicode_CompareWithASCIIString(kind, name) == 0;
}

static uint32_t simple_kind(PyObject *kind) {
    static const struct {
        const char *name;
        uint32_t bit;
    } kinds[] = {
        {"str", TC_STR},
        {"int", TC_INT},
        {"none", TC_NONE},
        {"list", TC_LIST},
        {"any", TC_ANY},
        {"bool", TC_BOOL},
        {"float", TC_FLOAT},
        {"dict", TC_DICT},
        {"bytes", TC_BYTES},
        {"bytearray", TC_BYTEARRAY},
        {"memoryview", TC_MEMORYVIEW},
        {"datetime", TC_DATETIME},
        {"date", TC_DATE},
        {"time", TC_TIME},
        {"timedelta", TC_TIMEDELTA},
        {"uuid", TC_UUID},
        {"decimal", TC_DECIMAL},
        {"raw", TC_RAW},
        {"set", TC_SET},
        {"frozenset", TC_FROZENSET},
        {"tuple", TC_TUPLE},
        {"frozendict", TC_FROZENDICT},
    };
    for (size_t i = 0; i < TC_COUNT_OF(kinds); i++)
        if (is(kind, kinds[i].name)) return kinds[i].bit;
    return 0;
}

static bool add_simple(loader *l, tc_node *node, PyObject *description, uint32_t bit) {
    PyObject *constraints;
    node->makes |= bit;
    if (bit & TC_ITEMS && !(node->item = child(l, description, "item",
                                               bit & (TC_SET | TC_FROZENSET) || node->frozen)))
        return false;
    if (bit & TC_ENTRIES && (!(node->key = child(l, description, "key", true)) ||
                             !(node->value = child(l, description, "value", false))))
        return false;
    if (!optional(l, description, "constraints", &constraints)) return false;
    const tc_constraints **place = bit == TC_INT      ? &node->int_constraints
                                   : bit == TC_FLOAT  ? &node->float_constraints
                                   : bit & TC_ITEMS   ? &node->array_constraints
                                   : bit & TC_ENTRIES ? &node->map_constraints
                                                      : &node->text_constraints;
    return !constraints || (*place = tc_constraints_load(l->plan, constraints, bit));
}

static bool add_member(loader *l, tc_node *node, PyObject *description, int depth);

/* Steals the tuple. */
static bool add_members(loader *l, tc_node *node, PyObject *members, int depth) {
    bool added = members != NULL;
    for (Py_ssize_t i = 0; added && i < PyTuple_GET_SIZE(members); i++)
        added = add_member(l, node, PyTuple_GET_ITEM(members, i), depth + 1);
    Py_XDECREF(members);
    return added;
}

static bool add_kind(loader *l, tc_node *node, PyObject *description, PyObject *kind, int depth) {
    static const char *const models[] = {"struct", "dataclass", "typeddict", "namedtuple"};
    uint32_t bit = simple_kind(kind);
    if (bit) return add_simple(l, node, description, bit);
    for (tc_model_kind i = 0; i < TC_COUNT_OF(models); i++)
        if (is(kind, models[i])) return add_model(l, node, model_for(l, description, i));
    if (is(kind, "union")) return add_members(l, node, tuple_of(description, "members"), depth);
    if (is(kind, "ref")) return add_members(l, node, just(description, "target"), depth);
    if (is(kind, "choice")) return load_choice(l, node, description);
    if (is(kind, "native")) return add_native(l, node, description);
    if (is(kind, "fixed_tuple"))
        return add_model(l, node, fixed_tuple(l, description, node->frozen));
    tc_detour *detour;
    PyObject *array;
    if (is(kind, "custom"))
        return (detour = add_detour(l, node, just(description, "wire"))) &&
               kept(l, description, "annotation", &detour->annotation) &&
               kept(l, description, "cls", &detour->cls) &&
               optional(l, description, "build", &detour->function) &&
               optional(l, description, "array", &array) &&
               (!array || (detour->array = tc_array_plan_load(l->plan, array)));
    if (is(kind, "hooked")) {
        if (!(detour = add_detour(l, node, just(description, "replaced")))) return false;
        detour->kind = TC_DETOUR_HOOKED;
        return kept(l, description, "hook", &detour->function);
    }
    if (!(detour = add_detour(l, node, tuple_of(description, "members")))) return false;
    detour->kind = TC_DETOUR_UNTAGGED;
    return true;
}

static bool refuse_endless_union(void) {
    PyErr_SetString(PyExc_TypeError, "A type that is a member of itself is not supported");
    return false;
}

static bool add_member(loader *l, tc_node *node, PyObject *description, int depth) {
    if (depth > DEEPEST_UNION) return refuse_endless_union();
    PyObject *kind = PyObject_GetAttrString(description, "kind");
    if (kind) Py_SETREF(kind, PyObject_Str(kind));
    bool added = kind && add_kind(l, node, description, kind, depth);
    Py_XDECREF(kind);
    return added;
}

static bool settle_models(loader *l, tc_node *node, tc_model **model, tc_tagged *tagged,
                          uint32_t model_bit, uint32_t tagged_bit) {
    node->makes |= tagged ? tagged_bit : *model ? model_bit : 0;
    if (!tagged) return true;
    *model = NULL;
    return (tagged->node = tag_node(l, tagged->models, tagged->count)) != NULL;
}

static bool fill(loader *l, tc_node *node, PyObject *description) {
    const uint32_t scalars = TC_NONE | TC_BOOL | TC_INT | TC_FLOAT | TC_STR | TC_BYTES;
    if (!add_member(l, node, description, 0) ||
        !settle_models(l, node, &node->array_model, node->array_tagged, TC_ARRAY_MODEL,
                       TC_ARRAY_TAGGED) ||
        !settle_models(l, node, &node->map_model, node->map_tagged, TC_MAP_MODEL, TC_MAP_TAGGED))
        return false;
    if (node->makes & TC_ANY) {
        /* A float may be for float_hook. */
        *node = (tc_node){.makes = TC_ANY, .plain = scalars & ~TC_FLOAT, .frozen = node->frozen};
    } else {
        node->plain = node->makes & (scalars | TC_DATETIME) &
                      ~(node->int_constraints ? TC_INT : 0) &
                      ~(node->float_constraints ? TC_FLOAT : 0) &
                      ~(node->text_constraints ? TC_STR | TC_BYTES | TC_DATETIME : 0);
    }
    node->careful = l->all_errors || node->detours || node->makes == TC_RAW;
    return true;
}

static uint16_t own_forms(const tc_node *node) {
    static const uint32_t made_from[TC_FORM_COUNT] = {
        [TC_FORM_NULL] = TC_NONE,
        [TC_FORM_BOOL] = TC_BOOL | TC_BOOL_CHOICE,
        [TC_FORM_INT] = TC_INT | TC_INT_CHOICE | TC_FLOAT | TC_DECIMAL,
        [TC_FORM_FLOAT] = TC_FLOAT | TC_DECIMAL,
        [TC_FORM_STR] = TC_STR | TC_STR_CHOICE | TC_BINARY | TC_PARSED,
        [TC_FORM_BYTES] = TC_BINARY | TC_UUID,
        [TC_FORM_ARRAY] = TC_ARRAYS,
        [TC_FORM_MAP] = TC_MAPS,
        [TC_FORM_OTHER] = TC_PARSED | TC_NATIVE,
    };
    uint16_t forms = 0;
    for (int form = 0; form < TC_FORM_COUNT; form++)
        if (node->makes & (made_from[form] | TC_ANY | TC_RAW)) forms |= (uint16_t)(1 << form);
    return forms;
}

/* Decides which forms go down which of the node's detours. Every node must be filled in. */
static bool route(loader *l, tc_node *node, int depth) {
    if (node->routes) return true;
    uint16_t own = node->forms = own_forms(node);
    if (!node->detours) return true;
    if (depth > DEEPEST_UNION) return refuse_endless_union();
    const tc_detour **routes = tc_plan_allocate(l->plan, TC_FORM_COUNT, sizeof *routes);
    if (!routes) return false;
    const tc_detour *otherwise = NULL;
    for (const tc_detour *detour = node->detours; detour; detour = detour->next) {
        uint16_t forms = 0;
        for (size_t i = 0; i < detour->count; i++) {
            if (!route(l, detour->members[i], depth + 1)) return false;
            forms |= detour->members[i]->forms;
        }
        /* A hook for `int` in `int | float` has the ints, though a float could be made of them. */
        if (detour->kind != TC_DETOUR_HOOKED || (node->makes & (TC_INT | TC_INT_CHOICE)))
            forms &= (uint16_t)~own;
        for (int form = 0; form < TC_FORM_COUNT; form++)
            if (forms >> form & 1 && !routes[form]) routes[form] = detour;
        if (!otherwise || otherwise->kind == TC_DETOUR_UNTAGGED) otherwise = detour;
        node->forms |= detour->kind == TC_DETOUR_UNTAGGED ? forms : (1 << TC_FORM_COUNT) - 1;
    }
    for (int form = 0; form < TC_FORM_COUNT; form++)
        if (!routes[form] && !(own >> form & 1)) routes[form] = otherwise;
    node->routes = routes;
    return true;
}

static tc_node *queued_node(const loader *l, Py_ssize_t i) {
    return PyLong_AsVoidPtr(PyTuple_GET_ITEM(PyList_GET_ITEM(l->queue, i), 1));
}

static bool load(loader *l, PyObject *graph) {
    if (!(l->plan->root = node_for(l, graph, false))) return false;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(l->queue); i++)
        if (!fill(l, queued_node(l, i), PyTuple_GET_ITEM(PyList_GET_ITEM(l->queue, i), 0)))
            return false;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(l->queue); i++)
        if (!route(l, queued_node(l, i), 0)) return false;
    return true;
}

tc_plan *tc_plan_load(PyObject *graph, bool all_errors, tc_struct_describer *describe_struct) {
    loader l = {
        .plan = tc_plan_new(), .describe_struct = describe_struct, .all_errors = all_errors};
    if (l.plan && !((l.queue = PyList_New(0)) && (l.nodes[0] = PyDict_New()) &&
                    (l.nodes[1] = PyDict_New()) && (l.models = PyDict_New()) && load(&l, graph)))
        Py_CLEAR(l.plan);
    Py_XDECREF(l.queue);
    Py_XDECREF(l.nodes[0]);
    Py_XDECREF(l.nodes[1]);
    Py_XDECREF(l.models);
    return l.plan;
}
