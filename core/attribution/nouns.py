"""The nouns with which answers name their sources."""

from sourcedesk.core.text.words import terms_of

DOCUMENT_NOUNS = terms_of(
    "record report note list chart file log history summary policy guideline guidance guide manual handbook protocol "
    "study trial research literature paper review analysis survey article page post site website wiki faq document "
    "documentation doc memo letter email message thread transcript minutes statement invoice bill receipt quote ledger "
    "filing release announcement bulletin advisory notice contract agreement lease terms conditions warranty profile "
    "database data dataset table sheet spreadsheet dashboard query lookup search results output export feed register "
    "registry catalog catalogue calendar schedule ticket version edition label leaflet abstract evidence tracker "
    "checker tool system portal form rules runbook syllabus forecast poll snapshot audit inspection assessment details "
    "section menu formulary invite statistics preview confirmation entry inbox directory dictionary schema manifest "
    "response api board folio itinerary journal metadata spec specification information check"
)
"""As stems."""

RECORDED_THINGS = terms_of("account booking reservation order cart prescription subscription status events")
"""These name a source only where they are said to show something: "your booking shows", but not "on your booking"."""
