"""Collects the parts of traces that are spread over files, in any order, without holding the files in memory."""

import json
from dataclasses import dataclass, field
from typing import IO, Any

from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.format import GatheredFormat
from sourcedesk.core.readers.values import Node

_Key = tuple[GatheredFormat, str]


@dataclass
class Group:
    format: GatheredFormat
    source: str
    """The input that it starts in. `file` is the same, or names a member of that archive."""
    file: str
    location: str
    warnings: tuple[str, ...] = ()
    extents: list[tuple[int, int]] = field(default_factory=list)
    size: int = 0
    hashes: dict[str, int] = field(default_factory=dict)
    """Of each part that has an id."""

    def is_continued_by(self, other: "Group") -> bool:
        """Two recordings may share a trace's id. They then repeat each other, or differ in a span of one id."""
        shared = self.hashes.keys() & other.hashes.keys()
        return self.hashes != other.hashes and all(self.hashes[part] == other.hashes[part] for part in shared)


class Gathering:
    def __init__(self, spool: IO[bytes], limits: Limits) -> None:
        self._spool = spool
        self._limits = limits
        self._end = 0
        self._groups: dict[_Key, Group] = {}
        self._waiting: list[Group] = []
        """The spans of earlier files, whose traces the next file may go on with."""
        self._latest: dict[_Key, Group] = {}

    def add(self, key: str, part: dict[str, Any], new: Group) -> None:
        """`new` is the group to start if the key has none."""
        group = self._groups.setdefault((new.format, key), new)
        if group.size <= self._limits.max_record_bytes:
            data = json.dumps(part, ensure_ascii=False, separators=(",", ":")).encode(errors="surrogatepass")
            self._spool.seek(self._end)
            self._spool.write(data)
            group.extents.append((self._end, len(data)))
            group.size += len(data)
            self._end += len(data)
            if part_id := Node(part).text(*new.format.part_id):
                group.hashes[part_id] = hash(data)

    def holds(self, form: GatheredFormat, key: str) -> bool:
        return (form, key) in self._groups

    def end_file(self) -> list[Group]:
        """The groups that are now whole. Those made of spans wait for `take_waiting`."""
        groups, self._groups = self._groups, {}
        for (form, key), group in groups.items():
            earlier = self._latest.get((form, key))
            if earlier and key and earlier.is_continued_by(group):
                earlier.extents += group.extents
                earlier.size += group.size
                earlier.hashes |= group.hashes
            elif form.part_id:
                self._latest[form, key] = group
                self._waiting.append(group)
        return [group for group in groups.values() if not group.format.part_id]

    def take_waiting(self) -> list[Group]:
        waiting, self._waiting, self._latest = self._waiting, [], {}
        return waiting

    def parts(self, group: Group) -> list[Node]:
        if group.size > self._limits.max_record_bytes:
            raise self._limits.exceeded("max_record_bytes", "the trace that starts here is too large")
        parts = []
        for start, size in group.extents:
            self._spool.seek(start)
            parts.append(Node(json.loads(self._spool.read(size).decode(errors="surrogatepass"))))
        return parts
