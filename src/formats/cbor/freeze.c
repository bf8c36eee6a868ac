#include "formats/cbor/freeze.h"

#include "cpy/callbacks.h"

PyObject *tc_cbor_freeze(tc_decoder *d, const uint8_t *at, PyObject *key, int depth) {
    bool is_tag = Py_TYPE(key) == tc_class_if_loaded(TC_CALLBACK(cbor_tag_class));
    if (!PyList_CheckExact(key) && !PyDict_CheckExact(key) && !is_tag)
        return tc_freeze_builtin(d, at, key, depth);
    if (!tc_decoder_check_depth(d, at, depth)) return NULL;
    if (PyList_CheckExact(key))
        return tc_decoder_freeze_items(d, at, PyList_GetSlice(key, 0, PY_SSIZE_T_MAX), depth,
                                       tc_cbor_freeze);
    if (!is_tag)
        return TC_CALL(cbor_frozen_dict_of, "(ON)", key,
                       tc_decoder_freeze_items(d, at, PyDict_Values(key), depth, tc_cbor_freeze));
    PyObject *value = PyObject_GetAttrString(key, "value");
    if (value) Py_SETREF(value, tc_cbor_freeze(d, at, value, depth + 1));
    return value ? TC_CALL(cbor_tag_class, "(NN)", PyObject_GetAttrString(key, "tag"), value)
                 : NULL;
}
