/* A scanner is a format's fast path for skipping. It checks all that the reader would, makes no
 * tokens, and never raises or calls CPython: at anything wrong or rare it stops, and the reader
 * takes over from the last whole entry.
 *
 * A reader.h that has one defines TC_HAS_SCANNER and tc_scan_entries. */
#ifndef TC_ENGINE_CONTRACTS_SCANNER_H
#define TC_ENGINE_CONTRACTS_SCANNER_H

#include "plan/lookup.h"
#include "text/utf8_check.h"

enum {
    TC_SCAN_LEVELS = 32,
    /* One scan looks no further than this, so that signals are noticed between scans. */
    TC_SCAN_REACH = 1 << 23,
};

/* The keys that a scan must not pass. Nor does it pass a key that is not plain text. */
typedef struct {
    uint64_t sizes;          /* tc_size_bit of each */
    const tc_lookup *lookup; /* NULL if there is only `key` */
    tc_span key;
} tc_wanted_keys;

/* Here an array's items are called entries too. */
typedef struct {
    bool is_map;
    int levels;                   /* of containers that an entry may have, up to TC_SCAN_LEVELS */
    size_t most;                  /* entries to pass, at least 1 */
    const tc_wanted_keys *wanted; /* or NULL */
} tc_scan;

typedef struct {
    size_t count;           /* of the entries passed */
    const uint8_t *after;   /* if there are any: the cursor for tc_read_seq_next or map_next */
    const uint8_t *trouble; /* how far it got in an entry that it gave up on, or NULL */
} tc_scanned;

TC_INLINE tc_wanted_keys tc_want_key(tc_span key) {
    return (tc_wanted_keys){tc_size_bit(key.size), NULL, key};
}

TC_INLINE tc_wanted_keys tc_want_keys(const tc_lookup *lookup) {
    return (tc_wanted_keys){lookup->sizes, lookup, {(const uint8_t *)"", 0}};
}

TC_INLINE bool tc_is_wanted(const tc_wanted_keys *wanted, tc_span key) {
    if (!(wanted->sizes & tc_size_bit(key.size))) return false;
    if (wanted->lookup) return tc_lookup_find(wanted->lookup, key)->value != NULL;
    return key.size == wanted->key.size && memcmp(key.data, wanted->key.data, key.size) == 0;
}

/* Whether text, which lies in input that goes on to `end`, is UTF-8. */
TC_INLINE bool tc_is_utf8(const uint8_t *text, size_t size, const uint8_t *end) {
    for (; size > TC_VEC_SIZE; size -= TC_VEC_SIZE, text += TC_VEC_SIZE)
        if (tc_vec_high(tc_vec_load(text))) return tc_utf8_is_valid(text, size, end);
    return tc_likely(!(tc_vec_high(tc_vec_load_until(text, end)) & tc_first_lanes(size))) ||
           tc_utf8_is_valid(text, size, end);
}

/* Passes entries of a container, from one that starts at p. `end` is at most TC_SCAN_REACH away. */
TC_UNUSED static tc_scanned tc_scan_entries(const uint8_t *p, const uint8_t *end,
                                            const tc_scan *scan);

#endif
