"""Features on disk, so that after a few edits only those steps are featurised again."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import rdkit
from safetensors import numpy as arrays
lazy import polars as pl

from ..curate.describe.identity import digest
from ..curate.formats.atomic import atomic_write
from ..curate.formats.write import write_parquet
from ..curate.parallel import map_items

FEATURES_VERSION = 2  # raise it when any featuriser's output changes


def cached_features[Features: tuple[Any, ...]](
    folder: Path,
    features_type: Callable[..., Features],
    featurise: Callable[[str], Features],
    steps: Sequence[str],
    report: Callable[[float], None],
) -> list[Features]:
    """Files are only ever added, so runs at the same time cannot harm each other."""
    folder = folder / f"{featurise.__name__}-{FEATURES_VERSION}-{rdkit.__version__}"
    found: dict[str, bytes] = {}
    for part in folder.glob("*.parquet"):
        found |= pl.read_parquet(part, glob=False).filter(pl.col("step").is_in(steps)).iter_rows()
    if missing := [step for step in dict.fromkeys(steps) if step not in found]:
        for done, packed in enumerate(map_items(partial(_packed, featurise), missing)):
            found[missing[done]] = packed
            report((done + 1) / len(missing))
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_write(folder / f"{digest(*missing)}.parquet", overwrite=True) as draft:
            write_parquet(pl.DataFrame({"step": missing, "features": [found[step] for step in missing]}), draft)
    return [features_type(**arrays.load(found[step])) for step in steps]


def _packed(featurise: Callable[[str], Any], step: str) -> bytes:
    return arrays.save({name: array.copy("C") for name, array in featurise(step)._asdict().items()})
