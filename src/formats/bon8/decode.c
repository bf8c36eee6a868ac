#include "formats/bon8/reader.h"

#include "engine/decode/templates/decode.h"

TC_DEFINE_DECODER(bon8)
