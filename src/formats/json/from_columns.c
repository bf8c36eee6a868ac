#include "engine/columns/templates/quiet_writer.h"

#include "formats/json/writer.h"

#include "engine/columns/templates/rows.h"

TC_OUTLINE uint8_t *write_any_utf8(tc_writer *w, uint8_t *p, tc_span text, tc_span buffer) {
    const uint8_t *at = text.data, *end = at + text.size;
    *p++ = '"';
    for (size_t size; (size = tc_min((size_t)(end - at), TC_VEC_SIZE)) > 0; at += size) {
        if (tc_unlikely(!tc_out_reserve(&w->e.out, p, 6 * size))) return NULL;
        tc_vec v = tc_vec_load_until(at, buffer.data + buffer.size);
        tc_vec_store(p, v);
        uint64_t stops = tc_vec_needs_escape(v) & tc_first_lanes(size);
        p = tc_likely(!stops) ? p + size : tc_escape_vec(p, at, size, v, stops);
    }
    return put_byte(p, '"');
}

TC_INLINE uint8_t *write_utf8(tc_writer *w, uint8_t *p, tc_span text, tc_span buffer,
                              TC_UNUSED bool is_key) {
    if (tc_likely(text.size <= TC_VEC_SIZE &&
                  buffer.data + buffer.size - text.data >= TC_VEC_SIZE)) {
        tc_vec v = tc_vec_load(text.data);
        *p = '"';
        tc_vec_store(p + 1, v);
        if (tc_likely(!(tc_vec_needs_escape(v) & tc_first_lanes(text.size))))
            return put_byte(p + 1 + text.size, '"');
    }
    return write_any_utf8(w, p, text, buffer);
}

TC_DEFINE_ROW_WRITER(json)
