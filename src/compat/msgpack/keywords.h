/* The arguments of msgpack's functions, which convert them as Cython does. */
#ifndef TC_COMPAT_MSGPACK_KEYWORDS_H
#define TC_COMPAT_MSGPACK_KEYWORDS_H

#include "cpy/python.h"

/* What an argument is stored as. Objects are borrowed. */
typedef enum {
    TC_KEYWORD_OBJECT,  /* as it is */
    TC_KEYWORD_HOOK,    /* a callable, or NULL for None */
    TC_KEYWORD_HANDLER, /* the str or bytes that names an error handler; NULL for the strict one */
    TC_KEYWORD_FLAG,    /* a bool */
    TC_KEYWORD_SIZE,    /* a Py_ssize_t */
} tc_keyword_kind;

typedef struct {
    const char *name;
    size_t length;
    tc_keyword_kind kind;
    size_t offset;
} tc_keyword;

#define TC_KEYWORD(name, kind, type, field) \
    {name, sizeof(name) - 1, TC_KEYWORD_##kind, offsetof(type, field)}

typedef struct {
    const char *function;
    const tc_keyword *keywords;
    size_t count;
    size_t required, positional; /* how many of the first keywords are */
} tc_signature;

/* These store each argument in `values`, and leave the others as they are. The first takes those
 * of METH_FASTCALL, and the second those of tp_init. */
int tc_keywords_parse(const tc_signature *signature, PyObject *const *args, Py_ssize_t count,
                      PyObject *names, void *values);
int tc_keywords_parse_dict(const tc_signature *signature, PyObject *args, PyObject *kwargs,
                           void *values);

/* The argument of a method that has just one, borrowed. */
PyObject *tc_only_argument(const char *method, const char *name, PyObject *const *args,
                           Py_ssize_t count, PyObject *names);

/* The name in what TC_KEYWORD_HANDLER has stored, as CPython's codecs take it. */
const char *tc_handler_name(PyObject *handler);

#endif
