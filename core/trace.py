"""The native input: an answer, the tool calls behind it, and optionally labels on it."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from sourcedesk.core.errors import InputError

LabelName = Literal["supported", "not_a_claim", "wrong_source", "contradicted", "unsupported"]
MUST_HOLD: frozenset[str] = frozenset({"wrong_source", "contradicted", "unsupported"})

Gap = Literal["missing", "encrypted", "truncated", "media"]
"""Why some or all of a call's output cannot be read."""

Incomplete = Literal["cut_off", "filtered", "refused", "failed", "spans_missing", "question_erased"]
"""Why a reply, or the record of it, is not whole."""


class _Input(BaseModel):
    # Unknown fields are kept so that a trace comes back out of an export as it went in.
    model_config = ConfigDict(frozen=True, extra="allow", coerce_numbers_to_str=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: Any) -> Any:
        if not isinstance(data, Mapping):
            return data
        optional = {name for name, field in cls.model_fields.items() if not field.is_required()}
        return {key: value for key, value in data.items() if value is not None or key not in optional}


class Message(_Input):
    role: str
    content: str = ""

    @field_validator("content", mode="before")
    @classmethod
    def _join_text_blocks(cls, content: Any) -> Any:
        if not isinstance(content, list):
            return content
        texts = (block.get("text") if isinstance(block, Mapping) else block for block in content)
        return "\n".join(text for text in texts if isinstance(text, str))


class ToolCall(_Input):
    id: str | None = None
    server: str | None = None
    tool: str
    source_id: str | None = None
    title: str | None = None
    url: str | None = None
    arguments: Any = None
    output: Any
    is_error: bool = False
    relayed: bool = False
    """The output is another model's words, such as a sub-agent's report. It is shown, but is no evidence."""
    gap: Gap | None = None


class _Span(_Input):
    start: int = Field(ge=0)
    end: int = Field(ge=0)


class Citation(_Span):
    """A span of the answer that the recording itself credits to sources, by source id, URL or title."""

    source_ids: tuple[str, ...]


class Label(_Span):
    label: LabelName
    source_ids: tuple[str, ...] | None = None
    kind: str | None = None


class Trace(_Input):
    id: str | None = None
    conversation: tuple[Message, ...] = ()
    question: str = ""
    answer: str
    incomplete: Incomplete | None = None
    tool_calls: tuple[ToolCall, ...] = ()
    citations: tuple[Citation, ...] = ()
    metadata: dict[str, Any] = Field(default_factory=dict)
    descriptive_metadata: tuple[str, ...] = ()
    """The keys of `metadata` that have no part in which trace this is."""
    labels: tuple[Label, ...] = ()
    answer_label: Literal["allow", "block"] | None = None

    @model_validator(mode="after")
    def _spans_lie_in_the_answer(self) -> Self:
        for span in (*self.citations, *self.labels):
            if not span.start <= span.end <= len(self.answer):
                raise ValueError(
                    f"the span {span.start} to {span.end} lies outside the answer of {len(self.answer)} characters"
                )
        return self

    @classmethod
    def parse(cls, data: "Trace | Mapping[str, Any]") -> "Trace":
        """Validate native input, raising `InputError` with the fields at fault and none of their text."""
        if isinstance(data, Trace):
            return data
        try:
            return cls.model_validate(data)
        except ValidationError as error:
            raise InputError(describe_validation_error(error)) from None

    def to_dict(self) -> dict[str, Any]:
        """The trace as JSON values, without the fields that are at their defaults."""
        return dict(json.loads(json.dumps(self.model_dump(exclude_defaults=True), default=str)))

    @property
    def fingerprint(self) -> str:
        """A hash of everything but labels and descriptive metadata: traces with the same one are the same trace."""
        # An export adds the key `sourcedesk`, and writes out the name of a trace that had no id.
        content = self.model_dump(exclude_defaults=True, exclude={"id", "labels", "answer_label", "sourcedesk"})
        if descriptive := content.pop("descriptive_metadata", None):
            content["metadata"] = {key: value for key, value in self.metadata.items() if key not in descriptive}
        digest = hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
        if not self.id or self.id == f"t-{digest[:16]}":
            return digest
        return hashlib.sha256(json.dumps([self.id, digest]).encode()).hexdigest()

    @property
    def name(self) -> str:
        """The id, or one made from the content where the trace has none."""
        return self.id or f"t-{self.fingerprint[:16]}"

    def as_if_whole(self) -> Self:
        return self.model_copy(update={"incomplete": None})

    def call_names(self) -> list[str]:
        """The source name of each call. A name that is taken gets a suffix, so no two sources merge."""
        taken = {"user", "system"}
        names = []
        for position, call in enumerate(self.tool_calls, start=1):
            name = call.source_id or call.id or f"call_{position}"
            while name in taken:
                name = f"{name}~{position}"
            taken.add(name)
            names.append(name)
        return names


def describe_validation_error(error: ValidationError, most: int = 3) -> str:
    problems = []
    for problem in error.errors(include_input=False)[:most]:
        field = ".".join(map(str, problem["loc"]))
        message = problem["msg"].removeprefix("Value error, ").replace("valid tuple", "list")
        problems.append(f"{field}: {message}" if field else message)
    return "; ".join(problems)
