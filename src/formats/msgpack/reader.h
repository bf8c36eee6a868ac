/* Reads MessagePack. */
#ifndef TC_FORMATS_MSGPACK_READER_H
#define TC_FORMATS_MSGPACK_READER_H

#include "engine/decode/decoder.h"
#include "formats/msgpack/ext.h"

typedef struct {
    tc_decoder d;
} tc_reader;

typedef const uint8_t *tc_read_position;

#define TC_READER_TITLE "MessagePack data"
enum { TC_READS_TEXT = false, TC_MAPS_AS_KEYS = false };
TC_UNUSED static const tc_dialect tc_reader_dialect = {
    .null_name = "None", .has_counts = true, .freezes_keys = true};

#include "engine/mixins/counted_reader.h"
#include "engine/mixins/plain_reader.h"
#include "formats/msgpack/scanner.h"

/* An item whose first byte is followed by a number of `width` bytes. A special token is an
 * extension, whose span starts with its code, or an int beyond int64_t, which has no span. */
TC_INLINE tc_token read_wide(tc_reader *r, tc_cursor *p, tc_token_kind kind, size_t width,
                             bool is_signed) {
    tc_cursor start = *p - 1;
    if (tc_unlikely((size_t)(r->d.end - *p) < width)) return cut_off(r);
    uint64_t number = tc_load_be(*p, width);
    *p += width;
    switch (kind) {
    case TC_TOKEN_INT:
        if (is_signed)
            return int_token(start, (int64_t)(number << (64 - 8 * width)) >> (64 - 8 * width));
        if (tc_unlikely(number > INT64_MAX))
            return (tc_token){.kind = TC_TOKEN_SPECIAL, .start = start, .code = number};
        return int_token(start, (int64_t)number);
    case TC_TOKEN_FLOAT:
        return float_token(start, width == 8 ? tc_double_from_bits(number)
                                             : tc_float_from_bits((uint32_t)number));
    case TC_TOKEN_SEQ:
    case TC_TOKEN_MAP: return read_container(r, *p, kind, start, number);
    default: return read_span(r, p, kind, start, number + (kind == TC_TOKEN_SPECIAL));
    }
}

TC_INLINE tc_token tc_read_next(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p;
    if (tc_unlikely(start == r->d.end)) return cut_off(r);
    uint8_t byte = *(*p)++;
    if ((int8_t)byte >= -32) return int_token(start, (int8_t)byte);
    if (byte < 0xc0) {
        if (byte >= 0xa0) return read_span(r, p, TC_TOKEN_UTF8, start, byte & 31);
        if (byte >= 0x90)
            return (tc_token){.kind = TC_TOKEN_SEQ, .start = start, .frame = byte & 15};
        return (tc_token){.kind = TC_TOKEN_MAP, .start = start, .frame = byte & 15};
    }
    if (byte == 0xcb) return read_wide(r, p, TC_TOKEN_FLOAT, 8, false);
    switch (byte) {
    case 0xc0: return tc_token_of(TC_TOKEN_NULL, start);
    case 0xc1: return tc_token_error(tc_decoder_malformed(&r->d, start, "invalid opcode '\\xc1'"));
    case 0xc2: return tc_token_of(TC_TOKEN_FALSE, start);
    case 0xc3: return tc_token_of(TC_TOKEN_TRUE, start);
    case 0xc4:
    case 0xc5:
    case 0xc6: return read_wide(r, p, TC_TOKEN_BYTES, (size_t)1 << (byte - 0xc4), false);
    case 0xc7:
    case 0xc8:
    case 0xc9: return read_wide(r, p, TC_TOKEN_SPECIAL, (size_t)1 << (byte - 0xc7), false);
    case 0xca: return read_wide(r, p, TC_TOKEN_FLOAT, 4, false);
    case 0xcc: return read_wide(r, p, TC_TOKEN_INT, 1, false);
    case 0xcd: return read_wide(r, p, TC_TOKEN_INT, 2, false);
    case 0xce: return read_wide(r, p, TC_TOKEN_INT, 4, false);
    case 0xcf: return read_wide(r, p, TC_TOKEN_INT, 8, false);
    case 0xd0:
    case 0xd1:
    case 0xd2:
    case 0xd3: return read_wide(r, p, TC_TOKEN_INT, (size_t)1 << (byte - 0xd0), true);
    case 0xd9:
    case 0xda:
    case 0xdb: return read_wide(r, p, TC_TOKEN_UTF8, (size_t)1 << (byte - 0xd9), false);
    case 0xdc:
    case 0xdd: return read_wide(r, p, TC_TOKEN_SEQ, (size_t)2 << (byte - 0xdc), false);
    case 0xde:
    case 0xdf: return read_wide(r, p, TC_TOKEN_MAP, (size_t)2 << (byte - 0xde), false);
    default: return read_span(r, p, TC_TOKEN_SPECIAL, start, 1 + (1u << (byte - 0xd4)));
    }
}

TC_UNUSED static PyObject *tc_read_special(tc_reader *r, tc_token token, TC_UNUSED int depth) {
    if (token.span.size == 0) return PyLong_FromUnsignedLongLong(token.code);
    tc_span data = {token.span.data + 1, token.span.size - 1};
    return tc_ext_decode(&r->d, token.start, (int8_t)*token.span.data, data);
}

TC_INLINE bool tc_read_is_datetime(tc_token token) {
    return token.span.size > 0 && (int8_t)*token.span.data == TC_TIMESTAMP_CODE;
}

TC_INLINE PyObject *tc_read_native(tc_reader *r, tc_token token, tc_kinds wanted, int depth) {
    if (token.span.size == 0 || (wanted & TC_DATETIME && tc_read_is_datetime(token)))
        return tc_read_special(r, token, depth);
    return tc_ext_new((int8_t)*token.span.data,
                      (tc_span){token.span.data + 1, token.span.size - 1});
}

TC_INLINE int tc_read_seq_next(TC_UNUSED tc_reader *r, TC_UNUSED tc_cursor *p, size_t frame,
                               size_t index) {
    return index < frame;
}

TC_INLINE bool tc_read_key_is(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size) {
    return read_sized_key(r, p, text, size, 32, 0xa0, 0xd9);
}

TC_INLINE tc_token tc_read_key(tc_reader *r, tc_cursor *p) { return tc_read_next(r, p); }

#endif
