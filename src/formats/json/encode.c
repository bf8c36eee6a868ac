#include "formats/json/writer.h"

#include "engine/encode/templates/encode.h"
#include "formats/json/walk.h"

TC_DEFINE_ENCODER(json)
