/* A PyRefTracer for tests/engine/test_reference_tracer.py, which notes each new object. */
#include <Python.h>

Py_EXPORTED_SYMBOL void *created[1 << 16];
Py_EXPORTED_SYMBOL int count;

Py_EXPORTED_SYMBOL int record(void *object, int event, void *Py_UNUSED(data)) {
    if (event == 0 && count < 1 << 16) created[count++] = object;
    return 0;
}
