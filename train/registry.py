"""Trained models on disk: a folder each, with safetensors weights and a card that says how they came about."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from ..curate.errors import ConflictError, CurlyarrowError
from ..curate.formats.atomic import atomic_write
from .presets import DEFAULT_KIND, KINDS

if TYPE_CHECKING:
    from .model import Model

FORMAT, _OLDEST_FORMAT = 2, 2
REPORT_FILE = "report.html"
# Where a report's links lead when it is opened as a file. The Train page takes this out.
APP_ADDRESS = '<base href="http://127.0.0.1:8501/">'
_CARD, _WEIGHTS, _PROMOTIONS = "model.json", "weights.safetensors", "promoted.json"
_TABLE = "table."


def model_class(kind: str) -> type["Model"]:
    found: type[Model] = import_module(f".{kind.replace('-', '_')}.model", __package__).MODEL
    return found


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    card: dict[str, Any] = field(hash=False)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def role(self) -> tuple[str, str]:
        """One model is current for each kind and mode."""
        return self.card["model"], self.card["mode"]

    @property
    def without(self) -> str | None:
        """What was left out of its training, as an experiment."""
        return self.card["settings"].get("without")  # type: ignore[no-any-return]

    @property
    def title(self) -> str:
        return self.name + f" (no {self.without})" * bool(self.without)

    def load(self, device: str = "auto", threshold: float | None = None) -> "Model":
        """`threshold` replaces the one that a model of sources and sinks was tuned to."""
        from safetensors import SafetensorError
        from safetensors.torch import load_file
        from torch import nn

        from ..curate.vocabulary import Mode
        from .fitting.devices import choose_device

        if self.card["format"] > FORMAT:
            raise CurlyarrowError(f"The model {self.name} was saved by a newer curlyarrow: upgrade to use it.")
        if self.card["format"] < _OLDEST_FORMAT:
            raise CurlyarrowError(f"The model {self.name} is of a format that is no longer read: train it again.")
        kind, architecture = model_class(self.card["model"]), dict(self.card["architecture"])
        if threshold is not None:
            architecture["threshold"] = threshold
        try:
            weights = load_file(self.folder / _WEIGHTS)
            tables = {name.removeprefix(_TABLE): weights.pop(name) for name in list(weights) if name.startswith(_TABLE)}
            networks = nn.ModuleList(kind.blank_networks(architecture))
            networks.load_state_dict(weights)
        except (OSError, SafetensorError, RuntimeError):  # the last if the weights do not fit the card
            raise _damaged(self.folder) from None
        return kind(Mode(self.card["mode"]), architecture, networks.eval().to(choose_device(device)), tables)


def _damaged(folder: Path) -> CurlyarrowError:
    return CurlyarrowError(f"The model in {folder} is damaged: delete that folder and run `curlyarrow train`.")


def save_model(root: Path, model: "Model", card: dict[str, Any], report: Callable[[SavedModel], str]) -> SavedModel:
    from safetensors.torch import save

    now = datetime.now(UTC)
    card = {"format": FORMAT, "created": now.isoformat(), **card, "architecture": model.architecture}
    tensors = model.networks.state_dict() | {_TABLE + name: table for name, table in model.tables.items()}
    stem = f"{card['model']}-{card['mode']}-{now:%Y%m%d-%H%M%S}"
    with _locked(root):
        folder = next(path for n in count(1) if not (path := root / (stem + f"-{n}" * (n > 1))).exists())
        saved = SavedModel(folder, card)
        with atomic_write(folder) as draft:
            draft.mkdir()
            (draft / _WEIGHTS).write_bytes(save({name: tensor.cpu().clone() for name, tensor in tensors.items()}))
            (draft / _CARD).write_text(json.dumps(card, indent=2) + "\n", "utf-8")
            (draft / REPORT_FILE).write_text(report(saved), "utf-8")
    return saved


def list_models(root: Path) -> list[SavedModel]:
    """The oldest first."""
    models = []
    for path in root.glob(f"[!.]*/{_CARD}"):
        try:
            models.append(SavedModel(path.parent, json.loads(path.read_text("utf-8"))))
        except ValueError:
            raise _damaged(path.parent) from None
    return sorted(models, key=lambda model: model.card["created"])


def _promoted(root: Path) -> list[SavedModel]:
    """In the order of their promotion."""
    models, path = {model.name: model for model in list_models(root)}, root / _PROMOTIONS
    if not path.exists():
        return []
    try:
        return [models[name] for name in json.loads(path.read_text("utf-8")) if name in models]
    except (ValueError, TypeError):
        raise CurlyarrowError(f"{path} is damaged: delete it, and run `curlyarrow models promote NAME`.") from None


def current_by_role(root: Path) -> dict[tuple[str, str], SavedModel]:
    return {model.role: model for model in _promoted(root)}


def find_model(root: Path, name: str) -> SavedModel:
    for model in list_models(root):
        if model.name == name:
            return model
    raise CurlyarrowError(f"There is no model '{name}': `curlyarrow models` lists the trained ones.")


def current_models(root: Path, name: str = DEFAULT_KIND) -> dict[str, SavedModel]:
    """By mode: the current models of this kind, or else the one model with this folder name."""
    if name not in KINDS:
        return {(model := find_model(root, name)).card["mode"]: model}
    if found := {mode: model for (kind, mode), model in current_by_role(root).items() if kind == name}:
        return found
    if saved := [model for model in list_models(root) if model.card["model"] == name]:
        raise CurlyarrowError(f"No {name} model is current: run `curlyarrow models promote {saved[-1].name}`.")
    option = f" --model {name}" * (name != DEFAULT_KIND)
    raise CurlyarrowError(f"There is no trained {name} model yet: run `curlyarrow train{option}`.")


class StaleModelError(ConflictError):
    """The current model is no longer the one that the user saw."""


def promote(root: Path, name: str, seen_current: str | None = None) -> SavedModel:
    """`seen_current` names the model that the user took for current in that role, or is empty if they saw none."""
    with _locked(root):
        model = find_model(root, name)
        _require_current(root, model.role, seen_current)
        _append(root, [model])
    return model


def promote_all(root: Path, models: Sequence[SavedModel]) -> None:
    """In one write."""
    with _locked(root):
        _append(root, models)


def roll_back(root: Path, kind: str, mode: str, seen_current: str | None = None) -> SavedModel:
    """Returns the model that was current before the present one, and now is again."""
    with _locked(root):
        _require_current(root, (kind, mode), seen_current)
        promoted = _promoted(root)
        line = [model for model in promoted if model.role == (kind, mode)]
        if len(line) < 2:
            raise CurlyarrowError(f"No earlier {mode} {kind} model was ever current.")
        _record(root, [model for model in promoted if model is not line[-1]])
    return line[-2]


def _require_current(root: Path, role: tuple[str, str], seen: str | None) -> None:
    current = current_by_role(root).get(role)
    name = current.name if current else ""
    if seen is not None and seen != name:
        raise StaleModelError(f"The current model has changed to {name or 'none'} meanwhile, so nothing was done.")


def _append(root: Path, models: Sequence[SavedModel]) -> None:
    names = {model.name for model in models}
    _record(root, [*(other for other in _promoted(root) if other.name not in names), *models])


def _record(root: Path, promoted: list[SavedModel]) -> None:
    with atomic_write(root / _PROMOTIONS, overwrite=True) as draft:
        draft.write_text(json.dumps([model.name for model in promoted], indent=2) + "\n", "utf-8")


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    root.mkdir(exist_ok=True)
    with FileLock(root / ".lock"):
        yield
