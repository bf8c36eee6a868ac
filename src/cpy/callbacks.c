#include "cpy/callbacks.h"

#define DEFINE(name, module_path, attribute_path) \
    tc_callback tc_callback_for_##name = {.module = (module_path), .attribute = (attribute_path)};
TC_EACH_CALLBACK(DEFINE)

/* Steals `object`, and returns whichever a thread stored first. */
static PyObject *publish(_Atomic(PyObject *) *slot, PyObject *object) {
    PyObject *earlier = NULL;
    if (!object || atomic_compare_exchange_strong(slot, &earlier, object)) return object;
    Py_DECREF(object);
    return earlier;
}

/* Follows a dotted path from an object, which it steals and which may be NULL. */
static PyObject *follow(PyObject *object, const char *path) {
    while (object && *path) {
        size_t size = strcspn(path, ".");
        PyObject *name = PyUnicode_FromStringAndSize(path, (Py_ssize_t)size);
        Py_SETREF(object, name ? PyObject_GetAttr(object, name) : NULL);
        Py_XDECREF(name);
        path += size + (path[size] == '.');
    }
    return object;
}

PyObject *tc_callback_get(tc_callback *callback) {
    PyObject *object = callback->object;
    if (tc_likely(object)) return object;
    return publish(&callback->object,
                   follow(PyImport_ImportModule(callback->module), callback->attribute));
}

PyObject *tc_callback_call(tc_callback *callback, const char *format, ...) {
    va_list values;
    va_start(values, format);
    PyObject *arguments = Py_VaBuildValue(format, values);
    va_end(values);
    if (!arguments) return NULL;
    PyObject *function = tc_callback_get(callback);
    PyObject *result = function ? PyObject_Call(function, arguments, NULL) : NULL;
    Py_DECREF(arguments);
    return result;
}

static PyObject *loaded_module(PyObject *name) {
    PyObject *modules = PyImport_GetModuleDict(), *module = NULL;
    if (!PyDict_Check(modules)) return NULL;
#if PY_VERSION_HEX >= 0x030d0000
    PyDict_GetItemRef(modules, name, &module);
#else
    module = Py_XNewRef(PyDict_GetItem(modules, name));
#endif
    return module;
}

PyTypeObject *tc_class_if_loaded(tc_callback *callback) {
    PyObject *object = callback->object;
    if (tc_likely(object)) return (PyTypeObject *)object;
    PyObject *name = callback->module_name;
    if (!name) name = publish(&callback->module_name, PyUnicode_InternFromString(callback->module));
    if (!name) PyErr_Clear();
    /* Neither PyImport_GetModule nor getattr: they could run Python code, whose KeyboardInterrupt
     * would be lost here. */
    PyObject *module = name ? loaded_module(name) : NULL;
    if (module && PyModule_Check(module))
        object = PyDict_GetItemString(PyModule_GetDict(module), callback->attribute);
    object = object && PyType_Check(object) ? Py_NewRef(object) : NULL;
    Py_XDECREF(module);
    return (PyTypeObject *)publish(&callback->object, object);
}

PyObject *tc_callbacks_list(TC_UNUSED PyObject *module, TC_UNUSED PyObject *unused) {
#define FORMAT(name, module_path, attribute_path) "(ss)"
#define VALUES(name, module_path, attribute_path) , module_path, attribute_path
    return Py_BuildValue(TC_EACH_CALLBACK(FORMAT) TC_EACH_CALLBACK(VALUES));
}
