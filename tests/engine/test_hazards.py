"""The tests of each hazard, again in a child: under caps, and with CPython's debugging allocator,
which overwrites freed memory and guards the ends of blocks. Tests that start a child of their own
(depth, declared lengths, guard pages, allocation failure, huge numbers) are not repeated."""

import pytest

from support.child import run_python
from support.shared import ROOT
from support.system import UNDER_ASAN

HAZARDS = {
    "cycles": ["engine/test_depth.py::test_cycles"],
    "truncation": [
        "engine/test_input.py::test_every_prefix_is_truncated",
        "engine/typed/test_input.py::test_every_prefix_is_refused",
    ],
    "bad UTF-8": [
        "engine/test_text.py::test_bad_utf8_in_values_and_keys",
        "engine/typed/test_input.py::test_bad_utf8_is_found_in_what_is_skipped",
    ],
    "hooks": ["engine/test_hooks.py", "engine/typed/test_hooks.py"],
    "subclasses": ["engine/test_objects.py::test_an_ordered_dict_keeps_its_own_order"],
    "output buffers": [
        "engine/test_sinks.py::test_a_gap_never_shows_old_content",
        "engine/test_sinks.py::test_an_error_leaves_earlier_content_and_no_part_of_the_message",
    ],
    "caches": ["engine/test_caches.py::test_the_caches_are_bounded_and_recover"],
    "compiled types": [
        "engine/typed/test_plans.py::test_decoders_with_regexes_in_cycles_are_freed"
    ],
    "input buffers": ["engine/test_input.py::test_every_kind_of_buffer"],
}


@pytest.mark.skipif(UNDER_ASAN, reason="the sanitizer has watched these tests already")
def test_hazards_under_caps():
    tests = [ROOT / "tests" / test for tests in HAZARDS.values() for test in tests]
    env = {"PYTHONMALLOC": "debug"}
    done = run_python("-m", "pytest", "-p", "no:cacheprovider", *tests, env=env, memory_mib=4096)
    assert done.returncode == 0, done.stdout + done.stderr
