/* Makes a format's writer run without the GIL. Include it before writer.h.
 *
 * A writer reaches CPython through the functions below, to raise an error or to get memory. Here
 * the memory is fixed and they merely fail. Whatever takes an object is still compiled, and must
 * not be called. */
#ifndef TC_ENGINE_COLUMNS_TEMPLATES_QUIET_WRITER_H
#define TC_ENGINE_COLUMNS_TEMPLATES_QUIET_WRITER_H

#include "engine/encode/encoder.h"
#include "text/base64.h"

TC_UNUSED static void *give_up(TC_UNUSED const tc_encoder *e, ...) { return NULL; }

TC_INLINE uint8_t *quiet_reserve(const tc_out *out, uint8_t *p, size_t size) {
    return tc_likely(out->limit - p >= (ptrdiff_t)size) ? p : NULL;
}

TC_INLINE uint8_t *quiet_blob(const tc_out *out, uint8_t *p, const void *data, size_t size) {
    if (tc_unlikely(!quiet_reserve(out, p, size))) return NULL;
    if (size <= TC_VEC_SIZE)
        tc_copy_short(p, data, size);
    else
        memcpy(p, data, size);
    return p + size;
}

TC_INLINE uint8_t *quiet_base64(const tc_out *out, uint8_t *p, const uint8_t *data, size_t size) {
    return quiet_reserve(out, p, tc_base64_size(size)) ? tc_base64_encode(p, data, size) : NULL;
}

#undef tc_encoder_fail
#define tc_encoder_fail give_up
#define tc_out_reserve quiet_reserve
#define tc_out_blob quiet_blob
#define tc_out_base64 quiet_base64

#endif
