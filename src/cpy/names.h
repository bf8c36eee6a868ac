/* Interned names. */
#ifndef TC_CPY_NAMES_H
#define TC_CPY_NAMES_H

#include "cpy/python.h"

#define TC_EACH_NAME(X)       \
    X(int)                    \
    X(is_safe)                \
    X(utcoffset)              \
    X(_facts)                 \
    X(_others)                \
    X(_missing_)              \
    X(_label)                 \
    X(_value_)                \
    X(__array_interface__)    \
    X(convert)                \
    X(default)                \
    X(keys)                   \
    X(items)                  \
    X(nanosecond)             \
    X(nanoseconds)            \
    X(seconds)                \
    X(normalize)              \
    X(option)                 \
    X(value)                  \
    X(_field_type)            \
    X(type)                   \
    X(__annotations__)        \
    X(__dict__)               \
    X(__weakref__)            \
    X(__tercel_cached_hash__) \
    X(__tercel_codec__)       \
    X(__tercel_form__)        \
    X(__init__)               \
    X(__new__)                \
    X(__slots__)              \
    X(__post_init__)          \
    X(__dataclass_fields__)   \
    X(__attrs_attrs__)

#define TC_NAME_FIELD(name) PyObject *name##_;
typedef struct {
    TC_EACH_NAME(TC_NAME_FIELD)
} tc_name_table;

extern TC_INTERNAL tc_name_table tc_names;
#define TC_NAME(name) (tc_names.name##_)

int tc_names_init(void);

/* The value under a name in a small dict, borrowed, or NULL. Unlike PyDict_GetItemString it needs
 * no memory, so NULL always means that the name is absent. */
PyObject *tc_dict_find_name(PyObject *dict, const char *name);

#endif
