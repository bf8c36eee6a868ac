#include "text/number_parse.h"

const uint64_t tc_small_powers_of_ten[20] = {
    1,
    10,
    100,
    1000,
    10000,
    100000,
    1000000,
    10000000,
    TC_1E8,
    TC_1E8 * 10,
    TC_1E8 * 100,
    TC_1E8 * 1000,
    TC_1E8 * 10000,
    TC_1E8 * 100000,
    TC_1E8 * 1000000,
    TC_1E15,
    TC_1E16,
    TC_1E16 * 10,
    TC_1E16 * 100,
    TC_1E16 * 1000,
};

/* The first 19 significant digits of a number. */
typedef struct {
    uint64_t value;
    int64_t dropped; /* how many more there were */
} significand;

static const uint8_t *read_digits(const uint8_t *p, const uint8_t *end, significand *digits) {
    for (; p < end && tc_is_digit(*p); p++) {
        if (digits->value < TC_1E16 * 100)
            digits->value = digits->value * 10 + (uint64_t)(*p - '0');
        else
            digits->dropped++;
    }
    return p;
}

static tc_number unconverted(tc_number_kind kind, const uint8_t *end) {
    return (tc_number){kind, end, .integer = 0};
}

static tc_number to_float(significand digits, int64_t exponent, bool negative, const uint8_t *end) {
    uint64_t bits = 0, above = 0;
    exponent += digits.dropped;
    if (digits.value != 0 && exponent >= TC_LOWEST_POWER) {
        if (exponent > TC_HIGHEST_POWER || !tc_round_to_double(digits.value, (int)exponent, &bits))
            return unconverted(TC_NUMBER_HARD_FLOAT, end);
        if (digits.dropped &&
            !(tc_round_to_double(digits.value + 1, (int)exponent, &above) && above == bits))
            return unconverted(TC_NUMBER_HARD_FLOAT, end);
    }
    bits |= (uint64_t)negative << 63;
    return (tc_number){TC_NUMBER_FLOAT, end, .real = tc_double_from_bits(bits)};
}

tc_number tc_parse_number_near_end(const uint8_t *start, const uint8_t *end) {
    enum { SAFE_DIGITS = 18 };
    const uint8_t *p = start, *stop = end - start > SAFE_DIGITS ? start + SAFE_DIGITS : end;
    int64_t value = 0;
    for (; p < stop && tc_is_digit(*p); p++) value = value * 10 + (*p - '0');
    if (p == start || p == stop || *p == '.' || (*p | 0x20) == 'e' ||
        (*start == '0' && p > start + 1))
        return tc_parse_number_plain(start, end);
    return (tc_number){TC_NUMBER_INT, p, .integer = value};
}

tc_number tc_parse_number_plain(const uint8_t *p, const uint8_t *end) {
    bool negative = *p == '-';
    const uint8_t *first = p + negative;
    significand digits = {0, 0};
    p = read_digits(first, end, &digits);
    if (p == first) return unconverted(TC_NUMBER_INVALID, p);
    if (*first == '0' && p > first + 1) return unconverted(TC_NUMBER_INVALID, first + 1);

    const uint8_t *integer_end = p;
    int64_t exponent = 0;
    if (p < end && *p == '.') {
        first = p + 1;
        p = read_digits(first, end, &digits);
        if (p == first) return unconverted(TC_NUMBER_INVALID, p);
        exponent = first - p;
    }
    if (p < end && (*p | 0x20) == 'e') {
        p++;
        bool down = p < end && *p == '-';
        first = p + (down || (p < end && *p == '+'));
        significand written = {0, 0};
        p = read_digits(first, end, &written);
        if (p == first) return unconverted(TC_NUMBER_INVALID, p);
        /* No input has enough digits to make up for an exponent beyond this. */
        int64_t size = (int64_t)(written.value < TC_1E16 ? written.value : TC_1E16);
        exponent += down ? -size : size;
    }
    if (p != integer_end) return to_float(digits, exponent, negative, p);
    if (digits.dropped || digits.value > (uint64_t)INT64_MAX + negative)
        return unconverted(TC_NUMBER_BIG_INT, p);
    return (tc_number){TC_NUMBER_INT, p,
                       .integer = (int64_t)(negative ? 0 - digits.value : digits.value)};
}
