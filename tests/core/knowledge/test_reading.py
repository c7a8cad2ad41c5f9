import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from sourcedesk import Trace
from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import Document, Knowledge
from sourcedesk.core.knowledge.facts import customers_values
from sourcedesk.core.knowledge.reading import distinct, read_document
from sourcedesk.core.limits import Limits
from tests.core.verifier.building import trace

SENTENCE = "Members who joined before the café opened get a refund within 30 days of purchase."
WRAPPED = ["Members who joined before the café opened get a refund within", "30 days of purchase."]


def pdf(*lines, password=None):
    writer = PdfWriter()
    page = writer.add_blank_page(595, 842)
    names = {"/Type": "/Font", "/Subtype": "/Type1", "/BaseFont": "/Helvetica", "/Encoding": "/WinAnsiEncoding"}
    font = DictionaryObject({NameObject(key): NameObject(name) for key, name in names.items()})
    page[NameObject("/Resources")] = DictionaryObject({NameObject("/Font"): DictionaryObject({NameObject("/F"): font})})
    content = DecodedStreamObject()
    content.set_data(f"BT /F 11 Tf 14 TL 50 780 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET".encode("cp1252"))
    page.replace_contents(content)
    if password:
        writer.encrypt(password)
    writer.write(data := io.BytesIO())
    return data.getvalue()


def read(name, data, **limits):
    return read_document(name, io.BytesIO(data), Limits(**limits))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("terms.txt", SENTENCE.encode()),
        ("terms.txt", SENTENCE.encode("utf-8-sig")),
        ("terms.txt", SENTENCE.encode("utf-16")),
        ("terms.txt", SENTENCE.encode("cp1252")),
        ("terms.md", "\r\n".join([*WRAPPED, ""]).encode()),
        ("terms.html", f"<!doctype html><html><style>p {{}}</style><body><p>{SENTENCE}</p></body></html>".encode()),
        ("terms.pdf", pdf(*WRAPPED)),
    ],
    ids=["utf-8", "bom", "utf-16", "windows", "wrapped", "html", "pdf"],
)
def test_every_kind_of_file_gives_the_same_document(name, data):
    document = read(f"policies/{name}", data)
    assert (document.name, document.text) == ("terms", SENTENCE)
    assert document.version == read("other.txt", SENTENCE.encode()).version


def test_lists_tables_and_short_lines_are_not_joined():
    text = "# Hours\nMonday 9 to 5\nTuesday 9 to 1\n\n- parking is free\n- bikes are welcome\n\n| a | b |\n|---|---|"
    assert read("hours.md", text.encode()).text == text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b" \n", "it has no text"),
        (pdf(), "needs text recognition"),
        (pdf(SENTENCE)[:200], "damaged"),
        (pdf(SENTENCE, password="secret"), "needs a password"),
        (b"\x89PNG\r\n", "this is an image"),
        (b"PK\x03\x04\x14\x00\x00\x00", "this is not text"),
        (b"word " * 1000, "max_document_bytes"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_name_and_the_cause(data, cause):
    with pytest.raises(InputError, match=f"^terms.pdf: .*{cause}"):
        read("terms.pdf", data, max_document_bytes=4000)


def test_two_texts_cannot_share_a_name():
    assert len(distinct([read("a/terms.md", b"Parking is free."), read("b/terms.txt", b"Parking is free.")])) == 1
    with pytest.raises(InputError, match="both be named “terms”"):
        distinct([read("terms.md", b"Parking is free."), read("terms.txt", b"Parking is dear.")])


def test_a_long_document_gives_only_the_passage_with_its_headings_and_its_tables_head():
    rows = "".join(f"| Zone {number} | ${number + 700} |\n" for number in range(1, 3000))
    text = f"# Prices\n\n## Parcels\n\n| Zone | Fee |\n|---|---|\n{rows}\n## Letters\n\nA letter costs $1."
    [source] = Knowledge([Document("prices", text, "1")]).sources_for(["The parcel fee for Zone 2999 is $3699."], [])
    assert source.text.startswith("# Prices\n\n## Parcels\n\n| Zone | Fee |\n|---|---|\n| Zone ")
    assert source.text.endswith("| Zone 2999 | $3699 |")
    assert len(source.text) < 600


LINES = ("", "# Terms", "Fees:", "- a fee of $5", "  indented", "| a | 1 |", "|---|---|", "It is so. " * 120, "x" * 999)


@given(st.lists(st.sampled_from(LINES), max_size=20))
@settings(max_examples=60, derandomize=True, deadline=None)
def test_no_line_of_a_document_is_lost_between_passages(lines):
    kept = "".join("".join(passage.text.split()) for passage in Document("terms", "\n".join(lines), "1").passages)
    body = [line for line in lines if line.startswith(("- ", "It", "xx"))]
    assert all(kept.count(mark) >= "".join(body).count(mark) for mark in ("$5", "so.", "x"))


@pytest.mark.parametrize(
    ("wording", "values"),
    [
        ("The support line is 0800 555 0199.", []),
        ("Maria can return order A-2210 for $42.10.", ["A-2210", "$42.10", "Maria"]),
        ("Refunds go to Okafor at m@example.org.", ["m@example.org", "Okafor"]),
    ],
)
def test_what_a_wording_shares_with_its_customer_is_found(wording, values):
    record = {"id": "A-2210", "name": "Maria Okafor", "total": 42.1}
    assert customers_values(wording, Trace.parse(trace("Yes.", "Is m@example.org right?", get_order=record))) == values
