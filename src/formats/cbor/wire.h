/* CBOR's constants (RFC 8949), and the head that every item starts with. */
#ifndef TC_FORMATS_CBOR_WIRE_H
#define TC_FORMATS_CBOR_WIRE_H

#include "engine/decode/decoder.h"

/* The top three bits of an item's first byte. */
enum {
    TC_CBOR_UNSIGNED = 0x00,
    TC_CBOR_NEGATIVE = 0x20,
    TC_CBOR_BYTES = 0x40,
    TC_CBOR_TEXT = 0x60,
    TC_CBOR_ARRAY = 0x80,
    TC_CBOR_MAP = 0xa0,
    TC_CBOR_TAG = 0xc0,
    TC_CBOR_SIMPLE = 0xe0,
};

/* Whole first bytes. */
enum {
    TC_CBOR_FALSE = 0xf4,
    TC_CBOR_TRUE = 0xf5,
    TC_CBOR_NULL = 0xf6,
    TC_CBOR_FLOAT16 = 0xf9,
    TC_CBOR_FLOAT32 = 0xfa,
    TC_CBOR_FLOAT64 = 0xfb,
    TC_CBOR_BREAK = 0xff,
};

enum {
    TC_TAG_DATETIME = 0,
    TC_TAG_TIMESTAMP = 1,
    TC_TAG_BIG_INT = 2,
    TC_TAG_BIG_NEGATIVE = 3,
    TC_TAG_DECIMAL = 4,
    TC_TAG_BIGFLOAT = 5,
    TC_TAG_STRING_REFERENCE = 25,
    TC_TAG_SHAREABLE = 28,
    TC_TAG_SHARED = 29,
    TC_TAG_UUID = 37,
    TC_TAG_ROW_MAJOR = 40,
    TC_TAG_HOMOGENEOUS = 41,
    TC_TAG_TYPED_ARRAY = 64,
    TC_TAG_DAYS = 100,
    TC_TAG_NAMESPACE = 256,
    TC_TAG_SET = 258,
    TC_TAG_DATE = 1004,
    TC_TAG_COLUMN_MAJOR = 1040,
    TC_TAG_SELF_DESCRIBED = 55799,
};

/* Added to TC_TAG_TYPED_ARRAY (RFC 8746). The two bits below these give the size of an element. */
enum { TC_TYPED_LITTLE_ENDIAN = 4, TC_TYPED_SIGNED = 8, TC_TYPED_FLOAT = 16 };

/* Tag 76 is reserved, and nothing here holds a float of 128 bits. */
TC_INLINE bool tc_cbor_is_typed_array(uint64_t tag) {
    return tag >= TC_TAG_TYPED_ARRAY && tag < 87 && tag != 76 && tag != 83;
}

/* In the low five bits: from here the argument follows in 1, 2, 4 or 8 bytes; there is none. */
enum { TC_CBOR_FOLLOWS = 24, TC_CBOR_INDEFINITE = 31 };

typedef struct {
    uint8_t byte;
    uint64_t argument;
} tc_cbor_head;

TC_INLINE unsigned tc_cbor_major(uint8_t byte) { return byte & 0xe0u; }
TC_INLINE bool tc_cbor_is_indefinite(uint8_t byte) { return (byte & 31) == TC_CBOR_INDEFINITE; }

/* Whether a tag counts as a level of nesting. One that merely says what its content is, or refers
 * to it, does not, unless that is another tag. */
TC_INLINE bool tc_cbor_tag_is_level(uint64_t tag, const uint8_t *content, const uint8_t *end) {
    bool describes = tag <= 5 || tag == TC_TAG_SHAREABLE || tag == TC_TAG_UUID ||
                     tag == TC_TAG_NAMESPACE || tag == TC_TAG_SET || tag == TC_TAG_DATE ||
                     tag == TC_TAG_SELF_DESCRIBED || tag == TC_TAG_STRING_REFERENCE ||
                     tag == TC_TAG_SHARED;
    return !describes || (content < end && tc_cbor_major(*content) == TC_CBOR_TAG);
}

/* Reads a head, and raises unless it may start an item. */
TC_INLINE bool tc_cbor_read_head(tc_decoder *d, const uint8_t **p, tc_cbor_head *head) {
    const uint8_t *start = *p;
    *head = (tc_cbor_head){0, 0};
    if (tc_unlikely(start == d->end)) {
        tc_decoder_truncated(d);
        return false;
    }
    head->byte = *(*p)++;
    unsigned low = head->byte & 31;
    head->argument = low;
    if (low < TC_CBOR_FOLLOWS) return true;
    if (tc_unlikely(low > 27)) {
        if (low == TC_CBOR_INDEFINITE && head->byte >= TC_CBOR_BYTES && head->byte < TC_CBOR_TAG)
            return true;
        tc_decoder_malformed(
            d, start, head->byte == TC_CBOR_BREAK ? "unexpected break" : "invalid initial byte");
        return false;
    }
    /* Branches, which are predicted, keep the width out of the cursor's chain of dependencies. */
#pragma GCC unroll 4
    for (size_t width = 8; width > 0; width /= 2) {
        if (width > 1 && low != TC_CBOR_FOLLOWS + tc_trailing_zeros(width)) continue;
        if (tc_unlikely((size_t)(d->end - *p) < width)) break;
        head->argument = tc_load_be(*p, width);
        *p += width;
        if (tc_likely(width > 1 || head->byte < TC_CBOR_SIMPLE || head->argument >= 32))
            return true;
        tc_decoder_malformed(d, start, "a simple value below 32 in two bytes");
        return false;
    }
    tc_decoder_truncated(d);
    return false;
}

/* The note on an item of a stream's array, if values were marked as shareable before it. */
enum { TC_CBOR_AFTER_SHAREABLE = 2 };

#endif
