"""Which models a set of options means, without loading any."""

import hashlib
from pathlib import Path

from sourcedesk.core.calibration.model import FEATURE_SET, SHIPPED
from sourcedesk.core.errors import ModelError
from sourcedesk.core.options import DEFAULT_NLI_MODEL, VerifierOptions


def adapter_path(options: VerifierOptions) -> Path | None:
    if options.adapter == "auto" and options.nli_model == DEFAULT_NLI_MODEL:
        return SHIPPED / "adapter.safetensors"
    return None if options.adapter in ("auto", "none") else Path(options.adapter).expanduser()


def has_local_judge(options: VerifierOptions) -> bool:
    return not options.nli_model.startswith(("python:", "endpoint:"))


def model_names(options: VerifierOptions) -> dict[str, str]:
    """By role."""
    names = {"embedding": options.embedding_model, "nli": options.nli_model, "features": str(FEATURE_SET)}
    if path := adapter_path(options):
        names["adapter"] = _adapter_name(path)
    if options.claim_splitter == "language_model":
        names["splitter"] = options.language_model or "none"
    return names


def _adapter_name(path: Path) -> str:
    """By its content, since the same one lies at different paths on different machines."""
    try:
        return f"sha256:{hashlib.sha256(path.read_bytes()).hexdigest()[:16]}"
    except OSError as error:
        raise ModelError(f"The adapter {path} cannot be read: {error.strerror}.") from None
