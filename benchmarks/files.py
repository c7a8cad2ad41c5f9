"""Reading the benchmarks' folder, which lies outside the project."""

import importlib.util
import json
from pathlib import Path
from types import ModuleType
from typing import Any

Json = dict[str, Any]


def read_lines(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]


def script(benchmarks: Path, name: str) -> ModuleType:
    """`score.py`, `label.py` or `baseline.py`, which stay with the suites."""
    spec = importlib.util.spec_from_file_location(name, benchmarks / f"{name}.py")
    if spec is None or spec.loader is None:
        raise SystemExit(f"{benchmarks} has no {name}.py.")
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
