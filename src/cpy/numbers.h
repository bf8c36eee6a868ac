/* Reading and making ints and floats. */
#ifndef TC_CPY_NUMBERS_H
#define TC_CPY_NUMBERS_H

#include "cpy/internals.h"

enum { TC_SMALLEST_INT = -5, TC_SMALL_INT_COUNT = 1030 };
extern TC_INTERNAL PyObject *tc_small_ints[TC_SMALL_INT_COUNT];
int tc_small_ints_init(void);

#if PY_VERSION_HEX < 0x030c0000
TC_INLINE digit *tc_int_digits(PyObject *o) { return ((PyLongObject *)o)->ob_digit; }
TC_INLINE size_t tc_int_size(PyObject *o) { return (size_t)Py_ABS(Py_SIZE(o)); }
TC_INLINE int64_t tc_int_sign(PyObject *o) { return (Py_SIZE(o) > 0) - (Py_SIZE(o) < 0); }
TC_INLINE bool tc_int_is_compact(PyObject *o) { return (size_t)(Py_SIZE(o) + 1) <= 2; }
TC_INLINE int64_t tc_int_compact_value(PyObject *o) {
    return Py_SIZE(o) * (int64_t)*tc_int_digits(o);
}

TC_INLINE void tc_int_set_size(PyObject *o, Py_ssize_t size, bool negative) {
    Py_SET_SIZE(o, negative ? -size : size);
}
#else
TC_INLINE uintptr_t *tc_int_tag(PyObject *o) { return &((PyLongObject *)o)->long_value.lv_tag; }
TC_INLINE digit *tc_int_digits(PyObject *o) { return ((PyLongObject *)o)->long_value.ob_digit; }
TC_INLINE size_t tc_int_size(PyObject *o) { return *tc_int_tag(o) >> _PyLong_NON_SIZE_BITS; }
TC_INLINE int64_t tc_int_sign(PyObject *o) {
    return 1 - (int64_t)(*tc_int_tag(o) & _PyLong_SIGN_MASK);
}
TC_INLINE bool tc_int_is_compact(PyObject *o) { return tc_int_size(o) < 2; }
TC_INLINE int64_t tc_int_compact_value(PyObject *o) { return tc_int_sign(o) * *tc_int_digits(o); }

TC_INLINE void tc_int_set_size(PyObject *o, Py_ssize_t size, bool negative) {
    *tc_int_tag(o) = (uintptr_t)size << _PyLong_NON_SIZE_BITS | (negative ? 2 : 0);
}
#endif

/* The value of an int or a subclass, if int64_t holds it. It never raises. */
TC_INLINE bool tc_int_get(PyObject *object, int64_t *value) {
    if (tc_internals()) {
        if (tc_likely(tc_int_is_compact(object))) {
            *value = tc_int_compact_value(object);
            return true;
        }
        if (tc_int_size(object) == 2) {
            const digit *digits = tc_int_digits(object);
            *value = tc_int_sign(object) * (digits[0] | (int64_t)digits[1] << 30);
            return true;
        }
    }
    int overflow;
    *value = PyLong_AsLongLongAndOverflow(object, &overflow);
    return !overflow;
}

TC_INLINE PyObject *tc_int_new(int64_t value) {
    uint64_t index = (uint64_t)value - (uint64_t)TC_SMALLEST_INT;
    if (index < TC_SMALL_INT_COUNT) return Py_NewRef(tc_small_ints[index]);
    uint64_t size = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    if (!tc_internals_make() || tc_unlikely(size >> 60)) return PyLong_FromLongLong(value);
    PyObject *object = tc_object_new(&PyLong_Type, sizeof(PyVarObject) + 2 * sizeof(digit));
    if (tc_unlikely(!object)) return NULL;
    digit digits[2] = {(digit)(size & PyLong_MASK), (digit)(size >> 30)};
    memcpy((char *)object + sizeof(PyVarObject), digits, sizeof digits);
    tc_int_set_size(object, 1 + (size >> 30 != 0), value < 0);
    return object;
}

TC_INLINE PyObject *tc_float_new(double value) {
    if (!tc_internals_make()) return PyFloat_FromDouble(value);
    PyFloatObject *object = tc_object_new(&PyFloat_Type, sizeof *object);
    if (tc_likely(object)) object->ob_fval = value;
    return (PyObject *)object;
}

/* The value of an int, if uint64_t holds it. It never raises. */
bool tc_int_get_unsigned(PyObject *object, uint64_t *value);

/* Between ints that are not negative and big-endian bytes. */
int tc_int_to_bytes(PyObject *object, uint8_t *bytes, size_t size);
PyObject *tc_int_from_bytes(const uint8_t *bytes, size_t size);

#endif
