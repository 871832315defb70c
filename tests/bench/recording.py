"""What the recorder adds to a training step, beside msprobe's monitor."""

import json
import statistics
from pathlib import Path

from measure import duration, print_table, remove, require_equal, run, tell, verdict
from tools import Tools

MOST_ADDED = 0.05
STEPS_PER_RUN = 6
TITLES = {"unwatched": "nothing", "recorder": "`trenddb.Recorder`", "msprobe": "msprobe's monitor"}


def overhead(tools: Tools, size: tuple[int, int]) -> None:
    """`size` is the model's width, and the sequences in a batch."""
    options = tools.options
    if not options.torch:
        tell("The part recorder is left out, since it needs --torch.")
        return
    folder = options.data / "recorder"
    remove(folder)
    watchers = [name for name in TITLES if name != "msprobe" or options.msprobe_monitor]
    program = [options.torch, "-B", Path(__file__).with_name("recorder_steps.py")]
    output = run([*program, folder, *size, STEPS_PER_RUN * options.runs, *watchers]).output
    result = json.loads(next(line for line in output.splitlines() if line.startswith("{")))

    plain = result["seconds"]["unwatched"]
    rows = [[TITLES["unwatched"], duration(statistics.median(plain)), "", ""]]
    for name in watchers[1:]:
        losses = result["losses"]
        require_equal(f"the losses with {name}", losses[name], losses["unwatched"])
        seconds = result["seconds"][name]
        added = statistics.median(seconds[step] - plain[step] for step in range(len(plain)))
        share = added / statistics.median(plain)
        target = f" ({verdict(share, MOST_ADDED)} {MOST_ADDED:.0%})" if name == "recorder" else ""
        step = duration(statistics.median(seconds))
        rows.append([TITLES[name], step, duration(added), f"{share:.1%}{target}"])
    print_table(
        f"Recording every step: {result['parameters']:,} parameters, {result['tokens']:,} tokens",
        ["Watched by", "CPU time of a step", "Added", "Share"],
        rows,
    )
