/* Skips CBOR whose lengths are definite and whose tags are common. Part of reader.h. */
#ifndef TC_FORMATS_CBOR_SCANNER_H
#define TC_FORMATS_CBOR_SCANNER_H

#include "engine/mixins/counted_scanner.h"
#include "formats/cbor/wire.h"

TC_INLINE size_t scan_small(const uint8_t *p) {
    size_t byte = *p, low = byte & 31;
    if (byte - TC_CBOR_TEXT < TC_CBOR_FOLLOWS) return small_text(p, byte - TC_CBOR_TEXT);
    if (byte < TC_CBOR_BYTES) {
        if (low < TC_CBOR_FOLLOWS) return 1;
        return low <= TC_CBOR_FOLLOWS + 3 ? 1 + ((size_t)1 << (low & 3)) : 0;
    }
    if (byte == TC_CBOR_FLOAT64) return 9;
    return byte >= TC_CBOR_FALSE && byte <= TC_CBOR_NULL;
}

TC_INLINE item_head scan_head(const uint8_t *p, size_t room) {
    const item_head for_reader = {HEAD_FOR_READER, 0, 0};
    uint8_t byte = *p;
    unsigned major = tc_cbor_major(byte), low = byte & 31;
    if ((uint8_t)(byte - TC_CBOR_TEXT) < TC_CBOR_FOLLOWS) return (item_head){HEAD_TEXT, 1, low};
    if (byte == TC_CBOR_FLOAT64) return (item_head){HEAD_OPAQUE, 1, 8};
    if (tc_unlikely(low > TC_CBOR_FOLLOWS + 3 || byte == (TC_CBOR_SIMPLE | TC_CBOR_FOLLOWS)))
        return for_reader;
    if (major <= TC_CBOR_NEGATIVE || major == TC_CBOR_SIMPLE)
        return (item_head){HEAD_OPAQUE, 1, low < TC_CBOR_FOLLOWS ? 0 : 1u << (low & 3)};
    item_head head = {HEAD_OPAQUE, 1, low < TC_CBOR_FOLLOWS ? low : 0};
    if (low >= TC_CBOR_FOLLOWS) {
        head = low == TC_CBOR_FOLLOWS ? wide_head(head, p, room, 1)
                                      : wide_head(head, p, room, (size_t)1 << (low & 3));
        if (tc_unlikely(head.kind == HEAD_FOR_READER || head.content > UINT32_MAX))
            return for_reader;
    }
    if (major == TC_CBOR_TEXT) return (item_head){HEAD_TEXT, head.size, head.content};
    if (major == TC_CBOR_BYTES) return head;
    if (major != TC_CBOR_TAG)
        return (item_head){HEAD_CONTAINER, head.size, head.content << (major == TC_CBOR_MAP)};
    /* A tag passes for a container of one item, which errs on the side of counting a level. */
    bool is_common = head.content <= TC_TAG_BIG_NEGATIVE || head.content == TC_TAG_UUID ||
                     head.content == TC_TAG_SET || head.content == TC_TAG_DATE;
    return is_common ? (item_head){HEAD_CONTAINER, head.size, 1} : for_reader;
}

#endif
