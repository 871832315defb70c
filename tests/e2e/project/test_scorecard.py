"""The answers on the reference runs whose truth is known."""

import json
import subprocess

import pytest
from support import BUILD, REFERENCE, needs_reference

CASES = REFERENCE / "cases.json"
GROUPS = (
    {case["group"] for case in json.loads(CASES.read_text()).values()} if CASES.exists() else {}
)


@needs_reference
@pytest.mark.parametrize("group", sorted(GROUPS))
def test_every_case_is_answered_rightly(group):
    command = [REFERENCE.parent / "scorecard", "--build", BUILD, group]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    right, cases = result.stdout.split()[-1].split("/")
    assert int(right) == int(cases) > 0
