"""Runs the examples of the README and the manual, page by page and in order.

A `console` block holds commands after "$ " with their output. A `sql` block runs on run.trend.db,
and the `text` block after it is its output. Blocks fenced with ~~~ need other programs, and are run
by the tests of those. Those for msprobe and the profiler have only their syntax checked.
"""

import ast
import json
import re
import subprocess

import pytest
from support import BUILD, ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SHELL = "sqlite3 -bail -init /dev/null -header -column -cmd '.load build/trenddb' run.trend.db"


def examples(page):
    """Each example as (command, its input, its output)."""
    blocks = iter(re.findall(r"^```(\w*)\n(.*?)^```$", page.read_text(), re.M | re.S))
    for language, body in blocks:
        if language == "console":
            for command, output in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", body, re.M):
                yield command, "", output
        elif language == "sql":
            next_language, output = next(blocks)
            assert next_language == "text"
            yield SHELL, body, output
        else:
            # `make test` is what runs this, and the demo has a test below.
            assert re.findall(r"^make (\w+)", body, re.M) == ["demo", "test"], body


def lines(text):
    """The words of each line, as versions of the shell align columns in different ways."""
    return [line.split() for line in text.splitlines()]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_print_what_the_page_shows(page, tmp_path):
    (tmp_path / "build").symlink_to(BUILD)
    (tmp_path / "tests").symlink_to(ROOT / "tests")
    for command, text, expected in examples(page):
        result = subprocess.run(
            command, shell=True, input=text, cwd=tmp_path, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr
        assert lines(result.stdout) == lines(expected), text or command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_pages_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        text = (page.parent / path if path else page).read_text(errors="ignore")
        titles = re.findall(r"#+ (.*)", text.lower())
        headings = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
        assert not anchor or anchor in headings, f"{path}#{anchor}"


def test_the_tutorials_settings_and_training_code_are_well_formed():
    text = (ROOT / "docs" / "tutorial.md").read_text()
    blocks = re.findall(r"^~~~(json|python)\n(.*?)^~~~$", text, re.M | re.S)
    assert {language for language, _ in blocks} == {"json", "python"}
    for language, body in blocks:
        (json.loads if language == "json" else ast.parse)(body)


def test_demo_shows_the_planted_origin():
    demo = subprocess.run(
        ["make", "--no-print-directory", "demo", f"BUILD={BUILD.relative_to(ROOT)}"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert demo.returncode == 0, demo.stderr
    heading, message, _ = demo.stdout.splitlines()[-3:]
    assert heading == "error: nonfinite, rank 2, step 1"
    assert message.startswith("  Functional.linear.7.forward, in Module.layers.1.mlp.fc2")
