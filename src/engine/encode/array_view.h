/* The numbers of a numpy array or scalar, read in row-major order through the buffer protocol. */
#ifndef TC_ENGINE_ENCODE_ARRAY_VIEW_H
#define TC_ENGINE_ENCODE_ARRAY_VIEW_H

#include "engine/encode/encoder.h"
#include "plan/element.h"

enum { TC_ARRAY_RUN = 64 };

/* Elements widened to 64 bits. A bool is 0 or not. */
typedef union {
    double reals[TC_ARRAY_RUN];
    uint64_t bits[TC_ARRAY_RUN];
} tc_array_run;

typedef struct {
    Py_buffer buffer;
    tc_element element;
    bool swapped;  /* its byte order is not this machine's */
    bool shortens; /* a narrow float becomes the double that has its shortest digits */
} tc_array_view;

/* The place of the next element. A contiguous array counts as one long row. */
typedef struct {
    const tc_array_view *view;
    size_t left, left_in_row, row_length;
    ptrdiff_t offset, row_offset, stride;
    int outer_dimensions;
    Py_ssize_t outer_index[TC_MOST_DIMENSIONS];
} tc_array_cursor;

/* Opens the view if the object is plain numbers. A subclass of ndarray may mean more than that. */
bool tc_array_open_numbers(tc_array_view *view, PyObject *object);

/* Decides how to encode an object of numpy's, asking enc_hook first. Returns what to encode in its
 * place; or else NULL, with an error or with the view open, whose buffer the caller releases. */
PyObject *tc_array_open(tc_encoder *e, tc_array_view *view, PyObject *object, bool shortens,
                        int depth);

/* The same, for a key that is to be text: it never opens a view. */
PyObject *tc_array_key(tc_encoder *e, PyObject *object, int depth);

void tc_array_start(tc_array_cursor *cursor, const tc_array_view *view);

/* Reads the next elements, as many as fit, and returns their number. */
size_t tc_array_gather(tc_array_cursor *cursor, tc_array_run *run);

#endif
