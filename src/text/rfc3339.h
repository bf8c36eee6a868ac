/* Dates and times in RFC 3339, durations in ISO 8601, and the calendar behind them. */
#ifndef TC_TEXT_RFC3339_H
#define TC_TEXT_RFC3339_H

#include "base/compiler.h"

#define TC_MICROS_PER_SECOND INT64_C(1000000)
#define TC_SECONDS_PER_DAY INT64_C(86400)

/* The Unix times of 0001-01-01T00:00:00Z and 9999-12-31T23:59:59Z. */
#define TC_EARLIEST_SECOND INT64_C(-62135596800)
#define TC_LATEST_SECOND INT64_C(253402300799)

/* The room that each formatting function needs. */
enum { TC_TIME_ROOM = 80 };

typedef struct {
    int year, month, day;
    int hour, minute, second, microsecond;
    int nanosecond; /* 0 to 999, beyond the microsecond */
    bool aware;
    bool utc_in_digits; /* its text has +00:00 for Z */
    int64_t offset;     /* microseconds ahead of UTC */
} tc_moment;

typedef struct {
    int64_t seconds;
    int32_t microsecond; /* 0 to 999,999, counted forwards even when `seconds` is negative */
} tc_instant;

uint8_t *tc_format_date(uint8_t *p, const tc_moment *moment);

/* As in +05:30. A whole day is written as 23:59. */
uint8_t *tc_format_offset(uint8_t *p, bool behind, int minutes);

/* The offset is rounded to minutes, which is all that the notation holds. */
uint8_t *tc_format_time(uint8_t *p, const tc_moment *moment);
uint8_t *tc_format_datetime(uint8_t *p, const tc_moment *moment);

/* `nanosecond` is 0 to 999, beyond the microsecond. */
uint8_t *tc_format_precise_duration(uint8_t *p, tc_instant length, int nanosecond);

TC_INLINE uint8_t *tc_format_duration(uint8_t *p, tc_instant length) {
    return tc_format_precise_duration(p, length, 0);
}

/* A moment that is not aware counts as UTC. */
tc_instant tc_moment_to_unix(const tc_moment *moment);

/* False outside the years 1 to 9999. */
bool tc_moment_from_unix(tc_instant instant, tc_moment *moment);

#endif
