#include "engine/contracts/format.h"

#include "cpy/names.h"
#include "formats/msgpack/ext.h"

static const tc_option ext_hook = TC_HOOK_OPTION("ext_hook", format_hook);

static const tc_option *const encode_options[] = {&tc_option_decimal_format,
                                                  &tc_option_binary_uuid_format, NULL};
static const tc_option *const decode_options[] = {&ext_hook, NULL};

static int populate(PyObject *module) {
    tc_ext_type.tp_dict = Py_BuildValue("{Os}", TC_NAME(_label), "ext");
    if (!tc_ext_type.tp_dict || PyType_Ready(&tc_ext_type) < 0) return -1;
    return PyModule_AddType(module, &tc_ext_type);
}

TC_DEFINE_FORMAT(msgpack, .title = "MessagePack data", .counts_first = true,
                 .encode_options = encode_options, .decode_options = decode_options,
                 .populate = populate);
