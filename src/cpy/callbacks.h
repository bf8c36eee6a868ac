/* Every Python function, class and constant that C looks up by name. Each is imported on first use.
 *
 * A test resolves every entry, and tools/check_layers.py keeps a folder from using one that belongs
 * to a folder above it. */
#ifndef TC_CPY_CALLBACKS_H
#define TC_CPY_CALLBACKS_H

#include <stdatomic.h>

#include "cpy/python.h"

/* X(name in C, module, attribute). The attribute may be dotted, or empty for the module itself. */
#define TC_EACH_CALLBACK(X)                                                        \
    X(abc_init, "_abc", "_abc_init")                                               \
    X(abc_meta, "abc", "ABCMeta")                                                  \
    X(frozendict_class, "builtins", "frozendict")                                  \
    X(user_string_class, "collections", "UserString")                              \
    X(sequence_class, "collections.abc", "Sequence")                               \
    X(new_with_keywords, "copyreg", "__newobj_ex__")                               \
    X(dataclass_plain_field, "dataclasses", "_FIELD")                              \
    X(decimal_class, "decimal", "Decimal")                                         \
    X(enum_class, "enum", "Enum")                                                  \
    X(collector_callbacks, "gc", "callbacks")                                      \
    X(collector_counts, "gc", "get_count")                                         \
    X(collector_objects, "gc", "get_objects")                                      \
    X(collector_thresholds, "gc", "get_threshold")                                 \
    X(json_nan, "json.decoder", "NaN")                                             \
    X(json_minus_infinity, "json.decoder", "NegInf")                               \
    X(json_infinity, "json.decoder", "PosInf")                                     \
    X(numpy_empty, "numpy", "empty")                                               \
    X(numpy_scalar_class, "numpy", "generic")                                      \
    X(ndarray_class, "numpy", "ndarray")                                           \
    X(any_type, "typing", "Any")                                                   \
    X(is_normalized, "unicodedata", "is_normalized")                               \
    X(uuid_class, "uuid", "UUID")                                                  \
    X(error_module, "tercel._errors", "")                                          \
    X(locate_in_input, "tercel._errors", "locate_in_input")                        \
    X(locate_in_object, "tercel._errors", "locate_in_object")                      \
    X(locate_in_stream, "tercel._errors", "locate_in_stream")                      \
    X(redact, "tercel._errors", "redact")                                          \
    X(withhold_input, "tercel._errors", "withhold_input")                          \
    X(with_raw, "tercel._errors", "with_raw")                                      \
    X(pydantic_schema, "tercel._integrations.pydantic_structs", "get_core_schema") \
    X(make_feeder, "tercel._io.reading", "make_feeder")                            \
    X(parse_single_path, "tercel._io.paths", "parse_single_path")                  \
    X(describe_missing_step, "tercel._io.paths", "describe_missing_step")          \
    X(as_invalid, "tercel._errors.nested", "as_invalid")                           \
    X(array_fit, "tercel._numpy.annotations", "ArrayType.fit")                     \
    X(array_layout, "tercel._numpy.annotations", "ArrayType.layout")               \
    X(in_native_order, "tercel._numpy.annotations", "in_native_order")             \
    X(toward_text, "tercel._numpy.annotations", "toward_text")                     \
    X(numpy_unpack, "tercel._numpy.annotations", "unpack")                         \
    X(as_exact_objects, "tercel._numpy.values", "as_exact_objects")                \
    X(as_printed_objects, "tercel._numpy.values", "as_printed_objects")            \
    X(form_of_class, "tercel._screening", "form_of_class")                         \
    X(members_are_values, "tercel._screening", "members_equal_their_values")       \
    X(deferred_annotations, "tercel._struct", "deferred_annotations")              \
    X(is_class_variable, "tercel._struct", "is_class_variable")                    \
    X(warn_of_default, "tercel._struct", "warn_of_default")                        \
    X(rebuild_struct, "tercel._struct", "rebuild")                                 \
    X(refuse_abstract, "tercel._struct", "refuse_abstract")                        \
    X(renamed, "tercel._struct", "renamed")                                        \
    X(adapted_encoder, "tercel._types.adapted", "encoder_for")                     \
    X(compile_plan, "tercel._types.compiler", "compile_plan")                      \
    X(decimal_context, "tercel._types.decimal_constraints", "TRAPPING")            \
    X(is_float_multiple, "tercel._types.decimal_constraints", "is_float_multiple") \
    X(unmet_constraint, "tercel._types.decimal_constraints", "unmet_constraint")   \
    X(form_of_type, "tercel._types.encoding", "form_of_type")                      \
    X(as_native, "tercel._types.natives", "as_native")                             \
    X(missing_default, "tercel._types.nodes", "MISSING")                           \
    X(uuid_unknown_safety, "tercel._types.stdlib", "UNKNOWN_SAFETY")               \
    X(decimal_as_float, "tercel._types.stdlib", "decimal_as_float")                \
    X(bson_decimal_class, "tercel.bson", "Decimal128")                             \
    X(bson_to_decimal, "tercel.bson", "Decimal128.to_decimal")                     \
    X(bson_build, "tercel.bson._wire", "build")                                    \
    X(bson_describe, "tercel.bson._wire", "describe")                              \
    X(cbor_describe, "tercel.cbor._tags", "describe")                              \
    X(cbor_interpret, "tercel.cbor._tags", "interpret")                            \
    X(cbor_tag_class, "tercel.cbor._values", "Tag")                                \
    X(cbor_frozen_dict_of, "tercel.cbor._values", "frozen_dict_of")                \
    X(cbor_simple_value, "tercel.cbor._values", "simple_value")                    \
    X(orjson_restate, "tercel.compat._orjson_errors", "restate")                   \
    X(orjson_as_objects, "tercel.compat._orjson_numpy", "as_objects")              \
    X(msgpack_buffer_full, "tercel.compat.msgpack.exceptions", "BufferFull")       \
    X(msgpack_extra_data, "tercel.compat.msgpack.exceptions", "ExtraData")         \
    X(msgpack_format_error, "tercel.compat.msgpack.exceptions", "FormatError")     \
    X(msgpack_out_of_data, "tercel.compat.msgpack.exceptions", "OutOfData")        \
    X(msgpack_stack_error, "tercel.compat.msgpack.exceptions", "StackError")       \
    X(msgpack_ext_type, "tercel.compat.msgpack.ext", "ExtType")                    \
    X(msgpack_timestamp, "tercel.compat.msgpack.ext", "Timestamp")                 \
    X(struct_signature, "tercel.structs", "_signature")

typedef struct {
    const char *module, *attribute;
    _Atomic(PyObject *) object; /* NULL until it has been looked up */
    _Atomic(PyObject *) module_name;
} tc_callback;

#define TC_DECLARE_CALLBACK(name, module, attribute) \
    extern TC_INTERNAL tc_callback tc_callback_for_##name;
TC_EACH_CALLBACK(TC_DECLARE_CALLBACK)

#define TC_CALLBACK(name) (&tc_callback_for_##name)

/* Calls an entry with arguments as Py_BuildValue makes them, in parentheses. */
#define TC_CALL(name, ...) tc_callback_call(TC_CALLBACK(name), __VA_ARGS__)

/* The object, borrowed for good. Imports its module. */
PyObject *tc_callback_get(tc_callback *callback);
PyObject *tc_callback_call(tc_callback *callback, const char *format, ...);

/* The class if its module is imported already, or else NULL: until then it has no instances.
 * It never raises. */
PyTypeObject *tc_class_if_loaded(tc_callback *callback);

TC_INLINE bool tc_class_is_base_of(tc_callback *callback, PyTypeObject *type) {
    PyTypeObject *base = tc_class_if_loaded(callback);
    return base && PyType_IsSubtype(type, base);
}

/* The table as a tuple of (module, attribute), for tests. */
PyObject *tc_callbacks_list(PyObject *module, PyObject *unused);

#endif
