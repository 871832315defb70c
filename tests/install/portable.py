"""The wheel and the portable archive of one machine; `make test-wheel` says which."""

import base64
import csv
import email
import hashlib
import os
import platform
import subprocess
import sys
import zipfile

import pytest
from builders import forward, write_dump
from installing import check_main_job, files_under, library_packages, output, pip_install
from manual import examples
from support import ROOT, SAMPLES
from tensor_builders import packed, write_pt

MACHINE = os.environ["TRENDDB_MACHINE"]
DIST = ROOT / os.environ["TRENDDB_DIST"]
OLD_GLIBC = ROOT / os.environ["TRENDDB_SYSROOT"] / "lib64"
(WHEEL,) = DIST.glob(f"trenddb-*-py3-none-manylinux_2_28_{MACHINE}.whl")
VERSION = WHEEL.name.split("-")[1]
INFO = f"trenddb-{VERSION}.dist-info"
IS_NATIVE = platform.machine() == MACHINE

native = pytest.mark.skipif(not IS_NATIVE, reason="it is for another machine")


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    output("tar", "-xf", DIST / f"trenddb-{VERSION}-linux-{MACHINE}.tar.gz", cwd=folder)
    (unpacked,) = folder.iterdir()
    return unpacked


@pytest.fixture
def on_old_glibc(archive, tmp_path):
    """Runs the command with glibc 2.28's own loader, and with no library of this system."""
    emulator = [] if IS_NATIVE else [f"qemu-{MACHINE}"]
    loader = [OLD_GLIBC / "ld-2.28.so", "--inhibit-cache", "--library-path", OLD_GLIBC]
    return lambda *words: output(*emulator, *loader, *words, cwd=tmp_path)


def test_the_record_has_the_hash_and_size_of_every_file():
    wheel = zipfile.ZipFile(WHEEL)
    rows = list(csv.reader(wheel.read(f"{INFO}/RECORD").decode().splitlines()))
    assert [row[0] for row in rows] == wheel.namelist()
    assert rows.pop() == [f"{INFO}/RECORD", "", ""]
    for name, digest, size in rows:
        content = wheel.read(name)
        assert digest.startswith("sha256=") and not digest.endswith("=")
        assert base64.urlsafe_b64decode(digest[7:] + "=") == hashlib.sha256(content).digest()
        assert int(size) == len(content)
    tags = email.message_from_bytes(wheel.read(f"{INFO}/WHEEL")).get_all("Tag")
    assert tags == [WHEEL.stem.split("-", 2)[2]]


def test_pip_installs_the_sources_the_archives_files_and_every_licence(archive, tmp_path):
    pip_install(WHEEL, tmp_path, "--no-deps", "--platform", f"manylinux_2_28_{MACHINE}")
    assert (tmp_path / "bin/trenddb").read_bytes() == (archive / "trenddb").read_bytes()
    assert os.access(tmp_path / "bin/trenddb", os.X_OK)
    assert (tmp_path / "trenddb/trenddb.so").read_bytes() == (archive / "trenddb.so").read_bytes()
    sources = {name for name in files_under(ROOT / "python/trenddb") if "__pycache__" not in name}
    assert sources < files_under(tmp_path / "trenddb")

    licences = files_under(archive / "licenses")
    assert {package.replace("-dev", ".txt") for package in library_packages()} < licences
    listed = email.message_from_bytes((tmp_path / INFO / "METADATA").read_bytes())
    assert set(listed.get_all("License-File")) == licences | {"LICENSE"}
    assert files_under(tmp_path / INFO / "licenses") == licences | {"LICENSE"}


@pytest.mark.parametrize("name", ["trenddb", "trenddb.so"])
def test_the_old_glibc_is_all_that_a_file_needs(archive, on_old_glibc, name):
    listing = on_old_glibc("--list", archive / name)
    found = [line.split()[2] for line in listing.splitlines() if "=>" in line]
    assert found and all(path.startswith(str(OLD_GLIBC)) for path in found)


def test_the_extension_exports_only_its_entry_points(archive):
    lines = output("readelf", "--wide", "--dyn-syms", archive / "trenddb.so").splitlines()
    exported = [line.split()[-1] for line in lines if "GLOBAL" in line and " UND " not in line]
    assert sorted(exported) == ["sqlite3_extension_init", "sqlite3_trenddb_init"]


def test_the_command_does_the_main_job_on_the_old_glibc(archive, on_old_glibc):
    command = archive / "trenddb"
    assert "5880 rows" in on_old_glibc(command, "load", "run.db", SAMPLES / "nan-run")
    assert "nonfinite, rank 2, step 1\n" in on_old_glibc(command, "diagnose", "run.db")
    query = "SELECT rank FROM trend_first_nonfinite() LIMIT 1"
    assert on_old_glibc(command, "sql", "run.db", query, "--csv") == "rank\n2\n"


def test_each_library_does_its_work(archive, on_old_glibc, tmp_path):
    command = archive / "trenddb"
    output("gzip", write_dump(tmp_path / "target", {"Torch.a.0.forward": forward(1)}))
    output("zstd", "--rm", write_dump(tmp_path / "golden", {"Torch.b.0.forward": forward(2)}))
    (tmp_path / "names.yaml").write_text("Torch.a.0.forward.output.0: Torch.b.0.forward.output.0")
    on_old_glibc(command, "compare", "target", "golden", "-dm", "names.yaml", "--xlsx")
    (workbook,) = tmp_path.glob("output/*.xlsx")
    assert b"Torch.b.0.forward" in zipfile.ZipFile(workbook).read("xl/worksheets/sheet1.xml")

    write_pt(tmp_path / "t.pt", packed([1.5, -2]), (2,), (1,))
    query = "SELECT value FROM trend_tensor('t.pt')"
    assert on_old_glibc(command, "sql", ":memory:", query, "--csv") == "value\n1.5\n-2.0\n"


@native
def test_the_archive_does_the_main_job_here(archive, tmp_path):
    check_main_job(archive / "trenddb", archive / "trenddb.so", tmp_path)


@native
def test_the_manuals_examples_run(tmp_path):
    (tmp_path / "build").mkdir()
    (tmp_path / "build/dist").symlink_to(DIST)
    (script,) = examples("install.md", "Portable archive")
    assert output("sh", "-ec", script, cwd=tmp_path).split()[-1] == VERSION

    # The wheel is made already, and pip is to install into this folder alone.
    script = examples("install.md", "With pip")[0].removeprefix("make wheel\n")
    path = f"{tmp_path}/site/bin:{os.path.dirname(sys.executable)}:{os.defpath}"
    printed = output("sh", "-ec", script, cwd=tmp_path, PATH=path, PIP_TARGET="site")
    assert printed.endswith(f"trenddb {VERSION}\n")


@native
def test_the_check_names_a_foreign_library_and_a_newer_glibc(tmp_path):
    source = "#include <zlib.h>\nint main(void) { return !zlibVersion(); }"
    (tmp_path / "program.c").write_text(source)
    output("cc", "program.c", "-lz", cwd=tmp_path)
    check = [ROOT / "packaging/check-portable", "2.28", "a.out"]
    result = subprocess.run(check, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr == "a.out needs [libz.so.1]\na.out needs GLIBC_2.34\n"
