#include "module/stream.h"

#include "cpy/callbacks.h"
#include "io/fault.h"
#include "io/input.h"
#include "text/spaces.h"
#include "values/buffer.h"

typedef enum {
    BETWEEN_MESSAGES,
    OPENING,  /* the next container on the path */
    IN_FRAME, /* before its next item, key or value */
    IN_KEY,
    SKIPPING, /* a value that is not wanted */
    IN_RECORD,
    RECOVERING, /* from a malformed record, whose error waits */
    AFTER_PATH, /* the message with the array has ended */
    STOPPED,
} stage;

typedef struct {
    PyObject_HEAD
    tc_coder *decoder;
    const tc_splitter *splitter;
    const char *title;
    PyObject *path, *on_error, *waiting_error;
    size_t max_size;

    /* The bytes that are not done with. Values may hold views of it, and then it is not reused.
     * It has one export of ours, so that nobody who gets at it through a view can resize it. */
    tc_buffer *window;
    const uint8_t *kept;    /* the start of the record or key being passed, or NULL */
    const uint8_t *counted; /* where `line` and `column` hold */
    uint64_t record, line, column;

    stage stage;
    bool busy;
    bool key_matches, found; /* the key just passed is the path's; the array has been entered */
    size_t open_count;
    tc_split_frame *frames;
    tc_split split;
} stream;

/* What a step of the walk comes to. */
typedef enum { FAILED = -1, WAITS, GOES_ON } outcome;

static uint64_t offset_of(const stream *self, const uint8_t *p) {
    return self->split.end_offset - (uint64_t)(self->split.end - p);
}

static void count_lines(stream *self, const uint8_t *until) {
    const uint8_t *p = self->counted;
    if (!self->splitter->is_text || until <= p) return;
    self->counted = until;
    for (const uint8_t *newline; (newline = memchr(p, '\n', (size_t)(until - p)));
         p = newline + 1) {
        self->line++;
        self->column = 0;
    }
    /* Narrow sums over short blocks, which the compiler vectorises. */
    for (size_t count; (count = tc_min((size_t)(until - p), 240)) > 0; p += count) {
        uint8_t characters = 0;
        for (size_t i = 0; i < count; i++) characters += (int8_t)p[i] >= -64;
        self->column += characters;
    }
}

/* Takes the raised error, whose position counts from `start`, and gives it its place in the stream.
 * `raw_end` ends the record's bytes. */
static PyObject *take_error(stream *self, const uint8_t *start, const uint8_t *raw_end,
                            bool at_end) {
    if (!PyErr_ExceptionMatches(tc_errors.DecodeError)) return NULL;
    bool in_record = self->stage == IN_RECORD || self->stage == RECOVERING;
    PyObject *error = PyErr_GetRaisedException();
    count_lines(self, start);
    return TC_CALL(locate_in_stream, "(N(KKK)Ky#O)", error, offset_of(self, start), self->line,
                   self->column, self->record + !in_record, start, (Py_ssize_t)(raw_end - start),
                   at_end ? Py_True : Py_False);
}

/* Raises an error of the framing, which is at `at`. */
static PyObject *framing_error(stream *self, PyObject *type, const uint8_t *at, const char *format,
                               ...) {
    enum { SHOWN = 4096 };
    const uint8_t *start = self->kept ? self->kept : at, *end = self->split.end;
    tc_fault fault = {0};
    va_list arguments;
    va_start(arguments, format);
    tc_fault_raise_v(&fault, type, at - start, format, arguments);
    va_end(arguments);
    tc_fault_finish_decode(&fault, self->splitter->is_text ? start : NULL, (size_t)(end - start));
    return take_error(self, start, start + tc_min((size_t)(end - start), SHOWN), true);
}

/* Steals an error, which is NULL if another is raised already. */
static outcome fail(PyObject *error) {
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return FAILED;
}

/* The same, for a bad record, after which the stream goes on if someone wants to be told. */
static outcome report(stream *self, PyObject *error) {
    if (!error || self->on_error == Py_None) return fail(error);
    Py_SETREF(error, PyObject_CallOneArg(self->on_error, error));
    Py_XDECREF(error);
    return error ? GOES_ON : FAILED;
}

static PyObject *decode_kept(stream *self, const uint8_t *end, const tc_options *options,
                             PyObject *plan) {
    tc_part part = {self->kept, (size_t)(end - self->kept),
                    self->split.nested ? self->split.note : 0};
    return self->decoder->decode(options, plan, (PyObject *)self->window, &part, false);
}

static outcome broken(stream *self) {
    const tc_split *s = &self->split;
    if (!s->problem)
        return fail(
            framing_error(self, tc_errors.DecodeRecursionError, s->at,
                          "maximum recursion depth exceeded while deserializing an object"));
    return fail(framing_error(self, tc_errors.DecodeError, s->at, "%s is malformed: %s (byte %zd)",
                              self->title, s->problem,
                              self->kept ? s->at - self->kept : (Py_ssize_t)0));
}

/* The splitter has run out of bytes, or cannot go on. */
static outcome stalled(stream *self, tc_split_status status) {
    if (status == TC_SPLIT_BROKEN) return broken(self);
    if (!self->split.final) return WAITS;
    const uint8_t *last = self->split.end;
    while (self->splitter->is_text && self->kept && last > self->kept && tc_is_space(last[-1]))
        last--;
    PyObject *error =
        framing_error(self, tc_errors.TruncatedError, last, "Input data was truncated");
    if (self->split.nested || self->stage != IN_RECORD) return fail(error);
    self->stage = STOPPED;
    return report(self, error);
}

static void begin(stream *self, stage next) {
    self->stage = next;
    self->split.value = (struct tc_split_progress){0};
    self->split.nested = self->open_count > 0;
    self->kept = next == IN_RECORD || next == IN_KEY ? self->split.at : NULL;
    self->split.message = self->split.nested ? NULL : self->kept;
    self->record += next == IN_RECORD;
}

static void end_value(stream *self) {
    if (self->open_count > 0) self->frames[self->open_count - 1].index++;
    begin(self, self->open_count > 0    ? IN_FRAME
                : self->path == Py_None ? BETWEEN_MESSAGES
                                        : AFTER_PATH);
}

static outcome between_messages(stream *self) {
    tc_split *s = &self->split;
    if (self->splitter->gap) self->splitter->gap(s);
    if (s->at == s->end) return WAITS;
    if (self->stage == AFTER_PATH) {
        s->problem = "trailing characters";
        return broken(self);
    }
    begin(self, IN_RECORD);
    return GOES_ON;
}

static outcome off_the_path(stream *self, size_t level, bool wrong_kind) {
    return fail(TC_CALL(missing_step, "(OnOK)", self->path, (Py_ssize_t)level,
                        wrong_kind ? Py_True : Py_False, offset_of(self, self->split.at)));
}

/* NULL in the array itself. */
static PyObject *step_at(const stream *self, size_t level) {
    return level < (size_t)PyTuple_GET_SIZE(self->path) ? PyTuple_GET_ITEM(self->path, level)
                                                        : NULL;
}

static outcome open_container(stream *self) {
    size_t level = self->open_count;
    PyObject *step = step_at(self, level);
    tc_split_frame *frame = &self->frames[level];
    tc_split_status status = self->splitter->open(&self->split, frame);
    if (status == TC_SPLIT_MORE || status == TC_SPLIT_BROKEN) return stalled(self, status);
    frame->is_map = step && PyUnicode_Check(step);
    if (status != (frame->is_map ? TC_SPLIT_MAP : TC_SPLIT_SEQ))
        return off_the_path(self, level, true);
    self->found = !step;
    self->open_count++;
    begin(self, IN_FRAME);
    return GOES_ON;
}

static outcome go_through_frame(stream *self) {
    size_t level = self->open_count - 1;
    tc_split_frame *frame = &self->frames[level];
    tc_split_status status = self->splitter->next(&self->split, frame);
    if (status == TC_SPLIT_END) {
        if (!self->found) return off_the_path(self, level, false);
        self->open_count--;
        end_value(self);
        return GOES_ON;
    }
    if (status != TC_SPLIT_OK) return stalled(self, status);
    PyObject *step = step_at(self, level);
    if (self->found)
        begin(self, step ? SKIPPING : IN_RECORD);
    else if (frame->is_map)
        begin(self, frame->index % 2 == 0 ? IN_KEY : self->key_matches ? OPENING : SKIPPING);
    else
        begin(self, frame->index == PyLong_AsUnsignedLongLongMask(step) ? OPENING : SKIPPING);
    self->key_matches = false;
    return GOES_ON;
}

static outcome pass_key(stream *self) {
    enum { LONGEST_ESCAPE = 12, LONGEST_FRAMING = 1024 };
    tc_split *s = &self->split;
    PyObject *name = step_at(self, self->open_count - 1);
    tc_split_status status = self->splitter->value(s);
    size_t size = (size_t)(s->at - self->kept);
    if (size > (size_t)PyUnicode_GET_LENGTH(name) * LONGEST_ESCAPE + LONGEST_FRAMING) {
        self->kept = NULL;
        self->stage = SKIPPING;
    }
    if (status != TC_SPLIT_OK) return stalled(self, status);
    if (self->kept) {
        tc_options plain = {.max_depth = TC_MAX_DEPTH, .errors = self->decoder->options.errors};
        PyObject *key =
            self->splitter->has_bare_keys
                ? PyUnicode_DecodeUTF8((const char *)self->kept, (Py_ssize_t)size - 1, "replace")
                : decode_kept(self, s->at, &plain, NULL);
        if (!key) return fail(take_error(self, self->kept, s->at, false));
        self->key_matches = PyUnicode_Check(key) && PyUnicode_Compare(key, name) == 0;
        Py_DECREF(key);
    }
    end_value(self);
    return GOES_ON;
}

static outcome skip_value(stream *self) {
    tc_split_status status = self->splitter->value(&self->split);
    if (status != TC_SPLIT_OK) return stalled(self, status);
    end_value(self);
    return GOES_ON;
}

/* Where a bad line ends may depend on what follows it. So that it does not depend on the chunks,
 * the splitter of a text sees just one byte more than a record may have. */
static tc_split_status pass_bounded(stream *self) {
    tc_split *s = &self->split;
    const uint8_t *end = s->end;
    bool final = s->final;
    if (tc_unlikely((size_t)(end - self->kept) > self->max_size) && self->splitter->is_text) {
        s->end = self->kept + self->max_size + 1;
        s->final = false;
    }
    tc_split_status status = self->splitter->value(s);
    s->end = end;
    s->final = final;
    return status;
}

/* A line that was cut short ends before its newline, or the error would be on the next line. */
static const uint8_t *end_of_record(const stream *self) {
    const uint8_t *end = self->split.at;
    while (tc_unlikely(end > self->kept && self->splitter->is_text && tc_is_space(end[-1]))) end--;
    return end;
}

static outcome pass_record(stream *self, PyObject **value) {
    tc_split *s = &self->split;
    tc_split_status status = pass_bounded(self);
    uint64_t least = (uint64_t)(s->at - self->kept);
    /* Each pending item takes a byte, but for the first, which may have been passed already. */
    if (status == TC_SPLIT_MORE) least += s->value.skip + s->value.pending - (s->value.pending > 0);
    if (tc_unlikely(least > self->max_size) && status != TC_SPLIT_BROKEN &&
        !(s->final && status == TC_SPLIT_MORE && s->at == s->end)) {
        PyObject *error =
            framing_error(self, tc_errors.DecodeError, self->kept,
                          "A value is larger than max_size (%zu bytes)", self->max_size);
        s->message = self->kept = NULL;
        self->stage = SKIPPING;
        if (status == TC_SPLIT_OK) end_value(self);
        return report(self, error);
    }
    if (status != TC_SPLIT_OK) return stalled(self, status);
    *value = decode_kept(self, end_of_record(self), &self->decoder->options, self->decoder->plan);
    if (tc_likely(*value)) {
        end_value(self);
        return GOES_ON;
    }
    PyObject *error =
        take_error(self, self->kept, s->at, s->final && s->at == s->end && !s->nested);
    if (error && self->on_error != Py_None && self->splitter->recover && !s->nested &&
        !PyErr_GivenExceptionMatches(error, tc_errors.ValidationError)) {
        self->waiting_error = error;
        self->stage = RECOVERING;
        s->value = (struct tc_split_progress){0};
        return GOES_ON;
    }
    end_value(self);
    return report(self, error);
}

static outcome recover(stream *self) {
    tc_split *s = &self->split;
    tc_split_status status = self->splitter->recover(s);
    if (self->kept && (size_t)(s->at - self->kept) > self->max_size) s->message = self->kept = NULL;
    if (status == TC_SPLIT_MORE) return WAITS;
    PyObject *error = self->waiting_error;
    self->waiting_error = NULL;
    if (self->kept)
        error = TC_CALL(with_raw, "(Ny#)", error, self->kept, (Py_ssize_t)(s->at - self->kept));
    end_value(self);
    return report(self, error);
}

static outcome step(stream *self, PyObject **value) {
    switch (self->stage) {
    case BETWEEN_MESSAGES:
    case AFTER_PATH: return between_messages(self);
    case OPENING: return open_container(self);
    case IN_FRAME: return go_through_frame(self);
    case IN_KEY: return pass_key(self);
    case SKIPPING: return skip_value(self);
    case IN_RECORD: return pass_record(self, value);
    case RECOVERING: return recover(self);
    default: return WAITS;
    }
}

static bool is_idle(const stream *self) {
    if (self->busy) PyErr_SetString(PyExc_RuntimeError, "The stream is already being read");
    return !self->busy;
}

/* Stops, for now, when more bytes are needed, and for good after an error. */
static PyObject *stream_next(stream *self) {
    TC_LOCK(self);
    if (!is_idle(self)) return NULL;
    PyObject *value = NULL;
    outcome last = GOES_ON;
    self->busy = true;
    while (!value && last == GOES_ON) last = step(self, &value);
    self->busy = false;
    if (last == FAILED) self->stage = STOPPED;
    /* Ending the iteration would pass for a clean end. */
    if (last == FAILED && PyErr_ExceptionMatches(PyExc_StopIteration)) {
        tc_fault ignored = {0};
        tc_fault_wrap(&ignored, PyExc_RuntimeError, -1);
        Py_XDECREF(ignored.steps);
    }
    return value;
}

static tc_buffer *new_window(void) {
    tc_buffer *window = (tc_buffer *)PyObject_CallNoArgs((PyObject *)&tc_buffer_type);
    if (window) window->exports++;
    return window;
}

/* Drops what is done with, and appends. */
static int slide(stream *self, const uint8_t *data, size_t size) {
    TC_LOCK(self->window);
    tc_split *s = &self->split;
    const uint8_t *first = self->kept ? self->kept : s->at;
    size_t held = (size_t)(s->end - first), passed = (size_t)(s->at - first);
    count_lines(self, first);
    size_t counted = self->counted > first ? (size_t)(self->counted - first) : 0;
    bool shared = self->window->exports > 1;
    tc_buffer *window = shared ? new_window() : self->window;
    if (!window) return -1;
    window->exports--;
    /* One spare byte, so that there is always memory to point at. */
    bool stored = (first == window->data || tc_buffer_store(window, 0, first, held) == 0) &&
                  tc_buffer_store(window, held, data, size) == 0 &&
                  tc_buffer_resize(window, held + size + 1) == 0;
    window->exports++;
    if (shared) Py_SETREF(self->window, window);
    if (!stored) return -1;
    first = window->data;
    self->counted = first + counted;
    if (self->kept) self->kept = first;
    if (s->message) s->message = first;
    s->at = first + passed;
    s->end = first + held + size;
    s->end_offset += size;
    return 0;
}

static PyObject *stream_push(stream *self, PyObject *chunk) {
    tc_input input;
    if (tc_input_open(&input, chunk) < 0) return NULL;
    TC_LOCK(self);
    int status = is_idle(self) ? 0 : -1;
    if (status == 0 && self->stage != STOPPED) {
        self->busy = true;
        tc_buffer *window = self->window;
        tc_hold(window); /* it may be replaced while it is locked */
        status = slide(self, input.data, input.size);
        tc_unhold(window);
        self->busy = false;
        if (status < 0) self->stage = STOPPED;
    }
    tc_input_close(&input);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *stream_finish(stream *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    self->split.final = true;
    Py_RETURN_NONE;
}

static PyObject *stream_pass_over(stream *self, PyObject *count) {
    TC_LOCK(self);
    self->split.end_offset += PyLong_AsUnsignedLongLongMask(count);
    return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
}

PyObject *tc_stream_new(tc_coder *decoder, const tc_splitter *splitter, const char *title,
                        PyObject *path, size_t max_size, PyObject *on_error) {
    static const uint8_t nothing[1];
    if (path != Py_None && !PyTuple_Check(path))
        return PyErr_Format(PyExc_TypeError, "path must be a tuple or None");
    stream *self = (stream *)PyType_GenericAlloc(&tc_stream_type, 0);
    if (!self) return NULL;
    self->decoder = (tc_coder *)Py_NewRef(decoder);
    self->splitter = splitter;
    self->title = title;
    self->path = Py_NewRef(path);
    self->on_error = Py_NewRef(on_error);
    self->max_size = max_size;
    self->split.at = self->split.end = self->counted = nothing;
    self->stage = STOPPED;
    self->frames = PyMem_Calloc(path == Py_None ? 1 : (size_t)PyTuple_GET_SIZE(path) + 1,
                                sizeof *self->frames);
    self->window = self->frames ? new_window() : (tc_buffer *)PyErr_NoMemory();
    if (!self->window) {
        Py_DECREF(self);
        return NULL;
    }
    begin(self, path == Py_None ? BETWEEN_MESSAGES : OPENING);
    return (PyObject *)self;
}

static int stream_traverse(stream *self, visitproc visit, void *arg) {
    Py_VISIT(self->decoder);
    Py_VISIT(self->on_error);
    Py_VISIT(self->waiting_error);
    return 0;
}

static void stream_dealloc(stream *self) {
    PyObject_GC_UnTrack(self);
    Py_XDECREF(self->decoder);
    Py_XDECREF(self->path);
    Py_XDECREF(self->on_error);
    Py_XDECREF(self->waiting_error);
    Py_XDECREF(self->window);
    PyMem_Free(self->frames);
    PyObject_GC_Del(self);
}

static PyMethodDef stream_methods[] = {
    {"push", TC_METHOD(stream_push), METH_O, "push($self, chunk, /)\n--\n\nAdd the next bytes."},
    {"finish", TC_METHOD(stream_finish), METH_NOARGS,
     "finish($self, /)\n--\n\nSay that no more will come."},
    {"pass_over", TC_METHOD(stream_pass_over), METH_O,
     "pass_over($self, count, /)\n--\n\nCount leading bytes that will not be pushed."},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_stream_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.StreamParser",
    .tp_basicsize = sizeof(stream),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_traverse = (traverseproc)stream_traverse,
    .tp_dealloc = (destructor)stream_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = (iternextfunc)stream_next,
    .tp_methods = stream_methods,
};
