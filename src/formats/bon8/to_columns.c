#include "engine/columns/templates/quiet_reader.h"

#include "formats/bon8/reader.h"

#include "engine/columns/templates/fill.h"

/* No token is special. */
static tc_token read_plainly(TC_UNUSED tc_reader *r, TC_UNUSED tc_token token,
                             TC_UNUSED tc_takes wanted) {
    return tc_token_error(NULL);
}

TC_DEFINE_COLUMN_READER(bon8);
