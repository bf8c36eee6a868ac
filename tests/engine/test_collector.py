"""A large result skips the young collection, and no garbage waits any longer for that."""

import gc
import sys
import sysconfig
import weakref

import pytest

import tercel
from support.child import run_code

INCREMENTAL = (3, 14) <= sys.version_info < (3, 14, 5) or (
    (3, 15) <= sys.version_info < (3, 15, 0, "beta")
)
GENERATIONAL = not INCREMENTAL and not sysconfig.get_config_var("Py_GIL_DISABLED")
PROMOTES = GENERATIONAL and tercel.build_info()["internals"]
ROWS = [{"id": i, "tags": [[], [i]]} for i in range(2500)]

pytestmark = pytest.mark.skipif(not GENERATIONAL, reason="needs the generational collector")


class Knot:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collections():
    """The generation of each collection that starts, and how many young objects there are then."""
    started = []

    def note(phase, info):
        if phase == "start":
            started.append((info["generation"], len(gc.get_objects(0))))

    gc.collect()
    gc.callbacks.append(note)
    yield started
    gc.callbacks.remove(note)


def allocate():
    """One allocation that counts, after which a collection that is due has run."""
    return [set() for _ in range(2)]


def test_a_large_result_is_not_examined_but_the_collection_comes(fmt, collections):
    message = fmt.dumps(ROWS)
    gc.collect()
    collections.clear()
    garbage = weakref.ref(Knot())
    rows = fmt.loads(message)
    allocate()
    assert garbage() is None
    assert [generation for generation, _ in collections] == [0]
    assert (collections[0][1] < 2000) == PROMOTES
    assert rows == ROWS
    assert gc.is_tracked(rows[-1])
    assert gc.is_tracked(rows[-1]["tags"][0])


def test_a_small_result_stays_young(fmt):
    message = fmt.dumps(ROWS[:100])
    assert len(message) > 1024
    gc.collect()
    rows = fmt.loads(message)
    rows[0]["knot"], rows[0]["rows"] = Knot(), rows
    garbage = weakref.ref(rows[0]["knot"])
    del rows
    gc.collect(0)
    assert garbage() is None


def test_cycles_made_of_results_are_collected_with_no_other_allocation():
    message, knots = tercel.json.encode(ROWS), []
    gc.collect()
    for _ in range(30):
        rows = tercel.json.decode(message)
        rows.append(rows)
        rows.append(Knot())
        knots.append(weakref.ref(rows[-1]))
    assert sum(knot() is None for knot in knots) >= 18


def test_what_a_hook_leaves_behind_is_young():
    garbage = []

    def hook(text):
        garbage.append(weakref.ref(Knot()))

    message = tercel.json.encode([ROWS, 0.5, ROWS])
    gc.collect()
    rows = tercel.json.decode(message, float_hook=hook)
    gc.collect(0)
    assert garbage[0]() is None
    assert rows == [ROWS, None, ROWS]


@pytest.mark.parametrize("action", [gc.collect, gc.freeze, gc.get_objects])
def test_a_hook_may_use_the_collector(action):
    message = tercel.json.encode([ROWS, 0.5, ROWS])
    try:
        rows = tercel.json.decode(message, float_hook=lambda _: action() and None)
    finally:
        gc.unfreeze()
    gc.collect()
    assert rows[::2] == [ROWS, ROWS]


def test_nothing_moves_while_the_collector_is_off():
    message = tercel.json.encode(ROWS)
    gc.collect()
    gc.disable()
    try:
        before = gc.get_count()[0]
        rows = tercel.json.decode(message)
        assert gc.get_count()[0] - before > 9000
        assert any(each is rows for each in gc.get_objects(0))
    finally:
        gc.enable()


def test_decoding_inside_a_collection():
    message, results = tercel.json.encode(ROWS), []

    class Finalized(Knot):
        def __del__(self):
            results.append(tercel.json.decode(message))

    for generation in range(3):
        Finalized()
        gc.collect(generation)
    gc.collect()
    assert results == [ROWS] * 3


def test_an_audit_hook_may_forbid_the_proof():
    code = (
        "import sys\n"
        "def forbid(event, arguments):\n"
        "    if event == 'gc.get_objects': raise RuntimeError\n"
        "sys.addaudithook(forbid)\n"
        "import gc, tercel\n"
        "print(len(tercel.json.decode(b'[' + b'[],' * 9000 + b'0]')), gc.isenabled())"
    )
    assert run_code(code) == "9001 True\n"
