/* Reads JSON strings that are long, or have escapes. Part of reader.h. */
#ifndef TC_FORMATS_JSON_STRINGS_H
#define TC_FORMATS_JSON_STRINGS_H

#include "engine/contracts/reader.h"
#include "text/escape.h"

/* The value of four hexadecimal digits, or a negative number. */
TC_INLINE int32_t hex_quad(tc_cursor p) {
    return tc_hex_values[p[0]] * 4096 | tc_hex_values[p[1]] * 256 | tc_hex_values[p[2]] * 16 |
           tc_hex_values[p[3]];
}

/* `p` is at a \u whose digits are wrong or missing. */
TC_COLD TC_UNUSED static void *refuse_hex_quad(tc_decoder *d, tc_cursor p) {
    for (p += 2; p < d->end && tc_hex_values[*p] >= 0;) p++;
    if (p == d->end) return tc_decoder_truncated(d);
    return tc_decoder_malformed_as(d, p, p + 1, "invalid character in unicode escape");
}

/* `p` is at the escape of a surrogate. Leaves the cursor in d->at. */
TC_OUTLINE uint8_t *unescape_surrogate(tc_decoder *d, tc_cursor p, uint8_t *out, uint32_t unit) {
    tc_cursor next = p + 6;
    size_t left = (size_t)(d->end - next);
    const char *problem = "invalid utf-16 surrogate pair";
    tc_cursor named = d->at = next;
    if (unit < 0xdc00) {
        if (left < 2 && (left == 0 || *next == '\\')) return tc_decoder_truncated(d);
        if (next[0] == '\\' && next[1] == 'u') {
            int32_t low = left >= 6 ? hex_quad(next + 2) : -1;
            if (low < 0) return refuse_hex_quad(d, next);
            named = next + 6;
            if (low >= 0xdc00 && low < 0xe000) {
                d->at = named;
                return tc_utf8_put(out,
                                   0x10000 + ((unit - 0xd800) << 10) + ((uint32_t)low - 0xdc00));
            }
        } else {
            problem = d->skipping ? "unexpected end of hex escape"
                                  : "unexpected end of escaped utf-16 surrogate pair";
        }
    }
    if (d->options->errors == TC_ERRORS_STRICT)
        return tc_decoder_malformed_as(d, p, named, problem);
    if (d->options->errors == TC_ERRORS_PASS) return tc_utf8_put(out, unit);
    /* A byte that is never UTF-8, which is then replaced or ignored like any other. */
    *out = 0xff;
    return out + 1;
}

TC_COLD TC_UNUSED static void *refuse_in_string(tc_decoder *d, tc_cursor p) {
    if (d->end - p < 2 && (p >= d->end || *p == '\\')) return tc_decoder_truncated(d);
    if (*p != '\\') return tc_decoder_malformed(d, p, "invalid character");
    if (p[1] == 'u') return refuse_hex_quad(d, p);
    if (d->skipping) return tc_decoder_malformed(d, p + 1, "invalid escaped character");
    return tc_decoder_malformed_as(d, p + 1, p + 2, "invalid escape character in string");
}

TC_INLINE tc_token text_token(tc_cursor quote, const uint8_t *data, const uint8_t *end,
                              uint64_t high) {
    return (tc_token){.kind = high ? TC_TOKEN_UTF8 : TC_TOKEN_ASCII,
                      .start = quote,
                      .span = {data, (size_t)(end - data)}};
}

TC_INLINE tc_token broken_text(TC_UNUSED const void *raised, const uint8_t *data,
                               const uint8_t *end) {
    return (tc_token){.kind = TC_TOKEN_ERROR, .span = {data, (size_t)(end - data)}};
}

/* Unescapes into the scratch. `p` is at the first byte that is not plain text. If the input is
 * truncated, the error's token has the text so far. */
TC_OUTLINE tc_token read_escaped_string(tc_decoder *d, tc_cursor quote, tc_cursor p,
                                        uint64_t high) {
    enum { ROOM = 2 * TC_WIDEST_VEC };
    tc_cursor end = d->end;
    size_t done = (size_t)(p - quote - 1);
    uint8_t *base = tc_decoder_scratch(d, done + ROOM);
    if (!base) return tc_token_error(NULL);
    uint8_t *out = (uint8_t *)memcpy(base, quote + 1, done) + done;
    const uint8_t *limit = base + d->workspace->scratch_capacity - ROOM;
    d->scratch_origin = quote + 1;
    for (;;) {
        if (tc_unlikely(out > limit)) {
            done = (size_t)(out - base);
            if (!(base = tc_decoder_scratch(d, done + ROOM))) return tc_token_error(NULL);
            out = base + done;
            limit = base + d->workspace->scratch_capacity - ROOM;
        }
        if (end - p >= 2 && *p == '\\') {
            int32_t unit;
            if (p[1] != 'u') {
                if (tc_unlikely(!(*out++ = tc_unescapes[p[1]]))) break;
                p += 2;
            } else if (tc_unlikely(end - p < 6 || (unit = hex_quad(p + 2)) < 0)) {
                break;
            } else if (tc_unlikely(tc_is_surrogate((uint32_t)unit))) {
                uint8_t *after = unescape_surrogate(d, p, out, (uint32_t)unit);
                if (!after) return broken_text(NULL, base, out);
                out = after;
                high = 1;
                p = d->at;
            } else {
                out = tc_utf8_put(out, (uint32_t)unit);
                high |= (uint32_t)unit >> 7;
                p += 6;
            }
            continue;
        }
        tc_vec v = tc_vec_load_until(p, end);
        uint64_t stops = tc_vec_needs_escape(v);
        tc_vec_store(out, v);
        if (!stops) {
            high |= tc_vec_high(v);
            p += TC_VEC_SIZE;
            out += TC_VEC_SIZE;
            continue;
        }
        high |= tc_vec_high(v) & (stops ^ (stops - 1));
        p += tc_trailing_zeros(stops);
        out += tc_trailing_zeros(stops);
        if (tc_unlikely(p == end)) break;
        if (*p == '"') {
            d->at = p + 1;
            return text_token(quote, base, out, high);
        }
        if (tc_unlikely(*p != '\\' || end - p < 2)) break;
    }
    return broken_text(refuse_in_string(d, p), base, out);
}

/* Text without the start of a character that its end has cut off. Other faults stay in it. */
TC_UNUSED static tc_span whole_characters(tc_span text) {
    for (size_t have = 1; have <= 3 && have <= text.size; have++) {
        const uint8_t *lead = text.data + text.size - have;
        if ((*lead & 0xc0) == 0x80) continue;
        size_t size = *lead >= 0xf0 ? 4 : *lead >= 0xe0 ? 3 : *lead >= 0xc0 ? 2 : 1;
        if (size <= have) break;
        /* The least second byte that may follow the lead, and the least of the others. */
        uint8_t completed[4] = {0, *lead == 0xe0 ? 0xa0 : *lead == 0xf0 ? 0x90 : 0x80, 0x80, 0x80};
        memcpy(completed, lead, have);
        if (tc_utf8_measure(completed, size).ceiling) text.size -= have;
        break;
    }
    return text;
}

/* Any string. Leaves the cursor in d->at. */
TC_OUTLINE tc_token read_any_string(tc_decoder *d, tc_cursor quote) {
    tc_cursor p = quote + 1, end = d->end;
    uint64_t high = 0, stops;
    for (;; p += TC_VEC_SIZE) {
        /* Past the end it gives zeros, which stop the scan. */
        tc_vec v = tc_vec_load_until(p, end);
        stops = tc_vec_needs_escape(v);
        high |= tc_vec_high(v) & (stops ^ (stops - 1));
        if (stops) break;
    }
    p += tc_trailing_zeros(stops);
    if (p == end || *p != '"') return read_escaped_string(d, quote, p, high);
    d->at = p + 1;
    return text_token(quote, quote + 1, p, high);
}

#endif
