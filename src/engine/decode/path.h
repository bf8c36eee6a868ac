/* The steps of following a path that need no reader. `level` is an index into d->options->path. */
#ifndef TC_ENGINE_DECODE_PATH_H
#define TC_ENGINE_DECODE_PATH_H

#include "engine/decode/typed/steps.h"

/* Of an object that lacks a key: one more than tercel._io.paths shows. */
enum { TC_KEYS_GATHERED = 9 };

/* A JSON Pointer's token may have both a name and an index. */
typedef struct {
    PyObject *name; /* borrowed, or NULL */
    tc_span text;   /* its UTF-8 */
    size_t index;   /* or SIZE_MAX */
} tc_path_step;

bool tc_path_step_at(const tc_decoder *d, int level, tc_path_step *step);

/* Raises the error for a step that the value at `at` lacks, and returns NULL. Steals `found`, which
 * is as describe_missing_step takes it, or NULL after an error. */
TC_COLD void *tc_path_refuse(tc_decoder *d, const uint8_t *at, int level, PyObject *found);

/* tc_typed_recover for a step that was taken, also when there is no plan. */
TC_COLD bool tc_path_recover(tc_decoder *d, const tc_path_step *step, bool is_key, int depth);

/* Follows the rest of the path through a value that had to be decoded whole, such as a CBOR
 * reference. Steals the object, which may be NULL. `root` is NULL if untyped. */
PyObject *tc_path_follow_object(tc_decoder *d, const tc_node *root, PyObject *object,
                                const uint8_t *at, int level);

#endif
