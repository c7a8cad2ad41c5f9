"""How far two passes of labelling agree: python -m training.agreement BENCHMARKS"""

import sys
from pathlib import Path

from sourcedesk.core.trace import MUST_HOLD, Trace
from training.recordings import SECOND_PASS, labelled_recordings


def compared(first: list[Trace], second: list[Trace]) -> list[tuple[str, str]]:
    """Both labels of each part that neither pass was unsure of."""
    labels = {(trace.name, label.start): label.label for trace in first for label in trace.labels}
    again = (((trace.name, label.start), label.label) for trace in second for label in trace.labels)
    return [(labels[part], label) for part, label in again if part in labels]


def main() -> None:
    benchmarks = Path(sys.argv[1])
    second = labelled_recordings(benchmarks, [SECOND_PASS])
    parts = compared(labelled_recordings(benchmarks), second)
    held = [(one in MUST_HOLD, other in MUST_HOLD) for one, other in parts]
    agreed = sum(one == other for one, other in held) / len(held)
    shares = [sum(column) / len(held) for column in zip(*held, strict=True)]
    by_chance = shares[0] * shares[1] + (1 - shares[0]) * (1 - shares[1])
    print(f"{len(second)} answers and {len(parts):,} parts were labelled twice.")
    print(f"The same label: {sum(one == other for one, other in parts) / len(parts):.1%}.")
    print(f"The same on holding: {agreed:.1%}, with Cohen's kappa {(agreed - by_chance) / (1 - by_chance):.2f}.")
    print(f"Held by both: {sum(map(all, held))}; by one only: {sum(one != other for one, other in held)}.")


if __name__ == "__main__":
    main()
