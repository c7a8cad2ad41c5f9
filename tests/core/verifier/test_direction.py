"""Figures that are right, in a claim that has their order in time, their direction or their status wrong."""

import pytest

from tests.core.verifier.building import faults_of, only_claim

RESULTS = [
    {"test": "Ferritin", "value": 31, "date": "2026-01-05"},
    {"test": "Ferritin", "value": 74, "date": "2026-04-09"},
    {"test": "Folate", "value": 12.6, "date": "2026-06-02"},
]
BUDGETS = {"team": "Design", "budget": 21000, "actual": 19750}
PLANS = [{"plan": "Solo", "price": 137}, {"plan": "Family", "price": 210}]
DRUGS = [{"name": "tavrin", "status": "stopped"}, {"name": "corvex", "status": "active"}]
JOBS = {"backups": [{"size": 412, "status": "done"}, {"size": 7, "status": "failed"}]}


@pytest.mark.parametrize(
    ("right", "wrong", "output", "shown"),
    [
        ("The latest ferritin is 74.", "The latest ferritin is 31.", RESULTS, "says 74"),
        ("Ferritin rose by 43.", "Ferritin fell by 43.", RESULTS, "a rise from 31 to 74"),
        ("Ferritin is up 43.", "Ferritin has come down by 43.", RESULTS[::-1], "a rise from 31 to 74"),
        ("Design is $1,250 under budget.", "Design is $1,250 over budget.", BUDGETS, "19,750, which is below 21,000"),
        ("Family is $73 more than Solo.", "Family is $73 less than Solo.", PLANS, "210, which is above 137"),
        ("She takes corvex.", "She takes tavrin.", DRUGS, "says stopped"),
    ],
)
def test_the_opposite_is_held_with_what_the_evidence_has(right, wrong, output, shown):
    assert not only_claim(right, lookup=output).held
    claim = only_claim(wrong, lookup=output)
    assert (claim.verdict, claim.if_passed) == ("contradicted", None)
    assert shown in claim.reason


@pytest.mark.parametrize(
    ("answer", "output"),
    [
        ("The latest ferritin is 74, up from 31.", RESULTS),
        ("Before the latest test, ferritin was 31.", RESULTS),
        ("Solo saves you $73 over Family.", PLANS),
        ("She takes corvex instead of tavrin.", DRUGS),
        ("She no longer takes tavrin.", DRUGS),
        ("She takes tavrin.", [*DRUGS, {"name": "tavrin", "status": "active"}]),
        ("No restores failed.", JOBS),
    ],
)
def test_words_that_only_resemble_such_a_fault_pass(answer, output):
    assert not only_claim(answer, lookup=output).held


PODS = [{"pod": "web", "phase": "Running"}, {"pod": "api", "phase": "Pending"}, {"pod": "jobs", "phase": "Running"}]


@pytest.mark.parametrize(
    ("right", "wrong", "output", "rule"),
    [
        ("No backups are pending.", "No backups failed this week.", JOBS, "quantifier"),
        ("Some pods are running.", "All pods are running.", PODS, "quantifier"),
        ("Her drugs are tavrin and corvex.", "Her only drug is corvex.", DRUGS, "quantifier"),
        ("Solo has the lowest price.", "Family has the lowest price.", PLANS, "extreme"),
    ],
)
def test_a_claim_about_a_whole_column_is_set_against_all_of_it(right, wrong, output, rule):
    assert not faults_of(only_claim(right, lookup=output))
    assert faults_of(only_claim(wrong, lookup=output)) == {rule}
