#include "text/time_parse.h"

#include "text/number_parse.h"

enum { DATE_SIZE = 10, CLOCK_SIZE = 8 };

/* Reads "dd-dd-dd" with this separator. */
TC_INLINE bool three_pairs(const uint8_t *p, uint8_t separator, int *a, int *b, int *c) {
    const uint64_t gaps = UINT64_C(0x0000ff0000ff0000);
    uint64_t digits =
        tc_load_le64(p) ^ ((TC_EACH_BYTE('0') & ~gaps) | (TC_EACH_BYTE(separator) & gaps));
    uint64_t pairs = digits * 10 + (digits >> 8);
    *a = (uint8_t)pairs;
    *b = (uint8_t)(pairs >> 24);
    *c = (uint8_t)(pairs >> 48);
    return !(((digits + TC_EACH_BYTE(0x76)) | digits) & TC_EACH_BYTE(0x80)) && !(digits & gaps);
}

/* 100 if these are not two digits. */
TC_INLINE int pair(const uint8_t *p) {
    return tc_is_digit(p[0]) && tc_is_digit(p[1]) ? (p[0] - '0') * 10 + p[1] - '0' : 100;
}

TC_INLINE int days_in_month(int year, int month) {
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    return days[month - 1] + (month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0));
}

TC_INLINE bool read_date(const uint8_t *p, tc_moment *m) {
    int century = pair(p);
    if (!three_pairs(p + 2, '-', &m->year, &m->month, &m->day) || century > 99) return false;
    m->year += 100 * century;
    return m->year >= 1 && m->month >= 1 && m->month <= 12 && m->day >= 1 &&
           (m->day <= 28 || m->day <= days_in_month(m->year, m->month));
}

TC_INLINE bool read_offset(const uint8_t *p, size_t size, tc_moment *m) {
    m->aware = size > 0;
    m->offset = 0;
    if (size <= 1) return size == 0 || (*p | 0x20) == 'z';
    if ((*p != '+' && *p != '-') || !(size == 5 || (size == 6 && p[3] == ':'))) return false;
    int hours = pair(p + 1), minutes = pair(p + size - 2);
    m->offset = (*p == '-' ? -60 : 60) * TC_MICROS_PER_SECOND * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

/* Stores the value of the digits at p, up to eight of them, and returns how many they are. Eight
 * bytes before `end` must be readable. */
TC_INLINE size_t read_digits(const uint8_t *p, const uint8_t *end, uint64_t *value) {
    size_t left = (size_t)(end - p);
    if (left == 0) return 0;
    uint64_t word = left >= 8 ? tc_load_le64(p) : tc_load_le64(end - 8) >> (64 - 8 * left);
    uint64_t digits = word ^ TC_EACH_BYTE('0');
    uint64_t others = ((digits + TC_EACH_BYTE(0x76)) | digits) & TC_EACH_BYTE(0x80);
    size_t count = others ? tc_trailing_zeros(others) / 8 : 8;
    if (count > 0) *value = tc_join_eight_digits(digits << (64 - 8 * count));
    return count;
}

/* Rounding may leave a whole second in `microsecond`. */
TC_INLINE bool read_clock(const uint8_t *p, const uint8_t *end, tc_moment *m) {
    if (!three_pairs(p, ':', &m->hour, &m->minute, &m->second) || m->hour > 23 || m->minute > 59 ||
        m->second > 59)
        return false;
    p += CLOCK_SIZE;
    m->microsecond = 0;
    if (p < end && *p == '.') {
        uint64_t value = 0;
        size_t count = read_digits(++p, end, &value);
        if (count == 0) return false;
        m->microsecond = (int)((value * tc_small_powers_of_ten[8 - count] + 50) / 100);
        for (p += count; p < end && tc_is_digit(*p);) p++;
    }
    return read_offset(p, (size_t)(end - p), m);
}

/* Carries the whole second that rounding has made. False past the year 9999. */
TC_COLD static bool carry(tc_moment *m) {
    tc_moment local = *m;
    local.microsecond = 0;
    local.offset = 0;
    if (!tc_moment_from_unix((tc_instant){tc_moment_to_unix(&local).seconds + 1, 0}, &local))
        return false;
    local.aware = m->aware;
    local.offset = m->offset;
    *m = local;
    return true;
}

bool tc_parse_date(const uint8_t *text, size_t size, tc_moment *moment) {
    *moment = (tc_moment){0};
    return size == DATE_SIZE && read_date(text, moment);
}

bool tc_parse_time(const uint8_t *text, size_t size, tc_moment *moment) {
    *moment = (tc_moment){.year = 1970, .month = 1, .day = 1};
    return size >= CLOCK_SIZE && read_clock(text, text + size, moment) &&
           (moment->microsecond < TC_MICROS_PER_SECOND || carry(moment));
}

bool tc_parse_datetime(const uint8_t *text, size_t size, tc_moment *moment) {
    return size > DATE_SIZE + CLOCK_SIZE && read_date(text, moment) &&
           ((text[DATE_SIZE] | 0x20) == 't' || text[DATE_SIZE] == ' ') &&
           read_clock(text + DATE_SIZE + 1, text + size, moment) &&
           (moment->microsecond < TC_MICROS_PER_SECOND || carry(moment));
}

tc_instant tc_instant_rounded(int64_t seconds, int64_t nanoseconds) {
    int64_t micros = (nanoseconds + 1000 * TC_MICROS_PER_SECOND + 500) / 1000;
    return (tc_instant){seconds - 1 + micros / TC_MICROS_PER_SECOND,
                        (int32_t)(micros % TC_MICROS_PER_SECOND)};
}

/* A number in a duration. Eleven places of a day are less than a microsecond. */
enum { PLACES = 11 };
typedef struct {
    int64_t whole, fraction;
    bool has_fraction;
} amount;

/* Returns where the unit is, or NULL. `whole` stops growing once it is out of any range. */
TC_INLINE const uint8_t *read_amount(const uint8_t *p, const uint8_t *end, amount *a) {
    uint64_t value = 0;
    size_t count = read_digits(p, end, &value);
    *a = (amount){.whole = (int64_t)value};
    for (p += count; p < end && tc_is_digit(*p); p++)
        if (a->whole <= TC_LONGEST_DURATION) a->whole = a->whole * 10 + *p - '0';
    if (count > 0 && p < end && *p == '.') {
        const uint8_t *first = ++p;
        count = read_digits(p, end, &value);
        a->has_fraction = true;
        a->fraction = count ? (int64_t)(value * tc_small_powers_of_ten[PLACES - count]) : 0;
        for (p += count; p < end && tc_is_digit(*p); p++)
            if (p - first < PLACES)
                a->fraction +=
                    (*p - '0') * (int64_t)tc_small_powers_of_ten[PLACES - 1 - (p - first)];
    }
    return count > 0 && p < end ? p : NULL;
}

/* In seconds, or 0. */
static int64_t unit_length(uint8_t letter, bool in_time) {
    if (!in_time) return letter == 'd' ? TC_SECONDS_PER_DAY : 0;
    return letter == 'h' ? 3600 : letter == 'm' ? 60 : letter == 's';
}

tc_duration_status tc_parse_duration(const uint8_t *text, size_t size, tc_instant *length) {
    /* read_digits needs eight bytes before the end. */
    uint8_t padded[8] = {0};
    if (size > 0 && size < sizeof padded) text = memcpy(padded + sizeof padded - size, text, size);
    const uint8_t *p = text, *end = text + size;
    bool negative = size > 0 && *p == '-', in_time = false;
    p += negative || (size > 0 && *p == '+');
    if (end - p < 2 || (*p++ | 0x20) != 'p') return TC_DURATION_INVALID;
    int64_t seconds = 0, last_unit = INT64_MAX;
    uint64_t fraction = 0; /* of a second, in PLACES places */
    for (amount a = {0}; p < end; p++) {
        if (!in_time && (*p | 0x20) == 't') {
            in_time = true;
            p++;
        }
        if (a.has_fraction) return TC_DURATION_INVALID;
        p = read_amount(p, end, &a);
        if (a.whole > TC_LONGEST_DURATION) return TC_DURATION_OUT_OF_RANGE;
        if (!p) return TC_DURATION_INVALID;
        uint8_t letter = *p | 0x20;
        int64_t unit = unit_length(letter, in_time);
        if (!unit && (letter == 'y' || letter == 'm' || letter == 'w'))
            return TC_DURATION_CALENDAR_UNIT;
        if (!unit || unit >= last_unit) return TC_DURATION_INVALID;
        /* The longest duration, in seconds, times the seconds of a day is less than 2**63. */
        seconds += a.whole * unit;
        if (seconds > TC_LONGEST_DURATION) return TC_DURATION_OUT_OF_RANGE;
        last_unit = unit;
        fraction = (uint64_t)(a.fraction * unit);
    }
    const uint64_t per_micro = 100000, per_second = TC_MICROS_PER_SECOND;
    uint64_t micros = (fraction + per_micro / 2) / per_micro;
    if (tc_unlikely(micros >= per_second)) {
        seconds += (int64_t)(micros / per_second);
        micros %= per_second;
    }
    bool borrows = negative & (micros > 0);
    *length = (tc_instant){negative ? -seconds - borrows : seconds,
                           (int32_t)(borrows ? per_second - micros : micros)};
    return length->seconds < TC_SHORTEST_DURATION || length->seconds > TC_LONGEST_DURATION
               ? TC_DURATION_OUT_OF_RANGE
               : TC_DURATION_VALID;
}
