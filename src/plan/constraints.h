/* Constraints. Each check raises a ValidationError, which has no position yet, and returns false.
 */
#ifndef TC_PLAN_CONSTRAINTS_H
#define TC_PLAN_CONSTRAINTS_H

#include "io/fault.h"
#include "plan/plan.h"

/* From a Constraints object that the plan keeps, for a node that `makes` one thing. */
const tc_limits *tc_limits_load(tc_plan *plan, PyObject *constraints, uint32_t makes);

bool tc_limits_int(const tc_limits *limits, tc_fault *fault, int64_t value);

/* For an int that int64_t does not hold. */
bool tc_limits_big_int(const tc_limits *limits, tc_fault *fault, PyObject *value);

bool tc_limits_float(const tc_limits *limits, tc_fault *fault, double value);
bool tc_limits_decimal(const tc_limits *limits, tc_fault *fault, PyObject *value);
bool tc_limits_str(const tc_limits *limits, tc_fault *fault, PyObject *value);

/* `label` is what messages call the value. */
bool tc_limits_length(const tc_limits *limits, tc_fault *fault, const char *label, size_t length);
bool tc_limits_zone(const tc_limits *limits, tc_fault *fault, const char *label, bool aware);

#endif
