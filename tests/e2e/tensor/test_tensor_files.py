"""trend_tensor and trend_tensor_info on constructed files."""

import io
import json
import math
import os
import pickle
import random
import sqlite3
import struct
import sys
import types
import zipfile

import pytest
from builders import write
from support import column, rows, value
from tensor_builders import (
    call,
    npy_header,
    packed,
    pt_members,
    viewed,
    write_archive,
    write_npy,
    write_pt,
)

SOUND = pt_members(packed(range(6)), (2, 3), (3, 1))


def values(db, path):
    return column(db, "SELECT value FROM trend_tensor(?)", str(path))


def refusal(db, path):
    with pytest.raises(sqlite3.OperationalError) as error:
        values(db, path)
    assert str(error.value).startswith(f"trend_tensor: {path}: ")
    return str(error.value)


def test_rows_have_their_position_and_indices(db, run):
    path = str(write_npy(run / "a.npy", [1, 2, 3, 4], (2, 1, 2), "<i2", fortran=True, version=3))
    assert rows(db, "SELECT * FROM trend_tensor(?)", path) == [
        (0, "[0,0,0]", 1, None),
        (1, "[0,0,1]", 3, None),
        (2, "[1,0,0]", 2, None),
        (3, "[1,0,1]", 4, None),
    ]
    info = json.loads(value(db, "SELECT trend_tensor_info(?)", path))
    assert info == {"dtype": "int16", "shape": [2, 1, 2], "stride": [1, 2, 2], "offset": 0}


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("kind", "numbers"),
    [
        *((f"i{size}", [-(256**size) // 2, 256**size // 2 - 1]) for size in (1, 2, 4, 8)),
        *((f"u{size}", [1, 256**size - 1]) for size in (1, 2, 4)),
        ("u8", [2**63 - 1, 2.0**63]),
        ("b1", [1, 0]),
        ("f4", [2.0**-149, -math.inf]),
        ("f8", [0.1, 5e-324]),
    ],
)
def test_extremes_of_each_type_stay_exact(db, run, order, kind, numbers):
    stored = numbers if kind[0] == "f" else list(map(int, numbers))
    read = values(db, write_npy(run / "a.npy", stored, descr=order + kind))
    assert list(map(repr, read)) == list(map(repr, numbers))


@pytest.mark.parametrize("descr", ["<c8", ">c16"])
def test_complex_elements_have_two_parts(db, run, descr):
    path = write_npy(run / "a.npy", range(600), (300,), descr)
    read = rows(db, "SELECT value, imaginary FROM trend_tensor(?)", str(path))
    assert read == [(i, i + 1) for i in range(0, 600, 2)]


@pytest.mark.parametrize(
    ("dtype", "size", "wider"),
    [("HalfStorage", 2, "<e"), ("BFloat16Storage", 2, "<f"), ("float8_e5m2", 1, "<e")],
)
def test_every_pattern_of_a_shortened_ieee_float(db, run, dtype, size, wider):
    patterns = [bits.to_bytes(size, "little") for bits in range(256**size)]
    path = write_pt(run / "a.pt", b"".join(patterns), (len(patterns),), (1,), dtype=dtype)
    numbers = [struct.unpack(wider, p.rjust(struct.calcsize(wider), b"\0"))[0] for p in patterns]
    assert values(db, path) == [None if math.isnan(number) else number for number in numbers]


@pytest.mark.parametrize(
    ("dtype", "known"),
    [
        ("e4m3fn", {1: 2**-9, 0x38: 1, 0x7E: 448, 0x7F: None, 0x80: 0, 0xFE: -448, 0xFF: None}),
        ("e4m3fnuz", {1: 2**-10, 0x40: 1, 0x7F: 240, 0x80: None, 0xFF: -240}),
        ("e5m2fnuz", {1: 2**-17, 0x40: 1, 0x7F: 57344, 0x80: None, 0xFF: -57344}),
        ("e8m0fnu", {0: 2**-127, 127: 1, 254: 2**127, 255: None}),
    ],
)
def test_landmarks_of_the_other_float8_types(db, run, dtype, known):
    path = write_pt(run / "a.pt", bytes(known), (len(known),), (1,), dtype=f"float8_{dtype}")
    assert values(db, path) == list(known.values())


@pytest.mark.parametrize(
    ("shape", "stride", "offset"),
    [
        ((1200, 1000), (1, 1200), 0),
        ((70000,), (3,), 5),
        ((30, 40), (2000, 50), 7),
        ((50, 3, 700), (0, 1, 3), 0),
        ((300, 300), (1, 1), 1),
        ((7, 1, 50, 30, 9), (50, 2**62, 1, 3150, 350), 0),
    ],
)
def test_views_come_in_row_major_order(db, run, shape, stride, offset):
    numbers = range(offset + 1 + sum((n - 1) * step for n, step in zip(shape, stride, strict=True)))
    path = write_pt(run / "a.pt", packed(numbers), shape, stride, offset)
    assert values(db, path) == viewed(numbers, shape, stride, offset)


def test_big_endian_storage_in_a_zip64_archive(db, run, monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 4)  # moves sizes and offsets to their wide fields
    members = SOUND | {"byteorder": "big", "data/0": packed(range(6), ">f4")}
    assert values(db, write_archive(run / "a.pt", members)) == list(range(6))


def npy(descr="<f4", shape="(2,)"):
    return npy_header(f"{{'descr': {descr!r}, 'fortran_order': False, 'shape': {shape}}}")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"a,b,c,d\n", "neither a .npy nor a .pt"),
        (b"\x80\x02\x8a\x0a" + bytes(20), "bare pickle"),
        (npy() + bytes(7), "7 bytes do not hold all 2 float32"),
        (npy("|O") + bytes(16), "'|O' cannot be read"),
        (npy("|f4") + bytes(8), "'|f4' cannot be read"),
        (npy([("a", "<f4")]), "plain array"),
        (npy(shape="(-2,)"), "plain array"),
        (npy(shape=(1,) * 65) + bytes(4), "plain array"),
        (npy(shape=(2**32, 2**32)), "more than 2^40"),
        (npy_header("{'descr': '<f4'}"), "lacks"),
        (npy_header("{}", version=4), "version 4"),
    ],
)
def test_other_files_are_refused_with_the_cause(db, run, content, cause):
    assert cause in refusal(db, write(run / "a.npy", content))


@pytest.mark.parametrize(
    ("members", "cause"),
    [
        ({"data.pkl": SOUND["data.pkl"]}, "no member data/0"),
        ({"a.npy": b""}, "no member data.pkl"),
        (SOUND | {"byteorder": "middle"}, "byte order"),
        (SOUND | {"data.pkl": b"\x80\x02}."}, "holds a dict, not one tensor"),
        (SOUND | {"data.pkl": b"\x80\x02\xff."}, "opcode 0xff"),
        (SOUND | {"data.pkl": call("builtins.print", "hello") + b"."}, "names builtins.print"),
        (SOUND | {"data.pkl": b"K\x01."}, "does not describe a tensor"),
        (SOUND | {"data.pkl": SOUND["data.pkl"][:-1]}, "ends early"),
        *((SOUND | {"data.pkl": bad}, "malformed") for bad in (b".", b"t", b"h\0", b"(\x85", b"R")),
        (pt_members(bytes(24), (2, 3), (3, 1), 1), "do not hold"),
        (pt_members(bytes(24), (2, 3), (2**62, 2**62)), "do not hold"),
        (pt_members(bytes(24), (2,), (1,), 2**63 - 1), "do not hold"),
        (pt_members(bytes(24), (2, 3), (-3, 1), 3), "does not describe"),
        (pt_members(bytes(24), (2, 3), (1,)), "does not describe"),
        (pt_members(bytes(24), (2,), (1,), 2**64), "beyond 64 bits"),
        (pt_members(bytes(24), (2,), (1,), dtype="QInt8Storage"), "torch.QInt8Storage"),
    ],
)
def test_archives_of_anything_but_a_tensor_are_refused(db, run, members, cause):
    assert cause in refusal(db, write_archive(run / "a.pt", members))


def test_compressed_and_missing_files_and_pipes_are_refused(db, run):
    assert "compressed" in refusal(db, write_archive(run / "a.pt", SOUND, zipfile.ZIP_DEFLATED))
    assert "No such file" in refusal(db, run / "b.pt")
    os.mkfifo(run / "c.pt")
    assert "not a regular file" in refusal(db, run / "c.pt")
    with pytest.raises(sqlite3.OperationalError, match="needs the path"):
        db.execute("SELECT * FROM trend_tensor(NULL)")


def test_a_cut_file_is_refused_and_a_mutated_one_does_no_harm(db, run):
    chance = random.Random(5)
    for path in (write_archive(run / "a.pt", SOUND), write_npy(run / "a.npy", range(6))):
        content = path.read_bytes()
        for size in range(len(content)):
            refusal(db, write(path, content[:size]))
            write(path, content[:size] + chance.randbytes(1) + content[size + 1 :])
            try:
                assert len(values(db, path)) <= 6
            except sqlite3.OperationalError as error:
                assert str(path) in str(error)


def test_a_file_that_shrinks_while_it_is_read_is_an_error(db, run):
    path = write_npy(run / "a.npy", range(100_000))
    cursor = db.execute("SELECT value FROM trend_tensor(?)", (str(path),))
    os.truncate(path, 1000)
    with pytest.raises(sqlite3.OperationalError, match=r"a\.npy: byte \d+: the file shrank"):
        cursor.fetchall()


@pytest.mark.parametrize(
    "query",
    ["* FROM trend_tensor('a')", "* FROM trend_tensor_diff('a', 'b')", "trend_tensor_info('a')"],
)
def test_a_stored_view_cannot_read_files(db, query):
    db.execute(f"CREATE VIEW v AS SELECT {query}")
    with pytest.raises(sqlite3.OperationalError, match="unsafe use"):
        db.execute("SELECT * FROM v")


def changed(path, old, new):
    content = path.read_bytes()
    assert content.count(old) == 1
    return write(path, content.replace(old, new))


@pytest.mark.parametrize("damaged", [1, 99_999])
def test_a_changed_element_fails_the_crc_even_outside_the_view(db, run, damaged):
    sound = write_pt(run / "b.pt", packed(range(100_000)), (3,), (1,))
    path = write(run / "a.pt", sound.read_bytes())
    changed(path, packed([damaged - 1, damaged]), packed([damaged - 1, -1]))
    start = sound.read_bytes().index(packed(range(3)))
    cause = f"byte {start}: the file is damaged: the next 400000 bytes do not match their CRC-32"
    assert cause in refusal(db, path)
    for pair in [(path, sound), (sound, path)]:
        with pytest.raises(sqlite3.OperationalError, match=f"a.pt: {cause}"):
            rows(db, "SELECT * FROM trend_tensor_diff(?, ?)", *map(str, pair))
    assert json.loads(value(db, "SELECT trend_tensor_info(?)", str(path)))["shape"] == [3]


def test_a_changed_pickle_fails_the_crc(db, run):
    path = changed(write_archive(run / "a.pt", SOUND), b"npu:0", b"npu:1")
    assert "do not match their CRC-32" in refusal(db, path)


def test_an_archive_saved_without_crcs_is_read(db, run, monkeypatch):
    monkeypatch.setattr(zipfile, "crc32", lambda *_: 0)
    assert values(db, write_archive(run / "a.pt", SOUND)) == list(range(6))


def test_elements_that_look_like_zip_records_are_only_elements(db, run):
    storage = b"PK\5\6" + bytes(18) + b"PK\6\7" + bytes(16) + b"PK\5\6" + bytes(18)
    path = write_pt(run / "a.pt", storage, (len(storage),), (1,), dtype="ByteStorage")
    assert values(db, path) == list(storage)
    assert values(db, write_pt(run / "b.pt", b"", (0,), (1,))) == []


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_each_protocol_of_pythons_pickle(db, run, monkeypatch, protocol):
    def stand_in(module, name):
        made = type(name, (), {"__module__": module})
        monkeypatch.setitem(sys.modules, module, types.SimpleNamespace(**{name: made}))
        return made

    storage_class = stand_in("torch", "FloatStorage")
    rebuild = stand_in("torch._utils", "_rebuild_tensor_v2")

    class Tensor:
        def __init__(self, *metadata):
            self.metadata = metadata

        def __reduce__(self):
            return rebuild, (storage_class(), 1, (2, 2), (1, 3), False, {}, *self.metadata)

    class Pickler(pickle.Pickler):
        def persistent_id(self, item):
            is_storage = isinstance(item, storage_class)
            return ("storage", storage_class, "0", "cpu", 6) if is_storage else None

    def saved(tensor):
        content = io.BytesIO()
        Pickler(content, protocol).dump(tensor)
        return write_archive(run / "a.pt", SOUND | {"data.pkl": content.getvalue()})

    assert values(db, saved(Tensor())) == [1, 4, 2, 5]
    assert values(db, saved(Tensor({"neg": True}))) == [-1, -4, -2, -5]
