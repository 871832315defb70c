"""Writes the wheel: for `make wheel` as a program, and for pip as a build backend (PEP 517)."""

import base64
import hashlib
import io
import os
import re
import stat
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
(VERSION,) = re.findall(r'define TD_VERSION "(.*)"', (ROOT / "ext/trenddb.h").read_text())
NAME = f"trenddb-{VERSION}"
COMMAND = f"{NAME}.data/scripts/trenddb"
EXTENSION = "trenddb.dylib" if sys.platform == "darwin" else "trenddb.so"


def metadata(licenses: list[str]) -> bytes:
    fields = [
        "Metadata-Version: 2.4",
        "Name: trenddb",
        f"Version: {VERSION}",
        "Summary: Finds where a NaN began, where two training runs part, and which rank is slow",
        "Requires-Python: >=3.10",
        "Provides-Extra: recorder",
        'Requires-Dist: torch; extra == "recorder"',
        "Description-Content-Type: text/markdown",
        *(f"License-File: {name}" for name in licenses),
    ]
    return "\n".join([*fields, "\n"]).encode() + (ROOT / "README.md").read_bytes()


def record(files: dict[str, bytes], own_name: str) -> bytes:
    lines = []
    for name, content in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
        lines.append(f"{name},sha256={digest.decode()},{len(content)}\n")
    return "".join([*lines, f"{own_name},,\n"]).encode()


def contents(built: Path, licenses: list[Path], tag: str) -> dict[str, bytes]:
    python = ROOT / "python"
    sources = [*sorted(python.glob("trenddb/**/*.py")), python / "trenddb/py.typed"]
    files = {str(path.relative_to(python)): path.read_bytes() for path in sources}
    # SQLite loads a file of any name, so the package has one name for it on every system.
    files["trenddb/trenddb.so"] = (built / EXTENSION).read_bytes()
    files[COMMAND] = (built / "trenddb").read_bytes()

    info = f"{NAME}.dist-info"
    licenses = [ROOT / "LICENSE", *licenses]
    files |= {f"{info}/licenses/{path.name}": path.read_bytes() for path in licenses}
    files[f"{info}/METADATA"] = metadata([path.name for path in licenses])
    wheel = f"Wheel-Version: 1.0\nGenerator: trenddb\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files[f"{info}/WHEEL"] = wheel.encode()
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")
    return files


def write_wheel(built: Path, licenses: list[Path], platform: str, folder: Path) -> Path:
    """`built` has the extension and the command. Neither uses Python's C interface."""
    tag = f"py3-none-{platform}"
    files = contents(built, licenses, tag)
    path = folder / f"{NAME}-{tag}.whl"
    folder.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as wheel:
        for name, content in files.items():
            member = zipfile.ZipInfo(name)
            member.external_attr = (stat.S_IFREG | (0o755 if name == COMMAND else 0o644)) << 16
            wheel.writestr(member, content, zipfile.ZIP_DEFLATED)
    return path


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    """Builds with this machine's shared libraries, so the wheel is for this machine alone."""
    built = "build/pip"
    make = subprocess.run(["make", "-s", f"-j{os.cpu_count() or 1}", f"BUILD={built}"], cwd=ROOT)
    if make.returncode != 0:
        sys.exit("trenddb could not be built. The lines above tell why.")
    platform = re.sub(r"[-.]", "_", sysconfig.get_platform())
    return write_wheel(ROOT / built, [], platform, Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The source archive, with the PKG-INFO that Python's tools ask of it."""
    name = f"{NAME}.tar.gz"
    package_info = metadata(["LICENSE"])
    with tempfile.TemporaryDirectory() as work:
        subprocess.run(["packaging/source-archive", VERSION, work], cwd=ROOT, check=True)
        with (
            tarfile.open(Path(work, name)) as source,
            tarfile.open(Path(sdist_directory, name), "w:gz") as sdist,
        ):
            for member in source:
                sdist.addfile(member, source.extractfile(member) if member.isfile() else None)
            member = tarfile.TarInfo(f"{NAME}/PKG-INFO")
            member.size = len(package_info)
            sdist.addfile(member, io.BytesIO(package_info))
    return name


if __name__ == "__main__":
    built, licenses, platform, folder = sys.argv[1:]
    path = write_wheel(Path(built), sorted(Path(licenses).iterdir()), platform, Path(folder))
    print("Wrote", path)
