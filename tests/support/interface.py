"""The names that a build offers to programs: what a later release must keep.

Run as a script, it prints them for tests/data/released. Each line is "kind subject: names".
"""

import collections
import re
import sqlite3

from support import column, connect, rows, trenddb

# Each call has a place for options.
CALLS = [
    "trend_load('.', ?)",
    "trend_merge('.', ?)",
    "trend_data2db('.', '.', ?)",
    "trend_findings(?)",
    "trend_comparison('main', 'main', ?)",
    *(f"trend_export('{kind}', '.', ?)" for kind in ["report", "summary", "timeline", "trend-db"]),
    *(f"trend_msprof('{command}', '.', ?)" for command in ["import", "query", "analyze"]),
    *(f"trend_msprof('export {kind}', '.', ?)" for kind in ["summary", "timeline", "db"]),
]


def added_by_the_extension(db, query):
    return sorted(set(rows(db, query)) - set(rows(sqlite3.connect(":memory:"), query)))


def functions(db):
    """The numbers of arguments that each takes."""
    counts = collections.defaultdict(list)
    query = "SELECT type, name, narg FROM pragma_function_list"
    for kind, name, count in added_by_the_extension(db, query):
        counts[{"s": "scalar", "a": "aggregate", "w": "window"}[kind], name].append(str(count))
    return counts


def columns(db, name, hidden=False):
    query = "SELECT name FROM pragma_table_xinfo(?) WHERE (hidden = 1) = ? ORDER BY cid"
    return column(db, query, name, hidden)


def options(db, query):
    """Those that the complaint about an unknown one lists."""
    try:
        rows(db, query, '{"?": 1}')
    except sqlite3.Error as error:
        if listed := re.search(r"the options are (.*)", str(error)):
            return listed[1].split(", ")
    return []


def table_functions(db):
    query = """SELECT name FROM pragma_module_list
               WHERE name NOT GLOB 'pragma_*' AND name NOT GLOB 'json*'"""
    for (name,) in added_by_the_extension(db, query):
        arguments = columns(db, name, hidden=True)
        yield ("table-function", name), columns(db, name)
        yield ("arguments", name), arguments
        if "arg_options" in arguments:
            schemas = "'main', " * arguments.index("arg_options")
            yield ("options", name), options(db, f"SELECT * FROM {name}({schemas}?)")


def tables_and_views(db):
    query = """SELECT type, name FROM sqlite_schema
               WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*' ORDER BY type, name"""
    return {(kind, name): columns(db, name) for kind, name in rows(db, query)}


def subcommands():
    """The flags of each, and the words that choose what it does, such as export's timeline."""
    for name, synopsis in re.findall(r"^  trenddb (\S+)(.*)", trenddb("--help").stdout, re.M):
        text = trenddb(name, "--help").stdout
        spellings = re.findall(r"^  (-[\w-]+)(?:, (-[\w-]+))?", text, re.M)
        words = re.findall(r"(?<=[ |])[a-z][\w-]*", synopsis)
        yield ("command", name), words + [flag for pair in spellings for flag in pair if flag]


def of_this_build():
    """A list of names for each (kind, subject)."""
    db = connect()
    db.execute("SELECT trend_init()")
    return {
        **functions(db),
        **dict(table_functions(db)),
        **{("options", call): options(db, f"SELECT {call}") for call in CALLS},
        **tables_and_views(db),
        **dict(subcommands()),
    }


def read(path):
    lines = re.findall(r"^(\S+) (.*?):(.*)", path.read_text(), re.M)
    return {(kind, subject): names.split() for kind, subject, names in lines}


if __name__ == "__main__":
    for (kind, subject), names in of_this_build().items():
        print(f"{kind} {subject}:", *names)
