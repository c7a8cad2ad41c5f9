"""What the review page's script is sent."""

from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk.core.report import SourceReport
from sourcedesk.core.sources.decoding.layout import lay_out
from sourcedesk.dashboard.components.answer_view import answer_view
from sourcedesk.dashboard.components.closest_line import closest_lines
from sourcedesk.dashboard.components.markdown import outline
from sourcedesk.dashboard.components.source_view import records_view, source_names, with_names
from sourcedesk.dashboard.context import Context
from sourcedesk.db.projects.project import DEFAULT_PROJECT
from sourcedesk.db.reviews.drafts import Work, save_work
from sourcedesk.db.reviews.opening import open_answer
from sourcedesk.settings import Settings
from tests.db.reviews.helpers import ALL_FINE, OPTIONS, add_sampled
from tests.factories import REVIEWER

PARTS = [
    "word",
    "7",
    " ",
    "\n",
    "\n\n",
    "\r\n",
    "\t",
    "    ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "**",
    "*",
    "_",
    "`",
    "```",
    "~~",
]
PARTS += [
    "|",
    "\n|-|-|\n",
    "[",
    "]",
    "](to)",
    '](to "title")',
    "![",
    "]: to",
    "\\",
    "<b>",
    "&amp;",
    "---",
    "🙂",
    "\x00",
]


def as_html(text, nodes=None):
    return "".join(
        f"<{node['tag']}>{as_html(text, node['children'])}</>" if "tag" in node else text[node["start"] : node["end"]]
        for node in (outline(text) if nodes is None else nodes)
    )


def spans(nodes):
    return [span for node in nodes for span in (spans(node["children"]) if "tag" in node else [node])]


def test_markdown_is_read_and_what_would_load_or_hide_something_stays_text():
    assert as_html("- **1** or `2`\n  - \\* [a](b)") == (
        "<ul><li><strong>1</> or <code>2</><ul><li>* <link>a</><destination>b</></></></></>"
    )
    for text in ("$5 or $9 <img src=x> ![i](x) &amp;", "[1]: https://shop.example", "<!-- note -->"):
        assert as_html(text) == f"<p>{text}</>"
    assert "dropped" in as_html("| a |\n|---|\n| b | dropped |")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(PARTS), max_size=25).map("".join))
def test_every_word_of_an_answer_is_drawn_once_and_in_order(text):
    drawn = "".join(text[span["start"] : span["end"]] for span in spans(outline(text)))
    # A list's own numbers are drawn by the list.
    assert [c for c in drawn if c.isalpha() or c == "🙂"] == [c for c in text if c.isalpha() or c == "🙂"]


def source(id, output="", **fields):
    text, layout = lay_out(output)
    return SourceReport(id=id, text=text, layout=layout, **{"tool": "run_query"} | fields)


def test_calls_of_one_tool_are_told_apart_and_reasons_use_the_same_names():
    query = "SELECT total FROM invoices WHERE account = 7 AND year ="
    sources = [
        source("a_1", arguments={"sql": f"{query} 2025", "limit": 5}),
        source("a_2", arguments={"sql": f"{query} 2026", "limit": 5}),
        source("a_3", arguments={"sql": f"{query} 2026", "limit": 5}),
        source("policy", tool="get_policy", title="Refund policy"),
    ]
    names = source_names(sources)
    assert list(names.values()) == [
        "run_query · …2025",
        "run_query · …2026 · a_2",
        "run_query · …2026 · a_3",
        "Refund policy",
    ]
    assert with_names("The policy in get_policy is not in run_query (a_1).", sources, names) == (
        "The policy in “Refund policy” is not in “run_query · …2025”."
    )


def test_like_records_are_a_table_in_data_and_in_plain_text():
    rows = [{"drug": "aspirin", "dose": "75 mg"}, {"drug": "insulin", "dose": "4 units"}]
    for given_as in ({"drugs": rows}, "| Drug | Dose |\n|---|---|\n| aspirin | 75 mg |\n| insulin | 4 units |"):
        shown = source("a", given_as)
        [table] = records_view(shown)["tables"]
        cells = [[shown.text[cell["start"] : cell["end"]] for cell in row] for row in table["rows"]]
        assert [dict(zip(table["columns"], row, strict=True)) for row in cells] == rows


def test_a_claims_own_words_find_its_line_and_those_of_its_heading_do_not():
    sources = [source("asked", "Please cancel the flight booking BK-7."), source("record", {"fee": 0, "refund": 1400})]
    [line] = closest_lines([("Refund: $1,400", "Flight booking BK-7: Refund: $1,400")], sources)
    assert sources[1].text[line.start : line.end] == "refund: 1400"


def test_a_blind_review_looks_the_same_whatever_the_verdicts(sqlite_database):
    views, context = [], Context(sqlite_database, Settings(), REVIEWER, DEFAULT_PROJECT, (DEFAULT_PROJECT,))
    for verdict in ("supported", "not_a_claim", "wrong_source", "contradicted", "unsupported"):
        add_sampled(sqlite_database, verdict, [verdict])
        seen = open_answer(sqlite_database, REVIEWER, OPTIONS, verdict).seen
        save_work(sqlite_database, REVIEWER, OPTIONS, seen, Work(labels=ALL_FINE))
        answer = open_answer(sqlite_database, REVIEWER, OPTIONS, verdict)
        view = answer_view(context, answer)
        views.append(view | {"name": None, "received": None, "seen": seen.version})
    assert all(view == views[0] for view in views)
    assert [claim["quotes"][0]["source_id"] for claim in views[0]["claims"]] == ["call_1", "call_2"]
