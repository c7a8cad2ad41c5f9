"""Reviews and events in the words that pages show."""

from sourcedesk.db.tables.events import EventRow
from sourcedesk.db.tables.reviews import OVERRIDE_REASONS, ReviewRow

_EVENTS = {
    "ingested": "Received",
    "reverified": "Verified again",
    "sampled": "Drawn for blind review",
    "labelled": "Labelled claims",
    "undone": "Undid a decision",
}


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


def describe_event(event: EventRow, review: ReviewRow | None) -> str:
    if review is not None and event.kind != "undone":
        phrase = describe_review(review)
        return phrase[0].upper() + phrase[1:] + ("" if review.status == "standing" else f", later {review.status}")
    words = _EVENTS.get(event.kind) or event.kind.replace("_", " ").capitalize()
    detail = event.details.get("decision") or event.details.get("to")
    return f"{words}: {detail}" if detail else words
