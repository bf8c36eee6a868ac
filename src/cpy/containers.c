#include "cpy/containers.h"

void tc_dict_template_clear(tc_dict_template *template) {
    PyMem_Free(template->table);
    template->table = NULL;
}

#if TC_KNOWN_LAYOUTS
bool tc_dict_template_init(tc_dict_template *template, PyObject *dict) {
    size_t count = (size_t)PyDict_GET_SIZE(dict);
    const tc_dict_entry *entries = tc_dict_entries(dict, count);
    if (!entries || count == 0) return false;
    const PyDictKeysObject *keys = ((PyDictObject *)dict)->ma_keys;
    template->size =
        (size_t)((const char *)(entries + count + keys->dk_usable) - (const char *)keys);
    template->table = PyMem_Malloc(template->size);
    if (template->table) memcpy(template->table, keys, template->size);
    return template->table != NULL;
}

/* From the allocator that the dict will free it with. */
static PyDictKeysObject *new_table(size_t size) {
    return PY_VERSION_HEX < 0x030d0000 ? PyObject_Malloc(size) : PyMem_Malloc(size);
}

static void free_table(PyDictKeysObject *keys) {
    (PY_VERSION_HEX < 0x030d0000 ? PyObject_Free : PyMem_Free)(keys);
}

/* For a dict that is new. */
TC_INLINE void give_table(PyDictObject *dict, PyDictKeysObject *keys, size_t count, bool nested) {
    /* The shared empty table is counted on 3.11, and immortal later. */
    if (PY_VERSION_HEX < 0x030c0000) dict->ma_keys->dk_refcnt--;
    dict->ma_keys = keys;
    dict->ma_used = (Py_ssize_t)count;
    /* Before 3.14 a dict starts untracked, and insertion tracks it. */
    if (PY_VERSION_HEX < 0x030e0000 && nested) PyObject_GC_Track(dict);
}

/* An untracked dict that lacks even the empty table. */
TC_INLINE PyDictObject *bare_dict(void) {
    PyDictObject *dict = tc_container_new(&PyDict_Type, sizeof *dict);
    if (tc_likely(dict)) memset((PyObject *)dict + 1, 0, sizeof *dict - sizeof(PyObject));
    return dict;
}

PyObject *tc_dict_from_template(const tc_dict_template *template, PyObject *const *values,
                                size_t count, bool nested) {
    PyDictKeysObject *keys = new_table(template->size);
    if (tc_unlikely(!keys)) return PyErr_NoMemory();
    /* Earlier versions give each dict a number from a private counter. */
    bool is_bare = PY_VERSION_HEX >= 0x030e0000 && tc_containers_are_direct();
    PyDictObject *dict = is_bare ? bare_dict() : (PyDictObject *)PyDict_New();
    if (tc_unlikely(!dict)) {
        free_table(keys);
        return NULL;
    }
    memcpy(keys, template->table, template->size);
    const PyDictUnicodeEntry *sample = DK_UNICODE_ENTRIES(((PyDictKeysObject *)template->table));
    PyDictUnicodeEntry *entries =
        (void *)((char *)keys + ((char *)sample - (char *)template->table));
    for (size_t i = 0; i < count; i++) {
        Py_INCREF(sample[i].me_key);
        entries[i].me_value = values[i];
    }
    give_table(dict, keys, count, nested);
    if (is_bare) PyObject_GC_Track(dict);
    return (PyObject *)dict;
}

/* Gives each key the first free slot on CPython's path for its hash. `width` is the size of a slot.
 * False if two keys on one path have the same hash, and so may be equal. */
TC_INLINE bool index_keys(PyDictKeysObject *keys, PyObject *const *pairs, size_t count,
                          size_t width) {
    enum { PERTURB_SHIFT = 5 };
    size_t mask = ((size_t)1 << keys->dk_log2_size) - 1;
    int8_t *narrow = (int8_t *)keys->dk_indices;
    int16_t *medium = (int16_t *)keys->dk_indices;
    int32_t *wide = (int32_t *)keys->dk_indices;
    for (size_t i = 0; i < count; i++) {
        Py_hash_t hash = ((PyASCIIObject *)pairs[2 * i])->hash;
        size_t perturb = (size_t)hash, slot = perturb & mask;
        for (ptrdiff_t other; (other = width == 1   ? narrow[slot]
                                       : width == 2 ? medium[slot]
                                                    : wide[slot]) >= 0;) {
            if (((PyASCIIObject *)pairs[2 * other])->hash == hash) return false;
            perturb >>= PERTURB_SHIFT;
            slot = (5 * slot + perturb + 1) & mask;
        }
        if (width == 1) narrow[slot] = (int8_t)i;
        if (width == 2) medium[slot] = (int16_t)i;
        if (width == 4) wide[slot] = (int32_t)i;
    }
    return true;
}

/* The table that insertion would end with. False, with no exception, to leave it to insertion. */
static bool fill_directly(PyObject *dict, PyObject *const *pairs, size_t count) {
    enum { FEWEST = 6, MOST = 1 << 24 };
    if (!tc_internals() || count < FEWEST || count > MOST) return false;
    uint8_t log2_size = 3;
    while (((size_t)2 << log2_size) / 3 < count) log2_size++;
    uint8_t log2_bytes = log2_size + (log2_size >= 8) + (log2_size >= 16);
    size_t usable = ((size_t)2 << log2_size) / 3, index_bytes = (size_t)1 << log2_bytes;
    PyDictKeysObject *keys = new_table(sizeof *keys + index_bytes + usable * sizeof(tc_dict_entry));
    if (!keys) return false;
    *keys = (PyDictKeysObject){.dk_refcnt = 1,
                               .dk_log2_size = log2_size,
                               .dk_log2_index_bytes = log2_bytes,
                               .dk_kind = DICT_KEYS_UNICODE,
                               .dk_usable = (Py_ssize_t)(usable - count),
                               .dk_nentries = (Py_ssize_t)count};
    memset(keys->dk_indices, 0xff, index_bytes);
    /* Hashing in a loop of its own lets the hashes overlap. */
    bool nested = false;
    for (size_t i = 0; i < count; i++) {
        PyUnicode_Type.tp_hash(pairs[2 * i]);
        nested |= PyType_IS_GC(Py_TYPE(pairs[2 * i + 1]));
    }
    if (!(log2_size < 8    ? index_keys(keys, pairs, count, 1)
          : log2_size < 16 ? index_keys(keys, pairs, count, 2)
                           : index_keys(keys, pairs, count, 4))) {
        free_table(keys);
        return false;
    }
    PyDictUnicodeEntry *entries = DK_UNICODE_ENTRIES(keys);
    memcpy(entries, pairs, count * sizeof *entries);
    memset(entries + count, 0, (usable - count) * sizeof *entries);
    give_table((PyDictObject *)dict, keys, count, nested);
    return true;
}
#else
bool tc_dict_template_init(TC_UNUSED tc_dict_template *template, TC_UNUSED PyObject *dict) {
    return false;
}

PyObject *tc_dict_from_template(TC_UNUSED const tc_dict_template *template,
                                TC_UNUSED PyObject *const *values, TC_UNUSED size_t count,
                                TC_UNUSED bool nested) {
    Py_UNREACHABLE();
}

static bool fill_directly(TC_UNUSED PyObject *dict, TC_UNUSED PyObject *const *pairs,
                          TC_UNUSED size_t count) {
    return false;
}
#endif

PyObject *tc_dict_from_pairs(PyObject *const *pairs, size_t count) {
    PyObject *dict = PyDict_New();
    if (!dict || fill_directly(dict, pairs, count)) return dict;
    for (size_t i = 0; dict && i < count; i++)
        if (PyDict_SetItem(dict, pairs[2 * i], pairs[2 * i + 1]) < 0) Py_CLEAR(dict);
    for (size_t i = 0; dict && i < 2 * count; i++) Py_DECREF(pairs[i]);
    return dict;
}
