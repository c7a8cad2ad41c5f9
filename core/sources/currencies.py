"""The currency of amounts whose record gives it in a field of its own."""

import re
from collections import defaultdict
from collections.abc import Sequence

from sourcedesk.core.sources.source import Piece, Row
from sourcedesk.core.values.units import UNITS, is_money

_CURRENCY = re.compile(r"(?:(.*) )?(?:currency|ccy)(?: code)?")
_AMOUNT = re.compile(
    r"\b(?:amount|price|\w*total|cost|fee|fare|balance|charge|paid|due|refund|salary|revenue|rent|premium|deposit|"
    r"budget|income|profit|payment|payout|spend|copay|deductible|principal|(?:credit|overdraft|spending) limit|"
    r"(?:hourly|daily|nightly|weekly|monthly|day|room) rate)s?(?: per \w+)?$|^rate per \w+$"
)
_IN_ANOTHER_CURRENCY = re.compile(r"\b(?:converted|home|local|base|original|foreign|settle\w*|reporting)\b")


def note_currencies(pieces: Sequence[Piece]) -> None:
    stated: dict[Row, dict[str, str]] = defaultdict(dict)
    for piece in pieces:
        if piece.start is not None and (field := _CURRENCY.fullmatch(piece.label)):
            stated[piece.row][field[1] or ""] = piece.text.lower()
    for piece in pieces if stated else ():
        by_group = next((stated[row] for row in piece.row.lineage() if row in stated), None)
        if by_group and _AMOUNT.search(piece.label):
            unit = UNITS.get(_currency_of(piece.label, by_group))
            piece.currency = unit if is_money(unit) else None


def _currency_of(label: str, by_group: dict[str, str]) -> str:
    """`billed currency` is that of `billed amount`. A plain `currency` is that of all, unless the row has another."""
    own = (currency for group, currency in by_group.items() if group and label.startswith(f"{group} "))
    is_plain = len(set(by_group.values())) == 1 and not _IN_ANOTHER_CURRENCY.search(label)
    return next(own, by_group.get("", "") if is_plain else "")
