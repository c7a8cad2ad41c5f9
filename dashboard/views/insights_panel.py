"""One card of the Insights page."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import plotly.graph_objects as go

from sourcedesk.dashboard.text import chart_text

_LONGEST_LABEL = 28
_MOST_UNIT_TICKS = 10


class Mark(NamedTuple):
    """A bar or a cell: how many answers it stands for, and the filters that find them among the page's."""

    answers: int
    filters: dict[str, Any]


@dataclass
class Panel:
    title: str
    summary: str
    chart: go.Figure | None = None
    filters: dict[str, Any] = field(default_factory=dict)
    """The queue's filters for the chart as a whole."""
    marks: list[Mark] = field(default_factory=list)

    def mark(self, answers: int, **filters: Any) -> int:
        """The `customdata` of a bar or cell that leads to these filters."""
        self.marks.append(Mark(answers, filters))
        return len(self.marks) - 1


def named_axis(names: list[str], **more: Any) -> dict[str, Any]:
    """Marks sit at 0, 1, 2 and so on, so that names which look like numbers, or alike once cut, stay apart."""
    labels = [name if len(name) <= _LONGEST_LABEL else name[: _LONGEST_LABEL - 1] + "…" for name in names]
    ticks = {"tickvals": list(range(len(names))), "ticktext": list(map(chart_text, labels))}
    return {**ticks, "showgrid": False, "zeroline": False, **more}


def count_axis(largest: int) -> dict[str, Any]:
    """Left alone, Plotly would mark half an answer on a short axis."""
    return {"tickformat": ",d", "rangemode": "tozero"} | ({"dtick": 1} if largest <= _MOST_UNIT_TICKS else {})


def day_axis(days: list[Any]) -> dict[str, Any]:
    span = (max(days) - min(days)).days
    return {"type": "date", "tickformat": "%-d %b", "dtick": 86_400_000 * (span // 8 + 1)}
