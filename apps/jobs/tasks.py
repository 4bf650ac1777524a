"""What each kind of job does. A task returns its outcome in words."""

import json
import shutil
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from ...curate.formats.atomic import atomic_write
from ...curate.wording import counted
from ...train.pathways.question import Question
from ...train.pathways.report import pathway_report
from ...train.pathways.wording import summary
from ...train.presets import Run
from ...train.registry import REPORT_FILE
from ..workbench import Workbench
from ..workbench.importing import Report
from .queue import ANSWER_FILE


def _pathway(bench: Workbench, arguments: dict[str, Any], folder: Path, report: Report) -> str:
    answer = bench.answer(Question(**arguments), report=partial(report, "Searching"))
    for name, text in ((ANSWER_FILE, json.dumps(answer, indent=2)), (REPORT_FILE, pathway_report([answer]))):
        with atomic_write(folder / name, overwrite=True) as draft:
            draft.write_text(text, "utf-8")
    return summary(answer)


def _train(bench: Workbench, arguments: dict[str, Any], folder: Path, report: Report) -> str:
    trained = bench.train(arguments["snapshot"], Run.from_json(arguments["run"]), report=report)
    assert trained
    shutil.copy(trained.report, folder)
    return "\n".join(trained.lines)


def _suspects(bench: Workbench, arguments: dict[str, Any], folder: Path, report: Report) -> str:
    found = bench.find_suspects(arguments["snapshot"], Run.from_json(arguments["run"]), report)
    return f"Ranked {counted(len(found), 'step')} for the Suspects queue."


def _explain(bench: Workbench, arguments: dict[str, Any], folder: Path, report: Report) -> str:
    done = bench.explain_stored(report)
    return f"Explained {done.explained:,} of {counted(done.reactions, 'overall reaction')}."


TASKS: dict[str, Callable[[Workbench, dict[str, Any], Path, Report], str]] = {
    "pathway": _pathway,
    "train": _train,
    "suspects": _suspects,
    "explain": _explain,
}
