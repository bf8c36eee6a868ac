/* Reading and making strs, without leaving a UTF-8 copy inside them. */
#ifndef TC_CPY_STR_H
#define TC_CPY_STR_H

#include "cpy/internals.h"
#include "text/utf8.h"

/* A compact str's characters follow its header, which serves as the kernels' lookbehind. */
_Static_assert(sizeof(PyASCIIObject) >= TC_LOOKBEHIND, "a str's header is too short");

typedef struct tc_span {
    const uint8_t *data;
    size_t size;
} tc_span;

extern TC_INTERNAL PyASCIIObject tc_ascii_header;
int tc_str_init(void);

/* A new reference to an equal str that is compact and of the exact type. */
PyObject *tc_str_compact(PyObject *str);

TC_INLINE size_t tc_str_length(PyObject *str) { return (size_t)((PyASCIIObject *)str)->length; }

/* PyUnicode_IS_COMPACT_ASCII, in a form that compiles to one test. */
TC_INLINE bool tc_str_is_ascii(PyObject *str) {
    return ((PyASCIIObject *)str)->state.ascii && ((PyASCIIObject *)str)->state.compact;
}

/* For a str of which that holds. */
TC_INLINE uint8_t *tc_str_ascii(PyObject *str) { return (uint8_t *)((PyASCIIObject *)str + 1); }

/* For a compact str. */
TC_INLINE tc_points tc_str_points(PyObject *str) {
    const uint8_t *data = PyUnicode_DATA(str);
    int width = (int)PyUnicode_KIND(str);
    return (tc_points){data, data + tc_str_length(str) * (size_t)width, width};
}

/* The UTF-8 that a compact str already has, if any. The kernels' lookbehind from its end holds. */
TC_INLINE tc_span tc_str_ready_utf8(PyObject *str) {
    if (PyUnicode_IS_ASCII(str)) return (tc_span){tc_str_ascii(str), tc_str_length(str)};
    const PyCompactUnicodeObject *compact = (PyCompactUnicodeObject *)str;
    /* Another thread may be making it, and sets the pointer last. */
    if (TC_FREE_THREADED && !__atomic_load_n(&compact->utf8, __ATOMIC_ACQUIRE))
        return (tc_span){NULL, 0};
    if (!tc_internals() || compact->utf8_length < TC_LOOKBEHIND) return (tc_span){NULL, 0};
    return (tc_span){(const uint8_t *)compact->utf8, (size_t)compact->utf8_length};
}

/* A str of at least two characters, which the caller fills with ASCII. */
TC_INLINE PyObject *tc_str_new_ascii(size_t size) {
    if (!tc_internals_make()) return PyUnicode_New((Py_ssize_t)size, 0x7f);
    PyObject *str = tc_object_new(&PyUnicode_Type, sizeof(PyASCIIObject) + size + 1);
    if (tc_unlikely(!str)) return NULL;
    size_t rest = offsetof(PyASCIIObject, hash);
    memcpy((char *)str + rest, (char *)&tc_ascii_header + rest, sizeof(PyASCIIObject) - rest);
    ((PyASCIIObject *)str)->length = (Py_ssize_t)size;
    tc_str_ascii(str)[size] = 0;
    return str;
}

TC_INLINE PyObject *tc_str_from_ascii(const uint8_t *text, size_t size) {
    if (tc_unlikely(size < 2)) return size ? PyUnicode_FromOrdinal(*text) : PyUnicode_New(0, 0);
    PyObject *str = tc_str_new_ascii(size);
    if (tc_unlikely(!str)) return NULL;
    if (tc_likely(size <= TC_VEC_SIZE))
        tc_copy_short(tc_str_ascii(str), text, size);
    else
        memcpy(tc_str_ascii(str), text, size);
    return str;
}

/* NULL with no exception set if the text is not UTF-8. */
TC_OUTLINE PyObject *tc_str_from_utf8(const uint8_t *text, size_t size) {
    /* The binary readers do not look into long text, which is mostly ASCII. */
    size_t ascii = 0;
    for (; size - ascii > TC_VEC_SIZE; ascii += TC_VEC_SIZE)
        if (tc_vec_high(tc_vec_load(text + ascii))) goto measure;
    if (ascii > 0 && !tc_vec_high(tc_vec_load(text + size - TC_VEC_SIZE)))
        return tc_str_from_ascii(text, size);
measure:;
    tc_utf8_extent extent = tc_utf8_measure(text + ascii, size - ascii);
    extent.count += ascii;
    if (extent.ceiling == 0x7f) return tc_str_from_ascii(text, size);
    if (tc_unlikely(extent.ceiling == 0)) return NULL;
    PyObject *str = PyUnicode_New((Py_ssize_t)extent.count, extent.ceiling);
    if (tc_likely(str))
        tc_utf8_decode(PyUnicode_DATA(str), (int)PyUnicode_KIND(str), extent.count, text, size);
    return str;
}

#endif
