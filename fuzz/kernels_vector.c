/* The kernels that differ between instruction sets. This is compiled once for each. */
#include <inttypes.h>

#include "kernels.h"
#include "text/escape.h"
#include "text/float_batch.h"
#include "text/number_parse.h"
#include "text/spaces.h"
#include "text/utf8_check.h"

typedef enum { VERBATIM, ESCAPED, ASCII_ONLY } spelling;

/* RFC 3629, a bit at a time. */
static size_t plain_utf8(uint8_t *out, uint32_t point) {
    size_t size = point < 0x80 ? 1 : point < 0x800 ? 2 : point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, point >>= 6) out[i] = (uint8_t)(0x80 | (point & 0x3f));
    out[0] = (uint8_t)(size == 1 ? point : (0xff00 >> size & 0xff) | point);
    return size;
}

/* Text is valid if it is the only spelling of scalar values. Returns their count, or SIZE_MAX. */
static size_t plain_points(uint32_t *points, const uint8_t *text, size_t size) {
    size_t count = 0;
    for (size_t at = 0, length; at < size; at += length) {
        uint8_t lead = text[at], again[4];
        length = lead < 0x80 ? 1 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
        if (length > size - at) return SIZE_MAX;
        uint32_t point = length == 1 ? lead : lead & 0x7fu >> length;
        for (size_t i = 1; i < length; i++) point = point << 6 | (text[at + i] & 0x3fu);
        if (point > 0x10ffff || (point >= 0xd800 && point <= 0xdfff) ||
            !is_text(text + at, text + at + length, again, plain_utf8(again, point)))
            return SIZE_MAX;
        points[count++] = point;
    }
    return count;
}

static size_t plain_spelling(uint8_t *out, uint32_t point, spelling how) {
    static const char named[] = "\"\\\b\f\n\r\t", letters[] = "\"\\bfnrt";
    const char *name = point > 0 && point < 0x80 ? strchr(named, (int)point) : NULL;
    if (how != VERBATIM && name) return (size_t)sprintf((char *)out, "\\%c", letters[name - named]);
    if (how == VERBATIM || (point >= 0x20 && (how == ESCAPED || point < 0x7f)))
        return plain_utf8(out, point);
    if (point < 0x10000) return (size_t)sprintf((char *)out, "\\u%04x", point);
    return (size_t)sprintf((char *)out, "\\u%04x\\u%04x", 0xd7c0 + (point >> 10),
                           0xdc00 + (point & 0x3ff));
}

static void check_encoding(const uint32_t *points, size_t count, int width) {
    uint8_t *block = exactly(TC_LOOKBEHIND + (count + 1) * (size_t)width),
            *start = block + TC_LOOKBEHIND;
    uint8_t *expected = exactly(12 * count + 1);
    memset(block, '"', TC_LOOKBEHIND);
    for (size_t i = 0; i < count; i++) {
        if (width == 1) start[i] = (uint8_t)points[i];
        if (width == 2) ((uint16_t *)start)[i] = (uint16_t)points[i];
        if (width == 4) ((uint32_t *)start)[i] = points[i];
    }
    for (spelling how = VERBATIM; how <= ASCII_ONLY; how++) {
        size_t size = 0, done = 0;
        for (; done < count && (points[done] < 0xd800 || points[done] > 0xdfff); done++)
            size += plain_spelling(expected + size, points[done], how);
        tc_points run = {start, start + count * (size_t)width, width};
        REQUIRE(how != VERBATIM || done < count || tc_utf8_encoded_size(run) == size);
        uint8_t *out = exactly(size + TC_WIDEST_VEC);
        uint8_t *end = how == VERBATIM  ? tc_utf8_encode(out, &run)
                       : how == ESCAPED ? tc_utf8_encode_escaped(out, &run)
                                        : tc_escape_to_ascii(out, &run);
        REQUIRE(is_text(out, end, expected, size));
        REQUIRE(run.at == start + done * (size_t)width);
        release(out);
    }
    release(expected);
    release(block);
}

/* What follows the text would mend a sequence that is cut off, or spoil a whole one. */
static bool is_valid_in_input(const uint8_t *text, size_t size) {
    size_t after = size * 7 % TC_WIDEST_VEC;
    uint8_t *input = memcpy(exactly(size + after), text, size);
    memset(input + size, 0xa0, after);
    bool is_valid = tc_utf8_is_valid(input, size, input + size + after);
    release(input);
    return is_valid;
}

static void check_utf8(const uint8_t *text, size_t size) {
    uint32_t *points = (uint32_t *)exactly(4 * size), highest = 0;
    size_t count = plain_points(points, text, size);
    tc_utf8_extent extent = tc_utf8_measure(text, size);
    REQUIRE((extent.ceiling == 0) == (count == SIZE_MAX));
    REQUIRE(is_valid_in_input(text, size) == (count != SIZE_MAX));
    if (count == SIZE_MAX) {
        /* Text that has changed since it was measured. */
        for (int width = 1; width <= 4; width *= 2) {
            uint8_t *out = exactly(size / 3 * (size_t)width);
            tc_utf8_decode(out, width, size / 3, text, size);
            for (size_t i = 0; i < size / 3; i++)
                REQUIRE(tc_point_at(out + i * (size_t)width, width) <= 0x10ffff);
            release(out);
        }
    } else {
        for (size_t i = 0; i < count; i++) highest = points[i] > highest ? points[i] : highest;
        int width = highest <= 0xff ? 1 : highest <= 0xffff ? 2 : 4;
        REQUIRE(extent.count == count);
        REQUIRE(extent.ceiling == (highest <= 0x7f ? 0x7f
                                   : width == 4    ? 0x10ffff
                                                   : (1u << 8 * width) - 1));
        uint8_t *out = exactly(count * (size_t)width);
        tc_utf8_decode(out, width, count, text, size);
        for (size_t i = 0; i < count; i++)
            REQUIRE(tc_point_at(out + i * (size_t)width, width) == points[i]);
        release(out);
        check_encoding(points, count, width);
        if (width > 1) {
            /* The same with a lone surrogate somewhere. */
            points[(size * 31 + highest) % count] = 0xd800 + (uint32_t)(size % 2 * 0x7ff);
            check_encoding(points, count, width);
        }
    }
    release(points);
}

/* The input as code points of one width, surrogates included. */
static void check_points(const uint8_t *data, size_t size) {
    size_t width = (size_t)1 << size % 3, count = size / width;
    uint32_t *points = (uint32_t *)exactly(4 * count);
    for (size_t i = 0; i < count; i++)
        points[i] = (uint32_t)(tc_load_be(data + i * width, width) % 0x110000);
    check_encoding(points, count, (int)width);
    release(points);
}

static void check_escapes(const uint8_t *data, size_t size) {
#if defined(TC_ISA_AVX2) && defined(TC_REPLAYING)
    /* Its loads take whole words, so the text must be aligned as a str's is. */
    size -= size % 4;
#endif
    uint8_t *block = exactly(TC_LOOKBEHIND + size), *text = block + TC_LOOKBEHIND;
    uint8_t *out = exactly(6 * size + 2 * (size_t)TC_WIDEST_VEC), *expected = exactly(6 * size + 1);
    memset(block, '"', TC_LOOKBEHIND);
    memcpy(text, data, size);
    size_t length = 0;
    for (size_t i = 0; i < size; i++) {
        expected[length] = data[i];
        length += data[i] < 0x80 ? plain_spelling(expected + length, data[i], ESCAPED) : 1;
    }
    REQUIRE(is_text(out, tc_escape_utf8(out, text, text + size), expected, length));
    release(expected);
    release(out);
    release(block);
}

static void check_spaces(const uint8_t *data, size_t size) {
    size_t spaces = 0;
    while (spaces < size && data[spaces] && strchr(" \t\r\n", data[spaces])) spaces++;
    REQUIRE(tc_skip_spaces(data, data + size) == data + spaces);
}

static void check_parsing(const uint8_t *data, size_t size) {
    tc_number fast = tc_parse_number(data, data + size);
    tc_number plain = tc_parse_number_plain(data, data + size);
    REQUIRE(fast.kind == plain.kind && fast.end == plain.end && fast.integer == plain.integer);
}

/* A double of one of four kinds, which between them reach every turn of the formatters. */
static double double_from(uint64_t bits, int64_t integer, size_t kind) {
    double power = (double)tc_small_powers_of_ten[(bits >> 6) % 20];
    if (kind == 0) return tc_double_from_bits(bits);
    if (kind == 1) return (double)integer / power;
    uint64_t mixed = tc_multiply(bits, UINT64_C(0x9e3779b97f4a7c15)).high ^ bits << 32;
    /* A number with few digits, or a neighbour of one: these lie at the edges of carries. */
    if (kind == 2) {
        double scale = (double)tc_small_powers_of_ten[mixed % 17];
        double round = (double)(1 + (mixed >> 8) % (mixed >> 7 & 1 ? 1 : 999)) * scale / power;
        return tc_double_from_bits(tc_double_bits(round) + (mixed >> 20) % 3 - 1);
    }
    /* In or just outside the everyday range. Few bits make for ties in the last digit. */
    uint64_t exponent = 1023 + TC_LOWEST_EVERYDAY - 1 + mixed % (TC_EVERYDAY_COUNT + 2);
    size_t zeros = mixed >> 8 & 1 ? (mixed >> 9) % 53 : 0;
    uint64_t fraction = ((mixed ^ bits) & (TC_HIDDEN_BIT - 1)) >> zeros << zeros;
    return tc_double_from_bits((mixed & TC_SIGN_BIT) | exponent << 52 | fraction);
}

/* Each eight bytes as an integer, and as a double. */
static void check_formatting(const uint8_t *data, size_t size) {
    enum { MOST = 64 };
    size_t count = tc_min(size / 8, MOST);
    double *values = (double *)exactly(count * sizeof(double));
    uint8_t *out = exactly(TC_NUMBER_ROOM), *expected = exactly(TC_NUMBER_ROOM);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = tc_load_le64(data + 8 * i);
        int64_t integer = (int64_t)bits >> bits % 64;
        int length = sprintf((char *)expected, "%" PRId64, integer);
        REQUIRE(is_text(out, tc_format_signed(out, integer), expected, (size_t)length));
        length = sprintf((char *)expected, "%" PRIu64, bits);
        REQUIRE(is_text(out, tc_format_unsigned(out, bits), expected, (size_t)length));
        values[i] = double_from(bits, integer, size % 4);
    }
#ifdef TC_FLOAT_BATCHES
    tc_float_batch batch;
    tc_float_batch_prepare(&batch, values, count);
#endif
    for (size_t i = 0; i < count; i++) {
        double magnitude = values[i] < 0 ? -values[i] : values[i];
        bool everyday = magnitude >= 1e-5 && magnitude < 0x1p52;
        size_t length = everyday ? (size_t)(tc_format_double(expected, values[i]) - expected) : 0;
        uint8_t *end = tc_format_everyday_double(out, values[i]);
        REQUIRE(everyday ? is_text(out, end, expected, length) : !end);
#ifdef TC_FLOAT_BATCHES
        end = tc_float_batch_format(out, &batch, i);
        REQUIRE(everyday ? is_text(out, end, expected, length) : !end);
#endif
    }
    release(expected);
    release(out);
    release(values);
}

void TC_ISA_SYMBOL(check_vectors)(const uint8_t *data, size_t size) {
    check_utf8(data, size);
    check_points(data, size);
    check_escapes(data, size);
    check_spaces(data, size);
    check_parsing(data, size);
    check_formatting(data, size);
}
