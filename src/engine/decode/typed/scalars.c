/* Scalars as their nodes want them: parsing, constraints and the coercions of strict=False. */
#include "engine/decode/typed/steps.h"

#include <float.h>

#include "cpy/callbacks.h"
#include "text/binary_parse.h"
#include "text/number_parse.h"
#include "text/time_parse.h"
#include "values/raw.h"

enum {
    NUMBERS = TC_INT | TC_INT_CHOICE | TC_FLOAT | TC_DECIMAL,
    SPANS = TC_DATETIME | TC_TIMEDELTA
};

/* A number on its way to becoming something else. */
typedef struct {
    const char *got; /* what a message calls it */
    tc_span digits;  /* if it was text, and a Decimal is to keep them */
    bool is_lax;
} origin;

static bool is_lax(const tc_decoder *d, const tc_node *node) {
    return !d->options->strict && !node->is_tag;
}

/* What the node makes out of another type. In convert, `builtin_types` come only as themselves. */
static uint32_t converted(const tc_decoder *d, const tc_node *node) {
    return d->options->strict ? node->makes & ~(uint32_t)d->options->builtin_types : node->makes;
}

static PyObject *kept_if(bool passed, PyObject *value) {
    if (!passed) Py_CLEAR(value);
    return value;
}

/* Steals an exact int, str or bool. */
static PyObject *choose(tc_decoder *d, const tc_node *node, const tc_choice *choice,
                        PyObject *value) {
    if (!value) return NULL;
    PyObject *result = Py_XNewRef(PyDict_GetItemWithError(choice->members, value));
    if (!result && choice->cls && !PyErr_Occurred()) {
        tc_decoder_call_out(d);
        result = PyObject_CallMethod(choice->cls, "_missing_", "O", value);
        if (result == Py_None) Py_CLEAR(result);
        if (PyErr_ExceptionMatches(PyExc_Exception) && !PyErr_ExceptionMatches(PyExc_MemoryError))
            PyErr_Clear();
    }
    if (!result && !PyErr_Occurred()) tc_typed_refuse_choice(d, node, choice, value);
    Py_DECREF(value);
    return result;
}

static PyObject *checked_float(tc_decoder *d, const tc_node *node, double value) {
    const tc_constraints *constraints = node->float_constraints;
    return !constraints || tc_constraints_float(constraints, &d->fault, value) ? tc_float_new(value)
                                                                               : NULL;
}

/* These steal the value, which may be NULL. */
static PyObject *checked_decimal(tc_decoder *d, const tc_node *node, PyObject *value) {
    if (!value || !node->text_constraints) return value;
    tc_decoder_call_out(d);
    return kept_if(tc_constraints_decimal(node->text_constraints, &d->fault, value), value);
}

static PyObject *checked_str(tc_decoder *d, const tc_node *node, PyObject *value) {
    return kept_if(value && (!node->text_constraints ||
                             tc_constraints_str(node->text_constraints, &d->fault, value)),
                   value);
}

static PyObject *decimal_of(tc_decoder *d, const tc_node *node, PyObject *source) {
    if (!source) return NULL;
    if (!TC_CALLBACK(decimal_class)->object) tc_decoder_call_out(d);
    PyObject *cls = tc_callback_get(TC_CALLBACK(decimal_class));
    Py_SETREF(source, cls ? PyObject_CallOneArg(cls, source) : NULL);
    if (source || !cls || PyErr_ExceptionMatches(PyExc_MemoryError))
        return checked_decimal(d, node, source);
    PyErr_Clear();
    return tc_typed_fail(d, "Invalid decimal string");
}

static bool zone_fits(tc_decoder *d, const tc_node *node, PyTypeObject *type, bool aware) {
    return !node->text_constraints ||
           tc_constraints_zone(node->text_constraints, &d->fault,
                               type == tc_time_types.time ? "time" : "datetime", aware);
}

TC_INLINE PyObject *checked_moment(tc_decoder *d, const tc_node *node, PyTypeObject *type,
                                   const tc_moment *moment) {
    return zone_fits(d, node, type, moment->aware) ? tc_moment_new(type, moment) : NULL;
}

/* A number of seconds as a datetime or a timedelta. */
static PyObject *from_seconds(tc_decoder *d, const tc_node *node, double seconds) {
    bool is_span = !(node->makes & TC_DATETIME), in_range = fabs(seconds) < 1e15;
    double whole, fraction = modf(seconds, &whole);
    tc_instant instant = {0, 0};
    /* The two round differently at half a microsecond, as in msgspec. */
    double nanoseconds = is_span ? round(fraction * 1e6) * 1e3 : fraction * 1e9;
    if (in_range) instant = tc_instant_rounded((int64_t)whole, (int64_t)nanoseconds);
    if (is_span) {
        return in_range && instant.seconds >= TC_SHORTEST_DURATION &&
                       instant.seconds <= TC_LONGEST_DURATION
                   ? tc_timedelta_new(instant)
                   : tc_typed_fail(d, "Duration is out of range");
    }
    tc_moment moment;
    if (!isfinite(seconds)) return tc_typed_fail(d, "Invalid epoch timestamp");
    if (!in_range || !tc_moment_from_unix(instant, &moment))
        return tc_typed_fail(d, "Timestamp is out of range ");
    return checked_moment(d, node, tc_time_types.datetime, &moment);
}

/* The node's native class that extends `base`, such as BSON's Int64, or NULL. */
static PyObject *native_extending(const tc_node *node, PyTypeObject *base) {
    PyObject *cls;
    for (Py_ssize_t position = 0;
         node->natives && PyDict_Next(node->natives, &position, &cls, NULL);)
        if (PyType_Check(cls) && PyType_IsSubtype((PyTypeObject *)cls, base)) return cls;
    return NULL;
}

/* Steals the value. */
static PyObject *make_native(tc_decoder *d, PyObject *cls, PyObject *value) {
    return tc_typed_apply(d, &(tc_detour){.function = cls}, value);
}

TC_OUTLINE PyObject *from_int(tc_decoder *d, const tc_node *node, int64_t value,
                              const origin *from) {
    if (node->makes & TC_INT)
        return !node->int_constraints || tc_constraints_int(node->int_constraints, &d->fault, value)
                   ? tc_int_new(value)
                   : NULL;
    if (node->makes & TC_INT_CHOICE) return choose(d, node, node->int_choice, tc_int_new(value));
    PyObject *native = native_extending(node, &PyLong_Type);
    if (native) return make_native(d, native, tc_int_new(value));
    if (node->makes & TC_FLOAT) return checked_float(d, node, (double)value);
    if (converted(d, node) & TC_DECIMAL) return decimal_of(d, node, tc_int_new(value));
    if (from->is_lax && node->makes & TC_BOOL && (value == 0 || value == 1))
        return PyBool_FromLong((long)value);
    if (from->is_lax && node->makes & SPANS) return from_seconds(d, node, (double)value);
    return tc_typed_mismatch(d, node, from->got);
}

/* Steals an exact int that int64_t does not hold. */
static PyObject *from_big_int(tc_decoder *d, const tc_node *node, PyObject *value,
                              const origin *from) {
    if (!value) return NULL;
    if (node->makes & TC_INT)
        return kept_if(!node->int_constraints ||
                           tc_constraints_big_int(node->int_constraints, &d->fault, value),
                       value);
    if (node->makes & TC_INT_CHOICE) return choose(d, node, node->int_choice, value);
    if (!(node->makes & TC_FLOAT) && converted(d, node) & TC_DECIMAL)
        return decimal_of(d, node, value);
    double real = PyLong_AsDouble(value);
    bool too_large = PyErr_Occurred() != NULL;
    Py_DECREF(value);
    PyErr_Clear();
    if (node->makes & TC_FLOAT)
        return too_large ? tc_typed_fail(d, "Number out of range") : checked_float(d, node, real);
    if (from->is_lax && node->makes & SPANS) return from_seconds(d, node, DBL_MAX);
    return tc_typed_mismatch(d, node, from->got);
}

static PyObject *from_float(tc_decoder *d, const tc_node *node, double value, const origin *from) {
    if (node->makes & TC_FLOAT) return checked_float(d, node, value);
    if (converted(d, node) & TC_DECIMAL) {
        if (from->digits.size) return decimal_of(d, node, tc_decoder_utf8(d, from->digits));
        PyObject *number = tc_float_new(value);
        if (number) Py_SETREF(number, PyObject_Repr(number));
        return decimal_of(d, node, number);
    }
    if (from->is_lax && node->makes & TC_INT && fabs(value) <= 0x1p53 && value == trunc(value))
        return from_int(d, node, (int64_t)value, from);
    if (from->is_lax && node->makes & SPANS) return from_seconds(d, node, value);
    return tc_typed_mismatch(d, node, from->got);
}

/* Where no int is wanted, one beyond 64 bits counts as a float. */
static PyObject *from_digits(tc_decoder *d, const tc_node *node, bool is_int, origin *from) {
    tc_span text = from->digits;
    bool is_unsigned =
        is_int && *text.data != '-' &&
        (text.size < 20 || (text.size == 20 && memcmp(text.data, "18446744073709551615", 20) <= 0));
    if (is_unsigned || (is_int && node->makes & TC_INT)) {
        if (!from->got) from->got = "int";
        return from_big_int(d, node, tc_decoder_big_int(d, NULL, text), from);
    }
    if (!from->got) from->got = "float";
    double value = 0;
    bool keeps_digits = !(node->makes & TC_FLOAT) && converted(d, node) & TC_DECIMAL;
    return keeps_digits || tc_decoder_hard_float(d, NULL, text, &value)
               ? from_float(d, node, value, from)
               : NULL;
}

PyObject *tc_typed_null(tc_decoder *d, const tc_node *node) {
    if (node->makes & TC_NONE) Py_RETURN_NONE;
    return tc_typed_mismatch(d, node, node->is_tag ? "null" : d->typed.dialect->null_name);
}

PyObject *tc_typed_bool(tc_decoder *d, const tc_node *node, bool value) {
    if (node->makes & TC_BOOL) return PyBool_FromLong(value);
    if (node->makes & TC_BOOL_CHOICE)
        return choose(d, node, node->bool_choice, PyBool_FromLong(value));
    return tc_typed_mismatch(d, node, "bool");
}

PyObject *tc_typed_int(tc_decoder *d, const tc_node *node, int64_t value) {
    const tc_choice *choice = node->int_choice;
    const tc_constraints *constraints = node->int_constraints;
    if (constraints && constraints->least <= value && value <= constraints->most &&
        !constraints->divisor)
        return tc_int_new(value);
    if (choice && !(node->makes & TC_INT) && (uint64_t)value < choice->small_count &&
        choice->small[value])
        return Py_NewRef(choice->small[value]);
    return from_int(d, node, value, &(origin){.got = "int", .is_lax = is_lax(d, node)});
}

PyObject *tc_typed_float(tc_decoder *d, const tc_node *node, double value, tc_span digits) {
    return from_float(d, node, value, &(origin){"float", digits, is_lax(d, node)});
}

PyObject *tc_typed_digits(tc_decoder *d, const tc_node *node, tc_span digits, bool is_int) {
    return from_digits(d, node, is_int, &(origin){NULL, digits, is_lax(d, node)});
}

/* `word` is lower-case letters; the text may have either case. */
static bool is_word(tc_span text, const char *word) {
    if (text.size != strlen(word)) return false;
    for (size_t i = 0; i < text.size; i++)
        if ((text.data[i] | 0x20) != (uint8_t)word[i]) return false;
    return true;
}

/* False, with nothing raised, if the text is no number. */
static bool number_in_text(tc_decoder *d, const tc_node *node, tc_span text, PyObject **result) {
    if (text.size == 0) return false;
    origin from = {"str", text, is_lax(d, node)};
    bool negative = *text.data == '-';
    tc_span rest = {text.data + negative, text.size - negative};
    tc_number number = tc_parse_number_plain(text.data, text.data + text.size);
    if (number.kind == TC_NUMBER_INVALID) {
        bool is_nan = is_word(rest, "nan");
        if (!is_nan && !is_word(rest, "inf") && !is_word(rest, "infinity")) return false;
        double size = is_nan ? (double)NAN : (double)INFINITY;
        *result = from_float(d, node, negative ? -size : size, &from);
        return true;
    }
    if (number.end != text.data + text.size) return false;
    *result = number.kind == TC_NUMBER_INT ? from_int(d, node, number.integer, &from)
              : number.kind == TC_NUMBER_FLOAT
                  ? from_float(d, node, number.real, &from)
                  : from_digits(d, node, number.kind == TC_NUMBER_BIG_INT, &from);
    return true;
}

/* For strict=False, and for keys that can only be text. False if it is for parse_text. */
TC_OUTLINE bool coerce_text(tc_decoder *d, const tc_node *node, tc_span text, PyObject **result) {
    bool lax = is_lax(d, node), is_json_key = d->typed.in_text_key && d->typed.dialect->is_text;
    uint32_t numeric = NUMBERS | (lax ? SPANS : 0) | (lax && !is_json_key ? TC_BOOL : 0);
    if (node->is_tag) return false;
    if (converted(d, node) & numeric && number_in_text(d, node, text, result)) return true;
    if (is_json_key && node->makes & TC_DECIMAL)
        *result = tc_typed_mismatch(d, node, "str");
    else if (!lax || is_json_key)
        return false;
    else if (node->makes & TC_BOOL && (is_word(text, "true") || is_word(text, "false")))
        *result = PyBool_FromLong(text.size == 4);
    else if (node->makes & TC_NONE && is_word(text, "null"))
        *result = Py_NewRef(Py_None);
    else
        return false;
    return true;
}

static bool size_fits(tc_decoder *d, const tc_node *node, size_t size) {
    return !node->text_constraints ||
           tc_constraints_length(node->text_constraints, &d->fault, "bytes", size);
}

TC_OUTLINE PyObject *parse_base64(tc_decoder *d, const tc_node *node, tc_span text) {
    size_t size = tc_base64_decoded_size(text.data, text.size);
    if (size == SIZE_MAX) return tc_typed_fail(d, "Invalid base64 encoded string");
    if (!size_fits(d, node, size)) return NULL;
    bool is_array = node->makes & TC_BYTEARRAY;
    PyObject *value = is_array ? PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)size)
                               : PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!value) return NULL;
    char *out = is_array ? PyByteArray_AS_STRING(value) : PyBytes_AS_STRING(value);
    if (!tc_base64_decode((uint8_t *)out, size, text.data))
        Py_SETREF(value, tc_typed_fail(d, "Invalid base64 encoded string"));
    else if (node->makes & TC_MEMORYVIEW)
        Py_SETREF(value, PyMemoryView_FromObject(value));
    return value;
}

TC_OUTLINE PyObject *parse_duration(tc_decoder *d, tc_span text) {
    static const char *const problems[] = {
        [TC_DURATION_INVALID] = "Invalid ISO8601 duration",
        [TC_DURATION_CALENDAR_UNIT] =
            "Only units 'D', 'H', 'M', and 'S' are supported when parsing ISO8601 durations",
        [TC_DURATION_OUT_OF_RANGE] = "Duration is out of range",
    };
    tc_instant length;
    tc_duration_status status = tc_parse_duration(text.data, text.size, &length);
    return status == TC_DURATION_VALID ? tc_timedelta_new(length)
                                       : tc_typed_fail(d, "%s", problems[status]);
}

/* `str` is the text's own object, or NULL. */
TC_INLINE PyObject *parse_text(tc_decoder *d, const tc_node *node, tc_span text, PyObject *str) {
    uint32_t makes = converted(d, node);
    tc_moment moment;
    uint8_t uuid[16];
    if (makes & TC_STR_CHOICE) {
        PyObject *member = tc_lookup_find(&node->str_choice->texts, text)->value;
        if (tc_likely(member)) return Py_NewRef(member);
        return choose(d, node, node->str_choice,
                      str ? PyUnicode_FromObject(str) : tc_decoder_utf8(d, text));
    }
    if (makes & TC_DATETIME)
        return tc_parse_datetime(text.data, text.size, &moment)
                   ? checked_moment(d, node, tc_time_types.datetime, &moment)
                   : tc_typed_fail(d, "Invalid RFC3339 encoded datetime");
    if (makes & TC_UUID)
        return tc_parse_uuid(text.data, text.size, uuid) ? tc_uuid_new(uuid)
                                                         : tc_typed_fail(d, "Invalid UUID");
    if (makes & TC_DATE)
        return tc_parse_date(text.data, text.size, &moment)
                   ? tc_moment_new(tc_time_types.date, &moment)
                   : tc_typed_fail(d, "Invalid RFC3339 encoded date");
    if (makes & TC_TIME)
        return tc_parse_time(text.data, text.size, &moment)
                   ? checked_moment(d, node, tc_time_types.time, &moment)
                   : tc_typed_fail(d, "Invalid RFC3339 encoded time");
    if (makes & TC_TIMEDELTA) return parse_duration(d, text);
    if (makes & TC_DECIMAL)
        return decimal_of(d, node, str ? Py_NewRef(str) : tc_decoder_utf8(d, text));
    if (makes & TC_BINARY && d->typed.dialect->has_base64) return parse_base64(d, node, text);
    return tc_typed_mismatch(d, node, "str");
}

static PyObject *from_text(tc_decoder *d, const tc_node *node, tc_span text, PyObject *str) {
    PyObject *coerced;
    if (tc_unlikely(!d->options->strict || d->typed.in_text_key) &&
        coerce_text(d, node, text, &coerced))
        return coerced;
    return parse_text(d, node, text, str);
}

PyObject *tc_typed_text(tc_decoder *d, const tc_node *node, tc_span text) {
    return node->makes & TC_STR ? checked_str(d, node, tc_decoder_utf8(d, text))
                                : from_text(d, node, text, NULL);
}

/* `owner` is the object that has the bytes, or NULL if the input does. */
static PyObject *from_bytes(tc_decoder *d, const tc_node *node, tc_span bytes, PyObject *owner) {
    const char *data = (const char *)bytes.data;
    if (node->makes & TC_BINARY && !size_fits(d, node, bytes.size)) return NULL;
    if (node->makes & TC_BYTES)
        return owner && PyBytes_CheckExact(owner)
                   ? Py_NewRef(owner)
                   : PyBytes_FromStringAndSize(data, (Py_ssize_t)bytes.size);
    if (node->makes & TC_BYTEARRAY)
        return owner && PyByteArray_CheckExact(owner)
                   ? Py_NewRef(owner)
                   : PyByteArray_FromStringAndSize(data, (Py_ssize_t)bytes.size);
    if (node->makes & TC_MEMORYVIEW) {
        if (!owner) return tc_decoder_view(d, bytes);
        return PyMemoryView_Check(owner) ? Py_NewRef(owner) : PyMemoryView_FromObject(owner);
    }
    if (node->makes & TC_UUID & ~(uint32_t)d->options->builtin_types)
        return bytes.size == 16 ? tc_uuid_new(bytes.data) : tc_typed_fail(d, "Invalid UUID bytes");
    PyObject *native = native_extending(node, &PyBytes_Type);
    if (native)
        return make_native(d, native, PyBytes_FromStringAndSize(data, (Py_ssize_t)bytes.size));
    return tc_typed_mismatch(d, node, "bytes");
}

PyObject *tc_typed_bytes(tc_decoder *d, const tc_node *node, tc_span bytes) {
    return from_bytes(d, node, bytes, NULL);
}

static PyObject *from_int_object(tc_decoder *d, const tc_node *node, PyObject *object) {
    int64_t value;
    if (tc_int_get(object, &value)) return tc_typed_int(d, node, value);
    return from_big_int(d, node, PyLong_Type.tp_as_number->nb_int(object),
                        &(origin){.got = "int", .is_lax = is_lax(d, node)});
}

static PyObject *from_str_object(tc_decoder *d, const tc_node *node, PyObject *str) {
    if (node->makes & TC_STR) return checked_str(d, node, Py_NewRef(str));
    if (PyUnicode_IS_COMPACT_ASCII(str))
        return from_text(d, node, (tc_span){tc_str_ascii(str), tc_str_length(str)}, str);
    PyObject *utf8 = PyUnicode_AsEncodedString(str, "utf-8", "surrogatepass");
    if (!utf8) return NULL;
    tc_span text = {(const uint8_t *)PyBytes_AS_STRING(utf8), (size_t)PyBytes_GET_SIZE(utf8)};
    Py_SETREF(utf8, from_text(d, node, text, str));
    return utf8;
}

static PyObject *from_buffer(tc_decoder *d, const tc_node *node, PyObject *object) {
    tc_input input;
    if (tc_input_open(&input, object) < 0) return NULL;
    PyObject *result = from_bytes(d, node, (tc_span){input.data, input.size}, object);
    tc_input_close(&input);
    return result;
}

static PyObject *from_time_object(tc_decoder *d, const tc_node *node, PyObject *object) {
    if (!node->text_constraints) return Py_NewRef(object);
    PyObject *zone = PyObject_GetAttrString(object, "tzinfo");
    bool fits = zone && zone_fits(d, node, Py_TYPE(object), zone != Py_None);
    Py_XDECREF(zone);
    return fits ? Py_NewRef(object) : NULL;
}

static PyObject *from_decimal_object(tc_decoder *d, const tc_node *node, PyObject *object) {
    if (node->makes & TC_DECIMAL) return checked_decimal(d, node, Py_NewRef(object));
    if (!(node->makes & TC_FLOAT)) return tc_typed_refuse_object(d, node, object);
    double value = PyFloat_AsDouble(object);
    return PyErr_Occurred() ? tc_decoder_blame_value(d, NULL) : checked_float(d, node, value);
}

static bool is_member(const tc_choice *choice, PyObject *object) {
    return choice && choice->cls == (PyObject *)Py_TYPE(object);
}

PyObject *tc_typed_object(tc_decoder *d, const tc_node *node, PyObject *object, bool *is_other) {
    PyTypeObject *type = Py_TYPE(object);
    *is_other = false;
    if (is_member(node->str_choice, object) || is_member(node->int_choice, object) ||
        (node->natives && PyDict_GetItem(node->natives, (PyObject *)type)))
        return Py_NewRef(object);
    if (PyUnicode_Check(object)) return from_str_object(d, node, object);
    if (object == Py_None) return tc_typed_null(d, node);
    if (type == &PyBool_Type) return tc_typed_bool(d, node, object == Py_True);
    if (PyLong_Check(object)) return from_int_object(d, node, object);
    if (type == &PyFloat_Type)
        return tc_typed_float(d, node, PyFloat_AS_DOUBLE(object), (tc_span){NULL, 0});
    uint32_t is = type == tc_time_types.datetime    ? TC_DATETIME
                  : type == tc_time_types.date      ? TC_DATE
                  : type == tc_time_types.time      ? TC_TIME
                  : type == tc_time_types.timedelta ? TC_TIMEDELTA
                  : type == &tc_raw_type            ? TC_RAW
                                                    : 0;
    bool is_heap_type = PyType_HasFeature(type, Py_TPFLAGS_HEAPTYPE);
    if (node->makes & is & (TC_DATETIME | TC_TIME)) return from_time_object(d, node, object);
    if (is || (is_heap_type && tc_class_is_base_of(TC_CALLBACK(uuid_class), type)))
        return node->makes & (is ? is : TC_UUID) ? Py_NewRef(object)
                                                 : tc_typed_refuse_object(d, node, object);
    if (PyBytes_Check(object) || PyByteArray_Check(object) || PyMemoryView_Check(object))
        return from_buffer(d, node, object);
    if (type->tp_as_number && type->tp_as_number->nb_float &&
        type == tc_class_if_loaded(TC_CALLBACK(decimal_class)))
        return from_decimal_object(d, node, object);
    if (!PyType_CheckExact(type) && tc_class_is_base_of(TC_CALLBACK(enum_class), type))
        return tc_typed_refuse_object(d, node, object);
    *is_other = true;
    return NULL;
}
