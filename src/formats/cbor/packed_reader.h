/* Reads RFC 8746's typed arrays in place. Part of reader.h. Any other spelling, and any mistake, is
 * left to tercel.cbor._arrays. */
#ifndef TC_FORMATS_CBOR_PACKED_READER_H
#define TC_FORMATS_CBOR_PACKED_READER_H

#include "engine/decode/typed/array_builder.h"
#include "formats/cbor/tags.h"

#define TC_READS_PACKED_ARRAYS

TC_INLINE bool is_typed_array(tc_token token) {
    return is_tag(token) && tc_cbor_is_typed_array(token.code);
}

TC_INLINE bool tc_read_may_be_packed(tc_token token) {
    return is_typed_array(token) ||
           (is_tag(token) && (token.code == TC_TAG_ROW_MAJOR || token.code == TC_TAG_COLUMN_MAJOR));
}

/* Reads the start of a shaped array, up to its elements. Returns their number, or 0. */
TC_OUTLINE size_t read_packed_shape(tc_reader *r, tc_packed_array *packed) {
    tc_token token = token_at(r, r->d.at);
    if (token.kind != TC_TOKEN_SEQ || token.frame != 2) return 0;
    token = token_at(r, r->d.at);
    if (token.kind != TC_TOKEN_SEQ || token.frame > TC_MOST_DIMENSIONS) return 0;
    packed->dimensions = (int)token.frame;
    size_t count = 1, rows = 0;
    for (int i = 0; i < packed->dimensions; i++) {
        rows += i > 0 ? count : 0;
        token = token_at(r, r->d.at);
        if (token.kind != TC_TOKEN_INT || token.integer <= 0 ||
            __builtin_mul_overflow(count, token.integer, &count))
            return 0;
        packed->shape[i] = (size_t)token.integer;
    }
    /* Finding a bad element takes a list for each row. */
    return tc_cbor_rows_are_few(rows, count) ? count : 0;
}

TC_OUTLINE bool read_packed_parts(tc_reader *r, tc_token tag, tc_packed_array *packed) {
    bool is_shaped = !is_typed_array(tag);
    packed->is_column_major = tag.code == TC_TAG_COLUMN_MAJOR;
    size_t count = is_shaped ? read_packed_shape(r, packed) : 0;
    if (is_shaped && (count == 0 || !is_typed_array(tag = token_at(r, r->d.at)))) return false;
    bool is_float = tag.code & TC_TYPED_FLOAT;
    packed->element = (tc_element){is_float                     ? TC_ELEMENT_FLOAT
                                   : tag.code & TC_TYPED_SIGNED ? TC_ELEMENT_INT
                                                                : TC_ELEMENT_UNSIGNED,
                                   (size_t)1 << ((tag.code & 3) + is_float)};
    packed->is_big_endian = !(tag.code & TC_TYPED_LITTLE_ENDIAN);
    tc_token bytes = token_at(r, r->d.at);
    if (bytes.kind != TC_TOKEN_BYTES || bytes.span.size % packed->element.size) return false;
    packed->data = bytes.span;
    if (is_shaped) return count == bytes.span.size / packed->element.size;
    packed->dimensions = 1;
    packed->shape[0] = bytes.span.size / packed->element.size;
    return true;
}

TC_INLINE int tc_read_packed(tc_reader *r, tc_token token, tc_packed_array *packed, int depth) {
    if (!tc_read_may_be_packed(token)) return 0;
    /* A tag is a level, and a shape lies two more inside. */
    if (!tc_decoder_may_nest(&r->d, token.start, is_typed_array(token) ? depth : depth + 2))
        return -1;
    tc_cursor content = r->d.at;
    if (read_packed_parts(r, token, packed)) return 1;
    r->d.at = content;
    return PyErr_Occurred() ? -1 : 0;
}

#endif
