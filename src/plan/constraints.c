#include "plan/constraints.h"

#include "cpy/callbacks.h"

enum { GT, GE, LT, LE, MULTIPLE_OF, PATTERN, MIN_LENGTH, MAX_LENGTH, TZ, CONSTRAINT_COUNT };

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

const tc_constraints *tc_constraints_load(tc_plan *plan, PyObject *source, uint32_t makes) {
    static const char *const names[] = {"gt",      "ge",         "lt",         "le", "multiple_of",
                                        "pattern", "min_length", "max_length", "tz"};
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
        .longest = SIZE_MAX,
        .aware = given[TZ] ? given[TZ] == Py_True : -1,
        .source = source,
    };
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

TC_COLD static bool refuse(tc_fault *fault, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tc_fault_raise_v(fault, tc_errors.ValidationError, -1, format, arguments);
    va_end(arguments);
    return false;
}

#define MULTIPLE "that's a multiple of"

TC_COLD static bool refuse_int(tc_fault *fault, const char *relation, int64_t bound) {
    return refuse(fault, "Expected `int` %s %lld", relation, (long long)bound);
}

bool tc_constraints_int(const tc_constraints *constraints, tc_fault *fault, int64_t value) {
    if (value < constraints->least) return refuse_int(fault, ">=", constraints->least);
    if (value > constraints->most) return refuse_int(fault, "<=", constraints->most);
    return constraints->divisor <= 1 || value % constraints->divisor == 0 ||
           refuse_int(fault, MULTIPLE, constraints->divisor);
}

bool tc_constraints_big_int(const tc_constraints *constraints, tc_fault *fault, PyObject *value) {
    int sign;
    PyLong_AsLongLongAndOverflow(value, &sign);
    if (sign < 0 && constraints->has_least) return refuse_int(fault, ">=", constraints->least);
    if (sign > 0 && constraints->has_most) return refuse_int(fault, "<=", constraints->most);
    if (constraints->divisor <= 1) return true;
    PyObject *divisor = PyLong_FromLongLong(constraints->divisor);
    PyObject *remainder = divisor ? PyNumber_Remainder(value, divisor) : NULL;
    int remains = remainder ? PyObject_IsTrue(remainder) : -1;
    Py_XDECREF(divisor);
    Py_XDECREF(remainder);
    return remains == 0 || (remains > 0 && refuse_int(fault, MULTIPLE, constraints->divisor));
}

TC_COLD static bool refuse_float(tc_fault *fault, const char *relation, double bound) {
    PyObject *number = PyFloat_FromDouble(bound);
    if (number) refuse(fault, "Expected `float` %s %R", relation, number);
    Py_XDECREF(number);
    return false;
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

bool tc_constraints_float(const tc_constraints *constraints, tc_fault *fault, double value) {
    if (!isnan(constraints->low) &&
        !(constraints->low_is_open ? value > constraints->low : value >= constraints->low))
        return refuse_float(fault, constraints->low_is_open ? ">" : ">=", constraints->low);
    if (!isnan(constraints->high) &&
        !(constraints->high_is_open ? value < constraints->high : value <= constraints->high))
        return refuse_float(fault, constraints->high_is_open ? "<" : "<=", constraints->high);
    int multiple = isnan(constraints->step) ? 1 : is_multiple(value, constraints->step);
    return multiple > 0 || (multiple == 0 && refuse_float(fault, MULTIPLE, constraints->step));
}

bool tc_constraints_decimal(const tc_constraints *constraints, tc_fault *fault, PyObject *value) {
    PyObject *wanted = TC_CALL(unmet_constraint, "(OO)", value, constraints->source);
    bool passed = wanted && (wanted == Py_None || refuse(fault, "Expected `decimal` %S", wanted));
    Py_XDECREF(wanted);
    return passed;
}

bool tc_constraints_length(const tc_constraints *constraints, tc_fault *fault, const char *label,
                           size_t length) {
    if (length < constraints->shortest)
        return refuse(fault, "Expected `%s` of length >= %zu", label, constraints->shortest);
    return length <= constraints->longest ||
           refuse(fault, "Expected `%s` of length <= %zu", label, constraints->longest);
}

bool tc_constraints_str(const tc_constraints *constraints, tc_fault *fault, PyObject *value) {
    if (!tc_constraints_length(constraints, fault, "str", (size_t)PyUnicode_GetLength(value)))
        return false;
    if (!constraints->search) return true;
    PyObject *match = PyObject_CallOneArg(constraints->search, value);
    bool passed = match && (match != Py_None || refuse(fault, "Expected `str` matching regex %R",
                                                       constraints->pattern));
    Py_XDECREF(match);
    return passed;
}

bool tc_constraints_zone(const tc_constraints *constraints, tc_fault *fault, const char *label,
                         bool aware) {
    return constraints->aware != !aware ||
           refuse(fault, "Expected `%s` with %s timezone component", label, aware ? "no" : "a");
}
