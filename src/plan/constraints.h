/* Constraints. Each check raises a ValidationError, which has no position yet, and returns false.
 */
#ifndef TC_PLAN_CONSTRAINTS_H
#define TC_PLAN_CONSTRAINTS_H

#include "io/fault.h"
#include "plan/plan.h"

/* From a Constraints object that the plan keeps, for a node that `makes` one thing. */
const tc_constraints *tc_constraints_load(tc_plan *plan, PyObject *source, tc_kinds makes);

bool tc_constraints_int(const tc_constraints *constraints, tc_fault *fault, int64_t value);

/* For an int that int64_t does not hold. */
bool tc_constraints_big_int(const tc_constraints *constraints, tc_fault *fault, PyObject *value);

bool tc_constraints_float(const tc_constraints *constraints, tc_fault *fault, double value);
bool tc_constraints_decimal(const tc_constraints *constraints, tc_fault *fault, PyObject *value);
bool tc_constraints_str(const tc_constraints *constraints, tc_fault *fault, PyObject *value);

/* `label` is what messages call the value. */
bool tc_constraints_length(const tc_constraints *constraints, tc_fault *fault, const char *label,
                           size_t length);
bool tc_constraints_zone(const tc_constraints *constraints, tc_fault *fault, const char *label,
                         bool aware);

#endif
