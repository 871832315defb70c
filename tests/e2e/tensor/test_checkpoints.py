"""The forms in which tensors are saved, and the comparison of two checkpoints."""

import json
import math
import pickletools
import shutil
import sqlite3
import struct
import zipfile

import pytest
from builders import write
from support import REFERENCE, ROOT, column, loaded, needs_reference, rows, trenddb
from tensor_builders import (
    call,
    named,
    npy_header,
    packed,
    pickled,
    tensor_pickle,
    write_archive,
    write_safetensors,
)

SAVED = ROOT / "tests/data/examples/checkpoints"
NPU_METADATA = b"}(" + pickled("npu_format_/ND") + b"\x88u"
PLAIN = tensor_pickle((3,), (1,))
ARGUMENTS = PLAIN.removeprefix(named("torch._utils._rebuild_tensor_v2"))[:-1]


def diff(db, target, golden, columns="name, status"):
    return rows(db, f"SELECT {columns} FROM trend_checkpoint_diff(?, ?)", str(target), str(golden))


def values(db, path):
    return column(db, "SELECT value FROM trend_tensor(?)", str(path))


def saved(path, pickle, numbers=(1, 2, 3)):
    return write_archive(path, {"data.pkl": b"\x80\x02" + pickle + b".", "data/0": packed(numbers)})


def as_dict(members):
    return b"}(" + b"".join(pickled(key) + item for key, item in members.items()) + b"u"


def subclass(function, arguments, attributes=b"}"):
    outer = "torch._tensor._rebuild_from_type_v2"
    return call(outer, named(function), named("mine.Tensor"), arguments, attributes)


FORMS = {
    "npu": PLAIN[:-2] + NPU_METADATA + b"tR",
    "older npu": call("torch_npu.utils.storage._rebuild_npu_tensor")[:-3] + ARGUMENTS + b"R",
    "subclass": subclass("torch._utils._rebuild_tensor_v2", ARGUMENTS),
    "parameter": call("torch._utils._rebuild_parameter_with_state", PLAIN, 1, b"}", b"}"),
    "dtensor": subclass(
        "torch._utils._rebuild_wrapper_subclass", (), (b"N", as_dict({"_local_tensor": PLAIN}))
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_of_a_tensor(db, run, form):
    assert values(db, saved(run / "a.pt", FORMS[form])) == [1, 2, 3]


def test_mindspores_bfloat16(db, run):
    header = npy_header("{'descr': '<E2', 'fortran_order': False, 'shape': (2,)}")
    assert values(db, write(run / "a.npy", header + b"\x80\x3f\x20\xc0")) == [1, -2.5]


def test_views_and_subclasses_of_pytorch_equal_their_plain_copies(db):
    result = trenddb("compare", SAVED / "forms.pt", SAVED / "forms.safetensors").stdout
    assert result == "Compared 13 tensors: none differs.\n"


def test_the_command_gives_the_rows_of_the_function(db):
    paths = SAVED / "target.pt", SAVED / "golden.safetensors"
    expected = [
        ("model.fc.bias", "values differ", 1 / 5, 1),
        ("model.fc.weight", "values differ", 0.5 / math.sqrt(91), 0.5),
        ("moments.0", "only in target", None, None),
    ]
    columns = ["name", "status", "rel_err", "max_abs_err"]
    assert diff(db, *paths, ", ".join(columns)) == expected
    listed = json.loads(trenddb("compare", *paths, "--json").stdout)["differences"]
    assert [row["name"] for row in listed] == [row[0] for row in expected]


def test_the_worst_come_first(db, run):
    names = ["dtype", "same", "small", "large", "shape", "nan", "inf"]
    golden = {name: ("F32", [2], packed([1, 2])) for name in [*names, "gone", "odd"]}
    golden["inf"] = ("F32", [2], packed([1, math.inf]))
    target = {
        "odd": ("F4", [2], b"x"),
        "dtype": ("F64", [2], packed([1, 2], "<f8")),
        "same": golden["same"],
        "small": ("F32", [2], packed([1, 2.001])),
        "large": ("F32", [2], packed([1, 3])),
        "shape": ("F32", [1, 2], packed([1, 2])),
        "nan": ("F32", [2], packed([math.nan, 2])),
        "inf": ("F32", [2], packed([1, -math.inf])),
    }
    paths = write_safetensors(run / "a", target), write_safetensors(run / "b", golden)
    order = ["nan", "inf", "shape", "large", "small", "gone", "odd", "dtype"]
    assert [name for name, _ in diff(db, *paths)] == order


def test_many_views_of_one_storage(db, run):
    views = as_dict({f"w{i}": tensor_pickle((1,), (1,), i) for i in range(600)})
    target = saved(run / "a.pt", views, [*range(599), 0])
    golden = saved(run / "b.pt", views, range(600))
    assert diff(db, target, golden) == [("w599", "values differ")]
    write(golden, golden.read_bytes().replace(packed([598]), packed([0])))
    with pytest.raises(sqlite3.OperationalError, match=r"b\.pt: .*CRC-32"):
        diff(db, target, golden)


def test_nothing_is_called_and_no_tensor_is_passed_over(db, run):
    members = {
        "trap": call("os.mkdir", str(run / "made")),
        "sparse": call("torch._utils._rebuild_sparse_tensor", PLAIN),
        "a.b": PLAIN,
        "a": as_dict({"b": tensor_pickle((1,), (1,), 2)}),
    }
    paths = [saved(run / f"{last}.pt", as_dict(members), (1, 2, last)) for last in (3, 4)]
    expected = [("a.b#2", "values differ"), ("a.b", "values differ"), ("sparse", "not read")]
    assert diff(db, *paths) == expected
    assert not (run / "made").exists()


@pytest.mark.parametrize(
    ("tensors", "cause"),
    [
        ({}, "holds no tensor"),
        ({"a": ("F32", [3], bytes(8))}, "do not fit its shape"),
        ({"a": ("F32", [-2], bytes(8))}, "lacks a sound"),
        ({"a": ("F4", [2], bytes(1))}, "'F4' cannot be read"),
        (dict.fromkeys("ab", ("U8", [1], b"x")), "more than one tensor"),
    ],
)
def test_a_safetensors_file_is_refused_with_the_cause(db, run, tensors, cause):
    with pytest.raises(sqlite3.OperationalError, match=cause):
        values(db, write_safetensors(run / "a", tensors))


def test_a_cut_or_oversized_safetensors_file_is_refused(db, run):
    content = write_safetensors(run / "a", {"a": ("F32", [2], packed([1, 2]))}).read_bytes()
    assert values(db, run / "a") == [1, 2]
    for size in range(1, len(content)):
        with pytest.raises(sqlite3.OperationalError, match=r"ends early|neither"):
            values(db, write(run / "a", content[:size]))
    with pytest.raises(sqlite3.OperationalError, match="over 16 MB"):
        values(db, write(run / "a", struct.pack("<Q", 2**30) + b"{}"))


def save_as_on_an_npu(path):
    """Adds the metadata before the end of the outermost tuple of arguments."""
    with zipfile.ZipFile(path) as archive:
        members = {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}
    old = members["data.pkl"]
    end = max(at for opcode, _, at in pickletools.genops(old) if opcode.name == "TUPLE")
    path.unlink()
    write_archive(path, members | {"data.pkl": old[:end] + NPU_METADATA + old[end:]})


@needs_reference
def test_a_dump_in_the_npus_form_compares_as_before(run):
    case = REFERENCE / "compare/tensor"
    shutil.copytree(case / "target", run / "npu", copy_function=shutil.copyfile)
    for folder in (run / "npu").rglob("dump_tensor_data"):
        folder.chmod(0o755)
    files = list((run / "npu").rglob("*.pt"))
    for path in files:
        save_as_on_an_npu(path)
    trenddb("load", run / "golden.db", case / "golden")
    results = []
    for target in (case / "target", run / "npu"):
        db = loaded(target)
        db.execute("ATTACH ? AS golden", [str(run / "golden.db")])
        results.append(rows(db, "SELECT * FROM trend_compare('main', 'golden')"))
        assert (
            len(rows(db, "SELECT 1 FROM trend_compare('main', 'golden') WHERE cosine NOTNULL")) > 9
        )
    assert len(files) > 9 and results[0] == results[1]
