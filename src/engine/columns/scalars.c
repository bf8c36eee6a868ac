/* Scalars as their columns want them. Each function takes only what the typed decoder would take
 * with the same result, whether strict or not, and is free to refuse anything. */
#include "engine/columns/table.h"

#include <float.h>

#include "text/base64.h"
#include "text/binary_parse.h"
#include "text/number_parse.h"
#include "text/time_parse.h"

static bool store_int(tc_column *column, size_t row, int64_t value) {
    switch (column->width) {
    case 1: column->values[row] = (uint8_t)value; return true;
    case 2: ((uint16_t *)column->values)[row] = (uint16_t)value; return true;
    case 4: ((uint32_t *)column->values)[row] = (uint32_t)value; return true;
    case 8: ((int64_t *)column->values)[row] = value; return true;
    default: return false;
    }
}

bool tc_column_put_count(tc_column *column, size_t row, int64_t count) {
    if (count < column->least || count > column->most) return false;
    if (tc_likely(column->is_plain)) return store_int(column, row, count);
    if (column->divisor > 1 && count % column->divisor) return false;
    return store_int(column, row,
                     (column->unit > 1 ? count / column->unit : count) * column->factor);
}

static bool is_within_bounds(const tc_column *column, double value) {
    return isnan(column->low) || (value >= column->low && value <= column->high);
}

/* As a binary fraction, or as a decimal of up to 15 digits. */
static bool is_multiple(const tc_column *column, double value) {
    double scale = column->step_scale, units = round(value * scale);
    return fmod(value, column->step) == 0 || (fabs(units) < 1e15 && units / scale == value &&
                                              fmod(units, round(column->step * scale)) == 0);
}

bool tc_column_put_float(tc_column *column, size_t row, double value) {
    if (!is_within_bounds(column, value) || (column->step != 0 && !is_multiple(column, value)))
        return false;
    if (column->width == 8)
        ((double *)column->values)[row] = value;
    else if (column->width == 4 && !(fabs(value) > FLT_MAX))
        ((float *)column->values)[row] = (float)value;
    else
        return false;
    return true;
}

static bool store_bytes(tc_table *table, tc_column *column, size_t row, tc_span bytes) {
    uint8_t *place = tc_column_claim(table, column, row, bytes.size);
    if (place && bytes.size) memcpy(place, bytes.data, bytes.size);
    return place != NULL;
}

/* Takes up to 18 digits that a Decimal would print as they are: no exponent, and no needless zero
 * or sign. */
bool tc_column_put_decimal(tc_table *table, tc_column *column, size_t row, tc_span digits) {
    enum { MOST_DIGITS = 18, MOST_PLAIN_ZEROS = 6 };
    if (digits.size == 0) return false;
    bool negative = *digits.data == '-';
    const uint8_t *first = digits.data + negative, *end = digits.data + digits.size, *point = NULL;
    uint64_t units = 0;
    for (const uint8_t *p = first; p < end; p++) {
        if (*p == '.' && !point && p > first && p + 1 < end)
            point = p;
        else if (tc_is_digit(*p))
            units = units * 10 + (uint64_t)(*p - '0');
        else
            return false;
    }
    size_t whole = (size_t)((point ? point : end) - first),
           places = point ? (size_t)(end - point - 1) : 0;
    if (whole == 0 || whole + places > MOST_DIGITS || (*first == '0' && whole > 1) ||
        (negative && units == 0) ||
        (places > MOST_PLAIN_ZEROS && units < tc_small_powers_of_ten[places - MOST_PLAIN_ZEROS]))
        return false;
    int64_t value = negative ? -(int64_t)units : (int64_t)units;
    /* Rounding keeps the order, and the bounds allow for it. */
    if (!isnan(column->low) &&
        (units >> 53 ||
         !is_within_bounds(column, (double)value / (double)tc_small_powers_of_ten[places])))
        return false;
    if (column->layout == TC_STORES_BYTES) return store_bytes(table, column, row, digits);
    size_t padding = (size_t)column->scale - places;
    if (padding > MOST_DIGITS ||
        __builtin_mul_overflow(value, (int64_t)tc_small_powers_of_ten[padding], &value) ||
        value < column->least || value > column->most)
        return false;
    if (column->width <= 8) return store_int(column, row, value);
    uint8_t *place =
        memset(column->values + row * column->width, negative ? 0xff : 0, column->width);
    memcpy(place + (TC_BIG_ENDIAN ? column->width - 8 : 0), &value, 8);
    return true;
}

static bool put_int_choice(tc_column *column, size_t row, int64_t value) {
    int64_t pair[2];
    for (size_t low = 0, high = column->choices.size / sizeof pair; low < high;) {
        size_t middle = low + (high - low) / 2;
        memcpy(pair, column->choices.data + middle * sizeof pair, sizeof pair);
        if (pair[0] == value) return store_int(column, row, pair[1]);
        if (pair[0] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return false;
}

bool tc_column_put_int(tc_table *table, tc_column *column, size_t row, int64_t value,
                       tc_span digits) {
    int64_t rest;
    switch (column->takes) {
    case TC_TAKES_INT: return tc_column_put_count(column, row, value);
    case TC_TAKES_NANOSECONDS:
        /* A tie is the decoder's to settle. */
        rest = value % 1000;
        return rest != 500 && rest != -500 &&
               tc_column_put_count(column, row, value / 1000 + (rest > 500) - (rest < -500));
    case TC_TAKES_FLOAT: return tc_column_put_float(column, row, (double)value);
    case TC_TAKES_DECIMAL: return tc_column_put_decimal(table, column, row, digits);
    case TC_TAKES_INT_CHOICE: return put_int_choice(column, row, value);
    default: return false;
    }
}

static bool put_uuid(tc_table *table, tc_column *column, size_t row, const uint8_t uuid[16]) {
    if (column->layout == TC_STORES_FIXED) return memcpy(column->values + row * 16, uuid, 16);
    uint8_t *place = tc_column_claim(table, column, row, 36);
    return place && tc_format_uuid(place, uuid, true);
}

bool tc_column_put_bytes(tc_table *table, tc_column *column, size_t row, tc_span bytes) {
    if (column->takes == TC_TAKES_UUID)
        return bytes.size == 16 && put_uuid(table, column, row, bytes.data);
    return column->takes == TC_TAKES_BYTES && tc_column_allows_length(column, bytes.size) &&
           store_bytes(table, column, row, bytes);
}

static bool put_base64(tc_table *table, tc_column *column, size_t row, tc_span text) {
    /* In lax parsing, this word is None. */
    if (text.size == 4 && (tc_load_be32(text.data) | 0x20202020) == tc_load_be32((uint8_t *)"null"))
        return false;
    size_t size = tc_base64_decoded_size(text.data, text.size);
    if (size == SIZE_MAX || !tc_column_allows_length(column, size)) return false;
    uint8_t *place = tc_column_claim(table, column, row, size);
    return place && tc_base64_decode(place, size, text.data);
}

static bool put_instant(tc_column *column, size_t row, tc_instant instant) {
    int64_t micros;
    return !__builtin_mul_overflow(instant.seconds, TC_MICROS_PER_SECOND, &micros) &&
           !__builtin_add_overflow(micros, instant.microsecond, &micros) &&
           tc_column_put_count(column, row, micros);
}

bool tc_column_put_parsed(tc_table *table, tc_column *column, size_t row, tc_span text,
                          bool has_base64) {
    const tc_column_key *choice;
    tc_moment moment;
    tc_instant length;
    uint8_t uuid[16];
    switch (column->takes) {
    case TC_TAKES_STR_CHOICE:
        choice = tc_lookup_find(&column->lookup, text)->value;
        return choice && store_int(column, row, choice - column->keys);
    case TC_TAKES_DATETIME:
        return tc_parse_datetime(text.data, text.size, &moment) && column->aware != !moment.aware &&
               put_instant(column, row, tc_moment_to_unix(&moment));
    case TC_TAKES_DATE:
        return tc_parse_date(text.data, text.size, &moment) &&
               tc_column_put_count(column, row,
                                   tc_moment_to_unix(&moment).seconds / TC_SECONDS_PER_DAY);
    case TC_TAKES_TIME:
        if (!tc_parse_time(text.data, text.size, &moment) || moment.aware) return false;
        return put_instant(column, row,
                           (tc_instant){moment.hour * 3600 + moment.minute * 60 + moment.second,
                                        moment.microsecond});
    case TC_TAKES_TIMEDELTA:
        return tc_parse_duration(text.data, text.size, &length) == TC_DURATION_VALID &&
               put_instant(column, row, length);
    case TC_TAKES_UUID:
        return tc_parse_uuid(text.data, text.size, uuid) && put_uuid(table, column, row, uuid);
    case TC_TAKES_DECIMAL: return tc_column_put_decimal(table, column, row, text);
    case TC_TAKES_BYTES: return has_base64 && put_base64(table, column, row, text);
    default: return false;
    }
}

static tc_span stored(const tc_column *column, size_t row) {
    if (column->layout != TC_STORES_BYTES)
        return (tc_span){column->values + row * column->width, column->width};
    const int32_t *offsets = tc_column_offsets(column);
    return (tc_span){column->bytes + offsets[row], (size_t)(offsets[row + 1] - offsets[row])};
}

/* An open table of rows by hash. It refuses keys that crowd it, so no input makes it slow. */
bool tc_column_is_distinct(tc_table *table, const tc_column *keys, size_t first, size_t end) {
    enum { MOST_PROBES = 48 };
    const uint64_t odd = UINT64_C(0x9e3779b97f4a7c15);
    size_t slots = 8;
    while (slots < 4 * (end - first)) slots *= 2;
    uint32_t *rows = (uint32_t *)tc_table_scratch(table, slots * sizeof *rows);
    if (!rows) return false;
    memset(rows, 0xff, slots * sizeof *rows);
    for (size_t row = first; row < end; row++) {
        tc_span text = stored(keys, row);
        tc_lookup_entry ends = tc_lookup_key(text);
        uint64_t hash = ends.head * odd + ends.tail + text.size;
        for (size_t i = 8; i + 8 < text.size; i += 8)
            hash = (hash ^ hash >> 32) * odd + tc_load_le64(text.data + i);
        size_t slot = (size_t)((hash ^ hash >> 32) * odd >> 32), probes = 0;
        for (; rows[slot &= slots - 1] != UINT32_MAX; slot++) {
            tc_span other = stored(keys, rows[slot]);
            if (++probes > MOST_PROBES ||
                (other.size == text.size && memcmp(other.data, text.data, text.size) == 0))
                return false;
        }
        rows[slot] = (uint32_t)row;
    }
    return true;
}
