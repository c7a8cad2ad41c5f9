"""The verifier's settings."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from sourcedesk.core.limits import Limits
from sourcedesk.core.models.language_options import LanguageOptions
from sourcedesk.core.report import Policy

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
DEFAULT_NLI_MODEL = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"


class ToolDescription(BaseModel):
    """What a team knows about a tool that its name does not say."""

    model_config = ConfigDict(extra="forbid")

    kind: str | None = None
    aliases: tuple[str, ...] = ()


class VerifierOptions(LanguageOptions, Limits):
    embedding_model: str = DEFAULT_EMBEDDING_MODEL
    """A Hugging Face name, a folder, `endpoint:MODEL`, or `python:MODULE:FACTORY`."""
    nli_model: str = DEFAULT_NLI_MODEL
    """Named in the same ways as `embedding_model`."""
    adapter: str = "auto"
    """`auto` (the shipped adapter, on the default NLI model only), `none`, or a safetensors file."""
    models_folder: Path | None = None
    """Take models by name from this folder, which `download-models` fills, and never from the network."""
    calibration: Path | None = None
    policy: Policy = "balanced"
    claim_splitter: Literal["rules", "language_model"] = "rules"
    device: Literal["auto", "cpu", "cuda", "mps"] = "auto"
    precision: Literal["auto", "float32", "bfloat16", "int8"] = "auto"
    """Of the models' matrix products. `auto` uses int8 and bfloat16 as far as the CPU has them; `int8`, no bfloat16."""
    threads: int | None = Field(default=None, ge=1)
    """Default: the CPUs that this process may use, within a container's limit."""
    shortcuts: bool = True
    """Off runs the stock model code in float32, with no cache."""
    tools: dict[str, ToolDescription] = Field(default_factory=dict)
    """By tool name, `server.tool` or server name."""
