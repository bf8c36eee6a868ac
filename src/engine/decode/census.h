/* A guard against keys that are chosen to share a hash, which would make a dict or a set take
 * quadratic time. Text and bytes have a secret hash; numbers, tuples and UUIDs do not. */
#ifndef TC_ENGINE_DECODE_CENSUS_H
#define TC_ENGINE_DECODE_CENSUS_H

#include "engine/decode/decoder.h"

enum { TC_MOST_KEYS_PER_HASH = 256 };

/* How many keys of one dict or set have each hash. It starts as {0}, and tc_census_clear ends it.
 * Nothing is counted while the container is too small to break the limit. */
typedef struct {
    struct tc_tally *tallies; /* a hash table, or NULL */
    size_t mask, used;
    Py_ssize_t size; /* of the container, when it was last seen */
} tc_census;

bool tc_census_count(tc_decoder *d, tc_census *census, PyObject *container, PyObject *key,
                     const uint8_t *at);

/* Must follow each insertion into a dict or a set, which now has `size` keys. `at` is where the key
 * is in the input, or NULL. Raises, and returns false, if too many keys have its hash. */
TC_INLINE bool tc_census_note(tc_decoder *d, tc_census *census, PyObject *container,
                              Py_ssize_t size, PyObject *key, const uint8_t *at) {
    if (tc_likely(size <= TC_MOST_KEYS_PER_HASH) || size == census->size) return true;
    census->size = size;
    return PyUnicode_CheckExact(key) || tc_census_count(d, census, container, key, at);
}

TC_INLINE void tc_census_clear(tc_census *census) {
    if (tc_unlikely(census->tallies)) PyMem_Free(census->tallies);
}

/* PySet_Add under the guard, which also counts as a step of work. */
TC_INLINE bool tc_census_add_member(tc_decoder *d, tc_census *census, PyObject *set,
                                    PyObject *member, const uint8_t *at) {
    return PySet_Add(set, member) == 0 &&
           tc_census_note(d, census, set, PySet_GET_SIZE(set), member, at) && tc_decoder_tick(d, 1);
}

#endif
