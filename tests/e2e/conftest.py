"""Fixtures that most tests share."""

import pytest

pytest.register_assert_rewrite("contents", "support")

from support import connect  # noqa: E402


@pytest.fixture
def run(tmp_path):
    """The folder that a test fills with input."""
    return tmp_path / "run"


@pytest.fixture
def db_path(tmp_path):
    return tmp_path / "run.trend.db"


@pytest.fixture
def db(db_path):
    """A connection, with the extension, to a new file."""
    connection = connect(db_path)
    connection.execute("PRAGMA synchronous = OFF")
    yield connection
    connection.close()
