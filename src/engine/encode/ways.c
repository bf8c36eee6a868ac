/* Which way each class can take. See classes.h. */
#include "cpy/peek.h"
#include "engine/encode/classes.h"

static bool gets_attributes_plainly(PyTypeObject *type) {
    return type->tp_getattro == PyObject_GenericGetAttr;
}

/* What a class has under a name, as far as reading an instance's attribute goes. */
typedef struct {
    size_t slot_offset; /* or 0 */
    bool binds;         /* it is a descriptor */
    bool overrides;     /* and goes before what the instance has */
} class_attribute;

static class_attribute look_up(PyTypeObject *type, PyObject *name) {
    PyObject *found = tc_type_lookup_held(type, name);
    class_attribute attribute = {tc_slot_offset(type, found), found && Py_TYPE(found)->tp_descr_get,
                                 found && Py_TYPE(found)->tp_descr_set};
    tc_unhold(found);
    return attribute;
}

int tc_choose_enum_way(tc_class_plan *plan, PyTypeObject *type) {
    if (!tc_instances_known() || !gets_attributes_plainly(type) ||
        look_up(type, TC_NAME(_value_)).overrides)
        return 0;
    plan->way = TC_WAY_ENUM;
    if (!PyType_FastSubclass(type, Py_TPFLAGS_LONG_SUBCLASS)) return 0;
    PyObject *answer = TC_CALL(members_are_values, "(O)", type);
    if (answer == Py_True) plan->way = TC_WAY_INT_ENUM;
    Py_XDECREF(answer);
    return answer ? 0 : -1;
}

void tc_choose_uuid_way(tc_class_plan *plan, PyTypeObject *type) {
    plan->uuid_offset = look_up(type, TC_NAME(int)).slot_offset;
    if (tc_instances_known() && gets_attributes_plainly(type) && plan->uuid_offset)
        plan->way = TC_WAY_UUID;
}

void tc_choose_ordered_dict_way(tc_class_plan *plan, PyTypeObject *type) {
    if (tc_instances_known() && PyType_IsSubtype(type, &PyODict_Type) &&
        type->tp_iter == PyODict_Type.tp_iter &&
        tc_type_lookup(type, TC_NAME(items)) == tc_type_lookup(&PyODict_Type, TC_NAME(items)))
        plan->way = TC_WAY_ORDERED_DICT;
}

/* These steps return 1 to go on, 0 to leave the class without a way, or -1. */

static int reserve_fields(tc_class_plan *plan, size_t most) {
    plan->declared = most;
    if (most == 0 || most > TC_MOST_PLANNED_FIELDS) return 0;
    if ((plan->fields = PyMem_Calloc(most, sizeof *plan->fields))) return 1;
    PyErr_NoMemory();
    return -1;
}

static int add_field(tc_class_plan *plan, PyObject *name, size_t offset) {
    /* A name that is not ASCII may not be UTF-8 either, which is for the plain path to say. */
    if (!PyUnicode_CheckExact(name) || !PyUnicode_IS_COMPACT_ASCII(name)) return 0;
    tc_planned_field *field = &plan->fields[plan->count++];
    field->offset = offset;
    return tc_key_init(&field->key, name) < 0 ? -1 : 1;
}

static int finish(tc_class_plan *plan, int status, tc_way way) {
    if (status > 0 && plan->count > 0) plan->way = way;
    return status < 0 ? -1 : 0;
}

static bool has_dict(PyTypeObject *type) { return type->tp_dictoffset != 0; }

static Py_ssize_t shared_index(PyTypeObject *type, PyObject *name) {
    tc_shared_names shared = tc_shared_names_of(type);
    for (size_t i = 0; i < shared.count; i++)
        if (shared.entries[i].key == name || !PyUnicode_Compare(shared.entries[i].key, name))
            return (Py_ssize_t)i;
    return -1;
}

int tc_is_stored_field(PyObject *field) {
    PyObject *plain = tc_callback_get(TC_CALLBACK(dataclass_plain_field)), *role = NULL;
    if (!plain || PyObject_GetOptionalAttr(field, TC_NAME(_field_type), &role) < 0) return -1;
    /* What only imitates a dataclass has no other sort of entry. */
    bool is_stored = !role || role == plain;
    Py_XDECREF(role);
    return is_stored;
}

static int add_dataclass_field(tc_class_plan *plan, PyTypeObject *type, PyObject *name,
                               PyObject *field, bool in_slots) {
    int is_stored = tc_is_stored_field(field);
    if (is_stored < 0) return -1;
    class_attribute attribute = look_up(type, name);
    Py_ssize_t index = in_slots ? -1 : shared_index(type, name);
    /* A ClassVar or an InitVar is written only by an instance that has it. */
    if (!is_stored) return !attribute.binds && index < 0 && !(in_slots && has_dict(type));
    if (in_slots) return attribute.slot_offset ? add_field(plan, name, attribute.slot_offset) : 0;
    plan->is_shared &= index >= 0;
    return attribute.overrides ? 0 : add_field(plan, name, (size_t)index * sizeof(PyObject *));
}

static bool has_slot_among(PyTypeObject *type, PyObject *fields) {
    PyObject *name;
    for (Py_ssize_t at = 0; PyDict_Next(fields, &at, &name, NULL);)
        if (PyUnicode_CheckExact(name) && look_up(type, name).slot_offset) return true;
    return false;
}

int tc_choose_dataclass_way(tc_class_plan *plan, PyTypeObject *type, bool only_public) {
    PyObject *found = tc_type_lookup_held(type, TC_NAME(__dataclass_fields__)), *name, *field;
    bool is_usable =
        found && PyDict_CheckExact(found) && tc_internals() && gets_attributes_plainly(type);
    if (!TC_FREE_THREADED) Py_XINCREF(found);
    PyObject *fields = is_usable ? PyDict_Copy(found) : NULL;
    Py_XDECREF(found);
    if (!fields) return is_usable ? -1 : 0;
    bool in_slots = has_slot_among(type, fields);
    plan->is_shared = true;
    plan->shared_count = tc_shared_names_of(type).count;
    int status = in_slots || (tc_instances_known() && has_dict(type))
                     ? reserve_fields(plan, (size_t)PyDict_GET_SIZE(fields))
                     : 0;
    for (Py_ssize_t at = 0; status > 0 && PyDict_Next(fields, &at, &name, &field);) {
        if (!PyUnicode_CheckExact(name))
            status = 0;
        else if (!only_public || tc_is_public_name(name))
            status = add_dataclass_field(plan, type, name, field, in_slots);
    }
    Py_DECREF(fields);
    return finish(plan, status, in_slots ? TC_WAY_SLOTS : TC_WAY_ATTRIBUTES);
}

int tc_choose_public_attributes_way(tc_class_plan *plan, PyTypeObject *type) {
    if (!tc_instances_known() || !gets_attributes_plainly(type)) return 0;
    tc_shared_names shared = tc_shared_names_of(type);
    plan->is_shared = plan->is_whole = true;
    plan->shared_count = shared.count;
    int status = reserve_fields(plan, shared.count);
    for (size_t i = 0; status > 0 && i < shared.count; i++)
        if (tc_is_public_name(shared.entries[i].key))
            status = add_field(plan, shared.entries[i].key, i * sizeof(PyObject *));
    return finish(plan, status, TC_WAY_ATTRIBUTES);
}

static int choose_attrs_way(tc_class_plan *plan, PyTypeObject *type) {
    size_t slots = 0;
    PyObject *names;
    bool keeps_dict = has_dict(type);
    for (PyTypeObject *base = type; base; base = base->tp_base)
        if ((names = tc_slot_names(base))) slots += (size_t)PyTuple_GET_SIZE(names);
    if (keeps_dict) return slots ? 0 : tc_choose_public_attributes_way(plan, type);
    int status = tc_internals() ? reserve_fields(plan, slots) : 0;
    for (PyTypeObject *base = type; base; base = base->tp_base) {
        if (!(names = tc_slot_names(base))) continue;
        for (Py_ssize_t i = 0; status > 0 && i < PyTuple_GET_SIZE(names); i++)
            if (tc_is_public_name(PyTuple_GET_ITEM(names, i)))
                status =
                    add_field(plan, PyTuple_GET_ITEM(names, i), (size_t)base->tp_members[i].offset);
    }
    return finish(plan, status, TC_WAY_SLOTS);
}

static tc_way way_of_subclass(tc_kind base_kind) {
    return base_kind == TC_KIND_STR     ? TC_WAY_STR
           : base_kind == TC_KIND_INT   ? TC_WAY_INT
           : base_kind == TC_KIND_FLOAT ? TC_WAY_FLOAT
                                        : TC_WAY_UNKNOWN;
}

int tc_choose_own_way(tc_class_plan *plan, PyTypeObject *type) {
    int holds;
    switch (plan->kind) {
    case TC_KIND_STRUCT: plan->way = TC_WAY_STRUCT; return 0;
    case TC_KIND_DATACLASS: return tc_choose_dataclass_way(plan, type, false);
    case TC_KIND_ATTRS: return choose_attrs_way(plan, type);
    case TC_KIND_ENUM: return tc_choose_enum_way(plan, type);
    case TC_KIND_UUID: tc_choose_uuid_way(plan, type); return 0;
    case TC_KIND_SEQUENCE: plan->way = TC_WAY_SEQUENCE; return 0;
    case TC_KIND_DATETIME: plan->way = TC_WAY_DATETIME; return 0;
    case TC_KIND_DATE: plan->way = TC_WAY_DATE; return 0;
    case TC_KIND_TIME: plan->way = TC_WAY_TIME; return 0;
    case TC_KIND_TIMEDELTA: plan->way = TC_WAY_TIMEDELTA; return 0;
    case TC_KIND_OTHER: plan->way = way_of_subclass(plan->base_kind); return 0;
    case TC_KIND_DECIMAL:
        if ((holds = tc_decimal_layout_holds(type)) > 0) plan->way = TC_WAY_DECIMAL;
        return holds < 0 ? -1 : 0;
    case TC_KIND_DICT:
        if (!PyType_FastSubclass(type, Py_TPFLAGS_DICT_SUBCLASS)) return 0;
        if (type->tp_iter == PyDict_Type.tp_iter) plan->way = TC_WAY_DICT;
        tc_choose_ordered_dict_way(plan, type);
        return 0;
    default: return 0;
    }
}
