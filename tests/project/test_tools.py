import pytest

from support.child import run_python
from support.shared import ROOT


@pytest.mark.parametrize(
    ("source", "include", "objection"),
    [
        ("engine/a.h", '"io/out.h"', None),
        ("cpy/a.h", "<Python.h>", None),
        ("formats/json/a.c", '"formats/json/b.h"', None),
        ("io/a.c", '"engine/b.h"', "engine/ is built on io/"),
        ("text/a.c", "<Python.h>", "only cpy/"),
        ("engine/a.c", "<internal/pycore_dict.h>", "only cpy/"),
        ("base/a.c", '"../io/out.h"', "relative path"),
        ("formats/json/a.c", '"formats/cbor/b.h"', "belongs in the engine"),
        ("other/a.c", "<stddef.h>", "its folder is not one of"),
    ],
)
def test_the_check_of_includes(tmp_path, source, include, objection):
    path = tmp_path / source
    path.parent.mkdir(parents=True)
    path.write_text(f"#include {include}\n")
    done = run_python(ROOT / "tools" / "check_includes.py", tmp_path)
    assert done.returncode == bool(objection)
    assert objection in done.stderr if objection else not done.stderr
