"""The examples of docs/cluster.md on a local cluster, against a single load."""

import json
import math
import os
import re
import subprocess

import pyarrow
import pyarrow.parquet
import pyspark
import pytest
import trenddb_spark
from builders import write
from cluster_run import RANKS, write_cluster_run
from contents import assert_same, column_names
from profile_builders import EPOCH
from support import BUILD, ROOT, column, loaded, rows

EXAMPLES = dict(
    re.findall(r"^~~~(\w+)\n(.*?)^~~~$", (ROOT / "docs/cluster.md").read_text(), re.M | re.S)
)
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
SETTINGS = {
    "spark.master": "local-cluster[2,1,1024]",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.scheduler.minRegisteredResourcesRatio": "1",
    "spark.cores.max": "2",
    "spark.sql.shuffle.partitions": "2",
    "spark.driver.extraJavaOptions": QUICK_START,
    "spark.executor.extraJavaOptions": QUICK_START,
    "spark.eventLog.compress": "false",
    "spark.eventLog.rolling.enabled": "false",
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A working folder with a run, and an environment in which Spark stays on this machine."""
    folder = tmp_path_factory.mktemp("spark")
    write_cluster_run(folder / "run")
    (folder / "python").symlink_to(ROOT / "python")
    settings = SETTINGS | {"spark.local.dir": folder, "spark.eventLog.dir": folder / "conf"}
    write(folder / "conf/spark-defaults.conf", "".join(f"{k} {v}\n" for k, v in settings.items()))
    environment = {
        "SPARK_HOME": os.path.dirname(pyspark.__file__),
        "SPARK_CONF_DIR": str(folder / "conf"),
        "SPARK_SCALA_VERSION": "2.13",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, setting in environment.items():
            patch.setenv(name, setting)
        patch.delenv("PYTHONPATH")  # the job must bring its own code to the executors
        patch.chdir(folder)
        yield folder


@pytest.fixture(scope="module")
def job(folder):
    """Its third shard has no ranks."""
    submit = "spark-submit --conf spark.eventLog.enabled=true"
    command = EXAMPLES["sh"].strip().replace("spark-submit", submit)
    command += f" --extension '{BUILD}/trenddb.so'"
    result = subprocess.run(command, shell=True, capture_output=True, text=True, timeout=600)
    assert result.returncode == 3, result.stdout + result.stderr[-5000:]
    return result


@pytest.fixture(scope="module")
def single(folder):
    return loaded(folder / "run")


def parquet(view):
    return pyarrow.parquet.read_table(f"parquet/{view}")


def test_both_executors_load(job, folder, single):
    summaries = [json.loads(line) for line in job.stdout.splitlines() if line.startswith("{")]
    halves = column(single, "SELECT count(*) FROM trends GROUP BY rank / 2")
    assert [summary["rows"] for summary in summaries] == [*halves, 0]
    (log,) = (folder / "conf").glob("app-*")
    events = map(json.loads, log.read_text().splitlines())
    loads = [e for e in events if e["Event"] == "SparkListenerTaskEnd" and e["Stage ID"] == 0]
    assert len({e["Task Info"]["Executor ID"] for e in loads}) == 2


@pytest.mark.parametrize("view", trenddb_spark.VIEWS)
def test_each_view_equals_that_of_a_single_load(job, single, view):
    table = parquet(view)
    local = ("target_id", "source_id", "owner_id", "ranks")
    assert table.column_names == [name for name in column_names(single, view) if name not in local]

    def spelled(records, events):
        """An id becomes the rank, name and start of its event."""
        return [
            tuple(
                events[cell] if cell and name in ("id", "launcher_id") else cell
                for name, cell in zip(table.column_names, record, strict=True)
            )
            for record in records
        ]

    events = parquet("events").to_pylist()
    ours = {e["id"]: (e["rank"], e["name"], e["start_ns"]) for e in events}
    assert len(ours) == len(events)
    theirs = {
        row[0]: row[1:] for row in rows(single, "SELECT id, rank, name, start_ns FROM events")
    }
    expected = rows(single, f"SELECT {', '.join(table.column_names)} FROM {view}")
    assert expected
    assert_same(spelled(map(dict.values, table.to_pylist()), ours), spelled(expected, theirs))


def test_every_view_of_the_schema_is_exposed(single):
    views = column(single, "SELECT name FROM sqlite_schema WHERE type = 'view'")
    assert set(views) <= set(trenddb_spark.VIEWS)


def test_types_keep_flags_infinities_and_nanoseconds(job):
    tensors, events = parquet("tensors"), parquet("events")
    assert tensors.schema.field("has_inf").type == pyarrow.bool_()
    assert events.schema.field("start_ns").type == pyarrow.int64()
    assert min(events["start_ns"].to_pylist()) == EPOCH
    odd = {
        (t["max"], t["min"], t["norm"], t["nan_mask"]) for t in tensors.to_pylist() if t["has_inf"]
    }
    assert odd == {(math.inf, -math.inf, None, 1)}


def test_the_library_gives_dataframes_and_refuses_what_is_wrong(job, folder):
    def load(path, into, ranks):
        trenddb_spark.load(spark, [path], folder / into, ranks, extension=BUILD / "trenddb.so")

    with pyspark.sql.SparkSession.builder.getOrCreate() as spark:
        names = {"spark": spark}
        exec(EXAMPLES["python"], names)
        assert names["ranks_with_inf"] == len(RANKS)
        with pytest.raises(ValueError, match="both hold rank 0"):
            trenddb_spark.views(spark, [folder / "shards/ranks-0-1.trend.db"] * 2)
        with pytest.raises(ValueError, match="another split"):
            load(folder / "run", "shards", ["0-"])
        with pytest.raises(ValueError, match="nothing could be loaded"):
            load(folder / "run/dump", "none", ["7-"])


def test_ranks_are_split_evenly_and_the_last_range_is_open():
    assert trenddb_spark.split_ranks(8, 3) == ["0-1", "2-4", "5-"]
    assert trenddb_spark.split_ranks(1, 1) == ["0-"]
    with pytest.raises(ValueError):
        trenddb_spark.split_ranks(2, 3)
