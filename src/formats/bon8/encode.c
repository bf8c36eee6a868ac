#include "formats/bon8/writer.h"

#include "engine/encode/templates/encode.h"

TC_DEFINE_ENCODER(bon8)
