/* What the build parses once for many units. No unit may rely on it: it can be turned off.
 *
 * For clang-cl, meson puts this file's folder on the include path. Were that cpy/ itself,
 * cpy/stdlib.h would hide the C library's header. */
#include "cpy/python.h"
#include "simd/vec.h"
