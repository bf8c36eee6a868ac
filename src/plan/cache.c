/* The cache of plans.
 *
 * Annotations are told apart by identity, never by equality: `Literal[1] == Literal[True]` on some
 * versions, metadata need not be hashable, and either may run any code. `list[T]` and `A | B` are
 * new objects each time that they are evaluated, so those are known by their parts, in order.
 *
 * A plan holds its classes, so a full collection first drops the plans that have hardly been used
 * since the one before. */
#include "cpy/callbacks.h"
#include "cpy/names.h"
#include "io/out.h"
#include "plan/plan.h"

enum { SETS = 512, WAYS = 4, LONGEST_KEY = 64, USES_TO_STAY = 16, OLDEST_GENERATION = 2 };

/* Each lane compiles its own plans, so that threads do not fight over their counts and hints. */
typedef struct {
    _Alignas(128) atomic_flag is_taken;
    bool is_used;
    size_t latest; /* the index of the plan that was last found */
    tc_plan *plans[SETS * WAYS];
} cache;

static cache caches[TC_LANES];

/* Until it is given back, a thread must neither wait nor release an object. It then cannot be
 * stopped for a fork, which a lock of CPython's could outlast in the hands of a thread that is
 * gone. */
TC_INLINE cache *take_cache(size_t lane) {
    while (TC_FREE_THREADED &&
           atomic_flag_test_and_set_explicit(&caches[lane].is_taken, memory_order_acquire))
        continue;
    return &caches[lane];
}

TC_INLINE void give_cache(cache *c) {
    if (TC_FREE_THREADED) atomic_flag_clear_explicit(&c->is_taken, memory_order_release);
}

typedef struct {
    const void *words[LONGEST_KEY];
    size_t size; /* may pass the room, which makes it useless */
} key;

static void add_word(key *k, const void *word) {
    if (k->size < LONGEST_KEY) k->words[k->size] = word;
    k->size++;
}

/* The descriptors of the parts: going through getattr costs more than all the rest. */
static PyObject *alias_origin, *alias_arguments, *alias_unpacked, *union_arguments;
static PyTypeObject *union_type;

/* Borrowed from the annotation, which holds it. NULL, with nothing raised, if it is not there. */
static PyObject *part(PyObject *descriptor, PyObject *annotation) {
    PyObject *value = Py_TYPE(descriptor)->tp_descr_get(descriptor, annotation, NULL);
    if (!value) PyErr_Clear();
    Py_XDECREF(value);
    return value;
}

static void add_annotation(key *k, PyObject *annotation) {
    bool is_alias = Py_IS_TYPE(annotation, &Py_GenericAliasType);
    PyObject *arguments = is_alias                             ? part(alias_arguments, annotation)
                          : Py_IS_TYPE(annotation, union_type) ? part(union_arguments, annotation)
                                                               : NULL;
    if (!arguments || !PyTuple_Check(arguments) ||
        (is_alias && part(alias_unpacked, annotation) != Py_False)) {
        add_word(k, annotation);
        return;
    }
    add_word(k, is_alias ? part(alias_origin, annotation) : (PyObject *)union_type);
    add_word(k, &alias_arguments);
    for (Py_ssize_t i = 0; i < PyTuple_GET_SIZE(arguments) && k->size <= LONGEST_KEY; i++)
        add_annotation(k, PyTuple_GET_ITEM(arguments, i));
    add_word(k, NULL);
}

/* Returns where the key's set starts, or -1 if the key is too long. */
static ptrdiff_t make_key(key *k, PyObject *annotation, PyObject *type_hooks, bool all_errors) {
    TC_LOCK(type_hooks);
    PyObject *cls, *hook;
    k->size = 0;
    add_word(k, all_errors ? Py_True : Py_False);
    add_annotation(k, annotation);
    if (k->size > LONGEST_KEY / 2) {
        k->size = 1;
        add_word(k, annotation);
    }
    for (Py_ssize_t position = 0; type_hooks && PyDict_Next(type_hooks, &position, &cls, &hook);) {
        add_word(k, cls);
        add_word(k, hook);
    }
    if (k->size > LONGEST_KEY) return -1;
    uint64_t hash = 0;
    for (size_t i = 0; i < k->size; i++)
        hash = (hash + (uintptr_t)k->words[i]) * UINT64_C(0x9e3779b97f4a7c15);
    return (ptrdiff_t)((hash >> 40) % SETS * WAYS);
}

static bool has_key(const tc_plan *plan, const key *k) {
    if (!plan || plan->key_size != k->size) return false;
    for (size_t i = 0; i < k->size; i++)
        if (plan->key[i] != k->words[i]) return false;
    return true;
}

static void drop_unused_plans(size_t lane) {
    cache *c = take_cache(lane);
    for (size_t i = 0; c->is_used && i < TC_COUNT_OF(c->plans); i++) {
        tc_plan *plan = c->plans[i];
        if (plan && plan->uses >= USES_TO_STAY) {
            plan->uses = 0;
        } else if (plan) {
            c->plans[i] = NULL;
            give_cache(c);
            Py_DECREF(plan);
            take_cache(lane);
        }
    }
    give_cache(c);
}

/* Without the GIL there are no generations, and only gc.collect() names the oldest. */
static bool is_full_collection(long generation) {
    enum { COLLECTIONS_FOR_ONE_FULL = 100 };
    static atomic_uint collections;
    return generation == OLDEST_GENERATION ||
           (TC_FREE_THREADED && ++collections % COLLECTIONS_FOR_ONE_FULL == 0);
}

static PyObject *on_collection(TC_UNUSED PyObject *self, PyObject *args) {
    PyObject *phase, *details;
    if (!PyArg_ParseTuple(args, "UO!", &phase, &PyDict_Type, &details)) return NULL;
    if (PyUnicode_CompareWithASCIIString(phase, "start") != 0) Py_RETURN_NONE;
    tc_staging_release_classes();
    PyObject *generation = tc_dict_find_name(details, "generation");
    if (!generation || !is_full_collection(PyLong_AsLong(generation)))
        return PyErr_Occurred() ? NULL : Py_NewRef(Py_None);
    for (size_t lane = 0; lane < TC_LANES; lane++) drop_unused_plans(lane);
    Py_RETURN_NONE;
}

static int find_descriptor(PyObject **descriptor, PyTypeObject *type, const char *name) {
    Py_XSETREF(*descriptor, PyObject_GetAttrString((PyObject *)type, name));
    return *descriptor ? 0 : -1;
}

TC_COLD static int set_up(void) {
    static PyMethodDef callback = {"release_unused_tercel_plans", on_collection, METH_VARARGS,
                                   NULL};
    PyObject *list = tc_callback_get(TC_CALLBACK(collector_callbacks));
    PyObject *sample = list ? PyNumber_Or((PyObject *)&PyLong_Type, Py_None) : NULL;
    if (!sample) return -1;
    PyTypeObject *type = Py_TYPE(sample);
    Py_DECREF(sample);
    if (find_descriptor(&alias_origin, &Py_GenericAliasType, "__origin__") < 0 ||
        find_descriptor(&alias_arguments, &Py_GenericAliasType, "__args__") < 0 ||
        find_descriptor(&alias_unpacked, &Py_GenericAliasType, "__unpacked__") < 0 ||
        find_descriptor(&union_arguments, type, "__args__") < 0)
        return -1;
    PyObject *function = PyCFunction_New(&callback, NULL);
    int status = !function ? -1 : union_type ? 0 : PyList_Append(list, function);
    Py_XDECREF(function);
    if (status == 0) union_type = type;
    return status;
}

int tc_plans_init(void) {
    tc_plan *first = tc_plan_new(); /* readies the class */
    Py_XDECREF(first);
    return first ? set_up() : -1;
}

static void store(tc_plan *plan, ptrdiff_t start) {
    cache *c = take_cache(tc_lane());
    tc_plan **set = c->plans + start;
    size_t victim = 0;
    for (size_t way = 1; way < WAYS && set[victim]; way++)
        if (!set[way] || set[way]->uses < set[victim]->uses) victim = way;
    tc_plan *evicted = set[victim];
    set[victim] = (tc_plan *)Py_NewRef(plan);
    c->is_used = true;
    give_cache(c);
    Py_XDECREF(evicted);
}

/* The plan keeps whatever its key points at, so that no address is used again. */
TC_COLD static tc_plan *compile(PyObject *annotation, PyObject *type_hooks, bool all_errors,
                                tc_struct_describer *describe_struct) {
    PyObject *hooks = type_hooks ? PyDict_Copy(type_hooks) : Py_NewRef(Py_None);
    PyObject *graph = hooks ? TC_CALL(compile_plan, "(OO)", annotation, hooks) : NULL;
    tc_plan *plan = graph ? tc_plan_load(graph, all_errors, describe_struct) : NULL;
    Py_XDECREF(graph);
    if (plan &&
        !(tc_plan_keep(plan, Py_NewRef(annotation)) && tc_plan_keep(plan, Py_NewRef(hooks))))
        Py_CLEAR(plan);
    key k;
    ptrdiff_t start = plan ? make_key(&k, annotation, type_hooks ? hooks : NULL, all_errors) : -1;
    Py_XDECREF(hooks);
    if (start < 0) return plan;
    if (!(plan->key = tc_plan_allocate(plan, k.size, sizeof *k.words))) {
        Py_DECREF(plan);
        return NULL;
    }
    memcpy(plan->key, k.words, k.size * sizeof *k.words);
    plan->key_size = k.size;
    store(plan, start);
    return plan;
}

/* Gives the cache back. */
TC_INLINE tc_plan *use(cache *c, tc_plan *plan) {
    plan->uses++;
    Py_INCREF(plan);
    give_cache(c);
    return plan;
}

tc_plan *tc_plan_for(PyObject *annotation, PyObject *type_hooks, bool all_errors,
                     tc_struct_describer *describe_struct) {
    size_t lane = tc_lane();
    cache *c = take_cache(lane);
    tc_plan *plan = c->plans[c->latest];
    if (plan && plan->key_size == 2 && plan->key[0] == Py_False && plan->key[1] == annotation &&
        !type_hooks && !all_errors)
        return use(c, plan);
    give_cache(c);
    if (tc_unlikely(!union_type) && set_up() < 0) return NULL;
    key k;
    ptrdiff_t start = make_key(&k, annotation, type_hooks, all_errors);
    take_cache(lane);
    for (ptrdiff_t i = start; start >= 0 && i < start + WAYS; i++) {
        if (has_key(c->plans[i], &k)) {
            c->latest = (size_t)i;
            return use(c, c->plans[i]);
        }
    }
    give_cache(c);
    return compile(annotation, type_hooks, all_errors, describe_struct);
}
