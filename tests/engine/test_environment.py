"""What the process's environment may change, and what it may not."""

import locale
import os
import sys

import pytest

import tercel
from support.child import call_in_child, run_code, run_python
from support.formats import FORMATS
from support.system import FREE_THREADED
from support.values import rich_values

INFO = tercel.build_info()


def test_this_run_uses_what_the_environment_asks_for():
    wanted, available = os.environ.get("TERCEL_SIMD"), INFO["simd_available"]
    assert INFO["simd"] == (available[0] if wanted == "portable" else wanted or available[-1])
    known = sys.version_info[:2] == (3, 14) if FREE_THREADED else sys.version_info < (3, 16)
    assert INFO["internals"] == (known and os.environ.get("TERCEL_INTERNALS") != "0")
    assert INFO["version"] == tercel.__version__


@pytest.mark.parametrize("simd", INFO["simd_available"])
def test_the_kernels_can_be_chosen(simd):
    code = "import tercel; info = tercel.build_info(); print(info['simd'], info['internals'])"
    assert run_code(code, env={"TERCEL_SIMD": simd, "TERCEL_INTERNALS": "0"}) == f"{simd} False\n"


def test_portable_means_the_plainest_kernels_that_are_built():
    code = "import tercel; print(tercel.build_info()['simd'])"
    assert run_code(code, env={"TERCEL_SIMD": "portable"}).strip() == INFO["simd_available"][0]


def test_unknown_kernels_are_refused():
    done = run_python("-c", "import tercel", env={"TERCEL_SIMD": "mmx"})
    assert "ImportError: TERCEL_SIMD=mmx" in done.stderr


def test_importing_and_plain_use_load_no_heavy_module():
    loaded = run_code(
        "import sys; before = set(sys.modules); import tercel\n"
        "tercel.json.decode(tercel.json.encode({'a': [1, 2.5, (None,)]}))\n"
        "print(*set(sys.modules) - before)"
    ).split()
    assert "tercel" in loaded
    assert not {"typing", "re", "dataclasses", "enum", "uuid", "decimal", "numpy"} & set(loaded)


def print_messages():
    for fmt in FORMATS:
        message = fmt.dumps(rich_values(1, 5))
        print(message, fmt.loads(message))


def test_the_time_zone_is_never_consulted():
    outputs = {call_in_child(print_messages, env={"TZ": zone}) for zone in ("UTC0", "XXX-5:45")}
    assert len(outputs) == 1


def test_the_locale_is_never_consulted():
    previous = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "de_DE.UTF-8")
    except locale.Error:
        pytest.skip("needs the locale de_DE.UTF-8, which has a decimal comma")
    try:
        assert tercel.json.encode([1234.5, 5e-324]) == b"[1234.5,5e-324]"
        assert tercel.json.decode(b"[1234.5,4.9e-324]") == [1234.5, 5e-324]
    finally:
        locale.setlocale(locale.LC_NUMERIC, previous)
