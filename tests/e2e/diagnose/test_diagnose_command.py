"""trenddb diagnose on a folder, its flags, and what a clean result says."""

import json

import pytest
from builders import damage, write_dump, write_grid
from noisy_run import NoisyRun
from support import SAMPLES, column, loaded, trenddb

SPIKE_RUN = SAMPLES / "spike-run"


def kinds(*words, status=0):
    printed = trenddb("diagnose", *words, "--json", status=status).stdout
    return [finding["kind"] for finding in json.loads(printed)]


def test_folder_is_diagnosed_and_narrowed():
    assert kinds(SPIKE_RUN) == ["spike"]
    assert kinds(SPIKE_RUN, "--steps", "0-16") == []


@pytest.mark.parametrize(("gravity", "status"), [("warning", 4), ("error", 0)])
def test_fail_on(gravity, status):
    assert kinds(SPIKE_RUN, "--fail-on", gravity, status=status) == ["spike"]


@pytest.mark.parametrize(
    ("flags", "says"), [(["--fail-on", "info"], "warning or error"), (["--save"], "a database")]
)
def test_wrong_usage(flags, says):
    assert says in trenddb("diagnose", SPIKE_RUN, *flags, status=2).stderr


def test_refused_file_shows_in_the_exit_status(run):
    write_grid(run, [0], range(2))
    damage(write_dump(run, step=2))
    assert "file" in kinds(run, status=3)


def test_clean_result_lists_what_was_checked_and_what_the_rest_would_take(run):
    NoisyRun("grad_reduced", ranks=2, steps=12).write(run)
    checked, unchecked = trenddb("diagnose", run).stdout.split("Not checked:")
    assert "  replicas that part\n" in checked and "optimizer" not in checked
    assert "  lost optimizer state: it takes the monitor's mv_distribution" in unchecked
    assert "replicas that part: it takes" in trenddb("diagnose", run, "--ranks", "1").stdout


def test_second_moment_that_was_rounded_away_is_not_checked(run):
    query = "SELECT is_checked FROM trend_checks() WHERE name = 'lost optimizer state'"
    job = NoisyRun("exp_avg_sq", steps=3)
    assert column(loaded(job.write(run)), query) == [1]
    assert column(loaded(job.change("exp_avg_sq", 1e-6).write(run)), query) == [0]
