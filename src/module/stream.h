/* The iterator under every stream: it is pushed bytes, and gives the values that they complete. */
#ifndef TC_MODULE_STREAM_H
#define TC_MODULE_STREAM_H

#include "module/settings.h"

extern TC_INTERNAL PyTypeObject tc_stream_type;

/* `path` is a tuple of the keys and indexes that lead to an array, or None for whole messages. */
PyObject *tc_stream_new(tc_coder *decoder, const tc_splitter *splitter, const char *title,
                        PyObject *path, size_t max_size, PyObject *on_error);

#endif
