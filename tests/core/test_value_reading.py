"""Reading and comparing single values, without the rest of the verifier."""

import random
from datetime import date

import pytest

from sourcedesk.core.sources.read import read_sources
from sourcedesk.core.trace import Trace
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.lookup import ValueLookup
from sourcedesk.core.values.match import bears_out
from sourcedesk.core.values.relative import find_relative_dates, find_today
from sourcedesk.core.values.signs import loses_its_scale, loses_its_sign
from sourcedesk.core.values.wording import in_words


def sources_of(output, tool="lookup", system=None):
    conversation = [{"role": "system", "content": system}] if system else []
    trace = {"answer": "Yes.", "conversation": conversation, "tool_calls": [{"tool": tool, "output": output}]}
    return read_sources(Trace.model_validate(trace))


def values_in(output):
    return [v for source in sources_of(output) for piece in source.pieces for v in (*piece.values, *piece.label_values)]


def is_borne_out(claim, output):
    claimed, lookup = find_values(claim), ValueLookup(values_in(output))
    assert claimed
    return all(lookup.bearing_out(value) for value in claimed)


STATEMENT = "Harrow Mills, 2025, in $ thousands\nRevenue 9,870\nOther income 42\nNet income (loss) (1,240)"
STAMP = {"starts_at": "2026-01-20T19:00:00Z"}
# What the source has, a claim that it bears out, and one that it does not.
CASES = [
    *(("T-score: -1.4", f"{dash}1.4", f"{dash}1.5") for dash in "-‐‑‒–—−﹣－"),
    ("It was 4.", "It was 4", "It was minus 4"),
    ({"discount": 50}, "-$50", "-$55"),
    ({"net": "(1,240)"}, "$(1,240)", "+1,240"),
    (STATEMENT, "-$1.24 million", "$1,240 million"),
    ("EUR 40", "40 euros", "CAD 40"),
    ({"fee": 40, "currency": "CAD"}, "$40, or C$40, or CAD $40", "A$40"),
    ({"fee": 40, "currency": "USD"}, "US$40", "$40 CAD"),
    ({"fee": 500, "currency": "INR"}, "Rs. 500", "¥500"),
    ({"hourly_rate": 85, "currency": "EUR"}, "€85", "£85"),
    ({"price_per_night": 85, "currency": "CHF"}, "CHF 85", "$85"),
    ("SEK 90", "90 kr", "NOK 90"),
    ({"loan": 4_500_000}, "₹45 lakh", "₹45 crore"),
    ("Rs 1,20,00,000", "1.2 crore", "12 lakhs"),
    ("The absolute difference was 5%.", "5 percentage points", "6 percentage points"),
    ("Risk fell by 20%.", "20 percent", "20 percentage points"),
    ("It rose 5 percentage points.", "500 basis points", "5%"),
    ("two hundred and sixteen patients", "216", "two hundred"),
    ({"count": 3412}, "three thousand four hundred twelve", "three thousand and twelve"),
    ({"count": 2_500_000}, "two and a half million", "half a million"),
    ({"count": 12}, "a dozen", "two dozen"),
    ({"share": 0.66}, "two-thirds of them", "half of them"),
    ({"wait_minutes": 30}, "half an hour", "an estimated 1½ hours"),
    ({"floor": 4}, "the fourth floor", "the fifth floor"),
    ("She came second.", "2nd", "3rd"),
    ("memory: 768Mi", "768 MiB, or 768 MB, or 0.75 GiB", "768 miles"),
    ({"size_bytes": 5_368_709_120}, "5 GiB, or 5.4 GB", "5 MB"),
    ("840 kB/sec", "840 kB/s", "840 MB/s"),
    ("80 Mbps", "10 MB/s", "80 MB/s"),
    ("5 mW", "5 milliwatts", "5MW"),
    ("took 30s", "30 seconds", "30 minutes"),
    ("at 10:55:13", "10:55", "10:55:31"),
    ({"renews_at": 1781697600}, "17 June 2026 at noon", "17 July 2026"),
    ({"created": 1781697600000}, "8 am EDT", "12 pm EDT"),
    ({"phone": 1781697600}, "1781697600", "17 June 2026"),
    (STAMP, "2:00 pm EST", "7:00 pm EST"),
    (STAMP, "7 pm", "2 pm"),
    (STAMP, "January 21 at 4 am JST", "January 20 at 4 am JST"),
    (STAMP, "11 am PT", "12 pm PT"),
    ({"at": "2026-07-20T09:00:00-04:00"}, "13:00 UTC, or 18:30 UTC+5:30", "09:00 UTC"),
    ("Open at 9 am ET.", "6 am PT", "7 am PT"),
    ({"at": "2026-01-20 19:00"}, "7 pm EST", "2 pm EST"),
    (STAMP, "Tuesday, January 20", "Monday, January 20"),
    ({"on": "2026-03-03"}, "the third of March", "March 3 (Fri)"),
    ({"period": "Q3 FY26"}, "the third quarter of fiscal 2026", "the second quarter of fiscal 2026"),
    ({"period": "2026-Q3"}, "3Q26", "Q3 FY25"),
    ({"quarter": 3, "fiscal_year": 2026}, "Q3FY2026", "Q4"),
    ("10 mg PO BID", "twice a day, or every 12 hours, or q12h", "once a day"),
    ("10 mg t.i.d.", "3 times daily", "three times a week"),
    ("10 mg twice daily", "b.i.d.", "10 mg daily"),
    ("10 mg at bedtime", "once daily", "twice daily"),
    ("q8h", "TID, or every eight hours", "every 6 hours"),
    ("It lasts 12 hours.", "12 hours", "twice a day"),
    ({"temperature_c": 39.0}, "102.2 °F", "39 °F"),
    ({"revenue_usd_m": 211}, "$211 million", "$211 billion"),
    ({"distance_m": 1200}, "1.2 km", "1,200 km"),
    ("Revenue was $115,877 million.", "$115.88 billion", "$115.78 billion"),
    ("Accuracy was 0.92.", "92%", "$92"),
    ("admitted 2150-07-22", "07-22-2150", "22 July 2151"),
    ({"June 13": "hiking"}, "June 13", "June 14"),
    ({"FY26": {"Q3": 211}}, "the third quarter of fiscal 2026", "fiscal 2025"),
    ("Meeting on 12/1", "December 1", "December 2"),
    ({"on": "2023-12-01"}, "Friday 12/1", "Friday 12/8"),
    ({"2023-11-28": 19, "2023-11-29": 5}, "19 on November 28th and 5 on November 29th", "November 28 and 30"),
    ({"rating": 4.5}, "4.5/5", "4.5/10"),
    ({"lat": 48.198, "lon": 16.363}, "(48.198,16.363)", "(48.198,16.336)"),
    ({"width": 800, "height": 600}, "800x600", "800x660"),
    ("Sales (₹ crore)\nExports 45", "₹450 million", "₹45 lakh"),
    ("2100-08-12", "12\u202fAug\u202f2100", "13\xa0Aug\xa02100"),
    ({"lat": 35.680958}, "35.6809", "35.6808"),
    ({"price": 10}, "a $10 T-shirt, or $10 CR", "$10 T"),
    ("0,969 litres", "0.969", "969"),
    ({"version": "1.21.3"}, "v1.21.3", "1.2.13"),
]


@pytest.mark.parametrize(("output", "right", "wrong"), CASES)
def test_a_source_bears_out_its_own_value_only(output, right, wrong):
    assert is_borne_out(right, output)
    assert not is_borne_out(wrong, output)


def test_the_lookup_finds_all_that_comparing_each_value_would():
    values = list({value: None for output, _, _ in CASES for value in values_in(output)})
    claims = [value for _, right, wrong in CASES for value in find_values(f"{right}; about {wrong}; {wrong}")]
    lookup = ValueLookup(values)
    for claimed in claims:
        assert lookup.bearing_out(claimed) == [at for at, one in enumerate(values) if bears_out(one, claimed)], claimed


def test_values_never_overlap_and_lie_where_they_say():
    words = [word for case in CASES for word in " ".join(case[1:]).split()]
    choose = random.Random(0)
    for _ in range(300):
        text = choose.choice([" ", ""]).join(choose.choices(words, k=12))
        end = 0
        for value in find_values(text):
            assert end <= value.start < value.end == value.start + len(value.text), text
            in_words(value)
            end = value.end


def test_encoded_data_is_one_value():
    assert [value.kind for value in find_values("It is " + "aG/9+4x" * 500)] == ["identifier"]


def fires(check, claim, output):
    (claimed,) = find_values(claim)
    (found,) = (value for value in values_in(output) if bears_out(value, claimed))
    return check(found, claimed, claim)


@pytest.mark.parametrize(
    ("output", "right", "wrong"),
    [
        ({"balance": -250}, "You are overdrawn by $250.", "Your balance is $250."),
        ({"balance": 250}, "Your balance is $250.", "You are overdrawn by $250."),
        (STATEMENT, "It made a net loss of $1.24 million.", "It made a net profit of $1.24 million."),
        ("Net income (loss) 1,240", "It earned $1,240.", "It made a loss of $1,240."),
        ("Net loss 1,240\nChange: -7", "It made a $1,240 loss.", "The change was 7."),
        ({"change_pct": -4}, "Sales fell 4%.", "Costs fell, and sales rose 4%."),
        ({"change_pct": 4}, "Growth fell to 4%.", "Sales were down 4%."),
        ({"low_c": -5}, "The low is 23 °F.", "The low is 5 °C."),
    ],
)
def test_a_sign_must_be_written_or_carried_by_a_word(output, right, wrong):
    assert not fires(loses_its_sign, right, output)
    assert fires(loses_its_sign, wrong, output)


def test_a_stated_scale_must_be_kept():
    assert fires(loses_its_scale, "Revenue was $9,870.", STATEMENT)
    assert not fires(loses_its_scale, "Revenue was $9.87 million.", STATEMENT)
    assert not fires(loses_its_scale, "In thousands, revenue was $9,870.", STATEMENT)
    assert not fires(loses_its_scale, "It earned $2.15 a share.", "In millions\nEarnings per share 2.15")


@pytest.mark.parametrize(
    ("words", "days"),
    [
        ("today", [10]),
        ("tomorrow", [11]),
        ("the day before yesterday", [8]),
        ("6 days ago", [4]),
        ("in six days", [16]),
        ("next Friday", [11, 18]),
        ("last Monday", [7, 31]),
        ("a week from now", [17, 16, 18, 15, 19, 14, 20]),
    ],
)
def test_a_relative_date_is_counted_from_the_traces_day(words, days):
    (value,) = find_relative_dates(f"It lasts 3 days, and is due {words}.", date(2026, 9, 10))
    assert (value.text, [day for _, _, day in value.dates]) == (words, days)


def test_the_traces_day_is_taken_only_from_what_gives_it():
    day = date(2026, 9, 10)
    assert (
        find_today(sources_of({"as_of": "2026-01-01"}, system="Today's date is Thursday, September 10, 2026.")) == day
    )
    assert find_today(sources_of("ok", system="The current time is 2026-09-10 15:00:00 EST.")) == day
    assert find_today(sources_of({"checked_on": "2026-09-10", "expires_on": "2026-09-04"})) == day
    assert find_today(sources_of({"datetime": "2026-09-10T08:00:00"}, tool="get_current_time")) == day
    assert find_today(sources_of({"expires_on": "2026-09-04"})) is None
    assert find_today(sources_of([{"as_of": "2026-09-04"}, {"as_of": "2026-09-05"}])) is None


@pytest.mark.parametrize(
    ("output", "likes", "words"),
    [
        ({"renews_at": 1781697600}, [""], "Wednesday, June 17, 2026, 12 pm UTC"),
        ("2026-06-17", ["", "June 18"], "Wednesday, June 17, 2026"),
        ("13:00", ["", "1 pm", "4 am"], "1 pm"),
        ("19:00Z", ["2 pm EST", "7 pm EST"], "2 pm EST"),
        ("TID", ["", "twice a day"], "three times a day"),
        ("q12h", ["once a day"], "twice a day"),
        ({"fee_cents": 1250}, ["", "$1,250"], "12.50"),
        ("In thousands\nRevenue 9,870", ["", "$1 million"], "9.87 million"),
        ({"loan": 4_500_000}, ["₹45 lakh", "₹9 lakh"], "45 lakh"),
        ({"temperature_c": 39.0}, ["99 °F", "102.2 °F"], "102.2 °F"),
        ({"margin": 0.18}, ["18%", "81%"], "18%"),
        ("40 mg", ["", "45 mg"], None),
    ],
)
def test_a_value_is_put_in_words_whatever_number_the_claim_has(output, likes, words):
    for like in likes:
        assert in_words(values_in(output)[0], next(iter(find_values(like)), None)) == words


@pytest.mark.parametrize("outflow", ["Capital expenditure was $719.", "Capex came to $719.", "Dividends were $719."])
def test_an_outflow_is_stated_without_its_brackets(outflow):
    assert not fires(loses_its_sign, outflow, "| Item | 2021 |\n|---|---|\n| Plant and equipment | (719) |")


def test_a_name_with_its_version_is_one_identifier():
    (found,), (claimed,) = find_values("nginx-1.25.3"), find_values("version 1.25.3")
    assert found.kind == "identifier"
    assert bears_out(found, claimed)
