#include "engine/encode/classify.h"

#include "cpy/str.h"
#include "values/raw.h"
#include "values/struct/struct.h"

/* A subclass of an attrs class is not one, unless it is decorated too. */
static bool is_attrs_class(PyTypeObject *type) {
    PyObject *attributes = tc_type_lookup(type, TC_NAME(__attrs_attrs__));
    return attributes && type->tp_dict && PyDict_GetItem(type->tp_dict, TC_NAME(__attrs_attrs__));
}

bool tc_is_numpy(PyTypeObject *type) {
    return tc_type_lookup(type, TC_NAME(__array_interface__)) &&
           (tc_class_is_base_of(TC_CALLBACK(numpy_scalar_class), type) ||
            tc_class_is_base_of(TC_CALLBACK(ndarray_class), type));
}

tc_kind tc_kind_of_uncommon(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    if (PyTuple_Check(object) || PyList_Check(object))
        return tc_class_is_base_of(TC_CALLBACK(enum_class), type) ? TC_KIND_ENUM : TC_KIND_SEQUENCE;
    if (type == &PyUnicode_Type) return TC_KIND_STR;
    if (type == &PyBool_Type) return TC_KIND_BOOL;
    if (object == Py_None) return TC_KIND_NONE;
    if (type == &PySet_Type || type == &PyFrozenSet_Type) return TC_KIND_SET;
    if (type == &PyBytes_Type || type == &PyByteArray_Type || type == &PyMemoryView_Type)
        return TC_KIND_BYTES;
    if (type == tc_time_types.date) return TC_KIND_DATE;
    if (type == tc_time_types.time) return TC_KIND_TIME;
    if (type == tc_time_types.timedelta) return TC_KIND_TIMEDELTA;
    if (type == &tc_raw_type) return TC_KIND_RAW;
    if ((PyObject *)type == TC_CALLBACK(decimal_class)->object) return TC_KIND_DECIMAL;
    if (tc_is_struct(object)) return TC_KIND_STRUCT;
    bool is_dataclass = tc_type_lookup(type, TC_NAME(__dataclass_fields__));
    if ((is_dataclass || is_attrs_class(type)) && !tc_is_any_dict(object) &&
        !PyAnySet_Check(object))
        return is_dataclass ? TC_KIND_DATACLASS : TC_KIND_ATTRS;
    if (tc_class_is_base_of(TC_CALLBACK(enum_class), type)) return TC_KIND_ENUM;
    if (tc_is_any_dict(object)) return TC_KIND_DICT;
    if (PyAnySet_Check(object)) return TC_KIND_SET;
    if (tc_class_is_base_of(TC_CALLBACK(uuid_class), type)) return TC_KIND_UUID;
    if (type == tc_class_if_loaded(TC_CALLBACK(decimal_class))) return TC_KIND_DECIMAL;
    return tc_is_numpy(type) && !PyUnicode_Check(object) ? TC_KIND_NUMPY : TC_KIND_OTHER;
}

PyObject *tc_adapt(PyObject *object) {
    if (PyUnicode_Check(object)) return tc_str_compact(object);
    if (PyLong_Check(object)) return PyLong_Type.tp_as_number->nb_int(object);
    if (PyFloat_Check(object)) return PyFloat_FromDouble(PyFloat_AS_DOUBLE(object));
    /* An array of numbers is not a blob, though it has a buffer. */
    if (PyObject_CheckBuffer(object) && !Py_IS_TYPE(object, &tc_raw_type) &&
        !tc_type_lookup(Py_TYPE(object), TC_NAME(__array_interface__)))
        return PyMemoryView_FromObject(object);
    PyObject *plain = TC_CALL(adapt, "(O)", object);
    if (plain == Py_None) Py_CLEAR(plain);
    return plain;
}
