"""Which traces an adapter may be trained on, and which are kept to judge it."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from sourcedesk.core.calibration.candidate import FEWEST_LABELS
from sourcedesk.core.calibration.labelled import Labelled
from sourcedesk.core.errors import CalibrationError
from sourcedesk.core.trace import MUST_HOLD, Trace

HELD_OUT_SHARE = 0.4


class Sides(NamedTuple):
    training: list[Labelled]
    held_out: list[Labelled]


def hold_out(traces: Sequence[Labelled], share: float, trained_before: Collection[str] = ()) -> Sides:
    """The traces to train on, and about `share` of them to hold out.

    Answers over the same tool outputs stay on one side, since a model can learn the evidence by heart. Random
    samples are held out first: only they can measure misses, while any label can teach.
    """
    groups: dict[str, list[Labelled]] = defaultdict(list)
    for labelled in traces:
        groups[evidence_key(labelled.trace)].append(labelled)
    wanted = share * len(traces)
    training: list[Labelled] = []
    held_out: list[Labelled] = []
    for key in sorted(groups, key=lambda key: (all(t.sampling.kind == "queue" for t in groups[key]), key)):
        group = groups[key]
        seen = any(labelled.key in trained_before for labelled in group)
        has_room = len(held_out) < wanted and len(held_out) + len(group) < len(traces)
        (held_out if has_room and not seen else training).extend(group)
    return Sides(training, held_out)


def evidence_key(trace: Trace) -> str:
    """The same for answers over the same tool outputs."""
    outputs = [call.output for call in trace.tool_calls] or trace.answer
    return hashlib.sha256(json.dumps(outputs, sort_keys=True, default=str).encode()).hexdigest()


def require_enough(training: Sequence[Labelled], held_out: Sequence[Labelled]) -> None:
    """Checked before training, which takes minutes."""
    to_learn, to_judge = ([label for answer in side for label in answer.trace.labels] for side in (training, held_out))
    if min(len(to_learn), len(to_judge)) < FEWEST_LABELS:
        raise CalibrationError(
            f"There are too few labels to train on: {len(to_learn)} for training and {len(to_judge)} to hold out. "
            f"Each side needs at least {FEWEST_LABELS}, from answers over different tool outputs."
        )
    if len({label.label in MUST_HOLD for label in to_learn}) < 2:
        raise CalibrationError("Training needs labels on both good and bad claims, and has only one kind.")
