import pytest

from sourcedesk.core.repair.edits import apply_changes
from sourcedesk.core.repair.wording import agreeing_verb, replacement
from sourcedesk.core.values.find import find_values
from sourcedesk.core.values.formats import written_like


@pytest.mark.parametrize(
    ("wrong", "in_the_source", "expected"),
    [
        ("45 mg", "15 mg", "15 mg"),
        ("50 mg", "50 mcg", "50 mcg"),
        ("$525K", "545000", "$545K"),
        ("$1.2 million", "1430000", "$1.4 million"),
        ("$1,250.00", "1305.5", "$1,305.50"),
        ("$40", "42.5", "$42.50"),
        ("three days", "5 days", "five days"),
        ("2 days", "1 day", "1 day"),
        ("3 weeks", "14 days", "2 weeks"),
        ("two days", "14 days", "two weeks"),
        ("five weeks", "5 business days", "five business days"),
        ("12%", "15.5%", "15.5%"),
        ("March 3rd", "2025-04-22", "April 22nd"),
        ("3 Mar 2025", "2025-04-22", "22 Apr 2025"),
        ("2025-03-03", "April 2, 2025", "2025-04-02"),
        ("03/04/2025", "2025-05-06", "May 6, 2025"),
        ("3:30 PM", "09:15", "9:15 AM"),
        ("14:00", "4:30 pm", "16:30"),
        ("SUP-4412", "SUP-4421", "SUP-4421"),
        ("March 3", "15 mg", None),
        ("twice a day", "TID", "three times a day"),
        ("Three times daily", "once a day", "Once daily"),
        ("twice daily", "q8h", "every 8 hours"),
        ("twice a day", "2 times per week", "twice a week"),
        ("TID", "BID", "BID"),
        ("q8h", "twice a day", "twice a day"),
        ("q8h", "q6h", "q6h"),
        ("twice a day", "3", None),
        ("₹45 crore", "4500000", "₹0.45 crore"),
        ("$1.2M", "40 USD", "$40"),
        ("840 MB/s", "840 kB/sec", "840 kB/sec"),
        ("1 hour 30 minutes", "95 minutes", "95 minutes"),
        ("1 hour 30 minutes", "95", None),
        ("95 minutes", "6 months", "6 months"),
        ("2 dozen", "30", None),
        ("$250", "-250", "-$250"),
    ],
)
def test_the_right_value_is_written_like_the_wrong_one(wrong, in_the_source, expected):
    [claimed], [found] = find_values(wrong), find_values(in_the_source)
    assert written_like(claimed, found) == expected


@pytest.mark.parametrize(("old", "new", "expected"), [("a 5%", "8%", "an 8%"), ("An 11%", "12%", "A 12%")])
def test_the_article_fits_the_new_value(old, new, expected):
    assert apply_changes(old, [replacement(old, old.index(" ") + 1, len(old), new)]) == expected


@pytest.mark.parametrize(
    ("text", "plural", "verb"),
    [
        ("The note says so.", True, "say"),
        ("The notes also specify it.", False, "specifies"),
        ("The notes don't.", False, "doesn't"),
        ("The note listed it.", True, None),
    ],
)
def test_the_verb_agrees_with_a_new_subject(text, plural, verb):
    change = agreeing_verb(text, 0, text.index(" ", 4), plural)
    assert (change and change.text) == verb
