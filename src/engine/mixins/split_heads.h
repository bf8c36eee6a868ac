/* A splitter, as a template, for a format whose items each start with a head that tells what
 * follows. Its split.c includes this and defines read_head, and the splitter's kind_of and
 * plain_key. */
#ifndef TC_ENGINE_MIXINS_SPLIT_HEADS_H
#define TC_ENGINE_MIXINS_SPLIT_HEADS_H

#include "engine/contracts/splitter.h"

typedef enum {
    HEAD_INCOMPLETE,
    HEAD_INVALID,
    HEAD_PREFIX, /* a part of the item that does not finish it, such as a tag */
    HEAD_PART,   /* the same, of an item that a path takes for a scalar */
    HEAD_LINK,   /* the same, of an item that stands for one elsewhere */
    HEAD_SCALAR, /* `count` more bytes follow */
    HEAD_SEQ,    /* `count` items follow */
    HEAD_MAP,    /* `count` entries follow */
    HEAD_CHUNKS, /* a scalar whose pieces follow, up to a break */
    HEAD_BREAK,
} head_kind;

/* The count of a container that ends with a break. */
#define UNTIL_BREAK UINT64_MAX

typedef struct {
    head_kind kind;
    size_t size;
    uint64_t count;
} head;

/* The head at s->at, where there is at least one byte. It may use s->value.phase. */
TC_INLINE head read_head(tc_split *s);

/* No stream is long enough to tell a larger count from this one, and sums of it do not wrap. */
TC_INLINE uint64_t bounded(uint64_t count) { return count >> 60 ? UINT64_C(1) << 60 : count; }

TC_INLINE uint64_t item_count(head h) { return bounded(h.count) * (h.kind == HEAD_MAP ? 2 : 1); }

/* Marks a word of s->outer whose container ends with its count. Counts leave this bit free. */
#define COUNTED (UINT64_C(1) << 63)

/* value.pending is the number of items due before a break may come, and s->outer keeps it for the
 * containers around. Unless depth is limited, a counted container only adds to it. */
TC_INLINE tc_split_status pass_heads(tc_split *s, bool limited) {
    struct tc_split_progress *value = &s->value;
    if (!value->started) value->pending = 1;
    value->started = true;
    while (tc_split_skip(s)) {
        while (limited && value->pending == 0 && value->depth > 0 &&
               s->outer[value->depth - 1] & COUNTED)
            value->pending = s->outer[--value->depth] & ~COUNTED;
        if (value->pending == 0 && value->depth == 0) return TC_SPLIT_OK;
        head h = s->at < s->end ? read_head(s) : (head){HEAD_INCOMPLETE, 0, 0};
        if (h.kind == HEAD_INCOMPLETE) break;
        if (h.kind == HEAD_INVALID || (h.kind == HEAD_BREAK && value->pending > 0))
            return tc_split_broken(s, "no value starts with this byte");
        if (limited && (h.kind == HEAD_SEQ || h.kind == HEAD_MAP) && value->depth >= s->depth_left)
            return tc_split_broken(s, NULL);
        s->at += h.size;
        if (h.kind == HEAD_PREFIX || h.kind == HEAD_PART || h.kind == HEAD_LINK) {
            value->pending += value->pending == 0;
            continue;
        }
        value->pending -= value->pending > 0;
        bool counted = h.count != UNTIL_BREAK;
        if (h.kind == HEAD_SCALAR) {
            value->skip = bounded(h.count);
        } else if (h.kind == HEAD_BREAK) {
            value->pending = s->outer[--value->depth];
        } else if (counted && !limited) {
            value->pending = bounded(value->pending + item_count(h));
        } else if (value->depth < TC_COUNT_OF(s->outer)) {
            s->outer[value->depth++] = value->pending | (counted ? COUNTED : 0);
            value->pending = counted ? item_count(h) : 0;
        } else {
            return tc_split_broken(s, NULL);
        }
    }
    return TC_SPLIT_MORE;
}

static tc_split_status split_value(tc_split *s) {
    return s->depth_left == TC_ANY_DEPTH ? pass_heads(s, false) : pass_heads(s, true);
}

static tc_split_status split_open(tc_split *s, tc_split_frame *frame) {
    while (s->at < s->end) {
        head h = read_head(s);
        if (h.kind == HEAD_INCOMPLETE) break;
        if (h.kind == HEAD_INVALID || h.kind == HEAD_BREAK)
            return tc_split_broken(s, "no value starts with this byte");
        if (h.kind == HEAD_LINK)
            return tc_split_broken(s, "reference to a shared value, which needs the whole message");
        if (h.kind == HEAD_SCALAR || h.kind == HEAD_CHUNKS || h.kind == HEAD_PART)
            return TC_SPLIT_OK;
        s->at += h.size;
        if (h.kind == HEAD_PREFIX) continue;
        frame->size = h.count == UNTIL_BREAK ? UNTIL_BREAK : item_count(h);
        return h.kind == HEAD_SEQ ? TC_SPLIT_SEQ : TC_SPLIT_MAP;
    }
    return TC_SPLIT_MORE;
}

static tc_split_status split_next(tc_split *s, tc_split_frame *frame) {
    s->note = 1 + s->seen;
    if (frame->size != UNTIL_BREAK) return frame->index < frame->size ? TC_SPLIT_OK : TC_SPLIT_END;
    if (s->at == s->end) return TC_SPLIT_MORE;
    if (read_head(s).kind != HEAD_BREAK || (frame->is_map && frame->index % 2)) return TC_SPLIT_OK;
    s->at++;
    return TC_SPLIT_END;
}

#define TC_DEFINE_HEAD_SPLITTER(format)                                                   \
    TC_DEFINE_SPLITTER(format, .value = split_value, .open = split_open, .kind = kind_of, \
                       .next = split_next, .plain_key = plain_key)

#endif
