"""The parts that are in C. Some programs look for this name to see that msgpack is the fast one."""

import sys

from ..._core import fill_msgpack

fill_msgpack(sys.modules[__name__])
