#include "engine/contracts/format.h"

#include "formats/json/reformat.h"
#include "tercel_docstrings.h"

static const tc_option ensure_ascii = TC_FLAG_OPTION(ensure_ascii, "False");
static const tc_option float_hook = TC_HOOK_OPTION("float_hook", format_hook);
static const tc_option allow_nan = TC_FLAG_OPTION(allow_nan, "False");
static const tc_option comments = TC_FLAG_OPTION(comments, "False");
static const tc_option trailing_commas = TC_FLAG_OPTION(trailing_commas, "False");
static const tc_option partial = TC_FLAG_OPTION(partial, "False");

static const tc_option *const encode_options[] = {&tc_option_decimal_format,
                                                  &tc_option_text_uuid_format,
                                                  &tc_option_indent,
                                                  &ensure_ascii,
                                                  &tc_option_nan,
                                                  &tc_option_canonical,
                                                  NULL};
static const tc_option *const decode_options[] = {&float_hook,      &allow_nan, &comments,
                                                  &trailing_commas, &partial,   NULL};

static int populate(PyObject *module) {
    static PyMethodDef functions[] = {
        {"format", TC_METHOD(tc_json_reformat), METH_VARARGS | METH_KEYWORDS, TC_DOC_json_format},
        {NULL, NULL, 0, NULL},
    };
    return PyModule_AddFunctions(module, functions);
}

TC_DEFINE_FORMAT(json, .title = "JSON", .has_lines = true, .encode_options = encode_options,
                 .decode_options = decode_options, .populate = populate);
