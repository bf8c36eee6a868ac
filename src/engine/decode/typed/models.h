/* What the makers of models share. The values are in the model's slots. */
#ifndef TC_ENGINE_DECODE_TYPED_MODELS_H
#define TC_ENGINE_DECODE_TYPED_MODELS_H

#include "engine/decode/typed/steps.h"

/* Must come before Python code that can reach the values of a model's fields. */
TC_INLINE void tc_model_expose(tc_decoder *d) {
    d->typed.exposures++;
    tc_decoder_call_out(d);
}

/* Steals the object. */
TC_INLINE PyObject *tc_model_initialized(tc_decoder *d, PyObject *object, bool succeeded) {
    if (succeeded) return object;
    Py_DECREF(object);
    return tc_decoder_blame_value(d, NULL);
}

/* Empties the slots whose values an object has taken over, and pops them with the others. */
TC_INLINE void tc_model_release_slots(tc_decoder *d, const tc_model *model) {
    PyObject **rest = tc_model_slot(d, model, 0);
    d->top -= model->slots;
    Py_XDECREF(rest[TC_TAG_SLOT]);
    Py_XDECREF(rest[TC_UNKNOWN_SLOT]);
}

PyObject *tc_model_make_dataclass(tc_decoder *d, const tc_model *model);

#endif
