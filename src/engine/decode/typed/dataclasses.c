/* Makes instances of dataclasses and attrs classes, without their __init__. */
#include "engine/decode/typed/models.h"

#include "cpy/assembly.h"

static bool call_initializer(tc_decoder *d, PyObject *function, PyObject *object) {
    tc_model_expose(d);
    PyObject *result = tc_decoder_call(d, NULL, function, object, NULL);
    Py_XDECREF(result);
    return result != NULL;
}

/* Calls __post_init__ with the InitVars, which are all that is left in the fields' slots. */
static bool pass_init_only(tc_decoder *d, const tc_model *model, PyObject *object) {
    tc_model_expose(d);
    PyObject *arguments = Py_BuildValue("[O]", object), **values = d->top - model->slots;
    for (size_t i = 0; arguments && i < model->count; i++)
        if (values[i] && PyList_Append(arguments, values[i]) < 0) Py_CLEAR(arguments);
    tc_decoder_unwind(d, tc_decoder_height(d) - model->slots);
    if (arguments && model->post_init && !d->typed.model_is_open)
        Py_SETREF(arguments, PyObject_Vectorcall(model->post_init, PySequence_Fast_ITEMS(arguments),
                                                 (size_t)PyList_GET_SIZE(arguments), NULL));
    Py_XDECREF(arguments);
    return arguments != NULL;
}

/* An instance that only the nearest built-in class has had a hand in. */
static PyObject *bare_instance(PyTypeObject *type) {
    PyTypeObject *base = type;
    while (PyType_HasFeature(base, Py_TPFLAGS_HEAPTYPE)) base = base->tp_base;
    if (!base->tp_new) return PyErr_Format(PyExc_TypeError, "cannot create %R instances", type);
    PyObject *nothing = PyTuple_New(0);
    PyObject *object = nothing ? base->tp_new(type, nothing, NULL) : NULL;
    Py_XDECREF(nothing);
    return object;
}

/* Whether setting the attribute would call a property, or the like. */
static bool has_setter(PyTypeObject *type, PyObject *name) {
    PyObject *shadow = tc_type_lookup(type, name);
    return shadow && Py_TYPE(shadow)->tp_descr_set && !Py_IS_TYPE(shadow, &PyMemberDescr_Type);
}

static bool fill_by_name(tc_decoder *d, const tc_model *model, PyObject *object) {
    bool made = !model->pre_init || call_initializer(d, model->pre_init, object);
    for (size_t i = 0; made && i < model->count; i++) {
        PyObject *name = model->fields[i].name, **value = d->top + model->fields[i].slot;
        if (!*value || model->fields[i].init_only) continue;
        if ((d->holds_collector || d->typed.trials) && has_setter(Py_TYPE(object), name))
            tc_model_expose(d);
        made = PyObject_GenericSetAttr(object, name, *value) == 0;
        Py_CLEAR(*value);
    }
    return made;
}

/* Notes where the class's instances keep the fields. One has been filled, so that the names which
 * they share are there to see. */
TC_COLD static void learn_storage(tc_model *model) {
    PyTypeObject *type = (PyTypeObject *)model->cls;
    tc_shared_names names = tc_shared_names_of(type);
    bool in_slots = !model->pre_init && !model->init_only_count;
    bool in_order = in_slots && names.count >= model->count;
    model->class_version = tc_class_version_assign(type);
    for (size_t i = 0; i < model->count; i++) {
        tc_model_field *field = &model->fields[i];
        PyObject *shadow = tc_type_lookup(type, field->name);
        field->offset = tc_slot_offset(type, shadow);
        in_slots &= field->offset != 0;
        in_order = in_order && names.entries[i].key == field->name &&
                   !(shadow && Py_TYPE(shadow)->tp_descr_set);
    }
    model->storage = !model->class_version ? TC_STORED_BY_NAME
                     : in_slots            ? TC_STORED_IN_SLOTS
                     : in_order            ? TC_STORED_IN_ORDER
                                           : TC_STORED_BY_NAME;
}

/* Takes over the values, or else leaves all to fill_by_name. */
TC_INLINE bool fill_directly(const tc_model *model, PyObject *object, PyObject *const *values) {
    if (model->storage == TC_STORED_BY_NAME ||
        tc_class_version(Py_TYPE(object)) != model->class_version)
        return false;
    for (size_t i = 0; i < model->count; i++)
        if (!values[i]) return false;
    if (model->storage == TC_STORED_IN_ORDER) return tc_instance_fill(object, values, model->count);
    for (size_t i = 0; i < model->count; i++)
        Py_XSETREF(*(PyObject **)((char *)object + model->fields[i].offset), values[i]);
    return true;
}

PyObject *tc_model_make_dataclass(tc_decoder *d, const tc_model *model) {
    PyTypeObject *type = (PyTypeObject *)model->cls;
    PyObject *object = bare_instance(type);
    if (!object) return NULL;
    if (!tc_instances_known() || !fill_directly(model, object, d->top - model->slots)) {
        if (!fill_by_name(d, model, object)) return tc_model_initialized(d, object, false);
        if (tc_instances_known() && tc_class_version(type) != model->class_version)
            learn_storage((tc_model *)model);
    }
    if (model->init_only_count)
        return tc_model_initialized(d, object, pass_init_only(d, model, object));
    tc_model_release_slots(d, model);
    bool is_checked = model->post_init && !d->typed.model_is_open;
    return tc_model_initialized(d, object,
                                !is_checked || call_initializer(d, model->post_init, object));
}
