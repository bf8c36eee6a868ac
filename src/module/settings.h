/* Keyword arguments as options: what encoders, decoders and the modules' functions share. */
#ifndef TC_MODULE_SETTINGS_H
#define TC_MODULE_SETTINGS_H

#include "engine/contracts/format.h"

enum { TC_MOST_OPTIONS = 24 };

/* The options of one direction of one format. It lives as long as the process. */
typedef struct {
    size_t count;
    const tc_option *options[TC_MOST_OPTIONS];
    PyObject *names[TC_MOST_OPTIONS];
    tc_options defaults;
    PyGetSetDef attributes[TC_MOST_OPTIONS + 1];
} tc_settings;

/* An Encoder or a Decoder. */
typedef struct {
    PyObject_HEAD
    union {
        tc_encode_function *encode;
        tc_decode_function *decode;
    };
    PyObject *given; /* a private dict of the arguments, from which `options` borrows */
    PyObject *plan;
    tc_options options; /* which owns its `path` */
} tc_coder;

int tc_settings_init(tc_settings *settings, const tc_option *const *common,
                     const tc_option *const *own);

int tc_settings_add(tc_settings *settings, const tc_option *option);

/* Sets `options` from the keyword arguments of a vector call. */
int tc_settings_parse(const tc_settings *settings, tc_options *options, PyObject *const *values,
                      PyObject *names);

/* Checks the number of positional arguments. */
bool tc_expect_arguments(Py_ssize_t given, Py_ssize_t least, Py_ssize_t most);

tc_coder *tc_coder_new(PyTypeObject *type, const tc_settings *settings, PyObject *kwargs);

/* Adds an Encoder or Decoder class to a format's module. `slots` are its own; the rest are shared.
 */
int tc_coder_add_class(PyObject *module, const char *name, tc_settings *settings, const char *doc,
                       newfunc create, PyMethodDef *methods);

PyObject *tc_coder_reduce(PyObject *self, PyObject *unused);

#endif
