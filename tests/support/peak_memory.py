"""The most memory that a command takes."""

import subprocess
import sys

from support import BUILD

LIMIT = 256 * 2**20

# A child's peak starts at its parent's size, so a small process must stand between.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def peak_bytes_of(*command):
    measured = [sys.executable, "-c", MEASURE, *command]
    return 1024 * int(subprocess.run(measured, check=True, stdout=subprocess.PIPE).stdout)


def peak_bytes_of_load(*arguments):
    return peak_bytes_of(BUILD / "trenddb", "load", *arguments)
