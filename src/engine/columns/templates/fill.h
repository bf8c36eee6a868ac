/* From records to a table's columns, as a template: include quiet_reader.h and a format's reader.h
 * first, and define read_plainly.
 *
 * This is a fast path whose twin is the typed decoder. A function returns the cursor after its
 * value, or NULL to give the whole record up, which is always right. `depth` is the number of
 * containers around a value. */
#ifndef TC_ENGINE_COLUMNS_TEMPLATES_FILL_H
#define TC_ENGINE_COLUMNS_TEMPLATES_FILL_H

#include "engine/columns/table.h"
#include "engine/contracts/reader.h"
#include "text/number_parse.h"
#include "text/spaces.h"
#include "text/utf8.h"

/* What a special token comes to for a column that takes `wanted`: an ordinary token, or an error to
 * give up. For TC_TAKES_DATETIME that is an int of microseconds in UTC. For TC_TAKES_NOTHING the
 * value is being skipped, and the token is whatever is left to skip. The cursor is in d.at, before
 * and after. */
static tc_token read_plainly(tc_reader *r, tc_token token, tc_takes wanted);

/* Deeper records are the decoder's, which watches the stack. */
enum { DEEPEST = 32 };

static tc_cursor fill_fields(tc_reader *r, tc_cursor p, tc_column *column, size_t row, size_t frame,
                             int depth);
static tc_cursor fill_items(tc_reader *r, tc_cursor p, tc_column *column, size_t row, size_t frame,
                            int depth);
static tc_cursor fill_token(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                            const tc_token *token, int depth);
static tc_cursor skip_token(tc_reader *r, tc_cursor p, const tc_token *token, int depth);

TC_INLINE bool is_text(tc_token token) {
    return token.kind == TC_TOKEN_ASCII || token.kind == TC_TOKEN_UTF8;
}

TC_INLINE bool is_utf8(tc_span text) { return tc_utf8_measure(text.data, text.size).ceiling; }

TC_INLINE bool may_nest(const tc_reader *r, int depth) { return depth < r->d.checked_from; }

TC_OUTLINE tc_cursor next_token(tc_reader *r, tc_cursor p, tc_token *token) {
    *token = tc_token_by_fields(tc_read_next(r, &p));
    return p;
}

TC_OUTLINE tc_cursor next_key(tc_reader *r, tc_cursor p, tc_token *key) {
    *key = tc_token_by_fields(tc_read_key(r, &p));
    return key->kind != TC_TOKEN_ERROR && key->kind < TC_TOKEN_SEQ && tc_read_key_end(r, &p) ? p
                                                                                             : NULL;
}

TC_OUTLINE tc_cursor skip_value(tc_reader *r, tc_cursor p, int depth) {
    tc_token token = tc_read_next(r, &p);
    if (token.kind == TC_TOKEN_ERROR) return NULL;
    if (token.kind <= TC_TOKEN_ASCII) return p;
    tc_token copy = tc_token_by_fields(token);
    return skip_token(r, p, &copy, depth);
}

TC_OUTLINE tc_cursor skip_token(tc_reader *r, tc_cursor p, const tc_token *token, int depth) {
    tc_token inner;
    if (token->kind == TC_TOKEN_UTF8) return is_utf8(token->span) ? p : NULL;
    if (token->kind < TC_TOKEN_SEQ) return token->kind == TC_TOKEN_ERROR ? NULL : p;
    if (token->kind == TC_TOKEN_SPECIAL) {
        r->d.at = p;
        inner = read_plainly(r, *token, TC_TAKES_NOTHING);
        return inner.kind == TC_TOKEN_SPECIAL ? NULL : skip_token(r, r->d.at, &inner, depth);
    }
    if (!may_nest(r, depth)) return NULL;
    bool is_map = token->kind == TC_TOKEN_MAP;
    for (size_t index = 0; p; index++) {
        int more = is_map ? tc_read_map_next(r, &p, token->frame, index)
                          : tc_read_seq_next(r, &p, token->frame, index);
        if (more <= 0) return more == 0 ? p : NULL;
        if (is_map && (!(p = next_key(r, p, &inner)) ||
                       (inner.kind == TC_TOKEN_UTF8 && !is_utf8(inner.span))))
            return NULL;
        p = skip_value(r, p, depth + 1);
    }
    return NULL;
}

/* `p` is after the text's token. Both the input and the scratch then have a vector to spare. */
TC_INLINE bool put_str(tc_reader *r, tc_cursor p, tc_column *column, size_t row, tc_span text) {
    enum { SHORT = 32 };
    uint8_t *place = tc_column_claim(table_of(&r->d), column, row, text.size);
    if (tc_unlikely(!place)) return false;
    if (tc_likely(text.size <= SHORT && r->d.input.data + r->d.input.size - p >= SHORT))
        memcpy(place, text.data, SHORT);
    else
        memcpy(place, text.data, text.size);
    return true;
}

TC_OUTLINE bool put_utf8(tc_reader *r, tc_cursor p, tc_column *column, size_t row, tc_span text) {
#ifdef TC_HAS_SCANNER
    /* A binary reader leaves all long text unchecked. It lies in the input, and is mostly ASCII. */
    if (!TC_READS_TEXT && column->least <= 0 && (int64_t)text.size <= column->most)
        return tc_is_utf8(text.data, text.size, r->d.input.data + r->d.input.size) &&
               put_str(r, p, column, row, text);
#endif
    tc_utf8_extent extent = tc_utf8_measure(text.data, text.size);
    return extent.ceiling && tc_column_allows_length(column, extent.count) &&
           put_str(r, p, column, row, text);
}

/* The next value, for any column. */
TC_OUTLINE tc_cursor fill_next(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                               int depth) {
    tc_token token;
    p = next_token(r, p, &token);
    if (column->is_nullable) column->valid[row] = true;
    if (token.kind == TC_TOKEN_MAP && column->takes == TC_TAKES_FIELDS && may_nest(r, depth))
        return fill_fields(r, p, column, row, token.frame, depth + 1);
    return fill_token(r, p, column, row, &token, depth);
}

TC_INLINE tc_cursor if_held(bool held, tc_cursor p) { return tc_likely(held) ? p : NULL; }

/* A datetime that the format has a type for. */
TC_INLINE tc_cursor fill_instant(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                 tc_token special) {
    r->d.at = p;
    tc_token micros = read_plainly(r, special, TC_TAKES_DATETIME);
    bool held = micros.kind == TC_TOKEN_INT && column->aware != 0 &&
                tc_column_put_count(column, row, micros.integer);
    return if_held(held, r->d.at);
}

/* fill_next, with the usual cases inlined. For the others the token is read again, since passing it
 * on would keep every token in memory. */
TC_INLINE tc_cursor fill_value(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                               int depth) {
    tc_read_position start = tc_read_mark(r, p);
    tc_takes takes = column->takes;
    if (column->is_nullable) column->valid[row] = true;
    tc_token token = tc_read_next(r, &p);
    if (tc_often(token.kind == TC_TOKEN_ASCII)) {
        if (tc_often(takes == TC_TAKES_STR))
            return if_held(tc_column_allows_length(column, token.span.size) &&
                               put_str(r, p, column, row, token.span),
                           p);
        if (tc_likely(takes != TC_TAKES_ANY))
            return if_held(tc_column_put_parsed(table_of(&r->d), column, row, token.span,
                                                tc_reader_dialect.has_base64),
                           p);
    } else if (tc_often(token.kind == TC_TOKEN_INT)) {
        if (tc_likely(takes == TC_TAKES_INT && column->is_plain)) {
            ((int64_t *)column->values)[row] = token.integer;
            return if_held(token.integer >= column->least && token.integer <= column->most, p);
        }
        if (takes == TC_TAKES_INT)
            return if_held(tc_column_put_count(column, row, token.integer), p);
    } else if (tc_often(token.kind == TC_TOKEN_FLOAT)) {
        if (tc_likely(takes == TC_TAKES_FLOAT && column->is_plain)) {
            ((double *)column->values)[row] = token.real;
            return p;
        }
        if (takes == TC_TAKES_FLOAT)
            return if_held(tc_column_put_float(column, row, token.real), p);
    } else if (tc_often(token.kind == TC_TOKEN_FALSE || token.kind == TC_TOKEN_TRUE)) {
        if (tc_likely(takes == TC_TAKES_BOOL)) {
            column->values[row] = token.kind == TC_TOKEN_TRUE;
            return p;
        }
    } else if (tc_often(token.kind == TC_TOKEN_UTF8)) {
        if (tc_likely(takes == TC_TAKES_STR))
            return if_held(put_utf8(r, p, column, row, token.span), p);
    } else if (tc_often(token.kind == TC_TOKEN_MAP)) {
        if (tc_likely(takes == TC_TAKES_FIELDS && may_nest(r, depth)))
            return fill_fields(r, p, column, row, token.frame, depth + 1);
    } else if (tc_often(token.kind == TC_TOKEN_SEQ)) {
        if (tc_likely(takes == TC_TAKES_ITEMS && may_nest(r, depth)))
            return fill_items(r, p, column, row, token.frame, depth + 1);
    } else if (tc_often(token.kind == TC_TOKEN_NULL)) {
        return if_held(
            column->takes_null && tc_column_put_cell(table_of(&r->d), column, row, Py_None), p);
    } else if (!TC_READS_TEXT && token.kind == TC_TOKEN_SPECIAL && takes == TC_TAKES_DATETIME) {
        return fill_instant(r, p, column, row, tc_token_by_fields(token));
    }
    return fill_next(r, tc_read_rewind(r, start), column, row, depth);
}

TC_OUTLINE tc_cursor fill_items(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                size_t frame, int depth) {
    tc_column *items = column->children;
    size_t first = (size_t)tc_column_offsets(column)[row], count = 0;
    int more;
    for (; (more = tc_read_seq_next(r, &p, frame, count)) > 0; count++)
        if (tc_unlikely(!tc_column_reserve(table_of(&r->d), items, first + count) ||
                        !(p = fill_value(r, p, items, first + count, depth))))
            return NULL;
    tc_column_offsets(column)[row + 1] = (int32_t)(first + count);
    return more == 0 && tc_column_allows_length(column, count) ? p : NULL;
}

/* Where every key is text, an int is written as its digits. */
TC_INLINE bool restore_key(const tc_column *keys, tc_token *key) {
    if (!tc_reader_dialect.has_text_keys || keys->takes == TC_TAKES_STR ||
        keys->takes == TC_TAKES_STR_CHOICE)
        return true;
    if (keys->takes != TC_TAKES_INT || key->span.size == 0) return false;
    tc_cursor end = key->span.data + key->span.size;
    tc_number number = tc_parse_number_plain(key->span.data, end);
    *key = (tc_token){.kind = TC_TOKEN_INT, .integer = number.integer};
    return number.kind == TC_NUMBER_INT && number.end == end;
}

TC_OUTLINE tc_cursor fill_entries(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                  size_t frame, int depth) {
    tc_table *table = table_of(&r->d);
    tc_column *entries = column->children, *keys = entries->children;
    size_t first = (size_t)tc_column_offsets(column)[row], count = 0;
    tc_token key;
    int more;
    for (; (more = tc_read_map_next(r, &p, frame, count)) > 0; count++)
        if (!tc_column_reserve(table, entries, first + count) || !(p = next_key(r, p, &key)) ||
            !restore_key(keys, &key) || !fill_token(r, p, keys, first + count, &key, depth) ||
            !(p = fill_next(r, p, keys + 1, first + count, depth)))
            return NULL;
    tc_column_offsets(column)[row + 1] = (int32_t)(first + count);
    return more == 0 && tc_column_allows_length(column, count) &&
                   (count < 2 || tc_column_is_distinct(table, keys, first, first + count))
               ? p
               : NULL;
}

/* Gives their defaults to the fields that this visit has not written. */
TC_OUTLINE bool fill_absent(tc_table *table, const tc_column *column, size_t row, uint64_t visit) {
    for (size_t i = 0; i < column->field_count; i++) {
        tc_column *field = column->fields[i];
        if (field->visit != visit &&
            !(field->absent && tc_column_put_cell(table, field, row, field->absent)))
            return false;
    }
    return true;
}

TC_OUTLINE tc_cursor fill_positions(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                    size_t frame, int depth) {
    tc_table *table = table_of(&r->d);
    uint64_t visit = ++table->visits;
    size_t count = 0;
    int more;
    for (; (more = tc_read_seq_next(r, &p, frame, count)) > 0; count++) {
        if (count == column->field_count ||
            !(p = fill_next(r, p, column->fields[count], row, depth)))
            return NULL;
        column->fields[count]->visit = visit;
    }
    return more == 0 && tc_column_allows_length(column, count) &&
                   fill_absent(table, column, row, visit)
               ? p
               : NULL;
}

/* An entry of a map whose key was not guessed. */
typedef struct {
    tc_cursor lead;     /* is after the value before */
    size_t most;        /* entries that may be skipped */
    tc_column_key *key; /* found; or NULL, and then `most` is how many were skipped */
} surprise;

/* Skips the entries from `entry` on that have unknown keys. `p` is after the first such key. */
TC_INLINE tc_cursor skip_unknown(tc_reader *r, TC_UNUSED tc_cursor entry, tc_cursor p,
                                 TC_UNUSED const tc_column *column, size_t *count, int depth) {
#ifdef TC_HAS_SCANNER
    tc_wanted_keys wanted = tc_want_keys(&column->lookup);
    tc_scan scan = {true, r->d.checked_from - depth, *count, &wanted};
    tc_scanned done =
        tc_scan_entries(entry, entry + tc_min((size_t)(r->d.end - entry), TC_SCAN_REACH), &scan);
    if ((*count = done.count) > 0) return done.after;
#endif
    *count = 1;
    return skip_value(r, p, depth);
}

/* Reads the key, and notes it for next time. If it is unknown, skips the value too. */
TC_OUTLINE tc_cursor find_field(tc_reader *r, tc_cursor entry, const tc_column *column,
                                tc_key_guess *guess, surprise *next, int depth) {
    tc_token key;
    tc_cursor p = next_key(r, entry, &key);
    if (!p || !is_text(key)) return NULL;
    if (!(next->key = tc_lookup_find(&column->lookup, key.span)->value))
        return column->skips_unknown && (key.kind == TC_TOKEN_ASCII || is_utf8(key.span))
                   ? skip_unknown(r, entry, p, column, &next->most, depth)
                   : NULL;
    if (TC_READS_TEXT && p < r->d.end && *p == ' ') p++;
    tc_span lead = TC_READS_TEXT ? (tc_span){next->lead, (size_t)(p - next->lead)} : key.span;
    if (next->key->predictable && lead.size <= TC_LONGEST_PREDICTED_KEY) {
        guess->key = next->key;
        guess->size = lead.size;
        memcpy(guess->lead, lead.data, lead.size);
    }
    return p;
}

TC_OUTLINE tc_cursor fill_fields(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                 size_t frame, int depth) {
    uint64_t visit = ++table_of(&r->d)->visits;
    /* A lead has a comma unless it is the first, so the two kinds never share a guess. */
    tc_key_guess *guess = &column->first;
    size_t filled = 0;
    for (size_t index = 0;; index++) {
        tc_column_key *key = guess->key;
        if (TC_READS_TEXT && tc_likely(key && r->d.end - p > TC_LONGEST_PREDICTED_KEY) &&
            tc_text_matches(p, r->d.end, guess->lead, guess->size)) {
            p += guess->size;
        } else {
            tc_cursor start = p;
            int more = tc_read_map_next(r, &p, frame, index);
            if (tc_unlikely(more < 0)) return NULL;
            if (more == 0) break;
            if (TC_READS_TEXT || !key || !tc_read_key_is(r, &p, guess->lead, guess->size)) {
                surprise next = {start, tc_reader_dialect.has_counts ? frame - index : SIZE_MAX,
                                 NULL};
                if (!(p = find_field(r, p, column, guess, &next, depth))) return NULL;
                if (!(key = next.key)) {
                    if (index == 0) guess = &column->after_unknown;
                    index += next.most - 1;
                    continue;
                }
            }
        }
        guess = &key->next;
        tc_column *field = key->column;
        if (tc_unlikely(field->visit == visit)) return NULL;
        field->visit = visit;
        filled++;
        if (tc_unlikely(!(p = fill_value(r, p, field, row, depth)))) return NULL;
    }
    return filled == column->field_count || fill_absent(table_of(&r->d), column, row, visit) ? p
                                                                                             : NULL;
}

TC_OUTLINE tc_cursor fill_special(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                  const tc_token *special, int depth) {
    if (column->takes == TC_TAKES_NOTHING) return NULL;
    if (column->takes == TC_TAKES_DATETIME) return fill_instant(r, p, column, row, *special);
    r->d.at = p;
    tc_token token = read_plainly(r, *special, column->takes);
    return token.kind == TC_TOKEN_SPECIAL ? NULL
                                          : fill_token(r, r->d.at, column, row, &token, depth);
}

#include "engine/columns/templates/json_text.h"

/* Any value, from a token that has been read. Its row is marked as valid already. */
TC_OUTLINE tc_cursor fill_token(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                const tc_token *token, int depth) {
    tc_table *table = table_of(&r->d);
    tc_takes takes = column->takes;
    tc_span digits = TC_READS_TEXT ? token->span : (tc_span){NULL, 0};
    if (takes == TC_TAKES_ANY && token->kind != TC_TOKEN_NULL)
        return fill_json_text(r, p, column, row, token, depth);
    bool held = false;
    switch (token->kind) {
    case TC_TOKEN_NULL:
        held = column->takes_null && tc_column_put_cell(table, column, row, Py_None);
        break;
    case TC_TOKEN_FALSE:
    case TC_TOKEN_TRUE:
        if ((held = takes == TC_TAKES_BOOL)) column->values[row] = token->kind == TC_TOKEN_TRUE;
        break;
    case TC_TOKEN_INT: held = tc_column_put_int(table, column, row, token->integer, digits); break;
    case TC_TOKEN_FLOAT:
        held = takes == TC_TAKES_FLOAT
                   ? tc_column_put_float(column, row, token->real)
                   : takes == TC_TAKES_DECIMAL && tc_column_put_decimal(table, column, row, digits);
        break;
    case TC_TOKEN_ASCII:
    case TC_TOKEN_UTF8:
        held = takes == TC_TAKES_STR ? put_utf8(r, p, column, row, token->span)
                                     : tc_column_put_parsed(table, column, row, token->span,
                                                            tc_reader_dialect.has_base64);
        break;
    case TC_TOKEN_BYTES: held = tc_column_put_bytes(table, column, row, token->span); break;
    case TC_TOKEN_SEQ:
        if (!may_nest(r, depth++)) return NULL;
        return takes == TC_TAKES_ITEMS ? fill_items(r, p, column, row, token->frame, depth)
               : takes == TC_TAKES_POSITIONS
                   ? fill_positions(r, p, column, row, token->frame, depth)
                   : NULL;
    case TC_TOKEN_MAP:
        if (!may_nest(r, depth++)) return NULL;
        return takes == TC_TAKES_FIELDS    ? fill_fields(r, p, column, row, token->frame, depth)
               : takes == TC_TAKES_ENTRIES ? fill_entries(r, p, column, row, token->frame, depth)
                                           : NULL;
    case TC_TOKEN_SPECIAL: return fill_special(r, p, column, row, token, depth);
    default: break;
    }
    return held ? p : NULL;
}

#include "engine/columns/templates/blocks.h"

#endif
