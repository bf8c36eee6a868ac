/* Loads the graph of tercel/_types/nodes.py into a plan. */
#include "cpy/numbers.h"
#include "plan/array.h"
#include "plan/constraints.h"
#include "plan/loader.h"

bool tc_load_attribute(tc_loader *l, PyObject *description, const char *name, PyObject **out) {
    return (*out = tc_plan_keep(l->plan, PyObject_GetAttrString(description, name))) != NULL;
}

bool tc_load_optional(tc_loader *l, PyObject *description, const char *name, PyObject **out) {
    PyObject *value = PyObject_GetAttrString(description, name);
    *out = NULL;
    if (value != Py_None) return (*out = tc_plan_keep(l->plan, value)) != NULL;
    Py_DECREF(value);
    return true;
}

bool tc_load_flag(PyObject *description, const char *name, bool *out) {
    PyObject *value = PyObject_GetAttrString(description, name);
    *out = value == Py_True;
    Py_XDECREF(value);
    return value != NULL;
}

PyObject *tc_load_tuple(tc_loader *l, PyObject *description, const char *name) {
    PyObject *items = PyObject_GetAttrString(description, name);
    if (items) Py_SETREF(items, PySequence_Tuple(items));
    return tc_plan_keep(l->plan, items);
}

void *tc_load_block(tc_loader *l, PyObject *known, PyObject *description, size_t size,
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

tc_node *tc_load_node(tc_loader *l, PyObject *description, bool frozen) {
    bool is_new;
    tc_node *node = tc_load_block(l, l->nodes[frozen], description, sizeof *node, &is_new);
    if (!node || !is_new) return node;
    node->frozen = frozen;
    PyObject *task = Py_BuildValue("(ON)", description, PyLong_FromVoidPtr(node));
    int status = task ? PyList_Append(l->queue, task) : -1;
    Py_XDECREF(task);
    return status < 0 ? NULL : node;
}

tc_node *tc_load_child(tc_loader *l, PyObject *description, const char *name, bool frozen) {
    PyObject *inner = PyObject_GetAttrString(description, name);
    tc_node *node = inner ? tc_load_node(l, inner, frozen) : NULL;
    Py_XDECREF(inner);
    return node;
}

bool tc_refuse_endless_union(void) {
    PyErr_SetString(PyExc_TypeError, "A type that is a member of itself is not supported");
    return false;
}

static bool is(PyObject *text, const char *name) {
    return PyUnicode_Check(text) && PyUnicode_CompareWithASCIIString(text, name) == 0;
}

/* Enums are seldom sparse, so a table a few times their size has nearly all of their members. */
static bool index_small_ints(tc_loader *l, tc_choice *choice) {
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

static bool index_texts(tc_loader *l, tc_choice *choice) {
    if (tc_plan_lookup_init(l->plan, &choice->texts, (size_t)PyDict_GET_SIZE(choice->members)) < 0)
        return false;
    PyObject *key, *result;
    for (Py_ssize_t position = 0; PyDict_Next(choice->members, &position, &key, &result);)
        if (!tc_plan_keep(l->plan, Py_NewRef(result)) ||
            !tc_plan_lookup_add(l->plan, &choice->texts, key, result))
            return false;
    return true;
}

static tc_kinds choice_kind(const PyTypeObject *type) {
    return type == &PyUnicode_Type ? TC_STR_CHOICE
           : type == &PyBool_Type  ? TC_BOOL_CHOICE
                                   : TC_INT_CHOICE;
}

tc_choice *tc_load_choice(tc_loader *l, tc_node *node, PyTypeObject *type, PyObject *members) {
    tc_kinds kind = choice_kind(type);
    const tc_choice **place = kind == TC_STR_CHOICE   ? &node->str_choice
                              : kind == TC_INT_CHOICE ? &node->int_choice
                                                      : &node->bool_choice;
    /* A union may have several literals of one type. */
    if (*place && PyDict_Update(members, (*place)->members) < 0) return NULL;
    tc_choice *choice = tc_plan_allocate(l->plan, 1, sizeof *choice);
    if (!choice) return NULL;
    choice->members = members;
    *place = choice;
    node->makes |= kind;
    bool indexed = kind == TC_STR_CHOICE ? index_texts(l, choice)
                                         : kind == TC_BOOL_CHOICE || index_small_ints(l, choice);
    return indexed ? choice : NULL;
}

static bool load_strictness(tc_loader *l, tc_node *node, PyObject *description, tc_kinds kind) {
    PyObject *strict;
    if (!tc_load_optional(l, description, "strict", &strict)) return false;
    if (strict) *(strict == Py_True ? &node->strict : &node->lax) |= kind;
    node->coerces = node->lax != 0;
    return true;
}

static bool add_choice(tc_loader *l, tc_node *node, PyObject *description) {
    PyObject *key, *members = PyObject_GetAttrString(description, "members");
    /* A copy, which nothing else can change. */
    if (members) Py_SETREF(members, PyDict_Copy(members));
    if (!members || !tc_plan_keep(l->plan, members)) return false;
    if (!PyDict_Next(members, &(Py_ssize_t){0}, &key, NULL)) return true;
    PyTypeObject *type = PyUnicode_Check(key) ? &PyUnicode_Type : Py_TYPE(key);
    tc_choice *choice = tc_load_choice(l, node, type, members);
    return choice && tc_load_optional(l, description, "cls", &choice->cls) &&
           load_strictness(l, node, description, choice_kind(type));
}

static bool add_native(tc_loader *l, tc_node *node, PyObject *description) {
    PyObject *cls, *label;
    node->makes |= TC_NATIVE;
    return (node->natives || (node->natives = tc_plan_keep(l->plan, PyDict_New()))) &&
           tc_load_attribute(l, description, "cls", &cls) &&
           tc_load_attribute(l, description, "label", &label) &&
           PyDict_SetItem(node->natives, cls, label) == 0;
}

/* Turns *kind into TC_EPOCH if the time is read from a count. */
static bool load_epoch(tc_loader *l, tc_node *node, PyObject *description, tc_kinds *kind) {
    PyObject *unit;
    if (!tc_load_optional(l, description, "epoch", &unit)) return false;
    if (!unit) return true;
    node->epoch_kind = *kind;
    node->epoch_units = is(unit, "s")    ? 1
                        : is(unit, "ms") ? 1000
                        : is(unit, "us") ? 1000000
                                         : 1000000000;
    *kind = TC_EPOCH;
    return true;
}

/* For a kind that has a name in the table. */
static bool add_simple(tc_loader *l, tc_node *node, PyObject *description, tc_kinds kind) {
    PyObject *constraints;
    if (kind & (TC_DATETIME | TC_TIMEDELTA) && !load_epoch(l, node, description, &kind))
        return false;
    node->makes |= kind;
    if (kind & TC_ITEMS &&
        (!(node->item = tc_load_child(l, description, "item",
                                      kind & (TC_SET | TC_FROZENSET) || node->frozen)) ||
         !tc_load_optional(l, description, "cls", &node->array_class)))
        return false;
    if (kind & TC_ENTRIES && (!(node->key = tc_load_child(l, description, "key", true)) ||
                              !(node->value = tc_load_child(l, description, "value", false)) ||
                              !tc_load_optional(l, description, "cls", &node->map_class)))
        return false;
    if (!load_strictness(l, node, description, kind) ||
        !tc_load_optional(l, description, "constraints", &constraints))
        return false;
    const tc_constraints **place = kind == TC_INT      ? &node->int_constraints
                                   : kind == TC_FLOAT  ? &node->float_constraints
                                   : kind == TC_EPOCH  ? &node->epoch_constraints
                                   : kind & TC_ITEMS   ? &node->array_constraints
                                   : kind & TC_ENTRIES ? &node->map_constraints
                                                       : &node->text_constraints;
    return !constraints || (*place = tc_constraints_load(l->plan, constraints, kind));
}

/* The attribute `inner` is one description, None, or for an untagged union a list of them. */
static tc_detour *add_detour(tc_loader *l, tc_node *node, PyObject *description,
                             tc_detour_kind kind, const char *inner) {
    PyObject *given;
    bool is_list = kind == TC_DETOUR_UNTAGGED;
    if (is_list ? !(given = tc_load_tuple(l, description, inner))
                : !tc_load_optional(l, description, inner, &given))
        return NULL;
    size_t count = is_list ? (size_t)PyTuple_GET_SIZE(given) : given != NULL;
    tc_detour *detour = tc_plan_allocate(l->plan, 1, sizeof *detour + count * sizeof(tc_node *));
    if (!detour) return NULL;
    *detour = (tc_detour){.kind = kind, .count = count, .members = (tc_node **)(detour + 1)};
    for (size_t i = 0; i < count; i++)
        if (!(detour->members[i] =
                  tc_load_node(l, is_list ? PyTuple_GET_ITEM(given, i) : given, node->frozen)))
            return NULL;
    tc_detour **last = &node->detours;
    while (*last) last = &(*last)->next;
    return *last = detour;
}

static bool add_custom(tc_loader *l, tc_node *node, PyObject *description) {
    PyObject *array;
    tc_detour *detour = add_detour(l, node, description, TC_DETOUR_CUSTOM, "wire");
    return detour && tc_load_attribute(l, description, "annotation", &detour->annotation) &&
           tc_load_attribute(l, description, "cls", &detour->cls) &&
           tc_load_optional(l, description, "build", &detour->function) &&
           tc_load_optional(l, description, "array", &array) &&
           (!array || (detour->array = tc_array_plan_load(l->plan, array)));
}

static bool add_coded(tc_loader *l, tc_node *node, PyObject *description) {
    tc_detour *detour = add_detour(l, node, description, TC_DETOUR_CODED, "wire");
    return detour && tc_load_attribute(l, description, "function", &detour->function) &&
           tc_load_flag(description, "is_constrained", &detour->is_constrained) &&
           (detour->target = tc_load_child(l, description, "target", false));
}

static bool add_validator(tc_loader *l, tc_node *node, PyObject *description, tc_detour_kind kind) {
    tc_detour *detour = add_detour(l, node, description, kind, "inner");
    return detour && tc_load_attribute(l, description, "function", &detour->function);
}

static bool add_member(tc_loader *l, tc_node *node, PyObject *description, int depth);

static bool add_kind(tc_loader *l, tc_node *node, PyObject *description, PyObject *kind,
                     int depth) {
    tc_kinds simple = tc_kind_named(kind);
    if (simple) return add_simple(l, node, description, simple);
    int as_model = tc_load_model(l, node, description, kind);
    if (as_model) return as_model > 0;
    PyObject *inner;
    if (is(kind, "ref"))
        return tc_load_attribute(l, description, "target", &inner) &&
               add_member(l, node, inner, depth + 1);
    if (is(kind, "union")) {
        if (!(inner = tc_load_tuple(l, description, "members"))) return false;
        for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(inner); i++)
            if (!add_member(l, node, PyTuple_GET_ITEM(inner, i), depth + 1)) return false;
        return true;
    }
    if (is(kind, "choice")) return add_choice(l, node, description);
    if (is(kind, "native")) return add_native(l, node, description);
    if (is(kind, "fixed_tuple")) return tc_load_fixed_tuple(l, node, description);
    if (is(kind, "discriminated")) return tc_load_discriminated(l, node, description);
    if (is(kind, "custom")) return add_custom(l, node, description);
    if (is(kind, "coded")) return add_coded(l, node, description);
    if (is(kind, "before")) return add_validator(l, node, description, TC_DETOUR_BEFORE);
    if (is(kind, "after")) return add_validator(l, node, description, TC_DETOUR_AFTER);
    if (is(kind, "check")) return add_validator(l, node, description, TC_DETOUR_CHECK);
    if (is(kind, "untagged"))
        return add_detour(l, node, description, TC_DETOUR_UNTAGGED, "members") != NULL;
    if (is(kind, "hooked")) {
        tc_detour *detour = add_detour(l, node, description, TC_DETOUR_HOOKED, "replaced");
        return detour && tc_load_attribute(l, description, "hook", &detour->function);
    }
    PyErr_Format(PyExc_SystemError, "A plan has a node of the unknown kind %R", kind);
    return false;
}

static bool add_member(tc_loader *l, tc_node *node, PyObject *description, int depth) {
    if (depth > TC_DEEPEST_UNION) return tc_refuse_endless_union();
    PyObject *kind = PyObject_GetAttrString(description, "kind");
    if (kind) Py_SETREF(kind, PyObject_Str(kind));
    bool added = kind && add_kind(l, node, description, kind, depth);
    Py_XDECREF(kind);
    return added;
}

static bool fill(tc_loader *l, tc_node *node, PyObject *description) {
    const tc_kinds scalars = TC_NONE | TC_BOOL | TC_INT | TC_FLOAT | TC_STR | TC_BYTES;
    if (!add_member(l, node, description, 0) || !tc_settle_models(l, node)) return false;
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

static tc_node *queued_node(const tc_loader *l, Py_ssize_t i) {
    return PyLong_AsVoidPtr(PyTuple_GET_ITEM(PyList_GET_ITEM(l->queue, i), 1));
}

static bool load(tc_loader *l, PyObject *graph) {
    if (!(l->plan->root = tc_load_node(l, graph, false))) return false;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(l->queue); i++)
        if (!fill(l, queued_node(l, i), PyTuple_GET_ITEM(PyList_GET_ITEM(l->queue, i), 0)))
            return false;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(l->queue); i++)
        tc_settle_cases(queued_node(l, i)->map_tagged);
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(l->queue); i++)
        if (!tc_route(l, queued_node(l, i), 0)) return false;
    return true;
}

tc_plan *tc_plan_load(PyObject *graph, bool all_errors, tc_struct_describer *describe_struct) {
    tc_loader l = {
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
