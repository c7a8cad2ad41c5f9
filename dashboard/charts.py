"""The look that the Plotly charts share, and the click that leads from a chart to the queue."""

from collections.abc import Callable, Mapping
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from sourcedesk.core.calibration.arrays import Estimate
from sourcedesk.dashboard.links import go_to

MUTED = "#8b93a1"
# The mode bar has a link to another site.
_CONFIG = {"displayModeBar": False}


def figure(height: int = 260, **layout: Any) -> go.Figure:
    chart = go.Figure()
    chart.update_layout(
        height=height,
        margin={"l": 4, "r": 12, "t": 8, "b": 4},
        legend={"orientation": "h", "yanchor": "bottom", "y": 1.02, "x": 0, "traceorder": "normal"},
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        xaxis={"fixedrange": True, "automargin": True},
        yaxis={"fixedrange": True, "automargin": True},
    )
    return chart.update_layout(**layout)


def error_bars(shares: list[Estimate], scale: float = 1) -> dict[str, Any]:
    return {
        "array": [scale * (share.high - share.value) for share in shares],
        "arrayminus": [scale * (share.value - share.low) for share in shares],
        "thickness": 1.2,
    }


def show_chart(chart: go.Figure, key: str, filters_for: Callable[[int], Mapping[str, object]] | None = None) -> None:
    """With `filters_for`, a click on a mark opens the queue. Each mark's `customdata` is the number passed to it."""
    if filters_for is None:
        st.plotly_chart(chart, key=key, config=_CONFIG)
        return
    event = st.plotly_chart(chart, key=key, config=_CONFIG, on_select="rerun", selection_mode="points")
    for point in event["selection"]["points"]:
        if (mark := point.get("customdata")) is not None:
            go_to("queue", **filters_for(int(mark)))
