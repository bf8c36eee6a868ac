#include "engine/contracts/format.h"

static const tc_option tag_hook = TC_HOOK_OPTION("tag_hook", format_hook);
static const tc_option typed_arrays = TC_FLAG_OPTION(typed_arrays, "False");

static const tc_option *const encode_options[] = {&tc_option_native_decimal_format,
                                                  &tc_option_native_uuid_format,
                                                  &tc_option_canonical, &typed_arrays, NULL};
static const tc_option *const decode_options[] = {&tag_hook, NULL};

TC_DEFINE_FORMAT(cbor, .title = "CBOR data", .counts_first = true, .encode_options = encode_options,
                 .decode_options = decode_options);
