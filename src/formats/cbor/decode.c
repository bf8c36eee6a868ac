#include "formats/cbor/reader.h"

#include "engine/decode/templates/decode.h"

TC_DEFINE_DECODER(cbor)
