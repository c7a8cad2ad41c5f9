"""Reviews and events in the words that pages show."""

from textwrap import shorten

from sourcedesk.db.reviews.last_action import Action
from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS, ReviewRow

_EVENTS = {
    "ingested": "Received",
    "reverified": "Verified again",
    "sampled": "Drawn for blind review",
    "undone": "Undid the step before",
}
_ACTIONS = {
    "skipped": "Skipped",
    "escalated": "Escalated",
    "reopened": "Reopened",
    "repair_approved": "Released the repair of",
    "repair_overridden": "Released the repair of",
    "repair_rejected": "Rejected the repair of",
}
_LONGEST_CLAIM = 80


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def describe_review(review: ReviewRow) -> str:
    """A phrase to follow the reviewer's name."""
    allows = review.decision == "allow"
    if review.round == "second":
        return "would release it" if allows else "would reject it"
    if review.round == "adjudication":
        return f"adjudicated: {'release' if allows else 'reject'}"
    if review.round == "repair":
        return "kept the repair released" if allows else "retracted the repair"
    if review.machine_decision == "allow":
        return "confirmed the release" if allows else "rejected it"
    if allows:
        return f"overrode the block ({OVERRIDE_REASONS.get(review.reason or '', 'no reason').lower()})"
    return "accepted the block in bulk" if review.bulk else "accepted the block"


def short_outcome(review: ReviewRow) -> str:
    if review.round == "second":
        return "Gave a second review of"
    return "Released" if review.decision == "allow" else "Rejected"


def describe_action(action: Action) -> str:
    if action.review:
        what = short_outcome(action.review)
    elif action.event.kind == "skipped" and "repair_id" in action.event.details:
        what = "Asked for a repair of"
    else:
        what = _ACTIONS[action.event.kind]
    return f"{what} {action.trace.name}"


def describe_labels(event: EventRow, answer: str) -> str:
    given = [
        f"{label_name(label)}: “{shorten(answer[start:end], _LONGEST_CLAIM, placeholder='…')}”"
        for start, end, label in event.details["added"]
    ]
    return "\n".join(["Labelled", *given]) if given else f"Took back {counted(event.details['removed'], 'label')}"


def label_name(label: str) -> str:
    return label.replace("_", " ").capitalize()


def describe_event(event: EventRow, review: ReviewRow | None) -> str:
    if review is not None and event.kind != "undone":
        phrase = describe_review(review)
        return phrase[0].upper() + phrase[1:] + ("" if review.status == "standing" else f", later {review.status}")
    words = _EVENTS.get(event.kind) or event.kind.replace("_", " ").capitalize()
    detail = event.details.get("decision") or event.details.get("to")
    return f"{words}: {detail}" if detail else words
