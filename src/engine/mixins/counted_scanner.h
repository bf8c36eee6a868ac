/* The scanner of a format whose items start with their size or their count. The format defines
 * scan_head and scan_small after including this. */
#ifndef TC_ENGINE_MIXINS_COUNTED_SCANNER_H
#define TC_ENGINE_MIXINS_COUNTED_SCANNER_H

#include "engine/contracts/scanner.h"

#define TC_HAS_SCANNER

typedef struct {
    enum { HEAD_OPAQUE, HEAD_TEXT, HEAD_CONTAINER, HEAD_FOR_READER } kind;
    size_t size;      /* of the head itself */
    uint64_t content; /* the bytes that follow it, or a container's keys and values */
} item_head;

/* The head at p, where the input has `room` bytes, at least one. The head must lie within them. */
TC_INLINE item_head scan_head(const uint8_t *p, size_t room);

/* The same in one step, for the usual numbers, words and short ASCII: the size of the whole item,
 * or 0 for any other. It may read SMALL_REACH bytes, and the item is shorter than that. */
enum { SMALL_REACH = 33 };
TC_INLINE size_t scan_small(const uint8_t *p);

/* For scan_small: text of `size` < 32 bytes that follows the byte at p. */
TC_INLINE size_t small_text(const uint8_t *p, size_t size) {
    uint64_t high = 0;
#if TC_VEC_SIZE > 32
    high = tc_vec_high(tc_vec_load_partial(p + 1, size));
#else
#pragma GCC unroll 4
    for (size_t i = 0; i < 32; i += TC_VEC_SIZE) high |= tc_vec_high(tc_vec_load(p + 1 + i)) << i;
#endif
    return tc_likely(!(high & ((UINT64_C(1) << size) - 1))) ? 1 + size : 0;
}

/* A head whose content is given by the `width` bytes after its first. */
TC_INLINE item_head wide_head(item_head head, const uint8_t *p, size_t room, size_t width) {
    if (tc_unlikely(room <= width)) return (item_head){HEAD_FOR_READER, 0, 0};
    return (item_head){head.kind, 1 + width, head.content + tc_load_be(p + 1, width)};
}

/* Moves past `count` items. On giving up, it leaves the cursor where that was. */
TC_INLINE bool scan_items(const uint8_t **cursor, const uint8_t *end, uint64_t count, int levels) {
    uint64_t outer_counts[TC_SCAN_LEVELS];
    const uint8_t *p = *cursor;
    for (int depth = 0;;) {
        size_t size;
        while (count > 0 && tc_likely(end - p >= SMALL_REACH) && (size = scan_small(p))) {
            p += size;
            count--;
        }
        if (count == 0) {
            if (depth == 0) return *cursor = p, true;
            count = outer_counts[--depth];
            continue;
        }
        if (tc_unlikely(p == end)) break;
        item_head head = scan_head(p, (size_t)(end - p));
        p += head.size;
        count--;
        if (head.kind == HEAD_CONTAINER) {
            if (tc_unlikely(depth == levels)) break;
            outer_counts[depth++] = count;
            count = head.content;
        } else {
            if (tc_unlikely(head.kind == HEAD_FOR_READER || head.content > (size_t)(end - p) ||
                            (head.kind == HEAD_TEXT && !tc_is_utf8(p, head.content, end))))
                break;
            p += head.content;
        }
    }
    *cursor = p;
    return false;
}

/* Moves past a key, unless it is wanted or is no text. */
TC_INLINE bool scan_key(const uint8_t **cursor, const uint8_t *end, const tc_wanted_keys *wanted) {
    const uint8_t *p = *cursor;
    item_head head = scan_head(p, (size_t)(end - p));
    p += head.size;
    if (tc_unlikely(head.kind != HEAD_TEXT || head.content > (size_t)(end - p))) return false;
    *cursor = p + head.content;
    return !tc_is_wanted(wanted, (tc_span){p, head.content}) && tc_is_utf8(p, head.content, end);
}

TC_OUTLINE tc_scanned tc_scan_entries(const uint8_t *p, const uint8_t *end, const tc_scan *scan) {
    const tc_wanted_keys *wanted = scan->wanted;
    const uint8_t *after = p;
    size_t count = 0, most = scan->most, items = 1 + (scan->is_map && !wanted);
    for (; count < most && p < end; count++, after = p) {
        if (wanted && !scan_key(&p, end, wanted)) break;
        if (tc_unlikely(!scan_items(&p, end, items, scan->levels)))
            return (tc_scanned){count, after, p};
    }
    return (tc_scanned){count, after, NULL};
}

#endif
