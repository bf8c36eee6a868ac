#include "cpy/assembly.h"

#include "cpy/peek.h"

PyObject *tc_decimal_assemble(PyTypeObject *type, tc_span text) {
    enum { LONGEST = 19, NEGATIVE = 1 };
    bool negative = text.size > 0 && *text.data == '-';
    const uint8_t *first = text.data + negative, *end = text.data + text.size, *point = NULL;
    if (first == end || end - first > LONGEST) return NULL;
    uint64_t coefficient = 0;
    int64_t digits = 0;
    for (const uint8_t *p = first; p < end; p++) {
        if (*p == '.' && !point && p > first) {
            point = p;
            continue;
        }
        if (*p < '0' || *p > '9') return NULL;
        coefficient = 10 * coefficient + (uint64_t)(*p - '0');
        digits += coefficient != 0;
    }
    tc_decimal_object *decimal = (tc_decimal_object *)type->tp_alloc(type, 0);
    if (!decimal) return NULL;
    decimal->hash = -1;
    decimal->flags = TC_DECIMAL_IN_PLACE | (negative ? NEGATIVE : 0);
    decimal->exponent = point ? point + 1 - end : 0;
    decimal->digits = digits ? digits : 1;
    decimal->word_count = 1;
    decimal->capacity = TC_COUNT_OF(decimal->own_words);
    decimal->words = decimal->own_words;
    decimal->own_words[0] = coefficient;
    return (PyObject *)decimal;
}
