/* A stream's errors: their wording, their place, and who is told of them. */
#include "io/fault.h"

#include "cpy/callbacks.h"
#include "module/stream/parser.h"
#include "plan/plan.h"
#include "text/spaces.h"

/* Of a record that is cut off or too large. */
enum { LONGEST_RAW = 4096 };

/* An error that is not `of_record` gets no `raw`, and no number but that of its line. */
static PyObject *locate(tc_stream *self, const uint8_t *start, const uint8_t *end, bool cut_off,
                        bool of_record) {
    const tc_plan *plan = (const tc_plan *)self->decoder->plan;
    if (plan && plan->has_secrets) tc_fault_withhold_input();
    if (!PyErr_ExceptionMatches(tc_errors.DecodeError)) return NULL;
    PyObject *error = PyErr_GetRaisedException();
    bool has_begun = self->by_lines || self->stage == IN_RECORD || self->stage == RECOVERING;
    bool has_raw = of_record && !self->is_single;
    PyObject *record = has_raw || self->by_lines
                           ? PyLong_FromUnsignedLongLong(self->record + !has_begun)
                           : Py_NewRef(Py_None);
    if (!record) {
        Py_DECREF(error);
        return NULL;
    }
    tc_stream_count_lines(self, start);
    return TC_CALL(locate_in_stream, "(N(KKK)Ny#O)", error, tc_split_offset(&self->split, start),
                   self->line, self->column, record, has_raw ? start : NULL,
                   (Py_ssize_t)(has_raw ? end - start : 0), cut_off ? Py_True : Py_False);
}

PyObject *tc_stream_take_error(tc_stream *self, const uint8_t *start, const uint8_t *end,
                               bool cut_off) {
    return locate(self, start, end, cut_off, true);
}

static void finish(const tc_stream *self, tc_fault *fault, const uint8_t *start) {
    tc_fault_finish_decode(fault, self->splitter->is_text ? start : NULL,
                           (size_t)(self->split.end - start));
}

PyObject *tc_stream_error(tc_stream *self, PyObject *type, const uint8_t *at, const uint8_t *end,
                          const char *format, ...) {
    const uint8_t *start = self->kept ? self->kept : at;
    tc_fault fault = {0};
    va_list arguments;
    va_start(arguments, format);
    tc_fault_raise_v(&fault, type, at - start, format, arguments);
    va_end(arguments);
    finish(self, &fault, start);
    return locate(self, start, start + tc_min((size_t)(end - start), LONGEST_RAW), true, true);
}

PyObject *tc_stream_malformed(tc_stream *self, const uint8_t *at, const uint8_t *end) {
    if (!self->split.problem)
        return tc_stream_error(self, tc_errors.DecodeRecursionError, at, end,
                               "maximum recursion depth exceeded while deserializing an object");
    return tc_stream_error(self, tc_errors.DecodeError, at, end, "%s is malformed: %s (byte %zd)",
                           self->title, self->split.problem,
                           self->kept ? at - self->kept : (Py_ssize_t)0);
}

PyObject *tc_stream_too_large(tc_stream *self, const uint8_t *end) {
    return tc_stream_error(self, tc_errors.DecodeError, self->kept, end,
                           "A value is larger than max_size (%zu bytes)", self->max_size);
}

PyObject *tc_stream_missing_step(tc_stream *self, size_t level, const uint8_t *at,
                                 PyObject *found) {
    if (!found) return NULL;
    bool is_absent = !PyUnicode_Check(found);
    PyObject *message = TC_CALL(describe_missing_step, "(ON)", self->levels[level].step, found);
    if (!message) return NULL;
    tc_fault fault = {0};
    tc_fault_raise(&fault, tc_errors.ValidationError, 0, "%U", message);
    Py_DECREF(message);
    if (is_absent) tc_fault_explain(&fault, "missing", NULL);
    /* No wildcard comes before a step whose absence is an error. */
    while (level-- > 0) {
        const tc_level *taken = &self->levels[level];
        if (taken->frame.is_map)
            tc_fault_step(&fault, TC_STEP_FIELD, taken->name);
        else
            tc_fault_index(&fault, (size_t)taken->index);
    }
    finish(self, &fault, at);
    return locate(self, at, at, true, false);
}

tc_outcome tc_stream_fail(PyObject *error) {
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return FAILED;
}

static bool is_reported(const tc_stream *self, const PyObject *error) {
    return error && self->split.resumes && !self->in_line;
}

tc_outcome tc_stream_report(tc_stream *self, PyObject *error) {
    if (!is_reported(self, error)) return tc_stream_fail(error);
    Py_SETREF(error, PyObject_CallOneArg(self->on_error, error));
    Py_XDECREF(error);
    return error ? GOES_ON : FAILED;
}

int tc_stream_spill(tc_stream *self, const uint8_t *start, const uint8_t *end, bool last) {
    self->spills = self->spill && !last;
    if (!self->spill || (start == end && !last)) return 0;
    PyObject *result = PyObject_CallFunction(self->spill, "y#O", start, (Py_ssize_t)(end - start),
                                             last ? Py_True : Py_False);
    Py_XDECREF(result);
    return result ? 0 : -1;
}

tc_outcome tc_stream_reject(tc_stream *self, PyObject *error, const uint8_t *start,
                            const uint8_t *end, bool whole) {
    if (is_reported(self, error) && tc_stream_spill(self, start, end, whole) < 0) Py_CLEAR(error);
    return tc_stream_report(self, error);
}

tc_outcome tc_stream_stalled(tc_stream *self, tc_split_status status) {
    const tc_split *s = &self->split;
    if (status == TC_SPLIT_BROKEN) return tc_stream_fail(tc_stream_malformed(self, s->at, s->end));
    if (!s->final) return WAITS;
    const uint8_t *last = s->end;
    while (self->splitter->is_text && self->kept && last > self->kept && tc_is_space(last[-1]))
        last--;
    const char *cause = s->comment            ? " inside a comment"
                        : self->messages == 0 ? ": it is empty, and holds no message"
                                              : "";
    PyObject *error = tc_stream_error(self, tc_errors.TruncatedError, last, last,
                                      "Input data was truncated%s", cause);
    if (s->nested || self->stage != IN_RECORD) return tc_stream_fail(error);
    self->stage = STOPPED;
    return tc_stream_reject(self, error, self->kept, last, true);
}
