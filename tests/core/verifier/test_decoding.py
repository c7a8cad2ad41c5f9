"""Whatever a tool's output is written in, it is read as the right rows."""

import base64
import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sourcedesk import Trace
from sourcedesk.core.readers.outputs import read_output
from sourcedesk.core.report import SourceReport
from sourcedesk.core.sources import read_sources, records_in


def sources(output, **call):
    return read_sources(Trace.parse({"answer": "", "tool_calls": [{"tool": "t", "output": output} | call]}))


def source(output, **call):
    return sources(output, **call)[0]


def rows(output):
    """Each row as `label=text` pieces."""
    found = dict.fromkeys(piece.row for piece in source(output).pieces)
    return [" | ".join(f"{p.label}={p.text}" if p.label else p.text for p in row.pieces) for row in found]


BERTHS = [{"berth": "North Quay", "fee": 140}, {"berth": "Mill Dock", "fee": 95}]
WRITTEN = {
    "json": json.dumps(BERTHS),
    "twice": json.dumps(json.dumps(BERTHS)),
    "lines": "\n".join(map(json.dumps, BERTHS)),
    "fence": f"```json\n{json.dumps(BERTHS, indent=2)}\n```",
    "repr": repr(BERTHS),
    "objects": "[Berth(berth='North Quay', fee=140), Berth(berth='Mill Dock', fee=95)]",
    "blocks": {"content": [{"type": "text", "text": json.dumps(berth)} for berth in BERTHS]},
    "block repr": f"[TextContent(type='text', text={json.dumps(BERTHS)!r}, annotations=None)]",
    "grid": {"columns": ["berth", "fee"], "rows": [["North Quay", 140], ["Mill Dock", 95]]},
    "csv": 'berth,fee\r\n"North Quay",140\r\nMill Dock,95\r\n',
    "tabs": "berth\tfee\nNorth Quay\t140\nMill Dock\t95",
    "tabs, the last cells empty": "BERTH     \tFEE\tNOTE\nNorth Quay\t140\t    \nMill Dock \t95 \t    \n",
    "markdown": "| Berth | Fee |\n|---|--:|\n| North Quay | 140 |\n| Mill Dock | 95 |",
    "psql": "   berth    | fee\n------------+-----\n North Quay | 140\n Mill Dock  |  95\n",
    "kubectl": "BERTH        FEE\nNorth Quay   140\nMill Dock    95\n",
    "pandas": "     berth  fee\nNorth Quay  140\n Mill Dock   95",
    "yaml": "- berth: North Quay\n  fee: 140\n- berth: 'Mill Dock'\n  fee: 95\n",
    "yaml documents": "berth: North Quay\nfee: 140\n---\nberth: Mill Dock\nfee: 95\n",
    "xml": '<?xml version="1.0"?><r><i berth="North Quay"><fee>140</fee></i><i berth="Mill Dock"><fee>95</fee></i></r>',
    "html": "<table><tr><th>Berth<th>Fee<tr><td>North&nbsp;Quay<td><b>140</b><tr><td>Mill Dock<td>95</table>",
    "blocks of lines": "Berth: North Quay\nFee: 140\n\nBerth: Mill Dock\nFee: 95",
    "repeated keys": "Berth: North Quay\nFee: 140\nBerth: Mill Dock\nFee: 95",
}


@pytest.mark.parametrize("form", WRITTEN)
def test_the_same_rows_are_read_from_every_form(form):
    assert rows(WRITTEN[form]) == ["berth=North Quay | fee=140", "berth=Mill Dock | fee=95"]


@pytest.mark.parametrize("output", [*WRITTEN.values(), '{"a": "b", "c": 1', "Failed to save", "{'error': 'no'}"])
def test_a_reader_changes_nothing_that_the_verifier_sees(output):
    read = read_output(output)
    assert source(read.value, is_error=read.is_error, gap=read.gap).report() == source(output).report()


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ('Found 1 berth:\n{"fee": 140}\nEnd of list.', ["note=Found 1 berth: | fee=140 | closing note=End of list."]),
        ("{'due': datetime.datetime(2026, 3, 2, 9, 5, tzinfo=datetime.timezone.utc)}", ["due=2026-03-02 09:05 UTC"]),
        ("Bill(due=datetime.date(2026, 3, 2), sum=Decimal('4.50'))", ["due=2026-03-02 | sum=4.50"]),
        ({"Inn A": 4.5, "Inn B": 3.9}, ["name=Inn A | value=4.5", "name=Inn B | value=3.9"]),
        ({"Inn A": "Stars: 4\nView: sea"}, ["inn a stars=4 | inn a view=sea"]),
        ({"a": {"x": {"max": 1}, "p": 0}, "b": {"q": {"x": {"max": 2}}}}, ["a x max=1 | a p=0 | q x max=2"]),
        ({"note": "Hello\nstatus: paid", "status": "due"}, ["note=Hello | note=status: paid | status=due"]),
        ("requests:\n  cpu: 1\nlimits:\n  cpu: 02\n", ["requests | requests cpu=1", "limits | limits cpu=02"]),
        ("# Café ☕ é\nshop:\n  open: no # for now\n", ["note=Café ☕ é | note=for now | shop open=no"]),
        ("## North\nIt costs 9.\n## Mill\nIt costs 4.", ["North | It costs 9.", "Mill | It costs 4."]),
        ("Allergies:\nNone known.\n\nPlan:\nRest.", ["Allergies | None known.", "Plan | Rest."]),
        (
            "1. Inn A\n   Fee: 9\n   Beds: 2\n2. Inn B\n   Fee: 4\n   Beds: 1",
            ["1. Inn A | fee=9 | beds=2", "2. Inn B | fee=4 | beds=1"],
        ),
        (
            "<h1>Lamp</h1><script>x=1</script><p>Was <del>&pound;9</del>, now &pound;4</p>",
            ["Lamp | Was [struck out: £9], now £4"],
        ),
        ("Use <name> for <b>one</b> guest.\nNo pets.", ["Use <name> for one guest. | No pets."]),
        ("Results\nIt fell.\n\nReferences\n1. Ost B. Tea cures all. Notes 2011;4:12.", ["Results | It fell."]),
        (
            "<article><sec><title>Results</title><p>It fell.</p></sec>"
            "<ref-list><ref>Tea cures. 2011</ref></ref-list></article>",
            ["Results | It fell."],
        ),
        ({"abstract": "It fell.", "references": ["Tea cures all, 2011"]}, ["abstract=It fell."]),
        (
            "NAME   LAST SEEN   AGE\nweb    2m ago      4d\njob                1d",
            ["name=web | last seen=2m ago | age=4d", "name=job | age=1d"],
        ),
        (" id          charttime\n  7 2100-01-02 10:00:0", ["id=7 | charttime=2100-01-02 10:00:0"]),
        ('id,note\n1,"Late\ntwice"\n2,Fine', ["id=1 | note=Late | note=twice", "id=2 | note=Fine"]),
        ("<table><tr><td>Weight<td>2 kg<tr><td>Colour<td>red</table>", ["weight=2 kg | colour=red"]),
        ("<b>Rule</b> a <b", ["Rule a <b"]),
        (
            "Event  Drug (n=90)  Placebo (n=88)\nUpper airway infection  9 (10%)  4 (5%)\nRash  1 (1%)  0",
            [
                "event=Upper airway infection | drug (n=90)=9 (10%) | placebo (n=88)=4 (5%)",
                "event=Rash | drug (n=90)=1 (1%) | placebo (n=88)=0",
            ],
        ),
        (
            "     2025    2024\nCosts:\n  Wages   4,100   3,900\nTotal costs  4,100  3,900\nTax  9  8",
            [
                "Costs:",
                "Wages | wages 2025=4,100 | wages 2024=3,900",
                "Total costs | total costs 2025=4,100 | total costs 2024=3,900",
                "Tax | tax 2025=9 | tax 2024=8",
            ],
        ),
        ("Pod:\n  Ip: 7\nEvents:\n  Type    Age\n  Normal  4m\n", ["pod ip=7", "type=Normal | age=4m"]),
        (" count(*)\n       12", ["count(*)=12"]),
        ("   city  pop\n0  Oslo    7\n1  Bern    4", ["0 | city=Oslo | pop=7", "1 | city=Bern | pop=4"]),
    ],
)
def test_rows(output, expected):
    assert rows(output) == expected


@pytest.mark.parametrize(
    "statement",
    [
        "          2025      2024\nRevenue  $ 9,870  $ 8,100\nNet loss  (1,240)  (310)",
        "| | 2025 | | 2024 | |\n|---|---|---|---|---|\n| Revenue | $ | 9,870 | $ | 8,100 |\n"
        "| Net loss | | (1,240) | | (310) |",
        "<table><tr><td></td><td colspan=3>2025</td><td colspan=3>2024</td></tr>"
        "<tr><td>Revenue<td>$<td>9,870<td><td>$<td>8,100<td>"
        "<tr><td>Net loss<td><td>(1,240<td>)<td><td>(310<td>)</table>",
    ],
)
def test_each_figure_of_a_statement_has_its_row_and_column(statement):
    assert [row.replace("$ ", "").replace("$", "") for row in rows(statement)] == [
        "Revenue | revenue 2025=9,870 | revenue 2024=8,100",
        "Net loss | net loss 2025=(1,240) | net loss 2024=(310)",
    ]


@pytest.mark.parametrize(
    "statement",
    [
        "       Quarter       Year\n       2025  2024  2025  2024\nSales    10    20    30    40",
        "<table><tr><th rowspan=2></th><th colspan=2>Quarter</th><th colspan=2>Year</th></tr>"
        "<tr><th>2025<th>2024<th>2025<th>2024<tr><td>Sales<td>10<td>20<td>30<td>40</table>",
        "| | Quarter | | Year | |\n|---|---|---|---|---|\n| | 2025 | 2024 | 2025 | 2024 |\n"
        "| Sales | 10 | 20 | 30 | 40 |",
    ],
)
def test_a_header_may_have_several_rows(statement):
    assert rows(statement)[-1] == (
        "Sales | sales quarter 2025=10 | sales quarter 2024=20 | sales year 2025=30 | sales year 2024=40"
    )


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Permission denied", True),
        ("❌ **Query Failed:** no such table", True),
        (
            {"success": True, "output": json.dumps({"is_error": True, "content": [{"type": "text", "text": "No"}]})},
            True,
        ),
        ([{"error": "Bad id"}], True),
        ([{"id": 1, "sent": True}, {"error": "Bad id"}], False),
        ({"data": {"fee": 4}, "errors": ["One field was left out"]}, False),
        ("Failed to send to Ana.\nSent to Bo.", False),
        ("Failed to respond to the first drug.", False),
        ({"payment": "P-1", "status": "failed"}, False),
    ],
)
def test_only_a_failure_of_the_call_is_an_error(output, failed):
    assert source(output).is_error is failed


@pytest.mark.parametrize(
    "cut", ['{"a": "b", "c": 12', "{'a': 'b', 'c': 12", '{"a": "b", "c": 12\n[output truncated]', "<r><a>b</a><c>12"]
)
def test_a_figure_at_a_cut_is_dropped(cut):
    assert (source(cut).gap, "12" in source(cut).text, source(cut).pieces[0].text) == ("truncated", False, "b")


@pytest.mark.parametrize("encode", [base64.b64encode, base64.encodebytes, bytes])
def test_bytes_are_no_evidence(encode):
    noise = encode(random.Random(0).randbytes(900)).decode(errors="replace")
    read = source({"name": "scan", "file": noise})
    assert ([piece.text for piece in read.pieces], read.gap) == (["scan"], "media")


def test_a_document_has_all_its_ids():
    (paper,) = sources({"results": [{"pmid": "301", "doi": "10.5555/x", "title": "Tea", "abstract": "It fell."}]})
    assert (paper.id, paper.identifiers) == ("call_1#301", ("301", "10.5555/x"))
    assert paper.text == "pmid: 301\ndoi: 10.5555/x\nabstract: It fell."


def test_the_system_prompt_has_sections():
    said = [{"role": "system", "content": "# Policy\n## Refunds\nThey take a week."}]
    (system,) = read_sources(Trace.parse({"answer": "", "conversation": said}))
    assert [row.pieces[0].text for row in system.pieces[-1].row.lineage() if row.parent] == ["Refunds", "Policy"]


def test_nothing_is_expanded_without_bound(tmp_path):
    (tmp_path / "private").write_text("hidden words")
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 9}">' for n in range(9))
    aliases = "".join(f"  a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
    for output in (
        f'<!DOCTYPE r [<!ENTITY e0 "x">{entities}]><r><v>&e9;</v></r>',
        f'<!DOCTYPE r [<!ENTITY e SYSTEM "{(tmp_path / "private").as_uri()}">]><r><v>&e;</v></r>',
        f"top:\n  a0: &a0 x\n{aliases}",
    ):
        assert source(output).text == output


@pytest.mark.parametrize("opening", ["<div>", "<v>", "[", '{"a":', "- a:\n ", "# a\n", "a:\n"])
def test_deep_nesting_loses_nothing(opening):
    assert "kernel" in source(opening * 3000 + '"kernel" </div>').text


def test_tabs_with_an_unnamed_first_column_keep_their_names():
    assert rows("\tberth\tfee\nx1\tNorth Quay\t140\nx2\tMill Dock\t95")[1] == "x2 | berth=Mill Dock | fee=95"


def test_records_are_read_from_a_stored_report():
    text = "guest: Ana\nnote: Late\narrival\nstays:\n  - room: 4\n  - room: 9"
    records = records_in(SourceReport(id="s", tool="t", text=text, layout="record"))
    assert [(r.name, r.parent, [(f.name, text[f.start : f.end]) for f in r.fields]) for r in records] == [
        ("", None, [("guest", "Ana"), ("note", "Late"), ("note", "arrival")]),
        ("stays", 0, [("room", "4")]),
        ("stays", 0, [("room", "9")]),
    ]


_BITS = [
    *"\n\n\n|,:-#<>[]{}'\"\t\r*$&",
    "  ",
    ": ",
    "- ",
    "---",
    "a",
    "Fee",
    "2025 ",
    "1,240",
    "<td>",
    "</p>",
    "<tr>",
    "<table>",
]
_TEXTS = st.lists(st.sampled_from(_BITS), max_size=30).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(st.recursive(_TEXTS, lambda inner: st.lists(inner) | st.dictionaries(_TEXTS, inner), max_leaves=4))
def test_every_piece_lies_where_it_says(output):
    for read in sources(output):
        assert all(read.text.startswith(p.text, p.start) for p in read.pieces if not p.is_argument)
