"""`trenddb msprof` on constructed collections, with figures calculated from their records."""

import json
import shutil
import sqlite3

import pytest
from builders import write
from contents import column_names
from profile_builders import read_csv
from raw_builder import BEGIN, Collection, training
from support import column, connect, loaded, plain, rows, trenddb, value

STEPS = 4294967295
OUTPUT = "mindstudio_profiler_output"


@pytest.fixture
def folder(run):
    return training().write(run, "PROF_1")


@pytest.fixture
def exported(folder):
    """The same, as an export without slices that trenddb does not know for its own."""
    msprof("export summary", folder)
    msprof("export timeline", folder)
    for path in (folder / OUTPUT).iterdir():
        stem = path.stem.rpartition("_")[0]
        path.rename(path.with_stem(f"{stem}_20200101000000"))
    for name in ("host/data", "device_0/data", "sqlite"):
        shutil.rmtree(folder / name)
    return folder


def msprof(command, folder, *flags, **options):
    return trenddb("msprof", *command.split(), "-dir", folder, *flags, **options)


def newest(folder, stem, extension):
    return max((folder / OUTPUT).glob(f"{stem}_2*.{extension}"))


def table(folder, stem, *headers):
    return [tuple(line[h] for h in headers) for line in read_csv(newest(folder, stem, "csv"))]


def timeline(folder, stem="msprof"):
    """Its spans, each with the name of its process."""
    events = json.loads(newest(folder, stem, "json").read_text())
    names = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    return [e | {"process": names[e["pid"]]} for e in events if e["ph"] != "M"]


def printed(result):
    return [
        [cell.strip() for cell in line.split("\t")[:-1]]
        for line in result.stdout.splitlines()
        if line
    ][1:]


def files(folder):
    return {
        path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("source", ["folder", "exported"])
def test_summary(request, source):
    folder = request.getfixturevalue(source)
    msprof("export summary", folder)
    headers = [
        "Model ID",
        "OP Type",
        "Task Start Time(us)",
        "Task Wait Time(us)",
        "Input Shapes",
        "aic_mac_ratio",
    ]
    assert table(folder, "op_summary", *headers)[:3] == [
        ("1", "Conv2D", "1750000000001020.000\t", "0.0", "N/A", "N/A"),
        (str(STEPS), "MatMul", "1750000000001200.000\t", "80.0", '"8,16;16,32"', "0.5"),
        (str(STEPS), "hcom_allReduce_", "1750000000001380.000\t", "0.0", "N/A", "N/A"),
    ]
    assert table(folder, "op_statistic", "OP Type", "Count", "Avg Time(us)", "Ratio(%)") == [
        ("MatMul", "3", "220.0", "68.75"),
        ("Conv2D", "3", "100.0", "31.25"),
    ]
    assert table(folder, "api_statistic", "Level", "Count") == [
        ("acl", "3"),
        ("communication", "3"),
        ("node", "7"),
    ]
    assert table(folder, "step_trace", "Model ID", "Iteration Time(us)", "FP to BP Time(us)")[
        :2
    ] == [
        ("1", "120.0", "110.0"),
        (str(STEPS), "701.0", "N/A"),
    ]
    assert table(folder, "msprof_tx", "Device_id", "tid", "message", "Device End_time(us)")[0] == (
        "0",
        "77",
        "forward",
        "1750000000001450.000\t",
    )


def test_times_keep_their_digits_from_a_csv_export(exported):
    for path in (exported / OUTPUT).glob("*.json"):
        path.unlink()
    msprof("export summary", exported)
    assert table(exported, "step_trace", "FP Start(us)")[0] == ("1750000000001011.000\t",)


def test_summary_as_json(folder):
    msprof("export summary", folder, "--format", "json")
    assert not list(folder.rglob("*.csv"))
    first = json.loads(newest(folder, "op_summary", "json").read_text())[0]
    assert (first["Op Name"], first["Task Duration(us)"], first["Input Shapes"]) == (
        "Conv2D_1",
        100,
        "N/A",
    )


def test_names_stay_text(run):
    raw = Collection()
    name = '=cmd|"x",\\ %s\''
    raw.kernel(name, 1, 0, 2000, 3000)
    folder = raw.write(run, "PROF_it's 100%")
    for command in ("export summary", "export timeline", "export db", "import --cluster"):
        msprof(command, folder)
    assert table(folder, "op_summary", "Op Name") == [("'" + name,)]
    assert name in [event["name"] for event in timeline(folder)]


@pytest.mark.parametrize("source", ["folder", "exported"])
@pytest.mark.parametrize(
    ("model", "count", "types", "launches"),
    [
        (STEPS, 1, ["Conv2D", "MatMul", "hcom_allReduce_"], 3),
        (STEPS, 2, ["Conv2D", "MatMul", "hcom_allReduce_"] * 2, 5),
        (1, 2, ["Conv2D"] * 2, 1),
    ],
)
def test_choosing_iterations(request, source, model, count, types, launches):
    folder = request.getfixturevalue(source)
    flags = ["--model-id", model, "--iteration-id", 2, "--iteration-count", count]
    msprof("export summary", folder, *flags)
    msprof("export timeline", folder, *flags)
    assert table(folder, "op_summary", "OP Type") == [(name,) for name in types]
    assert table(folder, "op_summary", "Task Start Time(us)")[0] == ("1750000000002020.000\t",)
    names = [event["name"] for event in timeline(folder)]
    assert (names.count("Conv2D_1"), names.count("Node@launch")) == (count, launches)
    assert names.count("Memcpy") == types.count("hcom_allReduce_")
    # The part that was exported does not pass for the whole.
    assert value(loaded(folder), "SELECT count(*) FROM kernels") == 6


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("export summary --model-id 1", 2, "--model-id and --iteration-id come together"),
        ("export timeline --iteration-id 1", 2, "--model-id and --iteration-id come together"),
        ("export summary --iteration-count 2", 2, "needs --model-id"),
        ("export summary --model-id 1 --iteration-id 1 --iteration-count 6", 2, "from 1 to 5"),
        ("export summary --model-id 1 --iteration-id 4", 1, "no iteration 4; it has 1 to 3"),
        ("export timeline --model-id 1 --iteration-id 3 --iteration-count 2", 1, "from 3 to 4"),
        ("export timeline --model-id 2 --iteration-id 1", 1, "no model 2; its models are"),
        ("export summary --format xml", 2, 'unknown format "xml"'),
        ("export timeline -reports nowhere.json", 1, "nowhere.json"),
        ("export db --format csv", 2, '"format"; this command takes none'),
        ("export", 2, "the commands are import, query, export summary"),
        ("analyze --rule communication,memory", 2, 'unknown rule "memory"'),
        ("analyze", 2, "--rule is required"),
        ("analyze -r communication --type csv", 2, 'unknown type "csv"'),
        ("query --data-type 2", 1, "does not hold the data of --data-type 2, FLOPs"),
        ("query --data-type 8", 2, "from 0 to 7"),
        ("query --id 5", 1, "no such data of rank 5"),
    ],
)
def test_errors(folder, words, status, message):
    assert message in msprof(words, folder, status=status).stderr
    assert not (folder / OUTPUT).exists()


def test_a_folder_without_a_collection(tmp_path):
    assert "no msprof collection" in msprof("import", tmp_path, status=1).stderr
    assert "No such file" in msprof("import", tmp_path / "none", status=1).stderr
    assert "--collection-dir is required" in trenddb("msprof", "import", status=2).stderr


def test_timeline(folder):
    msprof("export timeline", folder)
    events = timeline(folder)
    overlap = sorted(
        (e["ts"][-8:], e["name"], e["dur"]) for e in events if e["process"] == "Overlap Analysis"
    )
    assert overlap[:6] == [
        ("1020.000", "Computing", 100),
        ("1120.000", "Free", 80),
        ("1200.000", "Computing", 220),
        ("1380.000", "Communication", 220),
        ("1420.000", "Communication(Not Overlapped)", 180),
        ("1600.000", "Free", 420),
    ]
    starts, ends = (
        {e["id"]: e for e in events if e["ph"] == ph and e["cat"] == "HostToDevice"} for ph in "sf"
    )
    assert len(ends) == 9
    assert ("1199.000", "1200.000") in [(starts[n]["ts"][-8:], ends[n]["ts"][-8:]) for n in ends]
    assert {e["name"] for e in timeline(folder, "msprof_tx") if e["ph"] == "X"} == {"forward"}
    assert sum(e["name"] == "Iteration 2" for e in timeline(folder, "step_trace")) == 2


def test_each_device_and_iteration_has_its_frequency(run):
    raw = training()
    for at, mhz in [(1_500_000, 900), (1_600_000, 800), (2_100_000, 700), (3_100_000, 600)]:
        raw.frequency(at, mhz)
    raw.device = 1
    raw.frequency(0, 500)
    folder = raw.write(run)
    msprof("export timeline", folder, "--model-id", STEPS, "--iteration-id", 2)
    samples = [e for e in timeline(folder) if e["ph"] == "C"]
    assert sorted((e["pid"] % 32, e["ts"][-8:], e["args"]) for e in samples) == [
        (0, "2000.000", {"MHz": 800}),
        (0, "2100.000", {"MHz": 700}),
        (1, "2000.000", {"MHz": 500}),
    ]


def test_the_payloads_of_marks(run):
    raw = Collection()
    raw.kernel("Add", 1, 0, 2000, 3000)
    raw.old_mark("small", 1000, 1, 42, 2)
    raw.old_mark("large", 2000, -1, 2**64 - 2, -3)
    folder = raw.write(run)
    msprof("export summary", folder)
    headers = ["message", "category", "payload_type", "payload_value", "message_type"]
    assert table(folder, "msprof_tx", *headers) == [
        ("small", "6", "1", "42", "2"),
        ("large", "6", "-1", str(2**64 - 2), "-3"),
    ]


def test_kernels_with_other_metrics_add_columns(run):
    raw = Collection(ai_core_profiling_events="0x1", aiv_profiling_events="0x2")
    for task in range(3):
        raw.kernel("Add", 1, task, 2000 * task + 2000, 2000 * task + 3000)
    raw.counters(1, 2, 7000, 1000, [7] * 8)
    folder = raw.write(run)
    msprof("export summary", folder)
    assert table(folder, "op_summary", "aic_0x1") == [("N/A",), ("N/A",), ("7",)]


def test_reports_switch_lanes_off(folder, tmp_path):
    path = tmp_path / "reports.json"
    switches = {"cann": False, "communication": False, "msproftx": False, "freq": False}
    switches["ascend"] = True
    path.write_text(json.dumps({"json_process": switches}))
    msprof("export timeline", folder, "-reports", path)
    assert {e["process"] for e in timeline(folder)} == {"Ascend Hardware", "Overlap Analysis"}
    path.write_text(json.dumps({"json_process": switches | {"overlap_analyse": False}}))
    msprof("export timeline", folder, "-reports", path)
    assert {e["process"] for e in timeline(folder)} == {"Ascend Hardware"}
    path.write_text('{"json_process": {"cann": "no"}}')
    assert (
        "cann must be true or false"
        in msprof("export timeline", folder, "--reports", path, status=1).stderr
    )


@pytest.mark.parametrize("source", ["folder", "exported"])
def test_export_db(request, source):
    folder = request.getfixturevalue(source)
    msprof("export db", folder)
    (path,) = folder.glob("msprof_*.db")
    with plain(path) as db:
        assert rows(db, "SELECT * FROM RANK_DEVICE_MAP") == [(0, 0)]
        assert rows(db, "SELECT id, endNs - startNs FROM STEP_TIME") == [
            (1, 701_000),
            (2, 702_000),
            (3, 700_000),
        ]
        sql = """SELECT startNs - ?, p.value FROM TASK JOIN TASK_PMU_INFO AS p USING (globalTaskId)
                 JOIN STRING_IDS AS s ON s.id = p.name WHERE s.value = 'aic_total_cycles'"""
        assert min(rows(db, sql, BEGIN)) == (1_200_000, 400_000)
    db = loaded(path)
    assert rows(db, "SELECT op_type, total_ns FROM op_stats ORDER BY 1") == [
        ("Conv2D", 300_000),
        ("MatMul", 660_000),
    ]
    assert column(db, "SELECT transit_ns FROM comm_ops") == [100_000] * 3


@pytest.mark.parametrize("source", ["folder", "exported"])
def test_export_db_has_what_the_vendors_viewer_queries(request, source):
    folder = request.getfixturevalue(source)
    write(folder / "host/end_info", json.dumps({"collectionTimeEnd": str(BEGIN // 1000 + 9000)}))
    msprof("export db", folder)
    with plain(next(folder.glob("msprof_*.db"))) as db:
        assert rows(db, "SELECT * FROM NPU_INFO") == [(0, "Ascend910B")]
        assert rows(db, "SELECT * FROM SESSION_TIME_INFO") == [(BEGIN, BEGIN + 9_000_000)]
        assert value(db, "SELECT value FROM META_DATA WHERE name = 'SCHEMA_VERSION'") == "1.2.0"
        assert value(db, "SELECT hostUid FROM HOST_INFO") == "0"
        known = "(SELECT id FROM STRING_IDS)"
        sql = f"""SELECT count(*) FROM COMPUTE_TASK_INFO
                  WHERE blockNum = blockDim AND opType IN {known}
                  AND attrInfo IN {known} AND opState IN {known} AND hf32Eligible IN {known}"""
        assert value(db, sql) == 6
        sql = """SELECT isMaster, bandwidth, relay, retry
                 FROM COMMUNICATION_TASK_INFO AS t JOIN COMMUNICATION_OP USING (opId, groupName)
                 WHERE size > 0 AND t.name = opName AND notifyId NOTNULL"""
        assert rows(db, sql) == [(1, 20e9, None, None)] * 3
        sql = """SELECT s.value, p.value
                 FROM TASK_PMU_INFO AS p JOIN STRING_IDS AS s ON s.id = p.name
                 WHERE globalTaskId = (SELECT min(globalTaskId) FROM TASK_PMU_INFO)"""
        counts = dict(rows(db, sql))
    assert not [name for name in counts if "(" in name]
    assert counts["aic_mac_time"] == pytest.approx(counts["aic_total_time"] / 2)
    msprof("export summary", folder)
    times = [float(us) for (us,) in table(folder, "op_summary", "aicore_time(us)") if us != "N/A"]
    assert counts["aic_total_time"] == pytest.approx(1000 * times[0], abs=1)


RELEASED_COLUMNS = {
    "COMPUTE_TASK_INFO": """name globalTaskId blockDim mixBlockDim taskType opType inputFormats
        inputDataTypes inputShapes outputFormats outputDataTypes outputShapes""",
    "COMMUNICATION_OP": """opName startNs endNs connectionId groupName opId dataType algType count
        opType deviceId rankSize""",
    "COMMUNICATION_TASK_INFO": """globalTaskId taskType planeId rdmaType srcRank dstRank
        transportType size dataType linkType opId""",
}


def test_export_db_keeps_the_released_columns_in_their_places(folder):
    msprof("export db", folder)
    with plain(next(folder.glob("msprof_*.db"))) as db:
        for name, columns in RELEASED_COLUMNS.items():
            released = columns.split()
            assert column_names(db, name)[: len(released)] == released


def test_the_flags_of_canns_own_program(folder):
    def run(*flags, **options):
        return trenddb("msprof", *flags, f"--output={folder}", **options)

    assert "Iteration Number" in run("--query=on").stdout
    run("--export=on", "--type=db")
    assert len(list(folder.glob("msprof_*.db"))) == 1 and not (folder / OUTPUT).exists()
    run("--export=on", f"--model-id={STEPS}", "--iteration-id=2", "--clear=on")
    assert len(table(folder, "op_statistic", "OP Type")) == 2 and timeline(folder)
    assert not (folder / "sqlite").exists()
    run("--export=on", "--summary-format=json", "--clear=off")
    assert json.loads(newest(folder, "op_summary", "json").read_text())
    run("--analyze=on")
    assert len(list((folder / "analyze").glob("*.json"))) == 2
    run("--parse=on")
    assert "--export=on" in run("--export=off", status=2).stderr
    assert "on or off" in run("--export=yes", status=2).stderr


def test_analyze_into_a_database_has_the_sum_sdma_without_sizes(folder):
    msprof("analyze", folder, "-r", "communication", "--type", "db")
    sql = """SELECT transport_type, transit_size, bandwidth, package_size, count, total_duration
             FROM CommAnalyzerBandwidth ORDER BY 1"""
    with plain(folder / "analyze/communication_analyzer.db") as db:
        assert rows(db, sql) == [("HCCS", 2, 20, 2, 1, 0.1)] * 3 + [("SDMA", 2, 20, 0, 0, 0)] * 3


@pytest.mark.parametrize("source", ["folder", "exported"])
def test_analyze(request, source):
    folder = request.getfixturevalue(source)
    msprof("analyze", folder, "--rule", "communication,communication_matrix")
    *ops, total = json.loads((folder / "analyze/communication.json").read_text()).values()
    assert len(ops) == 3
    assert ops[0]["Communication Time Info"]["Wait Time Ratio"] == 0.5455
    assert total["Communication Bandwidth Info"]["HCCS"] == {
        "Transit Size(MB)": 6,
        "Transit Time(ms)": 0.3,
        "Bandwidth(GB/s)": 20,
        "Large Packet Ratio": 0,
        "Size Distribution": {"2.0": [3, 0.3]},
    }
    matrix = json.loads((folder / "analyze/communication_matrix.json").read_text())
    assert matrix["Total HCCL Operators"]["0-1"]["Transit Size(MB)"] == 6


def test_analyze_into_a_database_only(folder):
    msprof("analyze", folder, "-r", "communication_matrix", "--type", "db")
    (path,) = (folder / "analyze").iterdir()
    with plain(path) as db:
        assert column(db, "SELECT name FROM sqlite_schema") == ["CommAnalyzerMatrix"]
        assert (
            rows(db, "SELECT src_rank, dst_rank, bandwidth FROM CommAnalyzerMatrix")
            == [("0", "1", 20)] * 3
        )


def test_analyze_without_communication_says_so(run):
    raw = Collection()
    raw.kernel("Add", 1, 0, 2000, 3000)
    assert "no communication" in msprof("analyze", raw.write(run), "-r", "communication").stderr


def test_clear_removes_only_what_trenddb_made(folder):
    for name in ("sqlite", "device_0/sqlite"):
        (folder / name).mkdir()
        (folder / name / "time.db").write_text("the vendor's")
    before = files(folder)
    msprof("import", folder)
    with plain(folder / "sqlite/msprof.trend.db") as db:
        assert value(db, "SELECT count(*) FROM kernels") == 6
    msprof("export summary", folder, "--clear")
    assert {path: data for path, data in files(folder).items() if path.parts[0] != OUTPUT} == before


def test_a_foreign_file_in_the_place_of_the_database_stays(folder):
    (folder / "sqlite").mkdir()
    with plain(folder / "sqlite/msprof.trend.db") as db:
        db.execute("CREATE TABLE mine (x)")
    before = files(folder)
    assert "msprof.trend.db" in msprof("export summary", folder, "--clear", status=1).stderr
    assert files(folder) == before


def test_a_collection_that_moved_or_broke_is_not_taken_from_its_old_database(folder):
    msprof("import", folder)
    moved = folder.rename(folder.with_name("PROF_2"))
    msprof("export summary", moved)
    assert len(table(moved, "op_summary", "Op Name")) == 9
    shutil.rmtree(moved / OUTPUT)
    (moved / "device_0/info.json.0").unlink()
    for _ in range(2):
        assert "lacks device_0/info.json.0" in msprof("export summary", moved, status=1).stderr


def test_query_writes_nothing(folder):
    before = files(folder)
    date = "2025-06-15 15:06:40.000000"
    assert printed(msprof("query", folder)) == [
        ["NA", "", "host", date, "N/A", "N/A", "N/A", "0"],
        ["NA", "0", "device_0", date, "1", "3", "1,2,3", "0"],
        ["NA", "0", "device_0", date, str(STEPS), "3", "2,1,3", "0"],
    ]
    assert files(folder) == before


def test_a_cluster(run, folder):
    training(rank=1).write(run / "worker_ascend_pt", "PROF_2")
    msprof("import --cluster", run)
    with plain(run / "sqlite/cluster_rank.db") as db:
        assert rows(db, "SELECT rank_id, dir_name FROM ClusterRank") == [
            (0, "PROF_1"),
            (1, "PROF_2"),
        ]
    with plain(run / "sqlite/cluster_step_trace.db") as db:
        assert value(db, "SELECT count(*) FROM ClusterStepTrace") == 12

    def query(data_type, *flags):
        return printed(msprof("query", run, "--data-type", data_type, *flags))

    step = ["--id", 1, "--model-id", STEPS, "--iteration-id", 2]
    assert [line[:3] for line in query(0)] == [
        ["0", "0", "PROF_1/device_0"],
        ["1", "0", "PROF_2/device_0"],
    ]
    assert query(1, *step) == [["1", "0", str(STEPS), "2", "1750000000002000.000", "702"]]
    assert query(6, *step)[1] == ["1", "Total HCCL Operators", "0.22", "0.1", "0.12", "0.12", "0"]
    assert query(7, *step)[1] == ["1", "Total HCCL Operators", "1", "0", "HCCS", "2", "0.1", "20"]


def test_a_refused_collection_does_not_stop_the_others(run, folder):
    raw = Collection(platform=15)
    raw.kernel("Add", 1, 0, 2000, 3000)
    refused = raw.write(run, "PROF_0")
    assert "platform_version 15" in msprof("export summary", run, status=3).stderr
    assert len(table(folder, "op_summary", "Op Name")) == 9
    assert not (refused / "sqlite").exists()


def test_each_device_has_its_own_rows(run):
    raw = Collection()
    for raw.device in (0, 1):
        raw.thread += 1
        raw.kernel("Add", 1, 0, 2000, 3000 + 1000 * raw.device)
    folder = raw.write(run)
    msprof("export summary", folder)
    assert table(folder, "op_statistic", "Device_id", "Total Time(us)", "Ratio(%)") == [
        ("0", "1.0", "100.0"),
        ("1", "2.0", "100.0"),
    ]


def test_the_sql_function(folder):
    db = connect()
    result = json.loads(
        value(db, "SELECT trend_msprof('query', ?, '{\"data_type\": 0}')", str(folder))
    )
    assert result["rows"][0]["Dir Name"] == "PROF_1/device_0"
    db.set_progress_handler(lambda: (folder / "sqlite").exists(), 1)
    with pytest.raises(sqlite3.OperationalError, match="interrupt"):
        value(db, "SELECT trend_msprof('export summary', ?)", str(folder))
    assert not (folder / OUTPUT).exists()
