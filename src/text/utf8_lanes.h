/* UTF-8 a block at a time, for the instruction sets that can shuffle bytes. They define
 * TC_UTF8_BLOCKS and:
 *
 *   tc_block_points(width)                   how many code points a block has
 *   tc_block_to_utf8(&out, p, count, width, escaping)   writes `count` code points, at most a
 *                                            block, which it reads as tc_vec_load_tail does. It
 *                                            may stop before a surrogate or an escape, and then
 *                                            returns a mask whose lowest bit is that one's; else 0
 *   tc_block_from_utf8(&to, to_end, &p, end, width)   decodes the sequences that start in one
 *                                            block, skipping leading continuation bytes; false
 *                                            if it cannot here
 *
 * One whose block takes as many instructions as several code points do singly also defines
 * TC_UTF8_COSTLY_BLOCKS. Its mask has a bit for every such point of the block.
 */
#ifndef TC_TEXT_UTF8_LANES_H
#define TC_TEXT_UTF8_LANES_H

#if defined(TC_ISA_AVX512)
#include "text/utf8_avx512.h"
#elif defined(TC_ISA_AVX2)
#include "text/utf8_avx2.h"
#elif defined(TC_ISA_NEON)
#include "text/utf8_neon.h"
#endif

#endif
