#include "engine/encode/classify.h"

#include "engine/encode/forms.h"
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

static bool is_any_dict_class(PyTypeObject *type) {
    return PyType_FastSubclass(type, Py_TPFLAGS_DICT_SUBCLASS) ||
           (PY_VERSION_HEX >= 0x030f0000 &&
            tc_class_is_base_of(TC_CALLBACK(frozendict_class), type));
}

tc_kind tc_kind_of_instances(PyTypeObject *type) {
    const struct {
        PyTypeObject *type;
        tc_kind kind;
    } exact[] = {
        {&PyUnicode_Type, TC_KIND_STR},
        {&PyLong_Type, TC_KIND_INT},
        {&PyFloat_Type, TC_KIND_FLOAT},
        {&PyBool_Type, TC_KIND_BOOL},
        {Py_TYPE(Py_None), TC_KIND_NONE},
        {&PyBytes_Type, TC_KIND_BYTES},
        {&PyByteArray_Type, TC_KIND_BYTES},
        {&PyMemoryView_Type, TC_KIND_BYTES},
        {tc_time_types.datetime, TC_KIND_DATETIME},
        {tc_time_types.date, TC_KIND_DATE},
        {tc_time_types.time, TC_KIND_TIME},
        {tc_time_types.timedelta, TC_KIND_TIMEDELTA},
        {&tc_raw_type, TC_KIND_RAW},
        {&tc_formed_type, TC_KIND_FORMED},
    };
    for (size_t i = 0; i < TC_COUNT_OF(exact); i++)
        if (type == exact[i].type) return exact[i].kind;
    if (tc_is_struct_class((PyObject *)type)) return TC_KIND_STRUCT;
    bool is_enum =
        !Py_IS_TYPE(type, &PyType_Type) && tc_class_is_base_of(TC_CALLBACK(enum_class), type);
    if (PyType_FastSubclass(type, Py_TPFLAGS_TUPLE_SUBCLASS | Py_TPFLAGS_LIST_SUBCLASS))
        return is_enum ? TC_KIND_ENUM : TC_KIND_SEQUENCE;
    bool is_dict = is_any_dict_class(type);
    bool is_set = PyType_IsSubtype(type, &PySet_Type) || PyType_IsSubtype(type, &PyFrozenSet_Type);
    bool is_dataclass = tc_type_lookup(type, TC_NAME(__dataclass_fields__));
    if ((is_dataclass || is_attrs_class(type)) && !is_dict && !is_set)
        return is_dataclass ? TC_KIND_DATACLASS : TC_KIND_ATTRS;
    if (is_enum) return TC_KIND_ENUM;
    if (is_dict || is_set) return is_dict ? TC_KIND_DICT : TC_KIND_SET;
    if (tc_class_is_base_of(TC_CALLBACK(uuid_class), type)) return TC_KIND_UUID;
    if (type == tc_class_if_loaded(TC_CALLBACK(decimal_class))) return TC_KIND_DECIMAL;
    bool is_str = PyType_FastSubclass(type, Py_TPFLAGS_UNICODE_SUBCLASS);
    return tc_is_numpy(type) && !is_str ? TC_KIND_NUMPY : TC_KIND_OTHER;
}

tc_kind tc_base_kind_of(PyTypeObject *type) {
    if (tc_is_missing_value(type)) return TC_KIND_NONE;
    if (PyType_FastSubclass(type, Py_TPFLAGS_UNICODE_SUBCLASS)) return TC_KIND_STR;
    if (PyType_FastSubclass(type, Py_TPFLAGS_LONG_SUBCLASS)) return TC_KIND_INT;
    if (PyType_IsSubtype(type, &PyFloat_Type)) return TC_KIND_FLOAT;
    if (PyType_IsSubtype(type, tc_time_types.datetime)) return TC_KIND_DATETIME;
    if (PyType_IsSubtype(type, tc_time_types.date)) return TC_KIND_DATE;
    if (PyType_IsSubtype(type, tc_time_types.time)) return TC_KIND_TIME;
    if (PyType_IsSubtype(type, tc_time_types.timedelta)) return TC_KIND_TIMEDELTA;
    return tc_class_is_base_of(TC_CALLBACK(decimal_class), type) ? TC_KIND_DECIMAL : TC_KIND_OTHER;
}
