/* Whether the members of a tagged union hold tagged unions of their own. */
#ifndef TC_ENGINE_DECODE_NESTED_TAGS_H
#define TC_ENGINE_DECODE_NESTED_TAGS_H

#include "plan/plan.h"

/* It errs towards true, for a type that is recursive or very large. */
bool tc_tags_may_nest(const tc_tagged *tagged);

#endif
