#include "engine/mixins/split_heads.h"
#include "formats/bon8/wire.h"

enum { BETWEEN_VALUES, IN_TEXT };

/* The characters at s->at. The last may be incomplete, or the lead of an integer, so it waits. */
TC_INLINE head read_characters(tc_split *s) {
    const uint8_t *stop = s->value.phase == IN_TEXT ? end_of_text(s->at, s->end) : s->at;
    for (const uint8_t *last = stop; stop == s->end && last > s->at && stop - last < 3;)
        if (is_lead(*--last) && size_after_lead(*last) > (size_t)(stop - last)) stop = last;
    if (stop == s->at && (s->value.phase == IN_TEXT || s->at + 1 == s->end) && *s->at >= 0x80)
        return (head){HEAD_INCOMPLETE, 0, 0};
    s->value.phase = IN_TEXT;
    return (head){HEAD_PART, (size_t)(stop - s->at), 0};
}

TC_INLINE head read_head(tc_split *s) {
    uint8_t code = *s->at;
    if (starts_character(s->at, s->end)) return read_characters(s);
    if (s->value.phase == IN_TEXT || code == BON8_END_TEXT) {
        s->value.phase = BETWEEN_VALUES;
        return (head){HEAD_SCALAR, code == BON8_END_TEXT, 0};
    }
    if (code == BON8_END_CONTAINER) return (head){HEAD_BREAK, 1, 0};
    if (code >= BON8_INT32) return (head){HEAD_SCALAR, 1, code_size(code) - 1};
    uint64_t count = code - (uint64_t)(code < BON8_OBJECT ? BON8_ARRAY : BON8_OBJECT);
    return (head){code < BON8_OBJECT ? HEAD_SEQ : HEAD_MAP, 1,
                  count == BON8_UNCOUNTED ? UNTIL_BREAK : count};
}

static const char *kind_of(const tc_split *s) {
    uint8_t code = *s->at;
    if (starts_character(s->at, s->end) || code == BON8_END_TEXT) return "str";
    if (code == BON8_FALSE || code == BON8_TRUE) return "bool";
    if (code == BON8_NULL) return "null";
    return code == BON8_FLOAT32 || code == BON8_FLOAT64 || code > BON8_NULL ? "float" : "int";
}

static bool plain_key(const uint8_t **start, const uint8_t **end) {
    if (!starts_character(*start, *end) && **start != BON8_END_TEXT) return false;
    *end -= (*end)[-1] == BON8_END_TEXT;
    return true;
}

TC_DEFINE_HEAD_SPLITTER(bon8);
