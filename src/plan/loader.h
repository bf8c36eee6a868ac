/* What the files that load a plan share. A description is a node of tercel/_types/nodes.py.
 *
 * Loading has three passes. Nodes are filled in from a queue, so that neither depth nor cycles need
 * recursion; then the cases of unions learn their values; then each form is given its route.
 * Functions that return false or NULL have raised. */
#ifndef TC_PLAN_LOADER_H
#define TC_PLAN_LOADER_H

#include "plan/plan.h"

/* How deeply unions, detours or flattened Structs may nest with no container between them. */
enum { TC_DEEPEST_UNION = 200 };

typedef struct {
    tc_plan *plan;
    tc_struct_describer *describe_struct;
    bool all_errors;
    PyObject *queue; /* of (description, the address of its node) */
    /* From descriptions to addresses. A frozen node is not the same as an ordinary one. */
    PyObject *nodes[2], *models;
} tc_loader;

/* These store an attribute, which the plan keeps. The second stores NULL for None. */
bool tc_load_attribute(tc_loader *l, PyObject *description, const char *name, PyObject **out);
bool tc_load_optional(tc_loader *l, PyObject *description, const char *name, PyObject **out);
bool tc_load_flag(PyObject *description, const char *name, bool *out);

/* An attribute that is a sequence, as a tuple that the plan keeps. */
PyObject *tc_load_tuple(tc_loader *l, PyObject *description, const char *name);

/* The block that `known` has for a description. A new one is zeroed, and sets *is_new. */
void *tc_load_block(tc_loader *l, PyObject *known, PyObject *description, size_t size,
                    bool *is_new);

/* The node for a description, or for one of its attributes. It may not be filled in yet. */
tc_node *tc_load_node(tc_loader *l, PyObject *description, bool frozen);
tc_node *tc_load_child(tc_loader *l, PyObject *description, const char *name, bool frozen);

/* Makes the node accept the keys of `members`, a dict that the plan keeps. They are all of `type`,
 * which is bool, int or str. */
tc_choice *tc_load_choice(tc_loader *l, tc_node *node, PyTypeObject *type, PyObject *members);

/* Each adds a member to a node. The first returns 0, with nothing raised, for a kind that is no
 * model's; else 1 or -1. */
int tc_load_model(tc_loader *l, tc_node *node, PyObject *description, PyObject *kind);
bool tc_load_fixed_tuple(tc_loader *l, tc_node *node, PyObject *description);
bool tc_load_discriminated(tc_loader *l, tc_node *node, PyObject *description);

/* Once a node has all its members: makes a tagged union of its Structs, if it has several. */
bool tc_settle_models(tc_loader *l, tc_node *node);

/* Once every node is filled in. */
void tc_settle_cases(tc_tagged *tagged);
bool tc_route(tc_loader *l, tc_node *node, int depth);

/* A copy of a node whose one tagged Struct is taken only with its tag; or else the node. */
tc_node *tc_requiring_tag(tc_loader *l, tc_node *node);

TC_COLD bool tc_refuse_endless_union(void);

#endif
