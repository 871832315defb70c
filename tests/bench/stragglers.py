"""Times the diagnosis of a pipeline job with one slow worker, beside its load."""

import json
import sys
from pathlib import Path

from measure import MOST_MEMORY, against, duration, megabytes, print_table, remove, require_equal
from tools import database_of
from workloads import generate

sys.path.append(str(Path(__file__).parent.parent / "support"))
import pipeline_run

STAGES, SLOW_RANK = 2, 1
MOST_OVER_LOAD, MOST_GROWTH = 1, 12
# The inputs are written again when the simulation changes.
VERSION = Path(pipeline_run.__file__).read_text()


def write(folder, ranks, steps, _version):
    job = pipeline_run.Job(STAGES, ranks // STAGES, micro_batches=16, steps=steps)
    simulation = pipeline_run.Simulation(job, pipeline_run.Fault("worker", SLOW_RANK, 1.5))
    simulation.write(folder)
    return sum(map(len, simulation.events))


def measure(tools, ranks, steps):
    """Returns the events, and the costs of their load and of their diagnosis."""
    data = generate(tools.options.data / f"pipeline-{ranks}-ranks", write, ranks, steps, VERSION)
    db = database_of(data)
    load = tools.time([tools.trenddb, "load", db, data.folder], fresh=db)
    diagnosis = tools.time([tools.trenddb, "diagnose", db, "--json"])
    top = [(each["kind"], each["rank"]) for each in json.loads(diagnosis.output)[:1]]
    require_equal(f"the top finding in {data.folder}", top, [("slow_rank", SLOW_RANK)])
    remove(db)
    return data.rows, load, diagnosis


def stragglers(tools, size):
    few, many, steps = size
    rows = []
    for ranks in (few, many):
        events, load, diagnosis = measure(tools, ranks, steps)
        if ranks == few:
            base = diagnosis.cpu_seconds
        is_judged = ranks == many
        rows.append(
            [
                f"{ranks:,}",
                f"{events:,}",
                duration(load.cpu_seconds),
                duration(diagnosis.cpu_seconds),
                megabytes(diagnosis.peak_bytes, MOST_MEMORY),
                against(
                    diagnosis.cpu_seconds / load.cpu_seconds, MOST_OVER_LOAD if is_judged else None
                ),
                against(diagnosis.cpu_seconds / base, MOST_GROWTH) if is_judged else "",
            ]
        )
    print_table(
        "Stragglers, in CPU time",
        ["Ranks", "Events", "Load", "`diagnose`", "Its peak memory", "Over the load", "Growth"],
        rows,
    )
