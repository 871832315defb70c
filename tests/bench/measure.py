"""Timing whole processes, and printing the results as Markdown."""

import collections
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

Cost = collections.namedtuple("Cost", "seconds cpu_seconds peak_bytes output")
MOST_MEMORY = 256e6


def tell(progress):
    print(progress, file=sys.stderr, flush=True)


def run(command, script="", statuses=(0,)):
    """Runs a command with `script` on its standard input. A failure ends the benchmark."""
    command = list(map(str, command))
    with tempfile.TemporaryFile("w+") as given, tempfile.TemporaryFile("w+") as output:
        given.write(script)
        given.seek(0)
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=given, stdout=output, stderr=output) as process:
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        text = output.read()
    if process.returncode not in statuses:
        sys.exit(f"{shlex.join(command)} failed:\n{text}")
    return Cost(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, text)


def median(costs):
    """The run of median wall time, with the highest peak memory of all."""
    costs = sorted(costs)
    return costs[len(costs) // 2]._replace(peak_bytes=max(cost.peak_bytes for cost in costs))


def require_equal(what, found, expected):
    if found != expected:
        sys.exit(f"{what}: {found}, but expected {expected}")


def remove(path):
    if path.is_dir():
        shutil.rmtree(path)
    path.unlink(missing_ok=True)


def warm_up(folder):
    """Reads every file, so that the first tool finds them in the cache as the others do."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            while file.read(2**20):
                pass


def bytes_in(path, pattern="*"):
    files = path.rglob(pattern) if path.is_dir() else [path]
    return sum(file.stat().st_size for file in files if file.is_file())


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 0.1 else f"{seconds * 1000:.0f} ms"


def verdict(figure, limit):
    return "within" if figure <= limit else "above"


def megabytes(count, limit=None):
    target = f" ({verdict(count, limit)} {limit / 1e6:.0f})" if limit else ""
    return f"{count / 1e6:,.0f} MB{target}"


def against(ratio, limit):
    """A ratio, and whether it keeps to its target, if it has one."""
    if limit is None:
        return f"{ratio:.2f}"
    return f"{ratio:.2f} ({verdict(ratio, limit)} {limit:.2g})"


def print_table(title, header, rows):
    print(f"### {title}\n")
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(row)} |")
    print(flush=True)
