#include "engine/columns/templates/quiet_reader.h"

#include "formats/json/reader.h"

#include "engine/columns/templates/fill.h"

/* A number that needs arbitrary precision is well-formed, and can only be skipped. */
static tc_token read_plainly(TC_UNUSED tc_reader *r, tc_token token, tc_takes wanted) {
    return tc_token_of(wanted == TC_TAKES_NOTHING ? TC_TOKEN_NULL : TC_TOKEN_ERROR, token.start);
}

TC_DEFINE_COLUMN_READER(json);
