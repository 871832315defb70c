"""The project builds and runs from a clone, and from its source archive."""

import shutil
import sys

import pytest
from installing import ENVIRONMENT, check_main_job, files_under, output, pip_install
from support import ROOT

QUICK_MAKE = ["make", "CFLAGS=-O0"]


def unpacked_archive(project, folder):
    output("make", "dist-source", f"BUILD={folder}", cwd=project)
    (archive,) = folder.glob("dist/trenddb-*.tar.gz")
    output("tar", "-xf", archive, "-C", folder)
    return folder / archive.name.removesuffix(".tar.gz")


def test_pip_builds_a_clone_without_any_download(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    site, scratch = tmp_path / "site", tmp_path / "a folder"
    scratch.mkdir()
    pip_install(f"git+{ROOT.as_uri()}", site, "--no-clean", CFLAGS="-O0", TMPDIR=scratch)
    (clone,) = scratch.glob("pip-req-build-*")
    assert output("git", "status", "--porcelain", cwd=clone) == ""

    check_main_job(site / "bin/trenddb", site / "trenddb/trenddb.so", tmp_path)
    script = "import trenddb; print(trenddb.connect('run.trend.db').diagnose()[0]['rank'])"
    assert output(sys.executable, "-c", script, cwd=tmp_path, PYTHONPATH=site) == "2\n"


def test_the_sdist_is_the_archive_with_its_metadata(tmp_path):
    script = f"import wheel_builder; print(wheel_builder.build_sdist({str(tmp_path)!r}))"
    name = output(sys.executable, "-B", "-c", script, PYTHONPATH="packaging").split()[-1]
    output("tar", "-xf", name, cwd=tmp_path)
    sdist = tmp_path / name.removesuffix(".tar.gz")
    archive = unpacked_archive(ROOT, tmp_path / "archive")
    assert files_under(sdist) == files_under(archive) | {"PKG-INFO"}
    assert "\nName: trenddb\n" in (sdist / "PKG-INFO").read_text()


def test_the_archive_does_the_main_job_without_git_and_with_the_awk_of_bsd(tmp_path):
    source = unpacked_archive(ROOT, tmp_path / "first")
    files = files_under(source)
    tools = tmp_path / "tools"
    tools.mkdir()
    (tools / "git").symlink_to(shutil.which("false"))
    (tools / "awk").symlink_to(shutil.which("original-awk"))

    output(*QUICK_MAKE, "all", "build/trenddb.1", cwd=source, PATH=f"{tools}:{ENVIRONMENT['PATH']}")
    check_main_job(source / "build/trenddb", source / "build/trenddb", tmp_path)
    assert files_under(unpacked_archive(source, tmp_path / "second")) == files
