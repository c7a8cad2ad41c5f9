import pytest

from tests.core.verifier.building import faults_of, only_claim

RECORD = {"weight": 70, "distance": 41286, "dose": 500, "temperature": 38.5, "duration": 3331, "size": 2048}


@pytest.mark.parametrize(
    ("answer", "right"),
    [
        ("Her weight is 70 kg (145 lb).", "154"),
        ("The distance is 41,286 meters (approximately 28.7 miles).", "25.7"),
        ("The dose is 500 mg (5.0 g).", "0.5"),
        ("The temperature is 38.5 °C (104.3 °F).", "101.3"),
        ("The duration is 3,331 seconds (about 65 minutes).", "56"),
    ],
)
def test_a_wrong_conversion_is_held_with_the_right_figure(answer, right):
    claim = only_claim(answer, get_record=RECORD)
    assert claim.verdict == "contradicted"
    assert claim.reason.endswith(f" is {right}.")


@pytest.mark.parametrize(
    "answer",
    [
        "Her weight is 70 kg (154 lb).",
        "Her weight is 70 kg (about 150 lb).",
        "The distance is 41,286 meters (approximately 25.7 miles).",
        "The duration is 3,331 seconds (about 55 minutes).",
        "The duration is 3,331 seconds (about 1 hour).",
        "The size is 2048 MB (2 GB).",
        "The dose is 500 mg (4 g a day at most).",
        "The dose is 500 mg (2 g).",
    ],
)
def test_a_rounding_or_another_measure_is_no_wrong_conversion(answer):
    assert "wrong_conversion" not in faults_of(only_claim(answer, get_record=RECORD))
