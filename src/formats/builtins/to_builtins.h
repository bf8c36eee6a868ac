/* tercel.to_builtins. */
#ifndef TC_FORMATS_BUILTINS_TO_BUILTINS_H
#define TC_FORMATS_BUILTINS_TO_BUILTINS_H

#include "cpy/python.h"

PyObject *tc_to_builtins(PyObject *module, PyObject *args, PyObject *kwargs);

#define TC_TO_BUILTINS_DOC                                                                      \
    "to_builtins(obj, *, str_keys=False, builtin_types=None, enc_hook=None, order=None, "       \
    "type_hooks=None, type=...)\n--\n\n"                                                        \
    "Convert an object to dicts, lists, tuples, strs, numbers, booleans and None.\n\n"          \
    "This is for other serializers. With `str_keys`, every key becomes a str. `builtin_types` " \
    "are\n"                                                                                     \
    "classes to leave as they are, such as datetime or bytes. `type` is as for encode()."

#endif
