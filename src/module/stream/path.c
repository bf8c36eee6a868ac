/* Following a path through the containers of a message, without keeping what lies off it. */
#include "cpy/str.h"
#include "io/fault.h"
#include "module/stream/parser.h"

/* One more than SHOWN_KEYS in tercel/_io/paths.py. */
enum { LISTED_KEYS = 9 };

static int load_step(tc_level *level, PyObject *step) {
    bool is_pair = PyTuple_Check(step) && PyTuple_GET_SIZE(step) == 2;
    PyObject *name = is_pair ? PyTuple_GET_ITEM(step, 0) : step;
    PyObject *index = is_pair ? PyTuple_GET_ITEM(step, 1) : step;
    *level = (tc_level){.step = step, .index = UINT64_MAX};
    level->is_wildcard = level->wanted.any = step == Py_Ellipsis || step == Py_None;
    level->takes_map = step == Py_Ellipsis || PyUnicode_Check(name);
    level->takes_seq = level->is_wildcard || PyLong_Check(index);
    if (PyLong_Check(index)) level->index = PyLong_AsUnsignedLongLongMask(index);
    if (!PyUnicode_Check(name)) return 0;
    Py_ssize_t size = 0;
    level->name = name;
    level->wanted.name = (const uint8_t *)PyUnicode_AsUTF8AndSize(name, &size);
    level->wanted.size = (size_t)size;
    return level->wanted.name ? 0 : -1;
}

int tc_stream_load_path(tc_stream *self) {
    size_t count = (size_t)PyTuple_GET_SIZE(self->path), first = SIZE_MAX, last = SIZE_MAX;
    if (!(self->levels = PyMem_Calloc(count + 1, sizeof *self->levels))) {
        PyErr_NoMemory();
        return -1;
    }
    for (size_t i = 0; i < count + (first == SIZE_MAX && !self->is_single); i++) {
        PyObject *step = i < count ? PyTuple_GET_ITEM(self->path, i) : Py_None;
        if (load_step(&self->levels[i], step) < 0) return -1;
        if (self->levels[i].is_wildcard) first = tc_min(first, last = i);
        self->level_count = i + 1;
    }
    self->first_wildcard = tc_min(first, self->level_count);
    self->last_wildcard = tc_min(last, self->level_count);
    return 0;
}

TC_INLINE void enter(tc_stream *self) {
    tc_stream_begin(self, self->open_count == self->level_count ? IN_RECORD : OPENING);
}

void tc_stream_enter(tc_stream *self) {
    self->split.resuming = false;
    enter(self);
}

/* The stage is already set to pass the rest of the message. If that is the only one, the mistake is
 * in the path and not in a record, so the error of the first waits to see whether another follows.
 */
static tc_outcome lacks_step(tc_stream *self, size_t level, const uint8_t *at, PyObject *found) {
    PyObject *error = tc_stream_missing_step(self, level, at, found);
    if (!error || !self->split.resumes || self->by_lines || self->messages > 1)
        return tc_stream_report(self, error);
    self->waiting_error = error;
    return GOES_ON;
}

/* In a text, the bracket that has just been passed. */
static const uint8_t *last_bracket(const tc_stream *self) {
    return self->split.at - self->splitter->is_text;
}

tc_outcome tc_stream_open(tc_stream *self) {
    tc_split *s = &self->split;
    size_t number = self->open_count;
    tc_level *level = &self->levels[number];
    bool is_required = number <= self->first_wildcard;
    level->frame = (tc_split_frame){0};
    tc_split_status status = self->splitter->open(s, &level->frame);
    if (status == TC_SPLIT_MORE || status == TC_SPLIT_BROKEN)
        return tc_stream_stalled(self, status);
    if (status == TC_SPLIT_OK) {
        const char *kind = is_required ? self->splitter->kind(s) : "";
        if (!kind) return WAITS;
        tc_stream_begin(self, SKIPPING);
        return is_required ? lacks_step(self, number, s->at, PyUnicode_FromString(kind)) : GOES_ON;
    }
    if (tc_unlikely(s->depth_left == 0)) {
        s->problem = NULL;
        return tc_stream_fail(tc_stream_malformed(self, last_bracket(self), s->end));
    }
    level->frame.is_map = status == TC_SPLIT_MAP;
    level->is_done = !(level->frame.is_map ? level->takes_map : level->takes_seq);
    Py_CLEAR(level->keys);
    self->open_count++;
    tc_stream_begin(self, IN_FRAME);
    if (tc_likely(!level->is_done || !is_required)) return GOES_ON;
    return lacks_step(self, number, last_bracket(self),
                      PyUnicode_FromString(level->frame.is_map ? "object" : "array"));
}

static tc_outcome close_frame(tc_stream *self) {
    size_t number = --self->open_count;
    tc_level *level = &self->levels[number];
    tc_stream_end_value(self);
    if (level->is_done || number >= self->first_wildcard) return GOES_ON;
    PyObject *found = !level->frame.is_map ? PyLong_FromUnsignedLongLong(level->frame.index)
                      : level->keys        ? Py_NewRef(level->keys)
                                           : PyList_New(0);
    return lacks_step(self, number, last_bracket(self), found);
}

static bool gives_key(const tc_stream *self) {
    return self->yields_keys && self->open_count - 1 == self->last_wildcard;
}

/* Whether an error for a missing name would list the next key of the innermost level. */
static bool lists_key(const tc_stream *self, const tc_level *level) {
    return self->open_count <= self->first_wildcard && !level->is_done &&
           level->frame.index / 2 < LISTED_KEYS;
}

/* Arrays become tuples, as in the keys of a decoded map. Steals the key, which may be NULL. */
static PyObject *frozen(PyObject *key) {
    if (key && PySet_CheckExact(key)) Py_SETREF(key, PyFrozenSet_New(key));
    if (!key || !PyList_CheckExact(key)) return key;
    PyObject *items = NULL;
    if (Py_EnterRecursiveCall(" in a key") == 0) {
        items = PyTuple_New(PyList_GET_SIZE(key));
        for (Py_ssize_t i = 0; items && i < PyTuple_GET_SIZE(items); i++) {
            PyObject *item = frozen(Py_XNewRef(PyList_GetItem(key, i)));
            if (item)
                PyTuple_SET_ITEM(items, i, item);
            else
                Py_CLEAR(items);
        }
        Py_LeaveRecursiveCall();
    }
    Py_DECREF(key);
    return items;
}

/* The key that has just been passed, by the format's decoder. */
static PyObject *decode_key(tc_stream *self, const tc_options *options) {
    tc_part part = {self->kept, (size_t)(self->split.at - self->kept), self->split.note, NULL};
    return self->decoder->decode(options, NULL, (PyObject *)self->window, &part, false);
}

static PyObject *text_of_key(tc_stream *self, const uint8_t *start, const uint8_t *end) {
    PyObject *key = PyUnicode_DecodeUTF8(
        (const char *)start, end - start,
        self->options.errors == TC_ERRORS_STRICT ? NULL : tc_errors_names[self->options.errors]);
    if (tc_likely(key)) return key;
    tc_fault fault = {0};
    tc_fault_recast(&fault, tc_errors.DecodeUnicodeError, start - self->kept);
    tc_fault_finish_decode(&fault, self->splitter->is_text ? self->kept : NULL,
                           (size_t)(self->split.at - self->kept));
    return NULL;
}

/* A key that cannot be yielded makes its entry a bad record. */
static tc_outcome refuse_key(tc_stream *self, tc_level *level, PyObject *error, bool is_passed) {
    level->takes_next = false;
    self->record += !self->by_lines;
    self->kept = NULL;
    self->stage = SKIPPING;
    if (is_passed) tc_stream_end_value(self);
    return tc_stream_report(self, error);
}

static tc_outcome keep_key(tc_stream *self, tc_level *level) {
    const uint8_t *start = self->kept, *end = self->split.at;
    Py_XSETREF(self->key, self->splitter->plain_key(&start, &end)
                              ? text_of_key(self, start, end)
                              : frozen(decode_key(self, &self->options)));
    if (tc_unlikely(!self->key))
        return refuse_key(self, level,
                          tc_stream_take_error(self, self->kept, self->split.at, false), true);
    tc_stream_end_value(self);
    return GOES_ON;
}

static tc_outcome match_key(tc_stream *self, tc_level *level) {
    const uint8_t *start = self->kept, *end = self->split.at;
    bool is_listed = lists_key(self, level);
    PyObject *key = NULL;
    if (self->splitter->plain_key(&start, &end)) {
        level->takes_next = (size_t)(end - start) == level->wanted.size &&
                            memcmp(start, level->wanted.name, level->wanted.size) == 0;
        if (is_listed && !level->takes_next &&
            !(key = PyUnicode_DecodeUTF8((const char *)start, end - start, "replace")))
            return FAILED;
    } else {
        tc_options plain = {.max_depth = TC_MAX_DEPTH, .errors = self->options.errors};
        if (!(key = decode_key(self, &plain)))
            return tc_stream_fail(tc_stream_take_error(self, self->kept, self->split.at, false));
        level->takes_next = PyUnicode_Check(key) && PyUnicode_Compare(key, level->name) == 0;
    }
    bool failed =
        key && is_listed &&
        (!(level->keys || (level->keys = PyList_New(0))) || PyList_Append(level->keys, key) < 0);
    Py_XDECREF(key);
    tc_stream_end_value(self);
    return failed ? FAILED : GOES_ON;
}

tc_outcome tc_stream_pass_key(tc_stream *self) {
    /* JSON can spell a byte as \u0041, and CBOR can wrap a key in tags and chunks. */
    enum { LONGEST_ESCAPE = 6, LONGEST_FRAMING = 1024 };
    tc_split *s = &self->split;
    tc_level *level = &self->levels[self->open_count - 1];
    tc_split_status status = self->splitter->value(s);
    size_t size = (size_t)(s->at - self->kept);
    if (level->is_wildcard && tc_unlikely(size > self->max_size))
        return refuse_key(self, level, tc_stream_too_large(self, s->at), status == TC_SPLIT_OK);
    if (!level->is_wildcard && size > level->wanted.size * LONGEST_ESCAPE + LONGEST_FRAMING) {
        /* It cannot be the name, so it need not be kept. */
        self->kept = NULL;
        self->stage = SKIPPING;
    }
    if (status != TC_SPLIT_OK) return tc_stream_stalled(self, status);
    if (self->kept) return level->is_wildcard ? keep_key(self, level) : match_key(self, level);
    tc_stream_end_value(self);
    return GOES_ON;
}

/* The fast path from the start of a key. 1 if it has reached a value on the path; 0 if the stage is
 * set for whatever is next; -1 for an error. */
TC_INLINE int find_key(tc_stream *self, tc_level *level) {
    tc_split *s = &self->split;
    tc_split_frame *frame = &level->frame;
    const uint8_t *before = s->at, *start = NULL, *end = NULL;
    uint64_t index = frame->index;
    bool is_read = !level->is_done && (!level->is_wildcard || gives_key(self));
    tc_split_wanted wanted = {0};
    if (!level->is_done) wanted = level->wanted;
    if (self->splitter->find_key && !lists_key(self, level) &&
        self->splitter->find_key(s, frame, &wanted, &start, &end)) {
        if (!gives_key(self)) return 1;
        /* With its quotes it may be too large, and then it is read again, to be refused. */
        if (tc_likely((size_t)(end - start) + 2 <= self->max_size)) {
            Py_XSETREF(self->key, tc_str_from_ascii(start, (size_t)(end - start)));
            return self->key ? 1 : -1;
        }
        s->at = before;
        frame->index = index;
    }
    level->takes_next = level->is_wildcard;
    if (s->at == before) tc_stream_begin(self, is_read ? IN_KEY : SKIPPING);
    return 0;
}

tc_outcome tc_stream_go_through_frame(tc_stream *self, PyObject **value) {
    tc_level *level = &self->levels[self->open_count - 1];
    tc_split_frame *frame = &level->frame;
    tc_split_status status = self->splitter->next(&self->split, frame);
    if (status == TC_SPLIT_END) return close_frame(self);
    if (status != TC_SPLIT_OK) return tc_stream_stalled(self, status);
    bool matches = level->takes_next;
    if (!frame->is_map) {
        matches = level->is_wildcard || frame->index == level->index;
    } else if (frame->index % 2 == 0) {
        int found = find_key(self, level);
        if (found <= 0) return found < 0 ? FAILED : GOES_ON;
        matches = true;
    }
    if (level->is_done || !matches) {
        tc_stream_begin(self, SKIPPING);
        return GOES_ON;
    }
    level->is_done = !level->is_wildcard;
    if (!frame->is_map && gives_key(self)) {
        Py_XSETREF(self->key, PyLong_FromUnsignedLongLong(frame->index));
        if (!self->key) return FAILED;
    }
    enter(self);
    return self->stage == IN_RECORD ? tc_stream_pass_record(self, value) : tc_stream_open(self);
}
