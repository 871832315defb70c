"""Running make, and the product from wherever it was put."""

import os
import shutil
import subprocess
import sys

from support import BUILD, ROOT, SAMPLES

# Without what the make that runs the tests would hand down.
ENVIRONMENT = {name: os.environ[name] for name in ["PATH", "HOME", "TMPDIR"] if name in os.environ}
ENTRY_POINT = "sqlite3_trenddb_init"
GENERIC_ENTRY_POINT = "sqlite3_extension_init"


def output(*command, cwd=ROOT, **variables):
    """Runs a command that must succeed."""
    environment = ENVIRONMENT | {name: str(value) for name, value in variables.items()}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def shell(script, **options):
    """Runs an example. Its make uses the build that is being tested."""
    return output("sh", "-ec", script, BUILD=os.path.relpath(BUILD, ROOT), **options)


def pip_install(what, folder, *flags, **variables):
    pip = [sys.executable, "-m", "pip", "--isolated", "install", "--no-index", "--no-cache-dir"]
    output(*pip, "--target", folder, *flags, what, **variables)


def library_packages():
    return output("packaging/list-libraries", "packages").split()


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def symbols(*arguments):
    lines = output("nm", "--portability", "--defined-only", *arguments).splitlines()
    return [line.split()[0] for line in lines if not line.endswith(":")]


def check_main_job(command, extension, folder):
    """Loads and diagnoses a copy of the sample run, whose fault is known, in both ways."""
    shutil.copytree(SAMPLES / "nan-run", folder / "dump")
    loaded = output(command, "load", "run.trend.db", "dump", cwd=folder)
    assert loaded == "Loaded 5880 rows from 12 files.\n"
    findings = output(command, "diagnose", "run.trend.db", cwd=folder)
    assert "error: nonfinite, rank 2, step 1\n  Functional.linear.7.forward," in findings

    script = [
        f".load '{extension}'",
        "SELECT json_extract(trend_load('dump'), '$.rows')",
        "SELECT rank, step, op FROM trend_first_nonfinite() LIMIT 1",
    ]
    answers = output("sqlite3", "-init", os.devnull, ":memory:", *script, cwd=folder)
    assert answers == "5880\n2|1|Functional.linear.7.forward\n"
