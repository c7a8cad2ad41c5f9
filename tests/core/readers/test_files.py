import bz2
import gzip
import io
import json
import tarfile
import zipfile

import pytest

from sourcedesk.core.readers import read_file
from tests.core.readers.reading import answers, as_bytes, lines, read, refusal, trace, traces
from tests.core.readers.samples import ANSWER, GIVEN, JSON_SAMPLES, NATIVE, RAGAS, SAMPLES
from tests.core.readers.shapes import table

ONE, TWO, THREE = ({"answer": word, "tool_calls": []} for word in ("One.", "Two.", "Three."))


def zipped(**members):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, as_bytes(content))
    return packed.getvalue()


def tarred(data):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        entry = tarfile.TarInfo("traces")
        entry.size = len(data)
        archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


SAVED_AS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "windows-1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "blank lines": lambda text: f"\n\n{text}\n  \n",
    "gzip": lambda text: gzip.compress(text.encode()),
    "bzip2": lambda text: bz2.compress(text.encode()),
    "zip": lambda text: zipped(**{"traces": text, "__MACOSX/._traces": b"\0\5"}),
    "tar": lambda text: tarred(text.encode()),
}


@pytest.mark.parametrize("how", SAVED_AS)
def test_files_as_people_save_them_read_like_clean_ones(how):
    for name, sample in SAMPLES.items():
        assert traces(SAVED_AS[how](as_bytes(sample).decode()), **GIVEN) == traces(sample, **GIVEN), name


def recased(value):
    """Tools' own arguments and results keep their spelling."""
    if isinstance(value, dict):
        return {
            key.upper(): item if key in ("args", "arguments", "input", "inputs", "structuredContent") else recased(item)
            for key, item in value.items()
        }
    return [recased(item) for item in value] if isinstance(value, list) else value


@pytest.mark.parametrize("name", JSON_SAMPLES)
def test_layout_and_the_letter_case_of_keys_do_not_matter(name):
    clean = trace(JSON_SAMPLES[name], **GIVEN)
    assert trace(json.dumps(JSON_SAMPLES[name], indent=2), **GIVEN) == clean
    shouted = trace(recased(JSON_SAMPLES[name]), **GIVEN)
    assert (shouted.question, shouted.answer, shouted.tool_calls) == (clean.question, clean.answer, clean.tool_calls)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(ONE) + json.dumps(TWO),
        json.dumps(ONE, indent=2) + "\n" + json.dumps(TWO, indent=2),
        json.dumps([ONE]) + json.dumps([TWO]),
        json.dumps({"traces": [ONE, TWO]}),
        lines([ONE]) + "\ufeff" + lines([TWO]),
        zipped(a=ONE, b=TWO),
    ],
    ids=["joined", "pretty", "arrays", "envelope", "joined files with marks", "archive"],
)
def test_several_traces_in_a_file(content):
    assert answers(read(content)) == ["One.", "Two."]


@pytest.mark.parametrize(
    "content",
    [
        table([RAGAS], ";"),
        table([RAGAS], "\t"),
        "Refund study, March\n\n" + table([RAGAS]) + ",,,\n",
        "sep=;\n" + table([RAGAS], ";"),
        table([RAGAS]).replace("\n", "\r", 1),
        f"```csv\n{table([RAGAS])}```\n",
        table([RAGAS], "|").replace("|", "| "),
        table([{f" {name.replace('_', ' ').title()} ": cell for name, cell in RAGAS.items()}]),
    ],
    ids=["semicolons", "tabs", "title", "hint", "mac", "fenced", "spaced", "headings"],
)
def test_tables_as_spreadsheets_save_them(content):
    assert traces(content) == traces(RAGAS)


@pytest.mark.parametrize(
    ("content", "location"),
    [
        (lines([ONE]) + '{"answer": "Tw\n' + lines([THREE]), "line 2"),
        (lines([ONE]) + "oops\n" + lines([THREE]), "line 2"),
        (lines([ONE, {"answer": None, "tool_calls": []}, THREE]), "line 2"),
        (f'[\n {json.dumps(ONE)},\n {{"answer": oops}},\n {json.dumps(THREE)}\n]', "line 3, record 2"),
        (lines([ONE]).encode() + '{"answer": "é'.encode() + b'\xe9"}\n' + lines([THREE]).encode(), "line 2"),
        ("question,answer,contexts\n?,One.,[]\n?,Two,too,many\n?,Three.,[]\n", "line 3"),
        ('question,answer,contexts\n?,One.,[]\n?,"Two.,[]\n?,Three.,[]\n', "line 3"),
    ],
)
def test_a_broken_record_costs_only_itself(content, location):
    assert answers(read(content)) == ["One.", None, "Three."]
    assert refusal(content).location == location


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "utf-32"])
@pytest.mark.parametrize("shift", range(4))
def test_a_character_at_the_end_of_the_sampled_head_does_not_hide_the_encoding(encoding, shift):
    answer = "x" * shift + "😀 " * 40_000
    assert trace(json.dumps({"answer": answer}, ensure_ascii=False).encode(encoding)).answer == answer


def test_utf_8_is_read_after_a_long_start_in_ascii():
    records = [{"answer": "| $1,204.50 | ~ |" * 10_000}, {"answer": "Zoë"}]
    results = read(lines(records))
    assert [(each.trace.answer, each.warnings) for each in results] == [(each["answer"], ()) for each in records]


def test_an_id_that_starts_with_a_hash_is_no_comment():
    found = traces("id,question,answer,notes\n# Exported in March\n#1,?,One.\n")
    assert [(each.id, each.answer) for each in found] == [("#1", "One.")]


def test_what_came_before_the_damage_in_a_compressed_file_is_kept():
    found = answers(read(gzip.compress(lines(NATIVE | {"id": str(n)} for n in range(200)).encode())[:-40]))
    assert found[0] == ANSWER
    assert found[-1] is None


def test_nul_characters_and_lone_surrogates_survive():
    assert trace(json.dumps({"answer": "a\0b\ud83d", "tool_calls": []})).answer == "a\0b\ud83d"


@pytest.mark.parametrize("content", ["", "\n", "[]"])
def test_an_empty_file_is_refused(content):
    assert refusal(content).cause == "the file holds no traces"


def test_a_file_that_is_not_there_is_refused(tmp_path):
    (only,) = read_file(tmp_path / "absent.json")
    assert "cannot be read" in only.cause
