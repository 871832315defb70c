"""The statistics against exact arithmetic, as aggregates and in every kind of window frame.

SQLite's own group_concat says which rows a frame holds, and in which order.
"""

import functools
import json
import locale
import math
import random
import shutil
import sqlite3
import statistics
import struct
import subprocess
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

import pytest
from support import connect, value

INF = math.inf
EPOCH_NS = 1_700_000_000_000_000_000
ROWS = 48


def real(number):
    """Rounds an exact result to a double."""
    try:
        return float(number)
    except OverflowError:
        return INF if number > 0 else -INF


def root(number):
    return float((Decimal(number.numerator) / number.denominator).sqrt())


def exact(number):
    return number if math.isinf(number) else Fraction(number)


def is_infinite(number):
    return number in (INF, -INF)


def moment(compute, least=1):
    """Makes a calculation NULL for too few rows, or with an infinity."""

    def guarded(*columns):
        if len(columns[0]) < least or any(is_infinite(x) for column in columns for x in column):
            return None
        return compute(*([Fraction(x) for x in column] for column in columns))

    return guarded


def products(ys, xs):
    y_mean, x_mean = statistics.mean(ys), statistics.mean(xs)
    return sum((y - y_mean) * (x - x_mean) for y, x in zip(ys, xs, strict=True))


def slope(ys, xs):
    return products(ys, xs) / products(xs, xs) if len(set(xs)) > 1 else None


def correlation(ys, xs):
    if len(set(xs)) == 1 or len(set(ys)) == 1:
        return None
    both = products(ys, xs)
    return root(both**2 / products(xs, xs) / products(ys, ys)) * (1 if both > 0 else -1)


def ema(xs):
    return functools.reduce(lambda average, x: x / 4 + average * 3 / 4, xs)


def busy(starts, durations):
    intervals = [(start, start + dur) for start, dur in zip(starts, durations, strict=True)]
    edges = sorted({edge for interval in intervals for edge in interval})
    return sum(b - a for a, b in pairwise(edges) if any(s <= a < e for s, e in intervals))


def doubles(xs):
    """Order statistics see each value as a double."""
    return [exact(float(x)) for x in xs]


def percentile(xs, percent):
    if not xs:
        return None
    xs = sorted(xs)
    position = Fraction(percent * (len(xs) - 1), 100)
    low, high = xs[math.floor(position)], xs[math.ceil(position)]
    infinite = {x for x in (low, high) if is_infinite(x)}
    if infinite:
        return infinite.pop() if len(infinite) == 1 else None
    return low + (high - low) * (position % 1)


def mad(xs):
    median = percentile(xs, 50)
    if median is None or is_infinite(median):
        return None
    return percentile([INF if is_infinite(x) else abs(x - median) for x in xs], 50)


def sparkline(xs):
    finite = [Fraction(x) for x in xs if not is_infinite(x)]
    low, high = min(finite, default=0), max(finite, default=0)

    def character(x):
        if is_infinite(x):
            return "↑" if x > 0 else "↓"
        level = 3 if low == high else int((Fraction(x) - low) * 8 / (high - low))
        return "▁▂▃▄▅▆▇██"[level]

    return "".join(map(character, xs)) or None


sample_stddev = moment(lambda xs: root(statistics.variance(xs)), least=2)

# Each call, the columns it reads, and what it should give for their values without NULLs.
CALLS = {
    "trend_var(x)": (["x"], moment(statistics.variance, least=2)),
    "trend_var_pop(x)": (["x"], moment(statistics.pvariance)),
    "trend_stddev(x)": (["x"], sample_stddev),
    "trend_stddev_pop(x)": (["x"], moment(lambda xs: root(statistics.pvariance(xs)))),
    "trend_l2(x)": (["x"], moment(lambda xs: root(sum(x * x for x in xs)))),
    "trend_ema(x, 0.25)": (["x"], moment(ema)),
    "trend_slope(y, x)": (["y", "x"], moment(slope)),
    "trend_corr(y, x)": (["y", "x"], moment(correlation)),
    "trend_busy(start, dur)": (["start", "dur"], moment(busy)),
    "trend_median(x)": (["x"], lambda xs: percentile(doubles(xs), 50)),
    "trend_percentile(x, 15)": (["x"], lambda xs: percentile(doubles(xs), 15)),
    "trend_mad(x)": (["x"], lambda xs: mad(doubles(xs))),
    "trend_sparkline(x)": (["x"], sparkline),
}
ALL_CALLS = [*CALLS, "trend_stats(x)", "trend_histogram(x, 5)"]

SERIES = {
    "normal": lambda rng, i: rng.gauss(0, 1),
    "ties": lambda rng, i: rng.choice([1, 2, 2.0, 3, 7, None]),
    "constant": lambda rng, i: 0.1,
    "offset": lambda rng, i: 987654321 + rng.random() / 1000,
    "epoch": lambda rng, i: EPOCH_NS + i * 40 + rng.randrange(30),
    "spikes": lambda rng, i: {5: 1e12, 15: 1e300, 25: INF, 26: None}.get(i, rng.random()),
    "infinities": lambda rng, i: rng.choice([INF, -INF, None, rng.random(), rng.random()]),
    "huge": lambda rng, i: rng.uniform(-1, 1) * 1.7e308,
    "tiny": lambda rng, i: rng.gauss(0, 1) * 1e-200,
}

WINDOWS = [
    "OVER (ORDER BY id)",
    "OVER (PARTITION BY id % 3)",
    "OVER (ORDER BY id ROWS CURRENT ROW)",
    "OVER (ORDER BY id ROWS 2 PRECEDING)",
    "OVER (ORDER BY id DESC ROWS BETWEEN 5 PRECEDING AND 4 FOLLOWING)",
    "OVER (PARTITION BY id % 2 ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)",
    "OVER (ORDER BY id ROWS BETWEEN 3 FOLLOWING AND 6 FOLLOWING)",
    "OVER (ORDER BY id ROWS BETWEEN 6 PRECEDING AND 3 PRECEDING)",
    "OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 5 PRECEDING)",
    "OVER (ORDER BY id ROWS BETWEEN 5 FOLLOWING AND 2 FOLLOWING)",
    "OVER (ORDER BY step RANGE BETWEEN 4 PRECEDING AND 1 PRECEDING)",
    "OVER (ORDER BY step RANGE BETWEEN 1 FOLLOWING AND 3 FOLLOWING)",
    "OVER (ORDER BY step RANGE BETWEEN 1 PRECEDING AND 3 PRECEDING)",
    "OVER (ORDER BY step GROUPS BETWEEN 1 PRECEDING AND 1 FOLLOWING)",
    "OVER (ORDER BY id ROWS BETWEEN 2 PRECEDING AND 2 FOLLOWING EXCLUDE CURRENT ROW)",
    "OVER (ORDER BY step RANGE 3 PRECEDING EXCLUDE GROUP)",
    "OVER (ORDER BY step GROUPS 1 PRECEDING EXCLUDE TIES)",
    "FILTER (WHERE id % 7 < 3) OVER (ORDER BY id ROWS 3 PRECEDING)",
]


def make_table(series, count=ROWS):
    """A connection with the table t, and its rows by id."""
    rng = random.Random(series)
    steps = sorted(rng.randrange(count) for _ in range(count))
    rows = [
        {
            "id": i,
            "step": step,
            "x": SERIES[series](rng, i),
            "y": None if i % 11 == 10 else rng.gauss(i, 5),
            "start": EPOCH_NS + rng.randrange(200) if series == "epoch" else rng.uniform(0, 200),
            "dur": {9: None, 20: 10**15, 40: INF}.get(i, rng.randrange(-5, 40)),
        }
        for i, step in enumerate(steps)
    ]
    db = connect()
    db.execute("CREATE TABLE t(id INTEGER PRIMARY KEY, step, x, y, start, dur)")
    db.executemany("INSERT INTO t VALUES (:id, :step, :x, :y, :start, :dur)", rows)
    return db, rows


def close_to(expected):
    if expected is None or isinstance(expected, str):
        return expected
    return pytest.approx(real(expected), rel=1e-9, abs=0)


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


def check_stats(text, xs):
    finite = [x for x in xs if x is not None and not is_infinite(x)]
    stddev = sample_stddev(finite)
    assert strict_json(text) == {
        "n": len(finite),
        "nulls": xs.count(None),
        "infs": xs.count(INF) + xs.count(-INF),
        "min": min(doubles(finite), default=None),
        "max": max(doubles(finite), default=None),
        "mean": close_to(moment(statistics.mean)(finite)),
        "stddev": None if stddev == INF else close_to(stddev),
        **{f"p{p}": close_to(percentile(doubles(finite), p)) for p in (50, 95, 99)},
    }


def check_histogram(text, xs):
    finite = [float(x) for x in xs if x is not None and not is_infinite(x)]
    bins = strict_json(text)
    assert len(bins) == {0: 0, 1: 1}.get(len(set(finite)), 5)
    if not bins:
        return
    low, high = Fraction(min(finite)), Fraction(max(finite))
    edges = [bins[0]["low"], *(each["high"] for each in bins)]
    for i, edge in enumerate(edges):
        assert abs(edge - float(low + (high - low) * i / len(bins))) <= math.ulp(edge)
    for each, (start, end) in zip(bins, pairwise(edges), strict=True):
        count = sum(start <= x and (x < end or each is bins[-1]) for x in finite)
        assert each == {"low": start, "high": end, "count": count}


def check_frames(db, rows, window="", clauses=""):
    calls = ", ".join(f"{call} {window}" for call in ["group_concat(id)", *ALL_CALLS])
    results = db.execute(f"SELECT {calls} FROM t {clauses}").fetchall()
    assert results
    for ids, *answers, stats, histogram in results:
        frame = [rows[int(i)] for i in (ids or "").split(",") if i]
        for (call, (names, compute)), answer in zip(CALLS.items(), answers, strict=True):
            complete = [row for row in frame if all(row[name] is not None for name in names)]
            expected = compute(*([row[name] for row in complete] for name in names))
            assert answer == close_to(expected), f"{call} {window} of rows {ids}"
        check_stats(stats, [row["x"] for row in frame])
        check_histogram(histogram, [row["x"] for row in frame])


@pytest.mark.parametrize("series", SERIES)
def test_aggregates(series):
    db, rows = make_table(series, count=300)
    for clauses in ["", "WHERE 0", "GROUP BY step / 8"]:
        check_frames(db, rows, clauses=clauses)


@pytest.mark.parametrize("series", SERIES)
def test_sliding_frame(series):
    check_frames(*make_table(series), "OVER (ORDER BY id ROWS 5 PRECEDING)")


@pytest.mark.parametrize("window", WINDOWS)
@pytest.mark.parametrize("series", ["ties", "spikes", "epoch"])
def test_frame_kinds(series, window):
    check_frames(*make_table(series), window)


@pytest.mark.parametrize("series", ["normal", "ties", "infinities"])
def test_median_and_mad_of_wide_frames(series):
    db, rows = make_table(series, count=8000)
    results = db.execute(
        "SELECT trend_median(x) OVER w, trend_mad(x) OVER w FROM t"
        " WINDOW w AS (ORDER BY id ROWS 4999 PRECEDING)"
    ).fetchall()
    for i in range(99, len(rows), 1579):
        xs = doubles(row["x"] for row in rows[max(0, i - 4999) : i + 1] if row["x"] is not None)
        assert results[i] == (close_to(percentile(xs, 50)), close_to(mad(xs)))


def test_ema_of_a_long_series_forgets_its_start():
    series = "WITH t(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM t WHERE i < 50000)"
    average = value(connect(), f"{series} SELECT trend_ema(iif(i, 1e-300, 1e300), 0.25) FROM t")
    assert average == close_to(1e-300)


@pytest.mark.parametrize("window", ["", "OVER (ORDER BY rowid ROWS 9 PRECEDING)"])
def test_busy_is_exact_for_integers(window):
    rng = random.Random(1)
    rows = [(rng.randrange(-(2**63), 2**63), rng.randrange(2**57)) for _ in range(60)]
    db = connect()
    db.execute("CREATE TABLE t(start, dur)")
    db.executemany("INSERT INTO t VALUES (?, ?)", rows)
    *_, (length,) = db.execute(f"SELECT trend_busy(start, dur) {window} FROM t")
    assert isinstance(length, int)
    assert length == busy(*zip(*(rows[-10:] if window else rows), strict=True))


def test_json_numbers_round_trip():
    rng = random.Random(2)
    numbers = [5e-324, -2.2250738585072014e-308, 1.7976931348623157e308, 0.1 + 0.2, 1e15, 1e22]
    numbers += filter(math.isfinite, struct.unpack("3000d", rng.randbytes(3000 * 8)))
    db = connect()
    for number in numbers:
        written = strict_json(value(db, "SELECT trend_stats(?)", number))["min"]
        assert isinstance(written, float)
        assert written == number


@pytest.fixture
def comma_locale(tmp_path, monkeypatch):
    if not shutil.which("localedef"):
        pytest.skip("no localedef")
    source = 'LC_NUMERIC\ndecimal_point ","\nthousands_sep ""\ngrouping -1\nEND LC_NUMERIC\n'
    # It warns about the missing categories, so its exit status says nothing.
    command = ["localedef", "--force", tmp_path / "comma"]
    subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    monkeypatch.setenv("LOCPATH", str(tmp_path))
    before = locale.setlocale(locale.LC_NUMERIC)
    try:
        locale.setlocale(locale.LC_NUMERIC, "comma")
    except locale.Error:
        pytest.skip("localedef cannot build a locale")
    yield
    locale.setlocale(locale.LC_NUMERIC, before)


@pytest.mark.usefixtures("comma_locale")
def test_the_locale_of_the_host_is_ignored_and_kept():
    histogram = value(connect(), "SELECT trend_histogram('0.1', 1)")
    assert histogram == '[{"low":0.1,"high":0.1,"count":1}]'
    assert locale.localeconv()["decimal_point"] == ","


@pytest.mark.parametrize("call", ALL_CALLS)
def test_text_in_mid_frame_is_an_error_unless_the_query_ends_first(call):
    db, _ = make_table("normal")
    query = f"SELECT {call} OVER (ORDER BY id ROWS 4 PRECEDING) FROM t"
    expected = db.execute(query).fetchall()[:10]
    db.execute("UPDATE t SET x = 'n/a', dur = 'n/a' WHERE id = 30")
    assert db.execute(f"{query} LIMIT 10").fetchall() == expected
    name = call.partition("(")[0]
    with pytest.raises(sqlite3.Error, match=f"^{name}: 'n/a' is not a number$"):
        db.execute(query).fetchall()


def test_a_parameter_may_differ_between_partitions_only():
    db, _ = make_table("constant")
    query = "SELECT DISTINCT trend_percentile(x, id / 24) OVER ({} ORDER BY id ROWS 0 PRECEDING)"
    assert value(db, query.format("PARTITION BY id / 24") + " FROM t") == 0.1
    with pytest.raises(sqlite3.Error, match="must be the same on every row"):
        value(db, query.format("") + " FROM t")


def test_an_untrusted_schema_may_use_them():
    db, _ = make_table("normal")
    query = f"SELECT {', '.join(ALL_CALLS)} FROM t"
    db.execute("PRAGMA trusted_schema = 0")
    db.execute(f"CREATE VIEW summary AS {query}")
    assert db.execute("SELECT * FROM summary").fetchall() == db.execute(query).fetchall()
