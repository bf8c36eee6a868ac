/* Reads BON8. */
#ifndef TC_FORMATS_BON8_READER_H
#define TC_FORMATS_BON8_READER_H

#include "engine/decode/decoder.h"
#include "formats/bon8/wire.h"

typedef struct {
    tc_decoder d;
} tc_reader;

typedef const uint8_t *tc_read_position;

/* For a well-formed value from inside a container: the byte that it lacks to stand alone, or 0. */
static uint8_t missing_end(const uint8_t *p, const uint8_t *end) {
    while (p < end && !(starts_character(p, end) && (p = end_of_text(p, end)) == end))
        if ((p += tc_min(code_size(*p), (size_t)(end - p))) == end) return 0;
    return BON8_END_TEXT;
}

#define TC_READER_TITLE "BON8 data"
enum { TC_READS_TEXT = false, TC_MAPS_AS_KEYS = false };
TC_UNUSED static const tc_dialect tc_reader_dialect = {.null_name = "null",
                                                       .has_base64 = true,
                                                       .has_text_keys = true,
                                                       .has_counts = true,
                                                       .missing_end = missing_end};

#include "engine/mixins/counted_reader.h"
#include "engine/mixins/plain_reader.h"

/* Text that the end of the input stops is cut off, unless a splitter has seen what follows. */
TC_INLINE tc_token read_text(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p, end = r->d.end;
    uint64_t high = tc_vec_high(tc_vec_load_until(start, end));
    tc_cursor stop = start + (high ? tc_trailing_zeros(high) : 0);
    bool ascii = high && !starts_character(stop, end);
    if (!ascii && (stop = end_of_text(stop, end)) == end) {
        if (!r->d.note) return cut_off(r);
        *p = end;
    } else {
        *p = stop + (*stop == BON8_END_TEXT);
    }
    tc_span text = {start, (size_t)(stop - start)};
    if (ascii) return (tc_token){.kind = TC_TOKEN_ASCII, .start = start, .span = text};
    return (tc_token){.kind = TC_TOKEN_UTF8, .start = start, .span = text};
}

TC_INLINE tc_token read_packed_int(tc_reader *r, tc_cursor *p, size_t size) {
    tc_cursor start = *p;
    if (tc_unlikely((size_t)(r->d.end - start) < size)) return cut_off(r);
    *p += size;
    bool negative = start[1] >= 0xc0;
    int64_t n = start[0] - packed_ints[size - 2].first_lead;
    n = negative ? n << 6 | (start[1] & 0x3f) : n << 7 | start[1];
    for (size_t i = 2; i < size; i++) n = n << 8 | start[i];
    return int_token(start, negative ? packed_ints[size - 2].first_negative - n
                                     : packed_ints[size - 2].first_positive + n);
}

TC_INLINE tc_token read_wide_number(tc_reader *r, tc_cursor *p, uint8_t code, size_t size) {
    tc_cursor start = *p;
    if (tc_unlikely((size_t)(r->d.end - start) <= size)) return cut_off(r);
    *p += 1 + size;
    uint64_t bits = tc_load_be(start + 1, size);
    if (code <= BON8_INT64) return int_token(start, size == 4 ? (int32_t)bits : (int64_t)bits);
    return float_token(start,
                       size == 4 ? tc_float_from_bits((uint32_t)bits) : tc_double_from_bits(bits));
}

TC_INLINE tc_token tc_read_next(tc_reader *r, tc_cursor *p) {
    tc_cursor start = *p;
    if (tc_unlikely(start == r->d.end)) return cut_off(r);
    uint8_t code = *start;
    if (starts_character(start, r->d.end) || code == BON8_END_TEXT) return read_text(r, p);
    if (is_lead(code)) {
        if (code < 0xe0) return read_packed_int(r, p, 2);
        return code < 0xf0 ? read_packed_int(r, p, 3) : read_packed_int(r, p, 4);
    }
    if (code >= BON8_INT32 && code < BON8_ZERO)
        return code & 1 ? read_wide_number(r, p, code, 8) : read_wide_number(r, p, code, 4);
    ++*p;
    if (code < BON8_INT32) {
        size_t count = code - (size_t)(code < BON8_OBJECT ? BON8_ARRAY : BON8_OBJECT);
        size_t frame = count == BON8_UNCOUNTED ? UNCOUNTED : count;
        if (code < BON8_OBJECT)
            return (tc_token){.kind = TC_TOKEN_SEQ, .start = start, .frame = frame};
        return (tc_token){.kind = TC_TOKEN_MAP, .start = start, .frame = frame};
    }
    if (code < BON8_FIRST_LEAD)
        return int_token(start,
                         code < BON8_MINUS_ONE ? code - BON8_ZERO : BON8_MINUS_ONE - 1 - code);
    if (code == BON8_NULL) return tc_token_of(TC_TOKEN_NULL, start);
    if (code == BON8_FALSE) return tc_token_of(TC_TOKEN_FALSE, start);
    if (code == BON8_TRUE) return tc_token_of(TC_TOKEN_TRUE, start);
    if (tc_likely(code != BON8_END_CONTAINER)) return float_token(start, code - BON8_FLOAT_ZERO);
    return tc_token_error(tc_decoder_malformed(&r->d, start, "unexpected end of a container"));
}

/* No token is special. */
TC_UNUSED static PyObject *tc_read_special(TC_UNUSED tc_reader *r, TC_UNUSED tc_token token,
                                           TC_UNUSED int depth) {
    Py_UNREACHABLE();
}

TC_INLINE PyObject *tc_read_native(tc_reader *r, tc_token token, TC_UNUSED tc_kinds wanted,
                                   int depth) {
    return tc_read_special(r, token, depth);
}

TC_INLINE bool tc_read_is_datetime(TC_UNUSED tc_token token) { return false; }

TC_INLINE int tc_read_seq_next(tc_reader *r, tc_cursor *p, size_t frame, size_t index) {
    return read_until_break(r, p, frame, index, BON8_END_CONTAINER);
}

TC_INLINE bool tc_read_key_is(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size) {
    if (tc_unlikely((size_t)(r->d.end - *p) <= size)) return false;
    tc_cursor stop = *p + size;
    if (*stop != BON8_END_TEXT && (size == 0 || starts_character(stop, r->d.end))) return false;
    if (!tc_text_matches(*p, r->d.end, text, size)) return false;
    *p = stop + (*stop == BON8_END_TEXT);
    return true;
}

TC_INLINE tc_token tc_read_key(tc_reader *r, tc_cursor *p) {
    if (tc_unlikely(*p == r->d.end)) return cut_off(r);
    if (tc_likely(starts_character(*p, r->d.end) || **p == BON8_END_TEXT)) return read_text(r, p);
    return tc_token_error(tc_decoder_malformed(&r->d, *p, "object keys must be text"));
}

#endif
