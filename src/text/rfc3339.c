#include "text/rfc3339.h"

#include "text/value_format.h"

/* The calendar is counted in eras of 400 years, from 1 March of the year 0. */
enum { DAYS_PER_ERA = 146097, DAYS_BEFORE_1970 = 719468 };

uint8_t *tc_format_date(uint8_t *p, const tc_moment *moment) { return tc_put_date(p, moment); }
uint8_t *tc_format_time(uint8_t *p, const tc_moment *moment) { return tc_put_time(p, moment); }

uint8_t *tc_format_datetime(uint8_t *p, const tc_moment *moment) {
    return tc_put_datetime(p, moment);
}

uint8_t *tc_format_offset(uint8_t *p, bool behind, int minutes) {
    return tc_put_offset(p, behind, (unsigned)minutes);
}

uint8_t *tc_format_precise_duration(uint8_t *p, tc_instant length, int nanosecond) {
    uint32_t nanos = (uint32_t)(length.microsecond * 1000 + nanosecond);
    if (length.seconds < 0) {
        *p++ = '-';
        length.seconds = -length.seconds - (nanos > 0);
        if (nanos) nanos = (uint32_t)TC_1E9 - nanos;
    }
    *p++ = 'P';
    int64_t days = length.seconds / TC_SECONDS_PER_DAY,
            seconds = length.seconds % TC_SECONDS_PER_DAY;
    bool has_time = seconds || nanos;
    if (days || !has_time) {
        p = tc_format_unsigned(p, (uint64_t)days);
        *p++ = 'D';
    }
    if (!has_time) return p;
    *p++ = 'T';
    p = tc_format_short(p, (uint64_t)seconds);
    if (nanos) {
        *p++ = '.';
        p = tc_format_triple(tc_format_triple(p, nanos / 1000000), nanos / 1000 % 1000);
        if (nanosecond) p = tc_format_triple(p, nanos % 1000);
        while (p[-1] == '0') p--;
    }
    *p++ = 'S';
    return p;
}

tc_instant tc_moment_to_unix(const tc_moment *moment) {
    int year = moment->year - (moment->month <= 2), month = (moment->month + 9) % 12;
    int64_t days =
        year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + moment->day - 1;
    int time_of_day = moment->hour * 3600 + moment->minute * 60 + moment->second;
    /* Positive, since the count starts ten months before the year 1. */
    int64_t micros = (days * TC_SECONDS_PER_DAY + time_of_day) * TC_MICROS_PER_SECOND +
                     moment->microsecond - moment->offset;
    return (tc_instant){micros / TC_MICROS_PER_SECOND - DAYS_BEFORE_1970 * TC_SECONDS_PER_DAY,
                        (int32_t)(micros % TC_MICROS_PER_SECOND)};
}

bool tc_moment_from_unix(tc_instant instant, tc_moment *moment) {
    if (instant.seconds < TC_EARLIEST_SECOND || instant.seconds > TC_LATEST_SECOND) return false;
    int64_t seconds = instant.seconds + DAYS_BEFORE_1970 * TC_SECONDS_PER_DAY;
    int days = (int)(seconds / TC_SECONDS_PER_DAY),
        time_of_day = (int)(seconds % TC_SECONDS_PER_DAY);
    int of_era = days % DAYS_PER_ERA;
    int year = (of_era - of_era / 1460 + of_era / 36524 - of_era / 146096) / 365;
    int of_year = of_era - (365 * year + year / 4 - year / 100);
    int month = (5 * of_year + 2) / 153;
    *moment = (tc_moment){
        .year = days / DAYS_PER_ERA * 400 + year + (month >= 10),
        .month = (month + 2) % 12 + 1,
        .day = of_year - (153 * month + 2) / 5 + 1,
        .hour = time_of_day / 3600,
        .minute = time_of_day / 60 % 60,
        .second = time_of_day % 60,
        .microsecond = instant.microsecond,
        .aware = true,
    };
    return true;
}
