"""A number in another unit."""

from sourcedesk.core.values.units import PERCENT, POINTS, comparable
from sourcedesk.core.values.value import Unit

_BINARY = {1000.0**power: 1024.0**power for power in range(1, 6)}


def conversions(number: float, unit: Unit, wanted: Unit) -> list[float]:
    """Empty where the units measure different things. A gigabyte may be either 1000 or 1024 megabytes."""
    dimensions = (unit.dimension, wanted.dimension)
    if dimensions == ("celsius", "fahrenheit"):
        return [number * 1.8 + 32]
    if dimensions == ("fahrenheit", "celsius"):
        return [(number - 32) / 1.8]
    if set(dimensions) == {"frequency", "duration"}:
        return [1 / (number * unit.factor) / wanted.factor] if number else []
    if not comparable(unit, wanted) and (unit, wanted) != (PERCENT, POINTS):
        return []
    exact, binary = number * unit.factor / wanted.factor, number * binary_factor(unit) / binary_factor(wanted)
    return [exact] if exact == binary else [exact, binary]


def binary_factor(unit: Unit) -> float:
    """Its size where a kilobyte is taken as 1024 bytes."""
    if unit.dimension == "bitrate":
        return 8 * _BINARY.get(unit.factor / 8, unit.factor / 8)
    return _BINARY.get(unit.factor, unit.factor) if unit.dimension == "data" else unit.factor
