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
_LEFTOVERS = re.compile(rf" ?\((?:[Ss]ee |[Ss]ource: ?)?(?:{URL})?[ ,;]{{0,9}}\)| (?=[.,;:!?](?: |$))")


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
