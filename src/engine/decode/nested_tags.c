#include "engine/decode/nested_tags.h"

enum { UNKNOWN, FLAT, NESTED };
enum { MOST_VISITS = 4096, MOST_LEVELS = 16 };

static bool node_has_tags(const tc_node *node, int levels, int *visits);

static bool model_has_tags(const tc_model *model, int levels, int *visits) {
    for (size_t i = 0; model && i < model->count; i++)
        if (node_has_tags(model->fields[i].node, levels, visits)) return true;
    return false;
}

static bool node_has_tags(const tc_node *node, int levels, int *visits) {
    if (!node) return false;
    if (node->map_tagged || node->array_tagged || --levels < 0 || --*visits < 0) return true;
    for (const tc_detour *detour = node->detours; detour; detour = detour->next)
        for (size_t i = 0; i < detour->count; i++)
            if (node_has_tags(detour->members[i], levels, visits)) return true;
    return node_has_tags(node->item, levels, visits) ||
           node_has_tags(node->value, levels, visits) ||
           model_has_tags(node->map_model, levels, visits) ||
           model_has_tags(node->array_model, levels, visits);
}

bool tc_tags_may_nest(const tc_tagged *tagged) {
    int *hint = (int *)&tagged->nesting, nesting = tc_load_hint(hint), visits = MOST_VISITS;
    if (tc_likely(nesting != UNKNOWN)) return nesting == NESTED;
    nesting = FLAT;
    for (size_t i = 0; i < tagged->count; i++)
        if (model_has_tags(tagged->cases[i].model, MOST_LEVELS, &visits)) nesting = NESTED;
    tc_store_hint(hint, nesting);
    return nesting == NESTED;
}
