/* Reads BSON. While a document is open, d.end is its closing zero, so nothing in it can run past.
 */
#ifndef TC_FORMATS_BSON_READER_H
#define TC_FORMATS_BSON_READER_H

#include "engine/decode/decoder.h"
#include "formats/bson/wire.h"

typedef struct {
    tc_decoder d;
    uint8_t type; /* of the element whose key or value is next */
} tc_reader;

typedef struct {
    const uint8_t *at, *end;
    uint8_t type;
} tc_read_position;

#define TC_READER_TITLE "BSON data"
enum { TC_READS_TEXT = false, TC_MAPS_AS_KEYS = false };
TC_UNUSED static const tc_dialect tc_reader_dialect = {.null_name = "null",
                                                       .has_text_keys = true,
                                                       .freezes_keys = true,
                                                       .raw_is_map = true,
                                                       .decimal_class =
                                                           TC_CALLBACK(bson_decimal_class),
                                                       .to_decimal = TC_CALLBACK(bson_to_decimal)};

#include "engine/contracts/reader.h"
#include "formats/bson/scanner.h"

TC_INLINE tc_cursor input_end(const tc_reader *r) { return r->d.input.data + r->d.input.size; }

/* Only the outermost size can tell of input that is cut off. */
TC_INLINE int tc_read_start(tc_reader *r) {
    size_t size = r->d.input.size;
    r->type = r->d.note ? (uint8_t)r->d.note : TC_BSON_DOCUMENT;
    if (r->d.note ||
        tc_likely(size >= 4 && (int64_t)(int32_t)tc_load_le32(r->d.at) <= (int64_t)size))
        return 0;
    tc_decoder_truncated(&r->d);
    return -1;
}

TC_INLINE void tc_read_release(TC_UNUSED tc_reader *r) {}
TC_INLINE bool tc_read_done(tc_reader *r, tc_cursor *p) { return *p == r->d.end; }
TC_INLINE tc_read_position tc_read_mark(tc_reader *r, tc_cursor p) {
    return (tc_read_position){p, r->d.end, r->type};
}

TC_INLINE tc_cursor tc_read_rewind(tc_reader *r, tc_read_position position) {
    r->d.end = position.end;
    r->type = position.type;
    return position.at;
}

TC_INLINE tc_token refuse(tc_reader *r, tc_cursor at, const char *problem) {
    return tc_token_error(tc_decoder_malformed(&r->d, at, problem));
}

TC_INLINE bool has(const tc_reader *r, tc_cursor p, uint64_t size) {
    return tc_likely(size <= (size_t)(r->d.end - p));
}

TC_INLINE tc_token overrun(tc_reader *r, tc_cursor at) {
    return refuse(r, at, "a value runs past the end of its document");
}

/* The `size` bytes at p that a special token, whose code is its type, is made of. */
TC_INLINE tc_token read_fixed(tc_reader *r, tc_cursor *p, uint64_t size) {
    tc_cursor start = *p;
    if (!has(r, start, size)) return overrun(r, start);
    *p += size;
    return (tc_token){TC_TOKEN_SPECIAL, start, {start, (size_t)size}, .code = r->type};
}

TC_INLINE tc_token read_string(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p;
    if (!has(r, start, 4)) return overrun(r, start);
    size_t size = tc_load_le32(start);
    if (tc_unlikely(size == 0) || !has(r, start + 4, size))
        return refuse(r, start, "invalid string length");
    *p += 4 + size;
    if (tc_unlikely((*p)[-1] != 0)) return refuse(r, *p - 1, "a string does not end with zero");
    return tc_token_text(&r->d, start, (tc_span){start + 4, size - 1});
}

/* Text that ends with a zero. */
TC_INLINE tc_token read_name(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p, at = start;
    uint64_t zeros;
    /* The document's closing zero stops this, as do those that the load gives past the input. */
    while (!(zeros = tc_hits_mask(tc_vec_is(tc_vec_load_until(at, input_end(r)), 0))))
        at += TC_VEC_SIZE;
    at += tc_trailing_zeros(zeros);
    if (tc_unlikely(at >= r->d.end))
        return refuse(r, start, "a name runs past the end of its document");
    *p = at + 1;
    return tc_token_text(&r->d, start, (tc_span){start, (size_t)(at - start)});
}

/* The frame is where the enclosing document ends. */
TC_INLINE tc_token read_open(tc_reader *r, tc_cursor *p, tc_token_kind kind) {
    tc_cursor start = *p;
    if (!has(r, start, 4)) return overrun(r, start);
    size_t size = tc_load_le32(start), frame = (size_t)(r->d.end - r->d.input.data);
    if (tc_unlikely(size < 5) || !has(r, start, size))
        return refuse(r, start, "invalid document length");
    if (tc_unlikely(start[size - 1] != 0))
        return refuse(r, start + size - 1, "a document does not end with zero");
    r->d.end = start + size - 1;
    *p += 4;
    return (tc_token){.kind = kind, .start = start, .frame = frame};
}

TC_INLINE tc_token read_binary(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p;
    if (!has(r, start, 5) || !has(r, start + 5, tc_load_le32(start))) return overrun(r, start);
    size_t size = tc_load_le32(start);
    *p += 5 + size;
    if (start[4] == TC_BINARY_GENERIC)
        return (tc_token){.kind = TC_TOKEN_BYTES, .start = start, .span = {start + 5, size}};
    if (start[4] == TC_BINARY_OLD && (size < 4 || tc_load_le32(start + 5) != size - 4))
        return refuse(r, start, "the two lengths of an old binary value differ");
    return (tc_token){TC_TOKEN_SPECIAL, start, {start + 4, size + 1}, .code = TC_BSON_BINARY};
}

/* The rarer types. Those that hold text are special tokens whose content is yet to be read. */
TC_OUTLINE tc_token read_rare(tc_reader *r) {
    tc_cursor *p = &r->d.at;
    switch (r->type) {
    case TC_BSON_BINARY: return read_binary(r, p);
    case TC_BSON_UNDEFINED: return tc_token_of(TC_TOKEN_NULL, *p);
    case TC_BSON_SYMBOL: return read_string(r, p);
    case TC_BSON_OBJECT_ID: return read_fixed(r, p, 12);
    case TC_BSON_DATETIME:
    case TC_BSON_INT64:
    case TC_BSON_TIMESTAMP: return read_fixed(r, p, 8);
    case TC_BSON_DECIMAL128: return read_fixed(r, p, 16);
    case TC_BSON_REGEX:
    case TC_BSON_DB_POINTER:
    case TC_BSON_CODE:
    case TC_BSON_CODE_WITH_SCOPE:
    case TC_BSON_MIN_KEY:
    case TC_BSON_MAX_KEY: return read_fixed(r, p, 0);
    default: return overrun(r, *p);
    }
}

TC_INLINE tc_token tc_read_next(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p;
    uint8_t type = r->type;
    if (type == TC_BSON_STRING) return read_string(r, p);
    if (type == TC_BSON_INT32 && has(r, start, 4)) {
        *p += 4;
        return (tc_token){
            .kind = TC_TOKEN_INT, .start = start, .integer = (int32_t)tc_load_le32(start)};
    }
    if (type == TC_BSON_DOUBLE && has(r, start, 8)) {
        *p += 8;
        return (tc_token){.kind = TC_TOKEN_FLOAT,
                          .start = start,
                          .real = tc_double_from_bits(tc_load_le64(start))};
    }
    if (type == TC_BSON_DOCUMENT) return read_open(r, p, TC_TOKEN_MAP);
    if (type == TC_BSON_ARRAY) return read_open(r, p, TC_TOKEN_SEQ);
    if (type == TC_BSON_NULL) return tc_token_of(TC_TOKEN_NULL, start);
    if (type == TC_BSON_BOOL && has(r, start, 1)) {
        if (tc_unlikely(*start > 1)) return refuse(r, start, "a boolean is neither 0 nor 1");
        return *(*p)++ ? tc_token_of(TC_TOKEN_TRUE, start) : tc_token_of(TC_TOKEN_FALSE, start);
    }
    /* One that 32 bits would hold is special: it needs a class to keep its width. */
    int64_t wide = type == TC_BSON_INT64 && has(r, start, 8) ? (int64_t)tc_load_le64(start) : 0;
    if (wide != (int32_t)wide) {
        *p += 8;
        return (tc_token){.kind = TC_TOKEN_INT, .start = start, .integer = wide};
    }
    r->d.at = start;
    tc_token token = read_rare(r);
    *p = r->d.at;
    return tc_token_by_fields(token);
}

TC_INLINE int tc_read_map_next(tc_reader *r, tc_cursor *p, size_t frame, TC_UNUSED size_t index) {
    tc_cursor at = (*p)++;
    if (at == r->d.end) {
        r->d.end = r->d.input.data + frame;
        return 0;
    }
    r->type = *at;
    if (tc_bson_is_type(r->type)) return 1;
    refuse(r, at,
           r->type == TC_BSON_END ? "a document ends before its length does"
                                  : "invalid element type");
    return -1;
}

/* Whether the token is text that `errors` accepts. */
TC_OUTLINE bool check_text(tc_reader *r, tc_token token) {
    if (token.kind != TC_TOKEN_UTF8) return token.kind != TC_TOKEN_ERROR;
    PyObject *text = tc_decoder_utf8(&r->d, token.span);
    Py_XDECREF(text);
    return text != NULL;
}

/* An item's key says nothing that its place does not. */
TC_INLINE int tc_read_seq_next(tc_reader *r, tc_cursor *p, size_t frame, size_t index) {
    int more = tc_read_map_next(r, p, frame, index);
    if (more <= 0) return more;
    for (tc_cursor at = *p; at < r->d.end && *at < 0x80; at++) {
        if (*at == 0) {
            *p = at + 1;
            return 1;
        }
    }
    return check_text(r, read_name(r, p)) ? 1 : -1;
}

TC_INLINE bool tc_read_key_is(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size) {
    if (!has(r, *p, size + 1) || (*p)[size] != 0 || !tc_text_matches(*p, input_end(r), text, size))
        return false;
    *p += size + 1;
    return true;
}

TC_INLINE tc_token tc_read_key(tc_reader *r, tc_cursor *p) { return read_name(r, p); }
TC_INLINE bool tc_read_key_end(TC_UNUSED tc_reader *r, TC_UNUSED tc_cursor *p) { return true; }

TC_INLINE tc_token tc_read_unwrap(TC_UNUSED tc_reader *r, tc_token token) {
    if (token.kind != TC_TOKEN_SPECIAL || token.code != TC_BSON_INT64) return token;
    return (tc_token){.kind = TC_TOKEN_INT,
                      .start = token.start,
                      .integer = (int64_t)tc_load_le64(token.span.data)};
}

#include "formats/bson/special.h"

#endif
