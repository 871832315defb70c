import json

import pytest
from report_page import read_page
from support import SAMPLES, loaded, value


@pytest.fixture
def html(tmp_path):
    return tmp_path / "report.html"


@pytest.fixture
def report(html):
    """Writes the report of a connection, and gives its data."""

    def export(db, **options):
        value(db, "SELECT trend_export('report', ?, ?)", str(html), json.dumps(options))
        return read_page(html)

    return export


@pytest.fixture(scope="module")
def samples():
    return loaded(SAMPLES, step_offset=14)
