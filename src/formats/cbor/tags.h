/* Reads CBOR's tags and its other special values. Part of reader.h. */
#ifndef TC_FORMATS_CBOR_TAGS_H
#define TC_FORMATS_CBOR_TAGS_H

#include "cpy/callbacks.h"
#include "engine/contracts/reader.h"
#include "engine/decode/census.h"
#include "formats/cbor/freeze.h"
#include "formats/cbor/references.h"
#include "text/time_parse.h"

static PyObject *tc_decode_value(tc_reader *r, int depth);

TC_INLINE bool is_tag(tc_token token) {
    return token.kind == TC_TOKEN_SPECIAL && token.span.size == TC_CBOR_TAG;
}

/* Leaves the cursor in d.at. */
TC_OUTLINE tc_token token_at(tc_reader *r, tc_cursor p) {
    tc_token token = tc_read_next(r, &p);
    r->d.at = p;
    return token;
}

/* Moves past the number in a reference, and returns what it refers to. */
TC_OUTLINE tc_cbor_target *follow_reference(tc_reader *r, tc_token tag) {
    tc_cbor_target *target = tc_cbor_find_target(&r->d, &r->references, tag.start);
    tc_cbor_head number;
    return target && tc_cbor_read_head(&r->d, &r->d.at, &number) ? target : NULL;
}

/* A value that holds itself exists, empty, before its content is decoded. */
TC_OUTLINE PyObject *decode_target(tc_reader *r, tc_cbor_target *target, int depth) {
    if (target->object) return Py_NewRef(target->object);
    tc_cursor resume = r->d.at;
    bool is_list = tc_cbor_major(*target->start) == TC_CBOR_ARRAY;
    if (target->holds_itself && !(target->object = is_list ? PyList_New(0) : PyDict_New()))
        return NULL;
    uint64_t spent_before = r->references->spent.bytes;
    r->d.at = target->start;
    PyObject *value = tc_decode_value(r, depth);
    r->d.at = resume;
    target->growth = r->references->spent.bytes - spent_before;
    if (value && target->holds_itself) {
        int status = is_list ? PyList_SetSlice(target->object, 0, 0, value)
                             : PyDict_Update(target->object, value);
        Py_SETREF(value, status < 0 ? NULL : Py_NewRef(target->object));
    }
    Py_XSETREF(target->object, Py_XNewRef(value));
    return value;
}

/* The scan has paid for the size of the target, but could not know what its tags would add. */
TC_OUTLINE PyObject *decode_reference(tc_reader *r, tc_token tag, int depth) {
    tc_cbor_target *target = follow_reference(r, tag);
    if (!target) return NULL;
    tc_cbor_references *references = r->references;
    /* A recursive type would go round a cycle until it was nested too deeply. */
    uint64_t work = target->cyclic ? references->total_work * (uint64_t)r->d.options->max_depth
                                   : target->weight.work;
    /* The bound is past any allowance, and keeps the sum from wrapping. */
    if (references->followed_work < UINT64_MAX / 4) references->followed_work += work;
    if (target->object) {
        tc_cbor_cost cost = {target->growth, 0};
        if (!tc_cbor_spend(&r->d, &references->spent, cost, tag.start, "References")) return NULL;
    } else if (tag.code == TC_TAG_SHARED && !tc_decoder_check_depth(&r->d, tag.start, depth++)) {
        /* Only a typed decoder leaves a target undecoded, and a chain of those recurses. */
        return NULL;
    }
    return decode_target(r, target, depth);
}

TC_OUTLINE PyObject *set_of(tc_decoder *d, tc_cursor at, PyObject *members) {
    tc_census census = {0};
    PyObject *set = PySet_New(NULL);
    for (Py_ssize_t i = 0; set && i < PyTuple_GET_SIZE(members); i++)
        if (!tc_census_add_member(d, &census, set, PyTuple_GET_ITEM(members, i), at)) Py_CLEAR(set);
    tc_census_clear(&census);
    return set;
}

TC_OUTLINE PyObject *decode_set(tc_reader *r, tc_cursor at, PyObject *members, int depth) {
    PyObject *frozen = tc_decoder_freeze(&r->d, at, Py_NewRef(members), depth, tc_cbor_freeze);
    if (!frozen) return NULL;
    Py_SETREF(frozen, set_of(&r->d, at, frozen));
    if (frozen || r->d.fault.steps) return frozen;
    PyObject *type = PyErr_ExceptionMatches(PyExc_RecursionError) ? tc_errors.DecodeRecursionError
                     : PyErr_ExceptionMatches(PyExc_TypeError)    ? tc_errors.DecodeError
                                                                  : NULL;
    return type ? tc_fault_wrap(&r->d.fault, type, at - r->d.input.data) : NULL;
}

/* Where the item at p starts once tags that mean nothing are passed, and shared values followed. It
 * has been decoded. NULL after an error. */
TC_OUTLINE tc_cursor plain_item(tc_reader *r, tc_cursor p) {
    /* Each reference leads to an earlier one, unless a hook has changed the input. */
    for (tc_cursor last_reference = r->d.end;;) {
        tc_cursor start = p;
        tc_cbor_head head;
        if (!tc_decoder_tick(&r->d, 1) || !tc_cbor_read_head(&r->d, &p, &head)) return NULL;
        uint64_t tag = tc_cbor_major(head.byte) == TC_CBOR_TAG ? head.argument : TC_TAG_DATETIME;
        if (tag == TC_TAG_SHARED && start < last_reference) {
            last_reference = start;
            const tc_cbor_target *target = tc_cbor_find_target(&r->d, &r->references, start);
            if (!target) return NULL;
            p = target->start;
        } else if (tag != TC_TAG_SHAREABLE && tag != TC_TAG_NAMESPACE &&
                   tag != TC_TAG_SELF_DESCRIBED) {
            return start;
        }
    }
}

/* An exponent, and a count of seconds or days, may not be a bignum (RFC 8949 §3.4, RFC 8943). Its
 * decoded value does not show that, so this looks at the input. Raises if it is one. */
TC_OUTLINE bool check_plain_number(tc_reader *r, tc_token tag) {
    bool has_exponent = tag.code == TC_TAG_DECIMAL || tag.code == TC_TAG_BIGFLOAT;
    if (!has_exponent && tag.code != TC_TAG_TIMESTAMP && tag.code != TC_TAG_DAYS) return true;
    tc_cursor p = tag.start;
    tc_cbor_head head;
    for (int level = 0; level <= has_exponent; level++) {
        if (!tc_cbor_read_head(&r->d, &p, &head) || !(p = plain_item(r, p))) return false;
        if (tc_cbor_major(*p) == TC_CBOR_TAG) {
            tc_decoder_fail(&r->d, tc_errors.ValidationError, tag.start,
                            "Invalid content for CBOR tag %d: %s", (int)tag.code,
                            has_exponent ? "the exponent must be a plain integer"
                                         : "expected a plain number");
            return false;
        }
    }
    return true;
}

/* Pays for what a tag is about to add to its content. */
TC_OUTLINE bool afford(tc_reader *r, tc_token tag, PyObject *content) {
    tc_cbor_cost cost = {tc_cbor_growth(tag.code, content), 0};
    return cost.bytes == 0 ||
           (tc_cbor_references_of(&r->references) &&
            tc_cbor_spend(&r->d, &r->references->spent, cost, tag.start, "Tags"));
}

/* What a tag makes of its decoded content. */
TC_OUTLINE PyObject *interpret(tc_reader *r, tc_token tag, PyObject *content, int depth) {
    tc_decoder *d = &r->d;
    tc_decoder_call_out(d);
    if (tag.code == TC_TAG_SET && PyList_CheckExact(content))
        return decode_set(r, tag.start, content, depth);
    if ((tag.code == TC_TAG_DATETIME || tag.code == TC_TAG_DATE) && PyUnicode_CheckExact(content) &&
        PyUnicode_IS_COMPACT_ASCII(content)) {
        const uint8_t *text = tc_str_ascii(content);
        tc_moment moment = {0};
        if (tag.code == TC_TAG_DATE && tc_parse_date(text, tc_str_length(content), &moment))
            return tc_moment_new(tc_time_types.date, &moment);
        if (tag.code == TC_TAG_DATETIME &&
            tc_parse_datetime(text, tc_str_length(content), &moment) && moment.aware)
            return tc_moment_new(tc_time_types.datetime, &moment);
    }
    if (tag.code == TC_TAG_UUID && PyBytes_CheckExact(content) && PyBytes_GET_SIZE(content) == 16)
        return tc_uuid_new((const uint8_t *)PyBytes_AS_STRING(content));
    if (!afford(r, tag, content)) return NULL;
    PyObject *number = PyLong_FromUnsignedLongLong(tag.code);
    PyObject *function = number ? tc_callback_get(TC_CALLBACK(cbor_interpret)) : NULL;
    PyObject *value = function ? tc_decoder_call(d, tag.start, function, number, content) : NULL;
    if (!value) {
        tc_decoder_blame_value(d, tag.start);
    } else if (value == Py_NotImplemented) {
        function = d->options->format_hook ? d->options->format_hook
                                           : tc_callback_get(TC_CALLBACK(cbor_tag_class));
        Py_SETREF(value,
                  function ? tc_decoder_call(d, tag.start, function, number, content) : NULL);
    } else if (!check_plain_number(r, tag)) {
        Py_CLEAR(value);
    }
    Py_XDECREF(number);
    return value;
}

TC_OUTLINE PyObject *decode_tagged(tc_reader *r, tc_token tag, int depth) {
    if (tag.code == TC_TAG_STRING_REFERENCE || tag.code == TC_TAG_SHARED)
        return decode_reference(r, tag, depth);
    if (tc_cbor_tag_is_level(tag.code, r->d.at, r->d.end) &&
        !tc_decoder_may_nest(&r->d, tag.start, depth++))
        return NULL;
    if (tag.code == TC_TAG_SHAREABLE) {
        tc_cbor_target *target = tc_cbor_find_target(&r->d, &r->references, tag.start);
        if (!target) return NULL;
        r->d.at = target->end;
        return decode_target(r, target, depth);
    }
    PyObject *content = tc_decode_value(r, depth);
    if (content && tag.code != TC_TAG_NAMESPACE && tag.code != TC_TAG_SELF_DESCRIBED)
        Py_SETREF(content, interpret(r, tag, content, depth));
    return content;
}

/* What a tag gives under a type is built anew as that type, once for each reference in it. */
TC_OUTLINE PyObject *decode_for_a_type(tc_reader *r, tc_token tag, int depth) {
    tc_cbor_references *references = r->references;
    references->followed_work = 0;
    PyObject *value = decode_tagged(r, tag, depth);
    tc_cbor_cost cost = {0, references->followed_work};
    if (value && !tc_cbor_spend(&r->d, &references->spent, cost, tag.start, "References"))
        Py_CLEAR(value);
    return value;
}

TC_UNUSED static PyObject *tc_read_special(tc_reader *r, tc_token token, int depth) {
    if (tc_unlikely(r->references) && r->references->typed_tag == token.start)
        return decode_for_a_type(r, token, depth);
    if (is_tag(token)) return decode_tagged(r, token, depth);
    if (token.span.size == TC_CBOR_SIMPLE) {
        tc_decoder_call_out(&r->d);
        return TC_CALL(cbor_simple_value, "(i)", (int)token.code);
    }
    PyObject *integer = PyLong_FromUnsignedLongLong(token.code);
    if (integer && token.span.size == TC_CBOR_NEGATIVE)
        Py_SETREF(integer, PyNumber_Invert(integer));
    return integer;
}

TC_INLINE PyObject *tc_read_native(tc_reader *r, tc_token token, TC_UNUSED tc_kinds wanted,
                                   int depth) {
    return tc_read_special(r, token, depth);
}

TC_INLINE bool tc_read_is_datetime(TC_UNUSED tc_token token) { return false; }

TC_INLINE bool tc_read_skip_special(tc_reader *r, tc_token token, int depth) {
    tc_cursor end = is_tag(token) ? tc_cbor_skip(&r->d, token.start, depth) : r->d.at;
    if (end) r->d.at = end;
    return end != NULL;
}

TC_INLINE tc_token tc_read_unwrap(tc_reader *r, tc_token token) {
    while (is_tag(token) && (token.code == TC_TAG_SET || token.code == TC_TAG_SHAREABLE ||
                             token.code == TC_TAG_NAMESPACE || token.code == TC_TAG_SELF_DESCRIBED))
        token = token_at(r, r->d.at);
    if (!is_tag(token)) return token;
    if (token.code == TC_TAG_SHARED || token.code == TC_TAG_HOMOGENEOUS ||
        token.code == TC_TAG_ROW_MAJOR || token.code == TC_TAG_COLUMN_MAJOR) {
        if (!tc_cbor_references_of(&r->references)) return tc_token_error(NULL);
        r->references->typed_tag = token.start;
    }
    if (token.code != TC_TAG_STRING_REFERENCE) return token;
    const tc_cbor_target *target = follow_reference(r, token);
    if (!target) return tc_token_error(NULL);
    tc_cursor resume = r->d.at;
    tc_token string = token_at(r, target->start);
    string.start = token.start;
    r->d.at = resume;
    return string;
}

#endif
