/* Reads CBOR. */
#ifndef TC_FORMATS_CBOR_READER_H
#define TC_FORMATS_CBOR_READER_H

#include "formats/cbor/freeze.h"
#include "formats/cbor/references.h"

typedef struct {
    tc_decoder d;
    tc_cbor_references *references;
} tc_reader;

typedef const uint8_t *tc_read_position;

#define TC_READER_TITLE "CBOR data"
#define TC_FREEZER tc_cbor_freeze
enum { TC_READS_TEXT = false, TC_MAPS_AS_KEYS = true };
TC_UNUSED static const tc_dialect tc_reader_dialect = {
    .null_name = "null", .has_counts = true, .freezes_keys = true, .has_references = true};

#include "engine/mixins/counted_reader.h"
#include "formats/cbor/scanner.h"

TC_INLINE int tc_read_start(tc_reader *r) {
    r->references = NULL;
    return 0;
}

TC_INLINE void tc_read_release(tc_reader *r) {
    if (tc_unlikely(r->references)) tc_cbor_references_free(r->references);
}

TC_INLINE tc_token read_string(tc_reader *r, tc_cursor *p, tc_token_kind kind, tc_cursor start,
                               tc_cbor_head head) {
    if (tc_likely(!tc_cbor_is_indefinite(head.byte)))
        return read_span(r, p, kind, start, head.argument);
    tc_span joined = tc_cbor_join_chunks(&r->d, start);
    *p = r->d.at;
    return joined.data ? (tc_token){.kind = kind, .start = start, .span = joined}
                       : tc_token_error(NULL);
}

TC_INLINE tc_token read_open(tc_reader *r, tc_cursor p, tc_token_kind kind, tc_cursor start,
                             tc_cbor_head head) {
    if (tc_likely(!tc_cbor_is_indefinite(head.byte)))
        return read_container(r, p, kind, start, head.argument);
    return (tc_token){.kind = kind, .start = start, .frame = UNCOUNTED};
}

/* A special token is an int beyond int64_t, a tag or a simple value; its code is the argument, and
 * the size of its span is the major type. */
TC_INLINE tc_token tc_read_next(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p;
    tc_cbor_head head;
    if (tc_unlikely(!tc_cbor_read_head(&r->d, p, &head))) return tc_token_error(NULL);
    unsigned major = tc_cbor_major(head.byte);
    if (major == TC_CBOR_TEXT) return read_string(r, p, TC_TOKEN_UTF8, start, head);
    if (major <= TC_CBOR_NEGATIVE && tc_likely(head.argument <= INT64_MAX))
        return int_token(start, major == TC_CBOR_UNSIGNED ? (int64_t)head.argument
                                                          : -1 - (int64_t)head.argument);
    if (head.byte == TC_CBOR_FLOAT64) return float_token(start, tc_double_from_bits(head.argument));
    if (major == TC_CBOR_ARRAY) return read_open(r, *p, TC_TOKEN_SEQ, start, head);
    if (major == TC_CBOR_MAP) return read_open(r, *p, TC_TOKEN_MAP, start, head);
    if (head.byte == TC_CBOR_NULL) return tc_token_of(TC_TOKEN_NULL, start);
    if (head.byte == TC_CBOR_FALSE) return tc_token_of(TC_TOKEN_FALSE, start);
    if (head.byte == TC_CBOR_TRUE) return tc_token_of(TC_TOKEN_TRUE, start);
    if (major == TC_CBOR_BYTES) return read_string(r, p, TC_TOKEN_BYTES, start, head);
    if (head.byte == TC_CBOR_FLOAT32)
        return float_token(start, tc_float_from_bits((uint32_t)head.argument));
    if (head.byte == TC_CBOR_FLOAT16) return float_token(start, tc_double_from_half(head.argument));
    return (tc_token){TC_TOKEN_SPECIAL, start, {NULL, major}, .code = head.argument};
}

TC_INLINE int tc_read_seq_next(tc_reader *r, tc_cursor *p, size_t frame, size_t index) {
    return read_until_break(r, p, frame, index, TC_CBOR_BREAK);
}

TC_INLINE bool tc_read_key_is(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size) {
    return read_sized_key(r, p, text, size, TC_CBOR_FOLLOWS, TC_CBOR_TEXT,
                          TC_CBOR_TEXT | TC_CBOR_FOLLOWS);
}

#include "formats/cbor/packed_reader.h"
#include "formats/cbor/tags.h"

/* A reference to a string is read as that string, so that it finds its shape or its field. */
TC_INLINE tc_token tc_read_key(tc_reader *r, tc_cursor *p) {
    tc_token token = token_at(r, *p);
    if (is_tag(token) && token.code == TC_TAG_STRING_REFERENCE) token = tc_read_unwrap(r, token);
    *p = r->d.at;
    return token;
}

#endif
