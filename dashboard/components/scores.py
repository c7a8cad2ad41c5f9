"""A claim's candidate sources, with their route and NLI scores."""

from collections.abc import Mapping, Sequence

import plotly.graph_objects as go
import streamlit as st
from plotly.subplots import make_subplots

from sourcedesk.core.report import Candidate
from sourcedesk.dashboard.text import chart_text, show_text
from sourcedesk.dashboard.theme import ACCENT, VERDICT_COLORS

_NLI_COLORS = {
    "entailment": VERDICT_COLORS["supported"],
    "neutral": VERDICT_COLORS["not_a_claim"],
    "contradiction": VERDICT_COLORS["contradicted"],
}
_LONGEST_NAME = 40


@st.dialog("Candidates and scores", width="large")
def show_scores(claim: str, candidates: Sequence[Candidate], titles: Mapping[str, str]) -> None:
    show_text(claim)
    if not candidates:
        show_text("No source was a candidate for this claim.", "muted")
        return
    st.plotly_chart(_chart(candidates, titles), config={"displayModeBar": False})
    if any(candidate.entailment is None for candidate in candidates):
        show_text("A candidate without an NLI bar was not put to the model.", "muted")


def _chart(candidates: Sequence[Candidate], titles: Mapping[str, str]) -> go.Figure:
    ranked = sorted(candidates, key=lambda candidate: -candidate.route_score)
    rows = list(range(len(ranked)))
    figure = make_subplots(rows=1, cols=2, shared_yaxes=True, subplot_titles=("Route score", "NLI"))
    bars = {"y": rows, "orientation": "h", "texttemplate": "%{x:.2f}", "hovertemplate": "%{x:.3f}"}
    routes = [candidate.route_score for candidate in ranked]
    figure.add_bar(x=routes, name="route", marker_color=ACCENT, showlegend=False, row=1, col=1, **bars)
    for name, color in _NLI_COLORS.items():
        scores = [getattr(candidate, name) for candidate in ranked]
        figure.add_bar(x=scores, name=name, marker_color=color, textposition="inside", row=1, col=2, **bars)
    names = [_tick(titles.get(candidate.source_id, ""), candidate.source_id) for candidate in ranked]
    figure.update_yaxes(tickvals=rows, ticktext=names, autorange="reversed", fixedrange=True)
    figure.update_xaxes(range=[min(0.0, *routes), max(1.0, *routes)], fixedrange=True, col=1)
    figure.update_xaxes(range=[0, 1], fixedrange=True, col=2)
    figure.update_layout(
        barmode="stack",
        paper_bgcolor="rgba(0,0,0,0)",
        plot_bgcolor="rgba(0,0,0,0)",
        height=130 + 44 * len(ranked),
        margin={"t": 40, "b": 10},
        legend={"orientation": "h", "x": 1, "xanchor": "right", "y": 0, "yref": "container", "traceorder": "normal"},
        uniformtext={"minsize": 11, "mode": "hide"},
    )
    return figure


def _tick(title: str, source_id: str) -> str:
    return f"<b>{chart_text(_shortened(title))}</b><br>{chart_text(_shortened(source_id))}"


def _shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[:18]}…{name[-20:]}"
