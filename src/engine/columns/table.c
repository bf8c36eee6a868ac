/* A table's memory: growing it, putting cells in it, and draining it. */
#include "engine/columns/table.h"

enum { FIRST_ROWS = 64, FIRST_BYTES = 1024 };

/* Returns NULL, and keeps the old memory, if there is no more. */
static void *resized(tc_table *table, void *memory, size_t size) {
    void *larger = PyMem_RawRealloc(memory, size);
    table->starved |= !larger;
    return larger;
}

static bool resize(tc_table *table, uint8_t **memory, size_t size) {
    uint8_t *larger = resized(table, *memory, size);
    if (larger) *memory = larger;
    return larger != NULL;
}

static bool has_offsets(const tc_column *column) {
    return column->layout == TC_STORES_BYTES || column->layout == TC_STORES_LIST;
}

static bool grow_to(tc_table *table, tc_column *column, size_t capacity) {
    if (capacity <= column->capacity) return true;
    for (size_t i = 0; column->layout == TC_STORES_STRUCT && i < column->child_count; i++)
        if (!grow_to(table, &column->children[i], capacity)) return false;
    if ((column->width && !resize(table, &column->values, (capacity + 1) * column->width)) ||
        (column->is_nullable && !resize(table, &column->valid, capacity)))
        return false;
    if (has_offsets(column)) tc_column_offsets(column)[0] = 0;
    table->allocated += (capacity - column->capacity) * (column->width + column->is_nullable);
    column->capacity = capacity;
    return true;
}

bool tc_column_grow(tc_table *table, tc_column *column, size_t row) {
    return row < INT32_MAX &&
           grow_to(table, column, tc_min(tc_max(2 * row, FIRST_ROWS), INT32_MAX));
}

bool tc_column_grow_bytes(tc_table *table, tc_column *column, size_t size) {
    size_t capacity = tc_min(tc_max(size + size / 2, FIRST_BYTES), INT32_MAX);
    if (size >= capacity || !resize(table, &column->bytes, capacity + TC_WIDEST_VEC)) return false;
    table->allocated += capacity - column->bytes_capacity;
    column->bytes_capacity = capacity;
    return true;
}

uint8_t *tc_table_scratch(tc_table *table, size_t size) {
    if (size < table->scratch_capacity) return table->scratch;
    size = tc_max(size + FIRST_BYTES, 2 * table->scratch_capacity);
    if (!resize(table, &table->scratch, size)) return NULL;
    table->scratch_capacity = size;
    return table->scratch;
}

bool tc_table_add_run(tc_table *table, tc_run run) {
    if (table->run_count == table->run_capacity) {
        size_t capacity = 2 * table->run_capacity + 16;
        tc_run *runs = resized(table, table->runs, capacity * sizeof run);
        if (!runs) return false;
        table->runs = runs;
        table->run_capacity = capacity;
    }
    table->runs[table->run_count++] = run;
    return true;
}

static bool put_blank(tc_table *table, tc_column *column, size_t row) {
    if (has_offsets(column))
        tc_column_offsets(column)[row + 1] = tc_column_offsets(column)[row];
    else if (column->width == 8)
        memset(column->values + row * 8, 0, 8);
    else if (column->width)
        memset(column->values + row * column->width, 0, column->width);
    for (size_t i = 0; column->layout == TC_STORES_STRUCT && i < column->child_count; i++)
        tc_column_put_cell(table, &column->children[i], row, Py_None);
    return true;
}

static bool put_members(tc_table *table, tc_column *column, size_t row, PyObject *cells) {
    size_t count = (size_t)PyTuple_GET_SIZE(cells);
    if (column->layout == TC_STORES_STRUCT) {
        bool held = count == column->child_count;
        for (size_t i = 0; held && i < count; i++)
            held = tc_column_put_cell(table, &column->children[i], row, PyTuple_GET_ITEM(cells, i));
        return held;
    }
    size_t first = (size_t)tc_column_offsets(column)[row];
    for (size_t i = 0; i < count; i++)
        if (!tc_column_reserve(table, column->children, first + i) ||
            !tc_column_put_cell(table, column->children, first + i, PyTuple_GET_ITEM(cells, i)))
            return false;
    tc_column_offsets(column)[row + 1] = (int32_t)(first + count);
    return true;
}

bool tc_column_put_cell(tc_table *table, tc_column *column, size_t row, PyObject *cell) {
    if (column->is_nullable) column->valid[row] = cell != Py_None;
    if (cell == Py_None) return put_blank(table, column, row);
    if (column->layout >= TC_STORES_LIST)
        return PyTuple_CheckExact(cell) && put_members(table, column, row, cell);
    if (!PyBytes_CheckExact(cell)) return false;
    size_t size = (size_t)PyBytes_GET_SIZE(cell);
    uint8_t *place = column->layout == TC_STORES_BYTES ? tc_column_claim(table, column, row, size)
                     : size == column->width           ? column->values + row * size
                                                       : NULL;
    if (place) memcpy(place, PyBytes_AS_STRING(cell), size);
    return place != NULL;
}

/* A copy that is made once all the buffers are there, so that the GIL is let go only once. */
typedef struct {
    Py_buffer target;
    const uint8_t *source;
    size_t size; /* of the source */
    bool packs_bits;
} transfer;

typedef struct {
    PyObject *allocate, *columns;
    transfer *transfers;
    size_t count;
} draining;

static void pack_bits(uint8_t *bits, const uint8_t *bytes, size_t count) {
    /* The product gathers the low bit of each byte in its top byte. */
    for (; count >= 8; count -= 8, bytes += 8)
        *bits++ = (uint8_t)(tc_load_le64(bytes) * UINT64_C(0x0102040810204080) >> 56);
    if (count) *bits = 0;
    for (size_t i = 0; i < count; i++) *bits |= (uint8_t)(bytes[i] << i);
}

/* Returns the buffer that the source will be copied to. */
static PyObject *plan_transfer(draining *drain, const void *source, size_t size, bool packs_bits) {
    size_t needed = packs_bits ? (size + 7) / 8 : size;
    PyObject *buffer = PyObject_CallFunction(drain->allocate, "n", (Py_ssize_t)needed);
    transfer *next = &drain->transfers[drain->count];
    *next = (transfer){.source = source, .size = size, .packs_bits = packs_bits};
    if (!buffer || size == 0) return buffer;
    if (PyObject_GetBuffer(buffer, &next->target, PyBUF_WRITABLE) == 0) {
        drain->count++;
        if ((size_t)next->target.len >= needed) return buffer;
        PyErr_SetString(PyExc_ValueError, "The buffer is too small");
    }
    Py_DECREF(buffer);
    return NULL;
}

static int plan_column(draining *drain, const tc_column *column, size_t rows) {
    static const int32_t no_rows[1];
    bool varies = has_offsets(column);
    const void *values = varies && rows == 0 ? (const void *)no_rows : column->values;
    size_t total = varies ? (size_t)((const int32_t *)values)[rows] : rows;
    bool has_nulls = column->is_nullable && rows > 0 && memchr(column->valid, 0, rows);
    const struct {
        bool exists;
        const void *source;
        size_t size;
        bool packs_bits;
    } buffers[] = {
        {has_nulls, column->valid, rows, true},
        {column->width > 0, values, (rows + varies) * column->width,
         column->layout == TC_STORES_BITS},
        {column->layout == TC_STORES_BYTES, column->bytes, total, false},
    };
    PyObject *entry = Py_BuildValue("[n]", (Py_ssize_t)rows);
    int status = entry ? PyList_Append(drain->columns, entry) : -1;
    for (size_t i = 0; status == 0 && i < TC_COUNT_OF(buffers); i++) {
        PyObject *buffer = buffers[i].exists ? plan_transfer(drain, buffers[i].source,
                                                             buffers[i].size, buffers[i].packs_bits)
                                             : Py_NewRef(Py_None);
        status = buffer ? PyList_Append(entry, buffer) : -1;
        Py_XDECREF(buffer);
    }
    Py_XDECREF(entry);
    for (size_t i = 0; status == 0 && i < column->child_count; i++)
        status = plan_column(drain, &column->children[i], total);
    return status;
}

static size_t count_columns(const tc_column *column) {
    size_t count = 1;
    for (size_t i = 0; i < column->child_count; i++) count += count_columns(&column->children[i]);
    return count;
}

static void release_rows(tc_column *column) {
    PyMem_RawFree(column->values);
    PyMem_RawFree(column->valid);
    PyMem_RawFree(column->bytes);
    column->values = column->valid = column->bytes = NULL;
    column->capacity = column->bytes_capacity = 0;
    for (size_t i = 0; i < column->child_count; i++) release_rows(&column->children[i]);
}

PyObject *tc_table_drain(tc_table *table, PyObject *allocate) {
    draining drain = {allocate, PyList_New(0), PyMem_New(transfer, 3 * count_columns(&table->root)),
                      0};
    if (!drain.transfers) PyErr_NoMemory();
    if (!drain.transfers || !drain.columns || plan_column(&drain, &table->root, table->rows) < 0)
        Py_CLEAR(drain.columns);
    PyThreadState *thread = PyEval_SaveThread();
    for (size_t i = 0; drain.columns && i < drain.count; i++) {
        const transfer *each = &drain.transfers[i];
        if (each->packs_bits)
            pack_bits(each->target.buf, each->source, each->size);
        else
            memcpy(each->target.buf, each->source, each->size);
    }
    PyEval_RestoreThread(thread);
    while (drain.count > 0) PyBuffer_Release(&drain.transfers[--drain.count].target);
    PyMem_Free(drain.transfers);
    if (!drain.columns) return NULL;
    table->rows = 0;
    if (tc_table_is_full(table)) {
        release_rows(&table->root);
        table->allocated = 0;
    }
    return drain.columns;
}

static void free_column(tc_column *column) {
    for (size_t i = 0; i < column->child_count; i++) free_column(&column->children[i]);
    PyMem_Free(column->children);
    PyMem_Free(column->fields);
    PyMem_Free(column->keys);
    PyMem_Free(column->lookup.entries);
}

void tc_table_free(tc_table *table) {
    release_rows(&table->root);
    free_column(&table->root);
    PyMem_RawFree(table->scratch);
    PyMem_RawFree(table->runs);
}
