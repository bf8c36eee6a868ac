/* The iterator under every stream: it is pushed bytes, and gives the values that they complete.
 * stream/parser.h says how it works. */
#ifndef TC_MODULE_STREAM_H
#define TC_MODULE_STREAM_H

#include "module/settings.h"

extern TC_INTERNAL PyTypeObject tc_stream_type;

/* `path` is a tuple of the steps of tercel/_io/paths.py, or None for whole messages. */
PyObject *tc_stream_new(tc_coder *decoder, const tc_splitter *splitter, const char *title,
                        PyObject *path, size_t max_size, PyObject *on_error);

/* The base of objects that a parser hands its records to, in place of its decoder. What `take`
 * returns is yielded, and what it raises is treated as the decoder's error would be. */
typedef struct tc_taker {
    PyObject_HEAD
    PyObject *(*take)(struct tc_taker *taker, tc_coder *decoder, PyObject *window,
                      const tc_part *part);
} tc_taker;

extern TC_INTERNAL PyTypeObject tc_taker_type;

#endif
