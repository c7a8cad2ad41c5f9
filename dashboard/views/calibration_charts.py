"""The two charts of a calibration's preview."""

import plotly.graph_objects as go

from sourcedesk.core.calibration.held_out import HeldOut, Side
from sourcedesk.dashboard.charts import MUTED, error_bars, figure
from sourcedesk.dashboard.theme import ACCENT

_COLORS: dict[Side, str] = {"current": MUTED, "candidate": ACCENT}
_MISSES_SHOWN = 0.3
"""Nobody runs far above this, and the full axis would flatten the part that they choose from."""


def load_curve(held_out: HeldOut, threshold: float | None) -> go.Figure:
    """Every threshold of each calibration, with the chosen one marked."""
    chart = figure(
        330,
        xaxis={"title": "Reviews per 100 answers", "range": [0, 102]},
        yaxis={"title": "Bad claims missed", "tickformat": ".0%"},
    )
    top = _MISSES_SHOWN
    hover = "%{y:.1%} missed at %{x:.0f} reviews<extra></extra>"
    for side, color in _COLORS.items():
        points = [(r.reviews.value, r.misses.value) for _, r in held_out.curve(side) if r.reviews and r.misses]
        chart.add_scatter(
            x=[100 * reviews for reviews, _ in points],
            y=[misses for _, misses in points],
            name=side.capitalize(),
            mode="lines",
            line={"color": color, "width": 2},
            hovertemplate=hover,
        )
        chosen = held_out.current_threshold if side == "current" else threshold
        if chosen is None:
            continue
        misses, _, reviews = held_out.rates(side, chosen)
        if misses and reviews:
            top = max(top, misses.high + 0.05)
            chart.add_scatter(
                x=[100 * reviews.value],
                y=[misses.value],
                error_x=error_bars([reviews], 100),
                error_y=error_bars([misses]),
                mode="markers",
                marker={"color": color, "size": 11},
                showlegend=False,
                hovertemplate=hover,
            )
    return chart.update_yaxes(range=[-0.02 * top, top])


def reliability_diagram(held_out: HeldOut) -> go.Figure:
    axis = {"tickformat": ".0%", "range": [-0.02, 1.02]}
    chart = figure(300, xaxis={"title": "Risk", **axis}, yaxis={"title": "Claims that were bad", **axis})
    chart.add_shape(type="line", x0=0, y0=0, x1=1, y1=1, line={"color": MUTED, "dash": "dot", "width": 1})
    for side, color in _COLORS.items():
        bins = held_out.reliability(side)
        chart.add_scatter(
            x=[found.risk for found in bins],
            y=[found.bad.value for found in bins],
            error_y=error_bars([found.bad for found in bins]),
            customdata=[found.spans for found in bins],
            name=side.capitalize(),
            mode="lines+markers",
            line={"color": color},
            hovertemplate="%{y:.0%} bad at a risk of %{x:.0%}, of %{customdata} claims<extra></extra>",
        )
    return chart
