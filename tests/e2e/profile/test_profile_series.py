"""Long runs of events, whose ids, ranks and steps are not bound row by row."""

from profile_builders import EPOCH, event, op, step, write_kineto
from support import load, load_error, rows

STEP_NS = 10**6


def test_events_keep_their_ids_and_steps_across_runs_of_any_length(run, db):
    events = [step(number, number * STEP_NS, STEP_NS - 1) for number in range(2)]
    expected = []
    for nth, length in enumerate([1, 99, 100, 101, 500, 3, 20_000, 128]):
        number = nth // 2 % 2
        for start in range(number * STEP_NS, number * STEP_NS + length):
            events.append(op("aten::add", start, 1))
            expected.append((len(events), 5, number, EPOCH + start))
        if nth % 3 == 0:  # a sample takes an id, but is no event
            events.append(event("C", "clock", 0, args={"MHz": 1}))
    load(db, write_kineto(run / "trace.json", events, rank=5))
    found = rows(db, "SELECT id, rank, step, start_ns FROM events WHERE kind = 'op' ORDER BY id")
    assert found == expected


def test_a_row_of_no_profile_cannot_shift_the_ids_of_a_run(run, db):
    load(db, write_kineto(run / "0.json", [op("aten::add", 0, 1)], rank=0))
    db.execute("INSERT INTO profile_events VALUES (9999, 0, 0, 1, 1, 0, 0, NULL, 1)")
    db.commit()
    path = write_kineto(run / "1.json", [op("aten::add", 0, 1)] * 200, rank=1)
    assert "profile_events has rows that belong to no profile" in load_error(db, path)
