/* Skips MessagePack. Part of reader.h. */
#ifndef TC_FORMATS_MSGPACK_SCANNER_H
#define TC_FORMATS_MSGPACK_SCANNER_H

#include "engine/mixins/counted_scanner.h"

TC_INLINE size_t scan_small(const uint8_t *p) {
    size_t byte = *p;
    if (byte - 0xa0 < 32) return small_text(p, byte - 0xa0);
    if ((int8_t)byte >= -32) return 1;
    if (byte < 0xc0) return 0;
    if (byte == 0xcb) return 9;
    if (byte <= 0xc3) return byte != 0xc1;
    return byte >= 0xcc && byte <= 0xd3 ? 1 + ((size_t)1 << (byte & 3)) : 0;
}

TC_INLINE item_head scan_head(const uint8_t *p, size_t room) {
    const item_head bytes = {HEAD_OPAQUE, 1, 0}, extension = {HEAD_OPAQUE, 1, 1},
                    text = {HEAD_TEXT, 1, 0}, container = {HEAD_CONTAINER, 1, 0};
    uint8_t byte = *p;
    if ((uint8_t)(byte - 0xa0) < 32) return (item_head){HEAD_TEXT, 1, byte & 31};
    if ((int8_t)byte >= -32) return bytes;
    if (byte < 0xa0) return (item_head){HEAD_CONTAINER, 1, (uint64_t)(byte & 15) << (byte < 0x90)};
    if (byte == 0xcb) return (item_head){HEAD_OPAQUE, 1, 8};
    if (byte <= 0xc3 && byte != 0xc1) return bytes;
    if (byte >= 0xcc && byte <= 0xd3) return (item_head){HEAD_OPAQUE, 1, 1u << (byte & 3)};
    if (byte == 0xd9) return wide_head(text, p, room, 1);
    item_head map;
    switch (byte) {
    case 0xc1: return (item_head){HEAD_FOR_READER, 0, 0};
    case 0xc4:
    case 0xc5:
    case 0xc6: return wide_head(bytes, p, room, (size_t)1 << (byte - 0xc4));
    case 0xc7:
    case 0xc8:
    case 0xc9: return wide_head(extension, p, room, (size_t)1 << (byte - 0xc7));
    case 0xca: return (item_head){HEAD_OPAQUE, 1, 4};
    case 0xda: return wide_head(text, p, room, 2);
    case 0xdb: return wide_head(text, p, room, 4);
    case 0xdc: return wide_head(container, p, room, 2);
    case 0xdd: return wide_head(container, p, room, 4);
    case 0xde:
    case 0xdf:
        map = wide_head(container, p, room, (size_t)2 << (byte - 0xde));
        return (item_head){map.kind, map.size, 2 * map.content};
    default: return (item_head){HEAD_OPAQUE, 1, 1 + (1u << (byte - 0xd4))};
    }
}

#endif
