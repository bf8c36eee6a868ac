#include "formats/cbor/references.h"

/* The work of building or hashing a value. A map as a key, and a tag, are made in Python. */
enum { WORK_OF_ARRAY = 4, WORK_OF_MAP = 16, WORK_OF_TAG = 24, BYTES_PER_WORK = 64 };

/* The size that stands for the time that Python takes to encode a tag or a simple value again. */
enum { BYTES_OF_RARE_VALUE = 64 };

typedef tc_cbor_vector vector;

typedef struct {
    const uint8_t *tag;
    size_t target;
} tag_link;

typedef struct {
    tc_decoder *d;
    const uint8_t *p;
    tc_cbor_references *references; /* NULL when merely skipping */
    size_t namespace;               /* where the innermost one starts in `strings`, or SIZE_MAX */
    tc_cbor_cost weight;            /* of all so far, with references expanded, beyond its size */
    size_t cycles;                  /* how many references reach a cycle */
    int hashed;                     /* how many keys and sets are open */
    int deepest;
} scanner;

static bool append(vector *v, const void *item, size_t size) {
    if (v->count == v->capacity) {
        void *items = PyMem_Realloc(v->items, (2 * v->capacity + 16) * size);
        if (!items) return PyErr_NoMemory() != NULL;
        v->items = items;
        v->capacity = 2 * v->capacity + 16;
    }
    memcpy((char *)v->items + v->count++ * size, item, size);
    return true;
}

static tc_cbor_target *target_at(const tc_cbor_references *references, size_t index) {
    return (tc_cbor_target *)references->targets.items + index;
}

static bool add_target(tc_cbor_references *references, vector *numbering, tc_cbor_target target) {
    return append(numbering, &references->targets.count, sizeof(size_t)) &&
           append(&references->targets, &target, sizeof target);
}

static bool refuse(scanner *s, const uint8_t *at, const char *problem) {
    tc_decoder_malformed(s->d, at, problem);
    return false;
}

/* The content of a string of definite length. The data is NULL after an error. */
static tc_span take_string(tc_decoder *d, const uint8_t **p, tc_cbor_head head) {
    if (head.argument > (size_t)(d->end - *p)) return (tc_span){tc_decoder_truncated(d), 0};
    tc_span text = {*p, (size_t)head.argument};
    *p += text.size;
    if (tc_cbor_major(head.byte) == TC_CBOR_BYTES || d->options->errors != TC_ERRORS_STRICT ||
        tc_utf8_measure(text.data, text.size).ceiling)
        return text;
    PyObject *changed_meanwhile = tc_decoder_mend_text(d, text);
    Py_XDECREF(changed_meanwhile);
    return changed_meanwhile ? text : (tc_span){NULL, 0};
}

tc_span tc_cbor_join_chunks(tc_decoder *d, const uint8_t *start) {
    const uint8_t *p = start + 1;
    tc_span joined = {tc_decoder_scratch(d, 0), 0};
    d->scratch_origin = start;
    while (joined.data && (p == d->end || *p != TC_CBOR_BREAK)) {
        const uint8_t *chunk_start = p;
        tc_cbor_head head;
        if (!tc_decoder_tick(d, 1) || !tc_cbor_read_head(d, &p, &head)) return (tc_span){NULL, 0};
        if (tc_cbor_major(head.byte) != tc_cbor_major(*start) || tc_cbor_is_indefinite(head.byte))
            return (tc_span){tc_decoder_malformed(d, chunk_start,
                                                  "invalid chunk in a string of indefinite length"),
                             0};
        tc_span chunk = take_string(d, &p, head);
        uint8_t *scratch =
            chunk.data ? tc_decoder_scratch(d, joined.size + chunk.size + TC_WIDEST_VEC) : NULL;
        if (scratch) memcpy(scratch + joined.size, chunk.data, chunk.size);
        joined = (tc_span){scratch, joined.size + chunk.size};
    }
    if (joined.data) d->at = p + 1;
    return joined;
}

static bool scan(scanner *s, int depth);

static bool scan_string(scanner *s, const uint8_t *start, tc_cbor_head head) {
    if (tc_cbor_is_indefinite(head.byte)) {
        bool whole = tc_cbor_join_chunks(s->d, start).data;
        s->p = s->d->at;
        return whole;
    }
    tc_span string = take_string(s->d, &s->p, head);
    s->weight.work += string.size / BYTES_PER_WORK;
    if (!string.data || s->namespace == SIZE_MAX) return string.data;
    /* A string gets a number only if a reference to it would be no longer than it is. */
    uint64_t number = s->references->strings.count - s->namespace;
    size_t least = number < 24 ? 3 : number < 256 ? 4 : number < 65536 ? 5 : number >> 32 ? 11 : 7;
    return string.size < least ||
           add_target(s->references, &s->references->strings,
                      (tc_cbor_target){.start = start, .end = s->p, .weight = {string.size, 0}});
}

/* A key, or the array of a set's members. */
static bool scan_hashed(scanner *s, int depth) {
    const uint8_t *start = s->p;
    size_t cycles = s->cycles;
    s->hashed++;
    bool whole = scan(s, depth);
    s->hashed--;
    return whole &&
           (s->cycles == cycles || refuse(s, start, "a key or a member of a set holds a cycle"));
}

static bool descend(scanner *s, const uint8_t *at, int depth) {
    if (depth >= s->deepest) s->deepest = depth + 1;
    return tc_decoder_may_nest(s->d, at, depth);
}

static bool scan_container(scanner *s, const uint8_t *start, tc_cbor_head head, int depth) {
    if (!descend(s, start, depth)) return false;
    s->weight.work += tc_cbor_major(head.byte) == TC_CBOR_MAP ? WORK_OF_MAP : WORK_OF_ARRAY;
    bool indefinite = tc_cbor_is_indefinite(head.byte);
    for (uint64_t i = 0;
         indefinite ? s->p == s->d->end || *s->p != TC_CBOR_BREAK : i < head.argument; i++)
        if ((tc_cbor_major(head.byte) == TC_CBOR_MAP && !scan_hashed(s, depth + 1)) ||
            !scan(s, depth + 1))
            return false;
    s->p += indefinite;
    return true;
}

static bool scan_reference(scanner *s, const uint8_t *start, bool to_string, int depth) {
    tc_cbor_references *references = s->references;
    const vector *numbering = to_string ? &references->strings : &references->shareables;
    size_t first = to_string ? s->namespace : 0;
    tc_cbor_head number;
    if (!tc_cbor_read_head(s->d, &s->p, &number)) return false;
    if (!to_string && s->d->note == TC_CBOR_AFTER_SHAREABLE)
        return refuse(s, start, "reference to a shared value, which needs the whole message");
    if (tc_cbor_major(number.byte) != TC_CBOR_UNSIGNED || first == SIZE_MAX ||
        number.argument >= numbering->count - first)
        return refuse(s, start,
                      to_string ? "reference to an unknown string"
                                : "reference to an unknown shared value");
    tag_link found = {start, ((size_t *)numbering->items)[first + number.argument]};
    tc_cbor_target *target = target_at(references, found.target);
    if (!target->end) {
        unsigned major = tc_cbor_major(*target->start);
        if (major != TC_CBOR_ARRAY && major != TC_CBOR_MAP)
            return refuse(s, start, "only an array or a map may hold itself");
        target->cyclic = target->holds_itself = true;
    }
    s->cycles += target->cyclic;
    tc_cbor_cost_add(&s->weight, target->weight);
    tc_cbor_cost cost = {target->weight.bytes, s->hashed ? target->weight.work : 0};
    if (!tc_cbor_spend(s->d, &references->spent, cost, start, "References")) return false;
    return (!target->height || descend(s, start, depth + target->height - 1)) &&
           append(&references->links, &found, sizeof found);
}

static bool scan_shareable(scanner *s, const uint8_t *start, int depth) {
    tc_cbor_references *references = s->references;
    tag_link own = {start, references->targets.count};
    scanner before = *s;
    s->deepest = depth;
    if (!add_target(references, &references->shareables, (tc_cbor_target){.start = s->p}) ||
        !append(&references->links, &own, sizeof own) || !scan(s, depth))
        return false;
    tc_cbor_target *target = target_at(references, own.target);
    target->end = s->p;
    target->weight.bytes = (uint64_t)(s->p - before.p) + s->weight.bytes - before.weight.bytes;
    target->weight.work = s->weight.work - before.weight.work;
    target->height = s->deepest - depth;
    target->cyclic = s->cycles != before.cycles;
    if (before.deepest > s->deepest) s->deepest = before.deepest;
    return true;
}

static tc_cbor_cost weight_of_tag(uint64_t tag) {
    if (tag == TC_TAG_NAMESPACE || tag == TC_TAG_SELF_DESCRIBED) return (tc_cbor_cost){0, 0};
    bool is_common = tag <= TC_TAG_TIMESTAMP || tag == TC_TAG_UUID || tag == TC_TAG_DATE;
    return is_common ? (tc_cbor_cost){0, 1} : (tc_cbor_cost){BYTES_OF_RARE_VALUE, WORK_OF_TAG};
}

static bool scan_tagged(scanner *s, const uint8_t *start, uint64_t tag, int depth) {
    if (s->references && (tag == TC_TAG_STRING_REFERENCE || tag == TC_TAG_SHARED))
        return scan_reference(s, start, tag == TC_TAG_STRING_REFERENCE, depth);
    if (tc_cbor_tag_is_level(tag, s->p, s->d->end) && !descend(s, start, depth++)) return false;
    if (!s->references) return scan(s, depth);
    if (tag == TC_TAG_SHAREABLE) return scan_shareable(s, start, depth);
    tc_cbor_cost_add(&s->weight, weight_of_tag(tag));
    if (tag != TC_TAG_NAMESPACE) return tag == TC_TAG_SET ? scan_hashed(s, depth) : scan(s, depth);
    size_t outer = s->namespace;
    s->namespace = s->references->strings.count;
    bool whole = scan(s, depth);
    s->references->strings.count = s->namespace;
    s->namespace = outer;
    return whole;
}

static bool scan(scanner *s, int depth) {
    const uint8_t *start = s->p;
    tc_cbor_head head;
    if (!tc_decoder_tick(s->d, 1) || !tc_cbor_read_head(s->d, &s->p, &head)) return false;
    s->weight.work++;
    switch (tc_cbor_major(head.byte)) {
    case TC_CBOR_BYTES:
    case TC_CBOR_TEXT: return scan_string(s, start, head);
    case TC_CBOR_ARRAY:
    case TC_CBOR_MAP: return scan_container(s, start, head, depth);
    case TC_CBOR_TAG: return scan_tagged(s, start, head.argument, depth);
    case TC_CBOR_SIMPLE:
        if (head.byte < TC_CBOR_FALSE || (head.byte > TC_CBOR_NULL && head.byte < TC_CBOR_FLOAT16))
            tc_cbor_cost_add(&s->weight, (tc_cbor_cost){BYTES_OF_RARE_VALUE, WORK_OF_TAG});
        return true;
    default: return true;
    }
}

const uint8_t *tc_cbor_skip(tc_decoder *d, const uint8_t *p, int depth) {
    scanner s = {.d = d, .p = p, .namespace = SIZE_MAX};
    return scan(&s, depth) ? s.p : NULL;
}

tc_cbor_references *tc_cbor_references_of(tc_cbor_references **references) {
    if (!*references && !(*references = PyMem_Calloc(1, sizeof **references))) PyErr_NoMemory();
    return *references;
}

static bool resolve(tc_decoder *d, tc_cbor_references *references) {
    scanner s = {d, d->input.data, references, .namespace = SIZE_MAX};
    const uint8_t *cursor = d->at;
    references->targets.count = references->links.count = 0;
    references->shareables.count = references->strings.count = 0;
    references->is_resolved = scan(&s, 0);
    references->total_work = s.weight.work;
    d->at = cursor;
    return references->is_resolved;
}

static int compare_links(const void *tag, const void *other) {
    const uint8_t *at = ((const tag_link *)other)->tag;
    return ((const uint8_t *)tag > at) - ((const uint8_t *)tag < at);
}

tc_cbor_target *tc_cbor_find_target(tc_decoder *d, tc_cbor_references **references,
                                    const uint8_t *tag) {
    if (!tc_cbor_references_of(references) ||
        (!(*references)->is_resolved && !resolve(d, *references)))
        return NULL;
    const vector *links = &(*references)->links;
    const tag_link *found =
        links->count ? bsearch(tag, links->items, links->count, sizeof *found, compare_links)
                     : NULL;
    return found ? target_at(*references, found->target)
                 : tc_decoder_malformed(d, tag, "it changed while it was read");
}

void tc_cbor_references_free(tc_cbor_references *references) {
    for (size_t i = 0; i < references->targets.count; i++)
        Py_XDECREF(target_at(references, i)->object);
    PyMem_Free(references->targets.items);
    PyMem_Free(references->links.items);
    PyMem_Free(references->shareables.items);
    PyMem_Free(references->strings.items);
    PyMem_Free(references);
}
