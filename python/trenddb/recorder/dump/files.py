"""Writes a step's files. Each appears whole or not at all, and dump.json appears last."""

import json
from pathlib import Path
from typing import Any

from trenddb.recorder.dump.stacks import stack_json
from trenddb.recorder.dump.step import Step


def _write(path: Path, text: str) -> None:
    unfinished = path.with_name(f".{path.name}.unfinished")
    unfinished.write_text(text, encoding="utf-8", errors="backslashreplace")
    unfinished.replace(path)


def _dump_json(step: Step) -> dict[str, Any]:
    levels = {options.level for options in step.blocks}
    has_files = any(options.content == "tensors" for options in step.blocks)
    return {
        "task": "tensor" if has_files else "statistics",
        "level": levels.pop() if len(levels) == 1 else "mix",
        "framework": "pytorch",
        "dump_data_dir": str(step.tensors.folder) if has_files else None,
        "skipped": dict(step.skipped),
        "data": step.entries,
    }


def write_step(step: Step, rank: int) -> None:
    texts = step.results.files(rank, step.number)
    if step.errors:
        texts["dump_error_info.log"] = "\n".join(step.errors.values())
    texts["construct.json"] = json.dumps(step.parents)
    texts["stack.json"] = json.dumps(stack_json(step.keys_by_stack))
    texts["dump.json"] = json.dumps(_dump_json(step))
    step.folder.mkdir(parents=True, exist_ok=True)
    for name, text in texts.items():
        _write(step.folder / name, text)
