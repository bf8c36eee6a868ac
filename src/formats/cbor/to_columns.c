#include "engine/columns/templates/quiet_reader.h"

#include "formats/cbor/references.h"

/* Strings in chunks, and references, are left to the decoder. */
#define tc_cbor_join_chunks(...) ((tc_span){give_up(__VA_ARGS__), 0})
#define tc_cbor_find_target give_up

#include "formats/cbor/reader.h"

#include "engine/columns/templates/fill.h"

static tc_token read_plainly(tc_reader *r, tc_token token, tc_takes wanted) {
    if (!is_tag(token))
        return tc_token_of(wanted == TC_TAKES_NOTHING ? TC_TOKEN_NULL : TC_TOKEN_ERROR, NULL);
    if (token.code == TC_TAG_SHAREABLE || token.code == TC_TAG_NAMESPACE ||
        tc_cbor_tag_is_level(token.code, r->d.at, r->d.end))
        return tc_token_error(NULL);
    tc_token content = token_at(r, r->d.at);
    if (wanted == TC_TAKES_NOTHING ||
        (wanted == TC_TAKES_DATE && token.code == TC_TAG_DATE && is_text(content)) ||
        (wanted == TC_TAKES_UUID && token.code == TC_TAG_UUID && content.kind == TC_TOKEN_BYTES))
        return content;
    tc_moment moment;
    if (wanted != TC_TAKES_DATETIME || token.code != TC_TAG_DATETIME || !is_text(content) ||
        !tc_parse_datetime(content.span.data, content.span.size, &moment) || !moment.aware)
        return tc_token_error(NULL);
    tc_instant instant = tc_moment_to_unix(&moment);
    return int_token(token.start, instant.seconds * TC_MICROS_PER_SECOND + instant.microsecond);
}

/* The reader's objects are never made here, but it names the function that makes them. */
static PyObject *tc_decode_value(TC_UNUSED tc_reader *r, TC_UNUSED int depth) { return NULL; }

TC_DEFINE_COLUMN_READER(cbor);
