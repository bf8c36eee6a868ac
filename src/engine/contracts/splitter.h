/* What a format's split.c defines: finding where values start and end in bytes that arrive in
 * pieces. It only frames them; the decoder judges what is inside.
 *
 * Each function moves `at` on. After TC_SPLIT_MORE it is called again with more bytes after `end`,
 * and goes on where it stopped. It may leave an incomplete head unread, but nothing longer. What it
 * finds must not depend on where the pieces end. */
#ifndef TC_ENGINE_CONTRACTS_SPLITTER_H
#define TC_ENGINE_CONTRACTS_SPLITTER_H

#include "engine/options.h"
#include "simd/isa.h"

typedef enum {
    TC_SPLIT_MORE,
    TC_SPLIT_OK,
    TC_SPLIT_BROKEN,  /* the framing is lost at `at`. `problem` says why, or is NULL for depth */
    TC_SPLIT_REFUSED, /* as OK, but `problem` says why what was passed is no record */
    TC_SPLIT_SEQ,
    TC_SPLIT_MAP,
    TC_SPLIT_END,
} tc_split_status;

/* An open container on the way to the values that are wanted. It is all zero when it is opened. */
typedef struct {
    bool is_map;
    uint64_t index; /* of what is next; a map's keys and values both count */
    uint64_t size;  /* these two are the format's */
    int phase;
} tc_split_frame;

/* How the messages of a text have been laid out so far. */
typedef enum { TC_LAYOUT_UNKNOWN, TC_LAYOUT_SINGLE_LINES, TC_LAYOUT_SPANS_LINES } tc_layout;

#define TC_ANY_DEPTH SIZE_MAX

typedef struct {
    /* The parser sets these. */
    const uint8_t *at, *end;
    uint64_t end_offset;    /* in the stream */
    const uint8_t *message; /* the start of the value, if that is a whole message and is kept */
    size_t depth_left;      /* for a value that is skipped; TC_ANY_DEPTH if the decoder checks it */
    size_t max_size;
    bool nested;  /* the value is inside a container */
    bool final;   /* no more will come */
    bool full;    /* a record that goes on to `end` is too large */
    bool resumes; /* reading will go on after a bad record */
    bool comments, trailing_commas;

    /* The splitter sets these. */
    const char *problem;
    int note; /* for the reader, about a nested value */
    int seen; /* what it has met in this message. The parser clears it before each */

    /* About the value being passed. All zero at its start, and the rest is the format's. */
    struct tc_split_progress {
        uint64_t skip;    /* bytes known to follow */
        uint64_t pending; /* items known to follow */
        size_t depth;
        uint8_t phase, doubts;
        bool started, escaped;
        uint8_t last, last_mark; /* of the bytes passed, and of those that are not whitespace */
    } value;

    /* Only for text. */
    tc_layout layout;
    bool resuming; /* no good record has followed one whose brackets did not balance */
    bool indented; /* the last whitespace passed did not end with a newline */
    int comment;   /* not 0 inside one */
    uint64_t comment_size, rescanned;

    uint64_t outer[TC_MAX_DEPTH + 2]; /* a word for each open container of the value */
} tc_split;

/* Which keys a search stops at. */
typedef struct {
    bool any;            /* that is ASCII. Another counts as rare */
    const uint8_t *name; /* if not any, its UTF-8; NULL for none */
    size_t size;
} tc_split_wanted;

typedef struct {
    bool is_text;

    /* Passes whitespace and comments. OK if something follows. NULL where there are none. */
    tc_split_status (*gap)(tc_split *s);
    /* Passes one value. */
    tc_split_status (*value)(tc_split *s);
    /* SEQ or MAP, having entered it. OK if the value is neither, and then `value` can pass it. */
    tc_split_status (*open)(tc_split *s, tc_split_frame *frame);
    /* What errors call a value that `open` did not enter. NULL if it takes more bytes to tell. */
    const char *(*kind)(const tc_split *s);
    /* OK if an item, a key or a value starts; END, having left the container, if none does. */
    tc_split_status (*next)(tc_split *s, tc_split_frame *frame);
    /* Narrows a whole key to its UTF-8, which is not validated. False leaves it to the decoder. */
    bool (*plain_key)(const uint8_t **start, const uint8_t **end);
    /* A fast path for `next` and `value`, from the start of a key; it may be NULL. It passes whole
     * entries that are not wanted, and counts them in the frame. True if it has come to the value
     * of a wanted key, whose bytes are then given as by `plain_key`. False if it has stopped at
     * anything rare, either where it started or after a value. */
    bool (*find_key)(tc_split *s, tc_split_frame *frame, const tc_split_wanted *wanted,
                     const uint8_t **start, const uint8_t **end);
    /* Passes what still belongs to a malformed message. May be NULL. */
    tc_split_status (*recover)(tc_split *s);
} tc_splitter;

TC_INLINE uint64_t tc_split_offset(const tc_split *s, const uint8_t *p) {
    return s->end_offset - (uint64_t)(s->end - p);
}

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

TC_INLINE void tc_split_note_layout(tc_split *s, tc_layout layout) {
    if (s->layout < layout) s->layout = layout;
}

#define TC_DEFINE_SPLITTER(format, ...) \
    const tc_splitter TC_ISA_SYMBOL(tc_##format##_splitter) = {__VA_ARGS__}

#endif
