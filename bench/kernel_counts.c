/* The work whose instructions bench/kernel_counts.py counts, for one instruction set. Each case
 * prints its name and how many characters or numbers it has, and runs between two calls of mark. */
#include <stdio.h>
#include <stdlib.h>

#include "text/float_batch.h"
#include "text/utf8_check.h"

enum { LONGEST = 1024, MOST_STRINGS = 32, NUMBERS = 4 * TC_FLOAT_BATCH };

/* An array of code points as a str holds it, and the same text in UTF-8. */
typedef struct {
    _Alignas(16) uint8_t header[TC_LOOKBEHIND], points[4 * (LONGEST + 1)];
    uint8_t utf8[4 * LONGEST + TC_WIDEST_VEC];
    size_t count, size;
    int width;
} string;

static const struct {
    const char *name;
    const uint32_t *text;
} scripts[] = {
    {"Latin-1", U"Le marché ouvre à sept heures, et les élèves y achètent du café, des pêches "
                U"mûres et une crêpe avant la première leçon.\n"},
    {"Cyrillic", U"Рынок открывается в семь часов, и ученики покупают там кофе, спелые персики и "
                 U"блины перед первым уроком.\n"},
    {"CJK", U"市場は七時に開き、生徒たちは最初の授業の前にコーヒーと熟した桃を買います。"
            U"市场七点开门，学生们在第一节课之前买咖啡和桃子。\n"},
    {"emoji", U"😀🍑🥞🎒🚌🌞📚🎉👍🏽🐈🌍🚀"},
    {"mixed", U"Order 1742 for Zoë: \"персики\" and 咖啡, €12.50 😀 ships on Monday from München "
              U"to 東京 🚀 with tracking.\n"},
    {"quoted", U"{\"имя\":\"Зоя\",\"город\":\"Омск\",\"заказ\":[\"чай\",\"咖啡\"],\"id\":1742}\n"},
    {"English", U"The market opens at seven, and the pupils buy coffee, ripe peaches and a pancake "
                U"there before the day’s first lesson begins in the old school by the river.\n"},
};

static const struct {
    const char *name;
    size_t shortest, longest;
} lengths[] = {{"1-4", 1, 4}, {"5-32", 5, 32}, {"1024", LONGEST, LONGEST}};

static string strings[MOST_STRINGS];
static _Alignas(16) uint8_t output[6 * LONGEST + NUMBERS * TC_NUMBER_ROOM];

__attribute__((noinline)) void mark(void) { __asm__ volatile("" ::: "memory"); }

/* Keeps the compiler from dropping the work that led to a value, or to the output. */
#define KEEP(value) __asm__ volatile("" : : "r"(value), "r"(output) : "memory")

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return state >> 11;
}

/* Takes `count` characters of the endlessly repeated text, from a place where not all are ASCII:
 * ASCII never reaches these kernels. */
static void cut(string *s, const uint32_t *text, size_t count) {
    size_t period = 0, first;
    uint32_t bits = 0;
    while (text[period]) period++;
    while (bits < 0x80) {
        first = next_random() % period;
        for (size_t i = 0; i < count; i++) bits |= text[(first + i) % period];
    }
    s->count = count;
    s->width = bits <= 0xff ? 1 : bits <= 0xffff ? 2 : 4;
    uint8_t *end = s->utf8;
    for (size_t i = 0; i < count; i++) {
        uint32_t point = text[(first + i) % period];
        tc_store_le32(s->points + i * (size_t)s->width, point);
        end = tc_utf8_put(end, point);
    }
    s->size = (size_t)(end - s->utf8);
}

static tc_points points_of(const string *s) {
    return (tc_points){s->points, s->points + s->count * (size_t)s->width, s->width};
}

static void encode(const string *s) {
    tc_points points = points_of(s);
    KEEP(tc_utf8_encode(output, &points));
}

static void escape(const string *s) {
    tc_points points = points_of(s);
    KEEP(tc_utf8_encode_escaped(output, &points));
}

static void validate(const string *s) {
    KEEP(tc_utf8_is_valid(s->utf8, s->size, s->utf8 + sizeof s->utf8));
}

static void decode(const string *s) {
    tc_utf8_decode(output, s->width, tc_utf8_measure(s->utf8, s->size).count, s->utf8, s->size);
}

static void count_text(void) {
    static const struct {
        const char *name;
        void (*run)(const string *);
    } tasks[] = {
        {"encode", encode}, {"escape", escape}, {"validate", validate}, {"decode", decode}};
    for (size_t script = 0; script < TC_COUNT_OF(scripts); script++) {
        for (size_t length = 0; length < TC_COUNT_OF(lengths); length++) {
            size_t shortest = lengths[length].shortest, total = 0;
            size_t choices = lengths[length].longest - shortest + 1;
            size_t count = choices == 1 ? 1 : MOST_STRINGS / choices * choices;
            for (size_t i = 0; i < count; i++) {
                cut(&strings[i], scripts[script].text, shortest + i % choices);
                total += strings[i].count;
            }
            for (size_t task = 0; task < TC_COUNT_OF(tasks); task++) {
                printf("%s, %s characters\t%s\t%zu\n", scripts[script].name, lengths[length].name,
                       tasks[task].name, total);
                mark();
                for (size_t i = 0; i < count; i++) tasks[task].run(&strings[i]);
                mark();
            }
        }
    }
}

TC_OUTLINE uint8_t *format_singly(uint8_t *p, const double *values, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!(p = tc_format_everyday_double(p, values[i]))) abort();
    return p;
}

/* As the JSON writer formats a list of floats. */
TC_OUTLINE uint8_t *format_run(uint8_t *p, const double *values, size_t count) {
#ifdef TC_FLOAT_BATCHES
    tc_float_batch batch;
    tc_float_batch_prepare(&batch, values, count);
    for (size_t i = 0; i < count; i++)
        if (!(p = tc_float_batch_format(p, &batch, i))) abort();
    return p;
#else
    return format_singly(p, values, count);
#endif
}

static void count_floats(const char *name, const double values[NUMBERS]) {
    static const struct {
        const char *name;
        uint8_t *(*format)(uint8_t *, const double *, size_t);
        size_t run;
    } tasks[] = {{"singly", format_singly, NUMBERS},
                 {"runs of 9", format_run, 9},
                 {"runs of 64", format_run, TC_FLOAT_BATCH}};
    for (size_t task = 0; task < TC_COUNT_OF(tasks); task++) {
        size_t run = tasks[task].run, total = NUMBERS / run * run;
        printf("%s\t%s\t%zu\n", name, tasks[task].name, total);
        mark();
        for (size_t i = 0; i < total; i += run) KEEP(tasks[task].format(output, values + i, run));
        mark();
    }
}

/* A known number of instructions, which shows that the trace has a line for each. */
TC_OUTLINE void calibrate(void) {
    mark();
    __asm__ volatile(".rept 1000\nnop\n.endr");
    mark();
}

int main(void) {
    calibrate();
    count_text();
    double values[NUMBERS];
    for (size_t i = 0; i < NUMBERS; i++) values[i] = (double)(1 + next_random() % 99999) / 100;
    count_floats("short decimals", values);
    for (size_t i = 0; i < NUMBERS; i++) values[i] = (double)next_random() * 0x1p-53 * 360 - 180;
    count_floats("full doubles", values);
    return 0;
}
