#include "engine/decode/shapes.h"

#include "text/escape.h"
#include "text/utf8.h"

enum {
    /* Keys that collide by design cost this many comparisons, and then go uncached. */
    LONGEST_PROBE = 8,
    /* Marks an entry that holds a key but must not be found. Real tags are odd. */
    NO_TAG = 2,
    TEMPLATE_CAPACITY = 1024,
    REFUSALS_BEFORE_RENEWAL = 4 * TC_SHAPE_CAPACITY,
};

static uint64_t mix(uint64_t hash, uint64_t word) {
    tc_u128 product = tc_multiply(hash ^ word, UINT64_C(0x9e3779b97f4a7c15));
    return product.high ^ product.low;
}

uint64_t tc_key_hash(tc_span text) {
    const uint8_t *p = text.data;
    size_t size = text.size;
    uint64_t hash = size * UINT64_C(0xc2b2ae3d27d4eb4f);
    if (size >= 8) {
        for (size_t i = 0; i + 8 < size; i += 8) hash = mix(hash, tc_load_le64(p + i));
        return mix(hash, tc_load_le64(p + size - 8));
    }
    if (size >= 4) return mix(hash, tc_load_le32(p) | (uint64_t)tc_load_le32(p + size - 4) << 32);
    return size ? mix(hash, p[0] | (uint64_t)p[size / 2] << 8 | (uint64_t)p[size - 1] << 16) : 0;
}

static uint16_t tag_of(uint64_t hash) { return (uint16_t)(hash >> 48) | 1; }

PyObject *tc_key_find(tc_shape_cache *cache, tc_span text, uint64_t hash) {
    size_t set = hash % TC_KEY_SETS;
    for (size_t way = 0; way < TC_KEY_WAYS; way++) {
        const tc_cached_key *entry = &cache->keys[set][way];
        if (cache->key_tags[set][way] == tag_of(hash) && entry->size == text.size &&
            memcmp(entry->text, text.data, text.size) == 0)
            return entry->key;
    }
    return NULL;
}

static bool is_utf8_of(PyObject *key, const uint8_t *text, size_t size) {
    size_t length = tc_str_length(key), at = 0;
    if (tc_str_is_ascii(key)) {
        uint8_t bits = 0;
        for (size_t i = 0; i < size; i++) bits |= text[i];
        return bits < 0x80 && length == size && memcmp(PyUnicode_DATA(key), text, size) == 0;
    }
    for (size_t i = 0; i < length; i++) {
        uint8_t bytes[4];
        size_t count =
            (size_t)(tc_utf8_put(bytes, PyUnicode_READ_CHAR(key, (Py_ssize_t)i)) - bytes);
        if (size - at < count || memcmp(text + at, bytes, count) != 0) return false;
        at += count;
    }
    return at == size;
}

/* Another thread or process may be writing to the input. What outlasts the call is therefore
 * copied first and checked afterwards, here and in tc_shape_extend. */
void tc_key_store(tc_shape_cache *cache, tc_span text, uint64_t hash, PyObject *key) {
    size_t set = hash % TC_KEY_SETS, way = cache->key_turn[set]++ % TC_KEY_WAYS;
    tc_cached_key *entry = &cache->keys[set][way];
    memcpy(entry->text, text.data, text.size);
    cache->key_tags[set][way] = is_utf8_of(key, entry->text, text.size) ? tag_of(hash) : NO_TAG;
    entry->size = text.size;
    Py_XSETREF(entry->key, Py_NewRef(key));
}

static bool ends_with(const tc_shape *shape, tc_span text) {
    return shape->size == text.size && memcmp(shape->text, text.data, text.size) == 0;
}

static bool may_extend(const tc_shape *parent, tc_span text) {
    for (size_t i = 0; i < text.size; i++)
        if (tc_needs_escape(text.data[i])) return false;
    for (; parent; parent = parent->parent)
        if (ends_with(parent, text)) return false;
    return true;
}

tc_shape *tc_shape_extend(tc_shape_cache *cache, tc_shape *parent, tc_span text) {
    if (text.size > TC_LONGEST_KEY || (parent && parent->length == TC_LONGEST_SHAPE)) return NULL;
    uint64_t hash = tc_key_hash(text),
             start = mix(hash, parent ? (uint64_t)(parent - cache->shapes) + 1 : 0);
    uint16_t *slot = NULL;
    for (size_t probe = 0; probe < LONGEST_PROBE; probe++) {
        slot = &cache->transitions[(start + probe) % TC_COUNT_OF(cache->transitions)];
        if (*slot == 0) break;
        tc_shape *shape = &cache->shapes[*slot - 1];
        if (shape->parent == parent && ends_with(shape, text)) return shape;
    }
    if (*slot != 0 || cache->shape_count == TC_SHAPE_CAPACITY) {
        cache->refusals++;
        return NULL;
    }
    uint8_t copy[TC_LONGEST_KEY];
    text.data = memcpy(copy, text.data, text.size);
    PyObject *key = tc_key_find(cache, text, hash);
    if (!key || !may_extend(parent, text)) return NULL;
    tc_shape *shape = &cache->shapes[cache->shape_count++];
    *shape = (tc_shape){.size = text.size,
                        .parent = parent,
                        .key = Py_NewRef(key),
                        .length = parent ? parent->length + 1 : 1};
    memcpy(shape->text, text.data, text.size);
    *slot = (uint16_t)cache->shape_count;
    return shape;
}

PyObject *tc_shape_insert_all(const tc_shape *shape, PyObject *const *values) {
    PyObject *keys[TC_LONGEST_SHAPE], *dict = PyDict_New();
    size_t count = shape ? shape->length : 0;
    for (size_t i = count; i-- > 0; shape = shape->parent) keys[i] = shape->key;
    for (size_t i = 0; dict && i < count; i++)
        if (PyDict_SetItem(dict, keys[i], values[i]) < 0) Py_CLEAR(dict);
    for (size_t i = 0; dict && i < count; i++) Py_DECREF(values[i]);
    return dict;
}

PyObject *tc_shape_finish(tc_shape_cache *cache, tc_shape *shape, PyObject *const *values) {
    PyObject *dict = tc_shape_insert_all(shape, values);
    if (!dict || !shape) return dict;
    if (cache->template_count == TEMPLATE_CAPACITY)
        cache->refusals++;
    else if (shape->has_ended)
        cache->template_count += tc_dict_template_init(&shape->template, dict);
    shape->has_ended = true;
    return dict;
}

static void clear_shapes(tc_shape_cache *cache) {
    for (size_t i = 0; i < cache->shape_count; i++) {
        tc_dict_template_clear(&cache->shapes[i].template);
        Py_DECREF(cache->shapes[i].key);
    }
    memset(cache->transitions, 0, sizeof cache->transitions);
    cache->shape_count = cache->template_count = cache->refusals = 0;
}

bool tc_shapes_renew(tc_shape_cache *cache) {
    if (cache->refusals < REFUSALS_BEFORE_RENEWAL) return false;
    clear_shapes(cache);
    return true;
}

void tc_shape_cache_clear(tc_shape_cache *cache) {
    clear_shapes(cache);
    for (size_t set = 0; set < TC_KEY_SETS; set++)
        for (size_t way = 0; way < TC_KEY_WAYS; way++)
            if (cache->key_tags[set][way]) Py_DECREF(cache->keys[set][way].key);
}
