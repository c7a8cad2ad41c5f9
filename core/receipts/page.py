"""A receipt as one page that needs no other file and runs no script."""

from collections import defaultdict
from pathlib import Path

from jinja2 import StrictUndefined, Template

from sourcedesk.core.outcomes import Quote
from sourcedesk.core.receipts.citations import source_name
from sourcedesk.core.receipts.receipt import Receipt
from sourcedesk.core.report import SourceReport

_PAGE = Template(
    Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True, undefined=StrictUndefined
)


def receipt_page(receipt: Receipt) -> bytes:
    sources = {source.id: source for source in receipt.report.sources} if receipt.report else {}
    page: str = _PAGE.render(
        receipt=receipt, passages=_passages(receipt), sources=sources, source_name=source_name, field_name=_field_name
    )
    return page.encode(errors="replace")


def _field_name(source: SourceReport, quote: Quote) -> str:
    """A record's value says little without it."""
    line = source.text[source.text.rfind("\n", 0, quote.start) + 1 : quote.start].lstrip(" -")
    return line if source.layout == "record" and line.endswith(": ") else ""


def _passages(receipt: Receipt) -> list[tuple[str, list[int]]]:
    """The released text in pieces, each with the numbers of the footnotes that follow it."""
    text, numbers = receipt.released_text or "", defaultdict(set)
    for span in receipt.citations.spans if receipt.citations else ():
        numbers[span.end].add(span.number)
    ends = sorted({*numbers, len(text)})
    return [(text[start:end], sorted(numbers[end])) for start, end in zip([0, *ends], ends, strict=False)]
