"""An answer's text without its Markdown."""

import re

from sourcedesk.core.values.find import URL

LINK = re.compile(
    r"!?\[([^\[\]\n]{0,300})\]\(\s?([^\s()]{1,2000}(?:\([^\s()]{0,200}\)[^\s()]{0,200})?)(?: \"[^\"\n]{0,200}\")?\)"
)
MARKER = re.compile(r"\[\^?([^\[\]\n]{1,120})\](?!\()|【([^【】\n]{1,120})】")
_EMPHASIS = re.compile(
    r"\*{2,3}|(?<!\w)__|__(?!\w)|`+|~~|(?<![\w*])[*_](?=\S)|(?<=\S)[*_](?![\w*])|</?(?:b|i|em|strong|br|sup|p) ?/?>"
)
_NUMBERED_MARKER = re.compile(r"\[\^?\d{1,3}(?:[,;–-] ?\d{1,3}){0,12}\](?!\()|\[\^\w{1,20}\]|【[^【】\n]{1,120}】")
_STEP = re.compile(r"^\s{0,4}(?:Step|Option|Tip|Method) \d{1,2}\b\s{0,2}[:.)–—-]")
_HEADING_NUMBER = re.compile(r"^\W{0,3}\d{1,2}[.)] ")
_LEFTOVERS = re.compile(rf" ?\((?:[Ss]ee |[Ss]ource: ?)?(?:{URL})?[ ,;]{{0,9}}\)| (?=[.,;:!?](?: |$))")
_ADDRESS_IN_BRACKETS = re.compile(rf"\((?:[Ss]ee |[Ss]ource: ?)?({URL})\)")


def blank_markup(text: str) -> str:
    """Markup replaced by spaces, so that offsets still hold."""

    def spaces(match: re.Match[str]) -> str:
        return " " * len(match.group())

    def link_text(match: re.Match[str]) -> str:
        return (" " * (match.start(1) - match.start()) + match[1]).ljust(len(match.group()))

    return _STEP.sub(spaces, _EMPHASIS.sub(spaces, _NUMBERED_MARKER.sub(spaces, LINK.sub(link_text, text))))


def plain(text: str) -> str:
    text = _EMPHASIS.sub("", _NUMBERED_MARKER.sub(" ", LINK.sub(r"\1", text)))
    return _LEFTOVERS.sub("", " ".join(_STEP.sub("", text).split()))


def plain_with_links(text: str) -> str:
    """Where a link leads is part of what a claim says."""
    # `plain` drops an address that is alone in round brackets.
    text = LINK.sub(lambda link: link[2] if link[1] in ("", link[2]) else f"{link[1]} <{link[2]}>", text)
    return plain(_ADDRESS_IN_BRACKETS.sub(r"<\1>", text))


def without_number(heading: str) -> str:
    return _HEADING_NUMBER.sub("", heading)
