"""parse_full_key and the dtype functions."""

import json
import sqlite3

import pytest
from support import REFERENCE, needs_reference, rows, value

RULES = ("dump", "data2db", "monitor")
DTYPES = [
    ("float16", "Float16", "float"),
    ("bfloat16", "BFloat16", "float"),
    ("float32", "Float32", "float"),
    ("float64", "Float64", "float"),
    *((f"int{bits}", f"Int{bits}", "int") for bits in (4, 8, 16, 32, 64)),
    *((f"uint{bits}", f"UInt{bits}", "uint") for bits in (8, 16, 32, 64)),
    ("bool", "Bool", "bool"),
    ("complex64", "Complex64", "complex"),
    ("complex128", "Complex128", "complex"),
]


def recorded_tags(rule):
    """Yields each key whose digits are ASCII, with the tags that msprobe gave it."""
    text = (REFERENCE / "tags" / "parse_full_key.tsv").read_text(encoding="utf-8")
    for line in text.removesuffix("\n").split("\n")[1:]:
        key, *results = line.split("\t")
        if not any(letter.isdigit() and not letter.isascii() for letter in key):
            yield key, [tuple(pair) for pair in json.loads(results[RULES.index(rule)])]


def as_scalar(db, *arguments):
    marks = ", ".join("?" * len(arguments))
    tags = json.loads(value(db, f"SELECT parse_full_key({marks})", *arguments))
    return [(tag["tag"], tag["category"]) for tag in tags]


def as_table(db, *arguments):
    marks = ", ".join("?" * len(arguments))
    return sorted(rows(db, f"SELECT * FROM parse_full_key({marks})", *arguments))


both_forms = pytest.mark.parametrize("parse", [as_scalar, as_table])


@needs_reference
@both_forms
@pytest.mark.parametrize("rule", RULES)
def test_tags_equal_msprobes(db, rule, parse):
    expected = dict(recorded_tags(rule))
    assert len(expected) == 297
    assert {key: parse(db, key, rule) for key in expected} == expected


@both_forms
def test_the_default_rule_is_dump(db, parse):
    assert parse(db, "Torch.add.3.input.0") == [
        ("Torch", "module"),
        ("add.3", "layer"),
        ("input.0", "index"),
    ]


@both_forms
def test_an_unknown_rule_is_named(db, parse):
    with pytest.raises(sqlite3.DatabaseError, match="newest"):
        parse(db, "a.b.c", "newest")


def test_the_table_form_takes_its_key_from_a_join(db):
    assert rows(
        db,
        """WITH keys (key) AS (VALUES ('Module.a.1.X.input.0'), ('Module.b.2.X.input.0'))
           SELECT tag FROM keys, parse_full_key(key) WHERE category = 'layer' ORDER BY tag""",
    ) == [("a.1",), ("b.2",)]


@pytest.mark.parametrize(("name", "mindspore", "family"), DTYPES)
def test_each_spelling_of_a_dtype_gives_the_others(db, name, mindspore, family):
    query = """SELECT trend_dtype(?1), trend_dtype(?1, 'torch'), trend_dtype(?1, 'mindspore'),
                      trend_dtype_family(?1)"""
    for spelling in (name, f"torch.{name}", mindspore):
        assert rows(db, query, spelling) == [(name, f"torch.{name}", mindspore, family)]


@pytest.mark.parametrize(
    "name", ["torch.float8_e4m3fn", "torch.float8_e5m2", "torch_npu.HiFloat8Tensor"]
)
def test_eight_bit_floats_are_floats(db, name):
    assert value(db, "SELECT trend_dtype_family(?)", name) == "float"
