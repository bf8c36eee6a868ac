/* Stands in for libFuzzer on targets that lack it: runs a fuzzer on inputs from a fixed seed. */
#include "kernels.h"

#include <sys/mman.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { INPUTS = 30000, LONGEST = 300, SLOTS = 8, SLOT_SIZE = 1 << 16 };

/* Each input is made of a few neighbours in this list. */
/* clang-format off */
static const char *const pieces[] = {
    " ", "\t", "\n", "\"", "\\", "\x01", "\x7f", "abcdefghijklmnop",
    "a", "é", "ж", "€", "漢", "😀", "YWJj", "1234567",
    "0", "9", ".", "-", "e", "5", ",", "2024-02-29T01:02:03.456+05:30",
    /* The first and the last code point of each size and width, and those beside the surrogates. */
    "\x1f", "\xc2\x80", "\u00ff", "\u0100", "\u07ff", "\u0800", "\ud7ff", "\ue000", "\uffff",
    "\U00010000", "\U0010ffff",
    /* Those whose lower bytes look like a surrogate, a quote or a control character. */
    "\U0001d800", "\u0122", "\U0002000a",
    "A stretch of ASCII that fills several vectors, as most of the world's text does."};
/* clang-format on */

/* Each slot lies between two that cannot be touched. Its block is against one end or the other. */
static uint8_t *slots;
static bool is_taken[SLOTS], against_start;

static uint8_t *slot_at(size_t index) { return slots + (2 * index + 1) * SLOT_SIZE; }

static void map_slots(void) {
    slots = mmap(NULL, (2 * SLOTS + 1) * SLOT_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(slots != MAP_FAILED);
    for (size_t i = 0; i < SLOTS; i++)
        REQUIRE(mprotect(slot_at(i), SLOT_SIZE, PROT_READ | PROT_WRITE) == 0);
}

uint8_t *exactly(size_t size) {
    size_t i = 0;
    while (i < SLOTS && is_taken[i]) i++;
    REQUIRE(i < SLOTS && size <= SLOT_SIZE);
    is_taken[i] = true;
    uint8_t *block = slot_at(i) + (against_start ? 0 : SLOT_SIZE - size);
    /* What an earlier check left here might be the right answer. */
    return memset(block, 0xa5, size);
}

void release(void *block) { is_taken[((uint8_t *)block - slot_at(0)) / (2 * SLOT_SIZE)] = false; }

static uint64_t next_random(void) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return state >> 33;
}

int main(int argc, char **argv) {
    map_slots();
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 0; i < INPUTS; i++) {
        uint8_t text[2 * LONGEST];
        size_t size = 0, wanted = 1 + next_random() % (i % 2 ? LONGEST : 70);
        size_t first = next_random(), variety = 1 + next_random() % 8;
        while (size < wanted) {
            const char *piece = pieces[(first + next_random() % variety) % TC_COUNT_OF(pieces)];
            for (; *piece; piece++) text[size++] = (uint8_t)*piece;
        }
        for (size_t damage = i % 3 ? (size_t)(i % 3 == 1) * (1 + i % 2 * size) : 0; damage--;)
            text[next_random() % size] = (uint8_t)next_random();
        against_start = next_random() % 4 == 0;
        uint8_t *input = memcpy(exactly(size), text, size);
        LLVMFuzzerTestOneInput(input, size);
        release(input);
    }
    printf("%d inputs agree on the sets up to %s\n", INPUTS, tc_isa_names[tc_isa_best()]);
    return 0;
}
