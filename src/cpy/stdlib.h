/* The standard library's value types: datetimes and UUIDs, to and from plain C. */
#ifndef TC_CPY_STDLIB_H
#define TC_CPY_STDLIB_H

#include "cpy/python.h"
#include "text/rfc3339.h"

typedef struct {
    PyTypeObject *datetime, *date, *time, *timedelta;
} tc_time_type_table;

extern TC_INTERNAL tc_time_type_table tc_time_types;

int tc_stdlib_init(void);

/* For a datetime, a date or a time. It may call the object's tzinfo. */
int tc_moment_get(PyObject *object, tc_moment *moment);
/* The tzinfo of one of those, borrowed; None for a date. */
PyObject *tc_zone_of(PyObject *object);
tc_instant tc_timedelta_get(PyObject *timedelta);

/* Those two for values that are to be encoded. pandas' subclasses add nanoseconds, and have a wider
 * range than their bases' fields, for which these raise OverflowError. */
int tc_moment_get_precise(PyObject *object, tc_moment *moment);
int tc_timedelta_get_precise(PyObject *timedelta, tc_instant *length, int *nanosecond);

/* An instance of a subclass of one of tc_time_types, as an instance of that type itself. */
PyObject *tc_time_value_as_base(PyObject *object);

/* What str() gives for a Decimal, as if the thread's context had its default `capitals`. */
PyObject *tc_decimal_text(PyObject *decimal);

/* pandas.NaT and pandas.NA. Their modules are private, and have moved between releases. */
bool tc_is_missing_value(PyTypeObject *type);

/* Proves the layouts that cpy/peek.h uses. It follows tc_internals_init. */
int tc_peek_init(void);

/* `type` is one of the first three of tc_time_types. */
PyObject *tc_moment_new(PyTypeObject *type, const tc_moment *moment);
PyObject *tc_timedelta_new(tc_instant length);

int tc_uuid_get(PyObject *uuid, uint8_t bytes[16]);
PyObject *tc_uuid_new(const uint8_t bytes[16]);

#endif
