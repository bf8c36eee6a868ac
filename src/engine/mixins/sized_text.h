/* Text for the formats that write its size and then plain UTF-8. Include it after
 * engine/contracts/writer.h, and define put_text_header. */
#ifndef TC_ENGINE_MIXINS_SIZED_TEXT_H
#define TC_ENGINE_MIXINS_SIZED_TEXT_H

#include "engine/contracts/writer.h"

/* Writes at most TC_LONGEST_HEADER bytes, and no fewer for a larger size. */
TC_INLINE uint8_t *put_text_header(tc_writer *w, uint8_t *p, size_t size, bool is_key);

enum { TC_LONGEST_HEADER = 16 };

/* Text that is not UTF-8 yet. Returns tc_declined, having written nothing, at a lone surrogate. */
TC_INLINE uint8_t *write_sized_points(tc_writer *w, uint8_t *p, PyObject *str, bool is_key) {
    enum { MEASURED_FROM = 8192 };
    tc_points points = tc_str_points(str);
    size_t count = tc_str_length(str);
    /* Short text is written after a guessed header, and moved if the guess was wrong. */
    size_t guess = count >= MEASURED_FROM ? tc_utf8_encoded_size(points)
                                          : count + count / 2 * (points.width > 1);
    if (!(p = tc_out_reserve(&w->e.out, p, count >= MEASURED_FROM ? guess : 4 * count)))
        return NULL;
    uint8_t header[TC_LONGEST_HEADER], *text = put_text_header(w, p, guess, is_key);
    if (!text) return NULL;
    size_t size = (size_t)(tc_utf8_encode(text, &points) - text);
    if (tc_unlikely(points.at < points.end)) return tc_declined;
    uint8_t *moved = p + (put_text_header(w, header, size, is_key) - header),
            first[TC_LONGEST_HEADER];
    if (moved != text) memmove(moved, text, size);
    /* A header may be stored as a whole word, over the start of the text. */
    memcpy(first, moved, sizeof first);
    put_text_header(w, p, size, is_key);
    memcpy(moved, first, sizeof first);
    return moved + size;
}

TC_OUTLINE uint8_t *write_any_sized_text(tc_writer *w, uint8_t *p, PyObject *str, bool is_key) {
    if (tc_likely(PyUnicode_IS_COMPACT(str))) {
        tc_span text = tc_str_ready_utf8(str);
        if (text.data) {
            p = put_text_header(w, p, text.size, is_key);
            return p ? tc_out_blob(&w->e.out, p, text.data, text.size) : NULL;
        }
        /* Reserving may move the cursor, which a second attempt needs. */
        size_t offset = tc_out_offset(&w->e.out, p);
        p = write_sized_points(w, p, str, is_key);
        if (tc_likely(p != tc_declined)) return p;
        p = w->e.out.base + (offset - w->e.out.drained);
    }
    PyObject *mended = tc_encoder_mend_str(&w->e, str);
    if (!mended) return NULL;
    p = write_any_sized_text(w, p, mended, is_key);
    Py_DECREF(mended);
    return p;
}

TC_INLINE uint8_t *write_sized_text(tc_writer *w, uint8_t *p, PyObject *str, bool is_key) {
    size_t size = tc_str_length(str);
    if (tc_unlikely(!tc_str_is_ascii(str) || size > TC_WIDEST_VEC))
        return write_any_sized_text(w, p, str, is_key);
    p = put_text_header(w, p, size, is_key);
    return tc_copy_padded(p, tc_str_ascii(str), size);
}

#endif
