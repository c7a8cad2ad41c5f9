"""An answer's Markdown as a tree for the page to draw, whose leaves are spans of the answer.

The page shows those spans and nothing else, so a selection has true offsets. Only markup may lie between them: if
anything else would be left out, the answer is one leaf, and is shown as it was written.
"""

from typing import Any

from markdown_it import MarkdownIt
from markdown_it.helpers import parseLinkDestination, parseLinkTitle
from markdown_it.rules_inline import StateInline
from markdown_it.tree import SyntaxTreeNode

Node = dict[str, Any]
"""`{start, end}`, or `{tag, children}` with a list item's `number`."""

LONGEST_DRAWN = 50_000

_MARKUP = frozenset(" \t\r\n\\|>*_~`#-+:=[")


class _LostTextError(Exception):
    pass


def _image_as_text(state: StateInline, silent: bool) -> bool:
    if not state.src.startswith("![", state.pos, state.posMax):
        return False
    state.pending += "" if silent else "!["
    state.pos += 2
    return True


_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# The first three would hide or replace text. Without the last, an escaped character keeps a token of its own.
_PARSER.disable(["reference", "entity", "autolink", "text_join"])
_PARSER.inline.ruler.at("image", _image_as_text)


def outline(text: str) -> list[Node]:
    as_written = [{"tag": "p", "children": [{"start": 0, "end": len(text)}]}]
    try:
        return _Reader(text).read() if len(text) <= LONGEST_DRAWN else as_written
    except _LostTextError:
        return as_written


class _Reader:
    """The parser gives no offsets, so each token is found by walking through the text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._at = 0

    def read(self) -> list[Node]:
        nodes = self._children(SyntaxTreeNode(_PARSER.parse(self._text)))
        if not _MARKUP.issuperset(self._text[self._at :]):
            raise _LostTextError
        return nodes

    def _children(self, parent: SyntaxTreeNode) -> list[Node]:
        return [node for child in parent.children for node in self._nodes(child)]

    def _nodes(self, node: SyntaxTreeNode) -> list[Node]:
        match node.type:
            case "text":
                return self._take(node.content)
            case "text_special":
                self._take(node.markup)
                return [{"start": self._at - len(node.content), "end": self._at}]
            case "inline":
                return self._children(node)
            case "paragraph" if node.hidden:
                return self._children(node)
            case "softbreak" | "hardbreak":
                return [{"tag": "br", "children": []}]
            case "code_inline":
                self._take(node.markup)
                return [{"tag": "code", "children": self._take(node.content)}]
            case "fence" | "code_block":
                self._take(node.markup)
                language = self._take(node.info.strip())
                code = {"tag": "code", "children": self._take(node.content.rstrip("\n"))}
                return [{"tag": "pre", "children": [{"tag": "small", "children": language}, code]}]
            case "list_item":
                self._take(node.info + node.markup)
                return [{"tag": "li", "number": node.info, "children": self._children(node)}]
            case "link":
                return [{"tag": "link", "children": self._children(node)}, self._destination()]
            case "em" | "strong" | "s":
                self._take(node.markup)
                children = self._children(node)
                self._take(node.markup)
                return [{"tag": node.tag, "children": children}]
        return [{"tag": node.tag, "children": self._children(node)}]

    def _destination(self) -> Node:
        self._take("](")
        text, start = self._text, self._at
        for parse in (parseLinkDestination, parseLinkTitle):
            while text[self._at : self._at + 1].isspace():
                self._at += 1
            if (found := parse(text, self._at, len(text))).ok:
                self._at = found.pos
        end = self._at
        self._take(")")
        return {"tag": "destination", "children": [{"start": start, "end": end}]}

    def _take(self, content: str) -> list[Node]:
        """The spans that spell `content` from here on."""
        spans: list[Node] = []
        for character in content:
            while not self._text.startswith(character, self._at):
                if self._text[self._at : self._at + 1] not in _MARKUP:
                    raise _LostTextError
                self._at += 1
            if not spans or spans[-1]["end"] != self._at:
                spans.append({"start": self._at})
            self._at = spans[-1]["end"] = self._at + 1
        return spans
