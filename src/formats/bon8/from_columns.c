#include "engine/columns/templates/quiet_writer.h"

#include "formats/bon8/writer.h"

#include "engine/columns/templates/rows.h"

TC_INLINE uint8_t *write_utf8(tc_writer *w, uint8_t *p, tc_span text, TC_UNUSED tc_span buffer,
                              bool is_key) {
    p = put_text_header(w, is_key ? p : begin_text(w, p), text.size, is_key);
    return tc_out_blob(&w->e.out, p, text.data, text.size);
}

TC_DEFINE_ROW_WRITER(bon8)
