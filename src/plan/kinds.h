/* The kinds of value that a plan can make: the one table of them in C. tercel/_types/kinds.py has
 * the one in Python, and a test compares the two. */
#ifndef TC_PLAN_KINDS_H
#define TC_PLAN_KINDS_H

#include "cpy/python.h"

/* What an encoded value is, whatever the format. */
typedef enum {
    TC_FORM_NULL,
    TC_FORM_BOOL,
    TC_FORM_INT,
    TC_FORM_FLOAT,
    TC_FORM_STR,
    TC_FORM_BYTES,
    TC_FORM_ARRAY,
    TC_FORM_MAP,
    TC_FORM_OTHER, /* a value that only some formats have, or an object */
    TC_FORM_COUNT
} tc_form;

#define TC_FROM(form) (1 << TC_FORM_##form)
enum {
    TC_FROM_ANY = (1 << TC_FORM_COUNT) - 1,
    TC_FROM_NUMBER = TC_FROM(INT) | TC_FROM(FLOAT),
    TC_FROM_BLOB = TC_FROM(STR) | TC_FROM(BYTES),
    TC_FROM_TEXT = TC_FROM(STR) | TC_FROM(OTHER),
};

/* X(constant, name, label, code, parsing code, forms), in the order in which messages list them.
 *
 *   name          the `kind` of its node in tercel/_types/nodes.py; NULL if the loader derives it
 *   label         what messages call it
 *   code          of the error for a value of another kind
 *   parsing code  of the error for text that does not spell one
 *   forms         what it is made from, in strict mode */
/* clang-format off */
#define TC_EACH_KIND(X)                                                                            \
    X(BOOL, "bool", "bool", "bool_type", "bool_parsing", TC_FROM(BOOL))                            \
    X(BOOL_CHOICE, NULL, "bool", "literal_error", NULL, TC_FROM(BOOL))                             \
    X(INT, "int", "int", "int_type", "int_parsing", TC_FROM(INT))                                  \
    X(INT_CHOICE, NULL, "int", "literal_error", NULL, TC_FROM(INT))                                \
    X(EPOCH, NULL, "int", "int_type", "int_parsing", TC_FROM(INT))                                 \
    X(FLOAT, "float", "float", "float_type", "float_parsing", TC_FROM_NUMBER)                      \
    X(STR, "str", "str", "string_type", NULL, TC_FROM(STR))                                        \
    X(STR_CHOICE, NULL, "str", "literal_error", NULL, TC_FROM(STR))                                \
    X(BYTES, "bytes", "bytes", "bytes_type", NULL, TC_FROM_BLOB)                                   \
    X(BYTEARRAY, "bytearray", "bytes", "bytes_type", NULL, TC_FROM_BLOB)                           \
    X(MEMORYVIEW, "memoryview", "bytes", "bytes_type", NULL, TC_FROM_BLOB)                         \
    X(DATETIME, "datetime", "datetime", "datetime_type", "datetime_parsing", TC_FROM_TEXT)         \
    X(DATE, "date", "date", "date_type", "date_parsing", TC_FROM_TEXT)                             \
    X(TIME, "time", "time", "time_type", "time_parsing", TC_FROM_TEXT)                             \
    X(TIMEDELTA, "timedelta", "duration", "time_delta_type", "time_delta_parsing", TC_FROM_TEXT)   \
    X(UUID, "uuid", "uuid", "uuid_type", "uuid_parsing", TC_FROM_TEXT | TC_FROM(BYTES))            \
    X(DECIMAL, "decimal", "decimal", "decimal_type", "decimal_parsing",                            \
      TC_FROM_TEXT | TC_FROM_NUMBER)                                                               \
    X(NATIVE, NULL, NULL, "is_instance_of", NULL, TC_FROM(OTHER))                                  \
    X(DICT, "dict", "object", "dict_type", NULL, TC_FROM(MAP))                                     \
    X(FROZENDICT, "frozendict", "object", "dict_type", NULL, TC_FROM(MAP))                         \
    X(MAP_MODEL, NULL, "object", "model_type", NULL, TC_FROM(MAP))                                 \
    X(MAP_TAGGED, NULL, "object", "dict_type", NULL, TC_FROM(MAP))                                 \
    X(LIST, "list", "array", "list_type", NULL, TC_FROM(ARRAY))                                    \
    X(SET, "set", "array", "set_type", NULL, TC_FROM(ARRAY))                                       \
    X(FROZENSET, "frozenset", "array", "frozen_set_type", NULL, TC_FROM(ARRAY))                    \
    X(TUPLE, "tuple", "array", "tuple_type", NULL, TC_FROM(ARRAY))                                 \
    X(ARRAY_MODEL, NULL, "array", "tuple_type", NULL, TC_FROM(ARRAY))                              \
    X(ARRAY_TAGGED, NULL, "array", "tuple_type", NULL, TC_FROM(ARRAY))                             \
    X(NONE, "none", "null", "none_required", NULL, 1 << TC_FORM_NULL)                             \
    X(RAW, "raw", "raw", "is_instance_of", NULL, TC_FROM_ANY)                                      \
    X(ANY, "any", NULL, NULL, NULL, TC_FROM_ANY)                                                   \
    X(IGNORED, NULL, NULL, NULL, NULL, TC_FROM_ANY) /* a computed field's value, which is skipped */
/* clang-format on */

/* A set of kinds, with one bit for each row. */
typedef uint64_t tc_kinds;

#define TC_KIND_INDEX(constant, ...) TC_ROW_##constant,
enum { TC_EACH_KIND(TC_KIND_INDEX) TC_ROW_COUNT };
_Static_assert(TC_ROW_COUNT <= 8 * sizeof(tc_kinds), "a set of kinds has no bit left");

/* Not an enum, which holds only what an int does. */
#define TC_KIND_BIT(constant, ...) \
    TC_UNUSED static const tc_kinds TC_##constant = (tc_kinds)1 << TC_ROW_##constant;
TC_EACH_KIND(TC_KIND_BIT)

#define TC_BINARY (TC_BYTES | TC_BYTEARRAY | TC_MEMORYVIEW)
#define TC_CHOICES (TC_BOOL_CHOICE | TC_INT_CHOICE | TC_STR_CHOICE)
#define TC_PARSED (TC_DATETIME | TC_DATE | TC_TIME | TC_TIMEDELTA | TC_UUID | TC_DECIMAL)
#define TC_ITEMS (TC_LIST | TC_SET | TC_FROZENSET | TC_TUPLE)
#define TC_ENTRIES (TC_DICT | TC_FROZENDICT)
#define TC_ARRAYS (TC_ITEMS | TC_ARRAY_MODEL | TC_ARRAY_TAGGED)
#define TC_MAPS (TC_ENTRIES | TC_MAP_MODEL | TC_MAP_TAGGED)

typedef struct {
    const char *name, *label, *code, *parsing_code;
    uint16_t forms;
} tc_kind_row;

extern TC_INTERNAL const tc_kind_row tc_kind_rows[TC_ROW_COUNT];

/* The row of the first kind in a set that is not empty. */
TC_INLINE const tc_kind_row *tc_row_of(tc_kinds kinds) {
    return &tc_kind_rows[tc_trailing_zeros(kinds)];
}

/* The kind with this name, or 0. */
tc_kinds tc_kind_named(PyObject *name);

/* The forms that any of these kinds is made from, as a bit for each. */
uint16_t tc_forms_of(tc_kinds kinds);

/* The class of a kind's values; NULL if it has no one class, or its module is not loaded yet. */
PyTypeObject *tc_class_of_kind(tc_kinds kind);

/* The kind whose class is this one or a base of it, or 0. It never raises. */
tc_kinds tc_kind_of_class(PyTypeObject *type);

/* The named rows, as {name: (label, class or None)}. */
PyObject *tc_kinds_list(PyObject *module, PyObject *unused);

#endif
