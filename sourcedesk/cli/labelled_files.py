"""Labelled traces from files, and what they are verified with."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from sourcedesk.cli.console import show_warning
from sourcedesk.cli.inputs import Inputs
from sourcedesk.cli.install import open_install
from sourcedesk.core.calibration.baseline import Baseline
from sourcedesk.core.calibration.labelled import ExportNotes, Labelled
from sourcedesk.core.calibration.model import Calibration, shipped_calibration
from sourcedesk.core.errors import InputError
from sourcedesk.core.knowledge import name_of
from sourcedesk.core.knowledge.reading import load_knowledge
from sourcedesk.core.trace import Trace
from sourcedesk.settings import Settings


def baseline_for(settings: Settings, project: str | None, documents: list[Path] | None) -> Baseline:
    """The settings', or what is in force in the project. Documents that are given take the place of the project's."""
    if project is None:
        calibration = Calibration.load(settings.calibration) if settings.calibration else shipped_calibration()
        baseline = Baseline(calibration, settings.policy, settings)
    else:
        from sourcedesk.db.calibrations.candidates import baseline_of

        with open_install(project) as install:
            baseline = baseline_of(install.database, install.settings, install.settings.home)
    return replace(baseline, knowledge=load_knowledge(documents, settings)) if documents else baseline


def read_labelled(inputs: Inputs, baseline: Baseline, include_inferred: bool) -> list[Labelled]:
    """A trace that comes twice counts once, with its later labels."""
    answers = {}
    for record in inputs:
        try:
            labelled = Labelled.of(record.trace, include_inferred)
        except InputError as error:
            inputs.refuse(record, str(error))
            continue
        if labelled.trace.labels:
            # Nothing says that an export's scores came about with these documents.
            answers[labelled.key] = labelled.without_scores() if baseline.knowledge else labelled
    return list(answers.values())


def warn_of_missing_documents(traces: Iterable[Trace], baseline: Baseline) -> None:
    """An export names the documents that bore out its claims, but does not carry them."""
    missing: set[str] = set()
    for trace in traces:
        scores, calls = ExportNotes.of(trace).scores, {call.source_id or call.id for call in trace.tool_calls}
        used = {claim.source_id for claim in scores.claims if not claim.held} - calls if scores else set()
        missing |= {name_of(source) for source in used if source and name_of(source) != source}
    missing -= {document.name for document in baseline.knowledge.documents} if baseline.knowledge else set()
    if missing:
        show_warning(
            f"Some of these answers rested on standing documents that are not in use here: {', '.join(sorted(missing))}"
            ". Their claims will be held. Add --project NAME, or --knowledge DOC."
        )
