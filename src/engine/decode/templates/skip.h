/* Moving past values while checking that they are well-formed, as a template: include a format's
 * reader.h first.
 *
 * The format's scanner, if it has one, passes runs of entries. What it gives up on is read token by
 * token, which also words the errors. Nothing before d.scan_from is scanned again, so giving up
 * costs no more than one wasted pass. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_SKIP_H
#define TC_ENGINE_DECODE_TEMPLATES_SKIP_H

#include "engine/contracts/scanner.h"
#include "engine/decode/templates/typed.h"
#include "engine/decode/templates/untyped.h"

#ifndef TC_HAS_SCANNER
TC_UNUSED static tc_scanned tc_scan_entries(tc_cursor p, TC_UNUSED tc_cursor end,
                                            TC_UNUSED const tc_scan *scan) {
    return (tc_scanned){0, p, NULL};
}
#endif

/* What the functions that return an entry's index return after an error. */
#define SKIP_FAILED SIZE_MAX

/* Scans from entry `index`, which starts at `entry`, and returns how many entries it has passed. If
 * any, it leaves the cursor after them in d.at. `depth` is that of the container's values. */
TC_INLINE size_t scan_ahead(tc_reader *r, tc_cursor entry, size_t frame, size_t index, tc_scan scan,
                            int depth) {
    tc_decoder *d = &r->d;
#ifndef TC_HAS_SCANNER
    return 0;
#endif
    if (entry < d->scan_from) return 0;
    if (tc_reader_dialect.has_counts) scan.most = tc_min(scan.most, frame - index);
    if (scan.levels > d->options->max_depth - depth) scan.levels = d->options->max_depth - depth;
    tc_cursor end = d->end - entry > TC_SCAN_REACH ? entry + TC_SCAN_REACH : d->end;
    tc_scanned done = tc_scan_entries(entry, end, &scan);
    if (tc_unlikely(done.trouble)) d->scan_from = done.trouble + (done.trouble < end);
    if (done.count == 0) return 0;
    d->at = done.after;
    d->steps_left -= (done.after - entry) / 8;
    return done.count;
}

/* Whether `errors` accepts the text. */
TC_OUTLINE bool skip_utf8(tc_decoder *d, tc_span text) {
    d->steps_left -= (ptrdiff_t)(text.size / 64);
    if (d->options->errors != TC_ERRORS_STRICT || tc_utf8_measure(text.data, text.size).ceiling)
        return true;
    PyObject *changed_meanwhile = tc_decoder_mend_text(d, text);
    Py_XDECREF(changed_meanwhile);
    return changed_meanwhile != NULL;
}

static bool skip_entries(tc_reader *r, tc_cursor p, size_t frame, size_t index, bool is_map,
                         bool remembers, int depth);

/* The value that starts with a token already read. With `remembers`, see skip_remembering. */
TC_INLINE bool skip_rest(tc_reader *r, tc_cursor *p, tc_token token, bool remembers, int depth) {
    bool skipped;
    switch (token.kind) {
    case TC_TOKEN_ERROR: return false;
    case TC_TOKEN_UTF8: return skip_utf8(&r->d, token.span);
    case TC_TOKEN_SEQ:
    case TC_TOKEN_MAP:
        skipped =
            tc_decoder_may_nest(&r->d, token.start, depth) &&
            skip_entries(r, *p, token.frame, 0, token.kind == TC_TOKEN_MAP, remembers, depth + 1);
        break;
    case TC_TOKEN_SPECIAL:
        r->d.at = *p;
        skipped = tc_read_skip_special(r, token, depth);
        break;
    default: return true;
    }
    *p = r->d.at;
    return skipped;
}

TC_OUTLINE bool skip_token(tc_reader *r, tc_token token, bool remembers, int depth) {
    tc_cursor p = r->d.at;
    bool skipped = skip_rest(r, &p, token, remembers, depth);
    r->d.at = p;
    return skipped;
}

/* A container that was skipped on the way to a tag. It may hold other unions, whose own search then
 * jumps over what this one has checked; without that, nested late tags take quadratic time. */
typedef struct {
    tc_cursor start;
    tc_read_position end;
} extent;

/* Anything shorter is as quick to skip again. */
enum { SHORTEST_EXTENT = 128 };

/* The extents are in the order of their starts. */
TC_OUTLINE const extent *find_extent(const tc_typed_state *state, tc_cursor start) {
    const extent *extents = state->extents;
    for (size_t low = 0, high = state->extent_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (extents[middle].start == start) return &extents[middle];
        if (extents[middle].start < start)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

/* Skips the value of an entry on the way to a tag, and notes the extents of those inside it. */
TC_OUTLINE bool skip_remembering(tc_reader *r, int depth) {
    tc_typed_state *state = &r->d.typed;
    tc_token token = next_token(r);
    if (token.kind != TC_TOKEN_SEQ && token.kind != TC_TOKEN_MAP)
        return skip_token(r, token, false, depth);
    size_t index = state->extent_count;
    if (index > 0 && token.start <= ((extent *)state->extents)[index - 1].start) {
        const extent *known = find_extent(state, token.start);
        if (known) r->d.at = tc_read_rewind(r, known->end);
        return known || skip_token(r, token, false, depth);
    }
    if (index == state->extent_capacity) {
        void *larger = PyMem_Realloc(state->extents, (2 * index + 16) * sizeof(extent));
        if (!larger) return PyErr_NoMemory() != NULL;
        state->extents = larger;
        state->extent_capacity = 2 * index + 16;
    }
    ((extent *)state->extents)[state->extent_count++].start = token.start;
    bool skipped = skip_token(r, token, true, depth);
    ((extent *)state->extents)[index].end = tc_read_mark(r, r->d.at);
    if (!skipped || r->d.at - token.start < SHORTEST_EXTENT) state->extent_count = index;
    return skipped;
}

/* The rest of a container, from entry `index`, and its end. */
TC_OUTLINE bool skip_entries(tc_reader *r, tc_cursor p, size_t frame, size_t index, bool is_map,
                             bool remembers, int depth) {
    const tc_scan everything = {is_map, TC_SCAN_LEVELS, SIZE_MAX, NULL};
    int more;
    while ((more = is_map ? tc_read_map_next(r, &p, frame, index)
                          : tc_read_seq_next(r, &p, frame, index)) > 0) {
        size_t passed = remembers ? 0 : scan_ahead(r, p, frame, index, everything, depth);
        if (!tc_decoder_tick(&r->d, 1)) return false;
        if (passed) {
            index += passed;
            p = r->d.at;
            continue;
        }
        if (is_map) {
            tc_token key = tc_read_key(r, &p);
            if (tc_unlikely(key.kind != TC_TOKEN_ASCII)) {
                r->d.at = p;
                if (!skip_token(r, key, false, depth)) return false;
                p = r->d.at;
            }
            if (!tc_read_key_end(r, &p)) return false;
        }
        if (is_map && remembers) {
            r->d.at = p;
            if (!skip_remembering(r, depth)) return false;
            p = r->d.at;
        } else if (!skip_rest(r, &p, tc_read_next(r, &p), remembers, depth)) {
            return false;
        }
        index++;
    }
    r->d.at = p;
    return more == 0;
}

/* A guess, for text: whether the value of the key that ends at p is a container. */
TC_INLINE bool container_follows(const tc_reader *r, tc_cursor p) {
    return r->d.end - p > 2 && (p[1 + (p[1] == ' ')] | 0x20) == '{';
}

/* Passes entry `index` of a map, and any that follow for as long as their keys are text that is not
 * wanted. That entry starts at `entry`, and the cursor is after its key, which is valid text and
 * is not wanted. Returns the index at which tc_read_map_next is to go on. */
TC_INLINE size_t skip_unwanted(tc_reader *r, tc_cursor entry, size_t frame, size_t index,
                               const tc_wanted_keys *wanted, int depth) {
    const tc_scan unwanted = {true, TC_SCAN_LEVELS, SIZE_MAX, wanted};
    tc_decoder *d = &r->d;
    tc_cursor p = d->at;
    for (bool is_first = true;; is_first = false) {
        /* In text, starting a scan takes longer than reading one scalar. */
        bool is_worth_it = !TC_READS_TEXT || !is_first || container_follows(r, p);
        size_t passed = is_worth_it ? scan_ahead(r, entry, frame, index, unwanted, depth) : 0;
        if (!tc_decoder_tick(d, 1)) return SKIP_FAILED;
        if (passed) return index + passed;
        if (!tc_read_key_end(r, &p)) return SKIP_FAILED;
        d->skipping = true;
        bool skipped = skip_rest(r, &p, tc_read_next(r, &p), false, depth);
        d->skipping = false;
        if (!skipped) return SKIP_FAILED;

        tc_read_position before = tc_read_mark(r, p);
        int more = tc_read_map_next(r, &p, frame, ++index);
        entry = p;
        tc_token key = more > 0 ? tc_read_key(r, &p) : tc_token_of(TC_TOKEN_NULL, p);
        if (more < 0 || key.kind == TC_TOKEN_ERROR) return SKIP_FAILED;
        if (!is_text(key) || tc_is_wanted(wanted, key.span) ||
            (key.kind == TC_TOKEN_UTF8 && !tc_utf8_measure(key.span.data, key.span.size).ceiling)) {
            d->at = tc_read_rewind(r, before);
            return index;
        }
    }
}

/* Only decoding the keys shows duplicates. It is done without the format's hook. */
TC_COLD static bool skip_by_decoding(tc_reader *r, tc_token token, int depth) {
    const tc_options *given = r->d.options;
    tc_options unhooked = *given;
    unhooked.format_hook = NULL;
    r->d.options = &unhooked;
    PyObject *value = decode_token(r, token, depth);
    r->d.options = given;
    Py_XDECREF(value);
    return value != NULL;
}

static bool source_skip(tc_reader *r, int depth) {
    if (!tc_decoder_tick(&r->d, 1)) return false;
    r->d.skipping = true;
    tc_token token = next_token(r);
    bool may_have_keys = token.kind == TC_TOKEN_SEQ || token.kind == TC_TOKEN_MAP ||
                         (token.kind == TC_TOKEN_SPECIAL && TC_MAPS_AS_KEYS);
    bool skipped = tc_unlikely(r->d.options->duplicate_keys == TC_DUPLICATES_ERROR) && may_have_keys
                       ? skip_by_decoding(r, token, depth)
                       : skip_token(r, token, false, depth);
    r->d.skipping = false;
    return skipped;
}

TC_OUTLINE size_t source_skip_run(tc_reader *r, const tc_model *model, tc_cursor entry,
                                  size_t frame, size_t index, int depth) {
    if (model->extra || model->forbids_unknown ||
        r->d.options->duplicate_keys == TC_DUPLICATES_ERROR)
        return index;
    const tc_wanted_keys fields = tc_want_keys(&model->keys);
    return skip_unwanted(r, entry, frame, index, &fields, depth);
}

#endif
