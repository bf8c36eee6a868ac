/* What a format's writer.h defines for engine/encode/templates/encode.h.
 *
 * Before including this file, it defines:
 *
 *   tc_writer             a struct whose first member is `tc_encoder e`
 *   tc_write_frame        what it remembers about an open container
 *   TC_KEYS_ARE_TEXT      whether other keys must be turned into text
 *   TC_COUNTS_COME_FIRST  whether a model must know its count when it begins
 *
 * One that formats floats several at a time defines TC_WRITES_FLOAT_RUNS, and what
 * engine/encode/templates/floats.h otherwise supplies. One whose floats become text defines
 * TC_PRINTS_FLOATS as true, so that a numpy float32 gets its own shortest digits. One that can hold
 * an array's memory as it is defines TC_WRITES_PACKED_ARRAYS and tc_write_packed; see
 * engine/encode/templates/array.h.
 *
 * One with styles, such as indentation, defines TC_WRITES_STYLES, and one whose containers may run
 * Python code as they end defines TC_WRITES_OBJECTS, tc_write_object, which takes an int or a float
 * as it is, and tc_write_expect, which is shown each container before the walk begins it; see
 * engine/encode/templates/walk.h. One whose text may need escapes defines TC_ESCAPES_TEXT as true,
 * and one that spells a key just as it does a str, with no size before it, TC_KEYS_ARE_AS_STRS.
 *
 * Each function takes the cursor and returns the new one, or NULL with an exception set. At least
 * TC_OUT_SLACK bytes are free before each item, for its separator, a short key and a short scalar;
 * whatever writes more reserves it. None may run Python code unless it is given a depth. */
#ifndef TC_ENGINE_CONTRACTS_WRITER_H
#define TC_ENGINE_CONTRACTS_WRITER_H

#include "engine/encode/encoder.h"
#include "text/value_format.h"

#ifndef TC_ESCAPES_TEXT
#define TC_ESCAPES_TEXT false
#endif
#ifndef TC_KEYS_ARE_AS_STRS
#define TC_KEYS_ARE_AS_STRS false
#endif

TC_INLINE void tc_write_start(tc_writer *w, bool lines);
TC_INLINE uint8_t *tc_write_finish(tc_writer *w, uint8_t *p, bool lines);

TC_INLINE uint8_t *tc_write_null(tc_writer *w, uint8_t *p);
TC_INLINE uint8_t *tc_write_bool(tc_writer *w, uint8_t *p, bool value);
TC_INLINE uint8_t *tc_write_int(tc_writer *w, uint8_t *p, int64_t value);
TC_INLINE uint8_t *tc_write_float(tc_writer *w, uint8_t *p, double value);
TC_INLINE uint8_t *tc_write_bytes(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size);
TC_INLINE uint8_t *tc_write_raw(tc_writer *w, uint8_t *p, const uint8_t *data, size_t size);

/* An exact str. */
TC_INLINE uint8_t *tc_write_str(tc_writer *w, uint8_t *p, PyObject *str);

/* Stand before and after 1 to TC_WIDEST_VEC bytes of ASCII that need no escape, which the caller
 * writes in place. There is TC_TIME_ROOM for that. */
TC_INLINE uint8_t *tc_write_ascii_begin(tc_writer *w, uint8_t *p, size_t size);
TC_INLINE uint8_t *tc_write_ascii_end(tc_writer *w, uint8_t *p, size_t size);

/* A datetime, a date or a time, as `kind` says. tc_write_moment_text serves those without a type of
 * their own. */
TC_INLINE uint8_t *tc_write_moment(tc_writer *w, uint8_t *p, const tc_moment *moment, tc_kind kind);

/* Is offered each object on the plain path, and every UUID, and returns tc_declined to leave it to
 * the engine. It must take the ints that int64_t cannot hold. A writer that wants more clears those
 * inline types and ways in tc_write_start. */
TC_INLINE uint8_t *tc_write_special(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind,
                                    int depth);

TC_INLINE uint8_t *tc_write_seq_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count);
TC_INLINE uint8_t *tc_write_item(tc_writer *w, uint8_t *p, size_t index);
TC_INLINE uint8_t *tc_write_seq_end(tc_writer *w, uint8_t *p, tc_write_frame frame, size_t count);

/* A key stands between tc_write_entry and tc_write_key_end. It is written by tc_write_key_str or,
 * unless keys are text, as any other value. */
TC_INLINE uint8_t *tc_write_map_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                      size_t count);
TC_INLINE uint8_t *tc_write_entry(tc_writer *w, uint8_t *p, size_t index);
TC_INLINE uint8_t *tc_write_key_str(tc_writer *w, uint8_t *p, PyObject *key);
TC_INLINE uint8_t *tc_write_key_end(tc_writer *w, uint8_t *p);
TC_INLINE uint8_t *tc_write_map_end(tc_writer *w, uint8_t *p, tc_write_frame frame, size_t count);

/* Begins the map of a Struct or another model, which has `declared` entries if none is left out.
 * Unless counts come first, `count` is only an upper bound here. */
TC_INLINE uint8_t *tc_write_model_begin(tc_writer *w, uint8_t *p, tc_write_frame *frame,
                                        size_t count, size_t declared);

/* Stands in for tc_write_key_str, for a key of which `is_short` holds. */
TC_INLINE uint8_t *tc_write_key_field(tc_writer *w, uint8_t *p, const tc_key *key);

#ifdef TC_WRITES_TERSE_FIELDS
/* That with tc_write_entry and tc_write_key_end, for a writer that can do better in one step. */
TC_INLINE uint8_t *tc_write_terse_field(tc_writer *w, uint8_t *p, size_t index, const tc_key *key);
#endif

/* The bytes by which the canonical form orders a key, given as a str if keys are text, and as its
 * encoding if not. */
TC_INLINE PyObject *tc_write_rank(PyObject *key);

/* The engine's side, for values that hold others. The second takes an object whose kind is known.
 */
static uint8_t *tc_encode_value(tc_writer *w, uint8_t *p, PyObject *object, int depth);
static uint8_t *tc_encode_kind(tc_writer *w, uint8_t *p, PyObject *object, tc_kind kind, int depth);

/* Such ASCII, from elsewhere. It reads just `size` bytes. */
TC_INLINE uint8_t *tc_write_ascii(tc_writer *w, uint8_t *p, const uint8_t *text, size_t size) {
    if (tc_unlikely(!(p = tc_write_ascii_begin(w, p, size)))) return NULL;
    if (tc_likely(size - 1 < TC_VEC_SIZE))
        tc_copy_short(p, text, size);
    else
        memcpy(p, text, size);
    return tc_write_ascii_end(w, p + size, size);
}

TC_INLINE size_t tc_moment_size(const tc_moment *moment, tc_kind kind) {
    return kind == TC_KIND_DATE   ? TC_DATE_SIZE
           : kind == TC_KIND_TIME ? tc_time_size(moment)
                                  : TC_DATE_SIZE + 1 + tc_time_size(moment);
}

/* It may overwrite one byte past the text, and no more. */
TC_INLINE uint8_t *tc_put_moment(uint8_t *p, const tc_moment *moment, tc_kind kind) {
    return kind == TC_KIND_DATE   ? tc_put_date(p, moment)
           : kind == TC_KIND_TIME ? tc_put_time(p, moment)
                                  : tc_put_datetime(p, moment);
}

TC_INLINE uint8_t *tc_write_moment_text(tc_writer *w, uint8_t *p, const tc_moment *moment,
                                        tc_kind kind) {
    size_t size = tc_moment_size(moment, kind);
    if (tc_unlikely(!(p = tc_write_ascii_begin(w, p, size)))) return NULL;
    return tc_write_ascii_end(w, tc_put_moment(p, moment, kind), size);
}

/* Writes a str that a kernel could not take as it is: one that is not compact, or one that has a
 * lone surrogate. */
TC_COLD TC_UNUSED static uint8_t *tc_write_mended(tc_writer *w, uint8_t *p, PyObject *str,
                                                  bool is_key) {
    PyObject *mended = tc_encoder_mend_str(&w->e, str);
    if (!mended) return NULL;
    p = is_key ? tc_write_key_str(w, p, mended) : tc_write_str(w, p, mended);
    Py_DECREF(mended);
    return p;
}

#endif
