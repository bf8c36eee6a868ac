#include "plan/constraints.h"

#include "cpy/callbacks.h"

enum { GT, GE, LT, LE, MULTIPLE_OF, PATTERN, MIN_LENGTH, MAX_LENGTH, TZ, FINITE, CONSTRAINT_COUNT };
_Static_assert((int)CONSTRAINT_COUNT == (int)TC_CONSTRAINT_COUNT, "plan.h has another count");

static const char *const names[] = {"gt",      "ge",         "lt",         "le", "multiple_of",
                                    "pattern", "min_length", "max_length", "tz", "finite"};

/* `nudge` turns a bound that is left out into the nearest that is not. */
static bool load_int(PyObject *bound, long nudge, int64_t *out, bool *given) {
    if (!bound) return true;
    PyObject *whole = PyNumber_Long(bound), *step = whole ? PyLong_FromLong(nudge) : NULL;
    PyObject *nudged = step ? PyNumber_Add(whole, step) : NULL;
    *out = nudged ? PyLong_AsLongLong(nudged) : -1;
    *given = true;
    Py_XDECREF(whole);
    Py_XDECREF(step);
    Py_XDECREF(nudged);
    return !PyErr_Occurred();
}

static bool load_float(PyObject *bound, double *out) {
    *out = bound ? PyFloat_AsDouble(bound) : (double)NAN;
    return !PyErr_Occurred();
}

static bool load_length(PyObject *bound, size_t *out) {
    if (bound) *out = (size_t)PyNumber_AsSsize_t(bound, NULL);
    return !PyErr_Occurred();
}

const tc_constraints *tc_constraints_load(tc_plan *plan, PyObject *source, tc_kinds makes) {
    PyObject *given[CONSTRAINT_COUNT];
    for (size_t i = 0; i < CONSTRAINT_COUNT; i++) {
        given[i] = tc_plan_keep(plan, PyObject_GetAttrString(source, names[i]));
        if (!given[i]) return NULL;
        if (given[i] == Py_None) given[i] = NULL;
    }
    tc_constraints *constraints = tc_plan_allocate(plan, 1, sizeof *constraints);
    if (!constraints) return NULL;
    *constraints = (tc_constraints){
        .least = INT64_MIN,
        .most = INT64_MAX,
        .low_is_open = given[GT] != NULL,
        .high_is_open = given[LT] != NULL,
        .finite = given[FINITE] == Py_True,
        .longest = SIZE_MAX,
        .aware = given[TZ] ? given[TZ] == Py_True : -1,
        .source = source,
    };
    memcpy(constraints->given, given, sizeof given);
    PyObject *low = given[given[GT] ? GT : GE], *high = given[given[LT] ? LT : LE];
    bool has_divisor;
    if (makes == TC_INT &&
        !(load_int(low, constraints->low_is_open, &constraints->least, &constraints->has_least) &&
          load_int(high, -(long)constraints->high_is_open, &constraints->most,
                   &constraints->has_most) &&
          load_int(given[MULTIPLE_OF], 0, &constraints->divisor, &has_divisor)))
        return NULL;
    if (makes == TC_FLOAT &&
        !(load_float(low, &constraints->low) && load_float(high, &constraints->high) &&
          load_float(given[MULTIPLE_OF], &constraints->step)))
        return NULL;
    PyObject *regex = given[PATTERN];
    if (regex &&
        !((constraints->pattern = tc_plan_keep(plan, PyObject_GetAttrString(regex, "pattern"))) &&
          (constraints->search = tc_plan_keep(plan, PyObject_GetAttrString(regex, "search")))))
        return NULL;
    return load_length(given[MIN_LENGTH], &constraints->shortest) &&
                   load_length(given[MAX_LENGTH], &constraints->longest)
               ? constraints
               : NULL;
}

TC_COLD static bool refuse(tc_fault *fault, const char *code, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tc_fault_raise_v(fault, tc_errors.ValidationError, -1, format, arguments);
    va_end(arguments);
    tc_fault_explain(fault, code, NULL);
    return false;
}

/* Gives the error just raised its code, and the constraint as its context. */
TC_COLD static bool explain(const tc_constraints *constraints, tc_fault *fault, int which,
                            const char *code) {
    tc_fault_explain_one(fault, code, names[which], constraints->given[which]);
    return false;
}

/* The constraints on numbers, as messages word them. */
static const struct {
    const char *relation, *code;
} bounds[] = {
    [GT] = {">", "greater_than"},
    [GE] = {">=", "greater_than_equal"},
    [LT] = {"<", "less_than"},
    [LE] = {"<=", "less_than_equal"},
    [MULTIPLE_OF] = {"that's a multiple of", "multiple_of"},
};

/* `which` is GE, LE or MULTIPLE_OF: the message gives the nearest int that is allowed. */
TC_COLD static bool refuse_int(const tc_constraints *constraints, tc_fault *fault, int which,
                               int64_t bound) {
    tc_fault_raise(fault, tc_errors.ValidationError, -1, "Expected `int` %s %lld",
                   bounds[which].relation, (long long)bound);
    if (which == GE && constraints->low_is_open) which = GT;
    if (which == LE && constraints->high_is_open) which = LT;
    return explain(constraints, fault, which, bounds[which].code);
}

bool tc_constraints_int(const tc_constraints *constraints, tc_fault *fault, int64_t value) {
    if (value < constraints->least) return refuse_int(constraints, fault, GE, constraints->least);
    if (value > constraints->most) return refuse_int(constraints, fault, LE, constraints->most);
    return constraints->divisor <= 1 || value % constraints->divisor == 0 ||
           refuse_int(constraints, fault, MULTIPLE_OF, constraints->divisor);
}

bool tc_constraints_big_int(const tc_constraints *constraints, tc_fault *fault, PyObject *value) {
    int sign;
    PyLong_AsLongLongAndOverflow(value, &sign);
    if (sign < 0 && constraints->has_least)
        return refuse_int(constraints, fault, GE, constraints->least);
    if (sign > 0 && constraints->has_most)
        return refuse_int(constraints, fault, LE, constraints->most);
    if (constraints->divisor <= 1) return true;
    PyObject *divisor = PyLong_FromLongLong(constraints->divisor);
    PyObject *remainder = divisor ? PyNumber_Remainder(value, divisor) : NULL;
    int remains = remainder ? PyObject_IsTrue(remainder) : -1;
    Py_XDECREF(divisor);
    Py_XDECREF(remainder);
    return remains == 0 ||
           (remains > 0 && refuse_int(constraints, fault, MULTIPLE_OF, constraints->divisor));
}

TC_COLD static bool refuse_bound(const tc_constraints *constraints, tc_fault *fault,
                                 const char *label, int which) {
    tc_fault_raise(fault, tc_errors.ValidationError, -1, "Expected `%s` %s %S", label,
                   bounds[which].relation, constraints->given[which]);
    return explain(constraints, fault, which, bounds[which].code);
}

/* 1 if the value is a multiple of the step, as binary fractions or as their shortest decimals are:
 * 19.99 is a multiple of 0.01. -1 for an error. */
static int is_multiple(double value, double step) {
    if (!isfinite(value)) return 0;
    /* With up to 15 digits, a decimal that reads back as the double is its shortest. */
    for (int64_t power = 1; power <= INT64_C(1000000000000000); power *= 10) {
        double scale = (double)power;
        double units = round(value * scale), step_units = round(step * scale);
        if (fabs(units) >= 1e15 || step_units >= 1e15) break;
        if (step_units / scale == step)
            return (units / scale == value && fmod(units, step_units) == 0) ||
                   fmod(value, step) == 0;
    }
    if (fmod(value, step) == 0) return 1;
    PyObject *verdict = TC_CALL(is_float_multiple, "(dd)", value, step);
    int result = verdict ? verdict == Py_True : -1;
    Py_XDECREF(verdict);
    return result;
}

bool tc_constraints_float(const tc_constraints *c, tc_fault *fault, double value) {
    if (c->finite && !isfinite(value))
        return refuse(fault, "finite_number", "Expected a finite `float`");
    if (!isnan(c->low) && !(c->low_is_open ? value > c->low : value >= c->low))
        return refuse_bound(c, fault, "float", c->low_is_open ? GT : GE);
    if (!isnan(c->high) && !(c->high_is_open ? value < c->high : value <= c->high))
        return refuse_bound(c, fault, "float", c->high_is_open ? LT : LE);
    int multiple = isnan(c->step) ? 1 : is_multiple(value, c->step);
    return multiple > 0 || (multiple == 0 && refuse_bound(c, fault, "float", MULTIPLE_OF));
}

bool tc_constraints_decimal(const tc_constraints *constraints, tc_fault *fault, PyObject *value) {
    PyObject *unmet = TC_CALL(unmet_constraint, "(OO)", value, constraints->source);
    if (!unmet) return false;
    int which = 0;
    while (unmet != Py_None && which < FINITE &&
           PyUnicode_CompareWithASCIIString(unmet, names[which]))
        which++;
    bool passed = unmet == Py_None;
    Py_DECREF(unmet);
    if (passed) return true;
    return which <= MULTIPLE_OF ? refuse_bound(constraints, fault, "decimal", which)
                                : refuse(fault, "finite_number", "Expected a finite `decimal`");
}

bool tc_constraints_length(const tc_constraints *constraints, tc_fault *fault, const char *label,
                           size_t length) {
    static const char *const codes[][2] = {{"string_too_long", "string_too_short"},
                                           {"bytes_too_long", "bytes_too_short"},
                                           {"too_long", "too_short"}};
    bool is_short = length < constraints->shortest;
    if (tc_likely(!is_short && length <= constraints->longest)) return true;
    tc_fault_raise(fault, tc_errors.ValidationError, -1, "Expected `%s` of length %s %zu", label,
                   is_short ? ">=" : "<=", is_short ? constraints->shortest : constraints->longest);
    size_t subject = strcmp(label, "str") == 0 ? 0 : strcmp(label, "bytes") == 0 ? 1 : 2;
    return explain(constraints, fault, is_short ? MIN_LENGTH : MAX_LENGTH,
                   codes[subject][is_short]);
}

bool tc_constraints_str(const tc_constraints *constraints, tc_fault *fault, PyObject *value) {
    if (!tc_constraints_length(constraints, fault, "str", (size_t)PyUnicode_GetLength(value)))
        return false;
    if (!constraints->search) return true;
    PyObject *match = PyObject_CallOneArg(constraints->search, value);
    Py_XDECREF(match);
    if (match != Py_None) return match != NULL;
    tc_fault_raise(fault, tc_errors.ValidationError, -1, "Expected `str` matching regex %R",
                   constraints->pattern);
    tc_fault_explain_one(fault, "string_pattern_mismatch", "pattern", constraints->pattern);
    return false;
}

bool tc_constraints_zone(const tc_constraints *constraints, tc_fault *fault, const char *label,
                         bool aware) {
    return constraints->aware != !aware ||
           refuse(fault, aware ? "timezone_naive" : "timezone_aware",
                  "Expected `%s` with %s timezone component", label, aware ? "no" : "a");
}
