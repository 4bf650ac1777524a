"""The open data that the built-in model may learn from. The recipe reads no other file from outside the package."""

import gzip
import hashlib
import json
import shutil
import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...curate.errors import NotFoundError
from ...curate.formats.atomic import atomic_write
from ...db.fetch import retrieve

_HOST = "https://raw.githubusercontent.com/"
_REXGEN = "connorcoley/rexgen_direct/5905475ae279a49fb318d7cf8d33a93b9a0c4e49/rexgen_direct/data/"
_SYNEPD = "TieuLongPhan/SynEPD/5c79668cb7fc89ffc2231975f1b7b14fa5ebc2f3/data/"
_BUCKETS, _SCORED_BUCKETS = 20, (0, 1)  # of the rows of USPTO-MIT's `test`, by their hash


@dataclass(frozen=True)
class OpenFile:
    dataset: str
    name: str
    folder_url: str
    sha256: str
    reference_copy: str  # where the reference data has it

    def download(self, folder: Path, mirror: str | None = None) -> Path:
        found = retrieve(mirror or self.folder_url, self.name, self.sha256, folder / self._saved_name)
        if found.parent.resolve() != folder.resolve():  # it is in a mirror's folder
            folder.mkdir(parents=True, exist_ok=True)
            with atomic_write(folder / self._saved_name, overwrite=True) as draft:
                shutil.copyfile(found, draft)
        return folder / self._saved_name

    def path_in(self, folder: Path) -> Path:
        for path in (folder / self._saved_name, folder / self.reference_copy):
            if path.is_file():
                return path
        raise NotFoundError(f"{folder} has no {self._saved_name}: fetch {self.dataset} first.")

    @property
    def _saved_name(self) -> str:
        return f"{self.dataset}-{self.name}"


USPTO_VALID = OpenFile(
    "uspto",
    "valid.txt.tar.gz",
    _HOST + _REXGEN,
    "63efb7a1a0e33182db71ce4c3c8ee4260f5e69225d3bf21dfba987458ff40927",
    "overall/uspto-30k.txt.gz",
)
USPTO_TEST = OpenFile(
    "uspto",
    "test.txt.tar.gz",
    _HOST + _REXGEN,
    "5c94cf795ea38548d73e010a382ae6f164c0757fc5d2aa0550e82cbe63200d0c",
    "overall/uspto-40k.txt.gz",
)
SYNEPD = OpenFile(
    "synepd",
    "polar.json",
    _HOST + _SYNEPD,
    "883a8437b987872639d0b86c14f0911bbb25c7ebc4058974f8fdd24e31157a8c",
    "open/synepd-polar.json.gz",
)
OPEN_FILES = (USPTO_VALID, USPTO_TEST, SYNEPD)
CREDITS = {
    "uspto": "Patent reactions text-mined by Daniel Lowe (CC0), as prepared for USPTO-MIT by Jin, Coley and others",
    "synepd": "SynEPD, by Tieu-Long Phan and others, Leipzig (CC BY 4.0)",
}


def patent_rows(folder: Path) -> tuple[list[str], list[str]]:
    """The reactions that may be learnt from, and those that are kept apart for scoring."""
    usable, scored = _text(USPTO_VALID.path_in(folder)).splitlines(), []
    for line in _text(USPTO_TEST.path_in(folder)).splitlines():
        if int(hashlib.sha256(line.encode()).hexdigest(), 16) % _BUCKETS in _SCORED_BUCKETS:
            scored.append(line)
        else:
            usable.append(line)
    return [line.split()[0] for line in usable], [line.split()[0] for line in scored]


def synepd_records(folder: Path) -> Iterator[dict[str, Any]]:
    yield from json.loads(_text(SYNEPD.path_in(folder)))["records"]


def _text(path: Path) -> str:
    if path.name.endswith(".tar.gz"):
        with tarfile.open(path) as archive:
            member = archive.extractfile(max(archive.getmembers(), key=lambda member: member.size))
            assert member
            return member.read().decode()
    return (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()).decode()
