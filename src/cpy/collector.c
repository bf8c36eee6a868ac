#include "cpy/collector.h"

#include "cpy/callbacks.h"

int *tc_held_young_count;

typedef struct {
    tc_gc_link head; /* of a ring */
    int threshold, count;
} generation;

enum { GENERATIONS = 3, FLAG_BITS = 3 };

/* NULL unless it has been proved. */
static generation *generations;

static tc_gc_link *next_of(const tc_gc_link *link) { return (tc_gc_link *)link->next; }

static tc_gc_link *previous_of(const tc_gc_link *link) {
    return (tc_gc_link *)(link->previous & ~(uintptr_t)FLAG_BITS);
}

static void join(tc_gc_link *first, tc_gc_link *second) {
    first->next = (uintptr_t)second;
    second->previous = (second->previous & FLAG_BITS) | (uintptr_t)first;
}

static void make_empty(tc_gc_link *head) { head->next = head->previous = (uintptr_t)head; }

/* Moves all of a ring's objects to just after `place`, which is in another ring. */
static void move_ring(tc_gc_link *head, tc_gc_link *place) {
    if (next_of(head) == head) return;
    join(previous_of(head), next_of(place));
    join(place, next_of(head));
    make_empty(head);
}

static void set_aside(tc_gc_link *head, tc_gc_link *aside) {
    make_empty(aside);
    move_ring(head, aside);
}

static void promote_young(generation *all) { move_ring(&all[0].head, previous_of(&all[1].head)); }

/* An untracked list that has not come from a free list. Allocating it counts, and asks for a
 * collection if one is due. */
static PyObject *allocate_list(void) {
    PyListObject *list = PyObject_GC_New(PyListObject, &PyList_Type);
    if (list) memset((PyObject *)list + 1, 0, sizeof *list - sizeof(PyObject));
    return (PyObject *)list;
}

bool tc_collector_take_hold(tc_collector_hold *hold) {
    if (generations) {
        set_aside(&generations[0].head, &hold->older);
        tc_held_young_count = &generations[0].count;
    }
    return PY_VERSION_HEX < 0x030c0000 && PyGC_Disable();
}

static bool is_due(void) {
    const generation *young = generations;
    return young->count > young->threshold && young->threshold > 0 && PyGC_IsEnabled();
}

static void request_collection(void) {
    /* On 3.11 that would collect here and now, and the caller's next allocation does it anyway. */
    if (PY_VERSION_HEX < 0x030c0000 || PyErr_Occurred()) return;
    PyObject *request = allocate_list();
    if (!request) PyErr_Clear();
    Py_XDECREF(request);
}

void tc_collector_release(tc_collector_hold *hold, bool was_paused) {
    if (was_paused) PyGC_Enable();
    if (!generations) return;
    tc_held_young_count = NULL;
    bool promotes = is_due();
    if (promotes) promote_young(generations);
    move_ring(&hold->older, &generations[0].head);
    if (promotes) request_collection();
}

int tc_collector_check_signals(void) {
    if (!generations) return PyErr_CheckSignals();
    int owed = generations[0].count;
    generations[0].count = 0;
    int status = PyErr_CheckSignals();
    generations[0].count += owed;
    if (is_due()) request_collection();
    return status;
}

/* Writes nothing through `all`, which is what follows the newest tracked object. */
static bool numbers_agree(const generation *all) {
    PyObject *thresholds = TC_CALL(collector_thresholds, "()");
    PyObject *counts = thresholds ? TC_CALL(collector_counts, "()") : NULL;
    int threshold[GENERATIONS], count[GENERATIONS];
    bool agree = counts && PyTuple_Check(thresholds) && PyTuple_Check(counts) &&
                 PyArg_ParseTuple(thresholds, "iii", threshold, threshold + 1, threshold + 2) &&
                 PyArg_ParseTuple(counts, "iii", count, count + 1, count + 2);
    for (int i = 0; agree && i < GENERATIONS; i++)
        agree = all[i].threshold == threshold[i] && (i == 0 || all[i].count == count[i]);
    for (int i = 0; agree && i < GENERATIONS; i++)
        agree = previous_of(next_of(&all[i].head)) == &all[i].head &&
                next_of(previous_of(&all[i].head)) == &all[i].head;
    Py_XDECREF(thresholds);
    Py_XDECREF(counts);
    if (!agree) return false;
    int before = all[0].count;
    PyObject *object = allocate_list();
    if (!object) return false;
    const tc_gc_link *link = (tc_gc_link *)object - 1;
    agree = all[0].count == before + 1 && link->next == 0 && link->previous == 0;
    Py_DECREF(object);
    return agree;
}

/* Whether the collector finds a promoted object in its second generation. The others are set aside
 * meanwhile, so that listing it takes no time. */
static bool promotion_shows(generation *all) {
    static tc_gc_link aside[2];
    for (int i = 0; i < 2; i++) set_aside(&all[i].head, &aside[i]);
    PyObject *probe = PyList_New(0);
    promote_young(all);
    PyObject *listed = probe ? TC_CALL(collector_objects, "(i)", 1) : NULL;
    bool shows = listed && PyList_Check(listed) && PyList_GET_SIZE(listed) == 1 &&
                 PyList_GET_ITEM(listed, 0) == probe;
    Py_XDECREF(listed);
    Py_XDECREF(probe);
    for (int i = 0; i < 2; i++) move_ring(&aside[i], &all[i].head);
    return shows;
}

int tc_collector_init(void) {
    /* These versions' collector is incremental, and marks each object with the space it is in. */
    bool is_incremental = (Py_Version >= 0x030e0000 && Py_Version < 0x030e0500) ||
                          (Py_Version >= 0x030f0000 && Py_Version < 0x030f00b1);
    if (!TC_KNOWN_COLLECTOR || !tc_internals() || is_incremental) return 0;
    int was_enabled = PyGC_Disable();
    PyObject *newest = PyList_New(0);
    if (newest) {
        tc_gc_link *link = (tc_gc_link *)newest - 1;
        generation *all = (generation *)next_of(link);
        if (previous_of(&all->head) == link && numbers_agree(all) && promotion_shows(all))
            generations = all;
        Py_DECREF(newest);
    }
    if (was_enabled) PyGC_Enable();
    /* An audit hook may forbid gc.get_objects, which only means doing without. */
    if (PyErr_ExceptionMatches(PyExc_Exception) && !PyErr_ExceptionMatches(PyExc_MemoryError))
        PyErr_Clear();
    return PyErr_Occurred() ? -1 : 0;
}
