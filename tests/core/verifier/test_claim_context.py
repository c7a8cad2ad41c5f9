import json

import pytest

from sourcedesk.core.claims.split import has_content, split_claims


def checked(answer, question=""):
    return [claim for claim in split_claims(answer, question=question) if not claim.not_a_claim]


def last_statement(answer, question=""):
    return checked(answer, question)[-1].text


@pytest.mark.parametrize(
    "layout",
    [
        "## {name}\nThe nightly rate is {price}.\n",
        "## {name}\n- Mooring costs {price}.\n",
        "## {name}\nIt costs {price}.\n",
        "## {name}\n### Rates\n| Stay | Rate |\n|---|---|\n| Night | {price} |\n",
        "**{name}**\n\n**Rates:**\n- Night: {price}\n",
        "**{name}**\n**Rate: {price}**\n",
        "**{name}** (north quay)\nDepth: 4 m\nRate: {price}\n",
        "**1. {name}**\n- Rate: {price}\n",
        "1. **{name}**\nDepth: 4 m\nRate: {price}\n",
        "1. {name}\n   - Rates\n     - Night: {price}\n",
        "{name}:\nDepth: 4 m\nRate: {price}\n",
        "{name}\n- Rate: {price}\n",
        "Name: {name}\nDepth: 4 m\nRate: {price}\n",
        "- Berth: {name}\n- Rate: {price}",
        "- **{name}:**\n- Depth: 4 m\n- Rate: {price}",
        "For the berth {name}, here are the details:\n- Rate: {price}\n",
        "I asked the harbour office about the berth called {name} this morning, and they told me:\n- Rate: {price}\n",
        "{name} is on the north quay. It costs {price}.\n",
        "I would take {name}. This one costs {price}.\n",
        '{{"berth": {{"name": "{name}", "rates": {{"night": "{price}"}}}}}}',
    ],
)
def test_a_price_is_about_the_thing_that_it_stands_under_and_no_other(layout):
    answer = "\n".join([layout.format(name="Osprey", price="$40"), layout.format(name="Heron", price="$65")])
    (first,), (second,) = ([claim for claim in checked(answer) if price in claim.text] for price in ("$40", "$65"))
    assert ("Osprey" in first.subject, "Heron" in first.text) == (True, False)
    assert ("Heron" in second.subject, "Osprey" in second.text) == (True, False)


def test_the_new_and_the_original_are_told_apart():
    answer = "**Original flight**\n- Departs: 9:10\n\n**New flight**\n- Departs: 14:30"
    assert [claim.text for claim in checked(answer)] == ["Original flight: Departs: 9:10", "New flight: Departs: 14:30"]


def test_context_is_capped_and_keeps_the_nearest_line_and_the_identifier():
    lines = ["## Order K-2"] + [
        f"{'  ' * at}- The {name} of the things that were packed" for at, name in enumerate("wxyz")
    ]
    claim = checked("\n".join([*lines, "        - Weight: 4 kg"]))[-1]
    assert claim.subject.startswith("Order K-2")
    assert claim.subject.endswith("The z of the things that were packed")
    assert len(claim.subject.split()) <= 20


@pytest.mark.parametrize("above", ["## Summary", "**Key details:**", "Here is what I found:", "## Osprey"])
def test_a_line_that_adds_nothing_is_no_context(above):
    assert last_statement(f"{above}\nOsprey costs $40.") == "Osprey costs $40."


def test_a_fragment_keeps_the_rest_of_its_sentence():
    assert last_statement("You are not allergic to:\n- Tavrin") == "You are not allergic to: Tavrin"


def test_the_first_of_a_list_does_not_name_the_others():
    assert last_statement("- Ana: K-1\n- Ben: K-2") == "Ben: K-2"


def test_an_empty_first_cell_means_the_one_above():
    table = "| Berth | Stay | Rate |\n|---|---|---|\n| Osprey | Night | $40 |\n| | Week | $200 |"
    assert last_statement(table) == "Berth: Osprey; Stay: Week; Rate: $200"


@pytest.mark.parametrize(
    ("answer", "reply"),
    [
        *((text, text) for text in ("Yes, it is.", "No, it isn't.", "Absolutely!", "Done.", "All done!", "Imke Roth.")),
        ("$40", "$40"),
        ("It was.", "It was."),
        ("✅", "yes"),
        ("👍🏽", "yes"),
        ("❌", "no"),
        ("**Paid in full, at no charge**", "Paid in full, at no charge"),
        ("**Answer**\n\nImke Roth", "Imke Roth"),
        ("Answer: 42", "42"),
        ("Of course! Let me know if you need anything else.", "Of course!"),
    ],
)
def test_a_short_reply_is_read_with_the_question(answer, reply):
    (claim,) = checked(answer, "Hello! Was it paid? Thanks.")
    assert (claim.text, claim.answers_the_question) == (f"Q: Was it paid? A: {reply}", True)


def test_a_yes_before_a_sentence_is_checked_too():
    claims = checked("Yes. The fee is $15.", "Is it free?")
    assert [claim.text for claim in claims] == ["Q: Is it free? A: Yes.", "The fee is $15."]


@pytest.mark.parametrize("opener", ["Sure!", "Certainly.", "Of course!"])
def test_a_courtesy_before_a_real_answer_is_chat(opener):
    assert [claim.text for claim in checked(f"{opener} The fee is $15.", "Can you tell me the fee?")] == [
        "The fee is $15."
    ]


@pytest.mark.parametrize(
    "answer", ["Flight ZV 310 leaves from gate C14.", "Your plan renews on 17 June.", "Ya fue entregado."]
)
def test_a_whole_sentence_is_read_without_the_question(answer):
    assert last_statement(answer, "What is the news?") == answer


def test_a_long_question_is_cut_to_what_it_asks():
    question = "I have been a customer for years. " * 30 + "Is the fee waived?"
    assert last_statement("Yes.", question) == "Q: I have been a customer for years. Is the fee waived? A: Yes."


@pytest.mark.parametrize(
    ("line", "statement"),
    [
        ("- Lint ✅", "Lint: passed"),
        ("- ❌ Security scan", "Security scan: failed"),
        ("- Parking: ❌", "Parking: no"),
        ("- ❌ Breakfast included", "Breakfast included: no"),
        ("Wi-Fi ✔️, pool ✗", "Wi-Fi: yes, pool: no"),
        ("✅ The order was cancelled.", "The order was cancelled."),
        ("❌ No parking", "No parking"),
        ("- [ ] Deploy", "Deploy: not done"),
        ("| Plan | Phone |\n|---|---|\n| Basic | ❌ |", "Plan: Basic; Phone: no"),
    ],
)
def test_ticks_become_words(line, statement):
    assert last_statement(line) == statement


@pytest.mark.parametrize("wrapper", ["{}", "```json\n{}\n```"])
def test_json_is_checked_field_by_field(wrapper):
    answer = wrapper.format('{"claim": "CL-4", "is_paid": false, "codes": []}')
    assert [(answer[claim.start : claim.end], claim.text) for claim in checked(answer)] == [
        ('"claim": "CL-4"', "claim: CL-4"),
        ('"is_paid": false', "claim CL-4: is paid: no"),
        ('"codes": []', "claim CL-4: codes: none"),
    ]


def test_long_json_is_checked_record_by_record():
    claims = checked(json.dumps([{"id": f"K-{n}", "boxes": n} for n in range(30)], indent=2))
    assert [claim.text for claim in claims] == [f"id: K-{n}; boxes: {n}" for n in range(30)]


def test_json_that_is_cut_short_is_still_checked():
    assert "denied" in last_statement('{"claim": "CL-4", "status": "denied')


def test_a_code_block_is_one_claim():
    assert [claim.text for claim in checked("```sql\nSELECT *\nFROM fees;\n```")] == ["SELECT * FROM fees;"]


@pytest.mark.parametrize("link", ["[the form](https://example.org/a_b)", "the form (https://example.org/a_b)"])
def test_a_link_is_kept(link):
    assert last_statement(f"Fill in {link}.") == "Fill in the form <https://example.org/a_b>."


def test_reasoning_is_no_claim_but_what_follows_it_is():
    assert [claim.text for claim in checked("<think>\nMaybe $9.\n</think>The fee is $15.")] == ["The fee is $15."]


def test_a_tag_that_is_never_closed_hides_nothing_in_a_reply():
    assert "$9" in last_statement("The fee is $15.\n<think>The tax is $9.")


@pytest.mark.parametrize(
    "sentence",
    [
        "Happy to report the biopsy is benign.",
        "Feel free to take Tavrin with Corvex.",
        "Feel free to drive.",
        "Sure, you can proceed.",
        "It's free!",
        "No need.",
        "Let me know when the cancelled order arrives.",
        "Would you like me to call Imke Roth?",
        "Sorry, I can't help because the account is closed.",
        "## Refund approved\n- Let me know if you need anything else.",
        "**Jade Garden**\n- Let me know if you need anything else.",
    ],
)
def test_what_may_carry_a_fact_is_left_to_the_model(sentence):
    assert checked(sentence)


@pytest.mark.parametrize(
    "answer", ["", " \n", "👍", "Answer:", "**Answer:**", "---", "<think>Hm.</think>", "<think>Hm."]
)
def test_an_answer_that_says_nothing_has_no_content(answer):
    assert not has_content(answer, "")
    assert not has_content(answer, "Thanks!")


@pytest.mark.parametrize(("answer", "question"), [("Hello!", ""), ("Which order?", ""), ("👍", "Was it paid?")])
def test_a_greeting_a_question_and_a_reply_have_content(answer, question):
    assert has_content(answer, question)


def test_a_yes_keeps_every_part_of_one_long_question():
    question = "So " + ", ".join(f"box {n} holds {n + 1} cups" for n in range(10)) + ", right?"
    assert last_statement("Yes.", question) == f"Q: {question} A: Yes."


@pytest.mark.parametrize(
    ("title", "context"),
    [("**Onward ferry NB39**", "Onward ferry NB39"), ("Cabins:", "Ferry NB12, Cabins"), ("Book early.", "Ferry NB12")],
)
def test_a_title_inside_an_item_heads_the_bullets_after_it(title, context):
    answer = f"1. **Ferry NB12**\n   - Fare: $40\n\n   {title}\n   - Fare: $25\n\n2. **Ferry NB14**\n   - Fare: $45"
    fares = [claim.text for claim in checked(answer) if "Fare" in claim.text]
    assert fares == ["Ferry NB12: Fare: $40", f"{context}: Fare: $25", "Ferry NB14: Fare: $45"]


def test_a_long_series_of_figures_is_checked_a_dozen_at_a_time():
    answer = f"The levels were {', '.join(str(day + 0.5) for day in range(30))}."
    claims = checked(answer)
    assert [claim.text.count(".5") for claim in claims] == [12, 12, 6]
    assert " ".join(answer[claim.start : claim.end] for claim in claims) == answer
