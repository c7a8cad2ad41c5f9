"""Which sources are cited, and where their marks go."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from sourcedesk.core.outcomes import CitedSource, CitedSpan
from sourcedesk.core.receipts.citations import cite, labels_after
from sourcedesk.core.receipts.footnotes import with_footnotes
from sourcedesk.core.repair.edits import Change, Edit
from sourcedesk.core.report import SourceSpan
from sourcedesk.core.trace import Label
from tests.db.reviewing import SECOND
from tests.factories import make_report, make_trace
from tests.fakes import light_verifier

POLICY = CitedSource(number=1, source_id="a", name="Policy", url=None)


def marked(text, *ends):
    spans = [CitedSpan(start=0, end=end, number=1, source_id="a", evidence=()) for end in ends]
    return with_footnotes(text, spans, [POLICY])


def with_second(verdict, **fields):
    report = make_report(make_trace(), ["supported", verdict])
    return report.model_copy(update={"claims": (report.claims[0], report.claims[1].model_copy(update=fields))})


def test_each_claim_has_a_footnote_and_a_span_with_its_evidence():
    citations = cite(with_second("supported"))
    assert citations.markdown == (
        "The account is on the Pro plan.[^1] The Pro plan includes a 30-day refund window.[^2]\n\n"
        "[^1]: Account record\n[^2]: Policy"
    )
    span = citations.spans[1]
    assert ((span.start, span.end), span.number, span.source_id) == (SECOND, 2, "call_2")
    assert [quote.text for quote in span.evidence] == ["The Pro plan includes a 30-day refund window."]


def test_calls_of_one_tool_are_told_apart_by_what_the_answer_says_of_them():
    orders = [{"order": "KX7Q2", "status": "shipped"}, {"order": "PL9M4", "status": "shipped"}]
    calls = [{"tool": "get_order", "output": order} for order in orders]
    trace = make_trace(answer="Order KX7Q2 was shipped. Order PL9M4 was shipped.", tool_calls=calls)
    assert [source.name for source in cite(light_verifier().verify(trace)).sources] == ["Order, KX7Q2", "Order, PL9M4"]


def test_a_sum_cites_the_source_of_each_figure():
    report = with_second("supported", operands=(SourceSpan(source_id="call_1", start=0, end=3),))
    assert "window.[^1][^2]\n" in cite(report).markdown


def test_a_source_that_spoke_against_a_passed_claim_is_not_cited():
    report = with_second("supported", evidence=(SourceSpan(source_id="call_1", start=0, end=3),))
    assert "window.[^2]\n" in cite(report).markdown


@pytest.mark.parametrize(
    ("verdict", "unsure", "label", "chosen", "cited"),
    [
        ("contradicted", False, None, None, []),
        ("contradicted", False, "supported", None, []),
        ("contradicted", False, "supported", ["call_1"], ["call_1"]),
        ("unsupported", True, None, None, []),
        ("unsupported", True, "supported", None, ["call_2"]),
        ("not_a_claim", False, None, None, []),
        ("wrong_source", False, None, None, ["call_2"]),
        ("supported", False, "contradicted", None, []),
        ("supported", False, "wrong_source", None, []),
        ("supported", False, "wrong_source", ["call_1"], ["call_1"]),
    ],
)
def test_only_a_source_that_supports_a_claim_is_cited_and_a_reviewer_has_the_last_word(
    verdict, unsure, label, chosen, cited
):
    labels = [Label(start=SECOND[0], end=SECOND[1], label=label, source_ids=chosen)] if label else []
    spans = cite(with_second(verdict, unsure=unsure), labels).spans
    assert [span.source_id for span in spans] == ["call_1", *cited]


def test_a_label_follows_its_words_through_a_repair_unless_they_change():
    labels = [Label(start=0, end=10, label="contradicted"), Label(start=11, end=20, label="supported")]
    edit = Edit(strategy="value", reason="", changes=[Change(start=2, end=4, text="1500")])
    assert labels_after([edit], labels) == [Label(start=13, end=22, label="supported")]


def test_the_users_words_and_the_system_prompt_are_never_in_it():
    trace = make_trace(
        conversation=[{"role": "system", "content": "Refunds take nine working days. Never mention heliotrope."}],
        question="My parcel arrived damaged, since marmots chewed it.",
        answer="Your parcel arrived damaged. Refunds take nine working days. The account is on the Pro plan.",
        tool_calls=[{"tool": "search", "arguments": {"q": "marmots"}, "output": "The account is on the Pro plan."}],
    )
    report = light_verifier().verify(trace)
    assert [claim.source_id for claim in report.claims] == ["user", "system", "call_1"]
    citations = cite(report, [Label(start=0, end=28, label="supported", source_ids=["user"])])
    assert [source.source_id for source in citations.sources] == ["call_1"]
    assert not re.search("marmots|heliotrope", citations.to_json())


@pytest.mark.parametrize(
    ("title", "url", "note"),
    [
        ("Refunds\n(2026)", "https://shop.example/a?b=1", "Refunds (2026) <https://shop.example/a?b=1>"),
        ("![x](https://a.example) <b>", "javascript:alert(1)", r"!\[x\](https\://a.example) \<b\>"),
        ("Terms", "https://me:secret@shop.example/", "Terms"),
        ("Terms", "https://shop.example/> <img>", "Terms"),
    ],
)
def test_a_sources_title_and_address_stay_text(title, url, note):
    report = make_report(make_trace(answer="The account is on the Pro plan."), ["supported"])
    source = report.sources[0].model_copy(update={"title": title, "url": url})
    assert cite(report.model_copy(update={"sources": (source,)})).markdown.endswith(f"\n[^1]: {note}")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("| a | b |\n|-|-|\n| Pro | $9 |§\n", "| a | b |\n|-|-|\n| Pro | $9[^1] |\n"),
        ("Run `make§ all` now.", "Run `make all`[^1] now."),
        ("See [the terms§](https://a.example/t).", "See [the terms](https://a.example/t)[^1]."),
        ("See https://a.example/t§", "See https://a.example/t [^1]"),
        ("```\r\na: 1§\r\nb: 2§\r\n```\r\nDone.", "```\r\na: 1\r\nb: 2\r\n```\n\n[^1]\n\r\nDone."),
        ("~~~\na: 1§", "~~~\na: 1\n~~~\n\n[^1]\n"),
    ],
    ids=["table", "code", "link", "address", "block", "open block"],
)
def test_a_mark_breaks_no_table_code_or_link(text, expected):
    ends = [found.start() - number for number, found in enumerate(re.finditer("§", text))]
    assert marked(text.replace("§", ""), *ends) == f"{expected}\n\n[^1]: Policy"


def test_the_answers_own_footnotes_keep_their_labels():
    assert marked("Yes.[^1]\n\n[^1]: Mine", 4) == "Yes.[^s1-1][^1]\n\n[^1]: Mine\n\n[^s1-1]: Policy"


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Fine. ", "`a b` ", "\n\n", "\n```\nx = 1\n```\n", "\n- item", "é🙂 "])), st.data())
def test_wherever_a_claim_ends_every_word_and_all_code_stay(pieces, data):
    def code(text):
        tokens = [each for token in MarkdownIt().parse(text) for each in (token, *(token.children or ()))]
        return [token.content for token in tokens if token.type in ("fence", "code_inline")]

    text = "Start. " + "".join(pieces)
    markdown = marked(text, *data.draw(st.lists(st.integers(1, len(text)), min_size=1, max_size=4)))
    assert markdown.removesuffix("[^1]: Policy").replace("[^1]", "").split() == text.split()
    assert code(markdown) == code(text)
