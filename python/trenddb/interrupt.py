"""Lets Ctrl-C stop a call of SQLite.

Python handles a signal only between the main thread's bytecodes, so the call runs on another
thread while the caller waits.
"""

import sqlite3
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import TypeVar

# SQLite forgets an interrupt that comes before a statement has begun, so it is repeated.
REPEAT_S = 0.02

Result = TypeVar("Result")


def run_interruptibly(db: sqlite3.Connection, work: Callable[[], Result]) -> Result:
    """An exception from a signal's handler interrupts `db`, and is raised once `work` has ended."""
    call: Future[Result] = Future()

    def run() -> None:
        if call.set_running_or_notify_cancel():
            try:
                call.set_result(work())
            except BaseException as error:
                call.set_exception(error)

    try:
        threading.Thread(target=run, name="trenddb").start()
        # A wait without an end would miss a signal that comes just before it, or to another thread.
        while not call.done():
            wait([call], REPEAT_S)
        return call.result()
    finally:
        call.cancel()
        while not call.done():
            db.interrupt()
            wait([call], REPEAT_S)
