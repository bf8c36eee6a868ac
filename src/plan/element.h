/* The elements of numpy arrays. */
#ifndef TC_PLAN_ELEMENT_H
#define TC_PLAN_ELEMENT_H

#include "base/compiler.h"

enum { TC_MOST_DIMENSIONS = 64 };

/* The kinds are numpy's letters. */
typedef struct {
    enum {
        TC_ELEMENT_UNKNOWN = 0,
        TC_ELEMENT_BOOL = 'b',
        TC_ELEMENT_INT = 'i',
        TC_ELEMENT_UNSIGNED = 'u',
        TC_ELEMENT_FLOAT = 'f',
    } kind;
    size_t size;
} tc_element;

#endif
