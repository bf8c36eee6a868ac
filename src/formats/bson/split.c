/* Frames BSON. The note is the type of the element being passed. */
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

/* At the type of an element, or at the zero that closes its document at the offset `last`. */
static tc_split_status check_element(tc_split *s, uint64_t last) {
    if (s->at == s->end) return TC_SPLIT_MORE;
    uint64_t offset = tc_split_offset(s, s->at);
    if (offset > last || (offset == last) != (*s->at == TC_BSON_END))
        return tc_split_broken(s, "a document does not end where its length says");
    if (*s->at == TC_BSON_END) return TC_SPLIT_END;
    return tc_bson_is_type(*s->at) ? TC_SPLIT_OK : tc_split_broken(s, "invalid element type");
}

/* Learns how far a value of this type goes: value.pending names, and then value.skip bytes. A
 * document is entered instead if it is large enough to hold more levels than are left. */
static tc_split_status measure(tc_split *s, int type) {
    enum { LEAST_LEVEL_SIZE = 7 }; /* a type, an empty name, a length and the closing zero */
    struct tc_split_progress *value = &s->value;
    if (beyond_size(type) < 0) {
        value->skip = fixed_size(type);
        value->pending = type == TC_BSON_REGEX ? 2 : type == TC_BSON_END;
        return TC_SPLIT_OK;
    }
    tc_split_status status = peek_size(s, type, &value->skip);
    if (status != TC_SPLIT_OK || (type != TC_BSON_DOCUMENT && type != TC_BSON_ARRAY) ||
        value->skip / LEAST_LEVEL_SIZE < s->depth_left - value->depth)
        return status;
    if (value->depth == s->depth_left) return tc_split_broken(s, NULL);
    s->outer[value->depth++] = tc_split_offset(s, s->at) + value->skip - 1;
    value->skip = 4;
    return TC_SPLIT_OK;
}

enum { AT_START, IN_VALUE, IN_NAME, AFTER_NAME };

/* In a document that has been entered, value.last is the type of the element. */
static tc_split_status split_value(tc_split *s) {
    struct tc_split_progress *value = &s->value;
    for (tc_split_status status;;) {
        if (value->phase == IN_NAME && !pass_name(s)) return TC_SPLIT_MORE;
        if (value->phase == IN_NAME) value->phase = AFTER_NAME;
        if (value->phase != IN_VALUE) {
            status = measure(s, value->phase == AT_START ? type_of_value(s) : value->last);
            if (status != TC_SPLIT_OK) return status;
            value->phase = IN_VALUE;
        }
        for (; value->pending > 0; value->pending--)
            if (!pass_name(s)) return TC_SPLIT_MORE;
        if (!tc_split_skip(s)) return TC_SPLIT_MORE;
        if (value->depth == 0) return TC_SPLIT_OK;
        status = check_element(s, s->outer[value->depth - 1]);
        if (status != TC_SPLIT_OK && status != TC_SPLIT_END) return status;
        value->last = *s->at++;
        if (status == TC_SPLIT_END)
            value->depth--;
        else
            value->phase = IN_NAME;
    }
}

/* The frame's size is the offset of its closing zero. */
static tc_split_status split_open(tc_split *s, tc_split_frame *frame) {
    int type = type_of_value(s);
    if (type != TC_BSON_DOCUMENT && type != TC_BSON_ARRAY) return TC_SPLIT_OK;
    tc_split_status status = peek_size(s, type, &frame->size);
    if (status != TC_SPLIT_OK) return status;
    frame->size += tc_split_offset(s, s->at) - 1;
    s->at += 4;
    return type == TC_BSON_ARRAY ? TC_SPLIT_SEQ : TC_SPLIT_MAP;
}

/* A key is passed as a value of the type END, while the frame's phase keeps the real one. */
static tc_split_status split_next(tc_split *s, tc_split_frame *frame) {
    if (frame->phase == 0) {
        tc_split_status status = check_element(s, frame->size);
        if (status != TC_SPLIT_OK && status != TC_SPLIT_END) return status;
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

static const char *kind_of(const tc_split *s) {
    switch (s->note) {
    case TC_BSON_DOUBLE: return "float";
    case TC_BSON_STRING: return "str";
    case TC_BSON_BINARY: return "bytes";
    case TC_BSON_BOOL: return "bool";
    case TC_BSON_DATETIME: return "datetime";
    case TC_BSON_NULL: return "null";
    case TC_BSON_INT32:
    case TC_BSON_INT64: return "int";
    default: return "BSON value";
    }
}

static bool plain_key(TC_UNUSED const uint8_t **start, const uint8_t **end) {
    --*end;
    return true;
}

TC_DEFINE_SPLITTER(bson, .value = split_value, .open = split_open, .kind = kind_of,
                   .next = split_next, .plain_key = plain_key);
