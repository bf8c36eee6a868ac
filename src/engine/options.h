/* The options of encoders and decoders. One description of each drives argument parsing,
 * attributes, signatures and pickling. */
#ifndef TC_ENGINE_OPTIONS_H
#define TC_ENGINE_OPTIONS_H

#include "cpy/python.h"

enum { TC_MAX_DEPTH = 1024 };

/* The values of each choice are in the order of its names in options.c. */
enum { TC_ERRORS_STRICT, TC_ERRORS_REPLACE, TC_ERRORS_IGNORE, TC_ERRORS_PASS };
enum { TC_ORDER_NONE, TC_ORDER_DETERMINISTIC, TC_ORDER_SORTED };
enum { TC_DECIMAL_STRING, TC_DECIMAL_NUMBER, TC_DECIMAL_NATIVE };
enum { TC_UUID_CANONICAL, TC_UUID_HEX, TC_UUID_BYTES, TC_UUID_NATIVE };
enum { TC_NAN_NULL, TC_NAN_LITERAL, TC_NAN_ERROR };
enum { TC_DUPLICATES_LAST, TC_DUPLICATES_ERROR };

extern const char *const tc_errors_names[];

struct tc_decoder;
struct tc_span;

/* Makes the value of a number in text that is no int64_t, that is hard to round, or that has a
 * float_hook. `kind` is a tc_number_kind. With `allow_nan` it is also given what is no number at
 * all, and moves d->at past whatever it makes of that. */
typedef PyObject *tc_number_reader(struct tc_decoder *d, struct tc_span text, int kind);

/* The objects are borrowed from the arguments, and NULL where none was given. */
typedef struct {
    PyObject *hook;        /* enc_hook or dec_hook */
    PyObject *format_hook; /* float_hook, ext_hook or tag_hook */
    PyObject *decimal_hook;
    PyObject *type_hooks;
    PyObject *type;
    PyObject *form;                /* what encoding makes of `type`, which the caller holds */
    PyObject *at;                  /* a path, as text */
    PyObject *path;                /* its steps, which the caller holds; NULL if there are none */
    PyObject *object;              /* what convert is given */
    tc_number_reader *read_number; /* NULL for tercel's own rules */
    const char *indent_text;       /* NULL for spaces */
    int indent_size;               /* bytes for each level; -1 for compact output */
    int errors, order, decimal_format, uuid_format, nan, duplicate_keys, max_depth;
    int ensure_ascii, canonical, allow_nan, strict, all_errors, typed_arrays;
    int comments, trailing_commas, partial;
    int from_attributes, str_keys;
    int builtin_types; /* of convert, in the bits of plan/plan.h */
    int is_private;    /* a coder's: no other thread can change `type_hooks` */
} tc_options;

typedef struct tc_option {
    const char *name;
    const char *initial; /* the default, as Python source; "..." stands for typing.Any */
    int (*set)(const struct tc_option *option, tc_options *options, PyObject *value);
    size_t offset;
    const char *const *choices;
    int choice_count;
} tc_option;

int tc_option_set_hook(const tc_option *option, tc_options *options, PyObject *value);
int tc_option_set_flag(const tc_option *option, tc_options *options, PyObject *value);

#define TC_HOOK_OPTION(name, field) \
    {name, "None", tc_option_set_hook, offsetof(tc_options, field), NULL, 0}
#define TC_FLAG_OPTION(field, initial) \
    {#field, initial, tc_option_set_flag, offsetof(tc_options, field), NULL, 0}

extern const tc_option tc_option_enc_hook, tc_option_order;
extern const tc_option tc_option_type, tc_option_strict, tc_option_dec_hook, tc_option_all_errors;

/* Sets `type_hooks` to a dict of classes to callables that is not empty, or to NULL. */
extern const tc_option tc_option_type_hooks;

/* What every format takes. Lists of options end with NULL. */
extern const tc_option *const tc_common_encode_options[];
extern const tc_option *const tc_common_decode_options[];

/* What a format may add. "native" is for a format that has a type of its own for the value. */
extern const tc_option tc_option_decimal_format, tc_option_native_decimal_format;
extern const tc_option tc_option_text_uuid_format, tc_option_binary_uuid_format,
    tc_option_native_uuid_format;
extern const tc_option tc_option_canonical, tc_option_indent, tc_option_nan;

/* A new reference to the default. */
PyObject *tc_option_initial(const tc_option *option);

/* Refuses options that contradict each other. */
int tc_options_check(const tc_options *options);

#endif
