"""What `tercel.compat.msgpack` must do that msgpack cannot be asked about."""

import gc
import inspect
import io
import pickle
import threading
import weakref

import pytest

import tercel
from support.child import run_code
from support.guarded import GuardedMemory
from tercel.compat import msgpack


def test_install_gives_the_same_classes_under_every_spelling():
    code = """if True:
        import pickle, sys, tercel
        tercel.compat.install()
        print("msgpack" not in sys.modules)
        tercel.compat.install("msgpack")
        import msgpack.ext, msgpack.fallback
        from msgpack.exceptions import OutOfData
        ours = tercel.compat.msgpack
        print(
            msgpack is ours, msgpack.ext.ExtType is ours.ExtType, OutOfData is ours.OutOfData,
            msgpack.fallback.Packer is ours.Packer,
            pickle.loads(b"cmsgpack.ext\\nTimestamp\\n.") is ours.Timestamp,
        )
    """
    assert run_code(code).split() == ["True"] * 6


def test_pickling_and_signatures():
    for value in msgpack.ExtType(1, b"a"), msgpack.Timestamp(1, 2), msgpack.packb, msgpack.loads:
        assert pickle.loads(pickle.dumps(value)) == value
    error = pickle.loads(pickle.dumps(msgpack.ExtraData([1], b"a")))
    assert (error.unpacked, error.extra) == ([1], b"a")
    assert "strict_map_key" in inspect.signature(msgpack.unpackb).parameters
    for coder in msgpack.Packer(), msgpack.Unpacker():
        with pytest.raises(TypeError):
            pickle.dumps(coder)


def test_codecs_and_models_are_left_to_default():
    class Name(str):
        __tercel_codec__ = tercel.Codec(int, decode=str, encode=len)

    point = tercel.defstruct("Point", ["x"])(1)
    assert tercel.msgpack.encode([Name("ab"), point]) == b"\x92\x02\x81\xa1x\x01"
    assert msgpack.packb([Name("ab"), point], default=lambda _: 7) == b"\x92\xa2ab\x07"


def test_a_hooks_error_of_tercels_passes_unchanged():
    with pytest.raises(tercel.EncodeError):
        msgpack.packb({1}, default=lambda _: tercel.msgpack.encode(2**64))
    with pytest.raises(tercel.TruncatedError):
        next(msgpack.Unpacker(io.BytesIO(b"\x91\x90"), list_hook=lambda _: tercel.json.decode("[")))


@pytest.mark.parametrize("value", [[{1}, 2], {"a": {1}, "b": 2}])
def test_a_container_that_default_empties(value):
    value = value.copy()
    with pytest.raises(RuntimeError, match="changed size") as caught:
        msgpack.packb(value, default=lambda _: value.clear())
    assert caught.type is RuntimeError


def test_default_may_use_its_packer():
    packer = msgpack.Packer(default=lambda value: packer.pack(list(value)))
    assert msgpack.unpackb(packer.pack([1, {2}])) == [1, b"\x91\x02"]
    packer = msgpack.Packer(default=lambda _: packer.__init__())
    assert packer.pack([{1}, {2}]) == b"\x92\xc0\xc0"
    views = []
    packer = msgpack.Packer(lambda _: views.append(packer.getbuffer()), autoreset=False)
    packer.pack("ab")
    with pytest.raises(BufferError):
        packer.pack([{1}, bytes(1000)])
    assert views[0] == b"\xa2ab"


def test_a_subclass_need_not_call_init():
    class OwnPacker(msgpack.Packer):
        def __init__(self, extra): ...

    class OwnUnpacker(msgpack.Unpacker):
        def __init__(self, extra): ...

    unpacker = OwnUnpacker(1)
    unpacker.feed(OwnPacker(1).pack([b"a"]))
    assert list(unpacker) == [[b"a"]]


def test_cycles_through_hooks_and_unfinished_objects_are_collected():
    class Owner:
        def hook(self, _):
            return self

    owner = Owner()
    owner.packer = msgpack.Packer(owner.hook)
    owner.unpacker = msgpack.Unpacker(list_hook=owner.hook, strict_map_key=False)
    owner.unpacker.feed(b"\x92\x90\x81\x90")
    assert list(owner.unpacker) == []
    alive = weakref.ref(owner)
    del owner
    gc.collect()
    assert alive() is None


def test_declared_lengths_allocate_nothing():
    code = r"""if True:
        from tercel.compat import msgpack
        for head in b"\xdd\x7f\xff\xff\xff", b"\xdf\x3f\xff\xff\xff\xa0":
            unpacker = msgpack.Unpacker(max_buffer_size=0)
            unpacker.feed(head * 1000 + b"\xc6\x7f\xff\xff\xff")
            print(list(unpacker))
    """
    assert run_code(code, memory_mib=512).split() == ["[]"] * 2


def test_depth_on_a_small_stack_is_an_error_or_a_value():
    code = r"""if True:
        import threading
        from tercel.compat import msgpack

        def read(message):
            unpacker = msgpack.Unpacker(use_list=False, strict_map_key=False)
            try:
                for byte in message:
                    unpacker.feed(bytes([byte]))
                    list(unpacker)
                msgpack.unpackb(message, use_list=False, strict_map_key=False)
            except msgpack.StackError:
                pass
            print("survived")

        threading.stack_size(256 << 10)
        for message in b"\x91" * 1000 + b"\x01", b"\x82" + (b"\x91" * 1000 + b"\x01\x01") * 2:
            thread = threading.Thread(target=read, args=[message])
            thread.start()
            thread.join()
    """
    assert run_code(code).split() == ["survived"] * 2


def test_no_cut_is_read_past():
    memory = GuardedMemory(4096)
    record = {"id": 2**40, "k" * 40: "é" * 40, "x": [1.5, msgpack.ExtType(1, b"abc"), b"ab"]}
    message = msgpack.packb([record] * 5)
    for size in range(len(message)):
        with pytest.raises(ValueError, match=r"incomplete input|exceeds"):
            msgpack.unpackb(memory.at_end(message[:size]))
        unpacker = msgpack.Unpacker()
        unpacker.feed(message[:size])
        assert list(unpacker) == []
        unpacker.feed(message[size:])
        assert list(unpacker) == [[record] * 5]


def test_threads_share_a_packer():
    packer = msgpack.Packer(list, autoreset=False)

    def write():
        for _ in range(500):
            packer.pack([{1}, "ab"])

    threads = [threading.Thread(target=write) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert packer.bytes() == b"\x92\x91\x01\xa2ab" * 2000
