/* What the JSON encoder gives the drop-ins for JSON libraries, beyond any format's tc_walk. */
#ifndef TC_ENGINE_CONTRACTS_JSON_WALK_H
#define TC_ENGINE_CONTRACTS_JSON_WALK_H

#include "engine/encode/array_view.h"

typedef struct {
    tc_walk walk;
    /* A list or a tuple, up to wherever it ends by then. It does not look at the depth. */
    uint8_t *(*changing_sequence)(tc_encoder *e, uint8_t *p, PyObject *sequence, int depth);
    /* An empty map with the line that its first entry would have had. */
    uint8_t *(*blank_map)(tc_encoder *e, uint8_t *p);
    uint8_t *(*array)(tc_encoder *e, uint8_t *p, const tc_array_view *view,
                      const tc_notation *notation);
} tc_json_walk;

#endif
