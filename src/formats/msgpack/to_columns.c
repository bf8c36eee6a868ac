#include "engine/columns/templates/quiet_reader.h"

#include "formats/msgpack/reader.h"

#include "engine/columns/templates/fill.h"

/* Takes the timestamps of 32 and of 64 bits, which are always in range. */
static tc_token read_plainly(TC_UNUSED tc_reader *r, tc_token token, tc_takes wanted) {
    if (wanted == TC_TAKES_NOTHING) return tc_token_of(TC_TOKEN_NULL, token.start);
    size_t size = token.span.size - 1;
    if (wanted != TC_TAKES_DATETIME || !tc_read_is_datetime(token) || (size != 4 && size != 8))
        return tc_token_error(NULL);
    uint64_t bits = tc_load_be(token.span.data + 1, size), nanoseconds = bits >> 34;
    uint64_t seconds = bits - (nanoseconds << 34);
    return nanoseconds < 1000000000
               ? int_token(token.start, (int64_t)(seconds * 1000000 + (nanoseconds + 500) / 1000))
               : tc_token_error(NULL);
}

TC_DEFINE_COLUMN_READER(msgpack);
