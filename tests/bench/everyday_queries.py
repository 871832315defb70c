"""What people ask of a monitor run and of a dump."""

import dataclasses

SCAN, LOAD, DUCKDB = "The scan", "`load`", "DuckDB"
SHARE_OF_SCAN = 1 / 10


@dataclasses.dataclass(frozen=True)
class Query:
    name: str
    sql: str
    duckdb_sql: str | None = ""  # empty if it is the same, and None if DuckDB cannot answer
    base: str = DUCKDB  # what its time is divided by
    limit: float | None = None
    needs_extension: bool = False


REDUCED = "metric = 'grad_reduced'"
HISTORY = f"""SELECT rank, step, norm FROM trends
              WHERE {REDUCED} AND target = 'layers.0.mlp.linear_fc1.weight'"""
FULL_SCAN = Query(SCAN, "SELECT sum(norm) FROM trend_data", "SELECT sum(norm) FROM trends")

MONITOR = [
    FULL_SCAN,
    Query(
        "Layer by step",
        f"SELECT layer, step, max_norm FROM layer_summary WHERE {REDUCED} ORDER BY 1, 2",
        f"SELECT layer, step, max(norm) FROM trends WHERE {REDUCED} GROUP BY 1, 2 ORDER BY 1, 2",
        limit=1,
    ),
    Query(
        "The global norm by rank and step",
        f"SELECT rank, step, norm FROM step_summary WHERE {REDUCED} ORDER BY 1, 2",
        f"""SELECT rank, step, sqrt(sum(norm * norm)) FROM trends WHERE {REDUCED}
            GROUP BY 1, 2 ORDER BY 1, 2""",
        limit=1,
    ),
    Query(
        "The peak of each tensor",
        "SELECT metric, target, max_norm FROM target_summary ORDER BY 1, 2",
        "SELECT metric, target, max(norm) FROM trends GROUP BY 1, 2 ORDER BY 1, 2",
        limit=1,
    ),
    Query(
        "Where each rank stopped",
        "SELECT rank, max(step) FROM step_summary GROUP BY 1 ORDER BY 1",
        "SELECT rank, max(step) FROM trends GROUP BY 1 ORDER BY 1",
    ),
    Query("One tensor's history", f"{HISTORY} ORDER BY 1, 2", base=SCAN, limit=SHARE_OF_SCAN),
    Query(
        "The same on one rank",
        f"{HISTORY} AND rank = 1 ORDER BY 2",
        base=SCAN,
        limit=SHARE_OF_SCAN,
    ),
    Query(
        "One step across ranks",
        "SELECT count(*), sum(norm) FROM trends WHERE step = 1",
        base=SCAN,
        limit=SHARE_OF_SCAN,
    ),
    Query("The last step", "SELECT max(step) FROM trends"),
    Query(
        "The first rows with a NaN",
        """SELECT step, rank, metric, target FROM trends WHERE has_nan
           ORDER BY 1, 2, 3, 4 LIMIT 10""",
    ),
    Query(
        "The ten greatest gradients",
        f"""SELECT norm, rank, step, target FROM trends WHERE {REDUCED}
            ORDER BY 1 DESC, 2, 3, 4 LIMIT 10""",
    ),
    Query(
        "Where two ranks differ",
        f"""SELECT step, max(abs(a.norm - b.norm))
            FROM trends AS a JOIN trends AS b USING (step, metric, target)
            WHERE {REDUCED} AND a.rank = 0 AND b.rank = 1 GROUP BY 1 ORDER BY 1""",
    ),
    Query(
        "The greatest jump from one step to the next",
        f"""SELECT max(jump) FROM (
                SELECT norm - lag(norm) OVER (PARTITION BY rank, target ORDER BY step) AS jump
                FROM trends WHERE {REDUCED})""",
    ),
    Query(
        "The gradients beside their spikes",
        f"""SELECT count(*), count(s.value)
            FROM trends LEFT JOIN trend_spikes() AS s USING (rank, step, metric, target)
            WHERE {REDUCED}""",
        None,
        base=LOAD,
        needs_extension=True,
    ),
]

DUMP = [
    dataclasses.replace(FULL_SCAN, duckdb_sql=None),
    Query(
        "One tensor's history by name",
        "SELECT rank, step, norm FROM tensors WHERE name = 'Torch.add.1.forward.output.0'",
        None,
        SCAN,
        SHARE_OF_SCAN,
    ),
    Query(
        "One operator's calls",
        "SELECT rank, step, parent FROM ops WHERE op = 'Torch.add.1.forward'",
        None,
        SCAN,
    ),
    Query(
        "Where two ranks differ",
        """SELECT step, max(abs(a.norm - b.norm))
           FROM tensors AS a JOIN tensors AS b USING (step, name)
           WHERE a.rank = 0 AND b.rank = 1 GROUP BY 1""",
        None,
        SCAN,
    ),
    Query(
        "The outputs with a NaN in each layer",
        "SELECT layer, count(*) FROM tensors WHERE has_nan AND role = 'output' GROUP BY 1",
        None,
        SCAN,
    ),
]
