"""The project builds and runs from a clone, and from its source archive."""

import shutil

import pytest
from installing import ENVIRONMENT, check_main_job, files_under, output
from support import ROOT

QUICK_MAKE = ["make", "CFLAGS=-O0"]


def unpacked_archive(project, folder):
    output("make", "dist-source", f"BUILD={folder}", cwd=project)
    (archive,) = folder.glob("dist/trenddb-*.tar.gz")
    output("tar", "-xf", archive, "-C", folder)
    return folder / archive.name.removesuffix(".tar.gz")


def test_a_clone_does_the_main_job(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is no git checkout")
    clone = tmp_path / "a clone"
    output("git", "clone", "--depth", "1", ROOT.as_uri(), clone)
    output(*QUICK_MAKE, cwd=clone)
    assert output("git", "status", "--porcelain", cwd=clone) == ""
    check_main_job(clone / "build/trenddb", clone / "build/trenddb", tmp_path)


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
