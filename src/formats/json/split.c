/* Frames JSON by its brackets and quotes, a vector at a time.
 *
 * Messages may span lines or share one, so a message ends where its brackets balance. One whose
 * brackets never do would swallow all that follows. Three rules bound the harm:
 *
 * 1. A *doubt* is a sign, seen without parsing, that a message is malformed: a string that reaches
 *    the end of its line, or an unindented line that cannot follow what is before it. After enough
 *    doubts, or at the end of the stream, the splitter *gives up* on the message.
 * 2. It then goes back, and ends the message before its first unindented line that could start
 *    another, since good records may have been taken for its items.
 * 3. From there the stream is *resuming*: only an unindented value that ends its line is a record,
 *    so that the pieces of a broken message do not pass for records. The parser ends this. */
#include "engine/contracts/splitter.h"
#include "text/number_parse.h"
#include "text/spaces.h"

enum {
    AT_START,
    IN_BRACKETS,
    IN_INNER_STRING, /* one inside brackets */
    IN_STRING,
    IN_WORD,
    AFTER_VALUE, /* only whitespace has followed it on its line */
    IN_BAD_LINE,
    IN_REMAINS, /* of a message that was given up */
};
enum { NO_COMMENT, LINE_COMMENT, BLOCK_COMMENT, AFTER_STAR };

static bool is_one_of(uint8_t byte, const char *set) { return byte && strchr(set, byte); }

/* Comments and whitespace */

/* At a slash. Enters the comment that starts there, if one does; MORE if that is not yet known. */
static tc_split_status enter_comment(tc_split *s) {
    if (s->at + 1 == s->end) return s->final ? TC_SPLIT_OK : TC_SPLIT_MORE;
    if (s->at[1] != '/' && s->at[1] != '*') return TC_SPLIT_OK;
    s->comment = s->at[1] == '/' ? LINE_COMMENT : BLOCK_COMMENT;
    s->comment_size = 2;
    s->at += 2;
    return TC_SPLIT_OK;
}

/* The newline that ends a comment is no part of it. */
static tc_split_status pass_comment(tc_split *s, size_t max_size) {
    for (; s->comment && s->at < s->end; s->at++, s->comment_size++) {
        uint8_t byte = *s->at;
        if (s->comment == LINE_COMMENT && byte == '\n') break;
        if (s->comment_size >= max_size)
            return tc_split_broken(s, "a comment is larger than max_size");
        if (s->comment == AFTER_STAR && byte == '/')
            s->comment = NO_COMMENT;
        else if (s->comment != LINE_COMMENT)
            s->comment = byte == '*' ? AFTER_STAR : BLOCK_COMMENT;
    }
    if (s->comment == LINE_COMMENT && (s->at < s->end || s->final)) s->comment = NO_COMMENT;
    return s->comment ? TC_SPLIT_MORE : TC_SPLIT_OK;
}

static tc_split_status pass_long_gap(tc_split *s) {
    do {
        tc_split_status status = s->comment ? pass_comment(s, s->max_size) : TC_SPLIT_OK;
        if (status != TC_SPLIT_OK) return status;
        if (s->at < s->end && tc_is_space(*s->at)) {
            s->at = tc_skip_spaces(s->at, s->end);
            s->indented = s->at[-1] != '\n';
        }
        if (s->at == s->end) return TC_SPLIT_MORE;
        if (s->comments && *s->at == '/' && enter_comment(s) == TC_SPLIT_MORE) return TC_SPLIT_MORE;
    } while (s->comment);
    return TC_SPLIT_OK;
}

TC_INLINE tc_split_status pass_gap(tc_split *s) {
    if (tc_likely(s->at < s->end && *s->at > ' ' && !s->comments)) return TC_SPLIT_OK;
    return pass_long_gap(s);
}

static tc_split_status split_gap(tc_split *s) { return pass_gap(s); }

/* Messages whose brackets do not balance */

static bool could_start_message(const tc_split *s, uint8_t byte) {
    return !tc_is_space(byte) && !is_one_of(byte, ",:]}") && !(s->comments && byte == '/');
}

/* The last byte that is not whitespace, of what has been passed of the line that starts at p. */
static uint8_t last_of_line(const tc_split *s, const uint8_t *p) {
    const uint8_t *end = memchr(p, '\n', (size_t)(s->at - p));
    for (end = end ? end : s->at; tc_is_space(end[-1]);) end--;
    return end[-1];
}

/* Whether the message's first line ends with an opening bracket, as pretty-printers write it. */
static bool is_block(const tc_split *s) {
    return s->message && is_one_of(last_of_line(s, s->message), "{[");
}

/* Counts a doubt, and tells whether to give up. A `strong` one is what JSON Lines shows after a
 * line that was cut short. A block is given a few lines to balance, since it may just lack a comma.
 */
static bool doubt(tc_split *s, bool strong) {
    enum { MOST_DOUBTS = 8 };
    return ++s->value.doubts >= MOST_DOUBTS || (strong && !is_block(s));
}

/* Going back reads bytes again. Past this allowance every line is taken on its own, which keeps the
 * time in proportion to the stream. */
static bool has_rescanned_too_much(const tc_split *s) {
    return s->message && s->rescanned > (1 << 16) + 8 * tc_split_offset(s, s->message);
}

/* At an unindented line inside brackets. */
static bool gives_up_before_line(tc_split *s) {
    if (!could_start_message(s, *s->at)) return false;
    if (has_rescanned_too_much(s)) return true;
    return !is_one_of(s->value.last_mark, ",:[{") && doubt(s, is_one_of(*s->at, "{["));
}

/* The message's first later line that could start another, or NULL. */
static const uint8_t *first_inner_line(const tc_split *s) {
    for (const uint8_t *p = s->message; (p = memchr(p, '\n', (size_t)(s->at - p)));)
        if (++p < s->at && could_start_message(s, *p)) return p;
    return NULL;
}

/* Rule 2, where the evidence is for lines of records, and not for one long message. */
static bool go_back(tc_split *s) {
    const uint8_t *line = s->message ? first_inner_line(s) : NULL;
    if (!line) return false;
    bool is_second =
        tc_skip_spaces(memchr(s->message, '\n', (size_t)(line - s->message)), s->at) == line;
    bool is_record = is_second && is_one_of(*line, "{[") && is_one_of(last_of_line(s, line), "}]");
    int signs = is_record + (s->layout == TC_LAYOUT_SINGLE_LINES);
    bool goes_back;
    if (s->value.doubts > 0)
        goes_back = signs > 0 || s->resumes;
    else if (s->full && s->at >= s->end - 1) /* it may be sound, and only too large */
        goes_back = signs + !is_block(s) >= 2;
    else
        goes_back = signs > 0 || (s->resumes && s->layout != TC_LAYOUT_SPANS_LINES);
    if (!goes_back) return false;
    s->rescanned += (uint64_t)(s->at - line);
    s->at = line;
    return true;
}

/* At the start of a line. */
static tc_split_status start_resuming(tc_split *s) {
    s->resuming = true;
    s->indented = false;
    s->comment = NO_COMMENT;
    return TC_SPLIT_OK;
}

static tc_split_status give_up(tc_split *s) {
    go_back(s);
    return start_resuming(s);
}

/* What stands after a value on its line goes to the decoder with it, which then refuses both. */
static tc_split_status pass_rest_of_line(tc_split *s) {
    const uint8_t *newline = memchr(s->at, '\n', (size_t)(s->end - s->at));
    s->at = newline ? newline : s->end;
    s->value.phase = IN_BAD_LINE;
    return newline || s->final ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

/* Passes lines up to the next that could start a message. */
static tc_split_status pass_remains(tc_split *s) {
    s->value.phase = IN_REMAINS;
    while (s->at < s->end && !(s->value.last == '\n' && could_start_message(s, *s->at)))
        s->value.last = *s->at++;
    if (s->at == s->end && !s->final) return TC_SPLIT_MORE;
    s->indented = false;
    s->problem = "this goes on with a record whose brackets do not balance";
    return TC_SPLIT_REFUSED;
}

/* Values */

TC_INLINE tc_split_status end_value(tc_split *s) {
    return tc_unlikely(s->resuming) && !s->nested ? pass_rest_of_line(s) : TC_SPLIT_OK;
}

static tc_split_status refuse_open_string(tc_split *s) {
    return tc_split_broken(s, "a string runs past the end of its line");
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

TC_INLINE uint64_t lanes_of(tc_vec v, uint8_t byte) { return tc_hits_mask(tc_vec_is(v, byte)); }

TC_INLINE uint64_t lanes_of_either(tc_vec v, uint8_t one, uint8_t other) {
    return tc_hits_mask(tc_hits_or(tc_vec_is(v, one), tc_vec_is(v, other)));
}

/* Moves to p, inside brackets, and notes what later bytes need to know of those passed. */
static void pause_at(tc_split *s, const uint8_t *p, size_t depth, bool in_string) {
    if (p > s->at) s->value.last = p[-1];
    const uint8_t *mark = p;
    while (mark > s->at && tc_is_space(mark[-1])) mark--;
    if (mark > s->at) s->value.last_mark = mark[-1];
    s->at = p;
    s->value.depth = depth;
    s->value.phase = in_string ? IN_INNER_STRING : IN_BRACKETS;
}

typedef enum { CLOSED, TOO_DEEP, RAN_OUT, STOPPED } scan_result;

/* Counts brackets. It stops at a newline in a string, at an unindented line of a message, and at a
 * slash if there may be comments. value.started tells that it has passed a newline. */
TC_INLINE scan_result scan_brackets(tc_split *s) {
    const uint8_t *p = s->at, *end = s->end;
    size_t depth = s->value.depth;
    uint64_t inside = s->value.phase == IN_INNER_STRING ? UINT64_MAX : 0;
    uint64_t after_newline = s->value.last == '\n';
    for (size_t count; (count = tc_min((size_t)(end - p), TC_VEC_SIZE)) > 0; p += count) {
        tc_vec v = tc_vec_load_until(p, end);
        uint64_t quotes = lanes_of(v, '"'), backslashes = lanes_of(v, '\\');
        if (backslashes || s->value.escaped) quotes = unescaped(s, quotes, backslashes, count);
        uint64_t strings = running_parity(quotes) ^ inside, newlines = lanes_of(v, '\n');
        inside = 0 - (strings >> (count - 1) & 1);
        uint64_t stops = newlines & strings;
        if ((newlines | after_newline) && !s->nested)
            stops |= (newlines << 1 | after_newline) & ~tc_vec_spaces(v) & tc_first_lanes(count);
        if (tc_unlikely(s->comments)) stops |= lanes_of(v, '/') & ~strings;
        after_newline = newlines >> (count - 1) & 1;

        uint64_t before_stop = (stops & (0 - stops)) - 1, counted = before_stop & ~strings;
        uint64_t opens = lanes_of_either(v, '{', '[') & counted;
        uint64_t closes = lanes_of_either(v, '}', ']') & counted;
        size_t up = tc_count_ones(opens), down = tc_count_ones(closes);
        if (down < depth && depth + up <= s->depth_left) {
            depth += up - down;
        } else {
            for (uint64_t marks = opens | closes; marks; marks &= marks - 1) {
                uint64_t mark = marks & (0 - marks);
                depth += mark & opens ? 1 : SIZE_MAX;
                if (depth - 1 < s->depth_left) continue; /* from 1 to the limit */
                s->value.started |= (newlines & (mark - 1)) != 0;
                s->at = p + tc_trailing_zeros(marks) + (depth == 0);
                return depth == 0 ? CLOSED : TOO_DEEP;
            }
        }
        s->value.started |= (newlines & before_stop) != 0;
        if (tc_unlikely(stops)) {
            pause_at(s, p + tc_trailing_zeros(stops), depth, false);
            s->value.escaped = false;
            return STOPPED;
        }
    }
    pause_at(s, p, depth, inside);
    return RAN_OUT;
}

/* Deals with what scan_brackets stopped at. END means that it is to go on. */
static tc_split_status pass_stop(tc_split *s) {
    bool starts_line = s->value.last == '\n' && !s->nested;
    s->value.last = 0;
    if (*s->at == '\n') {
        if (s->nested) return refuse_open_string(s);
        /* The string is taken to end here, so that the brackets may still balance. */
        s->value.last = *s->at++;
        s->value.last_mark = '"';
        return doubt(s, true) ? give_up(s) : TC_SPLIT_END;
    }
    if (starts_line) return gives_up_before_line(s) ? give_up(s) : TC_SPLIT_END;
    if (enter_comment(s) == TC_SPLIT_MORE) return TC_SPLIT_MORE;
    if (!s->comment) s->value.last_mark = *s->at++;
    return TC_SPLIT_END;
}

static tc_split_status split_brackets(tc_split *s) {
    tc_split_status status = TC_SPLIT_END;
    while (status == TC_SPLIT_END) {
        /* A comment in a record counts towards the size of that. */
        if (tc_unlikely(s->comment) &&
            (status = pass_comment(s, s->depth_left == TC_ANY_DEPTH ? SIZE_MAX : s->max_size)) !=
                TC_SPLIT_OK)
            break;
        scan_result result = scan_brackets(s);
        if (tc_likely(result == CLOSED)) {
            if (s->message)
                tc_split_note_layout(s, s->value.started ? TC_LAYOUT_SPANS_LINES
                                                         : TC_LAYOUT_SINGLE_LINES);
            return end_value(s);
        }
        status = result == STOPPED   ? pass_stop(s)
                 : result == RAN_OUT ? TC_SPLIT_MORE
                                     : tc_split_broken(s, NULL);
    }
    bool is_over = status == TC_SPLIT_MORE && (s->final || s->full);
    return is_over && go_back(s) ? start_resuming(s) : status;
}

/* A string that is the whole value, from after its first quote. */
TC_INLINE tc_split_status split_string(tc_split *s) {
    const uint8_t *p = s->at, *end = s->end;
    while (p < end) {
        if (tc_unlikely(s->value.escaped)) {
            s->value.escaped = false;
            p += *p != '\n';
            continue;
        }
        tc_vec v = tc_vec_load_until(p, end);
        uint64_t marks = lanes_of_either(v, '"', '\\') | lanes_of(v, '\n');
        if (!marks) {
            p += tc_min((size_t)(end - p), TC_VEC_SIZE);
            continue;
        }
        p += tc_trailing_zeros(marks);
        uint8_t mark = *p++;
        s->at = p - (mark == '\n' && s->nested);
        if (tc_likely(mark == '"')) return end_value(s);
        if (mark == '\n') return s->nested ? refuse_open_string(s) : start_resuming(s);
        s->value.escaped = true;
    }
    s->at = p;
    return TC_SPLIT_MORE;
}

TC_INLINE bool ends_word(const tc_split *s, uint8_t byte) {
    return tc_is_space(byte) || byte == ',' || byte == ']' || byte == '}' || byte == '[' ||
           byte == '{' || byte == '"' || (byte == '/' && s->comments);
}

/* A number, a literal or nonsense. A literal need not wait for the byte after it: value.depth
 * counts down its letters, and value.last is the one that ends it. */
TC_INLINE tc_split_status split_word(tc_split *s) {
    size_t left = s->value.depth;
    for (const uint8_t *p = s->at; p < s->end; p++) {
        bool is_after = !tc_is_digit(*p) && ends_word(s, *p);
        if (is_after || (--left == 0 && *p == s->value.last)) {
            s->at = p + !is_after;
            return end_value(s);
        }
    }
    s->value.depth = left;
    s->at = s->end;
    return s->final && !s->nested ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

TC_INLINE tc_split_status start_value(tc_split *s) {
    if (s->at == s->end) return TC_SPLIT_MORE;
    uint8_t first = *s->at;
    if (tc_unlikely(s->resuming) && !s->nested && (s->indented || !could_start_message(s, first)))
        return pass_remains(s);
    if (first == '{' || first == '[') {
        if (s->depth_left == 0) return tc_split_broken(s, NULL);
        s->value.phase = IN_BRACKETS;
        s->value.depth = 1;
        s->value.last_mark = *s->at++;
        return split_brackets(s);
    }
    if (first == '"') {
        s->value.phase = IN_STRING;
        s->at++;
        return split_string(s);
    }
    if (s->nested && (first == ',' || first == ':' || first == ']' || first == '}' ||
                      first == '/' || first == '#'))
        return tc_split_broken(s, "invalid character");
    s->value.phase = IN_WORD;
    s->value.depth = first == 'f' ? 4 : first == 't' || first == 'n' ? 3 : SIZE_MAX;
    s->value.last = first == 'n' ? 'l' : 'e';
    s->at++;
    return split_word(s);
}

static tc_split_status go_on_with_value(tc_split *s) {
    switch (s->value.phase) {
    case IN_STRING: return split_string(s);
    case IN_WORD: return split_word(s);
    case IN_BAD_LINE: return pass_rest_of_line(s);
    case IN_REMAINS: return pass_remains(s);
    default: return split_brackets(s);
    }
}

static tc_split_status split_value(tc_split *s) {
    return tc_likely(s->value.phase == AT_START) ? start_value(s) : go_on_with_value(s);
}

/* The rest of the line is part of the same mistake, unless a bracket closed and another opens. */
static tc_split_status split_recover(tc_split *s) {
    if (s->value.phase == AT_START) {
        if (s->at[-1] == '\n') return TC_SPLIT_OK;
        s->value.phase = is_one_of(s->at[-1], "}]") ? AFTER_VALUE : IN_BAD_LINE;
        /* What starts like this is left over from a message that closed too early. */
        s->value.doubts = is_one_of(*s->message, s->layout == TC_LAYOUT_SPANS_LINES ? "]}," : "]}");
    }
    for (; s->at < s->end; s->at++) {
        if (s->value.phase == AFTER_VALUE && is_one_of(*s->at, "{[")) return TC_SPLIT_OK;
        if (*s->at == '\n') {
            s->resuming |= s->value.doubts > 0;
            return TC_SPLIT_OK;
        }
        if (!tc_is_space(*s->at)) s->value.phase = IN_BAD_LINE;
    }
    return s->final ? TC_SPLIT_OK : TC_SPLIT_MORE;
}

/* Containers on a path */

static tc_split_status split_open(tc_split *s, TC_UNUSED tc_split_frame *frame) {
    if (s->at == s->end) return TC_SPLIT_MORE;
    if (*s->at == '[' || *s->at == '{') return *s->at++ == '[' ? TC_SPLIT_SEQ : TC_SPLIT_MAP;
    bool scalar = tc_is_digit(*s->at) || *s->at == '"' || is_one_of(*s->at, "-tfnNI");
    return scalar ? TC_SPLIT_OK : tc_split_broken(s, "invalid character");
}

static const char *kind_of(const tc_split *s) {
    enum { MOST_DIGITS = 400 }; /* before the point of a float */
    if (is_one_of(*s->at, "\"tfn")) return *s->at == '"' ? "str" : *s->at == 'n' ? "null" : "bool";
    for (const uint8_t *p = s->at; p - s->at < MOST_DIGITS; p++) {
        if (p == s->end) return s->final ? "int" : NULL;
        if (!tc_is_digit(*p) && *p != '-') return is_one_of(*p, ".eENI") ? "float" : "int";
    }
    return "int";
}

/* The frame's phase tells that the comma or colon has been passed. */
static tc_split_status split_next(tc_split *s, tc_split_frame *frame) {
    bool is_value = frame->is_map && frame->index % 2;
    uint8_t closer = frame->is_map ? '}' : ']';
    tc_split_status status = pass_gap(s);
    if (status != TC_SPLIT_OK) return status;
    if (!frame->phase && frame->index > 0 && (is_value || *s->at != closer)) {
        if (*s->at != (is_value ? ':' : ','))
            return tc_split_broken(s, is_value        ? "expected ':'"
                                      : frame->is_map ? "expected ',' or '}'"
                                                      : "expected ',' or ']'");
        s->at++;
        frame->phase = 1;
        if ((status = pass_gap(s)) != TC_SPLIT_OK) return status;
    }
    if (!is_value && *s->at == closer) {
        if (frame->phase && !s->trailing_commas)
            return tc_split_broken(s, frame->is_map ? "trailing comma in object"
                                                    : "trailing comma in array");
        s->at++;
        return TC_SPLIT_END;
    }
    frame->phase = 0;
    return frame->is_map && !is_value && *s->at != '"'
               ? tc_split_broken(s, "object keys must be strings")
               : TC_SPLIT_OK;
}

static bool plain_key(const uint8_t **start, const uint8_t **end) {
    bool is_plain = true;
    for (const uint8_t *p = *start; p < *end; p++) is_plain &= *p >= ' ' && *p != '\\';
    *start += is_plain;
    *end -= is_plain;
    return is_plain;
}

/* The fast path through an object. Each of these returns NULL unless all is plain and has come. */

/* The closing quote of a string without escapes or control characters, from after its first. */
TC_INLINE const uint8_t *end_of_plain_string(const uint8_t *p, const uint8_t *end,
                                             bool only_ascii) {
    for (; end - p >= TC_VEC_SIZE; p += TC_VEC_SIZE) {
        tc_vec v = tc_vec_load(p);
        uint64_t marks = lanes_of_either(v, '"', '\\') | tc_hits_mask(tc_vec_below(v, ' '));
        if (only_ascii) marks |= tc_vec_high(v);
        if (marks) return p[tc_trailing_zeros(marks)] == '"' ? p + tc_trailing_zeros(marks) : NULL;
    }
    return NULL;
}

/* The first byte from p that is not whitespace. */
TC_INLINE const uint8_t *next_mark(const uint8_t *p, const uint8_t *end) {
    if (tc_unlikely(p == end || *p <= ' ') && (p = tc_skip_spaces(p, end)) == end) return NULL;
    return p;
}

TC_INLINE const uint8_t *after_mark(const uint8_t *p, const uint8_t *end, uint8_t mark) {
    return (p = next_mark(p, end)) && *p == mark ? next_mark(p + 1, end) : NULL;
}

TC_INLINE const uint8_t *end_of_inner_value(tc_split *s, const uint8_t *p) {
    const uint8_t *end = s->end;
    if (*p == '"') {
        const uint8_t *quote = end_of_plain_string(p + 1, end, false);
        if (tc_likely(quote)) return quote + 1;
    } else if (tc_is_digit(*p)) {
        while (++p < end && (tc_is_digit(*p) || *p == '.')) continue;
        return p < end && ends_word(s, *p) ? p : NULL;
    }
    const uint8_t *start = s->at;
    s->at = p;
    p = split_value(s) == TC_SPLIT_OK ? s->at : NULL;
    s->at = start;
    s->value = (struct tc_split_progress){0};
    return p;
}

static bool find_key(tc_split *s, tc_split_frame *frame, const tc_split_wanted *wanted,
                     const uint8_t **start, const uint8_t **stop) {
    const uint8_t *p = s->at, *end = s->end;
    if (s->comments) return false;
    do {
        const uint8_t *quote = end_of_plain_string(++p, end, wanted->any);
        const uint8_t *value = quote ? after_mark(quote + 1, end, ':') : NULL;
        if (!value) return false;
        if (wanted->any || (wanted->name && (size_t)(quote - p) == wanted->size &&
                            memcmp(p, wanted->name, wanted->size) == 0)) {
            *start = p;
            *stop = quote;
            s->at = value;
            frame->index++;
            return true;
        }
        if (!(p = end_of_inner_value(s, value))) return false;
        s->at = p;
        frame->index += 2;
    } while ((p = after_mark(p, end, ',')) && *p == '"');
    return false;
}

TC_DEFINE_SPLITTER(json, .is_text = true, .gap = split_gap, .value = split_value,
                   .open = split_open, .kind = kind_of, .next = split_next, .plain_key = plain_key,
                   .find_key = find_key, .recover = split_recover);
