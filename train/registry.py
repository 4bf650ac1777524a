"""Trained models on disk: a folder each, with safetensors weights and a card that says how they came about."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..curate.errors import CurlyarrowError
from ..curate.formats.atomic import written_whole

if TYPE_CHECKING:
    from .chain.model import ChainModel

FORMAT = 1
KINDS = ("chain",)
_CARD, _WEIGHTS = "model.json", "weights.safetensors"


@dataclass(frozen=True)
class SavedModel:
    folder: Path
    card: dict[str, Any]

    @property
    def name(self) -> str:
        return self.folder.name

    def load(self, device: str = "auto") -> "ChainModel":
        from safetensors import SafetensorError
        from safetensors.torch import load_file

        from .chain.model import ChainModel
        from .fitting import choose_device

        if self.card["format"] > FORMAT:
            raise CurlyarrowError(f"The model {self.name} was saved by a newer curlyarrow: upgrade to use it.")
        try:
            model = ChainModel.from_weights(
                load_file(self.folder / _WEIGHTS), self.card["architecture"], self.card["mode"]
            )
        except (OSError, SafetensorError, RuntimeError):  # the last if the weights do not fit the card
            raise _damaged(self.folder) from None
        for network in model.networks:
            network.to(choose_device(device))
        return model


def _damaged(folder: Path) -> CurlyarrowError:
    return CurlyarrowError(f"The model in {folder} is damaged: delete that folder and run `curlyarrow train`.")


def save_model(root: Path, model: "ChainModel", card: dict[str, Any]) -> SavedModel:
    from safetensors.torch import save

    now = datetime.now(UTC)
    card = {"format": FORMAT, "created": now.isoformat(), **card, "architecture": model.architecture()}
    folder = root / f"{card['model']}-{card['mode']}-{now:%Y%m%d-%H%M%S}"
    root.mkdir(exist_ok=True)
    with written_whole(folder) as draft:
        draft.mkdir()
        (draft / _WEIGHTS).write_bytes(save(model.weights()))
        (draft / _CARD).write_text(json.dumps(card, indent=2) + "\n", "utf-8")
    return SavedModel(folder, card)


def list_models(root: Path) -> list[SavedModel]:
    """The oldest first."""
    models = []
    for path in root.glob(f"[!.]*/{_CARD}"):
        try:
            models.append(SavedModel(path.parent, json.loads(path.read_text("utf-8"))))
        except ValueError:
            raise _damaged(path.parent) from None
    return sorted(models, key=lambda model: model.card["created"])


def current_models(root: Path, name: str = KINDS[0]) -> dict[str, SavedModel]:
    """By mode: the latest of this kind, or else the one model with this folder name."""
    found = {model.card["mode"]: model for model in list_models(root) if name in (model.card["model"], model.name)}
    if not found:
        if name in KINDS:
            raise CurlyarrowError(f"There is no trained {name} model yet: run `curlyarrow train`.")
        raise CurlyarrowError(f"There is no model '{name}': `curlyarrow status` lists the trained ones.")
    return found
