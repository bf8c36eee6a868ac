/* The order in which a dict's entries are written. */
#include "engine/encode/encoder.h"

typedef struct {
    uint64_t prefix; /* the start of the rank: where two differ, their ranks compare the same way */
    PyObject *rank;  /* a str or bytes */
    size_t index;
} sort_item;

bool tc_dict_has_plain_order(PyObject *dict) {
    getiterfunc iterate = Py_TYPE(dict)->tp_iter;
    return iterate == PyDict_Type.tp_iter;
}

static tc_span bytes_of(PyObject *rank) {
    if (PyBytes_Check(rank))
        return (tc_span){(uint8_t *)PyBytes_AS_STRING(rank), (size_t)PyBytes_GET_SIZE(rank)};
    bool is_narrow = PyUnicode_KIND(rank) == PyUnicode_1BYTE_KIND;
    return (tc_span){is_narrow ? PyUnicode_DATA(rank) : NULL, tc_str_length(rank)};
}

static sort_item item_of(PyObject *rank, size_t index) {
    tc_span text = bytes_of(rank);
    if (text.data && text.size >= 8) return (sort_item){tc_load_be64(text.data), rank, index};
    uint64_t prefix = 0;
    for (size_t i = 0; i < tc_min(text.size, 8); i++) {
        uint32_t point = text.data ? text.data[i] : PyUnicode_READ_CHAR(rank, (Py_ssize_t)i);
        /* Filling the rest with ones leaves what no byte holds to the full comparison. */
        if (point > 0xff) return (sort_item){prefix | UINT64_MAX >> 8 * i, rank, index};
        prefix |= (uint64_t)point << (56 - 8 * i);
    }
    return (sort_item){prefix, rank, index};
}

static int compare_ranks(PyObject *a, PyObject *b) {
    tc_span left = bytes_of(a), right = bytes_of(b);
    if (!left.data || !right.data) return PyUnicode_Compare(a, b);
    int order = memcmp(left.data, right.data, tc_min(left.size, right.size));
    return order ? order : (left.size > right.size) - (left.size < right.size);
}

TC_INLINE bool precedes(const sort_item *a, const sort_item *b) {
    if (tc_likely(a->prefix != b->prefix)) return a->prefix < b->prefix;
    return compare_ranks(a->rank, b->rank) < 0;
}

enum { BLOCK = 16 };

/* Each item's place is the count of the prefixes before its own, which takes no branch that could
 * be mispredicted. Then only those with equal prefixes are out of order. */
static void sort_block(sort_item *items, size_t count) {
    sort_item unsorted[BLOCK];
    memcpy(unsorted, items, count * sizeof *items);
    for (size_t i = 0; i < count; i++) {
        size_t place = 0;
        uint64_t prefix = unsorted[i].prefix;
        for (size_t j = 0; j < count; j++)
            place +=
                (size_t)(unsorted[j].prefix < prefix) + ((unsorted[j].prefix == prefix) & (j < i));
        items[place] = unsorted[i];
    }
    for (size_t i = 1; i < count; i++) {
        sort_item item = items[i];
        size_t place = i;
        for (; place > 0 && precedes(&item, &items[place - 1]); place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

/* A stable merge sort, with room for half of the items in `spare`. With very many, a signal's
 * handler may run, and raise. */
static int sort_many(sort_item *items, size_t count, sort_item *spare) {
    enum { BETWEEN_SIGNALS = 1 << 16 };
    if (count <= BLOCK) {
        sort_block(items, count);
        return 0;
    }
    size_t half = count / 2;
    if (sort_many(items, half, spare) < 0 || sort_many(items + half, count - half, spare) < 0)
        return -1;
    if (precedes(&items[half], &items[half - 1])) {
        memcpy(spare, items, half * sizeof *items);
        sort_item *left = spare, *right = items + half, *end = items + count;
        while (left < spare + half && right < end) {
            /* Arithmetic in place of a branch, for the same reason. */
            bool takes_right = precedes(right, left);
            const sort_item *sides[] = {left, right};
            *items++ = *sides[takes_right];
            right += takes_right;
            left += !takes_right;
        }
        memcpy(items, left, (size_t)(spare + half - left) * sizeof *items);
    }
    return count >= BETWEEN_SIGNALS ? PyErr_CheckSignals() : 0;
}

static void remember_order(tc_class_cache *cache, tc_key_order *known, PyObject *const *keys,
                           size_t stride, size_t count, const uint8_t *order) {
    /* Releasing any other key could run Python code. */
    for (size_t i = 0; i < count; i++)
        if (!PyUnicode_CheckExact(keys[i * stride])) return;
    for (size_t i = 0; i < known->count; i++) Py_DECREF(known->keys[i]);
    for (size_t i = 0; i < count; i++) known->keys[i] = Py_NewRef(keys[i * stride]);
    memcpy(known->order, order, TC_FEW_KEYS);
    known->count = count;
    cache->orders_in_use |= UINT64_C(1) << (known - cache->orders);
}

/* The dicts of one message mostly have the very same keys, so orders are remembered by those. */
void tc_encoder_sort_keys(tc_encoder *e, PyObject *const *keys, size_t stride, size_t count,
                          uint8_t *order) {
    if (count == 0) return;
    uint64_t hash = (uintptr_t)keys[0] + 3 * (uintptr_t)keys[(count - 1) * stride] + count;
    hash = hash * UINT64_C(0x9e3779b97f4a7c15) >> 32;
    tc_key_order *known = &e->classes->orders[hash % TC_REMEMBERED_ORDERS];
    size_t same = 0;
    if (known->count == count)
        while (same < count && known->keys[same] == keys[same * stride]) same++;
    if (same == count) {
        memcpy(order, known->order, TC_FEW_KEYS);
        return;
    }
    sort_item items[TC_FEW_KEYS], spare[TC_FEW_KEYS / 2];
    for (size_t i = 0; i < count; i++) items[i] = item_of(keys[i * stride], i);
    sort_many(items, count, spare);
    memset(order, 0, TC_FEW_KEYS);
    for (size_t i = 0; i < count; i++) order[i] = (uint8_t)items[i].index;
    /* Keys that no other dict has will not come again. */
    if (e->has_sorted && Py_REFCNT(keys[0]) > 1 && e->classes != &tc_empty_class_cache)
        remember_order(e->classes, known, keys, stride, count, order);
    e->has_sorted = true;
}

/* Without `ranks`, each group's first item is a str and is its rank. Returns whether two of `ranks`
 * are equal: 1, 0 or -1. */
static int sort_groups(PyObject *list, size_t stride, PyObject *ranks) {
    size_t size = (size_t)PyList_GET_SIZE(list), count = size / stride;
    PyObject **objects = ((PyListObject *)list)->ob_item;
    /* The spare half holds a copy of the list afterwards. */
    sort_item *items = PyMem_New(sort_item, 2 * count);
    if (!items) {
        PyErr_NoMemory();
        return -1;
    }
    for (size_t i = 0; i < count; i++)
        items[i] = item_of(ranks ? PyList_GET_ITEM(ranks, (Py_ssize_t)i) : objects[i * stride], i);
    int status = sort_many(items, count, items + count);
    PyObject **copy = (PyObject **)(items + count);
    for (size_t i = 0; i < size; i++) copy[i] = objects[i];
    for (size_t i = 0; status >= 0 && i < count; i++) {
        for (size_t j = 0; j < stride; j++)
            objects[i * stride + j] = copy[items[i].index * stride + j];
        if (ranks && i > 0 && !precedes(&items[i - 1], &items[i])) status = 1;
    }
    PyMem_Free(items);
    return status;
}

int tc_encoder_sort_by_rank(tc_encoder *e, PyObject *list, Py_ssize_t stride, PyObject *ranks) {
    int repeated = sort_groups(list, (size_t)stride, ranks);
    if (repeated > 0)
        tc_encoder_fail(e, tc_errors.EncodeValueError,
                        "Two keys have the same encoding, which the canonical form forbids");
    return repeated ? -1 : 0;
}

PyObject *tc_pairs_sort(PyObject *pairs) {
    if (sort_groups(pairs, 2, NULL) < 0) Py_CLEAR(pairs);
    return pairs;
}

PyObject *tc_pairs_from_storage(PyObject *dict) {
    TC_LOCK(dict);
    Py_ssize_t count = PyDict_GET_SIZE(dict), position = 0;
    PyObject *pairs = PyList_New(2 * count);
    /* Before 3.12, making the list may have run a collection, and so any code. */
    if (pairs && tc_unlikely(PyDict_GET_SIZE(dict) != count)) {
        Py_DECREF(pairs);
        return tc_pairs_from_storage(dict);
    }
    tc_dict_entry entry;
    for (Py_ssize_t i = 0; pairs && i < count && tc_dict_next(dict, &position, &entry); i++) {
        PyList_SET_ITEM(pairs, 2 * i, Py_NewRef(entry.key));
        PyList_SET_ITEM(pairs, 2 * i + 1, Py_NewRef(entry.value));
    }
    return pairs;
}

/* The list may be one that the mapping keeps. */
PyObject *tc_pairs_flatten(PyObject *items) {
    TC_LOCK(items);
    PyObject *pairs = PyList_New(0);
    for (Py_ssize_t i = 0; pairs && i < PyList_GET_SIZE(items); i++) {
        PyObject *item = PyList_GET_ITEM(items, i);
        if (!PyTuple_Check(item) || PyTuple_GET_SIZE(item) != 2) {
            PyErr_SetString(PyExc_TypeError, "items() must return pairs");
            Py_CLEAR(pairs);
        } else if (PyList_Append(pairs, PyTuple_GET_ITEM(item, 0)) < 0 ||
                   PyList_Append(pairs, PyTuple_GET_ITEM(item, 1)) < 0) {
            Py_CLEAR(pairs);
        }
    }
    return pairs;
}

PyObject *tc_pairs_from_items(PyObject *mapping) {
    PyObject *items = PyMapping_Items(mapping);
    if (items) Py_SETREF(items, tc_pairs_flatten(items));
    return items;
}

PyObject *tc_pairs_of(PyObject *dict) {
    return tc_dict_has_plain_order(dict) ? tc_pairs_from_storage(dict) : tc_pairs_from_items(dict);
}

PyObject *tc_encoder_own_pairs(tc_encoder *e, PyObject *dict) {
    return tc_encoder_order_pairs(e, tc_pairs_of(dict));
}

PyObject *tc_encoder_order_pairs(tc_encoder *e, PyObject *pairs) {
    if (!pairs || !e->options->order) return pairs;
    for (Py_ssize_t i = 0; i < PyList_GET_SIZE(pairs); i += 2) {
        if (!PyUnicode_Check(PyList_GET_ITEM(pairs, i))) {
            Py_DECREF(pairs);
            return tc_encoder_fail(
                e, PyExc_TypeError,
                "Only dicts with str keys are supported when `order` is not `None`");
        }
    }
    return tc_pairs_sort(pairs);
}
