/* msgpack's rules for decoding. Unlike tercel's own decoder, it can stop where the input does and
 * go on later, so that a stream needs room only for its largest scalar. */
#ifndef TC_COMPAT_MSGPACK_UNPACKING_H
#define TC_COMPAT_MSGPACK_UNPACKING_H

#include "cpy/python.h"

enum { TC_AS_TIMESTAMP, TC_AS_SECONDS, TC_AS_NANOSECONDS, TC_AS_DATETIME };

/* The caller holds the objects, which are NULL where none was given. */
typedef struct {
    PyObject *object_hook, *pairs_hook, *list_hook, *ext_hook, *unicode_errors;
    Py_ssize_t max_str_len, max_bin_len, max_array_len, max_map_len, max_ext_len;
    Py_ssize_t timestamp; /* one of TC_AS_... */
    bool use_list, raw, strict_map_key;
} tc_unpack_options;

/* An array or a map of which only a part has been read. It owns its objects. */
typedef struct {
    PyObject *content; /* a list of items or of pairs, or a dict; NULL while skipping */
    PyObject *key;     /* that waits for its value */
    uint64_t left;     /* items or entries; while skipping, keys and values both count */
    bool is_map;
} tc_open_container;

/* What is kept of an object that the input has ended in. All zeros is none. */
typedef struct {
    tc_open_container *open; /* outermost first; those from `depth` on hold nothing */
    int depth, capacity;
} tc_unfinished;

typedef enum { TC_UNPACK, TC_SKIP, TC_READ_ARRAY_HEADER, TC_READ_MAP_HEADER } tc_unpack_action;

typedef struct {
    const uint8_t *at, *end;
    tc_unfinished *unfinished; /* NULL if no more input will come; then only TC_UNPACK serves */
    bool expects_much;         /* the object is likely to be large */
    /* Set if the input has ended too soon, and then nothing is raised. */
    bool starved;
    /* Then `at` is the start of an item, and this is how much of it msgpack counts as read. */
    size_t head_size;
} tc_unpack_input;

/* Moves `at` past what it has read. After an error, the caller must discard what is unfinished. */
typedef PyObject *tc_unpack_function(const tc_unpack_options *options, tc_unpack_input *input,
                                     tc_unpack_action action);

#endif
