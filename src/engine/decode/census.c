#include "engine/decode/census.h"

typedef struct tc_tally {
    Py_hash_t hash;
    size_t count; /* 0 in a free entry */
} tally;

/* No more than 9 ints of 64 bits share a hash, and no more than about 210 floats. */
static bool is_harmless(PyObject *key) {
    int64_t value;
    return PyUnicode_CheckExact(key) || PyBytes_CheckExact(key) || PyFloat_CheckExact(key) ||
           (PyLong_CheckExact(key) && tc_int_get(key, &value));
}

/* The entry that has the hash, or else the free one where it belongs. The table's address is mixed
 * in, so that input cannot aim at one run of entries. */
static tally *find(const tc_census *census, Py_hash_t hash) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    tc_u128 mixed = tc_multiply((uint64_t)hash ^ (uintptr_t)census->tallies * odd, odd);
    for (size_t i = (size_t)((mixed.high ^ mixed.low) * odd >> 24);; i++) {
        tally *entry = &census->tallies[i & census->mask];
        if (entry->count == 0 || entry->hash == hash) return entry;
    }
}

static bool grow(tc_census *census) {
    enum { FIRST_CAPACITY = 1024 };
    tally *old = census->tallies;
    size_t old_capacity = old ? census->mask + 1 : 0;
    size_t capacity = old ? 2 * old_capacity : FIRST_CAPACITY;
    tally *tallies = PyMem_Calloc(capacity, sizeof *tallies);
    if (!tallies) return PyErr_NoMemory() != NULL;
    census->tallies = tallies;
    census->mask = capacity - 1;
    for (size_t i = 0; i < old_capacity; i++)
        if (old[i].count) *find(census, old[i].hash) = old[i];
    PyMem_Free(old);
    return true;
}

static bool count_key(tc_decoder *d, tc_census *census, PyObject *key, const uint8_t *at) {
    if (is_harmless(key)) return true;
    Py_hash_t hash = PyObject_Hash(key);
    if (hash == -1 || (census->used >= census->mask / 4 * 3 && !grow(census))) return false;
    tally *entry = find(census, hash);
    census->used += entry->count == 0;
    entry->hash = hash;
    if (++entry->count <= TC_MOST_KEYS_PER_HASH) return true;
    tc_decoder_fail(d, tc_errors.DecodeError, at,
                    "More than %d different keys or members have the same hash",
                    TC_MOST_KEYS_PER_HASH);
    return false;
}

bool tc_census_count(tc_decoder *d, tc_census *census, PyObject *container, PyObject *key,
                     const uint8_t *at) {
    if (is_harmless(key)) return true;
    tc_decoder_call_out(d);
    if (census->tallies) return count_key(d, census, key, at);
    PyObject *keys = grow(census) ? PyObject_GetIter(container) : NULL;
    for (PyObject *each; keys && (each = PyIter_Next(keys));) {
        if (!count_key(d, census, each, at) || !tc_decoder_tick(d, 1)) Py_CLEAR(keys);
        Py_DECREF(each);
    }
    Py_XDECREF(keys);
    return !PyErr_Occurred();
}
