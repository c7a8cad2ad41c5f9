"""Telling a list of documents, each a source of its own, from a list of rows in one record."""

import re
from dataclasses import dataclass
from typing import Any, get_args

from sourcedesk.core.text.words import humanise
from sourcedesk.core.trace import Gap

BODY_KEYS = (
    "text",
    "content",
    "page content",
    "snippet",
    "abstract",
    "abstract text",
    "full text",
    "body",
    "excerpt",
    "passage",
    "chunk",
    "highlights",
)
_ID_KEYS = ("id", "doc id", "document id", "source id", "article id", "file id", "pmid", "doi")
_PUBLIC_ID_KEYS = ("pmid", "doi", "pmcid", "pubmed id", "pmc id", "arxiv id", "nct id", "isbn", "accession number")
_ID_GROUPS = ("ids", "identifiers", "external ids", "article ids")
_TITLE_KEYS = ("title", "headline", "filename")
_URL_KEYS = ("url", "link", "uri", "href", "source")
_LIST_KEYS = frozenset({"results", "documents", "docs", "hits", "passages", "chunks", "articles", "papers", "contexts"})
_TITLED_BLOCK = re.compile(r"^(?=Title: )", re.MULTILINE)
_BLOCK_FIELD = re.compile(r"^(Title|URL|ID|DOI|PMID|PMCID): *(.+)$", re.MULTILINE)


@dataclass(frozen=True)
class Document:
    id: str
    title: str | None
    url: str | None
    data: Any
    gap: Gap | None
    identifiers: tuple[str, ...]


def split_documents(data: Any) -> tuple[list[Document], Any]:
    """The documents that an output lists, and whatever else it holds (None if nothing)."""
    if isinstance(data, str):
        return _titled_blocks(data)
    if isinstance(data, list) and _lists_documents(data, named_so=False):
        return _documents(data), None
    for key, value in data.items() if isinstance(data, dict) else ():
        if isinstance(value, list) and _lists_documents(value, named_so=key.lower() in _LIST_KEYS):
            documents, inner_rest = _documents(value), None
        elif isinstance(value, dict) or len(data) == 1:
            documents, inner_rest = split_documents(value)
        else:
            continue
        if documents:
            return documents, {k: v for k, v in (data | {key: inner_rest}).items() if v not in (None, {}, [])} or None
    return [], data


def identifiers_of(data: Any) -> tuple[str, ...]:
    found = []
    for key, value in data.items() if isinstance(data, dict) else ():
        if humanise(key) in _ID_KEYS + _PUBLIC_ID_KEYS:
            found.append(value)
        elif isinstance(value, dict) and humanise(key) in _ID_GROUPS:
            found += value.values()
        elif humanise(key) in ("metadata", "meta"):
            found += identifiers_of(value)
    return tuple(dict.fromkeys(str(value) for value in found if isinstance(value, str | int) and value))


def _pick(item: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    by_name = {humanise(key): key for key, value in item.items() if value not in (None, "")}
    return next((by_name[key] for key in keys if key in by_name), None)


def _lists_documents(items: list[Any], named_so: bool) -> bool:
    if named_so and items and all(isinstance(item, str) and len(item.split()) > 5 for item in items):
        return True
    if not items or not all(isinstance(item, dict) for item in items):
        return False
    with_body = sum(_pick(item, BODY_KEYS) is not None or item.get("gap") in get_args(Gap) for item in items)
    if all(_pick(item, _TITLE_KEYS) and _pick(item, _URL_KEYS[:4] + _PUBLIC_ID_KEYS[:3]) for item in items):
        return True
    identified = all(
        _pick(item, _TITLE_KEYS + _URL_KEYS + _ID_KEYS[1:]) or item.keys() == {"id", "text"} for item in items
    )
    return with_body * 2 > len(items) and (named_so or identified)


def _documents(items: list[Any]) -> list[Document]:
    documents: dict[str, Document] = {}
    for position, item in enumerate(items, start=1):
        rest = dict(item) if isinstance(item, dict) else {"text": item}
        name, title, url = (_take(rest, keys) for keys in (_ID_KEYS, _TITLE_KEYS, _URL_KEYS))
        # A DOI or PMID is a fact about the document too, which an answer may state.
        rest = {key: item[key] for key in item if key in rest or humanise(key) in _PUBLIC_ID_KEYS} if name else rest
        name = name or str(position)
        name = f"{name}~{position}" if name in documents else name
        gap = rest.pop("gap") if rest.get("gap") in get_args(Gap) else None
        rest = rest if any(rest.values()) or not gap else {}
        only_body = len(rest) == 1 and _pick(rest, BODY_KEYS)
        documents[name] = Document(
            name, title, url, rest[only_body] if only_body else rest or "", gap, identifiers_of(item)
        )
    return list(documents.values())


def _take(item: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    key = _pick(item, keys)
    return str(item.pop(key)) if key and isinstance(item[key], str | int) else None


def _titled_blocks(text: str) -> tuple[list[Document], Any]:
    """Search results written as text, each opening with a `Title:` line."""
    preamble, *blocks = _TITLED_BLOCK.split(text)
    if len(blocks) < 2:
        return [], text
    items = [
        {name.lower(): value.strip() for name, value in reversed(_BLOCK_FIELD.findall(block))} | {"text": block.strip()}
        for block in blocks
    ]
    return _documents(items), preamble.strip() or None
