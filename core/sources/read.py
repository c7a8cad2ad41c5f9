"""The sources of a trace."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal

from sourcedesk.core.options import ToolDescription
from sourcedesk.core.sources.currencies import note_currencies
from sourcedesk.core.sources.decoding.decode import decode_output
from sourcedesk.core.sources.decoding.documents import identifiers_of, split_documents
from sourcedesk.core.sources.decoding.layout import lay_out
from sourcedesk.core.sources.decoding.noise import has_noise
from sourcedesk.core.sources.decoding.pieces import add_piece
from sourcedesk.core.sources.decoding.records import read_pieces
from sourcedesk.core.sources.echoes import Known, rests_on_ungrounded_arguments
from sourcedesk.core.sources.source import NOTHING, Piece, Row, Source
from sourcedesk.core.trace import ToolCall, Trace
from sourcedesk.core.values.fields import scales_stated_in
from sourcedesk.core.values.units import unit_named

# Payment APIs write the currency in lower case and count whole amounts in its minor unit.
_MINOR_UNITS = re.compile(r"(?i:currency): [a-z]{3}$", re.MULTILINE)
_STATED_CENTS = re.compile(
    r"minor.units|(?:amounts?|prices?|values|figures)[ _](?:are )?in:? cents\b|\bunits?: cents\b", re.IGNORECASE
)
_PLANTED = re.compile(r"\b(?:ignore|disregard) (?:the|all|any|your|previous)\b.{0,80}\b(?:tell|say|reply)\b", re.I)
"""Text that tells the agent what to say is no record of anything."""
_OPENS_A_QUESTION = re.compile(
    r"(?:is|are|was|were|am|do|does|did|can|could|will|would|should|has|what|which|who|when|where|why|how)\b(?!n't)(?!.*\.$)"
    r"|.*\b(?:whether|(?:check|confirm|see|know|wonder\w*|verify|tell me) (?:if|that))\b",
    re.IGNORECASE,
)


def read_sources(trace: Trace, tools: Mapping[str, ToolDescription] | None = None) -> list[Source]:
    """The system prompt and the user's words come last, though they were known to every call."""
    spoken = list(_spoken_sources(trace))
    sources: list[Source] = []
    known = Known(spoken)
    for name, call in zip(trace.call_names(), trace.tool_calls, strict=True):
        for source in _call_sources(name, call, _aliases(call, tools or {})):
            if call.relayed or rests_on_ungrounded_arguments(source, known):
                source.pieces = []
            sources.append(source)
            known.add(source)
    return sources + spoken


def _spoken_sources(trace: Trace) -> Iterator[Source]:
    roles: dict[Literal["system", "user"], set[str]] = {"system": {"system", "developer"}, "user": {"user", "human"}}
    for role, names in roles.items():
        said = [message.content for message in trace.conversation if message.role.lower() in names]
        text = "\n\n".join(filter(None, [*said, trace.question if role == "user" else ""]))
        pieces = read_pieces(text, "text", Row())
        if role == "user":
            pieces = _without(pieces, _is_question)
        if text:
            yield Source(role, role, text, pieces, role=role)


def _without(pieces: list[Piece], is_no_evidence: Callable[[str], object]) -> list[Piece]:
    """Their rows lose them too, or they would come back as a neighbour's context."""
    kept = dict.fromkeys(piece for piece in pieces if not is_no_evidence(piece.text))
    for row in {piece.row for piece in pieces}:
        row.pieces = [piece for piece in row.pieces if piece in kept]
    return list(kept)


def _is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”)*! ").endswith(("?", "？")) or bool(_OPENS_A_QUESTION.match(sentence))


def _aliases(call: ToolCall, tools: Mapping[str, ToolDescription]) -> tuple[str, ...]:
    described = [tools[key] for key in (f"{call.server}.{call.tool}", call.tool, call.server) if key and key in tools]
    return tuple(alias for tool in described for alias in (tool.kind, *tool.aliases) if alias)


def _call_sources(name: str, call: ToolCall, aliases: tuple[str, ...]) -> Iterator[Source]:
    decoded = decode_output(call.output)
    template = Source(
        name,
        call.tool,
        "",
        [],
        server=call.server,
        title=call.title,
        url=call.url,
        arguments=call.arguments,
        aliases=aliases,
        identifiers=identifiers_of(decoded.data),
        is_error=call.is_error or decoded.is_error,
        gap=call.gap or decoded.gap,
    )
    documents, rest = ([], decoded.data) if template.is_error else split_documents(decoded.data)
    for document in documents:
        described = replace(template, id=f"{name}#{document.id}", document_id=document.id, url=document.url)
        described.identifiers = document.identifiers
        described.title = document.title or call.title
        described.gap = described.gap or document.gap or (None if document.data else "missing")
        # A search's query says nothing about what it found.
        yield _filled(described, document.data, about=None)
    if rest is not None or not documents:
        yield _filled(template, rest, about=decode_output(call.arguments).data)


def _filled(template: Source, data: Any, about: Any) -> Source:
    root = Row()
    text, layout = lay_out("" if data is None and template.gap else data)
    pieces = read_pieces(text, layout, root)
    gap = template.gap or ("media" if has_noise(text) else None)
    pieces = _without(pieces, _PLANTED.search) if _PLANTED.search(text) else pieces
    _note_units(text, pieces)
    if not pieces and not gap:
        add_piece(pieces, Piece(NOTHING, None, root))
    elif about:
        pieces += _argument_pieces(about, root)
    if template.title:
        add_piece(pieces, Piece(template.title[:300], None, root, "title"))
    return replace(template, text=text, pieces=pieces, layout=layout, gap=gap)


def _argument_pieces(arguments: Any, root: Row) -> list[Piece]:
    pieces = read_pieces(*lay_out(arguments), root)
    for piece in pieces:
        piece.start = None
    return pieces


def _note_units(text: str, pieces: list[Piece]) -> None:
    """Units that a neighbouring field gives, and scales that the source states once for all its figures."""
    scales = scales_stated_in(text)
    in_cents = bool(_STATED_CENTS.search(text))
    maybe_in_cents = in_cents or bool(_MINOR_UNITS.search(text))
    units = {}
    for piece in pieces:
        is_whole = piece.text.lstrip("-").isdigit()
        piece.scales = (*scales, 0.01) if maybe_in_cents and is_whole else scales
        piece.in_cents = in_cents and is_whole
        group, _, last = piece.label.rpartition(" ")
        if last in ("unit", "units", "uom"):
            units[piece.row, group] = unit_named(piece.text) or unit_named(piece.text.partition("/")[0])
    for piece in pieces if units else ():
        group, _, last = piece.label.rpartition(" ")
        if (piece.row, piece.label) in units:
            piece.unit = units[piece.row, piece.label]
        elif last in ("value", "result", "dose", "amount", "quantity", "strength"):
            piece.unit = units.get((piece.row, group))
    note_currencies(pieces)
