/* Reads Python objects, for convert.
 *
 * The cursor is the object in hand, which whoever put it there holds. Every value is a special
 * token, so that it can be passed on as it is; convert.c opens a frame for a container. */
#ifndef TC_ENGINE_DECODE_TYPED_OBJECT_READER_H
#define TC_ENGINE_DECODE_TYPED_OBJECT_READER_H

#include "engine/decode/decoder.h"

/* Nothing but the decoder, so that any format's can read an object that it has come upon. */
typedef struct {
    tc_decoder d;
} tc_reader;

typedef const uint8_t *tc_read_position;

enum { TC_READS_TEXT = false, TC_MAPS_AS_KEYS = false };

#include "engine/contracts/reader.h"

/* An open list, tuple or dict. It holds the item or entry in hand, since a hook may change it. */
typedef struct {
    PyObject *container;
    size_t count;
    Py_ssize_t position;
    PyObject *key, *value;
} tc_frame;

TC_INLINE PyObject *object_at(tc_cursor p) { return (PyObject *)p; }
TC_INLINE tc_cursor cursor_at(PyObject *object) { return (tc_cursor)object; }
TC_INLINE tc_frame *frame_at(size_t frame) { return (tc_frame *)frame; }

TC_INLINE int tc_read_start(TC_UNUSED tc_reader *r) { return 0; }
TC_INLINE void tc_read_release(TC_UNUSED tc_reader *r) {}
TC_INLINE bool tc_read_done(TC_UNUSED tc_reader *r, TC_UNUSED tc_cursor *p) { return true; }

TC_INLINE tc_token tc_read_next(TC_UNUSED tc_reader *r, tc_cursor *p) {
    return (tc_token){.kind = TC_TOKEN_SPECIAL, .code = (uintptr_t)*p};
}

TC_INLINE PyObject *object_of(tc_token token) { return (PyObject *)(uintptr_t)token.code; }

TC_UNUSED static PyObject *tc_read_special(TC_UNUSED tc_reader *r, tc_token token,
                                           TC_UNUSED int depth) {
    return Py_NewRef(object_of(token));
}

TC_INLINE PyObject *tc_read_native(tc_reader *r, tc_token token, TC_UNUSED tc_kinds wanted,
                                   int depth) {
    return tc_read_special(r, token, depth);
}

TC_INLINE bool tc_read_is_datetime(TC_UNUSED tc_token token) { return false; }

TC_INLINE bool tc_read_skip_special(TC_UNUSED tc_reader *r, TC_UNUSED tc_token token,
                                    TC_UNUSED int depth) {
    return true;
}

TC_INLINE tc_token tc_read_unwrap(TC_UNUSED tc_reader *r, tc_token token) { return token; }
TC_INLINE tc_read_position tc_read_mark(TC_UNUSED tc_reader *r, tc_cursor p) { return p; }
TC_INLINE tc_cursor tc_read_rewind(TC_UNUSED tc_reader *r, tc_read_position position) {
    return position;
}

/* A container that grows meanwhile is read no further than it first went. */
TC_INLINE int tc_read_seq_next(TC_UNUSED tc_reader *r, tc_cursor *p, size_t frame, size_t index) {
    tc_frame *f = frame_at(frame);
    Py_CLEAR(f->value);
    if (index >= f->count || index >= (size_t)PySequence_Fast_GET_SIZE(f->container)) return 0;
    f->value = Py_NewRef(PySequence_Fast_GET_ITEM(f->container, (Py_ssize_t)index));
    *p = cursor_at(f->value);
    return 1;
}

/* Until its key has been read, the cursor of an entry is the frame. */
TC_INLINE int tc_read_map_next(TC_UNUSED tc_reader *r, tc_cursor *p, size_t frame, size_t index) {
    tc_frame *f = frame_at(frame);
    PyObject *key, *value;
    Py_CLEAR(f->key);
    Py_CLEAR(f->value);
    if (index >= f->count) return 0;
    const tc_dict_entry *entries = tc_dict_entries(f->container, f->count);
    if (tc_likely(entries && (size_t)f->position < f->count)) {
        f->key = Py_NewRef(entries[f->position].key);
        f->value = Py_NewRef(entries[f->position++].value);
    } else if (PyDict_Next(f->container, &f->position, &key, &value)) {
        f->key = Py_NewRef(key);
        f->value = Py_NewRef(value);
    } else {
        return 0;
    }
    *p = (tc_cursor)f;
    return 1;
}

TC_INLINE bool tc_read_key_end(TC_UNUSED tc_reader *r, tc_cursor *p) {
    *p = cursor_at(((const tc_frame *)*p)->value);
    return true;
}

/* Whether a str's ASCII is `text`, which zeros follow. A short one is loaded with the end of its
 * object's header. */
TC_INLINE bool ascii_is(const uint8_t *ascii, const uint8_t *text, size_t size) {
    uint64_t last = tc_load_le64(ascii + size - 8);
    if (size <= 8) return size == 0 || last >> (64 - 8 * size) == tc_load_le64(text);
    for (size_t i = 0; i + 8 < size; i += 8)
        if (tc_load_le64(ascii + i) != tc_load_le64(text + i)) return false;
    return last == tc_load_le64(text + size - 8);
}

TC_INLINE bool tc_read_key_is(tc_reader *r, tc_cursor *p, const uint8_t *text, size_t size) {
    PyObject *key = ((const tc_frame *)*p)->key;
    return PyUnicode_CheckExact(key) && PyUnicode_IS_COMPACT_ASCII(key) &&
           tc_str_length(key) == size && ascii_is(tc_str_ascii(key), text, size) &&
           tc_read_key_end(r, p);
}

/* A str comes as text, and like any key has its object too. */
TC_INLINE tc_token tc_read_key(TC_UNUSED tc_reader *r, tc_cursor *p) {
    PyObject *key = ((const tc_frame *)*p)->key;
    tc_token token = {.kind = TC_TOKEN_SPECIAL, .code = (uintptr_t)key};
    if (!PyUnicode_Check(key)) return token;
    Py_ssize_t size;
    const char *utf8 = PyUnicode_AsUTF8AndSize(key, &size);
    if (!utf8) {
        if (PyErr_ExceptionMatches(PyExc_MemoryError)) return tc_token_error(NULL);
        PyErr_Clear();
        return token;
    }
    token.kind = PyUnicode_IS_ASCII(key) ? TC_TOKEN_ASCII : TC_TOKEN_UTF8;
    token.span = (tc_span){(const uint8_t *)utf8, (size_t)size};
    return token;
}

#endif
