#include "engine/mixins/split_heads.h"
#include "formats/cbor/wire.h"

/* Whether a tag's content is the parts of one value, which a path does not go into: a decimal, a
 * bigfloat, a fraction, an IPv4 or IPv6 network, or an array with a shape. */
TC_INLINE bool is_opaque(uint64_t tag) {
    return tag == 4 || tag == 5 || tag == 30 || tag == 52 || tag == 54 || tag == TC_TAG_ROW_MAJOR ||
           tag == TC_TAG_COLUMN_MAJOR;
}

TC_INLINE head read_head(tc_split *s) {
    uint8_t byte = *s->at;
    unsigned major = tc_cbor_major(byte), low = byte & 31;
    head_kind kind = major == TC_CBOR_ARRAY ? HEAD_SEQ
                     : major == TC_CBOR_MAP ? HEAD_MAP
                     : major == TC_CBOR_TAG ? HEAD_PREFIX
                                            : HEAD_SCALAR;
    if (low > 27) {
        if (byte == TC_CBOR_BREAK) return (head){HEAD_BREAK, 1, 0};
        if (low != TC_CBOR_INDEFINITE || major < TC_CBOR_BYTES || major >= TC_CBOR_TAG)
            return (head){HEAD_INVALID, 0, 0};
        return (head){kind == HEAD_SCALAR ? HEAD_CHUNKS : kind, 1, UNTIL_BREAK};
    }
    size_t width = low < TC_CBOR_FOLLOWS ? 0 : (size_t)1 << (low - TC_CBOR_FOLLOWS);
    if ((size_t)(s->end - s->at) <= width) return (head){HEAD_INCOMPLETE, 0, 0};
    uint64_t argument = width ? tc_load_be(s->at + 1, width) : low;
    if (tc_unlikely(major == TC_CBOR_TAG)) {
        if (argument == TC_TAG_SHAREABLE) s->seen = TC_CBOR_AFTER_SHAREABLE - 1;
        if (argument == TC_TAG_SHARED) kind = HEAD_LINK;
        if (is_opaque(argument)) kind = HEAD_PART;
    }
    bool counts = major >= TC_CBOR_BYTES && major < TC_CBOR_TAG;
    return (head){kind, 1 + width, counts ? bounded(argument) : 0};
}

static const char *kind_of(const tc_split *s) {
    switch (tc_cbor_major(*s->at)) {
    case TC_CBOR_BYTES: return "bytes";
    case TC_CBOR_TEXT: return "str";
    case TC_CBOR_TAG: return "tag";
    case TC_CBOR_SIMPLE: break;
    default: return "int";
    }
    if (*s->at == TC_CBOR_FALSE || *s->at == TC_CBOR_TRUE) return "bool";
    return *s->at == TC_CBOR_NULL ? "null" : *s->at >= TC_CBOR_FLOAT16 ? "float" : "simple value";
}

/* Text of up to 255 bytes. */
static bool plain_key(const uint8_t **start, TC_UNUSED const uint8_t **end) {
    if (**start < TC_CBOR_TEXT || **start > TC_CBOR_TEXT + TC_CBOR_FOLLOWS) return false;
    *start += **start == TC_CBOR_TEXT + TC_CBOR_FOLLOWS ? 2 : 1;
    return true;
}

TC_DEFINE_HEAD_SPLITTER(cbor);
