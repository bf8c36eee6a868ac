/* It shares the engine's reader, value stack, key cache and shape cache. The loops are its own, as
 * they call msgpack's hooks, check its limits, and can be suspended.
 *
 * Containers gather their values on the stack. If the input ends, each moves its own into a
 * tc_open_container on the way out, and fill() later completes those. fill() also takes the maps
 * whose keys are not all strs.
 *
 * A function that is not inlined leaves the cursor in d.at, also when it fails. */
#include "compat/msgpack/unpacking.h"

#include "compat/msgpack/keywords.h"
#include "cpy/callbacks.h"
#include "formats/msgpack/reader.h"

#include "engine/contracts/format.h"
#include "engine/decode/templates/untyped.h"

enum { RAW_KEYS = 128, RAW_KEYS_FROM = 256 /* bytes of input */ };

typedef struct {
    tc_reader r;
    const tc_unpack_options *options;
    tc_unfinished *unfinished;
    Py_ssize_t longest_plain_text; /* that needs no look at the options; negative for none */
    bool starved;
    /* With `raw`, recent keys, so that each is made and hashed once. Unset without the flag. */
    bool has_raw_keys;
    PyObject *raw_keys[RAW_KEYS];
} unpacking;

static PyObject *read_array(unpacking *u, tc_cursor p, size_t count, tc_shape **first, int depth);
static PyObject *read_map(unpacking *u, tc_cursor p, size_t count, tc_shape **first, int depth);

/* Errors. */

TC_COLD static void *fail(unpacking *u, PyObject *type, const char *format, ...) {
    tc_decoder_call_out(&u->r.d);
    va_list arguments;
    va_start(arguments, format);
    PyErr_FormatV(type, format, arguments);
    va_end(arguments);
    return NULL;
}

TC_COLD static void *fail_as(unpacking *u, tc_callback *error_class) {
    tc_decoder_call_out(&u->r.d);
    PyObject *type = tc_callback_get(error_class);
    if (type) PyErr_SetNone(type);
    return NULL;
}

/* Drops the raised error if it is one of the engine's own, and tells whether it was. */
static bool dismiss_fault(unpacking *u) {
    if (!u->r.d.fault.steps) return false;
    tc_fault_dismiss(&u->r.d.fault);
    return true;
}

TC_INLINE bool is_within(unpacking *u, size_t size, Py_ssize_t limit, const char *name) {
    if (tc_likely(limit >= 0 && size <= (size_t)limit)) return true;
    fail(u, PyExc_ValueError, "%zu exceeds %s(%zd)", size, name, limit);
    return false;
}

#define IS_WITHIN(u, size, limit) is_within(u, size, (u)->options->limit, #limit)

TC_INLINE bool may_nest(unpacking *u, int depth) {
    if (tc_likely(tc_decoder_may_nest(&u->r.d, NULL, depth))) return true;
    if (dismiss_fault(u)) fail_as(u, TC_CALLBACK(msgpack_stack_error));
    return false;
}

/* Steals the value, which may be NULL. */
TC_OUTLINE PyObject *call_hook(unpacking *u, PyObject *hook, PyObject *code, PyObject *value) {
    if (!value) return NULL;
    Py_SETREF(value, code ? tc_decoder_call(&u->r.d, NULL, hook, code, value)
                          : tc_decoder_call(&u->r.d, NULL, hook, value, NULL));
    return !value && dismiss_fault(u) ? fail_as(u, TC_CALLBACK(msgpack_stack_error)) : value;
}

/* Scalars. */

TC_INLINE PyObject *new_bytes(tc_span span) { return tc_bytes_new(span.data, span.size); }

static PyObject *count_nanoseconds(int64_t seconds, uint32_t nanoseconds) {
    int64_t total;
    if (!__builtin_mul_overflow(seconds, 1000000000, &total) &&
        !__builtin_add_overflow(total, nanoseconds, &total))
        return tc_int_new(total);
    PyObject *whole = tc_int_new(seconds), *scale = whole ? tc_int_new(1000000000) : NULL;
    PyObject *part = scale ? tc_int_new(nanoseconds) : NULL;
    PyObject *result = part ? PyNumber_Multiply(whole, scale) : NULL;
    if (result) Py_SETREF(result, PyNumber_Add(result, part));
    Py_XDECREF(whole);
    Py_XDECREF(scale);
    Py_XDECREF(part);
    return result;
}

static PyObject *build_timestamp(unpacking *u, tc_span data) {
    tc_timestamp time;
    tc_moment moment;
    if (!tc_timestamp_read(data, &time))
        return fail(u, PyExc_ValueError, "invalid timestamp data (length %zu)", data.size);
    if (time.nanoseconds > 999999999)
        return fail(u, PyExc_ValueError,
                    "nanoseconds must be a non-negative integer not greater than 999999999.");
    switch (u->options->timestamp) {
    case TC_AS_SECONDS: return tc_float_new((double)time.seconds + time.nanoseconds / 1e9);
    case TC_AS_NANOSECONDS: return count_nanoseconds(time.seconds, time.nanoseconds);
    case TC_AS_DATETIME:
        return tc_moment_from_unix((tc_instant){time.seconds, (int32_t)time.nanoseconds / 1000},
                                   &moment)
                   ? tc_moment_new(tc_time_types.datetime, &moment)
                   : fail(u, PyExc_OverflowError, "date value out of range");
    default:
        tc_decoder_call_out(&u->r.d);
        return TC_CALL(msgpack_timestamp, "(LI)", (long long)time.seconds, time.nanoseconds);
    }
}

/* The span starts with the code. */
static PyObject *build_extension(unpacking *u, tc_span span) {
    if (!IS_WITHIN(u, span.size - 1, max_ext_len)) return NULL;
    int code = span.data[0] < 128 ? span.data[0] : span.data[0] - 256;
    tc_span data = {span.data + 1, span.size - 1};
    if (code == TC_TIMESTAMP_CODE) return build_timestamp(u, data);
    tc_decoder_call_out(&u->r.d);
    PyObject *ext_type = tc_callback_get(TC_CALLBACK(msgpack_ext_type)), *result;
    PyObject *hook = u->options->ext_hook ? u->options->ext_hook : ext_type;
    PyObject *pair[2] = {ext_type ? tc_int_new(code) : NULL, NULL};
    if (pair[0]) pair[1] = new_bytes(data);
    if (!pair[1] || hook != ext_type || code < 0) {
        result = call_hook(u, hook, pair[0], pair[1]);
        Py_XDECREF(pair[0]);
    } else if (!(result = tc_tuple_subclass_from_items((PyTypeObject *)ext_type, pair, 2))) {
        Py_DECREF(pair[0]);
        Py_DECREF(pair[1]);
    }
    return result;
}

/* Text that is too long, or not UTF-8. */
static PyObject *build_text(unpacking *u, tc_span text) {
    if (!IS_WITHIN(u, text.size, max_str_len)) return NULL;
    tc_decoder_call_out(&u->r.d);
    return PyUnicode_DecodeUTF8((const char *)text.data, (Py_ssize_t)text.size,
                                tc_handler_name(u->options->unicode_errors));
}

static void *starve(unpacking *u, tc_cursor start) {
    u->r.d.at = start;
    u->starved = true;
    return NULL;
}

/* An item that the reader has refused. That includes a container with more items than there are
 * bytes, which is entered all the same. */
TC_COLD static PyObject *build_refused(unpacking *u, tc_cursor start, tc_shape **first, int depth) {
    tc_decoder *d = &u->r.d;
    if (!dismiss_fault(u)) return NULL;
    if (start == d->end) return starve(u, start);
    if (*start == 0xc1) return fail_as(u, TC_CALLBACK(msgpack_format_error));
    item_head head = scan_head(start, (size_t)(d->end - start));
    if (head.kind != HEAD_CONTAINER) return starve(u, start);
    return *start >= 0xde ? read_map(u, start + head.size, (size_t)(head.content / 2), first, depth)
                          : read_array(u, start + head.size, (size_t)head.content, first, depth);
}

TC_OUTLINE PyObject *build_rare(unpacking *u, tc_token token) {
    if (is_text(token)) return build_text(u, token.span);
    if (token.kind == TC_TOKEN_BYTES)
        return IS_WITHIN(u, token.span.size, max_bin_len) ? new_bytes(token.span) : NULL;
    return token.span.size ? build_extension(u, token.span)
                           : PyLong_FromUnsignedLongLong(token.code);
}

/* The next value, inside `depth` containers. Sets *nested unless it is a plain scalar. */
TC_INLINE PyObject *build(unpacking *u, tc_cursor *p, tc_shape **first, int depth, bool *nested) {
    tc_cursor start = *p;
    tc_token token = tc_read_next(&u->r, p);
    PyObject *value;
    switch (token.kind) {
    case TC_TOKEN_NULL: return Py_NewRef(Py_None);
    case TC_TOKEN_FALSE: return Py_NewRef(Py_False);
    case TC_TOKEN_TRUE: return Py_NewRef(Py_True);
    case TC_TOKEN_INT: return tc_int_new(token.integer);
    case TC_TOKEN_FLOAT: return tc_float_new(token.real);
    case TC_TOKEN_SEQ: value = read_array(u, *p, token.frame, first, depth); break;
    case TC_TOKEN_MAP: value = read_map(u, *p, token.frame, first, depth); break;
    case TC_TOKEN_ERROR:
        u->r.d.at = *p;
        value = build_refused(u, start, first, depth);
        break;
    case TC_TOKEN_ASCII:
    case TC_TOKEN_UTF8:
        if (tc_likely((Py_ssize_t)token.span.size <= u->longest_plain_text)) {
            if (token.kind == TC_TOKEN_ASCII)
                return tc_str_from_ascii(token.span.data, token.span.size);
            value = tc_str_from_utf8(token.span.data, token.span.size);
            if (tc_likely(value) || PyErr_Occurred()) return value;
        } else if (u->options->raw && (Py_ssize_t)token.span.size <= u->options->max_str_len) {
            return new_bytes(token.span);
        }
        /* fall through */
    default: u->r.d.at = *p; value = build_rare(u, tc_token_by_fields(token));
    }
    *p = u->r.d.at;
    *nested = true;
    return value;
}

TC_OUTLINE PyObject *read_root(unpacking *u) {
    tc_cursor p = u->r.d.at;
    bool nested;
    PyObject *value = build(u, &p, &u->r.d.workspace->first, 0, &nested);
    u->r.d.at = p;
    return value;
}

/* Open containers. */

static void *discard(tc_open_container open) {
    Py_XDECREF(open.content);
    Py_XDECREF(open.key);
    return NULL;
}

/* Makes room for a container at this depth. */
static bool reserve_level(tc_unfinished *unfinished, int depth) {
    if (depth < unfinished->capacity) return true;
    size_t former = (size_t)unfinished->capacity, capacity = 2 * (size_t)depth + 8;
    tc_open_container *open = PyMem_Realloc(unfinished->open, capacity * sizeof *open);
    if (!open) return PyErr_NoMemory() != NULL;
    memset(open + former, 0, (capacity - former) * sizeof *open);
    unfinished->open = open;
    unfinished->capacity = (int)capacity;
    return true;
}

/* Whether reading has stopped only for lack of input, and will go on. */
static bool will_resume(const unpacking *u) { return u->starved && u->unfinished; }

/* Steals a container that reading has stopped in, and keeps it if reading will go on. */
TC_COLD static void *suspend(unpacking *u, tc_open_container open, int depth) {
    if (will_resume(u) && !(open.content && reserve_level(u->unfinished, depth)))
        u->starved = false;
    if (!will_resume(u)) {
        tc_decoder_call_out(&u->r.d);
        return discard(open);
    }
    u->unfinished->open[depth] = open;
    if (u->unfinished->depth <= depth) u->unfinished->depth = depth + 1;
    return NULL;
}

TC_INLINE int add_entry(unpacking *u, PyObject *content, PyObject *key, PyObject *value,
                        int depth) {
    bool is_name = PyUnicode_CheckExact(key) || PyBytes_CheckExact(key);
    if (!is_name && u->options->strict_map_key) {
        fail(u, PyExc_ValueError, "%.100s is not allowed for map key when strict_map_key=True",
             Py_TYPE(key)->tp_name);
        return -1;
    }
    if (u->options->pairs_hook) {
        PyObject *pair = PyTuple_Pack(2, key, value);
        int status = pair ? PyList_Append(content, pair) : -1;
        Py_XDECREF(pair);
        return status;
    }
    if (!is_name && !PyLong_CheckExact(key)) tc_decoder_call_out(&u->r.d);
    if (PyTuple_Check(key) && !tc_decoder_may_hash(&u->r.d, NULL, depth)) {
        if (dismiss_fault(u)) fail_as(u, TC_CALLBACK(msgpack_stack_error));
        return -1;
    }
    return PyDict_SetItem(content, key, value);
}

/* Steals an item, a key or a value. */
TC_INLINE bool add(unpacking *u, tc_open_container *open, PyObject *value, int depth) {
    if (open->is_map && !open->key) {
        open->key = value;
        return true;
    }
    int status = open->is_map ? add_entry(u, open->content, open->key, value, depth + 1)
                              : PyList_Append(open->content, value);
    Py_CLEAR(open->key);
    Py_DECREF(value);
    open->left--;
    return status == 0 && tc_decoder_tick(&u->r.d, 1);
}

/* These two steal a whole container, which may be NULL, and give what the hooks make of it. */
TC_INLINE PyObject *finish_array(unpacking *u, PyObject *array) {
    PyObject *hook = u->options->list_hook;
    return tc_likely(!hook) ? array : call_hook(u, hook, NULL, array);
}

TC_INLINE PyObject *finish_map(unpacking *u, PyObject *map) {
    PyObject *hook = u->options->object_hook;
    return tc_likely(!hook) ? map : call_hook(u, hook, NULL, map);
}

/* Keys. */

/* Whether the caches may serve: no key that they are asked about is raw, or over the limit. */
TC_INLINE bool caches_keys(const unpacking *u) { return u->longest_plain_text >= UINT8_MAX; }

/* The text at p, if it is whole and has at most 255 bytes. */
TC_INLINE bool peek_key(const unpacking *u, tc_cursor p, tc_span *text) {
    size_t room = (size_t)(u->r.d.end - p);
    if (tc_unlikely(room < 2)) return false;
    bool is_short = (*p & 0xe0) == 0xa0;
    *text = is_short ? (tc_span){p + 1, *p & 31} : (tc_span){p + 2, p[1]};
    return (is_short || *p == 0xd9) && text->size <= room - 1 - !is_short;
}

/* Reads such a key through the cache. NULL, with nothing raised or read, if there is none. */
TC_INLINE PyObject *read_text_key(unpacking *u, tc_cursor *p, size_t *misses) {
    tc_span text;
    if (!peek_key(u, *p, &text)) return NULL;
    PyObject *key = decode_text_key(&u->r, tc_token_text(&u->r.d, *p, text), misses);
    if (tc_likely(key))
        *p = text.data + text.size;
    else
        dismiss_fault(u);
    return key;
}

/* The same with `raw`. */
TC_INLINE PyObject *read_raw_key(unpacking *u, tc_cursor *p) {
    tc_span text;
    if (!peek_key(u, *p, &text)) return NULL;
    PyObject **known = &u->raw_keys[tc_key_hash(text) % RAW_KEYS];
    if (!*known || (size_t)PyBytes_GET_SIZE(*known) != text.size ||
        memcmp(PyBytes_AS_STRING(*known), text.data, text.size) != 0)
        Py_XSETREF(*known, new_bytes(text));
    *p = text.data + text.size;
    return Py_XNewRef(*known);
}

/* Containers. */

/* Pushes `count` items that lie inside `depth` containers. Returns how many it has. */
TC_INLINE size_t gather_items(unpacking *u, tc_cursor p, size_t count, tc_shape **first,
                              int depth) {
    for (size_t i = 0; i < count; i++) {
        bool nested;
        PyObject *item = build(u, &p, first, depth, &nested);
        if (tc_unlikely(!item || !tc_decoder_push(&u->r.d, item))) return i;
    }
    u->r.d.at = p;
    return count;
}

/* Moves the `count` values on top of the stack to the end of a list. */
static bool extend(tc_decoder *d, PyObject *list, size_t count) {
    PyObject *more = tc_list_from_items(d->top - count, count);
    if (!more) return false;
    d->top -= count;
    int status = PyList_SetSlice(list, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, more);
    Py_DECREF(more);
    return status == 0 && tc_decoder_tick(d, count);
}

TC_OUTLINE PyObject *fill_array(unpacking *u, tc_open_container open, int depth) {
    tc_shape *first = NULL;
    size_t done = gather_items(u, u->r.d.at, (size_t)open.left, &first, depth + 1);
    open.left -= done;
    if ((open.left > 0 && !u->starved) || !extend(&u->r.d, open.content, done)) {
        u->starved = false;
        return suspend(u, open, depth);
    }
    if (open.left > 0) return suspend(u, open, depth);
    if (!u->options->use_list) Py_SETREF(open.content, PyList_AsTuple(open.content));
    return finish_array(u, open.content);
}

TC_OUTLINE PyObject *fill_map(unpacking *u, tc_open_container open, int depth) {
    tc_shape *first = NULL;
    size_t misses = 0;
    tc_cursor p = u->r.d.at;
    bool caches = caches_keys(u) || u->has_raw_keys, nested;
    while (open.left > 0) {
        if (caches && !open.key) {
            open.key = u->has_raw_keys ? read_raw_key(u, &p) : read_text_key(u, &p, &misses);
            if (!open.key && PyErr_Occurred()) return suspend(u, open, depth);
        }
        PyObject *value = build(u, &p, &first, depth + 1, &nested);
        u->r.d.at = p;
        if (tc_unlikely(!value || !add(u, &open, value, depth))) return suspend(u, open, depth);
    }
    return u->options->pairs_hook ? call_hook(u, u->options->pairs_hook, NULL, open.content)
                                  : finish_map(u, open.content);
}

/* Steals an open container, whose content is NULL after an error, and reads the rest of it. */
TC_INLINE PyObject *fill(unpacking *u, tc_open_container open, int depth) {
    if (!open.content) return discard(open);
    return open.is_map ? fill_map(u, open, depth) : fill_array(u, open, depth);
}

/* The next two have the values so far on the stack, and leave them there after an error. */
TC_COLD static void *suspend_array(unpacking *u, size_t done, size_t count, int depth) {
    if (!will_resume(u)) return NULL;
    PyObject *list = tc_list_from_items(u->r.d.top - done, done);
    if (list) u->r.d.top -= done;
    return suspend(u, (tc_open_container){list, NULL, count - done, false}, depth);
}

/* The shape's last key has no value yet. */
TC_COLD static void *suspend_shape(unpacking *u, const tc_shape *shape, size_t count, int depth) {
    if (!will_resume(u)) return NULL;
    size_t done = (size_t)shape->length - 1;
    PyObject *dict = tc_shape_insert_all(shape->parent, u->r.d.top - done);
    if (dict) u->r.d.top -= done;
    return suspend(u, (tc_open_container){dict, Py_NewRef(shape->key), count - done, true}, depth);
}

TC_OUTLINE PyObject *read_array(unpacking *u, tc_cursor p, size_t count, tc_shape **first,
                                int depth) {
    tc_decoder *d = &u->r.d;
    d->at = p;
    if (tc_unlikely(!may_nest(u, depth) || !IS_WITHIN(u, count, max_array_len))) return NULL;
    size_t done = gather_items(u, p, count, first, depth + 1);
    if (tc_unlikely(done < count)) return suspend_array(u, done, count, depth);
    PyObject **items = d->top - count;
    PyObject *array = tc_likely(u->options->use_list) ? tc_list_from_items(items, count)
                                                      : tc_tuple_from_items(items, count);
    if (tc_likely(array)) d->top = items;
    return finish_array(u, tc_decoder_finished(d, array, count));
}

/* The rest of a map of `count` entries whose keys so far are the shape's, which may be NULL. For as
 * long as the keys are text it gathers more, so that the dict's table is made once. */
TC_OUTLINE PyObject *read_pairs(unpacking *u, tc_cursor p, const tc_shape *shape, size_t count,
                                int depth) {
    enum { MOST_GATHERED = 1 << 20 }; /* a larger table would keep a signal waiting */
    tc_decoder *d = &u->r.d;
    size_t done = shape ? shape->length : 0, misses = 0;
    tc_shape *first = NULL;
    PyObject *key, *waiting = NULL;
    if (!pair_up(d, shape, done)) return NULL;
    for (; done < tc_min(count, MOST_GATHERED) && (key = read_text_key(u, &p, &misses)); done++) {
        if (tc_unlikely(!tc_decoder_push(d, key))) return NULL;
        bool nested;
        PyObject *value = build(u, &p, &first, depth + 1, &nested);
        if (tc_likely(value && tc_decoder_push(d, value))) continue;
        if (!will_resume(u)) return NULL;
        waiting = *--d->top;
        break;
    }
    if (done < count && PyErr_Occurred()) return NULL;
    d->at = p;
    PyObject *dict = tc_dict_from_pairs(d->top - 2 * done, done);
    if (tc_likely(dict)) d->top -= 2 * done;
    tc_open_container open = {tc_decoder_finished(d, dict, done), waiting, count - done, true};
    return waiting ? suspend(u, open, depth) : fill(u, open, depth);
}

/* The shape that an unpredicted key leads to, if there is one. The key is then read. */
TC_OUTLINE tc_shape *read_surprise(unpacking *u, tc_cursor p, tc_shape *shape) {
    tc_span text;
    if (!peek_key(u, p, &text)) return NULL;
    u->r.d.at = text.data + text.size;
    return tc_shape_extend(&u->r.d.workspace->cache, shape, text);
}

TC_OUTLINE PyObject *read_map(unpacking *u, tc_cursor p, size_t count, tc_shape **first,
                              int depth) {
    tc_decoder *d = &u->r.d;
    d->at = p;
    if (tc_unlikely(!may_nest(u, depth) || !IS_WITHIN(u, count, max_map_len))) return NULL;
    if (tc_unlikely(!caches_keys(u) || u->options->pairs_hook)) {
        PyObject *content = u->options->pairs_hook ? PyList_New(0) : PyDict_New();
        return fill(u, (tc_open_container){content, NULL, count, true}, depth);
    }
    tc_shape *shape = NULL, **prediction = first;
    bool nested = false;
    for (size_t i = 0; i < count; i++) {
        tc_shape *next = *prediction;
        if (tc_unlikely(!next || !tc_read_key_is(&u->r, &p, next->text, next->size))) {
            if (!(next = read_surprise(u, p, shape))) return read_pairs(u, p, shape, count, depth);
            *prediction = next;
            p = d->at;
        }
        shape = next;
        prediction = &shape->next;
        PyObject *value = build(u, &p, &shape->inner, depth + 1, &nested);
        if (tc_unlikely(!value || !tc_decoder_push(d, value)))
            return suspend_shape(u, shape, count, depth);
    }
    d->at = p;
    PyObject **values = d->top - count;
    PyObject *dict = tc_likely(shape && shape->template.table)
                         ? tc_dict_from_template(&shape->template, values, count, nested)
                         : tc_shape_finish(&d->workspace->cache, shape, values);
    if (tc_likely(dict)) d->top = values;
    return finish_map(u, tc_decoder_finished(d, dict, count));
}

/* Actions. */

static PyObject *resume(unpacking *u) {
    tc_unfinished *unfinished = u->unfinished;
    PyObject *inner = NULL;
    /* A key may hold what an earlier call has read, at any depth. */
    u->r.d.deepest = unfinished->capacity;
    do {
        int depth = --unfinished->depth;
        tc_open_container open = unfinished->open[depth];
        unfinished->open[depth] = (tc_open_container){0};
        inner = !inner || add(u, &open, inner, depth) ? fill(u, open, depth) : discard(open);
    } while (inner && unfinished->depth > 0);
    return inner;
}

/* As in msgpack, it checks neither the lengths nor the text. */
static PyObject *skip(unpacking *u) {
    tc_decoder *d = &u->r.d;
    tc_unfinished *unfinished = u->unfinished;
    do {
        tc_cursor start = d->at;
        size_t room = (size_t)(d->end - start);
        if (room == 0) return starve(u, start);
        d->at++;
        if (*start == 0xc1) return fail_as(u, TC_CALLBACK(msgpack_format_error));
        item_head head = scan_head(start, room);
        bool is_container = head.kind == HEAD_CONTAINER;
        if (head.kind == HEAD_FOR_READER || (!is_container && head.content > room - head.size))
            return starve(u, start);
        d->at = start + head.size + (is_container ? 0 : head.content);
        if (is_container && unfinished->depth == TC_MAX_DEPTH)
            return fail_as(u, TC_CALLBACK(msgpack_stack_error));
        if (is_container && head.content > 0) {
            if (!reserve_level(unfinished, unfinished->depth)) return NULL;
            unfinished->open[unfinished->depth++].left = head.content;
            continue;
        }
        while (unfinished->depth > 0 && --unfinished->open[unfinished->depth - 1].left == 0)
            unfinished->depth--;
    } while (unfinished->depth > 0 && tc_decoder_tick(d, 1));
    return unfinished->depth > 0 ? NULL : Py_NewRef(Py_None);
}

static PyObject *read_header(unpacking *u, bool of_map) {
    tc_decoder *d = &u->r.d;
    if (d->at == d->end) return starve(u, d->at);
    if (*d->at >> 4 != (of_map ? 8 : 9) && (*d->at | 1) != (of_map ? 0xdf : 0xdd))
        return fail(u, PyExc_ValueError, "Unexpected type header on stream");
    item_head head = scan_head(d->at, (size_t)(d->end - d->at));
    if (head.kind != HEAD_CONTAINER) return starve(u, d->at);
    d->at += head.size;
    return PyLong_FromUnsignedLongLong(head.content >> of_map);
}

static bool has_hooks(const tc_unpack_options *options) {
    return options->object_hook || options->pairs_hook || options->list_hook;
}

tc_unpack_function TC_ISA_SYMBOL(tc_msgpack_unpack);

PyObject *TC_ISA_SYMBOL(tc_msgpack_unpack)(const tc_unpack_options *options, tc_unpack_input *input,
                                           tc_unpack_action action) {
    static const tc_options engine_options = {.max_depth = TC_MAX_DEPTH};
    unpacking u;
    tc_decoder *d = &u.r.d;
    /* The decoder takes the input's size for that of the object, which in a stream it need not be.
     */
    size_t size = (size_t)(input->end - input->at);
    d->input.data = input->at;
    d->input.size = input->expects_much && !has_hooks(options) ? size : 0;
    if (tc_unlikely(tc_decoder_open(d, &engine_options, TC_READER_TITLE) < 0)) return NULL;
    d->input.size = size;
    d->end = input->end;
    u.options = options;
    u.unfinished = input->unfinished;
    u.longest_plain_text = options->raw ? -1 : options->max_str_len;
    u.starved = false;
    u.has_raw_keys = options->raw && options->max_str_len >= UINT8_MAX && input->expects_much &&
                     size >= RAW_KEYS_FROM;
    if (u.has_raw_keys) memset(u.raw_keys, 0, sizeof u.raw_keys);
    PyObject *result;
    if (tc_unlikely(action != TC_UNPACK))
        result = action == TC_SKIP ? skip(&u) : read_header(&u, action == TC_READ_MAP_HEADER);
    else if (u.unfinished && u.unfinished->depth > 0)
        result = resume(&u);
    else
        result = read_root(&u);
    input->at = d->at;
    input->starved = u.starved;
    input->head_size = u.starved && action <= TC_SKIP && d->at < d->end
                           ? tc_max(scan_head(d->at, (size_t)(d->end - d->at)).size, 1)
                           : 0;
    for (size_t i = 0; u.has_raw_keys && i < RAW_KEYS; i++) Py_XDECREF(u.raw_keys[i]);
    tc_decoder_close(d);
    return result;
}
