"""The sources of a trace."""

import re
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, Literal

from sourcedesk.core.options import ToolDescription
from sourcedesk.core.pacing import checkpoint, find_in_steps
from sourcedesk.core.sources.currencies import note_currencies
from sourcedesk.core.sources.decoding.decode import decode_output
from sourcedesk.core.sources.decoding.documents import identifiers_of, split_documents
from sourcedesk.core.sources.decoding.layout import lay_out
from sourcedesk.core.sources.decoding.noise import has_noise
from sourcedesk.core.sources.decoding.pieces import add_piece
from sourcedesk.core.sources.decoding.records import read_pieces
from sourcedesk.core.sources.echoes import Known, find_echo
from sourcedesk.core.sources.recent import Recall
from sourcedesk.core.sources.source import NOTHING, Piece, Row, Source
from sourcedesk.core.trace import ToolCall, Trace
from sourcedesk.core.values.fields import scales_stated_in
from sourcedesk.core.values.units import unit_named

_Speaker = Literal["system", "user"]

_SPEAKERS: dict[_Speaker, set[str]] = {"system": {"system", "developer"}, "user": {"user", "human"}}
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
    """The system prompt and the user's words come last, though they were known to every call.

    Other traces may share a source, so the caller must not change one.
    """
    recall = Recall()
    spoken = [source for said in _said(trace) for source in recall.sources(said, partial(_spoken_source, *said))]
    sources: list[Source] = []
    known = Known(spoken)
    for name, call in zip(trace.call_names(), trace.tool_calls, strict=True):
        aliases = _aliases(call, tools or {})
        for source in recall.sources((name, aliases, vars(call)), partial(_call_sources, name, call, aliases)):
            is_evidence = not call.relayed and (source.echo is None or known.grounds(source.echo))
            sources.append(source if is_evidence else source.without_pieces)
            known.add(sources[-1])
    # Most traces are no part of a conversation, and would only take up memory.
    if any(message.role.lower() not in _SPEAKERS["system"] for message in trace.conversation):
        recall.keep()
    return sources + spoken


def _said(trace: Trace) -> Iterator[tuple[_Speaker, str]]:
    for role, names in _SPEAKERS.items():
        said = [message.content for message in trace.conversation if message.role.lower() in names]
        if text := "\n\n".join(filter(None, [*said, trace.question if role == "user" else ""])):
            yield role, text


def _spoken_source(role: _Speaker, text: str) -> Iterator[Source]:
    pieces = read_pieces(text, "text", Row())
    yield Source(role, role, text, _without(pieces, _is_question) if role == "user" else pieces, role=role)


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
        arguments=deepcopy(call.arguments),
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
    pieces = _without(pieces, _PLANTED.search) if any(find_in_steps(_PLANTED, text)) else pieces
    _note_units(text, pieces)
    if not pieces and not gap:
        add_piece(pieces, Piece(NOTHING, None, root))
    elif about:
        pieces += _argument_pieces(about, root)
    if template.title:
        add_piece(pieces, Piece(template.title[:300], None, root, "title"))
    source = replace(template, text=text, pieces=pieces, layout=layout, gap=gap)
    source.echo = find_echo(source)
    return source


def _argument_pieces(arguments: Any, root: Row) -> list[Piece]:
    pieces = read_pieces(*lay_out(arguments), root)
    for piece in pieces:
        piece.start = None
    return pieces


def _note_units(text: str, pieces: list[Piece]) -> None:
    """Units that a neighbouring field gives, and scales that the source states once for all its figures."""
    scales = scales_stated_in(text)
    in_cents = any(find_in_steps(_STATED_CENTS, text))
    maybe_in_cents = in_cents or any(find_in_steps(_MINOR_UNITS, text))
    units = {}
    for piece in pieces:
        checkpoint()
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
