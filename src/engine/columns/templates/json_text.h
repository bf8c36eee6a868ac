/* A value of any type as the JSON text that decoding and encoding it again would give. Part of
 * fill.h. */
#ifndef TC_ENGINE_COLUMNS_TEMPLATES_JSON_TEXT_H
#define TC_ENGINE_COLUMNS_TEMPLATES_JSON_TEXT_H

#include "text/escape.h"
#include "text/float_format.h"

/* The row's text so far ends at `size`, an offset in the column's bytes. */
typedef struct {
    tc_column *column;
    size_t size;
} json_text;

/* A map's keys are compared in pairs, since a repeated one is the decoder's to judge. */
enum { MOST_COMPARED_KEYS = 64 };

/* Returns the end of the text, with room for `more`; or NULL. */
TC_INLINE uint8_t *text_room(tc_reader *r, json_text *text, size_t more) {
    size_t needed = text->size + more;
    return needed < text->column->bytes_capacity ||
                   tc_column_grow_bytes(table_of(&r->d), text->column, needed)
               ? text->column->bytes + text->size
               : NULL;
}

TC_OUTLINE bool put_json_word(tc_reader *r, json_text *text, const char *word) {
    size_t size = strlen(word);
    uint8_t *out = text_room(r, text, size);
    if (!out) return false;
    memcpy(out, word, size); /* NOLINT(bugprone-not-null-terminated-result) */
    text->size += size;
    return true;
}

TC_OUTLINE bool put_json_string(tc_reader *r, json_text *text, const tc_token *token) {
    tc_span string = token->span;
    if (!is_text(*token) || (token->kind == TC_TOKEN_UTF8 && !is_utf8(string))) return false;
    uint8_t *out = text_room(r, text, 6 * string.size + 2);
    if (!out) return false;
    *out++ = '"';
    for (size_t i = 0; i < string.size; i++) {
        if (tc_unlikely(tc_needs_escape(string.data[i])))
            out = tc_escape_put(out, string.data[i]);
        else
            *out++ = string.data[i];
    }
    *out++ = '"';
    text->size = (size_t)(out - text->column->bytes);
    return true;
}

TC_OUTLINE bool put_json_number(tc_reader *r, json_text *text, const tc_token *token) {
    uint8_t *out = text_room(r, text, TC_NUMBER_ROOM);
    if (!out || (token->kind == TC_TOKEN_FLOAT && !tc_is_finite(token->real))) return false;
    out = token->kind == TC_TOKEN_INT ? tc_format_signed(out, token->integer)
                                      : tc_format_double(out, token->real);
    text->size = (size_t)(out - text->column->bytes);
    return true;
}

/* Writes a key and its colon, unless it is one of the `count` that start at `starts`. */
TC_INLINE bool put_json_key(tc_reader *r, json_text *text, const tc_token *key, uint32_t *starts,
                            size_t count) {
    size_t start = text->size;
    if (count == MOST_COMPARED_KEYS || !put_json_string(r, text, key)) return false;
    const uint8_t *bytes = text->column->bytes;
    /* Both end with a quote that is not escaped, so neither can be a part of the other. */
    for (size_t i = 0; i < count; i++)
        if (bytes[starts[i] + 1] == bytes[start + 1] &&
            memcmp(bytes + starts[i], bytes + start, text->size - start) == 0)
            return false;
    starts[count] = (uint32_t)start;
    return put_json_word(r, text, ":");
}

TC_OUTLINE tc_cursor put_json(tc_reader *r, tc_cursor p, json_text *text, const tc_token *token,
                              int depth) {
    bool is_map = token->kind == TC_TOKEN_MAP;
    switch (token->kind) {
    case TC_TOKEN_NULL: return put_json_word(r, text, "null") ? p : NULL;
    case TC_TOKEN_FALSE: return put_json_word(r, text, "false") ? p : NULL;
    case TC_TOKEN_TRUE: return put_json_word(r, text, "true") ? p : NULL;
    case TC_TOKEN_INT:
    case TC_TOKEN_FLOAT: return put_json_number(r, text, token) ? p : NULL;
    case TC_TOKEN_SEQ:
    case TC_TOKEN_MAP: break;
    default: return put_json_string(r, text, token) ? p : NULL;
    }
    if (!may_nest(r, depth) || !put_json_word(r, text, is_map ? "{" : "[")) return NULL;
    uint32_t key_starts[MOST_COMPARED_KEYS];
    tc_token inner;
    for (size_t index = 0; p; index++) {
        int more = is_map ? tc_read_map_next(r, &p, token->frame, index)
                          : tc_read_seq_next(r, &p, token->frame, index);
        if (more <= 0) return more == 0 && put_json_word(r, text, is_map ? "}" : "]") ? p : NULL;
        if ((index > 0 && !put_json_word(r, text, ",")) ||
            (is_map &&
             !((p = next_key(r, p, &inner)) && put_json_key(r, text, &inner, key_starts, index))))
            return NULL;
        p = next_token(r, p, &inner);
        p = put_json(r, p, text, &inner, depth + 1);
    }
    return NULL;
}

TC_INLINE tc_cursor fill_json_text(tc_reader *r, tc_cursor p, tc_column *column, size_t row,
                                   const tc_token *token, int depth) {
    json_text text = {column, (size_t)tc_column_offsets(column)[row]};
    p = put_json(r, p, &text, token, depth);
    tc_column_offsets(column)[row + 1] = (int32_t)text.size;
    return p;
}

#endif
