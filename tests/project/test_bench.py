"""The benchmark's own arithmetic, and its C code, which must keep up with src/cpy."""

import shutil
from xml.etree import ElementTree

import pytest

from support.child import run_code
from support.shared import ROOT


def run_in_bench(code):
    return run_code(f"import sys; sys.path.insert(0, {str(ROOT / 'bench')!r})\n{code}")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_the_floor_builds_the_documents():
    run_in_bench("""
import floors, generated, documents
generated.SIZE = 5000
odd = [b'[1e300, -2199023255, 18446744073709551615, "", "\\\\u00e9", {}, [], {"a": {"a": null}}]']
for messages in [*generated.documents().values(), odd]:
    values = documents.parse(messages)
    (floor,) = floors.builder(values).values()
    assert repr(list(map(floor.call, floor.inputs()))) == repr(values)
""")


def test_a_ratio_is_to_the_fastest_peer_in_each_case_and_never_to_the_floor():
    printed, picture = run_in_bench("""
import chart, race
table = race.Table("JSON decode")
table.add("a", {"tercel": 1, "one": 2, "other": 8, "floor": 0.5})
table.add("b", {"tercel": 1, "one": 32, "other": 8, "floor": 0.5})
table.summarize()
print("---" + ascii(chart.draw(race.results, "a < b"))[1:-1])
""").split("---")
    assert "tercel: 4.00x (geometric mean), lowest 2.00x" in printed
    assert "floor: 8.00x (geometric mean), lowest 4.00x" in printed
    drawing = ElementTree.fromstring(picture.encode().decode("unicode_escape"))
    texts = [each.text for each in drawing.findall("{*}text")]
    assert texts[2:] == ["tercel", "4.00×", "one", "0.50×", "other", "0.50×", "a < b"]
    assert [float(bar.get("width")) for bar in drawing.findall("{*}rect")] == [220, 27.5, 27.5]
