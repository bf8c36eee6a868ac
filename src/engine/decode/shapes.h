/* The key cache and the shape cache, which all formats share.
 *
 * A shape is a sequence of keys, stored as its last key and the shape before it. Each shape
 * predicts the key that follows, so a familiar object's keys are compared with the input and never
 * hashed. A shape is made only for a key that the key cache has seen, so maps with unique keys make
 * none. */
#ifndef TC_ENGINE_DECODE_SHAPES_H
#define TC_ENGINE_DECODE_SHAPES_H

#include "cpy/containers.h"
#include "cpy/str.h"

enum {
    TC_LONGEST_KEY = 48,
    TC_LONGEST_SHAPE = 128,
    TC_SHAPE_CAPACITY = 4096,
    TC_KEY_SETS = 512,
    TC_KEY_WAYS = 4,
};

typedef struct tc_shape {
    /* The key's UTF-8. It needs no escape in JSON. A vector may be loaded from the start. */
    _Alignas(64) uint8_t text[TC_LONGEST_KEY];
    size_t size;
    struct tc_shape *next;  /* the shape that followed this one last */
    struct tc_shape *inner; /* the first key of the last map in this key's value */
    struct tc_shape *parent;
    PyObject *key;
    tc_dict_template template;
    bool has_ended; /* a map has had just these keys */
    uint16_t length;
} tc_shape;

typedef struct {
    uint8_t text[TC_LONGEST_KEY];
    size_t size;
    PyObject *key;
} tc_cached_key;

typedef struct {
    size_t shape_count, template_count;
    size_t refusals;                             /* of new shapes, since the cache filled */
    uint16_t transitions[2 * TC_SHAPE_CAPACITY]; /* a hash table of indexes, plus one */
    uint16_t key_tags[TC_KEY_SETS][TC_KEY_WAYS];
    uint8_t key_turn[TC_KEY_SETS];
    tc_cached_key keys[TC_KEY_SETS][TC_KEY_WAYS];
    tc_shape shapes[TC_SHAPE_CAPACITY];
} tc_shape_cache;

uint64_t tc_key_hash(tc_span text);

/* Borrowed, or NULL. */
PyObject *tc_key_find(tc_shape_cache *cache, tc_span text, uint64_t hash);
void tc_key_store(tc_shape_cache *cache, tc_span text, uint64_t hash, PyObject *key);

/* The shape of `parent`'s keys (none if NULL) and this one, or NULL if there is not to be one. */
tc_shape *tc_shape_extend(tc_shape_cache *cache, tc_shape *parent, tc_span text);

/* A dict of a shape's keys, by ordinary insertion. Takes over the values on success. */
PyObject *tc_shape_insert_all(const tc_shape *shape, PyObject *const *values);

/* The same, for a map that ends with this shape. The second one leaves a template. */
PyObject *tc_shape_finish(tc_shape_cache *cache, tc_shape *shape, PyObject *const *values);

/* Forgets the shapes, and tells so, if there has long been no room for more. None may be in use. */
bool tc_shapes_renew(tc_shape_cache *cache);
void tc_shape_cache_clear(tc_shape_cache *cache);

/* Whether the `size` <= TC_LONGEST_KEY bytes at p, which lie before `end`, are `text`. Whole
 * vectors may be loaded from `text`. */
TC_INLINE bool tc_text_matches(const uint8_t *p, const uint8_t *end, const uint8_t *text,
                               size_t size) {
    for (; TC_VEC_SIZE < TC_LONGEST_KEY && size > TC_VEC_SIZE; size -= TC_VEC_SIZE) {
        if (tc_hits_mask(tc_vec_equal(tc_vec_load(p), tc_vec_load(text))) !=
            tc_first_lanes(TC_VEC_SIZE))
            return false;
        p += TC_VEC_SIZE;
        text += TC_VEC_SIZE;
    }
    uint64_t same = tc_hits_mask(tc_vec_equal(tc_vec_load_until(p, end), tc_vec_load(text)));
    return (~same & tc_first_lanes(size)) == 0;
}

#endif
