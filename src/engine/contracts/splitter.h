/* What a format's split.c defines: finding where values start and end in bytes that arrive in
 * pieces. It only frames them; the decoder judges what is inside.
 *
 * Each function moves `at` on. After TC_SPLIT_MORE it is called again with more bytes after `end`,
 * and goes on where it stopped. It may leave an incomplete head unread, but nothing longer. */
#ifndef TC_ENGINE_CONTRACTS_SPLITTER_H
#define TC_ENGINE_CONTRACTS_SPLITTER_H

#include "engine/options.h"
#include "simd/isa.h"

typedef enum {
    TC_SPLIT_MORE,
    TC_SPLIT_OK,
    TC_SPLIT_BROKEN, /* `problem` says why the framing is lost at `at` */
    TC_SPLIT_SEQ,
    TC_SPLIT_MAP,
    TC_SPLIT_END,
} tc_split_status;

/* An open container on the way to the items that are wanted. */
typedef struct {
    bool is_map;
    uint64_t index; /* of what is next; a map's keys and values both count */
    uint64_t size;  /* these two are the format's */
    int phase;
} tc_split_frame;

typedef struct {
    const uint8_t *at, *end;
    uint64_t end_offset;    /* in the stream */
    const uint8_t *message; /* the start of the value, if that is a whole message and is kept */
    bool nested;            /* the value is inside a container */
    bool final;             /* no more will come */
    const char *problem;
    int note; /* for the reader, about a nested value */

    /* About the value being passed. All zero at its start, and the rest is the format's. */
    struct tc_split_progress {
        uint64_t skip;    /* bytes known to follow */
        uint64_t pending; /* items known to follow */
        size_t depth;
        int phase;
        bool started, escaped;
        uint8_t last, last_mark; /* of the bytes passed, and of those that are not whitespace */
    } value;
    int layout; /* what the bytes so far have shown about the stream */
    uint64_t outer_pending[TC_MAX_DEPTH + 1];
} tc_split;

typedef struct {
    bool is_text;
    bool has_bare_keys; /* a key is its UTF-8 and a zero, not a value */

    /* Passes padding. OK if something follows. May be NULL where there is none. */
    tc_split_status (*gap)(tc_split *s);
    /* Passes one value. */
    tc_split_status (*value)(tc_split *s);
    /* SEQ or MAP, having entered it; OK if the value is neither. */
    tc_split_status (*open)(tc_split *s, tc_split_frame *frame);
    /* OK if an item, a key or a value starts; END, having left the container, if none does. */
    tc_split_status (*next)(tc_split *s, tc_split_frame *frame);
    /* Passes what still belongs to a malformed message. May be NULL. */
    tc_split_status (*recover)(tc_split *s);
} tc_splitter;

TC_INLINE tc_split_status tc_split_broken(tc_split *s, const char *problem) {
    s->problem = problem;
    return TC_SPLIT_BROKEN;
}

/* Passes the bytes known to follow, and tells whether they were all there. */
TC_INLINE bool tc_split_skip(tc_split *s) {
    uint64_t left = (uint64_t)(s->end - s->at), step = s->value.skip < left ? s->value.skip : left;
    s->at += step;
    s->value.skip -= step;
    return s->value.skip == 0;
}

#define TC_DEFINE_SPLITTER(format, ...) \
    const tc_splitter TC_ISA_SYMBOL(tc_##format##_splitter) = {__VA_ARGS__}

#endif
