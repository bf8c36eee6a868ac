/* numpy arrays, whose numbers go from the reader to memory. Part of typed.h. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_ARRAY_H
#define TC_ENGINE_DECODE_TEMPLATES_ARRAY_H

#include "engine/contracts/reader.h"
#include "engine/decode/typed/array_builder.h"

#ifndef TC_READS_PACKED_ARRAYS
/* Whether a special token stands for an array, which tc_read_packed might take. */
TC_INLINE bool tc_read_may_be_packed(TC_UNUSED tc_token token) { return false; }

/* Returns 1 with d.at past the array; 0, having moved nothing, for any other value; or -1. */
TC_INLINE int tc_read_packed(TC_UNUSED tc_reader *r, TC_UNUSED tc_token token,
                             TC_UNUSED tc_packed_array *packed, TC_UNUSED int depth) {
    return 0;
}
#endif

static bool read_array_value(tc_reader *r, tc_array_builder *b, tc_token token, int axis,
                             int depth);

TC_OUTLINE bool read_array_row(tc_reader *r, tc_array_builder *b, size_t frame, int axis,
                               int depth) {
    tc_cursor p = r->d.at;
    size_t index = 0;
    int more;
    for (; (more = tc_read_seq_next(r, &p, frame, index)) > 0; index++) {
        tc_token token = tc_read_next(r, &p);
        bool is_element = axis + 1 == b->dimensions, added;
        bool is_real = is_element && b->element.kind == TC_ELEMENT_FLOAT;
        if (is_real && (token.kind == TC_TOKEN_FLOAT || token.kind == TC_TOKEN_INT)) {
            double value = token.kind == TC_TOKEN_FLOAT ? token.real : (double)token.integer;
            tc_span digits = {token.span.data, TC_READS_TEXT ? token.span.size : 0};
            added = b->element.size == 8 ? tc_builder_store(b, tc_double_bits(value), 8)
                                         : tc_builder_add_float(b, value, digits);
        } else if (is_element && token.kind == TC_TOKEN_INT && token.integer >= b->least &&
                   token.integer <= b->most) {
            added = tc_builder_store(b, (uint64_t)token.integer, b->element.size);
        } else if (is_element && b->element.kind == TC_ELEMENT_BOOL &&
                   (token.kind == TC_TOKEN_TRUE || token.kind == TC_TOKEN_FALSE)) {
            added = tc_builder_store(b, token.kind == TC_TOKEN_TRUE, 1);
        } else {
            r->d.at = p;
            added = read_array_value(r, b, tc_token_by_fields(token), axis + 1, depth);
            p = r->d.at;
        }
        if (tc_unlikely(!added || !tc_decoder_tick(&r->d, 1))) {
            tc_typed_place(&r->d, token.start);
            tc_fault_index(&r->d.fault, index);
            return false;
        }
    }
    r->d.at = p;
    return more == 0 && tc_builder_end_row(b, axis, index);
}

/* A row or an element, whose token has been read. */
TC_OUTLINE bool read_array_value(tc_reader *r, tc_array_builder *b, tc_token token, int axis,
                                 int depth) {
    if (token.kind == TC_TOKEN_SPECIAL) token = tc_read_unwrap(r, token);
    if (token.kind == TC_TOKEN_SEQ)
        return tc_builder_begin_row(b, axis) && tc_decoder_may_nest(&r->d, token.start, depth) &&
               read_array_row(r, b, token.frame, axis, depth + 1);
    if (token.kind == TC_TOKEN_SPECIAL && !TC_READS_TEXT) {
        PyObject *object = tc_read_special(r, token, depth);
        bool added = object && tc_builder_add_object(b, object, axis, depth);
        Py_XDECREF(object);
        return added;
    }
    int as_nan = token.kind == TC_TOKEN_NULL ? tc_builder_add_null(b, axis) : 0;
    if (as_nan) return as_nan > 0;
    bool is_number = token.kind == TC_TOKEN_SPECIAL ||
                     (token.kind >= TC_TOKEN_FALSE && token.kind <= TC_TOKEN_FLOAT);
    const tc_node *node = tc_builder_scalar_node(b, axis, is_number);
    PyObject *scalar = typed_token(r, node, token, depth);
    if (!TC_READS_TEXT || !scalar || !is_number || !PyFloat_Check(scalar) || b->infers)
        return tc_builder_add_scalar(b, scalar);
    double value = PyFloat_AS_DOUBLE(scalar);
    Py_DECREF(scalar);
    return tc_builder_add_float(b, value, token.span);
}

/* The next value, for a custom detour that has an array's plan. */
TC_OUTLINE PyObject *typed_ndarray(tc_reader *r, const tc_detour *detour, int depth) {
    if (source_object(r)) return tc_array_from_object(&r->d, detour, source_object(r), depth);
    tc_token token = tc_read_unwrap(r, next_token(r));
    tc_packed_array packed;
    int is_packed = tc_read_packed(r, token, &packed, depth);
    if (is_packed)
        return is_packed > 0 ? tc_array_from_packed(&r->d, detour, &packed, depth) : NULL;
    tc_array_builder b;
    tc_builder_open(&b, &r->d, detour);
    return tc_builder_close(&b, read_array_value(r, &b, token, 0, depth));
}

#endif
