/* The window of bytes, and the count of lines and columns over those that leave it. */
#include "base/bits.h"
#include "module/stream/parser.h"

/* A larger window is given back once most of it is unused. */
enum { KEPT_CAPACITY = 4 << 20 };

/* Narrow sums over short blocks, which the compiler vectorises. */
TC_INLINE uint64_t count_bytes(const uint8_t *p, const uint8_t *end, bool newlines) {
    enum { BLOCK = 240 };
    uint64_t total = 0;
    for (size_t count; (count = tc_min((size_t)(end - p), BLOCK)) > 0; p += count) {
        uint8_t sum = 0;
        for (size_t i = 0; i < count; i++) sum += newlines ? p[i] == '\n' : (int8_t)p[i] >= -64;
        total += sum;
    }
    return total;
}

void tc_stream_count_lines(tc_stream *self, const uint8_t *until) {
    const uint8_t *p = self->counted;
    if (!self->splitter->is_text || until <= p) return;
    self->counted = until;
    const uint8_t *first = memchr(p, '\n', (size_t)(until - p));
    if (first) {
        self->line += count_bytes(first, until, true);
        self->column = 0;
        for (p = until; p[-1] != '\n';) p--;
    }
    /* Each byte but those that continue a character of UTF-8 is a column. */
    self->column += count_bytes(p, until, false);
}

tc_buffer *tc_stream_new_window(void) {
    tc_buffer *window = (tc_buffer *)PyObject_CallNoArgs((PyObject *)&tc_buffer_type);
    if (window) window->exports++;
    return window;
}

static const uint8_t *first_needed(const tc_stream *self) {
    return self->kept ? self->kept : self->split.at;
}

static int move_window(tc_stream *self, const uint8_t *data, size_t size, bool renew) {
    TC_LOCK(self->window);
    tc_split *s = &self->split;
    const uint8_t *first = first_needed(self);
    size_t held = (size_t)(s->end - first), passed = (size_t)(s->at - first);
    tc_stream_count_lines(self, first);
    size_t counted = self->counted > first ? (size_t)(self->counted - first) : 0;
    renew |= self->window->exports > 1;
    tc_buffer *window = renew ? tc_stream_new_window() : self->window;
    if (!window) return -1;
    window->exports--;
    /* One spare byte, so that there is always memory to point at. */
    bool stored = (first == window->data || tc_buffer_store(window, 0, first, held) == 0) &&
                  tc_buffer_store(window, held, data, size) == 0 &&
                  tc_buffer_resize(window, held + size + 1) == 0;
    window->exports++;
    if (!stored) {
        if (renew) Py_DECREF(window);
        return -1;
    }
    if (renew) Py_SETREF(self->window, window);
    first = window->data;
    self->counted = first + counted;
    if (self->kept) self->kept = first;
    if (s->message) s->message = first;
    s->at = first + passed;
    s->end = first + held + size;
    s->end_offset += size;
    return 0;
}

static int move_held_window(tc_stream *self, const uint8_t *data, size_t size, bool renew) {
    tc_buffer *window = self->window;
    tc_hold(window); /* it may be replaced while it is locked */
    int status = move_window(self, data, size, renew);
    tc_unhold(window);
    return status;
}

int tc_stream_slide(tc_stream *self, const uint8_t *data, size_t size) {
    return move_held_window(self, data, size, false);
}

int tc_stream_shrink(tc_stream *self) {
    size_t capacity = self->window->capacity;
    /* A window doubles, so one that is still growing is at least half full. */
    if (capacity <= KEPT_CAPACITY || (size_t)(self->split.end - first_needed(self)) > capacity / 4)
        return 0;
    return move_held_window(self, NULL, 0, true);
}
