"""trenddb.connect() and its methods."""

import subprocess
import sys

import trenddb
from support import SAMPLES


def test_a_loaded_run_is_diagnosed():
    db = trenddb.connect()
    assert db.load(SAMPLES / "nan-run")["rows"] == 5880
    finding = db.diagnose()[0]
    assert (finding["kind"], finding["rank"], finding["step"]) == ("nonfinite", 2, 1)


def test_the_import_leaves_torch_alone():
    script = "import sys, trenddb; trenddb.connect(); sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
