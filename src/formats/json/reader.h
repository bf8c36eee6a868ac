/* Reads JSON, exactly as RFC 8259 has it. */
#ifndef TC_FORMATS_JSON_READER_H
#define TC_FORMATS_JSON_READER_H

#include "engine/decode/decoder.h"
#include "text/number_parse.h"
#include "text/spaces.h"

typedef struct {
    tc_decoder d;
    PyObject *original; /* the owner of the caller's bytes while a copy is read, or else NULL */
    const uint8_t *original_data;
} tc_reader;

typedef const uint8_t *tc_read_position;

#define TC_READER_TITLE "JSON"
#define TC_READER_HAS_STATE
enum { TC_READS_TEXT = true, TC_MAPS_AS_KEYS = false };
TC_UNUSED static const tc_dialect tc_reader_dialect = {
    .null_name = "null", .is_text = true, .has_base64 = true, .has_text_keys = true};

#include "engine/contracts/reader.h"
#include "engine/mixins/plain_reader.h"
#include "formats/json/cut.h"
#include "formats/json/relaxed.h"
#include "formats/json/scanner.h"
#include "formats/json/strings.h"

/* Moves past whitespace and returns the byte there, or 0 at the end. */
TC_INLINE uint8_t peek(const tc_reader *r, tc_cursor *p) {
    tc_cursor end = r->d.end;
    if (tc_likely(end - *p >= 2)) {
        if (tc_likely(**p > ' ')) return **p;
        if (**p == ' ' && (*p)[1] > ' ') return *++*p;
    }
    *p = tc_skip_spaces(*p, end);
    return tc_likely(*p < end) ? **p : 0;
}

TC_INLINE bool tc_read_done(tc_reader *r, tc_cursor *p) {
    return tc_likely(*p == r->d.end) || (*p = tc_skip_spaces(*p, r->d.end)) == r->d.end;
}

TC_COLD TC_UNUSED static void *refuse_byte(tc_decoder *d, tc_cursor p, const char *problem) {
    return p == d->end ? tc_decoder_truncated(d) : tc_decoder_malformed(d, p, problem);
}

/* `p` is where an item or a key should be. */
TC_COLD TC_UNUSED static void *refuse_item(tc_decoder *d, tc_cursor p, bool is_key) {
    tc_cursor before = p;
    while (before > d->input.data && tc_is_space(before[-1])) before--;
    if (p < d->end && *p == (is_key ? '}' : ']') && before > d->input.data && before[-1] == ',')
        return refuse_byte(d, p, is_key ? "trailing comma in object" : "trailing comma in array");
    if (!is_key) return refuse_byte(d, p, "invalid character");
    return refuse_byte(d, p, d->skipping ? "expected '\"'" : "object keys must be strings");
}

/* Matches a word that the input may cut off. Leaves the cursor in d->at. */
TC_OUTLINE bool read_word(tc_decoder *d, tc_cursor p, const char *word) {
    tc_cursor named = p + tc_min(d->skipping ? 1 : strlen(word), (size_t)(d->end - p));
    for (; *word; word++, p++) {
        if (p == d->end) return tc_decoder_truncated(d) != NULL;
        if (*p != (uint8_t)*word)
            return tc_decoder_malformed_as(d, p, named, "invalid character") != NULL;
    }
    d->at = p;
    return true;
}

TC_INLINE tc_token read_literal(tc_reader *r, tc_cursor *p, const char *word, tc_token_kind kind) {
    tc_cursor start = *p;
    size_t size = strlen(word);
    if (tc_unlikely((size_t)(r->d.end - start) < size ||
                    memcmp(start + size - 4, word + size - 4, 4) != 0) &&
        !read_word(&r->d, start, word))
        return tc_token_error(NULL);
    *p += size;
    return tc_token_of(kind, start);
}

/* What is not a well-formed number, though it may be NaN or Infinity. `fault` is the offending
 * byte. */
TC_COLD TC_UNUSED static tc_token read_non_number(tc_decoder *d, tc_cursor start, tc_cursor fault) {
    bool has_digits = fault > start + (*start == '-');
    bool infinity = !has_digits && fault < d->end && *fault == 'I';
    if (d->options->allow_nan && (infinity || *start == 'N')) {
        if (!read_word(d, fault, infinity ? "Infinity" : "NaN")) return tc_token_error(NULL);
        return (tc_token){TC_TOKEN_FLOAT,
                          start,
                          {start, (size_t)(d->at - start)},
                          .real = !infinity       ? (double)NAN
                                  : *start == '-' ? -(double)INFINITY
                                                  : (double)INFINITY};
    }
    if (fault == start) return tc_token_error(refuse_item(d, start, false));
    return tc_token_error(tc_decoder_malformed(
        d, fault,
        has_digits || (fault == d->end && !d->skipping) ? "invalid number" : "invalid character"));
}

TC_INLINE tc_token read_number(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p;
    tc_number number = tc_parse_number(start, r->d.end);
    tc_span digits = {start, (size_t)(number.end - start)};
    *p = number.end;
    if (number.kind == TC_NUMBER_INT)
        return (tc_token){TC_TOKEN_INT, start, digits, .integer = number.integer};
    if (tc_likely(number.kind == TC_NUMBER_FLOAT))
        return (tc_token){TC_TOKEN_FLOAT, start, digits, .real = number.real};
    if (number.kind != TC_NUMBER_INVALID || (r->d.options->read_number && r->d.options->allow_nan))
        return (tc_token){TC_TOKEN_SPECIAL, start, digits, .code = number.kind};
    tc_token token = read_non_number(&r->d, start, number.end);
    *p = r->d.at;
    if (token.kind == TC_TOKEN_ERROR) return tc_token_error(NULL);
    return (tc_token){TC_TOKEN_FLOAT, start, {start, token.span.size}, .real = token.real};
}

TC_INLINE tc_token read_string(tc_reader *r, tc_cursor *p) {
    tc_cursor quote = *p;
    tc_vec v = tc_vec_load_until(quote + 1, r->d.end);
    uint64_t stops = tc_vec_not_plain(v), quotes = tc_hits_mask(tc_vec_is(v, '"'));
    if (tc_likely(quotes & stops & (0 - stops))) {
        size_t size = tc_trailing_zeros(quotes);
        *p += size + 2;
        return (tc_token){.kind = TC_TOKEN_ASCII, .start = quote, .span = {quote + 1, size}};
    }
    tc_token token = read_any_string(&r->d, quote);
    *p = r->d.at;
    if (tc_unlikely(token.kind == TC_TOKEN_ERROR)) return tc_token_error(NULL);
    /* Restating the kinds lets the compiler branch straight to what handles each. */
    if (token.kind == TC_TOKEN_ASCII)
        return (tc_token){.kind = TC_TOKEN_ASCII, .start = quote, .span = token.span};
    return (tc_token){.kind = TC_TOKEN_UTF8, .start = quote, .span = token.span};
}

TC_INLINE tc_token tc_read_next(tc_reader *r, tc_cursor *p) {
    uint8_t byte = peek(r, p);
    if (byte == '"') return read_string(r, p);
    if (byte < '[')
        return tc_likely(byte) ? read_number(r, p) : tc_token_error(refuse_item(&r->d, *p, false));
    if (byte == '[') return tc_token_of(TC_TOKEN_SEQ, (*p)++);
    if (byte == '{') return tc_token_of(TC_TOKEN_MAP, (*p)++);
    if (byte == 'n') return read_literal(r, p, "null", TC_TOKEN_NULL);
    if (byte == 'f') return read_literal(r, p, "false", TC_TOKEN_FALSE);
    if (byte == 't') return read_literal(r, p, "true", TC_TOKEN_TRUE);
    return tc_token_error(refuse_item(&r->d, *p, false));
}

/* A number that needs arbitrary precision, or any float if there is a float_hook. */
TC_UNUSED static PyObject *tc_read_special(tc_reader *r, tc_token token, TC_UNUSED int depth) {
    tc_decoder *d = &r->d;
    if (d->options->read_number)
        return d->options->read_number(
            d, token.span, token.kind == TC_TOKEN_SPECIAL ? (int)token.code : TC_NUMBER_FLOAT);
    if (token.kind == TC_TOKEN_SPECIAL && token.code == TC_NUMBER_BIG_INT)
        return tc_decoder_big_int(d, token.start, token.span);
    if (!d->options->format_hook)
        return tc_decoder_hard_float(d, token.start, token.span, &token.real)
                   ? tc_float_new(token.real)
                   : NULL;
    PyObject *text = tc_str_from_ascii(token.span.data, token.span.size);
    PyObject *value =
        text ? tc_decoder_call(d, token.start, d->options->format_hook, text, NULL) : NULL;
    Py_XDECREF(text);
    return value ? value : tc_decoder_blame_value(d, token.start);
}

TC_INLINE PyObject *tc_read_native(tc_reader *r, tc_token token, TC_UNUSED tc_kinds wanted,
                                   int depth) {
    return tc_read_special(r, token, depth);
}

TC_INLINE bool tc_read_is_datetime(TC_UNUSED tc_token token) { return false; }

TC_INLINE tc_read_position tc_read_mark(TC_UNUSED tc_reader *r, tc_cursor p) { return p; }
TC_INLINE tc_cursor tc_read_rewind(TC_UNUSED tc_reader *r, tc_read_position position) {
    return position;
}

TC_INLINE int read_separator(tc_reader *r, tc_cursor *p, size_t index, uint8_t closer,
                             const char *expected) {
    uint8_t byte = peek(r, p);
    if (byte == closer) {
        ++*p;
        return 0;
    }
    if (index == 0) return 1;
    if (tc_unlikely(byte != ',')) {
        refuse_byte(&r->d, *p, expected);
        return -1;
    }
    ++*p;
    return 1;
}

TC_INLINE int tc_read_seq_next(tc_reader *r, tc_cursor *p, TC_UNUSED size_t frame, size_t index) {
    return read_separator(r, p, index, ']', "expected ',' or ']'");
}

TC_INLINE int tc_read_map_next(tc_reader *r, tc_cursor *p, TC_UNUSED size_t frame, size_t index) {
    return read_separator(r, p, index, '}', "expected ',' or '}'");
}

TC_INLINE bool tc_read_key_is(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size) {
    if (peek(r, p) != '"' || (size_t)(r->d.end - *p) < size + 3) return false;
    tc_cursor after = *p + 1 + size;
    if (!tc_text_matches(*p + 1, r->d.end, text, size)) return false;
    if (tc_unlikely(memcmp(after, "\":", 2) != 0)) {
        if (*after != '"') return false;
        after = tc_skip_spaces(after + 1, r->d.end) - 1;
        if (after + 1 == r->d.end || after[1] != ':') return false;
    }
    *p = after + 2;
    return true;
}

TC_INLINE tc_token tc_read_key(tc_reader *r, tc_cursor *p) {
    return tc_likely(peek(r, p) == '"') ? read_string(r, p)
                                        : tc_token_error(refuse_item(&r->d, *p, true));
}

TC_INLINE bool tc_read_key_end(tc_reader *r, tc_cursor *p) {
    if (tc_unlikely(peek(r, p) != ':')) return refuse_byte(&r->d, *p, "expected ':'") != NULL;
    ++*p;
    return true;
}

#endif
