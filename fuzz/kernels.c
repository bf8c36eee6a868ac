/* The fuzzer of src/text. The references are the C library's, or loops too plain to be wrong. */
#include "kernels.h"

#include <ctype.h>
#include <errno.h>
#include <regex.h>
#include <time.h>

#include "text/base64.h"
#include "text/binary_parse.h"
#include "text/float_format.h"
#include "text/number_parse.h"
#include "text/time_parse.h"

#define DECLARE_CHECK(isa, unused) vector_check check_vectors_##isa;
#define CHECK_ADDRESS(isa, unused) check_vectors_##isa,
TC_EACH_ISA(DECLARE_CHECK, )

static regex_t number_grammar;

static void check_parsing(const uint8_t *data, size_t size) {
    tc_number number = tc_parse_number_plain(data, data + size);
    REQUIRE(data <= number.end && number.end <= data + size);
    char *text = strndup((const char *)data, size);
    regmatch_t match;
    bool matches = regexec(&number_grammar, text, 1, &match, 0) == 0;
    if (number.kind == TC_NUMBER_INVALID) {
        /* What starts as a number is invalid only if it goes on like a longer one. */
        REQUIRE(!matches || (text[match.rm_eo] && strchr("0123456789.eE", text[match.rm_eo])));
    } else {
        REQUIRE(matches && data + match.rm_eo == number.end);
        text[match.rm_eo] = 0;
        errno = 0;
        long long integer = strtoll(text, NULL, 10);
        if (!strpbrk(text, ".eE"))
            REQUIRE(errno ? number.kind == TC_NUMBER_BIG_INT
                          : number.kind == TC_NUMBER_INT && number.integer == integer);
        else if (number.kind != TC_NUMBER_HARD_FLOAT)
            REQUIRE(number.kind == TC_NUMBER_FLOAT &&
                    tc_double_bits(number.real) == tc_double_bits(strtod(text, NULL)));
    }
    free(text);
}

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (text += strcspn(text, "123456789"); *text && *text != 'e'; text++) {
        count += *text != '.';
        zeros = *text == '0' ? zeros + 1 : *text == '.' ? zeros : 0;
    }
    return count - zeros;
}

/* The text reads back as the value, and the nearest one with a digit less does not. */
static void check_double(double value, uint8_t *(*format)(uint8_t *, double)) {
    char *text = (char *)exactly(TC_NUMBER_ROOM), shorter[TC_NUMBER_ROOM];
    *format((uint8_t *)text, value) = 0;
    REQUIRE(strtod(text, NULL) == value);
    int count = significant_digits(text);
    if (count > 1) {
        (void)snprintf(shorter, sizeof shorter, "%.*e", count - 2, value);
        REQUIRE(strtod(shorter, NULL) != value);
    }
    check_parsing((const uint8_t *)text, strlen(text));
    release(text);
}

static void check_floats(uint64_t bits) {
    if (tc_is_finite(tc_double_from_bits(bits))) {
        check_double(tc_double_from_bits(bits), tc_format_double);
        check_double(tc_double_from_bits(bits), tc_format_double_ecmascript);
    }
    float narrow = tc_float_from_bits((uint32_t)bits);
    double shortened = narrow;
    if (!tc_is_finite(shortened)) return;
    char text[TC_NUMBER_ROOM];
    tc_shorten_floats(&shortened, 1, 24, -149);
    *tc_format_double((uint8_t *)text, shortened) = 0;
    REQUIRE(strtof(text, NULL) == narrow && significant_digits(text) <= 9);
}

static void check_base64(const uint8_t *data, size_t size) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    size_t length = tc_base64_size(size);
    uint8_t *text = exactly(length), *back = exactly(size);
    REQUIRE(tc_base64_encode(text, data, size) == text + length);
    for (size_t i = 0; i < length; i++) {
        size_t at = 6 * i / 8;
        unsigned pair = at < size ? data[at] << 8 | (at + 1 < size ? data[at + 1] : 0) : 0;
        REQUIRE(text[i] == (at < size ? digits[pair >> (10 - 6 * i % 8) & 63] : '='));
    }
    REQUIRE(tc_base64_decoded_size(text, length) == size && tc_base64_decode(back, size, text));
    REQUIRE(memcmp(back, data, size) == 0);
    release(back);
    release(text);

    size_t count = tc_base64_decoded_size(data, size), sound = 0;
    REQUIRE((count == SIZE_MAX) == (size % 4 != 0));
    if (count == SIZE_MAX) return;
    while (sound < size && data[sound] && strchr(digits, data[sound])) sound++;
    back = exactly(count);
    REQUIRE(tc_base64_decode(back, count, data) ==
            (size - sound <= 2 && memcmp(data + sound, "==", size - sound) == 0));
    release(back);
}

static void check_uuid(const uint8_t *data, size_t size) {
    bool valid = size == 32 || size == 36;
    for (size_t i = 0; valid && i < size; i++)
        valid = size == 36 && i >= 8 && i <= 23 && i % 5 == 3 ? data[i] == '-' : isxdigit(data[i]);
    uint8_t uuid[16], text[36];
    REQUIRE(tc_parse_uuid(data, size, uuid) == valid);
    if (!valid) return;
    REQUIRE(tc_format_uuid(text, uuid, size == 36) == text + size);
    for (size_t i = 0; i < size; i++) REQUIRE(text[i] == tolower(data[i]));
}

static bool same_instant(tc_instant a, tc_instant b) {
    return a.seconds == b.seconds && a.microsecond == b.microsecond;
}

/* The moment is in the calendar, and its text reads back. */
static void check_moment(const tc_moment *m) {
    struct tm fields = {.tm_year = m->year - 1900,
                        .tm_mon = m->month - 1,
                        .tm_mday = m->day,
                        .tm_hour = m->hour,
                        .tm_min = m->minute,
                        .tm_sec = m->second};
    tc_instant instant = {timegm(&fields) - m->offset / TC_MICROS_PER_SECOND, m->microsecond};
    REQUIRE(m->year >= 1 && m->year <= 9999 && fields.tm_mday == m->day &&
            fields.tm_mon == m->month - 1 && fields.tm_hour == m->hour);
    REQUIRE(same_instant(tc_moment_to_unix(m), instant));
    uint8_t *text = exactly(TC_TIME_ROOM);
    tc_moment again = {0};
    REQUIRE(tc_parse_datetime(text, (size_t)(tc_format_datetime(text, m) - text), &again));
    REQUIRE(again.aware == m->aware && same_instant(tc_moment_to_unix(&again), instant));
    release(text);
}

static void check_duration(tc_instant length) {
    uint8_t *text = exactly(TC_TIME_ROOM);
    size_t size = (size_t)(tc_format_duration(text, length) - text);
    tc_instant again;
    REQUIRE(tc_parse_duration(text, size, &again) == TC_DURATION_VALID);
    REQUIRE(same_instant(again, length));
    release(text);
}

static void check_times(const uint8_t *data, size_t size, uint64_t bits) {
    tc_moment moment = {0}, date = {0}, time = {.year = 1, .month = 1, .day = 1};
    tc_instant instant;
    if (tc_parse_datetime(data, size, &moment)) check_moment(&moment);
    if (tc_parse_date(data, size, &date)) check_moment(&date);
    if (tc_parse_time(data, size, &time)) {
        time.year = time.month = time.day = 1;
        check_moment(&time);
    }
    if (tc_parse_duration(data, size, &instant) == TC_DURATION_VALID) check_duration(instant);

    instant = (tc_instant){(int64_t)bits >> 25, (int32_t)(bits % 1000000)};
    check_duration(instant);
    bool in_range = TC_EARLIEST_SECOND <= instant.seconds && instant.seconds <= TC_LATEST_SECOND;
    REQUIRE(tc_moment_from_unix(instant, &moment) == in_range);
    if (!in_range) return;
    REQUIRE(same_instant(tc_moment_to_unix(&moment), instant));
    check_moment(&moment);
}

int LLVMFuzzerInitialize(TC_UNUSED int *argc, TC_UNUSED char ***argv) {
    REQUIRE(regcomp(&number_grammar, "^-?(0|[1-9][0-9]*)(\\.[0-9]+)?([eE][-+]?[0-9]+)?",
                    REG_EXTENDED) == 0);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static vector_check *const vector_checks[] = {TC_EACH_ISA(CHECK_ADDRESS, )};
    if (size == 0) return 0;
    for (tc_isa isa = 0; isa <= tc_isa_best(); isa++) vector_checks[isa](data, size);
    uint64_t bits = size >= 8 ? tc_load_le64(data) : data[0];
    check_parsing(data, size);
    check_floats(bits);
    check_base64(data, size);
    check_uuid(data, size);
    check_times(data, size, bits);
    return 0;
}
