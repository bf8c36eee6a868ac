/* A table under construction: columns in Arrow's layouts, which are filled without the GIL.
 *
 * A column has no length of its own. Its parent says which row to write, and what has variable size
 * starts where the offset of that row says. So a record that fails halfway needs no undoing: the
 * table's count of rows stays, and the next record overwrites it.
 *
 * A *cell* is a value as tercel._tables spells it for a column: None, the bytes to store, or a
 * tuple of the cells of a list's items or a struct's fields. Cells are immutable, so they too can
 * be read without the GIL.
 *
 * One thread at a time uses a table. */
#ifndef TC_ENGINE_COLUMNS_TABLE_H
#define TC_ENGINE_COLUMNS_TABLE_H

#include "engine/contracts/format.h"
#include "plan/lookup.h"
#include "plan/plan.h"

/* These two are in the order of their names in table_load.c. */
typedef enum {
    TC_STORES_BITS, /* a byte for each row, until the table is drained */
    TC_STORES_FIXED,
    TC_STORES_BYTES,
    TC_STORES_LIST, /* a map is a list of structs */
    TC_STORES_STRUCT,
} tc_stores;

/* What a column takes from a message. Anything else is left to the ordinary decoder. */
typedef enum {
    TC_TAKES_NOTHING,
    TC_TAKES_BOOL,
    TC_TAKES_INT,
    TC_TAKES_NANOSECONDS, /* an int, which is rounded to microseconds */
    TC_TAKES_FLOAT,
    TC_TAKES_STR,
    TC_TAKES_BYTES,
    TC_TAKES_DATETIME,
    TC_TAKES_DATE,
    TC_TAKES_TIME,
    TC_TAKES_TIMEDELTA,
    TC_TAKES_UUID,
    TC_TAKES_DECIMAL,
    TC_TAKES_STR_CHOICE,
    TC_TAKES_INT_CHOICE,
    TC_TAKES_ITEMS,
    TC_TAKES_ENTRIES,
    TC_TAKES_FIELDS,
    TC_TAKES_POSITIONS,
    TC_TAKES_FLATTENED, /* its fields are among those of its parent's map */
    TC_TAKES_ANY,       /* as JSON text */
} tc_takes;

typedef struct tc_column tc_column;

/* What came at a place in a map last time. In text, `lead` is all that lay between the value before
 * and that key's value. A vector may be loaded from it. */
typedef struct {
    struct tc_column_key *key;
    size_t size;
    uint8_t lead[TC_LONGEST_PREDICTED_KEY + TC_WIDEST_VEC / 4];
} tc_key_guess;

typedef struct tc_column_key {
    tc_column *column; /* NULL for a key of a choice */
    tc_key_guess next;
    bool predictable; /* it is short, and needs no escape */
} tc_column_key;

struct tc_column {
    tc_takes takes;
    tc_stores layout;
    uint8_t width;   /* of what `values` has for each row */
    bool takes_null; /* from a message; a column may also be nullable for an absent field */
    bool is_nullable;
    bool is_plain; /* a number of 8 bytes that is stored as it is; an int may have bounds */
    bool skips_unknown;
    int8_t aware;    /* 0 or 1; -1 for either */
    uint8_t *values; /* or int32 offsets, one more than the rows */
    uint8_t *valid;  /* a byte for each row, if it is nullable */
    uint8_t *bytes;
    size_t capacity, bytes_capacity;
    uint64_t visit; /* the last of the table's `visits` in which it was written */

    /* A count (an int, microseconds, days) or a length must lie within these and be a multiple of
     * `divisor`. A count is stored divided by `unit` and multiplied by `factor`. */
    int64_t least, most, divisor, unit, factor;
    /* A float must lie within these if `low` is not NaN, and be a multiple of `step` if that is not
     * 0. `step` times `step_scale` is whole. */
    double low, high, step, step_scale;
    int scale; /* the places of a decimal that is stored as a number */

    tc_column *children;
    size_t child_count;
    tc_column **fields; /* the children, with a flattened one's fields in its place */
    size_t field_count;
    tc_column_key *keys; /* of the fields, or of a choice of strs */
    tc_lookup lookup;    /* from text to one of `keys` */
    tc_span choices;     /* of ints: pairs of int64, a value and its index, in order */
    tc_key_guess first, after_unknown; /* the second follows a first key that is unknown */
    PyObject *absent; /* the cell for an absent field, or NULL; borrowed from the description */
};

/* Records that followed each other in a block, and became rows. */
typedef struct {
    size_t start, end, rows, lines;
} tc_run;

typedef struct {
    tc_column root;
    size_t rows;
    uint64_t visits; /* of maps */
    size_t allocated;
    bool starved; /* an allocation has failed */
    size_t max_size;
    int max_depth;
    bool allows_nan;
    uint8_t *scratch; /* for a reader's unescaped text */
    size_t scratch_capacity;
    tc_run *runs;
    size_t run_count, run_capacity;
} tc_table;

/* What a format's to_columns.c defines. None needs the GIL, or raises. */
typedef struct {
    /* Appends the records of a block that it can take, and notes their runs. */
    void (*fill)(tc_table *table, tc_span block);
    /* Appends one record, if it can. */
    bool (*take)(tc_table *table, const tc_part *part);
    /* A place near the end of a block where a record probably starts, or 0. */
    size_t (*find_cut)(tc_table *table, tc_span block);
} tc_column_reader;

/* Makes the columns that tercel._tables describes. The description must outlive them.
 * tc_table_free must follow in any case. */
int tc_table_load(tc_table *table, PyObject *description);
void tc_table_free(tc_table *table);

/* Whether the table should be drained before it takes more. That is far short of what its offsets
 * could count, so only a single enormous record can overflow them. */
TC_INLINE bool tc_table_is_full(const tc_table *table) { return table->allocated > 32 << 20; }

/* Empties the table into buffers that `allocate` makes, given a size. Returns a list with a tuple
 * for each column, parents first: its length, and then validity, values and bytes, or None. */
PyObject *tc_table_drain(tc_table *table, PyObject *allocate);

/* Nothing from here on needs the GIL. False means that the column cannot hold the value or, if the
 * table is starved, that memory has run out. */

bool tc_column_grow(tc_table *table, tc_column *column, size_t row);
bool tc_column_grow_bytes(tc_table *table, tc_column *column, size_t size);
uint8_t *tc_table_scratch(tc_table *table, size_t size);
bool tc_table_add_run(tc_table *table, tc_run run);

/* Makes room for a row in the root or in a list's items, and in the fields of those. */
TC_INLINE bool tc_column_reserve(tc_table *table, tc_column *column, size_t row) {
    return tc_likely(row < column->capacity) || tc_column_grow(table, column, row);
}

TC_INLINE int32_t *tc_column_offsets(const tc_column *column) { return (int32_t *)column->values; }

/* Makes the row `size` bytes long, and returns them, with TC_WIDEST_VEC to spare; or NULL. */
TC_INLINE uint8_t *tc_column_claim(tc_table *table, tc_column *column, size_t row, size_t size) {
    int32_t *offsets = tc_column_offsets(column);
    size_t start = (size_t)offsets[row], end = start + size;
    if (tc_unlikely(end >= column->bytes_capacity) && !tc_column_grow_bytes(table, column, end))
        return NULL;
    offsets[row + 1] = (int32_t)end;
    return column->bytes + start;
}

TC_INLINE bool tc_column_allows_length(const tc_column *column, size_t length) {
    return (int64_t)length >= column->least && (int64_t)length <= column->most;
}

/* None in a column that is not nullable leaves a blank, as beneath a null struct. */
bool tc_column_put_cell(tc_table *table, tc_column *column, size_t row, PyObject *cell);

/* In scalars.c. These check the constraints, and leave validity to the caller. `digits` are a
 * number's own, if the input is text. */
bool tc_column_put_count(tc_column *column, size_t row, int64_t count);
bool tc_column_put_float(tc_column *column, size_t row, double value);
bool tc_column_put_int(tc_table *table, tc_column *column, size_t row, int64_t value,
                       tc_span digits);
bool tc_column_put_decimal(tc_table *table, tc_column *column, size_t row, tc_span digits);
bool tc_column_put_bytes(tc_table *table, tc_column *column, size_t row, tc_span bytes);

/* Text for a column that takes something other than a str. It need not be UTF-8. */
bool tc_column_put_parsed(tc_table *table, tc_column *column, size_t row, tc_span text,
                          bool has_base64);

/* Whether the keys in these rows of a map's column all differ. */
bool tc_column_is_distinct(tc_table *table, const tc_column *keys, size_t first, size_t end);

#endif
