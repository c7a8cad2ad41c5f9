"""YAML as data. Every value stays the text that was written: `no` is not false, nor `1.10` a number."""

import re
from collections.abc import Iterator
from typing import Any

import yaml

from sourcedesk.core.pacing import checkpoint

_NESTED_KEY = re.compile(r"^ +(?:- )?[\w\"'][\w./\"' -]{0,60}:(?: |\r?$)", re.MULTILINE)
_OPENS = re.compile(r"(?:\s*+(?:#.*|---.*|%YAML.*))*+\s*+(?:- )?[\w\"'][\w./\"' -]{0,60}:\s")
_COMMENT = re.compile(r"#+ *(.*)")
_DEEPEST = 60


class _NotDataError(Exception):
    pass


def parse_yaml(text: str) -> Any:
    """None unless the text is YAML with nesting. Flat `key: value` lines are read as they stand."""
    if not (_OPENS.match(text) and _NESTED_KEY.search(text)):
        return None
    builder = _Builder(text)
    try:
        documents = builder.documents()
    except (yaml.YAMLError, UnicodeError, _NotDataError):
        return None
    data = documents[0] if len(documents) == 1 else documents
    return {"note": "\n".join(builder.comments), "data": data} if builder.comments else data


class _Builder:
    """Builds from the parser's events, which lets it keep comments and bound what aliases expand to."""

    def __init__(self, text: str) -> None:
        self.comments: list[str] = []
        self._text = text
        self._events = self._read()
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._size = 0

    def documents(self) -> list[Any]:
        values = [self._value(event, 0) for event in self._events if isinstance(event, yaml.NodeEvent)]
        return [value for value in values if value]

    def _read(self) -> Iterator[Any]:
        at = 0
        for event in yaml.parse(self._text, Loader=yaml.CBaseLoader):
            checkpoint()
            if isinstance(event, yaml.ScalarEvent | yaml.StreamEndEvent) and event.start_mark and event.end_mark:
                for comment in _COMMENT.finditer(self._text, at, event.start_mark.index):
                    if at and comment[0].startswith("##") and self._text[comment.start() - 1] == "\n":
                        raise _NotDataError  # A Markdown heading.
                    self.comments.append(comment[1].strip())
                at = event.end_mark.index
            yield event

    def _value(self, event: Any, depth: int) -> Any:
        before = self._size
        if isinstance(event, yaml.AliasEvent):
            value, size = self._anchors.get(event.anchor or "", (f"*{event.anchor}", 1))
            self._size += size
        elif isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
            self._size += len(value) + 1
            if (event.anchor or event.tag) and " " in value and not event.style:
                raise _NotDataError  # Prose that starts with `&` or `!`.
        else:
            value = self._collection(event, depth)
            self._size += 1
        if self._size > 10 * len(self._text):
            raise _NotDataError
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _scalar(self, event: Any) -> str:
        """Folding its lines would ruin a table that stands under a key, as in `kubectl describe`."""
        start, end = event.start_mark, event.end_mark
        is_a_table = not event.style and start.line != end.line and "  " in event.value
        return " " * int(start.column) + self._text[start.index : end.index] if is_a_table else str(event.value)

    def _collection(self, opening: Any, depth: int) -> Any:
        if depth > _DEEPEST:
            raise _NotDataError
        items = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            items.append(self._value(event, depth + 1))
        if isinstance(opening, yaml.SequenceStartEvent):
            return items
        keys = items[::2]
        # Repeated keys are several records, and a long key is a sentence with a colon in it.
        if not all(isinstance(key, str) and key.count(" ") < 8 for key in keys) or len(set(keys)) < len(keys):
            raise _NotDataError
        mapping = dict(zip(keys, items[1::2], strict=True))
        return mapping.pop("<<") | mapping if isinstance(mapping.get("<<"), dict) else mapping
