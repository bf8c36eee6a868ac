/* An open container of the walk. Part of engine/encode/templates/walk.h, which has the terms. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_LEVEL_H
#define TC_ENGINE_ENCODE_TEMPLATES_LEVEL_H

#include "engine/contracts/writer.h"

/* In a dict, each value has its key before it. */
typedef struct {
    tc_held link; /* to the container; it is in the encoder's chain while the level is held */
    PyObject *const *at, *const *end; /* the current value, and one past the last */
    size_t count;
    tc_write_frame frame;
    bool is_dict;
} level;

/* The objects are often not in the cache, so their loads are started early: about as many items
 * ahead as are written while one load from memory completes. */
enum { OBJECTS_AHEAD = 16 };

/* The pointers may be stale. */
TC_INLINE size_t index_in(const level *open, PyObject *const *at, bool is_dict) {
    return open->count - ((uintptr_t)open->end - (uintptr_t)at) / (sizeof *at << is_dict);
}

TC_INLINE size_t later_index_in(const level *open, PyObject *const *at, bool is_dict) {
    size_t index = index_in(open, at, is_dict);
    tc_assume(index > 0);
    return index;
}

/* Where the current value is now, or NULL if the container has another size. */
TC_INLINE PyObject *const *find_again(level *open) {
    PyObject *container = open->link.object;
    uintptr_t left = (uintptr_t)open->end - (uintptr_t)open->at;
    if (open->is_dict) {
        const tc_dict_entry *entries = tc_dict_entries(container, open->count);
        if (tc_unlikely(!entries)) return NULL;
        open->end = &entries->value + 2 * open->count;
    } else {
        if (tc_unlikely((size_t)Py_SIZE(container) != open->count)) return NULL;
        open->end = PySequence_Fast_ITEMS(container) + open->count;
    }
    return (PyObject *const *)((const char *)open->end - left);
}

/* A writer that has styles gets one copy of each loop for the terse one, and one for the rest. */
#ifndef TC_WRITES_STYLES
TC_INLINE bool tc_write_is_terse(TC_UNUSED const tc_writer *w) { return true; }
TC_INLINE void tc_write_assume_terse(TC_UNUSED const tc_writer *w) {}
#endif

/* The writer, of which the compiler is told that it is terse if that constant says so. */
TC_INLINE tc_writer *as(tc_writer *w, bool terse) {
    if (terse) tc_write_assume_terse(w);
    return w;
}

/* An exact str as a key, with what ends it. */
TC_INLINE uint8_t *encode_str_key(tc_writer *w, uint8_t *p, PyObject *key, bool terse) {
    p = tc_write_key_str(as(w, terse), p, key);
    return tc_likely(p) ? tc_write_key_end(as(w, terse), p) : NULL;
}

#endif
