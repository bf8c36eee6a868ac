/* text/utf8_lanes.h for NEON. A block is sixteen code points of any width, taken apart into planes:
 * one vector for each of their bytes. */
#ifndef TC_TEXT_UTF8_NEON_H
#define TC_TEXT_UTF8_NEON_H

#include "text/escape.h"
#include "text/utf8_check.h"

#define TC_UTF8_BLOCKS
#define TC_UTF8_COSTLY_BLOCKS

typedef struct {
    tc_vec low, middle, top;
} tc_planes;

TC_INLINE size_t tc_block_points(TC_UNUSED int width) { return TC_VEC_SIZE; }

/* The lanes after the first `count` >= 1 are unspecified. */
TC_INLINE tc_planes tc_load_planes(const uint8_t *p, size_t count, int width) {
    const tc_vec zero = tc_vec_splat(0);
    size_t size = count * (size_t)width, before_last = (size - 1) & ~(size_t)15;
    tc_vec last = __builtin_constant_p(count) && count == TC_VEC_SIZE
                      ? tc_vec_load(p + before_last)
                      : tc_vec_load_tail(p + before_last, size - before_last);
    if (width == 1) return (tc_planes){last, zero, zero};
    tc_vec first = size > 16 ? tc_vec_load(p) : last;
    if (width == 2) return (tc_planes){vuzp1q_u8(first, last), vuzp2q_u8(first, last), zero};
    tc_vec second = size > 32 ? tc_vec_load(p + 16) : last;
    tc_vec third = size > 48 ? tc_vec_load(p + 32) : last;
    tc_vec evens[2] = {vuzp1q_u8(first, second), vuzp1q_u8(third, last)};
    return (tc_planes){vuzp1q_u8(evens[0], evens[1]),
                       vuzp1q_u8(vuzp2q_u8(first, second), vuzp2q_u8(third, last)),
                       vuzp2q_u8(evens[0], evens[1])};
}

/* A table of shuffles needs an index for each group of 4 or 8 lanes, and the next store needs the
 * size of the group. Both are sums over its lanes, and leave the vector unit as the bytes of one
 * word: the indexes, and then the sizes. */
TC_INLINE uint64_t tc_sum_groups(tc_vec indexes, tc_vec sizes, int group) {
    tc_vec sums = vpaddq_u8(indexes, sizes);
    sums = vpaddq_u8(sums, sums);
    if (group == 8) sums = vpaddq_u8(sums, sums);
    return vgetq_lane_u64(vreinterpretq_u64_u8(sums), 0);
}

TC_INLINE size_t tc_byte_of(uint64_t word, int index) { return word >> 8 * index & 0xff; }

TC_INLINE tc_vec tc_packed(tc_vec bytes, const uint8_t packing[16]) {
    return vqtbl1q_u8(bytes, tc_vec_load(packing));
}

/* Interleaves the 16-bit lanes of the first or the second halves. */
TC_INLINE tc_vec tc_zip_words(tc_vec a, tc_vec b, int half) {
    uint16x8_t left = vreinterpretq_u16_u8(a), right = vreinterpretq_u16_u8(b);
    return vreinterpretq_u8_u16(half ? vzip2q_u16(left, right) : vzip1q_u16(left, right));
}

TC_INLINE tc_vec tc_zip_bytes(tc_vec a, tc_vec b, int half) {
    return half ? vzip2q_u8(a, b) : vzip1q_u8(a, b);
}

/* The low six bits of each byte, under the top two of `mark`. */
TC_INLINE tc_vec tc_marked(uint8_t mark, tc_vec bits) {
    return vbslq_u8(tc_vec_splat(0x3f), bits, tc_vec_splat(mark));
}

/* Bits 6 to 13 of each code point. */
TC_INLINE tc_vec tc_second_group(tc_planes v) {
    return vsliq_n_u8(vshrq_n_u8(v.low, 6), v.middle, 2);
}

/* Sixteen sequences of one or two bytes. */
TC_INLINE uint8_t *tc_put_short_sequences(uint8_t *to, tc_planes v, tc_hits two, tc_vec sizes) {
    tc_vec lead = vorrq_u8(tc_second_group(v), tc_vec_splat(0xc0));
    tc_vec last = vbslq_u8(two, tc_marked(0x80, v.low), v.low);
    uint64_t sums = tc_sum_groups(vbicq_u8(tc_lane_bits(), two), sizes, 8);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        tc_vec_store(to,
                     tc_packed(tc_zip_bytes(lead, last, i), tc_pair_packings[tc_byte_of(sums, i)]));
        to += tc_byte_of(sums, 2 + i);
    }
    return to;
}

/* Sixteen sequences of any size. longer[i] has those with more than i + 1 bytes. */
TC_INLINE uint8_t *tc_put_any_sequences(uint8_t *to, tc_planes v, const tc_hits longer[3],
                                        tc_vec sizes, int width) {
    tc_vec last = tc_marked(0x80, v.low), second = tc_marked(0x80, tc_second_group(v));
    tc_vec third = vsriq_n_u8(tc_vec_splat(0xe0), v.middle, 4);
    tc_vec bytes[4] = {vbslq_u8(longer[0], vorrq_u8(second, tc_vec_splat(0xc0)), v.low),
                       vbslq_u8(longer[1], second, last), last, last};
    bytes[0] = vbslq_u8(longer[1], third, bytes[0]);
    if (width == 4) {
        bytes[0] = vbslq_u8(longer[2], vsraq_n_u8(tc_vec_splat(0xf0), v.top, 2), bytes[0]);
        bytes[1] = vbslq_u8(longer[2], tc_marked(0x80, vsliq_n_u8(third, v.top, 4)), bytes[1]);
        bytes[2] = vbslq_u8(longer[2], second, last);
    }
    /* By size, the bits of the index for the first lane of a group. The others shift them. */
    tc_vec bits = vqtbl1q_u8(tc_vec_from_words(UINT64_C(0x1110010000), 0), sizes);
    uint64_t sums =
        tc_sum_groups(vshlq_u8(bits, vreinterpretq_s8_u32(vdupq_n_u32(0x03020100))), sizes, 4);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        tc_vec group = tc_zip_words(tc_zip_bytes(bytes[0], bytes[1], i / 2),
                                    tc_zip_bytes(bytes[2], bytes[3], i / 2), i % 2);
        tc_vec_store(to, tc_packed(group, tc_utf8_packings[tc_byte_of(sums, i)]));
        to += tc_byte_of(sums, 4 + i);
    }
    return to;
}

TC_INLINE uint64_t tc_block_to_utf8(uint8_t **out, const uint8_t *p, size_t count, int width,
                                    bool escaping) {
    enum { STOP = 0xff };
    tc_planes v = tc_load_planes(p, count, width);
    tc_hits longer[3] = {vcgeq_u8(v.low, tc_vec_splat(0x80)), tc_vec_splat(0), tc_vec_splat(0)};
    tc_hits stopping = tc_vec_splat(0);
    if (width > 1) {
        if (width == 4) longer[2] = vtstq_u8(v.top, v.top);
        tc_vec middle = vorrq_u8(v.middle, longer[2]);
        longer[1] = vtstq_u8(middle, tc_vec_splat(0xf8));
        longer[0] = vorrq_u8(longer[0], vtstq_u8(middle, middle));
        stopping = tc_vec_is(vshrq_n_u8(middle, 3), 0xd8 >> 3);
    }
    if (escaping) {
        /* Flipping one bit puts the quote right after the control characters. */
        tc_hits special = tc_hits_or(tc_vec_below(veorq_u8(v.low, tc_vec_splat(2)), 0x21),
                                     tc_vec_is(v.low, '\\'));
        stopping = tc_hits_or(stopping, width == 1 ? special : vbicq_u8(special, longer[0]));
    }
    /* How many bytes each sequence has after its first. A hit is -1. */
    tc_vec extra = vsubq_u8(vsubq_u8(vshrq_n_u8(longer[0], 7), longer[1]), longer[2]);
    extra = vorrq_u8(extra, stopping);
    if (count < TC_VEC_SIZE) extra = vandq_u8(extra, tc_lanes_before(count));
    uint8_t most = width == 1 && !escaping ? 1 : vmaxvq_u8(extra);
    uint64_t stops = 0;
    if (tc_unlikely(most == STOP)) {
        stops = tc_vec_high(extra);
        count = tc_trailing_zeros(stops);
        extra = vandq_u8(extra, tc_lanes_before(count));
        most = vmaxvq_u8(extra);
    }
    if (width > 1 && most == 0) {
        tc_vec_store(*out, v.low);
        *out += count;
        return stops;
    }
    /* Each lane from `count` on is written as one byte, and then taken back. */
    tc_vec sizes = vaddq_u8(extra, tc_vec_splat(1));
    uint8_t *end = width == 1 || most == 1 ? tc_put_short_sequences(*out, v, longer[0], sizes)
                                           : tc_put_any_sequences(*out, v, longer, sizes, width);
    *out = end - (TC_VEC_SIZE - count);
    return stops;
}

/* The code point that would begin at each byte of `lead`. `next` has the bytes after those. */
TC_INLINE tc_planes tc_decode_planes(tc_vec lead, tc_vec next, int width) {
    tc_vec second = vextq_u8(lead, next, 1), third = vextq_u8(lead, next, 2);
    tc_hits two = vcgeq_u8(lead, tc_vec_splat(0x80)), three = vcgeq_u8(lead, tc_vec_splat(0xe0));
    tc_planes v = {vbslq_u8(two, vsliq_n_u8(second, lead, 6), lead),
                   vandq_u8(two, vandq_u8(vshrq_n_u8(lead, 2), tc_vec_splat(7))), tc_vec_splat(0)};
    if (width == 1) return v;
    v.low = vbslq_u8(three, vsliq_n_u8(third, second, 6), v.low);
    v.middle = vbslq_u8(three, vsliq_n_u8(vshrq_n_u8(second, 2), lead, 4), v.middle);
    if (width == 2) return v;
    tc_hits four = vcgeq_u8(lead, tc_vec_splat(0xf0));
    v.low = vbslq_u8(four, vsliq_n_u8(vextq_u8(lead, next, 3), third, 6), v.low);
    v.middle = vbslq_u8(four, vsliq_n_u8(vshrq_n_u8(third, 2), second, 4), v.middle);
    /* Even text that has changed since it was measured gives nothing past U+10FFFF. */
    tc_vec top = vandq_u8(vsliq_n_u8(vshrq_n_u8(second, 4), lead, 2), tc_vec_splat(0x1f));
    v.top = vminq_u8(top, vandq_u8(four, tc_vec_splat(0x10)));
    return v;
}

/* Writes the code points of the lanes that `kept` has. Needs room for sixteen. */
TC_INLINE uint8_t *tc_put_planes(uint8_t *to, tc_planes v, tc_hits kept, int width) {
    uint64_t sums = tc_sum_groups(vandq_u8(kept, tc_lane_bits()),
                                  vandq_u8(kept, tc_vec_splat((uint8_t)width)), 8);
#pragma GCC unroll 2
    for (int i = 0; i < 2; i++) {
        const uint8_t *packing = tc_word_packings[tc_byte_of(sums, i)];
        tc_vec words = tc_packed(tc_zip_bytes(v.low, width == 1 ? v.low : v.middle, i), packing);
        if (width == 1) {
            vst1_u8(to, vmovn_u16(vreinterpretq_u16_u8(words)));
        } else if (width == 2) {
            tc_vec_store(to, words);
        } else {
            tc_vec tops = tc_packed(tc_zip_bytes(v.top, tc_vec_splat(0), i), packing);
            tc_vec_store(to, tc_zip_words(words, tops, 0));
            tc_vec_store(to + 16, tc_zip_words(words, tops, 1));
        }
        to += tc_byte_of(sums, 2 + i);
    }
    return to;
}

TC_INLINE uint8_t *tc_decode_block(uint8_t *to, tc_vec text, tc_vec next, int width) {
    return tc_put_planes(to, tc_decode_planes(text, next, width),
                         vmvnq_u8(tc_utf8_continuations(text)), width);
}

TC_INLINE bool tc_block_from_utf8(uint8_t **to, const uint8_t *to_end, const uint8_t **p,
                                  const uint8_t *end, int width) {
    size_t left = (size_t)(end - *p), room = (size_t)(to_end - *to);
    if (left >= 32 && room >= 16 * (size_t)width) {
        *to = tc_decode_block(*to, tc_vec_load(*p), tc_vec_load(*p + 16), width);
        *p += 16;
        return true;
    }
    if (left < 8) return false;
    /* Near the end the text is padded with zeros, and the points are copied as far as they fit. */
    tc_vec text, next = tc_vec_splat(0);
    if (left >= 16) {
        text = tc_vec_load(*p);
        next = tc_vec_load_tail(*p + 16, tc_min(left - 16, 16));
    } else {
        text = tc_vec_from_words(tc_load_le64(*p), tc_load_le64(end - 8) >> 8 >> (120 - 8 * left));
    }
    uint8_t points[4 * TC_VEC_SIZE];
    size_t size = tc_min((size_t)(tc_decode_block(points, text, next, width) - points), room);
    if (width == 1 || size <= 16) {
        tc_copy_short(*to, points, size);
    } else {
        tc_vec_store(*to, tc_vec_load(points));
        if (width == 4 && size > 32) {
            tc_vec_store(*to + 16, tc_vec_load(points + 16));
            tc_vec_store(*to + size - 32, tc_vec_load(points + size - 32));
        }
        tc_vec_store(*to + size - 16, tc_vec_load(points + size - 16));
    }
    *to += size;
    *p += tc_min(left, 16);
    return true;
}

#endif
