"""What a saved model's `model.json` holds. Commands give the same fields as JSON, so their names must stay."""

from typing import Any, NotRequired, TypedDict


class Accuracy(TypedDict):
    """The shares are None if there are no steps."""

    steps: int
    top1: float | None
    top3: float | None
    top5: float | None
    top10: float | None


class Figures(Accuracy):
    """Of the steps that the model was not trained on."""

    recovered: float | None
    reciprocal_rank: float | None
    probability: float | None
    proposed: int
    calibration_error: float | None
    trained_on: Accuracy
    leak_free: Accuracy
    any_outcome: Accuracy
    sites: dict[str, float] | None
    seconds: NotRequired[float]
    tanimoto: NotRequired[float]  # this and the next two are for overall reactions
    invalid: NotRequired[float]
    cross_entropy: NotRequired[float]
    on: NotRequired[str]  # which steps they are, in words


# With the current model or the built-in one. `with` is a keyword, so this cannot be a class statement.
Contest = TypedDict(
    "Contest", {"with": str, "steps": int, "top1": float | None, "top1_before": float | None, "worse": bool}
)


class SnapshotName(TypedDict):
    name: str
    hash: str


class TrainingScope(TypedDict):
    """What the training steps cover."""

    elements: list[str]
    atoms: int  # heavy ones, in the largest mixture


class CurvePoint(TypedDict):
    updates: int
    loss: float
    carved_loss: float | None  # this and the next are of the early-stopping examples
    carved_miss: float | None


class Provenance(TypedDict):
    device: str
    hardware: dict[str, object]
    versions: dict[str, str]
    features: NotRequired[int]


class TrainingRecord(Provenance):
    """Fields that are not required are missing from cards of format 2."""

    model: str  # its kind
    mode: str
    snapshot: SnapshotName | None  # None for the built-in model
    parent: NotRequired[str | None]
    licences: NotRequired[list[str]]
    seed: int
    settings: dict[str, Any]  # the preset, and the fields of its `Schedule`
    trained_on: int
    carved_out: int  # examples for early stopping
    scope: TrainingScope
    notes: dict[str, object]
    by_products: NotRequired[dict[str, int]]  # only the built-in model has any
    evaluation: Figures | None
    comparison: Contest | None
    promoted: bool
    seconds: float
    curves: dict[str, list[list[CurvePoint]]]  # by network, one for each member


class Card(TrainingRecord):
    format: int
    created: str
    architecture: dict[str, Any]  # each kind of model has its own
