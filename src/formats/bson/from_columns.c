#include "engine/columns/templates/quiet_writer.h"

#include "formats/bson/writer.h"

#include "engine/columns/templates/rows.h"

TC_INLINE uint8_t *write_utf8(tc_writer *w, uint8_t *p, tc_span text, TC_UNUSED tc_span buffer,
                              bool is_key) {
    if (is_key)
        return memchr(text.data, 0, text.size) ? NULL
                                               : tc_out_blob(&w->e.out, p, text.data, text.size);
    p = set_type(w, TC_BSON_STRING) ? put_text_header(w, p, text.size, false) : NULL;
    return p ? put_zero(tc_out_blob(&w->e.out, p, text.data, text.size)) : NULL;
}

TC_DEFINE_ROW_WRITER(bson)
