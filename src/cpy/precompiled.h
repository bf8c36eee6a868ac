/* What the build parses once for many units. No unit may rely on it: it can be turned off. */
#include "cpy/python.h"
#include "simd/vec.h"
