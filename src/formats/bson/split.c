/* Frames BSON. The note is the type of the element being passed, and value.pending counts the names
 * that are still to come in it. */
#include "engine/contracts/splitter.h"
#include "formats/bson/wire.h"

static bool pass_name(tc_split *s) {
    const uint8_t *zero = memchr(s->at, 0, (size_t)(s->end - s->at));
    s->at = zero ? zero + 1 : s->end;
    return zero != NULL;
}

/* The bytes that an element has beyond what its leading size says; -1 if it has no such size. */
static int beyond_size(int type) {
    switch (type) {
    case TC_BSON_DOCUMENT:
    case TC_BSON_ARRAY:
    case TC_BSON_CODE_WITH_SCOPE: return 0;
    case TC_BSON_STRING:
    case TC_BSON_CODE:
    case TC_BSON_SYMBOL: return 4;
    case TC_BSON_BINARY: return 5;
    case TC_BSON_DB_POINTER: return 16;
    default: return -1;
    }
}

static uint64_t fixed_size(int type) {
    switch (type) {
    case TC_BSON_BOOL: return 1;
    case TC_BSON_INT32: return 4;
    case TC_BSON_DOUBLE:
    case TC_BSON_DATETIME:
    case TC_BSON_TIMESTAMP:
    case TC_BSON_INT64: return 8;
    case TC_BSON_OBJECT_ID: return 12;
    case TC_BSON_DECIMAL128: return 16;
    default: return 0;
    }
}

static int type_of_value(const tc_split *s) { return s->nested ? s->note : TC_BSON_DOCUMENT; }

/* Finds the size of a value of a type that has one, without passing it. */
static tc_split_status peek_size(tc_split *s, int type, uint64_t *size) {
    if (s->end - s->at < 4) return TC_SPLIT_MORE;
    uint32_t declared = tc_load_le32(s->at);
    *size = declared + (uint64_t)beyond_size(type);
    return declared > INT32_MAX || *size < 5 ? tc_split_broken(s, "invalid length") : TC_SPLIT_OK;
}

static tc_split_status split_value(tc_split *s) {
    if (!s->value.started) {
        int type = type_of_value(s);
        if (beyond_size(type) >= 0) {
            tc_split_status status = peek_size(s, type, &s->value.skip);
            if (status != TC_SPLIT_OK) return status;
        } else {
            s->value.skip = fixed_size(type);
            s->value.pending = type == TC_BSON_REGEX ? 2 : type == TC_BSON_END;
        }
        s->value.started = true;
    }
    for (; s->value.pending > 0; s->value.pending--)
        if (!pass_name(s)) return TC_SPLIT_MORE;
    return tc_split_skip(s) ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

static uint64_t offset_of(const tc_split *s) { return s->end_offset - (uint64_t)(s->end - s->at); }

/* The frame's size is the offset of its closing zero. */
static tc_split_status split_open(tc_split *s, tc_split_frame *frame) {
    int type = type_of_value(s);
    if (type != TC_BSON_DOCUMENT && type != TC_BSON_ARRAY) return TC_SPLIT_OK;
    tc_split_status status = peek_size(s, type, &frame->size);
    if (status != TC_SPLIT_OK) return status;
    frame->size += offset_of(s) - 1;
    s->at += 4;
    return type == TC_BSON_ARRAY ? TC_SPLIT_SEQ : TC_SPLIT_MAP;
}

/* A key is passed as a value of the type END, while the frame's phase keeps the real one. */
static tc_split_status split_next(tc_split *s, tc_split_frame *frame) {
    if (frame->phase == 0) {
        if (s->at == s->end) return TC_SPLIT_MORE;
        if (offset_of(s) > frame->size || (offset_of(s) == frame->size) != (*s->at == TC_BSON_END))
            return tc_split_broken(s, "a document does not end where its length says");
        if (*s->at != TC_BSON_END && !tc_bson_is_type(*s->at))
            return tc_split_broken(s, "invalid element type");
        frame->phase = *s->at++;
        s->note = TC_BSON_END;
        if (frame->phase == TC_BSON_END) return TC_SPLIT_END;
        if (frame->is_map) return TC_SPLIT_OK;
    }
    if (!frame->is_map && !pass_name(s)) return TC_SPLIT_MORE;
    s->note = frame->phase;
    frame->phase = 0;
    return TC_SPLIT_OK;
}

TC_DEFINE_SPLITTER(bson, .has_bare_keys = true, .value = split_value, .open = split_open,
                   .next = split_next);
