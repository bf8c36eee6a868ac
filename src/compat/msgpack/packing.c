#include "compat/msgpack/packing.h"

#include "compat/drop_ins.h"
#include "compat/msgpack/keywords.h"
#include "compat/msgpack/module.h"
#include "formats/msgpack/writer.h"

typedef struct {
    tc_options engine; /* its hook is `default` */
    const tc_pack_options *options;
    bool hook_failed; /* so the error is the caller's own, whatever its class */
} pack_call;

static pack_call *call_of(const tc_writer *w) { return (pack_call *)w->e.options; }
static const tc_pack_options *options_of(const tc_writer *w) { return call_of(w)->options; }

/* The writer's contract asks for these two. The engine behind them is in the format's own unit. */
static uint8_t *tc_encode_value(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    return tc_msgpack_chosen_walk->value(&w->e, p, object, depth);
}

static uint8_t *tc_encode_kind(tc_writer *w, uint8_t *p, PyObject *object, TC_UNUSED tc_kind kind,
                               int depth) {
    return tc_msgpack_chosen_walk->builtin(&w->e, p, object, depth);
}

/* The engine writes keys itself, so then dicts are withheld from it as well as strs. */
static bool spells_text_otherwise(const tc_pack_options *options) {
    return !options->use_bin_type || options->unicode_errors;
}

/* Before the bin type there was no header of two bytes for text either. */
static uint8_t *write_text(tc_writer *w, uint8_t *p, const void *text, size_t size) {
    p = size < 32 || options_of(w)->use_bin_type ? put_text_header(w, p, size, false)
                                                 : put_size(w, p, 0xda, 1, size, "strings");
    return p ? tc_out_blob(&w->e.out, p, text, size) : NULL;
}

static uint8_t *write_str(tc_writer *w, uint8_t *p, PyObject *str) {
    if (!spells_text_otherwise(options_of(w))) return tc_encode_kind(w, p, str, TC_KIND_STR, 0);
    if (PyUnicode_IS_ASCII(str)) return write_text(w, p, PyUnicode_DATA(str), tc_str_length(str));
    PyObject *bytes =
        PyUnicode_AsEncodedString(str, NULL, tc_handler_name(options_of(w)->unicode_errors));
    p = bytes ? write_text(w, p, PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes)) : NULL;
    Py_XDECREF(bytes);
    return p;
}

static uint8_t *write_buffer(tc_writer *w, uint8_t *p, PyObject *object) {
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) < 0) return NULL;
    p = options_of(w)->use_bin_type ? tc_write_bytes(w, p, view.buf, (size_t)view.len)
                                    : write_text(w, p, view.buf, (size_t)view.len);
    PyBuffer_Release(&view);
    return p;
}

static uint8_t *write_float(tc_writer *w, uint8_t *p, double value) {
    if (!options_of(w)->use_single_float) return tc_write_float(w, p, value);
    *p = 0xca;
    return PyFloat_Pack4(value, (char *)p + 1, 0) < 0 ? NULL : p + 5;
}

static uint8_t *write_int(tc_writer *w, uint8_t *p, PyObject *object) {
    int64_t small;
    uint64_t large;
    if (tc_int_get(object, &small)) return tc_write_int(w, p, small);
    return tc_int_get_unsigned(object, &large) ? put_coded(p, 0xcf, large, 8) : tc_declined;
}

static uint8_t *write_dict(tc_writer *w, uint8_t *p, PyObject *dict, int depth) {
    bool is_exact = PyDict_CheckExact(dict), by_engine = !spells_text_otherwise(options_of(w));
    if (is_exact && by_engine) return tc_encode_kind(w, p, dict, TC_KIND_DICT, depth);
    if (!tc_encoder_may_nest(&w->e, depth)) return NULL;
    PyObject *pairs = is_exact ? tc_pairs_from_storage(dict) : tc_pairs_from_items(dict);
    if (by_engine || !pairs) return tc_msgpack_chosen_walk->pairs(&w->e, p, pairs, depth);
    tc_write_frame frame;
    p = tc_write_map_begin(w, p, &frame, (size_t)PyList_GET_SIZE(pairs) / 2);
    for (Py_ssize_t i = 0; p && i < PyList_GET_SIZE(pairs); i++) {
        PyObject *item = PyList_GET_ITEM(pairs, i);
        if (!PyUnicode_CheckExact(item))
            p = tc_encode_value(w, p, item, depth + 1);
        else if ((p = tc_out_reserve(&w->e.out, p, 0)))
            p = write_str(w, p, item);
    }
    Py_DECREF(pairs);
    return p;
}

static bool iterates_as_stored(PyTypeObject *type) {
    return type->tp_iter ==
           (type->tp_flags & Py_TPFLAGS_LIST_SUBCLASS ? &PyList_Type : &PyTuple_Type)->tp_iter;
}

static uint8_t *write_sequence(tc_writer *w, uint8_t *p, PyObject *sequence, int depth) {
    PyObject *items =
        iterates_as_stored(Py_TYPE(sequence)) ? Py_NewRef(sequence) : PySequence_List(sequence);
    p = items ? tc_encode_kind(w, p, items, TC_KIND_SEQUENCE, depth) : NULL;
    Py_XDECREF(items);
    return p;
}

typedef struct {
    int code;
    tc_span data; /* borrowed */
} extension;

static int read_extension(PyObject *code, PyObject *data, extension *result) {
    long number = PyLong_AsLong(code);
    if (number == -1 && PyErr_Occurred()) return -1;
    if (number < INT8_MIN || number > INT8_MAX) {
        PyErr_Format(PyExc_OverflowError, "the code %ld does not fit in a signed byte", number);
        return -1;
    }
    const char *bytes;
    Py_ssize_t size;
    if (PyByteArray_Check(data)) {
        bytes = PyByteArray_AS_STRING(data);
        size = PyByteArray_GET_SIZE(data);
    } else if (PyUnicode_Check(data) && PyUnicode_IS_ASCII(data)) {
        bytes = PyUnicode_DATA(data);
        size = PyUnicode_GET_LENGTH(data);
    } else if (PyBytes_AsStringAndSize(data, (char **)&bytes, &size) < 0) {
        return -1;
    }
    *result = (extension){(int)number, {(const uint8_t *)bytes, (size_t)size}};
    if ((uint64_t)size <= UINT32_MAX) return 0;
    PyErr_SetString(PyExc_ValueError, "EXT data is too large");
    return -1;
}

static uint8_t *write_ext_type(tc_writer *w, uint8_t *p, PyObject *pair) {
    extension ext;
    if (PyTuple_GET_SIZE(pair) != 2)
        return (uint8_t *)PyErr_Format(PyExc_TypeError, "an ExtType must have a code and data");
    TC_LOCK(PyByteArray_Check(PyTuple_GET_ITEM(pair, 1)) ? PyTuple_GET_ITEM(pair, 1) : NULL);
    if (read_extension(PyTuple_GET_ITEM(pair, 0), PyTuple_GET_ITEM(pair, 1), &ext) < 0) return NULL;
    p = put_ext_header(w, p, ext.code, ext.data.size);
    return p ? tc_out_blob(&w->e.out, p, ext.data.data, ext.data.size) : NULL;
}

static int read_attribute(PyObject *object, PyObject *name, long long *value) {
    PyObject *attribute = PyObject_GetAttr(object, name);
    *value = attribute ? PyLong_AsLongLong(attribute) : -1;
    Py_XDECREF(attribute);
    return *value == -1 && PyErr_Occurred() ? -1 : 0;
}

static uint8_t *write_timestamp(tc_writer *w, uint8_t *p, PyObject *timestamp) {
    long long seconds, nanoseconds;
    if (read_attribute(timestamp, TC_NAME(seconds), &seconds) < 0 ||
        read_attribute(timestamp, TC_NAME(nanoseconds), &nanoseconds) < 0)
        return NULL;
    return put_timestamp(w, p, (uint64_t)seconds, (uint32_t)nanoseconds);
}

static uint8_t *write_datetime(tc_writer *w, uint8_t *p, PyObject *datetime) {
    tc_moment moment;
    if (tc_zone_of(datetime) == Py_None) return tc_declined;
    if (tc_encoder_moment(&w->e, datetime, &moment) < 0) return NULL;
    if (!moment.aware)
        return (uint8_t *)PyErr_Format(PyExc_TypeError, "the tzinfo of %R gives no offset",
                                       datetime);
    tc_instant instant = tc_moment_to_unix(&moment);
    return put_timestamp(w, p, (uint64_t)instant.seconds, (uint64_t)instant.microsecond * 1000);
}

/* Writes an object of one of msgpack's types, or returns tc_declined. */
static uint8_t *write_known(tc_writer *w, uint8_t *p, PyObject *object, int depth) {
    const tc_pack_options *options = options_of(w);
    PyTypeObject *type = Py_TYPE(object);
#define IS(name) (options->strict_types ? name##_CheckExact(object) : name##_Check(object))
    if (IS(PyUnicode)) return write_str(w, p, object);
    if (object == Py_None || type == &PyBool_Type) return tc_encode_value(w, p, object, depth);
    if (IS(PyLong)) return write_int(w, p, object);
    if (IS(PyDict) || tc_is_exact_frozendict(object)) return write_dict(w, p, object, depth);
    if (IS(PyList)) return write_sequence(w, p, object, depth);
    if (IS(PyFloat)) return write_float(w, p, PyFloat_AS_DOUBLE(object));
    if (IS(PyBytes) || IS(PyByteArray) || PyMemoryView_Check(object))
        return write_buffer(w, p, object);
#undef IS
    if (type == tc_time_types.datetime)
        return options->datetime ? write_datetime(w, p, object) : tc_declined;
    bool is_tuple = PyTuple_Check(object);
    PyTypeObject *own = (PyTypeObject *)tc_callback_get(is_tuple ? TC_CALLBACK(msgpack_ext_type)
                                                                 : TC_CALLBACK(msgpack_timestamp));
    if (!own) return NULL;
    if (type == own) return is_tuple ? write_ext_type(w, p, object) : write_timestamp(w, p, object);
    if (!is_tuple || options->strict_types) return tc_declined;
    return PyType_IsSubtype(type, own) ? write_ext_type(w, p, object)
                                       : write_sequence(w, p, object, depth);
}

static void *refuse(const tc_pack_options *options, PyObject *object) {
    if (options->strict_types ? PyLong_CheckExact(object) : PyLong_Check(object))
        return PyErr_Format(PyExc_OverflowError, "Integer value out of range");
    if (options->datetime && Py_IS_TYPE(object, tc_time_types.datetime))
        return PyErr_Format(PyExc_ValueError,
                            "can not serialize 'datetime.datetime' object where tzinfo=None");
    return PyErr_Format(PyExc_TypeError, "can not serialize '%.200s' object",
                        Py_TYPE(object)->tp_name);
}

/* `default` is not asked about its own result, only about what that holds. */
static uint8_t *write_object(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    tc_writer *w = (tc_writer *)e;
    uint8_t *end = write_known(w, p, object, depth);
    if (end != tc_declined) return end;
    if (!e->options->hook) return refuse(options_of(w), object);
    PyObject *replacement = tc_encoder_call(e, e->options->hook, object, depth);
    if (!replacement) {
        call_of(w)->hook_failed = !e->fault.steps;
        return NULL;
    }
    end = write_known(w, p, replacement, depth);
    if (end == tc_declined) end = refuse(options_of(w), replacement);
    Py_DECREF(replacement);
    return end;
}

/* The ways that give what write_object would. */
static int choose_way(tc_class_plan *plan, PyTypeObject *type) {
    /* So that a key of a subclass of str is written as a value, which `strict_types` may refuse. */
    plan->base_kind = TC_KIND_OTHER;
    if (type->tp_flags & Py_TPFLAGS_TUPLE_SUBCLASS) {
        PyObject *ext_type = tc_callback_get(TC_CALLBACK(msgpack_ext_type));
        if (!ext_type) return -1;
        if (PyType_IsSubtype(type, (PyTypeObject *)ext_type)) return 0;
    }
    return tc_compat_choose_subclass_way(plan, type);
}

static PyObject *key_text(TC_UNUSED tc_encoder *e, PyObject *key, TC_UNUSED int depth) {
    return tc_str_compact(key);
}

static PyObject *pairs_of(TC_UNUSED tc_encoder *e, PyObject *dict) { return tc_pairs_of(dict); }

/* Replaces an error of the engine's with the builtin one that msgpack raises. */
TC_COLD static void restate_error(void) {
    if (!PyErr_ExceptionMatches(tc_errors.EncodeError)) return;
    if (PyErr_ExceptionMatches(tc_errors.EncodeRecursionError)) {
        PyErr_Clear();
        PyErr_SetString(PyExc_ValueError, "recursion limit exceeded.");
        return;
    }
    PyObject *type = PyErr_ExceptionMatches(PyExc_UnicodeEncodeError) ? PyExc_UnicodeEncodeError
                     : PyErr_ExceptionMatches(PyExc_RuntimeError)     ? PyExc_RuntimeError
                                                                      : PyExc_ValueError;
    PyObject *error = PyErr_GetRaisedException(),
             *arguments = PyObject_GetAttrString(error, "args");
    if (arguments) PyErr_SetObject(type, arguments);
    Py_XDECREF(arguments);
    Py_DECREF(error);
}

PyObject *tc_pack(const tc_pack_options *options, PyObject *object) {
    static const tc_rules rules = {choose_way, write_object, key_text, pairs_of};
    pack_call call = {.engine = {.hook = options->hook}, .options = options};
    tc_encoder_settings settings = {.options = &call.engine,
                                    .rules = &rules,
                                    .style = &tc_plain_style,
                                    .ways = options->strict_types ? TC_WAY(KEYS) : TC_ALL_WAYS,
                                    .max_depth = TC_MAX_DEPTH};
    if (options->strict_types) settings.withheld |= TC_BUILTIN_TUPLE;
    if (options->use_single_float) settings.withheld |= TC_BUILTIN_FLOAT;
    if (spells_text_otherwise(options)) {
        settings.withheld |= TC_BUILTIN_STR | TC_BUILTIN_BYTES | TC_BUILTIN_DICT;
        settings.ways &= ~(TC_WAY(STR) | TC_WAY(DICT) | TC_WAY(ORDERED_DICT));
    }
    bool interrupted = false;
    PyObject *bytes = tc_msgpack_chosen_walk->run(&settings, object, &interrupted);
    if (tc_unlikely(!bytes) && !call.hook_failed && !interrupted) restate_error();
    return bytes;
}

/* The next two check the size first, so the writer, which is only there to raise, may be NULL. */
PyObject *tc_pack_header(bool is_map, long long count) {
    const char *name = is_map ? "map" : "array";
    if (count < 0) return PyErr_Format(PyExc_ValueError, "%s size must be non-negative", name);
    if (count > UINT32_MAX) return PyErr_Format(PyExc_ValueError, "%s too large", name);
    uint8_t header[TC_LONGEST_HEADER];
    tc_write_frame frame;
    uint8_t *end = is_map ? tc_write_map_begin(NULL, header, &frame, (size_t)count)
                          : tc_write_seq_begin(NULL, header, &frame, (size_t)count);
    return PyBytes_FromStringAndSize((const char *)header, end - header);
}

PyObject *tc_pack_ext(PyObject *code, PyObject *data) {
    extension ext;
    TC_LOCK(PyByteArray_Check(data) ? data : NULL);
    if (read_extension(code, data, &ext) < 0) return NULL;
    uint8_t header[TC_LONGEST_HEADER];
    size_t size = (size_t)(put_ext_header(NULL, header, ext.code, ext.data.size) - header);
    PyObject *bytes = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)(size + ext.data.size));
    if (!bytes) return NULL;
    memcpy(PyBytes_AS_STRING(bytes), header, size);
    memcpy(PyBytes_AS_STRING(bytes) + size, ext.data.data, ext.data.size);
    return bytes;
}
