"""Ways to show text that never read it as Markdown, maths or HTML.

Most Streamlit labels and messages parse Markdown, so text from a trace, a note or a file name goes through here.
"""

import html
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

import streamlit as st

from sourcedesk.core.errors import SourcedeskError

logger = logging.getLogger(__name__)

_UNPRINTABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Link:
    text: str
    href: str


def printable(text: object) -> str:
    """NUL and lone surrogates cannot be sent to a browser, so each becomes one replacement character."""
    return _UNPRINTABLE.sub("\ufffd", str(text))


def escape(text: object) -> str:
    """For `st.html`, which strips common indentation unless line breaks are entities."""
    return html.escape(printable(text)).replace("\n", "&#10;")


def chart_text(text: object) -> str:
    """Plotly reads a subset of HTML in labels, `$…$` as maths and `%{…}` as a template."""
    return html.escape(printable(text), quote=False).replace("$", "&#36;").replace("%{", "%&#123;")


def show_text(text: str, kind: Literal["body", "muted", "code"] = "body") -> None:
    st.html(f'<div class="sd-text sd-{kind}">{escape(text)}</div>')


def notice(text: str, kind: Literal["info", "success", "warning", "error"] = "info") -> None:
    role = "alert" if kind == "error" else "status"
    st.html(f'<div class="sd-notice sd-{kind}" role="{role}">{escape(text)}</div>')


def page_header(title: str, subtitle: str = "") -> None:
    st.html(f'<header class="sd-header"><h1>{escape(title)}</h1><p>{escape(subtitle)}</p></header>')


def empty_state(title: str, text: str) -> None:
    st.html(f'<div class="sd-empty"><h2>{escape(title)}</h2><p>{escape(text)}</p></div>')


def table(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    head = "".join(f"<th>{escape(header)}</th>" for header in headers)
    body = "".join(f"<tr>{''.join(map(_cell, row))}</tr>" for row in rows)
    st.html(f'<table class="sd-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>')


def _cell(value: object) -> str:
    if isinstance(value, Link):
        return f'<td><a href="{escape(value.href)}">{escape(value.text)}</a></td>'
    return f"<td>{'' if value is None else escape(value)}</td>"


def explain(error: Exception) -> str:
    """A sentence for the user. Only the type of an unexpected error is logged, since its message may quote a trace."""
    if isinstance(error, SourcedeskError):
        return str(error)
    frame = error.__traceback__
    while frame and frame.tb_next:
        frame = frame.tb_next
    place = f"{frame.tb_frame.f_code.co_filename}:{frame.tb_lineno}" if frame else "an unknown place"
    logger.error("A page failed with %s at %s", type(error).__name__, place)
    return f"That did not work ({type(error).__name__}). Try again; if it persists, run `sourcedesk doctor`."


@contextmanager
def friendly_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # Streamlit's own stop and rerun signals are not Exceptions, and pass through.
        notice(explain(error), "error")
