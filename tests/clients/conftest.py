"""A database with every kind of data, in a folder where the examples of docs/clients.md work."""

import pytest
from profile_builders import collective, group, npu, task, write_ascend
from support import BUILD, ROOT, SAMPLES, trenddb


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clients")
    (folder / "build").symlink_to(BUILD)
    (folder / "docs").symlink_to(ROOT / "docs")
    transfer = [task("Memcpy", 0, 500, 4000, (2, 3)), collective("hcom_allReduce__1_0_1", 0, 1000)]
    write_ascend(folder / "npu", [*transfer, npu("Add1", 2000, 100), *group("world")], rank=2)
    database = folder / "run.trend.db"
    trenddb("load", database, SAMPLES, "--step-offset", 14)
    trenddb("load", database, folder / "npu")
    trenddb("diagnose", database, "--save")
    return folder
