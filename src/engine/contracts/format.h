/* What a format gives the module. */
#ifndef TC_ENGINE_CONTRACTS_FORMAT_H
#define TC_ENGINE_CONTRACTS_FORMAT_H

#include "engine/contracts/splitter.h"
#include "engine/options.h"
#include "io/out.h"
#include "simd/isa.h"
#include "tercel_config.h"

/* What encoding takes `object` for: one message, an iterable of messages or, from 0 up, an iterable
 * of the items of an array that is to declare that count. */
enum { TC_ONE_MESSAGE = -1, TC_MANY_MESSAGES = -2 };

/* Returns bytes, or the length if there is a target. */
typedef PyObject *tc_encode_function(const tc_options *options, PyObject *object, tc_target *target,
                                     Py_ssize_t many);

/* A value that a splitter has found within a buffer, and its note if the value is nested. */
typedef struct {
    const uint8_t *data;
    size_t size;
    int note;
    /* Text only. If it is not NULL, more may follow the value, and this is set to where that
     * starts. */
    const uint8_t **rest;
} tc_part;

/* With `lines`, returns a list of all the messages. `plan` is NULL for untyped decoding, and
 * `part` for all of the source. */
typedef PyObject *tc_decode_function(const tc_options *options, PyObject *plan, PyObject *source,
                                     const tc_part *part, bool lines);

typedef struct {
    const char *name;  /* of its module */
    const char *title; /* what messages call its input */
    bool has_lines;
    bool counts_first; /* an array needs its exact count before its items */
    bool patches;      /* the writer goes back to fill in what it has left open */
    const tc_option *const *encode_options, *const *decode_options; /* beyond the common ones */
    tc_encode_function *encode[TC_ISA_COUNT];
    tc_decode_function *decode[TC_ISA_COUNT];
    const tc_splitter *splitter[TC_ISA_COUNT];
    /* Adds whatever else its module has. May be NULL. */
    int (*populate)(PyObject *module);
} tc_format;

/* Where sets share a copy of a unit, tercel_config.h turns these names into that of the copy. */
#define TC_DECLARE_UNITS(isa, format)              \
    tc_encode_function tc_##format##_encode_##isa; \
    tc_decode_function tc_##format##_decode_##isa; \
    extern const tc_splitter tc_##format##_splitter_##isa;
#define TC_UNIT(isa, symbol) &symbol##_##isa,

/* Defines tc_<format>_format, given its fields other than the name and the functions. */
#define TC_DEFINE_FORMAT(format, ...)                               \
    TC_EACH_ISA(TC_DECLARE_UNITS, format)                           \
    const tc_format tc_##format##_format = {                        \
        .name = #format,                                            \
        .encode = {TC_EACH_ISA(TC_UNIT, tc_##format##_encode)},     \
        .decode = {TC_EACH_ISA(TC_UNIT, tc_##format##_decode)},     \
        .splitter = {TC_EACH_ISA(TC_UNIT, tc_##format##_splitter)}, \
        __VA_ARGS__}

#endif
