"""A file as a standing document: text, Markdown, HTML or PDF."""

import io
import re
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path, PurePath
from typing import IO

from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge.document import Document, digest_of
from sourcedesk.core.knowledge.index import Knowledge
from sourcedesk.core.limits import Limits
from sourcedesk.core.readers.io.text import Text, UnknownFileError, require_decoded
from sourcedesk.core.readers.io.unpacking import Allowance, Bytes
from sourcedesk.core.sources.decoding.markup import parse_markup
from sourcedesk.core.text.words import encodable

LONGEST_NAME = 120
_KINDS = "text, Markdown, HTML or PDF"
_WRAPPED_FROM = 55
_OPENS_A_BLOCK = re.compile(r"\s*(?:[-*+•#>|=`]|\d{1,3}[.)] |[A-Z][^:.]{0,30}: )")
_STANDS_ALONE = re.compile(r"^\s*[#|]|\S {3,}\S|\t|[.!?:]\W{0,3}$")


def load_knowledge(paths: Iterable[str | Path], limits: Limits | None = None) -> Knowledge:
    """For `Verifier.verify`. Raises `InputError`, which names the file."""
    return Knowledge(load_documents(paths, limits))


def load_documents(paths: Iterable[str | Path], limits: Limits | None = None) -> list[Document]:
    return distinct(_load_document(Path(path), limits) for path in paths)


def distinct(documents: Iterable[Document]) -> list[Document]:
    """The same file twice is one document, but two texts under one name are refused."""
    by_name: dict[str, Document] = {}
    for document in documents:
        if by_name.setdefault(document.name, document).text != document.text:
            raise InputError(f"Two documents would both be named “{document.name}”. Rename one of the files.")
    return list(by_name.values())


def _load_document(path: Path, limits: Limits | None = None) -> Document:
    try:
        with path.open("rb") as file:
            return read_document(str(path), file, limits)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None


def read_document(file_name: str, file: IO[bytes], limits: Limits | None = None) -> Document:
    """Its version is a digest of its text. Raises `InputError`, which names the file."""
    limits, name = limits or Limits(), PurePath(file_name).stem.strip()
    try:
        if not name.isprintable() or not 0 < len(name) <= LONGEST_NAME:
            raise InputError(f"a document's name must be 1 to {LONGEST_NAME} printable characters")
        data = file.read(limits.max_document_bytes + 1)
        if len(data) > limits.max_document_bytes:
            raise limits.exceeded("max_document_bytes", "the file is too large")
        text = _pdf_text(data, limits) if data.startswith(b"%PDF-") else _plain_text(data, limits)
        document = Document(name, text, digest_of(text))
        if not document.passages:
            raise InputError("it has no text; a scan needs text recognition (OCR) first")
    except InputError as error:
        raise InputError(f"{file_name}: {error}") from None
    return document


def _plain_text(data: bytes, limits: Limits) -> str:
    try:
        decoder = Text(Bytes(io.BytesIO(data), Allowance(limits, "max_document_bytes", "the file is too large")))
    except UnknownFileError as kind:
        raise InputError(f"this is {kind}; save it as {_KINDS}") from None
    text = decoder.peek(len(data))
    if "\0" in text:
        raise InputError(f"this is not text; save it as {_KINDS}")
    if decoder.fault:
        raise decoder.fault
    require_decoded(text)
    markup = parse_markup(text)
    return _unwrapped(markup.value if markup and isinstance(markup.value, str) else text)


def _pdf_text(data: bytes, limits: Limits) -> str:
    from pypdf import PdfReader
    from pypdf.errors import FileNotDecryptedError

    pages: list[str] = []
    size = 0
    try:
        for page in PdfReader(io.BytesIO(data)).pages:
            pages.append(page.extract_text().strip())
            if (size := size + len(pages[-1])) > limits.max_document_bytes:
                break
    except FileNotDecryptedError:
        raise InputError("the PDF needs a password; save a copy without one") from None
    except Exception:  # A damaged PDF raises errors of every kind.
        raise InputError("the PDF is damaged") from None
    if size > limits.max_document_bytes:
        raise limits.exceeded("max_document_bytes", "the PDF has too much text")
    return _unwrapped(encodable("\n".join(pages)).replace("\0", ""))


def _unwrapped(text: str) -> str:
    """To the verifier a line break ends a sentence, but in a document it is often only the edge of the page."""
    lines = [line.rstrip() for line in text.strip().splitlines()]
    parts = lines[:1]
    for above, line in pairwise(lines):
        carries_on = line.lstrip()[:1].islower() or len(above) >= _WRAPPED_FROM
        is_wrapped = above and line and carries_on and not (_STANDS_ALONE.search(above) or _OPENS_A_BLOCK.match(line))
        parts.append(f" {line.lstrip()}" if is_wrapped else f"\n{line}")
    return "".join(parts)
