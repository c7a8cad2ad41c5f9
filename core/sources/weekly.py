"""Fields that give one thing for each day of the week, as rosters, timetables and opening times do."""

from itertools import groupby

from sourcedesk.core.sources.source import Piece

WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY_OF = {name: day for day in WEEKDAYS for name in (day, day[:3])}


def _topic_and_day(piece: Piece) -> tuple[str, str | None]:
    topic, _, last = piece.label.rpartition(" ")
    return topic, None if piece.is_prose else _DAY_OF.get(last)


def week_of(piece: Piece) -> dict[str, Piece]:
    """By weekday, the fields that belong with this one; nothing if it is no such field."""
    topic, day = _topic_and_day(piece)
    others = ((_topic_and_day(other), other) for other in (piece.row.pieces[:200] if day else ()))
    week = {its_day: other for (its_topic, its_day), other in others if its_day and its_topic == topic}
    return week if len(week) > 2 else {}


def runs_of(week: dict[str, Piece]) -> list[tuple[str, Piece | None]]:
    """The whole week in few words: days in a row that agree are named together, and a day left out is shown."""
    runs = [list(days) for _, days in groupby(WEEKDAYS, key=lambda day: week[day].text if day in week else None)]
    names = [
        "every day" if len(days) == len(WEEKDAYS) else " to ".join(dict.fromkeys((days[0], days[-1]))) for days in runs
    ]
    return [(name, week.get(days[0])) for name, days in zip(names, runs, strict=True)]
