"""Collects the parts of traces that are spread over a file, in any order, without holding the file in memory."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO, Any

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.format import GatheredFormat
from sourcedesk.core.readers.values import Node


@dataclass
class Group:
    format: GatheredFormat
    location: str
    warnings: tuple[str, ...] = ()
    extents: list[tuple[int, int]] = field(default_factory=list)
    size: int = 0


class Gathering:
    def __init__(self, spool: IO[bytes], limits: Limits) -> None:
        self._spool = spool
        self._limits = limits
        self._end = 0
        self._groups: dict[tuple[GatheredFormat, str], Group] = {}
        self.formats: set[GatheredFormat] = set()

    def add(self, form: GatheredFormat, key: str, part: dict[str, Any], location: str) -> Group:
        group = self._groups.setdefault((form, key), Group(form, location))
        self.formats.add(form)
        if group.size <= self._limits.max_record_bytes:
            data = json.dumps(part, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")
            self._spool.write(data)
            group.extents.append((self._end, len(data)))
            group.size += len(data)
            self._end += len(data)
        return group

    def holds(self, form: GatheredFormat, key: str) -> bool:
        return (form, key) in self._groups

    def __iter__(self) -> Iterator[Group]:
        return iter(self._groups.values())

    def parts(self, group: Group) -> list[Node]:
        """Call this only once every part has been added."""
        if group.size > self._limits.max_record_bytes:
            raise self._limits.exceeded("max_record_bytes", "the trace that starts here is too large")
        parts = []
        for start, size in group.extents:
            self._spool.seek(start)
            parts.append(Node(json.loads(self._spool.read(size).decode(errors="surrogatepass"))))
        return parts
