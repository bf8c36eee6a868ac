/* Skips the elements of a BSON document whose types are common. Part of reader.h. */
#ifndef TC_FORMATS_BSON_SCANNER_H
#define TC_FORMATS_BSON_SCANNER_H

#include "engine/contracts/scanner.h"
#include "formats/bson/wire.h"

#define TC_HAS_SCANNER

/* These return where what starts at p ends, or NULL. It must end by `limit`, its document's closing
 * zero, and memory may be read up to `end`. */

TC_INLINE tc_cursor scan_name(tc_cursor p, tc_cursor limit, tc_cursor end) {
    tc_cursor at = p;
    uint64_t zeros, high = 0;
    for (;; at += TC_VEC_SIZE) {
        tc_vec v = tc_vec_load_until(at, end);
        zeros = tc_hits_mask(tc_vec_is(v, 0));
        high |= tc_vec_high(v) & (zeros ^ (zeros - 1));
        if (tc_likely(zeros)) break;
    }
    at += tc_trailing_zeros(zeros);
    return at < limit && (!high || tc_utf8_is_valid(p, (size_t)(at - p), end)) ? at + 1 : NULL;
}

TC_INLINE tc_cursor scan_scalar(uint8_t type, tc_cursor p, tc_cursor limit, tc_cursor end) {
    uint64_t room = (size_t)(limit - p), size;
    if (type == TC_BSON_STRING) {
        size = room >= 4 ? tc_load_le32(p) : 0;
        bool is_whole = size > 0 && size <= room - 4 && p[3 + size] == 0;
        return is_whole && tc_is_utf8(p + 4, size - 1, end) ? p + 4 + size : NULL;
    }
    switch (type) {
    case TC_BSON_NULL: return p;
    case TC_BSON_BOOL: return room > 0 && *p <= 1 ? p + 1 : NULL;
    case TC_BSON_INT32: size = 4; break;
    case TC_BSON_DOUBLE:
    case TC_BSON_DATETIME:
    case TC_BSON_TIMESTAMP:
    case TC_BSON_INT64: size = 8; break;
    case TC_BSON_OBJECT_ID: size = 12; break;
    case TC_BSON_DECIMAL128: size = 16; break;
    case TC_BSON_BINARY:
        if (room < 5 || p[4] == TC_BINARY_OLD) return NULL;
        size = 5 + (uint64_t)tc_load_le32(p);
        break;
    default: return NULL;
    }
    return size <= room ? p + size : NULL;
}

/* Moves past a value of any type. On giving up, it leaves the cursor where that was. */
TC_INLINE bool scan_value(uint8_t type, tc_cursor *cursor, tc_cursor end, int levels) {
    tc_cursor outer_limits[TC_SCAN_LEVELS], limit = end;
    int depth = 0;
    for (tc_cursor p = *cursor; p; p = scan_name(p + 1, limit, end)) {
        *cursor = p;
        if (type == TC_BSON_DOCUMENT || type == TC_BSON_ARRAY) {
            size_t size = limit - p >= 4 ? tc_load_le32(p) : 0;
            if (depth == levels || size < 5 || size > (size_t)(limit - p) || p[size - 1] != 0)
                break;
            outer_limits[depth++] = limit;
            limit = p + size - 1;
            p += 4;
        } else if (!(p = scan_scalar(type, p, limit, end))) {
            break;
        }
        for (; depth > 0 && p == limit; p++) limit = outer_limits[--depth];
        if (depth == 0) return *cursor = p, true;
        type = *p;
    }
    return false;
}

/* An entry starts at its name, just after its type. An array's item starts after its name, where
 * the type is out of reach, so the reader goes through an array unless it lies inside an entry. */
TC_OUTLINE tc_scanned tc_scan_entries(tc_cursor p, tc_cursor end, const tc_scan *scan) {
    tc_scanned done = {0, p - 1, NULL};
    for (; scan->is_map && done.count < scan->most && done.after < end; done.count++) {
        tc_cursor name = done.after + 1;
        if (!(p = scan_name(name, end, end)) ||
            (scan->wanted && tc_is_wanted(scan->wanted, (tc_span){name, (size_t)(p - 1 - name)})))
            break;
        if (!scan_value(*done.after, &p, end, scan->levels)) {
            done.trouble = p;
            break;
        }
        done.after = p;
    }
    return done;
}

#endif
