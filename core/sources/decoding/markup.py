"""XML as data, and HTML or an XML article as text. No entity that a document declares is ever expanded."""

import re
from collections import defaultdict
from typing import Any

from lxml import etree

from sourcedesk.core.pacing import checkpoint
from sourcedesk.core.readers.python_repr import Parsed
from sourcedesk.core.sources.decoding.html_text import page_text, tag_of
from sourcedesk.core.text.words import encodable

_HTML_TAGS = (
    "a|article|b|blockquote|body|br|code|dd|del|div|dl|dt|em|font|h[1-6]|head|hr|html|i|img|ins|li|ol|p|pre|s|script"
    "|section|small|span|strike|strong|style|sub|sup|table|tbody|td|th|thead|title|tr|u|ul"
)
_IS_HTML = re.compile(rf"</(?:{_HTML_TAGS})>|<br ?/?>|<!doctype html|<html", re.IGNORECASE)
_NOT_A_TAG = re.compile(rf"<(?!/?(?:{_HTML_TAGS})[\s/>])", re.IGNORECASE)
_NEVER_CLOSED = re.compile(r"<(?:html|body|div|br|hr|img|meta)\b(?![^>]{0,500}/>)|^\s*<(?:p|ul|ol|table|h\d)\b")
_PROLOG = re.compile(r"\s*(?:<\?[^>]*>\s*)*(?:<!DOCTYPE[^>\[]*>)?", re.IGNORECASE)
_PAGE_TAGS = frozenset({"html", "p", "div", "h1", "h2", "h3", "td", "li", "pre"})
_INLINE_TAGS = frozenset({"a", "b", "del", "em", "i", "s", "span", "strong", "sub", "sup"})
_DEEPEST = 60


def parse_markup(text: str) -> Parsed | None:
    """Data or readable text; None if this is neither XML nor HTML."""
    if "<" not in text or ">" not in text:
        return None
    text = encodable(text).lstrip("\ufeff")
    if not text.lstrip().startswith("<"):
        # Tags within prose or Markdown, whose line breaks and other angle brackets mean something.
        return _html(_NOT_A_TAG.sub("&lt;", text), keep_lines=True) if _IS_HTML.search(text) else None
    body = _PROLOG.sub("", text, count=1)
    root, cut_short = _xml(body)
    if root is None:
        is_page = _IS_HTML.search(text)
        was_cut = "<html" in body[:200].lower() and "</html" not in body.lower() and "</body" not in body.lower()
        # The parser would drop all that follows a `<` which is never closed.
        tagged, last, tail = body.rpartition(">")
        return (
            _html(tagged + last + ("" if was_cut else tail.replace("<", "&lt;")), cut_short=was_cut)
            if is_page
            else None
        )
    if any(tag_of(element) in _PAGE_TAGS for element in root.iter()) or tag_of(root[0]) in _INLINE_TAGS:
        return Parsed(page_text(root), cut_short)
    try:
        return Parsed(_data(root, 0), cut_short) if not _has_own_text(root) else None
    except RecursionError:
        return None


def _xml(body: str) -> tuple[Any, bool]:
    """The elements under one root, and whether they were cut short. The root is None if they are malformed."""
    parser = etree.XMLPullParser(("start", "end"), resolve_entities=False, remove_comments=True, remove_pis=True)
    still_open: list[Any] = []
    closed = 0
    try:
        # What follows the last tag of a document that was cut short may be half a number.
        parser.feed(f"<root>{body[: body.rfind('>') + 1]}".encode())
        for event, element in parser.read_events():
            checkpoint()
            if event == "start":
                still_open.append(element)
            else:
                closed += 1
                still_open.pop()
        parser.feed("".join(map(_closing_tag, reversed(still_open))).encode())
        root = parser.close()
    except etree.XMLSyntaxError:
        return None, False
    cut_short = len(still_open) > 1
    # With nothing closed, `<none>` is a word. HTML leaves tags open without being cut short.
    is_xml = not _NEVER_CLOSED.search(body) if cut_short else body.rstrip().endswith(">")
    return (root if closed and is_xml and not parser.feed_error_log.filter_from_errors() else None), cut_short


def _closing_tag(element: Any) -> str:
    return f"</{':'.join(filter(None, (element.prefix, element.tag.rpartition('}')[2])))}>"


def _html(text: str, keep_lines: bool = False, cut_short: bool = False) -> Parsed | None:
    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(f"<body>{text}".encode() if keep_lines else text.encode(), parser)
    if root is None or parser.error_log.filter_from_fatals():
        return None
    return Parsed(page_text(root, keep_lines), cut_short)


def _has_own_text(element: Any) -> bool:
    return any(text and text.strip() for text in (element.text, *(child.tail for child in element)))


def _data(element: Any, depth: int) -> Any:
    if depth > _DEEPEST:
        raise RecursionError
    fields: dict[str, list[Any]] = defaultdict(list)
    for name, value in element.attrib.items():
        fields[name.rpartition("}")[2]].append(value)
    if _has_own_text(element) or not len(element):
        text = page_text(element, keep_lines=True) if len(element) else (element.text or "").strip()
        if not fields:
            return text
        if text:
            fields["value"].append(text)
    else:
        for child in element:
            fields[child.tag.rpartition("}")[2]].append(_data(child, depth + 1))
    return {name: values[0] if len(values) == 1 else values for name, values in fields.items()}
