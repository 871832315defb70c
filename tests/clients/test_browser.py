"""The report in Chromium and in Firefox. Each starts once, and each page is written once."""

import functools
import json
import math
import re
import subprocess

import pytest
from browsers import Page, start_chromium, start_firefox
from builders import entries, forward, tensor, write_dump, write_grid, write_monitor
from logged_runs import healthy, scale, write_log
from profile_builders import gpu, step, write_kineto
from report_page import LIMIT_BYTES, MARKUP, write_markup_run, write_steady_run, write_wide_profile
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.wait import WebDriverWait
from support import BUILD, ROOT, SAMPLES, trenddb

RED = "color-mix(in oklab, var(--amber), var(--red) 100%)"
WEIGHT = "layers.0.mlp.fc1.weight"
KEYS = [f"Torch.add.{n}.forward" for n in range(20)]
KERNELS = [
    f"void at::native::vectorized_elementwise_kernel<4, at::native::{functor}<{dtype}>, "
    + "at::detail::Array<char*, 3>, " * 40
    + f"{last}>(int)"
    for functor in ("CUDAFunctor_add", "CUDAFunctor_mul")
    for dtype in ("float", "c10::BFloat16")
    for last in (1, 2)
]


def write_gaps(run):
    """Steps 0 to 9 and 5000 to 5009. One gradient falls to 0, and another metric has a NaN."""
    steps = [*range(10), *range(5000, 5010)]
    lines = [
        f"0,layers.0.{name},{n},{int(name == 'a' or n < 5009)}" for n in steps for name in "ab"
    ]
    write_monitor(run, *lines, file="grad_reduced_0-5009.csv")
    write_monitor(run, "0,a,0,1", "0,a,1,nan", file="exp_avg_0-9.csv")


def write_kernels(run):
    kernels = [gpu(name, 1000 * n, 900 - n) for n, name in enumerate(KERNELS)]
    write_kineto(run / "trace.json", [step(0, 0, 20_000), *kernels], 0)


def write_checksums(run, checksum):
    write_dump(
        run, {KEYS[0]: forward(tensor(md5="0a0a0a0a")), KEYS[1]: forward(tensor(md5=checksum))}
    )


def write_spike(run):
    """The samples' spike in a gradient, and a loss that follows it."""
    (run / "monitor").symlink_to(SAMPLES / "spike-run")
    write_log(run, scale(healthy(20)[9:19], "loss", 18, 18, 3))


RUNS = {
    "markup": write_markup_run,
    "gaps": write_gaps,
    "kernels": write_kernels,
    "spike": write_spike,
    "straggler": lambda run: write_wide_profile(run, 8, slow_rank=5),
    "large": lambda run: write_steady_run(
        run, 512, 1000, {301: (613, 400), 450: (871, "inf"), 7: (999, "nan")}
    ),
    "log": lambda run: write_log(run, healthy(200)),
    "two_losses": lambda run: write_log(
        run, [{"step": n, "disc_loss": 2, "gen_loss": 2 if n < 8 else math.nan} for n in range(9)]
    ),
    "log_nan": lambda run: write_log(run, scale(healthy(200), "loss", 150, 150, math.nan)),
    "only_nans": lambda run: write_log(run, [{"step": n, "loss": math.nan} for n in range(9)]),
    "short_log": lambda run: write_log(run, healthy(30)),
    "log_spike": lambda run: write_log(run, scale(healthy(200), "loss", 150, 150, 3)),
    "adds": lambda run: write_dump(run, entries(*KEYS)),
    "few_adds": lambda run: write_dump(run, entries(*KEYS[:8])),
    "wrong_add": lambda run: write_dump(run, entries(*KEYS) | {KEYS[11]: forward(18.0)}),
    "two_ranks": lambda run: write_grid(run, range(2), [0]),
    "three_ranks": lambda run: write_grid(run, range(3), [0]),
    "checksums": lambda run: write_checksums(run, "0b0b0b0b"),
    "other_checksums": lambda run: write_checksums(run, "0c0c0c0c"),
}
EXAMPLES = {
    "idle": ROOT / "tests/data/examples/idle-device",
    "memory": ROOT / "tests/data/examples/cpu-steps/wide.pt.trace.json.gz",
    "hang": ROOT / "tests/data/examples/hangs/subgroups",
}


@pytest.fixture(
    scope="session", params=[start_chromium, start_firefox], ids=["chromium", "firefox"]
)
def driver(request):
    with request.param() as driver:
        driver.set_window_size(1400, 900)
        yield driver


@pytest.fixture(scope="session")
def database_of(folder):
    @functools.cache
    def database_of(name):
        if name == "samples":
            return folder / "run.trend.db"
        if name in RUNS:
            (folder / name).mkdir()
            RUNS[name](folder / name)
        trenddb("load", folder / f"{name}.db", EXAMPLES.get(name, folder / name))
        return folder / f"{name}.db"

    return database_of


@pytest.fixture(scope="session")
def report_of(folder, database_of):
    @functools.cache
    def report_of(name, golden, steps):
        path = folder / f"{name}-{golden}-{steps}.html"
        flags = ["--golden", database_of(golden)] if golden else []
        flags += ["--steps", steps] if steps else []
        trenddb("report", database_of(name), "-o", path, *flags)
        assert path.stat().st_size < LIMIT_BYTES
        return path

    return report_of


@pytest.fixture
def view(driver, report_of):
    def view(name, golden=None, address="", width=1200, steps=None):
        return Page(driver, report_of(name, golden, steps), address, width)

    return view


def middle(box):
    return (box["left"] + box["right"]) / 2


@pytest.mark.parametrize(
    ("name", "golden"),
    [("samples", "samples"), ("log_spike", "log"), ("idle", None), ("memory", None)],
)
def test_every_view_is_drawn(view, name, golden):
    seen = view(name, golden).probe("tryAllViews")
    assert seen["troubles"] == []
    assert seen["pictures"] >= 3


def test_a_nan_opens_with_the_tensors_of_its_operator(view):
    page, finding = view("samples"), "#nonfinite-rank-2-step-1"
    assert page.painted(finding, "var(--inf)") == [["tensor: output.0", "dtype: torch.float32"]]
    assert len(page.painted(finding, "var(--blue)")) == 3


def test_a_spike_opens_with_its_curve_on_each_rank_in_the_colours_of_the_legend(view):
    page, finding = view("samples"), "#spike-rank-1-step-17"
    assert WEIGHT in page.texts(f"{finding} .note")
    assert page.texts(f"{finding} .legend span") == ["rank 0", "rank 1"]
    legend = [each["color"] for each in page.all(f"{finding} .legend i")]
    assert [line["stroke"] for line in page.all(f"{finding} .line")] == legend
    assert len(set(legend)) == 2


def test_a_finding_links_to_its_place_in_the_maps_and_the_link_keeps_the_view(view):
    page = view("samples", address="view=value")
    page.one("#spike-rank-1-step-17 .links a").click()
    address = page.run("location.hash")[1:]
    assert set(address.split("&")) == {
        *("view=value", "at=tensors", "metric=grad_unreduced", f"tensor={WEIGHT}"),
        *("rank=1", "step=17"),
    }
    for again in False, True:
        page = view("samples", address=address) if again else page
        assert page.texts("#tensors [aria-pressed=true]") == ["grad_unreduced", "norm"]
        assert page.texts("#maps .name.marked") == ["layers.0", "rank 1"]
        assert 0 <= page.run("document.getElementById('tensors').getBoundingClientRect().top") < 99


def test_a_straggler_opens_with_the_waiting_of_the_others(view):
    page = view("straggler")
    assert page.texts(".finding[open] .name.marked")[0] == "rank 5"
    tips = page.probe("tipsOf", ".finding[id^=slow_rank]", "var(--communication)")
    waits = [re.search(r"communication: (\S+)", tip)[1] for tip in tips]
    assert waits == ["0.5"] * 5 + ["0.1"] + ["0.5"] * 2
    assert page.painted("#kernels-by-rank", RED) == [["kernel: gemm", "rank: 5"]]


def test_a_finding_outside_the_chosen_steps_is_not_shown_by_a_calm_curve(view):
    page = view("spike", steps="10-15")
    assert "outside the chosen" in page.texts("#spike-rank-1-step-17 > .note")[0]
    assert page.all("#spike-rank-1-step-17 svg") == []


def test_a_finding_without_a_picture_opens_with_its_rows(view):
    assert "all_reduce" in view("hang").texts(".finding[open] td")


def test_the_loss_comes_first_with_its_findings_on_the_axis_of_the_maps(view):
    page = view("spike")
    assert page.texts("h2")[:2] == ["Loss", "Findings"]
    place = middle(page.all("#maps .place")[0])
    assert page.texts("#maps .label") == ["loss", "all tensors"]
    for section in "#loss", "#maps":
        assert middle(page.all(f"{section} .pin")[0]) == pytest.approx(place, abs=2)


def test_a_nan_in_one_of_several_losses_opens_with_that_curve(view):
    page = view("two_losses")
    assert page.texts(".finding[open] > .note") == ["Logged as gen_loss."]
    assert page.painted(".finding[open]", "var(--nan)") == [["step: 8", "other loss: NaN"]]
    assert page.probe("tryAllViews")["troubles"] == []


def test_a_curve_without_a_finite_value_has_no_scale(view):
    page = view("only_nans")
    assert len(page.painted("#loss", "var(--nan)")) == 9
    assert page.all("#loss .grid") == []


def test_two_losses_lie_over_each_other(view):
    page = view("log_spike", "log")
    assert page.texts("#loss .legend span") == ["golden run", "this run"]
    golden, own = page.all("#loss svg:first-child .line")
    assert (golden["left"], golden["right"]) == (own["left"], own["right"])
    assert golden["stroke"] != own["stroke"]


def test_a_nan_of_the_golden_run_is_not_taken_for_one_of_this_run(view):
    page = view("log", "log_nan")
    assert page.painted("#loss", "var(--nan)") == []
    assert page.painted("#loss", "var(--golden)") == [["step: 150", "golden run: NaN"]]


def test_any_listed_tensor_is_found_and_drawn_and_the_focus_stays(view):
    page = view("samples")
    page.one("input").send_keys("head grad_unreduced")
    assert page.run("document.activeElement.type") == "search"
    assert page.texts("#tensor td a") == ["head.weight"]
    page.link("head.weight").send_keys(Keys.ENTER)
    assert page.texts("#tensor h4") == ["norm of grad_unreduced: head.weight"]
    assert len(page.all("#tensor .line")) == 2
    assert page.run("document.activeElement.textContent") == "head.weight"


def test_the_focus_stays_on_a_choice(view):
    page = view("samples")
    for option in "backward", "value":
        page.one(f"#tensors button[value={option}]").send_keys(Keys.SPACE)
        assert page.run("[document.activeElement.value, document.activeElement.ariaPressed]") == [
            option,
            "true",
        ]


def test_the_inside_of_a_step(view):
    page = view("idle")
    assert "data loader" in page.texts("#strips svg .name")
    assert {"data loader", "synchronisation"} < set(page.texts("#gaps td"))
    assert ["name: Linear_0", "ms: 2"] in page.painted("#flame", "var(--module)")
    assert "export timeline" in page.texts("#inside code")[0]
    assert view("memory").painted("#memory-peak", "var(--teal)")


@pytest.mark.parametrize(
    ("name", "golden", "badge", "words"),
    [
        ("adds", "adds", "agrees", "No divergence among 20 compared items"),
        ("adds", "few_adds", "in part", "12 of 20 items have no partner"),
        ("three_ranks", "two_ranks", "in part", "Rank 2 was never compared."),
        ("spike", "log", "differs", "no partner: only this run has grad_reduced of"),
        ("short_log", "log", "in part", "This run lacks 170 of the golden run's 200 records."),
        ("wrong_add", "adds", "differs", "The dumps part at Torch.add.11.forward"),
    ],
)
def test_the_first_line_tells_what_was_compared_with_which_file(view, name, golden, badge, words):
    page = view(name, golden)
    first = page.texts("#summary li")[0]
    assert page.texts("#summary .badge")[0] == badge
    assert f"{golden}.db" in first
    assert words in first


def test_agreement_does_not_stand_above_a_warning(view):
    assert view("log_spike", "log_spike").texts("#summary .badge") == ["warning", "agrees"]


def test_a_clean_result_lists_what_was_not_checked(view):
    page = view("log")
    assert re.search(r"in \d of \d+ checks; the others need more data", page.texts("#summary")[0])
    assert any(text.startswith("slow ranks needs") for text in page.texts("#checks[open] li"))


def test_an_error_under_the_tolerance_is_explained(view):
    page = view("checksums", "other_checksums")
    assert len(page.all("#errors .rings path")) == 1
    assert "checksums differ" in page.texts("#errors .legend")[0]
    assert view("wrong_add", "adds").all("#errors .rings path") == []


def test_a_fall_to_zero_and_a_gap_in_the_steps_show(view):
    page = view("gaps", address="metric=grad_reduced")
    assert page.texts(".tabs .alarming") == ["exp_avg"]
    assert page.painted("#maps", "var(--zero)") == [
        ["layer: layers.0", "step: 5009"],
        ["rank: 0", "step: 5009"],
    ]
    ticks = {tick["text"]: middle(tick) for tick in page.all("#maps .tick")}
    assert ticks["9"] < middle(page.all("#maps .break")[-1]) < ticks["5000"]
    assert ticks["5000"] - ticks["9"] > 1.3 * (ticks["9"] - ticks["0"]) / 9


def test_each_fault_is_visible_among_512_ranks_by_1000_steps(view):
    page, ranks = view("large"), "#maps svg:last-child"
    assert page.painted(ranks, RED) == [["rank: 296–303", "step: 612–615"]]
    assert page.painted(ranks, "var(--inf)") == [["rank: 448–455", "step: 868–871"]]
    assert page.painted(ranks, "var(--nan)") == [["rank: 0–7", "step: 996–999"]]


def test_markup_in_a_name_shows_as_text(view):
    page = view("markup")
    for selector in "#summary", ".finding .message", "#tensor h4", "#tensor td":
        assert MARKUP in page.texts(selector)[0]
    assert MARKUP in page.painted("#maps svg:nth-last-child(2)", "var(--inf)")[0][0]
    assert page.run("document.scripts.length") == 2


@pytest.mark.parametrize("width", [400, 1200])
def test_long_kernel_names_are_shortened_so_that_they_differ(view, width):
    page = view("kernels", width=width)
    labels = page.all("#kernels svg .name")
    assert len({label["text"] for label in labels}) == len(KERNELS)
    assert min(label["left"] for label in labels) >= page.all("#kernels")[0]["left"]


@pytest.mark.parametrize("name", ["samples", "kernels"])
def test_text_and_tooltips_fit_a_narrow_window(view, name):
    page = view(name, width=400)
    assert page.run("document.documentElement.scrollWidth") <= 400
    assert all(message["width"] > 300 for message in page.all(".finding .message"))
    tips = page.probe("tipsAtEdges")
    assert (tips["shown"] > 5, tips["outside"]) == (True, 0)


def test_copied_sql_runs_in_the_shell_with_its_attach(view, database_of):
    page = view("wrong_add", "adds")
    page.run("navigator.clipboard.writeText = async text => (window.copied = text)")
    page.one("#divergence summary").click()
    page.one("#divergence .copy").click()
    WebDriverWait(page.driver, 60).until(lambda _: page.texts("#divergence .copy") == ["Copied"])
    shell = [
        "sqlite3",
        "-bail",
        "-json",
        "-cmd",
        f".load {BUILD}/trenddb",
        database_of("wrong_add"),
    ]
    result = subprocess.run(
        shell, input=page.run("window.copied"), capture_output=True, text=True, check=True
    )
    assert [row["op"] for row in json.loads(result.stdout)] == [KEYS[11]]


def luminance(color):
    """As WCAG 2 defines it."""
    channels = [int(channel) / 255 for channel in re.findall(r"\d+", color)[:3]]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


@pytest.mark.parametrize("theme", ["light", "dark"])
def test_badges_have_enough_contrast(view, theme):
    page = view("samples", "samples", address=f"theme={theme}")
    assert (luminance(page.all("body")[0]["backgroundColor"]) < 0.5) == (theme == "dark")
    badges = page.all(".badge")
    assert len({badge["backgroundColor"] for badge in badges}) == 4
    for badge in badges:
        dark, light = sorted(luminance(badge[part]) for part in ("color", "backgroundColor"))
        assert (light + 0.05) / (dark + 0.05) >= 4.5
