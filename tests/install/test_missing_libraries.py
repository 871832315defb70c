"""What make does on a machine that lacks a library. The compiler and Debian's tools are mocks."""

import shutil
import subprocess

import pytest
from installing import ENVIRONMENT, library_packages
from support import ROOT

# It fails if its arguments or its source have a word from the file `absent`, and builds no object.
COMPILER = """
for word in "$@"; do
    case $word in
    -c) echo compiling >>log && exit 1 ;;
    *.c) ! grep -qFf absent "$word" || exit 1 ;;
    *) ! grep -qxFe "$word" absent || exit 1 ;;
    esac
done
"""
TOOLS = {
    "mock-cc": COMPILER,
    "id": "echo 1000",
    "sudo": 'echo sudo >>log && exec "$@"',
    "apt-get": 'echo "apt-get $*" >>log && case $1 in install) : >absent ;; esac',
    "dpkg-query": "echo dpkg-query >>log && test ! -s absent && echo install ok installed",
}


def make(folder, absent, *goals):
    """The complaints of make, and the log of the mocks."""
    (folder / "absent").write_text("".join(f"{word}\n" for word in absent))
    (folder / "log").touch()
    for name, script in TOOLS.items():
        (folder / name).write_text(f"#!/bin/sh\ncd '{folder}'\n{script}\n")
        (folder / name).chmod(0o755)
    result = subprocess.run(
        [shutil.which("make"), "-j2", "CC=mock-cc", f"BUILD={folder}/build", *goals],
        cwd=ROOT,
        env=ENVIRONMENT | {"PATH": f"{folder}:{ENVIRONMENT['PATH']}"},
        capture_output=True,
        text=True,
    )
    assert result.returncode != 0
    return result.stderr, (folder / "log").read_text().splitlines()


@pytest.mark.parametrize("goals", [[], ["static"], ["install"]])
def test_make_names_what_is_missing_and_installs_nothing(tmp_path, goals):
    message, log = make(tmp_path, ["<yaml.h>", "-lz"], f"PREFIX={tmp_path}", *goals)
    assert "without:\n  the header yaml.h\n  the library libz\nOn Debian" in message
    assert "  sudo apt-get install libyaml-dev zlib1g-dev\n" in message
    assert log == []


def test_the_manual_shows_the_message(tmp_path):
    message, _ = make(tmp_path, ["<yaml.h>"])
    advice = message[: message.index("make: ***")]
    assert f"~~~text\n{advice}~~~" in (ROOT / "docs/install.md").read_text()


def test_make_names_a_compiler_that_does_not_work(tmp_path):
    message, log = make(tmp_path, ["<stdio.h>"])
    assert "a working C compiler (mock-cc)" in message and "apt-get install gcc" in message
    assert log == []


@pytest.mark.parametrize("goal", ["demo", "test"])
def test_demo_and_test_install_the_libraries_before_they_compile(tmp_path, goal):
    message, log = make(tmp_path, ["<yaml.h>", "-lz"], goal)
    (installation,) = [line for line in log if line.startswith("apt-get install")]
    assert set(installation.split()) >= {"gcc", "sqlite3", *library_packages()}
    assert log[log.index(installation) - 1] == "sudo"
    assert log.index(installation) < log.index("compiling")
    assert "cannot be built" not in message
