"""Each allocation fails in turn. starve.c says what must hold then."""

import contextlib
import math
import os
import re
import subprocess

import profile_builders as p
import pytest
import small_runs
from builders import forward, tensor, write, write_dump
from contents import assert_same_data, assert_sound
from logged_runs import healthy, scale, write_log
from pipeline_run import Fault, Job, Simulation
from support import BUILD, ROOT, SAMPLES, connect, load, loaded, plain, remove, rows, unpacked

# Of SQLite's allocations, and of those of a query that is slow to prepare, so many are tried.
TRIALS = os.environ.get("TRENDDB_TRIALS", "20")
ALL = "0"
PT, NPY = (ROOT / "tests/data/examples/tensors" / name for name in ("target.pt", "golden.npy"))
ONE_WORKER = """'{"threads": 1}'"""


def starve(db_path, statement, setup="", output=None, trials=ALL):
    """Returns the number of allocations that were tried, for each allocator."""
    setup = f"PRAGMA synchronous = OFF; SELECT count(*) FROM sqlite_schema; {setup}"
    command = [BUILD / "starve", TRIALS, trials, db_path, setup, statement, *filter(None, [output])]
    result = subprocess.run(command, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    tried = {name: int(count) for name, count in re.findall(r"(.+): (\d+) of", result.stdout)}
    assert tried["sqlite in caller"] > 0
    return tried


def fill(db_path, *paths):
    db = connect(db_path)
    db.execute("PRAGMA synchronous = OFF")
    for path in paths:
        load(db, path)
    db.close()
    return db_path


@pytest.fixture
def earlier(tmp_path):
    small_runs.dump(tmp_path / "earlier", step=9)
    return tmp_path / "earlier"


def test_a_first_load(tmp_path, earlier):
    starve(tmp_path / "db", f"SELECT trend_load('{earlier}', {ONE_WORKER})")
    with plain(tmp_path / "db") as db:
        assert_same_data(db, loaded(earlier))


@pytest.mark.parametrize("family", [*small_runs.FAMILIES, small_runs.msprobe_db])
def test_a_load_beside_earlier_data(tmp_path, earlier, family):
    path = family(tmp_path / "run") or tmp_path / "run"
    tried = starve(fill(tmp_path / "db", earlier), f"SELECT trend_load('{path}', {ONE_WORKER})")
    assert tried["libc in workers"] > 0
    with plain(tmp_path / "db") as db:
        assert_same_data(db, loaded(earlier, more_paths=[str(path)]))


def test_a_load_of_profiles_that_need_every_kind_of_link(tmp_path):
    run = tmp_path / "run"
    inputs = {"Input Dims": [[2, 3]], "Input type": ["float"]}
    for n in (1, 2):
        start = n * 10_000
        events = [*p.training(n), p.span("aten::mm", start + 120, 90, "cpu_op", args=inputs)]
        events += [p.gpu("my_ring", start + 2000, 5, 0)]
        for later, size in ((130, 8), (900, -8)):
            events += [p.event("i", "[memory]", start + later, args={"Bytes": size, "Addr": 1})]
        p.write_kineto(run / f"host_1.{n}.pt.trace.json", events)
    for n, role in enumerate(("compute_values", "actor_update"), 1):
        p.write_kineto(run / f"stepless_2.{n}.pt.trace.json", [p.gpu("k", 1000 * n, 5)], rank=5)
        output = p.write_ascend(run / role, [p.npu("Add", 1000 * n, 5)], rank=7)
        line = ("", "Add", "Add", "AI_CORE", "1.76E+15", 0.005, "")
        p.write_csv(output / "kernel_details.csv", p.KERNEL_DETAILS, line)
    options = '{"threads": 1, "communication": "my_*"}'
    starve(tmp_path / "db", f"SELECT trend_load('{run}', '{options}')", trials=TRIALS)
    with plain(tmp_path / "db") as db:
        assert_same_data(db, loaded(run, communication="my_*"))


def test_a_load_in_the_callers_transaction(tmp_path, earlier):
    small_runs.dump(tmp_path / "run")
    statement = f"SELECT trend_load('{tmp_path}/run', {ONE_WORKER})"
    starve(fill(tmp_path / "db", earlier), statement, "BEGIN")


@pytest.mark.parametrize("has_restarted", [False, True])
def test_a_pass_over_a_followed_job(tmp_path, has_restarted):
    run = tmp_path / "run"
    p.write_kineto(run / "w_1.1.pt.trace.json", p.training(1), 0, baseTimeNanoseconds=2 * 10**18)
    write(run / "notes.zip", "")
    fill(tmp_path / "db", run)
    if has_restarted:
        p.write_kineto(run / "w_2.1.pt.trace.json", p.training(1), 0, baseTimeNanoseconds=10**18)
    options = """'{"threads": 1, "follow": true}'"""
    starve(tmp_path / "db", f"SELECT trend_load('{run}', {options})", trials=TRIALS)


def test_a_load_that_replaces_rows_and_has_options(tmp_path, earlier):
    fill(tmp_path / "db", earlier)
    small_runs.dump(earlier, step=9, norm=3.0)
    mapping = write(tmp_path / "mapping.json", '{"add": "plus"}')
    options = f'{{"threads": 1, "ranks": "0-3", "mapping": "{mapping}", "list": ["add", "Lin"]}}'
    starve(tmp_path / "db", f"SELECT trend_load('{earlier}', '{options}')")


@pytest.fixture
def runs(tmp_path):
    """Two databases with dumps that differ, monitor files and a profile."""
    for name, norm in (("target", 50.0), ("golden", 2.0)):
        small_runs.dump(tmp_path / name, norm=norm)
        small_runs.monitor(tmp_path / name)
        small_runs.ascend(tmp_path / name)
    return [fill(tmp_path / f"{name}.db", tmp_path / name) for name in ("target", "golden")]


def test_a_merge(tmp_path, earlier, runs):
    starve(fill(tmp_path / "db", earlier), f"SELECT trend_merge('{runs[0]}')", trials=TRIALS)
    with plain(tmp_path / "db") as db:
        assert_same_data(db, loaded(earlier, more_paths=[str(tmp_path / "target")]))


def test_a_removal(tmp_path):
    for family in (small_runs.dump, small_runs.monitor, small_runs.curves):
        family(tmp_path / "run")
    p.write_kineto(tmp_path / "run/trace.json", p.training(0, 1), 0)
    options = f'{{"steps": 1, "source": "{tmp_path}/run"}}'
    db_path = fill(tmp_path / "db", tmp_path / "run")
    starve(db_path, f"SELECT trend_remove('{options}')", trials=TRIALS)
    with plain(db_path) as db:
        assert_same_data(db, loaded(tmp_path / "run", steps="0,2-"))


def test_a_load_that_reads_unchanged_files_again(tmp_path):
    run = tmp_path / "run"
    for n in (1, 2):
        p.write_kineto(run / f"{n}.json", [*p.training(n, n + 2), p.op("warmup", n, 10)], 0)
    fill(tmp_path / "db", run)
    with contextlib.closing(connect(tmp_path / "db")) as db:
        remove(db, steps=4)
    p.write_kineto(run / "1.json", p.training(1), 0)
    options = '{"threads": 1, "steps": "1-2"}'
    starve(tmp_path / "db", f"SELECT trend_load('{run}', '{options}')", trials=TRIALS)


def test_a_load_of_a_run_that_has_moved(tmp_path, earlier):
    small_runs.curves(earlier)
    fill(tmp_path / "db", earlier)
    moved = earlier.rename(tmp_path / "moved")
    starve(tmp_path / "db", f"SELECT trend_load('{moved}', {ONE_WORKER})", trials=TRIALS)


QUERIES = {
    "diagnose": "SELECT * FROM trend_diagnose()",
    "findings": """SELECT trend_findings('{"save": true}')""",
    "nonfinite": "SELECT * FROM trend_first_nonfinite()",
    "lone_spikes": """SELECT * FROM trend_spikes('{"rule": "lone"}')""",
    "joined": """SELECT (SELECT op FROM trend_first_nonfinite() WHERE rank = column1)
                 FROM (VALUES (0), (1), (2))""",
    "info": "SELECT trend_info()",
    "compare": "SELECT * FROM trend_compare('main', 'golden')",
    "comparison": """SELECT trend_comparison('main', 'golden', '{"save": true}')""",
    "divergence": "SELECT * FROM trend_first_divergence('main', 'golden')",
    "profile_diff": "SELECT * FROM trend_profile_diff('main', 'golden')",
    "keys": "SELECT parse_full_key(target), tag FROM trends, parse_full_key(target) LIMIT 9",
    "tensor": f"SELECT * FROM trend_tensor('{PT}')",
    "tensor_diff": f"SELECT * FROM trend_tensor_diff('{PT}', '{NPY}')",
    "statistics": """
        SELECT trend_stats(norm) OVER w, trend_mad(norm) OVER w, trend_stddev(norm) OVER w,
               trend_histogram(norm, 3) OVER w, trend_sparkline(norm) OVER w,
               trend_busy(step, 2) OVER w, trend_ema(norm, 0.5) OVER w
        FROM trend_data WHERE norm NOTNULL WINDOW w AS (ROWS 3 PRECEDING) LIMIT 6""",
}


@pytest.mark.parametrize("name", QUERIES)
def test_an_analysis(runs, name):
    trials = TRIALS if name in ("diagnose", "findings", "joined") else ALL
    starve(runs[0], QUERIES[name], f"ATTACH '{runs[1]}' AS golden", trials=trials)
    with plain(runs[0]) as db:
        assert_sound(db)


@pytest.mark.parametrize(
    "fault", [Fault("worker", 1, 2), Fault("link", 1, 40), Fault("uneven", 0, 1)]
)
def test_a_search_for_stragglers(tmp_path, fault):
    job = Job(stages=2, replicas=3, micro_batches=2, steps=2)
    db_path = fill(tmp_path / "db", Simulation(job, fault).write(tmp_path / "run"))
    starve(db_path, "SELECT * FROM trend_stragglers()")


def test_a_search_for_the_cause_of_a_hang(tmp_path):
    small_runs.flight(tmp_path / "run")
    db_path = fill(tmp_path / "db", tmp_path / "run")
    assert rows(connect(db_path), "SELECT * FROM trend_hangs()")
    starve(db_path, "SELECT * FROM trend_hangs()")


@pytest.mark.parametrize(
    "pair", [("target.pt", "golden.safetensors"), ("forms.pt", "forms.safetensors")]
)
def test_a_comparison_of_checkpoints(tmp_path, pair):
    target, golden = (ROOT / "tests/data/examples/checkpoints" / name for name in pair)
    starve(tmp_path / "db", f"SELECT * FROM trend_checkpoint_diff('{target}', '{golden}')")


@pytest.mark.parametrize("walk", ["calls", "idle", "flame"])
def test_a_walk_of_a_timeline(tmp_path, walk):
    db_path = fill(tmp_path / "db", ROOT / "tests/data/examples/idle-device")
    if walk == "flame":
        output = write(tmp_path / "out" / "stacks.txt", "an earlier export")
        starve(db_path, f"SELECT trend_export('flame', '{output}')", output=output)
    else:
        starve(db_path, f"SELECT * FROM trend_{walk}()")


def test_a_comparison_of_runs_that_are_set_up_differently(tmp_path):
    for size, name in enumerate(("Fused", "Norm"), 1):
        members = {
            "input_args": [{"type": "int", "value": size}],
            "parameters": {"w": tensor(size)},
        }
        data = {
            "Module.head.Linear.forward.0": forward(size, **members),
            f"Module.norm.{name}.forward.0": forward(*[1] * size),
        }
        fill(tmp_path / f"{name}.db", write_dump(tmp_path / name, data))
    attach = f"ATTACH '{tmp_path}/Norm.db' AS golden"
    starve(tmp_path / "Fused.db", "SELECT trend_comparison('main', 'golden')", attach)


def test_a_comparison_of_a_folder_with_a_database(tmp_path, runs, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    statement = f"SELECT trend_compare_paths('{tmp_path}/target', '{runs[1]}', {ONE_WORKER})"
    starve(runs[0], statement, trials=TRIALS)
    assert list(scratch.iterdir()) == []


def test_a_report_with_a_loss_a_golden_run_and_chosen_tensors(tmp_path, runs):
    log = write_log(tmp_path / "log", scale(healthy(60), "loss", 50, 50, 3))
    options = '{"golden": "golden", "steps": "0-", "tensors": ["*"]}'
    output = write(tmp_path / "out" / "page.html", "an earlier report")
    statement = f"SELECT trend_export('report', '{output}', '{options}')"
    starve(fill(runs[0], log), statement, f"ATTACH '{runs[1]}' AS golden", output, TRIALS)
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize("kind", ["timeline", "trend-db"])
def test_an_export(tmp_path, runs, kind):
    output = tmp_path / "out" / "file"
    output.parent.mkdir()
    if kind != "trend-db":
        write(output, "an earlier export")
    starve(runs[0], f"SELECT trend_export('{kind}', '{output}')", output=output)
    assert list(output.parent.iterdir()) == [output]


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM trend_curve_events()",
        "SELECT * FROM trend_run_divergence('main', 'golden')",
        "SELECT trend_compare_paths('{target}', '{golden}')",
    ],
)
def test_an_analysis_of_curves(tmp_path, statement):
    sick = scale(scale(healthy(30), "loss", 20, 22, 9), "grad_norm", 25, 25, math.inf)
    target, golden = (
        fill(tmp_path / f"{name}.db", write_log(tmp_path / name, log))
        for name, log in (("target", scale(sick, "step_time", 17, 17, 9)), ("golden", healthy(30)))
    )
    trials = TRIALS if "paths" in statement else ALL
    statement = statement.format(target=target, golden=golden)
    starve(target, statement, f"ATTACH '{golden}' AS golden", trials=trials)


@pytest.mark.parametrize(
    "statement",
    [
        "SELECT * FROM trend_flops(json_object('peak_tflops', 1))",
        "SELECT * FROM trend_memory_peak()",
        "SELECT trend_compare_paths('{db}', '{db}')",
    ],
)
def test_an_analysis_of_costs(tmp_path, statement):
    db = fill(tmp_path / "db", ROOT / "tests/data/examples/cpu-steps/narrow.pt.trace.json.gz")
    starve(db, statement.format(db=db), trials=TRIALS)


@pytest.mark.parametrize(
    "analysis", ["broken_invariants", "nonfinite_episodes", "model_norms", "screening"]
)
def test_an_analysis_of_a_whole_model(tmp_path, analysis):
    db = fill(tmp_path / "db", SAMPLES / "spike-run")
    with contextlib.closing(connect(db)) as connection:
        load(connection, SAMPLES / "nan-run", ranks=2, steps=1)
    starve(db, f"SELECT * FROM trend_{analysis}()", trials=TRIALS)


@pytest.mark.parametrize("statement", ["SELECT * FROM trend_checks()", "SELECT trend_init()"])
def test_a_file_of_format_1(tmp_path, statement):
    old = unpacked(ROOT / "tests/data/formats/1.trend.db.gz", tmp_path / "db")
    starve(old, statement, trials=TRIALS)
