#include "module/tables.h"

#include "cpy/bytes.h"
#include "engine/columns/rows.h"
#include "engine/columns/table.h"
#include "module/settings.h"
#include "module/stream.h"

typedef struct {
    const char *name;
    const tc_column_reader *reader[TC_ISA_COUNT];
    tc_rows_function *writer[TC_ISA_COUNT];
} column_format;

#define DECLARE_UNITS(isa, format)                                \
    extern const tc_column_reader tc_##format##_to_columns_##isa; \
    tc_rows_function tc_##format##_from_columns_##isa;
#define DECLARE_FORMAT(format) TC_EACH_ISA(DECLARE_UNITS, format)
#define FORMAT_ROW(format)                             \
    {#format,                                          \
     {TC_EACH_ISA(TC_UNIT, tc_##format##_to_columns)}, \
     {TC_EACH_ISA(TC_UNIT, tc_##format##_from_columns)}},
TC_EACH_FORMAT(DECLARE_FORMAT)
static const column_format formats[] = {TC_EACH_FORMAT(FORMAT_ROW)};

static tc_isa isa_in_use;

static const column_format *format_named(const char *name) {
    for (size_t i = 0; i < TC_COUNT_OF(formats); i++)
        if (strcmp(formats[i].name, name) == 0) return &formats[i];
    return (const column_format *)PyErr_Format(PyExc_ValueError, "No format is called %s", name);
}

/* ColumnBuilder. It is also what a stream's parser hands its records to. */

typedef struct {
    tc_taker taker;
    const tc_column_reader *reader;
    PyObject *description;
    PyObject *to_cell; /* makes a cell of a decoded record, or raises a ValidationError */
    PyObject *refusal; /* makes the error for a record that is too large for the offsets */
    tc_table table;
} builder;

static PyObject *is_full(const builder *self) {
    return PyBool_FromLong(tc_table_is_full(&self->table));
}

static PyObject *builder_append(builder *self, PyObject *cell) {
    tc_table *table = &self->table;
    table->starved = false;
    if (tc_column_reserve(table, &table->root, table->rows) &&
        tc_column_put_cell(table, &table->root, table->rows, cell)) {
        table->rows++;
        return is_full(self);
    }
    PyObject *error = table->starved ? PyErr_NoMemory() : PyObject_CallNoArgs(self->refusal);
    if (error) PyErr_SetObject((PyObject *)Py_TYPE(error), error);
    Py_XDECREF(error);
    return NULL;
}

/* Returns a record's cell. */
static PyObject *take_cell(tc_taker *taker, tc_coder *decoder, PyObject *window,
                           const tc_part *part) {
    PyObject *record = decoder->decode(&decoder->options, decoder->plan, window, part, false);
    if (record) Py_SETREF(record, PyObject_CallOneArg(((builder *)taker)->to_cell, record));
    return record;
}

/* Appends a record, and returns whether the table is full. */
static PyObject *take_row(tc_taker *taker, tc_coder *decoder, PyObject *window,
                          const tc_part *part) {
    builder *self = (builder *)taker;
    if (self->table.root.takes != TC_TAKES_NOTHING && self->reader->take(&self->table, part))
        return is_full(self);
    PyObject *cell = take_cell(taker, decoder, window, part);
    if (cell) Py_SETREF(cell, builder_append(self, cell));
    return cell;
}

static PyObject *builder_new(PyTypeObject *type, PyObject *args, TC_UNUSED PyObject *kwargs) {
    const char *name;
    PyObject *description, *to_cell, *refusal;
    Py_ssize_t max_size;
    int max_depth, allows_nan, gives_cells = false;
    if (!PyArg_ParseTuple(args, "sOOOnip|p", &name, &description, &to_cell, &refusal, &max_size,
                          &max_depth, &allows_nan, &gives_cells))
        return NULL;
    const column_format *format = format_named(name);
    builder *self = format ? (builder *)type->tp_alloc(type, 0) : NULL;
    if (!self) return NULL;
    self->taker.take = gives_cells ? take_cell : take_row;
    self->reader = format->reader[isa_in_use];
    self->description = Py_NewRef(description);
    self->to_cell = Py_NewRef(to_cell);
    self->refusal = Py_NewRef(refusal);
    self->table.max_size = (size_t)max_size;
    self->table.max_depth = max_depth;
    self->table.allows_nan = allows_nan;
    if (tc_table_load(&self->table, description) < 0) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *builder_fill(builder *self, PyObject *args) {
    Py_buffer block;
    if (!PyArg_ParseTuple(args, "y*", &block)) return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    self->reader->fill(&self->table, (tc_span){block.buf, (size_t)block.len});
    PyEval_RestoreThread(thread);
    PyBuffer_Release(&block);
    PyObject *runs = PyList_New(0);
    for (size_t i = 0; runs && i < self->table.run_count; i++) {
        const tc_run *each = &self->table.runs[i];
        PyObject *run = Py_BuildValue("(nnnn)", (Py_ssize_t)each->start, (Py_ssize_t)each->end,
                                      (Py_ssize_t)each->rows, (Py_ssize_t)each->lines);
        if (!run || PyList_Append(runs, run) < 0) Py_CLEAR(runs);
        Py_XDECREF(run);
    }
    return runs;
}

static PyObject *builder_find_cut(builder *self, PyObject *args) {
    Py_buffer block;
    if (!PyArg_ParseTuple(args, "y*", &block)) return NULL;
    size_t cut = self->reader->find_cut(&self->table, (tc_span){block.buf, (size_t)block.len});
    PyBuffer_Release(&block);
    return PyLong_FromSize_t(cut);
}

static PyObject *builder_drain(builder *self, PyObject *allocate) {
    return tc_table_drain(&self->table, allocate);
}

static Py_ssize_t builder_length(builder *self) { return (Py_ssize_t)self->table.rows; }

static int builder_traverse(builder *self, visitproc visit, void *arg) {
    Py_VISIT(self->to_cell);
    Py_VISIT(self->refusal);
    return 0;
}

static void builder_dealloc(builder *self) {
    PyObject_GC_UnTrack(self);
    tc_table_free(&self->table);
    Py_XDECREF(self->description);
    Py_XDECREF(self->to_cell);
    Py_XDECREF(self->refusal);
    PyObject_GC_Del(self);
}

static PyMethodDef builder_methods[] = {
    {"fill", TC_METHOD(builder_fill), METH_VARARGS,
     "fill($self, block, /)\n--\n\nAppend what records it can, and return their runs."},
    {"append", TC_METHOD(builder_append), METH_O,
     "append($self, cell, /)\n--\n\nAppend a record's cell, and return whether that fills it."},
    {"find_cut", TC_METHOD(builder_find_cut), METH_VARARGS,
     "find_cut($self, block, /)\n--\n\nGuess where a record starts near the end, or return 0."},
    {"drain", TC_METHOD(builder_drain), METH_O,
     "drain($self, allocate, /)\n--\n\nMove the rows into buffers, and return those by column."},
    {NULL, NULL, 0, NULL},
};

static PySequenceMethods builder_as_sequence = {.sq_length = (lenfunc)builder_length};

static PyTypeObject builder_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.ColumnBuilder",
    .tp_doc = "Columns that records are appended to, by one thread at a time.",
    .tp_basicsize = sizeof(builder),
    .tp_flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_HAVE_GC,
    .tp_new = builder_new,
    .tp_traverse = (traverseproc)builder_traverse,
    .tp_dealloc = (destructor)builder_dealloc,
    .tp_as_sequence = &builder_as_sequence,
    .tp_methods = builder_methods,
};

/* RowWriter. */

typedef struct {
    PyObject_HEAD
    tc_rows_function *write;
    tc_coder *encoder;
    PyObject *description;
    tc_array root;
} row_writer;

static PyObject *writer_new(PyTypeObject *type, PyObject *args, TC_UNUSED PyObject *kwargs) {
    const char *name;
    PyObject *encoder, *description;
    if (!PyArg_ParseTuple(args, "sOO", &name, &encoder, &description)) return NULL;
    const column_format *format = format_named(name);
    row_writer *self = format ? (row_writer *)type->tp_alloc(type, 0) : NULL;
    if (!self) return NULL;
    self->write = format->writer[isa_in_use];
    self->encoder = (tc_coder *)Py_NewRef(encoder);
    self->description = Py_NewRef(description);
    if (tc_array_load(&self->root, description) < 0) Py_CLEAR(self);
    return (PyObject *)self;
}

static PyObject *writer_write(row_writer *self, PyObject *args) {
    Py_ssize_t start, end, capacity;
    int notes_ends;
    if (!PyArg_ParseTuple(args, "nnnp", &start, &end, &capacity, &notes_ends)) return NULL;
    if (start < 0 || end < start || (size_t)end > self->root.length || capacity < 1 ||
        capacity > INT32_MAX / 2)
        return PyErr_Format(PyExc_ValueError, "The rows or the capacity are out of range");
    /* A key and a value may both follow the check that there is room. */
    PyObject *data = PyBytes_FromStringAndSize(NULL, capacity + 2 * (Py_ssize_t)TC_OUT_SLACK);
    uint32_t *ends = PyMem_New(uint32_t, notes_ends ? (size_t)(end - start) : 0);
    PyObject *result = data && !ends ? PyErr_NoMemory() : NULL;
    if (data && ends) {
        tc_rows_task task = {.row = (size_t)start,
                             .end = (size_t)end,
                             .memory = (uint8_t *)PyBytes_AS_STRING(data),
                             .capacity = (size_t)capacity,
                             .ends = notes_ends ? ends : NULL};
        PyThreadState *thread = PyEval_SaveThread();
        self->write(&self->root, &self->encoder->options, &task);
        PyEval_RestoreThread(thread);
        Py_ssize_t count = (Py_ssize_t)task.row - start;
        if (tc_bytes_trim(&data, task.size) == 0)
            result = Py_BuildValue("(nOy#)", count, data, ends,
                                   notes_ends ? count * (Py_ssize_t)sizeof *ends : 0);
    }
    Py_XDECREF(data);
    PyMem_Free(ends);
    return result;
}

static void writer_dealloc(row_writer *self) {
    tc_array_release(&self->root);
    Py_XDECREF(self->encoder);
    Py_XDECREF(self->description);
    Py_TYPE(self)->tp_free(self);
}

static PyMethodDef writer_methods[] = {
    {"write", TC_METHOD(writer_write), METH_VARARGS,
     "write($self, start, end, capacity, notes_ends, /)\n--\n\n"
     "Encode the first of these rows. Return their count, their bytes, and their ends as uint32."},
    {NULL, NULL, 0, NULL},
};

static PyTypeObject writer_type = {
    PyVarObject_HEAD_INIT(NULL, 0)
    .tp_name = "tercel._core.RowWriter",
    .tp_doc = "Encodes the rows of a batch with an Encoder's options. Threads may share one.",
    .tp_basicsize = sizeof(row_writer),
    .tp_flags = Py_TPFLAGS_DEFAULT,
    .tp_new = writer_new,
    .tp_dealloc = (destructor)writer_dealloc,
    .tp_methods = writer_methods,
};

int tc_bind_tables(PyObject *module, tc_isa isa) {
    isa_in_use = isa;
    builder_type.tp_base = &tc_taker_type;
    return PyModule_AddType(module, &builder_type) < 0 ? -1
                                                       : PyModule_AddType(module, &writer_type);
}
