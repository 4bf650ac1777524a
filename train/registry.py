"""Trained models on disk: a folder each, with safetensors weights and a card that says how they came about."""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from importlib import import_module
from itertools import chain, count
from pathlib import Path

from filelock import FileLock
lazy from safetensors import SafetensorError
lazy from safetensors.torch import load_file, save
lazy from torch import nn

from ..curate.errors import ConflictError, CurlyarrowError, NotFoundError, Remedy, StorageError
from ..curate.formats.atomic import atomic_write
from ..curate.vocabulary import ELEMENTARY_MODES, Level, Mode
from .card import Card, TrainingRecord
from .presets import BUILTIN, DEFAULT_KIND, MODEL_KINDS
lazy from .fitting.devices import choose_device
lazy from .model import Model

FORMAT, _OLDEST_FORMAT = 3, 2
BUILTIN_FOLDER = Path(__file__).with_name(BUILTIN)
REPORT_FILE = "report.html"
# Where a report's links lead when it is opened as a file. The Train page takes this out.
APP_ADDRESS = '<base href="http://127.0.0.1:8501/">'
_CARD, _WEIGHTS, _PROMOTIONS = "model.json", "weights.safetensors", "promoted.json"
_TABLE = "table."


def model_class(kind: str) -> type[Model]:
    found: type[Model] = import_module(f".{kind.replace('-', '_')}.model", __package__).MODEL
    return found


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    card: Card = field(hash=False)

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def only_mode(self) -> Mode | None:
        return None if self.card["mode"] == Level.ELEMENTARY else Mode(self.card["mode"])

    @property
    def modes(self) -> tuple[Mode, ...]:
        return (self.only_mode,) if self.only_mode else ELEMENTARY_MODES

    @property
    def roles(self) -> list[tuple[str, str]]:
        """One model is current for each kind and mode."""
        return [(self.card["model"], mode) for mode in self.modes]

    @property
    def without(self) -> str | None:
        """What was left out of its training, as an experiment."""
        return self.card["settings"].get("without")

    @property
    def title(self) -> str:
        return f"{self.name} (no {self.without})" if self.without else self.name

    def load(self, device: str = "auto", threshold: float | None = None) -> Model:
        """`threshold` replaces the one that a model of sources and sinks was tuned to."""
        if self.card["format"] > FORMAT:
            raise ConflictError(f"The model {self.name} was saved by a newer curlyarrow: upgrade to use it.")
        if self.card["format"] < _OLDEST_FORMAT:
            raise ConflictError(f"The model {self.name} is of a format that is no longer read: train it again.")
        kind, architecture = model_class(self.card["model"]), dict(self.card["architecture"])
        if threshold is not None:
            architecture["threshold"] = threshold
        try:
            weights = load_file(self.folder / _WEIGHTS)
            tables = {name.removeprefix(_TABLE): weights.pop(name) for name in list(weights) if name.startswith(_TABLE)}
            networks = nn.ModuleList(kind.blank_networks(architecture))
            networks.load_state_dict(weights)
        except OSError, SafetensorError, RuntimeError:  # the last if the weights do not fit the card
            raise _damaged(self.folder) from None
        return kind(self.only_mode, architecture, networks.eval().to(choose_device(device)), tables)


def _damaged(folder: Path) -> CurlyarrowError:
    return StorageError(f"The model in {folder} is damaged: delete that folder, and train again.")


def write_model(folder: Path, model: Model, record: TrainingRecord, half: bool = False) -> Card:
    """Returns the whole card. `half` stores the weights in 16 bits."""
    created = datetime.now(UTC).isoformat()
    card: Card = {"format": FORMAT, "created": created, **record, "architecture": model.architecture}
    tensors = {name: weights.half() if half else weights for name, weights in model.networks.state_dict().items()}
    tensors |= {_TABLE + name: table for name, table in model.tables.items()}
    (folder / _WEIGHTS).write_bytes(save({name: tensor.cpu().clone() for name, tensor in tensors.items()}))
    (folder / _CARD).write_text(json.dumps(card, indent=2) + "\n", "utf-8")
    return card


def save_model(root: Path, model: Model, record: TrainingRecord, report: Callable[[SavedModel], str]) -> SavedModel:
    stem = f"{record['model']}-{record['mode']}-{datetime.now(UTC):%Y%m%d-%H%M%S}"
    with _locked(root):
        names = chain([stem], (f"{stem}-{n}" for n in count(2)))
        folder = next(root / name for name in names if not (root / name).exists())
        with atomic_write(folder) as draft:
            draft.mkdir()
            saved = SavedModel(folder, write_model(draft, model, record))
            (draft / REPORT_FILE).write_text(report(saved), "utf-8")
    return saved


def read_model(folder: Path) -> SavedModel:
    try:
        return SavedModel(folder, json.loads((folder / _CARD).read_text("utf-8")))
    except ValueError:
        raise _damaged(folder) from None


@cache
def builtin_model() -> SavedModel:
    return read_model(BUILTIN_FOLDER)


def list_models(root: Path | None) -> list[SavedModel]:
    """The built-in model, and then the project's, the oldest first. `root` is None where there is no project."""
    own = [read_model(path.parent) for path in root.glob(f"[!.]*/{_CARD}")] if root else []
    return [builtin_model(), *sorted(own, key=lambda model: model.card["created"])]


def _promoted(root: Path | None) -> list[SavedModel]:
    """In the order of their promotion, which starts with the built-in model."""
    models, names = {model.name: model for model in list_models(root)}, []
    try:
        if root and (root / _PROMOTIONS).exists():
            names = json.loads((root / _PROMOTIONS).read_text("utf-8"))
        return [builtin_model(), *(models[name] for name in names if name in models)]
    except ValueError, TypeError:
        raise StorageError(f"{_PROMOTIONS} in {root} is damaged: delete it, and promote a model again.") from None


def current_by_role(root: Path | None) -> dict[tuple[str, str], SavedModel]:
    return {role: model for model in _promoted(root) for role in model.roles}


def find_model(root: Path | None, name: str) -> SavedModel:
    for model in list_models(root):
        if model.name == name:
            return model
    raise NotFoundError(f"There is no model '{name}'.", Remedy.LIST_MODELS)


def current_models(root: Path | None, name: str = DEFAULT_KIND) -> dict[str, SavedModel]:
    """By mode: the current models of this kind, or else the one model with this folder name."""
    if name not in MODEL_KINDS:
        model = find_model(root, name)
        return dict.fromkeys(model.modes, model)
    if found := {mode: model for (kind, mode), model in current_by_role(root).items() if kind == name}:
        return found
    if saved := [model for model in list_models(root) if model.card["model"] == name]:
        raise NotFoundError(f"No {name} model is current; the latest is {saved[-1].name}.", Remedy.PROMOTE_MODEL)
    raise NotFoundError(f"There is no trained {name} model yet.", Remedy.TRAIN_MODEL)


class StaleModelError(ConflictError):
    """The current model is no longer the one that the user saw."""


def promote(root: Path, name: str, seen_current: str | None = None) -> SavedModel:
    """`seen_current` names the model that the user saw as current in its first role, or is empty if they saw none."""
    with _locked(root):
        model = find_model(root, name)
        _require_current(root, model.roles[0], seen_current)
        _record(root, [*(other for other in _promoted(root)[1:] if other.name != name), model])
    return model


def roll_back(root: Path, kind: str, mode: str, seen_current: str | None = None) -> SavedModel:
    """Returns the model that was current before the present one, and now is again."""
    with _locked(root):
        _require_current(root, (kind, mode), seen_current)
        promoted = _promoted(root)
        line = [model for model in promoted if (kind, mode) in model.roles]
        if len(line) < 2:
            raise ConflictError(f"No earlier {mode} {kind} model was ever current.", Remedy.LIST_MODELS)
        _record(root, [model for model in promoted[1:] if model is not line[-1]])
    return line[-2]


def _require_current(root: Path, role: tuple[str, str], seen: str | None) -> None:
    current = current_by_role(root).get(role)
    name = current.name if current else ""
    if seen is not None and seen != name:
        raise StaleModelError(f"The current model has changed to {name or 'none'} meanwhile, so nothing was done.")


def _record(root: Path, promoted: list[SavedModel]) -> None:
    with atomic_write(root / _PROMOTIONS, overwrite=True) as draft:
        draft.write_text(json.dumps([model.name for model in promoted], indent=2) + "\n", "utf-8")


@contextmanager
def _locked(root: Path) -> Iterator[None]:
    root.mkdir(exist_ok=True)
    with FileLock(root / ".lock"):
        yield
