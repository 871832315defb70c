"""The report in headless Chromium."""

import html
import json
import os
import re
import subprocess
from pathlib import Path

import pytest
from builders import entries, forward, write_dump, write_monitor
from report_page import LIMIT_BYTES, MARKUP, Page, write_markup_run, write_steady_run
from support import trenddb

CHROMIUM = [
    "chromium",
    "--headless",
    "--window-size=1400,1000",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # it will not start as root otherwise
]
WATCH = """
const troubles = [];
window.alert = window.onerror = message => troubles.push(String(message));
"""
RED = "color-mix(in oklab, var(--amber), var(--red) 100%)"


@pytest.fixture
def view(tmp_path):
    """Opens the report of a database, and gives what probe.js saw in it."""

    def view(database, *flags, hover=()):
        path = tmp_path / "report.html"
        trenddb("report", database, "-o", path, *flags)
        assert path.stat().st_size < LIMIT_BYTES
        drawn = [figure for figure in Page(path).figures() if figure.is_drawn]
        before = f"<script>{WATCH} const hovered = {json.dumps(hover)};</script></head>"
        after = f"<script>{Path(__file__).with_name('probe.js').read_text()}</script></body>"
        path.write_text(path.read_text().replace("</head>", before).replace("</body>", after))

        command = [*CHROMIUM, f"--user-data-dir={tmp_path}/chromium", "--dump-dom", path.as_uri()]
        dom = subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=300
        ).stdout
        seen = json.loads(html.unescape(re.search(r"<html[^>]*>(.*)</html>", dom, re.S)[1]))
        assert seen["troubles"] == []
        assert not seen["overflows"]
        assert len(seen["figures"]) == len(drawn) > 0
        for title, figure in seen["figures"].items():
            for picture in figure["views"]:
                assert re.search(r' d="M', picture), title
                assert not re.search(r"NaN|Infinity|undefined", picture), title
        return seen

    return view


def database_of(run):
    trenddb("load", run.with_suffix(".db"), run)
    return run.with_suffix(".db")


def painted(figure, color):
    """The first two lines of the tip of each cell that has a colour."""
    return [tip.splitlines()[:2] for tip, fill in figure["tips"].items() if fill == color]


def test_every_view_of_the_samples_is_drawn_and_has_values_on_hover(view, folder):
    layers, kernels = "grad_unreduced: Layer by step", "Profile: Top kernels"
    seen = view(folder / "run.trend.db", hover=[layers, kernels])
    assert painted(seen["figures"][layers], RED) == [["layer: layers.0", "step: 17"]]
    assert len(set(seen["figures"][layers]["views"])) == 3
    assert ["op type: gemm_kernel", "total ms: 3.8"] in painted(
        seen["figures"][kernels], "var(--blue)"
    )
    assert "Profile: Communication matrix" in seen["figures"]
    assert seen["text"].index("Functional.linear.7.forward") < seen["text"].index("Layer by step")


def test_markup_in_a_name_shows_as_text(view, tmp_path):
    layers = "forward: Layer by step"
    seen = view(database_of(write_markup_run(tmp_path / "run")), hover=[layers])
    assert MARKUP in seen["text"]
    ((layer, step),) = painted(seen["figures"][layers], "var(--inf)")
    assert (MARKUP in layer, step) == (True, "step: 1")


def test_each_fault_is_visible_among_512_ranks_by_1000_steps(view, tmp_path):
    faults = {301: (613, 400), 450: (871, "inf"), 7: (999, "nan")}
    database = database_of(write_steady_run(tmp_path / "run", 512, 1000, faults))
    ranks = "grad_unreduced: Rank by step"
    figure = view(database, hover=[ranks])["figures"][ranks]
    assert painted(figure, RED) == [["rank: 296–303", "step: 610–619"]]
    assert painted(figure, "var(--inf)") == [["rank: 448–455", "step: 870–879"]]
    assert painted(figure, "var(--nan)") == [["rank: 0–7", "step: 990–999"]]


def test_the_menu_marks_only_the_metrics_with_a_fault(view, tmp_path):
    for metric, last in ("grad_reduced", 99), ("exp_avg", 2), ("param_origin", "nan"):
        lines = ["0,a,0,1", "0,a,1,1", f"0,a,2,{last}"]
        write_monitor(tmp_path / "run", *lines, file=f"{metric}_0-2.csv")
    assert set(view(database_of(tmp_path / "run"))["alarms"]) == {"grad_reduced", "param_origin"}


def test_the_error_against_a_golden_run_is_drawn(view, tmp_path):
    keys = [f"Torch.add.{n}.forward" for n in range(20)]
    write_dump(tmp_path / "golden", entries(*keys))
    write_dump(tmp_path / "run", entries(*keys) | {keys[11]: forward(18.0)})
    errors = "Against the golden run: Error against execution order"
    golden = database_of(tmp_path / "golden")
    seen = view(database_of(tmp_path / "run"), "--golden", golden, hover=[errors])
    assert painted(seen["figures"][errors], "var(--red)") == [["position: 12", "rank: 0"]]
