/* Between UTF-8 and arrays of code points that are 1, 2 or 4 bytes wide. */
#ifndef TC_TEXT_UTF8_H
#define TC_TEXT_UTF8_H

#include "simd/vec.h"

/* A run of code points. The TC_LOOKBEHIND bytes before it and the point after it must be readable.
 */
typedef struct {
    const uint8_t *at, *end;
    int width;
} tc_points;

typedef struct {
    size_t count;     /* of code points */
    uint32_t ceiling; /* 0x7f, 0xff, 0xffff or 0x10ffff; 0 if the text is not UTF-8 */
} tc_utf8_extent;

#define tc_utf8_measure TC_KERNEL(tc_utf8_measure)
#define tc_utf8_decode TC_KERNEL(tc_utf8_decode)
#define tc_utf8_encode TC_KERNEL(tc_utf8_encode)
#define tc_utf8_encode_escaped TC_KERNEL(tc_utf8_encode_escaped)
#define tc_utf8_encoded_size TC_KERNEL(tc_utf8_encoded_size)

/* Validates, and finds what decoding will need. */
extern tc_utf8_extent tc_utf8_measure(const uint8_t *text, size_t size);

/* Decodes measured text into `count` code points. It stays within both arrays even if the text
 * has changed since, as shared memory can. */
extern void tc_utf8_decode(void *points, int width, size_t count, const uint8_t *text, size_t size);

/* Encodes up to the end or the first surrogate, and leaves points->at there. Needs TC_WIDEST_VEC
 * bytes of room beyond the result. */
extern uint8_t *tc_utf8_encode(uint8_t *out, tc_points *points);

/* The same, with the escapes of a JSON string. */
extern uint8_t *tc_utf8_encode_escaped(uint8_t *out, tc_points *points);

extern size_t tc_utf8_encoded_size(tc_points points);

TC_INLINE bool tc_is_surrogate(uint32_t point) { return (point & ~0x7ffu) == 0xd800; }

TC_INLINE uint32_t tc_point_at(const uint8_t *p, int width) {
    if (width == 1) return *p;
    return width == 2 ? *(const uint16_t *)p : *(const uint32_t *)p;
}

/* Writes one code point. Needs 4 bytes at `out`. */
TC_INLINE uint8_t *tc_utf8_put(uint8_t *out, uint32_t point) {
    if (point < 0x80) {
        *out = (uint8_t)point;
        return out + 1;
    }
    uint32_t last = point & 0x3f, middle = point >> 6 & 0x3f;
    if (point < 0x800) {
        tc_store_le32(out, 0x80c0 | middle | last << 8);
        return out + 2;
    }
    if (point < 0x10000) {
        tc_store_le32(out, 0x8080e0 | point >> 12 | middle << 8 | last << 16);
        return out + 3;
    }
    tc_store_le32(out,
                  0x808080f0 | point >> 18 | (point >> 12 & 0x3f) << 8 | middle << 16 | last << 24);
    return out + 4;
}

#endif
