/* unpackb and Unpacker. */
#include "compat/msgpack/keywords.h"
#include "compat/msgpack/module.h"
#include "compat/msgpack/queue.h"
#include "cpy/callbacks.h"
#include "cpy/threads.h"
#include "io/input.h"
#include "tercel_docstrings.h"

enum { AUTOMATIC = -1, DEFAULT_READ_SIZE = 1 << 20, LARGE_OBJECT = 1024 };

typedef struct {
    PyObject *source; /* `packed` or `file_like` */
    tc_unpack_options options;
    Py_ssize_t read_size, max_buffer_size;
} arguments;

static const arguments defaults = {
    .options = {.max_str_len = AUTOMATIC,
                .max_bin_len = AUTOMATIC,
                .max_array_len = AUTOMATIC,
                .max_map_len = AUTOMATIC,
                .max_ext_len = AUTOMATIC,
                .use_list = true,
                .strict_map_key = true},
    .max_buffer_size = 100 << 20,
};

#define OPTION(name, kind) TC_KEYWORD(#name, kind, arguments, options.name)
#define OPTION_KEYWORDS                                                                      \
    OPTION(raw, FLAG), OPTION(use_list, FLAG), OPTION(strict_map_key, FLAG),                 \
        OPTION(object_hook, HOOK), OPTION(ext_hook, HOOK), OPTION(list_hook, HOOK),          \
        TC_KEYWORD("object_pairs_hook", HOOK, arguments, options.pairs_hook),                \
        OPTION(timestamp, SIZE), OPTION(unicode_errors, HANDLER), OPTION(max_str_len, SIZE), \
        OPTION(max_bin_len, SIZE), OPTION(max_array_len, SIZE), OPTION(max_map_len, SIZE),   \
        OPTION(max_ext_len, SIZE)

static bool refuse(PyObject *type, const char *message) {
    PyErr_SetString(type, message);
    return false;
}

/* Checks the options, and sets the limits that were not given. No scalar can be longer than `size`,
 * so by default those need none. */
TC_INLINE bool settle(tc_unpack_options *options, Py_ssize_t size) {
    if (options->max_str_len == AUTOMATIC) options->max_str_len = PY_SSIZE_T_MAX;
    if (options->max_bin_len == AUTOMATIC) options->max_bin_len = PY_SSIZE_T_MAX;
    if (options->max_ext_len == AUTOMATIC) options->max_ext_len = PY_SSIZE_T_MAX;
    if (options->max_array_len == AUTOMATIC) options->max_array_len = size;
    if (options->max_map_len == AUTOMATIC) options->max_map_len = size / 2;
    if (options->object_hook && options->pairs_hook)
        return refuse(PyExc_TypeError, "object_pairs_hook and object_hook are mutually exclusive.");
    return (size_t)options->timestamp <= TC_AS_DATETIME ||
           refuse(PyExc_ValueError, "timestamp must be 0..3");
}

/* tc_input_close must follow success. */
TC_INLINE bool open_bytes(tc_input *input, PyObject *object) {
    if (tc_input_open(input, object) < 0) return false;
    if (PyBytes_CheckExact(object) || input->view.itemsize == 1) return true;
    tc_input_close(input);
    return refuse(PyExc_BufferError, "cannot unpack from multi-byte object");
}

TC_COLD static PyObject *refuse_extra(PyObject *value, const tc_unpack_input *input) {
    PyObject *error = TC_CALL(msgpack_extra_data, "(Oy#)", value, input->at,
                              (Py_ssize_t)(input->end - input->at));
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

PyObject *tc_unpackb(TC_UNUSED PyObject *self, PyObject *const *args, Py_ssize_t count,
                     PyObject *names) {
    static const tc_keyword keywords[] = {TC_KEYWORD("packed", OBJECT, arguments, source),
                                          OPTION_KEYWORDS};
    static const tc_signature signature = {"unpackb", keywords, TC_COUNT_OF(keywords), 1, 1};
    arguments given = defaults;
    if (count == 1 && !names)
        given.source = args[0];
    else if (tc_keywords_parse(&signature, args, count, names, &given) < 0)
        return NULL;
    tc_input bytes;
    if (!open_bytes(&bytes, given.source)) return NULL;
    tc_unpack_input input = {bytes.data, bytes.data + bytes.size, .expects_much = true};
    PyObject *value = settle(&given.options, (Py_ssize_t)bytes.size)
                          ? tc_msgpack_chosen_unpack(&given.options, &input, TC_UNPACK)
                          : NULL;
    if (tc_unlikely(input.starved)) refuse(PyExc_ValueError, "Unpack failed: incomplete input");
    if (tc_unlikely(value && input.at != input.end)) Py_SETREF(value, refuse_extra(value, &input));
    tc_input_close(&bytes);
    return value;
}

/* All that __init__ sets. It owns its objects. */
typedef struct {
    tc_unpack_options options;
    PyObject *read; /* the file's method, or NULL */
    size_t read_size, max_buffer_size;
    tc_queue waiting;
    uint64_t offset;  /* of what is waiting, in the stream */
    size_t head_size; /* how much of what is waiting counts as read; see tc_unpack_input */
    tc_unfinished unfinished;
    bool is_inside; /* an object that `action` has begun */
    tc_unpack_action action;
    bool last_was_small;
} stream;

typedef struct {
    PyObject ob_base;
    stream s;
    bool is_busy; /* a method is running, so nothing else may change the stream */
} unpacker;

#define EACH_OBJECT(X, s)           \
    X((s)->options.object_hook);    \
    X((s)->options.pairs_hook);     \
    X((s)->options.list_hook);      \
    X((s)->options.ext_hook);       \
    X((s)->options.unicode_errors); \
    X((s)->read)

static void discard_unfinished(stream *s) {
    tc_unfinished unfinished = s->unfinished;
    s->unfinished = (tc_unfinished){0};
    s->is_inside = false;
    s->head_size = 0;
    for (int i = 0; i < unfinished.depth; i++) {
        Py_XDECREF(unfinished.open[i].content);
        Py_XDECREF(unfinished.open[i].key);
    }
    PyMem_Free(unfinished.open);
}

static void close_stream(stream *s) {
    discard_unfinished(s);
    tc_queue_clear(&s->waiting);
    EACH_OBJECT(Py_CLEAR, s);
}

static bool open_stream(stream *s, arguments given) {
    Py_ssize_t most = given.max_buffer_size ? given.max_buffer_size : INT32_MAX;
    if (given.read_size > most)
        return refuse(PyExc_ValueError, "read_size should be less or equal to max_buffer_size");
    if (given.read_size < 0) return refuse(PyExc_ValueError, "read_size must not be negative");
    if (!settle(&given.options, most)) return false;
    PyObject *read = NULL;
    if (given.source && given.source != Py_None) {
        if (!(read = PyObject_GetAttrString(given.source, "read"))) return false;
        if (!PyCallable_Check(read)) {
            Py_DECREF(read);
            return refuse(PyExc_TypeError, "`file_like.read` must be a callable.");
        }
    }
    *s = (stream){.options = given.options,
                  .read_size = given.read_size ? (size_t)given.read_size : DEFAULT_READ_SIZE,
                  .max_buffer_size = (size_t)most};
    EACH_OBJECT(Py_XINCREF, s);
    s->read = read;
    return true;
}

/* The caller has the lock, which it loses while Python code runs. leave() must follow success. */
static bool enter(unpacker *self, const char *method) {
    if (tc_likely(!self->is_busy)) return self->is_busy = true;
    PyErr_Format(PyExc_RuntimeError, "Unpacker%s cannot be called %swhile unpacking is in progress",
                 method, *method ? "" : "recursively ");
    return false;
}

static PyObject *leave(unpacker *self, PyObject *result) {
    self->is_busy = false;
    return result;
}

static PyObject *unpacker_new(PyTypeObject *type, TC_UNUSED PyObject *args,
                              TC_UNUSED PyObject *kwargs) {
    unpacker *self = (unpacker *)type->tp_alloc(type, 0);
    if (self) open_stream(&self->s, defaults);
    return (PyObject *)self;
}

static int unpacker_init(PyObject *object, PyObject *args, PyObject *kwargs) {
    static const tc_keyword keywords[] = {
        TC_KEYWORD("file_like", OBJECT, arguments, source),
        TC_KEYWORD("read_size", SIZE, arguments, read_size),
        TC_KEYWORD("max_buffer_size", SIZE, arguments, max_buffer_size), OPTION_KEYWORDS};
    static const tc_signature signature = {"Unpacker", keywords, TC_COUNT_OF(keywords), 0, 2};
    unpacker *self = (unpacker *)object;
    arguments given = defaults;
    stream fresh;
    if (tc_keywords_parse_dict(&signature, args, kwargs, &given) < 0 || !open_stream(&fresh, given))
        return -1;
    TC_LOCK(self);
    bool entered = enter(self, ".__init__()");
    stream unwanted = entered ? self->s : fresh;
    if (entered) {
        self->s = fresh;
        leave(self, NULL);
    }
    close_stream(&unwanted);
    return entered ? 0 : -1;
}

static int unpacker_traverse(PyObject *self, visitproc visit, void *arg) {
    const stream *s = &((unpacker *)self)->s;
    EACH_OBJECT(Py_VISIT, s);
    for (int i = 0; i < s->unfinished.depth; i++) {
        Py_VISIT(s->unfinished.open[i].content);
        Py_VISIT(s->unfinished.open[i].key);
    }
    return 0;
}

static int unpacker_clear(PyObject *self) {
    close_stream(&((unpacker *)self)->s);
    return 0;
}

static void unpacker_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    unpacker_clear(self);
    Py_TYPE(self)->tp_free(self);
}

static size_t room_in(const stream *s) {
    size_t used = s->waiting.size - s->head_size;
    return used < s->max_buffer_size ? s->max_buffer_size - used : 0;
}

static bool refuse_more(void) {
    PyObject *type = tc_callback_get(TC_CALLBACK(msgpack_buffer_full));
    if (type) PyErr_SetNone(type);
    return false;
}

static bool take_in(stream *s, PyObject *owner, const void *data, size_t size) {
    return size <= room_in(s) ? tc_queue_add(&s->waiting, owner, data, size) == 0 : refuse_more();
}

static void advance(stream *s, size_t size) {
    tc_queue_drop(&s->waiting, size);
    s->offset += size;
}

/* 1 if the file had more, or -1. At its end, 0: msgpack then never reads from it again. */
static int read_more(stream *s) {
    if (room_in(s) == 0 && !refuse_more()) return -1;
    PyObject *chunk =
        PyObject_CallFunction(s->read, "n", (Py_ssize_t)tc_min(s->read_size, room_in(s)));
    int status = chunk ? PyObject_IsTrue(chunk) : -1;
    char *data;
    Py_ssize_t size;
    if (status > 0 && (PyBytes_AsStringAndSize(chunk, &data, &size) < 0 ||
                       !take_in(s, chunk, data, (size_t)size)))
        status = -1;
    if (status == 0) Py_CLEAR(s->read);
    Py_XDECREF(chunk);
    return status;
}

static bool refuse_switch(void) {
    return refuse(PyExc_ValueError,
                  "Cannot switch unpacking methods while an object is incomplete");
}

/* Acts on what is waiting. NULL with nothing raised if that is not enough. */
TC_INLINE PyObject *act(stream *s, tc_unpack_action action) {
    const uint8_t *start = s->waiting.data;
    tc_unpack_input input = {start, start + s->waiting.size, &s->unfinished,
                             .expects_much = !s->last_was_small};
    PyObject *result = tc_msgpack_chosen_unpack(&s->options, &input, action);
    size_t size = (size_t)(input.at - start);
    if (tc_unlikely(!result && !input.starved)) {
        /* msgpack then leaves unread the last byte that it has looked at. */
        advance(s, size ? size - 1 : 0);
        discard_unfinished(s);
        return NULL;
    }
    advance(s, size);
    s->head_size = input.head_size;
    s->is_inside = input.starved;
    s->action = action;
    s->last_was_small = size < LARGE_OBJECT;
    return result;
}

/* NULL with nothing raised if the input has run out. */
static PyObject *perform(unpacker *self, tc_unpack_action action) {
    TC_LOCK(self);
    if (!enter(self, "")) return NULL;
    stream *s = &self->s;
    if (tc_unlikely(s->is_inside && s->action != action) && !refuse_switch())
        return leave(self, NULL);
    for (;;) {
        PyObject *result = s->waiting.size ? act(s, action) : NULL;
        if (result || PyErr_Occurred() || !s->read || read_more(s) <= 0) return leave(self, result);
    }
}

static PyObject *require(unpacker *self, tc_unpack_action action) {
    PyObject *result = perform(self, action);
    if (result || PyErr_Occurred()) return result;
    PyObject *type = tc_callback_get(TC_CALLBACK(msgpack_out_of_data));
    if (type) PyErr_SetString(type, "No more data to unpack.");
    return NULL;
}

static PyObject *unpacker_next(PyObject *self) { return perform((unpacker *)self, TC_UNPACK); }

static PyObject *unpack(unpacker *self, TC_UNUSED PyObject *unused) {
    return require(self, TC_UNPACK);
}

static PyObject *skip(unpacker *self, TC_UNUSED PyObject *unused) { return require(self, TC_SKIP); }

static PyObject *read_array_header(unpacker *self, TC_UNUSED PyObject *unused) {
    return require(self, TC_READ_ARRAY_HEADER);
}

static PyObject *read_map_header(unpacker *self, TC_UNUSED PyObject *unused) {
    return require(self, TC_READ_MAP_HEADER);
}

static PyObject *bytes_used(unpacker *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    return PyLong_FromUnsignedLongLong(self->s.offset + self->s.head_size);
}

static PyObject *feed_stream(stream *s, PyObject *chunk) {
    if (s->read)
        return PyErr_Format(PyExc_AssertionError, "feed() cannot be used with `file_like`");
    tc_input bytes;
    if (!open_bytes(&bytes, chunk)) return NULL;
    bool taken = take_in(s, bytes.owner, bytes.data, bytes.size);
    tc_input_close(&bytes);
    return taken ? Py_NewRef(Py_None) : NULL;
}

static PyObject *feed(unpacker *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *chunk = tc_only_argument("feed", "next_bytes", args, count, names);
    TC_LOCK(self);
    return chunk && enter(self, ".feed()") ? leave(self, feed_stream(&self->s, chunk)) : NULL;
}

static PyObject *take_bytes(stream *s, size_t wanted) {
    if (s->is_inside && !refuse_switch()) return NULL;
    size_t size = tc_min(wanted, s->waiting.size);
    PyObject *bytes = tc_queue_copy(&s->waiting, size);
    if (!bytes) return NULL;
    advance(s, size);
    if (size == wanted || !s->read) return bytes;
    PyBytes_ConcatAndDel(&bytes, PyObject_CallFunction(s->read, "n", (Py_ssize_t)(wanted - size)));
    if (bytes) s->offset += (size_t)PyBytes_GET_SIZE(bytes) - size;
    return bytes;
}

static PyObject *read_bytes(unpacker *self, PyObject *const *args, Py_ssize_t count,
                            PyObject *names) {
    PyObject *number = tc_only_argument("read_bytes", "nbytes", args, count, names);
    Py_ssize_t wanted = number ? PyNumber_AsSsize_t(number, PyExc_OverflowError) : -1;
    if (wanted < 0)
        return PyErr_Occurred() ? NULL
                                : PyErr_Format(PyExc_ValueError, "nbytes must not be negative");
    TC_LOCK(self);
    return enter(self, ".read_bytes()") ? leave(self, take_bytes(&self->s, (size_t)wanted)) : NULL;
}

static PyMethodDef methods[] = {
    {"feed", TC_METHOD(feed), METH_FASTCALL | METH_KEYWORDS, TC_DOC_Unpacker_feed},
    {"unpack", TC_METHOD(unpack), METH_NOARGS, TC_DOC_Unpacker_unpack},
    {"skip", TC_METHOD(skip), METH_NOARGS, TC_DOC_Unpacker_skip},
    {"read_array_header", TC_METHOD(read_array_header), METH_NOARGS,
     TC_DOC_Unpacker_read_array_header},
    {"read_map_header", TC_METHOD(read_map_header), METH_NOARGS, TC_DOC_Unpacker_read_map_header},
    {"read_bytes", TC_METHOD(read_bytes), METH_FASTCALL | METH_KEYWORDS,
     TC_DOC_Unpacker_read_bytes},
    {"tell", TC_METHOD(bytes_used), METH_NOARGS, TC_DOC_Unpacker_tell},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_unpacker_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.compat.msgpack._cmsgpack.Unpacker",
    .tp_doc = TC_DOC_Unpacker,
    .tp_basicsize = sizeof(unpacker),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = unpacker_new,
    .tp_init = unpacker_init,
    .tp_traverse = unpacker_traverse,
    .tp_clear = unpacker_clear,
    .tp_dealloc = unpacker_dealloc,
    .tp_iter = PyObject_SelfIter,
    .tp_iternext = unpacker_next,
    .tp_methods = methods,
};
