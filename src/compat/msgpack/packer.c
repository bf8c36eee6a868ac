/* packb and Packer. */
#include "compat/msgpack/keywords.h"
#include "compat/msgpack/module.h"
#include "compat/msgpack/packing.h"
#include "compat/msgpack/queue.h"
#include "tercel_docstrings.h"

typedef struct {
    PyObject *object; /* packb's */
    tc_pack_options options;
    bool autoreset;
    Py_ssize_t buf_size; /* only checked: the engine sizes its own buffer */
} arguments;

static const arguments defaults = {.options = {.use_bin_type = true}, .autoreset = true};

/* Packer takes all but the first. */
static const tc_keyword keywords[] = {
    TC_KEYWORD("o", OBJECT, arguments, object),
    TC_KEYWORD("default", HOOK, arguments, options.hook),
    TC_KEYWORD("use_bin_type", FLAG, arguments, options.use_bin_type),
    TC_KEYWORD("use_single_float", FLAG, arguments, options.use_single_float),
    TC_KEYWORD("strict_types", FLAG, arguments, options.strict_types),
    TC_KEYWORD("datetime", FLAG, arguments, options.datetime),
    TC_KEYWORD("unicode_errors", HANDLER, arguments, options.unicode_errors),
    TC_KEYWORD("autoreset", FLAG, arguments, autoreset),
    TC_KEYWORD("buf_size", SIZE, arguments, buf_size),
};

static bool is_valid(const arguments *given) {
    if (given->buf_size < 0) PyErr_SetString(PyExc_OverflowError, "buf_size must not be negative");
    return given->buf_size >= 0;
}

PyObject *tc_packb(TC_UNUSED PyObject *self, PyObject *const *args, Py_ssize_t count,
                   PyObject *names) {
    static const tc_signature signature = {"packb", keywords, TC_COUNT_OF(keywords), 1, 1};
    if (count == 1 && !names) return tc_pack(&defaults.options, args[0]);
    arguments given = defaults;
    if (tc_keywords_parse(&signature, args, count, names, &given) < 0 || !is_valid(&given))
        return NULL;
    PyObject *bytes = tc_pack(&given.options, given.object);
    if (bytes && !given.autoreset) Py_SETREF(bytes, Py_NewRef(Py_None));
    return bytes;
}

typedef struct {
    PyObject ob_base;
    tc_pack_options options; /* owns its objects */
    bool autoreset;
    tc_queue output; /* whole results of earlier calls, without `autoreset` */
    Py_ssize_t exports;
} packer;

static void hold_options(const tc_pack_options *options) {
    Py_XINCREF(options->hook);
    Py_XINCREF(options->unicode_errors);
}

static void release_options(tc_pack_options options) {
    Py_XDECREF(options.hook);
    Py_XDECREF(options.unicode_errors);
}

static void set_options(packer *self, const arguments *given) {
    TC_LOCK(self);
    tc_pack_options former = self->options;
    hold_options(&given->options);
    self->options = given->options;
    self->autoreset = given->autoreset;
    release_options(former);
}

/* A hook may initialise the packer again, so a call holds the options that it started with. */
static tc_pack_options held_options(packer *self) {
    TC_LOCK(self);
    hold_options(&self->options);
    return self->options;
}

static PyObject *packer_new(PyTypeObject *type, TC_UNUSED PyObject *args,
                            TC_UNUSED PyObject *kwargs) {
    PyObject *self = type->tp_alloc(type, 0);
    if (self) set_options((packer *)self, &defaults);
    return self;
}

static int packer_init(PyObject *self, PyObject *args, PyObject *kwargs) {
    static const tc_signature signature = {"Packer", keywords + 1, TC_COUNT_OF(keywords) - 1, 0, 1};
    arguments given = defaults;
    if (tc_keywords_parse_dict(&signature, args, kwargs, &given) < 0 || !is_valid(&given))
        return -1;
    set_options((packer *)self, &given);
    return 0;
}

static int packer_traverse(PyObject *self, visitproc visit, void *arg) {
    Py_VISIT(((packer *)self)->options.hook);
    Py_VISIT(((packer *)self)->options.unicode_errors);
    return 0;
}

static int packer_clear(PyObject *self) {
    Py_CLEAR(((packer *)self)->options.hook);
    Py_CLEAR(((packer *)self)->options.unicode_errors);
    return 0;
}

static void packer_dealloc(PyObject *self) {
    PyObject_GC_UnTrack(self);
    packer_clear(self);
    tc_queue_clear(&((packer *)self)->output);
    Py_TYPE(self)->tp_free(self);
}

static bool may_change(const packer *self) {
    if (self->exports)
        PyErr_SetString(PyExc_BufferError, "Existing exports of data: Packer cannot be changed");
    return !self->exports;
}

/* What a method returns, given its bytes. Steals them, and takes NULL too. */
static PyObject *emit(packer *self, PyObject *bytes) {
    if (!bytes) return NULL;
    TC_LOCK(self);
    if (tc_likely(self->autoreset && !self->exports)) return bytes;
    bool kept = may_change(self) && tc_queue_add_bytes(&self->output, bytes) == 0;
    Py_DECREF(bytes);
    return kept ? Py_NewRef(Py_None) : NULL;
}

static PyObject *pack(packer *self, PyObject *const *args, Py_ssize_t count, PyObject *names) {
    PyObject *object = tc_only_argument("pack", "obj", args, count, names);
    if (!object) return NULL;
    tc_pack_options options = held_options(self);
    PyObject *bytes = tc_pack(&options, object);
    release_options(options);
    if (tc_likely(bytes)) return emit(self, bytes);
    /* As in msgpack, a failure also discards the earlier output. */
    TC_LOCK(self);
    if (!self->exports) tc_queue_clear(&self->output);
    return NULL;
}

static PyObject *emit_header(packer *self, bool is_map, PyObject *size) {
    long long count = size ? PyLong_AsLongLong(size) : -1;
    return count == -1 && PyErr_Occurred() ? NULL : emit(self, tc_pack_header(is_map, count));
}

static PyObject *pack_array_header(packer *self, PyObject *const *args, Py_ssize_t count,
                                   PyObject *names) {
    return emit_header(self, false,
                       tc_only_argument("pack_array_header", "size", args, count, names));
}

static PyObject *pack_map_header(packer *self, PyObject *const *args, Py_ssize_t count,
                                 PyObject *names) {
    return emit_header(self, true, tc_only_argument("pack_map_header", "size", args, count, names));
}

static PyObject *pack_ext_type(packer *self, PyObject *args, PyObject *kwargs) {
    static char *names[] = {"typecode", "data", NULL};
    PyObject *code, *data;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "OO:pack_ext_type", names, &code, &data))
        return NULL;
    return emit(self, tc_pack_ext(code, data));
}

/* Steals the bytes, which may be NULL. */
static bool add_part(tc_queue *parts, PyObject *bytes) {
    bool added = bytes && tc_queue_add_bytes(parts, bytes) == 0;
    Py_XDECREF(bytes);
    return added;
}

static bool add_pair(tc_queue *parts, const tc_pack_options *options, PyObject *item) {
    PyObject *pair = PySequence_Tuple(item);
    if (pair && PyTuple_GET_SIZE(pair) != 2)
        Py_SETREF(pair, PyErr_Format(PyExc_ValueError, "expected a key and a value, got %zd items",
                                     PyTuple_GET_SIZE(pair)));
    bool added = pair && add_part(parts, tc_pack(options, PyTuple_GET_ITEM(pair, 0))) &&
                 add_part(parts, tc_pack(options, PyTuple_GET_ITEM(pair, 1)));
    Py_XDECREF(pair);
    return added;
}

static PyObject *pack_map_pairs(packer *self, PyObject *const *args, Py_ssize_t count,
                                PyObject *names) {
    PyObject *pairs = tc_only_argument("pack_map_pairs", "pairs", args, count, names), *item;
    Py_ssize_t length = pairs ? PyObject_Length(pairs) : -1;
    if (length < 0) return NULL;
    tc_queue parts = {0};
    tc_pack_options options = held_options(self);
    PyObject *iterator =
        add_part(&parts, tc_pack_header(true, length)) ? PyObject_GetIter(pairs) : NULL;
    for (bool added = iterator != NULL; added && (item = PyIter_Next(iterator));) {
        added = add_pair(&parts, &options, item);
        Py_DECREF(item);
    }
    PyObject *bytes = PyErr_Occurred() ? NULL : tc_queue_copy(&parts, parts.size);
    Py_XDECREF(iterator);
    release_options(options);
    tc_queue_clear(&parts);
    return emit(self, bytes);
}

static PyObject *reset(packer *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    if (!may_change(self)) return NULL;
    tc_queue_drop(&self->output, self->output.size);
    Py_RETURN_NONE;
}

static PyObject *copy_output(packer *self, TC_UNUSED PyObject *unused) {
    TC_LOCK(self);
    return tc_queue_copy(&self->output, self->output.size);
}

static PyObject *view_output(PyObject *self, TC_UNUSED PyObject *unused) {
    return PyMemoryView_FromObject(self);
}

static int get_buffer(PyObject *object, Py_buffer *view, int flags) {
    packer *self = (packer *)object;
    TC_LOCK(self);
    int status = PyBuffer_FillInfo(view, object, (void *)tc_queue_front(&self->output),
                                   (Py_ssize_t)self->output.size, true, flags);
    self->exports += status == 0;
    return status;
}

static void release_buffer(PyObject *self, TC_UNUSED Py_buffer *view) {
    TC_LOCK(self);
    ((packer *)self)->exports--;
}

enum { NAMED = METH_FASTCALL | METH_KEYWORDS };

static PyMethodDef methods[] = {
    {"pack", TC_METHOD(pack), NAMED, TC_DOC_Packer_pack},
    {"pack_array_header", TC_METHOD(pack_array_header), NAMED, TC_DOC_Packer_pack_array_header},
    {"pack_map_header", TC_METHOD(pack_map_header), NAMED, TC_DOC_Packer_pack_map_header},
    {"pack_map_pairs", TC_METHOD(pack_map_pairs), NAMED, TC_DOC_Packer_pack_map_pairs},
    {"pack_ext_type", TC_METHOD(pack_ext_type), METH_VARARGS | METH_KEYWORDS,
     TC_DOC_Packer_pack_ext_type},
    {"reset", TC_METHOD(reset), METH_NOARGS, TC_DOC_Packer_reset},
    {"bytes", TC_METHOD(copy_output), METH_NOARGS, TC_DOC_Packer_bytes},
    {"getbuffer", view_output, METH_NOARGS, TC_DOC_Packer_getbuffer},
    {NULL, NULL, 0, NULL},
};

PyTypeObject tc_packer_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel.compat.msgpack._cmsgpack.Packer",
    .tp_doc = TC_DOC_Packer,
    .tp_basicsize = sizeof(packer),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_HAVE_GC,
    .tp_new = packer_new,
    .tp_init = packer_init,
    .tp_traverse = packer_traverse,
    .tp_clear = packer_clear,
    .tp_dealloc = packer_dealloc,
    .tp_methods = methods,
    .tp_as_buffer = &(PyBufferProcs){get_buffer, release_buffer},
};
