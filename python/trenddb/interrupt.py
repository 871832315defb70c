"""Lets Ctrl-C stop a call of SQLite.

Python handles a signal only between the main thread's bytecodes, so the call runs on another
thread while the caller waits. The two share only plain locks, since a KeyboardInterrupt within the
Python code of a Future or an Event can leave its lock held for good.
"""

import sqlite3
import threading
from collections.abc import Callable
from typing import TypeVar

# SQLite forgets an interrupt that comes before a statement has begun, and a wait misses a signal
# that comes just before it. So both are repeated.
REPEAT_S = 0.02

Result = TypeVar("Result")


def run_interruptibly(db: sqlite3.Connection, work: Callable[[], Result]) -> Result:
    """An exception from a signal's handler interrupts `db`, and is raised once `work` has ended."""
    results: list[Result] = []
    errors: list[BaseException] = []
    # The thread takes `turn` to begin the work, or else the caller takes it to call the work off.
    turn, ended = threading.Lock(), threading.Lock()
    ended.acquire()

    def run() -> None:
        if not turn.acquire(blocking=False):
            return
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)
        ended.release()

    try:
        threading.Thread(target=run, name="trenddb", daemon=True).start()
        while not (results or errors):
            ended.acquire(timeout=REPEAT_S)
    finally:
        has_begun = not turn.acquire(blocking=False)
        while has_begun and not (results or errors):
            db.interrupt()
            ended.acquire(timeout=REPEAT_S)
    if errors:
        raise errors.pop()
    return results[0]
