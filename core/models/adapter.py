"""An adapter: low-rank changes to an NLI model's weights, and a classifier with two more outputs."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file

from sourcedesk.core.calibration.model import FEATURE_SET
from sourcedesk.core.errors import ModelError

OUTPUTS = ("entailment", "neutral", "contradiction", "miscredit", "no_claim")
"""The first three share a softmax; each of the others is a probability of its own."""

_MARK = "feature_set"


def read_adapter(path: Path) -> dict[str, torch.Tensor]:
    """Refuses one of another release, which was trained on pairs that this verifier no longer makes."""
    try:
        with safe_open(path, "pt") as file:
            mark = (file.metadata() or {}).get(_MARK)
        tensors = {name: tensor.float() for name, tensor in load_file(path).items()}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"The adapter {path} is missing or damaged: {error}") from None
    if mark != str(FEATURE_SET):
        raise ModelError(
            f"The adapter {path} was trained for the verifier of another release, so it cannot be applied. "
            "Leave it out, and train a new one from the same labels: `sourcedesk train LABELS --out FOLDER`."
        )
    return tensors


def write_adapter(tensors: Mapping[str, torch.Tensor], path: Path) -> None:
    halved = {name: tensor.detach().cpu().half().contiguous() for name, tensor in tensors.items()}
    save_file(halved, path, metadata={_MARK: str(FEATURE_SET)})


@torch.no_grad()
def merge_adapter(model: torch.nn.Module, tensors: Mapping[str, torch.Tensor]) -> None:
    """Merged into the weights, an adapter costs nothing at run time."""
    try:
        for name in [name.removesuffix(".down") for name in tensors if name.endswith(".down")]:
            model.get_parameter(f"{name}.weight").add_(tensors[f"{name}.up"] @ tensors[f"{name}.down"])
        classifier = torch.nn.Linear(model.get_parameter("classifier.weight").shape[1], len(OUTPUTS))
        classifier.load_state_dict({part: tensors[f"classifier.{part}"] for part in ("weight", "bias")})
    except (AttributeError, KeyError, RuntimeError):
        raise ModelError("The adapter was not made for this NLI model.") from None
    model.classifier = classifier
