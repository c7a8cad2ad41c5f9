import gzip
import hashlib
import json

import pytest
from filelock import FileLock

from sourcedesk.core.errors import InputError, ModelError
from sourcedesk.core.options import VerifierOptions
from sourcedesk.core.sidecar import write_sidecar
from sourcedesk.core.verify.verifier import Verifier
from tests.core.readers.reading import lines
from tests.core.readers.shapes import rollout
from tests.core.readers.test_conversations import FILING, FILING_ID, excerpt, stored
from tests.fakes import light_verifier

RIGHT, WRONG = "Revenue was $5M.", "Revenue was $8M."


def rollouts(*answers):
    steps = [*stored("k", FILING), *excerpt("Read {{k}}")]
    return lines(rollout(answer, *steps, task=task) for task, answer in enumerate(answers))


@pytest.fixture
def source(tmp_path):
    path = tmp_path / "output-rs0.jsonl"
    path.write_text(rollouts(RIGHT, WRONG, RIGHT))
    return path


@pytest.fixture
def sidecar(tmp_path):
    return tmp_path / "grounding-verifier-rs0.jsonl"


def write(source, sidecar, on_row=lambda row: None, **options):
    return write_sidecar(source, sidecar, light_verifier(VerifierOptions(**options)), on_row)


def rows(sidecar):
    return [json.loads(line) for line in sidecar.read_text().splitlines()]


def statuses(sidecar):
    return [row["verdict"]["status"] for row in rows(sidecar)]


def test_every_line_gets_a_row_and_the_input_is_untouched(source, sidecar):
    content = rollouts(RIGHT, WRONG) + '\n{"response": \n' + rollouts("", "x" * 9000, RIGHT).rstrip()
    source.write_text(content)
    write(source, sidecar, max_record_bytes=5000)
    assert statuses(sidecar) == ["allow", "block", *["unavailable"] * 4, "allow"]
    assert [row["line_number"] for row in rows(sidecar)] == list(range(7))
    assert "max_record_bytes" in rows(sidecar)[5]["extraction_errors"][0]
    assert source.read_text() == content
    assert {path.name for path in source.parent.iterdir()} == {source.name, sidecar.name, f"{sidecar.name}.done"}


def test_a_row_joins_its_line_and_names_the_filing(source, sidecar):
    write(source, sidecar)
    row, line = rows(sidecar)[0], source.read_bytes().splitlines(keepends=True)[0]
    assert row["raw_line_fingerprint"] == hashlib.sha256(line).hexdigest()[:16]
    assert (row["_ng_task_index"], row["answer"]) == (0, RIGHT)
    (claim,) = row["verdict"]["verdicts"]
    assert (claim["final_label"], claim["routed_source_id"]) == ("supported", FILING_ID)
    assert "$5M" in claim["evidence_excerpt"]


def test_each_row_is_on_disk_before_the_next_line_is_verified(source, sidecar):
    seen = []
    write(source, sidecar, lambda row: seen.append(len(rows(sidecar.with_name(f"{sidecar.name}.partial")))))
    assert seen == [1, 2, 3]


def test_rows_have_the_answers_risk_and_the_rollouts_reward(source, sidecar):
    given = map(json.loads, rollouts(RIGHT, WRONG, "").splitlines())
    source.write_text(lines(each | {"reward": reward} for each, reward in zip(given, (1.0, 0.5, 0), strict=True)))
    write(source, sidecar)
    right, wrong, unanswered = rows(sidecar)
    assert [row["reward"] for row in rows(sidecar)] == [1.0, 0.5, 0]
    assert right["risk"] < wrong["risk"] == wrong["verdict"]["verdicts"][0]["risk"]
    assert (unanswered["risk"], unanswered["_ng_task_index"]) == (1.0, 2)


def test_the_sidecar_is_no_more_readable_than_its_input(source, sidecar):
    write(source, sidecar)
    source.chmod(0o600)
    for path in (sidecar, sidecar.with_name("new")):
        write(source, path)
        assert path.stat().st_mode & 0o777 == 0o600


def test_a_run_that_was_cut_off_resumes_to_the_same_bytes(source, sidecar, tmp_path):
    def interrupt(row):
        if row["line_number"] == 3:
            raise KeyboardInterrupt

    source.write_text(rollouts(*[RIGHT, WRONG] * 3))
    with pytest.raises(KeyboardInterrupt):
        write(source, sidecar, interrupt)
    assert not sidecar.exists()
    partial = sidecar.with_name(f"{sidecar.name}.partial")
    partial.write_bytes(partial.read_bytes()[:-20])
    assert write(source, sidecar) == 3
    write(source, tmp_path / "uninterrupted")
    assert sidecar.read_bytes() == (tmp_path / "uninterrupted").read_bytes()


@pytest.mark.parametrize(
    ("answers", "kept", "expected"),
    [
        ((RIGHT, WRONG, RIGHT, WRONG), 3, ["allow", "block", "allow", "block"]),
        ((RIGHT, WRONG, WRONG), 2, ["allow", "block", "block"]),
        ((RIGHT,), 1, ["allow"]),
    ],
    ids=["grown", "edited", "shortened"],
)
def test_only_rows_of_unchanged_lines_are_kept(source, sidecar, answers, kept, expected):
    write(source, sidecar)
    source.write_text(rollouts(*answers))
    assert write(source, sidecar) == kept
    assert statuses(sidecar) == expected


def test_rows_of_another_policy_are_not_kept(source, sidecar):
    write(source, sidecar)
    assert write(source, sidecar, policy="strict") == 0


def test_a_compressed_file_from_windows_gives_the_same_rows(source, sidecar):
    write(source, sidecar)
    source.write_bytes(gzip.compress(source.read_text().replace("\n", "\r\n").encode("utf-16")))
    assert write(source, sidecar) == 3


def test_neither_the_input_nor_any_other_file_is_replaced(source, sidecar):
    before = source.read_bytes()
    sidecar.symlink_to(source)
    with pytest.raises(InputError, match="would replace its input"):
        write(source, sidecar)
    sidecar.unlink()
    sidecar.write_text("Notes")
    with pytest.raises(InputError, match="is not a sidecar"):
        write(source, sidecar)
    assert (source.read_bytes(), sidecar.read_text()) == (before, "Notes")


def test_two_runs_do_not_write_one_sidecar(source, sidecar):
    with FileLock(f"{sidecar}.lock"), pytest.raises(InputError, match="another run"):
        write(source, sidecar)


def test_a_refused_input_leaves_no_file_behind(source, sidecar):
    source.write_text("")
    with pytest.raises(InputError):
        write(source, sidecar)
    assert not list(sidecar.parent.glob(f"{sidecar.name}*"))


def test_a_model_that_does_not_load_stops_the_run(source, sidecar):
    with pytest.raises(ModelError):
        write_sidecar(source, sidecar, Verifier(VerifierOptions(embedding_model="python:absent:Model")), pytest.fail)
    assert not sidecar.exists()
    assert write(source, sidecar) == 0
