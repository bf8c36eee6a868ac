/* One call to decode, as a template: include a format's reader.h first. */
#ifndef TC_ENGINE_DECODE_TEMPLATES_DECODE_H
#define TC_ENGINE_DECODE_TEMPLATES_DECODE_H

#include "engine/contracts/format.h"
#include "engine/decode/source.h"
#include "engine/decode/templates/path.h"
#include "engine/decode/templates/wire.h"

#ifdef TC_READS_CUT_INPUT
#include "engine/decode/templates/partial.h"
#endif

/* A path_end_decoder. */
static PyObject *decode_path_end(tc_reader *r, const tc_node *root, int depth) {
    return decode_whole(r, root, depth);
}

static PyObject *decode_lines(tc_reader *r, const tc_node *root, path_end_decoder *decode_end) {
    size_t count = 0;
    for (; !tc_read_done(r, &r->d.at); count++) {
        size_t height = tc_decoder_height(&r->d);
        PyObject *value = decode_selected(r, root, decode_end);
        if (!value && tc_decoder_forgive_cut(&r->d)) {
            tc_decoder_unwind(&r->d, height);
            break;
        }
        if (!value) value = placeholder(tc_typed_recover_item(&r->d, count, 0));
        if (!value || !tc_decoder_push(&r->d, value)) return NULL;
    }
    PyObject *list = tc_list_from_items(r->d.top - count, count);
    if (list) r->d.top -= count;
    return list;
}

/* Anything but the whole of one whole message. */
TC_OUTLINE PyObject *decode_otherwise(tc_reader *r, const tc_node *root, bool lines) {
#ifdef TC_READS_CUT_INPUT
    if (r->d.options->partial) {
        tc_cut cut;
        if (!tc_read_find_cut(r, &cut)) return NULL;
        cut.text_was_read = false;
        r->d.cut = &cut;
        PyObject *result =
            check_unread_text(r, lines ? decode_lines(r, root, decode_open_path_end)
                                       : decode_selected(r, root, decode_open_path_end));
        r->d.cut = NULL;
        return result;
    }
#endif
    return lines ? decode_lines(r, root, decode_path_end)
                 : decode_selected(r, root, decode_path_end);
}

/* A stream gives a `part` that it has already selected, and that is whole. */
TC_INLINE PyObject *decode_input(tc_reader *r, PyObject *plan, const tc_part *part, bool lines) {
    const tc_node *root = plan ? ((tc_plan *)plan)->root : NULL;
    const tc_options *options = r->d.options;
    if (tc_unlikely(lines || options->path || (TC_READS_TEXT && options->partial)) && !part)
        return decode_otherwise(r, root, lines);
    return decode_whole(r, root, 0);
}

/* Whichever value is at fault, a secret may stand beside it. */
TC_COLD static PyObject *fail_for_plan(PyObject *plan) {
    if (plan && ((tc_plan *)plan)->has_secrets) tc_fault_withhold_input();
    return NULL;
}

/* A tc_decode_function. */
TC_INLINE PyObject *tc_decode(const tc_options *options, PyObject *plan, PyObject *source,
                              const tc_part *part, bool lines) {
    tc_reader r;
    PyObject *result = NULL;
    if (part)
        r.d.input = (tc_input){.data = part->data, .size = part->size, .owner = Py_NewRef(source)};
    else if (tc_source_open(&r.d.input, source, TC_READS_TEXT, options->errors) < 0)
        return fail_for_plan(plan);
    if (tc_likely(tc_decoder_open(&r.d, options, TC_READER_TITLE) == 0)) {
        const uint8_t *text = TC_READS_TEXT ? r.d.input.data : NULL;
        r.d.note = part ? part->note : 0;
        if (plan) tc_typed_open(&r.d, &tc_reader_dialect);
        if (tc_likely(tc_read_start(&r) == 0)) result = decode_input(&r, plan, part, lines);
        if (tc_likely(result || (plan && tc_typed_read_through(&r.d))) &&
            tc_unlikely(!tc_read_done(&r, &r.d.at))) {
            if (TC_READS_TEXT && part && part->rest) {
                *part->rest = r.d.at;
            } else {
                Py_CLEAR(result);
                tc_decoder_malformed_as(&r.d, r.d.at, r.d.at + TC_READS_TEXT,
                                        "trailing characters");
            }
        }
        if (plan) result = tc_typed_close(&r.d, result, text);
        tc_decoder_close(&r.d);
        tc_read_release(&r);
        if (tc_unlikely(!result)) tc_fault_finish_decode(&r.d.fault, text, r.d.input.size);
    }
    tc_input_close(&r.d.input);
    return tc_likely(result) ? result : fail_for_plan(plan);
}

#define TC_DEFINE_DECODER(format)                                                            \
    PyObject *TC_ISA_SYMBOL(tc_##format##_decode)(const tc_options *options, PyObject *plan, \
                                                  PyObject *source, const tc_part *part,     \
                                                  bool lines) {                              \
        return tc_decode(options, plan, source, part, lines);                                \
    }

#endif
