"""Names that a load remembers from one file to the next."""

import pytest
from builders import entries, write_dump
from contents import assert_same_data, sql_dump_of
from support import load, loaded, trenddb, value

KEYS = [f"Module.layers.{n}.Linear.forward.0" for n in range(12_000)]  # several batches


@pytest.mark.parametrize("threads", [1, 2])
def test_names_first_met_in_a_refused_file_are_stored_for_the_next(db, run, threads):
    damaged = write_dump(run, entries(*KEYS), step=0)
    damaged.write_text(damaged.read_text() + "junk")
    sound = write_dump(run, entries(*reversed(KEYS)), step=1)
    load(db, run, threads=threads)
    assert value(db, "SELECT status FROM sources WHERE path = ?", str(damaged)) == "refused"
    assert value(db, "SELECT count(*) FROM ops WHERE op = ? AND seq = 0", KEYS[-1]) == 1
    damaged.unlink()
    db.execute("DELETE FROM source_warnings")
    db.execute("DELETE FROM sources WHERE status = 'refused'")
    assert_same_data(db, loaded(sound))


def test_ids_do_not_depend_on_which_worker_met_a_name_first(run, tmp_path):
    for step in range(4):
        write_dump(run, entries(*KEYS[step * 1000 :], *KEYS[: step * 500]), step=step)
    for threads in (1, 3):
        trenddb("load", tmp_path / f"{threads}.db", run, "--threads", threads)
    assert sql_dump_of(tmp_path / "1.db") == sql_dump_of(tmp_path / "3.db")
