"""A sample of what the built-in model learnt from, which fine-tuning shows again."""

import json
import lzma
from collections.abc import Sequence
from pathlib import Path

from ..registry import BUILTIN_FOLDER
from .examples import Example

_FILE = "rehearsal.json.xz"


def rehearsal_examples() -> list[Example]:
    return list(map(Example.from_json, json.loads(lzma.decompress((BUILTIN_FOLDER / _FILE).read_bytes()))))


def write_rehearsal(folder: Path, examples: Sequence[Example]) -> None:
    (folder / _FILE).write_bytes(lzma.compress(json.dumps(examples).encode()))
