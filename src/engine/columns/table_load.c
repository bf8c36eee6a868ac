/* Makes a table's columns from a tercel._tables.intake.Intake, whose fields are read by position.
 */
#include "engine/columns/table.h"

#include "engine/columns/description.h"
#include "text/escape.h"

static const char *const layouts[] = {"bits", "fixed", "bytes", "list", "struct", NULL};
static const char *const takings[] = {
    "nothing",   "bool",       "int",        "nanoseconds", "float",     "str",
    "bytes",     "datetime",   "date",       "time",        "timedelta", "uuid",
    "decimal",   "str_choice", "int_choice", "items",       "entries",   "fields",
    "positions", "flattened",  "any",        NULL};

/* Appends the column's fields to `fields`, unless that is NULL, and returns how many they are. */
static size_t list_fields(tc_column *column, tc_column **fields) {
    size_t count = 0;
    for (size_t i = 0; i < column->child_count; i++) {
        tc_column *child = &column->children[i];
        if (child->takes == TC_TAKES_FLATTENED) {
            count += list_fields(child, fields ? fields + count : NULL);
        } else {
            if (fields) fields[count] = child;
            count++;
        }
    }
    return count;
}

static bool is_predictable(tc_span text) {
    for (size_t i = 0; i < text.size; i++)
        if (tc_needs_escape(text.data[i])) return false;
    return text.size <= TC_LONGEST_PREDICTED_KEY;
}

/* Each is its UTF-8, and the index of its field. A choice's keys stand for their own places. */
static int load_keys(tc_column *column, PyObject *keys) {
    size_t count = (size_t)PyTuple_GET_SIZE(keys), slots = 2;
    while (slots < 4 * count) slots *= 2;
    column->lookup.mask = slots - 1;
    if (!(column->lookup.entries = tc_zeroed(slots, sizeof(tc_lookup_entry))) ||
        !(column->keys = tc_zeroed(count, sizeof(tc_column_key))))
        return -1;
    for (size_t i = 0; i < count; i++) {
        PyObject *bytes;
        Py_ssize_t field;
        if (!PyArg_Parse(PyTuple_GET_ITEM(keys, i), "(Sn)", &bytes, &field)) return -1;
        tc_span text = tc_span_of_bytes(bytes);
        if (column->layout == TC_STORES_STRUCT) {
            if ((size_t)field >= column->field_count) return tc_refuse_description();
            column->keys[i].column = column->fields[field];
        }
        column->keys[i].predictable = is_predictable(text);
        tc_lookup_entry *entry = tc_lookup_find(&column->lookup, text);
        *entry = tc_lookup_key(text);
        entry->value = &column->keys[i];
        column->lookup.sizes |= tc_size_bit(text.size);
    }
    return 0;
}

static bool is_plain(const tc_column *column) {
    if (column->takes == TC_TAKES_FLOAT)
        return column->width == 8 && isnan(column->low) && column->step == 0;
    return column->width == 8 && column->divisor == 1 && column->unit == 1 && column->factor == 1;
}

static int load_column(tc_column *column, PyObject *description) {
    const char *layout, *takes;
    int is_nullable, takes_null, skips_unknown, aware;
    long long least, most, divisor, unit, factor;
    PyObject *children, *keys, *choices;
    if (!PyTuple_Check(description)) return tc_refuse_description();
    if (!PyArg_ParseTuple(description, "sbpO!spOO!SpiLLLLLddddi", &layout, &column->width,
                          &is_nullable, &PyTuple_Type, &children, &takes, &takes_null,
                          &column->absent, &PyTuple_Type, &keys, &choices, &skips_unknown, &aware,
                          &least, &most, &divisor, &unit, &factor, &column->low, &column->high,
                          &column->step, &column->step_scale, &column->scale))
        return -1;
    int layout_index = tc_index_of_name(layouts, layout),
        takes_index = tc_index_of_name(takings, takes);
    if (layout_index < 0 || takes_index < 0 || divisor < 1 || unit < 1)
        return tc_refuse_description();
    column->layout = (tc_stores)layout_index;
    column->takes = (tc_takes)takes_index;
    column->is_nullable = is_nullable;
    column->takes_null = takes_null && is_nullable;
    column->skips_unknown = skips_unknown;
    column->aware = (int8_t)aware;
    column->least = least;
    column->most = most;
    column->divisor = divisor;
    column->unit = unit;
    column->factor = factor;
    column->choices = tc_span_of_bytes(choices);
    column->is_plain = is_plain(column);
    if (column->absent == Py_Ellipsis) column->absent = NULL;

    size_t count = (size_t)PyTuple_GET_SIZE(children);
    if (!(column->children = tc_zeroed(count, sizeof(tc_column)))) return -1;
    column->child_count = count;
    if (Py_EnterRecursiveCall(" while making a table")) return -1;
    int status = 0;
    for (size_t i = 0; status == 0 && i < count; i++)
        status = load_column(&column->children[i], PyTuple_GET_ITEM(children, i));
    Py_LeaveRecursiveCall();
    if (status < 0 || !(column->fields = tc_zeroed(list_fields(column, NULL), sizeof(tc_column *))))
        return -1;
    column->field_count = list_fields(column, column->fields);
    return load_keys(column, keys);
}

int tc_table_load(tc_table *table, PyObject *description) {
    return load_column(&table->root, description);
}
