#include "io/out.h"

#include "base/pages.h"
#include "cpy/bytes.h"
#include "cpy/str.h"
#include "text/base64.h"

/* Past this, malloc maps fresh pages anyway, and growing only remaps them. */
enum { LARGEST_GUESS = 32 << 20 };

tc_pool tc_staging_pool;
tc_target tc_text_result;

tc_staging *tc_staging_new(void) {
    char *allocation = PyMem_RawMalloc(sizeof(tc_staging) + _Alignof(tc_staging));
    if (!allocation) return (tc_staging *)PyErr_NoMemory();
    tc_staging *staging = tc_align_up(allocation, _Alignof(tc_staging));
    memset(staging, 0, offsetof(tc_staging, bytes));
    staging->allocation = allocation;
    return staging;
}

static void release_classes(TC_UNUSED tc_staging *staging) {
#if TC_FREE_THREADED
    for (size_t i = 0; i < TC_COUNT_OF(staging->classes); i++) Py_CLEAR(staging->classes[i]);
#endif
}

void tc_staging_free(tc_staging *staging) {
    release_classes(staging);
    if (staging->memo) staging->free_memo(staging->memo);
    PyMem_RawFree(staging->allocation);
}

void tc_staging_release_classes(void) {
#if TC_FREE_THREADED
    for (tc_pool_lane *lane = tc_staging_pool.lanes; lane < tc_staging_pool.lanes + TC_LANES;
         lane++) {
        for (size_t i = 0; i < TC_COUNT_OF(lane->blocks); i++) {
            tc_staging *staging = atomic_exchange(&lane->blocks[i], NULL);
            if (!staging) continue;
            release_classes(staging);
            if (!atomic_compare_exchange_strong(&lane->blocks[i], &(void *){NULL}, staging))
                tc_staging_free(staging);
        }
    }
#endif
}

static void notice_milestone(tc_out *out, size_t offset) {
    if (offset < out->milestone + TC_MILESTONE) return;
    out->milestone = offset;
    if (out->on_milestone) out->on_milestone(out);
}

static int drain(tc_out *out, const uint8_t *p) {
    size_t used = (size_t)(p - out->base);
    if (out->target->store(out->target, out->drained, out->base, used) < 0) return -1;
    out->drained += used;
    notice_milestone(out, out->drained);
    return 0;
}

uint8_t *tc_out_drain(tc_out *out, uint8_t *p) { return drain(out, p) < 0 ? NULL : out->base; }

static bool may_drain(const tc_out *out) {
    return out->target && (!out->target->runs_python || out->target->leaf);
}

/* Gives the result `size` bytes, or drops it. Until it is closed, a str may hold any bytes. */
static void resize_result(tc_out *out, size_t size) {
    if (!out->bytes)
        out->bytes = out->is_text ? PyUnicode_New((Py_ssize_t)size, 0x7f)
                                  : PyBytes_FromStringAndSize(NULL, (Py_ssize_t)size);
    else if (!out->is_text)
        tc_bytes_resize(&out->bytes, size);
    else if (PyUnicode_Resize(&out->bytes, (Py_ssize_t)size) < 0)
        Py_CLEAR(out->bytes);
}

/* Moves what is written into a result with room for `capacity` in all. */
static uint8_t *move_to_bytes(tc_out *out, const uint8_t *p, size_t capacity) {
    size_t used = (size_t)(p - out->base), size = capacity + TC_OUT_SLACK;
    if (capacity > PY_SSIZE_T_MAX / 2) return (uint8_t *)PyErr_NoMemory();
    bool staged = !out->bytes;
    resize_result(out, size);
    if (!out->bytes) return NULL;
    uint8_t *base =
        out->is_text ? tc_str_ascii(out->bytes) : (uint8_t *)PyBytes_AS_STRING(out->bytes);
    tc_pages_prefer_huge(base, size);
    if (staged) memcpy(base, out->base, used);
    out->base = base;
    out->end = base + capacity;
    out->limit = base + tc_min(capacity, used + TC_MILESTONE);
    return base + used;
}

static uint8_t *enlarge(tc_out *out, uint8_t *p, size_t size) {
    size_t capacity = (size_t)(out->end - out->base);
    if (may_drain(out)) {
        if (drain(out, p) < 0) return NULL;
        return size <= capacity ? out->base : move_to_bytes(out, out->base, size);
    }
    size_t needed = (size_t)(p - out->base) + size, likely = out->staging->likely_size;
    /* The rest of the block serves unless there is a guess to go by, or the size is only a bound.
     */
    bool stays = likely < needed + needed / 32 || (size_t)(p - out->base) < TC_SMALL_RESULT / 2;
    if (!out->bytes && stays && needed <= TC_STAGING_SIZE - TC_OUT_SLACK) {
        out->end = out->base + TC_STAGING_SIZE - TC_OUT_SLACK;
        return p;
    }
    bool guess_holds = likely >= needed + needed / 32 && (!out->bytes || likely >= 2 * capacity);
    return move_to_bytes(out, p, guess_holds ? likely : tc_max(needed, 2 * capacity));
}

uint8_t *tc_out_grow(tc_out *out, uint8_t *p, size_t size) {
    if (out->end - p < (ptrdiff_t)size && !(p = enlarge(out, p, size))) return NULL;
    out->limit = p + tc_min((size_t)(out->end - p), tc_max(size, TC_MILESTONE));
    notice_milestone(out, tc_out_offset(out, p));
    return p;
}

uint8_t *tc_out_large_blob(tc_out *out, uint8_t *p, const uint8_t *data, size_t size) {
    size_t used = (size_t)(p - out->base);
    if (may_drain(out)) {
        /* In memory the blob goes first, as it may lie where the bytes before it belong. */
        if (out->target->runs_python) {
            if (!(p = tc_out_drain(out, p))) return NULL;
            used = 0;
        }
        if (out->target->store(out->target, out->drained + used, data, size) < 0) return NULL;
        if (drain(out, p) < 0) return NULL;
        out->drained += size;
        return out->base;
    }
    /* A blob that dwarfs what came before is probably most of the message. */
    if (!out->bytes && used <= size / 8)
        p = move_to_bytes(out, p, used + size + tc_min(size / 32, TC_STAGING_SIZE));
    if (!p || !(p = tc_out_reserve(out, p, size))) return NULL;
    memcpy(p, data, size);
    return p + size;
}

uint8_t *tc_out_base64(tc_out *out, uint8_t *p, const uint8_t *data, size_t size) {
    enum { PIECE = 3 * 2048 };
    for (size_t done = 0; done < size; done += PIECE) {
        size_t piece = tc_min(size - done, PIECE);
        /* A target takes the pieces as they come; a result grows once. */
        if (!(p = tc_out_reserve(out, p, tc_base64_size(out->target ? piece : size - done))))
            return NULL;
        p = tc_base64_encode(p, data + done, piece);
    }
    return p;
}

/* Lets the size of a finished result guide the next one. */
static void expect_again(tc_out *out, const uint8_t *p) {
    size_t used = (size_t)(p - out->base);
    if (used > TC_SMALL_RESULT) out->staging->likely_size = tc_min(used + used / 16, LARGEST_GUESS);
}

PyObject *tc_out_finish_large(tc_out *out, uint8_t *p) {
    if (p && !out->target) {
        size_t used = (size_t)(p - out->base);
        expect_again(out, p);
        if (!out->bytes)
            return PyBytes_FromStringAndSize((const char *)out->base, (Py_ssize_t)used);
        tc_bytes_trim(&out->bytes, used);
        return out->bytes;
    }
    PyObject *length = p && drain(out, p) == 0 ? PyLong_FromSize_t(out->drained) : NULL;
    Py_XDECREF(out->bytes);
    return length;
}

static PyObject *finish_text(tc_out *out, const uint8_t *p, const char *errors) {
    size_t used = (size_t)(p - out->base);
    expect_again(out, p);
    if (out->bytes && tc_utf8_measure(out->base, used).ceiling == 0x7f) {
        resize_result(out, used);
        return Py_XNewRef(out->bytes);
    }
    tc_internals_notice_tracer();
    PyObject *str = tc_str_from_utf8(out->base, used);
    if (str || PyErr_Occurred()) return str;
    return PyUnicode_DecodeUTF8((const char *)out->base, (Py_ssize_t)used, errors);
}

PyObject *tc_out_close_text(tc_out *out, uint8_t *p, const char *errors) {
    PyObject *str = p ? finish_text(out, p, errors) : NULL;
    tc_out_close(out, NULL);
    return str;
}
