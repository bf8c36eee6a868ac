/* json.format: changes the whitespace of a message and nothing else. */
#include "formats/json/reformat.h"

#include "engine/decode/source.h"
#include "formats/json/reader.h"
#include "io/out.h"

typedef struct {
    tc_reader reader;
    tc_out out;
    Py_ssize_t indent; /* 0 for spaces on one line, negative for none */
} reformatter;

static uint8_t *put_text(reformatter *f, uint8_t *out, const char *text) {
    return out ? tc_out_blob(&f->out, out, text, strlen(text)) : NULL;
}

static uint8_t *put_new_line(reformatter *f, uint8_t *out, int depth) {
    if (!out || f->indent <= 0) return out;
    if (f->indent > PY_SSIZE_T_MAX / 2 / TC_MAX_DEPTH) return (uint8_t *)PyErr_NoMemory();
    size_t size = (size_t)depth * (size_t)f->indent;
    if (!(out = tc_out_reserve(&f->out, out, size + 1))) return NULL;
    *out = '\n';
    return (uint8_t *)memset(out + 1, ' ', size) + size;
}

static uint8_t *copy_scalar(reformatter *f, uint8_t *out, tc_token token) {
    tc_decoder *d = &f->reader.d;
    if (token.kind == TC_TOKEN_ERROR) return NULL;
    if (token.kind == TC_TOKEN_UTF8 && !tc_utf8_measure(token.span.data, token.span.size).ceiling) {
        PyObject *changed_meanwhile = tc_decoder_mend_text(d, token.span);
        if (!changed_meanwhile) return NULL;
        Py_DECREF(changed_meanwhile);
    }
    return tc_out_blob(&f->out, out, token.start, (size_t)(d->at - token.start));
}

TC_OUTLINE tc_token next_token(tc_reader *r, bool is_key) {
    tc_cursor p = r->d.at;
    tc_token token = is_key ? tc_read_key(r, &p) : tc_read_next(r, &p);
    r->d.at = p;
    return token;
}

static uint8_t *copy_value(reformatter *f, uint8_t *out, int depth) {
    tc_reader *r = &f->reader;
    tc_token token = next_token(r, false);
    bool is_map = token.kind == TC_TOKEN_MAP;
    if (!is_map && token.kind != TC_TOKEN_SEQ) return copy_scalar(f, out, token);
    if (!tc_decoder_may_nest(&r->d, token.start, depth)) return NULL;
    out = put_text(f, out, is_map ? "{" : "[");
    for (size_t i = 0; out; i++) {
        int more =
            is_map ? tc_read_map_next(r, &r->d.at, 0, i) : tc_read_seq_next(r, &r->d.at, 0, i);
        if (more < 0 || !tc_decoder_tick(&r->d, 1)) return NULL;
        if (more == 0)
            return put_text(f, i ? put_new_line(f, out, depth) : out, is_map ? "}" : "]");
        if (i > 0) out = put_text(f, out, f->indent == 0 ? ", " : ",");
        out = put_new_line(f, out, depth + 1);
        if (out && is_map) {
            out = copy_scalar(f, out, next_token(r, true));
            out = out && tc_read_key_end(r, &r->d.at) ? put_text(f, out, f->indent < 0 ? ":" : ": ")
                                                      : NULL;
        }
        if (out) out = copy_value(f, out, depth + 1);
    }
    return NULL;
}

static PyObject *reformat(reformatter *f) {
    tc_decoder *d = &f->reader.d;
    uint8_t *out = tc_out_open(&f->out, NULL);
    if (!out) return NULL;
    d->skipping = true;
    out = copy_value(f, out, 0);
    if (out && !tc_read_done(&f->reader, &d->at))
        out = tc_decoder_malformed_as(d, d->at, d->at + 1, "trailing characters");
    return tc_out_close(&f->out, out);
}

PyObject *tc_json_reformat(TC_UNUSED PyObject *module, PyObject *args, PyObject *kwargs) {
    static char *keywords[] = {"", "indent", NULL};
    static const tc_options options = {.max_depth = TC_MAX_DEPTH};
    reformatter f = {.indent = 2};
    tc_decoder *d = &f.reader.d;
    PyObject *source, *result = NULL;
    if (!PyArg_ParseTupleAndKeywords(args, kwargs, "O|$n", keywords, &source, &f.indent) ||
        tc_source_open(&d->input, source, true, TC_ERRORS_STRICT) < 0)
        return NULL;
    if (tc_decoder_open(d, &options, TC_READER_TITLE) == 0) {
        result = reformat(&f);
        tc_decoder_close(d);
        tc_fault_finish_decode(&d->fault, d->input.data, d->input.size);
    }
    tc_input_close(&d->input);
    if (result && PyUnicode_Check(source))
        Py_SETREF(result, PyUnicode_FromEncodedObject(result, "utf-8", NULL));
    return result;
}
