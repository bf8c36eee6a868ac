#include "cpy/names.h"

tc_name_table tc_names;

int tc_names_init(void) {
#define INTERN(name) \
    if (!(tc_names.name##_ = PyUnicode_InternFromString(#name))) return -1;
    TC_EACH_NAME(INTERN)
    return 0;
}

PyObject *tc_dict_find_name(PyObject *dict, const char *name) {
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(dict, &position, &key, &value);)
        if (PyUnicode_Check(key) && PyUnicode_CompareWithASCIIString(key, name) == 0) return value;
    return NULL;
}
