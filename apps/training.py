"""Training as the command line and background jobs both start it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from ..curate.wording import counted
from ..db.project import Project
from ..db.versions.snapshot import Snapshot, find_snapshot
from ..train.registry import current_by_role, list_models

if TYPE_CHECKING:
    from ..train.evaluation.tables import Evaluation
    from ..train.retrain import Skipped


def snapshot_to_train_on(project: Project, name: str | None, who: str, generated: bool = False) -> Snapshot:
    """With no name, the live data."""
    from ..db.versions.create import Selection, create_snapshot

    if name:
        return find_snapshot(project.snapshots, name)
    return create_snapshot(project, None, who, "Made for training", Selection(generated=generated))


def described(result: "Evaluation | Skipped") -> Iterator[str]:
    from ..train.retrain import Skipped

    if isinstance(result, Skipped):
        yield f"Skipped {result.mode}: {counted(result.steps, 'training step')} is too few."
        return
    name, card = result.saved.name, result.saved.card
    yield f"Saved {name}: {counted(card['trained_on'], 'step')}, {card['seconds']:.0f} s on {card['device']}."
    yield from (f"  {about.capitalize()}: {value}." for about, value in card["notes"].items())
    if scores := card["evaluation"]:
        figures = "  ".join(f"top-{k} {scores[f'top{k}']:.1%}" for k in (1, 3, 5, 10))
        yield f"  {figures}  ({counted(scores['steps'], 'step')}, {scores['on']})"
    else:
        yield "  Not evaluated: no step is held out. Import some with --split val, or give `evaluate` a file."
    if versus := card["comparison"]:
        steps = counted(versus["steps"], "step")
        yield f"  Top-1 is {versus['top1']:.1%} against {versus['top1_before']:.1%} for {versus['with']}, on {steps}."
    if card["promoted"]:
        yield "  It is now the current model."
    elif versus:
        yield f"  It is worse, so it is not current. To use it anyway: curlyarrow models promote {name}"


def model_rows(project: Project) -> list[dict[str, Any]]:
    current = {model.name for model in current_by_role(project.models).values()}
    return [
        {
            "name": model.name,
            "current": model.name in current,
            **{name: model.card[name] for name in ("model", "mode")},
            "snapshot": model.card["snapshot"]["name"],
            "preset": model.card["settings"]["preset"],
            "without": model.without,
            "steps": model.card["trained_on"],
            **{name: (model.card["evaluation"] or {}).get(name) for name in ("top1", "top10")},
        }
        for model in list_models(project.models)
    ]
