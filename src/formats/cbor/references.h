/* Passes over CBOR that build no objects.
 *
 * String references (tags 25, 256) and shared values (28, 29) count their targets in document
 * order. They are resolved for the whole message when the first is met, so the reader keeps no
 * count, and a message that would expand too far is refused before anything is made of it. */
#ifndef TC_FORMATS_CBOR_REFERENCES_H
#define TC_FORMATS_CBOR_REFERENCES_H

#include "formats/cbor/allowance.h"

/* What a reference may refer to. */
typedef struct {
    const uint8_t *start; /* of the item, after its tag */
    const uint8_t *end;   /* NULL while the scan is inside it */
    PyObject *object;     /* once it is decoded; for a cycle, from when that starts */
    tc_cbor_cost weight;  /* with every reference expanded */
    uint64_t growth;      /* the bytes that its tags added, once it is decoded */
    int height;
    bool cyclic; /* it reaches a value that holds itself */
    bool holds_itself;
} tc_cbor_target;

typedef struct {
    void *items;
    size_t count, capacity;
} tc_cbor_vector;

/* What a message's references and expanding tags share. */
typedef struct {
    tc_cbor_cost spent;
    const uint8_t *typed_tag; /* the last tag that was read under a type other than Any */
    uint64_t followed_work;   /* of the references followed so far, were each to be built anew */
    uint64_t total_work;      /* of the whole message, with every reference expanded */
    /* The rest is for references.c. */
    bool is_resolved;
    tc_cbor_vector targets;    /* of tc_cbor_target */
    tc_cbor_vector links;      /* from tags to targets, in the order of the input */
    tc_cbor_vector shareables; /* of indexes into `targets` */
    tc_cbor_vector strings;    /* the same, for the open namespaces */
} tc_cbor_references;

/* Returns *references, which the first call makes. */
tc_cbor_references *tc_cbor_references_of(tc_cbor_references **references);

/* The target of the reference, or of the shareable tag, that starts at `tag`. The first call
 * resolves them all. */
tc_cbor_target *tc_cbor_find_target(tc_decoder *d, tc_cbor_references **references,
                                    const uint8_t *tag);
void tc_cbor_references_free(tc_cbor_references *references);

/* The end of the well-formed item at p, or NULL. */
const uint8_t *tc_cbor_skip(tc_decoder *d, const uint8_t *p, int depth);

/* Joins the chunks of a string of indefinite length, whose head is at `start`, in the scratch.
 * Leaves the cursor in d->at. The data is NULL after an error. */
tc_span tc_cbor_join_chunks(tc_decoder *d, const uint8_t *start);

#endif
