/* Where another JSON library's rules take the place of tercel's. The engine consults them only for
 * what it does not handle inline, so that a drop-in for that library runs the same hot loops. */
#ifndef TC_ENGINE_RULES_H
#define TC_ENGINE_RULES_H

#include "engine/encode/array_view.h"
#include "text/float_format.h"

typedef struct tc_compat {
    /* Writes an object that is not written inline, by itself or through a tc_walk. */
    uint8_t *(*write)(tc_encoder *e, uint8_t *p, PyObject *object, int depth);
    /* These stand in for tc_encoder_key_text and tc_encoder_pairs. */
    PyObject *(*key_text)(tc_encoder *e, PyObject *key);
    PyObject *(*pairs)(tc_encoder *e, PyObject *dict);
    const tc_notation *notation;
} tc_compat;

/* One call to encode. An encoder's `options` point at it. */
typedef struct {
    tc_options options; /* `max_depth` limits the walk */
    /* Each sends more objects to `write`. */
    bool sees_ints, sees_floats, sees_containers;
    bool gathers_pairs; /* of each dict that has other keys than exact strs */
    bool space_after_comma, space_after_colon, ends_line;
    bool gives_str;
} tc_compat_call;

/* The JSON encoder of one instruction set, as the rules may use it. */
typedef struct {
    PyObject *(*run)(const tc_compat_call *call, PyObject *object);
    uint8_t *(*value)(tc_encoder *e, uint8_t *p, PyObject *object, int depth);
    /* Any int that int64_t holds, or any float, str, list, tuple or dict, as its storage has it. */
    uint8_t *(*builtin)(tc_encoder *e, uint8_t *p, PyObject *object, int depth);
    /* A list or a tuple, up to wherever it ends by then. It does not look at the depth. */
    uint8_t *(*changing_sequence)(tc_encoder *e, uint8_t *p, PyObject *sequence, int depth);
    /* A private list of keys and values in turn, which it steals. It may be NULL after an error. */
    uint8_t *(*pairs)(tc_encoder *e, uint8_t *p, PyObject *pairs, int depth);
    /* An empty map with the line that its first entry would have had. */
    uint8_t *(*blank_map)(tc_encoder *e, uint8_t *p);
    uint8_t *(*array)(tc_encoder *e, uint8_t *p, const tc_array_view *view,
                      const tc_notation *notation);
} tc_walk;

#endif
