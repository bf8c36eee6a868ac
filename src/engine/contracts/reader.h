/* What a format's reader.h defines for the decoding templates.
 *
 * Before including this file, it defines:
 *
 *   tc_reader             a struct whose first member is `tc_decoder d`
 *   tc_read_position      all that it needs to come back to a place
 *   tc_reader_dialect     a constant tc_dialect
 *   TC_READER_TITLE       what messages call its input
 *   TC_READS_TEXT         whether the input is text: it may be a str, errors have lines, and
 *                         numbers have digits
 *   TC_MAPS_AS_KEYS       whether a map may be a key
 *
 * One that can freeze more than tc_freeze_builtin does defines TC_FREEZER as its tc_freezer.
 * One that can skip faster than it reads has a scanner: see engine/contracts/scanner.h.
 * One that takes `partial` defines TC_READS_CUT_INPUT, and what formats/json/cut.h does.
 * One whose input can hold an array's memory as it is defines TC_READS_PACKED_ARRAYS, and what
 * engine/decode/templates/array.h otherwise supplies.
 *
 * The inlined functions advance a cursor that their caller keeps in a register. */
#ifndef TC_ENGINE_CONTRACTS_READER_H
#define TC_ENGINE_CONTRACTS_READER_H

#include "engine/decode/decoder.h"
#include "plan/plan.h"

#ifndef TC_FREEZER
#define TC_FREEZER tc_freeze_builtin
#endif

typedef const uint8_t *tc_cursor;

typedef enum {
    TC_TOKEN_ERROR,
    TC_TOKEN_NULL,
    TC_TOKEN_FALSE,
    TC_TOKEN_TRUE,
    TC_TOKEN_INT,     /* `integer` */
    TC_TOKEN_FLOAT,   /* `real` */
    TC_TOKEN_ASCII,   /* `span` */
    TC_TOKEN_UTF8,    /* `span`, not yet validated */
    TC_TOKEN_BYTES,   /* `span` */
    TC_TOKEN_SEQ,     /* `frame` */
    TC_TOKEN_MAP,     /* `frame` */
    TC_TOKEN_SPECIAL, /* whatever tc_read_special needs */
} tc_token_kind;

typedef struct {
    tc_token_kind kind;
    tc_cursor start;
    /* In the input, or in the scratch until the next token. In text, a number's digits too. */
    tc_span span;
    union {
        int64_t integer;
        double real;
        size_t frame; /* the reader's own note about an open container */
        uint64_t code;
    };
} tc_token;

TC_INLINE int tc_read_start(tc_reader *r);
TC_INLINE void tc_read_release(tc_reader *r);

/* Whether nothing but padding is left. If something is, *p is there. */
TC_INLINE bool tc_read_done(tc_reader *r, tc_cursor *p);

/* A scalar, or the start of something larger. */
TC_INLINE tc_token tc_read_next(tc_reader *r, tc_cursor *p);

/* The object for a special token. The cursor is in d.at, before and after. */
static PyObject *tc_read_special(tc_reader *r, tc_token token, int depth);

/* The same for a node that makes `wanted`, in the bits of plan/plan.h. Where a value could be one
 * of two things, as a timestamp could be a datetime or an extension, that decides. */
TC_INLINE PyObject *tc_read_native(tc_reader *r, tc_token token, tc_kinds wanted, int depth);

/* Whether tc_read_special is sure to give a datetime for this token, unless it raises. */
TC_INLINE bool tc_read_is_datetime(tc_token token);

/* Moves past the rest of a special token's value without calling a hook, and tells whether it is
 * well-formed. The cursor is in d.at, before and after. */
TC_INLINE bool tc_read_skip_special(tc_reader *r, tc_token token, int depth);

/* For a special token that only wraps another value, as CBOR's tag for a set wraps an array: that
 * value's token. Any other token comes back as it is. The cursor is in d.at, before and after. */
TC_INLINE tc_token tc_read_unwrap(tc_reader *r, tc_token token);

/* A place, to go back or forward to. Rewinding returns the cursor. */
TC_INLINE tc_read_position tc_read_mark(tc_reader *r, tc_cursor p);
TC_INLINE tc_cursor tc_read_rewind(tc_reader *r, tc_read_position position);

/* 1 if the container has an item or entry `index`, 0 if it has ended, -1 for an error. */
TC_INLINE int tc_read_seq_next(tc_reader *r, tc_cursor *p, size_t frame, size_t index);
TC_INLINE int tc_read_map_next(tc_reader *r, tc_cursor *p, size_t frame, size_t index);

/* Consumes the key if it is this text, in its usual spelling. See tc_text_matches. */
TC_INLINE bool tc_read_key_is(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size);

/* Any key. tc_read_key_end follows the whole of it, but not tc_read_key_is. */
TC_INLINE tc_token tc_read_key(tc_reader *r, tc_cursor *p);
TC_INLINE bool tc_read_key_end(tc_reader *r, tc_cursor *p);

TC_INLINE tc_token tc_token_of(tc_token_kind kind, tc_cursor start) {
    return (tc_token){.kind = kind, .start = start};
}

/* For a token that goes to or comes from a function that is not inlined. Copied whole, it would
 * make the compiler keep every token of the loop in memory, and stall on reading it back. */
TC_INLINE tc_token tc_token_by_fields(tc_token token) {
    return (tc_token){
        token.kind, token.start, {token.span.data, token.span.size}, .code = token.code};
}

/* Takes the NULL of a function that has raised. */
TC_INLINE tc_token tc_token_error(TC_UNUSED const void *raised) {
    return tc_token_of(TC_TOKEN_ERROR, NULL);
}

/* Text that lies in the input. */
TC_INLINE tc_token tc_token_text(const tc_decoder *d, tc_cursor start, tc_span span) {
    bool ascii = span.size <= TC_VEC_SIZE &&
                 !(tc_vec_high(tc_vec_load_until(span.data, d->end)) & tc_first_lanes(span.size));
    return (tc_token){.kind = ascii ? TC_TOKEN_ASCII : TC_TOKEN_UTF8, .start = start, .span = span};
}

#endif
