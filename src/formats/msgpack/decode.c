#include "formats/msgpack/reader.h"

#include "engine/decode/templates/decode.h"

TC_DEFINE_DECODER(msgpack)
