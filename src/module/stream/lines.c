/* `lines=True`: each line of a text that is not blank is one record, taken or refused whole. */
#include "cpy/callbacks.h"
#include "io/fault.h"
#include "module/stream/parser.h"
#include "text/spaces.h"

tc_outcome tc_stream_start_line(tc_stream *self) {
    if (self->split.at == self->split.end) return WAITS;
    self->stage = IN_LINE;
    self->kept = self->split.at;
    self->record++;
    self->messages++;
    return GOES_ON;
}

/* Passes what there is of the line. Returns where that ends, without the newline. */
TC_INLINE const uint8_t *pass_to_newline(tc_split *s, bool *is_whole) {
    const uint8_t *newline = memchr(s->at, '\n', (size_t)(s->end - s->at));
    s->at = newline ? newline + 1 : s->end;
    *is_whole = newline || s->final;
    return newline ? newline : s->end;
}

tc_outcome tc_stream_skip_line(tc_stream *self) {
    bool is_whole;
    const uint8_t *start = self->split.at, *end = pass_to_newline(&self->split, &is_whole);
    if (tc_stream_spill(self, start, end, is_whole) < 0) return FAILED;
    if (is_whole) tc_stream_begin(self, BETWEEN_MESSAGES);
    return is_whole ? GOES_ON : WAITS;
}

/* Where the splitter stands outside the line. */
typedef struct {
    const uint8_t *at, *end;
    uint64_t end_offset;
    bool final;
} extent;

/* Has the splitter take these bytes for all that there is. */
static extent enter_line(tc_split *s, const uint8_t *start, const uint8_t *end) {
    extent outside = {s->at, s->end, s->end_offset, s->final};
    s->end_offset = tc_split_offset(s, end);
    s->at = start;
    s->end = end;
    s->final = true;
    return outside;
}

static void leave_line(tc_split *s, extent outside) {
    s->at = outside.at;
    s->end = outside.end;
    s->end_offset = outside.end_offset;
    s->final = outside.final;
    s->comment = 0;
}

static bool has_only_comments(tc_stream *self, const uint8_t *start, const uint8_t *end) {
    extent outside = enter_line(&self->split, start, end);
    bool is_blank = self->splitter->gap(&self->split) == TC_SPLIT_MORE && !self->split.comment;
    leave_line(&self->split, outside);
    return is_blank;
}

/* Runs the path over a well-formed line. Returns its matches, or raises its first error. */
static PyObject *find_matches(tc_stream *self, const uint8_t *start, const uint8_t *end) {
    PyObject *matches = PyList_New(0);
    if (!matches) return NULL;
    extent outside = enter_line(&self->split, start, end);
    self->in_line = true;
    self->splitter->gap(&self->split);
    tc_stream_enter(self);
    for (tc_outcome last = GOES_ON; matches && last == GOES_ON;) {
        PyObject *match = NULL;
        last = tc_stream_run(self, &match);
        if (last == FAILED || (match && PyList_Append(matches, match) < 0)) Py_CLEAR(matches);
        Py_XDECREF(match);
    }
    self->in_line = false;
    self->open_count = 0;
    leave_line(&self->split, outside);
    return matches;
}

/* Checks the line, and has its matches yielded next. Sets *error if it is a bad record. */
static tc_outcome follow_path(tc_stream *self, const uint8_t *start, const uint8_t *end,
                              bool cut_off, PyObject **error) {
    tc_part part = {start, (size_t)(end - start), 0, NULL};
    tc_coder *checker = self->checker;
    PyObject *checked =
        checker->decode(&checker->options, checker->plan, (PyObject *)self->window, &part, false);
    if (!checked) {
        *error = tc_stream_take_error(self, start, end, cut_off);
        return FAILED;
    }
    Py_DECREF(checked);
    if ((self->matches = find_matches(self, start, end))) {
        tc_stream_begin(self, YIELDING);
        self->yielded = 0;
        return GOES_ON;
    }
    if (PyErr_ExceptionMatches(tc_errors.DecodeError))
        *error =
            TC_CALL(with_raw, "(Ny#)", PyErr_GetRaisedException(), start, (Py_ssize_t)part.size);
    return FAILED;
}

tc_outcome tc_stream_pass_line(tc_stream *self, PyObject **value) {
    tc_split *s = &self->split;
    bool is_whole;
    const uint8_t *start = self->kept, *line_end = pass_to_newline(s, &is_whole), *end = line_end;
    PyObject *error = NULL;
    end -= end > start && end[-1] == '\r';
    if (tc_unlikely((size_t)(end - start) > self->max_size)) {
        error = tc_stream_too_large(self, end);
        tc_stream_begin(self, is_whole ? BETWEEN_MESSAGES : SKIPPING_LINE);
        return tc_stream_reject(self, error, start, line_end, is_whole);
    }
    if (!is_whole) return WAITS;
    bool cut_off = s->at == line_end;
    while (end > start && tc_is_space(end[-1])) end--;
    bool is_done =
        end == start || (tc_unlikely(s->comments) && has_only_comments(self, start, end));
    if (!is_done && self->path) {
        if (follow_path(self, start, end, cut_off, &error) == GOES_ON) return GOES_ON;
    } else if (!is_done && !(is_done = (*value = tc_stream_decode(self, start, end)) != NULL)) {
        error = tc_stream_take_error(self, start, end, cut_off);
    }
    tc_stream_begin(self, BETWEEN_MESSAGES);
    return is_done ? GOES_ON : tc_stream_reject(self, error, start, line_end, true);
}

tc_outcome tc_stream_yield_match(tc_stream *self, PyObject **value) {
    if (self->yielded < PyList_GET_SIZE(self->matches)) {
        *value = Py_NewRef(PyList_GET_ITEM(self->matches, self->yielded++));
    } else {
        Py_CLEAR(self->matches);
        self->stage = BETWEEN_MESSAGES;
    }
    return GOES_ON;
}
