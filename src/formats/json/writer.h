/* Writes JSON. */
#ifndef TC_FORMATS_JSON_WRITER_H
#define TC_FORMATS_JSON_WRITER_H

#include "cpy/callbacks.h"
#include "cpy/peek.h"
#include "engine/encode/encoder.h"
#include "text/escape.h"
#include "text/float_batch.h"

typedef struct {
    tc_encoder e;
    bool indented; /* or else, with no `indent_size`, a space follows each comma */
    bool space_after_colon, canonical;
    bool escapes_del;            /* so that not even ASCII is copied as it is */
    bool checks_floats;          /* not every everyday float is spelled in the plain style */
    const tc_notation *notation; /* NULL but for the rules of another library */
    bool one_line;               /* each message is a line of JSON Lines */
    size_t level;
} tc_writer;

typedef char tc_write_frame; /* nothing to remember */

enum { TC_KEYS_ARE_TEXT = true, TC_COUNTS_COME_FIRST = false };
#define TC_PRINTS_FLOATS true
#define TC_ESCAPES_TEXT true
#define TC_WRITES_TERSE_FIELDS
#define TC_KEYS_ARE_AS_STRS true

#include "engine/contracts/writer.h"

/* Long text is written in pieces, so that its worst case need not be reserved at once. */
enum { PIECE = 6144 };

#define LARGEST_EXACT_INT (INT64_C(1) << 53)

/* tc_format_everyday_double serves a notation that has no exponents in its range. */
TC_INLINE void use_notation(tc_writer *w, const tc_notation *notation) {
    w->notation = notation;
    w->checks_floats =
        notation ? notation->least > TC_LEAST_EVERYDAY || notation->limit < TC_EVERYDAY_LIMIT
                 : w->canonical;
}

TC_INLINE void tc_write_start(tc_writer *w, bool lines) {
    const tc_options *options = w->e.options;
    const tc_style *style = w->e.style;
    w->one_line = lines;
    w->level = 0;
    if (tc_likely(style == &tc_plain_style && options->indent_size < 0 &&
                  !(options->ensure_ascii | options->canonical))) {
        w->indented = w->space_after_colon = w->canonical = false;
        w->escapes_del = w->checks_floats = false;
        w->notation = NULL;
        return;
    }
    bool indents = options->indent_size >= 0 && !lines;
    w->escapes_del = options->ensure_ascii && !style->leaves_del;
    w->indented = indents || style->space_after_comma;
    w->space_after_colon = style->sets_colon ? style->space_after_colon : indents;
    w->canonical = options->canonical;
    use_notation(w, style->notation);
}

#define TC_WRITES_STYLES
TC_INLINE bool tc_write_is_terse(const tc_writer *w) {
    return !w->indented && !w->space_after_colon && !w->checks_floats && !w->escapes_del;
}

/* One at a time, or clang goes on testing them. */
TC_INLINE void tc_write_assume_terse(const tc_writer *w) {
    tc_assume(!w->indented);
    tc_assume(!w->space_after_colon);
    tc_assume(!w->checks_floats);
    tc_assume(!w->escapes_del);
}

TC_INLINE uint8_t *put_byte(uint8_t *p, char byte) {
    *p = (uint8_t)byte;
    return p + 1;
}

TC_INLINE uint8_t *tc_write_finish(TC_UNUSED tc_writer *w, uint8_t *p, bool lines) {
    return lines ? put_byte(p, '\n') : p;
}

TC_INLINE uint8_t *tc_write_null(TC_UNUSED tc_writer *w, uint8_t *p) {
    memcpy(p, "null", 4);
    return p + 4;
}

TC_INLINE uint8_t *tc_write_bool(TC_UNUSED tc_writer *w, uint8_t *p, bool value) {
    static const char words[2][8] = {"false", "true"};
    memcpy(p, words[value], 8);
    return p + 5 - value;
}

TC_COLD TC_UNUSED static uint8_t *refuse_inexact_int(tc_writer *w) {
    return tc_encoder_fail(&w->e, tc_errors.EncodeOverflowError,
                           "Canonical JSON cannot hold integers beyond 2**53");
}

TC_INLINE uint8_t *tc_write_int(tc_writer *w, uint8_t *p, int64_t value) {
    if (tc_likely((uint64_t)value < TC_1E9)) return tc_format_short(p, (uint64_t)value);
    if (tc_unlikely(w->canonical) && (value > LARGEST_EXACT_INT || value < -LARGEST_EXACT_INT))
        return refuse_inexact_int(w);
    return tc_format_signed(p, value);
}

TC_OUTLINE uint8_t *write_unusual_float(tc_writer *w, uint8_t *p, double value) {
    if (w->notation && tc_is_finite(value)) return tc_format_double_in(p, value, w->notation);
    if (tc_is_finite(value))
        return w->canonical ? tc_format_double_ecmascript(p, value) : tc_format_double(p, value);
    const char *literal = isnan(value) ? "NaN" : value > 0 ? "Infinity" : "-Infinity";
    if (w->canonical || w->e.options->nan == TC_NAN_ERROR)
        return tc_encoder_fail(&w->e, tc_errors.EncodeValueError, "JSON cannot hold %s", literal);
    if (w->e.options->nan == TC_NAN_NULL) return tc_write_null(w, p);
    return tc_out_blob(&w->e.out, p, literal, strlen(literal));
}

TC_INLINE bool is_restyled(const tc_writer *w, double value) {
    return tc_unlikely(w->checks_floats) && (w->canonical || !tc_is_positional(w->notation, value));
}

TC_INLINE uint8_t *tc_write_float(tc_writer *w, uint8_t *p, double value) {
    uint8_t *end = is_restyled(w, value) ? NULL : tc_format_everyday_double(p, value);
    return tc_likely(end) ? end : write_unusual_float(w, p, value);
}

#ifdef TC_FLOAT_BATCHES
#define TC_WRITES_FLOAT_RUNS
typedef tc_float_batch tc_write_run;

TC_INLINE void tc_write_run_prepare(tc_write_run *run, const double *values, size_t count) {
    tc_float_batch_prepare(run, values, count);
}

TC_INLINE uint8_t *tc_write_run_float(tc_writer *w, uint8_t *p, const tc_write_run *run,
                                      const double *values, size_t index) {
    uint8_t *end = is_restyled(w, values[index]) ? NULL : tc_float_batch_format(p, run, index);
    return tc_likely(end) ? end : write_unusual_float(w, p, values[index]);
}
#endif

TC_INLINE uint8_t *tc_write_bytes(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    p = tc_out_base64(&w->e.out, put_byte(p, '"'), data, size);
    return p ? put_byte(p, '"') : NULL;
}

TC_INLINE uint8_t *tc_write_raw(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size) {
    if (!w->one_line || (!memchr(data, '\n', size) && !memchr(data, '\r', size)))
        return tc_out_blob(&w->e.out, p, data, size);
    /* In JSON a line break can only be white space. */
    for (size_t count; (count = tc_min(size, PIECE)) > 0; data += count, size -= count) {
        if (!(p = tc_out_reserve(&w->e.out, p, count))) return NULL;
        for (size_t i = 0; i < count; i++)
            *p++ = data[i] == '\n' || data[i] == '\r' ? ' ' : data[i];
    }
    return p;
}

/* Does as str.encode does with a lone surrogate. */
TC_COLD TC_UNUSED static uint8_t *write_past_surrogate(tc_writer *w, uint8_t *p, PyObject *str,
                                                       tc_points *points) {
    if (w->e.options->errors == TC_ERRORS_STRICT) return (uint8_t *)tc_encoder_mend_str(&w->e, str);
    uint32_t point = tc_point_at(points->at, points->width);
    points->at += points->width;
    if (w->e.options->errors == TC_ERRORS_PASS)
        return w->e.options->ensure_ascii ? tc_escape_put_unit(p, point) : tc_utf8_put(p, point);
    return w->e.options->errors == TC_ERRORS_REPLACE ? put_byte(p, '?') : p;
}

TC_OUTLINE uint8_t *write_points(tc_writer *w, uint8_t *p, PyObject *str) {
    bool ascii = w->e.options->ensure_ascii;
    tc_points points = tc_str_points(str);
    const uint8_t *end = points.end;
    while (points.at < end) {
        size_t piece = tc_min((size_t)(end - points.at), PIECE);
        points.end = points.at + piece;
        if (tc_unlikely(!(p = tc_out_reserve(&w->e.out, p, 6 * piece)))) return NULL;
        p = ascii ? tc_escape_to_ascii(p, &points) : tc_utf8_encode_escaped(p, &points);
        if (tc_unlikely(points.at < points.end) && !(p = write_past_surrogate(w, p, str, &points)))
            return NULL;
    }
    return put_byte(p, '"');
}

TC_OUTLINE uint8_t *write_any_str(tc_writer *w, uint8_t *p, PyObject *str) {
    if (tc_unlikely(!PyUnicode_IS_COMPACT(str))) return tc_write_mended(w, p, str, false);
    tc_span text = tc_str_ready_utf8(str);
    p = put_byte(p, '"');
    if (!text.data ||
        (tc_unlikely(w->e.options->ensure_ascii) && (w->escapes_del || !PyUnicode_IS_ASCII(str))))
        return write_points(w, p, str);
    for (;;) {
        size_t piece = tc_min(text.size, PIECE);
        if (tc_unlikely(!(p = tc_out_reserve(&w->e.out, p, 6 * piece)))) return NULL;
        p = tc_escape_utf8(p, text.data, text.data + piece);
        if (tc_likely(piece == text.size)) return put_byte(p, '"');
        text = (tc_span){text.data + piece, text.size - piece};
    }
}

TC_INLINE uint8_t *write_str(tc_writer *w, uint8_t *p, PyObject *str, size_t short_size) {
    size_t size = tc_str_length(str);
    if (tc_likely(!w->escapes_del) && tc_likely(tc_str_is_ascii(str)) &&
        tc_likely(size <= short_size) &&
        tc_likely(tc_copy_if_plain(p + 1, tc_str_ascii(str), size, short_size))) {
        *p = '"';
        return put_byte(p + 1 + size, '"');
    }
    return write_any_str(w, p, str);
}

TC_INLINE uint8_t *tc_write_str(tc_writer *w, uint8_t *p, PyObject *str) {
    return write_str(w, p, str, TC_VEC_SIZE);
}

TC_INLINE uint8_t *tc_write_ascii_begin(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t size) {
    return put_byte(p, '"');
}

TC_INLINE uint8_t *tc_write_ascii_end(TC_UNUSED tc_writer *w, uint8_t *p, TC_UNUSED size_t size) {
    return put_byte(p, '"');
}

TC_INLINE uint8_t *tc_write_moment(tc_writer *w, uint8_t *p, const tc_moment *moment,
                                   tc_kind kind) {
    return tc_write_moment_text(w, p, moment, kind);
}

/* Steals the text. */
TC_OUTLINE uint8_t *write_digits(tc_writer *w, uint8_t *p, PyObject *text) {
    if (!text) return NULL;
    p = tc_out_blob(&w->e.out, p, PyUnicode_DATA(text), tc_str_length(text));
    Py_DECREF(text);
    return p;
}

TC_OUTLINE uint8_t *write_decimal_number(tc_writer *w, uint8_t *p, PyObject *decimal) {
    const tc_class_slot *slot = tc_encoder_slot(&w->e, Py_TYPE(decimal));
    tc_fixed_point value;
    if (slot && slot->way == TC_WAY_DECIMAL && !w->canonical && tc_decimal_peek(decimal, &value))
        return tc_put_fixed_point(p, &value);
    PyObject *text = tc_decimal_text(decimal);
    if (!text) return NULL;
    const char *digits = PyUnicode_DATA(text);
    digits += *digits == '-';
    bool finite = *digits >= '0' && *digits <= '9';
    if (finite && !w->canonical) return write_digits(w, p, text);
    Py_DECREF(text);
    if (!finite && w->e.options->nan != TC_NAN_LITERAL)
        return tc_encoder_fail(&w->e, tc_errors.EncodeValueError, "JSON cannot hold %R as a number",
                               decimal);
    PyObject *number = TC_CALL(decimal_as_float, "(O)", decimal);
    if (!number) return NULL;
    p = PyFloat_Check(number)
            ? tc_write_float(w, p, PyFloat_AS_DOUBLE(number))
            : tc_encoder_fail(&w->e, tc_errors.EncodeValueError,
                              "Canonical JSON cannot hold %.200R as a number", decimal);
    Py_DECREF(number);
    return p;
}

TC_INLINE uint8_t *tc_write_special(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    TC_UNUSED int depth) {
    int64_t value;
    if (kind == TC_KIND_INT && !tc_int_get(object, &value))
        return w->canonical ? refuse_inexact_int(w)
                            : write_digits(w, p, tc_encoder_int_text(&w->e, object));
    if (kind == TC_KIND_DECIMAL && w->e.options->decimal_format == TC_DECIMAL_NUMBER)
        return write_decimal_number(w, p, object);
    return tc_declined;
}

TC_OUTLINE uint8_t *write_wide_indent(tc_writer *w, uint8_t *p) {
    const char *text = w->e.options->indent_text;
    size_t step = (size_t)w->e.options->indent_size, size = w->level * step;
    if (!(p = tc_out_reserve(&w->e.out, p, size))) return NULL;
    if (!text || step == 1) return (uint8_t *)memset(p, text ? *text : ' ', size) + size;
    for (size_t done = 0; done < size; done += step) memcpy(p + done, text, step);
    return p + size;
}

TC_INLINE uint8_t *write_new_line(tc_writer *w, uint8_t *p) {
    enum { NARROW = 32 };
    size_t size = w->level * (size_t)w->e.options->indent_size;
    p = put_byte(p, '\n');
    if (tc_unlikely(size > NARROW || w->e.options->indent_text)) return write_wide_indent(w, p);
    memset(p, ' ', NARROW);
    return p + size;
}

TC_INLINE uint8_t *write_open(tc_writer *w, uint8_t *p, tc_write_frame *frame, char bracket) {
    if (tc_unlikely(w->indented)) w->level++;
    *frame = 0;
    return put_byte(p, bracket);
}

TC_INLINE uint8_t *write_close(tc_writer *w, uint8_t *p, size_t count, char bracket) {
    if (tc_unlikely(w->indented)) {
        w->level--;
        if (count > 0 && w->e.options->indent_size >= 0 && !(p = write_new_line(w, p))) return NULL;
    }
    return put_byte(p, bracket);
}

TC_INLINE uint8_t *tc_write_seq_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      TC_UNUSED size_t count) {
    return write_open(w, p, frame, '[');
}

TC_INLINE uint8_t *tc_write_item(tc_writer *w, uint8_t *p, size_t index) {
    bool indented = w->indented;
    *p = ',';
    p += index > 0;
    if (tc_likely(!indented)) return p;
    if (w->e.options->indent_size >= 0) return write_new_line(w, p);
    *p = ' ';
    return p + (index > 0);
}

TC_INLINE uint8_t *tc_write_seq_end(tc_writer *w, uint8_t *p, TC_UNUSED tc_write_frame frame,
                                    size_t count) {
    return write_close(w, p, count, ']');
}

TC_INLINE uint8_t *tc_write_map_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      TC_UNUSED size_t count) {
    return write_open(w, p, frame, '{');
}

TC_INLINE uint8_t *tc_write_model_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                        size_t count, TC_UNUSED size_t declared) {
    return tc_write_map_begin(w, p, frame, count);
}

TC_INLINE uint8_t *tc_write_entry(tc_writer *w, uint8_t *p, size_t index) {
    return tc_write_item(w, p, index);
}

TC_INLINE uint8_t *tc_write_key_str(tc_writer *w, uint8_t *p, PyObject *key) {
    return write_str(w, p, key, tc_min(TC_VEC_SIZE, 32));
}

TC_INLINE uint8_t *tc_write_key_field(TC_UNUSED tc_writer *w, uint8_t *p, const tc_key *key) {
    size_t size = key->size;
    *p = '"';
    memcpy(p + 1, key->text, TC_SHORT_KEY);
    return put_byte(p + 1 + size, '"');
}

TC_INLINE uint8_t *tc_write_terse_field(TC_UNUSED tc_writer *w, uint8_t *p, size_t index,
                                        const tc_key *key) {
    size_t size = key->size;
    *p = ',';
    p += index > 0;
    *p = '"';
#if TC_VEC_SIZE == 32
    /* gcc would make two moves of memcpy. */
    tc_vec_store(p + 1, tc_vec_load(key->text));
#else
    memcpy(p + 1, key->text, TC_SHORT_KEY);
#endif
    memcpy(p + 1 + size, "\":", 2);
    return p + 3 + size;
}

TC_INLINE uint8_t *tc_write_key_end(tc_writer *w, uint8_t *p) {
    size_t size = 1 + w->space_after_colon;
    memcpy(p, ": ", 2);
    return p + size;
}

TC_INLINE uint8_t *tc_write_map_end(tc_writer *w, uint8_t *p, TC_UNUSED tc_write_frame frame,
                                    size_t count) {
    return write_close(w, p, count, '}');
}

/* RFC 8785 orders keys by their UTF-16 code units. */
TC_INLINE PyObject *tc_write_rank(PyObject *key) {
    PyObject *rank = PyUnicode_AsUTF16String(key);
    /* That is a byte-order mark, the same in every key, and then the units in native order. */
    for (Py_ssize_t i = 0; rank && !TC_BIG_ENDIAN && i < PyBytes_GET_SIZE(rank); i += 2) {
        uint8_t *unit = (uint8_t *)PyBytes_AS_STRING(rank) + i;
        tc_store_be16(unit, tc_load_le16(unit));
    }
    return rank;
}

#endif
