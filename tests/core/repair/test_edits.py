from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk.core.repair.diff import word_changes, word_diff
from sourcedesk.core.repair.edits import Change, Edit, add_edits, apply_changes, apply_edits, moved_span

texts = st.text("ab 1.\n", max_size=24)


def edit(start, end, text, strategy="value", reason="Why."):
    return Edit(strategy=strategy, reason=reason, changes=(Change(start=start, end=end, text=text),))


@settings(derandomize=True, max_examples=300, deadline=None)
@given(texts, st.lists(texts, max_size=4))
def test_edits_made_in_turn_are_edits_of_the_original(original, versions):
    edits, current = (), original
    for version in versions:
        later = [Edit(strategy="hand", reason="", changes=(change,)) for change in word_changes(current, version)]
        edits, current = add_edits(original, edits, later), version
        assert apply_edits(original, edits) == version
    pieces = word_diff(original, edits)
    assert "".join(piece.text for piece in pieces if piece.kind != "added") == original
    assert "".join(piece.text for piece in pieces if piece.kind != "removed") == current


def test_an_edit_can_be_reverted_after_later_ones_moved_its_text():
    original = "Take 45 mg for 3 days."
    edits = add_edits(original, [edit(5, 7, "112.5")], [edit(18, 19, "14")])
    assert apply_edits(original, edits) == "Take 112.5 mg for 14 days."
    assert apply_edits(original, edits[1:]) == "Take 45 mg for 14 days."


def test_an_edit_that_absorbs_another_keeps_both_reasons():
    [merged] = add_edits("Take 45 mg.", [edit(5, 7, "15", reason="First.")], [edit(0, 11, "", "remove", "Second.")])
    assert (merged.strategy, merged.reason) == ("remove", "First. Second.")


def test_typing_the_original_back_leaves_no_edit():
    assert add_edits("Take 45 mg.", [edit(5, 7, "15")], [edit(5, 7, "45", "hand")]) == ()


def test_a_diff_never_shows_half_a_value():
    pieces = word_diff("It costs $1,250.50 now.", [edit(0, 23, "It costs $1,205.50 now.", "hand")])
    assert [piece.text for piece in pieces] == ["It costs ", "$1,250.50", "$1,205.50", " now."]


def test_what_an_editor_cannot_show_is_not_a_change():
    before = "One.\r\nTwo."
    changes = word_changes(before, "One.\nThree.", shown_as=lambda word: word.replace("\r\n", "\n"))
    assert apply_changes(before, changes) == "One.\r\nThree."


def test_a_span_follows_its_text():
    text = "aa bb cc dd"
    changes = [Change(start=0, end=2, text="x"), Change(start=3, end=5, text="yyyy"), Change(start=9, end=11)]
    assert apply_changes(text, changes)[slice(*moved_span(3, 8, changes))] == "yyyy cc"
