"""Files and folders that appear whole or not at all."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from ..errors import ConflictError, Remedy, StorageError


@contextmanager
def atomic_write(target: Path, overwrite: bool = False) -> Iterator[Path]:
    """A path at which to make a file or folder. On success it is flushed to disk and renamed to `target`."""
    refuse_existing(target, overwrite)
    scratch = target.parent / f".unfinished-{uuid4().hex[:12]}"
    try:
        # Not mkdtemp: on Windows its folder is the owner's alone, and files keep those rights when they are moved.
        scratch.mkdir()
        draft = scratch / target.name
        yield draft
        for path in [*draft.rglob("*"), draft]:
            if path.is_file():
                with path.open("rb+") as file:
                    os.fsync(file.fileno())
        refuse_existing(target, overwrite)
        draft.replace(target)
    except OSError as error:
        cause = error.strerror or error
        raise StorageError(f"Cannot write {target} ({cause}): check the folder and its free space.") from None
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def refuse_existing(target: Path, overwrite: bool) -> None:
    if target.exists() and not overwrite:
        raise ConflictError(f"{target} already exists: choose another name.", Remedy.OVERWRITE)
