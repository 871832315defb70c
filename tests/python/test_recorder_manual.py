"""The recorder's examples in the manual run, and so does its part of the benchmark."""

import re
import runpy
import subprocess
import sys

from support import BUILD, ROOT, trenddb, value


def test_the_first_example_records_and_loads_its_steps(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "recorder.md").read_text()
    names = {}
    exec(re.search(r"^~~~python\n(.*?)^~~~$", page, re.M | re.S)[1], names)
    for table in ("trends WHERE metric = 'grad_reduced'", "curves", "marks"):
        assert value(names["db"], f"SELECT count(DISTINCT step) FROM {table}") == 20


def test_the_tutorial_begins_with_a_job_that_prints_what_it_shows(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "tutorial.md").read_text()
    code, shown, *_ = re.findall(r"^~~~\w+\n(.*?)^~~~$", page, re.M | re.S)
    script = tmp_path / "train.py"
    script.write_text(code)
    runpy.run_path(str(script))
    assert capsys.readouterr().out.replace(str(tmp_path), "/home/user") == shown
    assert shown in trenddb("diagnose", "out").stdout.replace(str(tmp_path), "/home/user")


def test_the_benchmark_prints_its_table(tmp_path):
    command = [sys.executable, "-B", ROOT / "tests/bench/bench.py", "recorder", "--tiny"]
    command += ["--runs", "1", "--build", BUILD, "--data", tmp_path, "--torch", sys.executable]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert re.search(r"^\| `trenddb.Recorder` \|.*% \(\w+ 5%\) \|$", result.stdout, re.M)
    assert len(list(tmp_path.rglob("*.csv"))) == 6
