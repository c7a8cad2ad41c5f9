"""Validates what a reader drafted, and gives it an id."""

import re

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.format import Draft
from sourcedesk.core.readers.metadata import descriptive_keys
from sourcedesk.core.readers.records import Record
from sourcedesk.core.trace import Trace

_SHARED = ("conversation", "tool_calls")
_UNFIT_FOR_AN_ID = re.compile(r"[^\w.:-]+", re.ASCII)


class Namer:
    """Ids ignore the name of the file and the place in it, so that a second upload adds nothing."""

    def __init__(self, file: str, limits: Limits) -> None:
        self._file = file
        self._limits = limits
        self._run_ids: dict[str, str] = {}
        self._parsed: dict[int, tuple[object, object]] = {}
        """By identity, each message and call of the previous answer, with what it was parsed to."""

    def record(self, draft: Draft, form: str, location: str, raw: str | None = None) -> Record:
        if draft.refusal:
            raise draft.refusal
        # Before validation, which takes many times a trace's size in memory.
        self._limits.check_lengths(draft.fields.get("answer"), draft.fields.get("tool_calls"))
        trace, form = self._parse(draft), draft.format or form
        if form != "native":
            trace = trace.model_copy(update={"descriptive_metadata": descriptive_keys(trace.metadata)})
            trace = trace.model_copy(update={"id": self._name(trace, draft, form)})
        return Record(trace, raw, form, self._file, location, tuple(draft.warnings))

    def _parse(self, draft: Draft) -> Trace:
        """The answers of one conversation share its messages and calls, so that memory grows with the file."""
        if draft.number == 1:
            self._parsed.clear()
            return Trace.parse(draft.fields)
        known = {
            key: [self._parsed[id(item)][1] if id(item) in self._parsed else item for item in draft.fields[key]]
            for key in _SHARED
        }
        trace = Trace.parse(draft.fields | known)
        self._parsed = {
            id(item): (item, parsed)
            for key in _SHARED
            for item, parsed in zip(draft.fields[key], getattr(trace, key), strict=True)
        }
        return trace

    def _name(self, trace: Trace, draft: Draft, form: str) -> str:
        digest = _digest(trace)
        stem = _UNFIT_FOR_AN_ID.sub("-", draft.run_id or draft.label).strip("-")[:80] or form
        name = stem if draft.number == 1 else f"{stem}.{draft.number}"
        if not draft.run_id or self._run_ids.setdefault(name, digest) != digest:
            return f"{name}-{digest}"
        return name


def name_if_whole(trace: Trace) -> str:
    """The name that it has where the recording does not say that it is incomplete."""
    whole = trace.as_if_whole()
    return whole.name.replace(_digest(trace), _digest(whole)) if trace.incomplete else trace.name


def _digest(trace: Trace) -> str:
    return trace.model_copy(update={"id": None}).fingerprint[:12]
