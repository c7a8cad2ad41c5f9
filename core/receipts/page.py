"""A receipt as one page that needs no other file and runs no script."""

from collections import defaultdict
from pathlib import Path

from jinja2 import StrictUndefined, Template

from sourcedesk.core.receipts.citations import source_name
from sourcedesk.core.receipts.receipt import Receipt

_PAGE = Template(
    Path(__file__).with_suffix(".html").read_text(encoding="utf-8"), autoescape=True, undefined=StrictUndefined
)


def receipt_page(receipt: Receipt) -> bytes:
    sources = receipt.report.sources if receipt.report else ()
    names = {source.id: source_name(source) for source in sources}
    return _PAGE.render(receipt=receipt, passages=_passages(receipt), names=names).encode(errors="replace")


def _passages(receipt: Receipt) -> list[tuple[str, list[int]]]:
    """The released text in pieces, each with the numbers of the footnotes that follow it."""
    text, numbers = receipt.released_text or "", defaultdict(set)
    for span in receipt.citations.spans if receipt.citations else ():
        numbers[span.end].add(span.number)
    ends = sorted({*numbers, len(text)})
    return [(text[start:end], sorted(numbers[end])) for start, end in zip([0, *ends], ends, strict=False)]
