/* A fixed table from UTF-8 to a pointer, for field names, enums and tags. A program chooses its
 * content, so no input can crowd it. */
#ifndef TC_PLAN_LOOKUP_H
#define TC_PLAN_LOOKUP_H

#include "cpy/str.h"

typedef struct {
    tc_span text;
    uint64_t head, tail;
    void *value; /* NULL in a free entry */
} tc_lookup_entry;

typedef struct {
    tc_lookup_entry *entries;
    size_t mask;    /* one less than their number, which is a power of two; some are always free */
    uint64_t sizes; /* tc_size_bit of each text, which rules most others out without a look */
} tc_lookup;

TC_INLINE uint64_t tc_size_bit(size_t size) { return UINT64_C(1) << (size & 63); }

/* An entry without a value. With the size, `head` and `tail` tell texts of up to 16 bytes apart. */
TC_INLINE tc_lookup_entry tc_lookup_key(tc_span text) {
    const uint8_t *p = text.data;
    size_t size = text.size;
    if (size >= 8)
        return (tc_lookup_entry){text, tc_load_le64(p), tc_load_le64(p + size - 8), NULL};
    if (size >= 4)
        return (tc_lookup_entry){text, tc_load_le32(p), tc_load_le32(p + size - 4), NULL};
    uint64_t all = size ? (uint64_t)(p[0] | p[size / 2] << 8 | p[size - 1] << 16) : 0;
    return (tc_lookup_entry){text, all, 0, NULL};
}

/* The entry that has the text, or else the free one where it belongs. */
TC_INLINE tc_lookup_entry *tc_lookup_find(const tc_lookup *lookup, tc_span text) {
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    tc_lookup_entry key = tc_lookup_key(text);
    tc_u128 hash = tc_multiply(key.head * odd + key.tail + text.size, odd);
    for (size_t i = (size_t)(hash.high ^ hash.low >> 32);; i++) {
        tc_lookup_entry *entry = &lookup->entries[i & lookup->mask];
        if (!entry->value ||
            (entry->head == key.head && entry->tail == key.tail && entry->text.size == text.size &&
             (text.size <= 16 || memcmp(entry->text.data, text.data, text.size) == 0)))
            return entry;
    }
}

#endif
