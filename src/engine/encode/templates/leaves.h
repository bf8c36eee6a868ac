/* Leaves: the values besides builtin scalars that are written without running Python code, and so
 * from borrowed references. Part of engine/encode/templates/encode.h.
 *
 * Each is first read, which may decline and leave it to the plain path, and then written. Where
 * `way` is a parameter of an inline function it is a constant, so each way has its own loop. */
#ifndef TC_ENGINE_ENCODE_TEMPLATES_LEAVES_H
#define TC_ENGINE_ENCODE_TEMPLATES_LEAVES_H

#include "cpy/peek.h"
#include "engine/contracts/writer.h"
#include "text/escape.h"

/* A way uses one member. As a union, it could not be kept in registers. */
typedef struct {
    PyObject *object;
    int64_t integer;
    tc_moment moment;
    tc_u128 uuid;
    tc_fixed_point decimal;
} leaf;

TC_INLINE bool is_inline_scalar(const tc_writer *w, PyObject *object) {
    const tc_inline_types *types = &w->e.inline_types;
    PyTypeObject *type = Py_TYPE(object);
    int64_t integer;
    return type == types->str || (type == types->integer && tc_int_get(object, &integer)) ||
           type == types->real || type == types->none || type == types->boolean;
}

TC_INLINE bool read_moment(const tc_writer *w, tc_way way, PyObject *object, tc_moment *moment) {
    if (!(way == TC_WAY_TIME ? tc_time_peek : tc_datetime_peek)(object, moment)) return false;
    const tc_style *style = w->e.style;
    if (tc_likely(style == &tc_plain_style)) return true;
    moment->utc_in_digits = style->utc_in_digits;
    moment->aware |= way == TC_WAY_DATETIME && style->naive_is_utc;
    if (style->omits_microseconds) moment->microsecond = 0;
    return true;
}

TC_INLINE bool read_leaf(const tc_writer *w, tc_way way, const tc_class_plan *plan,
                         PyObject *object, leaf *value) {
    switch (way) {
    case TC_WAY_INT: return tc_int_get(object, &value->integer);
    case TC_WAY_ENUM:
        value->object = tc_early_attribute(object, TC_NAME(_value_));
        return value->object && is_inline_scalar(w, value->object);
    case TC_WAY_DATETIME:
    case TC_WAY_TIME: return read_moment(w, way, object, &value->moment);
    case TC_WAY_DATE:
        value->moment = (tc_moment){0};
        tc_date_fields(object, &value->moment);
        return true;
    case TC_WAY_UUID: return tc_uuid_peek(object, plan->uuid_offset, &value->uuid);
    case TC_WAY_DECIMAL: return tc_decimal_peek(object, &value->decimal);
    default: return true;
    }
}

/* Whether any of eight ASCII characters needs an escape. Subtracting borrows from the top bit of
 * just the bytes that are too small, or of some after one of those. */
TC_INLINE bool word_needs_escape(uint64_t word) {
    uint64_t control_or_quote = (word ^ TC_EACH_BYTE(2)) - TC_EACH_BYTE(0x21);
    uint64_t backslash = (word ^ TC_EACH_BYTE('\\')) - TC_EACH_BYTE(1);
    uint64_t del = word + TC_EACH_BYTE(1);
    return (control_or_quote | backslash | del) & TC_EACH_BYTE(0x80);
}

TC_INLINE bool is_plain_text(const uint8_t *text, size_t size) {
    if (size < 4) {
        uint64_t word = text[0] | text[size / 2] << 8 | text[size - 1] << 16;
        return !word_needs_escape(word | TC_EACH_BYTE(' ') << 24);
    }
    if (size < 8)
        return !word_needs_escape(tc_load_le32(text) | (uint64_t)tc_load_le32(text + size - 4)
                                                           << 32);
    for (size_t i = 0; i + 8 < size; i += 8)
        if (word_needs_escape(tc_load_le64(text + i))) return false;
    return !word_needs_escape(tc_load_le64(text + size - 8));
}

TC_OUTLINE uint8_t *write_copy_of_str(tc_writer *w, uint8_t *p, PyObject *object) {
    PyObject *str = tc_str_compact(object);
    p = str ? tc_write_str(w, p, str) : NULL;
    Py_XDECREF(str);
    return p;
}

/* A subclass keeps its text apart from its header, where the kernels for strs may not read it. */
TC_INLINE uint8_t *write_str_subclass(tc_writer *w, uint8_t *p, PyObject *object) {
    size_t size = tc_str_length(object);
    const uint8_t *text = PyUnicode_DATA(object);
    bool is_short = PyUnicode_IS_ASCII(object) && size - 1 < TC_WIDEST_VEC;
    return tc_likely(is_short && (!TC_ESCAPES_TEXT || is_plain_text(text, size)))
               ? tc_write_ascii(w, p, text, size)
               : write_copy_of_str(w, p, object);
}

TC_INLINE uint8_t *write_uuid(tc_writer *w, uint8_t *p, tc_u128 uuid) {
    int format = w->e.options->uuid_format;
    if (tc_unlikely(format == TC_UUID_BYTES)) {
        uint8_t bytes[16];
        tc_store_be64(bytes, uuid.high);
        tc_store_be64(bytes + 8, uuid.low);
        return tc_write_bytes(w, p, bytes, sizeof bytes);
    }
    size_t size = tc_uuid_size(format != TC_UUID_HEX);
    if (tc_unlikely(!(p = tc_write_ascii_begin(w, p, size)))) return NULL;
    return tc_write_ascii_end(w, tc_put_uuid(p, uuid, format != TC_UUID_HEX), size);
}

TC_INLINE uint8_t *write_duration(tc_writer *w, uint8_t *p, tc_instant length, int nanosecond) {
    uint8_t text[TC_TIME_ROOM];
    size_t size = (size_t)(tc_format_precise_duration(text, length, nanosecond) - text);
    return tc_write_ascii(w, p, text, size);
}

TC_INLINE uint8_t *write_fixed_point(tc_writer *w, uint8_t *p, const tc_fixed_point *value) {
    size_t size = tc_fixed_point_size(value);
    if (tc_unlikely(!(p = tc_write_ascii_begin(w, p, size)))) return NULL;
    return tc_write_ascii_end(w, tc_put_fixed_point(p, value), size);
}

TC_OUTLINE uint8_t *write_scalar(tc_writer *w, uint8_t *p, PyObject *object) {
    encode_scalar(w, &p, object);
    return p;
}

TC_INLINE uint8_t *write_leaf(tc_writer *w, uint8_t *p, tc_way way, PyObject *object,
                              const leaf *value) {
    uint8_t *end;
    switch (way) {
    case TC_WAY_STR: return write_str_subclass(w, p, object);
    case TC_WAY_INT: return tc_write_int(w, p, value->integer);
    case TC_WAY_FLOAT: return tc_write_float(w, p, PyFloat_AS_DOUBLE(object));
    case TC_WAY_ENUM:
        return PyUnicode_CheckExact(value->object) ? tc_write_str(w, p, value->object)
                                                   : write_scalar(w, p, value->object);
    case TC_WAY_DATETIME: return tc_write_moment(w, p, &value->moment, TC_KIND_DATETIME);
    case TC_WAY_DATE: return tc_write_moment(w, p, &value->moment, TC_KIND_DATE);
    case TC_WAY_TIME: return tc_write_moment(w, p, &value->moment, TC_KIND_TIME);
    case TC_WAY_TIMEDELTA: return write_duration(w, p, tc_timedelta_get(object), 0);
    case TC_WAY_UUID:
        end = tc_write_special(w, p, object, TC_KIND_UUID, 0);
        return end != tc_declined ? end : write_uuid(w, p, value->uuid);
    default: return write_fixed_point(w, p, &value->decimal);
    }
}

/* Calls X(name, way) for each leaf's way, with the one whose code it shares. */
#define EACH_LEAF(X)        \
    X(STR, STR)             \
    X(INT, INT)             \
    X(INT_ENUM, INT)        \
    X(FLOAT, FLOAT)         \
    X(ENUM, ENUM)           \
    X(DATETIME, DATETIME)   \
    X(DATE, DATE)           \
    X(TIME, TIME)           \
    X(TIMEDELTA, TIMEDELTA) \
    X(UUID, UUID)           \
    X(DECIMAL, DECIMAL)

TC_INLINE uint8_t *encode_leaf_as(tc_writer *w, uint8_t *p, tc_way way, const tc_class_plan *plan,
                                  PyObject *object) {
    leaf value;
    return tc_likely(read_leaf(w, way, plan, object, &value))
               ? write_leaf(w, p, way, object, &value)
               : tc_declined;
}

/* Writes an object whose slot has a leaf's way, or returns tc_declined. */
TC_OUTLINE uint8_t *encode_leaf(tc_writer *w, uint8_t *p, PyObject *object,
                                const tc_class_slot *slot) {
#define ONE(name, way) \
    case TC_WAY_##name: return encode_leaf_as(w, p, TC_WAY_##way, slot->plan, object);
    switch (slot->way) {
        EACH_LEAF(ONE)
    default: return tc_declined;
    }
#undef ONE
}

TC_INLINE uint8_t *encode_leaves_as(tc_writer *w, uint8_t *p, tc_way way, const tc_class_plan *plan,
                                    level *open) {
    PyObject *const *at = open->at, *const *end = open->end;
    PyTypeObject *type = Py_TYPE(*at);
    leaf value;
    while (tc_likely(at + 1 != end && Py_TYPE(at[1]) == type && p <= w->e.out.limit &&
                     !w->e.is_paused && read_leaf(w, way, plan, at[1], &value))) {
        if (end - ++at > OBJECTS_AHEAD) __builtin_prefetch(at[OBJECTS_AHEAD]);
        if (tc_unlikely(!(p = tc_write_item(w, p, later_index_in(open, at, false))) ||
                        !(p = write_leaf(w, p, way, *at, &value))))
            break;
    }
    open->at = at;
    return p;
}

/* Writes the leaves of one class that follow the current item of a sequence, which is one too. The
 * last that it takes becomes the current one. */
TC_OUTLINE uint8_t *encode_more_leaves(tc_writer *w, uint8_t *p, level *open,
                                       const tc_class_slot *slot) {
#define RUN(name, way) \
    case TC_WAY_##name: return encode_leaves_as(w, p, TC_WAY_##way, slot->plan, open);
    switch (slot->way) {
        EACH_LEAF(RUN)
    default: return p;
    }
#undef RUN
}

#endif
