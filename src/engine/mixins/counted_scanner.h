/* The scanner of a format whose items start with their size or their count. The format defines
 * scan_head after including this. */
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

/* A head whose content is given by the `width` bytes after its first. */
TC_INLINE item_head wide_head(item_head head, const uint8_t *p, size_t room, size_t width) {
    if (tc_unlikely(room <= width)) return (item_head){HEAD_FOR_READER, 0, 0};
    return (item_head){head.kind, 1 + width, head.content + tc_load_be(p + 1, width)};
}

/* Moves past `count` items. On giving up, it leaves the cursor where that was. */
TC_INLINE bool scan_items(const uint8_t **cursor, const uint8_t *end, uint64_t count, int levels) {
    uint64_t outer_counts[TC_SCAN_LEVELS];
    const uint8_t *p = *cursor;
    for (int depth = 0; tc_likely(p < end);) {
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
        while (count == 0) {
            if (depth == 0) return *cursor = p, true;
            count = outer_counts[--depth];
        }
    }
    *cursor = p;
    return false;
}

TC_OUTLINE tc_scanned tc_scan_entries(const uint8_t *p, const uint8_t *end, const tc_scan *scan) {
    tc_scanned done = {0, p, NULL};
    for (; done.count < scan->most && p < end; done.count++, done.after = p) {
        if (scan->wanted) {
            item_head head = scan_head(p, (size_t)(end - p));
            p += head.size;
            if (head.kind != HEAD_TEXT || head.content > (size_t)(end - p) ||
                tc_is_wanted(scan->wanted, (tc_span){p, head.content}) ||
                !tc_is_utf8(p, head.content, end))
                break;
            p += head.content;
        }
        if (tc_unlikely(!scan_items(&p, end, 1 + (scan->is_map && !scan->wanted), scan->levels))) {
            done.trouble = p;
            break;
        }
    }
    return done;
}

#endif
