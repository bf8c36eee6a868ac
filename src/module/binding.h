/* A format's Python interface: the state of the module that tercel._core has for it. */
#ifndef TC_MODULE_BINDING_H
#define TC_MODULE_BINDING_H

#include "module/settings.h"

/* The names that every format's module has. Their docstrings come from its stub. */
#define TC_EACH_FORMAT_MEMBER(X, a) \
    X(encode, a)                    \
    X(Encoder, a)                   \
    X(decode, a)                    \
    X(Decoder, a)                   \
    X(load, a)                      \
    X(dump, a)                      \
    X(load_iter, a)                 \
    X(aload_iter, a)                \
    X(dump_iter, a)                 \
    X(load_batches, a)

#define TC_DOCSTRING_MEMBER(member, unused) const char *member;
typedef struct {
    TC_EACH_FORMAT_MEMBER(TC_DOCSTRING_MEMBER, )
} tc_docstrings;

typedef struct {
    const tc_format *format;
    const tc_docstrings *docstrings;
    tc_encode_function *encode; /* for the instruction set in use */
    tc_decode_function *decode;
    const tc_splitter *splitter;
    tc_settings encoding, decoding;
    PyMethodDef encode_function[2], decode_function[2];
} tc_binding;

/* Each adds its function and its class. */
int tc_bind_encoding(PyObject *module, tc_binding *binding);
int tc_bind_decoding(PyObject *module, tc_binding *binding);

#endif
