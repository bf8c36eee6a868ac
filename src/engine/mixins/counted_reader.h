/* The part of a reader that is the same wherever an item starts with a byte that gives its kind and
 * the size of what follows. Include it after engine/contracts/reader.h. */
#ifndef TC_ENGINE_MIXINS_COUNTED_READER_H
#define TC_ENGINE_MIXINS_COUNTED_READER_H

#include "engine/contracts/reader.h"

TC_INLINE bool tc_read_done(tc_reader *r, tc_cursor *p) { return *p == r->d.end; }
TC_INLINE tc_read_position tc_read_mark(TC_UNUSED tc_reader *r, tc_cursor p) { return p; }
TC_INLINE tc_cursor tc_read_rewind(TC_UNUSED tc_reader *r, tc_read_position position) {
    return position;
}
TC_INLINE bool tc_read_key_end(TC_UNUSED tc_reader *r, TC_UNUSED tc_cursor *p) { return true; }

TC_INLINE int tc_read_map_next(tc_reader *r, tc_cursor *p, size_t frame, size_t index) {
    return tc_read_seq_next(r, p, frame, index);
}

TC_INLINE tc_token cut_off(tc_reader *r) { return tc_token_error(tc_decoder_truncated(&r->d)); }

TC_INLINE tc_token float_token(tc_cursor start, double value) {
    return (tc_token){.kind = TC_TOKEN_FLOAT, .start = start, .real = value};
}

TC_INLINE tc_token int_token(tc_cursor start, int64_t value) {
    return (tc_token){.kind = TC_TOKEN_INT, .start = start, .integer = value};
}

/* Text, bytes or a special value, whose `size` bytes are next. */
TC_INLINE tc_token read_span(tc_reader *r, tc_cursor *p, tc_token_kind kind, tc_cursor start,
                             uint64_t size) {
    if (tc_unlikely(size > (size_t)(r->d.end - *p))) return cut_off(r);
    tc_span span = {*p, (size_t)size};
    *p += size;
    if (kind == TC_TOKEN_UTF8) return tc_token_text(&r->d, start, span);
    return (tc_token){.kind = kind, .start = start, .span = span};
}

/* Each item takes a byte at least, so a count beyond the input fails at once. */
TC_INLINE tc_token read_container(tc_reader *r, tc_cursor p, tc_token_kind kind, tc_cursor start,
                                  uint64_t count) {
    if (tc_unlikely(count > (size_t)(r->d.end - p))) return cut_off(r);
    return (tc_token){.kind = kind, .start = start, .frame = (size_t)count};
}

/* The frame of a container that ends with a break. */
#define UNCOUNTED SIZE_MAX

/* tc_read_seq_next, where a container may have no count and end with the byte `closer`. */
TC_INLINE int read_until_break(tc_reader *r, tc_cursor *p, size_t frame, size_t index,
                               uint8_t closer) {
    if (frame != UNCOUNTED) return index < frame;
    if (*p == r->d.end || **p != closer) return 1;
    ++*p;
    return 0;
}

/* tc_read_key_is, where text below `short_limit` has its size added to `short_code`, and longer
 * text has it in a byte after `long_code`. */
TC_INLINE bool read_sized_key(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size,
                              size_t short_limit, unsigned short_code, unsigned long_code) {
    tc_cursor at = *p;
    if (tc_unlikely((size_t)(r->d.end - at) < size + 2)) return false;
    if (tc_likely(size < short_limit) ? *at != short_code + size
                                      : *at++ != long_code || *at != size)
        return false;
    if (!tc_text_matches(at + 1, r->d.end, text, size)) return false;
    *p = at + 1 + size;
    return true;
}

#endif
