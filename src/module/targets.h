/* Encoding into memory of the caller's. */
#ifndef TC_MODULE_TARGETS_H
#define TC_MODULE_TARGETS_H

#include "engine/contracts/format.h"

/* Into a bytearray or a Buffer, which then ends with the message. -1 appends. Returns None. */
PyObject *tc_encode_into(tc_encode_function *encode, const tc_options *options, PyObject *object,
                         PyObject *buffer, Py_ssize_t offset);

/* Into any writable, contiguous buffer. Returns the length. */
PyObject *tc_encode_into_view(tc_encode_function *encode, const tc_options *options,
                              PyObject *object, PyObject *view);

/* Calls store(offset, data) with each piece, in order unless the format patches. Returns the
 * length. */
PyObject *tc_encode_to_stream(tc_encode_function *encode, const tc_options *options,
                              PyObject *object, Py_ssize_t many, PyObject *store);

#endif
