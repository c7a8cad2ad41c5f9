"""Charts of what people decided."""

from sourcedesk.dashboard.charts import MUTED, error_bars, figure
from sourcedesk.dashboard.components.wording import counted
from sourcedesk.dashboard.theme import ACCENT, VERDICT_COLORS
from sourcedesk.dashboard.views.insights_panel import Panel, count_axis, day_axis, named_axis
from sourcedesk.db.insights.misses import Misses
from sourcedesk.db.insights.reviews import Agreement, DailyTime, Overrides, RepairCount
from sourcedesk.db.reviews.facts import NO_OUTCOME
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS

_GOOD, _BAD = VERDICT_COLORS["supported"], VERDICT_COLORS["contradicted"]
_OUTCOMES = {
    "rewritten": "Rewritten",
    "needs_review": "Still held",
    "fallback": "Fallback",
    "not_needed": "Not needed",
    NO_OUTCOME: "No result",
}
_REPAIR_STAGES = {"approved": _GOOD, "rejected": _BAD, "open": ACCENT, "failed": MUTED}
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
        customdata=[panel.mark(found.spot_checks, sampling="spot_check") for _ in shares],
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
        reviewed = f"{counted(found.reviewed_holds, 'hold')} reviewed, and none overridden."
        return Panel(title, reviewed if found.reviewed_holds else "No held answer has been reviewed yet.")
    reasons = sorted(found.by_reason, key=lambda reason: -found.by_reason[reason])
    chart = figure(xaxis={"tickformat": ".0%"}, yaxis={"autorange": "reversed"}, bargap=0.4)
    holds = counted(found.reviewed_holds, "hold")
    summary = f"Reviewers overrode {sum(found.by_reason.values()):,} of {holds}, or {found.rate:.0%}."
    panel = Panel(title, summary, chart, {"has": "override"})
    chart.add_bar(
        x=[found.by_reason[reason] / found.reviewed_holds for reason in reasons],
        y=[OVERRIDE_REASONS.get(reason, reason) for reason in reasons],
        text=[f"{found.by_reason[reason]:,}" for reason in reasons],
        customdata=[panel.mark(found.by_reason[reason], reason=reason) for reason in reasons],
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
    longest = max(sum(row.answers for row in counts if row.outcome == outcome) for outcome in outcomes)
    axes = {"xaxis": count_axis(longest), "yaxis": named_axis(names, autorange="reversed")}
    chart = figure(260, barmode="stack", bargap=0.4, showlegend=True, **axes)
    repaired, approved = sum(row.answers for row in counts), sum(r.answers for r in counts if r.stage == "approved")
    summary = f"{counted(repaired, 'answer')} repaired, and {approved:,} approved. Each counts by its latest repair."
    panel = Panel(title, summary, chart, {"has": "repair"})
    for stage, color in _REPAIR_STAGES.items():
        if rows := [row for row in counts if row.stage == stage]:
            chart.add_bar(
                x=[row.answers for row in rows],
                y=[outcomes.index(row.outcome) for row in rows],
                customdata=[panel.mark(row.answers, repair=row.outcome, repair_stage=stage) for row in rows],
                orientation="h",
                name=stage.capitalize(),
                marker_color=color,
                hovertemplate="Answers: %{x:,}",
            )
    return panel


def times(waits: list[DailyTime], readings: list[DailyTime]) -> Panel:
    title = "Time to decision"
    if not waits:
        return Panel(title, "No answer has been reviewed yet.")
    unit, size = _unit(max(day.median_seconds for day in waits))
    on_screen = {day.day: f", of which {_duration(day.median_seconds)} on screen" for day in readings}
    chart = figure(xaxis=day_axis([day.day for day in waits]), yaxis={"title": f"Median wait ({unit}s)"})
    last = waits[-1]
    summary = (
        f"From arrival to a person's decision, by day of arrival. Latest median: {_duration(last.median_seconds)}"
        f"{on_screen.get(last.day, '')}."
    )
    panel = Panel(title, summary, chart, {"has": "review"})
    chart.add_bar(
        x=[day.day for day in waits],
        y=[day.median_seconds / size for day in waits],
        customdata=[panel.mark(day.reviews, has="review", since=day.day, until=day.day) for day in waits],
        hovertext=[
            f"{_duration(d.median_seconds)}{on_screen.get(d.day, '')}; {counted(d.reviews, 'answer')}" for d in waits
        ],
        hoverinfo="text",
        marker_color=ACCENT,
    )
    return panel


def agreement(found: Agreement) -> Panel:
    title = "Agreement between reviewers"
    if not found.size:
        return Panel(title, "No answer has had a blind second review. The setting second_review_share draws them.")
    kappa = "undefined, since all decisions were the same," if found.kappa is None else f"{found.kappa:z.2f}"
    caution = " That is too few to rely on." if found.size < _ENOUGH_PAIRS else ""
    answers = counted(found.size, "answer")
    summary = f"Cohen's kappa is {kappa} on {answers}, with {found.observed:.0%} agreement.{caution}"
    pairs = {
        ("allow", "allow"): "Both allow",
        ("block", "block"): "Both block",
        ("allow", "block"): "Only the first allows",
        ("block", "allow"): "Only the second allows",
    }
    chart = figure(xaxis=count_axis(max(found.pairs.values())), yaxis={"autorange": "reversed"}, bargap=0.4)
    panel = Panel(title, summary, chart, {"has": "second_review"})
    chart.add_bar(
        x=[found.pairs.get(pair, 0) for pair in pairs],
        y=list(pairs.values()),
        customdata=[
            panel.mark(found.pairs[pair], second="-".join(pair)) if pair in found.pairs else None for pair in pairs
        ],
        orientation="h",
        marker_color=[_GOOD, _GOOD, _BAD, _BAD],
        hovertemplate="Answers: %{x:,}<extra></extra>",
    )
    return panel


def _unit(seconds: float) -> tuple[str, int]:
    units = (("day", 86_400), ("hour", 3_600), ("minute", 60))
    return next((unit for unit in units if seconds >= 2 * unit[1]), ("second", 1))


def _duration(seconds: float) -> str:
    unit, size = _unit(seconds)
    return counted(round(seconds / size), unit)
