/* What is unfinished in input that may stop anywhere. engine/decode/templates/partial.h uses it. */
#ifndef TC_ENGINE_DECODE_CUT_H
#define TC_ENGINE_DECODE_CUT_H

#include "engine/options.h"

typedef struct tc_cut {
    const uint8_t *scalar; /* where the scalar that reaches the end starts, or else the end */
    bool is_text;          /* that is a string without its closing quote */
    bool is_number;        /* it is a number that could go on */
    bool text_was_read;
    int depth;
    /* Where each of the `depth` open containers starts, outermost first. The last is spare. */
    const uint8_t *containers[TC_MAX_DEPTH + 1];
} tc_cut;

#endif
