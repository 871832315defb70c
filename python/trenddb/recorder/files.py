"""Files that grow by whole steps, and can be loaded between any two of them."""

import contextlib
from pathlib import Path

from trenddb.recorder.faults import Faults

# A load that follows the job reads a changed table or trace again, so each is kept this short.
RECORDS_PER_FILE = 20_000


class GrowingFile:
    """`head`, then records with `separator` between them, then `tail`.

    It is made by its first records, and is open only while it is written.
    """

    def __init__(
        self, path: Path, faults: Faults, head: str = "", separator: str = "", tail: str = ""
    ) -> None:
        self._path = path
        self._faults = faults
        self._head = head
        self._separator = separator
        self._tail = tail.encode()
        self._end = 0  # of the last record
        self.records = 0

    def append(self, records: list[str]) -> None:
        """Writes all of the records, or else warns and writes none."""
        if not records:
            return
        text = (self._separator if self._end else self._head) + self._separator.join(records)
        data = text.encode(errors="backslashreplace")
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._write(data)
        except OSError as error:
            self._faults.warn(
                f"write {error.errno}",
                f"cannot write {self._path}: {error.strerror}. "
                "The job goes on, and its steps are left out until writing works again.",
            )
            self._undo_write()
            return
        self._end += len(data)
        self.records += len(records)

    def _write(self, data: bytes) -> None:
        with self._path.open("r+b" if self._end else "wb") as file:
            file.seek(self._end)
            file.write(data + self._tail)

    def _undo_write(self) -> None:
        """Leaves the earlier records. If the file is gone, the next ones begin it again."""
        with contextlib.suppress(OSError):
            if not self._path.exists():
                self._end = 0
            elif self._end == 0:
                self._path.unlink()
            else:
                with self._path.open("r+b") as file:
                    file.truncate(self._end + len(self._tail))
                    file.seek(self._end)
                    file.write(self._tail)
