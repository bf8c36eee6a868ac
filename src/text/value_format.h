/* The text of dates, times, UUIDs and short decimals, inline for the loops that write many. Each
 * tc_put function needs TC_TIME_ROOM at p, and each size is that of the text that it writes. */
#ifndef TC_TEXT_VALUE_FORMAT_H
#define TC_TEXT_VALUE_FORMAT_H

#include "text/base64.h"
#include "text/digits.h"
#include "text/rfc3339.h"

/* Three numbers below 100 as two digits each, with `between` after the first two. */
TC_INLINE uint64_t tc_three_fields(int first, int second, int third, char between) {
    const uint64_t lanes = UINT64_C(0x0001000001000001);
    uint64_t values = (uint64_t)first | (uint64_t)second << 24 | (uint64_t)third << 48;
    uint64_t tens = values * 103 >> 10 & 15 * lanes; /* 103 / 2^10 is a tenth, closely enough */
    return (tens | (values - 10 * tens) << 8) + 0x3030 * lanes + ((uint64_t)between * lanes >> 8);
}

/* value < 100. Writes 2 bytes. */
TC_INLINE uint8_t *tc_put_pair(uint8_t *p, size_t value) {
    memcpy(p, tc_digit_triples[value] + 1, 2);
    return p + 2;
}

enum { TC_DATE_SIZE = sizeof "2000-01-01" - 1 };

TC_INLINE uint8_t *tc_put_date(uint8_t *p, const tc_moment *moment) {
    unsigned century = (unsigned)moment->year / 100;
    int year = moment->year - 100 * (int)century;
    tc_store_le64(tc_put_pair(p, century), tc_three_fields(year, moment->month, moment->day, '-'));
    return p + TC_DATE_SIZE;
}

/* As in +05:30. A whole day is written as 23:59. */
TC_INLINE uint8_t *tc_put_offset(uint8_t *p, bool behind, unsigned minutes) {
    minutes = (unsigned)tc_min(minutes, 24 * 60 - 1);
    p[0] = behind ? '-' : '+';
    tc_put_pair(p + 1, minutes / 60);
    p[3] = ':';
    return tc_put_pair(p + 4, minutes % 60);
}

/* The size of the offset, rounded to minutes, which is all that the notation holds. */
TC_INLINE unsigned tc_offset_minutes(const tc_moment *moment) {
    uint64_t size = (uint64_t)(moment->offset < 0 ? -moment->offset : moment->offset);
    return size ? ((unsigned)(size / TC_MICROS_PER_SECOND) + 29) / 60 : 0;
}

TC_INLINE size_t tc_time_size(const tc_moment *moment) {
    size_t fraction = moment->nanosecond ? 10 : moment->microsecond ? 7 : 0;
    size_t zone = !moment->aware ? 0 : moment->utc_in_digits || tc_offset_minutes(moment) ? 6 : 1;
    return sizeof "00:00:00" - 1 + fraction + zone;
}

TC_INLINE uint8_t *tc_put_time(uint8_t *p, const tc_moment *moment) {
    tc_store_le64(p, tc_three_fields(moment->hour, moment->minute, moment->second, ':'));
    p += 8;
    if (moment->microsecond || moment->nanosecond) {
        unsigned micros = (unsigned)moment->microsecond;
        *p = '.';
        p = tc_format_triple(tc_format_triple(p + 1, micros / 1000), micros % 1000);
        if (tc_unlikely(moment->nanosecond)) p = tc_format_triple(p, (size_t)moment->nanosecond);
    }
    if (!moment->aware) return p;
    unsigned minutes = tc_offset_minutes(moment);
    if (minutes > 0 || moment->utc_in_digits) return tc_put_offset(p, moment->offset < 0, minutes);
    *p = 'Z';
    return p + 1;
}

TC_INLINE uint8_t *tc_put_datetime(uint8_t *p, const tc_moment *moment) {
    p = tc_put_date(p, moment);
    *p = 'T';
    return tc_put_time(p + 1, moment);
}

TC_INLINE size_t tc_uuid_size(bool hyphens) { return hyphens ? 36 : 32; }

TC_INLINE uint8_t *tc_put_uuid(uint8_t *p, tc_u128 value, bool hyphens) {
#if defined(TC_VEC_X86) && defined(__SSSE3__)
    if (tc_likely(hyphens)) {
        enum { GAP = -1 };
        const __m128i hex = tc_load128("0123456789abcdef"), low_bits = _mm_set1_epi8(15);
        __m128i bytes = _mm_set_epi64x((long long)__builtin_bswap64(value.low),
                                       (long long)__builtin_bswap64(value.high));
        __m128i firsts = _mm_shuffle_epi8(hex, _mm_and_si128(_mm_srli_epi16(bytes, 4), low_bits));
        __m128i seconds = _mm_shuffle_epi8(hex, _mm_and_si128(bytes, low_bits));
        __m128i front = _mm_unpacklo_epi8(firsts, seconds);
        __m128i back = _mm_unpackhi_epi8(firsts, seconds);
        /* The middle is digits 8 to 19 with the four hyphens. A gap is zero, which is below '-'. */
        __m128i middle = _mm_shuffle_epi8(
            _mm_alignr_epi8(back, front, 8),
            _mm_setr_epi8(GAP, 0, 1, 2, 3, GAP, 4, 5, 6, 7, GAP, 8, 9, 10, 11, GAP));
        tc_store128(p, front);
        tc_store128(p + 20, back);
        tc_store128(p + 8, _mm_max_epu8(middle, _mm_set1_epi8('-')));
        return p + tc_uuid_size(true);
    }
#endif
    uint8_t bytes[16];
    tc_store_be64(bytes, value.high);
    tc_store_be64(bytes + 8, value.low);
    return tc_format_uuid(p, bytes, hyphens);
}

enum { TC_MOST_PLACES = 16 };

/* coefficient / 10^places, where the coefficient has `digits` digits. */
typedef struct {
    uint64_t coefficient;
    size_t digits, places;
    bool negative;
} tc_fixed_point;

TC_INLINE size_t tc_fixed_point_size(const tc_fixed_point *value) {
    return value->negative + tc_max(value->digits, value->places + 1) + (value->places > 0);
}

TC_INLINE uint8_t *tc_put_fixed_point(uint8_t *p, const tc_fixed_point *value) {
    uint64_t scale = tc_powers_of_five[value->places] << value->places;
    uint64_t fraction = value->coefficient % scale;
    *p = '-';
    p = tc_format_unsigned(p + value->negative, value->coefficient / scale);
    if (value->places == 0) return p;
    *p++ = '.';
    if (value->places <= 8) return tc_format_padded(p, fraction, value->places);
    tc_digits_store(p, tc_sixteen_digits(fraction), TC_MOST_PLACES - value->places);
    return p + value->places;
}

#endif
