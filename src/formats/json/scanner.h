/* Skips JSON, 64 bytes at a time. Part of reader.h.
 *
 * Each kind of byte in a block becomes a mask, with bit i for byte i. Strings are found as in
 * Langdale and Lemire's "Parsing Gigabytes of JSON per Second", and the grammar is then checked on
 * whole masks too:
 *
 * 1. A value or a key starts exactly after each comma and colon, and after each opening bracket
 *    that no closing one follows.
 * 2. In an object, what starts after a comma or the bracket is a key, which must be a string.
 * 3. The colons are exactly what follows the keys.
 *
 * Only brackets, escapes, numbers and words are visited one by one. Every fault sets a bit in
 * `wrong`, at or before the comma or bracket that ends its entry. */
#ifndef TC_FORMATS_JSON_SCANNER_H
#define TC_FORMATS_JSON_SCANNER_H

#include "engine/contracts/scanner.h"
#include "formats/json/strings.h"
#include "text/number_parse.h"
#include "text/spaces.h"

#define TC_HAS_SCANNER

enum { BLOCK = 64, BLOCK_VECTORS = BLOCK / TC_VEC_SIZE };

typedef struct {
    tc_vec parts[BLOCK_VECTORS];
} block_bytes;

/* The mask of a block, given the mask of one vector `v`. */
#define BLOCK_MASK(bytes, mask_of_v)                                      \
    __extension__({                                                       \
        uint64_t whole_mask = 0;                                          \
        _Pragma("GCC unroll 8") for (int i = 0; i < BLOCK_VECTORS; i++) { \
            tc_vec v = (bytes).parts[i];                                  \
            whole_mask |= (mask_of_v) << (i * TC_VEC_SIZE);               \
        }                                                                 \
        whole_mask;                                                       \
    })

#define BLOCK_IS(bytes, byte) BLOCK_MASK(bytes, tc_hits_mask(tc_vec_is(v, byte)))
#define BLOCK_IS_EITHER(bytes, one, other) \
    BLOCK_MASK(bytes, tc_hits_mask(tc_hits_or(tc_vec_is(v, one), tc_vec_is(v, other))))

/* Past the end it has zeros, which are wrong anywhere. */
TC_INLINE block_bytes load_block(tc_cursor p, tc_cursor end) {
    block_bytes bytes;
    size_t left = (size_t)(end - p);
    if (tc_likely(left >= BLOCK)) {
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK_VECTORS; i++)
            bytes.parts[i] = tc_vec_load(p + i * TC_VEC_SIZE);
    } else {
#pragma GCC unroll 8
        for (size_t i = 0; i < BLOCK_VECTORS; i++)
            bytes.parts[i] = tc_vec_load_until(p + tc_min(i * TC_VEC_SIZE, left), end);
    }
    return bytes;
}

TC_INLINE uint64_t lowest_bit(uint64_t mask) { return mask & (0 - mask); }

/* The bits below the lowest one, or all if there is none. */
TC_INLINE uint64_t below_lowest(uint64_t mask) { return ~mask & (mask - 1); }

/* Each bit becomes the parity of itself and those below it. */
TC_INLINE uint64_t running_parity(uint64_t mask) {
#pragma GCC unroll 6
    for (int i = 0; i < 6; i++) mask ^= mask << (1 << i);
    return mask;
}

/* For each bit of `from`, the first byte after it that is not in `run`; the two share no bit. A bit
 * added to itself makes a carry, which ripples through the run and, in *carry, into the next block.
 */
TC_INLINE uint64_t next_outside(uint64_t from, uint64_t run, uint64_t *carry) {
    uint64_t sum = (from | run) + from + *carry;
    *carry = (from | (run & ~sum)) >> 63;
    return sum & ~run;
}

typedef struct {
    uint64_t first_is_escaped; /* in the next block */
    tc_cursor low_surrogate;   /* the escape that completes the last pair */
} escape_state;

TC_INLINE bool is_unicode_escape(tc_cursor p, tc_cursor end, escape_state *state) {
    int32_t unit = end - p >= 6 ? hex_quad(p + 2) : -1;
    if (tc_likely(!tc_is_surrogate((uint32_t)unit))) return unit >= 0;
    if (unit >= 0xdc00) return p == state->low_surrogate;
    state->low_surrogate = p + 6;
    return end - p >= 12 && p[6] == '\\' && p[7] == 'u' && (hex_quad(p + 8) & ~0x3ff) == 0xdc00;
}

/* Returns the bytes that a backslash escapes. */
TC_INLINE uint64_t scan_escapes(tc_cursor block, tc_cursor end, uint64_t backslashes,
                                escape_state *state, uint64_t *wrong) {
    uint64_t escaped = state->first_is_escaped, bit = 0;
    for (backslashes &= ~escaped; backslashes; backslashes &= ~(bit | bit << 1)) {
        tc_cursor p = block + tc_trailing_zeros(backslashes);
        bit = lowest_bit(backslashes);
        escaped |= bit << 1;
        if (tc_unlikely(end - p < 2 ||
                        !(p[1] == 'u' ? is_unicode_escape(p, end, state) : tc_unescapes[p[1]])))
            *wrong |= bit;
    }
    state->first_is_escaped = bit >> 63;
    return escaped;
}

/* The open containers as the bits after a leading 1, innermost last, with 1 for an object. The
 * first is the one whose entries are being passed. */
enum { NONE_OPEN = 1, ONE_OPEN = 2, TWO_OPEN = 4 };

typedef struct {
    uint64_t in_object;   /* the bytes whose innermost container is an object */
    uint64_t outermost;   /* the bytes that lie directly in the first container */
    uint64_t last_closer; /* the bracket that closes the first container, or 0 */
} nesting;

TC_INLINE nesting scan_brackets(tc_cursor block, uint64_t openers, uint64_t closers,
                                uint64_t *containers, uint64_t too_deep, uint64_t *wrong) {
    uint64_t open = *containers;
    nesting found = {0 - (open & 1), 0 - (uint64_t)(open < TWO_OPEN), 0};
    for (uint64_t brackets = openers | closers; brackets; brackets &= brackets - 1) {
        uint64_t bit = lowest_bit(brackets), later = brackets ^ (0 - brackets), before = open;
        uint64_t is_curly = block[tc_trailing_zeros(brackets)] >> 5 & 1;
        if (bit & openers) {
            open = open << 1 | is_curly;
            if (tc_unlikely(open >= too_deep)) return *wrong |= bit, found;
            if (before < TWO_OPEN) found.outermost ^= later;
        } else {
            if (tc_unlikely((open & 1) != is_curly)) return *wrong |= bit, found;
            open >>= 1;
            if (open == NONE_OPEN) return found.last_closer = bit, found;
            if (open < TWO_OPEN) found.outermost ^= later;
        }
        found.in_object ^= later & (0 - ((before ^ open) & 1));
    }
    *containers = open;
    return found;
}

static const bool ends_scalar[256] = {[' '] = true, ['\t'] = true, ['\n'] = true, ['\r'] = true,
                                      [','] = true, [']'] = true,  ['}'] = true};

/* Whether a number or a word starts at p, and something that may end it follows. */
TC_OUTLINE bool is_any_scalar(tc_cursor p, tc_cursor end) {
    if (end - p < 2) return false;
    const char *word = *p == 'n' ? "null" : *p == 't' ? "true" : *p == 'f' ? "false" : NULL;
    if (word) {
        size_t size = strlen(word);
        return (size_t)(end - p) > size && memcmp(p, word, size) == 0 && ends_scalar[p[size]];
    }
    tc_number number = tc_parse_number_plain(p, end);
    return number.kind != TC_NUMBER_INVALID && number.end < end && ends_scalar[*number.end];
}

/* The same for the usual ones, reading up to SCALAR_REACH bytes. It may refuse good ones. */
enum { SCALAR_REACH = 34 };

TC_INLINE bool is_usual_scalar(tc_cursor p) {
    if (*p > '9') {
        size_t is_false = *p == 'f';
        const char *tail = is_false ? "alse" : *p == 't' ? "true" : "null";
        return memcmp(p + is_false, tail, 4) == 0 && ends_scalar[p[4 + is_false]];
    }
    size_t negative = *p == '-';
    uint64_t stops = tc_non_digits(p) ^ negative;
    size_t size = tc_trailing_zeros(stops);
    if (size == negative || ((p[negative] == '0') & (size > negative + 1))) return false;
    if (p[size] != '.') return ends_scalar[p[size]];
    size_t with_fraction = tc_trailing_zeros(stops & (stops - 1));
    return with_fraction > size + 1 && ends_scalar[p[with_fraction]];
}

/* The first of `starts` that is no number or word, or 0. */
TC_INLINE uint64_t scan_scalars(tc_cursor block, tc_cursor end, uint64_t starts) {
    size_t left = (size_t)(end - block);
    for (; starts; starts &= starts - 1) {
        size_t at = tc_trailing_zeros(starts);
        if (tc_unlikely(at + SCALAR_REACH > left || !is_usual_scalar(block + at)) &&
            !(at < left && is_any_scalar(block + at, end)))
            break;
    }
    return lowest_bit(starts);
}

/* The first of `keys`, which are opening quotes, that is wanted or has an escape; or 0. */
TC_INLINE uint64_t scan_keys(tc_cursor block, tc_cursor end, uint64_t keys,
                             const tc_wanted_keys *wanted) {
    for (; keys; keys &= keys - 1) {
        tc_cursor text = block + tc_trailing_zeros(keys) + 1, p = text;
        uint64_t stops;
        while (!(stops = tc_vec_needs_escape(tc_vec_load_until(p, end)))) p += TC_VEC_SIZE;
        p += tc_trailing_zeros(stops);
        if (p == end || *p != '"' || tc_is_wanted(wanted, (tc_span){text, (size_t)(p - text)}))
            break;
    }
    return lowest_bit(keys);
}

/* Text that is not ASCII is validated a stretch at a time. Each starts and ends beside ASCII. */
TC_INLINE bool is_utf8_stretch(tc_cursor start, tc_cursor stop, tc_cursor end) {
    return start >= stop || tc_utf8_is_valid(start, (size_t)(stop - start), end);
}

TC_OUTLINE tc_scanned tc_scan_entries(tc_cursor p, tc_cursor end, const tc_scan *scan) {
    tc_scanned done = {0, p, NULL};
    escape_state escapes = {0, NULL};
    uint64_t containers = ONE_OPEN | scan->is_map, too_deep = (uint64_t)TWO_OPEN << scan->levels;
    /* What the last block has left for the next. The first entry is as if after a comma. */
    uint64_t in_string = 0, in_scalar = 0, entry_carry = 1, separator_carry = 1, key_carry = 0;
    tc_cursor stretch = NULL, stretch_end = NULL;
    for (tc_cursor block = p;; block += BLOCK) {
        block_bytes bytes = load_block(block, end);
        uint64_t quotes = BLOCK_IS(bytes, '"'), backslashes = BLOCK_IS(bytes, '\\'), wrong = 0;
        uint64_t controls = BLOCK_MASK(bytes, tc_hits_mask(tc_vec_below(v, 0x20)));
        uint64_t high = BLOCK_MASK(bytes, tc_vec_high(v));
        if (high) {
            if (!stretch) stretch = block + tc_trailing_zeros(high);
            stretch_end = block + BLOCK - tc_leading_zeros(high);
        } else if (stretch) {
            if (!is_utf8_stretch(stretch, stretch_end, end)) return (tc_scanned){0, p, block};
            stretch = NULL;
        }
        if (backslashes | escapes.first_is_escaped)
            quotes &= ~scan_escapes(block, end, backslashes, &escapes, &wrong);
        if (in_string && !(quotes | controls | wrong)) continue;

        /* A string counts from its opening quote up to its closing one. */
        uint64_t strings = running_parity(quotes) ^ in_string, outside = ~(strings | quotes);
        in_string = 0 - (strings >> 63);
        uint64_t spaces = BLOCK_MASK(bytes, tc_vec_spaces(v));
        uint64_t commas = BLOCK_IS(bytes, ',') & outside, colons = BLOCK_IS(bytes, ':') & outside;
        uint64_t openers = BLOCK_IS_EITHER(bytes, '[', '{') & outside;
        uint64_t closers = BLOCK_IS_EITHER(bytes, ']', '}') & outside;
        uint64_t scalars = outside & ~(spaces | commas | colons | openers | closers);
        uint64_t scalar_starts = scalars & ~(scalars << 1 | in_scalar);
        in_scalar = scalars >> 63;
        nesting nested = scan_brackets(block, openers, closers, &containers, too_deep, &wrong);

        uint64_t opening_quotes = quotes & strings, gaps = spaces | (strings ^ quotes);
        uint64_t entries = next_outside(commas | openers, gaps, &entry_carry) & ~closers;
        uint64_t starts = entries | next_outside(commas | colons, gaps, &separator_carry);
        uint64_t keys = entries & nested.in_object;
        wrong |= (starts ^ (opening_quotes | scalar_starts | openers)) | (keys & ~opening_quotes) |
                 (next_outside(keys, gaps, &key_carry) ^ colons) | (controls & (strings | ~spaces));

        uint64_t stop = wrong | nested.last_closer << 1;
        if (scan->wanted)
            stop |=
                scan_keys(block, end, keys & nested.outermost & below_lowest(stop), scan->wanted);
        wrong |= scan_scalars(block, end, scalar_starts & below_lowest(stop));
        stop |= wrong;

        uint64_t ends = ((commas & nested.outermost) | nested.last_closer) & below_lowest(stop);
        for (; ends && done.count < scan->most; ends &= ends - 1) {
            done.after = block + tc_trailing_zeros(ends);
            done.count++;
        }
        if (tc_likely(!(stop | nested.last_closer) && done.count < scan->most)) continue;
        if (stretch &&
            !is_utf8_stretch(stretch, stretch_end < done.after ? stretch_end : done.after, end))
            return (tc_scanned){0, p, done.after};
        if (done.count < scan->most && lowest_bit(stop) & wrong & ~(nested.last_closer << 1))
            done.trouble = block + tc_trailing_zeros(stop);
        return done;
    }
}

#endif
