"""step_summary, layer_summary and target_summary are what grouping the rows gives, always."""

import json
import random

import pytest
import summaries
from builders import damage, forward, tensor, write_dump, write_lines, write_monitor
from support import (
    ROOT,
    TRIAL,
    connect,
    instructions,
    load,
    loaded,
    rows,
    unpacked,
    untouched,
)

NAMES = ["embedding.weight", *(f"layers.{n // 2}.fc{n % 2}.weight" for n in range(6))]
NORMS = [0, 0, 1, 1, 2.5, 1e-200, 1e30, 1e200, 1.5e308, "inf", "nan", ""]
HEADER = "vpp_stage,name,step,norm,max"


def write_random_monitor(root, chance, rank, first, start="Mar05_10-00-00"):
    """Two steps. A name that comes twice in one gets a micro-step."""
    lines = [
        f"{chance.randrange(2)},{name},{step},{chance.choice([*NORMS, chance.random()])},"
        + chance.choice(["1", "1", "inf", "nan"])
        for step in (first, first + 1)
        for name in chance.choices(NAMES, k=chance.randrange(1, 12))
    ]
    file = f"grad_reduced_{first}-{first + 1}.csv"
    return write_monitor(root, *lines, header=HEADER, file=file, rank=rank, start=start)


def write_random_dump(root, chance, rank, step):
    """The call of an API is in another layer each time."""
    module = f"Module.layers.{chance.randrange(3)}.Block.forward.0"
    data = {key: forward(chance.choice([1, 2, 1e20])) for key in ("Torch.add.0.forward", module)}
    write_dump(root, data, step, f"rank{rank}", construct={"Torch.add.0.forward": module})


def write_random_curve(root, chance):
    losses = chance.choices(["1.5", "nan", "inf"], k=chance.randrange(1, 6))
    write_lines(root / "metrics.csv", "step,loss", *(f"{n},{x}" for n, x in enumerate(losses)))


def merge(db, shard, **options):
    db.execute("SELECT trend_merge(?, ?)", [str(shard), json.dumps(options)])


def test_by_hand(db, tmp_path):
    lines = ["0,layers.0.a,0,3,1", "0,layers.0.b,0,4,1", "0,head,0,nan,nan", "0,head,1,inf,inf"]
    write_monitor(tmp_path, *lines, header=HEADER)
    write_monitor(tmp_path, "0,layers.0.b,0,12,1", header=HEADER, rank=1)
    load(db, tmp_path)
    figures = "tensors, norm, max_norm, with_nan, with_inf"
    infinity = float("inf")
    assert rows(db, f"SELECT rank, step, {figures} FROM step_summary") == [
        (0, 0, 3, 5, 4, 1, 0),
        (0, 1, 1, infinity, infinity, 0, 1),
        (1, 0, 1, 12, 12, 0, 0),
    ]
    assert rows(db, f"SELECT step, layer, {figures} FROM layer_summary ORDER BY 1, 2") == [
        (0, None, 1, None, None, 1, 0),
        (0, "layers.0", 3, pytest.approx(13), 12, 0, 0),
        (1, None, 1, infinity, infinity, 0, 1),
    ]
    assert rows(db, f"SELECT metric, {figures} FROM target_summary WHERE target = 'head'") == [
        ("grad_reduced", 2, infinity, infinity, 1, 1)
    ]


@pytest.mark.parametrize("seed", range(2))
def test_after_any_sequence_of_writes(db, tmp_path, seed):
    chance = random.Random(seed)
    seen = set()
    for turn in range(30):
        root = tmp_path / chance.choice(["run", "run", "other"])
        for _ in range(chance.randrange(1, 4)):
            rank, step = chance.randrange(3), 2 * chance.randrange(3)
            start = chance.choice(["Mar05_10-00-00", "Mar05_11-00-00"])
            write_random_monitor(root / "monitor", chance, rank, step, start)
        write_random_dump(root / "dump", chance, chance.randrange(2), chance.randrange(2))
        write_random_curve(root, chance)
        if chance.random() < 0.3:
            shard = tmp_path / f"{turn}.trend.db"
            load(connect(shard), root)
            merge(db, shard, replace=True)
        else:
            load(db, root, replace=True)
        if chance.random() < 0.3:
            summaries.assert_current(db)
            chosen = {chance.choice(["ranks", "steps"]): chance.randrange(3)}
            db.execute("SELECT trend_remove(?)", [json.dumps(chosen)])
        summaries.assert_current(db)
        seen |= set(rows(db, "SELECT metric, micro_step > 0 FROM target_summary"))
    assert seen == {("forward", 0), ("curve", 0), ("grad_reduced", 0), ("grad_reduced", 1)}


def test_small_norms_survive_the_removal_of_a_huge_one(db, tmp_path):
    for spike in (1e30, 2):
        for step, norm in enumerate([1, 2, spike]):
            if spike > 2 or step == 2:
                write_dump(tmp_path, {f"Torch.add.{n}.forward": forward(1) for n in range(1, 9)}
                           | {"Torch.add.0.forward": forward(norm)}, step)  # fmt: skip
        load(db, tmp_path)
    assert rows(db, "SELECT norm, max_norm FROM target_summary WHERE max_norm > 1") == [(3, 2)]


def test_a_large_file_that_is_refused_leaves_them_as_they_were(db, tmp_path):
    write_dump(tmp_path)
    load(db, tmp_path)
    write_dump(tmp_path, step=1)
    many = {f"Torch.add.{n}.forward": forward(*[tensor()] * 4) for n in range(4000)}
    damage(write_dump(tmp_path, many))
    assert load(db, tmp_path)["refused"] == 1
    assert rows(db, "SELECT step, tensors FROM step_summary") == [(0, 1), (1, 1)]
    summaries.assert_current(db)


def test_more_groups_than_memory_holds(db, tmp_path):
    """Each step is two groups, and they are written when they take 16 MB."""
    for steps, loss in ((70_000, "1"), (69_000, "nan")):
        lines = (f"{step},{loss}" for step in range(steps))
        load(db, write_lines(tmp_path / "metrics.csv", "step,loss", *lines))
    for table, groups in zip(summaries.KEYS, (steps, steps, 1), strict=True):
        query = f"SELECT count(*), sum(tensors), sum(with_nan) FROM {table}"
        assert rows(db, query) == [(groups, steps, steps)]


def test_adding_or_rewriting_a_step_costs_no_more_in_a_long_run(tmp_path):
    """The weights rise, so each has its peak in the step that is rewritten."""

    def write_step(root, step):
        lines = [f"0,layers.{n // 10}.w{n},{step},{step if n % 2 else 1}" for n in range(100)]
        return write_monitor(root, *lines, file=f"param_origin_{step}-{step}.csv")

    def cost(steps):
        root = tmp_path / str(steps)
        for step in range(steps):
            write_step(root, step)
        db = loaded(root)
        counts = [instructions(db, lambda: load(db, write_step(root, steps))) for _ in range(2)]
        summaries.assert_current(db)
        return counts

    for short, long in zip(cost(5), cost(100), strict=True):
        assert long < 1.5 * short


@pytest.mark.parametrize("is_migrated", [False, True], ids=["format 1", "migrated"])
@pytest.mark.parametrize(
    ("chosen", "where"),
    [
        ({}, "true"),
        ({"ranks": "1"}, "rank = 1"),
        ({"steps": "1,17"}, "step IN (1, 17)"),
        ({"ranks": "2", "steps": "1-12"}, "rank = 2 AND step BETWEEN 1 AND 12"),
    ],
)
def test_an_analysis_sees_those_of_its_ranks_and_steps(db_path, is_migrated, chosen, where):
    old = connect(unpacked(ROOT / "tests/data/formats/1.trend.db.gz", db_path), TRIAL)
    if is_migrated:
        old.execute("SELECT trend_init()")
        summaries.assert_current(old)
    db = connect(build=TRIAL)
    db.execute("ATTACH ? AS 'the \"old\" one'", [str(db_path)])
    options = json.dumps(chosen | {"schema": 'the "old" one'})
    with untouched(db_path):
        for table, key in summaries.KEYS.items():
            query = f"SELECT {key}, {summaries.FIGURES} FROM trend_summaries(?) WHERE name = ?"
            wanted = summaries.expected(old, table, where)
            assert wanted
            summaries.assert_matches(rows(db, query, options, table), wanted)
