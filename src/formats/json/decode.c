#include "formats/json/reader.h"

#include "engine/decode/templates/decode.h"

TC_DEFINE_DECODER(json)
