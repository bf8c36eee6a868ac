/* Reading the standard library's value types without a call, where they are ordinary. Each function
 * returns false to leave the value to its twin in cpy/stdlib.h, and never raises. */
#ifndef TC_CPY_PEEK_H
#define TC_CPY_PEEK_H

#include "cpy/numbers.h"
#include "cpy/stdlib.h"
#include "text/value_format.h"

#include <datetime.h>

/* Of datetime.timezone, once its layout has been proved; else NULL. */
extern TC_INTERNAL PyTypeObject *tc_fixed_zone_class;

typedef struct {
    PyObject ob_base;
    PyObject *offset, *name;
} tc_fixed_zone;

TC_INLINE void tc_date_fields(PyObject *date, tc_moment *moment) {
    moment->year = PyDateTime_GET_YEAR(date);
    moment->month = PyDateTime_GET_MONTH(date);
    moment->day = PyDateTime_GET_DAY(date);
}

TC_INLINE void tc_datetime_fields(PyObject *datetime, tc_moment *moment) {
    tc_date_fields(datetime, moment);
    moment->hour = PyDateTime_DATE_GET_HOUR(datetime);
    moment->minute = PyDateTime_DATE_GET_MINUTE(datetime);
    moment->second = PyDateTime_DATE_GET_SECOND(datetime);
    moment->microsecond = PyDateTime_DATE_GET_MICROSECOND(datetime);
}

TC_INLINE void tc_time_fields(PyObject *time, tc_moment *moment) {
    moment->hour = PyDateTime_TIME_GET_HOUR(time);
    moment->minute = PyDateTime_TIME_GET_MINUTE(time);
    moment->second = PyDateTime_TIME_GET_SECOND(time);
    moment->microsecond = PyDateTime_TIME_GET_MICROSECOND(time);
}

/* The offset that a zoneinfo.ZoneInfo gives an exact datetime, borrowed from the zone. NULL for any
 * other zone, and until tc_moment_get has seen one. */
PyObject *tc_known_zone_offset(PyObject *zone, PyObject *datetime);

/* An exact datetime that is naive, or whole minutes from UTC in a zone of the standard library's.
 */
TC_INLINE bool tc_datetime_peek(PyObject *datetime, tc_moment *moment) {
    *moment = (tc_moment){0};
    tc_datetime_fields(datetime, moment);
    PyObject *zone = PyDateTime_DATE_GET_TZINFO(datetime);
    if (zone == Py_None) return true;
    PyObject *offset;
    if (tc_likely(Py_TYPE(zone) == tc_fixed_zone_class))
        offset = ((tc_fixed_zone *)zone)->offset;
    else if (!(offset = tc_known_zone_offset(zone, datetime)))
        return false;
    int seconds = PyDateTime_DELTA_GET_SECONDS(offset);
    moment->aware = true;
    moment->offset =
        (PyDateTime_DELTA_GET_DAYS(offset) * TC_SECONDS_PER_DAY + seconds) * TC_MICROS_PER_SECOND;
    return (unsigned)seconds % 60 == 0 && PyDateTime_DELTA_GET_MICROSECONDS(offset) == 0;
}

/* A naive time. */
TC_INLINE bool tc_time_peek(PyObject *time, tc_moment *moment) {
    *moment = (tc_moment){0};
    tc_time_fields(time, moment);
    return PyDateTime_TIME_GET_TZINFO(time) == Py_None;
}

/* The halves of a UUID whose `int` is the slot at `offset`. It needs tc_internals(). */
TC_INLINE bool tc_uuid_peek(PyObject *uuid, size_t offset, tc_u128 *value) {
    enum { DIGITS = 5, BITS_IN_LAST = 128 - 4 * 30 };
    PyObject *number = *(PyObject **)((char *)uuid + offset);
    if (tc_unlikely(!number || !PyLong_CheckExact(number) || tc_int_sign(number) < 0)) return false;
    size_t size = tc_int_size(number);
    digit padded[DIGITS];
    const digit *d = tc_int_digits(number);
    if (tc_unlikely(size != DIGITS)) {
        if (size > DIGITS) return false;
        for (size_t i = 0; i < DIGITS; i++) padded[i] = i < size ? d[i] : 0;
        d = padded;
    }
    value->high = d[2] >> 4 | (uint64_t)d[3] << 26 | (uint64_t)d[4] << 56;
    value->low = d[0] | (uint64_t)d[1] << 30 | (uint64_t)d[2] << 60;
    return d[4] >> BITS_IN_LAST == 0;
}

/* A Decimal as libmpdec keeps it, in words of 19 digits. */
typedef struct {
    PyObject ob_base;
    Py_hash_t hash;
    uint8_t flags;
    int64_t exponent, digits, word_count, capacity;
    const uint64_t *words;
    uint64_t own_words[4];
} tc_decimal_object;

/* The flags which say that neither the number nor its words are to be freed. */
enum { TC_DECIMAL_IN_PLACE = 16 | 32 };

/* Whether tc_decimal_peek may be given instances of `type`, which is Decimal: 1, 0 or -1. The first
 * call proves the layout, and may run Python code. */
int tc_decimal_layout_holds(PyTypeObject *type);

/* A Decimal that str() writes without an exponent, and that has few digits. */
TC_INLINE bool tc_decimal_peek(PyObject *object, tc_fixed_point *value) {
    enum { NEGATIVE = 1, NOT_FINITE = 2 | 4 | 8, MOST_LEADING_ZEROS = 5 };
    const tc_decimal_object *decimal = (tc_decimal_object *)object;
    if (decimal->flags & NOT_FINITE || decimal->word_count != 1) return false;
    *value = (tc_fixed_point){.coefficient = decimal->words[0],
                              .digits = (size_t)decimal->digits,
                              .places = (size_t)-decimal->exponent,
                              .negative = decimal->flags & NEGATIVE};
    return value->places <= TC_MOST_PLACES && value->places <= value->digits + MOST_LEADING_ZEROS;
}

#endif
