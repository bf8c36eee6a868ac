/* Collects the numbers of a numpy array as they are decoded, and checks that it is not ragged.
 *
 * A value's `axis` is the number of rows around it. Functions that return false have raised. */
#ifndef TC_ENGINE_DECODE_TYPED_ARRAY_BUILDER_H
#define TC_ENGINE_DECODE_TYPED_ARRAY_BUILDER_H

#include "engine/decode/typed/steps.h"
#include "plan/array.h"

/* Numbers in the input that lie as they do in memory. */
typedef struct {
    tc_element element;
    bool is_big_endian, is_column_major;
    tc_span data;
    int dimensions;
    size_t shape[TC_MOST_DIMENSIONS]; /* which accounts for exactly `data` */
} tc_packed_array;

typedef struct {
    /* Eight bytes may be stored at `next` while it is below `limit`. */
    uint8_t *next, *limit, *data;
    tc_element element;
    int64_t least, most; /* the ints that are stored as they are */
    bool infers;
    int dimensions; /* -1 until a number or an empty row shows it */
    tc_decoder *d;
    const tc_detour *detour;
    size_t shape[TC_MOST_DIMENSIONS];
    uint8_t small[256];
} tc_array_builder;

void tc_builder_open(tc_array_builder *b, tc_decoder *d, const tc_detour *detour);

/* Returns the array if `is_whole`, or else NULL. */
PyObject *tc_builder_close(tc_array_builder *b, bool is_whole);

TC_COLD bool tc_builder_grow(tc_array_builder *b);

/* Appends the low `size` bytes. */
TC_INLINE bool tc_builder_store(tc_array_builder *b, uint64_t bits, size_t size) {
    if (tc_unlikely(b->next >= b->limit) && !tc_builder_grow(b)) return false;
    if (TC_BIG_ENDIAN) bits <<= 64 - 8 * size;
    memcpy(b->next, &bits, sizeof bits);
    b->next += size;
    return true;
}

/* Whether a row may begin, and whether it may end with this length. */
bool tc_builder_begin_row(tc_array_builder *b, int axis);
bool tc_builder_end_row(tc_array_builder *b, int axis, size_t length);

/* The node that decodes what is no row. It refuses everything where there must be one. */
const tc_node *tc_builder_scalar_node(tc_array_builder *b, int axis, bool is_number);

/* For an element that is a float. `digits` is the number as text has it, or empty. */
bool tc_builder_add_float(tc_array_builder *b, double value, tc_span digits);

/* Takes a null as NaN, if it may. It then returns 1; 0 if not, or -1. */
int tc_builder_add_null(tc_array_builder *b, int axis);

/* Steals what the scalar node has made, which may be NULL. */
bool tc_builder_add_scalar(tc_array_builder *b, PyObject *scalar);

/* Takes a row or a scalar that is an object already. */
bool tc_builder_add_object(tc_array_builder *b, PyObject *object, int axis, int depth);

/* Whole arrays for a detour that has an array's plan. */
PyObject *tc_array_from_object(tc_decoder *d, const tc_detour *detour, PyObject *object, int depth);
PyObject *tc_array_from_packed(tc_decoder *d, const tc_detour *detour,
                               const tc_packed_array *packed, int depth);

#endif
