"""Loads a run on Spark's executors, into one trenddb file for each range of ranks, and reads those
shards as DataFrames. docs/cluster.md is the manual."""

import argparse
import contextlib
import itertools
import json
import re
import sqlite3
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow
from pyspark import SparkFiles
from pyspark.sql import DataFrame, SparkSession, functions, types
from pyspark.sql.pandas.types import to_arrow_schema

HERE = Path(__file__).resolve().parent
EXTENSION = HERE.parents[1] / "build" / "trenddb.so"
REGISTRY = HERE.parents[1] / "schema" / "registry.def"
TYPES = {"INTEGER": types.LongType(), "REAL": types.DoubleType(), "TEXT": types.StringType()}
FLAGS = {"has_nan", "has_inf", "requires_grad", "is_recompute", "is_nan"}
# These columns of `sources` mean nothing outside their shard, and neither do most ids.
LOCAL_COLUMNS = {"owner_id", "ranks"}
BATCH_ROWS = 10_000


def _declared(word: str) -> list[list[str]]:
    """The registry's rows of one sort. Only the driver has the file, so it is read on demand."""
    rows = re.findall(rf"^{word}\((.*)\)$", REGISTRY.read_text(), re.MULTILINE)
    return [re.split(r", *", row) for row in rows]


def public_views() -> dict[str, int]:
    """The tables and views that the job offers, each with the format that introduced it."""
    rows = [row[1:] for row in _declared("TABLE")] + _declared("VIEW")
    return {name: int(since) for name, since, *_, flags in rows if "TD_PUBLIC" in flags}


def __getattr__(name: str) -> tuple[str, ...]:
    """VIEWS is the names of public_views."""
    if name != "VIEWS":
        raise AttributeError(name)
    return tuple(public_views())


def split_ranks(world_size: int, shards: int) -> list[str]:
    """The last range has no end, so that no rank is lost if there are more than was said."""
    if not 1 <= shards <= world_size:
        raise ValueError("there must be at least one shard, and no more shards than ranks")
    starts = [world_size * n // shards for n in range(shards)]
    return [f"{a}-{b - 1}" for a, b in itertools.pairwise(starts)] + [f"{starts[-1]}-"]


def _load_shard(shard: Path, extension: str, path: str, options: str) -> dict[str, Any]:
    with contextlib.closing(sqlite3.connect(shard, isolation_level=None)) as db:
        db.enable_load_extension(True)
        db.load_extension(SparkFiles.get(extension))
        (summary,) = db.execute("SELECT trend_load(?, ?)", (path, options)).fetchone()
    return dict(json.loads(summary))


def load(
    spark: SparkSession,
    paths: Sequence[Path],
    folder: Path,
    ranks: Sequence[str],
    options: Mapping[str, Any] | None = None,
    extension: Path = EXTENSION,
) -> dict[Path, dict[str, Any]]:
    """Loads each of `ranks` into a shard in `folder`. Returns the summary of each shard's load."""
    shards = [folder.resolve() / f"ranks-{each}.trend.db" for each in ranks]
    if strays := set(folder.resolve().glob("ranks-*.trend.db")) - set(shards):
        raise ValueError(f"{min(strays)} is of another split of the ranks; use a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    first, *more = (str(path.absolute()) for path in paths)
    common = {**(options or {}), "more_paths": more, "allow_empty": True}
    tasks = [
        (shard, extension.name, first, json.dumps(common | {"ranks": each}))
        for shard, each in zip(shards, ranks, strict=True)
    ]
    spark.sparkContext.addFile(str(extension))
    spark.sparkContext.addPyFile(__file__)
    loads = spark.sparkContext.parallelize(tasks, len(tasks)).map(lambda task: _load_shard(*task))
    summaries = dict(zip(shards, loads.collect(), strict=True))
    if not any(_select(shard, "SELECT 1 FROM coverage LIMIT 1") for shard in shards):
        causes = [w["message"] for summary in summaries.values() for w in summary["warnings"]]
        raise ValueError("; ".join([f"{first}: nothing could be loaded", *causes[:1]]))
    return summaries


def _open(shard: Path) -> contextlib.closing[sqlite3.Connection]:
    db = sqlite3.connect(f"{shard.resolve().as_uri()}?mode=ro", uri=True)
    db.text_factory = lambda text: text.decode(errors="replace")
    return contextlib.closing(db)


def _select(shard: Path, sql: str, *parameters: str) -> list[Any]:
    with _open(shard) as db:
        return db.execute(sql, parameters).fetchall()


def _format_of(shard: Path) -> int:
    return int(_select(shard, "PRAGMA user_version")[0][0])


def _columns(shard: Path, view: str) -> dict[str, str]:
    return dict(_select(shard, "SELECT name, type FROM pragma_table_info(?)", view))


def _read(spark: SparkSession, shards: Mapping[Path, int], view: str) -> DataFrame:
    """One partition for each shard. `shards` gives what is added to the ids of its events.

    The columns are those of the newest format among the shards, and NULL where one lacks them.
    """
    ids = {column: table for column, table in _declared("REFERENCE")}
    event_ids = {column for column, table in ids.items() if table == "TD_TABLE_EVENTS"}
    local = LOCAL_COLUMNS | (ids.keys() - event_ids)
    declared = _columns(max(shards, key=_format_of), view)
    schema = types.StructType(
        [types.StructField(n, TYPES[kind]) for n, kind in declared.items() if n not in local]
    )

    def query(shard: Path, shift: int) -> str:
        present = {
            n: f'"{n}" + {shift}' if n in event_ids else f'"{n}"' for n in _columns(shard, view)
        }
        return f"SELECT {', '.join(present.get(n, 'NULL') for n in schema.names)} FROM {view}"

    arrow_schema = to_arrow_schema(schema)
    tasks = [(shard, query(shard, shift)) for shard, shift in shards.items()]

    def batches(numbers: Any) -> Iterator[pyarrow.RecordBatch]:
        for number in (n for batch in numbers for n in batch["id"].to_pylist()):
            shard, sql = tasks[number]
            with _open(shard) as db:
                cursor = db.execute(sql)
                while rows := cursor.fetchmany(BATCH_ROWS):
                    yield pyarrow.record_batch(list(zip(*rows, strict=True)), schema=arrow_schema)

    frame = spark.range(len(tasks), numPartitions=len(tasks)).mapInArrow(batches, schema)
    flags = FLAGS.intersection(schema.names)
    return frame.withColumns({flag: functions.col(flag).cast("boolean") for flag in flags})


def _require_apart(shards: Sequence[Path]) -> None:
    holders: dict[int, Path] = {}
    for shard in shards:
        for (rank,) in _select(shard, "SELECT DISTINCT rank FROM coverage"):
            if rank in holders:
                raise ValueError(f"{holders[rank]} and {shard} both hold rank {rank}; merge them")
            holders[rank] = shard
    if not holders:
        raise ValueError("there is no shard that holds anything")


def views(spark: SparkSession, shards: Sequence[Path]) -> dict[str, DataFrame]:
    """The public views over shards that share no rank. They are read when they are used."""
    _require_apart(shards)
    spark.sparkContext.addPyFile(__file__)
    last_id = "SELECT ifnull(max(last_id), 0) FROM profiles"
    shifts = itertools.accumulate((_select(s, last_id)[0][0] for s in shards), initial=0)
    shifted = {shard.resolve(): shift for shard, shift in zip(shards, shifts, strict=False)}
    formats = {shard: _format_of(shard) for shard in shifted}
    offered = {
        view: since for view, since in public_views().items() if since <= max(formats.values())
    }
    parts = {
        view: _read(spark, {s: shift for s, shift in shifted.items() if formats[s] >= since}, view)
        for view, since in (offered | {"group_members": 1}).items()
    }
    # What depends on more than one shard is completed by the query of its name.
    joined = {sql.stem: spark.sql(sql.read_text(), None, **parts) for sql in HERE.glob("*.sql")}
    return {view: joined.get(view, parts[view]) for view in offered}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description="Loads a run into shards on Spark's executors.")
    parser.add_argument("folder", type=Path, help="for the shards; every node must see it")
    parser.add_argument("paths", type=Path, nargs="+", help="the run; every node must see it")
    parser.add_argument("--world-size", type=int, required=True, help="how many ranks there are")
    parser.add_argument("--shards", type=int, help="how many; by default one for every 8 ranks")
    parser.add_argument("--options", type=json.loads, help="those of trend_load, as JSON")
    parser.add_argument("--parquet", metavar="DIR", help="write each view to DIR/VIEW")
    parser.add_argument("--extension", type=Path, default=EXTENSION, help="trenddb.so")
    return parser.parse_args()


def main() -> int:
    arguments = _parse_arguments()
    ranks = split_ranks(arguments.world_size, arguments.shards or (arguments.world_size + 7) // 8)
    with SparkSession.builder.appName("trenddb").getOrCreate() as spark:
        summaries = load(
            spark, arguments.paths, arguments.folder, ranks, arguments.options, arguments.extension
        )
        for shard, summary in summaries.items():
            print(json.dumps({"shard": str(shard)} | summary))
        if arguments.parquet:
            for view, frame in views(spark, list(summaries)).items():
                frame.write.parquet(f"{arguments.parquet}/{view}", mode="overwrite")
    return 3 if any(summary["refused"] for summary in summaries.values()) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except ValueError as error:
        sys.exit(f"trenddb_spark: {error}")
