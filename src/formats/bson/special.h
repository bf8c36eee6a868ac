/* Reads the BSON values that have classes of their own. Part of reader.h. */
#ifndef TC_FORMATS_BSON_SPECIAL_H
#define TC_FORMATS_BSON_SPECIAL_H

#include "cpy/callbacks.h"
#include "engine/contracts/reader.h"
#include "formats/bson/wire.h"

static PyObject *tc_decode_value(tc_reader *r, int depth);

TC_OUTLINE PyObject *bytes_of(tc_token token) {
    if (token.kind == TC_TOKEN_ERROR) return NULL;
    return PyBytes_FromStringAndSize((const char *)token.span.data, (Py_ssize_t)token.span.size);
}

TC_OUTLINE PyObject *next_text(tc_reader *r, bool sized) {
    tc_token token = sized ? read_string(r, &r->d.at) : read_name(r, &r->d.at);
    return token.kind == TC_TOKEN_ERROR ? NULL : tc_decoder_utf8(&r->d, token.span);
}

/* Reads the size of code with a scope and, within it, the code and the scope. */
TC_OUTLINE PyObject *read_scoped_code(tc_reader *r, PyObject **scope, int depth) {
    tc_cursor start = r->d.at, outer_end = r->d.end;
    size_t size = has(r, start, 4) ? tc_load_le32(start) : 0;
    if (size < 4 || !has(r, start, size))
        return tc_decoder_malformed(&r->d, start, "invalid length of code with a scope");
    if (!tc_decoder_may_nest(&r->d, start, depth)) return NULL;
    r->d.at += 4;
    r->d.end = start + size;
    r->type = TC_BSON_DOCUMENT;
    PyObject *code = next_text(r, true);
    *scope = code ? tc_decode_value(r, depth + 1) : NULL;
    if (*scope && r->d.at != start + size) {
        Py_CLEAR(*scope);
        tc_decoder_malformed(&r->d, start, "invalid length of code with a scope");
    }
    r->d.end = outer_end;
    if (!*scope) Py_CLEAR(code);
    return code;
}

/* The one or two pieces that tercel.bson._wire.build makes a value from. Returns the first. */
TC_OUTLINE PyObject *read_pieces(tc_reader *r, tc_token token, PyObject **second, int depth) {
    *second = NULL;
    if (token.code == TC_BSON_CODE) return next_text(r, true);
    if (token.code == TC_BSON_CODE_WITH_SCOPE) return read_scoped_code(r, second, depth);
    if (token.code != TC_BSON_REGEX && token.code != TC_BSON_DB_POINTER) return bytes_of(token);
    bool is_regex = token.code == TC_BSON_REGEX;
    PyObject *first = next_text(r, !is_regex);
    if (first) *second = is_regex ? next_text(r, false) : bytes_of(read_fixed(r, &r->d.at, 12));
    if (!*second) Py_CLEAR(first);
    return first;
}

/* The element as one of BSON's own classes. */
static PyObject *read_as_class(tc_reader *r, tc_token token, int depth) {
    tc_decoder_call_out(&r->d);
    PyObject *second, *first = read_pieces(r, token, &second, depth);
    if (!first) return NULL;
    return TC_CALL(bson_build, second ? "(iNN)" : "(iN)", (int)token.code, first, second);
}

TC_UNUSED static PyObject *tc_read_special(tc_reader *r, tc_token token, int depth) {
    const uint8_t *data = token.span.data;
    if (token.code == TC_BSON_DATETIME) {
        int64_t millis = (int64_t)tc_load_le64(data), rest = millis % 1000;
        tc_instant instant = {millis / 1000 - (rest < 0),
                              (int32_t)(rest < 0 ? rest + 1000 : rest) * 1000};
        tc_moment moment;
        if (tc_moment_from_unix(instant, &moment))
            return tc_moment_new(tc_time_types.datetime, &moment);
    }
    if (token.code != TC_BSON_BINARY || token.span.size != 17 || *data != TC_BINARY_UUID)
        return read_as_class(r, token, depth);
    tc_decoder_call_out(&r->d);
    return tc_uuid_new(data + 1);
}

TC_INLINE PyObject *tc_read_native(tc_reader *r, tc_token token, tc_kinds wanted, int depth) {
    tc_kinds usual = token.code == TC_BSON_DATETIME ? TC_DATETIME : TC_UUID;
    PyObject *value = wanted & TC_NATIVE && !(wanted & usual) ? read_as_class(r, token, depth)
                                                              : tc_read_special(r, token, depth);
    if (value && token.code == TC_BSON_DECIMAL128 && wanted & (TC_DECIMAL | TC_FLOAT))
        Py_SETREF(value, TC_CALL(bson_to_decimal, "(O)", value));
    return value;
}

TC_INLINE bool tc_read_is_datetime(TC_UNUSED tc_token token) { return false; }

TC_INLINE bool tc_read_skip_special(tc_reader *r, tc_token token, int depth) {
    if (token.span.size > 0) return true;
    PyObject *second, *first = read_pieces(r, token, &second, depth);
    Py_XDECREF(first);
    Py_XDECREF(second);
    return first != NULL;
}

#endif
