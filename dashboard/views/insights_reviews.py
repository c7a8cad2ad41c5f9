"""Charts of what people decided."""

from sourcedesk.dashboard.charts import MUTED, error_bars, figure
from sourcedesk.dashboard.theme import ACCENT, VERDICT_COLORS
from sourcedesk.dashboard.views.insights_panel import Panel, day_axis, named_axis
from sourcedesk.db.insights.misses import Misses
from sourcedesk.db.insights.reviews import Agreement, DailyTime, Overrides, RepairCount
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS

_GOOD, _BAD = VERDICT_COLORS["supported"], VERDICT_COLORS["contradicted"]
_OUTCOMES = {"rewritten": "Rewritten", "fallback": "Fallback", "not_needed": "Not needed", None: "No result"}
_REPAIR_STATES = {
    "Approved": (("approved",), _GOOD),
    "Rejected": (("rejected",), _BAD),
    "Open": (("queued", "verifying", "ready"), ACCENT),
    "Failed": (("failed",), MUTED),
}
_ENOUGH_PAIRS = 30


def misses(found: Misses) -> Panel:
    title = "Estimated misses"
    named = {
        "Bad claims missed": found.bad_claims_missed,
        "Allowed answers that are bad": found.allowed_answers_bad,
    }
    shares = {name: share for name, share in named.items() if share}
    if found.why_unknown:
        return Panel(title, found.why_unknown)
    axis = {"tickformat": ".0%", "rangemode": "tozero", "showgrid": True}
    chart = figure(xaxis=axis, yaxis=named_axis(list(shares), range=[len(shares) - 0.5, -0.5]))
    summary = (
        f"From {found.spot_checks:,} spot checks and {found.held_samples:,} sampled held answers, with 95% intervals."
    )
    panel = Panel(title, summary, chart, {"sampling": "spot_check"})
    chart.add_scatter(
        x=[share.value for share in shares.values()],
        error_x=error_bars(list(shares.values())),
        text=[f"{share.value:.1%}" for share in shares.values()],
        hovertext=list(map(str, shares.values())),
        customdata=[panel.mark(sampling="spot_check") for _ in shares],
        mode="markers+text",
        textposition="top center",
        textfont={"size": 15},
        hoverinfo="text",
        cliponaxis=False,
        marker={"color": _BAD, "size": 14},
    )
    return panel


def overrides(found: Overrides) -> Panel:
    title = "Overrides by reason"
    if not found.by_reason:
        reviewed = f"None of {found.reviewed_holds:,} reviewed holds was overridden."
        return Panel(title, reviewed if found.reviewed_holds else "No held answer has been reviewed yet.")
    reasons = sorted(found.by_reason, key=lambda reason: -found.by_reason[reason])
    chart = figure(xaxis={"tickformat": ".0%"}, yaxis={"autorange": "reversed"}, bargap=0.4)
    summary = f"Reviewers overrode {found.rate:.0%} of {found.reviewed_holds:,} holds."
    panel = Panel(title, summary, chart, {"state": "released", "decision": "block"})
    chart.add_bar(
        x=[found.by_reason[reason] / found.reviewed_holds for reason in reasons],
        y=[OVERRIDE_REASONS.get(reason, reason) for reason in reasons],
        text=[f"{found.by_reason[reason]:,}" for reason in reasons],
        customdata=[panel.mark(reason=reason, decision="block") for reason in reasons],
        orientation="h",
        marker_color=ACCENT,
        hovertemplate="%{x:.1%} of reviewed holds<extra></extra>",
    )
    return panel


def repairs(counts: list[RepairCount]) -> Panel:
    title = "Repair outcomes"
    if not counts:
        return Panel(title, "No answer has been repaired yet.")
    outcomes = [outcome for outcome in _OUTCOMES if any(row.outcome == outcome for row in counts)]
    names = [_OUTCOMES[outcome] for outcome in outcomes]
    chart = figure(barmode="stack", bargap=0.4, yaxis=named_axis(names, autorange="reversed"), showlegend=True)
    approved = sum(row.repairs for row in counts if row.status == "approved")
    summary = f"{approved:,} of {sum(row.repairs for row in counts):,} repairs were approved."
    panel = Panel(title, summary, chart, {"repair": outcomes[0]})
    for name, (statuses, color) in _REPAIR_STATES.items():
        totals = [
            sum(r.repairs for r in counts if r.outcome == outcome and r.status in statuses) for outcome in outcomes
        ]
        if any(totals):
            chart.add_bar(
                x=totals,
                customdata=[panel.mark(repair=outcome) for outcome in outcomes],
                orientation="h",
                name=name,
                marker_color=color,
                hovertemplate="%{x:,}",
            )
    return panel


def times(waits: list[DailyTime], readings: list[DailyTime]) -> Panel:
    title = "Time to decision"
    if not waits:
        return Panel(title, "No answer has been reviewed yet.")
    unit, size = _unit(max(day.median_seconds for day in waits))
    on_screen = {day.day: f", of which {_duration(day.median_seconds)} on screen" for day in readings}
    chart = figure(xaxis=day_axis([day.day for day in waits]), yaxis={"title": f"Median wait ({unit})"})
    last = waits[-1]
    summary = (
        f"From arrival to a person's decision, by day of arrival. Latest median: {_duration(last.median_seconds)}"
        f"{on_screen.get(last.day, '')}."
    )
    panel = Panel(title, summary, chart, {"state": "open"})
    chart.add_bar(
        x=[day.day for day in waits],
        y=[day.median_seconds / size for day in waits],
        customdata=[panel.mark(since=day.day, until=day.day) for day in waits],
        hovertext=[f"{_duration(d.median_seconds)}{on_screen.get(d.day, '')}; {d.reviews:,} reviews" for d in waits],
        hoverinfo="text",
        marker_color=ACCENT,
    )
    return panel


def agreement(found: Agreement) -> Panel:
    title = "Agreement between reviewers"
    if not found.size:
        return Panel(title, "No answer has had a blind second review. The setting second_review_share draws them.")
    kappa = "undefined, since all decisions were the same," if found.kappa is None else f"{found.kappa:.2f}"
    caution = " That is too few to rely on." if found.size < _ENOUGH_PAIRS else ""
    summary = f"Cohen's kappa is {kappa} on {found.size:,} answers, with {found.observed:.0%} agreement.{caution}"
    pairs = {
        ("allow", "allow"): ("Both allow", "agreed"),
        ("block", "block"): ("Both block", "agreed"),
        ("allow", "block"): ("Only the first allows", "disagreed"),
        ("block", "allow"): ("Only the second allows", "disagreed"),
    }
    chart = figure(yaxis={"autorange": "reversed"}, bargap=0.4)
    panel = Panel(title, summary, chart, {"second": "disagreed"})
    chart.add_bar(
        x=[found.pairs.get(pair, 0) for pair in pairs],
        y=[name for name, _ in pairs.values()],
        customdata=[panel.mark(second=outcome) for _, outcome in pairs.values()],
        orientation="h",
        marker_color=[_GOOD, _GOOD, _BAD, _BAD],
        hovertemplate="%{x:,} answers<extra></extra>",
    )
    return panel


def _unit(seconds: float) -> tuple[str, int]:
    units = (("days", 86_400), ("hours", 3_600), ("minutes", 60))
    return next((unit for unit in units if seconds >= 2 * unit[1]), ("seconds", 1))


def _duration(seconds: float) -> str:
    unit, size = _unit(seconds)
    return f"{seconds / size:.0f} {unit}"
