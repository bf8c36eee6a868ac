#include "formats/cbor/writer.h"

#include "engine/encode/templates/encode.h"

TC_DEFINE_ENCODER(cbor)
