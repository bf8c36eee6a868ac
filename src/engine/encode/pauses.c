/* What a long call does between values: it lets signal handlers run, and looks for a cycle.
 *
 * Neither can be done at a milestone itself, where the walk has borrowed references. So a milestone
 * only empties the encoder's inline types. The next value then takes the path on which everything
 * is held, and resumes there. The loops need no test of their own for this. */
#include "cpy/signals.h"
#include "engine/encode/encoder.h"

void tc_encoder_pause(tc_out *out) {
    tc_encoder *e = (tc_encoder *)out;
    if (e->is_paused) return;
    e->is_paused = true;
    e->paused_types = e->inline_types;
    e->inline_types = (tc_inline_types){0};
}

/* Whether an object is open so often that it must contain itself. A few times are no proof: a hook
 * may give an object back, or break a cycle on seeing it again. */
static bool has_cycle(const tc_held *innermost) {
    enum { PROOF = 4 };
    for (const tc_held *held = innermost; held; held = held->outer) {
        int count = 0;
        for (const tc_held *other = held; other; other = other->outer)
            count += other->object == held->object;
        if (count >= PROOF) return true;
    }
    return false;
}

int tc_encoder_resume(tc_encoder *e) {
    e->inline_types = e->paused_types;
    e->is_paused = false;
    /* A cycle goes ever deeper, so it is enough to look when the chain is longer than ever. */
    size_t length = 0;
    for (const tc_held *held = e->held; held; held = held->outer) length++;
    if (length > e->longest_chain) {
        e->longest_chain = length;
        if (has_cycle(e->held)) {
            tc_encoder_fail(e, tc_errors.EncodeRecursionError,
                            "maximum recursion depth exceeded while serializing an object that "
                            "contains itself");
            return -1;
        }
    }
    if (!tc_signals_due(&e->signal_deadline) || PyErr_CheckSignals() == 0) return 0;
    e->was_interrupted = true;
    return -1;
}
