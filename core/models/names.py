"""Which models a set of options means, without loading any."""

import hashlib
from functools import cache
from pathlib import Path

from sourcedesk.core.calibration.model import FEATURE_SET, SHIPPED, Calibration
from sourcedesk.core.errors import ModelError
from sourcedesk.core.options import DEFAULT_NLI_MODEL, VerifierOptions


def adapter_path(options: VerifierOptions) -> Path | None:
    if _takes_a_shipped_adapter(options):
        earlier = _earlier_adapter(Calibration.load(options.calibration)) if options.calibration else None
        return earlier or SHIPPED / "adapter.safetensors"
    return None if options.adapter in ("auto", "none") else Path(options.adapter).expanduser()


def options_under(calibration: Calibration | None, options: VerifierOptions) -> VerifierOptions:
    """With this calibration in place of their own. One fitted under an earlier release keeps that release's adapter."""
    if calibration is None or not _takes_a_shipped_adapter(options):
        return options
    return options.model_copy(update={"adapter": str(_earlier_adapter(calibration) or "auto"), "calibration": None})


def model_names(options: VerifierOptions) -> dict[str, str]:
    """By role."""
    names = {"embedding": options.embedding_model, "nli": options.nli_model, "features": str(FEATURE_SET)}
    if path := adapter_path(options):
        names["adapter"] = _adapter_name(path)
    if options.claim_splitter == "language_model":
        names["splitter"] = options.language_model or "none"
    return names


def _takes_a_shipped_adapter(options: VerifierOptions) -> bool:
    return options.adapter == "auto" and options.nli_model == DEFAULT_NLI_MODEL


def _adapter_name(path: Path) -> str:
    """By its content, since the same one lies at different paths on different machines."""
    try:
        return f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
    except OSError as error:
        raise ModelError(f"The adapter {path} cannot be read: {error.strerror}.") from None


def _earlier_adapter(calibration: Calibration) -> Path | None:
    return _earlier_adapters().get(calibration.models.get("adapter", ""))


@cache
def _earlier_adapters() -> dict[str, Path]:
    return {_adapter_name(path): path for path in (SHIPPED / "earlier").glob("*.safetensors")}
