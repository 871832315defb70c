"""Loading raw msprof collections: constructed ones, with figures calculated from their records."""

import json
import random
import shutil

import pytest
from raw_builder import (
    AI_VECTOR_CORE,
    BEGIN,
    COMMUNICATION,
    MIX_AIC,
    NODE,
    WRITE_BACK,
    Collection,
    busy,
    training,
)
from support import column, connect, load, load_error, loaded, only_warning, rows, value

COUNTS = [300, 200, 100, 50, 250, 400, 8, 2]


def kernels(db, columns="name"):
    return rows(db, f"SELECT {columns}, start_ns - {BEGIN}, dur_ns FROM kernels ORDER BY start_ns")


def args(db):
    return [json.loads(text) for text in column(db, "SELECT args FROM kernels ORDER BY start_ns")]


def warnings(db):
    return dict(rows(db, "SELECT kind, message FROM load_warnings"))


def series(count, **options):
    """Kernel n runs from (n + 1) x 10 us, for n + 1 us."""
    raw = Collection(**options)
    for n in range(count):
        raw.kernel(f"Op_{n}", 1, n, (n + 1) * 10_000, (n + 1) * 11_000)
    return raw


def expected_series(numbers):
    return [(f"Op_{n}", (n + 1) * 10_000, (n + 1) * 1000) for n in numbers]


@pytest.mark.parametrize("slice_bytes", [1 << 20, 100])
def test_a_training_run(db, run, slice_bytes):
    load(db, training(rank=1).write(run, slice_bytes=slice_bytes), strict=True)
    assert warnings(db) == {}
    assert kernels(db, "rank, step, name, op_type, core, stream, task_id, shapes, dtypes")[:2] == [
        (1, 1, "Conv2D_1", "Conv2D", "AI_CORE", 9, 0, None, None, 1_020_000, 100_000),
        (
            1,
            1,
            "MatMul_1",
            "MatMul",
            "AI_CORE",
            2,
            1,
            "8,16;16,32",
            "FLOAT16;FLOAT16",
            1_200_000,
            220_000,
        ),
    ]
    assert [(a["Model Id"], a["OP State"]) for a in args(db)] == [
        (1, "static"),
        (2**32 - 1, "dynamic"),
    ] * 3
    group = Collection().hash("world")
    assert rows(
        db, "SELECT step, name, comm_group, dur_ns, wait_ns, transit_ns, bytes FROM comm_ops"
    ) == [
        (
            n + 1,
            f"hcom_allReduce__{group % 1000:03}_{n}_1",
            str(group),
            220_000,
            120_000,
            100_000,
            2_000_000,
        )
        for n in range(3)
    ]
    assert rows(db, "SELECT DISTINCT src_rank, dst_rank, transport FROM comm_matrix") == [
        (1, 0, "HCCS")
    ]
    assert column(db, "SELECT overlapped_ns FROM step_breakdown ORDER BY step") == [
        40_000,
        60_000,
        20_000,
    ]
    assert rows(db, f"SELECT message, dur_ns, device_start_ns - {BEGIN}, device_dur_ns FROM marks")[
        0
    ] == ("forward", 245_000, 1_015_000, 435_000)
    assert rows(db, "SELECT level, name, count, total_ns FROM api_stats ORDER BY level") == [
        ("acl", "aclnnMatmul", 3, 6000),
        ("communication", "hcom_allReduce_", 3, 180),
        ("model", "ModelLoad", 1, 2000),
        ("node", "launch", 7, 700),
    ]
    assert value(db, "SELECT count(*) FROM events WHERE kind = 'other'") == 0
    assert load(db, run)["unchanged"] == 1


@pytest.mark.parametrize("platform", [1, 4, 5, 7, 8, 11])
def test_each_covered_chip(db, run, platform):
    events = "0x8,0xa,0x9,0xb,0xc,0xd,0x54,0x55"
    raw = Collection(platform, ai_core_profiling_events=events)
    raw.kernel("Add", 3, 7, 10_000, 12_000, blocks=5)
    raw.counters(3, 7, 12_000, 1000, COUNTS)
    load(db, raw.write(run))
    assert kernels(db, "name, stream, task_id") == [("Add", 3, 7, 10_000, 2000)]
    (found,) = args(db)
    prefix = "aic_" if platform == 5 else ""
    # 1 us over 5 blocks, in two waves on 4 cores.
    assert found["aicore_time(us)"] == 0.4
    assert [found[prefix + name] for name in ("mac_ratio", "mac_time(us)", "icache_miss_rate")] == [
        0.2,
        0.08,
        0.25,
    ]


@pytest.mark.parametrize("platform", [0, 2, 3, 9, 15, 16, 99])
def test_other_chips_are_refused_by_name(db, run, platform):
    assert f"platform_version {platform}, is not covered" in load_error(
        db, series(1, platform=platform).write(run)
    )


def test_the_old_host_layout_is_refused(db, run):
    folder = series(1).write(run)
    for path in folder.glob("host/data/*"):
        path.unlink()
    (folder / "host/data/Framework.task_desc_info.0.slice_0").write_bytes(bytes(256))
    assert "old host layout" in load_error(db, folder)


def test_records_that_are_not_covered_are_named(db, run):
    folder = series(1).write(run)
    (folder / "host/data/aging.compact.capture_stream_info.slice_0").write_bytes(bytes(64))
    load(db, folder)
    assert (
        "capture_stream_info.slice_0: captured ACL graphs are not covered"
        in only_warning(db)["message"]
    )


@pytest.mark.parametrize(
    "name", ["host/start_info", "device_0/info.json.0", "device_0/dev_start.log.0"]
)
@pytest.mark.parametrize("text", [None, "{}", '{"a'])
def test_a_missing_or_unfit_anchor_is_refused(db, run, name, text):
    path = series(1).write(run) / name
    path.unlink()
    if text:
        path.write_text(text)
    message = load_error(db, run)
    assert "raw msprof collection" in message
    assert text or f"lacks {name}" in message


@pytest.mark.parametrize(
    ("expanded", "entry", "words", "ids"),
    [
        (True, 0, (0x8005, 0x9001), (0x1001, 0x8005)),
        (True, 3, (0x8005, 0x9001), (5, 0x9001)),
        (True, 0, (0x3005, 9), (0x3005, 9)),
        (False, 0, (0x5005, 0x0123), (5, 0x4123)),
        (False, 0, (0x2123, 0x7005), (5, 0x7123)),
    ],
)
def test_scrambled_ids(db, run, expanded, entry, words, ids):
    raw = Collection()
    raw.on_host("compact.expand_stream_spec", 64, 5000, 0, (24, "B", expanded))
    raw.launch("Add", 1000, *ids)
    raw.run(*words, 2000, 3000, entry=entry)
    load(db, raw.write(run))
    assert rows(db, "SELECT stream, task_id FROM kernels") == [ids]


def test_a_wrap_separates_tasks_with_one_id(db, run):
    raw = Collection()
    raw.launch("NeverRan", 1000, 1, 5)
    raw.flip(1, 2000, 20_000)
    raw.kernel("Second", 1, 5, 30_000, 31_000)
    # This flip is late: task 0 comes before it, but belongs after it.
    raw.kernel("Last", 1, 65535, 40_000, 41_000)
    raw.kernel("Early", 1, 0, 50_000, 51_000)
    raw.flip(1, 52_000, 53_000, number=2, task=1)
    raw.flip(1, 54_000, 55_000, number=65535, task=9)
    raw.kernel("Reused", 1, 0, 60_000, 61_000)
    load(db, raw.write(run))
    batches = zip(column(db, "SELECT name FROM kernels ORDER BY start_ns"), args(db), strict=True)
    assert [(name, a["Batch Id"]) for name, a in batches] == [
        ("Second", 1),
        ("Last", 1),
        ("Early", 2),
        ("Reused", 3),
    ]
    assert "NeverRan was launched" in only_warning(db)["message"]


def test_an_old_driver_pairs_in_order(db, run):
    raw = Collection(driver=1)
    raw.kernel("First", 1, 5, 10_000, 11_000)
    raw.kernel("Second", 1, 5, 20_000, 22_000)
    load(db, raw.write(run))
    assert kernels(db) == [("First", 10_000, 1000), ("Second", 20_000, 2000)]


def mix(**options):
    raw = Collection(**options)
    raw.launch("Attention", 1000, 1, 0, "KERNEL_MIX_AIC", core=MIX_AIC, blocks=2 << 16 | 1)
    raw.contexts(NODE, 1040, [0])
    raw.run(1, 0, 9000, 21_000)
    raw.run(1, 0, 10_000, 20_000, context=0)
    raw.frequency(0, 800)
    raw.frequency(15_000, 2000)
    raw.frequency(25_000, 800)
    raw.counters(1, 0, 20_000, 1000, COUNTS, mode=4)
    for core in (1, 0, 1):
        raw.counters(1, 0, 20_000, 3000, COUNTS, mode=4, block_core=core)
    return raw


def test_a_mix_kernel_is_timed_by_its_subtask_and_sums_its_blocks(db, run):
    load(db, mix().write(run))
    assert kernels(db, "core") == [("MIX_AIC", 10_000, 10_000)]
    expected = {
        "Mix Block Num": 2,
        "aicore_time(us)": 0.5,
        "aic_mac_ratio": 0.5,
        "aiv_total_cycles": 6000,
    }
    expected |= {"aiv_time(us)": 1.5, "aiv_vec_ratio": 0.1, "cube_utilization(%)": 2.5}
    assert expected.items() <= args(db)[0].items()
    assert column(db, "SELECT value FROM counters ORDER BY time_ns") == [800, 2000, 800]


def test_samples_begin_with_the_state_at_the_start_of_the_collection(db, run):
    raw = series(1)
    for at, millivolts in [(-9_000_000_000, 725), (-5000, 775), (-7000, 750), (4000, 800)]:
        raw.voltage(at, millivolts)
    load(db, raw.write(run))
    assert rows(db, f"SELECT label, time_ns - {BEGIN}, value, series FROM counters ORDER BY 3") == [
        ("NPU 0", 0, 775, "mV"),
        ("NPU 0", 4000, 800, "mV"),
        ("NPU 0", 0, 1000, "MHz"),
    ]


def test_level_0_knows_no_types(db, run):
    load(db, mix(profLevel="l0").write(run))
    assert kernels(db, "core") == [(None, 10_000, 10_000)]
    assert {"Block Num": 0, "aic_total_cycles": 1000, "aiv_total_cycles": 0}.items() <= args(db)[
        0
    ].items()


def test_counters_that_overflowed_or_are_of_another_group(db, run):
    raw = series(2, ai_core_profiling_events="0x49,0x4a")
    raw.counters(1, 0, 11_000, 1000, COUNTS, flags=1 << 10)
    raw.counters(1, 1, 22_000, 1000, COUNTS)
    load(db, raw.write(run))
    overflowed, other = args(db)
    assert "aic_total_cycles" not in overflowed
    assert (other["aic_0x49"], other["aic_0x4a"], "aic_mac_ratio" in other) == (300, 200, False)


def test_tasks_that_no_operator_describes(db, run):
    raw = Collection()
    for task, (kind, binary) in enumerate(
        [("KERNEL_AIVEC", "add"), ("KERNEL_AICPU", None), ("MEMCPY_ASYNC", None)]
    ):
        raw.track(1000, 1, task, kind, binary)
        raw.run(1, task, 2000 + task * 1000, 2500 + task * 1000)
    raw.kernel("Flush", 1, 3, 8000, 9000, core=WRITE_BACK)
    raw.kernel("Stale", 1, 4, -3000, -2000)
    load(db, raw.write(run))
    assert kernels(db, "name, op_type, core") == [("add", "add", "AI_VECTOR_CORE", 2000, 500)]
    assert rows(
        db, "SELECT name, kind FROM events WHERE kind IN ('copy', 'other') ORDER BY id"
    ) == [
        ("Stale", "other"),
        ("KERNEL_AICPU", "other"),
        ("MEMCPY_ASYNC", "copy"),
        ("Flush", "other"),
    ]


def test_many_tensors_and_odd_ones(db, run):
    raw = Collection()
    tensors = [(0, 2, 0, n) for n in range(6)] + [(1, 3 << 8 | 4, 99, 2, 0, 3)]
    raw.kernel("Concat", 1, 0, 2000, 3000, core=AI_VECTOR_CORE, tensors=tensors)
    load(db, raw.write(run))
    assert value(db, "SELECT shapes FROM kernels") == ";1;2;3;4;5"
    assert [args(db)[0][f"Output {what}"] for what in ("Shapes", "Data Types", "Formats")] == [
        "2,3",
        "99",
        "FRACTAL_Z:3",
    ]


def test_bytes_of_a_name_that_are_no_text_are_replaced(db, run):
    path = series(1).write(run) / "host/data/unaging.additional.hash_dic.slice_0"
    path.write_bytes(path.read_bytes().replace(b"Op_0\n", b"\xff\xc3\xa9\x00\xc3\n"))
    load(db, run)
    assert value(db, "SELECT name FROM kernels") == "?é??"


def test_each_thread_and_device_has_its_own_tasks(db, run):
    raw = Collection()
    for raw.device, raw.thread in [(0, 11), (10, 12), (2, 13)]:
        raw.kernel(f"On_{raw.device}", 1, 0, 2000, 3000 + raw.device * 100)
    load(db, raw.write(run))
    assert sorted(kernels(db, "device, name")) == [
        (n, f"On_{n}", 2000, 1000 + n * 100) for n in (0, 2, 10)
    ]


def test_a_collective_of_plain_tasks_lasts_as_long_as_its_master(db, run):
    raw = Collection()
    name = raw.hash("hcom_send_")
    raw.call(NODE, "launch", 1000, 2000, name)
    for stream, role, at in [(1, "slave", 1100), (2, "master", 1500)]:
        raw.call(COMMUNICATION, role, at, at + 300, name)
        for task, kind in enumerate(["Notify_Wait", "Memcpy"]):
            raw.track(at + task * 100, stream, task, "NOTIFY")
            fields = (24, "Q", raw.hash(kind)), (64, "II", stream, 2**32 - 1)
            raw.on_host("additional.hccl_info", 256, COMMUNICATION, at + task * 100, *fields)
            raw.run(
                stream, task, 10_000 * stream + 2000 * task, 10_000 * stream + 2000 * task + 1000
            )
    load(db, raw.write(run))
    assert rows(db, f"SELECT op_type, start_ns - {BEGIN}, dur_ns FROM comm_ops") == [
        ("hcom_send_", 20_000, 3000)
    ]
    assert rows(
        db, "SELECT thread, name FROM events WHERE kind = 'comm_task' ORDER BY start_ns"
    ) == [(f"Plane {plane}", kind) for plane in (1, 2) for kind in ("Notify_Wait", "Memcpy")]


def test_rdma_payloads_are_told_by_their_type(db, run):
    """The first payload is as small as a notify. The run lasts through four more tasks."""
    raw = Collection()
    notify, payload = 0, 1
    kinds = [("RDMASend", 4, payload), ("RDMASend", 996, payload), ("RDMASend", 8, notify)]
    kinds += [("Notify_Wait", 0), ("RDMASend", 8, notify), ("Notify_Wait", 0), ("Notify_Wait", 0)]
    tasks = [(name, 1000 * n, 1000 * n + 500, *rest) for n, (name, *rest) in enumerate(kinds, 2)]
    raw.collective(1000, 5, 0, tasks)
    load(db, raw.write(run))
    assert rows(db, "SELECT transport, bytes, dur_ns FROM comm_transfers") == [("RDMA", 1000, 5500)]


def test_iterations_that_follow_each_other(db, run):
    raw = series(1)
    for tag, at in [(0, 1000), (0, 1500), (4, 2000), (1, 2500), (4, 4000)]:
        raw.point(tag, at, model=7)
    load(db, raw.write(run))
    assert rows(db, f"SELECT step, start_ns - {BEGIN}, dur_ns FROM events WHERE kind = 'step'") == [
        (1, 1000, 1000),
        (2, 2000, 2000),
    ]


def test_endless_mark_is_cut_with_a_warning(db, run):
    raw = series(1)
    raw.mark("x" * 2**21, 1000, 1200, 5)
    load(db, raw.write(run))
    assert rows(db, "SELECT length(message) / 1024 FROM marks") == [(1024,)]
    ((message,),) = rows(db, "SELECT message FROM load_warnings WHERE kind = 'skipped'")
    assert message.endswith("a mark's text is longer than 1 MB")


@pytest.mark.parametrize(("version", "device_ns"), [("9.1.0", 400), ("8.5.0", None)])
def test_marks_in_segments_and_with_the_range_tag(db, run, version, device_ns):
    raw = series(1, info={"cannVersion": version})
    raw.mark("é" * 200, 1000, 1200, 5, domain="io")
    raw.point(12, 2000, index=5)
    raw.point(12, 2400, index=5)
    load(db, raw.write(run))
    assert rows(db, "SELECT message, domain, device_dur_ns FROM marks") == [
        ("é" * 200, "io", device_ns)
    ]


def test_a_kernel_that_never_ended_enters_no_total(db, run):
    raw = series(1)
    raw.kernel("Op_hung", 1, 1, 50_000, None)
    load(db, raw.write(run))
    assert kernels(db)[1] == ("Op_hung", 50_000, None)
    assert rows(db, "SELECT count, total_ns FROM op_stats") == [(1, 1000)]
    assert only_warning(db)["kind"] == "unfinished"


@pytest.mark.parametrize("has_receipts", [True, False])
@pytest.mark.parametrize(
    ("number", "size", "complete"),
    [
        (0, None, [3, 4, 5, 6, 7]),
        (1, None, [0, 1, 5, 6, 7]),
        (1, 100, [0, 1, 2, 5, 6, 7]),
        (3, 50, range(7)),
    ],
)
def test_a_cut_or_missing_slice_gives_what_is_complete(
    db, run, number, size, complete, has_receipts
):
    """A kernel takes 128 bytes, so the slices of 300 end within records."""
    data = series(8).write(run, slice_bytes=300) / "device_0" / "data"
    for receipt in [] if has_receipts else data.glob("*.done"):
        receipt.unlink()
    path = data / f"stars_soc.data.0.slice_{number}"
    if size:
        path.write_bytes(path.read_bytes()[:size])
    else:
        path.unlink()
    assert "stars_soc" in load_error(db, run, strict=True)
    load(db, run)
    assert [kernel for kernel in kernels(db) if kernel[2]] == expected_series(complete)
    assert "stars_soc" in warnings(db)["cut"]


def test_no_run_is_paired_across_a_gap(db, run):
    raw = Collection()
    raw.launch("Static", 1000, 1, 0)
    raw.run(1, 0, None, 2000)
    for at in (10_000, 20_000, 30_000):
        raw.run(1, 0, at, at + 1000)
        raw.counters(1, 0, at + 1000, at, COUNTS)
    (raw.write(run, slice_bytes=128) / "device_0/data/stars_soc.data.0.slice_1").unlink()
    load(db, run)
    assert kernels(db) == [("Static", 10_000, None), ("Static", 30_000, 1000)]
    assert args(db)[1]["aic_total_cycles"] == 30_000


@pytest.mark.parametrize(
    "stem", ["stars_soc", "task_track", "api_event", "hash_dic", "type_info_dic"]
)
def test_a_missing_stream_is_named(db, run, stem):
    raw = series(2)
    raw.frequency(0, 800)
    for path in list(raw.write(run).glob(f"*/data/*{stem}*")):
        path.unlink()
    load(db, run)
    assert stem in warnings(db)["cut"]


@pytest.mark.parametrize("stem", ["api_event", "hash_dic"])
def test_level_0_needs_its_calls_and_names_too(db, run, stem):
    folder = series(2, profLevel="l0").write(run)
    for path in [*folder.glob(f"host/data/*{stem}*"), *folder.glob("host/data/*node_basic_info*")]:
        path.unlink()
    load(db, run)
    assert stem in warnings(db)["cut"]


@pytest.mark.parametrize("stem", ["api_event", "task_track", "node_basic_info"])
def test_a_static_graph_does_not_hide_a_missing_stream(db, run, stem):
    for path in list(training().write(run).glob(f"host/data/aging*{stem}*")):
        path.unlink()
    load(db, run)
    assert stem in warnings(db)["cut"]


def test_a_missing_device_is_named(db, run):
    raw = series(1)
    raw.device = 1
    raw.kernel("Kept", 1, 0, 2000, 3000)
    shutil.rmtree(raw.write(run) / "device_0")
    load(db, run)
    assert kernels(db) == [("Kept", 2000, 1000)]
    assert "device 0, whose slices are missing" in only_warning(db)["message"]


def test_a_slice_that_grows_is_loaded_again(db, run):
    path = series(3).write(run) / "device_0/data/stars_soc.data.0.slice_0"
    whole = path.read_bytes()
    path.write_bytes(whole[:128])
    load(db, run)
    path.write_bytes(whole)
    load(db, run)
    assert (kernels(db), warnings(db)) == (expected_series(range(3)), {})


@pytest.mark.parametrize(("unread", "name"), [(None, "Op_0"), ("hbm.data.0.slice_0", "Exported")])
def test_an_export_beside_the_slices_counts_only_if_it_may_know_more(db, run, unread, name):
    folder = series(1).write(run, "renamed")
    (folder / "mindstudio_profiler_output").mkdir()
    (folder / "mindstudio_profiler_output/op_summary_20250101000000.csv").write_text(
        "Op Name,Task Start Time(us),Task Duration(us)\nExported,1750000000000010,1\n"
    )
    if unread:
        (folder / "device_0/data" / unread).write_bytes(bytes(64))
    load(db, run)
    assert kernels(db) == [(name, 10_000, 1000)]


def test_arbitrary_bytes_are_survived(run):
    generator = random.Random(6)
    slices = sorted(training().write(run).glob("*/data/*.slice_0"))
    for path in slices * 8:
        whole = path.read_bytes()
        data = bytearray(whole)
        for _ in range(generator.choice([3, 30, len(data)])):
            data[generator.randrange(len(data))] = generator.choice(
                [0, 255, generator.randrange(256)]
            )
        path.write_bytes(data)
        db = loaded(run)
        assert value(db, "SELECT min(json_valid(args)) FROM events") == 1
        assert all(column(db, "SELECT name NOTNULL FROM events"))
        path.write_bytes(whole)


def test_more_records_than_a_worker_keeps_in_memory(run):
    """Sixteen workers have 3 MB each, so the queues and notes of the large one go to disk."""
    busy(12_000).write(run)
    for rank in range(1, 16):
        series(1, rank=rank).write(run, f"PROF_{rank}")
    db = connect()
    load(db, run, threads=16, ranks=0)
    assert kernels(db, "step, name, json_extract(args, '$.aic_total_cycles')") == [
        (n // 1000, f"Op{n % 53}_1", 4000 + n, (n + 1) * 10_000, 4000) for n in range(12_000)
    ]
    assert rows(db, "SELECT count(*), sum(bytes) FROM comm_ops") == [(600, 600 * 64)]
