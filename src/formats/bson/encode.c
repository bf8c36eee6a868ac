#include "formats/bson/writer.h"

#include "engine/encode/templates/encode.h"

TC_DEFINE_ENCODER(bson)
