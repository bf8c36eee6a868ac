/* StreamParser: the loop over the stages of stream/parser.h, and the methods that Python calls. */
#include "cpy/signals.h"
#include "io/fault.h"
#include "io/input.h"
#include "module/stream/parser.h"

TC_INLINE tc_outcome step(tc_stream *self, PyObject **value) {
    switch (self->stage) {
    case BETWEEN_MESSAGES: return self->in_line ? WAITS : tc_stream_between_messages(self, value);
    case OPENING: return tc_stream_open(self);
    case IN_FRAME: return tc_stream_go_through_frame(self, value);
    case IN_KEY: return tc_stream_pass_key(self);
    case SKIPPING: return tc_stream_skip(self);
    case IN_RECORD: return tc_stream_pass_record(self, value);
    case RECOVERING: return tc_stream_recover(self);
    case IN_LINE: return tc_stream_pass_line(self, value);
    case SKIPPING_LINE: return tc_stream_skip_line(self);
    case YIELDING: return tc_stream_yield_match(self, value);
    default: return WAITS;
    }
}

/* The window may hold hundreds of megabytes, and `list.extend` runs no signal handlers. */
static int check_signals(tc_stream *self) {
    enum { BYTES_BETWEEN_CHECKS = 1 << 16 };
    uint64_t offset = tc_split_offset(&self->split, self->split.at);
    if (offset - self->last_signal_check < BYTES_BETWEEN_CHECKS) return 0;
    self->last_signal_check = offset;
    return tc_signals_due(&self->signal_deadline) ? PyErr_CheckSignals() : 0;
}

TC_INLINE tc_outcome run(tc_stream *self, PyObject **value) {
    enum { STEPS_BETWEEN_CHECKS = 8 };
    tc_outcome last;
    do {
        if (tc_unlikely(++self->steps % STEPS_BETWEEN_CHECKS == 0) && check_signals(self) < 0)
            return FAILED;
        last = step(self, value);
    } while (!*value && last == GOES_ON);
    return last;
}

tc_outcome tc_stream_run(tc_stream *self, PyObject **value) { return run(self, value); }

static bool is_idle(const tc_stream *self) {
    if (self->busy) PyErr_SetString(PyExc_RuntimeError, "The stream is already being read");
    return !self->busy;
}

/* Nothing more is read, so nothing need be held. An exception may be raised, and stays so. */
static void stop(tc_stream *self) {
    static const uint8_t nothing[1];
    self->stage = STOPPED;
    self->split.message = self->kept = NULL;
    self->split.at = self->split.end = self->counted = nothing;
    Py_CLEAR(self->window);
}

/* Stops, for now, when more bytes are needed, and for good after an error. */
static PyObject *stream_next(tc_stream *self) {
    TC_LOCK(self);
    if (!is_idle(self)) return NULL;
    PyObject *value = NULL;
    self->busy = true;
    tc_outcome last = run(self, &value);
    if (tc_unlikely(last != GOES_ON) &&
        (last == FAILED || self->stage == STOPPED || tc_stream_shrink(self) < 0))
        stop(self);
    self->busy = false;
    /* Ending the iteration would pass for a clean end. */
    if (last == FAILED && PyErr_ExceptionMatches(PyExc_StopIteration)) {
        tc_fault ignored = {0};
        tc_fault_wrap(&ignored, PyExc_RuntimeError, -1);
        Py_XDECREF(ignored.steps);
    }
    return value;
}

static PyObject *stream_push(tc_stream *self, PyObject *chunk) {
    tc_input input;
    if (tc_input_open(&input, chunk) < 0) return NULL;
    TC_LOCK(self);
    int status = is_idle(self) ? 0 : -1;
    if (status == 0 && self->stage != STOPPED) {
        self->busy = true;
        if ((status = tc_stream_slide(self, input.data, input.size)) < 0) stop(self);
        self->busy = false;
    }
    tc_input_close(&input);
    return status < 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *stream_finish(tc_stream *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    if (!is_idle(self)) return NULL;
    self->split.final = true;
    Py_RETURN_NONE;
}

static PyObject *stream_pass_over(tc_stream *self, PyObject *count) {
    uint64_t size = PyLong_AsUnsignedLongLongMask(count);
    TC_LOCK(self);
    if (PyErr_Occurred() || !is_idle(self)) return NULL;
    self->split.end_offset += size;
    Py_RETURN_NONE;
}

static PyObject *stream_pass_records(tc_stream *self, PyObject *args) {
    unsigned long long size, records, lines;
    if (!PyArg_ParseTuple(args, "KKK", &size, &records, &lines)) return NULL;
    TC_LOCK(self);
    if (!is_idle(self)) return NULL;
    tc_split *s = &self->split;
    if (self->path || self->stage != BETWEEN_MESSAGES || s->at != s->end || s->resuming ||
        s->comment)
        Py_RETURN_FALSE;
    tc_stream_count_lines(self, s->end);
    s->end_offset += size;
    self->line += lines;
    self->column = lines ? 0 : self->column;
    self->messages += records;
    self->record += self->by_lines ? lines : records;
    if (records) tc_split_note_layout(s, TC_LAYOUT_SINGLE_LINES);
    Py_RETURN_TRUE;
}

static PyObject *stream_steps_taken(tc_stream *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    size_t count = self->is_single && self->record > 0 ? self->level_count : 0;
    PyObject *steps = PyTuple_New((Py_ssize_t)count);
    for (size_t i = 0; steps && i < count; i++) {
        const tc_level *level = &self->levels[i];
        PyObject *label = level->name && level->frame.is_map
                              ? Py_NewRef(level->name)
                              : PyLong_FromUnsignedLongLong(level->index);
        if (label)
            PyTuple_SET_ITEM(steps, i, label);
        else
            Py_CLEAR(steps);
    }
    return steps;
}

static void choose_fast_path(tc_stream *self) {
    bool may_guess = self->splitter->is_text && !self->by_lines && !self->taker &&
                     !self->decoder->plan && !self->options.format_hook && !self->options.comments;
    self->guesses_lines = may_guess && !self->path;
    self->guesses_ends = may_guess && self->level_count > 0 && !self->options.trailing_commas;
}

static PyObject *stream_divert(tc_stream *self, PyObject *taker) {
    if (!PyObject_TypeCheck(taker, &tc_taker_type))
        return PyErr_Format(PyExc_TypeError, "Expected a taker of records");
    TC_LOCK(self);
    if (!is_idle(self)) return NULL;
    self->guesses_lines = self->guesses_ends = false;
    Py_XSETREF(self->taker, (tc_taker *)Py_NewRef(taker));
    Py_RETURN_NONE;
}

static PyObject *stream_spill_rejects(tc_stream *self, PyObject *spill) {
    TC_LOCK(self);
    if (!is_idle(self)) return NULL;
    Py_XSETREF(self->spill, Py_NewRef(spill));
    Py_RETURN_NONE;
}

static PyObject *stream_start(tc_stream *self, PyObject *args) {
    int keys, lines, single, one_message;
    PyObject *checker;
    if (!PyArg_ParseTuple(args, "ppppO", &keys, &lines, &single, &one_message, &checker))
        return NULL;
    TC_LOCK(self);
    bool checks = lines && self->path;
    if (self->window || self->levels || self->messages || (keys && (single || !self->path)) ||
        (lines && !self->splitter->is_text) ||
        (checks && !(Py_IS_TYPE(checker, Py_TYPE(self->decoder)) && ((tc_coder *)checker)->decode)))
        return PyErr_Format(PyExc_ValueError, "The parser cannot start in this way");
    self->yields_keys = keys;
    self->by_lines = lines;
    self->is_single = single;
    self->is_one_message = one_message;
    if (checks) Py_XSETREF(self->checker, (tc_coder *)Py_NewRef(checker));
    if (self->path && tc_stream_load_path(self) < 0) return NULL;
    /* The one value of a message may be as deep as it could be in `decode`. */
    if (single)
        self->options.max_depth -= (int)tc_min(self->level_count, (size_t)self->options.max_depth);
    if (!(self->window = tc_stream_new_window())) return NULL;
    choose_fast_path(self);
    tc_stream_begin(self, BETWEEN_MESSAGES);
    Py_RETURN_NONE;
}

PyObject *tc_stream_new(tc_coder *decoder, const tc_splitter *splitter, const char *title,
                        PyObject *path, size_t max_size, PyObject *on_error) {
    if (path != Py_None && !PyTuple_Check(path))
        return PyErr_Format(PyExc_TypeError, "path must be a tuple or None");
    tc_stream *self = (tc_stream *)PyType_GenericAlloc(&tc_stream_type, 0);
    if (!self) return NULL;
    self->decoder = (tc_coder *)Py_NewRef(decoder);
    self->options = decoder->options;
    self->splitter = splitter;
    self->title = title;
    self->path = path == Py_None ? NULL : Py_NewRef(path);
    self->on_error = Py_NewRef(on_error);
    self->max_size = self->split.max_size = max_size;
    self->split.resumes = on_error != Py_None;
    self->split.comments = decoder->options.comments;
    self->split.trailing_commas = decoder->options.trailing_commas;
    stop(self);
    return (PyObject *)self;
}

static int stream_traverse(tc_stream *self, visitproc visit, void *arg) {
    Py_VISIT(self->decoder);
    Py_VISIT(self->checker);
    Py_VISIT(self->taker);
    Py_VISIT(self->on_error);
    Py_VISIT(self->spill);
    Py_VISIT(self->waiting_error);
    Py_VISIT(self->key);
    Py_VISIT(self->matches);
    return 0;
}

static void stream_dealloc(tc_stream *self) {
    PyObject_GC_UnTrack(self);
    for (size_t i = 0; i < self->level_count; i++) Py_XDECREF(self->levels[i].keys);
    PyMem_Free(self->levels);
    Py_XDECREF(self->decoder);
    Py_XDECREF(self->checker);
    Py_XDECREF(self->taker);
    Py_XDECREF(self->path);
    Py_XDECREF(self->on_error);
    Py_XDECREF(self->spill);
    Py_XDECREF(self->waiting_error);
    Py_XDECREF(self->key);
    Py_XDECREF(self->matches);
    Py_XDECREF(self->window);
    PyObject_GC_Del(self);
}

static PyMethodDef stream_methods[] = {
    {"start", TC_METHOD(stream_start), METH_VARARGS,
     "start($self, keys, lines, single, one_message, checker, /)\n--\n\n"
     "Get ready for the first push.\n\n"
     "With `single`, the path names one record, and not an array of them. A path over lines needs\n"
     "a `checker`, a Decoder of Raw that tells whether a line is well formed."},
    {"push", TC_METHOD(stream_push), METH_O, "push($self, chunk, /)\n--\n\nAdd the next bytes."},
    {"finish", TC_METHOD(stream_finish), METH_NOARGS,
     "finish($self, /)\n--\n\nSay that no more will come."},
    {"pass_over", TC_METHOD(stream_pass_over), METH_O,
     "pass_over($self, count, /)\n--\n\nCount leading bytes that will not be pushed."},
    {"pass_records", TC_METHOD(stream_pass_records), METH_VARARGS,
     "pass_records($self, size, records, lines, /)\n--\n\n"
     "Count good messages that were read elsewhere, each alone on its line if they are text.\n\n"
     "Returns False, and changes nothing, unless the parser is at rest between messages."},
    {"steps_taken", TC_METHOD(stream_steps_taken), METH_NOARGS,
     "steps_taken($self, /)\n--\n\n"
     "The keys and indexes that have led to the single record; none if it was not reached."},
    {"divert", TC_METHOD(stream_divert), METH_O,
     "divert($self, taker, /)\n--\n\nHand each record to the taker in place of the decoder."},
    {"spill_rejects", TC_METHOD(stream_spill_rejects), METH_O,
     "spill_rejects($self, spill, /)\n--\n\n"
     "Call spill(piece, is_last) with the exact bytes of each bad record that `on_error` is told "
     "of."},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_stream_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.StreamParser",
    .tp_basicsize = sizeof(tc_stream),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC | Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .tp_traverse = (traverseproc)stream_traverse,
    .tp_dealloc = (destructor)stream_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = (iternextfunc)stream_next,
    .tp_methods = stream_methods,
};

PyTypeObject tc_taker_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.Taker",
    .tp_basicsize = sizeof(tc_taker),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION,
};
