"""Bags on a real cluster of two processes, and the classes that must travel to them."""

import abc
import dataclasses
import os
import pickle
import sys
from typing import Annotated, ClassVar, Generic, TypeVar

import pytest

import tercel
from support.child import run_code, run_python

distributed = pytest.importorskip("distributed")

import cloudpickle
import dask

from tercel.dask import read, read_frame, write

COUNT = 5000
T = TypeVar("T")


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    settings = {"host": "127.0.0.1", "n_workers": 2, "threads_per_worker": 1}
    with (
        # By default the cluster gives up on a worker that takes 15 seconds to start again.
        dask.config.set({"distributed.deploy.lost-worker-timeout": "120s"}),
        distributed.LocalCluster(
            **settings,
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path_factory.mktemp("cluster"),
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def path(tmp_path):
    rows = ({"id": number, "text": "é" * (number % 50)} for number in range(COUNT))
    tercel.json.dump_iter(rows, path := tmp_path / "rows.jsonl")
    return path


def test_the_cluster_listens_on_loopback_only(client):
    import psutil

    processes = [psutil.Process(), *map(psutil.Process, client.run(os.getpid).values())]
    assert len({process.pid for process in processes}) == 3
    sockets = [each for process in processes for each in process.net_connections()]
    listening = {each.laddr.ip for each in sockets if each.status == "LISTEN"}
    if not listening and sys.platform == "win32":
        pytest.skip("the system does not list the sockets that listen, as Wine does not")
    assert listening == {"127.0.0.1"}


def test_classes_that_workers_cannot_import(client, path, tmp_path):
    class Row(tercel.Struct):
        id: int
        text: str

    @dataclasses.dataclass
    class Plain:
        id: int

    rows = read(path, Row, 10_007)
    assert rows.filter(lambda row: isinstance(row, Row)).count().compute() == COUNT
    # The cluster sends the class again with each instance that it returns, so these are few.
    few = rows.filter(lambda row: row.id % 100 == 0)
    assert few.compute() == list(tercel.json.load_iter(path, Row))[::100]
    assert read(path, Plain, 10_007).take(3) == (Plain(0), Plain(1), Plain(2))
    assert read(write(few, tmp_path / "*.cbor.gz"), Row).compute() == few.compute()


@pytest.mark.parametrize("bad", [b'{"id":"x","text":1}', b'{"text":"\xff"}', b'{"id":'])
def test_errors_come_back_whole(client, path, bad):
    class Row(tercel.Struct):
        id: int
        text: str

    with path.open("ab") as file:
        file.write(bad)
    with pytest.raises(tercel.DecodeError) as expected:
        list(tercel.json.load_iter(path, Row, all_errors=True))
    with pytest.raises(expected.type) as caught:
        read(path, Row, 100_000, all_errors=True).compute()
    error = caught.value
    assert str(error) == f"{path}, byte {expected.value.pos}: {expected.value}"
    assert (error.filename, error.pos) == (str(path), expected.value.pos)
    if isinstance(error, tercel.ValidationError):
        assert [each.path for each in error.errors] == [("id",), ("text",)]


def test_a_worker_is_killed_in_the_middle_of_a_partition(client, path, tmp_path):
    fuse = tmp_path / "fuse"
    fuse.touch()

    def die_once(row):
        if row["id"] == COUNT // 2 and fuse.exists():
            fuse.unlink()
            os._exit(1)
        return row

    before = set(client.run(os.getpid).values())
    write(read(path, blocksize=20_011).map(die_once), tmp_path / "out")
    client.wait_for_workers(2, timeout=60)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert read(tmp_path / "out").compute() == list(tercel.json.load_iter(path))


def test_a_frame_and_its_rejects_survive_a_worker(client, path, tmp_path):
    pytest.importorskip("dask.dataframe")
    fuse = tmp_path / "fuse"
    fuse.touch()

    class Row(tercel.Struct):
        id: Annotated[int, tercel.Meta(lt=COUNT - 3)]
        text: str

    def die_once(error):
        if fuse.exists():
            fuse.unlink()
            os._exit(1)

    before = set(client.run(os.getpid).values())
    good, bad = read_frame(path, Row, 100_000, rejects=True, on_error=die_once)
    frame, errors = dask.compute(good, bad)
    client.wait_for_workers(2, timeout=60)
    assert len(before - set(client.run(os.getpid).values())) == 1
    assert frame.to_dict("records") == list(tercel.json.load_iter(path))[:-3]
    assert [(error.filename, error.path) for error in errors] == [(str(path), ("id",))] * 3
    assert [tercel.json.decode(error.raw)["id"] - COUNT for error in errors] == [-3, -2, -1]


def test_a_script_on_the_default_scheduler(path, tmp_path):
    script = tmp_path / "script.py"
    script.write_text(f"""
from __future__ import annotations
import dask, tercel.dask

if __name__ == "__main__":
    Number = int
    class Row(tercel.Struct):
        id: Number
    with dask.config.set(num_workers=1):
        print(tercel.dask.read({str(path)!r}, Row, 100_000).compute()[-1] == Row({COUNT - 1}))
""")
    done = run_python(script, memory_mib=4096)
    assert done.stdout == "True\n", done.stderr


def test_every_part_of_a_struct_class_travels():
    class Meta(tercel.StructMeta, abc.ABCMeta):
        pass

    class Base(tercel.Struct, metaclass=Meta, tag=str.lower, rename="camel", weakref=True):
        first_name: str
        size: int = 1

        @abc.abstractmethod
        def greet(self):
            return self.first_name

    class Node(Base, Generic[T], kw_only=True, omit_defaults=True, frozen=True, cache_hash=True):
        size: int = 2
        value: T
        kids: "tuple[Node[T], ...]" = tercel.field(default_factory=lambda: (Node,)[:0], name="k")
        secret: str = tercel.field(default="", exclude=True)
        rest: dict = tercel.field(extra=True)
        empty: ClassVar["Node"]

        def __post_init__(self):
            if self.size < 0 and isinstance(self, Node):
                raise ValueError("negative")

        def greet(self):
            return super().greet().upper()

    Node.empty = Node("nobody", value=0)

    def describe():
        data = b'{"firstName":"a","value":1,"x":2,"secret":"s","k":[{"firstName":"b","value":3}]}'
        node = tercel.json.decode(data, type=Node[int])
        try:
            tercel.json.decode(data.replace(b'"x":2', b'"size":-1'), type=Node[int])
        except tercel.ValidationError as error:
            refusal = str(error)
        facts = Node.__qualname__, Node.__match_args__, Base.__abstractmethods__, Node.empty
        return node, repr(
            (facts, node.greet(), refusal, tercel.json.encode(node), tercel.json.schema(Node[int]))
        )

    code = (
        f"import cloudpickle as c; print(c.dumps(c.loads({cloudpickle.dumps(describe)!r})()).hex())"
    )
    assert pickle.loads(bytes.fromhex(run_code(code))) == describe()
    assert Node.__annotations__["kids"] == "tuple[Node[T], ...]"
