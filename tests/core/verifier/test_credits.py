import pytest

from sourcedesk.core.attribution.credited import Attributor
from sourcedesk.core.attribution.phrases import STRONG
from sourcedesk.core.claims.split import split_claims
from sourcedesk.core.sources import read_sources
from sourcedesk.core.sources.index import EvidenceIndex
from sourcedesk.core.trace import Trace
from tests.core.verifier.building import trace

PAPERS = {
    "results": [
        {"pmid": "41000111", "doi": "10.5555/ab.2020.1", "title": "Rest", "abstract": "Rest eased the pain."},
        {"pmid": "41000222", "doi": "10.5555/ab.2020.12", "title": "Ice", "abstract": "Ice did nothing."},
    ]
}
EMAILS = {
    "results": [{"id": "MSG-31", "title": "Lunch", "text": "Noon."}, {"id": "MSG-32", "title": "Fee", "text": "$9."}]
}


def attribution(answer, question="", **outputs):
    parsed = Trace.parse(trace(answer, question, **outputs))
    return Attributor(parsed, EvidenceIndex(read_sources(parsed))).attribution(split_claims(answer)[-1])


def credited(answer, question="", **outputs):
    found = attribution(answer, question, **outputs)
    return [source.id for source in found.cited or [s for named in found.likely for s in named.sources]]


PAPER_CREDITS = [
    "Rest eased the pain (doi:{doi}).",
    "Rest eased the pain [DOI: {doi}].",
    "Rest eased the pain, https://doi.org/{doi}.",
    "Rest eased the pain ([paper](https://doi.org/{doi})).",
    "PMID {pmid} reports that rest eased the pain.",
    "Rest eased the pain [PMID:{pmid}].",
    "Rest eased the pain (https://pubmed.ncbi.nlm.nih.gov/{pmid}/).",
]


@pytest.mark.parametrize("answer", PAPER_CREDITS)
def test_a_doi_or_pmid_names_its_paper(answer):
    assert credited(answer.format(doi="10.5555/AB.2020.1", pmid="41000111"), search=PAPERS) == ["search#41000111"]


@pytest.mark.parametrize("answer", PAPER_CREDITS)
def test_a_doi_or_pmid_of_no_source_is_a_credit_to_something_never_consulted(answer):
    found = attribution(answer.format(doi="10.5555/ab.2020", pmid="4100011"), search=PAPERS)
    assert [marker.source_ids for marker in found.markers] == [()]


def test_a_known_pmid_does_not_hide_an_unknown_one():
    found = attribution("Rest eased the pain [PMID: 41000111, 41000999].", search=PAPERS)
    assert [marker.source_ids for marker in found.markers] == [("search#41000111",), ()]


@pytest.mark.parametrize(("doi", "is_settled"), [("10.5555/ab.2020.1", True), ("10.5555/ab.2020.9", False)])
def test_a_reference_with_another_doi_is_not_taken_on_its_title(doi, is_settled):
    parsed = Trace.parse(trace(f"References:\n1. Rest. https://doi.org/{doi}", search=PAPERS))
    assert bool(Attributor(parsed, EvidenceIndex(read_sources(parsed))).markers.references) == is_settled


@pytest.mark.parametrize(
    "answer", ["The fee is $9 (MSG-32).", "MSG-32 says that the fee is $9.", "Per email MSG-32, it is $9."]
)
def test_an_id_that_is_cited_is_a_credit(answer):
    assert credited(answer, search=EMAILS) == ["search#MSG-32"]


@pytest.mark.parametrize(
    "answer", ["I deleted MSG-32.", "MSG-32 was forwarded.", "I forwarded the last one (ID: MSG-32)."]
)
def test_an_id_that_is_the_subject_of_the_fact_is_no_credit(answer):
    assert credited(answer, search=EMAILS) == []


@pytest.mark.parametrize(
    "answer",
    [
        "Research says {}.",
        "The medical literature reports that {}.",
        "Studies have consistently shown that {}.",
        "A recent study found that {}.",
        "Clinical evidence suggests {}.",
        "There is good evidence that {}.",
        "In published trials, {}.",
        "According to the science, {}.",
        "It is well documented in the literature that {}.",
        "Researchers agree that {}.",
        "Published data indicate that {}.",
        "Studies of Dorvel show that {}.",
        "It is clinically proven that {}.",
        "Sadly {}, research shows.",
        "Sadly {} (per recent studies).",
        "According to research:\n- {}",
    ],
)
@pytest.mark.parametrize("library", [{}, {"search_journals": "Dorvel lifted mood."}])
def test_research_is_a_strong_credit_that_a_patients_record_never_fits(answer, library):
    notes = "She sleeps badly on Dorvel. Her medical study and research evidence were reviewed."
    named = attribution(answer.format("she sleeps badly"), read_clinic_notes=notes, **library).likely[0]
    (record,) = named.barred
    assert (named.phrase.strength, record.id, named.gap([record])) == (STRONG, "read_clinic_notes", 1.0)
    assert [source.id for source in named.sources] == list(library)


@pytest.mark.parametrize("answer", ["Her iron studies show a ferritin of 8.", "There is no evidence of a fracture."])
def test_a_patients_own_tests_are_no_research(answer):
    assert not any(named.barred for named in attribution(answer, get_labs={"ferritin": 8}).named)


@pytest.mark.parametrize(
    "answer",
    [
        "An initContainer writes the file at start.",
        "The pod reports Ready.",
        "The email was sent.",
        "I added it to your calendar.",
        "There are nine output records.",
        "Price per Day: $9",
        "Power Source: Battery",
        "The fee is based on your tier.",
        "As per your request, it is cancelled.",
        "Order K-2 (Pending)",
    ],
)
def test_no_credit_is_seen_where_none_is_given(answer):
    found = attribution(answer, pods_get={"initContainer": "x"}, get_order={"status": "Pending"}, get_calendar={"a": 1})
    assert (found.likely, found.markers) == ([], [])


@pytest.mark.parametrize(
    ("answer", "source"),
    [
        ("The fee is $9, according to the order record.", "get_order"),
        ("The fee is $9 (per the policy).", "get_policy"),
        ("The fee, as the policy puts it, is $9.", "get_policy"),
        ("Fee: $9 (from your order)", "get_order"),
        ("Your order shows a fee of $9.", "get_order"),
        ("Your calendar shows a call at noon.", "get_calendar"),
        ("Under the policy you're owed $9.", "get_policy"),
        ("The policy caps the fee at $9.", "get_policy"),
        ("As you mentioned, the fee is $9.", "user"),
        ("The fee is $9, as you said.", "user"),
        ("From your message, the fee is $9.", "user"),
    ],
)
def test_a_credit_is_seen_in_any_position(answer, source):
    outputs = {"get_order": {"fee": 9}, "get_policy": "Fees apply.", "get_calendar": {"call": "12:00"}}
    assert credited(answer, "My fee is $9.", **outputs) == [source]


@pytest.mark.parametrize(
    "credit", ["[1]", "(doi:10.5555/ab.2020.1)", "[PMID: 41000111]", "([paper](https://doi.org/10.5555/ab.2020.1))"]
)
def test_the_model_reads_a_claim_without_its_marker(credit):
    answer = f"Rest eased the pain {credit}."
    assert attribution(answer, search=PAPERS).statement(answer, split_claims(answer)[0]) == "Rest eased the pain."


@pytest.mark.parametrize("words", ["The tool", "Several tools", "The tool execution results"])
def test_words_that_fit_every_tool_credit_none(words):
    outputs = {"get_order": {"fee": 9}, "get_map": "This tool needs a key."}
    assert attribution(f"{words} returned a fee of $9.", **outputs).named == []


@pytest.mark.parametrize(
    ("lead_in", "sources"), [("As you mentioned", ["user"]), ("Since you said it is urgent, I chose express", [])]
)
def test_a_motive_in_a_lead_in_does_not_credit_the_user_with_its_list(lead_in, sources):
    assert credited(f"{lead_in}:\n- Fee: $9", "It is urgent.", set_shipping={"fee": 9}) == sources
