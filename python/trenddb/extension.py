"""Where the SQLite extension is."""

from pathlib import Path


def extension_path() -> str:
    """The file of the extension, for any program or driver that can load one."""
    return str(Path(__file__).with_name("trenddb.so"))
