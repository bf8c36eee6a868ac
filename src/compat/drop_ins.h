/* The drop-ins for orjson and json: their rules on the JSON engine. See engine/rules.h. */
#ifndef TC_COMPAT_DROP_INS_H
#define TC_COMPAT_DROP_INS_H

#include "engine/contracts/format.h"
#include "engine/contracts/json_walk.h"

/* For the instruction set in use. */
extern TC_INTERNAL const tc_json_walk *tc_compat_walk;
extern TC_INTERNAL tc_decode_function *tc_compat_decode;

/* Adds what tercel/compat/ needs to the extension module. */
int tc_compat_init(PyObject *module, tc_isa isa);

/* The functions of that module, and the rules that they share between files. */
PyObject *tc_orjson_dumps(PyObject *self, PyObject *const *args, Py_ssize_t count, PyObject *names);
int tc_orjson_add_options(PyObject *module);
PyObject *tc_orjson_loads(PyObject *self, PyObject *source);
PyObject *tc_stdlib_dumps(PyObject *self, PyObject *const *args, Py_ssize_t count);
PyObject *tc_stdlib_loads(PyObject *self, PyObject *const *args, Py_ssize_t count);

/* The ways of the subclasses of str, int, tuple and dict that behave as their bases. */
tc_way_chooser tc_compat_choose_subclass_way;

extern PyTypeObject tc_fragment_type;

typedef struct {
    PyObject ob_base;
    PyObject *text; /* an exact str or bytes; NULL if it was given anything else */
} tc_fragment;

/* A float as a key: its digits, or else one of `names` for NaN, infinity and minus infinity. */
PyObject *tc_compat_float_text(double value, const tc_notation *notation,
                               const char *const names[3]);

/* Replaces each key in a private list of keys and values with its text. Steals the list. */
PyObject *tc_compat_name_keys(tc_encoder *e, PyObject *pairs);

#endif
