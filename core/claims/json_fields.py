"""The fields of a JSON answer, with their offsets."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from sourcedesk.core.claims.claim import Claim
from sourcedesk.core.claims.context import joined
from sourcedesk.core.claims.fields import identities
from sourcedesk.core.text.words import encodable, humanise, sentence_spans

_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|\{\s*\}|\[\s*\]|[{}\[\]]|[^\s,:{}\[\]"]+')
_IN_WORDS = {"true": "yes", "false": "no", "null": "none"}
_MOST_SEPARATE_FIELDS, _FIELDS_IN_A_CLAIM, _LONGEST_FIELD = 40, 6, 160


@dataclass(eq=False)
class _Container:
    name: str
    parent: "_Container | None"
    is_a_list: bool
    fields: list["_Field"] = field(default_factory=list)


@dataclass(eq=False)
class _Field:
    start: int
    value_start: int
    end: int
    name: str
    value: str
    container: _Container

    @property
    def text(self) -> str:
        return f"{self.name}: {self.value}" if self.name else self.value


def json_claims(answer: str, start: int, end: int, context: list[str]) -> list[Claim]:
    """One claim a field or, where there are many, a record. Nothing where the text is not JSON."""
    try:
        is_a_structure = isinstance(json.loads(answer[start:end]), dict | list)
    except (ValueError, RecursionError):
        return []
    fields = list(_fields(answer, start, end)) if is_a_structure else []
    size = 1 if len(fields) <= _MOST_SEPARATE_FIELDS else _FIELDS_IN_A_CLAIM
    named = _identities(fields)
    claims = []
    for (container, is_prose), run in groupby(fields, key=lambda f: (f.container, len(f.value) > _LONGEST_FIELD)):
        members, step = list(run), 1 if is_prose else size
        for group in (members[at : at + step] for at in range(0, len(members), step)):
            subject = joined([named[group[0]], *_path(container, named), *context])
            whole = [(group[0].start, group[-1].end, "; ".join(member.text for member in group))]
            for first, last, text in _sentences(answer, group[0]) if is_prose else whole:
                claims.append(Claim(first, last, f"{subject}: {text}" if subject else text, (first, last), subject))
    return claims


def _fields(answer: str, start: int, end: int) -> Iterator[_Field]:
    container = root = _Container("", None, is_a_list=True)
    key: re.Match[str] | None = None
    for token in _TOKEN.finditer(answer, start, end):
        text = token.group()
        if text in "}]":
            container = container.parent or root
        elif key is None and not container.is_a_list:
            key = token
        else:
            name = humanise(_decoded(key.group())) if key else ""
            if text in "{[":
                container = _Container(name, container, is_a_list=text == "[")
            else:
                value = "none" if text[0] in "{[" else _decoded(text)
                container.fields.append(_Field((key or token).start(), *token.span(), name, value, container))
                yield container.fields[-1]
            key = None


def _decoded(token: str) -> str:
    if token[0] != '"':
        return _IN_WORDS.get(token, token)
    return " ".join(encodable(json.loads(token)).split()) or "none"


def _identities(fields: list[_Field]) -> dict[_Field | _Container, str]:
    """What names each field's record, and each record as a whole."""
    named: dict[_Field | _Container, str] = {}
    for container in dict.fromkeys(member.container for member in fields):
        *of_fields, named[container] = identities(
            [*((member.name, member.value) for member in container.fields), ("", "")]
        )
        named |= zip(container.fields, of_fields, strict=True)
    return named


def _path(container: _Container, named: dict[_Field | _Container, str]) -> Iterator[str]:
    """Nearest first: the key of each enclosing structure, and what names the record that holds it."""
    while container.parent:
        yield container.name
        container = container.parent
        yield named.get(container, "")


def _sentences(answer: str, prose: _Field) -> Iterator[tuple[int, int, str]]:
    for start, end in sentence_spans(answer, prose.value_start + 1, prose.end - 1):
        try:
            text = _decoded(f'"{answer[start:end]}"')
        except ValueError:  # the cut fell inside an escape
            text = answer[start:end]
        is_first = start <= prose.value_start + 1
        yield prose.start if is_first else start, end, f"{prose.name}: {text}" if prose.name else text
