/* Scalars as their nodes want them: parsing, constraints and the coercions of strict=False. */
#include "engine/decode/typed/steps.h"

#include <float.h>

#include "cpy/assembly.h"
#include "cpy/bytes.h"
#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "cpy/peek.h"
#include "text/binary_parse.h"
#include "text/number_parse.h"
#include "text/time_parse.h"
#include "values/raw.h"

#define INTS (TC_INT | TC_EPOCH)
#define NUMBERS (INTS | TC_INT_CHOICE | TC_FLOAT | TC_DECIMAL)
#define SPANS (TC_DATETIME | TC_TIMEDELTA)

/* A number on its way to becoming something else. */
typedef struct {
    const char *got; /* what a message calls it */
    tc_span digits;  /* if it was text */
} origin;

/* What the node makes out of another type. In convert, `builtin_types` come only as themselves,
 * except as keys that must be text. */
static tc_kinds converted(const tc_decoder *d, const tc_node *node) {
    if (tc_likely(!d->options->builtin_types) || d->typed.in_text_key) return node->makes;
    return node->makes & ~((tc_kinds)d->options->builtin_types & ~tc_typed_lax(d, node));
}

static PyObject *kept_if(bool passed, PyObject *value) {
    if (!passed) Py_CLEAR(value);
    return value;
}

/* Whether the raised error is one by which an enum's _missing_ says that there is no such member.
 */
static bool means_no_member(void) {
    return PyErr_ExceptionMatches(PyExc_ValueError) || PyErr_ExceptionMatches(PyExc_TypeError) ||
           PyErr_ExceptionMatches(PyExc_LookupError) ||
           PyErr_ExceptionMatches(PyExc_AttributeError);
}

/* Steals an exact int, str or bool. */
static PyObject *choose(tc_decoder *d, const tc_node *node, const tc_choice *choice,
                        PyObject *value) {
    if (!value) return NULL;
    PyObject *result = Py_XNewRef(PyDict_GetItemWithError(choice->members, value));
    if (!result && !PyErr_Occurred()) result = Py_XNewRef(choice->otherwise);
    if (!result && choice->cls && !PyErr_Occurred()) {
        tc_decoder_call_out(d);
        result = PyObject_CallMethodOneArg(choice->cls, TC_NAME(_missing_), value);
        if (result == Py_None) Py_CLEAR(result);
        if (PyErr_Occurred() && means_no_member()) PyErr_Clear();
    }
    if (!result && !PyErr_Occurred()) tc_typed_refuse_choice(d, node, choice, value);
    Py_DECREF(value);
    return result;
}

static bool float_fits(tc_decoder *d, const tc_constraints *constraints, double value) {
    if (constraints && !isnan(constraints->step)) tc_decoder_call_out(d);
    return !constraints || tc_constraints_float(constraints, &d->fault, value);
}

static PyObject *checked_float(tc_decoder *d, const tc_node *node, double value) {
    return float_fits(d, node->float_constraints, value) ? tc_float_new(value) : NULL;
}

static void *refuse_range(tc_decoder *d) {
    return tc_typed_refuse(d, "finite_number", "Number out of range");
}

/* These steal the value, which may be NULL. */
static PyObject *checked_decimal(tc_decoder *d, const tc_node *node, PyObject *value) {
    if (!value || !node->text_constraints) return value;
    tc_decoder_call_out(d);
    return kept_if(tc_constraints_decimal(node->text_constraints, &d->fault, value), value);
}

TC_INLINE PyObject *checked_str(tc_decoder *d, const tc_node *node, PyObject *value) {
    const tc_constraints *c = node->text_constraints;
    if (!value || !c) return value;
    size_t length = (size_t)PyUnicode_GET_LENGTH(value);
    if (!c->search && c->shortest <= length && length <= c->longest) return value;
    tc_decoder_call_out(d);
    return kept_if(tc_constraints_str(c, &d->fault, value), value);
}

/* The context only decides that bad text is an error; the thread's own might make a NaN of it. */
static PyObject *decimal_of(tc_decoder *d, const tc_node *node, PyObject *source) {
    if (!source) return NULL;
    if (!TC_CALLBACK(decimal_context)->object) tc_decoder_call_out(d);
    PyObject *cls = tc_callback_get(TC_CALLBACK(decimal_class));
    PyObject *context = cls ? tc_callback_get(TC_CALLBACK(decimal_context)) : NULL;
    Py_SETREF(source,
              context ? PyObject_Vectorcall(cls, (PyObject *[]){source, context}, 2, NULL) : NULL);
    if (source || !context ||
        !(PyErr_ExceptionMatches(PyExc_ArithmeticError) ||
          PyErr_ExceptionMatches(PyExc_ValueError)))
        return checked_decimal(d, node, source);
    PyErr_Clear();
    return tc_typed_unparsable(d, TC_DECIMAL, "Invalid decimal string");
}

/* `str` is the text's own object, or NULL. */
static PyObject *decimal_of_text(tc_decoder *d, const tc_node *node, tc_span text, PyObject *str) {
    PyTypeObject *type = (PyTypeObject *)TC_CALLBACK(decimal_class)->object;
    int holds = type ? tc_decimal_layout_holds(type) : 0;
    PyObject *value = holds > 0 ? tc_decimal_assemble(type, text) : NULL;
    if (value || PyErr_Occurred()) return checked_decimal(d, node, value);
    return decimal_of(d, node, str ? Py_NewRef(str) : tc_decoder_utf8(d, text));
}

static PyObject *uuid_of(tc_decoder *d, const uint8_t bytes[16]) {
    if (tc_unlikely(!TC_CALLBACK(uuid_unknown_safety)->object)) tc_decoder_call_out(d);
    return tc_uuid_new(bytes);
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
    if (node->makes & TC_EPOCH) return tc_typed_count(d, node, value);
    PyObject *native = native_extending(node, &PyLong_Type);
    if (native) return make_native(d, native, tc_int_new(value));
    if (node->makes & TC_FLOAT) return checked_float(d, node, (double)value);
    if (converted(d, node) & TC_DECIMAL) return decimal_of(d, node, tc_int_new(value));
    if (tc_typed_lax(d, node) & TC_BOOL && (value == 0 || value == 1))
        return PyBool_FromLong((long)value);
    if (tc_typed_lax(d, node) & SPANS) return tc_typed_seconds(d, node, (double)value);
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
    if (node->makes & TC_EPOCH) return tc_typed_big_count(d, node, value);
    if (!(node->makes & TC_FLOAT) && converted(d, node) & TC_DECIMAL)
        return decimal_of(d, node, value);
    double real = PyLong_AsDouble(value);
    bool too_large = PyErr_Occurred() != NULL;
    Py_DECREF(value);
    PyErr_Clear();
    if (node->makes & TC_FLOAT) return too_large ? refuse_range(d) : checked_float(d, node, real);
    if (tc_typed_lax(d, node) & SPANS) return tc_typed_seconds(d, node, DBL_MAX);
    return tc_typed_mismatch(d, node, from->got);
}

/* The integer that a number is, if it is one up to 2**53. A double may only be near what its digits
 * say, so those decide where there are any. */
static bool is_whole(double value, tc_span digits, int64_t *whole) {
    if (!(fabs(value) <= 0x1p53) || value != trunc(value)) return false;
    *whole = (int64_t)value;
    if (digits.size == 0) return true;
    const uint8_t *first = digits.data + (*digits.data == '-'), *end = digits.data + digits.size,
                  *p = first;
    while (p < end && tc_is_digit(*p)) p++;
    int64_t places = p - first, exponent = 0, size = 0; /* places before the point */
    while (p < end && (*p | 0x20) != 'e') p++;
    for (const uint8_t *q = p; q < end; q++)
        if (tc_is_digit(*q) && exponent < INT64_MAX / 100) exponent = 10 * exponent + (*q - '0');
    places += end - p > 1 && p[1] == '-' ? -exponent : exponent;
    for (; first < p; first++) {
        if (!tc_is_digit(*first)) continue;
        if (places-- <= 0 ? *first != '0' : size > INT64_MAX / 100) return false;
        if (places >= 0) size = 10 * size + (*first - '0');
    }
    /* Otherwise the digits end in zeros that are not written, and the double is exact. */
    if (places <= 0) *whole = value < 0 ? -size : size;
    return true;
}

static PyObject *from_float(tc_decoder *d, const tc_node *node, double value, const origin *from) {
    if (node->makes & TC_FLOAT) return checked_float(d, node, value);
    if (converted(d, node) & TC_DECIMAL) {
        if (from->digits.size) return decimal_of_text(d, node, from->digits, NULL);
        PyObject *number = tc_float_new(value);
        if (number) Py_SETREF(number, PyObject_Repr(number));
        return decimal_of(d, node, number);
    }
    int64_t whole;
    if (tc_typed_lax(d, node) & INTS && is_whole(value, from->digits, &whole))
        return from_int(d, node, whole, from);
    if (tc_typed_lax(d, node) & SPANS) return tc_typed_seconds(d, node, value);
    return tc_typed_mismatch(d, node, from->got);
}

/* Where no int is wanted, one beyond 64 bits counts as a float. */
static PyObject *from_digits(tc_decoder *d, const tc_node *node, bool is_int, origin *from) {
    tc_span text = from->digits;
    bool is_unsigned =
        is_int && *text.data != '-' &&
        (text.size < 20 || (text.size == 20 && memcmp(text.data, "18446744073709551615", 20) <= 0));
    if (is_unsigned || (is_int && node->makes & INTS)) {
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
    if (tc_int_is_within(node, value)) return tc_int_new(value);
    PyObject *member = tc_small_choice(node, value);
    if (member) return Py_NewRef(member);
    return from_int(d, node, value, &(origin){.got = "int"});
}

PyObject *tc_typed_float(tc_decoder *d, const tc_node *node, double value, tc_span digits) {
    return from_float(d, node, value, &(origin){"float", digits});
}

PyObject *tc_typed_digits(tc_decoder *d, const tc_node *node, tc_span digits, bool is_int) {
    return from_digits(d, node, is_int, &(origin){NULL, digits});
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
    origin from = {"str", text};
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
    tc_kinds lax = tc_typed_lax(d, node);
    bool is_json_key = d->typed.in_text_key && d->typed.dialect->is_text;
    tc_kinds numeric = (d->typed.in_text_key ? NUMBERS : 0) |
                       (lax & (NUMBERS | SPANS | (is_json_key ? 0 : TC_BOOL)));
    /* As a key, a bool is written as its word. */
    tc_kinds worded = d->typed.in_text_key ? lax | (node->makes & (TC_BOOL | TC_BOOL_CHOICE)) : lax;
    if (node->is_tag) return false;
    if (converted(d, node) & numeric && number_in_text(d, node, text, result)) return true;
    if (is_json_key && node->makes & TC_DECIMAL)
        *result = tc_typed_mismatch(d, node, "str");
    else if (worded & (TC_BOOL | TC_BOOL_CHOICE) &&
             (is_word(text, "true") || is_word(text, "false")))
        *result = tc_typed_bool(d, node, text.size == 4);
    else if (lax & TC_NONE && !is_json_key && is_word(text, "null"))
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
    if (size == SIZE_MAX)
        return tc_typed_refuse(d, "bytes_invalid_encoding", "Invalid base64 encoded string");
    if (!size_fits(d, node, size)) return NULL;
    bool is_array = node->makes & TC_BYTEARRAY;
    PyObject *value =
        is_array ? tc_bytearray_new(NULL, size) : PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    if (!value) return NULL;
    char *out = is_array ? PyByteArray_AS_STRING(value) : PyBytes_AS_STRING(value);
    if (!tc_base64_decode((uint8_t *)out, size, text.data))
        Py_SETREF(value,
                  tc_typed_refuse(d, "bytes_invalid_encoding", "Invalid base64 encoded string"));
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
                                       : tc_typed_unparsable(d, TC_TIMEDELTA, problems[status]);
}

/* `str` is the text's own object, or NULL. */
TC_INLINE PyObject *parse_text(tc_decoder *d, const tc_node *node, tc_span text, PyObject *str) {
    tc_kinds makes = converted(d, node);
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
                   : tc_typed_unparsable(d, TC_DATETIME, "Invalid RFC3339 encoded datetime");
    if (makes & TC_UUID)
        return tc_parse_uuid(text.data, text.size, uuid)
                   ? uuid_of(d, uuid)
                   : tc_typed_unparsable(d, TC_UUID, "Invalid UUID");
    if (makes & TC_DATE)
        return tc_parse_date(text.data, text.size, &moment)
                   ? tc_moment_new(tc_time_types.date, &moment)
                   : tc_typed_unparsable(d, TC_DATE, "Invalid RFC3339 encoded date");
    if (makes & TC_TIME)
        return tc_parse_time(text.data, text.size, &moment)
                   ? checked_moment(d, node, tc_time_types.time, &moment)
                   : tc_typed_unparsable(d, TC_TIME, "Invalid RFC3339 encoded time");
    if (makes & TC_TIMEDELTA) return parse_duration(d, text);
    if (makes & TC_DECIMAL) return decimal_of_text(d, node, text, str);
    if (makes & TC_BINARY && d->typed.dialect->has_base64) return parse_base64(d, node, text);
    return tc_typed_mismatch(d, node, "str");
}

TC_OUTLINE PyObject *from_text(tc_decoder *d, const tc_node *node, tc_span text, PyObject *str) {
    PyObject *coerced;
    if (tc_unlikely(!d->options->strict || d->typed.in_text_key || node->lax) &&
        coerce_text(d, node, text, &coerced))
        return coerced;
    return parse_text(d, node, text, str);
}

PyObject *tc_typed_text(tc_decoder *d, const tc_node *node, tc_span text) {
    if (node->makes & TC_STR) return checked_str(d, node, tc_decoder_utf8(d, text));
    PyObject *member = tc_named_choice(node, text);
    return member ? Py_NewRef(member) : from_text(d, node, text, NULL);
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
        return owner && PyByteArray_CheckExact(owner) ? Py_NewRef(owner)
                                                      : tc_bytearray_new(data, bytes.size);
    if (node->makes & TC_MEMORYVIEW) {
        if (!owner) return tc_decoder_view(d, bytes);
        return PyMemoryView_Check(owner) ? Py_NewRef(owner) : PyMemoryView_FromObject(owner);
    }
    if (node->makes & TC_UUID & ~(tc_kinds)d->options->builtin_types)
        return bytes.size == 16 ? uuid_of(d, bytes.data)
                                : tc_typed_unparsable(d, TC_UUID, "Invalid UUID bytes");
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
    return from_big_int(d, node, PyLong_Type.tp_as_number->nb_int(object), &(origin){.got = "int"});
}

PyObject *tc_typed_str(tc_decoder *d, const tc_node *node, PyObject *str) {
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

static bool time_object_fits(tc_decoder *d, const tc_constraints *constraints, tc_kinds kind,
                             PyObject *object) {
    return !constraints || tc_constraints_zone(constraints, &d->fault, tc_row_of(kind)->label,
                                               tc_zone_of(object) != Py_None);
}

bool tc_typed_check_scalar(tc_decoder *d, const tc_node *node, tc_kinds kind, PyObject *object) {
    const tc_constraints *text = node->text_constraints;
    if (kind == TC_INT && node->int_constraints) {
        int64_t value;
        return tc_int_get(object, &value)
                   ? tc_constraints_int(node->int_constraints, &d->fault, value)
                   : tc_constraints_big_int(node->int_constraints, &d->fault, object);
    }
    if (kind == TC_FLOAT && node->float_constraints) {
        double value = PyFloat_Check(object) ? PyFloat_AS_DOUBLE(object) : PyLong_AsDouble(object);
        if (!PyErr_Occurred()) return float_fits(d, node->float_constraints, value);
        PyErr_Clear();
        return refuse_range(d) != NULL;
    }
    if (kind == TC_EPOCH)
        return time_object_fits(d, node->epoch_constraints, node->epoch_kind, object);
    if (!text) return true;
    if (kind == TC_STR) return tc_constraints_str(text, &d->fault, object);
    if (kind == TC_DECIMAL) return tc_constraints_decimal(text, &d->fault, object);
    if (kind & (TC_DATETIME | TC_TIME)) return time_object_fits(d, text, kind, object);
    if (!(kind & TC_BINARY)) return true;
    tc_input input;
    if (tc_input_open(&input, object) < 0) return false;
    size_t size = input.size;
    tc_input_close(&input);
    return size_fits(d, node, size);
}

static PyObject *float_of_decimal(tc_decoder *d, const tc_node *node, PyObject *decimal) {
    double value = PyFloat_AsDouble(decimal);
    if (PyErr_Occurred()) return tc_decoder_blame_value(d, NULL);
    PyObject *was_finite =
        isinf(value) ? PyObject_CallMethod(decimal, "is_finite", NULL) : Py_NewRef(Py_False);
    Py_XDECREF(was_finite);
    return was_finite == Py_False ? checked_float(d, node, value)
           : was_finite           ? refuse_range(d)
                                  : NULL;
}

/* numpy's numbers and bools, as Python's. NULL with nothing raised for any other object. */
static PyObject *from_numpy_scalar(tc_decoder *d, const tc_node *node, PyObject *object) {
    if (!(node->makes & (NUMBERS | TC_BOOL | TC_BOOL_CHOICE)) ||
        !tc_class_is_base_of(TC_CALLBACK(numpy_scalar_class), Py_TYPE(object)))
        return NULL;
    PyObject *plain = TC_CALL(numpy_unpack, "(O)", object);
    bool is_other;
    if (plain)
        Py_SETREF(plain, PyLong_Check(plain) || PyFloat_CheckExact(plain)
                             ? tc_typed_object(d, node, plain, &is_other)
                             : NULL);
    return plain;
}

PyObject *tc_typed_object(tc_decoder *d, const tc_node *node, PyObject *object, bool *is_other) {
    PyTypeObject *type = Py_TYPE(object);
    *is_other = false;
    if (tc_choice_has_member(node->str_choice, object) ||
        tc_choice_has_member(node->int_choice, object) ||
        (node->natives && PyType_CheckExact(type) &&
         PyDict_GetItem(node->natives, (PyObject *)type)))
        return Py_NewRef(object);
    if (PyUnicode_Check(object)) return tc_typed_str(d, node, object);
    if (object == Py_None) return tc_typed_null(d, node);
    if (type == &PyBool_Type) return tc_typed_bool(d, node, object == Py_True);
    if (PyLong_Check(object)) return from_int_object(d, node, object);
    if (type == &PyFloat_Type)
        return tc_typed_float(d, node, PyFloat_AS_DOUBLE(object), (tc_span){NULL, 0});
    if (tc_is_missing_value(type)) return tc_typed_null(d, node);
    tc_kinds kind = type == &tc_raw_type ? TC_RAW : tc_kind_of_class(type);
    if (kind & TC_BINARY) return from_buffer(d, node, object);
    if (kind & (TC_PARSED | TC_RAW)) {
        kind = node->makes & kind         ? kind
               : kind == node->epoch_kind ? TC_EPOCH
               : kind == TC_DECIMAL       ? node->makes & TC_FLOAT
                                          : 0;
        if (kind == TC_FLOAT) return float_of_decimal(d, node, object);
        if (!kind) return tc_typed_refuse_object(d, node, object);
        return tc_typed_check_scalar(d, node, kind, object) ? Py_NewRef(object) : NULL;
    }
    if (!PyType_CheckExact(type) && tc_class_is_base_of(TC_CALLBACK(enum_class), type))
        return tc_typed_refuse_object(d, node, object);
    PyObject *number = from_numpy_scalar(d, node, object);
    *is_other = !number && !PyErr_Occurred();
    return number;
}
