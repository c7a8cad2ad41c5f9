"""Whether one value could have been written by mistake for another."""

from sourcedesk.core.values.value import Value

_FURTHEST_RATIO = 5


def is_a_slip(claimed: Value, found: Value) -> bool:
    """It is one slip of the hand away, or only its unit differs."""
    return is_a_typo(
        *(f"{round(abs(v.number), 4):.4f}".rstrip("0") if v.kind == "number" else v.key for v in (claimed, found))
    )


def is_a_typo(one: str, other: str) -> bool:
    """One character is off, or two have changed places."""
    differences = sum(a != b for a, b in zip(one, other, strict=False))
    return len(one) == len(other) and (differences <= 1 or (differences == 2 and sorted(one) == sorted(other)))


def is_of_its_size(claimed: Value, found: Value) -> bool:
    """By the nearest of its readings."""
    sizes = (sorted((abs(claimed.number), abs(number))) for number in (found.number, *found.readings))
    return any(larger <= _FURTHEST_RATIO * smaller for smaller, larger in sizes)
