#include "engine/columns/templates/quiet_reader.h"

#include "formats/bson/reader.h"

#include "engine/columns/templates/fill.h"

static tc_token read_plainly(tc_reader *r, tc_token token, tc_takes wanted) {
    const uint8_t *data = token.span.data;
    /* One without a span has content that is yet to be read. */
    if (token.span.size == 0) return tc_token_error(NULL);
    if (wanted == TC_TAKES_NOTHING) return tc_token_of(TC_TOKEN_NULL, token.start);
    if (wanted == TC_TAKES_UUID && token.code == TC_BSON_BINARY && *data == TC_BINARY_UUID)
        return (tc_token){.kind = TC_TOKEN_BYTES, .span = {data + 1, token.span.size - 1}};
    if (wanted != TC_TAKES_DATETIME) return tc_read_unwrap(r, token);
    if (token.code != TC_BSON_DATETIME) return tc_token_error(NULL);
    int64_t millis = (int64_t)tc_load_le64(data);
    return millis >= 1000 * TC_EARLIEST_SECOND && millis <= 1000 * TC_LATEST_SECOND
               ? (tc_token){.kind = TC_TOKEN_INT, .integer = 1000 * millis}
               : tc_token_error(NULL);
}

/* The reader's objects are never made here, but it names the function that makes them. */
static PyObject *tc_decode_value(TC_UNUSED tc_reader *r, TC_UNUSED int depth) { return NULL; }

TC_DEFINE_COLUMN_READER(bson);
