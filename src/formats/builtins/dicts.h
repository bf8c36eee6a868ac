/* Making the dicts of to_builtins. Most have the very keys of an earlier one, and those are copies
 * of its table, for which nothing is hashed. */
#ifndef TC_FORMATS_BUILTINS_DICTS_H
#define TC_FORMATS_BUILTINS_DICTS_H

#include "cpy/containers.h"

enum { KNOWN_KEY_SETS = 8, MOST_KNOWN_KEYS = 32 };

typedef struct {
    size_t count;
    PyObject *keys[MOST_KNOWN_KEYS]; /* owned */
    tc_dict_template template;       /* once the keys have been seen twice */
} key_set;

typedef struct {
    unsigned in_use; /* a bit for each */
    key_set sets[KNOWN_KEY_SETS];
} known_keys;

static void forget_key_set(known_keys *known, size_t index) {
    if (!(known->in_use >> index & 1)) return;
    key_set *set = &known->sets[index];
    known->in_use &= ~(1u << index);
    tc_dict_template_clear(&set->template);
    for (size_t i = 0; i < set->count; i++) Py_DECREF(set->keys[i]);
}

TC_INLINE void forget_keys(known_keys *known) {
    while (known->in_use) forget_key_set(known, tc_trailing_zeros(known->in_use));
}

/* The set that has these keys, which lie before their values. If there is none, it returns NULL and
 * may remember them. */
TC_INLINE key_set *find_key_set(known_keys *known, PyObject *const *pairs, size_t count) {
    if (count == 0 || count > MOST_KNOWN_KEYS || !PyUnicode_CheckExact(pairs[0])) return NULL;
    size_t index = ((uintptr_t)pairs[0] + count) * UINT64_C(0x9e3779b97f4a7c15) >> 32, same = 0;
    key_set *set = &known->sets[index %= KNOWN_KEY_SETS];
    if (known->in_use >> index & 1 && set->count == count)
        while (same < count && set->keys[same] == pairs[2 * same]) same++;
    if (same == count) return set;
    /* Keys that have come twice are likelier to come again than these. */
    if (known->in_use >> index & 1 && set->template.table) return NULL;
    forget_key_set(known, index);
    for (size_t i = 0; i < count; i++) set->keys[i] = Py_NewRef(pairs[2 * i]);
    set->count = count;
    set->template.table = NULL;
    known->in_use |= 1u << index;
    return NULL;
}

/* For a set that has its template. It takes over the keys and values on success. */
TC_INLINE PyObject *dict_like(const key_set *set, PyObject *const *pairs) {
    PyObject *values[MOST_KNOWN_KEYS];
    bool nested = false;
    size_t count = set->count;
    tc_assume(count > 0);
    for (size_t i = 0; i < count; i++)
        nested |= PyType_IS_GC(Py_TYPE(values[i] = pairs[2 * i + 1]));
    PyObject *dict = tc_dict_from_template(&set->template, values, count, nested);
    for (size_t i = 0; dict && i < count; i++) Py_DECREF(pairs[2 * i]);
    return dict;
}

#endif
