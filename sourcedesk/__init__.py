"""Source-aware verification of agent answers. docs/api.md lists what is public."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from sourcedesk.core.calibration.model import Calibration
    from sourcedesk.core.errors import SourcedeskError
    from sourcedesk.core.knowledge.reading import load_knowledge
    from sourcedesk.core.options import VerifierOptions
    from sourcedesk.core.report import Report
    from sourcedesk.core.trace import Trace
    from sourcedesk.core.verify.verifier import Verifier

__all__ = ["Calibration", "Report", "SourcedeskError", "Trace", "Verifier", "VerifierOptions", "load_knowledge"]

# Imported on first use, so that a command which needs none of them starts quickly.
_MODULES = {
    "Calibration": "calibration.model",
    "Report": "report",
    "SourcedeskError": "errors",
    "Trace": "trace",
    "Verifier": "verify.verifier",
    "VerifierOptions": "options",
    "load_knowledge": "knowledge.reading",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"sourcedesk.core.{_MODULES[name]}"), name)
