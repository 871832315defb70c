"""The pickle reader, on what Python's own pickle writes."""

import argparse
import collections
import io
import json
import math
import pickle
import random
import subprocess
import sys

import pytest
from builders import write
from peak_memory import MEASURE
from support import REFERENCE, ROOT, needs_reference

each_protocol = pytest.mark.parametrize("protocol", [2, 3, 4, 5])

Global = collections.namedtuple("Global", "module name")
Persistent = collections.namedtuple("Persistent", "id")
Object = collections.namedtuple(
    "Object", "callable arguments keywords state elements entries", defaults=[None] * 4
)
CYCLE = "a value that encloses this place"

SCALARS = {
    "none": lambda _: None,
    "cycle": lambda _: CYCLE,
    "bool": bool,
    "integer": int,
    "big integer": lambda text: int.from_bytes(bytes.fromhex(text), "little", signed=True),
    "real": float.fromhex,
    "string": lambda text: bytes.fromhex(text).decode(),
    "bytes": bytes.fromhex,
}
CONTAINERS = {
    "tuple": tuple,
    "list": list,
    "set": set,
    "dict": lambda items: dict(zip(items[::2], items[1::2], strict=True)),
    "global": Global._make,
    "persistent": Persistent._make,
    "object": Object._make,
}


def rebuilt(kind, contents):
    if kind in SCALARS:
        return SCALARS[kind](contents)
    return CONTAINERS[kind]([rebuilt(*item) for item in contents])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    path = tmp_path_factory.mktemp("pickle") / "print_pickle"
    sources = ["tests/e2e/reading/print_pickle.c", "loaders/read/pickle/pickle.c"]
    sources += [f"loaders/base/{name}.c" for name in ("arena", "buffer", "error", "heap", "text")]
    subprocess.run(["cc", "-std=c11", "-O1", "-I.", "-o", path, *sources], cwd=ROOT, check=True)
    return path


@pytest.fixture
def read(program):
    return lambda content: rebuilt(*json.loads(subprocess.check_output(program, input=content)))


@pytest.fixture
def refusal(program):
    def refuse(content):
        result = subprocess.run([program, "-q"], input=content, capture_output=True)
        assert result.returncode == 1
        return result.stdout.decode()

    return refuse


EDGES = [sign * 2**bits + step for bits in range(72) for sign in (1, -1) for step in (-1, 0)]
PLAIN = [
    *(None, True, False, *EDGES, 7**900, -(7**900)),
    *(0.1, -0.0, 5e-324, math.inf, math.nan),
    *("", "a\0\n", "é损失😀", "x" * 256, "y" * 100_000),
    *((), (1,), (1, 2), (1, 2, 3), (1, 2, 3, 4), [], [[]], list(range(2500))),
    *({}, {1: 2}, {(1, "a"): {None: []}}, {str(n): n for n in range(2500)}),
]


@each_protocol
def test_plain_values_come_back_with_their_types(read, protocol):
    twice = PLAIN + PLAIN  # the second time from the memo
    assert repr(read(pickle.dumps(twice, protocol))) == repr(twice)


def random_value(chance, made, depth=0):
    if made and chance.random() < 0.1:
        return chance.choice(made)
    if depth == 5 or chance.random() < 0.3:
        return chance.choice([chance.choice(EDGES), chance.random(), str(chance.random()), None])
    items = [random_value(chance, made, depth + 1) for _ in range(chance.randrange(5))]
    value = chance.choice([list, tuple, lambda values: dict(enumerate(values))])(items)
    if depth > 2:
        made.append(value)
    return value


@each_protocol
def test_random_structures_with_shared_parts(read, protocol):
    chance, made = random.Random(protocol), []
    values = [random_value(chance, made) for _ in range(200)]
    assert read(pickle.dumps(values, protocol)) == values


def test_bytes_and_sets(read):
    for protocol in (3, 4, 5):
        values = [b"", b"\0\xff", bytes(70_000)]
        assert read(pickle.dumps(values, protocol)) == values
    values = [set(), set(range(2500)), frozenset("ab"), bytearray(b"ab")]
    assert read(pickle.dumps(values, 5)) == values
    assert read(pickle.dumps({1}, 2)) == Object(Global("__builtin__", "set"), ([1],))
    assert read(pickle.dumps("\udcff")) == b"\xed\xb3\xbf"


@pytest.mark.parametrize(
    "content",
    [b"U\x02ab.", b"T\x02\0\0\0ab.", b"\x8d\x01" + bytes(7) + b"a.", b"K\x012\x86.", b"K\x01(0."],
)
def test_opcodes_that_python_reads_and_seldom_writes(read, content):
    assert read(content) == pickle.loads(content)


class WithKeywords:
    def __getnewargs_ex__(self):
        return (1,), {"b": 2}


@each_protocol
def test_objects_are_recorded_as_calls(read, protocol):
    ordered = collections.OrderedDict(a=1, b=2)
    ordered.version = 3
    values = [ordered, collections.deque([1, 2]), argparse.Namespace(lr=0.1), math.sin]
    assert read(pickle.dumps(values, protocol)) == [
        Object(Global("collections", "OrderedDict"), (), state={"version": 3}, entries=ordered),
        Object(Global("collections", "deque"), (), elements=[1, 2]),
        Object(Global("argparse", "Namespace"), (), state={"lr": 0.1}),
        Global("math", "sin"),
    ]
    if protocol >= 4:
        expected = Object(Global(__name__, "WithKeywords"), (1,), {"b": 2})
        assert read(pickle.dumps(WithKeywords(), protocol)) == expected


@each_protocol
def test_persistent_ids_are_kept(read, protocol):
    class Pickler(pickle.Pickler):
        def persistent_id(self, value):
            return ("storage", value.start) if isinstance(value, range) else None

    content = io.BytesIO()
    Pickler(content, protocol).dump({"w": range(7, 9)})
    assert read(content.getvalue()) == {"w": Persistent(("storage", 7))}


def test_nothing_is_called(read, tmp_path):
    class MakesFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    assert read(pickle.dumps(MakesFile())).callable.name == "open"
    assert not (tmp_path / "made").exists()


@each_protocol
def test_cycles_are_cut(read, protocol):
    parent = {"children": []}
    parent["children"].append({"parent": parent})
    assert read(pickle.dumps(parent, protocol)) == {"children": [{"parent": CYCLE}]}
    for size in (1, 4):
        looped = ([],) + (0,) * (size - 1)
        looped[0].append(looped)
        assert read(pickle.dumps(looped, protocol)) == ([CYCLE], *looped[1:])


@each_protocol
def test_a_pickle_cut_anywhere_is_refused(refusal, protocol):
    content = pickle.dumps({"a": [1.5, 2**70, 70_000], "f": math.sin}, protocol)
    for size in range(len(content)):
        assert "ends early" in refusal(content[:size])


MALFORMED = [b"(.", b"]a.", b"}K\1a.", b"}(K\1u.", b"]K\1b.", b"NN\x93.", b"NNR.", b")R.", b"0."]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps(1, 0), "byte 0: it is not a pickle of protocol 2 to 5 (opcode 0x49)"),
        (b"\x80\x06N.", "has protocol 6"),
        (b"\x80\x02\x82\x01.", "byte 2: the pickle names a global by a code"),
        (pickle.dumps(pickle.PickleBuffer(b"a"), 5, buffer_callback=[].append), "stored outside"),
        (b"\x8e" + b"\xff" * 8, "ends early"),
        (b"Nr\xff\xff\xff\xff.", "need over 160 MB"),
        (b"N" + b"2\x86" * 31 + b".", "stands for more than 1073741824 values"),
        *((content, "malformed") for content in MALFORMED),
    ],
)
def test_other_input_is_refused_with_the_cause(refusal, content, cause):
    assert cause in refusal(content)


def test_the_limit_on_depth_counts_shared_values_too(program, refusal):
    subprocess.run([program, "-q"], input=b"N" + b"\x85" * 1000 + b".", check=True)
    for levels in (b"\x85" * 1001, b"\x85" * 10**6, b"\x85" * 600 + b"2" + b"\x85" * 600 + b"\x86"):
        assert "nested more than 1000 deep" in refusal(b"N" + levels + b".")


def peak_mb(program, path, status):
    command = ["sh", "-c", f'"$0" -q <"$1"; test $? = {status}', program, path]
    return int(subprocess.check_output([sys.executable, "-c", MEASURE, *command])) / 1024


@pytest.mark.parametrize("opcodes", [b"N", b"]", b"N\x940", b"N0"])
def test_the_limits_keep_any_pickle_under_256_mb(program, refusal, tmp_path, opcodes):
    content = opcodes * (65 * 2**20 // len(opcodes))
    assert "beyond a limit" in refusal(content)
    assert peak_mb(program, write(tmp_path / "a", content), status=1) < 256


def test_a_large_flight_recorder_dump_is_read_in_under_256_mb(program, tmp_path):
    frames = [{"name": f"f{n}", "filename": "train.py", "line": n} for n in range(30)]
    ids = ["record_id", "collective_seq_id", "p2p_seq_id", "op_id", "pg_id"]
    times = ["time_created_ns", "time_discovered_started_ns", "time_discovered_completed_ns"]
    entries = [
        {
            **dict.fromkeys(ids, n),
            **dict.fromkeys(times, 2**60 + n),
            **{key: [[4096, n]] for key in ("input_sizes", "output_sizes")},
            **{key: ["BFloat16"] for key in ("input_dtypes", "output_dtypes")},
            "profiling_name": "nccl:all_reduce",
            "state": "completed",
            "frames": frames[:],
        }
        for n in range(120_000)
    ]
    path = write(tmp_path / "dump", pickle.dumps({"entries": entries}, 2))
    assert path.stat().st_size > 25 * 2**20
    assert peak_mb(program, path, status=0) < 256


@needs_reference
def test_real_flight_recorder_dumps(read):
    class PlainData(pickle.Unpickler):
        def find_class(self, module, name):
            raise AssertionError(f"the dump names {module}.{name}")

    paths = sorted(REFERENCE.glob("timing/flight-recorder/*/dumps/*"))
    assert paths
    for path in paths:
        content = path.read_bytes()
        assert read(content) == PlainData(io.BytesIO(content)).load()
