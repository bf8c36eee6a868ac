/* A view of Arrow arrays, whose rows are written as records without the GIL. */
#ifndef TC_ENGINE_COLUMNS_ROWS_H
#define TC_ENGINE_COLUMNS_ROWS_H

#include "cpy/str.h"
#include "engine/options.h"
#include "values/struct/struct.h"

/* In the order of their names in rows.c. Those from TC_HOLDS_LIST on have children. */
typedef enum {
    TC_HOLDS_NULL,
    TC_HOLDS_BOOL,
    TC_HOLDS_INT,
    TC_HOLDS_UNSIGNED,
    TC_HOLDS_FLOAT,
    TC_HOLDS_STR,
    TC_HOLDS_BYTES,
    TC_HOLDS_DIGITS, /* text that is written as it is, as a number */
    TC_HOLDS_COUNT,  /* an int that is scaled first, as the times are */
    TC_HOLDS_NAIVE_DATETIME,
    TC_HOLDS_DATETIME, /* `extra` has the local times, unless the zone is UTC */
    TC_HOLDS_DATE,
    TC_HOLDS_TIME,
    TC_HOLDS_TIMEDELTA,
    TC_HOLDS_LIST,
    TC_HOLDS_MAP, /* its children are the keys and the values */
    TC_HOLDS_FIELDS,
    TC_HOLDS_POSITIONS, /* fields that are written as an array */
    TC_HOLDS_DICTIONARY,
} tc_holds;

/* How the bytes of a string, or the items of a list, are found. In the order of the names. */
typedef enum {
    TC_SPANS_OFFSETS,
    TC_SPANS_VIEWS, /* for a list, `extra` has the sizes */
    TC_SPANS_FIXED, /* each has `width` */
} tc_spans;

typedef struct tc_array {
    tc_holds holds;
    tc_spans spans;
    size_t width; /* of what `values` has for each row */
    size_t offset, length;
    const uint8_t *valid; /* bits; NULL if no row is null */
    const uint8_t *values, *extra;
    int64_t unit,
        factor; /* a count is divided by one, rounding down, and multiplied by the other */

    /* As a field. */
    bool omits_null;
    tc_key key;
    tc_span key_text;

    bool has_omissions; /* a field of it omits nulls */
    struct tc_array *children;
    size_t child_count;
    Py_buffer *buffers; /* validity, values, and then `extra` or the strings' bytes */
    size_t buffer_count;
} tc_array;

/* A part of the rows on its way into memory. */
typedef struct {
    size_t row, end;
    uint8_t *memory; /* with TC_OUT_SLACK more than `capacity` */
    size_t size, capacity;
    uint32_t *ends; /* if not NULL, where the next row is to note its end */
} tc_rows_task;

/* What a format's from_columns.c defines. It advances `row` and `size`, and stops early at a row
 * that does not fit or that only the ordinary encoder can write or refuse. It needs no GIL. */
typedef void tc_rows_function(const tc_array *root, const tc_options *options, tc_rows_task *task);

/* Views the arrays that tercel._tables describes, whose buffers it checks against their lengths.
 * The description must outlive the view. tc_array_release must follow in any case. */
int tc_array_load(tc_array *array, PyObject *description);
void tc_array_release(tc_array *array);

#endif
