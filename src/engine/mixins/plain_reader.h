/* The part of a reader that is the same wherever each special value is all in its token, and there
 * is no state. One that has some defines TC_READER_HAS_STATE. Include it after
 * engine/contracts/reader.h. */
#ifndef TC_ENGINE_MIXINS_PLAIN_READER_H
#define TC_ENGINE_MIXINS_PLAIN_READER_H

#include "engine/contracts/reader.h"

#ifndef TC_READER_HAS_STATE
TC_INLINE int tc_read_start(TC_UNUSED tc_reader *r) { return 0; }
TC_INLINE void tc_read_release(TC_UNUSED tc_reader *r) {}
#endif

TC_INLINE tc_token tc_read_unwrap(TC_UNUSED tc_reader *r, tc_token token) { return token; }

TC_INLINE bool tc_read_skip_special(TC_UNUSED tc_reader *r, TC_UNUSED tc_token token,
                                    TC_UNUSED int depth) {
    return true;
}

#endif
