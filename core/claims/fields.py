"""Lines such as `Price: $40`, and the one among them that names the thing which they describe."""

import re
from collections import Counter
from collections.abc import Sequence

from sourcedesk.core.text.words import terms_of
from sourcedesk.core.values.find import find_values, identifies

_FIELD = re.compile(r'"?([^:.!?"]{1,40})"?: (?=\S)')
_NAMING_LABEL = re.compile(r"\b(?:name|title|subject)\b", re.IGNORECASE)
_PROPERTY = terms_of(
    "status state type date time day price cost fee total amount reason note result summary answer description class "
    "color colour size method payment card address location phone email link url route category priority from to"
)
_LONGEST_NAME = 7


def as_a_field(text: str) -> tuple[str, str]:
    """The two sides of `Status: Closed`, or nothing."""
    field = _FIELD.match(text)
    return (field[1], text[field.end() :].removesuffix(".").strip('"')) if field else ("", "")


def identifiers_in(text: str) -> set[str]:
    return {value.text for value in find_values(text) if identifies(value)}


def identities(fields: Sequence[tuple[str, str]]) -> list[str]:
    """For each of a run of names and values, the other field that says what it is about, or nothing."""
    found: list[str] = []
    for record in _records(fields):
        naming = _naming_field(record, is_one_of_several=len(record) < len(fields))
        identity = "" if naming is None else _identity(*record[naming])
        found += ["" if at == naming else identity for at in range(len(record))]
    return found


def _records(fields: Sequence[tuple[str, str]]) -> list[Sequence[tuple[str, str]]]:
    """A run describes one thing, until its first name comes again: "Old flight", then "New flight"."""
    kinds = [_kind(name) for name, _ in fields]
    repeated = Counter(name.lower() for name, _ in fields if name)
    has_several = any(count > 1 for count in repeated.values())
    starts = [at for at, kind in enumerate(kinds) if at == 0 or (has_several and kind == kinds[0])]
    return [fields[start:end] for start, end in zip(starts, [*starts[1:], len(fields)], strict=False)]


def _kind(name: str) -> list[str]:
    return [word for word in name.lower().split() if len(word) > 1 and not word.isdigit()][-1:]


def _naming_field(record: Sequence[tuple[str, str]], is_one_of_several: bool) -> int | None:
    has_figures = any(character.isdigit() for _, value in record[1:] for character in value)
    for at, (name, value) in enumerate(record[:4]):
        if not name or not 0 < len(value.split()) <= _LONGEST_NAME:
            continue
        is_a_property = bool(terms_of(name) & _PROPERTY) and not name.lower().endswith(" id")
        is_a_name = value[0].isupper() and has_figures and value not in ("Yes", "No", "None")
        is_an_id = len(value.split()) <= 3 and any(len(code) > 2 for code in identifiers_in(value))
        if _NAMING_LABEL.search(name) or (at == 0 and is_one_of_several):
            return at
        if not is_a_property and ((at == 0 and is_a_name) or is_an_id):
            # In "Ana: Leeds, Ben: York" or "Old: K-1, New: K-2", the first is just one of a list.
            is_a_list = len(record) > 1 and all(_shape(other) == _shape(value) for _, other in record)
            return None if is_a_list else at
    return None


def _shape(value: str) -> str:
    return re.sub(r"\d+", "0", re.sub(r"[^\W\d]+", "a", value))


def _identity(name: str, value: str) -> str:
    return value if name.lower() == "name" or name.lower() in value.lower() else f"{name} {value}"
