/* Checks objects that exist already against a plan: their classes and their constraints. It makes
 * and changes nothing, and of the user's functions it runs only a Check.
 *
 * A function that returns false has raised an error, or has gathered some as `all_errors` does.
 * `depth` is the number of containers around the object. */
#include "engine/decode/typed/steps.h"

#include "cpy/names.h"
#include "values/raw.h"
#include "values/struct/struct.h"

/* What a node makes of an object's class, without a look at its content. */
typedef struct {
    tc_kinds kind; /* 0 if it has no use for it */
    const tc_model *model;
} match;

static bool is_instance(const tc_model *model, PyObject *object) {
    if (model->kind == TC_MODEL_TYPEDDICT) return PyDict_Check(object);
    return PyObject_TypeCheck(object, model->cls ? (PyTypeObject *)model->cls : &PyTuple_Type);
}

/* TypedDicts have no class of their own, so the value of the tag chooses among them. */
static int has_tag(const tc_case *candidate, PyObject *dict) {
    PyObject *tag = Py_XNewRef(PyDict_GetItemWithError(dict, candidate->field->name));
    if (!tag) return PyErr_Occurred() ? -1 : 0;
    int same = PyType_Check(candidate->tag)
                   ? PyObject_TypeCheck(tag, (PyTypeObject *)candidate->tag)
                   : PyObject_RichCompareBool(
                         tag, candidate->value ? candidate->value : candidate->tag, Py_EQ);
    Py_DECREF(tag);
    return same;
}

/* The model that is nearest to the object's class, or NULL, perhaps with an error. */
static const tc_model *find_model(const tc_model *alone, const tc_tagged *tagged,
                                  PyObject *object) {
    const tc_model *nearest = alone && is_instance(alone, object) ? alone : NULL;
    for (size_t i = 0; tagged && i < tagged->count; i++) {
        const tc_model *model = tagged->cases[i].model;
        if (!is_instance(model, object)) continue;
        if (model->kind == TC_MODEL_TYPEDDICT) {
            int found = has_tag(&tagged->cases[i], object);
            if (found) return found > 0 ? model : NULL;
            if (!nearest) nearest = model;
        } else if (!nearest ||
                   PyType_IsSubtype((PyTypeObject *)model->cls, (PyTypeObject *)nearest->cls)) {
            nearest = model;
        }
    }
    return nearest;
}

bool tc_choice_has_member(const tc_choice *choice, PyObject *object) {
    if (!choice || PyType_CheckExact(Py_TYPE(object))) return false;
    if (choice->cls) return choice->cls == (PyObject *)Py_TYPE(object);
    PyObject *result;
    for (Py_ssize_t position = 0; PyDict_Next(choice->members, &position, NULL, &result);)
        if (result == object) return true;
    return false;
}

static const tc_choice *choice_for(const tc_node *node, tc_kinds kind) {
    return kind == TC_STR    ? node->str_choice
           : kind == TC_INT  ? node->int_choice
           : kind == TC_BOOL ? node->bool_choice
                             : NULL;
}

/* Leaves the node's detours aside. Returns -1 for an error. */
static int find_match(const tc_node *node, PyObject *object, match *found) {
    PyTypeObject *type = Py_TYPE(object);
    *found = (match){TC_ANY, NULL};
    if (node->makes & TC_ANY || (node->makes & TC_RAW && type == &tc_raw_type) ||
        tc_choice_has_member(node->str_choice, object) ||
        tc_choice_has_member(node->int_choice, object) ||
        (node->natives && PyType_CheckExact(type) &&
         PyDict_GetItem(node->natives, (PyObject *)type)))
        return 0;
    if ((found->model = find_model(node->map_model, node->map_tagged, object)) ||
        PyErr_Occurred() ||
        (found->model = find_model(node->array_model, node->array_tagged, object)))
        return found->model ? 0 : -1;
    tc_kinds kind = tc_kind_of_class(type);
    const tc_choice *choice = choice_for(node, kind);
    found->kind = node->makes & kind                         ? kind
                  : choice && !choice->cls                   ? TC_CHOICES
                  : kind && kind == node->epoch_kind         ? TC_EPOCH
                  : kind == TC_INT && node->makes & TC_FLOAT ? TC_FLOAT
                                                             : 0;
    PyObject *abstract[] = {node->map_class, node->array_class};
    for (int i = 0; !found->kind && i < 2; i++) {
        int fits = abstract[i] ? PyObject_IsInstance(object, abstract[i]) : 0;
        if (fits < 0) return -1;
        if (fits) found->kind = node->makes & (i ? TC_ITEMS : TC_ENTRIES);
    }
    return 0;
}

static int node_takes(const tc_node *node, PyObject *object);

/* The node that a detour's results are of; `index` counts an untagged union's members. */
static const tc_node *inner_node(const tc_detour *detour, size_t index) {
    return detour->target ? detour->target : detour->members[index];
}

static int detour_takes(const tc_detour *detour, PyObject *object) {
    if (detour->kind == TC_DETOUR_CUSTOM) return PyObject_IsInstance(object, detour->cls);
    int takes = 0;
    for (size_t i = 0; takes == 0 && i < detour->count; i++)
        takes = node_takes(inner_node(detour, i), object);
    return takes;
}

int tc_validate_route(const tc_node *node, PyObject *object, const tc_detour **route) {
    match own;
    *route = NULL;
    if (find_match(node, object, &own) < 0) return -1;
    if (own.kind) return 1;
    for (const tc_detour *detour = node->detours; detour; detour = detour->next) {
        int takes = detour_takes(detour, object);
        if (takes > 0) *route = detour;
        if (takes) return takes;
    }
    return 0;
}

static int node_takes(const tc_node *node, PyObject *object) {
    const tc_detour *route;
    return tc_validate_route(node, object, &route);
}

/* As tc_typed_recover_item, for a value that has been checked: clears *is_valid if it was not. */
static bool goes_on_after_item(tc_decoder *d, bool passed, size_t index, int depth,
                               bool *is_valid) {
    *is_valid &= passed;
    return passed || tc_typed_recover_item(d, index, depth);
}

static bool goes_on_after(tc_decoder *d, bool passed, tc_step step, PyObject *label, int depth,
                          bool *is_valid) {
    *is_valid &= passed;
    return passed || tc_typed_recover(d, step, label, depth);
}

/* The content of a container is copied first, since a Check may change it. */
static bool check_items(tc_decoder *d, const tc_node *node, PyObject *object, int depth) {
    PyObject *items = PySequence_Tuple(object);
    if (!items) return false;
    size_t count = (size_t)PyTuple_GET_SIZE(items);
    bool goes_on = !node->array_constraints ||
                   tc_constraints_length(node->array_constraints, &d->fault, "array", count);
    bool is_valid = true;
    for (size_t i = 0; goes_on && i < count; i++)
        goes_on =
            goes_on_after_item(d, tc_validate(d, node->item, PyTuple_GET_ITEM(items, i), depth + 1),
                               i, depth + 1, &is_valid);
    Py_DECREF(items);
    return goes_on && is_valid;
}

static bool check_entry(tc_decoder *d, const tc_node *map, PyObject *key, PyObject *value,
                        int depth, bool *is_valid) {
    return goes_on_after(d, tc_validate(d, map->key, key, depth), TC_STEP_KEY, NULL, depth,
                         is_valid) &&
           goes_on_after(d, tc_validate(d, map->value, value, depth), TC_STEP_VALUE, key, depth,
                         is_valid);
}

static bool check_entries(tc_decoder *d, const tc_node *node, PyObject *object, int depth) {
    PyObject *entries = tc_typed_copy_entries(object), *key, *value;
    if (!entries) return false;
    bool goes_on =
        !node->map_constraints || tc_constraints_length(node->map_constraints, &d->fault, "object",
                                                        (size_t)PyDict_GET_SIZE(entries));
    bool is_valid = true;
    for (Py_ssize_t position = 0; goes_on && PyDict_Next(entries, &position, &key, &value);)
        goes_on = check_entry(d, node, key, value, depth + 1, &is_valid);
    Py_DECREF(entries);
    return goes_on && is_valid;
}

static bool check_positions(tc_decoder *d, const tc_model *model, PyObject *tuple, int depth) {
    if ((size_t)PyTuple_GET_SIZE(tuple) != model->count)
        return tc_typed_refuse_length(d, model, (size_t)PyTuple_GET_SIZE(tuple)) != NULL;
    bool goes_on = true, is_valid = true;
    for (size_t i = 0; goes_on && i < model->count; i++)
        goes_on = goes_on_after_item(
            d, tc_validate(d, model->fields[i].node, PyTuple_GET_ITEM(tuple, i), depth + 1), i,
            depth + 1, &is_valid);
    return goes_on && is_valid;
}

/* The keys of a TypedDict that are left once its fields have been taken out. */
static bool check_other_keys(tc_decoder *d, const tc_model *model, PyObject *rest, int depth,
                             bool *is_valid) {
    PyObject *key, *value;
    bool goes_on = true;
    for (Py_ssize_t position = 0; goes_on && PyDict_Next(rest, &position, &key, &value);) {
        if (model->extra) {
            goes_on = check_entry(d, model->extra->node, key, value, depth + 1, is_valid);
        } else if (model->forbids_unknown) {
            *is_valid = false;
            tc_typed_refuse_unknown(d, key);
            goes_on = tc_typed_gather(d, depth) && d->typed.error_count < TC_MOST_ERRORS;
        }
    }
    return goes_on;
}

/* Stores a new reference to a field's value, or NULL. A TypedDict's is taken out of `rest`. */
static int take_field(const tc_model_field *field, PyObject *object, PyObject *rest,
                      PyObject **value) {
    if (!rest) return PyObject_GetOptionalAttr(object, field->name, value);
    *value = Py_XNewRef(PyDict_GetItemWithError(rest, field->name));
    if (*value && PyDict_DelItem(rest, field->name) < 0) Py_CLEAR(*value);
    return PyErr_Occurred() ? -1 : 0;
}

static bool check_fields(tc_decoder *d, const tc_model *model, PyObject *object, int depth) {
    PyObject *rest = NULL, *value;
    if (model->kind == TC_MODEL_TYPEDDICT && !(rest = tc_typed_copy_entries(object))) return false;
    bool goes_on = true, is_valid = true;
    for (const tc_model_field *field = model->fields;
         goes_on && field < model->fields + model->count; field++) {
        if (field->init_only) continue;
        if (take_field(field, object, rest, &value) < 0) {
            goes_on = false;
        } else if (!value && (field->required || model->kind == TC_MODEL_STRUCT)) {
            is_valid = false;
            tc_typed_refuse_missing(d, field->name);
            goes_on = tc_typed_gather(d, depth) && d->typed.error_count < TC_MOST_ERRORS;
        } else if (value) {
            bool passed = (value == TC_UNSET && field->takes_unset) ||
                          tc_validate(d, field->node, value, depth + 1);
            Py_DECREF(value);
            is_valid &= passed;
            goes_on = passed || tc_typed_recover_field(d, field, field->name, depth + 1);
        }
    }
    goes_on = goes_on && (!rest || check_other_keys(d, model, rest, depth, &is_valid));
    Py_XDECREF(rest);
    return goes_on && is_valid;
}

static bool check_content(tc_decoder *d, const tc_node *node, match found, PyObject *object,
                          int depth) {
    if (!tc_decoder_may_nest(d, NULL, depth)) return false;
    if (!found.model)
        return found.kind & TC_ITEMS ? check_items(d, node, object, depth)
                                     : check_entries(d, node, object, depth);
    bool is_tuple = found.model->kind == TC_MODEL_TUPLE || found.model->kind == TC_MODEL_NAMEDTUPLE;
    return is_tuple ? check_positions(d, found.model, object, depth)
                    : check_fields(d, found.model, object, depth);
}

/* An object may be reached many times, and from inside itself. One that is being checked, or has
 * passed, is not checked again; one that has failed is, so that each place gets its error. */
static bool check_once(tc_decoder *d, const tc_node *node, match found, PyObject *object,
                       int depth) {
    enum { SHALLOW = 3 }; /* which is seldom worth remembering, and cannot multiply the work much */
    if (depth < SHALLOW) return check_content(d, node, found, object, depth);
    /* Not the node itself, under which convert remembers its results. */
    const void *subject = found.model ? (const void *)&found.model->fields : &node->item;
    PyObject *note = tc_typed_recall(d, subject, object);
    if (note == object) return true;
    if (PyErr_Occurred() || !tc_typed_remember(d, subject, object, Py_NewRef(object))) return false;
    if (check_content(d, node, found, object, depth)) return true;
    PyObject *error = PyErr_Occurred() ? PyErr_GetRaisedException() : NULL;
    bool forgotten = tc_typed_remember(d, subject, object, Py_NewRef(Py_None));
    if (error && forgotten)
        PyErr_SetRaisedException(error);
    else
        Py_XDECREF(error);
    return false;
}

static bool check_literal(tc_decoder *d, const tc_node *node, PyObject *object) {
    const tc_choice *choice = choice_for(node, tc_kind_of_class(Py_TYPE(object)));
    PyObject *result = PyDict_GetItemWithError(choice->members, object);
    if (result && PyType_CheckExact(Py_TYPE(result))) return true;
    return !PyErr_Occurred() && tc_typed_refuse_choice(d, node, choice, object) != NULL;
}

static bool check_own(tc_decoder *d, const tc_node *node, match found, PyObject *object,
                      int depth) {
    if (found.model || found.kind & (TC_ITEMS | TC_ENTRIES))
        return check_once(d, node, found, object, depth);
    if (found.kind == TC_CHOICES) return check_literal(d, node, object);
    return tc_typed_check_scalar(d, node, found.kind, object);
}

/* Whether the object passes, with no error left if not. Returns -1 for any other exception. */
static int try_out(tc_decoder *d, const tc_node *node, PyObject *object, int depth) {
    bool gathering = d->typed.gathering;
    d->typed.gathering = false;
    bool passed = tc_validate(d, node, object, depth);
    d->typed.gathering = gathering;
    if (passed || !PyErr_ExceptionMatches(tc_errors.ValidationError)) return passed ? 1 : -1;
    tc_fault_dismiss(&d->fault);
    return 0;
}

/* The error is that of the last member that takes the object's class. */
static bool check_untagged(tc_decoder *d, const tc_detour *untagged, PyObject *object, int depth) {
    size_t candidate = 0;
    bool is_taken = false;
    for (size_t i = 0; i < untagged->count; i++) {
        int takes = node_takes(untagged->members[i], object);
        int passed =
            takes > 0 && is_taken ? try_out(d, untagged->members[candidate], object, depth) : 0;
        if (takes < 0 || passed) return passed > 0;
        if (takes) candidate = i;
        is_taken |= takes;
    }
    return tc_validate(d, untagged->members[candidate], object, depth);
}

/* An adapted container, such as a deque, holds what its plainer type would. */
static bool check_adapted(tc_decoder *d, const tc_detour *custom, PyObject *object, int depth) {
    const tc_node *plain = custom->count && !custom->array ? custom->members[0] : NULL;
    tc_kinds kind = plain ? plain->makes & (TC_ITEMS | TC_ENTRIES) : 0;
    /* Looking at an iterator's items would use them up. */
    return !kind || PyIter_Check(object) ||
           check_once(d, plain, (match){kind, NULL}, object, depth);
}

static bool check_detour(tc_decoder *d, const tc_detour *detour, PyObject *object, int depth) {
    if (detour->kind == TC_DETOUR_CUSTOM) return check_adapted(d, detour, object, depth);
    if (detour->kind == TC_DETOUR_UNTAGGED) return check_untagged(d, detour, object, depth);
    if (!tc_validate(d, inner_node(detour, 0), object, depth)) return false;
    if (detour->kind != TC_DETOUR_CHECK) return true;
    PyObject *checked = tc_typed_run_validator(d, detour, Py_NewRef(object), depth);
    Py_XDECREF(checked);
    return checked != NULL;
}

static bool check(tc_decoder *d, const tc_node *node, PyObject *object, int depth) {
    match own;
    if (!tc_decoder_tick(d, 1) || find_match(node, object, &own) < 0) return false;
    if (own.kind) return check_own(d, node, own, object, depth);
    const tc_detour *route;
    int takes = tc_validate_route(node, object, &route);
    if (route) return check_detour(d, route, object, depth);
    return takes == 0 && tc_typed_refuse_class(d, node, object) != NULL;
}

bool tc_validate(tc_decoder *d, const tc_node *node, PyObject *object, int depth) {
    tc_decoder_call_out(d);
    if (check(d, node, object, depth)) return true;
    tc_typed_gather(d, depth);
    return false;
}

int tc_validate_adapted(tc_decoder *d, const tc_detour *custom, PyObject *object, int depth) {
    tc_detour alone = *custom;
    alone.next = NULL;
    tc_decoder_call_out(d);
    int fits = PyObject_IsInstance(object, custom->cls);
    bool has_content = custom->members[0]->makes & (TC_ITEMS | TC_ENTRIES);
    return fits > 0 && has_content ? try_out(d, &(tc_node){.detours = &alone}, object, depth)
                                   : fits;
}
