"""make install, make uninstall and the Debian package, and the files that they place."""

import re
import shutil

import pytest
from installing import (
    ENTRY_POINT,
    GENERIC_ENTRY_POINT,
    check_main_job,
    files_under,
    library_packages,
    output,
    shell,
    symbols,
)
from manual import examples
from support import BUILD, SAMPLES, plain, trenddb, value

VERSION = trenddb("--version").stdout.split()[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    (example,) = examples("install.md", "From source")
    assert shell(example, HOME=home).splitlines()[-1] == VERSION
    return home / ".local"


def test_the_installed_files_do_the_main_job(prefix, tmp_path):
    check_main_job(prefix / "bin/trenddb", prefix / "lib/trenddb", tmp_path)


def test_uninstall_removes_what_install_placed_and_no_more(tmp_path):
    root = tmp_path / "Jo's root"
    neighbour = root / "opt/R&D tools/bin/other"
    neighbour.parent.mkdir(parents=True)
    neighbour.touch()
    variables = f'DESTDIR="{root}" PREFIX="/opt/R&D tools"'

    shell(f"umask 077; make install {variables}")
    prefix = root / "opt/R&D tools"
    assert files_under(prefix) >= {
        *["bin/trenddb", "lib/trenddb.so", "lib/libtrenddb.a", "include/trenddb.h"],
        *["share/man/man1/trenddb.1", "share/trenddb/datasette.yaml"],
        *["share/trenddb/spark/sources.sql", "share/trenddb/spark/registry.def"],
    }
    assert all(path.stat().st_mode & 0o004 for path in (prefix / "share").rglob("*"))
    job = "share/trenddb/spark/trenddb_spark.py"
    for name in ["lib/pkgconfig/trenddb.pc", "share/man/man1/trenddb.1", job]:
        text = (prefix / name).read_text()
        assert "/opt/R&D tools/lib" in text and str(root) not in text

    shell(f"make uninstall {variables}")
    assert files_under(root) == {"opt/R&D tools/bin/other"}
    assert not list(root.rglob("trenddb"))


def test_the_links_of_the_installed_manual_lead_to_files(prefix):
    links = [
        page.parent / path
        for page in (prefix / "share/doc/trenddb").rglob("*.md")
        for path in re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    ]
    assert links
    assert [link for link in links if not link.exists()] == []


def test_the_man_page_has_every_command_and_flag(prefix):
    page = prefix / "share/man/man1/trenddb.1"
    complaints = output("sh", "-c", f"mandoc -T lint -W warning '{page}' || true").splitlines()
    assert [line for line in complaints if "date" not in line] == []
    text = re.sub(".\b", "", output("mandoc", "-T", "ascii", "-O", "width=500", page))
    sections = {part.split()[0]: part.split() for part in re.split(r"\n   trenddb ", text)[1:]}

    commands = re.findall(r"^  trenddb (\S+)", trenddb("--help").stdout, re.M)
    assert list(sections) == commands and "load" in commands
    for command in commands:
        words = trenddb(command, "--help").stdout.split()[2:]
        assert sections[command][: len(words)] == words
    assert re.search(r"^ +--scope FROM TO\n +keep the dump entries", text, re.M)


def test_the_libraries_export_only_the_entry_points(prefix):
    assert symbols("--dynamic", prefix / "lib/trenddb.so") == [GENERIC_ENTRY_POINT, ENTRY_POINT]
    assert symbols("--extern-only", prefix / "lib/libtrenddb.a") == [ENTRY_POINT]
    assert "libsqlite3" not in output("objdump", "--private-headers", prefix / "lib/trenddb.so")


DIRECT_CALL = "rc = sqlite3_trenddb_init(db, &message, NULL)"
AUTOMATIC = (
    "sqlite3_close(db), sqlite3_auto_extension((void (*)(void))sqlite3_trenddb_init),"
    ' rc = sqlite3_open("run.trend.db", &db)'
)


@pytest.mark.parametrize("sqlite", ["-lsqlite3", "-l:libsqlite3.a -lm"])
@pytest.mark.parametrize("call", [DIRECT_CALL, AUTOMATIC], ids=["direct", "automatic"])
def test_a_program_links_the_static_library(prefix, tmp_path, call, sqlite):
    program, build = examples("install.md", "Static library")
    assert DIRECT_CALL in program
    rival = "void td_fail(void) { __builtin_trap(); }"
    (tmp_path / "load.c").write_text(f"{program.replace(DIRECT_CALL, call)}\n{rival}\n")
    shutil.copytree(SAMPLES / "nan-run", tmp_path / "dump")

    build = build.replace("-lsqlite3", sqlite)
    shell(f"{build}\n./load", cwd=tmp_path, PKG_CONFIG_PATH=prefix / "lib/pkgconfig")
    with plain(tmp_path / "run.trend.db") as db:
        assert value(db, "SELECT count(*) FROM tensors") == 5880


@pytest.fixture(scope="module")
def package():
    shell(examples("install.md", "Packages")[0])
    (path,) = (BUILD / "dist").glob(f"trenddb_{VERSION}_*.deb")
    return path


def test_the_package_does_the_main_job(package, tmp_path):
    root = tmp_path / "root"
    output("dpkg-deb", "--extract", package, root)
    (extension,) = root.rglob("trenddb.so")
    check_main_job(root / "usr/bin/trenddb", extension, tmp_path)

    searched = re.findall(r"(\S+) \(system search path\)", output("ld.so", "--help"))
    assert f"/{extension.parent.relative_to(root)}" in searched
    example = examples("install.md", "Packages")[1]
    assert shell(example, cwd=tmp_path, LD_LIBRARY_PATH=extension.parent) == f"{VERSION}\n"


def runtime_package(development_package):
    """The package of a library itself, whose exact version that of its headers requires."""
    depends = output("dpkg-query", "--show", "--showformat=${Depends}", development_package)
    return re.search(r"(\S+) \(= ", depends)[1]


def test_the_package_names_its_libraries_and_belongs_to_root(package):
    depends = output("dpkg-deb", "--field", package, "Depends").strip().split(", ")
    names = {each.split()[0] for each in depends}
    assert names == {"libc6", *map(runtime_package, library_packages())}
    assert "libsqlite3-0 (>= 3.37)" in depends
    entries = output("dpkg-deb", "--contents", package).splitlines()
    assert {entry.split()[1] for entry in entries} == {"root/root"}
