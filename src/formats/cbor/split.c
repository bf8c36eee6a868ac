#include "engine/mixins/split_heads.h"
#include "formats/cbor/wire.h"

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
    if (major == TC_CBOR_TAG && width && tc_load_be(s->at + 1, width) == TC_TAG_SHAREABLE)
        s->layout = TC_CBOR_AFTER_SHAREABLE - 1;
    bool counts = major >= TC_CBOR_BYTES && major < TC_CBOR_TAG;
    return (head){kind, 1 + width,
                  !counts ? 0
                  : width ? bounded(tc_load_be(s->at + 1, width))
                          : low};
}

TC_DEFINE_HEAD_SPLITTER(cbor);
