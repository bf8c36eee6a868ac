/* The stream parser: what its parts share.
 *
 * Terms
 *   message   A value at the top level of the stream.
 *   record    A value that is decoded and yielded: each message, or each match of the path.
 *   window    The bytes that have been pushed and are not done with.
 *   level     A step of the path, with the container that is open for it. A path without a wildcard
 *             gets one more level, for the items of the array that it names.
 *   splitter  The format's part. It finds where values end, and builds nothing.
 *
 * Stages. A *step* does what the stage asks, as far as the bytes reach, and sets the next stage.
 *
 *   Messages   BETWEEN_MESSAGES -> IN_RECORD -> BETWEEN_MESSAGES
 *   (records.c)                       |-> RECOVERING  malformed: pass the rest of its line
 *                                     '-> SKIPPING    too large
 *
 *   A path     BETWEEN_MESSAGES -> OPENING -> IN_FRAME -> IN_KEY     to match it, or to yield it
 *   (path.c)                          ^         |  ^   -> SKIPPING   off the path
 *                                     '---------'  |   -> IN_RECORD  at the last level
 *                                                  '--------'        and after a container closes
 *
 *   Lines      BETWEEN_MESSAGES -> IN_LINE -> SKIPPING_LINE  too large
 *   (lines.c)                         '-> YIELDING  its matches, after a path has run over all of
 * it
 *
 * Every error but one that `on_error` takes leads to STOPPED, which is final.
 *
 * Invariants
 *   1. window->data <= kept <= split.at <= split.end, and `counted` is in the window too. Only a
 *      push, or a step that waits, moves the window, and then all of these move with it.
 *   2. `kept` is set only while a record, a key or a line is being passed, and is dropped once that
 *      exceeds its limit. So the window holds at most max_size and one push.
 *   3. Values may hold views of the window. Then it is replaced, and never changed. It has one
 *      export of ours, so that nobody who gets at it through a view can resize it.
 *   4. Records and errors do not depend on how the stream was cut into pushes. The one exception is
 *      a binary record that is both too large and malformed.
 *   5. `busy` is set whenever Python code may run, and no method does anything while it is. */
#ifndef TC_MODULE_STREAM_PARSER_H
#define TC_MODULE_STREAM_PARSER_H

#include "module/stream.h"
#include "values/buffer.h"

typedef enum {
    BETWEEN_MESSAGES,
    OPENING,  /* the container of the next level */
    IN_FRAME, /* before the next item, key or value of the innermost level */
    IN_KEY,
    SKIPPING,
    IN_RECORD,
    RECOVERING,
    IN_LINE,
    SKIPPING_LINE,
    YIELDING,
    STOPPED,
} tc_stage;

typedef struct {
    /* Its step. A name and an index are both set for a step of a JSON Pointer. */
    PyObject *step; /* borrowed from the path; None for the items of the last array */
    PyObject *name; /* borrowed, or NULL */
    tc_split_wanted wanted;
    uint64_t index; /* UINT64_MAX if it has none */
    bool is_wildcard, takes_map, takes_seq;

    /* Its open container. */
    tc_split_frame frame;
    bool is_done;    /* the rest of it is skipped */
    bool takes_next; /* the value of the key just passed is on the path */
    PyObject *keys;  /* its first keys, for the error if the name is missing; or NULL */
} tc_level;

typedef struct {
    PyObject_HEAD
    tc_coder *decoder;
    const tc_splitter *splitter;
    const char *title;
    tc_options options; /* the decoder's, but for the depth that is left for a record */
    size_t max_size;

    /* All but `on_error` may be NULL. The methods in stream.c say what the last three do. */
    PyObject *path, *on_error, *spill;
    tc_coder *checker;
    tc_taker *taker;
    bool yields_keys, by_lines, is_single, is_one_message;
    bool guesses_lines;   /* see decode_whole_line */
    bool guesses_ends;    /* see decode_small_value */
    size_t small_records; /* in a row */

    tc_buffer *window;
    const uint8_t *kept;
    const uint8_t *counted; /* where `line` and `column` hold */
    uint64_t line, column, record, messages;
    uint64_t last_signal_check; /* an offset */
    int64_t signal_deadline;
    unsigned steps;

    tc_stage stage;
    bool busy;
    bool spills;             /* what is being skipped is the rest of a bad record */
    bool in_line;            /* a path is running over one line, and errors are that line's */
    PyObject *waiting_error; /* of RECOVERING, or of the first message if it lacks the path */
    PyObject *key;           /* that the last wildcard has matched, if keys are yielded */
    PyObject *matches;       /* of YIELDING, of which `yielded` have been */
    Py_ssize_t yielded;

    tc_level *levels;
    size_t level_count, open_count;
    size_t first_wildcard, last_wildcard; /* level_count if there is none */
    tc_split split;
} tc_stream;

/* What a step comes to. One that has a record to yield also sets *value. */
typedef enum { FAILED = -1, WAITS, GOES_ON } tc_outcome;

TC_INLINE void tc_stream_begin(tc_stream *self, tc_stage stage) {
    tc_split *s = &self->split;
    self->stage = stage;
    self->kept = stage == IN_RECORD || stage == IN_KEY ? s->at : NULL;
    self->record += stage == IN_RECORD && !self->by_lines;
    s->value = (struct tc_split_progress){0};
    s->nested = self->open_count > 0;
    s->message = s->nested ? NULL : self->kept;
    s->depth_left = stage == IN_RECORD
                        ? TC_ANY_DEPTH
                        : (size_t)self->decoder->options.max_depth - self->open_count;
}

TC_INLINE void tc_stream_end_value(tc_stream *self) {
    if (self->open_count > 0) self->levels[self->open_count - 1].frame.index++;
    tc_stream_begin(self, self->open_count > 0 ? IN_FRAME : BETWEEN_MESSAGES);
}

/* stream.c. Takes steps until there is a value, more bytes are needed, or something fails. */
tc_outcome tc_stream_run(tc_stream *self, PyObject **value);

/* window.c */
tc_buffer *tc_stream_new_window(void);
void tc_stream_count_lines(tc_stream *self, const uint8_t *until);
/* Drops what is done with, and appends. */
int tc_stream_slide(tc_stream *self, const uint8_t *data, size_t size);
/* Gives back the memory of a window that has become much larger than its content. */
int tc_stream_shrink(tc_stream *self);

/* errors.c. An `error` is stolen, and is NULL if another exception has been raised in its place. */

/* Takes the raised DecodeError, whose position counts from `start`, and gives it its place in the
 * stream. `end` ends its `raw`. Unless the value is `cut_off` by the end of the stream, a
 * TruncatedError becomes a plain one. */
TC_COLD PyObject *tc_stream_take_error(tc_stream *self, const uint8_t *start, const uint8_t *end,
                                       bool cut_off);
/* Makes an error of the framing, which is at `at`. `end` bounds its `raw`. */
TC_COLD PyObject *tc_stream_error(tc_stream *self, PyObject *type, const uint8_t *at,
                                  const uint8_t *end, const char *format, ...);
TC_COLD PyObject *tc_stream_malformed(tc_stream *self, const uint8_t *at, const uint8_t *end);
TC_COLD PyObject *tc_stream_too_large(tc_stream *self, const uint8_t *end);
/* For the step of `level`. `found` is stolen, and is as describe_missing_step takes it. */
TC_COLD PyObject *tc_stream_missing_step(tc_stream *self, size_t level, const uint8_t *at,
                                         PyObject *found);
TC_COLD tc_outcome tc_stream_fail(PyObject *error);
/* Hands the error to `on_error`, and fails if there is none. */
TC_COLD tc_outcome tc_stream_report(tc_stream *self, PyObject *error);
/* The same, after spilling the bad record's bytes. If it is not `whole`, the rest will follow. */
TC_COLD tc_outcome tc_stream_reject(tc_stream *self, PyObject *error, const uint8_t *start,
                                    const uint8_t *end, bool whole);
TC_COLD int tc_stream_spill(tc_stream *self, const uint8_t *start, const uint8_t *end, bool last);
/* For a splitter that has run out of bytes, or cannot go on. */
tc_outcome tc_stream_stalled(tc_stream *self, tc_split_status status);

/* records.c */
PyObject *tc_stream_decode(tc_stream *self, const uint8_t *start, const uint8_t *end);
tc_outcome tc_stream_between_messages(tc_stream *self, PyObject **value);
tc_outcome tc_stream_pass_record(tc_stream *self, PyObject **value);
tc_outcome tc_stream_skip(tc_stream *self);
tc_outcome tc_stream_recover(tc_stream *self);

/* path.c */
/* Makes the levels of self->path. */
int tc_stream_load_path(tc_stream *self);
/* Starts the path at a message. */
void tc_stream_enter(tc_stream *self);
tc_outcome tc_stream_open(tc_stream *self);
tc_outcome tc_stream_go_through_frame(tc_stream *self, PyObject **value);
tc_outcome tc_stream_pass_key(tc_stream *self);

/* lines.c */
tc_outcome tc_stream_start_line(tc_stream *self);
tc_outcome tc_stream_pass_line(tc_stream *self, PyObject **value);
tc_outcome tc_stream_skip_line(tc_stream *self);
tc_outcome tc_stream_yield_match(tc_stream *self, PyObject **value);

#endif
