/* What the encoder knows about each class: worked out once, and dropped when the class changes.
 *
 * A class's *plan* has its kind, which the plain path goes by, and its *way*: a faster means of
 * writing its instances that gives the same bytes. A way may decline any instance, and an encoder's
 * settings may forbid any way; the plain path then takes the object.
 *
 * Plans are found by the class's version, in a cache that belongs to a staging block and so to one
 * call at a time. They hold neither the class nor anything of the user's but names. */
#ifndef TC_ENGINE_ENCODE_CLASSES_H
#define TC_ENGINE_ENCODE_CLASSES_H

#include "cpy/instances.h"
#include "engine/encode/classify.h"
#include "io/out.h"
#include "values/struct/struct.h"

typedef enum {
    TC_WAY_NONE,
    /* Leaves, which are written without holding anything, since no Python code runs. */
    TC_WAY_STR, /* this and the next two are subclasses, as their bases */
    TC_WAY_INT,
    TC_WAY_FLOAT,
    TC_WAY_ENUM,     /* by its `_value_`, if that is a scalar */
    TC_WAY_INT_ENUM, /* by the int that it is */
    TC_WAY_DATETIME,
    TC_WAY_DATE,
    TC_WAY_TIME,
    TC_WAY_TIMEDELTA,
    TC_WAY_UUID,
    TC_WAY_DECIMAL,
    /* Subclasses that the walk opens as their bases. */
    TC_WAY_SEQUENCE,
    TC_WAY_DICT,
    TC_WAY_ORDERED_DICT,
    /* Models that have no form. */
    TC_WAY_STRUCT,
    TC_WAY_SLOTS,
    TC_WAY_ATTRIBUTES,
    /* A class that the rules know nothing of, which goes straight to the hook. */
    TC_WAY_UNKNOWN,
    /* No class has this one. It lets a key that is an int or a leaf be written as its value is. */
    TC_WAY_KEYS,
} tc_way;

typedef uint32_t tc_ways;
#define TC_WAY(name) ((tc_ways)1 << TC_WAY_##name)

#define TC_ALL_WAYS (~TC_WAY(NONE))
#define TC_SUBCLASS_WAYS (TC_WAY(STR) | TC_WAY(INT) | TC_WAY(FLOAT))
#define TC_CONTAINER_WAYS (TC_WAY(SEQUENCE) | TC_WAY(DICT) | TC_WAY(ORDERED_DICT))
#define TC_FIELD_WAYS (TC_WAY(SLOTS) | TC_WAY(ATTRIBUTES))

TC_INLINE bool tc_way_is_leaf(tc_way way) { return way >= TC_WAY_STR && way <= TC_WAY_DECIMAL; }

enum { TC_MOST_PLANNED_FIELDS = 64 };

typedef struct {
    size_t offset; /* of the value, from the instance's start or from its first shared value */
    tc_key key;
} tc_planned_field;

typedef struct tc_class_plan {
    size_t users; /* the cache is one, and whoever runs Python code while using it another */
    tc_way way;
    tc_kind kind;
    /* For TC_KIND_OTHER, once enc_hook has had its turn: the kind of the base that instances are
     * written as, or else what makes plain values of them, if that has been looked up. */
    tc_kind base_kind;
    PyObject *adapter;
    const void *foreign_to; /* a format's describer that has said that the class is not its own */
    bool has_form;          /* see encode/forms.h */
    bool has_codec;         /* and that form is its __tercel_codec__ */

    size_t uuid_offset;
    /* For the ways through fields. `declared` counts those that are never written too. */
    tc_planned_field *fields;
    size_t count, declared;
    size_t shared_count; /* the class's shared names, which the offsets assume */
    bool is_shared;      /* each field is among those */
    bool is_whole;       /* an instance must have just those, in their order */

    /* A class without a version has its plan for one call, which holds the class. */
    PyTypeObject *held_class;
    struct tc_class_plan *next;
} tc_class_plan;

/* Sets plan->way and what that way needs, given the plan's kind. It may run Python code. */
typedef int tc_way_chooser(tc_class_plan *plan, PyTypeObject *type);

/* The parts of a chooser. Each sets the way if the class allows it. */
int tc_choose_own_way(tc_class_plan *plan, PyTypeObject *type);
int tc_choose_enum_way(tc_class_plan *plan, PyTypeObject *type);
void tc_choose_uuid_way(tc_class_plan *plan, PyTypeObject *type);
void tc_choose_ordered_dict_way(tc_class_plan *plan, PyTypeObject *type);
/* A dataclass's fields, or only those whose names do not start with an underscore. */
int tc_choose_dataclass_way(tc_class_plan *plan, PyTypeObject *type, bool only_public);
/* Whatever an instance's dict has under such a name. */
int tc_choose_public_attributes_way(tc_class_plan *plan, PyTypeObject *type);

/* Whether an entry of __dataclass_fields__ is a field, and no ClassVar or InitVar: 1, 0 or -1. */
int tc_is_stored_field(PyObject *field);

TC_INLINE bool tc_is_public_name(PyObject *name) {
    return PyUnicode_GET_LENGTH(name) == 0 || PyUnicode_READ_CHAR(name, 0) != '_';
}

/* The names of the slots that a class statement added, in the order of its members, or NULL. */
TC_INLINE PyObject *tc_slot_names(PyTypeObject *type) {
    return PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE) ? ((PyHeapTypeObject *)type)->ht_slots
                                                        : NULL;
}

typedef struct {
    uint64_t key; /* the class's version, plus the tc_family of the chooser */
    tc_class_plan *plan;
    tc_way way; /* the plan's */
} tc_class_slot;

/* The keys of a dict or a model that was sorted earlier in this call. */
enum { TC_FEW_KEYS = 64, TC_REMEMBERED_ORDERS = 64 };
typedef struct {
    size_t count;
    PyObject *keys[TC_FEW_KEYS]; /* owned */
    uint8_t order[TC_FEW_KEYS];
} tc_key_order;

enum { TC_CLASS_SLOTS = 512, TC_DISPLACED_SLOTS = 32 };

typedef struct {
    tc_class_slot slots[TC_CLASS_SLOTS];
    tc_class_slot displaced[TC_DISPLACED_SLOTS];
    size_t next_displaced;
    /* These last for one call. */
    tc_class_plan *unversioned;
    uint64_t orders_in_use; /* a bit for each */
    tc_key_order orders[TC_REMEMBERED_ORDERS];
} tc_class_cache;

/* Stands in until a staging block needs one of its own. Nothing writes to it. */
extern TC_INTERNAL tc_class_cache tc_empty_class_cache;

/* The block's own cache, which this makes if need be. NULL after an error. */
tc_class_cache *tc_class_cache_of(tc_staging *staging);

/* Lets go of what lasts for one call. It may run Python code. */
void tc_class_cache_tidy(tc_class_cache *cache);

/* Keeps the plans of different choosers apart: their addresses differ, and a version has 32 bits.
 */
TC_INLINE uint64_t tc_family(tc_way_chooser *choose) {
    uint32_t address = (uint32_t)(uintptr_t)choose;
    return (uint64_t)address << 32 | (address >> 4) % TC_CLASS_SLOTS;
}

/* Returns the class's plan, borrowed until the cache is next asked, or NULL after an error. It may
 * run Python code. Without `choose`, the rules are tercel's own. */
tc_class_plan *tc_class_cache_learn(tc_class_cache *cache, PyTypeObject *type,
                                    tc_way_chooser *choose);

/* Drops the plan of a class whose shared names have grown. */
TC_COLD void tc_class_cache_forget(tc_class_cache *cache, const tc_class_plan *plan);

TC_COLD void tc_class_plan_free(tc_class_plan *plan);

TC_INLINE void tc_class_plan_release(tc_class_plan *plan) {
    if (tc_unlikely(--plan->users == 0)) tc_class_plan_free(plan);
}

#endif
