#include "cpy/stdlib.h"

#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "cpy/peek.h"
#include "cpy/str.h"

tc_time_type_table tc_time_types;
PyTypeObject *tc_fixed_zone_class;

enum { MOST_DAYS = 999999999 }; /* of a timedelta */

int tc_stdlib_init(void) {
    PyDateTime_IMPORT;
    if (!PyDateTimeAPI) return -1;
    tc_time_types = (tc_time_type_table){PyDateTimeAPI->DateTimeType, PyDateTimeAPI->DateType,
                                         PyDateTimeAPI->TimeType, PyDateTimeAPI->DeltaType};
    return 0;
}

tc_instant tc_timedelta_get(PyObject *timedelta) {
    return (tc_instant){PyDateTime_DELTA_GET_DAYS(timedelta) * TC_SECONDS_PER_DAY +
                            PyDateTime_DELTA_GET_SECONDS(timedelta),
                        PyDateTime_DELTA_GET_MICROSECONDS(timedelta)};
}

static bool is_less_than_a_day(tc_instant length) {
    return length.seconds < TC_SECONDS_PER_DAY &&
           length.seconds + (length.microsecond > 0) > -TC_SECONDS_PER_DAY;
}

/* ZoneInfo.utcoffset, held for good. It is written in C, and for an exact datetime it only looks up
 * a timedelta that the zone keeps, so it runs no Python code. */
static PyMethodDescrObject *zone_info_offset;

static void notice_zone_class(PyTypeObject *type) {
    if (TC_FREE_THREADED || zone_info_offset || !tc_internals() ||
        !PyType_HasFeature(type, Py_TPFLAGS_IMMUTABLETYPE) ||
        strcmp(type->tp_name, "zoneinfo.ZoneInfo") != 0)
        return;
    PyObject *method = tc_type_lookup(type, TC_NAME(utcoffset));
    if (method && Py_IS_TYPE(method, &PyMethodDescr_Type) && PyDescr_TYPE(method) == type)
        zone_info_offset = (PyMethodDescrObject *)Py_NewRef(method);
}

PyObject *tc_known_zone_offset(PyObject *zone, PyObject *datetime) {
    PyMethodDescrObject *method = zone_info_offset;
    if (!method || !Py_IS_TYPE(zone, PyDescr_TYPE(method))) return NULL;
    PyObject *arguments[] = {zone, datetime};
    PyObject *offset = method->vectorcall((PyObject *)method, arguments, 2, NULL);
    /* Only a lack of stack makes it fail, which tc_moment_get then meets and reports. */
    if (!offset) PyErr_Clear();
    bool is_kept = offset && Py_REFCNT(offset) > 1 && Py_IS_TYPE(offset, tc_time_types.timedelta) &&
                   is_less_than_a_day(tc_timedelta_get(offset));
    Py_XDECREF(offset);
    return is_kept ? offset : NULL;
}

static int get_offset(PyObject *zone, PyObject *when, tc_moment *moment) {
    moment->aware = zone != Py_None;
    if (zone == Py_None || zone == PyDateTime_TimeZone_UTC) return 0;
    notice_zone_class(Py_TYPE(zone));
    PyObject *offset = PyObject_CallMethodOneArg(zone, TC_NAME(utcoffset), when);
    if (!offset) return -1;
    int status = 0;
    if (offset == Py_None) {
        moment->aware = false;
    } else if (!PyDelta_Check(offset)) {
        PyErr_SetString(PyExc_TypeError, "tzinfo.utcoffset() must return None or a timedelta");
        status = -1;
    } else if (!is_less_than_a_day(tc_timedelta_get(offset))) {
        PyErr_SetString(PyExc_ValueError, "tzinfo.utcoffset() must return less than a day");
        status = -1;
    } else {
        tc_instant length = tc_timedelta_get(offset);
        moment->offset = length.seconds * TC_MICROS_PER_SECOND + length.microsecond;
    }
    Py_DECREF(offset);
    return status;
}

PyObject *tc_zone_of(PyObject *object) {
    if (PyDateTime_Check(object)) return PyDateTime_DATE_GET_TZINFO(object);
    return PyTime_Check(object) ? PyDateTime_TIME_GET_TZINFO(object) : Py_None;
}

int tc_moment_get(PyObject *object, tc_moment *moment) {
    *moment = (tc_moment){0};
    if (!PyDateTime_CheckExact(object) && PyTime_Check(object)) {
        tc_time_fields(object, moment);
        return get_offset(PyDateTime_TIME_GET_TZINFO(object), Py_None, moment);
    }
    tc_date_fields(object, moment);
    if (!PyDateTime_Check(object)) return 0;
    tc_datetime_fields(object, moment);
    return get_offset(PyDateTime_DATE_GET_TZINFO(object), object, moment);
}

/* An attribute that is an int from `least` to `most`. */
static int get_field(PyObject *object, const char *name, long least, long most, int *field) {
    PyObject *number = PyObject_GetAttrString(object, name);
    long value = number ? PyLong_AsLong(number) : -1;
    Py_XDECREF(number);
    if (value == -1 && PyErr_Occurred()) return -1;
    *field = (int)value;
    if (least <= value && value <= most) return 0;
    PyErr_Format(PyExc_OverflowError, "%s %ld is out of range", name, value);
    return -1;
}

int tc_moment_get_precise(PyObject *object, tc_moment *moment) {
    if (tc_moment_get(object, moment) < 0) return -1;
    if (PyDateTime_CheckExact(object) || !PyDateTime_Check(object) ||
        !tc_type_lookup(Py_TYPE(object), TC_NAME(nanosecond)))
        return 0;
    if (get_field(object, "year", 1, 9999, &moment->year) < 0) return -1;
    return get_field(object, "nanosecond", 0, 999, &moment->nanosecond);
}

int tc_timedelta_get_precise(PyObject *timedelta, tc_instant *length, int *nanosecond) {
    *length = tc_timedelta_get(timedelta);
    *nanosecond = 0;
    if (PyDelta_CheckExact(timedelta) || !tc_type_lookup(Py_TYPE(timedelta), TC_NAME(nanoseconds)))
        return 0;
    int days, seconds, micros;
    if (get_field(timedelta, "days", -MOST_DAYS, MOST_DAYS, &days) < 0 ||
        get_field(timedelta, "seconds", 0, TC_SECONDS_PER_DAY - 1, &seconds) < 0 ||
        get_field(timedelta, "microseconds", 0, TC_MICROS_PER_SECOND - 1, &micros) < 0)
        return -1;
    *length = (tc_instant){days * TC_SECONDS_PER_DAY + seconds, micros};
    return get_field(timedelta, "nanoseconds", 0, 999, nanosecond);
}

PyObject *tc_time_value_as_base(PyObject *object) {
    tc_instant length;
    tc_moment m;
    if (PyDelta_Check(object))
        return tc_timedelta_get_precise(object, &length, &m.nanosecond) < 0
                   ? NULL
                   : tc_timedelta_new(length);
    if (tc_moment_get_precise(object, &m) < 0) return NULL;
    if (PyTime_Check(object))
        return PyDateTimeAPI->Time_FromTimeAndFold(
            m.hour, m.minute, m.second, m.microsecond, tc_zone_of(object),
            PyDateTime_TIME_GET_FOLD(object), tc_time_types.time);
    if (!PyDateTime_Check(object)) return PyDate_FromDate(m.year, m.month, m.day);
    return PyDateTimeAPI->DateTime_FromDateAndTimeAndFold(
        m.year, m.month, m.day, m.hour, m.minute, m.second, m.microsecond, tc_zone_of(object),
        PyDateTime_DATE_GET_FOLD(object), tc_time_types.datetime);
}

PyObject *tc_decimal_text(PyObject *decimal) {
    PyObject *text = PyObject_Str(decimal);
    if (text && PyUnicode_FindChar(text, 'e', 0, PY_SSIZE_T_MAX, -1) >= 0)
        Py_SETREF(text, PyObject_CallMethod(text, "replace", "ss", "e", "E"));
    return text;
}

/* Whether peeking gives `text` for that Decimal if it is `short`, and declines otherwise. */
static bool decimal_peeks_right(PyTypeObject *type, const char *text, bool is_short) {
    PyObject *decimal = PyObject_CallFunction((PyObject *)type, "s", text);
    const tc_decimal_object *parts = (tc_decimal_object *)decimal;
    tc_fixed_point value = {0};
    uint8_t ours[TC_TIME_ROOM];
    bool right = decimal && parts->words == parts->own_words && parts->hash == -1 &&
                 parts->capacity == TC_COUNT_OF(parts->own_words) &&
                 (parts->flags & TC_DECIMAL_IN_PLACE) == TC_DECIMAL_IN_PLACE &&
                 tc_decimal_peek(decimal, &value) == is_short;
    if (right && is_short) {
        *tc_put_fixed_point(ours, &value) = 0;
        right = !strcmp((char *)ours, text) && tc_fixed_point_size(&value) == strlen(text);
    }
    Py_XDECREF(decimal);
    return right;
}

int tc_decimal_layout_holds(PyTypeObject *type) {
    enum { UNTRIED, FAILED, PROVED };
    static atomic_int state;
    if (state == UNTRIED) {
        bool holds = tc_internals() && type->tp_basicsize == sizeof(tc_decimal_object) &&
                     decimal_peeks_right(type, "-1234567890123.450", true) &&
                     decimal_peeks_right(type, "0.0007", true) &&
                     decimal_peeks_right(type, "12345678901234567890", false) &&
                     decimal_peeks_right(type, "1E+2", false) &&
                     decimal_peeks_right(type, "NaN7", false) &&
                     decimal_peeks_right(type, "sNaN7", false) &&
                     decimal_peeks_right(type, "Infinity", false);
        if (PyErr_Occurred()) return -1;
        state = holds ? PROVED : FAILED;
    }
    return state == PROVED;
}

int tc_peek_init(void) {
    PyObject *offset = PyDelta_FromDSU(0, 3600, 0);
    PyObject *zone = offset ? PyTimeZone_FromOffset(offset) : NULL;
    if (zone && tc_internals() && Py_TYPE(zone)->tp_basicsize == sizeof(tc_fixed_zone) &&
        ((tc_fixed_zone *)zone)->offset == offset)
        tc_fixed_zone_class = Py_TYPE(zone);
    Py_XDECREF(offset);
    Py_XDECREF(zone);
    return zone ? 0 : -1;
}

bool tc_is_missing_value(PyTypeObject *type) {
    const char *name = type->tp_name;
    if (*name != 'N' || (strcmp(name, "NaTType") != 0 && strcmp(name, "NAType") != 0)) return false;
    PyObject *module = type->tp_dict ? tc_dict_find_name(type->tp_dict, "__module__") : NULL;
    return module && PyUnicode_Check(module) && PyUnicode_IS_COMPACT_ASCII(module) &&
           strncmp((char *)tc_str_ascii(module), "pandas", strlen("pandas")) == 0;
}

PyObject *tc_timedelta_new(tc_instant length) {
    int64_t days = length.seconds / TC_SECONDS_PER_DAY - (length.seconds % TC_SECONDS_PER_DAY < 0);
    if (tc_internals() && days >= -MOST_DAYS && days <= MOST_DAYS && length.microsecond >= 0 &&
        length.microsecond < TC_MICROS_PER_SECOND) {
        PyDateTime_Delta *delta = tc_object_new(tc_time_types.timedelta, sizeof *delta);
        if (tc_unlikely(!delta)) return NULL;
        delta->hashcode = -1;
        delta->days = (int)days;
        delta->seconds = (int)(length.seconds - days * TC_SECONDS_PER_DAY);
        delta->microseconds = length.microsecond;
        return (PyObject *)delta;
    }
    return PyDelta_FromDSU((int)(length.seconds / TC_SECONDS_PER_DAY),
                           (int)(length.seconds % TC_SECONDS_PER_DAY), length.microsecond);
}

static PyObject *zone_new(int64_t offset) {
    if (offset == 0) return Py_NewRef(PyDateTime_TimeZone_UTC);
    /* Real zones are whole quarters of an hour away, and are kept. */
    enum { QUARTERS_PER_DAY = 96 };
    static _Atomic(PyObject *) kept[2 * QUARTERS_PER_DAY];
    int64_t quarter = 900 * TC_MICROS_PER_SECOND;
    _Atomic(PyObject *) *slot =
        offset % quarter ? NULL : &kept[offset / quarter + QUARTERS_PER_DAY];
    PyObject *zone = slot ? *slot : NULL, *empty = NULL;
    if (zone) return Py_NewRef(zone);
    PyObject *delta = PyDelta_FromDSU(0, (int)(offset / TC_MICROS_PER_SECOND), 0);
    zone = delta ? PyTimeZone_FromOffset(delta) : NULL;
    Py_XDECREF(delta);
    if (zone && slot) tc_share_for_good(zone);
    if (zone && slot && atomic_compare_exchange_strong(slot, &empty, zone)) Py_INCREF(zone);
    return zone;
}

/* Steals the zone. The constructor would check the fields again. */
TC_INLINE PyObject *datetime_of_fields(const tc_moment *m, PyObject *zone) {
    PyDateTime_DateTime *result = tc_object_new(tc_time_types.datetime, sizeof *result);
    if (tc_unlikely(!result) || !m->aware) Py_DECREF(zone);
    if (tc_unlikely(!result)) return NULL;
    result->hashcode = -1;
    result->hastzinfo = m->aware;
    tc_store_be16(result->data, (uint16_t)m->year);
    tc_store_be64(result->data + 2, (uint64_t)m->month << 56 | (uint64_t)m->day << 48 |
                                        (uint64_t)m->hour << 40 | (uint64_t)m->minute << 32 |
                                        (uint64_t)m->second << 24 | (uint64_t)m->microsecond);
    result->fold = 0;
    if (m->aware) result->tzinfo = zone;
    return (PyObject *)result;
}

TC_INLINE PyObject *date_of_fields(const tc_moment *m) {
    PyDateTime_Date *result = tc_object_new(tc_time_types.date, sizeof *result);
    if (tc_unlikely(!result)) return NULL;
    result->hashcode = -1;
    result->hastzinfo = 0;
    tc_store_be32(result->data, (uint32_t)(m->year << 16 | m->month << 8 | m->day));
    return (PyObject *)result;
}

PyObject *tc_moment_new(PyTypeObject *type, const tc_moment *m) {
    if (type == tc_time_types.date)
        return tc_internals() ? date_of_fields(m) : PyDate_FromDate(m->year, m->month, m->day);
    PyObject *zone = m->aware ? zone_new(m->offset) : Py_NewRef(Py_None), *result;
    if (!zone) return NULL;
    if (type == tc_time_types.datetime && tc_internals()) return datetime_of_fields(m, zone);
    if (type == tc_time_types.time)
        result =
            PyDateTimeAPI->Time_FromTime(m->hour, m->minute, m->second, m->microsecond, zone, type);
    else
        result = PyDateTimeAPI->DateTime_FromDateAndTime(
            m->year, m->month, m->day, m->hour, m->minute, m->second, m->microsecond, zone, type);
    Py_DECREF(zone);
    return result;
}

int tc_uuid_get(PyObject *uuid, uint8_t bytes[16]) {
    static _Atomic size_t offset; /* of `int` in an instance of the class itself */
    PyTypeObject *type = Py_TYPE(uuid);
    PyObject *number = NULL;
    if (!TC_FREE_THREADED &&
        tc_likely((PyObject *)type == TC_CALLBACK(uuid_class)->object && tc_internals())) {
        if (tc_unlikely(!offset)) offset = tc_slot_offset(type, tc_type_lookup(type, TC_NAME(int)));
        if (tc_likely(offset)) number = *(PyObject **)((char *)uuid + offset);
    }
    if (tc_likely(number)) return tc_int_to_bytes(number, bytes, 16);
    number = PyObject_GetAttr(uuid, TC_NAME(int));
    if (!number) return -1;
    int status = tc_int_to_bytes(number, bytes, 16);
    Py_DECREF(number);
    return status;
}

PyObject *tc_uuid_new(const uint8_t bytes[16]) {
    PyTypeObject *type = (PyTypeObject *)tc_callback_get(TC_CALLBACK(uuid_class));
    PyObject *safety = type ? tc_callback_get(TC_CALLBACK(uuid_unknown_safety)) : NULL;
    PyObject *number = safety ? tc_int_from_bytes(bytes, 16) : NULL;
    if (number && tc_internals()) {
        static _Atomic size_t int_offset, safety_offset;
        if (tc_unlikely(!int_offset)) {
            safety_offset = tc_slot_offset(type, tc_type_lookup(type, TC_NAME(is_safe)));
            int_offset = tc_slot_offset(type, tc_type_lookup(type, TC_NAME(int)));
        }
        if (tc_likely(int_offset && safety_offset && PyType_IS_GC(type) && !type->tp_dictoffset)) {
            /* It is immutable and holds no container, so the collector need not track it. */
            PyObject *uuid = PyObject_GC_New(PyObject, type);
            if (tc_unlikely(!uuid)) {
                Py_DECREF(number);
                return NULL;
            }
            memset(uuid + 1, 0, (size_t)type->tp_basicsize - sizeof *uuid);
            *(PyObject **)((char *)uuid + int_offset) = number;
            *(PyObject **)((char *)uuid + safety_offset) = Py_NewRef(safety);
            return uuid;
        }
    }
    PyObject *uuid = number ? type->tp_alloc(type, 0) : NULL;
    /* What unpickling does; the constructor is ten times slower. */
    if (uuid && (PyObject_GenericSetAttr(uuid, TC_NAME(int), number) < 0 ||
                 PyObject_GenericSetAttr(uuid, TC_NAME(is_safe), safety) < 0))
        Py_CLEAR(uuid);
    Py_XDECREF(number);
    return uuid;
}
