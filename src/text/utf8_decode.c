/* UTF-8 to code points. Compiled once for each instruction set. */
#include "text/utf8_check.h"
#include "text/utf8_lanes.h"

#ifdef TC_ISA_NEON
/* Masks are costly here, so validation is by tables. */
tc_utf8_extent tc_utf8_measure(const uint8_t *text, size_t size) {
    size_t rest = size % TC_VEC_SIZE;
    return tc_utf8_measure_with(text, size,
                                size > rest ? tc_vec_load_tail(text + (size - rest), rest)
                                            : tc_vec_load_partial(text, size));
}
#else
TC_INLINE uint64_t at_least(tc_vec v, uint8_t byte) {
    return tc_hits_mask(tc_vec_below(v, byte)) ^ tc_first_lanes(TC_VEC_SIZE);
}

TC_INLINE uint64_t exactly(tc_vec v, uint8_t byte) { return tc_hits_mask(tc_vec_is(v, byte)); }

/* Moves a mask n lanes on. What leaves the vector is in `leaving`, for the next one. */
TC_INLINE uint64_t staying(uint64_t mask, int n) { return mask << n & tc_first_lanes(TC_VEC_SIZE); }
TC_INLINE uint64_t leaving(uint64_t mask, int n) { return mask >> (TC_VEC_SIZE - n); }

/* Validation works on masks of byte classes, which also give the count and the widest code point:
 * the continuation bytes must be just those that the lead bytes announce. */
tc_utf8_extent tc_utf8_measure(const uint8_t *text, size_t size) {
    const uint8_t *end = text + size;
    uint64_t wrong = 0, owed = 0, any_lead = 0, past_latin1 = 0, past_bmp = 0;
    size_t count = size;
    for (size_t done = 0; done < size; done += TC_VEC_SIZE) {
        const uint8_t *p = text + done;
        tc_vec v = tc_vec_load_until(p, end);
        uint64_t high = tc_vec_high(v);
        if (!(high | owed)) continue;
        /* C0 and C1 pass for continuation bytes here, and are refused below. */
        uint64_t two = at_least(v, 0xc2), three = at_least(v, 0xe0), four = at_least(v, 0xf0);
        uint64_t continuations = high ^ two;
        wrong |= continuations ^ (owed | staying(two, 1) | staying(three, 2) | staying(four, 3));
        wrong |= at_least(v, 0xc0) ^ two;
        owed = leaving(two, 1) | leaving(three, 2) | leaving(four, 3);
        if (three) {
            /* Overlong forms, surrogates and values past U+10FFFF show in the second byte. */
            tc_vec next = tc_vec_load_until(p + 1, end);
            uint64_t upper = at_least(next, 0xa0);
            wrong |= (exactly(v, 0xe0) & ~upper) | (exactly(v, 0xed) & upper);
            if (four) {
                upper = at_least(next, 0x90);
                wrong |=
                    (exactly(v, 0xf0) & ~upper) | (exactly(v, 0xf4) & upper) | at_least(v, 0xf5);
            }
        }
        count -= tc_count_ones(continuations);
        any_lead |= two;
        past_latin1 |= at_least(v, 0xc4);
        past_bmp |= four;
    }
    if (wrong | owed) return (tc_utf8_extent){0, 0};
    if (past_latin1) return (tc_utf8_extent){count, past_bmp ? 0x10ffff : 0xffff};
    return (tc_utf8_extent){count, any_lead ? 0xff : 0x7f};
}
#endif

TC_INLINE uint8_t *put(uint8_t *to, uint32_t point, int width) {
    if (width == 1)
        *to = (uint8_t)point;
    else if (width == 2)
        *(uint16_t *)to = (uint16_t)point;
    else
        *(uint32_t *)to = (uint32_t)tc_min(point, 0x10ffff);
    return to + width;
}

TC_INLINE void decode(uint8_t *to, size_t count, const uint8_t *p, const uint8_t *end, int width) {
    const uint8_t *to_end = to + count * (size_t)width;
    const ptrdiff_t wide_vector = (ptrdiff_t)width * TC_VEC_SIZE;
    while (p < end && to < to_end) {
        if (end - p >= TC_VEC_SIZE && to_end - to >= wide_vector &&
            tc_vec_is_ascii(tc_vec_load(p))) {
            if (width == 1)
                tc_vec_store(to, tc_vec_load(p));
            else
                tc_vec_store_wide(to, tc_vec_load(p), width);
            p += TC_VEC_SIZE;
            to += wide_vector;
            continue;
        }
#ifdef TC_UTF8_BLOCKS
        if (tc_block_from_utf8(&to, to_end, &p, end, width)) continue;
#endif
        const uint8_t *stop = p + tc_min((size_t)(end - p), 16);
        while (p < stop && to < to_end) {
            uint32_t lead = *p++;
            if (lead < 0x80) {
                to = put(to, lead, width);
            } else if (lead >= 0xf0 && end - p >= 3) {
                uint32_t upper = (lead & 7) << 18 | (p[0] & 0x3fu) << 12;
                to = put(to, upper | (p[1] & 0x3fu) << 6 | (p[2] & 0x3fu), width);
                p += 3;
            } else if (lead >= 0xe0 && end - p >= 2) {
                to = put(to, (lead & 15) << 12 | (p[0] & 0x3fu) << 6 | (p[1] & 0x3fu), width);
                p += 2;
            } else if (lead >= 0xc0 && p < end) {
                to = put(to, (lead & 31) << 6 | (*p++ & 0x3fu), width);
            }
        }
    }
    if (tc_unlikely(to < to_end)) memset(to, 0, (size_t)(to_end - to));
}

void tc_utf8_decode(void *points, int width, size_t count, const uint8_t *text, size_t size) {
    if (width == 2)
        decode(points, count, text, text + size, 2);
    else if (width == 1)
        decode(points, count, text, text + size, 1);
    else
        decode(points, count, text, text + size, 4);
}
