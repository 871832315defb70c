"""The source depends one way only: down the layers, and never in a cycle.

A module is a .c file with its header. It depends on the headers that it includes, and on the
modules whose functions and data its object file uses, since a shared header can hide a call.
"""

import graphlib
import re
import subprocess
from collections import defaultdict
from pathlib import PurePosixPath

import pytest
from support import BUILD, ROOT

# A module may use its own layer and those below it.
LAYERS = [
    "cli",
    "ext",
    "loaders/load",
    "loaders/merge",
    "loaders/remove",
    "loaders/store",
    "loaders/formats",
    "loaders/profile",
    "loaders/records",
    "loaders/names",
    "loaders/read",
    "schema",
    "loaders/base",
]


def module_of(path):
    return str(PurePosixPath(path).with_suffix(""))


def sources(pattern):
    tops = {layer.split("/")[0] for layer in LAYERS}
    return sorted(path.relative_to(ROOT) for top in tops for path in (ROOT / top).rglob(pattern))


def includes():
    """(user, used, reason) for each include of a header that the build does not generate."""
    for source in sources("*.[ch]"):
        for header in re.findall(r'^#\s*include "(.+?)"', (ROOT / source).read_text(), re.M):
            if (ROOT / header).exists():
                yield module_of(source), module_of(header), f"{source} includes {header}"


def symbol_uses():
    """(user, used, reason) for each symbol that one object file takes from another."""
    objects = [str(source.with_suffix(".o")) for source in sources("*.c")]
    listing = subprocess.check_output(["nm", "-A", "-P", "-g", *objects], cwd=BUILD, text=True)
    symbols = re.findall(r"^(\S+)\.o: (\S+) (\w)", listing, re.M)
    definer = {name: module for module, name, kind in symbols if kind in "TDRBS"}
    for module, name, kind in symbols:
        if kind == "U" and name in definer:
            yield module, definer[name], f"{module}.c uses {name} of {definer[name]}.c"


@pytest.fixture(scope="module")
def uses():
    """For each module, the modules that it uses, each with one reason."""
    graph = defaultdict(dict)
    for user, used, reason in [*includes(), *symbol_uses()]:
        if user != used:
            graph[user][used] = reason
    return dict(graph)


def layer_of(module):
    depths = [depth for depth, layer in enumerate(LAYERS) if module.startswith(layer + "/")]
    assert depths, f"{module} is in no layer"
    return depths[0]


def find_cycle(graph):
    """The reasons for the edges of one cycle, or none."""
    try:
        graphlib.TopologicalSorter(graph).prepare()
    except graphlib.CycleError as error:
        nodes = error.args[1]
        return [graph[user][used] for used, user in zip(nodes, nodes[1:], strict=False)]
    return []


def test_a_call_without_an_include_and_an_include_without_a_call_are_both_seen(uses):
    assert (
        "uses td_trace_format" in uses["loaders/formats/format_list"]["loaders/formats/trace/trace"]
    )
    assert "includes" in uses["loaders/formats/format_list"]["loaders/formats/format"]


def test_no_module_uses_a_layer_above_it(uses):
    upward = [
        reason
        for user in uses
        for used, reason in uses[user].items()
        if layer_of(used) < layer_of(user)
    ]
    assert upward == []


def test_no_modules_form_a_cycle(uses):
    assert find_cycle(uses) == []


def test_no_folders_of_formats_form_a_cycle(uses):
    def format_of(module):
        match = re.match(r"loaders/formats/(\w+)/", module)
        return match and match[1]

    folders = defaultdict(dict)
    for user in filter(format_of, uses):
        for used in filter(format_of, uses[user]):
            if format_of(user) != format_of(used):
                folders[format_of(user)][format_of(used)] = uses[user][used]
    assert "trace" in folders["ascend"]
    assert find_cycle(folders) == []


def test_the_search_knows_no_format(uses):
    for module in "loaders/load/search", "loaders/load/discover":
        known = [used for used in uses[module] if used.startswith("loaders/formats/")]
        assert known == ["loaders/formats/format"]
