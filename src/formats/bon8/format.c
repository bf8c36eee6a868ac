#include "engine/contracts/format.h"

static const tc_option *const encode_options[] = {
    &tc_option_decimal_format, &tc_option_text_uuid_format, &tc_option_canonical, NULL};
static const tc_option *const decode_options[] = {NULL};

TC_DEFINE_FORMAT(bon8, .title = "BON8 data", .encode_options = encode_options,
                 .decode_options = decode_options);
