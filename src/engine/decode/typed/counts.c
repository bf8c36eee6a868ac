/* Datetimes and timedeltas that come as numbers: as seconds under strict=False, or as the counts
 * of Meta(epoch=). */
#include "engine/decode/typed/steps.h"

#include "text/time_parse.h"

/* Beyond every datetime and timedelta, and far from overflowing. */
#define MOST_SECONDS INT64_C(1000000000000000)

/* `instant` is NULL if it is out of all range. */
static PyObject *make_time(tc_decoder *d, tc_kinds kind, const tc_constraints *constraints,
                           const tc_instant *instant) {
    tc_moment moment;
    if (kind == TC_TIMEDELTA)
        return instant && instant->seconds >= TC_SHORTEST_DURATION &&
                       instant->seconds <= TC_LONGEST_DURATION
                   ? tc_timedelta_new(*instant)
                   : tc_typed_unparsable(d, kind, "Duration is out of range");
    if (!instant || !tc_moment_from_unix(*instant, &moment))
        return tc_typed_unparsable(d, kind, "Timestamp is out of range ");
    if (constraints && !tc_constraints_zone(constraints, &d->fault, "datetime", true)) return NULL;
    return tc_moment_new(tc_time_types.datetime, &moment);
}

PyObject *tc_typed_seconds(tc_decoder *d, const tc_node *node, double seconds) {
    tc_kinds kind = node->makes & TC_DATETIME ? TC_DATETIME : TC_TIMEDELTA;
    if (kind == TC_DATETIME && !isfinite(seconds))
        return tc_typed_unparsable(d, kind, "Invalid epoch timestamp");
    if (!(fabs(seconds) < (double)MOST_SECONDS)) return make_time(d, kind, NULL, NULL);
    double whole, fraction = modf(seconds, &whole);
    /* The two round differently at half a microsecond, as in msgspec. */
    double nanoseconds = kind == TC_TIMEDELTA ? round(fraction * 1e6) * 1e3 : fraction * 1e9;
    tc_instant instant = tc_instant_rounded((int64_t)whole, (int64_t)nanoseconds);
    return make_time(d, kind, node->text_constraints, &instant);
}

/* `units` are fewer than make a second, and may be negative. */
static PyObject *from_parts(tc_decoder *d, const tc_node *node, int64_t seconds, int64_t units) {
    if (seconds <= -MOST_SECONDS || seconds >= MOST_SECONDS)
        return make_time(d, node->epoch_kind, NULL, NULL);
    tc_instant instant = tc_instant_rounded(seconds, units * (1000000000 / node->epoch_units));
    return make_time(d, node->epoch_kind, node->epoch_constraints, &instant);
}

PyObject *tc_typed_count(tc_decoder *d, const tc_node *node, int64_t count) {
    return from_parts(d, node, count / node->epoch_units, count % node->epoch_units);
}

PyObject *tc_typed_big_count(tc_decoder *d, const tc_node *node, PyObject *count) {
    PyObject *divisor = tc_int_new(node->epoch_units);
    PyObject *parts = divisor ? PyNumber_Divmod(count, divisor) : NULL;
    Py_XDECREF(divisor);
    Py_DECREF(count);
    if (!parts) return NULL;
    int64_t seconds, units = 0;
    if (!tc_int_get(PyTuple_GET_ITEM(parts, 0), &seconds)) seconds = MOST_SECONDS;
    tc_int_get(PyTuple_GET_ITEM(parts, 1), &units);
    Py_DECREF(parts);
    return from_parts(d, node, seconds, units);
}
