#include "engine/contracts/format.h"

static const tc_option *const encode_options[] = {&tc_option_native_decimal_format,
                                                  &tc_option_native_uuid_format, NULL};
static const tc_option *const decode_options[] = {NULL};

TC_DEFINE_FORMAT(bson, .title = "BSON data", .patches = true, .encode_options = encode_options,
                 .decode_options = decode_options);
