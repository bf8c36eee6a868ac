/* Comments and trailing commas. Part of reader.h.
 *
 * They become spaces in a copy of the input, which is then read as strict JSON. So the reader has
 * no test for them, every position stays as it was, and a Raw holds plain JSON. */
#ifndef TC_FORMATS_JSON_RELAXED_H
#define TC_FORMATS_JSON_RELAXED_H

#include "formats/json/strings.h"
#include "text/spaces.h"

/* The next quote, slash or closing bracket, or `end`. */
TC_INLINE uint8_t *next_landmark(uint8_t *p, const uint8_t *end) {
    for (; p < end; p += tc_min(TC_VEC_SIZE, (size_t)(end - p))) {
        tc_vec v = tc_vec_load_until(p, end);
        uint64_t found = tc_hits_mask(tc_hits_or(tc_hits_or(tc_vec_is(v, '"'), tc_vec_is(v, '/')),
                                                 tc_hits_or(tc_vec_is(v, ']'), tc_vec_is(v, '}'))));
        if (found) return p + tc_trailing_zeros(found);
    }
    return p;
}

/* Just after the string whose opening quote is at p, or `end`. The reader finds its faults. */
TC_INLINE uint8_t *after_string(uint8_t *p, const uint8_t *end) {
    for (p++; p < end;) {
        uint64_t found = tc_hits_mask(tc_vec_delimiters(tc_vec_load_until(p, end)));
        p += found ? tc_trailing_zeros(found) : tc_min(TC_VEC_SIZE, (size_t)(end - p));
        if (found && *p == '"') return p + 1;
        if (found) p += tc_min(2, (size_t)(end - p));
    }
    return p;
}

/* The last byte before p that is not whitespace, or NULL. */
TC_INLINE uint8_t *last_token_byte(const uint8_t *start, uint8_t *p) {
    while (p > start)
        if (!tc_is_space(*--p)) return p;
    return NULL;
}

/* A comma that follows no value stays, for the reader to refuse. */
TC_INLINE void blank_trailing_comma(const uint8_t *start, uint8_t *closer) {
    uint8_t *comma = last_token_byte(start, closer);
    const uint8_t *before = comma && *comma == ',' ? last_token_byte(start, comma) : NULL;
    if (before && *before != '[' && *before != '{' && *before != ',' && *before != ':')
        *comma = ' ';
}

/* The size of the comment at p, or 0 if the input ends before it does. */
TC_INLINE size_t comment_size(const uint8_t *p, const uint8_t *end) {
    if (end - p < 2) return 0;
    if (p[1] == '/') {
        const uint8_t *line_end = memchr(p, '\n', (size_t)(end - p));
        return (size_t)((line_end ? line_end : end) - p);
    }
    for (const uint8_t *star = p + 2; (star = memchr(star, '*', (size_t)(end - star)));)
        if (++star < end && *star == '/') return (size_t)(star + 1 - p);
    return 0;
}

/* Blanks the comment at p, if it is one, and returns where to go on. NULL for an error. */
TC_OUTLINE uint8_t *blank_comment(tc_decoder *d, uint8_t *p, bool may_be_cut) {
    if (d->end - p >= 2 && p[1] != '/' && p[1] != '*') return p + 1;
    size_t size = comment_size(p, d->end);
    if (size == 0 && !may_be_cut)
        return tc_decoder_fail(d, tc_errors.TruncatedError, d->end,
                               "Input data was truncated: the comment at byte %zd is not closed",
                               p - d->input.data);
    if (size == 0) size = (size_t)(d->end - p);
    tc_span text = {p, size};
    if (may_be_cut && p + size == d->end) text = whole_characters(text);
    if (d->options->errors == TC_ERRORS_STRICT && !tc_utf8_measure(p, text.size).ceiling) {
        PyObject *accepted = tc_decoder_mend_text(d, text);
        if (!accepted) return NULL;
        Py_DECREF(accepted);
    }
    return (uint8_t *)memset(p, ' ', size) + size;
}

/* Puts a blanked copy in place of the input, and moves the input to r->original. */
TC_OUTLINE int relax_input(tc_reader *r) {
    tc_decoder *d = &r->d;
    const tc_options *options = d->options;
    PyObject *copy = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)d->input.size);
    if (!copy) return -1;
    uint8_t *start = memcpy(PyBytes_AS_STRING(copy), d->input.data, d->input.size), *p = start;
    r->original = d->input.owner;
    r->original_data = d->input.data;
    d->input.owner = copy;
    d->input.data = d->at = d->scan_from = start;
    d->end = start + d->input.size;
    while ((p = next_landmark(p, d->end)) < d->end) {
        if (*p == '"') {
            p = after_string(p, d->end);
        } else if (*p == '/') {
            if (!(p = options->comments ? blank_comment(d, p, options->partial) : p + 1)) return -1;
        } else {
            if (options->trailing_commas) blank_trailing_comma(start, p);
            p++;
        }
        if (!tc_decoder_tick(d, 1)) return -1;
    }
    return 0;
}

TC_INLINE int tc_read_start(tc_reader *r) {
    r->original = NULL;
    return tc_unlikely(r->d.options->comments | r->d.options->trailing_commas) ? relax_input(r) : 0;
}

/* Errors are described from the original, which has the lines and columns that the caller sees. */
TC_INLINE void tc_read_release(tc_reader *r) {
    if (tc_likely(!r->original)) return;
    r->d.input.data = r->original_data;
    Py_SETREF(r->d.input.owner, r->original);
}

#endif
