/* The output buffer. Writers keep the cursor in a register and pass it along; NULL means failure.
 *
 * Writing starts in a reused staging block. When that is full, it is drained into the target if
 * there is one. If not, writing moves into the bytes object that will be the result, or the
 * str. A long message passes a milestone every so many bytes, of which the writer may ask to hear.
 */
#ifndef TC_IO_OUT_H
#define TC_IO_OUT_H

#include "cpy/bytes.h"
#include "io/pool.h"
#include "simd/vec.h"

enum {
    /* What may be written, stray vector lanes included, beyond any reservation. */
    TC_OUT_SLACK = 256,
    TC_STAGING_SIZE = 128 << 10,
    /* Where a result first asks whether it is likely to be large. */
    TC_SMALL_RESULT = 16 << 10,
    /* From this size a blob may skip the staging block. */
    TC_LARGE_BLOB = 4096,
    /* The bytes between milestones: about a hundredth of a second for the slowest values. */
    TC_MILESTONE = 64 << 10,
};

/* Memory or a stream of the caller's. It receives finished bytes only. */
typedef struct tc_target {
    /* Copies bytes to `offset` in the message. */
    int (*store)(struct tc_target *target, size_t offset, const uint8_t *data, size_t size);
    /* The walk holds borrowed references, so a target that runs Python code is drained only where
     * the engine says, and while `leaf` is set: a held object that is being written. */
    bool runs_python;
    PyObject *leaf;
} tc_target;

/* Stands for no target, and a result that is a str. tc_out_close_text then ends the writing. */
extern TC_INTERNAL tc_target tc_text_result;

typedef struct {
    size_t likely_size; /* of a result that is not small, judging by the last one */
    void *allocation;
    /* What writers have learned and keep for later calls, or NULL, and the function that frees it.
     */
    void *memo, (*free_memo)(void *memo);
#if TC_FREE_THREADED
    PyObject *classes[64]; /* see tc_out_keeps_class */
#endif
    _Alignas(64) uint8_t bytes[TC_STAGING_SIZE];
} tc_staging;

typedef struct tc_out {
    uint8_t *limit; /* where tc_out_grow is next called: `end`, or a milestone before it */
    uint8_t *end;   /* TC_OUT_SLACK before the end of the memory */
    uint8_t *base;
    size_t drained;   /* how much of the message comes before `base` */
    size_t milestone; /* the offset of the last one */
    PyObject *bytes;  /* owns `base` once the staging block is outgrown; a str if `is_text` */
    tc_target *target;
    tc_staging *staging;
    void (*on_milestone)(struct tc_out *out); /* may be NULL; it must not run Python code */
    bool is_text;
} tc_out;

extern TC_INTERNAL tc_pool tc_staging_pool;

TC_COLD tc_staging *tc_staging_new(void);
TC_COLD void tc_staging_free(tc_staging *staging);
/* Has the idle blocks let go of their classes. Only a collection frees one, so that is the time. */
void tc_staging_release_classes(void);
TC_COLD uint8_t *tc_out_grow(tc_out *out, uint8_t *p, size_t size);
uint8_t *tc_out_large_blob(tc_out *out, uint8_t *p, const uint8_t *data, size_t size);
uint8_t *tc_out_base64(tc_out *out, uint8_t *p, const uint8_t *data, size_t size);
uint8_t *tc_out_drain(tc_out *out, uint8_t *p);
PyObject *tc_out_finish_large(tc_out *out, uint8_t *p);

/* Returns the first cursor. tc_out_close must follow unless that is NULL. */
TC_INLINE uint8_t *tc_out_open(tc_out *out, tc_target *target) {
    tc_staging *staging = tc_pool_take(&tc_staging_pool);
    if (tc_unlikely(!staging) && !(staging = tc_staging_new())) return NULL;
    bool is_text = target == &tc_text_result;
    if (tc_unlikely(is_text)) target = NULL;
    uint8_t *end = staging->bytes + (target ? TC_STAGING_SIZE : TC_SMALL_RESULT) - TC_OUT_SLACK;
    out->limit = out->end = end;
    out->base = staging->bytes;
    out->drained = out->milestone = 0;
    out->bytes = NULL;
    out->target = target;
    out->staging = staging;
    out->on_milestone = NULL;
    out->is_text = is_text;
    return out->base;
}

/* Makes room for `size` bytes in one piece, and TC_OUT_SLACK more. */
TC_INLINE uint8_t *tc_out_reserve(tc_out *out, uint8_t *p, size_t size) {
    bool small = __builtin_constant_p(size) && size == 0;
    if (tc_likely(small ? p <= out->limit : out->limit - p >= (ptrdiff_t)size)) return p;
    return tc_out_grow(out, p, size);
}

/* Appends bytes in one copy. `data` may be NULL if there are none. */
TC_INLINE uint8_t *tc_out_blob(tc_out *out, uint8_t *p, const void *data, size_t size) {
    if (tc_likely(size <= TC_VEC_SIZE && p <= out->limit) && size > 0) {
        tc_copy_short(p, data, size);
        return p + size;
    }
    if (tc_unlikely(size >= TC_LARGE_BLOB)) return tc_out_large_blob(out, p, data, size);
    p = tc_out_reserve(out, p, size);
    if (tc_unlikely(!p || size == 0)) return p;
    memcpy(p, data, size);
    return p + size;
}

/* Whether the staging block holds the class, at least until it is closed. That spares threads from
 * fighting over the count of a class that they all write. */
TC_INLINE bool tc_out_keeps_class(TC_UNUSED tc_out *out, TC_UNUSED PyObject *cls) {
#if TC_FREE_THREADED
    PyObject **slot = &out->staging->classes[(uintptr_t)cls * UINT64_C(0x9e3779b97f4a7c15) >> 58];
    if (tc_unlikely(!*slot)) *slot = Py_NewRef(cls);
    return *slot == cls;
#else
    return false;
#endif
}

/* Where the cursor is in the message. Unlike the cursor, this outlasts a reservation. */
TC_INLINE size_t tc_out_offset(const tc_out *out, const uint8_t *p) {
    return out->drained + (size_t)(p - out->base);
}

/* Overwrites bytes that were written under one reservation. */
TC_INLINE int tc_out_patch(tc_out *out, size_t offset, const uint8_t *data, size_t size) {
    if (tc_unlikely(offset < out->drained))
        return out->target->store(out->target, offset, data, size);
    memcpy(out->base + (offset - out->drained), data, size);
    return 0;
}

/* Returns the message as bytes, or its length if it went to a target; NULL if `p` is. */
TC_INLINE PyObject *tc_out_close(tc_out *out, uint8_t *p) {
    PyObject *result;
    if (tc_likely(p && !out->bytes && !out->target && p - out->base <= TC_SMALL_RESULT))
        result = tc_bytes_new(out->base, (size_t)(p - out->base));
    else
        result = tc_out_finish_large(out, p);
    if (tc_unlikely(!tc_pool_give(&tc_staging_pool, out->staging))) tc_staging_free(out->staging);
    return result;
}

/* Returns the message as a str; NULL if `p` is. ASCII that has outgrown the staging block is not
 * copied. `errors` says what becomes of bytes that are not UTF-8, as in bytes.decode. */
PyObject *tc_out_close_text(tc_out *out, uint8_t *p, const char *errors);

#endif
