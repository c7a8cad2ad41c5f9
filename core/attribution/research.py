"""Credits to published research, which a patient's or a customer's own record can never earn."""

import re

from sourcedesk.core.sources import Source
from sourcedesk.core.text.words import any_of, terms_of

_PUBLISHED = r"published|peer.reviewed|randomi[sz]ed|controlled|scientific|academic|epidemiological|observational"
RESEARCH = re.compile(
    r"\b"
    + any_of(
        r"research(?:ers)? literature studies trials papers publications journals evidence science scientists experts "
        r"investigators meta.analys[ie]s RCTs? systematic_reviews? case_(?:reports|series) pubmed "
        r"(?:an?|one|another)_(?:[\w-]+_){0,3}(?:study|trial|paper) (?:clinical|recent)_(?:study|trial) "
        r"(?:study|trial)_(?:data|findings) (?:medical|scientific|expert)_consensus "
        rf"(?:{_PUBLISHED})_(?:\w+_)?(?:data|reports?|work|findings|results|stud(?:y|ies)|trials?|papers?|"
        r"articles?|reviews?|sources)"
    )
    + r"\b",
    re.IGNORECASE,
)
_OF_ONE_PERSON = re.compile(
    r"\b(?:your|his|her|my|patient['’]s|customer['’]s|iron|imaging|sleep|thyroid|coagulation|lab|conduction|function|"
    r"free)\b",
    re.IGNORECASE,
)
"""Her iron studies and a free trial are no research."""
_LITERATURE = terms_of("literature pubmed pmc journal paper scholar research trial study preprint arxiv evidence doi")
_PERSON = terms_of("patient customer client member user employee chart ehr emr fhir crm")
_RECORD = terms_of(
    "record note encounter visit clinic lab vitals medication prescription allergy history account profile order "
    "booking reservation ticket invoice billing transaction claim radiology pathology imaging discharge email message"
)
_PERSONAL_FIELD = re.compile(r"\b(?:mrn|dob|date of birth|(?:patient|customer|member|account)(?: id| name)?$)")


def names_research(phrase: str) -> bool:
    return bool(RESEARCH.search(phrase)) and not _OF_ONE_PERSON.search(phrase)


def is_literature(source: Source) -> bool:
    kind = _kind(source)
    has_a_doi = any(identifier.startswith("10.") for identifier in source.identifiers)
    return source.role == "tool" and (has_a_doi or bool(kind & _LITERATURE and not kind & _PERSON))


def is_personal(source: Source) -> bool:
    """It is about one patient or customer, going by its tool's name or its fields."""
    if source.role != "tool":
        return source.role == "user"
    has_their_fields = any(_PERSONAL_FIELD.search(piece.label) for piece in source.pieces[:40])
    return not is_literature(source) and (has_their_fields or bool(_kind(source) & (_PERSON | _RECORD)))


def _kind(source: Source) -> frozenset[str]:
    return terms_of(" ".join((source.kind, *source.aliases)))
