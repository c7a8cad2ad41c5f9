"""Fields of a record that a later call changed, such as the balance before a payment."""

from collections import defaultdict
from collections.abc import Sequence

from sourcedesk.core.sources import Piece, Source

_SAME_SHAPE = 0.7
_MOST_VERSIONS = 8

_Field = tuple[str, str]


def find_superseded(sources: Sequence[Source]) -> dict[Piece, Piece]:
    """Each outdated field, with the one that stands in its place in the record's last version."""
    versions: dict[tuple[str | None, str, str], list[Source]] = defaultdict(list)
    for source in sources:
        first = next(iter(source.pieces), None)
        is_a_record = source.layout == "record" and source.document_id is None and not (source.is_error or source.gap)
        if is_a_record and first and first.start is not None and first.row.parent is None and first.values:
            versions[source.server, first.label, first.text].append(source)
    superseded: dict[Piece, Piece] = {}
    for records in versions.values():
        for at, earlier in enumerate(records):
            later = [
                other for other in records[max(at + 1, len(records) - _MOST_VERSIONS) :] if _renews(other, earlier)
            ]
            superseded |= _changes(_fields(earlier), _fields(later[-1])) if later else {}
    return superseded


def _renews(later: Source, earlier: Source) -> bool:
    """Two receipts, or a forecast and the actuals, share an id and a shape, and both stay true."""
    if earlier.writes:
        return False
    if (later.tool, later.arguments) == (earlier.tool, earlier.arguments):
        return True
    before = _fields(earlier).keys()
    return later.writes and len(before & _fields(later).keys()) >= _SAME_SHAPE * len(before)


def _fields(source: Source) -> dict[_Field, list[Piece]]:
    fields = defaultdict(list)
    for piece in source.pieces:
        if piece.start is not None and not piece.is_prose:
            fields[piece.row.name, piece.label].append(piece)
    return fields


def _changes(before: dict[_Field, list[Piece]], after: dict[_Field, list[Piece]]) -> dict[Piece, Piece]:
    changes: dict[Piece, Piece] = {}
    for field, pieces in before.items():
        now = after.get(field, [])
        kept = {piece.text for piece in now}
        # A list of another length may be another page, or hold only what was added.
        if len(now) == len(pieces):
            changes |= {old: new for old, new in zip(pieces, now, strict=True) if old.text not in kept}
    return changes
