#include "formats/bson/reader.h"

#include "engine/decode/templates/decode.h"

TC_DEFINE_DECODER(bson)
