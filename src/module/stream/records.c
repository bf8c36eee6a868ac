/* Finding where records start and end, decoding them, and going on after bad ones. */
#include "cpy/callbacks.h"
#include "io/fault.h"
#include "module/stream/parser.h"
#include "text/spaces.h"

TC_INLINE PyObject *decode(tc_stream *self, const uint8_t *start, const uint8_t *end) {
    tc_part part = {start, (size_t)(end - start), self->split.nested ? self->split.note : 0, NULL};
    PyObject *window = (PyObject *)self->window;
    if (tc_unlikely(self->taker))
        return self->taker->take(self->taker, self->decoder, window, &part);
    return self->decoder->decode(&self->options, self->decoder->plan, window, &part, false);
}

PyObject *tc_stream_decode(tc_stream *self, const uint8_t *start, const uint8_t *end) {
    return decode(self, start, end);
}

TC_COLD static tc_outcome forgive_guess(void) {
    if (!PyErr_ExceptionMatches(tc_errors.DecodeError)) return FAILED;
    PyErr_Clear();
    return GOES_ON;
}

/* The fast path for JSON Lines: if a line looks like one object or array, decoding it proves that
 * it is, with no framing first. If that fails the splitter, its twin, reads the same bytes again,
 * so this is only for a decoder that runs none of the user's code. */
TC_INLINE tc_outcome decode_whole_line(tc_stream *self, PyObject **value) {
    tc_split *s = &self->split;
    if (s->end - s->at < 2 || *s->at != '\n') return GOES_ON;
    const uint8_t *start = s->at + 1;
    if (*start != '{' && *start != '[') return GOES_ON;
    const uint8_t *end = memchr(start, '\n', (size_t)(s->end - start));
    if (!end || (size_t)(end - start) > self->max_size) return GOES_ON;
    /* In ASCII, each closing bracket is two after the one that opens it. */
    if ((end[-1] == '\r' ? end[-2] : end[-1]) != *start + 2) return GOES_ON;
    if (tc_unlikely(!(*value = decode(self, start, end)))) return forgive_guess();
    s->at = end;
    s->resuming = false;
    tc_split_note_layout(s, TC_LAYOUT_SINGLE_LINES);
    self->messages++;
    self->record++;
    return GOES_ON;
}

/* A guess looks this far ahead, which bounds what a wrong one costs. It is made after a streak of
 * records of at most half that. */
enum { GUESSED_BYTES = 1024, STREAK = 4 };

/* The same for small values inside a container: decoding one finds its end. */
TC_INLINE tc_outcome decode_small_value(tc_stream *self, PyObject **value) {
    tc_split *s = &self->split;
    if (s->at != self->kept || s->end - s->at < GUESSED_BYTES) return GOES_ON;
    const uint8_t *rest = NULL;
    tc_part part = {s->at, GUESSED_BYTES, 0, &rest};
    *value = self->decoder->decode(&self->options, NULL, (PyObject *)self->window, &part, false);
    if (tc_unlikely(!*value)) return forgive_guess();
    if (tc_unlikely(!rest || (*rest != ',' && *rest != '}' && *rest != ']'))) {
        Py_CLEAR(*value);
        return GOES_ON;
    }
    while (tc_is_space(rest[-1])) rest--;
    s->at = rest;
    return GOES_ON;
}

static PyObject *take_waiting_error(tc_stream *self) {
    PyObject *error = self->waiting_error;
    self->waiting_error = NULL;
    return error;
}

static tc_outcome start_message(tc_stream *self) {
    tc_split *s = &self->split;
    tc_split_status status = self->splitter->gap ? self->splitter->gap(s)
                             : s->at < s->end    ? TC_SPLIT_OK
                                                 : TC_SPLIT_MORE;
    if (status == TC_SPLIT_MORE && s->final && self->waiting_error)
        return tc_stream_fail(take_waiting_error(self));
    /* A path needs a message to lead into. */
    bool may_end = !s->comment && (self->messages > 0 || !self->path);
    if (status == TC_SPLIT_MORE && may_end) return WAITS;
    if (status != TC_SPLIT_OK) return tc_stream_stalled(self, status);
    if (tc_unlikely(self->waiting_error)) return tc_stream_report(self, take_waiting_error(self));
    if (tc_unlikely(self->is_one_message) && self->messages > 0) {
        s->problem = "trailing characters";
        return tc_stream_stalled(self, TC_SPLIT_BROKEN);
    }
    self->messages++;
    s->seen = 0;
    if (self->path)
        tc_stream_enter(self);
    else
        tc_stream_begin(self, IN_RECORD);
    return GOES_ON;
}

tc_outcome tc_stream_between_messages(tc_stream *self, PyObject **value) {
    if (self->guesses_lines) {
        if (decode_whole_line(self, value) == FAILED) return FAILED;
        if (tc_likely(*value)) return GOES_ON;
    }
    return self->by_lines ? tc_stream_start_line(self) : start_message(self);
}

tc_outcome tc_stream_skip(tc_stream *self) {
    const uint8_t *start = self->split.at;
    tc_split_status status = self->splitter->value(&self->split);
    bool is_passed = status == TC_SPLIT_OK || status == TC_SPLIT_REFUSED;
    if (tc_unlikely(self->spills) && tc_stream_spill(self, start, self->split.at, is_passed) < 0)
        return FAILED;
    if (!is_passed) return tc_stream_stalled(self, status);
    tc_stream_end_value(self);
    return GOES_ON;
}

/* Where a bad message of a text ends may depend on what follows it. So that it does not depend on
 * the pushes, the splitter sees just one byte more than a record may have. */
static tc_split_status pass_text_to_limit(tc_stream *self) {
    tc_split *s = &self->split;
    size_t hidden = (size_t)(s->end - self->kept) - self->max_size - 1;
    bool final = s->final;
    s->end -= hidden;
    s->end_offset -= hidden;
    s->final = false;
    s->full = true;
    tc_split_status status = self->splitter->value(s);
    s->end += hidden;
    s->end_offset += hidden;
    s->final = final;
    s->full = false;
    return status;
}

/* Passes the record, and sets *too_large if it is, or is sure to become so. */
TC_INLINE tc_split_status pass_bounded(tc_stream *self, bool *too_large) {
    tc_split *s = &self->split;
    bool at_limit =
        tc_unlikely((size_t)(s->end - self->kept) > self->max_size) && self->splitter->is_text;
    tc_split_status status = at_limit ? pass_text_to_limit(self) : self->splitter->value(s);
    uint64_t least = (uint64_t)(s->at - self->kept);
    if (tc_likely(status != TC_SPLIT_MORE)) {
        *too_large = least > self->max_size && status != TC_SPLIT_BROKEN;
        return status;
    }
    /* Each pending item takes a byte, but for the first, which may have been passed already. */
    least += s->value.skip + s->value.pending - (s->value.pending > 0);
    *too_large = at_limit || (least > self->max_size && !(s->final && s->at == s->end));
    return status;
}

/* A line that was cut short ends before its newline, or the error would be on the next line. */
static const uint8_t *end_of_record(const tc_stream *self) {
    const uint8_t *end = self->split.at;
    while (tc_unlikely(self->splitter->is_text && end > self->kept && tc_is_space(end[-1]))) end--;
    return end;
}

/* Ends the record, whose bytes stop at `end`, and reports it. */
static tc_outcome reject(tc_stream *self, PyObject *error, const uint8_t *end) {
    const uint8_t *start = self->kept;
    tc_stream_end_value(self);
    return tc_stream_reject(self, error, start, end, true);
}

static tc_outcome refuse_size(tc_stream *self, bool is_passed) {
    tc_split *s = &self->split;
    PyObject *error = tc_stream_too_large(self, s->at);
    if (is_passed) return reject(self, error, end_of_record(self));
    const uint8_t *start = self->kept;
    s->message = self->kept = NULL;
    self->stage = SKIPPING;
    return tc_stream_reject(self, error, start, s->at, false);
}

/* For a record that the decoder has refused. */
static tc_outcome refuse_content(tc_stream *self, const uint8_t *end) {
    tc_split *s = &self->split;
    bool cut_off = s->final && s->at == s->end && !s->nested;
    PyObject *error = tc_stream_take_error(self, self->kept, end, cut_off);
    if (!error || !s->resumes || !self->splitter->recover || s->nested ||
        PyErr_GivenExceptionMatches(error, tc_errors.ValidationError)) {
        /* Only giving up on a record passes the newline after it. */
        if (end == s->at) s->resuming = false;
        return reject(self, error, end);
    }
    self->waiting_error = error;
    self->stage = RECOVERING;
    s->value = (struct tc_split_progress){0};
    return GOES_ON;
}

static PyObject *paired_with_key(const tc_stream *self, PyObject *value) {
    PyObject *pair = PyTuple_New(2);
    if (!pair) {
        Py_DECREF(value);
        return NULL;
    }
    PyTuple_SET_ITEM(pair, 0, Py_NewRef(self->key));
    PyTuple_SET_ITEM(pair, 1, value);
    return pair;
}

TC_INLINE tc_outcome split_and_decode(tc_stream *self, PyObject **value) {
    bool too_large;
    tc_split_status status = pass_bounded(self, &too_large);
    if (tc_unlikely(too_large)) return refuse_size(self, status != TC_SPLIT_MORE);
    if (status != TC_SPLIT_OK && status != TC_SPLIT_REFUSED) return tc_stream_stalled(self, status);
    const uint8_t *end = end_of_record(self);
    if (tc_unlikely(status == TC_SPLIT_REFUSED))
        return reject(self, tc_stream_malformed(self, self->kept, end), end);
    return tc_likely(*value = decode(self, self->kept, end)) ? GOES_ON : refuse_content(self, end);
}

tc_outcome tc_stream_pass_record(tc_stream *self, PyObject **value) {
    tc_split *s = &self->split;
    if (self->guesses_ends && self->small_records >= STREAK && self->max_size >= GUESSED_BYTES &&
        decode_small_value(self, value) == FAILED)
        return FAILED;
    if (!*value) {
        tc_outcome outcome = split_and_decode(self, value);
        if (tc_unlikely(!*value)) {
            if (outcome == GOES_ON) self->small_records = 0;
            return outcome;
        }
        self->small_records = s->at - self->kept > GUESSED_BYTES / 2 ? 0 : self->small_records + 1;
    }
    if (self->yields_keys && !(*value = paired_with_key(self, *value))) return FAILED;
    s->resuming = false;
    tc_stream_end_value(self);
    return GOES_ON;
}

tc_outcome tc_stream_recover(tc_stream *self) {
    tc_split *s = &self->split;
    const uint8_t *start = self->kept ? self->kept : s->at;
    bool is_passed = self->splitter->recover(s) != TC_SPLIT_MORE;
    if (self->kept && (size_t)(s->at - self->kept) > self->max_size) s->message = self->kept = NULL;
    if (!self->kept && tc_stream_spill(self, start, s->at, is_passed) < 0) return FAILED;
    if (!is_passed) return WAITS;
    PyObject *error = take_waiting_error(self);
    if (self->kept) {
        const uint8_t *end = end_of_record(self);
        return reject(self, TC_CALL(with_raw, "(Ny#)", error, start, (Py_ssize_t)(end - start)),
                      end);
    }
    tc_stream_end_value(self);
    return tc_stream_report(self, error);
}
