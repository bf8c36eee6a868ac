/* Makes a format's reader run without the GIL. Include it before reader.h.
 *
 * A reader's tokens reach CPython only through the functions below, to raise an error or to get
 * memory. Here they merely fail, and the record is left to the ordinary decoder, which words the
 * error. Whatever makes objects (tc_read_special, tc_read_native, tc_read_skip_special) is still
 * compiled, and must not be called. */
#ifndef TC_ENGINE_COLUMNS_TEMPLATES_QUIET_READER_H
#define TC_ENGINE_COLUMNS_TEMPLATES_QUIET_READER_H

#include "engine/columns/table.h"
#include "engine/decode/decoder.h"

/* All that a reader sees of a workspace is its scratch, which is the table's. */
typedef struct {
    tc_table *table;
    _Alignas(tc_workspace) char head[offsetof(tc_workspace, cache)];
} quiet_workspace;

/* A token that asks for more than giving up still has its arguments evaluated. */
TC_UNUSED static void *give_up(TC_UNUSED const tc_decoder *d, ...) { return NULL; }

TC_INLINE tc_table *table_of(const tc_decoder *d) {
    return ((quiet_workspace *)((char *)d->workspace - offsetof(quiet_workspace, head)))->table;
}

TC_INLINE uint8_t *quiet_scratch(tc_decoder *d, size_t size) {
    uint8_t *scratch = tc_table_scratch(table_of(d), size);
    d->workspace->scratch_capacity = table_of(d)->scratch_capacity;
    return d->workspace->scratch = scratch;
}

#define tc_decoder_scratch quiet_scratch
#define tc_decoder_fail give_up
#define tc_decoder_truncated give_up
#define tc_decoder_malformed give_up
#define tc_decoder_malformed_as give_up
#define tc_decoder_utf8(...) ((PyObject *)give_up(__VA_ARGS__))

#endif
