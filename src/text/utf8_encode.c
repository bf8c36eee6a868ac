/* Code points to UTF-8. Compiled once for each instruction set. */
#include "text/escape.h"
#include "text/utf8_lanes.h"

typedef enum { VERBATIM, ESCAPED, ASCII_ONLY } spelling;

/* From this many code points on, looking for a run of ASCII is worth a mispredicted branch. */
enum { LONG_TEXT = 128 };

/* Copies the ASCII that needs no escape at *p, at most one vector of it. Returns how much. */
TC_INLINE size_t copy_plain(uint8_t *out, const uint8_t *p, size_t left, int width, spelling how) {
    tc_vec v;
    if (width == 1)
        v = left < TC_VEC_SIZE ? tc_vec_load_tail(p, left) : tc_vec_load(p);
    else if (left >= TC_VEC_SIZE)
        v = tc_vec_narrow(p, width);
    else
        return 0;
    tc_vec_store(out, v);
    uint64_t stops = how == VERBATIM ? tc_vec_high(v) : tc_vec_not_plain(v);
    if (how == ASCII_ONLY) stops |= tc_hits_mask(tc_vec_is(v, 0x7f));
    return tc_min(stops ? tc_trailing_zeros(stops) : TC_VEC_SIZE, left);
}

TC_INLINE uint8_t *put_point(uint8_t *out, uint32_t point, spelling how) {
    if (how != VERBATIM && tc_needs_escape(point)) return tc_escape_put(out, point);
    if (how != ASCII_ONLY || point < 0x7f) return tc_utf8_put(out, point);
    if (point < 0x10000) return tc_escape_put_unit(out, point);
    out = tc_escape_put_unit(out, 0xd7c0 + (point >> 10));
    return tc_escape_put_unit(out, 0xdc00 | (point & 0x3ff));
}

TC_INLINE uint8_t *encode_singly(uint8_t *out, tc_points *points, int width, spelling how) {
    const uint8_t *p = points->at, *end = points->end;
    for (; p < end && tc_likely(!tc_is_surrogate(tc_point_at(p, width))); p += width)
        out = put_point(out, tc_point_at(p, width), how);
    points->at = p;
    return out;
}

#ifdef TC_UTF8_BLOCKS
/* Whole vectors of ASCII that needs no escape. */
TC_INLINE const uint8_t *copy_plain_run(uint8_t **out, const uint8_t *p, const uint8_t *end,
                                        int width, spelling how) {
    const ptrdiff_t stride = (ptrdiff_t)width * TC_VEC_SIZE;
    for (; end - p >= stride && copy_plain(*out, p, TC_VEC_SIZE, width, how) == TC_VEC_SIZE;
         p += stride)
        *out += TC_VEC_SIZE;
    return p;
}

/* Text that is nearly all ASCII. Where blocks are costly, a lone exception does not end the run. */
TC_INLINE const uint8_t *copy_sparse_run(uint8_t **out, const uint8_t *p, const uint8_t *end,
                                         int width, spelling how) {
    p = copy_plain_run(out, p, end, width, how);
#ifdef TC_UTF8_COSTLY_BLOCKS
    while (end - p >= (ptrdiff_t)width * TC_VEC_SIZE) {
        size_t plain = copy_plain(*out, p, TC_VEC_SIZE, width, how);
        *out += plain;
        p += plain * (size_t)width;
        uint32_t point = tc_point_at(p, width);
        if (tc_unlikely(tc_is_surrogate(point))) break;
        *out = put_point(*out, point, how);
        const uint8_t *after = p + width;
        if ((p = copy_plain_run(out, after, end, width, how)) == after) break;
    }
#endif
    return p;
}

/* Where each block starts depends on no result, unless the one before it stopped. */
TC_INLINE uint8_t *encode_blocks(uint8_t *out, tc_points *points, int width, spelling how) {
    const size_t block = tc_block_points(width), step = (size_t)width;
    const uint8_t *p = points->at, *end = points->end;
    while (p < end) {
        size_t left = (size_t)(end - p) / step;
        uint64_t stops;
        if (left >= block) {
            const uint8_t *start = out;
            if (tc_likely(!(stops = tc_block_to_utf8(&out, p, block, width, how == ESCAPED)))) {
                p += block * step;
                if (left >= LONG_TEXT && out == start + block)
                    p = copy_sparse_run(&out, p, end, width, how);
                continue;
            }
        } else if (tc_likely(!(stops = tc_block_to_utf8(&out, p, left, width, how == ESCAPED)))) {
            p = end;
            break;
        }
        p += tc_trailing_zeros(stops) * step;
#ifdef TC_UTF8_COSTLY_BLOCKS
        /* Amid many escapes, each would cost a block of its own. */
        if (how == ESCAPED && tc_count_ones(stops) > 2) {
            tc_points some = {p, p + tc_min((size_t)(end - p), block * step), width};
            out = encode_singly(out, &some, width, how);
            if ((p = some.at) < some.end) break;
            continue;
        }
#endif
        uint32_t point = tc_point_at(p, width);
        if (tc_unlikely(point >= 0x80)) break;
        out = tc_escape_put(out, point);
        p += step;
    }
    points->at = p;
    return out;
}
#endif

TC_INLINE uint8_t *encode(uint8_t *out, tc_points *points, int width, spelling how) {
#ifdef TC_UTF8_COSTLY_BLOCKS
    if (points->end - points->at <= (width == 1 ? 3 : 4 * width))
        return encode_singly(out, points, width, how);
#endif
#ifdef TC_UTF8_BLOCKS
    if (how != ASCII_ONLY) return encode_blocks(out, points, width, how);
#endif
    const size_t step = (size_t)width;
    const uint8_t *p = points->at, *end = points->end;
    while (p < end) {
        size_t plain = copy_plain(out, p, (size_t)(end - p) / step, width, how);
        if (plain == TC_VEC_SIZE) {
            out += TC_VEC_SIZE;
            p += TC_VEC_SIZE * step;
            continue;
        }
        out += plain;
        p += plain * step;
        while (p < end) {
            uint32_t point = tc_point_at(p, width);
            if (tc_unlikely(tc_is_surrogate(point))) {
                end = p;
                break;
            }
            out = put_point(out, point, how);
            p += step;
            /* One space between words is no reason to go back to the vectors. */
            if (point < 0x80 && p < end && tc_point_at(p, width) < 0x80) break;
        }
    }
    points->at = p;
    return out;
}

TC_INLINE uint8_t *encode_any_width(uint8_t *out, tc_points *points, spelling how) {
    if (points->width == 2) return encode(out, points, 2, how);
    return points->width == 1 ? encode(out, points, 1, how) : encode(out, points, 4, how);
}

uint8_t *tc_utf8_encode(uint8_t *out, tc_points *points) {
    return encode_any_width(out, points, VERBATIM);
}

uint8_t *tc_utf8_encode_escaped(uint8_t *out, tc_points *points) {
    return encode_any_width(out, points, ESCAPED);
}

uint8_t *tc_escape_to_ascii(uint8_t *out, tc_points *points) {
    return encode_any_width(out, points, ASCII_ONLY);
}

/* Written for the compiler to vectorise: narrow sums over blocks that cannot overflow them. */
TC_INLINE size_t encoded_size(const uint8_t *p, size_t count, int width) {
    size_t size = count;
    while (count > 0) {
        size_t block = tc_min(count, 16384);
        uint16_t extra = 0;
        for (size_t i = 0; i < block; i++) {
            uint32_t point = tc_point_at(p + i * (size_t)width, width);
            extra += (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
        }
        size += extra;
        count -= block;
        p += block * (size_t)width;
    }
    return size;
}

size_t tc_utf8_encoded_size(tc_points points) {
    size_t bytes = (size_t)(points.end - points.at);
    if (points.width == 1) return encoded_size(points.at, bytes, 1);
    if (points.width == 2) return encoded_size(points.at, bytes / 2, 2);
    return encoded_size(points.at, bytes / 4, 4);
}
