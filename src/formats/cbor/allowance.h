/* How far a message may expand. References, shapes, typed arrays and big numbers all draw on one
 * allowance, so that none can multiply another.
 *
 * It has two measures. `bytes` is how much larger the result is than the message, to whoever walks
 * or encodes it. `work` is the number of values that are built or hashed again. A reference takes
 * no work where it gives the same object again, but does in a key, in a set, and under a type. */
#ifndef TC_FORMATS_CBOR_ALLOWANCE_H
#define TC_FORMATS_CBOR_ALLOWANCE_H

#include "formats/cbor/wire.h"

typedef struct {
    uint64_t bytes, work;
} tc_cbor_cost;

/* The fuzzers get smaller fixed parts, so that what escapes the allowance stands out at once. */
#ifdef TC_FUZZING
enum { TC_CBOR_FREE_SHIFT = 14 };
#else
enum { TC_CBOR_FREE_SHIFT = 20 };
#endif

/* Each measure has a fixed part, and a part for each byte of the message. */
enum {
    TC_CBOR_FREE_BYTES = 8 << TC_CBOR_FREE_SHIFT,
    TC_CBOR_BYTES_PER_BYTE = 100,
    TC_CBOR_FREE_WORK = 1 << TC_CBOR_FREE_SHIFT,
    TC_CBOR_WORK_PER_BYTE = 32,
};

TC_INLINE void tc_cbor_cost_add(tc_cbor_cost *sum, tc_cbor_cost more) {
    sum->bytes += more.bytes;
    sum->work += more.work;
}

/* Adds to what has been spent. Raises, and returns false, if that is now too much. `spender` starts
 * the message. */
TC_INLINE bool tc_cbor_spend(tc_decoder *d, tc_cbor_cost *spent, tc_cbor_cost cost,
                             const uint8_t *at, const char *spender) {
    uint64_t size = d->input.size;
    tc_cbor_cost_add(spent, cost);
    if (spent->bytes > TC_CBOR_FREE_BYTES + size * TC_CBOR_BYTES_PER_BYTE)
        tc_decoder_fail(d, tc_errors.DecodeError, at,
                        "%s expand the message more than %d times (byte %zd)", spender,
                        TC_CBOR_BYTES_PER_BYTE, at - d->input.data);
    else if (spent->work > TC_CBOR_FREE_WORK + size * TC_CBOR_WORK_PER_BYTE)
        tc_decoder_fail(d, tc_errors.DecodeError, at,
                        "%s expand the message to too many values for its size (byte %zd)", spender,
                        at - d->input.data);
    else
        return true;
    return false;
}

/* A shape such as [n, 1, 1, 1, ...] asks for many lists, and pays for none of them with input. */
TC_INLINE bool tc_cbor_rows_are_few(uint64_t rows, uint64_t elements) {
    return rows <= 8 * elements + 4096;
}

/* The value of an int from 0 to `most`, or else 0. */
TC_INLINE uint64_t small_count(PyObject *object, int64_t most) {
    int64_t value = 0;
    bool fits = PyLong_CheckExact(object) && tc_int_get(object, &value);
    return fits && value >= 0 && value <= most ? (uint64_t)value : 0;
}

/* The lists that tercel.cbor._arrays makes of a shape and its elements: none if it refuses them. */
TC_INLINE uint64_t rows_of_shape(PyObject *shape, PyObject *elements) {
    enum { MOST_DIMENSIONS = 64 };
    if (!PyList_CheckExact(shape) || !PyList_CheckExact(elements) ||
        PyList_GET_SIZE(shape) > MOST_DIMENSIONS)
        return 0;
    uint64_t wanted = (uint64_t)PyList_GET_SIZE(elements), count = 1, rows = 0;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(shape) && count > 0; i++) {
        rows += i > 0 ? count : 0;
        count *= small_count(PyList_GET_ITEM(shape, i), (int64_t)(wanted / count));
    }
    return count == wanted && tc_cbor_rows_are_few(rows, count) ? rows : 0;
}

/* The bytes that a tag adds to its decoded content. Content that does not fit the tag adds none. */
TC_INLINE uint64_t tc_cbor_growth(uint64_t tag, PyObject *content) {
    enum { SLOT = 8, NUMBER = 32, ROW = 24, WIDEST_EXPONENT = 4096 };
    if (PyBytes_CheckExact(content)) {
        uint64_t size = (uint64_t)PyBytes_GET_SIZE(content);
        /* Turning an integer into decimal digits takes quadratic time. */
        if (tag == TC_TAG_BIG_INT || tag == TC_TAG_BIG_NEGATIVE)
            return size * tc_min((size_t)size / 64, 32);
        if (!tc_cbor_is_typed_array(tag)) return 0;
        uint64_t count = size >> ((tag & 3) + !!(tag & TC_TYPED_FLOAT));
        /* CPython keeps an object ready for each unsigned byte. */
        return count * (tag & ~(uint64_t)(TC_TAG_TYPED_ARRAY | TC_TYPED_LITTLE_ENDIAN)
                            ? SLOT + NUMBER
                            : SLOT);
    }
    if (!PyList_CheckExact(content) || PyList_GET_SIZE(content) != 2) return 0;
    PyObject *first = PyList_GET_ITEM(content, 0), *second = PyList_GET_ITEM(content, 1);
    if (tag == TC_TAG_ROW_MAJOR || tag == TC_TAG_COLUMN_MAJOR)
        return ROW * rows_of_shape(first, second);
    int64_t exponent = 0;
    bool is_bigfloat = tag == TC_TAG_BIGFLOAT && PyLong_CheckExact(first) &&
                       tc_int_get(first, &exponent) && exponent >= -WIDEST_EXPONENT &&
                       exponent <= WIDEST_EXPONENT;
    return is_bigfloat ? (uint64_t)(exponent < 0 ? -exponent : exponent) : 0;
}

#endif
