/* Finds where JSON has been cut off, for `partial`. Part of reader.h. */
#ifndef TC_FORMATS_JSON_CUT_H
#define TC_FORMATS_JSON_CUT_H

#include "engine/decode/cut.h"
#include "formats/json/scanner.h"
#include "formats/json/strings.h"

#define TC_READS_CUT_INPUT

/* Where the number or the word that the input ends in starts, or else the end. */
TC_INLINE tc_cursor start_of_last_word(tc_cursor start, tc_cursor p) {
    while (p > start && !ends_scalar[p[-1]] && !strchr("[{:\"", p[-1])) p--;
    return p;
}

/* Those of a block's quotes that have an odd number of backslashes before them. */
TC_INLINE uint64_t escaped_quotes(tc_cursor start, tc_cursor block, uint64_t suspects) {
    uint64_t escaped = 0;
    for (; suspects; suspects &= suspects - 1) {
        tc_cursor quote = block + tc_trailing_zeros(suspects), p = quote;
        while (p > start && p[-1] == '\\') p--;
        if ((quote - p) % 2) escaped |= lowest_bit(suspects);
    }
    return escaped;
}

/* It looks only at quotes and brackets. Where those mislead it, reading finds a fault first. */
TC_OUTLINE bool tc_read_find_cut(tc_reader *r, tc_cut *cut) {
    tc_cursor end = r->d.end, last_quote = NULL;
    uint64_t in_string = 0;
    size_t depth = 0;
    for (size_t offset = 0; offset < r->d.input.size; offset += BLOCK) {
        tc_cursor block = r->d.input.data + offset;
        block_bytes bytes = load_block(block, end);
        if (offset % (1 << 20) == 0 && offset > 0 && !tc_decoder_look_for_signals(&r->d))
            return false;
        uint64_t quotes = BLOCK_IS(bytes, '"');
        if (in_string && !quotes) continue;
        uint64_t suspects = quotes & (BLOCK_IS(bytes, '\\') << 1 | 1);
        if (tc_unlikely(suspects)) quotes &= ~escaped_quotes(r->d.input.data, block, suspects);
        if (quotes) last_quote = block + BLOCK - 1 - tc_leading_zeros(quotes);
        uint64_t strings = running_parity(quotes) ^ in_string;
        in_string = 0 - (strings >> 63);
        uint64_t openers = BLOCK_IS_EITHER(bytes, '[', '{') & ~strings;
        uint64_t brackets = openers | (BLOCK_IS_EITHER(bytes, ']', '}') & ~strings);
        for (; brackets; brackets &= brackets - 1) {
            /* A closing bracket is stored too, above the top, which saves a branch. */
            size_t at = tc_trailing_zeros(brackets);
            cut->containers[tc_min(depth, TC_MAX_DEPTH)] = block + at;
            depth += 2 * (openers >> at & 1) - 1;
        }
    }
    cut->depth = depth <= TC_MAX_DEPTH ? (int)depth : 0;
    cut->scalar = in_string ? last_quote : start_of_last_word(r->d.input.data, end);
    cut->is_text = in_string != 0;
    cut->is_number = !in_string && cut->scalar < end && tc_is_digit(end[-1]);
    return true;
}

/* The whole characters of the string that starts at `quote` and has no end. */
TC_OUTLINE PyObject *tc_read_cut_text(tc_reader *r, tc_cursor quote) {
    tc_decoder *d = &r->d;
    tc_cursor p = quote + 1;
    uint64_t stops;
    while (!(stops = tc_vec_needs_escape(tc_vec_load_until(p, d->end)))) p += TC_VEC_SIZE;
    p += tc_trailing_zeros(stops);
    tc_span text = {quote + 1, (size_t)(p - quote - 1)};
    if (p != d->end) {
        tc_token token = read_escaped_string(d, quote, p, 0);
        if (token.kind == TC_TOKEN_ERROR && !tc_decoder_forgive_cut(d)) return NULL;
        text = token.span;
    }
    return tc_decoder_utf8(d, d->end[-1] < 0x80 ? text : whole_characters(text));
}

#endif
