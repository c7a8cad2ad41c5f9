"""What retrieval finds for a claim. The rules and the judge see this and nothing else."""

from dataclasses import dataclass
from typing import NamedTuple

from sourcedesk.core.sources import Piece, Source
from sourcedesk.core.sources.index import Occurrence
from sourcedesk.core.values.value import Value
from sourcedesk.core.verify.arithmetic.search import Derivation, Result


class Excerpt(NamedTuple):
    source: Source
    pieces: tuple[Piece, ...] = ()
    """The most telling comes first."""


class Rival(NamedTuple):
    """What the row and field that a claim is about have, where the claim has something else."""

    place: Occurrence
    lead: float
    """How much better the rest of the claim fits it than any other place, the value's own included."""
    is_named: bool
    """The words beside the claim's value are this field's name."""
    is_identified: bool
    """An identifier or a name in the claim picks out its row, and no row that has the claim's value."""


@dataclass(frozen=True)
class Lookup:
    """One value of a claim, looked up with that value masked."""

    value: Value
    place: Occurrence | None = None
    """Where it does occur, in the place that fits the rest of the claim best."""
    fit: float = 0.0
    """How well that place does so."""
    rival: Rival | None = None
    beside: Piece | None = None
    """A field that the claim may have meant, though it fits no better."""
    later: Piece | None = None
    """The same field of the same thing in a later call, where it has something else."""
    derivation: Derivation | None = None
    near_miss: Result | None = None
    """The sum that it was probably meant to be."""
    is_written_out: bool = False
    """The claim gives that sum itself."""

    @property
    def is_missing(self) -> bool:
        return self.place is None and self.derivation is None

    @property
    def is_of_another_row(self) -> bool:
        """The rival is the same field as the one that has the value, or a sentence like it."""
        if self.place is None or self.rival is None:
            return False
        own, other = self.place.piece, self.rival.place.piece
        return (
            own.label == other.label
            and own.is_prose == other.is_prose
            and (own.row is not other.row or (own.is_prose and own is not other))
        )


class Column(NamedTuple):
    """One field in every row of a list, for a claim about all, none or the most of them."""

    pieces: tuple[Piece, ...]
    meant: Piece
    """The one that the claim's words led to."""


@dataclass(frozen=True)
class Evidence:
    excerpts: tuple[Excerpt, ...]
    """The source that bears on the claim most comes first."""
    lookups: tuple[Lookup, ...]
    columns: tuple[Column, ...]
    covering: tuple[Piece, ...]
    """The pieces that were chosen for the claim's words, without what a reader needs around them."""
    similarity: float

    @property
    def sources(self) -> list[Source]:
        return [excerpt.source for excerpt in self.excerpts]

    @property
    def needed(self) -> list[Piece]:
        """The pieces that the claim's words and values were found in, with the values' own first."""
        places = [lookup.place.piece for lookup in self.lookups if lookup.place]
        summed = [o.piece for x in self.lookups if x.derivation for o in x.derivation.operands[:3] if o.piece]
        main = self.excerpts[0].pieces
        return sorted(dict.fromkeys([*places, *self.covering, *summed]), key=lambda piece: piece not in main)

    @property
    def pieces(self) -> list[Piece]:
        return [piece for excerpt in self.excerpts for piece in excerpt.pieces]
