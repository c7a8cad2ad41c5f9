"""The model-written cases in cases/, as labelled traces. README.md here describes their format."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sourcedesk.core.trace import Trace

CASES = Path(__file__).parent / "cases"
TRAINED_ON = ("short", "paraphrased", "long", "filings", "trials", "feeds", "plain", "prose", "reasoned")
HELD_OUT = "held_out"

_CALL = re.compile(r"^@(\d+)(!?) (\S+) ?(.*)\n", re.MULTILINE)
_CHOICE = re.compile(r"\{\{(.*?)\}\}|\[\[(.*?)\]\](?!\])")
_TAG = re.compile(r" ?<<([^<>]*)>>")
_BULLET = re.compile(r"\s*(?:[-*] |\d+\. )?")
_SPEAKER = re.compile(r"^([SUQ]): (.*)$", re.MULTILINE)


@dataclass(frozen=True)
class _Sentence:
    before: str
    text: str
    sources: list[str]

    def edits(self) -> list[tuple[int, int]]:
        """Each way to make it wrong: which choice, and which of its options."""
        choices = _CHOICE.finditer(self.text)
        return [
            (at, option) for at, choice in enumerate(choices) for option in range(1, choice.group().count("~~") + 1)
        ]


def written_traces(name: str) -> Iterator[Trace]:
    for path in sorted((CASES / name).glob("*.txt")):
        yield from expand_cases(path.read_text(encoding="utf-8"), path.stem)


def expand_cases(text: str, prefix: str) -> Iterator[Trace]:
    """Each case's true answer, then copies in which every other sentence has one planted fault."""
    for case in re.split(r"^=== ", text, flags=re.MULTILINE)[1:]:
        name, _, rest = case.partition("\n")
        evidence, _, answer = rest.partition("\nA:\n")
        base = _without_answer(evidence + "\n") | {"metadata": {"case": f"{prefix}/{name.strip()}"}}
        *tagged, tail = _TAG.split(answer.rstrip())
        sentences = [_sentence(text, tag) for text, tag in zip(tagged[::2], tagged[1::2], strict=True)]
        edits = [sentence.edits() for sentence in sentences]
        plans: list[dict[int, tuple[int, int]]] = [{}]
        for turn in range(max(map(len, edits), default=0)):
            for parity in (0, 1):
                if plan := {at: own[turn] for at, own in enumerate(edits) if at % 2 == parity and turn < len(own)}:
                    plans.append(plan)
        for number, plan in enumerate(plans):
            yield Trace.parse(base | {"id": f"{prefix}/{name.strip()}/{number}"} | _answer(sentences, plan, tail))


def _sentence(text: str, tag: str) -> _Sentence:
    line_start = text.rfind("\n") + 1
    bullet = _BULLET.match(text, line_start)
    start = bullet.end() if bullet else line_start
    names = [name.strip() for name in tag.split(",")]
    return _Sentence(text[:start], text[start:], [f"call_{name}" if name[:1].isdigit() else name for name in names])


def _without_answer(evidence: str) -> dict[str, Any]:
    opening, *parts = _CALL.split(evidence)
    said = _SPEAKER.findall(opening)
    calls = []
    for number, failed, name, arguments, output in zip(*[iter(parts)] * 5, strict=True):
        server, _, tool = name.rpartition(".")
        call = {"id": f"call_{number}", "server": server, "tool": tool, "is_error": bool(failed)}
        calls.append(call | {"arguments": _json_or_text(arguments), "output": _json_or_text(output.strip())})
    return {
        "conversation": [
            {"role": "system" if who == "S" else "user", "content": text} for who, text in said if who != "Q"
        ],
        "question": " ".join(text for who, text in said if who == "Q"),
        "tool_calls": calls,
    }


def _json_or_text(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


def _answer(sentences: list[_Sentence], plan: dict[int, tuple[int, int]], tail: str) -> dict[str, Any]:
    answer, labels = "", []
    for at, sentence in enumerate(sentences):
        answer += _CHOICE.sub(lambda choice: choice.group()[2:-2].split("~~")[0], sentence.before)
        start, done = len(answer), 0
        is_chat = sentence.sources == ["chat"]
        sources = None if is_chat else sentence.sources
        for number, choice in enumerate(_CHOICE.finditer(sentence.text)):
            answer, done = answer + sentence.text[done : choice.start()], choice.end()
            edited, option = plan.get(at, (-1, 0))
            words = choice.group()[2:-2].split("~~")[option if number == edited else 0]
            if number == edited:
                fault = "wrong_source" if choice[2] else "unsupported" if words.startswith("+") else "contradicted"
                words = words.removeprefix("+")
                span = {"start": len(answer) - (not words), "end": len(answer) + len(words)}
                labels.append(span | {"label": fault, "source_ids": sources})
            answer += words
        answer += sentence.text[done:]
        if not plan:
            labels.append(
                {
                    "start": start,
                    "end": len(answer),
                    "label": "not_a_claim" if is_chat else "supported",
                    "source_ids": sources,
                }
            )
    return {"answer": answer + tail, "labels": labels, "answer_label": "block" if plan else "allow"}
