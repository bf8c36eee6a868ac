/* Finding the records in a block of a stream. Part of fill.h.
 *
 * A block is read on speculation, while the blocks before it may still be under way, so it may not
 * even start where a record does. The records that become rows are noted as runs. The stream's
 * parser later reads what lies between the runs, and a run counts only if the parser comes to rest
 * exactly at its start. */
#ifndef TC_ENGINE_COLUMNS_TEMPLATES_BLOCKS_H
#define TC_ENGINE_COLUMNS_TEMPLATES_BLOCKS_H

typedef struct {
    tc_reader r;
    tc_options options;
    quiet_workspace workspace;
} quiet_reader;

static tc_reader *open_quietly(quiet_reader *quiet, tc_table *table, int note) {
    *quiet = (quiet_reader){.options.allow_nan = table->allows_nan, .workspace.table = table};
    tc_decoder *d = &quiet->r.d;
    d->options = &quiet->options;
    d->workspace = (tc_workspace *)quiet->workspace.head;
    d->checked_from = table->max_depth < DEEPEST ? table->max_depth : DEEPEST;
    d->note = note;
    return &quiet->r;
}

TC_INLINE bool start_message(tc_reader *r, tc_cursor start, tc_cursor end) {
    r->d.input.data = r->d.at = start;
    r->d.input.size = (size_t)(end - start);
    r->d.end = end;
    return tc_read_start(r) == 0;
}

/* Writes the record at `start` as the table's next row, but does not count it. */
TC_OUTLINE tc_cursor fill_record(tc_reader *r, tc_cursor start, tc_cursor end) {
    tc_table *table = table_of(&r->d);
    if (!start_message(r, start, end) || !tc_column_reserve(table, &table->root, table->rows))
        return NULL;
    tc_cursor p = fill_next(r, start, &table->root, table->rows, 0);
    /* Among other messages, one that lacks its end would seem to have it. */
    if (tc_reader_dialect.missing_end && p && p < end && tc_reader_dialect.missing_end(start, p))
        return NULL;
    return p;
}

static bool take_record(tc_table *table, const tc_part *part) {
    quiet_reader quiet;
    tc_reader *r = open_quietly(&quiet, table, part->note);
    tc_cursor p = fill_record(r, part->data, part->data + part->size);
    bool taken = p && tc_read_done(r, &p);
    table->rows += taken;
    return taken;
}

/* A step through a block. If `rows` is -1, the bytes up to `end` are the parser's. */
typedef struct {
    tc_cursor end;
    int rows;
} stride;

TC_INLINE tc_cursor find_newline(tc_cursor p, tc_cursor end) {
    for (; p < end; p += TC_VEC_SIZE) {
        uint64_t newlines = tc_hits_mask(tc_vec_is(tc_vec_load_until(p, end), '\n'));
        if (newlines) return p + tc_trailing_zeros(newlines);
    }
    return NULL;
}

/* Takes only a record that is alone on its line, which means the same under every framing. */
TC_INLINE stride fill_line(tc_reader *r, tc_cursor start, tc_cursor end) {
    tc_cursor newline = find_newline(start, end);
    if (!newline) return (stride){end, -1};
    if ((size_t)(newline - start) >= table_of(&r->d)->max_size) return (stride){newline + 1, -1};
    if (tc_unlikely(*start <= ' ') && tc_skip_spaces(start, newline) == newline)
        return (stride){newline + 1, 0};
    tc_cursor p = fill_record(r, start, end);
    bool alone = p == newline || (p && p < newline && tc_skip_spaces(p, newline) == newline);
    return (stride){newline + 1, alone ? 1 : -1};
}

TC_INLINE stride fill_message(tc_reader *r, tc_cursor start, tc_cursor end) {
    tc_cursor p = fill_record(r, start, end);
    if (tc_likely(p)) return (stride){p, (size_t)(p - start) <= table_of(&r->d)->max_size ? 1 : -1};
    p = start_message(r, start, end) ? skip_value(r, start, 0) : NULL;
    return (stride){p ? p : end, -1};
}

static void fill_block(tc_table *table, tc_span block) {
    /* To judge a bad line, the parser may need the next few, and then their run is lost. */
    enum { ROWS_AT_RISK = 3 };
    quiet_reader quiet;
    tc_reader *r = open_quietly(&quiet, table, 0);
    tc_cursor p = block.data, end = p + block.size;
    tc_run *run = NULL;
    size_t longest = ROWS_AT_RISK;
    for (table->run_count = 0; p < end && !tc_table_is_full(table);) {
        stride step = TC_READS_TEXT ? fill_line(r, p, end) : fill_message(r, p, end);
        if (tc_unlikely(step.rows < 0)) {
            run = NULL;
            longest = ROWS_AT_RISK;
        } else {
            if (tc_unlikely(!run)) {
                if (!tc_table_add_run(table, (tc_run){.start = (size_t)(p - block.data)})) return;
                run = &table->runs[table->run_count - 1];
            }
            run->end = (size_t)(step.end - block.data);
            run->lines += TC_READS_TEXT;
            run->rows += (size_t)step.rows;
            table->rows += (size_t)step.rows;
            if (TC_READS_TEXT && tc_unlikely(run->rows == longest)) {
                run = NULL;
                longest = SIZE_MAX;
            }
        }
        p = step.end;
    }
}

/* Whether the byte at `start` could open a record. */
TC_INLINE bool may_open_record(tc_reader *r, tc_cursor start, tc_cursor end) {
    tc_token first;
    /* Text that has no size would be read to its end, from each of its bytes. */
    if (!start_message(r, start, tc_reader_dialect.missing_end ? start + 1 : end)) return false;
    next_token(r, start, &first);
    bool is_map = table_of(&r->d)->root.takes == TC_TAKES_FIELDS;
    return first.kind == (is_map ? TC_TOKEN_MAP : TC_TOKEN_SEQ);
}

/* Tries each byte of a short tail and then of a longer one, until a few records in a row start
 * there. Records that are too long for that are cheap for the parser to frame. */
static size_t find_cut(tc_table *table, tc_span block) {
    enum { PROOF = 3, MOST_TRIALS = 256 };
    static const size_t tails[] = {2 << 10, 64 << 10};
    quiet_reader quiet;
    tc_reader *r = open_quietly(&quiet, table, 0);
    tc_cursor end = block.data + block.size;
    for (size_t i = 0; i < TC_COUNT_OF(tails); i++) {
        tc_cursor start = end - tc_min(tails[i], block.size);
        for (size_t trials = 0; start < end && trials < MOST_TRIALS; start++) {
            if (!may_open_record(r, start, end)) continue;
            trials++;
            tc_cursor p = start;
            for (int count = 0; p && count < PROOF; count++) p = fill_record(r, p, end);
            if (p) return (size_t)(p - block.data);
        }
    }
    return 0;
}

#define TC_DEFINE_COLUMN_READER(format)                                                        \
    const tc_column_reader TC_ISA_SYMBOL(tc_##format##_to_columns) = {fill_block, take_record, \
                                                                      find_cut}

#endif
