/* In CBOR any value may be a key, so maps and tags have hashable forms too. */
#ifndef TC_FORMATS_CBOR_FREEZE_H
#define TC_FORMATS_CBOR_FREEZE_H

#include "engine/decode/decoder.h"

tc_freezer tc_cbor_freeze;

#endif
