/* Frames JSON by its brackets and quotes, a vector at a time.
 *
 * Messages may span lines or share one. So that a line with an unclosed bracket does not swallow
 * those after it, a stream that proves to be JSON Lines is from then on cut at every newline. */
#include "engine/contracts/splitter.h"
#include "text/number_parse.h"
#include "text/spaces.h"

enum { AT_START, IN_BRACKETS, IN_STRING, IN_WORD, AFTER_BRACKETS, IN_BAD_LINE };
enum { LAYOUT_UNKNOWN, LAYOUT_SINGLE_LINES, LAYOUT_SPANS_LINES, LAYOUT_LINES };

static bool is_one_of(uint8_t byte, const char *set) { return byte && strchr(set, byte); }

static tc_split_status split_gap(tc_split *s) {
    if (s->at < s->end && *s->at <= ' ') s->at = tc_skip_spaces(s->at, s->end);
    return s->at < s->end ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

/* The last byte before p that is not whitespace. There must be one. */
static uint8_t last_before(const uint8_t *p) {
    while (tc_is_space(p[-1])) p--;
    return p[-1];
}

/* For a message that cannot be whole: ends it after its first line, if the stream is JSON Lines. */
static bool cut_to_first_line(tc_split *s) {
    const uint8_t *newline = memchr(s->message, '\n', (size_t)(s->at - s->message));
    const uint8_t *second = newline ? tc_skip_spaces(newline, s->at) : s->at;
    if (second == s->at || second[-1] != '\n' || s->layout == LAYOUT_SPANS_LINES) return false;
    const uint8_t *second_end = memchr(second, '\n', (size_t)(s->at - second));
    bool second_is_record =
        is_one_of(*second, "{[") && is_one_of(last_before(second_end ? second_end : s->at), "}]");
    if (s->layout != LAYOUT_SINGLE_LINES && !second_is_record) return false;
    s->layout = LAYOUT_LINES;
    s->at = newline;
    return true;
}

/* The same within the value, whose bytes before s->at may be gone. */
static uint8_t last_mark(const tc_split *s, const uint8_t *p) {
    while (p > s->at && tc_is_space(p[-1])) p--;
    return p > s->at ? p[-1] : s->value.last_mark;
}

/* Whether the line that starts at p cannot go on with what is before it. */
static bool starts_afresh(const tc_split *s, const uint8_t *p) {
    return !is_one_of(*p, ",:]}") && !is_one_of(last_mark(s, p), ",:[{");
}

/* Clears the quotes that a backslash escapes, among the first `count` bytes. */
TC_INLINE uint64_t unescaped(tc_split *s, uint64_t quotes, uint64_t backslashes, size_t count) {
    uint64_t escaped = s->value.escaped;
    s->value.escaped = false;
    for (backslashes &= ~escaped; backslashes; backslashes &= ~escaped & (backslashes - 1)) {
        size_t at = tc_trailing_zeros(backslashes);
        escaped |= UINT64_C(2) << at;
        s->value.escaped = at == count - 1;
    }
    return quotes & ~escaped;
}

/* Each bit becomes the parity of those up to it. */
TC_INLINE uint64_t running_parity(uint64_t bits) {
    for (int shift = 1; shift < TC_VEC_SIZE; shift *= 2) bits ^= bits << shift;
    return bits;
}

TC_INLINE uint64_t bytes_of(tc_vec v, uint8_t one, uint8_t other) {
    return tc_hits_mask(tc_hits_or(tc_vec_is(v, one), tc_vec_is(v, other)));
}

static tc_split_status end_message(tc_split *s, const uint8_t *end) {
    if (s->message && s->layout < LAYOUT_SPANS_LINES)
        s->layout = s->value.started ? LAYOUT_SPANS_LINES : LAYOUT_SINGLE_LINES;
    s->at = end;
    return TC_SPLIT_OK;
}

/* A string, an array or an object. value.started tells that it has had a newline. */
static tc_split_status split_brackets(tc_split *s) {
    const uint8_t *p = s->at;
    size_t depth = s->value.depth;
    uint64_t inside = s->value.phase == IN_STRING ? UINT64_MAX : 0;
    for (size_t count; (count = tc_min((size_t)(s->end - p), TC_VEC_SIZE)) > 0; p += count) {
        tc_vec v = tc_vec_load_until(p, s->end);
        uint64_t quotes = tc_hits_mask(tc_vec_is(v, '"')),
                 backslashes = tc_hits_mask(tc_vec_is(v, '\\'));
        if (backslashes || s->value.escaped) quotes = unescaped(s, quotes, backslashes, count);
        uint64_t strings = running_parity(quotes) ^ inside;
        inside = 0 - (strings >> (count - 1) & 1);
        uint64_t opens = bytes_of(v, '{', '[') & ~strings,
                 closes = bytes_of(v, '}', ']') & ~strings;
        uint64_t newlines = tc_hits_mask(tc_vec_is(v, '\n')), line_starts = 0;
        uint64_t cuts = s->layout == LAYOUT_LINES ? newlines : newlines & strings;
        uint64_t after_newline = (p > s->at ? p[-1] : s->value.last) == '\n';
        if (!s->nested && (newlines | after_newline))
            line_starts =
                (newlines << 1 | after_newline) & ~tc_vec_spaces(v) & tc_first_lanes(count);
        /* Outside any bracket the value is a string, and its closing quote ends it. */
        if (depth == 0 && (p > s->at || s->value.phase == IN_STRING || *p == '"')) {
            closes = quotes & ~strings;
            opens = 0;
        }
        for (uint64_t marks = opens | closes | cuts | line_starts; marks; marks &= marks - 1) {
            uint64_t mark = marks & (0 - marks);
            const uint8_t *at = p + tc_trailing_zeros(marks);
            if (tc_unlikely(mark & cuts) ||
                (tc_unlikely(mark & line_starts) && starts_afresh(s, at))) {
                s->at = at;
                if (s->nested) return tc_split_broken(s, "a string runs past the end of its line");
                s->at += (mark & cuts & strings) != 0;
                if (s->message) cut_to_first_line(s);
                return TC_SPLIT_OK;
            }
            depth += (mark & opens) != 0;
            if ((mark & closes) && depth-- <= 1) {
                s->value.started |= (newlines & (mark - 1)) != 0;
                return end_message(s, at + 1);
            }
        }
        s->value.started |= newlines != 0;
    }
    if (p > s->at) s->value.last = p[-1];
    s->value.last_mark = last_mark(s, p);
    s->at = p;
    s->value.depth = depth;
    s->value.phase = inside ? IN_STRING : IN_BRACKETS;
    return s->final && s->message && cut_to_first_line(s) ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

/* A number, a literal or nonsense. value.depth counts down what is left of a literal. */
static tc_split_status split_word(tc_split *s) {
    for (; s->at < s->end; s->at++) {
        uint8_t byte = *s->at;
        if (!tc_is_digit(byte) && (tc_is_space(byte) || is_one_of(byte, ",]}[{\"")))
            return TC_SPLIT_OK;
        if (--s->value.depth == 0 && byte == (s->value.escaped ? 'l' : 'e')) {
            s->at++;
            return TC_SPLIT_OK;
        }
    }
    return s->final && !s->nested ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

static tc_split_status split_value(tc_split *s) {
    if (s->value.phase == AT_START) {
        if (s->at == s->end) return TC_SPLIT_MORE;
        uint8_t first = *s->at;
        if (first == '{' || first == '[' || first == '"') return split_brackets(s);
        if (s->nested && is_one_of(first, ",:]}/#")) return tc_split_broken(s, "invalid character");
        s->value.phase = IN_WORD;
        s->value.depth = first == 'f' ? 4 : first == 't' || first == 'n' ? 3 : SIZE_MAX;
        s->value.escaped = first == 'n';
        s->at++;
    }
    return s->value.phase == IN_WORD ? split_word(s) : split_brackets(s);
}

static tc_split_status split_open(tc_split *s, TC_UNUSED tc_split_frame *frame) {
    if (split_gap(s) == TC_SPLIT_MORE) return TC_SPLIT_MORE;
    if (*s->at == '[' || *s->at == '{') return *s->at++ == '[' ? TC_SPLIT_SEQ : TC_SPLIT_MAP;
    bool scalar = tc_is_digit(*s->at) || is_one_of(*s->at, "\"-tfnNI");
    return scalar ? TC_SPLIT_OK : tc_split_broken(s, "invalid character");
}

/* The frame's phase tells that the comma or colon has been passed. */
static tc_split_status split_next(tc_split *s, tc_split_frame *frame) {
    bool is_value = frame->is_map && frame->index % 2;
    uint8_t closer = frame->is_map ? '}' : ']';
    if (split_gap(s) == TC_SPLIT_MORE) return TC_SPLIT_MORE;
    if (!frame->phase && !is_value && *s->at == closer) {
        s->at++;
        return TC_SPLIT_END;
    }
    if (!frame->phase && frame->index > 0) {
        if (*s->at != (is_value ? ':' : ','))
            return tc_split_broken(s, is_value        ? "expected ':'"
                                      : frame->is_map ? "expected ',' or '}'"
                                                      : "expected ',' or ']'");
        s->at++;
        frame->phase = 1;
        if (split_gap(s) == TC_SPLIT_MORE) return TC_SPLIT_MORE;
    }
    frame->phase = 0;
    if (!is_value && *s->at == closer)
        return tc_split_broken(s, frame->is_map ? "trailing comma in object"
                                                : "trailing comma in array");
    return frame->is_map && !is_value && *s->at != '"'
               ? tc_split_broken(s, "object keys must be strings")
               : TC_SPLIT_OK;
}

/* The rest of the line is part of the same mistake, unless a bracket closed and another opens. */
static tc_split_status split_recover(tc_split *s) {
    if (s->value.phase == AT_START) {
        if (s->at[-1] == '\n') return TC_SPLIT_OK;
        s->value.phase =
            is_one_of(s->at[-1], "}]") && s->layout != LAYOUT_LINES ? AFTER_BRACKETS : IN_BAD_LINE;
    }
    for (; s->at < s->end; s->at++) {
        if (*s->at == '\n' || (s->value.phase == AFTER_BRACKETS && is_one_of(*s->at, "{[")))
            return TC_SPLIT_OK;
        if (!tc_is_space(*s->at)) s->value.phase = IN_BAD_LINE;
    }
    return s->final ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

TC_DEFINE_SPLITTER(json, .is_text = true, .gap = split_gap, .value = split_value,
                   .open = split_open, .next = split_next, .recover = split_recover);
