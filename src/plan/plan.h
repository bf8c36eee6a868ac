/* A decoding plan: an annotation in the form that the typed decoder walks.
 *
 * Nodes borrow everything. The plan's one table owns every object and every block of memory, so
 * whoever uses a node must hold its plan. */
#ifndef TC_PLAN_PLAN_H
#define TC_PLAN_PLAN_H

#include "plan/lookup.h"

/* What a node can make. A union has several. */
enum {
    TC_NONE = 1 << 0,
    TC_BOOL = 1 << 1,
    TC_INT = 1 << 2,
    TC_FLOAT = 1 << 3,
    TC_STR = 1 << 4,
    TC_BYTES = 1 << 5,
    TC_BYTEARRAY = 1 << 6,
    TC_MEMORYVIEW = 1 << 7,
    TC_DATETIME = 1 << 8,
    TC_DATE = 1 << 9,
    TC_TIME = 1 << 10,
    TC_TIMEDELTA = 1 << 11,
    TC_UUID = 1 << 12,
    TC_DECIMAL = 1 << 13,
    TC_BOOL_CHOICE = 1 << 14,
    TC_INT_CHOICE = 1 << 15,
    TC_STR_CHOICE = 1 << 16,
    TC_NATIVE = 1 << 17,
    TC_RAW = 1 << 18,
    TC_ANY = 1 << 19,
    TC_LIST = 1 << 20,
    TC_SET = 1 << 21,
    TC_FROZENSET = 1 << 22,
    TC_TUPLE = 1 << 23,
    TC_ARRAY_MODEL = 1 << 24,
    TC_ARRAY_TAGGED = 1 << 25,
    TC_DICT = 1 << 26,
    TC_FROZENDICT = 1 << 27,
    TC_MAP_MODEL = 1 << 28,
    TC_MAP_TAGGED = 1 << 29,

    TC_BINARY = TC_BYTES | TC_BYTEARRAY | TC_MEMORYVIEW,
    TC_PARSED = TC_DATETIME | TC_DATE | TC_TIME | TC_TIMEDELTA | TC_UUID | TC_DECIMAL,
    TC_ITEMS = TC_LIST | TC_SET | TC_FROZENSET | TC_TUPLE,
    TC_ENTRIES = TC_DICT | TC_FROZENDICT,
    TC_ARRAYS = TC_ITEMS | TC_ARRAY_MODEL | TC_ARRAY_TAGGED,
    TC_MAPS = TC_ENTRIES | TC_MAP_MODEL | TC_MAP_TAGGED,
};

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
    TC_FORM_OTHER,
    TC_FORM_COUNT
} tc_form;

typedef struct tc_node tc_node;

/* Constraints. Where one is not asked for, it has a value that lets everything pass. */
typedef struct {
    int64_t least, most, divisor; /* of an int */
    bool has_least, has_most;
    double low, high, step; /* of a float; NaN where there is none */
    bool low_is_open, high_is_open;
    size_t shortest, longest;
    PyObject *pattern, *search;
    int aware;        /* 0 or 1; -1 for either */
    PyObject *source; /* the Constraints object */
} tc_constraints;

typedef struct {
    PyObject *members; /* a dict from encoded value to result */
    PyObject *cls;     /* the enum, or NULL */
    tc_lookup texts;   /* the same, if the values are strs */
    PyObject **small;  /* and by index, for the ints from 0 that have one */
    size_t small_count;
} tc_choice;

enum { TC_LONGEST_PREDICTED_KEY = 48 };

typedef struct tc_model_field {
    const tc_node *node;
    /* The field that came after this one last time. Only a hint, and the one part of a plan that
     * changes. */
    struct tc_model_field *next;
    size_t size;
    ptrdiff_t slot; /* of its value, counted back from the end of the model's slots */
    /* If `predictable`, the key's UTF-8, which needs no escape. A vector may be loaded from it. */
    uint8_t text[TC_LONGEST_PREDICTED_KEY];
    PyObject *name, *key;              /* one object, if they are equal */
    PyObject *default_value, *factory; /* or NULL; a Struct's are in its class */
    bool required, predictable;
} tc_model_field;

typedef enum {
    TC_MODEL_STRUCT,
    TC_MODEL_DATACLASS,
    TC_MODEL_TYPEDDICT,
    TC_MODEL_NAMEDTUPLE,
    TC_MODEL_TUPLE,
} tc_model_kind;

/* While a model is decoded it has slots on the decoder's stack: one for each field, one for the
 * tag, one for a dict of unknown keys, and for a TypedDict the order in which its keys came. */
enum { TC_TAG_SLOT, TC_UNKNOWN_SLOT, TC_ORDER_SLOTS };

typedef struct {
    tc_model_kind kind;
    bool from_array, forbids_unknown;
    size_t count, slots;
    size_t least;           /* how many fields an array must have */
    tc_model_field *fields; /* `count`, and then the tag's */
    tc_model_field *first;  /* a hint, like `next` */
    const tc_model_field *extra;
    tc_lookup keys;
    PyObject *cls;
    PyObject *tag, *tag_key; /* or NULL */
    PyObject *pre_init, *post_init;
} tc_model;

/* Structs that a tag tells apart. `node` turns the tag into an index. */
typedef struct {
    const tc_model_field *field;
    const tc_node *node;
    size_t count;
    tc_model **models;
} tc_tagged;

/* A way of decoding that must be able to start a value again, or wants it untyped. */
typedef struct tc_detour {
    enum { TC_DETOUR_CUSTOM, TC_DETOUR_HOOKED, TC_DETOUR_UNTAGGED } kind;
    PyObject *annotation, *cls;
    PyObject *function; /* `build` or the hook; may be NULL */
    size_t count;
    tc_node **members;                 /* `wire`, `replaced`, or the members of the union */
    const struct tc_array_plan *array; /* for a numpy array, whose `wire` is one element */
    struct tc_detour *next;
} tc_detour;

struct tc_node {
    uint32_t makes;
    uint32_t plain; /* the scalars that are taken as they are */
    bool careful;   /* the place must be marked before a value is read */
    bool is_tag;
    bool frozen;    /* it is part of a key, or of a set's member */
    uint16_t forms; /* a bit for each that it claims, itself or through a detour */
    const tc_node *item, *key, *value;
    tc_model *array_model, *map_model;
    tc_tagged *array_tagged, *map_tagged;
    const tc_choice *bool_choice, *int_choice, *str_choice;
    /* NULL where there are none. A union has at most one type that is written as text. */
    const tc_constraints *int_constraints, *float_constraints, *text_constraints,
        *array_constraints, *map_constraints;
    PyObject *natives; /* a dict from class to label */
    tc_detour *detours;
    const tc_detour **routes; /* with detours: the one that each form takes, or NULL */
};

typedef struct {
    PyObject *object;
    void *block;
} tc_possession;

typedef struct {
    PyObject_HEAD
    const tc_node *root;
    tc_possession *table;
    size_t count, capacity;
    /* The cache's. */
    const void **key;
    size_t key_size, uses;
} tc_plan;

tc_plan *tc_plan_new(void);

/* Steals the object and returns it, borrowed. Takes the NULL of a function that has raised. */
PyObject *tc_plan_keep(tc_plan *plan, PyObject *object);

/* Zeroed memory that lasts as long as the plan. */
void *tc_plan_allocate(tc_plan *plan, size_t count, size_t size);

/* Makes an empty table with room for `count` entries. */
int tc_plan_lookup_init(tc_plan *plan, tc_lookup *lookup, size_t count);

/* Returns the entry for a str, whose UTF-8 the plan then keeps. */
const tc_lookup_entry *tc_plan_lookup_add(tc_plan *plan, tc_lookup *lookup, PyObject *str,
                                          void *value);

/* Fills in what a Struct's class says: from_array, forbids_unknown, extra and the tag. */
typedef int tc_struct_describer(tc_model *model);

/* The plan for a graph of tercel._types.nodes. With `all_errors`, every node is careful. */
tc_plan *tc_plan_load(PyObject *graph, bool all_errors, tc_struct_describer *describe_struct);

/* Does at once what the first use would, for a build in which threads could race to it. */
int tc_plans_init(void);

/* A new reference to the plan for an annotation, from the cache if it is there. A plan serves every
 * format. `type_hooks` is a dict or NULL. */
tc_plan *tc_plan_for(PyObject *annotation, PyObject *type_hooks, bool all_errors,
                     tc_struct_describer *describe_struct);

#endif
