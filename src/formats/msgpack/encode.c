#include "formats/msgpack/writer.h"

#include "engine/encode/templates/steering.h"

TC_DEFINE_ENCODER(msgpack)

const tc_walk TC_ISA_SYMBOL(tc_msgpack_walk) = TC_WALK;
