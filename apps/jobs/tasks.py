"""The kinds of job: how each is submitted, and what it does. A task returns its outcome in words."""

import json
import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from ...curate.errors import CurlyarrowError
from ...curate.formats.atomic import atomic_write
from ...curate.wording import counted
from ...db.project import Project
from ...train.model import Report
from ...train.pathways.question import Question
from ...train.pathways.report import pathway_report, routes_by_target
from ...train.presets import Run
from ...train.registry import REPORT_FILE
from ..training import described, snapshot_to_train_on
from .mail import recipient
from .queue import Queue

ANSWER_FILE = "answer.json"


def submit_searches(
    project: Project, file: str, questions: Mapping[int, Question], who: str, email: str | None
) -> list[int]:
    """By line. If any is faulty, none is submitted."""
    for line, question in questions.items():
        try:
            question.read()
        except CurlyarrowError as error:
            raise CurlyarrowError(f"{file}:{line}: {error} Nothing was submitted." if file else str(error)) from None
    jobs = [(f"{question.id} {question.reactants}".strip(), asdict(question)) for question in questions.values()]
    return Queue(project).submit("pathway", jobs, who, recipient(project, email))


def submit_training(
    project: Project, kind: str, run: Run, snapshot: str | None, who: str, generated: bool = False
) -> int:
    """`kind` is `train` or `suspects`. The snapshot is fixed now, so that a resumed job sees the same steps."""
    name = snapshot_to_train_on(project, snapshot, who, generated).name
    job = f"{run.model}, {run.preset} preset, on {name}", {"snapshot": name, "run": asdict(run)}
    return Queue(project).submit(kind, [job], who, recipient(project, None))[0]


def _pathway(project: Project, arguments: dict[str, Any], folder: Path, report: Report) -> str:
    from ...train.pathways.answer import find_pathways
    from ...train.prediction import Predictor

    question = Question(**arguments)
    answer = find_pathways(Predictor(project.models, question.model), question, partial(report, "Searching"))
    for name, text in ((ANSWER_FILE, json.dumps(answer, indent=2)), (REPORT_FILE, pathway_report([answer]))):
        with atomic_write(folder / name, overwrite=True) as draft:
            draft.write_text(text, "utf-8")
    return "; ".join(f"{title}: {counted(len(routes), 'route')}" for title, routes, _ in routes_by_target(answer))


def _train(project: Project, arguments: dict[str, Any], folder: Path, report: Report) -> str:
    from ...train.retrain import Skipped, Trainer

    snapshot = snapshot_to_train_on(project, arguments["snapshot"], "")
    results = list(Trainer(project.models, project.cache, Run.from_json(arguments["run"]), report).retrain(snapshot))
    if saved := [result.saved for result in results if not isinstance(result, Skipped)]:
        shutil.copy(saved[0].folder / REPORT_FILE, folder)
    return "\n".join(line for result in results for line in described(result))


def _suspects(project: Project, arguments: dict[str, Any], folder: Path, report: Report) -> str:
    from ...train.suspects import find_suspects

    snapshot = snapshot_to_train_on(project, arguments["snapshot"], "")
    found = find_suspects(snapshot, project.models, project.cache, Run.from_json(arguments["run"]), report)
    return f"Ranked {counted(len(found), 'step')} for the Suspects queue."


TASKS: dict[str, Callable[[Project, dict[str, Any], Path, Report], str]] = {
    "pathway": _pathway,
    "train": _train,
    "suspects": _suspects,
}
