/* A decoding plan: an annotation in the form that the typed decoder walks.
 *
 * Nodes borrow everything. The plan's one table owns every object and every block of memory, so
 * whoever uses a node must hold its plan. */
#ifndef TC_PLAN_PLAN_H
#define TC_PLAN_PLAN_H

#include "cpy/containers.h"
#include "plan/kinds.h"
#include "plan/lookup.h"

typedef struct tc_node tc_node;
typedef struct tc_model tc_model;

enum { TC_CONSTRAINT_COUNT = 10 };

/* Constraints. Where one is not asked for, it has a value that lets everything pass. */
typedef struct {
    int64_t least, most, divisor; /* of an int */
    bool has_least, has_most;
    double low, high, step; /* of a float; NaN where there is none */
    bool low_is_open, high_is_open, finite;
    size_t shortest, longest;
    PyObject *pattern, *search;
    int aware;        /* 0 or 1; -1 for either */
    PyObject *source; /* the Constraints object */
    PyObject
        *given[TC_CONSTRAINT_COUNT]; /* each as it was written, or NULL, for an error's context */
} tc_constraints;

typedef struct {
    PyObject *members; /* a dict from encoded value to result */
    PyObject *cls;     /* the enum, or NULL */
    tc_lookup texts;   /* the same, if the values are strs */
    PyObject **small;  /* and by index, for the ints from 0 that have one */
    size_t small_count;
    PyObject *otherwise; /* the result for any other value, or NULL */
} tc_choice;

enum { TC_LONGEST_PREDICTED_KEY = 48 };

/* A field, or one more key of it: an alias, and a part's field in its parent, are copies. */
typedef struct tc_model_field {
    const tc_node *node;
    /* The field that came after this one last time. Only a hint, which any thread may change. */
    struct tc_model_field *next;
    size_t size;    /* of the key's UTF-8 */
    ptrdiff_t slot; /* of its value, counted back from the end of the model's slots */
    /* If `predictable`, the key's UTF-8, which needs no escape, and then zeros. A vector may be
     * loaded from it. */
    uint8_t text[TC_LONGEST_PREDICTED_KEY];
    PyObject *name, *key;              /* one object, if they are equal */
    PyObject *default_value, *factory; /* or NULL; a Struct's are in its class */
    PyObject *aliases;                 /* a tuple, or NULL */
    const tc_model *part;              /* the Struct of a flattened field, or NULL */
    size_t part_start;                 /* where that Struct's slots lie among its parent's */
    size_t offset;                     /* in an instance, with TC_STORED_IN_SLOTS */
    bool required, predictable, secret, takes_unset, init_only;
} tc_model_field;

typedef enum {
    TC_MODEL_STRUCT,
    TC_MODEL_DATACLASS,
    TC_MODEL_TYPEDDICT,
    TC_MODEL_NAMEDTUPLE,
    TC_MODEL_TUPLE,
} tc_model_kind;

/* While a model is decoded it has slots on the decoder's stack. In order, they are: one for each
 * field; one for the tag; one for a dict of unknown keys; for a TypedDict, the order in which its
 * keys came; all the slots of each part; and one for each ignored key. */
enum { TC_TAG_SLOT, TC_UNKNOWN_SLOT, TC_ORDER_SLOTS };

/* How a dataclass's instances are filled. */
typedef enum { TC_STORED_BY_NAME, TC_STORED_IN_SLOTS, TC_STORED_IN_ORDER } tc_storage;

struct tc_model {
    tc_model_kind kind;
    bool from_array, forbids_unknown;
    bool is_intricate; /* it has parts, ignored keys or an extra field */
    size_t count, slots;
    size_t least;                /* how many fields an array must have */
    tc_model_field *fields;      /* `count`, and then the tag's */
    tc_model_field *first;       /* a hint, like `next` */
    const tc_model_field *extra; /* which takes the unknown keys; it may be a part's */
    tc_lookup keys;
    PyObject *cls;
    PyObject *tag, *tag_key; /* or NULL */
    PyObject *pre_init, *post_init;
    PyObject *ignored; /* a tuple of the keys of computed fields */
    size_t ignored_count, init_only_count, key_count;
    /* Learned while decoding, under the GIL, and good while the class has this version. */
    tc_storage storage;
    uint32_t class_version;
    tc_dict_template template; /* of a TypedDict with all its keys, in their order */
};

/* One value of a tag, and the model that it stands for. */
typedef struct {
    const tc_model *model;
    const tc_model_field *field; /* the model's own for the tag */
    PyObject *tag;               /* as it is encoded; or the class of which it takes all the rest */
    PyObject *value;             /* what `field` makes of it, or NULL if that takes decoding it */
} tc_case;

/* Models that a tag tells apart: a Struct's own, or the value of a literal field. */
typedef struct {
    const tc_model_field *field; /* the first case's */
    const tc_node *node;         /* turns the tag into the index of its case, or a null into None */
    tc_lookup keys;              /* the tag's key and its aliases */
    size_t count;
    tc_case *cases;
    const tc_case *null_case;
    int nesting; /* a hint that tc_tags_may_nest keeps; 0 at first */
} tc_tagged;

typedef enum {
    TC_DETOUR_CUSTOM,
    TC_DETOUR_HOOKED,
    TC_DETOUR_UNTAGGED,
    /* These have one member, and `function` comes before it or after it. */
    TC_DETOUR_BEFORE,
    TC_DETOUR_AFTER,
    TC_DETOUR_CHECK,
    TC_DETOUR_CODED,
} tc_detour_kind;

/* A way of decoding that must be able to start a value again, or hands it to Python code. */
typedef struct tc_detour {
    tc_detour_kind kind;
    PyObject *annotation, *cls;
    PyObject *function; /* `build`, the hook, the validator or `decode`; may be NULL */
    size_t count;
    tc_node **members;                 /* the node inside it, if any, or those of the union */
    const struct tc_array_plan *array; /* for a numpy array, whose `wire` is one element */
    const tc_node *target;             /* a codec's; see Coded in nodes.py */
    bool is_constrained;
    struct tc_detour *next;
} tc_detour;

TC_INLINE bool tc_detour_wraps(const tc_detour *detour) { return detour->kind >= TC_DETOUR_BEFORE; }

struct tc_node {
    tc_kinds makes;
    tc_kinds plain; /* the scalars that are taken as they are */
    bool careful;   /* the place must be marked before a value is read */
    bool is_tag;
    bool frozen;    /* it is part of a key, or of a set's member */
    bool coerces;   /* it is lax for some kind, itself or through a detour */
    uint16_t forms; /* a bit for each that it claims, itself or through a detour */
    const tc_node *item, *key, *value;
    tc_model *array_model, *map_model;
    tc_tagged *array_tagged, *map_tagged;
    const tc_choice *bool_choice, *int_choice, *str_choice;
    /* NULL where there are none. A union has at most one type that is written as text. */
    const tc_constraints *int_constraints, *float_constraints, *text_constraints,
        *array_constraints, *map_constraints, *epoch_constraints;
    tc_kinds lax, strict;              /* the kinds for which Meta overrules the option `strict` */
    tc_kinds epoch_kind;               /* with TC_EPOCH: datetime or timedelta */
    int64_t epoch_units;               /* and how many of its units make a second */
    PyObject *array_class, *map_class; /* the abstract class that was written, or NULL */
    PyObject *natives;                 /* a dict from class to label */
    tc_detour *detours;
    const tc_detour **routes; /* with detours: the one that each form takes, or NULL */
    const tc_detour
        *wrapper; /* its only detour, if that wraps and it makes nothing else but None */
};

/* What the node makes, itself or through the members of its detours. */
tc_kinds tc_node_all_kinds(const tc_node *node);

typedef struct {
    PyObject *object;
    void *block;
} tc_possession;

typedef struct {
    PyObject_HEAD
    const tc_node *root;
    tc_possession *table;
    size_t count, capacity;
    bool has_secrets;
    /* What cache.c finds the plan by, and how often it has since the last full collection. */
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
