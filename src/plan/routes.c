/* Decides which forms of value go down which of a node's detours. */
#include "plan/loader.h"

#define MADE_FROM_INTS (TC_INT | TC_INT_CHOICE | TC_EPOCH)

tc_kinds tc_node_all_kinds(const tc_node *node) {
    tc_kinds makes = node->makes;
    for (const tc_detour *detour = node->detours; detour; detour = detour->next)
        for (size_t i = 0; i < detour->count; i++) makes |= tc_node_all_kinds(detour->members[i]);
    return makes;
}

/* Whether the detour runs code that may know what to do with a value that nothing claims. */
static bool takes_the_rest(const tc_detour *detour) {
    return detour->kind == TC_DETOUR_CUSTOM || detour->kind == TC_DETOUR_HOOKED ||
           detour->kind == TC_DETOUR_BEFORE;
}

/* A Struct that is alone may come without its tag. Among rivals that would have it take anything.
 */
static bool require_tags(tc_loader *l, tc_detour *untagged) {
    size_t rivals = 0;
    for (size_t i = 0; i < untagged->count; i++)
        rivals += (untagged->members[i]->forms & TC_FROM(MAP)) != 0;
    for (size_t i = 0; rivals > 1 && i < untagged->count; i++)
        if (!(untagged->members[i] = tc_requiring_tag(l, untagged->members[i]))) return false;
    return true;
}

bool tc_route(tc_loader *l, tc_node *node, int depth) {
    if (node->routes) return true;
    uint16_t own = node->forms = tc_forms_of(node->makes);
    if (!node->detours) return true;
    if (depth > TC_DEEPEST_UNION) return tc_refuse_endless_union();
    const tc_detour **routes = tc_plan_allocate(l->plan, TC_FORM_COUNT, sizeof *routes);
    if (!routes) return false;
    const tc_detour *otherwise = NULL;
    bool has_ints = node->makes & MADE_FROM_INTS;
    for (tc_detour *detour = node->detours; detour; detour = detour->next) {
        uint16_t forms = 0;
        tc_kinds kinds = 0;
        for (size_t i = 0; i < detour->count; i++) {
            if (!tc_route(l, detour->members[i], depth + 1)) return false;
            forms |= detour->members[i]->forms;
            kinds |= tc_node_all_kinds(detour->members[i]);
            node->coerces |= detour->members[i]->coerces;
        }
        if (detour->kind == TC_DETOUR_UNTAGGED && !require_tags(l, detour)) return false;
        /* A member that makes ints has them, though another could make a float of them. */
        if (!has_ints && kinds & MADE_FROM_INTS && detour->kind != TC_DETOUR_CUSTOM) {
            has_ints = true;
            routes[TC_FORM_INT] = detour;
        }
        if (detour->kind != TC_DETOUR_HOOKED || node->makes & MADE_FROM_INTS)
            forms &= (uint16_t)~own;
        for (int form = 0; form < TC_FORM_COUNT; form++)
            if (forms >> form & 1 && !routes[form]) routes[form] = detour;
        /* Where nothing takes the rest, it goes to a member that may coerce it, or refuses it. */
        bool may_coerce =
            !tc_detour_wraps(detour) || !(node->makes & ~TC_NONE) || detour->members[0]->coerces;
        if (takes_the_rest(detour) ? !otherwise || !takes_the_rest(otherwise)
                                   : !otherwise && may_coerce)
            otherwise = detour;
        node->forms |= takes_the_rest(detour) ? TC_FROM_ANY : forms;
    }
    for (int form = 0; form < TC_FORM_COUNT; form++)
        if (!routes[form] && !(own >> form & 1)) routes[form] = otherwise;
    node->routes = routes;
    if (!node->detours->next && !(node->makes & ~TC_NONE) && tc_detour_wraps(node->detours))
        node->wrapper = node->detours;
    return true;
}
