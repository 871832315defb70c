"""Makes `trenddb` importable, in the tests and in the processes that they start.

`make test-python` installs the wheel and names that folder in TRENDDB_INSTALLED. Without it, the
package is put together from links to the checkout's sources and to the built extension.
"""

import atexit
import os
import shutil
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tests" / "support"))

from support import BUILD  # noqa: E402


def linked_package():
    folder = Path(tempfile.mkdtemp(prefix="trenddb-"))
    atexit.register(shutil.rmtree, folder)
    (folder / "trenddb").mkdir()
    for source in [*(ROOT / "python" / "trenddb").iterdir(), BUILD / "trenddb.so"]:
        (folder / "trenddb" / source.name).symlink_to(source)
    return str(folder)


SITE = os.environ.get("TRENDDB_INSTALLED") or linked_package()
sys.path.insert(0, SITE)
os.environ["PYTHONPATH"] = os.pathsep.join([SITE, str(ROOT / "tests" / "support")])
