"""Charts of what the verifier decided."""

from collections import Counter
from datetime import date

from sourcedesk.dashboard.charts import figure
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.text import chart_text
from sourcedesk.dashboard.theme import VERDICT_COLORS, VERDICT_NAMES
from sourcedesk.dashboard.views.insights_panel import Panel, count_axis, day_axis, named_axis
from sourcedesk.db.insights.verdicts import Confusion, DailyDecisions, ToolVerdicts
from sourcedesk.db.reviews.facts import NO_TOOL

_MOST_TOOLS = 10
_MAP_SIDE = 7
_DECISIONS = {
    "allow": ("Allowed", VERDICT_COLORS["supported"]),
    "block": ("Blocked", VERDICT_COLORS["unsupported"]),
    "unavailable": ("Could not be checked", VERDICT_COLORS["not_a_claim"]),
}


def decisions(days: list[DailyDecisions]) -> Panel:
    total, allowed = sum(day.answers for day in days), sum(day.answers for day in days if day.decision == "allow")
    daily: Counter[date] = Counter()
    for row in days:
        daily[row.day] += row.answers
    chart = figure(barmode="stack", xaxis=day_axis(list(daily)), yaxis=count_axis(max(daily.values())), showlegend=True)
    summary = (
        f"The verifier allowed {allowed / total:.0%} of {counted(total, 'answer')}. Pending blind reviews are left out."
    )
    panel = Panel("Decisions over time", summary, chart)
    for decision, (name, color) in _DECISIONS.items():
        if rows := [day for day in days if day.decision == decision]:
            chart.add_bar(
                x=[row.day for row in rows],
                y=[row.answers for row in rows],
                customdata=[panel.mark(row.answers, decision=decision, since=row.day, until=row.day) for row in rows],
                name=name,
                marker_color=color,
                hovertemplate="%{y:,} on %{x}",
            )
    return panel


def tools(counts: list[ToolVerdicts]) -> Panel:
    title = "Verdicts by tool"
    totals: Counter[str] = Counter()
    for row in counts:
        totals[row.tool] += row.answers
    if not totals:
        return Panel(title, "No claims yet.")
    shown = [tool for tool, _ in totals.most_common(_MOST_TOOLS)]
    names = ["(no source)" if tool == NO_TOOL else tool for tool in shown]
    axes = {"xaxis": count_axis(totals[shown[0]]), "yaxis": named_axis(names, autorange="reversed")}
    chart = figure(320, barmode="stack", showlegend=True, **axes)
    rest = f" The {_MOST_TOOLS} busiest of {len(totals):,} are shown." if len(totals) > _MOST_TOOLS else ""
    panel = Panel(title, f"Answers that have such a claim, by the tool behind its source.{rest}", chart)
    for verdict, name in VERDICT_NAMES.items():
        if rows := [row for row in counts if row.verdict == verdict and row.tool in shown]:
            chart.add_bar(
                x=[row.answers for row in rows],
                y=[shown.index(row.tool) for row in rows],
                customdata=[panel.mark(row.answers, verdict=verdict, tool=row.tool) for row in rows],
                orientation="h",
                name=name,
                marker_color=VERDICT_COLORS[verdict],
                hovertemplate="Answers: %{x:,}",
            )
    return panel


def confusion(cells: list[Confusion]) -> Panel:
    title = "Credited against real source"
    if not cells:
        return Panel(title, "No claim has been credited to the wrong source.")
    cells = sorted(cells, key=lambda cell: (-cell.answers, cell.credited_tool, cell.real_tool))
    credited, real = _axes(cells)
    shown = [cell for cell in cells if cell.credited_tool in credited and cell.real_tool in real]
    names = ["(never consulted)" if tool == NO_TOOL else tool for tool in credited]
    answers = {(cell.credited_tool, cell.real_tool): cell.answers for cell in shown}

    chart = figure(
        320,
        xaxis=named_axis(
            real, title="Really from", range=[-0.5, len(real) - 0.5], tickangle=-25 if len(real) > 3 else 0
        ),
        yaxis=named_axis(names, title="Credited to", range=[len(names) - 0.5, -0.5]),
    )
    rest = f" The {len(shown)} commonest of {len(cells):,} pairs are shown." if len(shown) < len(cells) else ""
    panel = Panel(title, _commonest(cells[0]) + rest, chart, {"verdict": "wrong_source"})
    chart.add_heatmap(
        z=[[answers.get((row, column), 0) for column in real] for row in credited],
        colorscale=[[0, "rgba(139,147,161,0.08)"], [1, "rgba(149,105,232,0.65)"]],
        zmin=0,
        xgap=2,
        ygap=2,
        showscale=False,
        hoverinfo="skip",
    )
    # A heat map's cells cannot be selected, so the numbers on them take the clicks.
    chart.add_scatter(
        x=[real.index(cell.real_tool) for cell in shown],
        y=[credited.index(cell.credited_tool) for cell in shown],
        text=[f"{cell.answers:,}" for cell in shown],
        customdata=[
            panel.mark(c.answers, verdict="wrong_source", credited_tool=c.credited_tool, tool=c.real_tool)
            for c in shown
        ],
        hovertext=[
            chart_text(f"{counted(c.answers, 'answer')}: from {c.real_tool}, credited to {c.credited_tool}")
            for c in shown
        ],
        hoverinfo="text",
        mode="markers+text",
        textfont={"size": 14, "weight": 600},
        marker={"size": 24, "symbol": "square", "color": "rgba(0,0,0,0)"},
    )
    return panel


def _axes(largest_first: list[Confusion]) -> tuple[list[str], list[str]]:
    """The rows and columns of the largest cells, so that the worst confusions are on the map and no row is empty."""
    credited: dict[str, None] = {}
    real: dict[str, None] = {}
    for cell in largest_first:
        rows, columns = credited | {cell.credited_tool: None}, real | {cell.real_tool: None}
        if max(len(rows), len(columns)) <= _MAP_SIDE:
            credited, real = rows, columns
    return list(credited), list(real)


def _commonest(cell: Confusion) -> str:
    credited = "a source that was never consulted" if cell.credited_tool == NO_TOOL else cell.credited_tool
    if cell.credited_tool == cell.real_tool:
        credited = "another of its results"
    return f"Most often, what {cell.real_tool} says is credited to {credited}."
