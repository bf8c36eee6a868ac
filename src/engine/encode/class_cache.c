/* Making the plans of classes, and keeping them. */
#include "engine/encode/classes.h"
#include "engine/encode/forms.h"

enum { MOST_UNVERSIONED = 64 };

tc_class_cache tc_empty_class_cache;

void tc_class_plan_free(tc_class_plan *plan) {
    for (size_t i = 0; i < plan->count; i++) Py_XDECREF(plan->fields[i].key.str);
    PyMem_Free(plan->fields);
    Py_XDECREF(plan->adapter);
    Py_XDECREF(plan->held_class);
    PyMem_Free(plan);
}

static void clear_slot(tc_class_slot *slot) {
    tc_class_plan *plan = slot->plan;
    *slot = (tc_class_slot){0};
    if (plan) tc_class_plan_release(plan);
}

static void drop_unversioned(tc_class_cache *cache) {
    for (tc_class_plan *plan; (plan = cache->unversioned);) {
        cache->unversioned = plan->next;
        tc_class_plan_release(plan);
    }
}

void tc_class_cache_tidy(tc_class_cache *cache) {
    for (; cache->orders_in_use; cache->orders_in_use &= cache->orders_in_use - 1) {
        tc_key_order *known = &cache->orders[tc_trailing_zeros(cache->orders_in_use)];
        for (size_t i = 0; i < known->count; i++) Py_DECREF(known->keys[i]);
        known->count = 0;
    }
    drop_unversioned(cache);
}

static void free_cache(void *memo) {
    tc_class_cache *cache = memo;
    tc_class_cache_tidy(cache);
    for (size_t i = 0; i < TC_CLASS_SLOTS; i++) clear_slot(&cache->slots[i]);
    for (size_t i = 0; i < TC_DISPLACED_SLOTS; i++) clear_slot(&cache->displaced[i]);
    PyMem_RawFree(cache);
}

tc_class_cache *tc_class_cache_of(tc_staging *staging) {
    if (staging->memo) return staging->memo;
    staging->free_memo = free_cache;
    staging->memo = PyMem_RawCalloc(1, sizeof(tc_class_cache));
    return staging->memo ? staging->memo : PyErr_NoMemory();
}

void tc_class_cache_forget(tc_class_cache *cache, const tc_class_plan *plan) {
    for (size_t i = 0; i < TC_CLASS_SLOTS; i++)
        if (cache->slots[i].plan == plan) {
            clear_slot(&cache->slots[i]);
            return;
        }
}

/* Until a Struct's class is finished, it is not yet what it will be. */
static uint32_t version_of(PyTypeObject *type) {
    bool is_unfinished =
        PyObject_TypeCheck(type, &tc_struct_meta) && !tc_is_struct_class((PyObject *)type);
    return is_unfinished ? 0 : tc_class_version_assign(type);
}

static int find_form(tc_class_plan *plan, PyTypeObject *type) {
    PyObject *codec = tc_type_lookup(type, TC_NAME(__tercel_codec__));
    if (!tc_kind_is_model(plan->kind) && (!codec || codec == Py_None)) return 0;
    tc_form *form = tc_form_make_for_class(type);
    if (!form) return PyErr_Occurred() ? -1 : 0;
    plan->has_form = true;
    plan->has_codec = form->kind == TC_FORM_CODEC;
    Py_DECREF(form);
    return 0;
}

/* *version is that of the class as the plan describes it, or 0. */
static tc_class_plan *make_plan(PyTypeObject *type, tc_way_chooser *choose, uint32_t *version) {
    tc_class_plan *plan = PyMem_Calloc(1, sizeof *plan);
    if (!plan) return (tc_class_plan *)PyErr_NoMemory();
    plan->users = 1;
    plan->kind = tc_kind_of_instances(type);
    plan->base_kind = plan->kind == TC_KIND_OTHER ? tc_base_kind_of(type) : plan->kind;
    /* Storing a form changes the class, so the version is read after that. A later change makes it
     * one that is never asked for again. */
    int status = choose ? 0 : find_form(plan, type);
    *version = status == 0 ? version_of(type) : 0;
    if (*version && !plan->has_form) status = (choose ? choose : tc_choose_own_way)(plan, type);
    if (status == 0) return plan;
    tc_class_plan_free(plan);
    return NULL;
}

static tc_class_plan *find(tc_class_cache *cache, uint64_t key) {
    tc_class_slot *home = &cache->slots[key % TC_CLASS_SLOTS];
    for (size_t i = 0; home->key != key && i < TC_DISPLACED_SLOTS; i++) {
        if (cache->displaced[i].key != key) continue;
        tc_class_slot found = cache->displaced[i];
        cache->displaced[i] = *home;
        *home = found;
    }
    return home->key == key ? home->plan : NULL;
}

static void keep(tc_class_cache *cache, uint64_t key, tc_class_plan *plan) {
    tc_class_slot *home = &cache->slots[key % TC_CLASS_SLOTS];
    if (home->plan) {
        tc_class_slot *spare = &cache->displaced[cache->next_displaced++ % TC_DISPLACED_SLOTS];
        clear_slot(spare);
        *spare = *home;
    }
    *home = (tc_class_slot){key, plan, plan->way};
}

tc_class_plan *tc_class_cache_learn(tc_class_cache *cache, PyTypeObject *type,
                                    tc_way_chooser *choose) {
    size_t unversioned = 0;
    tc_class_plan *plan;
    for (plan = cache->unversioned; plan; plan = plan->next, unversioned++)
        if (plan->held_class == type) return plan;
    uint32_t version = tc_class_version(type);
    if (version && (plan = find(cache, version + tc_family(choose)))) return plan;
    Py_INCREF(type);
    if (unversioned >= MOST_UNVERSIONED) drop_unversioned(cache);
    plan = make_plan(type, choose, &version);
    if (plan && !version) {
        plan->held_class = type;
        plan->next = cache->unversioned;
        return cache->unversioned = plan;
    }
    Py_DECREF(type);
    if (plan) keep(cache, version + tc_family(choose), plan);
    return plan;
}
