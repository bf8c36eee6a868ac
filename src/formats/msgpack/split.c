#include "engine/mixins/split_heads.h"

/* A head whose first byte is followed by a size of `width` bytes, and then `extra` bytes. */
TC_INLINE head sized(const tc_split *s, head_kind kind, size_t width, uint64_t extra) {
    if ((size_t)(s->end - s->at) <= width) return (head){HEAD_INCOMPLETE, 0, 0};
    return (head){kind, 1 + width, tc_load_be(s->at + 1, width) + extra};
}

TC_INLINE head read_head(tc_split *s) {
    unsigned byte = *s->at;
    if (byte < 0x80 || byte >= 0xe0) return (head){HEAD_SCALAR, 1, 0};
    if (byte < 0xa0) return (head){byte < 0x90 ? HEAD_MAP : HEAD_SEQ, 1, byte & 15};
    if (byte < 0xc0) return (head){HEAD_SCALAR, 1, byte & 31};
    if (byte < 0xc4) return (head){byte == 0xc1 ? HEAD_INVALID : HEAD_SCALAR, 1, 0};
    if (byte < 0xca) return sized(s, HEAD_SCALAR, (size_t)1 << (byte - 0xc4) % 3, byte >= 0xc7);
    if (byte < 0xd4) return (head){HEAD_SCALAR, 1, 1u << (byte & 3)};
    if (byte < 0xd9) return (head){HEAD_SCALAR, 1, 1 + (1u << (byte - 0xd4))};
    if (byte < 0xdc) return sized(s, HEAD_SCALAR, (size_t)1 << (byte - 0xd9), 0);
    return sized(s, byte < 0xde ? HEAD_SEQ : HEAD_MAP, byte & 1 ? 4 : 2, 0);
}

static const char *kind_of(const tc_split *s) {
    unsigned byte = *s->at;
    if (byte < 0x80 || byte >= 0xe0 || (byte >= 0xcc && byte < 0xd4)) return "int";
    if (byte < 0xc0 || byte >= 0xd9) return "str";
    if (byte < 0xc4) return byte == 0xc0 ? "null" : "bool";
    return byte < 0xc7 ? "bytes" : byte == 0xca || byte == 0xcb ? "float" : "ext";
}

/* Text of up to 255 bytes. */
static bool plain_key(const uint8_t **start, TC_UNUSED const uint8_t **end) {
    size_t head_size = (**start & 0xe0) == 0xa0 ? 1 : **start == 0xd9 ? 2 : 0;
    *start += head_size;
    return head_size > 0;
}

TC_DEFINE_HEAD_SPLITTER(msgpack);
