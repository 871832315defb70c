"""Writes the seeds of each fuzz target into a folder. All are generated or constructed."""

import argparse
import collections
import gzip
import shutil
import sys
import tempfile
from pathlib import Path
from pickle import dumps

import raw_builder
import small_runs
import tensor_builders as tensors
from builders import write, zstd
from support import ROOT, unpacked

EXAMPLES = ROOT / "tests/data/examples"


def bundle(folder):
    """A folder as fuzz_folder reads it."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return b"".join(f"==> {f.relative_to(folder)}\n".encode() + f.read_bytes() for f in files)


def resaved(*texts):
    """Each text, and the first also as editors and archivers leave it."""
    yield from (text.encode(errors="surrogateescape") for text in texts)
    yield from (texts[0].encode(encoding) for encoding in ("utf-8-sig", "utf-16"))
    yield gzip.compress(texts[0].encode(), mtime=0)
    yield zstd(texts[0].encode())


def json(_):
    return resaved(
        r'{"a": [1, -2.5e+3, true, null, {}], "é\n": {"b": "\ud83d\ude00\"\\", "c": false}}',
        r'[NaN, -Infinity, "\ud800", [[[]]], {"ts": 1760000000123456.789}]',
        r'[{"name": "load("a.pt")", "file": "lib\core\nn.py", "dur": 2,5}, {"name": "b"}]',
        '{"a": inf, "b": -nan(ind), "c": True, "d": N/A, e: 1, f": , "g": [1,], "h": "\udcff\t"}',
    )


def csv(_):
    return resaved(
        'name,step,norm\r\nw,0,1.5\r\n"a,""é""\n",1,nan\r\n',
        "A title\n\nName; Step;Input Shapes;x\nw;1;3,4;1,234\nv;2;;0,5\n;;;\n",
        'name\tstep\t\rw\t"1.234,5"\t\rv\t2',
    )


def npy(scratch):
    yield (EXAMPLES / "tensors/golden.npy").read_bytes()
    for n, code in enumerate(tensors.CODES):
        order, shape = "<>"[n % 2], [(2, 3), (6,), (), (1, 2, 0), (3, 1, 2)][n % 5]
        path = tensors.write_npy(scratch / "a", range(12), shape, order + code, n > 6, 1 + n % 3)
        yield path.read_bytes()


def pt(scratch):
    yield (EXAMPLES / "tensors/target.pt").read_bytes()
    for dtype in ("FloatStorage", "BFloat16Storage", "ComplexFloatStorage", "float8_e5m2"):
        for layout in [((2, 3), (3, 1)), ((3, 2, 2), (1, 0, 3), 2), ((), ())]:
            members = tensors.pt_members(bytes(range(96)), *layout, dtype=dtype)
            yield members["data.pkl"]
        yield tensors.write_archive(scratch / "a", members | {"byteorder": "big"}).read_bytes()


def checkpoint(_):
    yield from (path.read_bytes() for path in sorted((EXAMPLES / "checkpoints").iterdir()))


def pickle(_):
    ordered = collections.OrderedDict(w=(1, -70_000, 2**70), b=[0.5, None, True, b"\xff", "é"])
    ordered.itself = ordered
    objects = [{1}, frozenset("a"), collections.deque([ordered]), argparse.Namespace(lr=0.1)]
    yield from (dumps(objects, protocol) for protocol in (2, 3, 4, 5))
    yield tensors.pt_members(b"", (2, 3), (3, 1))["data.pkl"]


def raw(scratch):
    yield bundle(raw_builder.training(steps=1).write(scratch / "whole", "PROF_1").parent)
    for platform in (1, 5):
        collection = raw_builder.Collection(platform)
        collection.frequency(0, 800)
        collection.kernel("MatMul_1", 2, 1, 2000, 4000, tensors=[(0, 2, 1, 8, 16)])
        collection.counters(2, 1, 4000, 900, range(8))
        collection.flip(2, 5000, 6000)
        folder = scratch / f"platform{platform}"
        collection.write(folder, "PROF_1", slice_bytes=200)
        yield bundle(folder)


def load(scratch):
    for family in small_runs.FAMILIES:
        family(scratch / family.__name__)
        for archive in list(scratch.rglob("*.gz")):
            unpacked(archive, archive.with_suffix(""))
            archive.unlink()
        yield bundle(scratch / family.__name__)


def log(scratch):
    small_runs.curves(scratch)
    yield from resaved(
        (scratch / "train.log").read_text(),
        "{ Epoch:[ 2/ 3], step:[ 4/ 100], loss:[2.5/2.7], time:5.0 ms, overflow cond: True\n",
        "[rank0]:\x1b[31mstep:  2  loss:  8.09  tps: 4,748  mfu: N/A\nvalidate step: 2  loss: 1\n",
        "(Runner pid=42) step:1 - actor/pg_loss:np.float64(-0.01) - actor/lr:1e-06\n",
    )


def curve_table(scratch):
    small_runs.curves(scratch)
    for name in ("metrics.csv", "metrics.jsonl", "trainer_state.json"):
        yield from resaved((scratch / name).read_text())
    yield b"Wall time;Step;tag;Value\r\n1;2;loss;3,5\r\n"


def events(scratch):
    small_runs.curves(scratch)
    for path in sorted(scratch.glob("tb/*")):
        rest, listed = path.read_bytes(), b"+"
        yield rest
        while rest:
            listed += rest[:1] + rest[12 : 12 + rest[0]]
            rest = rest[16 + rest[0] :]
        yield listed


def keys(_):
    yield from b"""
        Module.model.layers.3.mlp.Linear.forward.0 Cell.net.0.Dense.backward.12.input.0.1
        Functional.linear.7.forward.output.0 Module.head.Linear.parameters_grad.1 loss.0.debug
        0:decoder.layers.0.weight blocks.1.grad_output.0 0-7,16,100- 3,2,1-2
    """.split()


def number(_):
    yield from b"""
        0 -1.5 +.5e-3 1760000000123456.789 9007199254740993 1.7976931348623157e308 4.9e-324
        2.2250738585072011e-308 0.30000000000000004 123456789012345678901234567890 NaN -Infinity
    """.split()


TARGETS = (
    json,
    csv,
    npy,
    pt,
    checkpoint,
    pickle,
    raw,
    load,
    keys,
    number,
    log,
    curve_table,
    events,
)

if __name__ == "__main__":
    for target in TARGETS:
        folder = Path(sys.argv[1]) / target.__name__
        shutil.rmtree(folder, ignore_errors=True)
        with tempfile.TemporaryDirectory() as scratch:
            for n, seed in enumerate(target(Path(scratch))):
                write(folder / str(n), seed)
