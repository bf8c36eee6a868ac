/* The settings that an encoder is opened with, and by which a drop-in has the engine follow another
 * library's rules, in any format.
 *
 * The settings say which builtin types and which ways (see encode/classes.h) the walk may write by
 * itself. Every other object goes to the rules, so a drop-in runs the same hot loops as tercel. */
#ifndef TC_ENGINE_RULES_H
#define TC_ENGINE_RULES_H

#include "engine/encode/classes.h"
#include "engine/options.h"
#include "text/float_format.h"

typedef struct tc_encoder tc_encoder;

typedef struct {
    /* Chooses the way of each class, once. NULL for tercel's own choice, and its codecs. */
    tc_way_chooser *choose_way;
    /* Writes a held object that the walk does not, by itself or through a tc_walk. NULL for
     * tercel's own handling. */
    uint8_t *(*write)(tc_encoder *e, uint8_t *p, PyObject *object, int depth);
    /* A key that is no exact str, as a compact str. Where keys need not be text, they are written
     * as values, and only a subclass of str comes here. */
    PyObject *(*key_text)(tc_encoder *e, PyObject *key, int depth);
    /* A new list of a dict's keys and values in turn, for one whose storage is not in order. */
    PyObject *(*pairs)(tc_encoder *e, PyObject *dict);
} tc_rules;

/* How text is spelled. All zeros is tercel's own style. */
typedef struct {
    const tc_notation *notation; /* of floats */
    bool space_after_comma;
    bool sets_colon, space_after_colon; /* unless the first is set, indenting decides */
    bool leaves_del;                    /* even with `ensure_ascii`, in text that is all ASCII */
    /* These three concern only the moments that take a way. */
    bool utc_in_digits, naive_is_utc, omits_microseconds;
} tc_style;

extern TC_INTERNAL const tc_rules tc_own_rules;
extern TC_INTERNAL const tc_style tc_plain_style;

/* The exact builtin types, which the walk writes without asking for a plan. */
enum {
    TC_BUILTIN_STR = 1 << 0,
    TC_BUILTIN_INT = 1 << 1,
    TC_BUILTIN_FLOAT = 1 << 2,
    TC_BUILTIN_BYTES = 1 << 3,
    TC_BUILTIN_DICT = 1 << 4,
    TC_BUILTIN_LIST = 1 << 5,
    TC_BUILTIN_TUPLE = 1 << 6,
};

/* What the pointers point at must outlast the encoder. A drop-in finds its own state by making
 * `options` the first member of it. */
typedef struct {
    const tc_options *options;
    const tc_rules *rules;
    const tc_style *style;
    tc_target *target; /* NULL for bytes, or tc_text_result for a str */
    unsigned withheld; /* the TC_BUILTIN types that go to the rules instead */
    tc_ways ways;      /* those that the walk may take */
    int max_depth;
    bool gathers_pairs; /* every dict goes through the rules' `pairs`, and sets are sorted */
    bool ends_line;
} tc_encoder_settings;

/* The encoder of one format and instruction set, as a drop-in uses it. A format that has one
 * includes encode/templates/steering.h. */
typedef struct {
    /* Encodes one message. Errors get no path. *interrupted is set if a signal handler raised. */
    PyObject *(*run)(const tc_encoder_settings *settings, PyObject *object, bool *interrupted);
    uint8_t *(*value)(tc_encoder *e, uint8_t *p, PyObject *object, int depth);
    /* Any int that int64_t holds, or any float, str, list, tuple or dict, as its storage has it. */
    uint8_t *(*builtin)(tc_encoder *e, uint8_t *p, PyObject *object, int depth);
    /* A private list of keys and values in turn, which it steals. It may be NULL after an error. */
    uint8_t *(*pairs)(tc_encoder *e, uint8_t *p, PyObject *pairs, int depth);
} tc_walk;

#endif
