/* What orjson.dumps makes of each object. Its errors are all TypeErrors. */
#include "base/stack.h"
#include "compat/drop_ins.h"
#include "text/base64.h"

/* orjson's options in the order of their bits. tercel/compat/orjson.py takes its values from here.
 */
#define EACH_OPTION(X)      \
    X(INDENT_2)             \
    X(NAIVE_UTC)            \
    X(NON_STR_KEYS)         \
    X(OMIT_MICROSECONDS)    \
    X(SERIALIZE_NUMPY)      \
    X(SORT_KEYS)            \
    X(STRICT_INTEGER)       \
    X(UTC_Z)                \
    X(PASSTHROUGH_SUBCLASS) \
    X(PASSTHROUGH_DATETIME) \
    X(APPEND_NEWLINE)       \
    X(PASSTHROUGH_DATACLASS)

#define BIT(name) name##_BIT,
#define FLAG(name) name = 1 << name##_BIT,
enum { EACH_OPTION(BIT) OPTION_COUNT };
enum { EACH_OPTION(FLAG) ALL_FLAGS = (1 << OPTION_COUNT) - 1 };

int tc_orjson_add_options(PyObject *module) {
#define FORMAT(name) "si"
#define ITEM(name) , #name, name
    PyObject *options = Py_BuildValue("{" EACH_OPTION(FORMAT) "}" EACH_OPTION(ITEM));
    int status = options ? PyModule_AddObjectRef(module, "orjson_options", options) : -1;
    Py_XDECREF(options);
    return status;
}

/* orjson's own limits. */
enum { DEEPEST = 254, MOST_NESTED_DEFAULTS = 255 };

#define LARGEST_STRICT_INT ((INT64_C(1) << 53) - 1)

typedef struct {
    tc_options options; /* its hook is `default` */
    int flags, nested_defaults;
} orjson_call;

static const tc_notation wide_floats = {1e-5, 1e16, false}, narrow_floats = {1e-6, 1e13, false};

static orjson_call *call_of(const tc_encoder *e) { return (orjson_call *)e->options; }

TC_COLD static void *refuse(const char *message) {
    PyErr_SetString(PyExc_TypeError, message);
    return NULL;
}

/* Steals the message. The exception that was raised before it was made, if any, is its cause.
 * One that is no error, such as KeyboardInterrupt, goes on by itself. */
TC_COLD static void *refuse_because(PyObject *cause, PyObject *message) {
    if (cause && (!PyErr_GivenExceptionMatches(cause, PyExc_Exception) ||
                  PyErr_GivenExceptionMatches(cause, PyExc_MemoryError))) {
        Py_XDECREF(message);
        PyErr_SetRaisedException(cause);
        return NULL;
    }
    PyObject *error = message ? PyObject_CallOneArg(PyExc_TypeError, message) : NULL;
    Py_XDECREF(message);
    if (error) {
        if (cause) PyException_SetCause(error, Py_NewRef(cause));
        PyErr_SetRaisedException(error);
    }
    Py_XDECREF(cause);
    return NULL;
}

TC_COLD static void *refuse_type(PyObject *object) {
    PyObject *cause = PyErr_Occurred() ? PyErr_GetRaisedException() : NULL;
    return refuse_because(
        cause, PyUnicode_FromFormat("Type is not JSON serializable: %s", Py_TYPE(object)->tp_name));
}

static bool may_recurse(int depth) {
    return (depth < TC_MAX_DEPTH && tc_stack_has_room(0)) || refuse("Recursion limit reached");
}

/* Steals the value, which may be NULL after an error. */
static uint8_t *write_instead(tc_encoder *e, uint8_t *p, PyObject *value, int depth) {
    /* One replacement takes little stack, and a container has its own check. */
    bool is_first = e->has_room && call_of(e)->nested_defaults <= 1 && depth < TC_UNCHECKED_DEPTH;
    p = value && (is_first || (e->has_room = may_recurse(0)))
            ? tc_compat_walk->walk.value(e, p, value, depth)
            : NULL;
    Py_XDECREF(value);
    return p;
}

static uint8_t *write_default(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    orjson_call *call = call_of(e);
    if (!e->options->hook) return refuse_type(object);
    if (call->nested_defaults == MOST_NESTED_DEFAULTS)
        return refuse("default serializer exceeds recursion limit");
    PyObject *value = PyObject_CallOneArg(e->options->hook, object);
    if (!value) return refuse_type(object);
    call->nested_defaults++;
    p = write_instead(e, p, value, depth);
    call->nested_defaults--;
    return p;
}

static uint8_t *write_int(tc_encoder *e, uint8_t *p, PyObject *object) {
    int64_t value;
    uint64_t large;
    bool fits = tc_int_get(object, &value);
    if (!fits && !tc_int_get_unsigned(object, &large))
        return refuse("Integer exceeds 64-bit range");
    if (call_of(e)->flags & STRICT_INTEGER &&
        (!fits || value > LARGEST_STRICT_INT || value < -LARGEST_STRICT_INT))
        return refuse("Integer exceeds 53-bit range");
    return fits ? tc_format_signed(p, value) : tc_format_unsigned(p, large);
}

/* A zone of pytz's knows its offset only once it has normalized the moment. */
static int get_moment(PyObject *object, tc_moment *moment) {
    PyObject *zone = tc_zone_of(object);
    bool normalizes = zone != Py_None && tc_type_lookup(Py_TYPE(zone), TC_NAME(normalize)) &&
                      !tc_type_lookup(Py_TYPE(zone), TC_NAME(convert));
    if (tc_moment_get(object, moment) < 0) return -1;
    if (!normalizes) return 0;
    PyObject *normal = PyObject_CallMethodOneArg(zone, TC_NAME(normalize), object);
    tc_moment other = *moment;
    int status = !normal ? -1
                 : PyObject_TypeCheck(normal, tc_time_types.datetime)
                     ? tc_moment_get(normal, &other)
                     : 0;
    Py_XDECREF(normal);
    moment->offset = other.offset;
    return status;
}

/* Unlike tercel's own, it rounds half a minute up, and keeps the sign of what rounds to zero. */
static uint8_t *format_offset(uint8_t *p, int64_t offset, int flags) {
    int64_t seconds =
        (offset < 0 ? TC_MICROS_PER_SECOND - 1 - offset : offset) / TC_MICROS_PER_SECOND;
    if (seconds == 0 && flags & UTC_Z) {
        *p = 'Z';
        return p + 1;
    }
    return tc_format_offset(p, offset < 0, (int)(seconds + 30) / 60);
}

static bool is_moment(const PyTypeObject *type) {
    return type == tc_time_types.datetime || type == tc_time_types.date ||
           type == tc_time_types.time;
}

static bool is_uuid(const PyTypeObject *type) {
    return type == tc_class_if_loaded(TC_CALLBACK(uuid_class));
}

/* Only what the plain metaclass has made counts. */
static bool is_enum(PyTypeObject *type) {
    PyTypeObject *base =
        Py_IS_TYPE(type, &PyType_Type) ? NULL : tc_class_if_loaded(TC_CALLBACK(enum_class));
    return base && Py_IS_TYPE(type, Py_TYPE(base));
}

/* What a member stands for, through any other members. */
static PyObject *value_of_member(PyObject *member) {
    PyObject *value = Py_NewRef(member);
    for (int i = 0; value && is_enum(Py_TYPE(value)); i++)
        Py_SETREF(value, may_recurse(i) ? PyObject_GetAttr(value, TC_NAME(value)) : NULL);
    return value;
}

/* The text of a moment or a UUID. Needs TC_TIME_ROOM at p. */
static uint8_t *format_text(uint8_t *p, PyObject *object, int flags) {
    PyTypeObject *type = Py_TYPE(object);
    uint8_t bytes[16];
    if (!is_moment(type))
        return tc_uuid_get(object, bytes) < 0 ? refuse_type(object)
                                              : tc_format_uuid(p, bytes, true);
    if (type == tc_time_types.time && tc_zone_of(object) != Py_None)
        return refuse("datetime.time must not have tzinfo set");
    tc_moment moment;
    if (get_moment(object, &moment) < 0) {
        PyObject *cause = PyErr_GetRaisedException();
        return refuse_because(cause, PyUnicode_FromString("datetime's tzinfo gives no offset"));
    }
    bool has_offset = moment.aware || flags & NAIVE_UTC;
    moment.aware = false;
    if (flags & OMIT_MICROSECONDS) moment.microsecond = 0;
    if (type == tc_time_types.date) return tc_format_date(p, &moment);
    if (type == tc_time_types.time) return tc_format_time(p, &moment);
    p = tc_format_datetime(p, &moment);
    return has_offset ? format_offset(p, moment.offset, flags) : p;
}

static uint8_t *write_text(uint8_t *p, PyObject *object, int flags) {
    *p = '"';
    if (!(p = format_text(p + 1, object, flags))) return NULL;
    *p = '"';
    return p + 1;
}

static uint8_t *write_fragment(tc_encoder *e, uint8_t *p, PyObject *text) {
    if (!text) return refuse("orjson.Fragment's content is not of type bytes or str");
    PyObject *bytes = PyBytes_Check(text) ? Py_NewRef(text) : PyUnicode_AsUTF8String(text);
    if (!bytes) return NULL;
    p = tc_out_blob(&e->out, p, PyBytes_AS_STRING(bytes), (size_t)PyBytes_GET_SIZE(bytes));
    Py_DECREF(bytes);
    return p;
}

/* A class that only inherits the attribute does not count. */
static bool defines(PyTypeObject *type, PyObject *name) {
    return type->tp_dict && PyDict_Contains(type->tp_dict, name) > 0;
}

/* Keeps the pairs whose names do not start with an underscore. Without `object` they are
 * attributes and their values; with it they are its fields. Steals the list. */
static PyObject *public_pairs(PyObject *pairs, PyObject *object) {
    Py_ssize_t kept = 0, size = PyList_GET_SIZE(pairs);
    PyObject **items = PySequence_Fast_ITEMS(pairs);
    for (Py_ssize_t i = 0; i < size && !PyErr_Occurred(); i += 2) {
        PyObject *name = items[i];
        if (!PyUnicode_CheckExact(name)) {
            refuse("Dict key must be str");
            break;
        }
        if (!tc_is_public_name(name)) continue;
        if (object) {
            bool is_stored = tc_is_stored_field(items[i + 1]) > 0;
            PyObject *value = is_stored ? PyObject_GetAttr(object, name) : NULL;
            if (!value) continue;
            Py_SETREF(items[i + 1], value);
        }
        for (int j = 0; j < 2; j++, kept++) {
            PyObject *dropped = items[kept];
            items[kept] = items[i + j];
            items[i + j] = dropped;
        }
    }
    if (PyErr_Occurred() || (kept < size && PyList_SetSlice(pairs, kept, size, NULL) < 0))
        Py_CLEAR(pairs);
    return pairs;
}

static uint8_t *write_dataclass(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    if (!tc_encoder_may_nest(e, depth)) return NULL;
    bool by_fields = defines(Py_TYPE(object), TC_NAME(__slots__));
    PyObject *source =
        PyObject_GetAttr(object, by_fields ? TC_NAME(__dataclass_fields__) : TC_NAME(__dict__));
    PyObject *pairs = source && PyDict_Check(source) ? tc_pairs_from_storage(source) : NULL;
    Py_XDECREF(source);
    bool had_any = pairs && PyList_GET_SIZE(pairs) > 0;
    if (pairs) pairs = public_pairs(pairs, by_fields ? object : NULL);
    if (!pairs)
        return PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_TypeError) ? NULL
                                                                           : refuse_type(object);
    if (!had_any || PyList_GET_SIZE(pairs) > 0)
        return tc_compat_walk->walk.pairs(e, p, pairs, depth);
    Py_DECREF(pairs);
    return tc_compat_walk->blank_map(e, p);
}

/* Writes numbers that need no conversion, or returns tc_declined. */
static uint8_t *write_numbers(tc_encoder *e, uint8_t *p, PyObject *object, bool is_array) {
    tc_array_view view = {.shortens = true};
    if (!tc_array_open_numbers(&view, object)) return PyErr_Occurred() ? NULL : tc_declined;
    size_t float_size = view.element.kind == TC_ELEMENT_FLOAT ? view.element.size : 8;
    bool fits = float_size > 2 && !view.swapped && (view.buffer.ndim > 0) == is_array &&
                PyBuffer_IsContiguous(&view.buffer, 'C');
    p = fits ? tc_compat_walk->array(e, p, &view, float_size == 4 ? &narrow_floats : &wide_floats)
             : tc_declined;
    PyBuffer_Release(&view.buffer);
    return p;
}

static uint8_t *write_numpy(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    PyTypeObject *type = Py_TYPE(object);
    bool is_array = type == tc_class_if_loaded(TC_CALLBACK(ndarray_class));
    /* Subclasses are refused, and so is `longlong` where it is not the same as `int64`. */
    if (type->tp_flags & Py_TPFLAGS_HEAPTYPE || strstr(type->tp_name, "long"))
        return write_default(e, p, object, depth);
    uint8_t *end = write_numbers(e, p, object, is_array);
    if (end != tc_declined) return end;
    int flags = call_of(e)->flags;
    const char *zone = !(flags & NAIVE_UTC) ? "" : flags & UTC_Z ? "Z" : "+00:00";
    PyObject *value = TC_CALL(orjson_as_objects, "(Oiis)", object, e->options->hook != NULL,
                              flags & OMIT_MICROSECONDS, zone);
    if (value != Py_None) return write_instead(e, p, value, 0);
    Py_DECREF(value);
    return write_default(e, p, object, depth);
}

static uint8_t *write_object(tc_encoder *e, uint8_t *p, PyObject *object, int depth) {
    const tc_walk *walk = &tc_compat_walk->walk;
    int flags = call_of(e)->flags;
    PyTypeObject *type = Py_TYPE(object);
    const tc_class_slot *slot = tc_encoder_slot(e, type);
    if (slot && slot->way == TC_WAY_UNKNOWN) return write_default(e, p, object, depth);
    if (type == &PyLong_Type) return write_int(e, p, object);
    if (type == &PyTuple_Type) {
        /* A tuple counts as a level, but is never the one too many. */
        if (depth < DEEPEST) return walk->builtin(e, p, object, depth);
        return may_recurse(depth) ? tc_compat_walk->changing_sequence(e, p, object, depth) : NULL;
    }
    if (is_moment(type) ? !(flags & PASSTHROUGH_DATETIME) : is_uuid(type))
        return write_text(p, object, flags);
    if (type == &tc_fragment_type) return write_fragment(e, p, ((tc_fragment *)object)->text);
    if (tc_is_exact_frozendict(object)) return walk->builtin(e, p, object, depth);
    if (!(flags & PASSTHROUGH_SUBCLASS)) {
        if (PyLong_Check(object)) return write_int(e, p, object);
        if (PyUnicode_Check(object) || PyList_Check(object) || PyDict_Check(object))
            return walk->builtin(e, p, object, depth);
    }
    if (is_enum(type)) return write_instead(e, p, value_of_member(object), depth);
    if (!(flags & PASSTHROUGH_DATACLASS) && defines(type, TC_NAME(__dataclass_fields__)))
        return write_dataclass(e, p, object, depth);
    if (flags & SERIALIZE_NUMPY && tc_is_numpy(type)) return write_numpy(e, p, object, depth);
    return write_default(e, p, object, depth);
}

/* The ways that give what write_object would. Options that do otherwise forbid them. */
static int choose_way(tc_class_plan *plan, PyTypeObject *type) {
    if (is_moment(type)) return tc_choose_own_way(plan, type);
    if (is_uuid(type)) {
        tc_choose_uuid_way(plan, type);
    } else if (type->tp_flags & Py_TPFLAGS_LONG_SUBCLASS) {
        if (type != &PyLong_Type && type != &PyBool_Type) plan->way = TC_WAY_INT;
    } else if (type->tp_flags & Py_TPFLAGS_UNICODE_SUBCLASS) {
        if (type != &PyUnicode_Type) plan->way = TC_WAY_STR;
    } else if (type->tp_flags & Py_TPFLAGS_LIST_SUBCLASS) {
        plan->way = TC_WAY_SEQUENCE;
    } else if (type->tp_flags & Py_TPFLAGS_DICT_SUBCLASS) {
        plan->way = TC_WAY_DICT;
    } else if (is_enum(type)) {
        PyTypeObject *base = tc_class_if_loaded(TC_CALLBACK(enum_class));
        if (tc_type_lookup(type, TC_NAME(value)) == tc_type_lookup(base, TC_NAME(value)))
            return tc_choose_enum_way(plan, type);
    } else if (defines(type, TC_NAME(__dataclass_fields__))) {
        if (!defines(type, TC_NAME(__slots__))) return tc_choose_public_attributes_way(plan, type);
        if (!type->tp_dictoffset) return tc_choose_dataclass_way(plan, type, true);
    } else if (plan->kind > TC_KIND_STR && plan->kind != TC_KIND_DICT && type != &PyTuple_Type &&
               type != &tc_fragment_type && !tc_is_numpy(type)) {
        plan->way = TC_WAY_UNKNOWN;
    }
    return 0;
}

static tc_ways ways_for(int64_t flags) {
    tc_ways ways = TC_ALL_WAYS;
    if (!(flags & NON_STR_KEYS)) ways &= ~TC_WAY(KEYS);
    if (flags & STRICT_INTEGER) ways &= ~TC_WAY(INT);
    if (flags & PASSTHROUGH_SUBCLASS) ways &= ~(TC_SUBCLASS_WAYS | TC_CONTAINER_WAYS);
    if (flags & PASSTHROUGH_DATETIME) ways &= ~(TC_WAY(DATETIME) | TC_WAY(DATE) | TC_WAY(TIME));
    return flags & PASSTHROUGH_DATACLASS ? ways & ~TC_FIELD_WAYS : ways;
}

static PyObject *key_text(tc_encoder *e, PyObject *key, TC_UNUSED int depth) {
    static const char *const not_finite[] = {"null", "null", "null"};
    int flags = call_of(e)->flags;
    PyTypeObject *type = Py_TYPE(key);
    if (!(flags & NON_STR_KEYS)) return refuse("Dict key must be str");
    if (PyUnicode_Check(key)) return tc_str_compact(key);
    if (key == Py_None) return PyUnicode_FromString("null");
    if (PyBool_Check(key)) return PyUnicode_FromString(key == Py_True ? "true" : "false");
    if (type == &PyFloat_Type)
        return tc_compat_float_text(PyFloat_AS_DOUBLE(key), &wide_floats, not_finite);
    uint8_t text[TC_TIME_ROOM + TC_NUMBER_ROOM], *end;
    int64_t value;
    uint64_t large;
    if (PyLong_Check(key)) {
        end = tc_int_get(key, &value) ? tc_format_signed(text, value)
              : tc_int_get_unsigned(key, &large)
                  ? tc_format_unsigned(text, large)
                  : refuse("Dict integer key must be within 64-bit range");
    } else if (is_moment(type) || is_uuid(type)) {
        end = format_text(text, key, flags);
    } else if (is_enum(type)) {
        PyObject *inner = value_of_member(key);
        if (inner) Py_SETREF(inner, key_text(e, inner, 0));
        return inner;
    } else {
        end = refuse("Dict key must a type serializable with OPT_NON_STR_KEYS");
    }
    return end ? tc_str_from_ascii(text, (size_t)(end - text)) : NULL;
}

/* The order is that of the storage, whatever a subclass says. */
static PyObject *pairs_of(tc_encoder *e, PyObject *dict) {
    PyObject *pairs = tc_pairs_from_storage(dict);
    if (!(call_of(e)->flags & SORT_KEYS)) return pairs;
    pairs = tc_compat_name_keys(e, pairs);
    return pairs ? tc_pairs_sort(pairs) : NULL;
}

/* Restates what the engine has raised. */
TC_COLD static PyObject *restate_error(void) {
    const char *message = PyErr_ExceptionMatches(tc_errors.EncodeRecursionError)
                              ? "Recursion limit reached"
                          : PyErr_ExceptionMatches(PyExc_UnicodeEncodeError)
                              ? "str is not valid UTF-8: surrogates not allowed"
                          : PyErr_ExceptionMatches(tc_errors.EncodeRuntimeError)
                              ? "A container changed size while it was being serialized"
                              : NULL;
    return message ? refuse(message) : NULL;
}

/* Fills in `default` and `option`, in that order. */
static bool take_keywords(PyObject **given, PyObject *const *values, PyObject *names) {
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(names); i++) {
        PyObject *name = PyTuple_GET_ITEM(names, i);
        bool is_option = name == TC_NAME(option) ||
                         (name != TC_NAME(default) && !PyUnicode_Compare(name, TC_NAME(option)));
        if (!is_option && name != TC_NAME(default) && PyUnicode_Compare(name, TC_NAME(default)))
            return refuse("dumps() got an unexpected keyword argument") != NULL;
        if (given[is_option])
            return PyErr_Format(PyExc_TypeError, "dumps() got multiple values for argument: %R",
                                name) != NULL;
        given[is_option] = values[i];
    }
    return true;
}

PyObject *tc_orjson_dumps(TC_UNUSED PyObject *self, PyObject *const *args, Py_ssize_t count,
                          PyObject *names) {
    static const tc_rules rules = {choose_way, write_object, key_text, pairs_of};
    if (count == 0) return refuse("dumps() missing 1 required positional argument: 'obj'");
    if (count > 3) return refuse("dumps() takes at most 3 positional arguments");
    PyObject *given[2] = {count > 1 ? args[1] : NULL, count > 2 ? args[2] : NULL};
    if (names && !take_keywords(given, args + count, names)) return NULL;
    int64_t flags = 0;
    if (given[1] && given[1] != Py_None &&
        (!PyLong_CheckExact(given[1]) || !tc_int_get(given[1], &flags) || flags & ~ALL_FLAGS))
        return refuse("Invalid opts");

    /* Sorting leaves the fields of dataclasses as they are. */
    orjson_call call = {
        .options = {.hook = given[0],
                    .indent_size = flags & INDENT_2 ? 2 : -1,
                    .order = flags & SORT_KEYS ? TC_ORDER_DETERMINISTIC : TC_ORDER_NONE},
        .flags = (int)flags};
    tc_style style = {.notation = &wide_floats,
                      .utc_in_digits = !(flags & UTC_Z),
                      .naive_is_utc = flags & NAIVE_UTC,
                      .omits_microseconds = flags & OMIT_MICROSECONDS};
    tc_encoder_settings settings = {.options = &call.options,
                                    .rules = &rules,
                                    .style = &style,
                                    .withheld = TC_BUILTIN_BYTES |
                                                (flags & STRICT_INTEGER ? TC_BUILTIN_INT : 0),
                                    .ways = ways_for(flags),
                                    .max_depth = DEEPEST,
                                    .ends_line = flags & APPEND_NEWLINE};
    bool interrupted = false;
    PyObject *result = tc_compat_walk->walk.run(&settings, args[0], &interrupted);
    return tc_likely(result) || interrupted ? result : restate_error();
}
