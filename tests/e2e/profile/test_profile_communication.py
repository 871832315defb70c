"""Collectives on Ascend: their transfers, planes, groups and reports."""

import json

import pytest
from builders import cut, write
from contents import assert_same
from profile_builders import (
    BREAKDOWN,
    EPOCH,
    NOBODY,
    assert_same_profiles,
    collective,
    flow,
    group,
    group_hash,
    npu,
    op,
    step,
    task,
    timed,
    write_ascend,
    write_msprof,
    write_timeline,
)
from support import column, load, loaded, rows, value

REDUCE = "hcom_allReduce__123_0_1"
TIMES = "SELECT transit_ns, wait_ns, sync_ns, idle_ns, bytes FROM comm_ops ORDER BY start_ns"
LINKS = "SELECT src_rank, dst_rank, transport, bytes, transit_ns FROM comm_matrix"


@pytest.fixture
def communicate(db, run):
    """Loads one collective of 1000 ns with some tasks."""

    def load_tasks(*tasks, name=REDUCE):
        write_ascend(run, [*tasks, collective(name, 0, 1000), *group("world")])
        load(db, run)

    return load_tasks


def test_times_are_of_the_busiest_plane_and_bytes_of_all(db, communicate):
    communicate(
        task("Memcpy", 0, 1000, 5000, (0, 2), "PCIE"),
        task("Memcpy", 0, 10, 64, (0, NOBODY), "ON_CHIP", tid=2),
        task("Notify_Wait", 20, 100, tid=2, transport="LOCAL"),
        task("Reduce_Inline", 200, 300, 600, link="HCCS_SW", tid=2),
        task("Notify_Wait", 500, 40, tid=2, transport="LOCAL"),
        task("Memcpy", 600, 200, 400, tid=2),
        task("Notify_Record", 800, 5, 4, tid=2),
    )
    assert rows(db, TIMES) == [(500, 140, 100, 360, 6000)]
    expected = [(0, 0, "LOCAL", 64, 10), (0, 1, "HCCS", 1000, 500), (0, 2, "PCIE", 5000, 1000)]
    assert_same(rows(db, LINKS), expected)
    assert column(db, "SELECT gb_per_s FROM comm_matrix ORDER BY dst_rank") == [6.4, 2, 5]


def test_the_lowest_plane_wins_a_tie_and_without_transfers_all_waiting_is_sync(db, communicate):
    communicate(task("Notify_Wait", 0, 1000, tid=2), task("Notify_Wait", 10, 70))
    assert rows(db, TIMES) == [(0, 70, 70, 930, 0)]


def rdma(start, size, kind="RDMA_SEND_PAYLOAD"):
    return task(
        "RDMASend", start, 10, size, (0, 8), "ROCE", transport="RDMA", **{"rdma_type": kind}
    )


@pytest.mark.parametrize(("name", "end"), [(REDUCE, 1000), ("hcom_send__123_0_1", 400)])
def test_a_run_of_rdma_payloads_lasts_until_the_end_of_its_handshake(db, communicate, name, end):
    notify = "RDMA_SEND_NOTIFY"
    handshake = [rdma(200, 4, notify), task("Notify_Wait", 300, 100, transport="LOCAL")]
    if name == REDUCE:
        handshake += [rdma(500, 4, notify), task("Notify_Wait", 900, 100, transport="LOCAL")]
    communicate(rdma(0, 3000), rdma(100, 2000), *handshake, name=name)
    assert rows(db, LINKS) == [(0, 8, "RDMA", 5000, end)]
    assert rows(db, "SELECT transit_ns, bytes FROM comm_ops") == [(end, 5000)]


def test_receives_are_the_bubble(db, run):
    ops = [
        ("hcom_receive__1_0_1", 100, 300),
        ("hcom_send__1_1_1", 700, 100),
        ("hcom_receive__1_2_1", 900, 50),
    ]
    write_ascend(
        run,
        [
            step(1, 0, 2000, "cpu_op"),
            npu("Add", 400, 350),
            *group("pp"),
            *(collective(*o) for o in ops),
        ],
    )
    load(db, run)
    found = rows(db, f"SELECT {BREAKDOWN} FROM step_breakdown")
    assert found == [(350, 400, 50, 450, 100, 500, 350, 50, 100)]
    assert timed(db, "comm_ops") == ops


@pytest.mark.parametrize("process", ["HCCL", "Communication"])
def test_a_task_belongs_to_the_latest_collective_of_its_own_group(db, run, process):
    events = [
        *(*group("dp", 0), *group("tp", 3), collective("hcom_allReduce__1_0_1", 0, 500)),
        *(
            collective("hcom_allGather__2_0_1", 100, 300, 3),
            collective("hcom_allReduce__1_1_1", 500, 90),
        ),
        *(task("Memcpy", 200, 10, 1), task("Memcpy", 200, 20, 20, tid=4)),
        *(task("Memcpy", 300, 30, 300, tid=2), task("Memcpy", 500, 40, 4000)),
    ]
    path = write_ascend(run, events) / "trace_view.json"
    write(path, path.read_text().replace('"HCCL"', f'"{process}"'))
    load(db, run)
    dp, tp = group_hash("dp"), group_hash("tp")
    found = rows(db, "SELECT comm_group, bytes FROM comm_ops ORDER BY start_ns")
    assert found == [(dp, 301), (tp, 20), (dp, 4000)]
    assert_same(rows(db, "SELECT comm_group, bytes FROM comm_matrix"), [(dp, 4301), (tp, 20)])


def test_tasks_have_the_step_in_which_their_collective_was_launched(db, run):
    host, reduce = op("c10d::allreduce_", 10, 20), collective(REDUCE, 1500, 100)
    steps = [step(1, 0, 1000, "cpu_op"), step(2, 1000, 1000, "cpu_op")]
    tasks = [
        task("Memcpy", 1500, 100, 8, **{"stream id": 2, "task id": 1500}),
        npu("SDMA", 1500, 100, "SDMA"),
    ]
    write_ascend(
        run, [*steps, host, reduce, *tasks, *group("dp"), *flow("async_npu", 1, host, reduce)]
    )
    load(db, run)
    assert rows(db, "SELECT step, launched_by FROM comm_ops") == [(1, "c10d::allreduce_")]
    assert column(db, "SELECT step FROM comm_matrix") == [1]
    assert timed(db, "events", "kind, step", "dur_ns = 100 AND kind != 'comm'") == [
        ("comm_task", 1, 1500, 100)
    ]


def write_member(run, rank, position, peers, metadata=None):
    local = task("Memcpy", 0, 10, 8, (position, position), "ON_CHIP")
    remote = [task("Memcpy", 20 + peer, 1, 8, (position, peer)) for peer in peers]
    events = [collective(REDUCE, 0, 100), local, *remote, *group("tp")]
    return write_ascend(run, events, rank, metadata=metadata)


def ends(db):
    return rows(
        db, "SELECT src_rank, dst_rank FROM comm_matrix WHERE transport = 'HCCS' ORDER BY 1, 2"
    )


def test_parallel_group_info_turns_positions_into_global_ranks(db, run):
    info = {"tp": {"group_name": "tp", "group_rank": 1, "global_ranks": [4, 6, 9]}}
    write_member(run, 6, 1, [0, 2], {"parallel_group_info": info})
    load(db, run)
    assert ends(db) == [(6, 4), (6, 9)]


def test_without_group_info_each_loaded_rank_tells_its_own_position(db, run):
    load(db, write_member(run, 4, 0, [1]).parent)
    assert ends(db) == [(4, None)]
    load(db, write_member(run, 6, 1, [0]).parent)
    assert ends(db) == [(4, 6), (6, 4)]
    assert_same_profiles(db, loaded(run))


def report(transit_ms):
    times = {"Elapse": 1.0, "Transit": transit_ms, "Wait": 0.25, "Synchronization": 0.125}
    times["Idle"] = 0.75 - transit_ms
    info = {f"{name} Time(ms)": time for name, time in times.items()}
    sizes = {"RDMA": 1.5, "HCCS": 2, "PCIE": 0.25, "SIO": 0, "SDMA": 2.25}
    return {
        "Communication Time Info": {"Start Timestamp(us)": EPOCH // 1000 + transit_ms * 1e4} | info,
        "Communication Bandwidth Info": {k: {"Transit Size(MB)": mb} for k, mb in sizes.items()},
    }


def reported_link(megabytes):
    return {
        "0-1": {"Transport Type": "HCCS", "Transit Size(MB)": megabytes, "Transit Time(ms)": 0.5}
    }


HASH = "17522688603477080586"
REPORTED = (500_000, 250_000, 125_000, 250_000, 3_750_000)


@pytest.mark.parametrize(("key", "number"), [("step12", 12), ("step", -1)])
def test_without_tasks_the_reports_give_the_ops_and_only_the_totals_of_links(db, run, key, number):
    output = write_ascend(run)
    ops = {f"{REDUCE}@{HASH}": report(0.5), "Total Op Info": report(0.5)}
    p2p = {f"hcom_send__586_0_1@{HASH}": report(0.75)}
    write(output / "communication.json", json.dumps({key: {"p2p": p2p, "collective": ops}}))
    picks = {
        "allreduce-top1": 1,
        "allreduce-bottom1": 1,
        "allreduce-total": 2,
        "allgather-total": 3,
    }
    links = {f"{pick}@{HASH}": reported_link(mb) for pick, mb in picks.items()}
    write(output / "communication_matrix.json", json.dumps({key: {"p2p": {}, "collective": links}}))
    load(db, run)
    assert rows(db, "SELECT step, comm_group, dur_ns FROM comm_ops") == [(number, HASH, 10**6)] * 2
    assert rows(db, TIMES)[0] == REPORTED
    assert rows(db, LINKS) == [(0, 1, "HCCS", 5_000_000, 1_000_000)]
    assert column(db, "SELECT step FROM comm_matrix") == [number]


def test_msprofs_reports_have_no_steps_or_picks_and_complete_the_timeline(db, run):
    output = write_msprof(run)
    events = [collective(REDUCE, 5_000_000, 10**6), *group("0")]
    write_timeline(output / "msprof_20250101120000.json", events)
    for name, entry in (("communication", report(0.5)), ("communication_matrix", reported_link(2))):
        content = {f"{REDUCE}@{HASH}": entry, "Total Op Info": entry}
        write(output.parent / "analyze" / f"{name}.json", json.dumps(content))
    load(db, run)
    assert rows(db, TIMES) == [REPORTED]
    assert value(db, "SELECT start_ns FROM comm_ops") == EPOCH + 5_000_000
    assert rows(db, LINKS) == [(0, 1, "HCCS", 2_000_000, 500_000)]


def test_level0_tasks_tell_no_bytes(db, communicate):
    communicate(task("N/A", 0, 1000, -1, (NOBODY, NOBODY), "N/A", transport="N/A"))
    assert value(db, "SELECT ifnull(bytes, 0) FROM comm_ops") == 0
    assert rows(db, LINKS) == []


def test_the_reports_are_preferred_to_the_tasks_of_a_cut_timeline(db, run):
    tasks = [task("Memcpy", 5_000_000, 10, 64), task("Reduce_Inline", 5_000_100, 10, 64)]
    output = write_ascend(run, [*group("0"), collective(REDUCE, 5_000_000, 10**6), *tasks])
    events = json.loads((output / "trace_view.json").read_text())
    write(output / "trace_view.json", json.dumps(sorted(events, key=lambda e: e["ph"] != "M")))
    cut(output / "trace_view.json", "Reduce_Inline")
    for name, entry in (("communication", report(0.5)), ("communication_matrix", reported_link(2))):
        write(output / f"{name}.json", json.dumps({f"{REDUCE}@{HASH}": entry}))
    load(db, run)
    assert value(db, "SELECT count(*) FROM events WHERE kind = 'comm_task'") == 1
    assert rows(db, TIMES) == [REPORTED]
    assert rows(db, LINKS) == [(0, 1, "HCCS", 2_000_000, 500_000)]
