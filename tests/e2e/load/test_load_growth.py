"""A write costs no more than its size, counted in steps of SQLite's virtual machine."""

import profile_builders as p
import pytest
from builders import entries, write_dump, write_monitor, write_single_save
from logged_runs import healthy, write_log
from support import connect, instructions, load, loaded, remove

# Ten times the data may cost this many times as much.
MOST_GROWTH = 12
# Every write also takes a sample of up to a thousand ranks and steps, for the query planner.
MOST_FOR_A_SMALL_CHANGE = 3


def cost_of_load(db, path, **options):
    return instructions(db, lambda: load(db, path, **options))


def keys(count, stem="op"):
    return entries(*(f"Torch.{stem}{n}.0.forward" for n in range(count)))


def write_trace(path, rank, step=1, outside=()):
    counter = p.event("C", "power", step * 10_000 + 600, args={"watts": 3.5})
    p.write_kineto(path, [*p.training(step), counter, *outside], rank)


def traces(run, size):
    for rank in range(20 * size):
        write_trace(run / f"{rank}.json", rank)
    return cost_of_load(connect(), run)


def traces_without_ranks(run, size):
    for pid in range(20 * size):
        write_trace(run / f"host_{pid}.1.pt.trace.json", None)
    return cost_of_load(connect(), run)


def write_cycles(run, size):
    """Each has work outside its steps, which all hold as step -1."""
    for step in range(1, 15 * size + 1):
        write_trace(run / f"{step}.json", 0, step, [p.op("warmup", step, 5)])


def cycles(run, size):
    write_cycles(run, size)
    return cost_of_load(connect(), run)


def cycles_with_another_mapping(run, size):
    write_cycles(run, size)
    return cost_of_load(loaded(run), run, mapping={"x": "y"})


def cycles_without_steps(run, size):
    for n in range(15 * size):
        p.write_kineto(run / f"host_1.{n}.pt.trace.json", [p.gpu("k", 1000 * n, 5)], 0)
    return cost_of_load(connect(), run)


def removed_cycles(run, size):
    write_cycles(run, size)
    db = loaded(run)
    return instructions(db, lambda: remove(db, ranks=0))


def files_of_one_step(run, size):
    for n in range(30 * size):
        write_single_save(run, f"x{n}", [{"max": 1.0, "shape": [2]}])
    return cost_of_load(connect(), run)


def another_mapping(run, size):
    write_monitor(run, *(f"0,old.{n},0,1" for n in range(100 * size)))
    return cost_of_load(loaded(run), run, mapping={"old": "new"})


def a_restart(run, size):
    for start in ("Mar05_10-00-00", "Mar06_10-00-00"):
        write_monitor(run, *(f"0,w,{step},1" for step in range(50 * size)), start=start)
    return cost_of_load(connect(), run)


@pytest.mark.parametrize(
    "cost",
    [
        traces,
        traces_without_ranks,
        cycles,
        cycles_with_another_mapping,
        cycles_without_steps,
        removed_cycles,
        files_of_one_step,
        another_mapping,
        a_restart,
    ],
)
def test_ten_times_the_data_costs_at_most_twelve_times_as_much(run, cost):
    small, large = cost(run / "small", 1), cost(run / "large", 10)
    assert large <= MOST_GROWTH * small


def a_dump_with_fewer_entries(run, size):
    for step in range(4 * size):
        write_dump(run, keys(100), step)
    db = loaded(run)
    return cost_of_load(db, write_dump(run, keys(50)))


def a_dump_that_loses_names_of_its_own(run, size):
    for step in range(40 * size):
        write_dump(run, keys(50) | keys(2 if step == 0 else 0, "own"), step)
    db = loaded(run)
    return cost_of_load(db, write_dump(run, keys(50)))


def a_removed_step(run, size):
    for step in range(40 * size):
        write_dump(run, keys(50), step)
    db = loaded(run)
    return instructions(db, lambda: remove(db, steps=1))


def a_rewritten_trace(run, size):
    kernels = [p.gpu(f"kernel{n}", 12_000 + n, 1) for n in range(40)]
    for rank in range(5 * size):
        write_trace(run / f"{rank}.json", rank, outside=kernels)
    db = loaded(run)
    write_trace(run / "0.json", 0, outside=kernels)
    return cost_of_load(db, run / "0.json")


def a_rewritten_log(run, size):
    db = connect()
    for rank in range(3 * size):
        load(db, write_log(run / str(rank), healthy(30)), as_rank=rank)
    return cost_of_load(db, write_log(run / "0", healthy(31)))


@pytest.mark.parametrize(
    "cost",
    [
        a_dump_with_fewer_entries,
        a_dump_that_loses_names_of_its_own,
        a_removed_step,
        a_rewritten_trace,
        a_rewritten_log,
    ],
)
def test_a_small_change_costs_little_more_in_a_file_ten_times_as_large(run, cost):
    small, large = cost(run / "small", 1), cost(run / "large", 10)
    assert large <= MOST_FOR_A_SMALL_CHANGE * small
