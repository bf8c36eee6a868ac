/* From Arrow arrays to records, as a template: include quiet_writer.h and a format's writer.h
 * first, and define write_utf8.
 *
 * This is a fast path whose twin is the ordinary encoder, given each row as a dict. A function
 * returns the cursor, or NULL to give the row up. `row` counts from the array's own offset. Arrow's
 * offsets and indexes are checked where they are used. */
#ifndef TC_ENGINE_COLUMNS_TEMPLATES_ROWS_H
#define TC_ENGINE_COLUMNS_TEMPLATES_ROWS_H

#include <float.h>

#include "engine/columns/rows.h"
#include "engine/contracts/writer.h"
#include "text/float_format.h"
#include "text/time_parse.h"

#ifndef TC_PRINTS_FLOATS
#define TC_PRINTS_FLOATS false
#endif

/* Text, which lies in `buffer`: a vector that stays within that may be loaded. A key is written as
 * tc_write_key_str would. */
TC_INLINE uint8_t *write_utf8(tc_writer *w, uint8_t *p, tc_span text, tc_span buffer, bool is_key);

static uint8_t *write_other(tc_writer *w, uint8_t *p, const tc_array *array, size_t row);
static uint8_t *write_fields(tc_writer *w, uint8_t *p, const tc_array *array, size_t row);
static uint8_t *write_list(tc_writer *w, uint8_t *p, const tc_array *array, size_t row);

TC_INLINE bool has_room(const tc_writer *w, const uint8_t *p) {
    return tc_likely(p && p <= w->e.out.limit);
}

TC_INLINE bool bit_at(const uint8_t *bits, size_t index) {
    return bits[index / 8] >> index % 8 & 1;
}

TC_INLINE bool is_null(const tc_array *array, size_t row) {
    return array->valid && !bit_at(array->valid, array->offset + row);
}

/* Arrow's buffers need not be aligned. */
#define LOADED(type, values, index) \
    (*(type *)memcpy(&(type){0}, (values) + (index) * sizeof(type), sizeof(type)))

TC_INLINE int64_t int_at(const uint8_t *values, size_t width, size_t index) {
    if (tc_often(width == 8)) return LOADED(int64_t, values, index);
    if (tc_likely(width == 4)) return LOADED(int32_t, values, index);
    return width == 2 ? LOADED(int16_t, values, index) : LOADED(int8_t, values, index);
}

TC_INLINE uint64_t unsigned_at(const tc_array *array, size_t row) {
    size_t unused = 64 - 8 * array->width;
    return (uint64_t)int_at(array->values, array->width, array->offset + row) << unused >> unused;
}

typedef struct {
    size_t start, end;
} extent;

/* False if it does not lie within `most`. */
TC_INLINE bool extent_at(const tc_array *array, size_t row, size_t most, extent *found) {
    size_t index = array->offset + row;
    if (tc_unlikely(array->spans == TC_SPANS_FIXED)) {
        *found = (extent){index * array->width, (index + 1) * array->width};
    } else {
        found->start = (size_t)int_at(array->values, array->width, index);
        found->end = array->spans == TC_SPANS_OFFSETS
                         ? (size_t)int_at(array->values, array->width, index + 1)
                         : found->start + (size_t)int_at(array->extra, array->width, index);
    }
    return tc_likely(found->start <= found->end && found->end <= most);
}

TC_INLINE tc_span buffer_at(const tc_array *array, size_t index) {
    const Py_buffer *buffer = &array->buffers[index];
    bool exists = index < array->buffer_count && buffer->buf;
    return exists ? (tc_span){buffer->buf, (size_t)buffer->len} : (tc_span){(const uint8_t *)"", 0};
}

TC_INLINE bool string_at(const tc_array *array, size_t row, tc_span *string, tc_span *buffer) {
    enum { VIEW_SIZE = 16, LONGEST_INLINE = 12 };
    extent found;
    if (array->spans == TC_SPANS_VIEWS) {
        size_t start = (array->offset + row) * VIEW_SIZE;
        const uint8_t *view = array->values + start;
        size_t size = LOADED(uint32_t, view, 0);
        bool is_inline = size <= LONGEST_INLINE;
        *buffer = buffer_at(array, is_inline ? 1 : 2 + (size_t)LOADED(uint32_t, view, 2));
        found.start = is_inline ? start + 4 : LOADED(uint32_t, view, 3);
        found.end = found.start + size;
        if (tc_unlikely(found.end > buffer->size)) return false;
    } else {
        *buffer = buffer_at(array, array->spans == TC_SPANS_FIXED ? 1 : 2);
        if (!extent_at(array, row, buffer->size, &found)) return false;
    }
    *string = (tc_span){buffer->data + found.start, found.end - found.start};
    return true;
}

/* Any value, with the usual cases inlined. There is room for a short one. */
TC_INLINE uint8_t *write_value(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    size_t index = array->offset + row;
    tc_span string, buffer;
    if (is_null(array, row)) return tc_write_null(w, p);
    switch (array->holds) {
    case TC_HOLDS_BOOL: return tc_write_bool(w, p, bit_at(array->values, index));
    case TC_HOLDS_INT: return tc_write_int(w, p, int_at(array->values, array->width, index));
    case TC_HOLDS_FLOAT:
        if (tc_unlikely(array->width != 8)) break;
        return tc_write_float(w, p, LOADED(double, array->values, index));
    case TC_HOLDS_STR:
        return string_at(array, row, &string, &buffer) ? write_utf8(w, p, string, buffer, false)
                                                       : NULL;
    case TC_HOLDS_LIST: return write_list(w, p, array, row);
    case TC_HOLDS_FIELDS: return write_fields(w, p, array, row);
    default: break;
    }
    return write_other(w, p, array, row);
}

TC_OUTLINE uint8_t *write_items(tc_writer *w, uint8_t *p, const tc_array *items, extent rows,
                                bool as_items) {
    for (size_t row = rows.start; row < rows.end; row++) {
        if (!has_room(w, p) || (as_items && !(p = tc_write_item(w, p, row - rows.start))))
            return NULL;
        p = write_value(w, p, items, row);
    }
    return has_room(w, p) ? p : NULL;
}

/* write_value without its inlining. It leaves room for what follows. */
TC_INLINE uint8_t *write_one(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    return write_items(w, p, array, (extent){row, row + 1}, false);
}

TC_OUTLINE uint8_t *write_list(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    tc_write_frame frame;
    extent rows;
    if (!extent_at(array, row, array->children->length, &rows)) return NULL;
    size_t count = rows.end - rows.start;
    p = write_items(w, tc_write_seq_begin(w, p, &frame, count), array->children, rows, true);
    return p ? tc_write_seq_end(w, p, frame, count) : NULL;
}

TC_OUTLINE uint8_t *write_long_key(tc_writer *w, uint8_t *p, tc_span text, tc_span buffer) {
    p = write_utf8(w, p, text, buffer, true);
    return has_room(w, p) ? p : NULL;
}

TC_OUTLINE size_t count_present(const tc_array *array, size_t row) {
    size_t count = 0;
    for (size_t i = 0; i < array->child_count; i++)
        count += !(array->children[i].omits_null && is_null(&array->children[i], row));
    return count;
}

TC_OUTLINE uint8_t *write_fields(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    tc_write_frame frame;
    size_t count = array->has_omissions ? count_present(array, row) : array->child_count, index = 0;
    p = tc_write_map_begin(w, p, &frame, count);
    for (const tc_array *field = array->children; index < count; field++) {
        if (tc_unlikely(field->omits_null) && is_null(field, row)) continue;
        if (!has_room(w, p) || !(p = tc_write_entry(w, p, index++))) return NULL;
        p = tc_likely(field->key.is_short) ? tc_write_key_field(w, p, &field->key)
                                           : write_long_key(w, p, field->key_text, field->key_text);
        if (tc_unlikely(!p)) return NULL;
        p = write_value(w, tc_write_key_end(w, p), field, row);
    }
    return has_room(w, p) ? tc_write_map_end(w, p, frame, count) : NULL;
}

static uint8_t *write_positions(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    tc_write_frame frame;
    p = tc_write_seq_begin(w, p, &frame, array->child_count);
    for (size_t i = 0; p && i < array->child_count; i++)
        p = write_one(w, tc_write_item(w, p, i), &array->children[i], row);
    return p ? tc_write_seq_end(w, p, frame, array->child_count) : NULL;
}

/* Moves from a row of a dictionary's indexes to that of its values. */
TC_INLINE bool look_up(const tc_array **array, size_t *row) {
    *row = (size_t)unsigned_at(*array, *row);
    *array = (*array)->children;
    return *row < (*array)->length;
}

static uint8_t *write_map_key(tc_writer *w, uint8_t *p, const tc_array *keys, size_t row) {
    tc_span text, buffer;
    if (is_null(keys, row)) return NULL;
    if (keys->holds == TC_HOLDS_DICTIONARY)
        return look_up(&keys, &row) ? write_map_key(w, p, keys, row) : NULL;
    if (keys->holds == TC_HOLDS_STR)
        return string_at(keys, row, &text, &buffer) ? write_long_key(w, p, text, buffer) : NULL;
    if (keys->holds != TC_HOLDS_INT) return NULL;
    if (!TC_KEYS_ARE_TEXT) return write_one(w, p, keys, row);
    uint8_t digits[TC_NUMBER_ROOM];
    uint8_t *end = tc_format_signed(digits, int_at(keys->values, keys->width, keys->offset + row));
    text = (tc_span){digits, (size_t)(end - digits)};
    return write_long_key(w, p, text, text);
}

static uint8_t *write_map(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    tc_write_frame frame;
    extent rows;
    if (!extent_at(array, row, array->children->length, &rows)) return NULL;
    size_t count = rows.end - rows.start;
    p = tc_write_map_begin(w, p, &frame, count);
    for (size_t i = 0; p && i < count; i++) {
        p = write_map_key(w, tc_write_entry(w, p, i), &array->children[0], rows.start + i);
        if (p) p = write_one(w, tc_write_key_end(w, p), &array->children[1], rows.start + i);
    }
    return p ? tc_write_map_end(w, p, frame, count) : NULL;
}

TC_INLINE int64_t floor_divide(int64_t value, int64_t divisor) {
    return value / divisor - (value % divisor < 0);
}

TC_INLINE bool count_at(const tc_array *array, const uint8_t *values, size_t row, int64_t *count) {
    int64_t value = int_at(values, array->width, array->offset + row);
    if (array->unit > 1) value = floor_divide(value, array->unit);
    return !__builtin_mul_overflow(value, array->factor, count);
}

TC_INLINE tc_instant instant_of(int64_t micros) {
    int64_t rest = micros % TC_MICROS_PER_SECOND;
    return (tc_instant){floor_divide(micros, TC_MICROS_PER_SECOND),
                        (int32_t)(rest < 0 ? rest + TC_MICROS_PER_SECOND : rest)};
}

/* A count, or a time, which is counted in microseconds. */
static uint8_t *write_counted(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    int64_t count, local;
    if (!count_at(array, array->values, row, &count)) return NULL;
    if (array->holds == TC_HOLDS_COUNT) return tc_write_int(w, p, count);
    /* Python's times have no nanoseconds, but pandas' datetimes and timedeltas do. */
    int nanosecond = 0;
    if (array->unit > 1 && array->holds != TC_HOLDS_TIME) {
        int64_t rest = int_at(array->values, array->width, array->offset + row) % array->unit;
        nanosecond = (int)(rest < 0 ? rest + array->unit : rest);
    }
    if (array->holds == TC_HOLDS_TIMEDELTA) {
        uint8_t text[TC_TIME_ROOM] = {0};
        const uint8_t *end = tc_format_precise_duration(text, instant_of(count), nanosecond);
        return tc_write_ascii(w, p, text, (size_t)(end - text));
    }
    tc_moment moment;
    local = count;
    if ((array->extra && !count_at(array, array->extra, row, &local)) ||
        !tc_moment_from_unix(instant_of(local), &moment) ||
        __builtin_sub_overflow(local, count, &moment.offset))
        return NULL;
    moment.nanosecond = nanosecond;
    moment.aware = array->holds == TC_HOLDS_DATETIME;
    return tc_write_moment(w, p, &moment,
                           array->holds == TC_HOLDS_DATE   ? TC_KIND_DATE
                           : array->holds == TC_HOLDS_TIME ? TC_KIND_TIME
                                                           : TC_KIND_DATETIME);
}

static uint8_t *write_narrow_float(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    uint64_t bits = unsigned_at(array, row);
    if (array->width == 2) return tc_write_float(w, p, tc_double_from_half(bits));
    double value = tc_float_from_bits((uint32_t)bits);
    if (TC_PRINTS_FLOATS) tc_shorten_floats(&value, 1, FLT_MANT_DIG, FLT_MIN_EXP - FLT_MANT_DIG);
    return tc_write_float(w, p, value);
}

TC_OUTLINE uint8_t *write_other(tc_writer *w, uint8_t *p, const tc_array *array, size_t row) {
    tc_span string, buffer;
    switch (array->holds) {
    case TC_HOLDS_NULL: return tc_write_null(w, p);
    case TC_HOLDS_UNSIGNED:
        return unsigned_at(array, row) <= INT64_MAX
                   ? tc_write_int(w, p, (int64_t)unsigned_at(array, row))
                   : NULL;
    case TC_HOLDS_FLOAT: return write_narrow_float(w, p, array, row);
    case TC_HOLDS_BYTES:
    case TC_HOLDS_DIGITS:
        if (!string_at(array, row, &string, &buffer)) return NULL;
        return array->holds == TC_HOLDS_BYTES ? tc_write_bytes(w, p, string.data, string.size)
                                              : tc_write_raw(w, p, string.data, string.size);
    case TC_HOLDS_MAP: return write_map(w, p, array, row);
    case TC_HOLDS_POSITIONS: return write_positions(w, p, array, row);
    case TC_HOLDS_DICTIONARY: return look_up(&array, &row) ? write_one(w, p, array, row) : NULL;
    default: return write_counted(w, p, array, row);
    }
}

TC_INLINE void write_rows(const tc_array *root, const tc_options *options, tc_rows_task *task) {
    tc_writer w = {.e = {.out = {.base = task->memory, .limit = task->memory + task->capacity},
                         .options = options,
                         .style = &tc_plain_style}};
    for (; task->row < task->end; task->row++) {
        tc_write_start(&w, true);
        uint8_t *p = write_one(&w, task->memory + task->size, root, task->row);
        if (!p || !(p = tc_write_finish(&w, p, true))) return;
        task->size = (size_t)(p - task->memory);
        if (task->ends) *task->ends++ = (uint32_t)task->size;
    }
}

/* The writer names these for its objects, which it is never given here. */
TC_UNUSED static uint8_t *tc_encode_value(TC_UNUSED tc_writer *w, TC_UNUSED uint8_t *p,
                                          TC_UNUSED PyObject *object, TC_UNUSED int depth) {
    return NULL;
}

TC_UNUSED static uint8_t *tc_encode_kind(TC_UNUSED tc_writer *w, TC_UNUSED uint8_t *p,
                                         TC_UNUSED PyObject *object, TC_UNUSED tc_kind kind,
                                         TC_UNUSED int depth) {
    return NULL;
}

#define TC_DEFINE_ROW_WRITER(format)                                           \
    tc_rows_function TC_ISA_SYMBOL(tc_##format##_from_columns);                \
    void TC_ISA_SYMBOL(tc_##format##_from_columns)(                            \
        const tc_array *root, const tc_options *options, tc_rows_task *task) { \
        write_rows(root, options, task);                                       \
    }

#endif
