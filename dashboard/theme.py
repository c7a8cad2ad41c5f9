"""Colours and names that pages share."""

VERDICT_NAMES = {
    "supported": "Supported",
    "wrong_source": "Wrong source",
    "contradicted": "Contradicted",
    "unsupported": "Unsupported",
    "unverifiable": "Unverifiable",
    "not_a_claim": "Not a claim",
}

VERDICT_COLORS = {
    "supported": "#2f9e6e",
    "wrong_source": "#9569e8",
    "contradicted": "#e5534b",
    "unsupported": "#d9901a",
    "unverifiable": "#3f8fd8",
    "not_a_claim": "#8b93a1",
}
"""For charts: each is legible on both backgrounds."""

ACCENT = "#4f5fe0"
