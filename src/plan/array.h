/* What an annotation asks of a numpy array. */
#ifndef TC_PLAN_ARRAY_H
#define TC_PLAN_ARRAY_H

#include "plan/element.h"
#include "plan/plan.h"

#define TC_ANY_LENGTH SIZE_MAX

typedef struct tc_array_plan {
    tc_element element; /* unknown if the values are to decide */
    int dimensions;     /* -1 for any number */
    size_t shape[TC_MOST_DIMENSIONS];
    PyObject *description; /* the tercel._numpy.annotations.ArrayType */
} tc_array_plan;

/* The plan must keep the description. */
const tc_array_plan *tc_array_plan_load(tc_plan *plan, PyObject *description);

#endif
